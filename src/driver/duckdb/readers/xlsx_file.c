/* Shows the sheet's rows to a Grid, and copies them as JSON Lines of text for DuckDB. */
#include "driver/duckdb/readers/xlsx_file.h"

#include "base/json_text.h"
#include "data/number.h"
#include "driver/duckdb/readers/grid.h"
#include "driver/duckdb/readers/workbook.h"

#define MOST_COLUMNS 16384
#define LETTERS 26
#define FLUSH_BYTES (256 * KIBIBYTE)
#define MOST_ROW_BYTES (8 * MEBIBYTE)
#define PARTS_THAT_ROWTAP_WRITES 6

typedef struct {
    size_t column, start, length;
    bool is_string;
} SheetCell;

typedef struct {
    Workbook *workbook;
    Grid *grid;
    FileCopy *copy; /* NULL if only the names are wanted */
    bool is_like_own, is_exported, has_enough;
    uint64_t row_number, skipped_rows;
    Buffer pending;
    /* The row at hand. */
    Buffer texts;
    GArray *cells, *grid_cells;
    /* The cell at hand. */
    size_t column; /* from 1 */
    char type;     /* the first letter of its `t`, but `f` for the text of a formula */
    CellFormat format;
    bool has_formula, has_value;
    Buffer value;
} SheetScan;

static void begin_cell(SheetScan *scan, const char **names, const char **values, GError **error) {
    const char *place = xml_attribute(names, values, "r"), *type = xml_attribute(names, values, "t");
    const char *style_text = xml_attribute(names, values, "s");
    scan->column = place ? 0 : scan->column + 1;
    for (; place && g_ascii_isalpha(*place) && scan->column <= MOST_COLUMNS; place++)
        scan->column = scan->column * LETTERS + (size_t)(g_ascii_toupper(*place) - 'A' + 1);
    if (scan->column == 0 || scan->column > MOST_COLUMNS)
        g_set_error(error, ROWTAP_ERROR, ERROR_QUERY,
                    "A cell of row %" G_GUINT64_FORMAT " lies outside the sheet.", scan->row_number);
    scan->type = !type ? (char)'n' : g_str_equal(type, "str") ? (char)'f' : *type;
    guint64 style = style_text ? g_ascii_strtoull(style_text, NULL, 10) : 0;
    GArray *formats = scan->workbook->formats;
    scan->format = style < formats->len ? g_array_index(formats, CellFormat, style) : (CellFormat){0};
    scan->format.is_exact = scan->is_exported;
    scan->has_formula = scan->has_value = false;
    scan->value.length = 0;
}

static void on_start(G_GNUC_UNUSED GMarkupParseContext *context, const char *element, const char **names,
                     const char **values, void *data, GError **error) {
    SheetScan *scan = data;
    if (xml_is(element, "c")) {
        begin_cell(scan, names, values, error);
    } else if (xml_is(element, "row")) {
        const char *number = xml_attribute(names, values, "r");
        scan->row_number = number ? g_ascii_strtoull(number, NULL, 10) : scan->row_number + 1;
        scan->column = scan->texts.length = 0;
        g_array_set_size(scan->cells, 0);
    } else {
        scan->has_formula |= xml_is(element, "f");
        scan->has_value |= xml_is(element, "v") && scan->type == 'f';
    }
}

static void on_text(GMarkupParseContext *context, const char *text, gsize length, void *data,
                    GError **error) {
    SheetScan *scan = data;
    const char *element = g_markup_parse_context_get_element(context);
    if (!element || (!xml_is(element, "v") && !workbook_is_at_string(context)))
        return;
    sheet_value_append_text(&scan->value, text, length);
    if (scan->value.length > MOST_ROW_BYTES)
        g_set_error(error, ROWTAP_ERROR, ERROR_LIMIT, "A cell of row %" G_GUINT64_FORMAT " is too long.",
                    scan->row_number);
}

