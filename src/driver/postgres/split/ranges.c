/* A range is a list of pieces, each some consecutive pages of one table, so that small partitions share a
 * range. */
#include "driver/postgres/split/ranges.h"

#include "driver/driver.h"

#define MOST_PIECES 32 /* in a range */

/* The planner turns the inner CASE into a NULL of the row type of the very table that it scans, so even a
 * schema that is renamed and renamed back cannot slip through. There is no such setting, which makes the
 * error. */
#define PIECE_SQL \
    "SELECT %s FROM ONLY %s r WHERE ctid >= CASE WHEN pg_typeof(CASE WHEN false THEN r.* END)::oid = '%u'" \
    " THEN '(%u,0)' ELSE current_setting('rowtap.planned_table')::tid END AND ctid < '(%u,0)'"

typedef struct {
    const char *table;
    uint32_t row_type, first_page, end_page;
} PagePiece;

struct PageRanges {
    GStringChunk *strings;
    const char *head, *columns, *tail;
    GString *tables, *scans;
    GArray *pieces;
    GArray *starts;      /* guint: each range's first piece */
    uint64_t last_bytes; /* in the last range */
};

PageRanges *page_ranges_new(const char *head, const char *columns, const char *tail) {
    GStringChunk *strings = g_string_chunk_new(KIBIBYTE);
    PageRanges *ranges = g_new(PageRanges, 1);
    *ranges = (PageRanges){.strings = strings,
                           .head = g_string_chunk_insert(strings, head),
                           .columns = g_string_chunk_insert(strings, columns),
                           .tail = g_string_chunk_insert(strings, tail),
                           .tables = g_string_new(NULL),
                           .scans = g_string_new(NULL),
                           .pieces = g_array_new(false, false, sizeof(PagePiece)),
                           .starts = g_array_new(false, false, sizeof(guint))};
    return ranges;
}

void page_ranges_free(PageRanges *ranges) {
    if (!ranges)
        return;
    g_string_chunk_free(ranges->strings);
    g_string_free(ranges->tables, true);
    g_string_free(ranges->scans, true);
    g_array_unref(ranges->pieces);
    g_array_unref(ranges->starts);
    g_free(ranges);
}

static bool needs_new_range(const PageRanges *ranges, uint64_t page_bytes) {
    return ranges->starts->len == 0 || ranges->last_bytes + page_bytes > SPLIT_RANGE_BYTES ||
           ranges->pieces->len - g_array_index(ranges->starts, guint, ranges->starts->len - 1) == MOST_PIECES;
}

void page_ranges_add(PageRanges *ranges, const ScannedTable *table) {
    if (!table->pages)
        return;
    g_string_append_printf(ranges->tables, "%sONLY %s", ranges->tables->len ? ", " : "", table->name);
    g_string_append_printf(ranges->scans, ", EXISTS (TABLE ONLY %s)", table->name);
    PagePiece piece = {.table = g_string_chunk_insert(ranges->strings, table->name),
                       .row_type = table->row_type};
    uint64_t page_bytes = CLAMP(table->bytes / table->pages, 1, SPLIT_RANGE_BYTES);
    while (piece.end_page < table->pages) {
        if (needs_new_range(ranges, page_bytes)) {
            g_array_append_val(ranges->starts, ranges->pieces->len);
            ranges->last_bytes = 0;
        }
        uint64_t pages =
            MIN((SPLIT_RANGE_BYTES - ranges->last_bytes) / page_bytes, table->pages - piece.end_page);
        piece.first_page = piece.end_page;
        piece.end_page += (uint32_t)pages;
        g_array_append_val(ranges->pieces, piece);
        ranges->last_bytes += pages * page_bytes;
    }
}

size_t page_ranges_count(const PageRanges *ranges) {
    return ranges->starts->len;
}

const char *page_ranges_tables(const PageRanges *ranges) {
    return ranges->tables->str;
}

char *page_ranges_locking_query(const PageRanges *ranges) {
    return g_strconcat("SELECT cardinality(ARRAY[true", ranges->scans->str, "]) LIMIT 0", NULL);
}

char *page_ranges_query(const PageRanges *ranges, size_t range) {
    guint first = g_array_index(ranges->starts, guint, range);
    guint end = range + 1 < ranges->starts->len ? g_array_index(ranges->starts, guint, range + 1)
                                                : ranges->pieces->len;
    GString *sql = g_string_new(ranges->head);
    for (guint i = first; i < end; i++) {
        const PagePiece *piece = &g_array_index(ranges->pieces, PagePiece, i);
        g_string_append_printf(sql, "%s" PIECE_SQL, i > first ? " UNION ALL " : "", ranges->columns,
                               piece->table, piece->row_type, piece->first_page, piece->end_page);
    }
    return g_string_free(g_string_append(sql, ranges->tail), false);
}
