/* Reads INI text line by line. GKeyFile refuses what other programs' files hold: `;` comments and
 * bare keys. */
#include "base/ini.h"

#include <string.h>

#define LONGEST_SECTION 256 /* each entry has a copy */

static void clear_entry(void *data) {
    IniEntry *entry = data;
    g_free(entry->section);
    g_free(entry->key);
    g_free(entry->value);
}

static char *copy_stripped(const char *start, size_t length) {
    return g_strstrip(g_strndup(start, length));
}

GArray *ini_split(const char *text) {
    GArray *entries = g_array_new(false, false, sizeof(IniEntry));
    g_array_set_clear_func(entries, clear_entry);
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    g_autofree char *section = g_strdup("");
    for (char **line = lines; *line; line++) {
        size_t indent = strspn(*line, " \t");
        const char *start = *line + indent, *equals = strchr(start, '=');
        if (*start == '[') {
            g_free(section);
            section = copy_stripped(start + 1, MIN(strcspn(start + 1, "]"), LONGEST_SECTION));
        } else if (*start && *start != '#' && *start != ';') {
            IniEntry entry = {g_strdup(section), copy_stripped(start, strcspn(start, "=")),
                              equals ? copy_stripped(equals + 1, strlen(equals + 1)) : NULL, indent};
            g_array_append_val(entries, entry);
        }
    }
    return entries;
}
