/* This file turns the client library's errors into rowtap's, and runs the driver's own small statements. */
#include "driver/mysql/client.h"

#include <errmsg.h>
#include <mysqld_error.h>

/* These codes are MySQL's own, so MariaDB's header lacks them. */
#define MYSQL_INSECURE_TRANSPORT 3159
#define MYSQL_IDLE_TIMEOUT 4031

static const struct {
    unsigned code;
    ErrorKind kind;
    const char *hint;
} known_errors[] = {
    {ER_NO_SUCH_TABLE, ERROR_UNKNOWN_TABLE, NULL},
    {ER_UNKNOWN_TABLE, ERROR_UNKNOWN_TABLE, NULL},
    {ER_BAD_FIELD_ERROR, ERROR_UNKNOWN_COLUMN, NULL},
    {ER_NO_DB_ERROR, ERROR_QUERY, "Write the table as database.table, or name a database in the URL."},
    {ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION, ERROR_REFUSED, NULL},
    {ER_ACCESS_DENIED_ERROR, ERROR_AUTHENTICATION, NULL},
    {ER_ACCESS_DENIED_NO_PASSWORD_ERROR, ERROR_AUTHENTICATION, NULL},
    {ER_HOST_NOT_PRIVILEGED, ERROR_AUTHENTICATION, NULL},
    {CR_AUTH_PLUGIN_CANNOT_LOAD, ERROR_AUTHENTICATION, NULL},
    {CR_SSL_CONNECTION_ERROR, ERROR_TLS, NULL},
    {MYSQL_INSECURE_TRANSPORT, ERROR_TLS, "Add ssl-mode=VERIFY_IDENTITY or REQUIRED to the URL."},
    {CR_NET_PACKET_TOO_LARGE, ERROR_LIMIT, "A row is past the limit of 256 MiB."},
    {ER_SERVER_SHUTDOWN, ERROR_CONNECTION, NULL},
    {ER_CONNECTION_KILLED, ERROR_CONNECTION, NULL},
    {MYSQL_IDLE_TIMEOUT, ERROR_CONNECTION, NULL},
    {ER_CON_COUNT_ERROR, ERROR_BUSY, NULL},
    {ER_TOO_MANY_USER_CONNECTIONS, ERROR_BUSY, NULL},
    {ER_LOCK_WAIT_TIMEOUT, ERROR_QUERY, "Another session holds a lock that this query needs."},
};

/* A full server answers before TLS can begin. The library then gives a code of its own, and has the server's
 * only in its message. */
static unsigned find_server_code(unsigned code, const char *message) {
    static const char before_code[] = "cannot be verified: ";
    const char *quoted = code == CR_CONNECTION_ERROR ? strstr(message, before_code) : NULL;
    return quoted ? (unsigned)g_ascii_strtoull(quoted + strlen(before_code), NULL, 10) : code;
}

static bool set_error(unsigned code, const char *state, const char *message, GError **error) {
    ErrorKind kind = code >= CR_MIN_ERROR && code <= CR_MAX_ERROR ? ERROR_CONNECTION : ERROR_QUERY;
    code = find_server_code(code, message);
    const char *hint = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(known_errors); i++)
        if (known_errors[i].code == code) {
            kind = known_errors[i].kind;
            hint = known_errors[i].hint;
        }
    /* The same code serves the hourly quotas, which no short wait would lift. */
    if (code == ER_USER_LIMIT_REACHED && strstr(message, "max_user_connections"))
        kind = ERROR_BUSY;
    g_set_error(error, ROWTAP_ERROR, (int)kind, "%s (error %u, SQLSTATE %s)%s%s", message, code, state,
                hint ? ". " : "", hint ?: "");
    return error_set_engine_code(error, "%u", code);
}

bool mysqld_fail(MYSQL *client, GError **error) {
    return set_error(mysql_errno(client), mysql_sqlstate(client), mysql_error(client), error);
}

unsigned mysqld_error_code(const GError *failure) {
    return (unsigned)g_ascii_strtoull(error_engine_code(failure), NULL, 10);
}

Rows *mysqld_store_rows(MYSQL *client, GError **error) {
    MYSQL_RES *result = mysql_store_result(client);
    if (!result && mysql_field_count(client)) {
        mysqld_fail(client, error);
        return NULL;
    }
    Rows *rows = rows_new();
    for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));)
        rows_add(rows, (const char *const *)row, mysql_num_fields(result));
    mysql_free_result(result);
    return rows;
}

Rows *mysqld_ask(MYSQL *client, const char *sql, GError **error) {
    return mysql_query(client, sql) == 0 || mysqld_fail(client, error) ? mysqld_store_rows(client, error)
                                                                       : NULL;
}
