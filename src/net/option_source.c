/* Reads an option from a URL or a variable, and names it in errors as the user wrote it. */
#include "net/option_source.h"

#include "net/setting.h"

char *option_source_spell(const OptionSource *source, const char *name) {
    g_autofree char *capitals = g_ascii_strup(name, -1);
    return source->url ? g_strdup(name) : g_strconcat(source->prefix, capitals, NULL);
}

const char *option_source_get(const OptionSource *source, const char *name) {
    if (!name)
        return NULL;
    g_autofree char *spelling = option_source_spell(source, name);
    const char *value = source->url ? url_option(source->url, name) : g_getenv(spelling);
    return value && *value ? value : NULL;
}

bool option_source_flag(const OptionSource *source, const char *name, bool *value, GError **error) {
    g_autofree char *spelling = name ? option_source_spell(source, name) : NULL;
    return setting_read_flag(spelling, option_source_get(source, name), value, error);
}

bool option_source_number(const OptionSource *source, const char *name, guint64 maximum, guint64 *value,
                          GError **error) {
    g_autofree char *spelling = option_source_spell(source, name);
    return setting_read_number(spelling, option_source_get(source, name), maximum, value, error);
}
