/* Decides which of the stored options apply to a URL. They come as a whole or not at all, so that a password
 * goes only to the server that it was stored for, and with the TLS that was asked for beside it. */
#include "driver/mysql/stored/stored_login.h"

#include "driver/mysql/stored/option_files.h"
#include "net/loopback.h"
#include "net/setting.h"

static const char *stored(GHashTable *options, const char *name) {
    const char *value = g_hash_table_lookup(options, name);
    return value && *value ? value : NULL;
}

static bool is_on(GHashTable *options, const char *name) {
    bool value = g_hash_table_contains(options, name);
    setting_read_flag(name, stored(options, name), &value, NULL);
    return value;
}

static bool is_login_for(GHashTable *options, const Url *url) {
    const char *user = stored(options, "user"), *host = stored(options, "host");
    const char *wanted =
        url_option(url, "socket") || g_path_is_absolute(url->host ?: "") ? "localhost" : url->host;
    return (user || stored(options, "password")) && (!user || !url->user || g_str_equal(user, url->user)) &&
           (!host || !wanted || g_ascii_strcasecmp(host, wanted) == 0 ||
            (net_is_loopback(host) && net_is_loopback(wanted)));
}

static void fill_part(char **part, const char *value) {
    if (!*part)
        *part = g_strdup(value);
}

static void fill_option(Url *url, const char *name, const char *value) {
    if (value && !url_option(url, name))
        g_hash_table_insert(url->options, g_strdup(name), g_strdup(value));
}

static const char *stored_tls_mode(GHashTable *options) {
    if (stored(options, "ssl-mode"))
        return stored(options, "ssl-mode");
    if (is_on(options, "ssl-verify-server-cert"))
        return "VERIFY_IDENTITY";
    if (stored(options, "ssl-ca"))
        return "VERIFY_CA";
    return is_on(options, "ssl") || stored(options, "ssl-cert") ? "REQUIRED" : NULL;
}

static void fill_tls(Url *url, GHashTable *options) {
    if (!url_option(url, "ssl") && !url_option(url, "ssl-ca") && !url_option(url, "ssl-cert"))
        fill_option(url, "ssl-mode", stored_tls_mode(options));
    static const char *const files[] = {"ssl-ca", "ssl-cert", "ssl-key"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        fill_option(url, files[i], stored(options, files[i]));
}

static bool fill_server(Url *url, GHashTable *options, GError **error) {
    if (url->host || url_option(url, "socket"))
        return true;
    url->host = g_strdup(stored(options, "host"));
    if (url->port)
        return true;
    /* As for the clients, any other name of this machine means TCP. */
    if (!url->host || g_str_equal(url->host, "localhost"))
        fill_option(url, "socket", stored(options, "socket"));
    guint64 port = 0;
    bool ok =
        setting_read_number("The option file's port", stored(options, "port"), G_MAXUINT16, &port, error);
    url->port = (int)port;
    return ok;
}

static bool fill_from_files(Url *url, GError **error) {
    const char *path = url_option(url, "read_default_file"), *group = url_option(url, "read_default_group");
    if (!setting_check_file("read_default_file", path, error))
        return false;
    g_autoptr(GHashTable) options = option_files_read(path, group, error);
    if (!options || (!path && !group && !is_login_for(options, url)))
        return options != NULL;
    fill_part(&url->user, stored(options, "user"));
    fill_part(&url->password, stored(options, "password"));
    fill_part(&url->path, stored(options, "database"));
    fill_tls(url, options);
    return fill_server(url, options, error);
}

Url *stored_login_complete(const Url *given, GError **error) {
    g_autoptr(Url) url = url_copy(given);
    bool has_password = url->password || g_regex_match_simple("^[^/?@]*:@", url->rest, G_REGEX_RAW, 0);
    if ((!has_password || url_option(url, "read_default_file") || url_option(url, "read_default_group")) &&
        !fill_from_files(url, error))
        return NULL;
    if (!has_password)
        fill_part(&url->password, g_getenv("MYSQL_PWD"));
    return g_steal_pointer(&url);
}
