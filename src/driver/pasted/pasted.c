/* Finds out a string's form and engine, and rewrites it as a URL by that engine's table. */
#include "driver/pasted/pasted.h"

#include "driver/pasted/command.h"
#include "driver/pasted/keywords.h"
#include "driver/pasted/pattern.h"
#include "driver/pasted/respell.h"
#include "os/file.h"
#include "sql/lex/words.h"

#include <stdio.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define CERTIFICATE_OPTION "([?&](?:ssl[-_]?(?:rootcert|ca|cert|key)|ca_cert|client_cert(?:_key)?)=)([^&]+)"

/* Of two whose signs have the same rank, the earlier counts. */
static const Spellings *const engines[] = {&mssql_spellings,
                                           &odbc_spellings,
                                           &oracle_spellings,
                                           &clickhouse_spellings,
                                           &mysql_spellings,
                                           &postgres_spellings,
                                           &trino_spellings,
                                           &sqlite_spellings,
                                           &bigquery_spellings,
                                           &duckdb_spellings,
                                           &snowflake_spellings,
                                           &flightsql_spellings,
                                           NULL};

/* What stands round a string when it is copied from a dashboard or a file. */
static const Rewrite wrappers[] = {
    {"(?:export\\s+)?\\w+_UR[LI]\\s*=\\s*", ""},
    {"psql\\s+(?!-)", ""},
    {"([\"'`])\\s*(.*?)\\s*\\1\\z", "$2"},
    {0},
};

static const Rewrite java_prefix[] = {{"(?:jdbc|r2dbc):(?:aws-wrapper:|pool:)?(?=[\\w-]+://)", ""}, {0}};

static bool matches(const char *pattern, const char *text) {
    g_autoptr(GMatchInfo) match = pattern_match(pattern, text);
    return match != NULL;
}

static const Spellings *find_engine(const char *scheme) {
    const Spellings *const *engine = engines;
    while (*engine && !words_contain((*engine)->schemes, scheme))
        engine++;
    return *engine;
}

static void rewrite(GString *text, const Rewrite *rules) {
    for (const Rewrite *rule = rules; rule && rule->pattern; rule++) {
        g_autoptr(GMatchInfo) match = pattern_match(rule->pattern, text->str);
        int end = 0;
        if (!match || !g_match_info_fetch_pos(match, 0, NULL, &end))
            continue;
        g_autofree char *start = pattern_expand(match, rule->becomes);
        g_string_prepend(g_string_erase(text, 0, end), start);
    }
}

/* A URL of a known engine needs only that engine's rules, and one that names a file needs none. */
static void rewrite_by_engine(GString *text) {
    g_autoptr(Url) url = url_parse(text->str, NULL);
    const Spellings *known = url ? find_engine(url->scheme) : NULL;
    if (known && url->location && g_file_test(url->location, G_FILE_TEST_IS_REGULAR))
        return;
    for (const Spellings *const *engine = engines; *engine; engine++)
        if (!known || *engine == known)
            rewrite(text, (*engine)->rewrites);
}

static const Spellings *guess_engine(const char *query, GError **error) {
    g_autofree char *text = g_strconcat("any://?", query, NULL);
    g_autoptr(Url) url = url_parse(text, NULL);
    g_autofree char *summary = pattern_summarize(url);
    for (SignRank rank = 0; rank < SIGN_RANKS; rank++)
        for (const Spellings *const *engine = engines; *engine; engine++)
            if ((*engine)->signs[rank] && pattern_matches_line((*engine)->signs[rank], summary))
                return *engine;
    g_set_error(error, ROWTAP_ERROR, ERROR_INVALID,
                "The connection string does not show its engine. Put a URL's scheme before it, as in "
                "mysql:Server=db;Database=shop.");
    return NULL;
}

static char *first_scheme(const Spellings *engine) {
    return g_strndup(engine->schemes, strcspn(engine->schemes, " "));
}

/* The engine whose client the text is a command of, if there is one. */
static const Spellings *find_client(const char *text) {
    const Spellings *const *engine = engines;
    while (*engine && !((*engine)->command && matches((*engine)->command, text)))
        engine++;
    return *engine;
}

static bool rewrite_command(GString *text, GError **error) {
    const Spellings *engine = find_client(text->str);
    if (!engine)
        return true;
    g_autofree char *query = command_to_query(text->str, engine->arguments, error);
    g_autofree char *scheme = first_scheme(engine);
    if (query)
        g_string_printf(text, "%s://?%s", scheme, query);
    return query != NULL;
}