static bool append_shared(SheetScan *scan, const char *number, GError **error) {
    const GArray *ends = scan->workbook->string_ends;
    guint64 index = 0;
    if (!ends->len || !g_ascii_string_to_unsigned(number, 10, 0, ends->len - 1, &index, NULL))
        return error_set(error, ERROR_QUERY,
                         "A cell of row %" G_GUINT64_FORMAT " refers to text that is missing.",
                         scan->row_number);
    size_t start = index ? g_array_index(ends, size_t, index - 1) : 0;
    buffer_append(&scan->texts, scan->workbook->strings.data + start,
                  g_array_index(ends, size_t, index) - start);
    return true;
}

static bool end_cell(SheetScan *scan, GError **error) {
    const char *value = buffer_string(&scan->value);
    if (scan->value.length == 0 && scan->is_like_own && scan->format.is_text && scan->column)
        g_array_append_vals(scan->cells, &(SheetCell){scan->column - 1, .is_string = true}, 1);
    if (scan->value.length == 0)
        return !scan->has_formula || scan->has_value ||
               error_set(error, ERROR_QUERY,
                         "A formula in row %" G_GUINT64_FORMAT " has no saved result. Open the workbook in a "
                         "spreadsheet, and save it again.",
                         scan->row_number);
    if (!scan->column) /* a row began within the cell */
        return error_set(error, ERROR_QUERY, "Row %" G_GUINT64_FORMAT " is damaged.", scan->row_number);
    SheetCell cell = {scan->column - 1, scan->texts.length, .is_string = strchr("sif", scan->type) != NULL};
    if (scan->type == 's' && !append_shared(scan, value, error))
        return false;
    if (scan->type == 'n')
        sheet_value_append_number(&scan->texts, value, &scan->format, scan->workbook->counts_from_1904);
    else if (scan->type == 'b')
        buffer_append_string(&scan->texts, *value == '1' || *value == 't' ? "true" : "false");
    else if (scan->type != 's')
        buffer_append(&scan->texts, value, scan->value.length);
    cell.length = scan->texts.length - cell.start;
    if (cell.length)
        g_array_append_val(scan->cells, cell);
    return (scan->texts.length <= MOST_ROW_BYTES &&
            g_utf8_validate_len(scan->texts.data + cell.start,
                                strnlen(scan->texts.data + cell.start, cell.length), NULL)) ||
           error_set(error, ERROR_QUERY, "Row %" G_GUINT64_FORMAT " is too long, or is not UTF-8.",
                     scan->row_number);
}

static void append_member(Buffer *line, bool is_first, const SheetCell *cell, const char *text) {
    buffer_append_string(line, is_first ? "\"c" : ",\"c");
    buffer_end_at(line, number_write_unsigned(buffer_reserve(line, NUMBER_TEXT_MAX), cell->column));
    buffer_append_string(line, "\":");
    json_text_append_string(line, text, cell->length);
}

static bool end_row(SheetScan *scan, GError **error) {
    if (scan->row_number <= scan->skipped_rows || (!scan->cells->len && !scan->is_like_own))
        return true;
    g_array_set_size(scan->grid_cells, 0);
    buffer_append_byte(&scan->pending, '{');
    for (guint i = 0; i < scan->cells->len; i++) {
        const SheetCell *cell = &g_array_index(scan->cells, SheetCell, i);
        const char *text = scan->texts.data + cell->start;
        g_array_set_size(scan->grid_cells, MAX(scan->grid_cells->len, (guint)cell->column + 1));
        g_array_index(scan->grid_cells, GridCell, cell->column) =
            (GridCell){text, cell->length, cell->is_string};
        append_member(&scan->pending, i == 0, cell, text);
    }
    buffer_append_string(&scan->pending, "}\n");
    scan->has_enough =
        !grid_add(scan->grid, (const GridCell *)(void *)scan->grid_cells->data, scan->grid_cells->len);
    if (scan->has_enough) /* nothing else stops the parser */
        return error_set(error, ERROR_CANCELLED, "The names are known.");
    return !scan->copy || scan->pending.length < FLUSH_BYTES ||
           file_copy_write(scan->copy, &scan->pending, error);
}

