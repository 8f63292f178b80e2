/* Opens a connection to SQL Server: logs in with as much encryption as the URL and the server allow, checks
 * that it is in force, and sets the session's options. */
#include "driver/common/abandonable_call.h"
#include "driver/mssql/mssql.h"
#include "os/socket.h"

#include <errno.h>

#define PACKET_BYTES 32767      /* the protocol's largest; the server lowers it if it must */
#define TLS_APPLICATION_DATA 23 /* the first byte of an encrypted record */
#define FIRST_REQUEST_BYTES 4096
#define CODE_NEEDS_READ_ONLY_INTENT "978"

/* db-lib starts with the ANSI options off, but other clients have them on, and indexed views and XML methods
 * need them. IMPLICIT_TRANSACTIONS gives each statement a transaction to roll back, with no extra
 * round trip. */
static const char session_options[] =
    "SET ANSI_NULLS, ANSI_NULL_DFLT_ON, ANSI_PADDING, ANSI_WARNINGS, ARITHABORT, CONCAT_NULL_YIELDS_NULL, "
    "QUOTED_IDENTIFIER ON; SET NUMERIC_ROUNDABORT OFF; SET IMPLICIT_TRANSACTIONS ON; " TSQL_IS_DAY_FIRST;

static LOGINREC *login_record_new(const MssqlTarget *target, const char *password) {
    LOGINREC *record = dblogin();
    dbsetlversion(record, DBVERSION_74);
    DBSETLCHARSET(record, "UTF-8");
    DBSETLUTF16(record, true);
    DBSETLPACKET(record, PACKET_BYTES);
    DBSETLAPP(record, target->application);
    DBSETLDBNAME(record, target->database);
    DBSETLUSER(record, target->user);
    DBSETLPWD(record, password);
    DBSETLNETWORKAUTH(record, target->uses_kerberos);
    DBSETLREADONLY(record, target->intent == INTENT_READ_ONLY);
    return record;
}

void mssql_disconnect(Connection *base) {
    MssqlConnection *connection = (MssqlConnection *)base;
    if (connection->process)
        dbclose(connection->process);
    g_clear_error(&connection->failure);
    dbloginfree(connection->login);
    g_free(connection->server);
    g_free(connection);
}

static bool log_in(void *connection, GError **error) {
    return mssql_open(connection, error);
}

static void abandon_login(void *connection) {
    mssql_disconnect(connection);
}

static MssqlConnection *open_connection(const MssqlTarget *target, const Dial *dial, bool requires_tls,
                                        Cancel *cancel, GError **error) {
    char *server = mssql_settings_add(target, dial, requires_tls, error);
    if (!server)
        return NULL;
    MssqlConnection *connection = g_new(MssqlConnection, 1);
    *connection = (MssqlConnection){
        .base = {.dialect = {.id = DIALECT_MSSQL}, .catalog = &mssql_catalog, .has_one_layer = true},
        .login = login_record_new(target, dial->password ? dial->password : target->password),
        .server = server,
        .requires_tls = requires_tls,
        .checks_certificate = target->authority != NULL,
    };
    return abandonable_call_run(log_in, connection, abandon_login, cancel, error) ? connection : NULL;
}

/* FreeTDS can insist on TLS, or ask for it for the log-in alone, so ENCRYPT_IF_OFFERED takes two attempts.
 * The second succeeds only if the server has no TLS at all, since a handshake that failed will fail again. */
static MssqlConnection *open_safest_connection(const MssqlTarget *target, const Dial *dial, Cancel *cancel,
                                               GError **error) {
    g_autoptr(GError) failure = NULL;
    MssqlConnection *connection =
        open_connection(target, dial, target->encryption != ENCRYPT_LOGIN_ONLY, cancel, &failure);
    if (target->encryption == ENCRYPT_IF_OFFERED && error_is(failure, ERROR_TLS))
        return open_connection(target, dial, false, cancel, error);
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return connection;
}

/* Read-only intent is no default, since a listener would then move the session to a replica that may lag. */
static MssqlConnection *open_with_intent(const MssqlTarget *target, const Dial *dial, Cancel *cancel,
                                         GError **error) {
    g_autoptr(GError) failure = NULL;
    MssqlConnection *connection = open_safest_connection(target, dial, cancel, &failure);
    if (target->intent == INTENT_AS_NEEDED &&
        g_str_equal(error_engine_code(failure), CODE_NEEDS_READ_ONLY_INTENT)) {
        MssqlTarget secondary = *target;
        secondary.intent = INTENT_READ_ONLY;
        return open_safest_connection(&secondary, dial, cancel, error);
    }
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return connection;
}

static bool send_command(void *process) {
    return dbsqlsend(process) == SUCCEED;
}

/* A server, or an attacker, can answer that only the log-in is to be encrypted. FreeTDS agrees even where
 * encryption is required, and no call reveals it. So we look at the first request before it leaves. Looking
 * at the answer would prove nothing, since an attacker can make one look like TLS. */
static bool send_command_if_encrypted(DBPROCESS *process, GError **error) {
    char request[FIRST_REQUEST_BYTES];
    OsSocket server = dbiowdesc(process);
    ptrdiff_t length = os_socket_intercept(server, send_command, process, request, sizeof request);
    if (length > 0 && request[0] != TLS_APPLICATION_DATA)
        return error_set(
            error, ERROR_TLS,
            "TLS failed: the server, or someone on the way to it, would encrypt only the log-in. "
            "To send SQL and rows in clear text, set encrypt=false.");
    if (length <= 0 || os_socket_send(server, request, (size_t)length) != length)
        return error_set(error, ERROR_CONNECTION, "Cannot send to the server: %s.", g_strerror(errno));
    os_socket_flush(server);
    return true;
}

static bool read_date_order(MssqlConnection *connection) {
    DBPROCESS *process = connection->process;
    DBINT is_day_first = 0;
    if (dbsqlok(process) != SUCCEED || mssql_next_result_set(process) != SUCCEED ||
        dbbind(process, 1, INTBIND, 0, (BYTE *)&is_day_first) != SUCCEED || dbnextrow(process) != REG_ROW)
        return false;
    connection->date_order.is_day_first = is_day_first;
    return dbnextrow(process) == NO_MORE_ROWS && mssql_next_result_set(process) == NO_MORE_RESULTS &&
           !connection->failure;
}

static bool prepare_session(MssqlConnection *connection, GError **error) {
    DBPROCESS *process = connection->process;
    if (dbcmd(process, session_options) == FAIL || (!connection->requires_tls && !send_command(process)))
        return mssql_fail(connection, error);
    if (connection->requires_tls && !send_command_if_encrypted(process, error))
        return false;
    return read_date_order(connection) || mssql_fail(connection, error);
}

Connection *mssql_connect(const Target *base, const Dial *dial, Cancel *cancel, GError **error) {
    const MssqlTarget *target = (const MssqlTarget *)base;
    if (!mssql_check_dial(target, dial, error))
        return NULL;
    mssql_start_library();
    MssqlConnection *connection = open_with_intent(target, dial, cancel, error);
    if (!connection)
        return NULL;
    os_socket_keep_alive(dbiowdesc(connection->process));
    connection->cancel = cancel;
    if (!prepare_session(connection, error)) {
        mssql_disconnect(&connection->base);
        return NULL;
    }
    connection->cancel = NULL;
    return &connection->base;
}
