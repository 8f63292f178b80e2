/* Lists the plain settings, and parses their values: numbers, sizes, seconds and paths. */
#include "config/option.h"

#include "net/secrets.h"

#include <string.h>

#define AT(field) offsetof(Settings, field)
#define MAX_COUNT 100000
#define MAX_SECONDS 1e7

const Option OPTIONS[] = {
    {"allow-dir", AT(allowed_folders), OPTION_PATHS, false, NULL, "DIR",
     "A folder for SQL files, data files and exports; may be repeated"},
    {"csv-token-threshold", AT(csv_token_threshold), OPTION_NUMBER, false, NULL, "N",
     "Count the tokens of CSV exports, and warn from N on"},
    {"ssh", AT(ssh), OPTION_TEXT, false, NULL, "[USER@]HOST[:PORT]",
     "Reach the databases through this bastion"},
    {"hide", AT(rules.hide), OPTION_TEXTS, false, NULL, "RULE",
     "Hide a TABLE or a TABLE.COLUMN; may be repeated"},
    {"mask", AT(rules.mask), OPTION_TEXTS, false, NULL, "RULE",
     "Give pseudonyms for a TABLE.COLUMN; may be repeated"},
    {"query-timeout", AT(query_timeout), OPTION_SECONDS, true, "55", "S",
     "Seconds that an inline query may run"},
    {"max-reply-tokens", AT(max_reply_tokens), OPTION_NUMBER, false, NULL, "N",
     "Fit replies into N tokens; 0 is no limit (by host, else 25000)"},
    {"background-after", AT(background_after), OPTION_SECONDS, false, NULL, "S",
     "Turn an export into a job after S seconds; 0 is never (by host)"},
    {"max-export-size", AT(max_export_bytes), OPTION_BYTES, true, "100GiB", "SIZE", "The largest export"},
    {"max-connections", AT(max_connections), OPTION_COUNT, true, "8", "N", "Connections to each source"},
    {"max-readers", AT(max_readers), OPTION_COUNT, false, NULL, "N",
     "Connections that one export may read through; 1 turns split reads off"},
    {"no-files", AT(no_files), OPTION_SWITCH, false, NULL, NULL, "Leave out the source `files`"},
    {"files-memory", AT(files_memory), OPTION_BYTES, true, "256MiB", "SIZE",
     "The memory of one query on files, beyond which it uses the disk"},
    {"saved-queries-only", AT(saved_queries_only), OPTION_SWITCH, false, NULL, NULL,
     "Serve only the config file's saved queries"},
    {"audit-log", AT(audit_log), OPTION_PATH, false, NULL, "FILE",
     "Append a JSON line for each call; - is standard error"},
    {"env-file", AT(env_files), OPTION_PATHS, false, NULL, "FILE",
     "Read variables, such as DATABASE_URL, from a .env file; may be repeated"},

    {"http", AT(http.address), OPTION_TEXT, false, NULL, "[HOST:]PORT",
     "Serve Streamable HTTP at /mcp in place of stdio"},
    {"public-url", AT(http.public_url), OPTION_TEXT, false, NULL, "URL", "Where callers reach this server"},
    {"allow-host", AT(http.allowed_hosts), OPTION_TEXTS, false, NULL, "NAME",
     "A further name for the Host header; may be repeated"},
    {"allow-origin", AT(http.allowed_origins), OPTION_TEXTS, false, NULL, "ORIGIN",
     "A web origin that may call; may be repeated"},
    {"tls-cert", AT(http.tls_certificate), OPTION_PATH, false, NULL, "FILE", "The certificate chain, as PEM"},
    {"tls-key", AT(http.tls_key), OPTION_PATH, false, NULL, "FILE", "Its private key, as PEM"},
    {"allow-plain-http", AT(http.allow_plain), OPTION_SWITCH, false, NULL, NULL,
     "Serve beyond loopback without TLS"},
    {"no-auth", AT(http.no_auth), OPTION_SWITCH, false, NULL, NULL, "Ask for no token; on loopback only"},
    {"oauth-issuer", AT(http.oauth_issuer), OPTION_TEXT, false, NULL, "URL", "Accept this issuer's JWTs"},
    {"oauth-audience", AT(http.oauth_audience), OPTION_TEXT, false, NULL, "TEXT",
     "The audience that a JWT must name, if not the URL of /mcp"},
    {"oauth-jwks-url", AT(http.oauth_keys_url), OPTION_TEXT, false, NULL, "URL",
     "The issuer's keys, if its metadata does not name them"},
    {"oauth-scope", AT(http.oauth_scope), OPTION_TEXT, false, NULL, "SCOPE", "A scope that a JWT must hold"},
    {"oauth-source", AT(http.oauth_sources), OPTION_TEXTS, false, NULL, "NAME",
     "Limit OAuth callers to this source; may be repeated"},
    {"export-quota", AT(http.export_quota), OPTION_BYTES, true, "10GiB", "SIZE",
     "What each caller may keep in its export folder"},
    {"max-clients", AT(http.max_clients), OPTION_COUNT, true, "1000", "N", "Open client connections"},
    {"max-caller-requests", AT(http.max_caller_requests), OPTION_COUNT, true, "256", "N",
     "Requests that one caller may have under way"},
    {"client-timeout", AT(http.client_timeout), OPTION_SECONDS, true, "30", "S",
     "Seconds to send a request, or to stay silent"},
    {"drain-timeout", AT(http.drain_timeout), OPTION_SECONDS, false, "10", "S",
     "Seconds for running calls to finish after SIGTERM"},
};
const size_t OPTION_TABLE_LENGTH = G_N_ELEMENTS(OPTIONS);

