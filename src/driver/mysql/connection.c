/* This file opens and closes a session. To stop a query, it ends the session from a second one. */
#include "driver/common/abandonable_call.h"
#include "driver/mysql/mysqld.h"
#include "driver/mysql/pipelining.h"

#define STOP_SECONDS 1.5
#define RENEW_SECONDS 5

typedef struct {
    MYSQL *client; /* the second connection, which sends the KILL */
    char *server_identity;
    unsigned long session_id;
} KillRequest;

static void kill_request_free(void *data) {
    KillRequest *request = data;
    mysql_close(request->client);
    g_free(request->server_identity);
    g_free(request);
}

/* Behind a load balancer, the second connection may have reached another server, where the same id is someone
 * else's session. The whole session is killed, since KILL QUERY does nothing between two commands. */
static bool send_kill(void *data, GError **error) {
    const KillRequest *request = data;
    g_autoptr(Rows) identity = mysqld_ask(request->client, "SELECT " MYSQLD_IDENTITY, error);
    if (identity && g_strcmp0(rows_text(identity, 0, 0), request->server_identity) == 0) {
        g_autofree char *sql = g_strdup_printf("KILL CONNECTION %lu", request->session_id);
        mysql_query(request->client, sql);
    }
    return identity != NULL;
}

static void kill_session(const MysqldConnection *connection, const Dial *dial, GError **refusal) {
    g_autoptr(Cancel) deadline = cancel_new(NULL);
    cancel_after(deadline, STOP_SECONDS, "The server did not answer.");
    MYSQL *client = mysqld_log_in(connection->target, dial, false, deadline, refusal);
    if (client) {
        KillRequest *request = g_new(KillRequest, 1);
        *request = (KillRequest){client, g_strdup(connection->server_identity), connection->session_id};
        if (abandonable_call_run(send_kill, request, kill_request_free, deadline, NULL))
            kill_request_free(request);
    }
}

/* A connection can outlive the password that it logged in with. */
static void end_session(void *data) {
    const MysqldConnection *connection = data;
    g_auto(Dial) dial = dial_copy(&connection->dial);
    g_autoptr(GError) refusal = NULL;
    kill_session(connection, &dial, &refusal);
    if (error_is(refusal, ERROR_AUTHENTICATION) || error_is(refusal, ERROR_QUERY)) {
        g_autoptr(Cancel) patience = cancel_new(NULL);
        cancel_after(patience, RENEW_SECONDS, "No new password came.");
        if (dial_renew(&dial, patience))
            kill_session(connection, &dial, NULL);
    }
    os_socket_hang_up(connection->socket);
}

void mysqld_end_session(MysqldConnection *connection) {
    if (connection->server_identity)
        end_session(connection);
    os_socket_hang_up(connection->socket);
    connection->base.is_broken = true;
}

static void hang_up(void *data) {
    os_socket_hang_up(((const MysqldConnection *)data)->socket);
}

void mysqld_begin_work(MysqldConnection *connection, Cancel *cancel) {
    connection->watch = cancel_watch(cancel, connection->server_identity ? end_session : hang_up, connection);
}

void mysqld_end_work(MysqldConnection *connection) {
    connection->base.is_broken |= cancel_unwatch(g_steal_pointer(&connection->watch));
}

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
        hang_up(connection); /* or mysql_close could block while it says goodbye */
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
