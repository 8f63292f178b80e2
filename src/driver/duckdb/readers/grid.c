/* The first rows are held back until the header is found among them. */
#include "driver/duckdb/readers/grid.h"

#include "data/number.h"
#include "driver/duckdb/readers/jsonl_file.h"

#define HEAD_ROWS 32
#define FIRST_YEAR 1800
#define LAST_YEAR 2200

typedef struct {
    GridCell *cells;
    size_t count;
    size_t filled, first_filled;
    bool has_only_labels;
} HeldRow;

struct Grid {
    const FileReading *reading;
    GridManner manner;
    GStringChunk *texts; /* of the held rows */
    HeldRow head[HEAD_ROWS];
    size_t head_count;
    bool is_settled;
    const HeldRow *header; /* NULL if there is none */
    size_t skipped;        /* the rows before the first of data */
    GArray *guesses;
    GPtrArray *nested; /* an Outline for each column in which rowtap wrote JSON, else NULL */
    uint64_t rows, empty_rows;
    bool ends_in_total;
};

Grid *grid_new(const FileReading *reading, GridManner manner) {
    Grid *grid = g_new0(Grid, 1);
    grid->reading = reading;
    grid->manner = manner;
    grid->texts = g_string_chunk_new(KIBIBYTE);
    grid->guesses = g_array_new(false, true, sizeof(Guess));
    grid->nested = g_ptr_array_new_with_free_func((GDestroyNotify)outline_free);
    const Schema *exported = reading->file->exported;
    for (size_t i = 0; exported && i < exported->count; i++)
        g_ptr_array_add(grid->nested, exported->fields[i].child_count ? outline_new(NULL) : NULL);
    return grid;
}

void grid_free(Grid *grid) {
    for (size_t i = 0; i < grid->head_count; i++)
        g_free(grid->head[i].cells);
    g_string_chunk_free(grid->texts);
    g_array_unref(grid->guesses);
    g_ptr_array_unref(grid->nested);
    g_free(grid);
}

bool grid_is_label(GridCell cell) {
    int64_t year = 0;
    return !(guess_fits(cell.text, cell.length, cell.is_string) & (cell.is_string ? FITS_DATE : FITS_ALL)) ||
           (number_read_integer(cell.text, cell.length, &year) && year >= FIRST_YEAR && year <= LAST_YEAR);
}

/* rowtap writes a lone NULL as an empty string. */
static bool is_filled(const Grid *grid, GridCell cell, size_t count) {
    size_t spaces = 0;
    while (!grid->reading->file->exported && spaces < cell.length && cell.text[spaces] == ' ')
        spaces++;
    return cell.text && (cell.length ? spaces < cell.length : count == 1 || !grid->manner.quotes_everything);
}

static Outline *nested_outline(const Grid *grid, size_t column) {
    return column < grid->nested->len ? grid->nested->pdata[column] : NULL;
}

static void hold(Grid *grid, const GridCell *cells, size_t count) {
    HeldRow *row = &grid->head[grid->head_count++];
    *row = (HeldRow){g_memdup2(cells, count * sizeof *cells), count, .has_only_labels = true};
    for (size_t i = 0; i < count; i++) {
        if (cells[i].text)
            row->cells[i].text =
                g_string_chunk_insert_len(grid->texts, cells[i].text, (gssize)cells[i].length);
        if (!is_filled(grid, cells[i], count))
            continue;
        row->first_filled = row->filled++ ? row->first_filled : i;
        row->has_only_labels &= grid_is_label(cells[i]);
    }
}

/* The first row that has anything, unless that is a title: then a row of labels follows that is at least
 * twice as full. pandas leaves the first name empty, so a lone cell to the right of the next row's first is
 * no title. */
static size_t find_header(const Grid *grid) {
    size_t first = 0, widest = 0, fullest_above = 0;
    while (first + 1 < grid->head_count && !grid->head[first].filled)
        first++;
    for (size_t i = first; i < grid->head_count; i++)
        widest = MAX(widest, grid->head[i].filled);
    for (size_t i = first; i < grid->head_count; i++) {
        const HeldRow *row = &grid->head[i];
        if (row->filled * 2 > widest) {
            bool is_after_title = row->has_only_labels && fullest_above * 2 <= row->filled &&
                                  (widest > 2 || grid->head[first].first_filled <= row->first_filled);
            return is_after_title ? i : first;
        }
        fullest_above = MAX(fullest_above, row->filled);
    }
    return first;
}

