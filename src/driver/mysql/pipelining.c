/* This file decides whether a session's commands may share a round trip. */
#include "driver/mysql/pipelining.h"

#define TRIAL_SQL "SELECT 1"
#define TRIAL_SECONDS 2
#define TRIAL_TRIPS 4

/* More than this might fill the sockets while the server waits for its answers to be read. On macOS, a socket
 * file holds only 8 KiB. */
#define NETWORK_BYTES (64 * KIBIBYTE)
#define SOCKET_FILE_BYTES (4 * KIBIBYTE)

static bool may_try(const MysqldConnection *connection) {
    const MysqldTarget *target = connection->target;
    return !connection->is_look_alike && g_get_monotonic_time() >= target->link->shuns_pipeline_until &&
           (target->pipeline == CHOICE_OPEN ? connection->is_direct : target->pipeline == CHOICE_YES);
}

/* These are the kinds of command that a query has. To run a statement before its number has come, MariaDB
 * must know "the last statement", and MySQL must number them in order, also across a reset. */
static bool run_trial(MysqldConnection *connection) {
    CommandQueue *commands = connection->commands;
    commands_add_query(commands, "SET " MYSQLD_ALL_ROWS, ANSWER_CHECKED); /* a look-alike may refuse it */
    commands_add_prepare(commands, TRIAL_SQL, strlen(TRIAL_SQL), ANSWER_WANTED);
    commands_add_reset(commands);
    commands_add_prepare(commands, TRIAL_SQL, strlen(TRIAL_SQL), ANSWER_WANTED);
    if (connection->is_mariadb)
        commands_add_execute(commands, &(Statement){0}, ANSWER_CHECKED);
    mysqld_add_reset(connection);
    const MYSQL_STMT *first = commands_read_prepared(commands, NULL);
    const MYSQL_STMT *second = first ? commands_read_prepared(commands, NULL) : NULL;
    return second && (connection->is_mariadb || second->stmt_id == first->stmt_id + 1) &&
           mysqld_finish_reset(connection, NULL);
}

bool pipelining_start(MysqldConnection *connection, Cancel *cancel) {
    if (!may_try(connection))
        return true;
    commands_allow_pipeline(connection->commands,
                            connection->target->socket ? SOCKET_FILE_BYTES : NETWORK_BYTES);
    g_autoptr(Cancel) patience = cancel_new(cancel);
    cancel_after(patience, TRIAL_SECONDS + TRIAL_TRIPS * connection->base.round_trip_seconds,
                 "A command was lost.");
    mysqld_begin_work(connection, patience);
    bool ok = run_trial(connection);
    mysqld_end_work(connection);
    if (ok && !connection->base.is_broken) {
        g_clear_pointer(&connection->facts_on_trial, rows_free);
        return true;
    }
    if (!cancel_is_tripped(cancel))
        connection->target->link->shuns_pipeline_until = g_get_monotonic_time() + LINK_FINDING_LASTS;
    return false;
}
