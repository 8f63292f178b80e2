/* Runs the query of a scan, and sums up its groups column by column. */
#include "catalog/find/scan.h"

#include "catalog/profile/summary.h"
#include "data/value.h"

#define BATCH_ROWS 1024
#define MOST_SPELLINGS 20 /* kept of a column, which is more than are shown */

enum {
    CELL_IS_TOTAL,
    CELL_ROW_COUNT,
    FIRST_FOUND_CELL
};

typedef struct {
    char *text, *json;
    uint64_t rows;
} FoundSpelling;

typedef struct {
    FoundSpelling spellings[MOST_SPELLINGS]; /* shortest first, which puts whole matches first */
    size_t count;
} ColumnSpellings;

typedef struct {
    ColumnSpellings *columns;
    size_t count;
    uint64_t total; /* of the rows that were scanned */
} ScanSums;

static void add_spelling(ColumnSpellings *column, const Batch *batch, size_t cell, size_t row, Buffer *text,
                         uint64_t rows) {
    text->length = 0;
    value_append_text(text, batch, &batch->columns[cell], row);
    buffer_string(text);
    /* The order is total, so a spelling that has been pushed out never comes back. */
    size_t place = 0, length = strlen(text->data);
    int order = 1;
    for (; place < column->count; place++) {
        const char *other = column->spellings[place].text;
        order = length == strlen(other) ? strcmp(text->data, other) : length < strlen(other) ? -1 : 1;
        if (order <= 0)
            break;
    }
    if (order == 0)
        column->spellings[place].rows += rows;
    if (order == 0 || place == MOST_SPELLINGS)
        return;
    if (column->count == MOST_SPELLINGS) {
        g_free(column->spellings[--column->count].text);
        g_free(column->spellings[column->count].json);
    }
    FoundSpelling *spelling = &column->spellings[place];
    memmove(spelling + 1, spelling, (column->count++ - place) * sizeof *spelling);
    *spelling = (FoundSpelling){.text = g_strdup(text->data), .rows = rows};
    text->length = 0;
    value_append_json(text, batch, &batch->columns[cell], row);
    spelling->json = g_strdup(buffer_string(text));
}

static uint64_t read_count(const Batch *batch, size_t cell, size_t row, Buffer *text) {
    text->length = 0;
    value_append_text(text, batch, &batch->columns[cell], row);
    return g_ascii_strtoull(buffer_string(text), NULL, 10);
}

static bool read_groups(ResultStream *stream, void *data, GError **error) {
    ScanSums *sums = data;
    if (result_stream_schema(stream)->count != FIRST_FOUND_CELL + sums->count)
        return error_set(error, ERROR_QUERY, "The engine gave other columns than were asked for.");
    g_autoptr(Batch) batch = batch_new(result_stream_schema(stream), BATCH_ROWS);
    g_auto(Buffer) text = {0};
    for (Fetch fetch = FETCH_MORE; fetch == FETCH_MORE;) {
        fetch = result_stream_fetch(stream, batch, error);
        if (fetch == FETCH_FAILED)
            return false;
        for (size_t row = 0; row < batch->rows; row++) {
            uint64_t rows = read_count(batch, CELL_ROW_COUNT, row, &text);
            sums->total = read_count(batch, CELL_IS_TOTAL, row, &text) ? rows : sums->total;
            for (size_t i = 0; i < sums->count; i++)
                if (batch->columns[FIRST_FOUND_CELL + i].tags[row] != CELL_NULL)
                    add_spelling(&sums->columns[i], batch, FIRST_FOUND_CELL + i, row, &text, rows);
        }
    }
    return true;
}

/* A whole match is given whole, since it is to be used in a filter. */
static void report(const ValueScan *scan, const SoughtColumn *column, const FoundSpelling *spelling,
                   bool is_counted, Findings *findings) {
    bool is_whole = column->comparison >= COMPARISON_NUMBER ||
                    findings_compare(findings, spelling->text) == LIKENESS_WHOLE;
    size_t length = strlen(spelling->text);
    g_autofree char *start = is_whole ? NULL : summary_spell_text(spelling->text, length, true);
    is_counted &= g_utf8_strlen(spelling->text, -1) < FIND_FETCHED_LENGTH;
    findings_add(findings, &(Finding){.table = scan->label,
                                      .column = column->name,
                                      .json = start ?: spelling->json,
                                      .rows = is_counted ? spelling->rows : 0,
                                      .is_whole = is_whole,
                                      .length = length});
}

bool value_scan_run(const ValueScan *scan, Findings *findings, bool *has_more_rows, const Access *access,
                    GError **error) {
    bool has_pattern = false;
    g_autofree char *sql =
        find_scan_sql(&scan->sample, scan->columns, scan->count, scan->value, &has_pattern);
    g_autofree char *text = find_pattern(scan->sample.dialect, scan->value);
    Parameter pattern = {.name = "pattern", .kind = PARAMETER_TEXT, .text = text, .length = strlen(text)};
    SqlText query = {.text = sql,
                     .length = strlen(sql),
                     .parameters = has_pattern ? &pattern : NULL,
                     .parameter_count = has_pattern};
    g_autofree ColumnSpellings *columns = g_new0(ColumnSpellings, scan->count);
    ScanSums sums = {columns, scan->count, 0};
    bool is_read = source_read_with(scan->source, &query, 0, read_groups, &sums, access, error);
    *has_more_rows = sums.total > scan->sample.rows;
    for (size_t i = 0; i < scan->count; i++) {
        for (FoundSpelling *spelling = columns[i].spellings; columns[i].count--; spelling++) {
            if (is_read)
                report(scan, &scan->columns[i], spelling, !*has_more_rows, findings);
            g_free(spelling->text);
            g_free(spelling->json);
        }
    }
    return is_read;
}
