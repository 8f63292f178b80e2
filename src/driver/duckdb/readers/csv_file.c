/* Reads every record once as text, and shows it to a Grid. The query then reads the file with the same
 * options. */
#include "driver/duckdb/readers/csv_file.h"

#include "driver/duckdb/readers/csv_layout.h"
#include "driver/duckdb/readers/csv_lines.h"
#include "driver/duckdb/readers/grid.h"
#include "driver/duckdb/readers/text_input.h"

#define HEAD_BYTES (256 * KIBIBYTE)
#define FIRST_LINE_LIMIT (2 * MEBIBYTE)
#define BATCH_ROWS 2048

typedef struct {
    Buffer head;
    char *path; /* of the file, or of its copy in UTF-8 */
    bool has_mark;
    char delimiter; /* once it is chosen. If it is set beforehand, the copy has tidy lines */
} CsvText;

static void csv_text_clear(CsvText *text) {
    buffer_clear(&text->head);
    g_free(text->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsvText, csv_text_clear)

/* A compressed file is read to its end too, since DuckDB takes one that was cut short for whole. */
static bool read_text(const FileReading *reading, FileTable *table, CsvText *text, GError **error) {
    g_autoptr(TextInput) input = text_input_open(reading, error);
    if (!input)
        return false;
    text->has_mark = text_input_has_mark(input);
    g_autoptr(FileCopy) copy = NULL;
    if ((text_input_is_converted(input) || text->delimiter) && !(copy = file_copy_begin(reading, error)))
        return false;
    bool needs_all = copy || (!g_str_equal(reading->file->compression, "none") && !reading->wants_names_only);
    g_auto(Buffer) raw = {0};
    g_auto(CsvLines) lines = {.delimiter = text->delimiter};
    Buffer *piece = text->delimiter ? &lines.tidy : &raw;
    while (!text_input_has_ended(input) && (needs_all || text->head.length < HEAD_BYTES)) {
        raw.length = 0;
        if (!text_input_read(input, &raw, error))
            return false;
        if (text->delimiter)
            csv_lines_add(&lines, &raw);
        if (text->head.length < HEAD_BYTES && piece->length)
            buffer_append(&text->head, piece->data, piece->length);
        if (copy && !file_copy_write(copy, piece, error))
            return false;
    }
    text->path = g_strdup(copy ? file_copy_path(copy) : reading->file->path);
    return !copy || file_copy_finish(copy, table, error);
}

static void append_option(GString *sql, GHashTable *options, const char *name, const char *fallback) {
    const char *value = file_option(options, name);
    if (value || fallback) {
        g_string_append_printf(sql, ", %s = ", name);
        duck_append_string(sql, value ? value : fallback);
    }
}

static void append_dialect(GString *sql, const FileReading *reading, bool is_copied, size_t line_limit) {
    g_string_append_printf(sql,
                           ", auto_detect = false, allow_quoted_nulls = false, compression = '%s', "
                           "max_line_size = %zu, buffer_size = %zu",
                           is_copied ? "none" : reading->file->compression, line_limit, line_limit);
    append_option(sql, reading->options, "quote", "\"");
    append_option(sql, reading->options, "escape", file_option(reading->options, "quote") ?: "\"");
    append_option(sql, reading->options, "comment", NULL);
}

static void append_leniency(GString *sql, GHashTable *options) {
    append_option(sql, options, "nullstr", NULL);
    bool pads = file_option_flag(options, "null_padding", false);
    g_string_append_printf(sql, ", null_padding = %d, parallel = %d, strict_mode = %d, ignore_errors = %d",
                           pads, !pads, file_option_flag(options, "strict_mode", true),
                           file_option_flag(options, "ignore_errors", false));
}

static bool add_batch(Grid *grid, const Batch *batch, GridCell *cells) {
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t i = 0; i < batch->schema->count; i++) {
            const Column *column = &batch->columns[i];
            cells[i] = column->tags[row] == CELL_NULL ? (GridCell){0}
                                                      : (GridCell){batch_span_data(batch, column->cells[row]),
                                                                   .length = column->cells[row].span.length};
        }
        if (!grid_add(grid, cells, batch->schema->count))
            return false;
    }
    return true;
}

static bool add_records(DuckSession *session, const char *sql, Grid *grid, GError **error) {
    Cursor *cursor = duck_start_text(session, sql, error);
    if (!cursor)
        return false;
    Batch *batch = batch_new(cursor->schema, BATCH_ROWS);
    g_autofree GridCell *cells = g_new(GridCell, cursor->schema->count);
    Fetch fetch = FETCH_MORE;
    while (fetch == FETCH_MORE) {
        batch_reset(batch);
        fetch = duck_fetch(cursor, batch, error);
        if (fetch != FETCH_FAILED && !add_batch(grid, batch, cells))
            fetch = FETCH_END;
    }
    batch_free(batch);
    adbc_close(cursor);
    return fetch == FETCH_END && cancel_check(session->cancel, error);
}

