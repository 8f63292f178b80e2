/* One round trip to the server: from sending a statement until the server is ready for the next. */
#pragma once

#include "driver/postgres/connection.h"

/* Queues the start of a read-only transaction, to go out with the next statement. */
void exchange_add_begin(PostgresConnection *connection, const char *command, Cancel *cancel);

/* Sends the statement, inside a transaction of its own unless one is kept, and gives its columns as an array
 * of ColumnDescription. The rows then wait in the wire. */
GArray *exchange_start(PostgresConnection *connection, const Query *query, GError **error);

/* The same in steps, for an exchange of several statements, or several exchanges at a time: send what has
 * been queued, or else discard it; then, for each statement in turn, take its columns, its rows and their
 * end. */
bool exchange_dispatch(PostgresConnection *connection, Cancel *cancel, GError **error);
void exchange_discard(PostgresConnection *connection);
GArray *exchange_await_columns(PostgresConnection *connection, const Statement *statement, GError **error);
bool exchange_end_rows(PostgresConnection *connection, const Statement *statement, GError **error);

/* Once the rows have been read: waits for the server's verdict on the earliest exchange. */
bool exchange_finish(PostgresConnection *connection, const Statement *statement, GError **error);

/* At any point: stops the statement, and rolls back unless the transaction is kept. */
void exchange_stop(PostgresConnection *connection);

/* The same, for a connection that must go on: waits as long as the token allows. */
bool exchange_abandon(PostgresConnection *connection, Cancel *cancel, GError **error);

/* Rolls a kept transaction back. A distant server's reply is left for the next exchange to take. */
void exchange_end_transaction(PostgresConnection *connection);
