/* Takes each option that a rule fits out of the URL, and puts in what the rule says that it means. */
#include "driver/pasted/respell.h"

#include "driver/pasted/pattern.h"
#include "net/setting.h"
#include "sql/lex/words.h"

static bool refuse_two_values(const char *name, GError **error) {
    return error_set(error, ERROR_INVALID, "The connection string gives two values for %s.", name);
}

static bool set_text(char **part, const char *name, const char *value, GError **error) {
    if (*part)
        return g_str_equal(*part, value) || refuse_two_values(name, error);
    *part = g_strdup(value);
    return true;
}

static bool set_port(Url *url, const char *value, GError **error) {
    guint64 port = 0;
    if (!setting_read_number("The port", value, G_MAXUINT16, &port, error))
        return false;
    if (url->port && url->port != (int)port)
        return refuse_two_values("the port", error);
    url->port = (int)port;
    return true;
}

static bool set_part(Url *url, const char *name, const char *value, GError **error) {
    const struct {
        const char *name, *title;
        char **part;
    } parts[] = {{"@user", "the user", &url->user},
                 {"@password", "the password", &url->password},
                 {"@host", "the host", &url->host},
                 {"@path", "the database", &url->path},
                 {"@transport", "the use of TLS", &url->transport}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (g_str_equal(name, parts[i].name))
            return set_text(parts[i].part, parts[i].title, value, error);
    if (g_str_equal(name, "@port"))
        return set_port(url, value, error);
    g_autofree char *host = url->host;
    url->host = g_strconcat(host ?: "localhost", "\\", value, NULL);
    return true;
}

static bool set_option(Url *url, const Spellings *spellings, const char *name, const char *value,
                       GError **error) {
    const char *old = url_option(url, name);
    if (old && *old && !g_str_equal(old, value)) {
        if (!*value)
            return true;
        bool are_modes = g_strcmp0(name, spellings->tls_mode) == 0 &&
                         words_contain(spellings->tls_modes, old) &&
                         words_contain(spellings->tls_modes, value);
        if (!are_modes)
            return refuse_two_values(name, error);
        if (strstr(spellings->tls_modes, old) > strstr(spellings->tls_modes, value))
            return true;
    }
    g_hash_table_insert(url->options, g_strdup(name), g_strdup(value));
    return true;
}

static bool apply(Url *url, const Spellings *spellings, const char *becomes, const GMatchInfo *match,
                  GError **error) {
    g_auto(GStrv) settings = g_strsplit(becomes, "&", -1);
    for (char **setting = settings; *setting; setting++) {
        g_autofree char *name = g_strndup(*setting, strcspn(*setting, "="));
        g_autofree char *value = pattern_expand(match, *setting + strlen(name) + 1);
        if (!(*name == '@' ? !*value || set_part(url, name, value, error)
                           : set_option(url, spellings, name, value, error)))
            return false;
    }
    return true;
}

/* Removes from `given` the options that the rule fits. */
static bool follow_rule(Url *url, const Spellings *spellings, const Spelling *rule, GHashTable *given,
                        const char *summary, GError **error) {
    GHashTableIter options;
    gpointer name, value;
    g_hash_table_iter_init(&options, given);
    while (g_hash_table_iter_next(&options, &name, &value)) {
        g_autofree char *folded = pattern_fold(name);
        if (!words_contain(rule->names, folded) ||
            (rule->beside && !pattern_matches_line(rule->beside, summary)))
            continue;
        g_autofree char *whole = g_strconcat("(?:", rule->value ?: ".*", ")\\z", NULL);
        g_autoptr(GMatchInfo) match = pattern_match(whole, value);
        if (!match)
            continue;
        if (rule->refusal)
            return error_set(error, ERROR_INVALID, "The option %s cannot be honoured. %s", (char *)name,
                             rule->refusal);
        if (!apply(url, spellings, rule->becomes, match, error))
            return false;
        g_hash_table_iter_remove(&options);
    }
    return true;
}

static char *without_joints(const char *names) {
    GString *text = g_string_new(names);
    g_string_replace(text, "_", "", 0);
    return g_string_free(text, false);
}

bool respell_options(Url *url, const Spellings *spellings, GError **error) {
    g_autofree char *summary = pattern_summarize(url);
    g_autoptr(GHashTable) given = url->options;
    url->options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GString) names = g_string_new(spellings->ignored);
    for (const Spelling *rule = spellings->options; rule && rule->names; rule++) {
        if (!follow_rule(url, spellings, rule, given, summary, error))
            return false;
        g_string_append_printf(names, " %s", rule->names);
    }
    g_autofree char *ignored = without_joints(spellings->ignored ?: "");
    url->other_names = g_strsplit(g_strchug(names->str), " ", -1);
    GHashTableIter rest;
    gpointer name, value;
    g_hash_table_iter_init(&rest, given);
    while (g_hash_table_iter_next(&rest, &name, &value)) {
        g_autofree char *folded = pattern_fold(name), *bare = without_joints(folded);
        if (!words_contain(ignored, bare) && !set_option(url, spellings, name, value, error))
            return false;
    }
    return true;
}
