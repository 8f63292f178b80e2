/* The `plot` command draws a query as a chart in an HTML file, and prints the file's path. */
#include "chart/chart.h"
#include "cli/call_arguments.h"
#include "cli/sql_input.h"
#include "cli/terminal.h"
#include "data/json_value.h"
#include "service/direct.h"

static char *kind, *x, *series, *title, *output;
static GStrv y;

static bool add_flags(json_t *arguments, GError **error) {
    return call_arguments_add(arguments, "kind", kind ? kind : "bar", error) &&
           call_arguments_add(arguments, "x", x, error) &&
           call_arguments_add_list(arguments, "y", y, error) &&
           call_arguments_add(arguments, "series", series, error) &&
           call_arguments_add(arguments, "title", title, error) &&
           call_arguments_add(arguments, "output_path", output, error);
}

static bool run(const CommandCall *call, GError **error) {
    if (json_object_get(call->settings->saved_queries, "plot"))
        return error_set(error, ERROR_INVALID, "A saved query is named `plot`. Rename it to draw charts.");
    if (!x)
        return error_set(error, ERROR_INVALID, "Name the columns to draw with -x COLUMN and -y COLUMN.");
    g_autoptr(json_t) arguments = sql_input_arguments(call, error);
    if (!arguments || !add_flags(arguments, error))
        return false;
    g_auto(ToolResult) result = {0};
    if (!service_call_for_person(call->service, (Call){.cancel = call->cancel}, "plot", arguments, &result,
                                 error))
        return false;
    g_autoptr(json_t) outcome = json_loadb(result.structured.data, result.structured.length, 0, NULL);
    const char *path = json_value_string(outcome, "path");
    g_autofree char *safe = terminal_make_safe(path, strlen(path), false);
    puts(safe);
    terminal_print_receipt(outcome);
    return true;
}

const Command command_plot = {
    .name = "plot",
    .operand = "SQL -x COLUMN -y COLUMN",
    .summary = "Draw a query as a chart in an HTML file.",
    .flags =
        (const GOptionEntry[]){
            {"kind", 'k', 0, G_OPTION_ARG_FILENAME, &kind, "One of " CHART_KINDS " (bar)", "KIND"},
            {"x", 'x', 0, G_OPTION_ARG_FILENAME, &x, "The column along the x axis", "COLUMN"},
            {"y", 'y', 0, G_OPTION_ARG_FILENAME_ARRAY, &y, "A column of numbers; may be repeated", "COLUMN"},
            {"series", 0, 0, G_OPTION_ARG_FILENAME, &series, "Draw a series for each of its values",
             "COLUMN"},
            {"title", 0, 0, G_OPTION_ARG_FILENAME, &title, "The heading", "TEXT"},
            {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Ends in .html (named after the title)",
             "FILE"},
            {0},
        },
    .takes_sql = true,
    .run = run,
};
