/* The `export` command writes a result to a file, and shows its progress on a terminal. */
#include "cli/call_arguments.h"
#include "cli/sql_input.h"
#include "cli/terminal.h"
#include "data/json_value.h"
#include "service/direct.h"

#define PROGRESS_INTERVAL (G_USEC_PER_SEC / 10)
#define CLEAR_LINE "\r\033[K"

static char *output, *compression;
static gint64 batch_size = G_MININT64;
static gboolean is_quiet;

typedef struct {
    gint64 started, shown;
} ProgressLine;

static void print_counts(const ProgressLine *progress, uint64_t rows, uint64_t bytes) {
    g_autofree char *size = g_format_size(bytes);
    fprintf(stderr, "%" G_GUINT64_FORMAT " row%s, %s, %.1f s", rows, rows == 1 ? "" : "s", size,
            (double)(g_get_monotonic_time() - progress->started) / G_USEC_PER_SEC);
}

static void show_progress(void *data, uint64_t rows, uint64_t bytes) {
    ProgressLine *progress = data;
    gint64 now = g_get_monotonic_time();
    if (now - progress->shown < PROGRESS_INTERVAL)
        return;
    progress->shown = now;
    fputs(CLEAR_LINE, stderr);
    print_counts(progress, rows, bytes);
}

static void print_outcome(const ProgressLine *progress, const ToolResult *result) {
    g_autoptr(json_t) outcome = json_loadb(result->structured.data, result->structured.length, 0, NULL);
    json_t *tokens = json_object_get(outcome, "tokens");
    if (!is_quiet) {
        print_counts(progress, result->rows, (uint64_t)json_integer_value(json_object_get(outcome, "bytes")));
        if (tokens)
            fprintf(stderr, ", %lld tokens", json_integer_value(tokens));
        terminal_print_line(": ", json_value_string(outcome, "path"));
    }
    terminal_print_receipt(outcome);
}

static bool run(const CommandCall *call, GError **error) {
    if (!output || g_str_equal(output, "-"))
        return error_set(error, ERROR_INVALID,
                         "Name the file to write with -o FILE. For a pipe, use rowtap query.");
    g_autoptr(json_t) arguments = sql_input_arguments(call, error);
    if (!arguments || !call_arguments_add(arguments, "output_path", output, error) ||
        !call_arguments_add(arguments, "compression", compression, error))
        return false;
    if (batch_size != G_MININT64)
        json_object_set_new(arguments, "batch_size", json_integer(batch_size));

    ProgressLine progress = {.started = g_get_monotonic_time()};
    progress.shown = progress.started;
    Call tool_call = {.cancel = call->cancel,
                      .progress = !is_quiet && terminal_is_capable(stderr) ? show_progress : NULL,
                      .progress_data = &progress};
    g_auto(ToolResult) result = {0};
    bool is_done = service_call_for_person(call->service, tool_call, "run_sql", arguments, &result, error);
    if (progress.shown != progress.started)
        fputs(CLEAR_LINE, stderr);
    if (is_done)
        print_outcome(&progress, &result);
    return is_done;
}

const Command command_export = {
    .name = "export",
    .operand = "SQL -o FILE",
    .summary = "Stream a query's whole result to a file.",
    .flags =
        (const GOptionEntry[]){
            {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
             "Ends in .csv, .tsv or .jsonl (each may add .gz or .zst), .parquet or .xlsx", "FILE"},
            {"compression", 0, 0, G_OPTION_ARG_FILENAME, &compression,
             "Parquet's codec: snappy, zstd, gzip or none", "NAME"},
            {"batch-size", 0, 0, G_OPTION_ARG_INT64, &batch_size, "Rows in a Parquet row group (100000)",
             "N"},
            {"quiet", 'q', 0, G_OPTION_ARG_NONE, &is_quiet, "Show no progress and no summary", NULL},
            {0},
        },
    .takes_sql = true,
    .run = run,
};
