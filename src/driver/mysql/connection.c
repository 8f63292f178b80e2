/* This file opens and closes a session. */
#include "driver/mysql/mysqld.h"
#include "driver/mysql/pipelining.h"

/* The identity is set last, since a cancelling thread reads it. */
static bool learn_session(MysqldConnection *connection, Cancel *cancel, bool *has_failed_trial,
                          GError **error) {
    char *identity = NULL;
    mysqld_begin_work(connection, cancel);
    bool ok = mysqld_learn_session(connection, &identity, error);
    mysqld_end_work(connection);
    *has_failed_trial = ok && !pipelining_start(connection, cancel);
    connection->server_identity = identity;
    return ok && !*has_failed_trial;
}

void mysqld_disconnect(Connection *base) {
    MysqldConnection *connection = (MysqldConnection *)base;
    if (base->is_broken)
        os_socket_hang_up(connection->socket); /* or mysql_close could block while it says goodbye */
    commands_free(connection->commands);
    mysql_close(connection->client);
    if (connection->socket != OS_NO_SOCKET)
        os_socket_close(connection->socket);
    g_free(connection->settings);
    rows_free(connection->facts_on_trial);
    g_free(connection->settled_counts);
    g_free(connection->server_identity);
    dial_clear(&connection->dial);
    g_free(connection);
}

MysqldConnection *mysqld_connect(const MysqldTarget *target, const Dial *dial, bool compresses,
                                 Cancel *cancel, GError **error) {
    MYSQL *client = mysqld_log_in(target, dial, compresses, cancel, error);
    if (!client)
        return NULL;
    MysqldConnection *connection = g_new(MysqldConnection, 1);
    *connection = (MysqldConnection){.base = {.dialect = {.id = DIALECT_MYSQL}},
                                     .target = target,
                                     .client = client,
                                     .is_mariadb = mariadb_connection(client),
                                     .is_compressed = compresses,
                                     .dial = dial_copy(dial),
                                     .session_id = mysql_thread_id(client),
                                     .socket = os_socket_duplicate(mysql_get_socket(client))};
    connection->commands = commands_new(&connection->base, client, connection->socket);
    os_socket_keep_alive(connection->socket);
    bool has_failed_trial = false;
    if (connection->socket == OS_NO_SOCKET)
        g_set_error(error, ROWTAP_ERROR, ERROR_IO, "There is no file descriptor to spare for a connection.");
    else if (learn_session(connection, cancel, &has_failed_trial, error))
        return connection;
    mysqld_disconnect(&connection->base);
    /* The next session makes no trial. */
    return has_failed_trial && cancel_check(cancel, error)
               ? mysqld_connect(target, dial, compresses, cancel, error)
               : NULL;
}

/* Statements have been admitted for the old session's dialect, so the new one must read them alike. */
bool mysqld_replace_session(MysqldConnection *connection, bool compresses, Cancel *cancel, GError **error) {
    MysqldConnection *other =
        mysqld_connect(connection->target, &connection->dial, compresses, cancel, error);
    if (!other)
        return false;
    bool is_alike = other->base.dialect.modes == connection->base.dialect.modes &&
                    other->is_mariadb == connection->is_mariadb;
    if (is_alike) {
        MysqldConnection old = *connection;
        *connection = *other;
        *other = old;
        connection->base = old.base;
        connection->base.is_broken = false;
        connection->base.seconds_to_answer = 0;
        connection->guesses_badly = old.guesses_badly;
        commands_move(connection->commands, &connection->base);
    }
    mysqld_disconnect(&other->base);
    return is_alike || error_set(error, ERROR_CONNECTION, "The server's sql_mode has changed.");
}