static void on_end(G_GNUC_UNUSED GMarkupParseContext *context, const char *element, void *data,
                   GError **error) {
    if (xml_is(element, "c"))
        end_cell(data, error);
    else if (xml_is(element, "row"))
        end_row(data, error);
}

static void sheet_scan_clear(SheetScan *scan) {
    grid_free(scan->grid);
    file_copy_free(scan->copy);
    buffer_clear(&scan->pending);
    buffer_clear(&scan->texts);
    buffer_clear(&scan->value);
    g_array_unref(scan->cells);
    g_array_unref(scan->grid_cells);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SheetScan, sheet_scan_clear)

/* The sheet of that name, or else the first that is shown. */
static const WorkbookSheet *choose_sheet(const Workbook *workbook, const char *name, FileTable *table,
                                         GError **error) {
    const WorkbookSheet *chosen = NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < workbook->sheets->len; i++) {
        const WorkbookSheet *sheet = &g_array_index(workbook->sheets, WorkbookSheet, i);
        g_string_append_printf(names, "%s%s", i ? ", " : "", sheet->name);
        if (!chosen && (name ? g_ascii_strcasecmp(name, sheet->name) == 0 : !sheet->is_hidden))
            chosen = sheet;
    }
    if (!chosen)
        g_set_error(error, ROWTAP_ERROR, ERROR_IO, "Name one of its sheets after a " SHEET_MARK ": %s.",
                    names->str);
    else if (!name && workbook->sheets->len > 1)
        file_table_add_note(table,
                            "Its sheet `%s` was read. To choose, put " SHEET_MARK
                            " and a sheet after the file's name: %s.",
                            chosen->name, names->str);
    return chosen;
}

static bool read_rows(const FileReading *reading, SheetScan *scan, const char *part, FileTable *table,
                      GError **error) {
    static const GMarkupParser parser = {.start_element = on_start, .end_element = on_end, .text = on_text};
    buffer_reserve(&scan->texts, 1);
    if (!reading->wants_names_only && !(scan->copy = file_copy_begin(reading, error)))
        return false;
    GError *failure = NULL;
    if (zip_reader_parse(scan->workbook->zip, part, &parser, scan, reading->session->cancel, &failure))
        return !scan->copy || (file_copy_write(scan->copy, &scan->pending, error) &&
                               file_copy_finish(scan->copy, table, error));
    g_propagate_error(scan->has_enough ? NULL : error, failure);
    return scan->has_enough;
}

bool xlsx_file_examine(const FileReading *reading, FileTable *table, GError **error) {
    g_autoptr(Workbook) workbook = workbook_open(reading->file->path, error);
    const WorkbookSheet *sheet =
        workbook ? choose_sheet(workbook, file_option(reading->options, "sheet"), table, error) : NULL;
    if (!sheet || !workbook_read_shared(workbook, reading->session->cancel, error))
        return false;
    bool is_like_own = zip_reader_count(workbook->zip) == PARTS_THAT_ROWTAP_WRITES && !workbook->strings_part;
    g_auto(SheetScan) scan = {
        workbook,
        grid_new(reading, (GridManner){.is_as_rowtap_writes = is_like_own, .is_sheet = true}),
        .is_like_own = is_like_own,
        .is_exported = reading->file->exported != NULL,
        .skipped_rows = g_ascii_strtoull(file_option(reading->options, "skip") ?: "", NULL, 10),
        .cells = g_array_new(false, false, sizeof(SheetCell)),
        .grid_cells = g_array_new(false, true, sizeof(GridCell))};
    size_t width = 0;
    if (!read_rows(reading, &scan, sheet->part, table, error) ||
        !grid_finish(scan.grid, table, &width, error))
        return false;
    GString *arguments = g_string_new(", format = 'newline_delimited', records = true");
    grid_append_columns(arguments, width);
    table->arguments = g_string_free(arguments, false);
    table->function = width ? "read_json" : NULL;
    outline_rule_out_commas(table->columns);
    return true;
}
