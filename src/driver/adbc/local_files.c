/* A database in memory is left as it is, since it cannot be read-only. */
#include "driver/adbc/local_files.h"

#include "base/regex.h"

/* SQLite takes a mode only in a URI, where the last one counts. */
static char *read_only_uri(const char *location) {
    GString *uri = g_string_new(NULL);
    if (regex_finds("(?-i)^(file:|sqlite://)", location)) {
        g_string_append_len(uri, location, (gssize)strcspn(location, "#"));
    } else {
        g_string_append(uri, *location == '/' ? "file://" : "file:");
        for (const char *at = location; *at; at++)
            g_string_append_printf(uri, strchr("%?#", *at) ? "%%%02X" : "%c", *at);
    }
    g_string_append(uri, strchr(uri->str, '?') ? "&mode=ro" : "?mode=ro");
    return g_string_free(uri, false);
}

void adbc_add_sqlite_option(GStrvBuilder *options, const char *name, const char *value) {
    bool is_file = g_str_equal(name, "uri") && !regex_finds("^(file:)?:memory:|[?&]mode=memory\\b", value);
    g_autofree char *uri = is_file ? read_only_uri(value) : NULL;
    g_strv_builder_add_many(options, name, uri ?: value, NULL);
}

void adbc_add_duckdb_option(GStrvBuilder *options, const char *name, const char *value) {
    if (!regex_finds("^access_mode$", name))
        g_strv_builder_add_many(options, name, value, NULL);
    if (regex_finds("^(path|uri)$", name) && !regex_finds("^(\\w+:/*)?:memory:", value))
        g_strv_builder_add_many(options, "access_mode", "READ_ONLY", NULL);
}
