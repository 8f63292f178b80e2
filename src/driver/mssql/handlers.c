/* db-lib reports errors, and asks whether to keep waiting, through handlers that serve the whole process.
 * They run inside db-lib's calls, on the caller's thread, and record what happened on the connection. */
#include "driver/mssql/mssql.h"

#define LOGIN_SECONDS 15
#define HIGHEST_NOTICE 10 /* messages of a greater severity are errors */
#define LOWEST_FATAL 20   /* from this severity on, the server ends the session */

static const struct {
    int number;
    ErrorKind kind;
} error_kinds[] = {
    {207, ERROR_UNKNOWN_COLUMN},
    {208, ERROR_UNKNOWN_TABLE},
    {4104, ERROR_UNKNOWN_COLUMN},
    {4060, ERROR_AUTHENTICATION},
    {18452, ERROR_AUTHENTICATION},
    {18456, ERROR_AUTHENTICATION},
    {18470, ERROR_AUTHENTICATION},
    {18486, ERROR_AUTHENTICATION},
    {18487, ERROR_AUTHENTICATION},
    {18488, ERROR_AUTHENTICATION},
    {40197, ERROR_CONNECTION},
    {40613, ERROR_CONNECTION},
    /* No connection, session or worker is left: SQL Server's limit, then Azure's. */
    {17809, ERROR_BUSY},
    {10928, ERROR_BUSY},
    {10929, ERROR_BUSY},
    {10936, ERROR_BUSY},
    {40501, ERROR_BUSY},
};

/* The connection that this thread is opening. Until dbopen returns, no DBPROCESS can point to it. */
static _Thread_local MssqlConnection *logging_in;

static MssqlConnection *connection_of(DBPROCESS *process) {
    if (logging_in)
        return logging_in;
    return process ? (MssqlConnection *)dbgetuserdata(process) : NULL;
}

static ErrorKind kind_of_message(int number, int severity, const char *text) {
    if (number == BABELFISH_ERROR && g_str_has_suffix(text, " does not exist")) {
        if (g_str_has_prefix(text, "column "))
            return ERROR_UNKNOWN_COLUMN;
        if (g_str_has_prefix(text, "relation "))
            return ERROR_UNKNOWN_TABLE;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(error_kinds); i++)
        if (error_kinds[i].number == number)
            return error_kinds[i].kind;
    return logging_in || severity >= LOWEST_FATAL ? ERROR_CONNECTION : ERROR_QUERY;
}

/* NOLINTBEGIN(readability-non-const-parameter): db-lib fixes these signatures. */
static int on_server_message(DBPROCESS *process, DBINT number, int state, int severity, char *text,
                             char *server G_GNUC_UNUSED, char *procedure, int line) {
    MssqlConnection *connection = connection_of(process);
    if (!connection || severity <= HIGHEST_NOTICE || connection->failure)
        return 0;
    ErrorKind kind = kind_of_message(number, severity, text);
    bool is_in_module = procedure && *procedure;
    connection->base.is_broken |= kind == ERROR_CONNECTION || severity >= LOWEST_FATAL;
    g_set_error(&connection->failure, ROWTAP_ERROR, kind, "Msg %d, Level %d, State %d, %s%sLine %d: %s",
                number, severity, state, is_in_module ? procedure : "", is_in_module ? ", " : "", line, text);
    error_set_engine_code(&connection->failure, "%d", number);
    return 0;
}

/* These releases keep the gateway's TLS session when they are redirected, so the next server cannot read
 * them, and hangs up or stays silent. db-lib does not tell whether there was a redirection. */
static void explain_lost_redirection(GError *failure, int number) {
    bool is_lost = number == SYBESEOF || number == SYBEREAD || number == SYBETIME;
    if (is_lost && g_regex_match_simple("v1\\.3\\.1[67]\\b", dbversion(), 0, 0))
        error_append(failure,
                     "This build uses %s, which cannot follow the redirection of Azure SQL or of read-only "
                     "routing. Use one of rowtap's packages, or FreeTDS 1.3.18 or later.",
                     dbversion());
}

