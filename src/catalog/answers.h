/* Reads what the cells of a catalog's answers mean. Any thread may call these. */
#pragma once

#include "driver/catalog.h"
#include "sql/dialect.h"

Rows *rows_copy(const Rows *from);

/* One column of an answer. The array borrows the strings, and has "" for NULL. */
GPtrArray *rows_column(const Rows *rows, size_t column);

/* The names in an answer to CATALOG_TABLES, but for the parts of other tables. The array borrows them. */
GPtrArray *rows_listed_tables(const Rows *tables);

/* The count in a row of CATALOG_TABLES, or -1 if there is none. */
int64_t rows_table_size(const Rows *tables, size_t row);
bool rows_is_view(const Rows *tables, size_t row);

/* The labels in a row of CATALOG_COLUMNS, in order, or NULL if its type is no enum or set, nor an array or
 * domain of one. The caller frees them. */
GStrv rows_enum_labels(const Rows *columns, size_t row, Dialect dialect);
