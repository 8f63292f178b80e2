/* Picks the command that the arguments name, or else serves MCP. It also handles Ctrl-C and the exit code. */
#include "cli/cli.h"

#include "base/thread.h"
#include "cli/command.h"
#include "cli/dollars.h"
#include "cli/sql_input.h"
#include "cli/terminal.h"
#include "config/load.h"
#include "mcp/mcp.h"
#include "os/process.h"
#include "os/stop_signal.h"
#include "os/terminal.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#define EXIT_USAGE 2
#define GRACE_MILLISECONDS 3000

static const Command *const commands[] = {
    &command_schema, &command_describe, &command_profile, &command_find,   &command_query,
    &command_export, &command_plot,     &command_check,   &command_config,
};

static const Command *find_command(const char *name) {
    for (size_t i = 0; name && i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(name, commands[i]->name))
            return commands[i];
    return NULL;
}

static bool serve(int argc, char **argv, GError **error) {
    g_autoptr(GString) summary =
        g_string_new("Gives an AI agent read-only access to databases. With no command, it "
                     "serves MCP.\n\nCommands, each with its own --help:");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        g_string_append_printf(summary, "\n  %-10s%s", commands[i]->name, commands[i]->summary);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, summary->str);
    g_autoptr(Settings) settings = settings_load(context, &argc, &argv, error);
    if (!settings)
        return false;
    if (argc > 1 && find_command(argv[1]))
        return error_set(error, ERROR_INVALID, "The command comes before the flags: rowtap %s ...", argv[1]);
    if (argc > 1)
        return error_set(error, ERROR_INVALID,
                         "That is not a command. A database is given as --conn URL. See --help.");
    return mcp_serve(settings, error);
}

typedef struct {
    const OsWakeup *signals;
    Cancel *cancel;
    atomic_bool has_ended;
} Interruption;

/* Runs on its own thread. The first signal cancels the command, which then cleans up. A second signal ends
 * the process at once. So does a command that has not ended within the grace period, as it may be stuck on a
 * pipe. */
static gpointer await_signals(gpointer data) {
    Interruption *interruption = data;
    OsWaited signal = {interruption->signals->readable, .event = OS_READABLE};
    while (os_wait(&signal, 1, -1) && !os_wakeup_reset(interruption->signals))
        continue;
    if (!os_stop_signal_was_caught())
        return NULL;
    cancel_trip(interruption->cancel, ERROR_CANCELLED, "Interrupted.");
    os_wait(&signal, 1, GRACE_MILLISECONDS);
    if (!interruption->has_ended)
        os_die_of_stop_signal();
    return NULL;
}

static bool run_until_interrupted(const Command *command, CommandCall *call, GError **error) {
    g_autoptr(Cancel) cancel = cancel_new(NULL);
    Interruption interruption = {.signals = os_stop_signal_catch(), .cancel = cancel};
    if (!interruption.signals)
        return error_set(error, ERROR_IO, "Ctrl-C cannot be caught: %s.", g_strerror(errno));
    GThread *watcher = thread_start("signals", await_signals, &interruption, error);
    if (!watcher)
        return false;
    call->cancel = cancel;
    bool is_done = command->run(call, error);
    interruption.has_ended = true;
    os_stop_signal_raise(); /* wakes the watcher */
    g_thread_join(watcher);
    return is_done;
}

static bool run_command(const Command *command, int argc, char **argv, GError **error) {
    g_auto(GStrv) typed = g_strdupv(argv);
    g_autofree char *name = g_strconcat("rowtap ", command->name, NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(command->operand);
    g_option_context_set_summary(context, command->summary);
    if (command->takes_sql)
        g_option_context_add_main_entries(context, sql_input_flags, NULL);
    if (command->flags)
        g_option_context_add_main_entries(context, command->flags, NULL);
    argc--;
    argv++;
    g_autoptr(Settings) settings = settings_load(context, &argc, &argv, error);
    if (!settings)
        return false;
    int first = argc > 1 && g_str_equal(argv[1], "--") ? 2 : 1;
    if (argc - first > (command->operand != NULL) && !command->takes_words)
        return error_set(error, ERROR_INVALID, "Too many arguments%s. See %s --help.",
                         command->takes_sql ? ": put the SQL in quotes" : "", name);
    if (settings->http.address && !settings->config_path)
        return error_set(error, ERROR_INVALID, "--http does not go with a command.");

    g_autoptr(Service) service = service_new(settings, error);
    g_autofree char *operand = first < argc ? g_strjoinv(" ", argv + first) : NULL;
    CommandCall call = {
        .settings = settings, .service = service, .operand = operand, .typed = (const char *const *)typed};
    return service && run_until_interrupted(command, &call, error) &&
           ((fflush(stdout) == 0 && !ferror(stdout)) ||
            error_set(error, ERROR_IO, "Cannot write the output: %s.", g_strerror(errno)));
}

int cli_run(int argc, char **argv) {
    os_terminal_set_up();
    os_spare_memory();
    dollars_restore(argv);
    const Command *command = find_command(argv[1]);
    g_autoptr(GError) error = NULL;
    if (cancel_set_up(&error) &&
        (command ? run_command(command, argc, argv, &error) : serve(argc, argv, &error)))
        return EXIT_SUCCESS;
    if (command && error_is(error, ERROR_IO) && os_pipe_is_broken(stdout))
        os_die_of_broken_pipe();
    g_autofree char *message = terminal_make_safe(error->message, strlen(error->message), true);
    fprintf(stderr, "%srowtap:%s %s\n", terminal_style(stderr, STYLE_BAD),
            terminal_style(stderr, STYLE_PLAIN), message);
    if (command && os_stop_signal_was_caught())
        os_die_of_stop_signal();
    return error_is(error, ERROR_INVALID) ? EXIT_USAGE : EXIT_FAILURE;
}