const Option SOURCE_OPTIONS[] = {
    {"url", offsetof(SourceSetting, url), .kind = OPTION_TEXT},
    {"password-command", offsetof(SourceSetting, password_command), .kind = OPTION_COMMAND},
    {"ssh", offsetof(SourceSetting, ssh), .kind = OPTION_TEXT},
    {"description", offsetof(SourceSetting, description), .kind = OPTION_TEXT},
    {"databases", offsetof(SourceSetting, databases), .kind = OPTION_TEXTS},
    {"notes", offsetof(SourceSetting, notes), .kind = OPTION_NAMED},
    {"hide", offsetof(SourceSetting, rules.hide), .kind = OPTION_TEXTS},
    {"mask", offsetof(SourceSetting, rules.mask), .kind = OPTION_TEXTS},
};
const size_t SOURCE_OPTION_TABLE_LENGTH = G_N_ELEMENTS(SOURCE_OPTIONS);

static const Option *find_in(const Option *options, size_t count, const char *key) {
    g_autofree char *name = g_strdelimit(g_strdup(key), "_", '-');
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(options[i].name, name))
            return &options[i];
    return NULL;
}

const Option *option_find(const char *key) {
    return find_in(OPTIONS, OPTION_TABLE_LENGTH, key);
}

const Option *option_find_of_source(const char *key) {
    return find_in(SOURCE_OPTIONS, SOURCE_OPTION_TABLE_LENGTH, key);
}

bool option_is_list(const Option *option) {
    return option->kind == OPTION_TEXTS || option->kind == OPTION_PATHS || option->kind == OPTION_COMMAND;
}

/* HttpSettings comes last in Settings, and begins with the address that --http itself sets. */
bool option_is_for_http(const Option *option) {
    return option->offset > AT(http.address);
}

bool option_is_of_rules(const Option *option) {
    return g_str_equal(option->name, "hide") || g_str_equal(option->name, "mask");
}

char *option_resolve_path(const char *path, const char *folder) {
    if (path[0] == '~' && (!path[1] || G_IS_DIR_SEPARATOR(path[1])))
        return g_build_filename(g_get_home_dir(), path + 1, NULL);
    if (g_path_is_absolute(path))
        return g_strdup(path);
    g_autofree char *start = folder ? g_strdup(folder) : g_get_current_dir();
    return g_build_filename(start, path, NULL);
}

/* Reads digits with an optional fraction, and gives what follows them; NULL if there are none. */
static const char *read_decimal(const char *text, double *value) {
    char *end = NULL;
    *value = g_ascii_strtod(text, &end);
    return end > text && end == text + strspn(text, "0123456789.") ? end : NULL;
}

