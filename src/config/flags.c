/* Parses the command line with GOption, and keeps a password that was typed in the wrong place out of
 * messages. Values are declared as file names, because GOption passes those on unchanged in any locale. */
#include "config/flags.h"

#include "config/option.h"
#include "net/secrets.h"

void flags_clear(Flags *flags) {
    for (size_t i = 0; flags->options && i < OPTION_TABLE_LENGTH; i++)
        g_strfreev(flags->options[i].values);
    g_free(flags->options);
    g_strfreev(flags->connections);
    g_strfreev(flags->configs);
}

static void add_flags(GOptionContext *context, Flags *flags, GStringChunk *help_texts) {
    const GOptionEntry entries[] = {
        {"conn", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->connections,
         "A database, or env:VARIABLE that holds its URL; repeat with names for several", "[NAME=]URL"},
        {"demo", 0, 0, G_OPTION_ARG_NONE, &flags->demo, "Use the built-in sample database", NULL},
        {"config", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->configs,
         "Sources, saved queries and settings, as JSON", "FILE"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &flags->version, "Show the version", NULL},
        {0}};
    g_option_context_add_main_entries(context, entries, NULL);
    GOptionGroup *http =
        g_option_group_new("http", "HTTP Options:", "Show the options of --http", NULL, NULL);
    g_option_context_add_group(context, http);

    for (size_t i = 0; i < OPTION_TABLE_LENGTH; i++) {
        const Option *option = &OPTIONS[i];
        g_autofree char *help =
            g_strconcat(option->help, option->initial ? " (" : NULL, option->initial, ")", NULL);
        bool is_switch = option->kind == OPTION_SWITCH;
        const GOptionEntry entry[] = {
            {option->name, 0, 0, is_switch ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
             is_switch ? (void *)&flags->options[i].is_on : (void *)&flags->options[i].values,
             g_string_chunk_insert(help_texts, help), option->placeholder},
            {0}};
        g_option_group_add_entries(
            option_is_for_http(option) ? http : g_option_context_get_main_group(context), entry);
    }
}

/* The length of the flag's name that `argument` begins with. A short flag may run on into its value. */
static int flag_length(const char *argument) {
    if (argument[0] != '-')
        return 0;
    return (int)MIN(strspn(argument, SETTINGS_NAME_CHARACTERS),
                    argument[1] == '-' ? SETTINGS_LONGEST_NAME : 2);
}

/* Besides --conn, the flags that take text may hold any URL, since no message repeats their values. */
static bool may_hold_login(const char *flag) {
    g_autofree char *name = g_str_has_prefix(flag, "--") ? g_strndup(flag + 2, strcspn(flag + 2, "=")) : NULL;
    const Option *option = name ? option_find(name) : NULL;
    return option ? option->kind == OPTION_TEXT || option->kind == OPTION_TEXTS
                  : g_strcmp0(name, "conn") == 0;
}

/* A path or an operand might be quoted in a later message, or be copied into a registration. */
static bool check_no_stray_login(char *const *typed, GError **error) {
    for (char *const *at = typed + 1; *at; at++) {
        bool is_joined = flag_length(*at) && (*at)[flag_length(*at)] == '=';
        const char *flag = is_joined ? *at : at[-1], *value = is_joined ? strchr(*at, '=') + 1 : *at;
        if (secrets_looks_like_login(value) && !may_hold_login(flag))
            return error_set(
                error, ERROR_INVALID,
                "An argument%s%.*s looks like a connection URL or a password. A database is given "
                "as --conn URL, in quotes.",
                flag_length(flag) ? " after " : "", flag_length(flag), flag);
    }
    return true;
}

bool flags_parse(Flags *flags, GOptionContext *context, int *argc, char ***argv, GError **error) {
    flags->options = g_malloc0_n(OPTION_TABLE_LENGTH, sizeof *flags->options);
    g_autoptr(GStringChunk) help_texts = g_string_chunk_new(4096);
    add_flags(context, flags, help_texts);
    g_auto(GStrv) typed = g_strdupv(*argv);
    g_autoptr(GError) fault = NULL;
    bool is_parsed = g_option_context_parse(context, argc, argv, &fault);
    /* GOption quotes the whole of an unknown argument, so its message is cut after the flag's name. */
    bool is_unknown = g_error_matches(fault, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION);
    char *flag = is_unknown ? strchr(fault->message, '-') : NULL;
    if (flag)
        flag[flag_length(flag)] = '\0';
    else if (!check_no_stray_login(typed, error))
        return false;
    if (!is_parsed)
        return error_set(error, ERROR_INVALID, "%s. See --help.", fault->message);
    return !flags->configs || !flags->configs[1] ||
           error_set(error, ERROR_INVALID, "--config may be given only once.");
}

bool flags_apply(const Flags *flags, Settings *settings, GError **error) {
    for (size_t i = 0; i < OPTION_TABLE_LENGTH; i++) {
        const Option *option = &OPTIONS[i];
        char **values = flags->options[i].is_on ? (char *[]){"true", NULL} : flags->options[i].values;
        if (!values)
            continue;
        g_autofree char *label = g_strconcat("--", option->name, NULL);
        if (!option_is_of_rules(option))
            option_clear(option, settings);
        for (char **value = values; *value; value++)
            if (!option_store(option, settings, *value, label, NULL, error))
                return false;
    }
    for (size_t i = 0; i < OPTION_TABLE_LENGTH && !settings->http.address; i++)
        if (option_is_for_http(&OPTIONS[i]) && (flags->options[i].is_on || flags->options[i].values))
            return error_set(error, ERROR_INVALID, "--%s needs --http.", OPTIONS[i].name);
    return true;
}
