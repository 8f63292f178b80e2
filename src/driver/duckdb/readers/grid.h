/* Finds the header and the columns in rows of cells, for CSV files and sheets alike. In the SQL that reads
 * the rows, the cells are called c0, c1 and so on. */
#pragma once

#include "driver/duckdb/readers/file_table.h"

typedef struct {
    const char *text; /* NULL for an empty cell */
    size_t length;
    bool is_string; /* the file says that it is text */
} GridCell;

typedef struct {
    bool is_as_rowtap_writes; /* so a row of empty cells may be a row of NULLs */
    bool is_sheet;
    bool quotes_everything; /* so an empty string may be NULL */
    size_t title_rows;      /* which were left out before the first row that is added */
} GridManner;

typedef struct Grid Grid;

Grid *grid_new(const FileReading *reading, GridManner manner);
void grid_free(Grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, grid_free)

/* False once the grid wants no more rows. */
bool grid_add(Grid *grid, const GridCell *cells, size_t count);

/* Fills in the table's columns, rows, notes, select list, filter and offset. `width` is set to the number of
 * cells in the longest row. */
bool grid_finish(Grid *grid, FileTable *table, size_t *width, GError **error);

/* Appends the option by which DuckDB's readers take so many cells as text. */
void grid_append_columns(GString *sql, size_t width);

/* Whether the cell could be the name of a column: text, or a year. */
bool grid_is_label(GridCell cell);
