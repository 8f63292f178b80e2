/* One column's distinct values, each with its count, in the order in which they were first met. Numbers stay
 * numbers, so only those that are shown are ever spelled. For one thread. */
#pragma once

#include "data/batch.h"

typedef struct {
    Cell cell; /* any but a number is a span of the texts, where a NUL follows it; if nested, of its JSON */
    uint32_t count;
    uint8_t tag;
} ValueGroup;

/* Starts zeroed. GLib's hash table would take a pointer and an allocation for each value. */
typedef struct {
    ValueGroup *groups;
    size_t count;
    Buffer texts;
    struct GroupSlot *slots;
    size_t slot_count; /* a power of two */
} ValueGroups;

void value_groups_clear(ValueGroups *groups);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ValueGroups, value_groups_clear)

/* Counts the cells that are not NULL among the column's first `rows`. */
void value_groups_add_column(ValueGroups *groups, const Batch *batch, const Column *column, size_t rows);

/* The groups of plain ASCII texts, merged where they differ only in letter case or closing blanks. Each keeps
 * its first spelling. */
ValueGroups value_groups_fold(const ValueGroups *groups);

size_t value_groups_memory(const ValueGroups *groups);

static inline bool value_group_is_number(const ValueGroup *group) {
    return group->tag == CELL_INTEGER || group->tag == CELL_REAL;
}

static inline const char *value_group_text(const ValueGroups *groups, const ValueGroup *group) {
    return groups->texts.data + group->cell.span.start;
}