static void record_client_error(GError **failure, int number, const char *text, const char *system_text) {
    if (number == SYBEICONVI || number == SYBEICONVAVAIL || number == SYBEICONV2BIG)
        g_set_error(failure, ROWTAP_ERROR, ERROR_QUERY,
                    "A value holds bytes that are no text in its collation, such as half a surrogate pair, "
                    "and FreeTDS would replace them. CAST the column AS varbinary(max) to read it.");
    /* db-lib reports a network or log-in fault before SYBEFCON, so SYBEFCON on its own means that
     * TLS failed. */
    else if (number == SYBEFCON && logging_in && logging_in->requires_tls)
        g_set_error(failure, ROWTAP_ERROR, ERROR_TLS, "TLS failed: the server does not offer it%s.",
                    logging_in->checks_certificate
                        ? ", or its certificate is not signed by a trusted authority for this host name. "
                          "Name the authority's PEM file in trust_server_certificate_ca"
                        : ". To do without it, set encrypt=false");
    else
        g_set_error(failure, ROWTAP_ERROR, ERROR_CONNECTION, "FreeTDS error %d: %s%s%s", number, text,
                    system_text ? ": " : "", system_text ? system_text : "");
    if (logging_in)
        explain_lost_redirection(*failure, number);
}

static int on_client_error(DBPROCESS *process, int severity G_GNUC_UNUSED, int number, int system_number,
                           char *text, char *system_text) {
    MssqlConnection *connection = connection_of(process);
    if (!connection || number == SYBESMSG)
        return INT_CANCEL;
    bool is_dropped = number == SYBETIME && connection->base.seconds_to_answer > 0;
    if (!connection->failure && is_dropped)
        g_set_error_literal(&connection->failure, ROWTAP_ERROR, ERROR_CONNECTION,
                            "The connection to the server is dead: it gave no answer.");
    else if (!connection->failure)
        record_client_error(&connection->failure, number, text,
                            system_number > 0 && number != SYBETIME ? system_text : NULL);
    /* SYBETIME follows a wait that is_interrupted has ended. The first time, INT_TIMEOUT asks the server to
     * stop the query. If it is silent for another second, INT_CANCEL hangs up. */
    if (number == SYBETIME && !logging_in && !is_dropped && !connection->has_sent_attention) {
        connection->has_sent_attention = true;
        return INT_TIMEOUT;
    }
    connection->base.is_broken = true;
    return INT_CANCEL;
}
/* NOLINTEND(readability-non-const-parameter) */

/* db-lib asks after each second in which the server sent nothing. */
static int is_interrupted(void *process) {
    const MssqlConnection *connection = connection_of(process);
    return (connection->cancel && cancel_is_tripped(connection->cancel)) ||
           (connection->deadline && g_get_monotonic_time() >= connection->deadline);
}

static int on_interrupt(void *process G_GNUC_UNUSED) {
    return INT_CANCEL;
}

void mssql_start_library(void) {
    static gsize is_started;
    if (!g_once_init_enter(&is_started))
        return;
    dbinit();
    dberrhandle(on_client_error);
    dbmsghandle(on_server_message);
    dbsetlogintime(LOGIN_SECONDS);
    g_once_init_leave(&is_started, 1);
}

bool mssql_open(MssqlConnection *connection, GError **error) {
    logging_in = connection;
    connection->process = dbopen(connection->login, connection->server);
    logging_in = NULL;
    if (!connection->process || connection->failure)
        return mssql_fail(connection, error);
    dbsetuserdata(connection->process, (BYTE *)connection);
    dbsetinterrupt(connection->process, is_interrupted, on_interrupt);
    return true;
}

bool mssql_fail(MssqlConnection *connection, GError **error) {
    if (connection->failure) {
        g_propagate_error(error, g_steal_pointer(&connection->failure));
        return false;
    }
    connection->base.is_broken = true;
    return error_set(error, ERROR_CONNECTION, "The server's answer ended early or could not be read.");
}
