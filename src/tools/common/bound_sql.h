/* Pairs SQL with the values that a call gave for its placeholders. */
#pragma once

#include "sql/statement.h"

#include <jansson.h>

/* Starts zeroed. It borrows the text and keeps the values alive. */
typedef struct {
    SqlText sql;
    json_t *values;
    GArray *parameters;
    GPtrArray *exact_forms;  /* what each Parameter.exact points to */
    GStringChunk *spellings; /* the text of the numbers */
} BoundSql;

/* `values` is an object, or NULL; with no values the SQL is left alone. */
bool bound_sql_init(BoundSql *bound, const char *text, size_t length, json_t *values, GError **error);
bool bound_sql_of_arguments(BoundSql *bound, json_t *arguments, GError **error); /* `query` and `params` */
void bound_sql_clear(BoundSql *bound);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BoundSql, bound_sql_clear)
