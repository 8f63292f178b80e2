/* This file checks the options of a MySQL or MariaDB URL when rowtap starts, and keeps them for
 * each log-in. */
#include "driver/mysql/mysqld.h"
#include "driver/mysql/stored/stored_login.h"
#include "net/loopback.h"

#define CONNECT_SECONDS 10

static const TlsSpelling tls_spelling = {
    .mode = "ssl-mode",
    .mode_words = {[TLS_DISABLED] = "DISABLED",
                   [TLS_PREFERRED] = "PREFERRED",
                   [TLS_REQUIRED] = "REQUIRED",
                   [TLS_VERIFY_CA] = "VERIFY_CA",
                   [TLS_VERIFY_HOST] = "VERIFY_IDENTITY"},
    .enable = "ssl",
    .ca = "ssl-ca",
    .certificate = "ssl-cert",
    .key = "ssl-key",
};

static void clear_target(void *data) {
    MysqldTarget *target = data;
    char *strings[] = {target->host,     target->socket,    target->user,      target->password,
                       target->database, target->collation, target->time_zone, target->tls_versions};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
    g_free(target->link);
    g_strfreev(target->base.secrets);
    tls_options_clear(&target->tls);
}

void mysqld_target_free(Target *base) {
    g_atomic_rc_box_release_full(base, clear_target);
}

/* Refuses options that would change a result if they were obeyed, but cannot be. Any real character set is
 * fine: it says only how text travels, and utf8mb4 carries the same characters. */
static bool check_honoured(const Url *url, const MysqldTarget *target, GError **error) {
    if (g_ascii_strcasecmp(url_option(url, "charset") ?: "", "binary") == 0)
        return error_set(error, ERROR_INVALID,
                         "charset cannot be binary. To read a column's bytes, write CAST(… AS BINARY).");
    if (target->collation && !g_str_has_prefix(target->collation, MYSQLD_COLLATION_PREFIX))
        return error_set(error, ERROR_INVALID,
                         "collation must be one of utf8mb4's, in which all text travels.");
    /* The library would take a version that it does not know for any version. */
    if (target->tls_versions &&
        !g_regex_match_simple("^(TLSv1(\\.[0-3])?(,\\s*|$))+$", target->tls_versions, G_REGEX_RAW, 0))
        return error_set(error, ERROR_INVALID, "tls-version must be a list such as TLSv1.2,TLSv1.3.");
    return !url_option(url, "socket") || net_is_loopback(target->host) ||
           error_set(error, ERROR_INVALID, "With the option socket, the URL's host must be localhost.");
}

static bool read_choice(const Url *url, const char *name, UrlChoice *choice, GError **error) {
    bool is_on = false, ok = url_option_flag(url, name, &is_on, error);
    *choice = !url_option(url, name) ? CHOICE_OPEN : is_on ? CHOICE_YES : CHOICE_NO;
    return ok;
}

static bool read_options(const Url *url, MysqldTarget *target, GError **error) {
    static const char *const known[] = {"socket",
                                        "ssl",
                                        "ssl-mode",
                                        "ssl-ca",
                                        "ssl-cert",
                                        "ssl-key",
                                        "charset",
                                        "prefer_socket",
                                        "connect_timeout",
                                        "compress",
                                        "read_default_file",
                                        "read_default_group",
                                        "collation",
                                        "time_zone",
                                        "tls-version",
                                        "pipeline",
                                        NULL};
    guint64 seconds = CONNECT_SECONDS;
    bool prefers_socket = false;
    bool ok = url_check_options(url, known, error) &&
              url_option_number(url, "connect_timeout", G_MAXINT / 1000, &seconds, error) &&
              url_option_flag(url, "prefer_socket", &prefers_socket, error) &&
              read_choice(url, "compress", &target->compression, error) &&
              read_choice(url, "pipeline", &target->pipeline, error) &&
              tls_options_read(&target->tls, &tls_spelling, &(OptionSource){.url = url}, error) &&
              check_honoured(url, target, error);
    target->connect_seconds = (unsigned)seconds;
    /* By default TLS is used if the server offers it, except on this machine, where it would only
     * cost time. */
    if (target->tls.mode == TLS_UNSPECIFIED)
        target->tls.mode = target->socket || net_is_loopback(target->host) ? TLS_DISABLED : TLS_PREFERRED;
    return ok;
}

Target *mysqld_configure(const Url *given, GError **error) {
    g_autoptr(Url) url = url_check_server(given, error) ? stored_login_complete(given, error) : NULL;
    if (!url)
        return NULL;
    bool names_socket = url->host && g_path_is_absolute(url->host);
    MysqldTarget *target = g_atomic_rc_box_new(MysqldTarget);
    *target = (MysqldTarget){
        .base.title = g_str_equal(url->scheme, "mariadb") ? "MariaDB" : "MySQL",
        .base.keeps_rules = true,
        .base.secrets = g_strdupv((char *[]){url->password, NULL}),
        .is_password_stored = url->password && !given->password,
        .host = g_strdup(url->host ?: "localhost"),
        .socket = g_strdup(names_socket ? url->host : url_option(url, "socket")),
        .user = g_strdup(url->user),
        .password = g_strdup(url->password),
        .database = g_strdup(url->path),
        .collation = g_strdup(option_source_get(&(OptionSource){.url = url}, "collation")),
        .time_zone = g_strdup(option_source_get(&(OptionSource){.url = url}, "time_zone")),
        .tls_versions = g_strdup(option_source_get(&(OptionSource){.url = url}, "tls-version")),
        .link = g_new0(LinkFinding, 1),
        .port = (unsigned)url->port,
    };
    if (read_options(url, target, error))
        return &target->base;
    mysqld_target_free(&target->base);
    return NULL;
}

bool mysqld_locate(const Target *base, Destination *destination, G_GNUC_UNUSED GError **error) {
    const MysqldTarget *target = (const MysqldTarget *)base;
    *destination = (Destination){g_strdup(target->socket ?: target->host), target->port ?: MYSQL_PORT};
    return true;
}
