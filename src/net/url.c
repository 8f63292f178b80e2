/* Splits a connection URL into its parts, and checks them without repeating a password. */
#include "net/url.h"

#include "base/fuzzy_distance.h"
#include "net/secret_patterns.h"
#include "net/setting.h"

#include <string.h>

#define ESCAPE_ADVICE "If the password has one of # / ? @ &, escape it as %%23, %%2F, %%3F, %%40 or %%26."

/* A percent sign that starts no valid escape stands for itself, as it does in ConnectorX. */
static char *decode(const char *start, const char *end) {
    if (start >= end)
        return NULL;
    GString *text = g_string_sized_new((size_t)(end - start));
    for (const char *at = start; at < end; at++) {
        g_autofree char *byte = *at == '%' && end - at >= 3 ? g_uri_unescape_segment(at, at + 3, NULL) : NULL;
        g_string_append_c(text, byte ? *byte : *at);
        at += byte ? 2 : 0;
    }
    return g_string_free(text, FALSE);
}

static const char *find_first(const char *start, const char *end, char byte) {
    const char *found = memchr(start, byte, (size_t)(end - start));
    return found ? found : end;
}

static void read_scheme(Url *url, const char *start, const char *end) {
    const char *plus = find_first(start, end, '+');
    url->scheme = g_ascii_strdown(start, plus - start);
    g_autofree char *suffix = g_ascii_strdown(plus, end - plus);
    if (g_str_equal(suffix, "+http") || g_str_equal(suffix, "+https"))
        url->transport = g_strdup(suffix + 1);
}

static void read_host_and_port(Url *url, const char *start, const char *end) {
    url->authority = start < end ? g_strndup(start, (size_t)(end - start)) : NULL;
    const char *bracket = start < end && *start == '[' ? find_first(start, end, ']') : end;
    const char *colon = bracket < end ? bracket + 1 : find_first(start, end, ':');
    url->host = bracket < end ? decode(start + 1, bracket) : decode(start, colon);
    if (colon == end || (*colon == ':' && colon + 1 == end))
        return;
    g_autofree char *digits = g_strndup(colon + 1, (size_t)(end - colon - 1));
    guint64 port;
    bool is_valid = *colon == ':' && g_ascii_string_to_unsigned(digits, 10, 1, G_MAXUINT16, &port, NULL);
    url->port = is_valid ? (int)port : -1;
}

static void read_options(Url *url, const char *query) {
    g_auto(GStrv) pairs = g_strsplit(query, "&", -1);
    for (char **pair = pairs; *pair; pair++) {
        const char *end = *pair + strlen(*pair), *equals = find_first(*pair, end, '=');
        char *name = decode(*pair, equals), *value = equals < end ? decode(equals + 1, end) : NULL;
        if (name || value)
            g_hash_table_insert(url->options, name ? name : g_strdup(""), value ? value : g_strdup(""));
    }
    g_hash_table_remove(url->options, "cxprotocol");
}

Url *url_parse(const char *text, GError **error) {
    const char *separator = strstr(text, "://");
    size_t scheme_length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-._");
    if (scheme_length == 0 || separator != text + scheme_length) {
        g_set_error(error, ROWTAP_ERROR, ERROR_INVALID,
                    "A connection URL begins with a scheme and ://, as in sqlite://shop.db or "
                    "postgres://localhost/shop. A string of keywords, such as host=db dbname=shop, or the "
                    "path of a database file will also do.");
        return NULL;
    }
    Url *url = g_new0(Url, 1);
    url->options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    read_scheme(url, text, separator);

    const char *rest = separator + 3, *query = rest + strcspn(rest, "?"),
               *slash = find_first(rest, query, '/');
    url->rest = g_strdup(rest);
    url->location = decode(rest, query);
    /* Where paths begin with a drive, a URL has a slash before it: /C:/data/x.db. */
    if (url->location && *url->location == '/' && g_ascii_isalpha(url->location[1]) &&
        g_path_is_absolute(url->location + 1))
        memmove(url->location, url->location + 1, strlen(url->location));
    url->path = slash < query ? decode(slash + 1, query) : NULL;
    /* The last @ ends the login, so that an unescaped one in a password works. */
    const char *at = g_strrstr_len(rest, slash - rest, "@");
    if (at) {
        const char *colon = find_first(rest, at, ':');
        url->user = decode(rest, colon);
        url->password = decode(colon + 1, at);
    }
    read_host_and_port(url, at ? at + 1 : rest, slash);
    if (*query)
        read_options(url, query + 1);
    return url;
}

static void copy_option(void *name, void *value, void *options) {
    g_hash_table_insert(options, g_strdup(name), g_strdup(value));
}

Url *url_copy(const Url *url) {
    Url *copy = g_memdup2(url, sizeof *url);
    char **strings[] = {&copy->scheme, &copy->transport, &copy->rest, &copy->user,    &copy->password,
                        &copy->host,   &copy->authority, &copy->path, &copy->location};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        *strings[i] = g_strdup(*strings[i]);
    copy->options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_foreach(url->options, copy_option, copy->options);
    copy->other_names = g_strdupv(url->other_names);
    return copy;
}

void url_free(Url *url) {
    if (!url)
        return;
    char *strings[] = {url->scheme, url->transport, url->rest, url->user,    url->password,
                       url->host,   url->authority, url->path, url->location};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
    g_hash_table_unref(url->options);
    g_strfreev(url->other_names);
    g_free(url);
}

