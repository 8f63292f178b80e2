/* The `query` command prints a result as a table, or streams it as Markdown, CSV, TSV or JSON Lines. */
#include "cli/sql_input.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "data/json_value.h"
#include "export/export.h"
#include "os/terminal.h"
#include "service/direct.h"
#include "tools/common/bound_sql.h"
#include "tools/common/reply.h"

static char *format_name;
static gint64 max_rows = G_MININT64; /* until it is given */

typedef struct {
    Table *table;
    gint64 rows; /* counts one past the limit */
} TableFilling;

static bool fill_table(ResultStream *stream, void *data, GError **error) {
    TableFilling *filling = data;
    const Schema *schema = result_stream_schema(stream);
    for (size_t i = 0; i < schema->count; i++)
        table_add_column(filling->table, schema->fields[i].name);
    g_autoptr(Batch) batch = batch_new(schema, (size_t)max_rows + 1);
    for (Fetch fetch = FETCH_MORE; fetch == FETCH_MORE && filling->rows <= max_rows && !ferror(stdout);) {
        fetch = result_stream_fetch(stream, batch, error);
        if (fetch == FETCH_FAILED)
            return false;
        for (size_t row = 0; row < batch->rows && filling->rows++ < max_rows; row++)
            table_add_row(filling->table, batch, row);
    }
    return true;
}

static bool print_table(Source *source, const SqlText *sql, TableForm style, const Access *access,
                        GError **error) {
    uint64_t wanted = max_rows == G_MAXINT64 ? 0 : (uint64_t)max_rows + 1;
    g_autoptr(Table) table = table_new(style);
    TableFilling filling = {table, 0};
    if (!source_read_with(source, sql, wanted, fill_table, &filling, access, error))
        return false;
    gint64 rows = filling.rows;
    const char *cut = table_print(table) ? "; … marks a cut value, which --format csv shows whole" : "";
    if (rows > max_rows)
        printf("%s(the first %" G_GINT64_FORMAT " rows; for more, raise --max-rows or use rowtap export%s)\n",
               style == TABLE_MARKDOWN ? "\n" : "", max_rows, cut);
    else if (style != TABLE_MARKDOWN)
        printf("(%" G_GINT64_FORMAT " row%s%s)\n", rows, rows == 1 ? "" : "s", cut);
    return true;
}

static bool print_text(const CommandCall *call, Source *source, const SqlText *sql, const char *name,
                       const Access *access, GError **error) {
    const Format *const *format = formats;
    while (*format && !((*format)->is_text && g_ascii_strcasecmp(name, (*format)->name) == 0))
        format++;
    if (!*format)
        return error_set(
            error, ERROR_INVALID,
            "--format must be table, markdown, csv, tsv or jsonl. For others, use rowtap export.");
    ExportRequest request = {.source = source,
                             .sql = *sql,
                             .format = *format,
                             .descriptor = fileno(stdout),
                             .max_readers = call->settings->max_readers,
                             .access = access};
    g_autoptr(ExportResult) result = export_run(&request, error);
    return result != NULL;
}

static bool run(const CommandCall *call, GError **error) {
    const char *name = format_name ? format_name : os_is_terminal(stdout) ? "table" : "csv";
    bool is_markdown = g_ascii_strcasecmp(name, "markdown") == 0;
    bool is_table = is_markdown || g_ascii_strcasecmp(name, "table") == 0;
    if (max_rows == G_MININT64)
        max_rows = is_markdown ? G_MAXINT64 : 1000;
    else if (!is_table)
        return error_set(error, ERROR_INVALID,
                         "--max-rows is for --format table or markdown. Other formats give every row.");
    else if (max_rows < 1 || max_rows > G_MAXINT32)
        return error_set(error, ERROR_INVALID, "--max-rows must be from 1 to %d.", G_MAXINT32);
    g_autoptr(json_t) arguments = sql_input_arguments(call, error);
    g_auto(BoundSql) bound = {0};
    if (!arguments || !bound_sql_of_arguments(&bound, arguments, error))
        return false;
    g_auto(Access) access = {0};
    Call reading = {.caller = &CALLER_PERSON, .cancel = call->cancel};
    Source *source = service_begin_read(call->service, &reading, arguments, &access, error);
    if (!source)
        return false;
    if (is_table ? !print_table(source, &bound.sql, is_markdown ? TABLE_MARKDOWN : TABLE_CUT, &access, error)
                 : !print_text(call, source, &bound.sql, name, &access, error)) {
        service_suggest_names(call->service, source, &bound.sql, &access, *error);
        receipt_add_bill_to_error(access.receipt, *error);
        return false;
    }
    json_auto_t *receipt = reply_describe_receipt(access.receipt);
    terminal_print_receipt(receipt);
    return true;
}

const Command command_query = {
    .name = "query",
    .operand = "SQL",
    .summary = "Print a query's result: a table on a terminal, CSV into a pipe.",
    .flags =
        (const GOptionEntry[]){
            {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "table, markdown, csv, tsv or jsonl",
             "NAME"},
            {"max-rows", 0, 0, G_OPTION_ARG_INT64, &max_rows, "The rows that a table shows (1000)", "N"},
            {0},
        },
    .takes_sql = true,
    .run = run,
};
