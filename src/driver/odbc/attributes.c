/* Reads and edits the attributes of a connection string, and looks up the rest in unixODBC's files. */
#include "driver/odbc/attributes.h"

#include "base/regex.h"
#include "driver/odbc/manager.h"

#define SETTING_BYTES 4096

/* One attribute of a connection string. A value in braces may hold `;`, and `}` doubled. */
#define ATTRIBUTE_PATTERN \
    "\\G[\\s;]*([^=;{}]+?)\\s*=\\s*(\\{(?:[^}]|\\}\\})*+\\}|(?!\\{)[^;]*?)\\s*(?:;[\\s;]*|$)"

static bool is_secret(const char *keyword) {
    return regex_finds("^[^=]*(pwd|password|secret|token|api_?key)", keyword);
}

static char *replace(const char *text, const char *old, const char *new) {
    g_auto(GStrv) parts = g_strsplit(text, old, -1);
    return g_strjoinv(new, parts);
}

/* Some drivers take braces literally, so they are used only where needed. Others decode `%` and `+` in a
 * bare password. */
void odbc_attributes_add(GPtrArray *attributes, const OdbcEngine *engine, const char *keyword,
                         const char *value) {
    if (!value)
        return;
    bool may_be_decoded = engine != &odbc_oracle && is_secret(keyword) && strpbrk(value, "%+=");
    bool needs_braces = may_be_decoded || g_regex_match_simple("[;{}]|^\\s|\\s$", value, G_REGEX_RAW, 0);
    g_autofree char *escaped = replace(value, "}", "}}");
    g_ptr_array_add(attributes, g_strdup_printf(needs_braces ? "%s={%s}" : "%s=%s", keyword, escaped));
}

static char *value_of(const char *attribute) {
    const char *value = strchr(attribute, '=') + 1;
    if (*value != '{')
        return g_strdup(value);
    g_autofree char *inner = g_strndup(value + 1, strlen(value) - 2);
    return replace(inner, "}}", "}");
}

static gboolean has_same_keyword(const void *attribute, const void *other) {
    return g_ascii_strncasecmp(attribute, other, strcspn(other, "=") + 1) == 0;
}

char *odbc_attributes_find(GPtrArray *attributes, const char *keyword) {
    guint index = 0;
    bool is_found = g_ptr_array_find_with_equal_func(attributes, keyword, has_same_keyword, &index);
    return is_found ? value_of(attributes->pdata[index]) : NULL;
}

void odbc_attributes_remove(GPtrArray *attributes, const char *keyword) {
    guint index = 0;
    while (g_ptr_array_find_with_equal_func(attributes, keyword, has_same_keyword, &index))
        g_ptr_array_remove_index(attributes, index);
}

bool odbc_attributes_parse(GPtrArray *attributes, const char *text, GError **error) {
    g_autoptr(GRegex) regex = g_regex_new(ATTRIBUTE_PATTERN, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_ptr_array_add(attributes, g_match_info_expand_references(match, "\\1=\\2", NULL));
        g_match_info_fetch_pos(match, 0, NULL, &end);
    }
    return !text[end] || error_set(error, ERROR_INVALID,
                                   "Attribute %u of the ODBC connection string is not Keyword=value or "
                                   "Keyword={value}.",
                                   attributes->len + 1);
}

/* The `Driver` of a section of one of unixODBC's files, or else the section's own name. */
static char *driver_of(const char *section, const char *file) {
    char value[SETTING_BYTES] = "";
    odbc_manager.SQLGetPrivateProfileString(section, "Driver", "", value, sizeof value, file);
    return g_strdup(*value ? value : section);
}

char *odbc_attributes_library(GPtrArray *attributes) {
    g_autofree char *source = odbc_attributes_find(attributes, "DSN=");
    g_autofree char *driver = odbc_attributes_find(attributes, "Driver=");
    if (!driver && source)
        driver = driver_of(source, "odbc.ini");
    return driver ? driver_of(driver, "odbcinst.ini") : g_strdup("");
}

char *odbc_attributes_find_with_source(GPtrArray *attributes, const char *keyword) {
    char *value = odbc_attributes_find(attributes, keyword);
    g_autofree char *source = value ? NULL : odbc_attributes_find(attributes, "DSN=");
    if (!source)
        return value;
    g_autofree char *name = g_strndup(keyword, strcspn(keyword, "="));
    char stored[SETTING_BYTES] = "";
    odbc_manager.SQLGetPrivateProfileString(source, name, "", stored, sizeof stored, "odbc.ini");
    return *stored ? g_strdup(stored) : NULL;
}

bool odbc_attributes_check_repeats(GPtrArray *attributes, GError **error) {
    for (guint i = 0; i < attributes->len; i++) {
        const char *attribute = attributes->pdata[i];
        g_autofree char *first = odbc_attributes_find(attributes, attribute), *value = value_of(attribute);
        if (!g_str_equal(first, value))
            return error_set(error, ERROR_INVALID, "The ODBC keyword %.*s is given two values.",
                             (int)strcspn(attribute, "="), attribute);
    }
    return true;
}

GStrv odbc_attributes_secrets(const GPtrArray *attributes) {
    g_autoptr(GStrvBuilder) secrets = g_strv_builder_new();
    for (guint i = 0; i < attributes->len; i++) {
        g_autofree char *value = value_of(attributes->pdata[i]);
        if (*value && is_secret(attributes->pdata[i]))
            g_strv_builder_add(secrets, value);
    }
    return g_strv_builder_end(secrets);
}

/* Oracle's installer names the driver after its release, but the library keeps its name. */
bool odbc_attributes_add_oracle_driver(GPtrArray *attributes, GError **error) {
    char names[SETTING_BYTES] = "";
    odbc_manager.SQLGetPrivateProfileString(NULL, NULL, "", names, sizeof names - 1, "odbcinst.ini");
    for (const char *name = names; *name; name += strlen(name) + 1) {
        g_autofree char *library = driver_of(name, "odbcinst.ini");
        if (odbc_library_find(library) == &odbc_oracle_library) {
            g_ptr_array_insert(attributes, 0, g_strdup_printf("Driver={%s}", name));
            return true;
        }
    }
    return error_set(error, ERROR_INVALID,
                     "Oracle's ODBC driver is not in odbcinst.ini. Install Instant Client's Basic and ODBC "
                     "packages, or give the path of libsqora as the URL's option `driver`.");
}
