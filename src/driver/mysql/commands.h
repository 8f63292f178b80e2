/* A CommandQueue is a session's queue of commands, whose answers are read in the order in which they were
 * added. Where the server allows it, all that are queued go out together and share one round trip. Elsewhere
 * each is sent only when its answer is wanted, so callers are written once for both. One thread uses it at a
 * time. */
#pragma once

#include "driver/driver.h"

#include <mysql.h>

typedef struct CommandQueue CommandQueue;

/* It borrows all three. It keeps the connection's seconds_to_answer, so the first command of a piece of work
 * must be one that the server answers at once. It also sets round_trip_seconds, and is_broken. */
CommandQueue *commands_new(Connection *connection, MYSQL *client, OsSocket socket);
void commands_free(CommandQueue *commands); /* before the client is closed */
void commands_move(CommandQueue *commands, Connection *connection);

/* Lets commands be sent before the answers to earlier ones have come, up to so many bytes of them. */
void commands_allow_pipeline(CommandQueue *commands, size_t bytes);
bool commands_pipelines(const CommandQueue *commands);

typedef enum {
    ANSWER_WANTED,  /* the caller reads it */
    ANSWER_CHECKED, /* it is passed over, but its failure is that of the next read */
    ANSWER_IGNORED,
} AnswerUse;

void commands_add_query(CommandQueue *commands, const char *sql, AnswerUse use);
void commands_add_prepare(CommandQueue *commands, const char *sql, size_t length, AnswerUse use);
/* Runs the statement that was prepared last, with the parameters of `values`. Its rows are binary. */
void commands_add_execute(CommandQueue *commands, const Statement *values, AnswerUse use);
void commands_add_reset(CommandQueue *commands); /* its answer is checked */

/* MySQL cannot be told to run "the last statement", but numbers them in order. Add this after anything that
 * may have prepared some of its own accord, and the next statement can be run before its number has come. */
void commands_add_recount(CommandQueue *commands);

/* How many commands are queued or unanswered. */
size_t commands_count(const CommandQueue *commands);

/* Sends the queue without waiting, but never between two rows. Answers that are read much later, after the
 * link has been idle, are read by commands_resume. */
bool commands_post(CommandQueue *commands, GError **error);
bool commands_resume(CommandQueue *commands, GError **error);

/* Each of these reads the next wanted answer. */

/* The statement is the queue's, until commands_close_statements. */
MYSQL_STMT *commands_read_prepared(CommandQueue *commands, GError **error);
/* The columns last until the next read. If there are any, the caller then reads all rows from the client. */
bool commands_read_columns(CommandQueue *commands, const MYSQL_FIELD **columns, size_t *count,
                           GError **error);
Rows *commands_read_rows(CommandQueue *commands, GError **error); /* of a query */
bool commands_start_rows(CommandQueue *commands, GError **error); /* the same, up to mysqld_store_rows */

/* Reads the rest, of which none is wanted. */
bool commands_finish(CommandQueue *commands, GError **error);

/* Gives up all commands but the last `kept`, whatever the server says of them. False if the link fails. */
bool commands_skip(CommandQueue *commands, size_t kept);

/* With nothing unanswered. `is_reset` says that the server has dropped them already. */
void commands_close_statements(CommandQueue *commands, bool is_reset);
