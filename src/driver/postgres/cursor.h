/* Runs queries, both the user's and the driver's own, and reads their rows. */
#pragma once

#include "driver/postgres/connection.h"

typedef struct {
    Cursor base;
    PostgresConnection *connection;
    GArray *columns; /* of ColumnDescription */
    const PostgresType **types;
    char *text;       /* of the statement, for an error's position */
    bool is_followed; /* by another statement in the same exchange */
    bool has_ended;   /* cleanly, so that closing has nothing to stop */
    /* If the rows are one range of a split read: that read, and its check for when the range has ended. */
    Split *split;
    bool (*check_split)(Split *split, PostgresConnection *connection, GError **error);
} PostgresCursor;

/* For a statement whose columns have come. NULL if one has a type that is not `known` and must be learnt. */
PostgresCursor *postgres_make_cursor(PostgresConnection *connection, const TypeTable *known, GArray *columns,
                                     const Statement *statement);
bool postgres_learn_types(PostgresConnection *connection, const GArray *columns, Cancel *cancel,
                          GError **error);

Cursor *postgres_query(Connection *base, const Query *query, GError **error);
Fetch postgres_fetch(Cursor *base, Batch *batch, GError **error);
void postgres_close(Cursor *base);

/* A statement that borrows `sql`. */
static inline Statement postgres_statement(const PostgresConnection *connection, const char *sql) {
    return (Statement){.dialect = connection->base.dialect, .text = (char *)sql, .length = strlen(sql)};
}

/* The same, with the parameters of `bound`, unless that is NULL. */
static inline Statement postgres_statement_like(const PostgresConnection *connection, const char *sql,
                                                const Statement *bound) {
    Statement statement = postgres_statement(connection, sql);
    statement.parameters = bound ? bound->parameters : NULL;
    statement.parameter_count = bound ? bound->parameter_count : 0;
    return statement;
}

/* The rows of the driver's own small query. */
Rows *postgres_ask(PostgresConnection *connection, const char *sql, Cancel *cancel, GError **error);

/* Several such queries in one exchange: each is queued, with the parameters of `bound` or with `text` as $1,
 * and after exchange_dispatch their answers are taken in turn. Queuing fails if the charset lacks a
 * character. */
bool postgres_add_question(PostgresConnection *connection, const char *sql, const Statement *bound);
bool postgres_add_question_on(PostgresConnection *connection, const char *sql, const char *text);
Rows *postgres_take_answer(PostgresConnection *connection, GError **error);
