/* Recognises a statement that is plainly a scan of one table, so that a driver may read it in ranges:
 * `SELECT columns FROM table [alias] [WHERE filters on columns and constants]`, or `TABLE table`.
 * In any doubt the answer is no. Whether the name is an ordinary table is for the driver to find out. */
#pragma once

#include "sql/statement.h"

/* Owns its strings and never changes, so threads may share it. */
typedef struct {
    char *name;    /* as written, with its quotes and qualifiers */
    GStrv parts;   /* unquoted, outermost first; letter case is as written */
    char *columns; /* the select list as written */
    char *from;    /* `name`, and then any alias */
    char *filter;  /* what follows WHERE, or NULL */
} TableScan;

/* NULL unless the statement is such a scan. */
TableScan *table_scan_recognize(const Statement *statement);
void table_scan_free(TableScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TableScan, table_scan_free)

/* The same query, for the rows that also meet `condition`. The caller frees it. */
char *table_scan_restrict(const TableScan *scan, const char *condition);

/* Whether the string has a word such as `today`, which as a date depends on when each reader begins. */
bool table_scan_may_be_moving_date(const char *string, size_t length);
