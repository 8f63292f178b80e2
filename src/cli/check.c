/* The `check` command connects to each source, and says what is wrong and how to mend it. */
#include "catalog/privacy/rule_review.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "driver/pasted/pasted.h"
#include "driver/registry.h"
#include "os/socket.h"
#include "service/direct.h"

#define PATIENCE_SECONDS 20

static void G_GNUC_PRINTF(3, 4) report(Style style, const char *label, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *safe = terminal_make_safe(text, strlen(text), true);
    g_auto(GStrv) lines = g_strsplit(safe, "\n", -1);
    for (char **line = lines; *line; line++)
        printf("  %s%-8s%s%s\n", terminal_style(stdout, style), line == lines ? label : "",
               terminal_style(stdout, STYLE_PLAIN), *line);
}

/* Drivers report an unknown name and a closed port alike, as a failure to connect. */
static bool has_unknown_host(const char *url_text) {
    g_autoptr(Url) url = url_text ? url_parse(url_text, NULL) : NULL;
    const char *host = url && pasted_respell(url, NULL) ? url_option(url, "host") ?: url->host : NULL;
    if (!host || strpbrk(host, "/,\\"))
        return false;
    const char *fault = NULL;
    g_autofree char *address = os_address_resolve(host, &fault);
    return !address;
}

static const char *advise(const GError *error, const SourceSetting *setting, const Target *target) {
    if (target->file)
        return "Check that the path names a database file that this user may read.";
    switch ((ErrorKind)error->code) {
    case ERROR_AUTHENTICATION:
        return "Check the user name and the password. In a URL, write @ / ? # % in either as %40 %2F %3F %23 "
               "%25.";
    case ERROR_TLS:
        return "Check that the server speaks TLS on this port and that its certificate names this host. If "
               "your own authority signed it, name that authority's certificate in the URL.";
    case ERROR_DIALLING:
        return "The database itself was not asked.";
    case ERROR_TIMEOUT:
        return "Check that no firewall or VPN stands between this machine and the host's port.";
    case ERROR_CONNECTION:
        return !setting->ssh && !target->chooses_host && has_unknown_host(setting->url)
                   ? "The host's name does not resolve. Check its spelling, and any VPN that it needs."
                   : "Check the host and the port, that the server runs and listens there, and the "
                     "database's name.";
    default:
        return "Check the database's name, and that the login may read its catalog.";
    }
}

/* With rules, this also shows whether they can be kept on the server. */
static bool suggest_rules(Source *source, const char *database, const Access *access, GError **error) {
    g_autofree char *rules =
        rule_review_suggest(source, database, access, source_rules(source) ? error : NULL);
    if (rules && *rules)
        report(STYLE_PLAIN, "note",
               "Some columns look secret or personal by their names. Rules for this source:\n%s", rules);
    return rules || !source_rules(source);
}

static void review_rules(const CommandCall *call) {
    g_auto(Access) access = access_begin(NULL, call->cancel);
    g_autoptr(GPtrArray) doubts = service_review_rules(call->service, &access);
    if (doubts->len)
        printf("%sRules%s\n", terminal_style(stdout, STYLE_BOLD), terminal_style(stdout, STYLE_PLAIN));
    for (guint i = 0; i < doubts->len; i++)
        report(STYLE_DOUBTFUL, "warning", "%s", (const char *)doubts->pdata[i]);
}

