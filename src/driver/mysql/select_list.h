/* These functions read a query's text to prove that its integer columns cannot be cut (see narrow.h). In
 * doubt they answer "not proven", which costs only time. */
#pragma once

#include "sql/statement.h"

/* For each of the result's `count` columns, whether it always fits 32 bits: a small literal, a comparison, a
 * choice of small literals, or a call such as YEAR(). The caller frees the array. */
bool *select_list_find_small(const Statement *statement, size_t count);

/* The statement's text with each column MIN(x), MAX(x) or COALESCE(x, 0) turned into (x), or NULL if there is
 * none. It has the same length, and is meant to be prepared but never run. */
char *select_list_operands(const Statement *statement);

/* Only a guess: whether each item is a column, is proven small, or looks like no narrow integer, and
 * no subquery seems to compute one. */
bool select_list_seems_stored_or_wide(const Statement *statement);

/* Only a guess: whether it is a query for a few totals. */
bool select_list_begins_with_aggregate(const Statement *statement);

/* Whether the outermost query has GROUP BY, DISTINCT or a window function. */
bool select_list_is_grouped(const Statement *statement);

/* Whether the outermost query is a UNION. The server then stores each value in the declared type before it
 * sends it, so binary and text rows agree. */
bool select_list_is_union(const Statement *statement);