static bool is_total_label(GridCell cell) {
    static const char *const labels[] = {"total", "totals", "grand total", "sum", "summe", "gesamt"};
    size_t length = cell.length - (cell.length && cell.text[cell.length - 1] == ':');
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
        if (length == strlen(labels[i]) && g_ascii_strncasecmp(cell.text, labels[i], length) == 0)
            return true;
    return false;
}

static void add_values(Grid *grid, const GridCell *cells, size_t count) {
    if (grid->guesses->len < count)
        g_array_set_size(grid->guesses, (guint)count);
    bool is_empty = true;
    for (size_t i = 0; i < count; i++) {
        if (is_empty && is_filled(grid, cells[i], count)) {
            is_empty = false;
            grid->ends_in_total = is_total_label(cells[i]);
        }
        if (cells[i].text)
            guess_add(&g_array_index(grid->guesses, Guess, i), cells[i].text, cells[i].length,
                      cells[i].is_string);
        if (cells[i].length && nested_outline(grid, i) &&
            !jsonl_outline_value(nested_outline(grid, i), cells[i].text, cells[i].length))
            outline_free(g_steal_pointer(&grid->nested->pdata[i]));
    }
    grid->rows++;
    grid->empty_rows += is_empty;
}

static void settle(Grid *grid) {
    GHashTable *options = grid->reading->options;
    bool is_known = grid->reading->file->exported || file_option(options, "skip");
    if (grid->head_count && file_option_flag(options, "header", true)) {
        grid->header = &grid->head[is_known ? 0 : find_header(grid)];
        grid->skipped = (size_t)(grid->header - grid->head) + 1;
    }
    for (size_t i = 0; i < grid->head_count; i++) {
        if (i >= grid->skipped)
            add_values(grid, grid->head[i].cells, grid->head[i].count);
        g_array_set_size(grid->guesses, MAX(grid->guesses->len, (guint)grid->head[i].count));
    }
    grid->is_settled = true;
}

bool grid_add(Grid *grid, const GridCell *cells, size_t count) {
    if (grid->is_settled) {
        add_values(grid, cells, count);
        return true;
    }
    hold(grid, cells, count);
    if (grid->head_count == HEAD_ROWS)
        settle(grid);
    return !grid->is_settled || !grid->reading->wants_names_only;
}

static GridCell header_cell(const Grid *grid, size_t column) {
    return grid->header && column < grid->header->count ? grid->header->cells[column] : (GridCell){0};
}

/* A first row is data as likely as a header if it fits the type of every column that has one. */
static bool check_header(const Grid *grid, GError **error) {
    if (!grid->header || grid->reading->file->exported || file_option(grid->reading->options, "header"))
        return true;
    const char *example = NULL;
    for (guint i = 0; i < grid->guesses->len; i++) {
        const Guess *guess = &g_array_index(grid->guesses, Guess, i);
        GridCell cell = header_cell(grid, i);
        if (!cell.length || !guess->values || guess->misfits == FITS_ALL)
            continue;
        if (!(guess_fits(cell.text, cell.length, cell.is_string) & ~guess->misfits) ||
            (cell.is_string && (guess->seen & SEEN_BARE)))
            return true;
        /* Years head columns of figures, but hardly a first column of years. */
        bool is_label = grid_is_label(cell) && (i > 0 || guess->point.whole_digits != cell.length);
        example = example || is_label ? example : cell.text;
    }
    return !example ||
           error_set(error, ERROR_INVALID,
                     "Its first row has values such as `%s`, so it may be data or a header. Say which "
                     "with read_%s(…, header = false) or true.",
                     example, g_str_equal(grid->reading->file->format, "xlsx") ? "xlsx" : "csv");
}

/* Whether `""` is NULL in a CSV file of one column, where rowtap writes both so. */
static bool has_quoted_nulls(const Grid *grid, const Guess *guess, FileTable *table) {
    const Schema *exported = grid->reading->file->exported;
    if (grid->guesses->len > 1 || grid->manner.is_sheet || !(guess->seen & SEEN_EMPTY_STRING))
        return false;
    unsigned both = HELD_NULL | HELD_EMPTY_TEXT;
    unsigned held = exported && exported->count == 1 ? exported->fields->held & both : both;
    if (held == both && (exported || (grid->manner.is_as_rowtap_writes && guess->misfits == FITS_ALL)))
        file_table_add_note(table, "Its empty strings may have been NULL, since a file of one column spells "
                                   "both as \"\". An export to Parquet or JSON Lines keeps them apart.");
    return held == HELD_NULL;
}

