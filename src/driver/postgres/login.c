/* Has libpq log in, for each new connection, and tells what kind of failure a refusal was. */
#include "driver/postgres/login.h"

#include "driver/common/abandonable_call.h"
#include "net/kerberos.h"
#include "net/setting.h"

#define STALL_SECONDS 1
#define USUAL_PORT 5432

typedef struct {
    GPtrArray *keywords, *values; /* libpq's options; of two with one keyword, the later counts */
    PGconn *connection;
} LoginAttempt;

static void attempt_free(void *data) {
    LoginAttempt *attempt = data;
    PQfinish(attempt->connection);
    g_ptr_array_unref(attempt->keywords);
    g_ptr_array_unref(attempt->values);
    g_free(attempt);
}

/* An option's value, whether the URL, a variable or a service file set it. NULL if none did. */
static char *option_in_force(PGconn *connection, const char *keyword) {
    PQconninfoOption *all = PQconninfo(connection);
    char *value = NULL;
    for (const PQconninfoOption *option = all; option && option->keyword && !value; option++)
        if (g_str_equal(option->keyword, keyword))
            value = g_strdup(option->val);
    PQconninfoFree(all);
    return value;
}

static bool has_several_hosts(PGconn *connection) {
    g_autofree char *names = option_in_force(connection, "host");
    g_autofree char *addresses = option_in_force(connection, "hostaddr");
    return strchr(names ?: "", ',') || strchr(addresses ?: "", ',');
}

/* As in libpq, 0 seconds or fewer means no limit. */
static gint64 deadline_after(gint64 seconds) {
    return seconds > 0 ? g_get_monotonic_time() + MIN(seconds, G_MAXINT) * G_USEC_PER_SEC : G_MAXINT64;
}

static bool wait_for_step(PGconn *connection, PostgresPollingStatusType step, gint64 deadline) {
    OsWaited socket = {PQsocket(connection), step == PGRES_POLLING_READING ? OS_READABLE : OS_WRITABLE,
                       false};
    for (gint64 left; !socket.is_ready && (left = deadline - g_get_monotonic_time()) > 0;)
        if (!os_wait(&socket, 1, (int)MIN(left / 1000 + 1, G_MAXINT)))
            break;
    return socket.is_ready;
}

/* Only libpq's step-by-step login can be asked beforehand to show a refusal's SQLSTATE. But only its blocking
 * login, which PQreset runs, can give up on one address and go on to the next. So that takes over if the
 * server stalls before it has asked for a password. A wrong one must not be sent twice, since that could lock
 * the account. Returns false if the time ran out and libpq has not said so. */
static bool run_steps(PGconn *connection) {
    g_autofree char *timeout = option_in_force(connection, "connect_timeout");
    gint64 seconds = g_ascii_strtoll(timeout ?: "0", NULL, 10);
    gint64 deadline = deadline_after(seconds == 1 ? 2 : seconds); /* libpq's least timeout is 2 */
    for (PostgresPollingStatusType step = PGRES_POLLING_WRITING;
         step != PGRES_POLLING_OK && PQstatus(connection) != CONNECTION_BAD;
         step = PQconnectPoll(connection)) {
        bool was_asked = PQconnectionUsedPassword(connection) && PQstatus(connection) != CONNECTION_STARTED;
        if (wait_for_step(connection, step, was_asked ? deadline : deadline_after(STALL_SECONDS)))
            continue;
        if (was_asked && !has_several_hosts(connection))
            return false;
        PQreset(connection);
        break;
    }
    return true;
}

/* The server's words may be in any language, so its SQLSTATE is used where it has one of its own. The first
 * that matches counts. */
static const struct {
    const char *words;
    ErrorKind kind;
    const char *advice;
} login_failures[] = {
    {"authentication method 13 not", ERROR_AUTHENTICATION,
     "Redshift asks for this method when the user's password was set as 'sha256|…', and only Amazon's own "
     "drivers know it. Set the password again as plain text or as an MD5 hash, or log in with a "
     "redshift-iam:// URL."},
#if KERBEROS_IS_LACKING
    {"GSSAPI authentication not supported", ERROR_AUTHENTICATION, KERBEROS_ADVICE},
    {"SSPI authentication not supported", ERROR_AUTHENTICATION, KERBEROS_ADVICE},
#endif
    {"(SQLSTATE 53300)", ERROR_BUSY, NULL},
    /* These two are PgBouncer's, which speaks only English. */
    {"no more connections allowed", ERROR_BUSY, NULL},
    {"client connections exceeded", ERROR_BUSY, NULL},
    {"(SQLSTATE 28", ERROR_AUTHENTICATION, NULL},
    {"authentication failed", ERROR_AUTHENTICATION, NULL},
    {"no password supplied", ERROR_AUTHENTICATION, NULL},
    {"certificate", ERROR_TLS, NULL},
    {"SSL error", ERROR_TLS, NULL},
    {"support SSL", ERROR_TLS, NULL},
};

