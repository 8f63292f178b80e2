/* Lists the questions that tools ask of an engine's catalog, and the columns of each answer. Every cell is
 * read as text. NULL and an empty string both mean "not set", and a flag is true unless it is one of those,
 * `0` or `false`. Columns that an engine has no use for may be left off the end of its rows. */
#pragma once

#include "base/cancel.h"
#include "driver/receipt.h"

typedef enum {
    CATALOG_DEFAULT_DATABASE, /* name; further rows are where else a bare name is looked for, in order */
    CATALOG_DATABASES,        /* DatabasesColumn, by name */
    CATALOG_TABLES,           /* TablesColumn, by name */
    CATALOG_COLUMNS,          /* ColumnsColumn, by table and position */
    CATALOG_REFERENCES,       /* optional: ReferencesColumn, by table, constraint and position */
    /* Optional: VersionColumn. It is cheap to get, and changes whenever a table, column, index or grant of
     * the database is added, dropped or changed. Without it nothing about the schema is cached. */
    CATALOG_VERSION,
    /* Optional: one phrase a row for what the login may do beyond reading ("is a superuser"). */
    CATALOG_PRIVILEGES,
    CATALOG_DETAILS, /* optional, of one table: see details/details.h, and ask with source_details */
    CATALOG_INDEXES, /* the same, but only indexes and constraints are needed; ask with source_indexes */
    /* Optional, where CATALOG_TABLES is much slower: its names and databases alone. Tables of which it is not
     * known at once that the login can read them count as denied. */
    CATALOG_NAMES,
    CATALOG_QUESTION_COUNT,
} CatalogQuestion;

typedef enum {
    DATABASES_NAME,
    DATABASES_IS_SYSTEM, /* the engine's own, which is searched only by name */
} DatabasesColumn;

typedef enum {
    VERSION_TEXT,
    VERSION_DATABASE, /* not set if the version holds for all */
    VERSION_OF_LIST,  /* optional: changes whenever the answer to CATALOG_DATABASES does */
} VersionColumn;

/* Each `_IS_DENIED` says that the login cannot read the thing; catalog/visibility.h drops such rows. Each
 * `_DATABASE` is needed only in an answer about all databases. */

typedef enum {
    TABLES_NAME,
    TABLES_ENGINE, /* `table`, `view`, `materialized view`, `virtual table`, `foreign table`, or an engine */
    TABLES_TOTAL_ROWS,
    TABLES_ESTIMATED,
    TABLES_COMMENT,
    TABLES_SORTING_KEY,
    TABLES_PARTITION_KEY,
    TABLES_DATABASE,
    TABLES_IS_DENIED,
    /* The table or extension that this one is a partition, shard or inner part of. It is then left out of
     * listings and searches, but can be named. */
    TABLES_PART_OF,
    TABLES_PARTITION_COUNT,
    TABLES_IS_UNPOPULATED,
} TablesColumn;

typedef enum {
    COLUMNS_TABLE,
    COLUMNS_NAME,
    COLUMNS_TYPE,
    COLUMNS_NULLABLE,
    COLUMNS_DEFAULT,
    COLUMNS_COMMENT,
    COLUMNS_PRIMARY_KEY,
    COLUMNS_DATABASE,
    COLUMNS_IS_DENIED,
    COLUMNS_IS_UNIQUE,   /* by itself */
    COLUMNS_ENUM_LABELS, /* as SQL strings, unless the type spells them; read with rows_enum_labels */
    /* It may equate plain ASCII texts that differ by more than letter case and closing blanks. */
    COLUMNS_HAS_ODD_COLLATION,
    COLUMNS_IS_MASKED, /* set by catalog/visibility.h, never by a driver */
} ColumnsColumn;

typedef enum {
    REFERENCES_TABLE,
    REFERENCES_CONSTRAINT, /* any value that tells one table's foreign keys apart */
    REFERENCES_COLUMN,
    REFERENCES_TARGET_DATABASE,
    REFERENCES_TARGET_TABLE,
    REFERENCES_TARGET_COLUMN,
    REFERENCES_DATABASE,
    REFERENCES_IS_DENIED, /* either column */
} ReferencesColumn;

/* A template for each question; NULL leaves it to the driver's `browse`, or else unanswered.
 *   :database, :table   bound values
 *   {database}          the database as a quoted name
 *   :schema, {catalog}  of a database `catalog.schema`: the part after the first dot, bound, and the
 *                       part before it as a quoted name
 *   [[ ... ]]           kept only when one table is asked about
 *   <<one;all>>         `one` when a database is asked about, and `all`, which may be left off, when all are.
 *                       Without such a section, the databases are read one by one
 *   {{quick}{full}}     `full`, unless the template has {give_up}. Then it is first run with each `quick`,
 *                       which spares the server the planning of what few tables need
 *   {give_up}           the first cell of a row by which the quick form asks for the full one */
typedef struct {
    const char *sql[CATALOG_QUESTION_COUNT];
} Catalog;

typedef struct {
    CatalogQuestion question;
    /* NULL for the questions that concern no database. For VERSION it asks about all, and may get no rows. */
    const char *database;
    const char *table; /* TABLES, COLUMNS, REFERENCES: only this one; NULL for all */
    Cancel *cancel;
    Receipt *receipt;
    struct FileScope *files;
} CatalogRequest;

/* An answer, as strings of valid UTF-8. */
typedef struct Rows Rows;

Rows *rows_new(void);
void rows_free(Rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_free)

/* Copies one row. A cell may be NULL. */
void rows_add(Rows *rows, const char *const *cells, size_t count);
size_t rows_count(const Rows *rows);
size_t rows_width(const Rows *rows);

/* Copies a row of another answer, or of the same. */
void rows_add_copy(Rows *rows, const Rows *from, size_t row);

/* Changes a cell, and widens all rows if they lack that column. */
void rows_set(Rows *rows, size_t row, size_t column, const char *text);

/* Removes each row whose flag is set. */
void rows_drop(Rows *rows, const bool *is_dropped);

/* The names of the columns that were dropped from an answer, since the caller may not see them. */
void rows_add_withheld(Rows *rows, const char *name);
bool rows_has_withheld(const Rows *rows, const char *name); /* any, for NULL */

/* Adds all the rows of `from`, and frees it. */
void rows_take(Rows *rows, Rows *from);

/* NULL for a cell that is NULL, empty or past the row's end. */
const char *rows_text(const Rows *rows, size_t row, size_t column);
bool rows_flag(const Rows *rows, size_t row, size_t column);

/* In an answer to CATALOG_TABLES, the name of the last part of `whole`, such as its newest shard, or NULL. */
const char *rows_last_part(const Rows *tables, const char *whole);