static bool read_bytes(const char *text, uint64_t *bytes) {
    static const struct {
        const char *name;
        double size;
    } UNITS[] = {{"", 1},       {"B", 1},        {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
                 {"TB", 1e12},  {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40},
                 {"K", 0x1p10}, {"M", 0x1p20},   {"G", 0x1p30},   {"T", 0x1p40}};
    double amount = 0;
    const char *unit = read_decimal(text, &amount);
    for (size_t i = 0; unit && i < G_N_ELEMENTS(UNITS); i++) {
        double size = amount * UNITS[i].size;
        if (g_ascii_strcasecmp(unit + strspn(unit, " "), UNITS[i].name) == 0 && size >= 1 && size < 0x1p63) {
            *bytes = (uint64_t)size;
            return true;
        }
    }
    return false;
}

static bool store_seconds(const Option *option, double *field, const char *text, const char *label,
                          GError **error) {
    const char *rest = read_decimal(text, field);
    if (!rest || *rest || *field > MAX_SECONDS || (option->must_be_positive && *field == 0))
        return error_set(error, ERROR_INVALID, "%s must be a number of seconds%s, up to %.0f.", label,
                         option->must_be_positive ? " above 0" : "", MAX_SECONDS);
    return true;
}

static bool store_whole(const Option *option, void *field, const char *text, const char *label,
                        GError **error) {
    guint64 value = 0, maximum = option->kind == OPTION_COUNT ? MAX_COUNT : G_MAXINT64;
    if (!g_ascii_string_to_unsigned(text, 10, option->must_be_positive, maximum, &value, NULL))
        return error_set(error, ERROR_INVALID, "%s must be a whole number from %d to %" G_GUINT64_FORMAT ".",
                         label, option->must_be_positive, maximum);
    if (option->kind == OPTION_COUNT)
        *(unsigned *)field = (unsigned)value;
    else
        *(uint64_t *)field = value;
    return true;
}

static void store_text(const Option *option, void *field, const char *text, const char *folder) {
    bool is_path = option->kind == OPTION_PATHS || (option->kind == OPTION_PATH && !g_str_equal(text, "-"));
    char *value = is_path ? option_resolve_path(text, folder) : g_strdup(text);
    if (!option_is_list(option)) {
        g_free(*(char **)field);
        *(char **)field = value;
        return;
    }
    GStrv *list = field;
    size_t count = *list ? g_strv_length(*list) : 0;
    *list = g_renew(char *, *list, count + 2);
    (*list)[count] = value;
    (*list)[count + 1] = NULL;
}

bool option_store(const Option *option, void *holder, const char *text, const char *label, const char *folder,
                  GError **error) {
    void *field = G_STRUCT_MEMBER_P(holder, option->offset);
    switch (option->kind) {
    case OPTION_SWITCH:
        *(bool *)field = g_str_equal(text, "true");
        return *(bool *)field || g_str_equal(text, "false") ||
               error_set(error, ERROR_INVALID, "%s must be true or false.", label);
    case OPTION_COUNT:
    case OPTION_NUMBER:
        return store_whole(option, field, text, label, error);
    case OPTION_BYTES:
        return read_bytes(text, field) ||
               error_set(error, ERROR_INVALID, "%s must be a size above 0, such as 500MB or 2GiB.", label);
    case OPTION_SECONDS:
        return store_seconds(option, field, text, label, error);
    default:
        if (!*text)
            return error_set(error, ERROR_INVALID, "%s is empty.", label);
        if ((option->kind == OPTION_PATH || option->kind == OPTION_PATHS) && secrets_looks_like_login(text))
            return error_set(error, ERROR_INVALID, "%s must be a path, not a connection URL.", label);
        if (option_is_of_rules(option) && secrets_looks_like_login(text)) /* later messages quote a rule */
            return error_set(error, ERROR_INVALID, "%s must be a rule, not a connection URL.", label);
        store_text(option, field, text, folder);
        return true;
    }
}

void option_clear(const Option *option, void *holder) {
    void *field = G_STRUCT_MEMBER_P(holder, option->offset);
    if (option_is_list(option))
        g_clear_pointer((GStrv *)field, g_strfreev);
    else if (option->kind == OPTION_NAMED)
        g_clear_pointer((GHashTable **)field, g_hash_table_unref);
    else if (option->kind == OPTION_TEXT || option->kind == OPTION_PATH)
        g_clear_pointer((char **)field, g_free);
}
