/* Checks an odbc:// or oracle:// URL when its source is configured, and turns it into ODBC's attributes. */
#include "base/regex.h"
#include "driver/odbc/attributes.h"
#include "net/setting.h"

#define ORACLE_PORT 1521
#define POSTGRES_PORT 5432
#define GENERIC_KEYWORD "rowtap_generic"

/* The driver manager wants the name of the driver or data source before the rest. */
static int compare_keywords(const void *first, const void *second) {
    int order = regex_finds("^(dsn|driver)$", second) - regex_finds("^(dsn|driver)$", first);
    return order ? order : strcmp(first, second);
}

static bool read_odbc_url(const Url *url, OdbcTarget *target, GError **error) {
    if (!url_check_server(url, error))
        return false;
    if (url->port || url->path)
        return error_set(
            error, ERROR_INVALID,
            "An odbc:// URL names a data source, not a server. Give the server, port and database "
            "as options, with the driver's keywords.");
    odbc_attributes_add(target->attributes, target->engine, "DSN", url->host);
    g_autoptr(GList) keywords = g_list_sort(g_hash_table_get_keys(url->options), compare_keywords);
    for (const GList *keyword = keywords; keyword; keyword = keyword->next) {
        if (!regex_finds("^[a-z][a-z0-9_. -]*$", keyword->data))
            return error_set(error, ERROR_INVALID, "An option's name in the odbc:// URL is no ODBC keyword.");
        odbc_attributes_add(target->attributes, target->engine, keyword->data,
                            url_option(url, keyword->data));
    }
    odbc_attributes_add(target->attributes, target->engine, "UID", url->user);
    odbc_attributes_add(target->attributes, target->engine, "PWD", url->password);
    return true;
}

static bool read_odbc(const Url *url, OdbcTarget *target, GError **error) {
    target->base.title = "ODBC";
    if (!(regex_finds("^[a-z_ ]+=", url->rest) ? odbc_attributes_parse(target->attributes, url->rest, error)
                                               : read_odbc_url(url, target, error)))
        return false;
    g_autofree char *generic = odbc_attributes_find(target->attributes, GENERIC_KEYWORD "=");
    odbc_attributes_remove(target->attributes, GENERIC_KEYWORD "=");
    bool is_generic = false;
    if (!setting_read_flag(GENERIC_KEYWORD, generic, &is_generic, error))
        return false;
    target->engine = is_generic ? &odbc_generic : NULL;
    for (guint i = 0; i < target->attributes->len; i++)
        if (regex_finds("^(dsn|filedsn|driver)=.", target->attributes->pdata[i]))
            return true;
    return error_set(error, ERROR_INVALID, "An odbc:// URL needs a data source's name or a Driver keyword.");
}

/* A schema is named as in SQL: in capitals unless it is quoted. */
static char *read_schema(const char *text) {
    size_t length = text ? strlen(text) : 0;
    if (length > 2 && text[0] == '"' && text[length - 1] == '"')
        return g_strndup(text + 1, length - 2);
    return length ? g_utf8_strup(text, -1) : NULL;
}

static bool read_oracle(const Url *url, OdbcTarget *target, GError **error) {
    static const char *const options[] = {"alias", "schema", "driver", NULL};
    bool is_alias = false;
    target->base.title = "Oracle";
    target->engine = &odbc_oracle;
    if (!url_check_server(url, error) || !url_check_options(url, options, error) ||
        !url_option_flag(url, "alias", &is_alias, error))
        return false;
    if (is_alias && (url->port || url->path))
        return error_set(
            error, ERROR_INVALID,
            "With alias=true, tnsnames.ora gives the port and the service. Leave them out of the URL.");
    const char *host = url->host ? url->host : "localhost";
    odbc_attributes_add(target->attributes, target->engine, "Driver", url_option(url, "driver"));
    if (is_alias) {
        odbc_attributes_add(target->attributes, target->engine, "DBQ", host);
    } else {
        target->host = g_strdup(host);
        target->port = url->port ? (unsigned)url->port : ORACLE_PORT;
        target->service = g_strdup(url->path ? url->path : "");
    }
    /* With neither, the operating system or a wallet vouches for the user. */
    odbc_attributes_add(target->attributes, target->engine, "UID",
                        url->user || url->password ? url->user : "/");
    odbc_attributes_add(target->attributes, target->engine, "PWD", url->password);
    target->schema = read_schema(url_option(url, "schema"));
    return true;
}

static char *find_file(GPtrArray *attributes) {
    g_autofree char *library = odbc_attributes_library(attributes);
    const char *keyword = odbc_library_find(library)->file;
    g_autofree char *path = keyword ? odbc_attributes_find_with_source(attributes, keyword) : NULL;
    return path && *path && *path != ':' ? g_canonicalize_filename(path, NULL) : NULL;
}

Target *odbc_configure(const Url *url, GError **error) {
    OdbcTarget *target = g_new0(OdbcTarget, 1);
    target->attributes = g_ptr_array_new_with_free_func(g_free);
    if (!(g_str_equal(url->scheme, "oracle") ? read_oracle : read_odbc)(url, target, error) ||
        !odbc_attributes_check_repeats(target->attributes, error)) {
        odbc_target_free(&target->base);
        return NULL;
    }
    /* Oracle's client takes its character set only from here, and by default replaces all but ASCII. Sources
     * are configured before threads start. */
    g_setenv("NLS_LANG", ".AL32UTF8", TRUE);
    g_setenv("ORA_NCHAR_LITERAL_REPLACE", "TRUE", TRUE); /* else N'...' passes through the database's set */
    /* The client converts TIMESTAMP WITH LOCAL TIME ZONE to this zone, which is otherwise the host's. */
    g_setenv("ORA_SDTZ", "+00:00", TRUE);
    target->base.secrets = odbc_attributes_secrets(target->attributes);
    target->base.file = target->file = find_file(target->attributes);
    return &target->base;
}

void odbc_target_free(Target *base) {
    OdbcTarget *target = (OdbcTarget *)base;
    g_strfreev(base->secrets);
    g_ptr_array_unref(target->attributes);
    g_free(target->schema);
    g_free(target->file);
    g_free(target->host);
    g_free(target->service);
    g_free(target);
}

bool odbc_locate(const Target *base, Destination *destination, GError **error) {
    const OdbcTarget *target = (const OdbcTarget *)base;
    if (target->host) {
        *destination = (Destination){g_strdup(target->host), target->port};
        return true;
    }
    g_autofree char *library = odbc_attributes_library(target->attributes);
    if (!odbc_library_find(library)->uses_libpq)
        return error_set(
            error, ERROR_INVALID,
            "This ODBC source cannot go through ssh, since only its driver knows where the server is.");
    g_autofree char *port_text = odbc_attributes_find_with_source(target->attributes, "Port=");
    guint64 port = POSTGRES_PORT;
    if (!setting_read_number("Port", port_text, G_MAXUINT16, &port, error))
        return false;
    char *host = odbc_attributes_find(target->attributes, "Server=")
                     ?: odbc_attributes_find_with_source(target->attributes, "Servername=");
    *destination = (Destination){host ?: g_strdup("localhost"), (unsigned)port};
    return true;
}