/* Turns `[scheme:]keyword=value…` into a URL, and leaves other text alone. */
static bool rewrite_keywords(GString *text, GError **error) {
    g_autoptr(GMatchInfo) match = pattern_match("(?:(\\w+):)?\\s*(" KEYWORD_PATTERN "\\s*=.*)", text->str);
    if (!match || g_file_test(text->str, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *named = g_match_info_fetch(match, 1), *keywords = g_match_info_fetch(match, 2);
    g_autofree char *query = keywords_to_query(keywords, error);
    if (!query)
        return false;
    const Spellings *engine = *named                          ? find_engine(named)
                              : keywords_are_spaced(keywords) ? &postgres_spellings
                                                              : guess_engine(query, error);
    if (!engine && !*named)
        return false;
    g_autofree char *scheme = *named ? g_strdup(named) : first_scheme(engine);
    bool is_kept = engine && engine->keeps_keywords;
    g_string_printf(text, "%s://%s%s", scheme, is_kept ? "" : "?", is_kept ? keywords : query);
    rewrite_by_engine(text);
    return true;
}

static void set_location(GString *text, const char *scheme, const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *escaped =
        g_uri_escape_string(g_strdelimit(absolute, G_DIR_SEPARATOR_S, '/'), "/:", true);
    g_autofree char *options = g_strdup(text->str + strcspn(text->str, "?"));
    g_string_printf(text, "%s://%s%s%s", scheme, *escaped == '/' ? "" : "/", escaped, options);
}

/* Prisma starts a relative path at the folder `prisma`. NULL if there is no such file. */
static char *find_relative(const char *path, const char *folder) {
    const char *const subfolders[] = {"", "prisma"};
    for (size_t i = 0; i < G_N_ELEMENTS(subfolders) && !g_path_is_absolute(path); i++) {
        g_autofree char *candidate = g_build_filename(folder ?: ".", subfolders[i], path, NULL);
        if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
            return g_canonicalize_filename(candidate, NULL);
    }
    return NULL;
}

static gboolean find_certificate(const GMatchInfo *match, GString *text, void *folder) {
    g_autofree char *start = g_match_info_fetch(match, 1), *written = g_match_info_fetch(match, 2);
    g_autofree char *path = g_uri_unescape_string(written, NULL);
    g_autofree char *found = path ? find_relative(path, folder) : NULL;
    g_autofree char *escaped = found ? g_uri_escape_string(found, "/:", false) : NULL;
    g_string_append_printf(text, "%s%s", start, escaped ?: written);
    return false;
}

static char *find_certificates(const char *url, const char *folder) {
    if (!strchr(url, '?'))
        return g_strdup(url);
    g_autoptr(GRegex) option = g_regex_new(CERTIFICATE_OPTION, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(option, url, -1, 0, 0, find_certificate, (void *)folder, NULL);
}

/* SQLAlchemy puts a slash before a relative path. A file that is where the URL says comes first. */
static void find_file(GString *text, const char *folder) {
    g_autoptr(Url) url = url_parse(text->str, NULL);
    const Spellings *engine = url ? find_engine(url->scheme) : NULL;
    if (!engine || !engine->file_header || !url->location)
        return;
    const char *path = url->location + (*url->location == '/');
    if ((!folder || path != url->location) && g_file_test(url->location, G_FILE_TEST_EXISTS))
        return;
    g_autofree char *found = find_relative(path, folder);
    if (found)
        set_location(text, url->scheme, found);
}

/* A file that is missing or empty goes by its name. So does a data file. */
static void rewrite_path(GString *text, const char *folder) {
    bool is_in_home = text->str[0] == '~' && G_IS_DIR_SEPARATOR(text->str[1]);
    g_autofree char *path = is_in_home ? g_build_filename(g_get_home_dir(), text->str + 1, NULL)
                                       : g_canonicalize_filename(text->str, folder);
    char header[32] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_fopen(path, OS_READ_MODE) : NULL;
    size_t length = file ? fread(header, 1, sizeof header - 1, file) : 0;
    if (file)
        (void)fclose(file);
    for (const Spellings *const *engine = engines; *engine && !g_file_test(path, G_FILE_TEST_IS_DIR);
         engine++)
        if ((*engine)->file_header &&
            (length ? g_str_has_prefix(header + (*engine)->file_header_offset, (*engine)->file_header)
                    : matches((*engine)->file_names, text->str))) {
            set_location(g_string_truncate(text, 0), (*engine)->schemes, path);
            return;
        }
    if ((text->len && g_file_test(path, G_FILE_TEST_IS_DIR)) ||
        matches(files_spellings.file_names, text->str))
        set_location(g_string_truncate(text, 0), files_spellings.schemes, path);
}

/* A URL may end in a space that belongs to a file's name or to the option `password`. */
static bool owns_last_space(const char *text) {
    g_autoptr(Url) url = g_str_has_suffix(text, " ") ? url_parse(text, NULL) : NULL;
    return url && (matches(".*[?&]password=[^&]*\\z", text) ||
                   (url->location && !strchr(text, '?') && g_file_test(url->location, G_FILE_TEST_EXISTS)));
}

char *pasted_to_url(const char *given, const char *folder, GError **error) {
    g_autofree char *trimmed =
        g_strdup(given + (g_str_has_prefix(given, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
    g_autoptr(GString) text = g_string_new(owns_last_space(trimmed) ? trimmed : g_strstrip(trimmed));
    g_autoptr(Url) url = url_parse(text->str, NULL);
    if (!url) {
        rewrite(text, wrappers);
        rewrite(text, java_prefix);
        if (!rewrite_command(text, error))
            return NULL;
    }
    rewrite_by_engine(text);
    g_autoptr(Url) rewritten = url_parse(text->str, NULL);
    if (!rewritten && !rewrite_keywords(text, error))
        return NULL;
    if (!strstr(text->str, "://"))
        rewrite_path(text, folder);
    find_file(text, folder);
    return find_certificates(text->str, folder);
}

bool pasted_respell(Url *url, GError **error) {
    const Spellings *engine = find_engine(url->scheme);
    return !engine || !g_hash_table_size(url->options) || respell_options(url, engine, error);
}

bool pasted_begins_with_name(const char *text) {
    if (find_client(text))
        return false;
    if (matches("(?!export\\s)[^=:]*=[\\s\"'`]*(psql\\s+[\"']?)?([\\w+.-]+(:[\\w-]+)*://|env:)", text))
        return true;
    /* The first value ends where a second keyword begins, or the keyword is one that can stand alone. */
    return matches("[\\w.-]+=", text) && !g_file_test(text, G_FILE_TEST_EXISTS) &&
           !matches(
               "\\w+=(?![\"']?(jdbc:|\\w+( "
               "(source|id|catalog|security|info|mode))*=))(?:[^=;]*;|(?:'[^']*'|[^\\s=]*)\\s+[a-z_]+\\s*=)"
               "|password=|(dbname|host|service|server|dsn|filename|datasource)=[^=]*\\z",
               text);
}
