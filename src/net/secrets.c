/* Finds what must be kept out of messages. It runs at the start, on the arguments and on each
 * source's URL. */
#include "net/secrets.h"

#include "net/secret_patterns.h"

#include <string.h>

#define SOURCE_NAME "^(?:[\\w.-]+=)*(?:psql\\s+)?[\"']?"

/* These match `s://u:p@h` or `s://h?password=p`, then `u:p@h/db`, `jdbc:s:u/p@h`, `host=h password=p` and
 * `password=p`. */
#define URL_WITH_SECRET SOURCE_NAME "\\w[\\w+.:-]*://(?:\\S*@|.*" SECRET_NAME "\\s*=)"
#define LOGIN_WITHOUT_SCHEME SOURCE_NAME "[a-z_][\\w.-]*:[^\\s/\\\\]*@[\\w.-]+[:/(]"
#define LOGIN_WITH_SLASH SOURCE_NAME "jdbc:\\S*/\\S*@"
#define CONNECTION_STRING \
    SOURCE_NAME "\\w[\\w.:-]*(?: (?:id|source|catalog|mode|security(?: info)?))?=.*[;,&\\s]" SECRET_PASSWORD \
                "\\s*="
#define LONE_PASSWORD "^" SECRET_PASSWORD "=(?:[^/]*$|.*[;\\s]\\w+=)"
/* These match `PGPASSWORD=p client -h h` and `client -h h -pp`. */
#define COMMAND_AFTER_PASSWORD SOURCE_NAME "\\w*" SECRET_PASSWORD "=\\S+\\s+\\w+\\s+-"
#define COMMAND_WITH_PASSWORD "^(?=.*\\s(?:-h|--host)[\\s=]).*\\s(?-i:-p[^\\s\\d]|--password)"

bool secrets_looks_like_login(const char *text) {
    const char *pattern =
        URL_WITH_SECRET "|" LOGIN_WITHOUT_SCHEME "|" LOGIN_WITH_SLASH "|" CONNECTION_STRING "|" LONE_PASSWORD
                        "|" COMMAND_AFTER_PASSWORD "|" COMMAND_WITH_PASSWORD;
    return (strpbrk(text, "=@") || strstr(text, " -")) &&
           g_regex_match_simple(pattern, text, SECRET_REGEX_FLAGS, 0);
}

/* Adds what the pattern's first group matches, wherever it does. */
static void add_matches(GPtrArray *secrets, const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, SECRET_REGEX_FLAGS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(secrets, g_match_info_fetch(match, 1));
}

/* Adds the password of a login, `user:password@`, that stands where a path or a name belongs. */
static void add_stray_login(GPtrArray *secrets, const char *text) {
    if (text && strchr(text, '@'))
        add_matches(secrets, ":(?!//)(.+)@", text);
}

/* An option's value may be the URL or the keywords that a driver takes, with escapes of its own. */
static void add_inner_address(GPtrArray *secrets, const char *text) {
    g_autoptr(Url) url = url_parse(text, NULL);
    if (url && url->password)
        g_ptr_array_add(secrets, g_strdup(url->password));
    add_matches(secrets, SECRET_NAME "\\s*=\\s*'?([^;&\\s']+)", text);
}

void secrets_collect(const Url *url, GPtrArray *secrets) {
    if (url->password)
        g_ptr_array_add(secrets, g_strdup(url->password));
    /* A password runs on from the user's name if the colon was escaped or mistyped. */
    const char *user = url->user ? url->user : url_option(url, "user");
    const char *separator =
        user && !url->password && !url_option(url, "password") ? strpbrk(user, ":;") : NULL;
    if (separator && separator[1])
        g_ptr_array_add(secrets, g_strdup(separator + 1));
    if (!url->password || (url->path && strchr(url->path, '@')))
        add_stray_login(secrets, url->location);
    if (!strchr(url->rest, '='))
        return;
    add_matches(secrets, SECRET_NAME "\\s*=\\s*([^;&]+)", url->rest);
    GHashTableIter options;
    gpointer name, value;
    g_hash_table_iter_init(&options, url->options);
    while (g_hash_table_iter_next(&options, &name, &value)) {
        if (*(char *)value && secret_is_option_name(name))
            g_ptr_array_add(secrets, g_strdup(value));
        add_stray_login(secrets, value);
        if (g_str_equal(name, "uri"))
            add_inner_address(secrets, value);
    }
}
