/* Reads a ClickHouse source from its URL or from the CLICKHOUSE_* variables, and checks it. */
#include "driver/clickhouse/target.h"

#include "net/loopback.h"

#define HTTP_PORT 8123
#define HTTPS_PORT 8443
#define WEB_HTTPS_PORT 443

/* A target's settings as text, from a URL or from the environment. */
typedef struct {
    const char *host, *user, *password, *database;
    guint64 port;
    bool is_secure;
    OptionSource options;
    const char *how_to_secure; /* NULL with HTTPS */
} Address;

static bool is_cloud(const Address *address) {
    return g_regex_match_simple("\\.clickhouse\\.cloud\\.?$", address->host, G_REGEX_CASELESS, 0);
}

/* For a source that does not say whether it uses TLS. */
static bool shows_tls(const Address *address) {
    return address->port == HTTPS_PORT || address->port == WEB_HTTPS_PORT || is_cloud(address) ||
           option_source_get(&address->options, "ca_cert") ||
           option_source_get(&address->options, "client_cert");
}

static bool set_url(ClickhouseTarget *target, const Address *address, GError **error) {
    unsigned usual_port = address->is_secure ? HTTPS_PORT : HTTP_PORT;
    GString *url = http_origin(address->is_secure, address->host,
                               address->port ? (unsigned)address->port : usual_port, error);
    if (!url) {
        g_prefix_error(error, "%s", address->options.url ? "" : "CLICKHOUSE_HOST: ");
        return false;
    }
    target->peer = g_strconcat("ClickHouse at ", url->str, NULL);
    const char *prefix = option_source_get(&address->options, "proxy_path");
    g_string_append_c(url, '/');
    if (prefix)
        g_string_append_uri_escaped(url, prefix + strspn(prefix, "/"), "/%", false);
    target->database = g_strdup(address->database);
    target->role = g_strdup(option_source_get(&address->options, "role"));
    if (target->database)
        http_append_parameter(url, "database", target->database);
    if (target->role)
        http_append_parameter(url, "role", target->role);
    target->url = g_string_free(url, false);
    return true;
}

static Target *configure(const Address *address, GError **error) {
    ClickhouseTarget *target = g_new0(ClickhouseTarget, 1);
    target->base.title = "ClickHouse";
    target->base.keeps_rules = true;
    bool compresses = false;
    if (!http_options_read(&target->http, &address->options, address->how_to_secure, error) ||
        !option_source_flag(&address->options, "compress", &compresses, error) ||
        !set_url(target, address, error)) {
        clickhouse_target_free(&target->base);
        return NULL;
    }
    if (option_source_get(&address->options, "compress"))
        target->compress = compresses ? COMPRESS_ALWAYS : COMPRESS_NEVER;
    target->is_loopback = net_is_loopback(address->host);
    target->is_cloud = is_cloud(address);
    if (target->is_cloud && !target->http.connect_seconds)
        target->http.connect_seconds = CLICKHOUSE_WAKING_SECONDS;
    target->base.waking_seconds = target->is_cloud ? CLICKHOUSE_WAKING_SECONDS : 0;
    target->user = g_strdup(address->user);
    target->password = g_strdup(address->password);
    target->base.secrets = g_strdupv((char *[]){target->password, NULL});
    return &target->base;
}

Target *clickhouse_configure(const Url *url, GError **error) {
    const char *const known[] = {"protocol", "role", "proxy_path", "compress", HTTP_OPTION_NAMES, NULL};
    if (!url_check_server(url, error) || !url_check_options(url, known, error))
        return NULL;
    const char *protocol = url_option(url, "protocol");
    if (protocol && !g_str_equal(protocol, "http") && !g_str_equal(protocol, "https")) {
        g_set_error(error, ROWTAP_ERROR, ERROR_INVALID, "The option protocol must be http or https.");
        return NULL;
    }
    /* To SQLAlchemy, `+http` names a driver, and `protocol=https` gives that TLS. */
    if (g_strcmp0(protocol, "http") == 0 && g_strcmp0(url->transport, "https") == 0) {
        g_set_error(error, ROWTAP_ERROR, ERROR_INVALID,
                    "The option protocol=http contradicts the URL's scheme. Remove one of them.");
        return NULL;
    }
    Address address = {.host = url->host ?: "localhost",
                       .user = url->user ?: "default",
                       .password = url->password,
                       .database = url->path,
                       .port = (guint64)url->port,
                       .options = {.url = url}};
    protocol = protocol ?: url->transport;
    address.is_secure = protocol ? g_str_equal(protocol, "https") : shows_tls(&address);
    address.how_to_secure = address.is_secure ? NULL : "set protocol=https";
    return configure(&address, error);
}

Target *clickhouse_configure_default(GError **error) {
    const OptionSource variables = {.prefix = "CLICKHOUSE_"};
    Address address = {.host = option_source_get(&variables, "host") ?: "localhost",
                       .user = option_source_get(&variables, "user") ?: "default",
                       .password = option_source_get(&variables, "password"),
                       .database = option_source_get(&variables, "database") ?: "default",
                       .options = variables};
    if (!option_source_number(&variables, "port", G_MAXUINT16, &address.port, error) ||
        !option_source_flag(&variables, "secure", &address.is_secure, error))
        return NULL;
    bool is_stated = option_source_get(&variables, "secure");
    address.is_secure |= !is_stated && shows_tls(&address);
    address.how_to_secure = address.is_secure ? NULL : "set CLICKHOUSE_SECURE=true";
    Target *target = configure(&address, error);
    if (!target || is_stated || address.is_secure || !address.password || address.port == HTTP_PORT ||
        net_is_loopback(address.host))
        return target;
    /* Of the two servers whose variables these are, mcp-clickhouse takes TLS for granted, and
     * clickhouse-mcp-server does not. Nothing here tells them apart, and a password is at stake. */
    address.is_secure = true;
    Target *secure = configure(&address, error);
    if (secure)
        ((ClickhouseTarget *)secure)->plain = (ClickhouseTarget *)target;
    else
        clickhouse_target_free(target);
    return secure;
}

void clickhouse_target_free(Target *base) {
    ClickhouseTarget *target = (ClickhouseTarget *)base;
    if (target->plain)
        clickhouse_target_free(&target->plain->base);
    g_strfreev(base->secrets);
    g_free(target->url);
    g_free(target->peer);
    g_free(target->database);
    g_free(target->role);
    g_free(target->user);
    g_free(target->password);
    http_options_clear(&target->http);
    g_free(target);
}
