/* Measures the columns of a result, fits them to the terminal and prints them. */
#include "cli/table.h"

#include "cli/markdown.h"
#include "cli/terminal.h"
#include "data/value.h"
#include "os/terminal.h"

#define GAP "  "
#define NARROWEST_CUT 24
#define NARROWEST_WRAP 12
#define WIDEST_CELL 1000

typedef struct {
    size_t width;
    size_t least_width; /* of what may not be split: a part of a number would read as another */
    bool has_number, has_text;
} ColumnWidths;

struct Table {
    TableForm style;
    GArray *columns;  /* of ColumnWidths */
    GPtrArray *cells; /* the header's, then row by row; NULL for NULL. Markdown holds one row at most */
    size_t cell_count;
    bool is_cut;
    Buffer text;
};

Table *table_new(TableForm style) {
    Table *table = g_new0(Table, 1);
    table->style = style;
    table->columns = g_array_new(false, true, sizeof(ColumnWidths));
    table->cells = g_ptr_array_new_with_free_func(g_free);
    return table;
}

void table_free(Table *table) {
    if (!table)
        return;
    g_ptr_array_unref(table->cells);
    g_array_unref(table->columns);
    buffer_clear(&table->text);
    g_free(table);
}

static ColumnWidths *widths_of(const Table *table, size_t column) {
    return &g_array_index(table->columns, ColumnWidths, column);
}

static bool is_numeric(const ColumnWidths *widths) {
    return widths->has_number && !widths->has_text;
}

/* Gives the cell's width. */
static size_t keep_cell(Table *table, size_t column, const char *text, size_t length) {
    /* Keep a little more than can be shown, even of four-byte characters, so that a cut is noticed. */
    size_t most = table->style == TABLE_CUT ? WIDEST_CELL : G_MAXINT / 8, width = 0;
    g_autofree char *safe =
        text ? terminal_make_safe(text, MIN(length, 4 * (most + 2)), table->style == TABLE_MARKDOWN) : NULL;
    if (*terminal_fit(safe ? safe : "NULL", most, &width)) {
        int kept = (int)(terminal_fit(safe, most - 1, &width) - safe);
        g_ptr_array_add(table->cells, g_strdup_printf("%.*s…", kept, safe));
        table->is_cut = true;
        width++;
    } else {
        g_ptr_array_add(table->cells, g_steal_pointer(&safe));
    }
    widths_of(table, column)->width = MAX(widths_of(table, column)->width, width);
    return width;
}

void table_add_column(Table *table, const char *name) {
    g_array_set_size(table->columns, table->columns->len + 1);
    keep_cell(table, table->columns->len - 1, name ? name : "", name ? strlen(name) : 0);
}

/* The first row decides which columns are aligned as numbers. */
static void flush_markdown(Table *table) {
    size_t count = table->columns->len;
    for (size_t i = 0; i < table->cells->len; i++) {
        const char *text = table->cells->pdata[i];
        fputs(text ? "| " : "| *NULL*", stdout);
        if (text)
            markdown_print_text(text, strlen(text));
        fputs((i + 1) % count ? " " : " |\n", stdout);
        for (size_t column = 0; i + 1 == count && table->cell_count <= count && column < count; column++)
            printf("|%s%s", is_numeric(widths_of(table, column)) ? "--:" : "---",
                   column + 1 < count ? "" : "|\n");
    }
    g_ptr_array_set_size(table->cells, 0);
}

void table_add_cell(Table *table, const char *text, size_t length, bool is_number) {
    size_t column = table->cell_count++ % table->columns->len;
    size_t width = keep_cell(table, column, text, length);
    ColumnWidths *widths = widths_of(table, column);
    widths->has_number |= text && is_number;
    widths->has_text |= text && length && !is_number;
    bool is_name = table->style == TABLE_WRAPPED && !column; /* of what the row describes */
    if (is_number || is_name)
        widths->least_width = MAX(widths->least_width, width);
    if (table->style == TABLE_MARKDOWN && column + 1 == table->columns->len)
        flush_markdown(table);
}

void table_add_row(Table *table, const Batch *batch, size_t row) {
    for (size_t i = 0; i < table->columns->len; i++) {
        const Column *column = &batch->columns[i];
        table->text.length = 0;
        value_append_text(&table->text, batch, column, row);
        table_add_cell(table, column->tags[row] == CELL_NULL ? NULL : buffer_string(&table->text),
                       table->text.length, value_is_number(column, row));
    }
}

static size_t width_under(const ColumnWidths *widths, size_t cap) {
    return MAX(widths->least_width, MIN(widths->width, cap));
}

static size_t total_under(const Table *table, size_t cap) {
    size_t total = 0;
    for (size_t i = 0; i < table->columns->len; i++)
        total += width_under(widths_of(table, i), cap) + (i ? strlen(GAP) : 0);
    return total;
}

