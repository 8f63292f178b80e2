/* This file counts what SQLite allocates and writes to temporary files, and refuses what is past a limit.
 * SQLite's own heap limit would not do: it is one for the whole process, so a greedy query would fail the
 * others, and it takes a global lock for each allocation. */
#include "driver/sqlite/budget.h"

#include "base/limits.h"
#include "base/memory.h"
#include "os/file.h"

#include <sqlite3.h>

#define UNCLAIMED_BYTES ((int64_t)(8 * MEBIBYTE)) /* a page cache and a small sort need no claim */
#define BYTES_BETWEEN_DISK_CHECKS ((int64_t)(4 * MEBIBYTE))
#define SMALLER_WORK "Filter earlier, or sort, group and join fewer rows and columns"

static sqlite3_mem_methods plain;
static _Thread_local Budget *current;

static GError **first_refusal(Budget *budget) {
    return budget->refusal ? NULL : &budget->refusal;
}

static G_GNUC_NO_INLINE bool claim_memory(Budget *budget, int64_t total) {
    if (total > budget->memory_limit)
        return error_set(first_refusal(budget), ERROR_LIMIT,
                         "The query needs more than SQLite's memory limit of %" G_GINT64_FORMAT
                         " MiB. Build smaller values, or raise max_memory_mib in the source's URL.",
                         budget->memory_limit / (int64_t)MEBIBYTE);
    if (!memory_claim((size_t)(total - budget->memory_claimed), first_refusal(budget)))
        return false;
    budget->memory_claimed = total;
    return true;
}

static inline bool may_grow(Budget *budget, int64_t bytes) {
    int64_t total = budget->memory_used + bytes;
    return G_LIKELY(total <= MIN(budget->memory_claimed + UNCLAIMED_BYTES, budget->memory_limit)) ||
           claim_memory(budget, total);
}

static void *counted_malloc(int size) {
    Budget *budget = current;
    if (budget && !may_grow(budget, size))
        return NULL;
    void *block = plain.xMalloc(size);
    if (budget && block)
        budget->memory_used += plain.xSize(block);
    return block;
}

static void counted_free(void *block) {
    if (current)
        current->memory_used -= plain.xSize(block);
    plain.xFree(block);
}

static void *counted_realloc(void *block, int size) {
    Budget *budget = current;
    int before = plain.xSize(block);
    if (budget && !may_grow(budget, size - before))
        return NULL;
    void *moved = plain.xRealloc(block, size);
    if (budget && moved)
        budget->memory_used += plain.xSize(moved) - before;
    return moved;
}

void budget_install(void) {
    if (sqlite3_config(SQLITE_CONFIG_GETMALLOC, &plain) != SQLITE_OK)
        g_error("SQLite was used before its allocator could be set");
    sqlite3_mem_methods counted = plain;
    counted.xMalloc = counted_malloc;
    counted.xFree = counted_free;
    counted.xRealloc = counted_realloc;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &counted);
}

void budget_open(Budget *budget, int64_t memory_limit, int64_t temporary_limit) {
    budget->memory_limit = memory_limit;
    budget->temporary_limit = temporary_limit;
    budget->memory_used = 0;
}

void budget_close(Budget *budget) {
    memory_release((size_t)budget->memory_claimed);
    budget->memory_claimed = 0;
    g_clear_error(&budget->refusal);
}

void budget_spend(Budget *budget) {
    current = budget;
}

Budget *budget_current(void) {
    return current;
}

bool budget_grow_temporary(Budget *budget, int64_t bytes, const char *folder) {
    int64_t total = budget->temporary_used + bytes;
    if (total > budget->temporary_limit)
        return error_set(first_refusal(budget), ERROR_LIMIT,
                         "The query needs more than SQLite's limit of %" G_GINT64_FORMAT
                         " MiB of temporary files. " SMALLER_WORK
                         ", or raise max_temp_mib in the source's URL.",
                         budget->temporary_limit / (int64_t)MEBIBYTE);
    /* A call stops when it has written as much as is still free, so it takes at most half of what
     * it found. */
    if (total / BYTES_BETWEEN_DISK_CHECKS != budget->temporary_used / BYTES_BETWEEN_DISK_CHECKS &&
        os_free_space(folder) <= (uint64_t)total)
        return error_set(first_refusal(budget), ERROR_LIMIT,
                         "The query's temporary files have reached their limit, half of the free space in "
                         "%s. " SMALLER_WORK ", or set SQLITE_TMPDIR to a folder with more room.",
                         folder);
    budget->temporary_used = total;
    return true;
}