/* A column with no name and no value is a margin, or comes of a delimiter at the end of each line. */
static void add_columns(const Grid *grid, FileTable *table, GString *select, GString *filled) {
    g_autoptr(Schema) schema = schema_new(grid->guesses->len);
    for (guint i = 0; i < grid->guesses->len; i++) {
        GridCell cell = header_cell(grid, i);
        g_autofree char *name = cell.text ? g_utf8_make_valid(cell.text, -1) : NULL;
        if (name && !grid->reading->file->exported)
            g_strstrip(name);
        schema->fields[i].name = name && *name ? g_steal_pointer(&name) : g_strdup_printf("column%u", i + 1);
    }
    g_auto(GStrv) names = schema_unique_names(schema);
    for (guint i = 0; i < grid->guesses->len; i++) {
        const Guess *guess = &g_array_index(grid->guesses, Guess, i);
        if (!is_filled(grid, header_cell(grid, i), grid->guesses->len) && !guess->values)
            continue;
        Outline *column = outline_member(table->columns, names[i], strlen(names[i]));
        bool is_one_of_several = grid->guesses->len > 1, is_quoted = grid->manner.quotes_everything;
        g_string_append(select, select->len ? ", " : "");
        if (nested_outline(grid, i)) {
            outline_merge(column, nested_outline(grid, i));
            g_string_append_printf(select, "CAST(nullif(c%u, '') AS JSON)", i);
        } else {
            column->scalars = *guess;
            if (!is_quoted && is_one_of_several && (guess->seen & SEEN_EMPTY_STRING))
                column->scalars.seen |= SEEN_EMPTY_MEANT;
            g_string_append_printf(select, has_quoted_nulls(grid, guess, table) ? "nullif(c%u, '')" : "c%u",
                                   i);
        }
        duck_append_name(g_string_append(select, " AS "), names[i]);
        g_string_append_printf(filled, "%sreplace(c%u, ' ', '') <> ''", filled->len ? ", " : "", i);
        if (!is_quoted || !is_one_of_several)
            g_string_append_printf(filled, " OR c%u = ''", i);
    }
}

static void leave_out_empty_rows(const Grid *grid, FileTable *table, const char *filled) {
    bool may_be_nulls = grid->manner.is_as_rowtap_writes && grid->skipped == 1 &&
                        grid->guesses->len == table->columns->members->len;
    /* Spreadsheets save CSV as rowtap does, but not workbooks. */
    bool are_nulls = grid->reading->file->exported || (may_be_nulls && grid->manner.is_sheet);
    if (file_option_flag(grid->reading->options, "keep_empty_rows", are_nulls))
        return;
    table->filter = g_strdup_printf(" WHERE list_bool_or([%s])", filled);
    table->rows -= grid->empty_rows;
    if (may_be_nulls && grid->guesses->len > 1)
        file_table_add_note(table,
                            "Its rows with no value (%" G_GUINT64_FORMAT
                            ") are left out. If they are rows of "
                            "NULLs, use read_csv(…, keep_empty_rows = true).",
                            grid->empty_rows);
}

bool grid_finish(Grid *grid, FileTable *table, size_t *width, GError **error) {
    if (!grid->is_settled)
        settle(grid);
    if (!check_header(grid, error))
        return false;
    g_autoptr(GString) select = g_string_new(NULL), filled = g_string_new(NULL);
    add_columns(grid, table, select, filled);
    *width = select->len ? grid->guesses->len : 0;
    table->select = g_strdup(select->str);
    table->offset = grid->skipped;
    table->rows = grid->rows;
    size_t title_rows = grid->manner.title_rows;
    for (size_t i = 0; i + 1 < grid->skipped; i++)
        title_rows += grid->head[i].filled > 0;
    if (title_rows)
        file_table_add_note(table, "What stands above the header is taken for a title, and left out. The "
                                   "option `skip` says where the header is.");
    if (grid->ends_in_total && !grid->reading->file->exported)
        file_table_add_note(
            table, "Its last row looks like a total. If so, filter it out before you add up a column.");
    if (grid->empty_rows)
        leave_out_empty_rows(grid, table, filled->str);
    return true;
}

void grid_append_columns(GString *sql, size_t width) {
    g_string_append(sql, ", columns = {");
    for (size_t i = 0; i < width; i++)
        g_string_append_printf(sql, "%sc%zu: 'VARCHAR'", i ? ", " : "", i);
    g_string_append_c(sql, '}');
}