typedef struct {
    const char *rest; /* what is still to print */
    const char *style;
    size_t width;
    bool is_numeric;
} PrintedCell;

/* Where a line of a wrapped cell ends: at its last space, if it has one. */
static const char *find_break(const char *text, size_t room, size_t *width) {
    const char *end = terminal_fit(text, room, width);
    const char *space = *end ? g_strrstr_len(text, end - text, " ") : NULL;
    if (!space || space == text || *end == ' ')
        return end;
    size_t dropped = 0;
    g_autofree char *word = g_strndup(space, (size_t)(end - space));
    terminal_fit(word, room, &dropped);
    *width -= dropped;
    return space;
}

/* Prints a line of cells, and says whether any has more to show. */
static bool print_line(Table *table, PrintedCell *cells, size_t count, bool wraps) {
    bool has_more = false;
    size_t owed = 0; /* spaces, which are not printed at the end of a line */
    for (PrintedCell *cell = cells; cell < cells + count; cell++) {
        size_t width = 0;
        const char *end = wraps ? find_break(cell->rest, cell->width, &width)
                                : terminal_fit(cell->rest, cell->width, &width);
        bool is_cut = *end && !wraps;
        if (is_cut)
            end = terminal_fit(cell->rest, cell->width - 1, &width);
        size_t padding = cell->width - width - is_cut;
        owed += cell->is_numeric ? padding : 0;
        if (*cell->rest) {
            printf("%*s%s%.*s%s%s", (int)owed, "", cell->style, (int)(end - cell->rest), cell->rest,
                   is_cut ? "…" : "", *cell->style ? terminal_style(stdout, STYLE_PLAIN) : "");
            owed = 0;
        }
        owed += (cell->is_numeric ? 0 : padding) + strlen(GAP);
        cell->rest = end + (*end == ' ' && end[1]); /* the line's end stands for one space */
        table->is_cut |= is_cut;
        has_more |= wraps && *end;
    }
    putchar('\n');
    return has_more;
}

static PrintedCell cell_at(const Table *table, size_t index, size_t width) {
    const char *text = table->cells->pdata[index];
    const char *style = index < table->columns->len ? terminal_style(stdout, STYLE_BOLD)
                        : text                      ? ""
                                                    : terminal_style(stdout, STYLE_FAINT);
    return (PrintedCell){text ? text : "NULL", style, width, false};
}

static void print_rule(size_t width, const char *end) {
    while (width--)
        fputs("─", stdout);
    fputs(end, stdout);
}

static void print_across(Table *table, size_t cap) {
    size_t count = table->columns->len;
    g_autofree PrintedCell *cells = g_new(PrintedCell, count);
    for (size_t first = 0; first < table->cells->len; first += count) {
        for (size_t i = 0; i < count; i++) {
            cells[i] = cell_at(table, first + i, width_under(widths_of(table, i), cap));
            cells[i].is_numeric = is_numeric(widths_of(table, i));
        }
        while (print_line(table, cells, count, table->style == TABLE_WRAPPED))
            continue;
        for (size_t i = 0; !first && i < count; i++)
            print_rule(cells[i].width, i + 1 < count ? GAP : "\n");
    }
}

static void print_down(Table *table, size_t room) {
    size_t count = table->columns->len, name_width = 0;
    room = MAX(room, 2 * NARROWEST_WRAP);
    for (size_t i = 0; i < count; i++) {
        size_t width = 0;
        terminal_fit(table->cells->pdata[i], room / 2, &width);
        name_width = MAX(name_width, width);
    }
    for (size_t index = count; index < table->cells->len; index++) {
        size_t column = index % count;
        if (!column) {
            g_autofree char *label = g_strdup_printf(" %zu ", index / count);
            print_rule(2, label);
            print_rule(room - 2 - strlen(label), "\n");
        }
        size_t width = MAX(room - name_width - strlen(GAP), widths_of(table, column)->least_width);
        PrintedCell cells[] = {cell_at(table, column, name_width), cell_at(table, index, width)};
        bool is_absent = table->style == TABLE_WRAPPED && !*cells[1].rest;
        while (!is_absent && print_line(table, cells, G_N_ELEMENTS(cells), true))
            continue;
    }
}

bool table_print(Table *table) {
    if (table->style == TABLE_MARKDOWN) {
        flush_markdown(table);
        return false;
    }
    size_t room = os_terminal_width(stdout), cap = room ? room : SIZE_MAX;
    size_t narrowest = table->style == TABLE_CUT ? NARROWEST_CUT : NARROWEST_WRAP;
    while (room && cap > narrowest && total_under(table, cap) > room)
        cap--;
    if (room && table->cell_count && total_under(table, cap) > room)
        print_down(table, room);
    else
        print_across(table, MAX(cap, narrowest));
    return table->is_cut;
}