/* An @ in the path or in an option's name shows that an unescaped / or ? in the password has cut the login
 * short. It is allowed in `user@host/a@b`, where there is no password and it belongs to the
 * database's name. */
static bool has_cut_password(const Url *url) {
    const char *after_host = url->rest + strcspn(url->rest, "/?");
    const char *at = strchr(after_host, '@');
    bool has_colon = memchr(url->rest, ':', (size_t)(after_host - url->rest));
    if (!at || (!has_colon && (url->user || !url->host)))
        return false;
    const char *equals = memchr(after_host, '=', (size_t)(at - after_host));
    return !equals || !memchr(after_host, '?', (size_t)(equals - after_host));
}

/* A misplaced password would be sent as a part of some name, which servers repeat and log. */
static bool check_stray_option(const Url *url, GError **error) {
    return !secret_is_misplaced(url->rest) ||
           error_set(error, ERROR_INVALID,
                     "The connection URL has a password option within another of its parts. Write "
                     "user:password@host. Options begin with one ? and are separated by &. If the text is "
                     "a part of the password itself, write its = as %%3D.");
}

bool url_check_login(const Url *url, GError **error) {
    return check_stray_option(url, error) &&
           (!has_cut_password(url) ||
            error_set(error, ERROR_INVALID, "The connection URL has an @ after its host. " ESCAPE_ADVICE));
}

bool url_check_server(const Url *url, GError **error) {
    return url_check_login(url, error) &&
           (url->port >= 0 ||
            error_set(error, ERROR_INVALID,
                      "The connection URL's port is not a number from 1 to 65535. " ESCAPE_ADVICE));
}

/* Whether a message may quote an unknown option's name. It may not if the name could be the rest of a
 * password that an unescaped ? or & has cut, or a password that lacks its `=`. A known option after
 * a password shows that the password has ended. */
static bool may_show_name(const Url *url, const char *const *known, const char *name) {
    if (name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-. ")] || !*url_option(url, name))
        return false;
    g_auto(GStrv) pairs = g_strsplit(strchr(url->rest, '?') + 1, "&", -1);
    bool has_reached_name = false, is_in_password = false;
    for (char **pair = pairs; *pair; pair++) {
        g_autofree char *other = decode(*pair, *pair + strcspn(*pair, "="));
        has_reached_name |= g_strcmp0(other, name) == 0;
        if (has_reached_name && (is_in_password || strchr(*pair, '@')))
            return false;
        if (!has_reached_name && other)
            is_in_password = secret_is_option_name(other) ||
                             (is_in_password && url_option(url, other) && !g_strv_contains(known, other));
    }
    return !g_regex_match_simple("(password|pwd)[^_-]", name, G_REGEX_CASELESS, 0);
}

/* Of two names that are equally near, the one that was found first stays. */
static void find_nearest(const char *name, const char *const *names, const char **nearest, unsigned *least) {
    g_autofree char *wanted = g_strdelimit(g_ascii_strdown(name, -1), " -", '_');
    for (; names && *names; names++) {
        g_autofree char *candidate = g_strdelimit(g_strdup(*names), "-", '_');
        unsigned distance = fuzzy_distance(wanted, candidate, *least);
        if (distance < *least && !strchr(candidate, '*')) {
            *least = distance;
            *nearest = *names;
        }
    }
}

static bool refuse_option(const Url *url, const char *const *known, const char *name, GError **error) {
    const char *nearest = NULL;
    unsigned least = fuzzy_typo_limit(strlen(name)) + 2;
    find_nearest(name, known, &nearest, &least);
    const char *own = nearest;
    find_nearest(name, (const char *const *)url->other_names, &nearest, &least);
    bool is_shown = may_show_name(url, known, name);
    if (least == 0 && nearest != own)
        return error_set(error, ERROR_INVALID, "The option %s has a value that rowtap cannot honour.",
                         is_shown ? name : nearest);
    g_autoptr(GString) message = g_string_new("The connection URL has an unknown option");
    if (is_shown)
        g_string_append_printf(message, " \"%s\".", name);
    else
        g_string_append_printf(message,
                               ", which is not shown in case it is part of a password. " ESCAPE_ADVICE
                               " In a string of keywords, quote it.");
    if (nearest)
        g_string_append_printf(message, " Did you mean \"%s\"?", nearest);
    g_autofree char *list = g_strjoinv(", ", (GStrv)known);
    return error_set(error, ERROR_INVALID, "%s %s%s.", message->str,
                     *list ? "Known options: " : "It takes none", list);
}

bool url_check_options(const Url *url, const char *const *known, GError **error) {
    if (!check_stray_option(url, error))
        return false;
    GHashTableIter options;
    gpointer name;
    g_hash_table_iter_init(&options, url->options);
    while (g_hash_table_iter_next(&options, &name, NULL))
        if (!g_strv_contains(known, name))
            return refuse_option(url, known, name, error);
    return true;
}

const char *url_option(const Url *url, const char *name) {
    return g_hash_table_lookup(url->options, name);
}

bool url_option_flag(const Url *url, const char *name, bool *value, GError **error) {
    return setting_read_flag(name, url_option(url, name), value, error);
}

bool url_option_number(const Url *url, const char *name, guint64 maximum, guint64 *value, GError **error) {
    return setting_read_number(name, url_option(url, name), maximum, value, error);
}

char *url_write_host(const char *host) {
    return strchr(host, ':') ? g_strdup_printf("[%s]", host) : g_strdup(host);
}