/* libpq gives only text: `FATAL:  28P01: words`, and then a line with a place in the server's source. */
static bool explain_failure(const char *text, GError **error) {
    g_autoptr(GRegex) refusal = g_regex_new(":  ([0-9A-Z]{5}): (.*)", 0, 0, NULL);
    g_autoptr(GRegex) location = g_regex_new("\nLOCATION:  .*", 0, 0, NULL);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *shorter = g_regex_replace_literal(location, valid, -1, 0, "", 0, NULL);
    g_autofree char *message = g_regex_replace(refusal, shorter, -1, 0, ":  \\2 (SQLSTATE \\1)", 0, NULL);
    ErrorKind kind = ERROR_CONNECTION;
    const char *advice = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(login_failures) && kind == ERROR_CONNECTION; i++)
        if (strstr(message, login_failures[i].words)) {
            kind = login_failures[i].kind;
            advice = login_failures[i].advice;
        }
    g_set_error(error, ROWTAP_ERROR, (int)kind, "%s%s%s", g_strchomp(message), advice ? ". " : "",
                advice ?: "");
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *code = g_regex_match(refusal, shorter, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return error_set_engine_code(error, "%s", code ?: "");
}

/* Probes a quiet link, unless the URL or a service file has its own settings for that. */
static void keep_alive(PGconn *connection) {
    PQconninfoOption *all = PQconninfo(connection);
    bool is_set = false;
    for (const PQconninfoOption *option = all; option && option->keyword; option++)
        if (g_str_has_prefix(option->keyword, "keepalives") ||
            g_str_equal(option->keyword, "tcp_user_timeout"))
            is_set |=
                option->val && !(g_str_equal(option->keyword, "keepalives") && g_str_equal(option->val, "1"));
    PQconninfoFree(all);
    if (!is_set)
        os_socket_keep_alive(PQsocket(connection));
}

static PGconn *start_connecting(LoginAttempt *attempt) {
    g_ptr_array_add(attempt->keywords, NULL);
    g_ptr_array_add(attempt->values, NULL);
    return PQconnectStartParams((const char *const *)attempt->keywords->pdata,
                                (const char *const *)attempt->values->pdata, false);
}

static bool log_in(void *data, GError **error) {
    LoginAttempt *attempt = data;
    PGconn *connection = attempt->connection = start_connecting(attempt);
    PQsetErrorVerbosity(connection, PQERRORS_VERBOSE);
    if (!run_steps(connection))
        return error_set(error, ERROR_CONNECTION,
                         "connection to server at \"%s\", port %s failed: timeout expired",
                         PQhost(connection), PQport(connection));
    if (PQstatus(connection) != CONNECTION_OK)
        return explain_failure(PQerrorMessage(connection), error);
    keep_alive(connection);
    return !PQgssEncInUse(connection) ||
           error_set(error, ERROR_INVALID,
                     "GSSAPI encryption is not supported. Set gssencmode=disable, and use TLS.");
}

static void add_option(void *keyword, void *value, void *data) {
    LoginAttempt *attempt = data;
    if (!value)
        return;
    g_ptr_array_add(attempt->keywords, g_strdup(keyword));
    g_ptr_array_add(attempt->values, g_strdup(value));
}

static LoginAttempt *attempt_new(const PostgresTarget *target) {
    LoginAttempt *attempt = g_new(LoginAttempt, 1);
    *attempt =
        (LoginAttempt){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free), NULL};
    g_hash_table_foreach(target->options, add_option, attempt);
    return attempt;
}

/* libpq reads its variables, service file and password file only as it begins to connect. It checks sslmode
 * after those and before any network, so a bad one leaves a failed connection that tells what it has read. */
static PGconn *read_settings(const PostgresTarget *target) {
    LoginAttempt *attempt = attempt_new(target);
    add_option("sslmode", "none", attempt);
    PGconn *settings = start_connecting(attempt);
    attempt_free(attempt);
    return settings;
}

bool postgres_locate(const Target *base, Destination *destination, GError **error) {
    PGconn *settings = read_settings((const PostgresTarget *)base);
    g_autofree char *address = option_in_force(settings, "hostaddr"),
                    *host = option_in_force(settings, "host");
    g_autofree char *port_text = option_in_force(settings, "port");
    PQfinish(settings);
    guint64 port = USUAL_PORT;
    if (port_text && !strchr(host ?: "", ',') &&
        !setting_read_number("port", port_text, G_MAXUINT16, &port, error))
        return false;
    *destination = (Destination){g_strdup(address ?: host ?: "localhost"), (unsigned)port};
    return true;
}

/* libpq blocks while it looks up a name, so the login has a thread of its own. */
PGconn *postgres_log_in(const PostgresTarget *target, const Dial *dial, Cancel *cancel, GError **error) {
    LoginAttempt *attempt = attempt_new(target);
    /* libpq dials `hostaddr`, also to cancel a query, and checks the certificate against `host`. It refuses
     * one address for several hosts. */
    g_autofree char *port = dial->port ? g_strdup_printf("%u", dial->port) : NULL;
    add_option("hostaddr", dial->address, attempt);
    add_option("port", port, attempt);
    add_option("user", dial->user, attempt);
    add_option("password", dial->password, attempt);
    if (dial->port && !dial->password) { /* the password file names the server's own port */
        PGconn *settings = read_settings(target);
        add_option("password", PQpass(settings), attempt);
        PQfinish(settings);
    }
    if (!abandonable_call_run(log_in, attempt, attempt_free, cancel, error))
        return NULL;
    PGconn *connection = g_steal_pointer(&attempt->connection);
    attempt_free(attempt);
    return connection;
}
