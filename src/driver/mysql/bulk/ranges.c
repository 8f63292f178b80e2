/* This file finds the bounds of ranges. Any rising bounds give the right rows, so estimates can cost only
 * time. */
#include "driver/mysql/bulk/ranges.h"

#include "driver/mysql/bulk/explain.h"

#define SLICES 16            /* of an integer's extent, in which the server estimates the rows */
#define MOST_SLICE_SHARE 0.2 /* of all rows, since those estimates can be twice too high */

struct KeyRanges {
    TableScan scan; /* a shallow copy, but for `from` */
    const MysqldTable *table;
    const char *integer; /* the key's first column, if it is one */
    size_t count;
    int64_t least, most; /* of the integer */
    bool are_walked;
    uint64_t rows_each;
    GMutex lock;     /* guards the rest, and is held during a step of the walk */
    GPtrArray *ends; /* of GStrv: where each range ends; a NULL, for the table's end, is the last */
};

KeyRanges *key_ranges_new(const TableScan *scan, const MysqldTable *table) {
    KeyRanges *ranges = g_new(KeyRanges, 1);
    *ranges = (KeyRanges){.scan = *scan,
                          .table = table,
                          .integer = clustered_key_leading_integer(table->key),
                          .count = (size_t)(table->bytes / SPLIT_RANGE_BYTES + 1),
                          .ends = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
    ranges->scan.from = g_strconcat(scan->from, " FORCE INDEX (PRIMARY)", NULL);
    ranges->rows_each = table->rows / ranges->count;
    g_mutex_init(&ranges->lock);
    return ranges;
}

void key_ranges_free(KeyRanges *ranges) {
    if (!ranges)
        return;
    g_mutex_clear(&ranges->lock);
    g_ptr_array_unref(ranges->ends);
    g_free(ranges->scan.from);
    g_free(ranges);
}

const char *key_ranges_from(const KeyRanges *ranges) {
    return ranges->scan.from;
}

size_t key_ranges_count(const KeyRanges *ranges) {
    return ranges->count;
}

bool key_ranges_are_walked(const KeyRanges *ranges) {
    return ranges->are_walked;
}

void key_ranges_add_extent(const KeyRanges *ranges, CommandQueue *commands) {
    if (!ranges->integer)
        return;
    g_autofree char *sql = g_strdup_printf("SELECT MIN(%s), MAX(%s) FROM %s", ranges->integer,
                                           ranges->integer, ranges->scan.from);
    commands_add_query(commands, sql, ANSWER_WANTED);
}

static uint64_t extent(const KeyRanges *ranges) {
    return (uint64_t)ranges->most - (uint64_t)ranges->least;
}

/* The least and the most integer of one of `count` parts, where the extent is at least that. */
static void find_part(const KeyRanges *ranges, size_t part, size_t count, int64_t bounds[2]) {
    uint64_t width = extent(ranges) / count, spare = extent(ranges) % count;
    uint64_t start = (uint64_t)ranges->least + part * width + MIN(part, spare);
    bounds[0] = (int64_t)start;
    bounds[1] = part + 1 == count ? ranges->most : (int64_t)(start + width + (part < spare) - 1);
}

static bool read_integer(const Rows *rows, size_t column, int64_t *integer) {
    gint64 value = 0;
    bool ok =
        g_ascii_string_to_signed(rows_text(rows, 0, column) ?: "", 10, G_MININT64, G_MAXINT64, &value, NULL);
    *integer = value;
    return ok;
}

static bool is_spread_evenly(const KeyRanges *ranges, MysqldConnection *connection) {
    if (extent(ranges) < SLICES)
        return false;
    for (size_t i = 0; i < SLICES; i++) {
        int64_t bounds[2];
        find_part(ranges, i, SLICES, bounds);
        g_autofree char *sql = g_strdup_printf(
            EXPLAIN_AS_TABLE "SELECT 1 FROM %s WHERE %s BETWEEN %" G_GINT64_FORMAT " AND %" G_GINT64_FORMAT,
            ranges->scan.from, ranges->integer, (gint64)bounds[0], (gint64)bounds[1]);
        commands_add_query(connection->commands, sql, ANSWER_WANTED);
    }
    uint64_t largest = 0, total = 0;
    for (size_t i = 0; i < SLICES && !connection->base.is_broken; i++) {
        g_autoptr(Rows) plan = commands_read_rows(connection->commands, NULL);
        uint64_t rows = plan ? explain_count_rows(plan, connection->is_mariadb) : 0;
        largest = MAX(largest, rows);
        total += rows;
    }
    return (double)largest < MOST_SLICE_SHARE * (double)total;
}

bool key_ranges_choose(KeyRanges *ranges, MysqldConnection *connection, bool may_walk) {
    if (ranges->integer) {
        g_autoptr(Rows) ends = commands_read_rows(connection->commands, NULL);
        if (!ends)
            return false;
        if (read_integer(ends, 0, &ranges->least) && read_integer(ends, 1, &ranges->most) &&
            extent(ranges) >= ranges->count && (!may_walk || is_spread_evenly(ranges, connection)))
            return true;
    }
    ranges->are_walked = true;
    ranges->count += ranges->count / 4; /* the estimate may be low, and a range past the end costs little */
    return may_walk && !connection->base.is_broken;
}

static void add_prepare(const KeyRanges *ranges, CommandQueue *commands, const char *condition,
                        AnswerUse use) {
    g_autofree char *sql = table_scan_restrict(&ranges->scan, condition);
    commands_add_prepare(commands, sql, strlen(sql), use);
}

void key_ranges_add_prepare(const KeyRanges *ranges, CommandQueue *commands) {
    g_autofree char *condition =
        ranges->integer ? g_strconcat(ranges->integer, " BETWEEN ? AND ?", NULL) : g_strdup("TRUE");
    add_prepare(ranges, commands, condition, ANSWER_WANTED);
}

static GStrv last_end(const KeyRanges *ranges) {
    return ranges->ends->len ? ranges->ends->pdata[ranges->ends->len - 1] : NULL;
}

static bool find_next_end(KeyRanges *ranges, MysqldConnection *connection, GError **error) {
    const ClusteredKey *key = ranges->table->key;
    if (ranges->ends->len + 1 == ranges->count) {
        g_ptr_array_add(ranges->ends, NULL);
        return true;
    }
    g_autofree char *sql =
        clustered_key_next_place_sql(key, ranges->scan.from, last_end(ranges), ranges->rows_each);
    commands_add_query(connection->commands, sql, ANSWER_WANTED);
    g_autoptr(Rows) place = commands_read_rows(connection->commands, error);
    if (place)
        g_ptr_array_add(ranges->ends, clustered_key_read_place(key, place));
    return place != NULL;
}

static char *walk_to(KeyRanges *ranges, MysqldConnection *connection, size_t range, GError **error) {
    GPtrArray *ends = ranges->ends;
    while (ends->len <= range && (!ends->len || last_end(ranges)))
        if (!find_next_end(ranges, connection, error))
            return NULL;
    if (range >= ends->len)
        return g_strdup("FALSE");
    return clustered_key_between(ranges->table->key, range ? ends->pdata[range - 1] : NULL,
                                 ends->pdata[range]);
}

bool key_ranges_add_run(KeyRanges *ranges, MysqldConnection *connection, size_t range, GError **error) {
    CommandQueue *commands = connection->commands;
    if (!ranges->are_walked) {
        int64_t bounds[2];
        find_part(ranges, range, ranges->count, bounds);
        const Parameter *values[] = {&(Parameter){.kind = PARAMETER_INTEGER, .integer = bounds[0]},
                                     &(Parameter){.kind = PARAMETER_INTEGER, .integer = bounds[1]}};
        commands_add_execute(commands, &(Statement){.parameters = values, .parameter_count = 2},
                             ANSWER_WANTED);
        return true;
    }
    g_mutex_lock(&ranges->lock);
    g_autofree char *condition = walk_to(ranges, connection, range, error);
    g_mutex_unlock(&ranges->lock);
    if (!condition)
        return false;
    commands_close_statements(commands, false);
    add_prepare(ranges, commands, condition, ANSWER_CHECKED);
    commands_add_execute(commands, &(Statement){0}, ANSWER_WANTED);
    return true;
}
