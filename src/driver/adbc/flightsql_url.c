/* TLS is on and verified unless the URL says otherwise. */
#include "driver/adbc/flightsql_url.h"

#include "net/http_options.h"

#define TLS_PORT 443
#define CLIENT "adbc.flight.sql.client_option."
#define AUTHORIZATION "adbc.flight.sql.authorization_header"
#define HEADER "header."

static const char *const options[] = {"token", "tls", "driver", HTTP_OPTION_NAMES, NULL};

static char *join_host(const char *prefix, const char *host, unsigned port) {
    g_autofree char *written = url_write_host(host);
    return g_strdup_printf("%s%s:%u", prefix, written, port);
}

char *flightsql_url_address(const AdbcTarget *target, const Dial *dial) {
    return join_host(target->is_secure ? "grpc+tls://" : "grpc+tcp://", dial->address ?: target->server.host,
                     dial->address ? dial->port : target->server.port);
}

static bool set_file(AdbcTarget *target, const char *name, const char *option, const char *path,
                     GError **error) {
    g_autofree char *text = path ? adbc_target_read_file(option, path, error) : NULL;
    if (!text)
        return !path;
    const char *start = strstr(text, "-----BEGIN "); /* Go would not see it after a byte-order mark */
    adbc_target_set(target, name, start);
    return start || error_set(error, ERROR_INVALID, "The file of the option %s is not PEM in ASCII.", option);
}

static bool set_transport(AdbcTarget *target, const Url *url, GError **error) {
    HttpOptions read = {0};
    const TlsOptions *tls = &read.tls;
    bool is_read = http_options_read(&read, &(OptionSource){.url = url},
                                     target->is_secure ? NULL : "remove tls=false", error) &&
                   set_file(target, CLIENT "tls_root_certs", "ca_cert", tls->ca_file, error) &&
                   set_file(target, CLIENT "mtls_cert_chain", "client_cert", tls->certificate_file, error) &&
                   set_file(target, CLIENT "mtls_private_key", "client_cert_key",
                            tls->key_file ?: tls->certificate_file, error);
    if (tls->mode == TLS_REQUIRED)
        adbc_target_set(target, CLIENT "tls_skip_verify", "true");
    if (read.connect_seconds)
        adbc_target_set(target, "adbc.flight.sql.rpc.timeout_seconds.connect",
                        url_option(url, "connect_timeout"));
    http_options_clear(&read);
    return is_read;
}

static bool set_server(AdbcTarget *target, const Url *url, GError **error) {
    target->is_secure = g_strcmp0(url->transport, "http") != 0;
    if (!url_option_flag(url, "tls", &target->is_secure, error))
        return false;
    if (!url->host || url->path || (!url->port && !target->is_secure))
        return error_set(error, ERROR_INVALID,
                         "A Flight SQL URL has a host, a port and no path: flightsql://host:port. A server "
                         "that needs a database takes it as a header, such as header.database=shop.");
    target->server = (Destination){g_strdup(url->host), url->port ? (unsigned)url->port : TLS_PORT};
    return true;
}

/* With no user, a password is a token. */
static bool set_login(AdbcTarget *target, const Url *url, GError **error) {
    const char *token = option_source_get(&(OptionSource){.url = url}, "token");
    if (token && (url->user || url->password))
        return error_set(error, ERROR_INVALID, "Give Flight SQL a user and password or a token, not both.");
    if (!url->user) {
        target->password_option = AUTHORIZATION;
        target->password_prefix = "Bearer ";
    }
    const char *secret = token ?: url->password;
    g_autofree char *value = secret ? g_strconcat(target->password_prefix, secret, NULL) : NULL;
    adbc_target_set(target, "username", url->user);
    adbc_target_set(target, target->password_option, value);
    return true;
}

static gboolean take_header(void *name, void *value, void *target) {
    if (!g_str_has_prefix(name, HEADER))
        return false;
    g_autofree char *option = g_strconcat("adbc.flight.sql.rpc.call_", name, NULL);
    adbc_target_set(target, option, value);
    return true;
}

bool flightsql_url_read(AdbcTarget *target, const Url *url, GError **error) {
    target->base.title = "Flight SQL";
    target->engine_name = "flightsql";
    g_autoptr(Url) rest = url_copy(url);
    g_hash_table_foreach_remove(rest->options, take_header, target);
    if (!url_check_server(url, error) || !set_server(target, url, error))
        return false;
    /* It is the name in the certificate too, whatever address is dialled. */
    g_autofree char *authority = join_host("", target->server.host, target->server.port);
    adbc_target_set(target, CLIENT "authority", authority);
    return set_login(target, url, error) && set_transport(target, url, error) &&
           adbc_target_read_common(target, rest, options, error);
}
