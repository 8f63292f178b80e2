/* Writes the connection string for one log-in, from the URL's attributes, the dial, and the keywords that the
 * driver's library needs. */
#include "driver/odbc/attributes.h"

static void replace_attribute(GPtrArray *attributes, const OdbcEngine *engine, const char *keyword,
                              const char *value) {
    g_autofree char *prefix = g_strconcat(keyword, "=", NULL);
    odbc_attributes_remove(attributes, prefix);
    odbc_attributes_add(attributes, engine, keyword, value);
}

static bool dial_password(GPtrArray *attributes, const OdbcTarget *target, const OdbcLibrary *library,
                          const char *password, GError **error) {
    if (library->file)
        return error_set(error, ERROR_INVALID, "This ODBC source is a local file, which takes no password.");
    odbc_attributes_remove(attributes, "Password="); /* some drivers take this in place of PWD */
    replace_attribute(attributes, target->engine, "PWD", password);
    return true;
}

static void dial_oracle(GPtrArray *attributes, const OdbcTarget *target, const Dial *dial) {
    g_autofree char *host = url_write_host(dial->address ? dial->address : target->host);
    g_autofree char *address =
        g_strdup_printf("//%s:%u/%s", host, dial->port ? dial->port : target->port, target->service);
    odbc_attributes_add(attributes, target->engine, "DBQ", address);
}

/* libpq dials `hostaddr`, and still checks the certificate against the host's name. */
static void dial_libpq(GPtrArray *attributes, const Dial *dial) {
    if (dial->address) {
        g_autofree char *given = odbc_attributes_find_with_source(attributes, "pqopt=");
        g_autofree char *options = g_strdup_printf("%s hostaddr=%s", given ? given : "", dial->address);
        replace_attribute(attributes, NULL, "pqopt", options);
    }
    if (dial->port) {
        g_autofree char *port = g_strdup_printf("%u", dial->port);
        replace_attribute(attributes, NULL, "Port", port);
    }
}

static bool dial_address(GPtrArray *attributes, const OdbcTarget *target, const OdbcLibrary *library,
                         const Dial *dial, GError **error) {
    if (target->host)
        dial_oracle(attributes, target, dial);
    else if (library->uses_libpq)
        dial_libpq(attributes, dial);
    else if (dial->address || dial->port)
        return error_set(error, ERROR_INVALID,
                         "This ODBC source cannot be dialled at another address, since only its driver knows "
                         "where the server is.");
    return true;
}

static void add_library_keywords(GPtrArray *attributes, const OdbcLibrary *library) {
    g_auto(GStrv) defaults = g_strsplit(library->defaults ? library->defaults : "", ";", -1);
    for (char **attribute = defaults; *attribute; attribute++) {
        g_autofree char *given = odbc_attributes_find_with_source(attributes, *attribute);
        if (!given)
            g_ptr_array_add(attributes, g_strdup(*attribute));
    }
    g_auto(GStrv) needed = g_strsplit(library->needed ? library->needed : "", ";", -1);
    for (char **attribute = needed; *attribute; attribute++) {
        odbc_attributes_remove(attributes, *attribute);
        g_ptr_array_add(attributes, g_strdup(*attribute));
    }
}

char *odbc_connection_string(const OdbcTarget *target, const Dial *dial, GError **error) {
    g_autoptr(GPtrArray) attributes = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < target->attributes->len; i++)
        g_ptr_array_add(attributes, g_strdup(target->attributes->pdata[i]));
    g_autofree char *driver = odbc_attributes_find(attributes, "Driver=");
    if (!driver && target->engine == &odbc_oracle && !odbc_attributes_add_oracle_driver(attributes, error))
        return NULL;
    g_autofree char *path = odbc_attributes_library(attributes);
    const OdbcLibrary *library = odbc_library_find(path);
    if ((dial->password && !dial_password(attributes, target, library, dial->password, error)) ||
        !dial_address(attributes, target, library, dial, error))
        return NULL;
    add_library_keywords(attributes, library);
    g_ptr_array_add(attributes, NULL);
    return g_strjoinv(";", (char **)attributes->pdata);
}
