/* This file stops a query, by ending its session from a second one. */
#include "driver/common/abandonable_call.h"
#include "driver/mysql/mysqld.h"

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
static void kill_or_renew(const MysqldConnection *connection) {
    g_auto(Dial) dial = dial_copy(&connection->dial);
    g_autoptr(GError) refusal = NULL;
    kill_session(connection, &dial, &refusal);
    if (error_is(refusal, ERROR_AUTHENTICATION) || error_is(refusal, ERROR_QUERY)) {
        g_autoptr(Cancel) patience = cancel_new(NULL);
        cancel_after(patience, RENEW_SECONDS, "No new password came.");
        if (dial_renew(&dial, patience))
            kill_session(connection, &dial, NULL);
    }
}

static void end_session(void *data) {
    const MysqldConnection *connection = data;
    if (connection->server_identity)
        kill_or_renew(connection);
    os_socket_hang_up(connection->socket);
}

void mysqld_end_session(MysqldConnection *connection) {
    end_session(connection);
    connection->base.is_broken = true;
}

void mysqld_begin_work(MysqldConnection *connection, Cancel *cancel) {
    connection->watch = cancel_watch(cancel, end_session, connection);
}

void mysqld_end_work(MysqldConnection *connection) {
    connection->base.is_broken |= cancel_unwatch(g_steal_pointer(&connection->watch));
}