static bool examine(Source *source, const Access *access, GError **error) {
    gint64 started = g_get_monotonic_time();
    g_autoptr(Rows) names = source_browse(source, CATALOG_DEFAULT_DATABASE, NULL, NULL, access, error);
    if (!names)
        return false;
    report(STYLE_GOOD, "ok", "Connected in %" G_GINT64_FORMAT " ms.",
           (g_get_monotonic_time() - started) / 1000);

    const char *database = rows_text(names, 0, 0);
    g_autoptr(Rows) tables =
        database ? source_browse(source, CATALOG_TABLES, database, NULL, access, error) : NULL;
    if (database && !tables)
        return false;
    if (!database)
        report(STYLE_DOUBTFUL, "warning", "There is no default database, so calls must name one.");
    else if (rows_count(tables) == 0)
        report(STYLE_DOUBTFUL, "warning",
               "The login sees no table in \"%s\". If there are some, check its grants.", database);
    else
        report(STYLE_GOOD, "ok", "Tables in \"%s\": %zu.", database, rows_count(tables));

    g_autoptr(GError) fault = NULL;
    g_autoptr(Rows) privileges = source_browse(source, CATALOG_PRIVILEGES, database, NULL, access, &fault);
    if (!privileges)
        report(STYLE_DOUBTFUL, "warning", "The login's rights could not be read: %s", fault->message);
    for (size_t i = 0; privileges && i < rows_count(privileges); i++)
        report(STYLE_DOUBTFUL, "warning", "The login %s.", rows_text(privileges, i, 0));
    if (source_has_one_layer(source))
        report(STYLE_DOUBTFUL, "warning",
               "This source has only one read-only layer, rowtap's check of the SQL: its sessions are not "
               "read-only. The login is the second layer, with its grants.");
    if (source_has_one_layer(source) || (privileges && rows_count(privileges)))
        report(STYLE_PLAIN, "",
               "A login that can only read is the best guard: the manual's guarantees.md has the GRANTs.");
    return !database || !source_target(source)->keeps_rules || suggest_rules(source, database, access, error);
}

/* Nobody asked for the built-in source, so nothing about it is a failure. */
static bool examine_built_in(Source *source, const Access *access) {
    g_autoptr(GError) fault = NULL;
    bool has_library = source_target(source)->check_library(&fault);
    g_autoptr(Rows) names =
        has_library ? source_browse(source, CATALOG_DEFAULT_DATABASE, NULL, NULL, access, &fault) : NULL;
    g_autoptr(Rows) tables =
        names ? source_browse(source, CATALOG_TABLES, rows_text(names, 0, 0), NULL, access, &fault) : NULL;
    if (tables)
        report(STYLE_GOOD, "ok", "Data files that an agent can read: %zu.", rows_count(tables));
    else
        report(STYLE_DOUBTFUL, "warning", "%s", fault->message);
    return true;
}

static bool check_source(const CommandCall *call, const SourceSetting *setting) {
    Source *source = service_source(call->service, setting->name, NULL);
    const Target *target = source_target(source);
    printf("%s%s%s: %s\n", terminal_style(stdout, STYLE_BOLD), setting->name,
           terminal_style(stdout, STYLE_PLAIN), target->title);
    fflush(stdout);
    g_auto(Access) access = {0};
    service_begin_read(call->service, &(Call){.caller = &(Caller){0}, .cancel = call->cancel}, NULL, &access,
                       NULL);
    unsigned seconds = PATIENCE_SECONDS + target->waking_seconds;
    g_autofree char *silence = g_strdup_printf("No answer came in %u seconds.", seconds);
    cancel_after(access.cancel, seconds, silence);
    g_autoptr(GError) error = NULL;
    if (setting->is_built_in)
        return examine_built_in(source, &access);
    if ((!target->check_library || target->check_library(&error)) && examine(source, &access, &error))
        return true;
    if (error_is(error, ERROR_CANCELLED))
        return false;
    report(STYLE_BAD, "failed", "%s\n%s", error->message, advise(error, setting, target));
    if (!setting->url)
        report(STYLE_PLAIN, "",
               "With no --conn, the source comes from the %s* variables. To try rowtap, add --demo.",
               registry_default_variables());
    return false;
}

static bool run(const CommandCall *call, GError **error) {
    const GPtrArray *sources = call->settings->sources;
    unsigned failures = 0;
    for (guint i = 0; i < sources->len && !cancel_is_tripped(call->cancel); i++)
        failures += !check_source(call, sources->pdata[i]);
    if (failures == 0)
        review_rules(call);
    fflush(stdout);
    return cancel_check(call->cancel, error) &&
           (failures == 0 || error_set(error, ERROR_CONNECTION, "%u of %u sources failed.", failures,
                                       settings_configured_sources(call->settings)));
}

const Command command_check = {
    .name = "check",
    .summary = "Connect to each source, and say what is wrong and how to mend it.",
    .run = run,
};