static bool examine(const FileReading *reading, CsvText *text, size_t line_limit, FileTable *table,
                    GError **error) {
    const char *head = buffer_string(&text->head), *line_end = head + strcspn(head, "\r\n");
    g_autoptr(GString) reader = g_string_new("read_csv("), arguments = g_string_new(NULL);
    duck_append_path(reading->session, reader, text->path);
    append_dialect(arguments, reading, table->is_copied, line_limit);
    g_string_append(reader, ", hive_partitioning = false");
    g_autofree char *probe = g_strconcat(reader->str, arguments->str, NULL);
    CsvSample sample = {
        reading, probe, head, text->head.length,
        !text->has_mark && !table->is_copied &&
            g_str_has_prefix(line_end, g_str_equal(reading->file->format, "tsv") ? "\n" : "\r\n")};
    CsvLayout layout;
    if (!csv_layout_choose(&sample, &layout, error))
        return false;
    if (!layout.width)
        return true;
    text->delimiter = csv_layout_delimiter(&layout);
    csv_layout_append(arguments, &layout);
    append_leniency(arguments, reading->options);
    bool is_quoted = !reading->file->exported && *head == '"' && line_end[-1] == '"';
    g_autoptr(Grid) grid =
        grid_new(reading, (GridManner){sample.has_own_line_ends && layout.is_usual && !layout.skipped_lines &&
                                           !is_quoted,
                                       .quotes_everything = is_quoted, .title_rows = layout.title_rows});
    g_autofree char *sql = g_strdup_printf("FROM %s%s, header = false)", reader->str, arguments->str);
    size_t width = 0;
    if (!duck_make_room(reading->session, layout.width, error) ||
        !add_records(reading->session, sql, grid, error) || !grid_finish(grid, table, &width, error))
        return false;
    table->function = width ? "read_csv" : NULL;
    table->arguments = g_strdup_printf("%s, header = %d", arguments->str, table->offset > 0);
    table->offset -= table->offset > 0;
    table->columns->has_commas_between = g_str_equal(layout.delimiter, ",");
    table->columns->has_semicolons_between = g_str_equal(layout.delimiter, ";");
    return true;
}

/* DuckDB's advice, and its list of the options in use, give way to the cure that works here. */
static void advise(GError *error) {
    static const char *const cures[][2] = {
        {"Invalid unicode",
         "It is not UTF-8. Name its encoding, as in read_csv(…, encoding = 'windows-1252')."},
        {"Expected Number of Columns: 1 ", "If it has one column whose values hold commas, use read_csv(…, "
                                           "delim = ';'). Else give the delim or skip that fits."},
        {"Expected Number of Columns", "Mend that line, or give read_csv(…) the delim or skip that fits. "
                                       "With null_padding = true, missing fields "
                                       "are NULL."},
        {"", "If the file quotes in another way, say so with read_csv(…, quote = '', escape = '\\')."},
    };
    const char *advice = strstr(error->message, "\nPossible ");
    if (!advice || !error_is(error, ERROR_QUERY))
        return;
    size_t i = 0;
    while (!strstr(error->message, cures[i][0]))
        i++;
    g_autofree char *message = error->message,
                    *cause = g_strchomp(g_strndup(message, (size_t)(advice - message)));
    error->message = g_strdup_printf("%s\n%s", cause, cures[i][1]);
}

static bool read_and_examine(const FileReading *reading, CsvText *text, FileTable *table, GError **error) {
    if (!read_text(reading, table, text, error))
        return false;
    if (strspn(buffer_string(&text->head), " \r\n") == text->head.length)
        return true;
    /* The longest line sets the size of the reader's buffers, so the limit starts low. */
    for (size_t limit = FIRST_LINE_LIMIT;; limit *= 4) {
        g_autoptr(GError) failure = NULL;
        if (examine(reading, text, limit, table, &failure))
            return true;
        bool may_be_long = strstr(failure->message, "aximum line size") ||
                           strstr(failure->message, "unterminated quote") ||
                           strstr(failure->message, "full read");
        bool has_room =
            limit < MIN(LIMIT_CELL_BYTES, reading->session->files->memory_bytes / 4) &&
            (limit < reading->file->status.size || !g_str_equal(reading->file->compression, "none"));
        if (!may_be_long || !has_room) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
}

static bool may_be_untidy(const FileReading *reading, const GError *failure) {
    return (strstr(failure->message, "invalid state") || strstr(failure->message, "Expected Number") ||
            strstr(failure->message, "unterminated quote")) &&
           !file_option(reading->options, "quote") && !file_option(reading->options, "escape") &&
           !file_option(reading->options, "comment");
}

bool csv_file_examine(const FileReading *reading, FileTable *table, GError **error) {
    g_auto(CsvText) text = {0};
    g_autoptr(GError) failure = NULL;
    if (read_and_examine(reading, &text, table, &failure))
        return true;
    if (text.delimiter && may_be_untidy(reading, failure)) {
        g_auto(CsvText) tidy = {.delimiter = text.delimiter};
        g_clear_error(&failure);
        if (read_and_examine(reading, &tidy, table, &failure))
            return true;
    }
    advise(failure);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
