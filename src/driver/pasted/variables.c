/* Knows the variables in which frameworks and providers keep a database's address and login. */
#include "driver/pasted/variables.h"

#include "base/regex.h"
#include "driver/pasted/pasted.h"
#include "sql/lex/words.h"

/* To Laravel, `null` is no value. */
static void add_option(GString *url, const char *name, const char *value) {
    if (!value || !*value || g_str_equal(value, "null"))
        return;
    g_string_append_printf(url, "%c%s=", strchr(url->str, '?') ? '&' : '?', name);
    g_string_append_uri_escaped(url, value, NULL, false);
}

static const char *read_beside(const char *variable, const char *ending) {
    g_autofree char *name =
        g_strdup_printf("%.*s%s", (int)(strrchr(variable, '_') - variable), variable, ending);
    return g_getenv(name);
}

/* Java programs keep the login beside the URL: DB_URL, DB_USERNAME and DB_PASSWORD. */
static char *read_url(const char *variable) {
    const char *text = g_getenv(variable);
    bool lacks_login = regex_finds("^jdbc:\\w+://(?!.*(@|password=))", text);
    g_autofree char *converted = lacks_login ? pasted_to_url(text, NULL, NULL) : NULL;
    if (!converted)
        return g_strdup(text);
    GString *url = g_string_new(converted);
    if (!regex_finds("[?&]user(name)?=", converted))
        add_option(url, "user", read_beside(variable, "_USERNAME") ?: read_beside(variable, "_USER"));
    add_option(url, "password", read_beside(variable, "_PASSWORD"));
    return g_string_free(url, false);
}

static char *read_laravel(const char *driver) {
    static const char servers[] = "mysql mariadb pgsql sqlsrv";
    static const struct {
        const char *variable, *option, *drivers;
    } parts[] = {
        {"DB_HOST", "host", servers},
        {"DB_PORT", "port", servers},
        {"DB_DATABASE", "database", servers},
        {"DB_USERNAME", "user", servers},
        {"DB_PASSWORD", "password", servers},
        {"DB_CHARSET", "charset", servers},
        {"DB_SOCKET", "socket", "mysql mariadb"},
        {"DB_COLLATION", "collation", "mysql mariadb"},
        {"MYSQL_ATTR_SSL_CA", "ssl-ca", "mysql mariadb"},
        {"DB_SSLMODE", "sslmode", "mysql mariadb pgsql"},
        {"DB_SCHEMA", "search_path", "pgsql"},
        {"DB_ENCRYPT", "encrypt", "sqlsrv"},
        {"DB_TRUST_SERVER_CERTIFICATE", "trust_server_certificate", "sqlsrv"},
    };
    const char *file = g_getenv("DB_DATABASE");
    if (g_str_equal(driver, "sqlite"))
        return g_strconcat("sqlite:", file && *file ? file : "database/database.sqlite", NULL);
    GString *url = g_string_new(driver);
    if (words_contain(servers, driver))
        g_string_append(url, "://");
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (words_contain(parts[i].drivers, driver))
            add_option(url, parts[i].option, g_getenv(parts[i].variable));
    return g_string_free(url, false);
}

char *variables_find_database(GHashTable *names, const char **variable) {
    static const char *const urls[] = {
        "DATABASE_URL",          "DB_URL",       "POSTGRES_URL",           "MYSQL_URL",
        "SPRING_DATASOURCE_URL", "DATABASE_URI", "SQLALCHEMY_DATABASE_URI"};
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++)
        if (g_hash_table_contains(names, *variable = urls[i]))
            return read_url(*variable);
    if (g_hash_table_contains(names, *variable = "DB_CONNECTION"))
        return read_laravel(g_getenv(*variable));
    return g_hash_table_contains(names, *variable = "PGHOST") ? g_strdup("postgres://") : NULL;
}
