/* Turns a URL into libpq's options when a source is configured. It uses no network. */
#include "driver/postgres/target.h"

#include "driver/postgres/settings.h"
#include "net/setting.h"
#include "net/system_roots.h"
#include "net/tls_options.h"

#include <libpq-fe.h>

#define REDSHIFT_PORT "5439"
#define CONNECT_SECONDS "10"

static void set_option(GHashTable *options, const char *keyword, const char *value) {
    if (value && *value)
        g_hash_table_insert(options, g_strdup(keyword), g_strdup(value));
}

/* Leaves alone what the URL, libpq's variable or a service file may have set. */
static void set_default(GHashTable *options, const char *keyword, const char *variable, const char *value) {
    if (!g_hash_table_contains(options, keyword) && !g_getenv(variable) &&
        !g_hash_table_contains(options, "service") && !g_getenv("PGSERVICE"))
        set_option(options, keyword, value);
}

/* libpq allows a list: `one:5432,two:5433`. */
static bool read_hosts(GHashTable *options, const Url *url, GError **error) {
    g_auto(GStrv) parts = g_strsplit(url->authority ?: "", ",", -1);
    g_autoptr(GString) hosts = g_string_new(NULL);
    g_autoptr(GString) ports = g_string_new(NULL);
    bool has_port = false;
    for (char **part = parts; *part; part++) {
        g_autofree char *text = g_strconcat("postgres://", *part, NULL);
        g_autoptr(Url) server = url_parse(text, error);
        if (!server || !url_check_server(server, error))
            return false;
        const char *comma = part == parts ? "" : ",";
        g_string_append_printf(hosts, "%s%s", comma, server->host ?: "");
        g_string_append(ports, comma);
        if (server->port)
            g_string_append_printf(ports, "%d", server->port);
        has_port |= server->port != 0;
    }
    set_option(options, "host", hosts->str);
    set_option(options, "port", has_port ? ports->str : NULL);
    return true;
}

static bool read_options(GHashTable *options, const Url *url, GError **error) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    PQconninfoOption *all = PQconninfoParse("", NULL);
    for (const PQconninfoOption *option = all; option && option->keyword; option++) {
        if (g_str_equal(option->keyword, "replication"))
            continue;
        g_ptr_array_add(known, option->keyword);
        set_option(options, option->keyword, url_option(url, option->keyword));
    }
    /* Before version 17, libpq lacks sslnegotiation, and always asks the server before it begins TLS. */
    static char *const own[] = {"ssl", "sslnegotiation", "read_only_transaction", POSTGRES_SETTING_NAMES,
                                NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        if (!own[i] || !g_ptr_array_find_with_equal_func(known, own[i], g_str_equal, NULL))
            g_ptr_array_add(known, own[i]);
    bool ok = url_check_options(url, (const char *const *)known->pdata, error);
    PQconninfoFree(all);
    return ok;
}

static const TlsSpelling tls_spelling = {
    .mode = "sslmode",
    .mode_words = {[TLS_DISABLED] = "disable",
                   [TLS_ALLOWED] = "allow",
                   [TLS_PREFERRED] = "prefer",
                   [TLS_REQUIRED] = "require",
                   [TLS_VERIFY_CA] = "verify-ca",
                   [TLS_VERIFY_HOST] = "verify-full"},
    .enable = "ssl",
    .ca = "sslrootcert",
    .certificate = "sslcert",
    .key = "sslkey",
    .system_ca = "system",
    .finds_certificate = true,
};

