/* Parses a `.env` file as dotenv, Docker Compose and a shell agree to read it. */
#include "config/env_file.h"

#include "base/text_file.h"

#define MOST_VARIABLES 2000
#define LONGEST_VALUE 65536 /* references could otherwise double a value on each line */

#define BLANK "[ \\t]*+"
#define QUOTED "\"(?:[^\"\\\\]++|\\\\.)*+\"|'[^']*+'|`[^`]*+`"
#define LONE_QUOTE "[\"'`][^\"'`\\n]*+(?:\\n|\\z)"
/* One line, or several if a quoted value spans them. Its groups are the name, and the value if it is quoted
 * or else if it is bare. A `#` begins a comment only after a space, since passwords have them. */
#define ENTRY \
    BLANK "(?:(?:export[ \\t]+)?([\\w.-]+)" BLANK "(?:=(?:" BLANK "(" QUOTED ")|(?!" BLANK LONE_QUOTE ")" \
          "((?:[^ \\t\\n]++|[ \\t]++(?![#\\n]|\\z))*+)))?)?" BLANK "(?:#[^\\n]*+)?(?:\\n|\\z)"
#define REFERENCE "\\$(?|\\{(\\w+)(?::?-([^}]*))?\\}|(\\w+))"
#define ESCAPE "\\\\([nrt\"\\\\$])"

/* A reference may be a part of a password. So it stays as written if its variable is not set, or if it has no
 * braces and no file names the variable. */
static gboolean replace(const GMatchInfo *match, GString *value, void *names) {
    g_autofree char *whole = g_match_info_fetch(match, 0), *name = g_match_info_fetch(match, 1);
    g_autofree char *otherwise =
        g_match_info_get_match_count(match) > 2 ? g_match_info_fetch(match, 2) : NULL;
    if (*whole == '\\') {
        g_autofree char *character = g_strcompress(whole);
        g_string_append(value, character);
        return false;
    }
    const char *found = whole[1] == '{' || g_hash_table_contains(names, name) ? g_getenv(name) : NULL;
    g_string_append(value, found && (*found || !otherwise) ? found : otherwise ?: whole);
    return value->len > LONGEST_VALUE;
}

static char *read_value(const GMatchInfo *entry, GHashTable *names) {
    g_autofree char *quoted = g_match_info_fetch(entry, 2), *bare = g_match_info_fetch(entry, 3);
    char quote = quoted ? *quoted : '\0';
    g_autoptr(GString) text = quote ? g_string_new_len(quoted + 1, (gssize)strlen(quoted) - 2)
                                    : g_string_new(bare ? g_strchug(bare) : "");
    if ((quote && quote != '"') || !strpbrk(text->str, "$\\"))
        return g_strdup(text->str);
    g_autoptr(GRegex) special = g_regex_new(quote ? REFERENCE "|" ESCAPE : REFERENCE, G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(special, text->str, -1, 0, 0, replace, names, NULL);
}

/* Hosts pass a blank field as an empty variable, so that does not outrank the file. */
static void set_variable(Settings *settings, GStrv inherited, const char *path, const char *name,
                         const char *value) {
    const char *old = g_environ_getenv(inherited, name);
    if (old && *old && !g_str_equal(old, value)) {
        if (*value)
            g_hash_table_insert(settings->file_variables, g_strdup(name), NULL);
        return;
    }
    g_setenv(name, value, true);
    if (*value)
        g_hash_table_insert(settings->file_variables, g_strdup(name), g_path_get_dirname(path));
    else
        g_hash_table_remove(settings->file_variables, name);
}

static bool load_file(Settings *settings, GStrv inherited, const char *path, GError **error) {
    size_t length = 0;
    g_autofree char *saved = text_file_read(path, &length, error);
    if (!saved)
        return false;
    g_autoptr(GRegex) line_end = g_regex_new("\r\n?", G_REGEX_RAW, 0, NULL);
    g_autofree char *text = g_regex_replace_literal(line_end, saved, -1, 0, "\n", 0, NULL);
    length = strlen(text);
    g_autoptr(GRegex) regex = g_regex_new(ENTRY, G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_ANCHORED, 0, NULL);
    for (int at = 0, count = 0; text[at];) {
        g_autoptr(GMatchInfo) entry = NULL;
        if (!g_regex_match_full(regex, text, (gssize)length, at, 0, &entry, NULL)) {
            unsigned line = 1;
            for (int i = 0; i < at; i++)
                line += text[i] == '\n';
            return error_set(error, ERROR_INVALID, "Line %u is not NAME=value, or has a stray quote.", line);
        }
        g_match_info_fetch_pos(entry, 0, NULL, &at);
        if (g_match_info_get_match_count(entry) <= 2)
            continue;
        g_autofree char *name = g_match_info_fetch(entry, 1),
                        *value = read_value(entry, settings->file_variables);
        if (++count > MOST_VARIABLES || strlen(value) > LONGEST_VALUE)
            return error_set(error, ERROR_INVALID,
                             "The file is past the limit of %d variables, of %d bytes each.", MOST_VARIABLES,
                             LONGEST_VALUE);
        set_variable(settings, inherited, path, name, value);
    }
    return true;
}

bool env_file_load(Settings *settings, GError **error) {
    g_auto(GStrv) inherited = settings->env_files ? g_get_environ() : NULL;
    for (GStrv path = settings->env_files; path && *path; path++)
        if (!load_file(settings, inherited, *path, error)) {
            g_prefix_error(error, "--env-file %s: ", *path);
            return false;
        }
    return true;
}
