/* Reads an `adbc` URL, and the parts that the other two kinds share. */
#include "driver/adbc/target.h"

#include "base/regex.h"
#include "net/setting.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"
#define CLOUD_SECRET "(access|account)[_.-]?key$|credentials?$"

void adbc_target_set(AdbcTarget *target, const char *name, const char *value) {
    if (!value || !*value)
        return;
    g_ptr_array_add(target->options, g_strdup(name));
    g_ptr_array_add(target->options, g_strdup(value));
}

static bool set_driver(AdbcTarget *target, const char *name, GError **error) {
    target->driver = g_strdup(name);
    if (name && g_path_is_absolute(name))
        return setting_check_file("driver", name, error);
    return (name && *name && !name[strspn(name, NAME_CHARACTERS)]) ||
           error_set(
               error, ERROR_INVALID,
               "An ADBC driver is given by its name or its absolute path, as in adbc://databricks?uri=… "
               "or adbc:///opt/libacme.so?uri=…. If a password has one of # / ? @ &, escape it.");
}

static gboolean pass_on_own(void *name, void *value, void *target) {
    bool is_drivers = g_str_has_prefix(name, "adbc.");
    if (is_drivers)
        adbc_target_set(target, name, value);
    return is_drivers;
}

bool adbc_target_read_common(AdbcTarget *target, const Url *url, const char *const *known, GError **error) {
    g_autoptr(Url) rest = url_copy(url);
    g_hash_table_foreach_remove(rest->options, pass_on_own, target);
    return url_check_options(rest, known, error) &&
           set_driver(target, url_option(url, "driver") ?: url->scheme, error);
}

static void pass_on_any(void *name, void *value, void *target) {
    if (!g_str_equal(name, "entrypoint"))
        adbc_target_set(target, name, value);
}

/* Beside those that any URL has. A driver quotes an option that it does not know, and libpq the word that
 * follows a space in a password without quotes. */
static GStrv list_secrets(const GPtrArray *options) {
    g_autoptr(GRegex) stray = g_regex_new("password\\s*=\\s*[^'\\s]\\S*\\s+([^\\s=]++)(?!\\s*=)",
                                          G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GStrvBuilder) secrets = g_strv_builder_new();
    for (guint i = 0; i < options->len; i += 2) {
        const char *value = options->pdata[i + 1];
        g_autoptr(GMatchInfo) match = NULL;
        g_autofree char *word = g_regex_match(stray, value, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
        if (word || regex_finds(CLOUD_SECRET, options->pdata[i]))
            g_strv_builder_add(secrets, word ?: value);
    }
    return g_strv_builder_end(secrets);
}

bool adbc_target_read_any(AdbcTarget *target, const Url *url, GError **error) {
    target->base.title = "ADBC";
    target->base.chooses_host = true;
    target->entry_point = g_strdup(url_option(url, "entrypoint"));
    adbc_target_set(target, "username", url->user);
    adbc_target_set(target, "password", url->password);
    g_hash_table_foreach(url->options, pass_on_any, target);
    target->base.secrets = list_secrets(target->options);
    g_autofree char *path = url->path ? g_strconcat("/", url->path, NULL) : NULL;
    const char *name = url->host ? (url->port || path ? NULL : url->host) : url->user ? path : url->location;
    return set_driver(target, name, error);
}

char *adbc_target_read_file(const char *option, const char *path, GError **error) {
    char *text = NULL;
    if (setting_check_file(option, path, error) && !g_file_get_contents(path, &text, NULL, NULL))
        g_set_error(error, ROWTAP_ERROR, ERROR_INVALID, "The file of the option %s cannot be read.", option);
    return text;
}
