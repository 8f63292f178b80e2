/* Writes the SQL that looks for a value in a table's columns, in any letter case. No state: any thread may
 * call these, and the caller frees the text. */
#pragma once

#include "sql/generate/sample.h"

#define FIND_LONGEST_VALUE 200  /* characters */
#define FIND_FETCHED_LENGTH 256 /* characters of what is found */

/* How a column is compared with the value. */
typedef enum {
    COMPARISON_NONE, /* its type cannot hold the value */
    COMPARISON_TEXT,
    COMPARISON_NESTED, /* as the text of an array, a record or JSON */
    COMPARISON_TIME,   /* as the text of a date or time */
    COMPARISON_STRAY,  /* only those cells that are text, in spite of the column's type */
    COMPARISON_NUMBER,
    COMPARISON_ROUGH_NUMBER, /* a 32-bit float, which is seldom exactly the number that it shows */
    COMPARISON_COUNT,
} Comparison;

typedef struct {
    const char *name;
    Comparison comparison;
} SoughtColumn;

/* `type` is as the catalog spells it, or NULL. */
Comparison find_choose_comparison(Dialect dialect, const char *type, const char *value);

/* Whether rows of a kind of table (TABLES_ENGINE) are computed, or fetched from elsewhere. */
bool find_is_indirect(const char *kind);

/* What to bind to `:pattern`. */
char *find_pattern(Dialect dialect, const char *value);

/* Gives rows of `0, count, found…`, with a value or NULL for each column, and one row of `1, count, NULL…`
 * with the number of rows in the table, up to one more than the sample's. Says whether it uses `:pattern`. */
char *find_scan_sql(const TableSample *sample, const SoughtColumn *columns, size_t count, const char *value,
                    bool *has_pattern);

/* Gives `database, table, column, value` from the statistics of the tables in the list `:tables`. NULL if the
 * dialect's statistics hold no values. */
char *find_statistics_sql(Dialect dialect, const char *value);
