/* This file logs in to the server, over TLS if the URL asks for it. It runs for each new connection, and for
 * the short one that stops a query. */
#include "driver/common/abandonable_call.h"
#include "driver/mysql/internals.h"
#include "driver/mysql/mysqld.h"
#include "net/kerberos.h"
#include "net/loopback.h"
#include "net/system_roots.h"

#include <errmsg.h>

#define METHOD_NOT_ALLOWED 5010 /* CR_PLUGIN_NOT_ALLOWED, which came with Connector/C 3.3.1 */
#define ROW_BYTES_MAX (LIMIT_CELL_BYTES + 16 * MEBIBYTE) /* the library takes in a whole row at once */

/* It owns all that it uses, since a cancelled caller leaves the log-in running on its own thread. */
typedef struct {
    MysqldTarget *target;
    Dial dial;
    bool compresses;
    MYSQL *client;
} MysqldLogin;

static void login_free(void *data) {
    MysqldLogin *login = data;
    mysql_close(login->client);
    mysqld_target_free(&login->target->base);
    dial_clear(&login->dial);
    g_free(login);
}

static void set_options(MYSQL *client, const MysqldTarget *target) {
    const unsigned protocol = target->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP, off = 0;
    const size_t row_bytes = ROW_BYTES_MAX;
    mysql_optionsv(client, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_optionsv(client, MYSQL_OPT_CONNECT_TIMEOUT, &target->connect_seconds);
    mysql_optionsv(client, MYSQL_OPT_LOCAL_INFILE, &off);
    mysql_optionsv(client, MYSQL_OPT_MAX_ALLOWED_PACKET, &row_bytes);
    mysql_optionsv(client, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_optionsv(client, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "rowtap");
    if (target->tls_versions)
        mysql_optionsv(client, MARIADB_OPT_TLS_VERSION, target->tls_versions);
}

/* A NULL name checks no name. The library's switch for verifying checks both the chain and the name. */
static void set_tls_options(MYSQL *client, const TlsOptions *tls, const char *name_to_verify) {
    const my_bool uses_tls = tls->mode != TLS_DISABLED, verifies = name_to_verify != NULL;
    mysql_optionsv(client, MYSQL_OPT_SSL_ENFORCE, &uses_tls);
    mysql_optionsv(client, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
    /* From 3.4 on, the library accepts an unknown authority's certificate unless it is given a file
     * of them. */
    const char *authorities = tls->ca_file;
    if (verifies && !authorities && mysql_get_client_version() >= 30400)
        authorities = system_roots_set_up();
    if (uses_tls)
        mysql_ssl_set(client, tls->key_file, tls->certificate_file, authorities, NULL, NULL);
}

/* Anyone can get a certificate from the system's authorities, so with them the name is always checked. */
static const char *choose_name_to_verify(const TlsOptions *tls, const char *host) {
    if (tls->mode == TLS_VERIFY_CA && tls->ca_file)
        return internals_name_to_verify_chain(host);
    return tls->mode >= TLS_VERIFY_CA ? host : NULL;
}

/* A server, or anyone who poses as it, chooses the method. mysql_clear_password and dialog ask for the
 * password itself. So do the SHA-2 methods: in clear within TLS, and else under a key that the
 * server names. */
#define HASHING_METHODS TLS_GATE ",mysql_native_password,client_ed25519,parsec,auth_gssapi_client"
#define SHA2_METHODS ",caching_sha2_password,sha256_password"

/* NULL for all. As for the mysql client, the SHA-2 methods get a stored password. They get a fetched one from
 * a server on this machine or the bastion, if that is not in clear. */
static const char *choose_methods(const MysqldTarget *target, const Dial *dial) {
    if (target->tls.mode >= TLS_VERIFY_CA || (!dial->password && !target->is_password_stored))
        return NULL;
    bool is_near = target->socket || (net_is_loopback(target->host) && target->tls.mode == TLS_DISABLED);
    return !dial->password || is_near ? HASHING_METHODS SHA2_METHODS : HASHING_METHODS;
}

/* The server's greeting names its default method, which need not be the user's. */
static bool allow_only(MYSQL *client, const char *methods) {
#ifdef CR_PLUGIN_NOT_ALLOWED
    if (g_str_equal(methods, HASHING_METHODS))
        mysql_optionsv(client, MYSQL_DEFAULT_AUTH, "mysql_native_password");
    return mysql_optionsv(client, MARIADB_OPT_RESTRICTED_AUTH, methods) == 0;
#else
    return !client && !methods;
#endif
}

static bool refuse_clear_password(GError **error) {
    return error_set(
        error, ERROR_TLS,
        "The server asks for the password in a form that it can read, and rowtap sends one that is not in "
        "the URL that way only over verified TLS. Add ssl-mode=VERIFY_IDENTITY to the URL, and ssl-ca if the "
        "system does not know the server's authority. For a certificate that MySQL made itself, use "
        "ssl-mode=VERIFY_CA with the ca.pem in its data folder.");
}

static bool explain_failure(MYSQL *client, GError **error) {
    if (mysql_errno(client) == METHOD_NOT_ALLOWED)
        return refuse_clear_password(error);
    if (KERBEROS_IS_LACKING && strstr(mysql_error(client), "auth_gssapi_client"))
        return error_set(error, ERROR_AUTHENTICATION,
                         "The server asks for auth_gssapi_client. " KERBEROS_ADVICE);
    return mysqld_fail(client, error);
}

static bool log_in(void *data, GError **error) {
    if (!internals_start(error))
        return false;
    MysqldLogin *login = data;
    const MysqldTarget *target = login->target;
    const char *host = target->socket ? "localhost" : target->host, *dialled = login->dial.address ?: host;
    /* An empty password, unlike none, keeps the library from trying one out of the environment. */
    TlsGate gate = {.password = login->dial.password ?: target->password ?: "",
                    .name_to_verify = choose_name_to_verify(&target->tls, host)};
    MYSQL *client = login->client = mysql_init(NULL);
    set_options(client, target);
    if (login->compresses)
        mysql_optionsv(client, MYSQL_OPT_COMPRESS, NULL);
    set_tls_options(client, &target->tls, gate.name_to_verify);
    const char *methods = choose_methods(target, &login->dial);
    if (methods && !allow_only(client, methods))
        return refuse_clear_password(error);
    /* By itself, the library insists on TLS only when it verifies the name that it dials. */
    bool needs_tls = target->tls.mode >= TLS_REQUIRED;
    bool is_gated = needs_tls && g_strcmp0(gate.name_to_verify, dialled) != 0;
    if (is_gated)
        internals_gate_login(client, &gate);
    internals_let_tls_be_absent(!needs_tls);
    bool ok = mysql_real_connect(client, dialled, target->user, is_gated ? "" : gate.password,
                                 target->database, login->dial.port ?: target->port, target->socket, 0);
    internals_let_tls_be_absent(false);
    unsigned long offered = 0;
    mariadb_get_infov(client, MARIADB_CONNECTION_SERVER_CAPABILITIES, &offered);
    if (needs_tls && (ok ? !mysql_get_ssl_cipher(client) : offered && !(offered & CLIENT_SSL)))
        return error_set(error, ERROR_TLS, "The URL asks for TLS, but the server does not offer it.");
    return ok || explain_failure(client, error);
}

MYSQL *mysqld_log_in(const MysqldTarget *target, const Dial *dial, bool compresses, Cancel *cancel,
                     GError **error) {
    if (target->socket && (dial->address || dial->port)) {
        g_set_error(error, ROWTAP_ERROR, ERROR_INVALID,
                    "A socket file cannot be reached at another address or port.");
        return NULL;
    }
    MysqldLogin *login = g_new(MysqldLogin, 1);
    *login = (MysqldLogin){.target = g_atomic_rc_box_acquire((MysqldTarget *)target),
                           .dial = dial_copy(dial),
                           .compresses = compresses};
    if (!abandonable_call_run(log_in, login, login_free, cancel, error))
        return NULL;
    MYSQL *client = g_steal_pointer(&login->client);
    login_free(login);
    return client;
}