static bool read_tls(GHashTable *options, const Url *url, GError **error) {
    g_auto(TlsOptions) tls = {0};
    const char *revoked = g_hash_table_lookup(options, "sslcrl");
    if (!tls_options_read(&tls, &tls_spelling, &(OptionSource){.url = url}, error) ||
        (revoked && !setting_check_file("sslcrl", revoked, error)))
        return false;
    if (g_strcmp0(url_option(url, "sslnegotiation"), "direct") == 0 &&
        !g_hash_table_contains(options, "sslnegotiation"))
        tls.mode = MAX(tls.mode, TLS_REQUIRED);
    /* `ssl=false` only declines to ask for TLS, so libpq's default or PGSSLMODE applies. */
    if (tls.mode != TLS_DISABLED || g_hash_table_contains(options, "sslmode"))
        set_option(options, "sslmode", tls_spelling.mode_words[tls.mode]);
    /* libpq knows the system's certificates only from version 16, and never falls back on them. */
    g_autofree char *own_roots = g_build_filename(g_get_home_dir(), ".postgresql", "root.crt", NULL);
    if (g_strcmp0(tls.ca_file, tls_spelling.system_ca) == 0)
        set_option(options, "sslrootcert", system_roots_set_up());
    else if (tls.mode == TLS_VERIFY_HOST && !g_file_test(own_roots, G_FILE_TEST_EXISTS))
        set_default(options, "sslrootcert", "PGSSLROOTCERT", system_roots_set_up());
    return true;
}

static Target *configure(const Url *url, GError **error) {
    g_autoptr(GHashTable) options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    set_option(options, "user", url->user);
    set_option(options, "password", url->password);
    set_option(options, "dbname", url->path);
    guint64 seconds;
    bool is_read_only = true;
    if (!url_check_login(url, error) || !read_hosts(options, url, error) ||
        !read_options(options, url, error) || !read_tls(options, url, error) ||
        !url_option_number(url, "connect_timeout", G_MAXINT, &seconds, error) ||
        !url_option_flag(url, "read_only_transaction", &is_read_only, error))
        return NULL;
    GStrv settings = postgres_settings_read(url, error);
    if (!settings)
        return NULL;
    bool is_redshift = g_str_equal(url->scheme, "redshift");
    if (is_redshift && !g_hash_table_contains(options, "port") && !g_hash_table_contains(options, "service"))
        set_option(options, "port", REDSHIFT_PORT);
    /* `auto` would let this machine's locale decide what stored text means. Redshift has only UTF-8. */
    const char *encoding = g_hash_table_lookup(options, "client_encoding") ?: g_getenv("PGCLIENTENCODING");
    if (is_redshift || g_strcmp0(encoding, "auto") == 0)
        set_option(options, "client_encoding", "UTF8");
    set_default(options, "connect_timeout", "PGCONNECT_TIMEOUT", CONNECT_SECONDS);
    set_default(options, "gssencmode", "PGGSSENCMODE", "disable");

    g_autoptr(GStrvBuilder) secrets = g_strv_builder_new();
    const char *candidates[] = {url_option(url, "password"), url_option(url, "sslpassword"),
                                g_getenv("PGPASSWORD")};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
        if (candidates[i] && *candidates[i])
            g_strv_builder_add(secrets, candidates[i]);
    PostgresTarget *target = g_new(PostgresTarget, 1);
    *target = (PostgresTarget){{.title = is_redshift ? "Redshift" : "PostgreSQL",
                                .keeps_rules = !is_redshift,
                                .secrets = g_strv_builder_end(secrets)},
                               g_steal_pointer(&options),
                               .is_redshift = is_redshift,
                               .settings = settings,
                               .only_rolls_back = !is_read_only};
    return &target->base;
}

static bool fetch_iam_login(const Target *target, FetchedLogin *login, Cancel *cancel, GError **error) {
    return redshift_iam_fetch(((const PostgresTarget *)target)->iam, login, cancel, error);
}

Target *postgres_configure(const Url *url, GError **error) {
    if (!g_str_equal(url->scheme, "redshift-iam"))
        return configure(url, error);
    g_autoptr(Url) rest = url_copy(url);
    RedshiftIam *iam = redshift_iam_take(rest, error);
    Target *target = iam ? configure(rest, error) : NULL;
    if (!target) {
        redshift_iam_free(iam);
        return NULL;
    }
    ((PostgresTarget *)target)->iam = iam;
    target->fetch_login = fetch_iam_login;
    return target;
}

void postgres_target_free(Target *base) {
    redshift_iam_free(((PostgresTarget *)base)->iam);
    g_hash_table_unref(((PostgresTarget *)base)->options);
    g_strfreev(((PostgresTarget *)base)->settings);
    g_strfreev(base->secrets);
    g_free(base);
}
