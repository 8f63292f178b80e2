/* Reads the TLS and timeout options that the HTTP drivers share, and builds their URLs. */
#include "net/http_options.h"

#define MOST_CONNECT_SECONDS 86400

static const TlsSpelling TLS_SPELLING = {
    .verify = "verify", .ca = "ca_cert", .certificate = "client_cert", .key = "client_cert_key"};

bool http_options_read(HttpOptions *options, const OptionSource *source, const char *how_to_secure,
                       GError **error) {
    guint64 seconds = 0;
    if (!tls_options_read(&options->tls, &TLS_SPELLING, source, error) ||
        !option_source_number(source, "connect_timeout", MOST_CONNECT_SECONDS, &seconds, error))
        return false;
    options->connect_seconds = (unsigned)seconds;
    if (!how_to_secure || (!options->tls.ca_file && !options->tls.certificate_file))
        return true;
    g_autofree char *name =
        option_source_spell(source, options->tls.ca_file ? TLS_SPELLING.ca : TLS_SPELLING.certificate);
    return error_set(error, ERROR_INVALID, "%s is for HTTPS: %s.", name, how_to_secure);
}

void http_options_clear(HttpOptions *options) {
    tls_options_clear(&options->tls);
}

GString *http_origin(bool is_secure, const char *host, unsigned port, GError **error) {
    bool is_address = g_hostname_is_ip_address(host);
    if (!*host || (!is_address && strpbrk(host, "/\\:@?#[] \t\r\n"))) {
        g_set_error(error, ROWTAP_ERROR, ERROR_INVALID,
                    "The host must be a bare name or address, without a scheme, port or path.");
        return NULL;
    }
    GString *origin = g_string_new(is_secure ? "https://" : "http://");
    g_autofree char *written = url_write_host(host);
    g_string_append_printf(origin, "%s:%u", written, port);
    return origin;
}

void http_append_parameter(GString *url, const char *name, const char *value) {
    g_string_append_c(url, strchr(url->str, '?') ? '&' : '?');
    g_string_append_uri_escaped(url, name, NULL, false);
    g_string_append_c(url, '=');
    g_string_append_uri_escaped(url, value, NULL, false);
}
