/* Implements plot, which draws a query as a chart in an HTML file. The model gets only a few figures. */
#include "base/memory.h"
#include "catalog/suggest.h"
#include "chart/chart.h"
#include "chart/page.h"
#include "export/output.h"
#include "source/result_stream.h"
#include "tools/common/bound_sql.h"
#include "tools/tool.h"

#define COPIES_OF_A_CHART 6 /* its rows, its JSON and the page or the reply, with room for each to grow */
#define NAME_BYTES 60
#define NAME_DIGEST_DIGITS 8

/* An allowed folder is often a project, whose own pages an agent must not replace. */
static bool may_replace(const Invocation *invocation, const char *path) {
    return invocation->call->caller->is_unconfined || chart_page_is_at(path);
}

static char *admit_path(const Invocation *invocation, const char *given, GError **error) {
    g_autofree char *path =
        folders_admit(invocation->workspace->folders, invocation->call->caller, given, error);
    if (!path)
        return NULL;
    g_autofree char *lower = g_ascii_strdown(path, -1);
    if (!g_str_has_suffix(lower, ".html") && !g_str_has_suffix(lower, ".htm"))
        g_set_error(error, ROWTAP_ERROR, ERROR_REFUSED,
                    "The output path's extension must be .html. The page has a button that saves an image.");
    else if (g_file_test(path, G_FILE_TEST_EXISTS) && !may_replace(invocation, path))
        g_set_error(error, ROWTAP_ERROR, ERROR_REFUSED,
                    "`%s` exists, and only a chart may be replaced. Choose another name.", given);
    else if (output_check(path, error))
        return g_steal_pointer(&path);
    return NULL;
}

/* The title's words and a digest of the chart, so that no other chart is replaced. */
static char *make_name(const Chart *chart, const Buffer *json) {
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = chart_title(chart); *at && name->len < NAME_BYTES; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_isalnum(character) || g_unichar_ismark(character))
            g_string_append_unichar(name, g_unichar_tolower(character));
        else if (name->len && !g_str_has_suffix(name->str, "-"))
            g_string_append_c(name, '-');
    }
    g_autofree char *digest =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, json->data, (gssize)json->length);
    return g_strdup_printf("%s%s%.*s.html", name->len ? name->str : "chart",
                           g_str_has_suffix(name->str, "-") ? "" : "-", NAME_DIGEST_DIGITS, digest);
}

typedef struct {
    Chart *chart;
    ToolResult *result;
} Plotting;

static bool read_rows(ResultStream *stream, void *data, GError **error) {
    Chart *chart = ((Plotting *)data)->chart;
    ToolResult *result = ((Plotting *)data)->result;
    if (!chart_begin(chart, result_stream_schema(stream), error))
        return false;
    g_autoptr(Batch) batch = batch_new(result_stream_schema(stream), chart_most_rows(chart) + 1);
    batch->row_bytes_limit = 4 * LIMIT_REPLY_BYTES;
    for (Fetch fetch = FETCH_MORE; fetch == FETCH_MORE;) {
        fetch = result_stream_fetch(stream, batch, error);
        size_t size = chart_size(chart);
        if (fetch == FETCH_FAILED || !chart_add(chart, batch, error))
            return false;
        size_t growth = COPIES_OF_A_CHART * (chart_size(chart) - size);
        if (!memory_claim(growth, error))
            return false;
        result->claimed += growth;
        result->rows += batch->rows;
    }
    return true;
}

static bool run_query(const Invocation *invocation, Chart *chart, GError **error) {
    invocation->result->sql = g_strdup(json_value_string(invocation->arguments, "query"));
    g_auto(BoundSql) bound = {0};
    if (!bound_sql_of_arguments(&bound, invocation->arguments, error))
        return false;
    if (source_read_with(resolver_source(invocation->resolver), &bound.sql, chart_most_rows(chart) + 1,
                         read_rows, &(Plotting){chart, invocation->result}, invocation->access, error))
        return true;
    suggest_names(invocation->resolver, &bound.sql, invocation->access, *error);
    return false;
}

static bool write_page(const Invocation *invocation, const char *path, const Buffer *json, bool *has_replaced,
                       GError **error) {
    g_auto(Buffer) page = {0};
    chart_page_append(&page, json);
    if (!export_check_size(page.length, invocation->workspace->settings->max_export_bytes, error))
        return false;
    const Caller *caller = invocation->call->caller;
    QuotaClaim *claim =
        caller->quota ? quota_claim_begin(invocation->workspace->quotas, caller->folder, caller->quota, path)
                      : NULL;
    bool is_admitted =
        folders_check_unmoved(path, error) && (!claim || quota_claim_resize(claim, page.length, error));
    g_autoptr(Output) output = is_admitted ? output_open(path, true, error) : NULL;
    bool is_written = output && output_write(output, page.data, page.length, error) &&
                      output_finish(output, error) && cancel_check(invocation->access->cancel, error) &&
                      folders_check_unmoved(path, error) &&
                      output_publish(output, may_replace(invocation, path) ? has_replaced : NULL, error);
    quota_claim_end(claim, is_written);
    return is_written;
}

static void write_reply(const Invocation *invocation, const Chart *chart, const char *path,
                        bool has_replaced) {
    g_autofree char *shown = g_utf8_make_valid(path, -1);
    g_autofree char *url = folders_download_url(invocation->call->caller, path);
    json_auto_t *outcome =
        json_pack("{ss ss* so*}", "path", shown, "url", url, "replaced", has_replaced ? json_true() : NULL);
    json_object_update_new(outcome, chart_figures(chart));
    json_object_update_new(outcome, reply_describe_receipt(invocation->access->receipt));
    g_auto(Reply) reply = invocation_reply(invocation, NULL, NULL);
    json_value_append(reply.out, outcome);
    /* These hold names and numbers of any length. The page has them too. */
    for (const char *const *key = (const char *const[]){"ranges", "notes", NULL};
         *key && reply_measure(&reply, reply.out->data, reply.out->length); key++) {
        json_object_del(outcome, *key);
        json_object_set_new(outcome, "truncated", json_true());
        reply.out->length = 0;
        json_value_append(reply.out, outcome);
    }
}

static bool run(const Invocation *invocation, GError **error) {
    json_t *arguments = invocation->arguments;
    ChartRequest request = {json_value_string(arguments, "kind"), json_value_string(arguments, "x"),
                            argument_value(arguments, "y"), json_value_string(arguments, "series"),
                            json_value_string(arguments, "title")};
    g_autoptr(Chart) chart = chart_new(&request, error);
    const char *given = json_value_string(arguments, "output_path");
    g_autofree char *path = chart && given ? admit_path(invocation, given, error) : NULL;
    g_auto(Buffer) json = {0};
    if (!chart || (given && !path) || !run_query(invocation, chart, error) ||
        !chart_finish(chart, invocation->access->receipt, &json, error))
        return false;
    if (!given) {
        g_autofree char *name = make_name(chart, &json);
        path = admit_path(invocation, name, error);
    }
    bool has_replaced = false;
    if (!path || !write_page(invocation, path, &json, &has_replaced, error))
        return false;
    write_reply(invocation, chart, path, has_replaced && given);
    if (invocation->call->host.shows_apps) {
        invocation->result->view = json;
        json = (Buffer){0};
    }
    return true;
}

const Tool tool_plot = {
    .name = "plot",
    .title = "Draw a chart",
    .description = "Chart a query in an HTML file.",
    .arguments =
        (const Property[]){
            {"query", PROPERTY_STRING, .description = "SQL", .is_required = true},
            {"kind", PROPERTY_STRING, .description = "bar line area scatter histogram", .is_required = true},
            {"x", PROPERTY_STRING, .description = "Column", .is_required = true},
            {"y", PROPERTY_STRING, .description = "Columns", .is_list = true},
            {"series", PROPERTY_STRING, .description = "Split by column"},
            {"title", PROPERTY_STRING, .description = "Heading"},
            {"output_path", PROPERTY_STRING, .description = ".html"},
            PROPERTY_PARAMS,
            {0},
        },
    .result =
        (const Property[]){
            {"path", PROPERTY_STRING, .is_required = true},
            {"url", .type = PROPERTY_STRING},
            {"replaced", .type = PROPERTY_BOOLEAN},
            {"rows", PROPERTY_INTEGER, .is_required = true},
            {"series", .type = PROPERTY_INTEGER},
            {"ranges", .type = PROPERTY_OBJECT},
            {"truncated", .type = PROPERTY_BOOLEAN},
            PROPERTIES_OF_A_RECEIPT,
            {0},
        },
    .run = run,
    .changes_files = true,
    .takes_paths = true,
    .has_view = true,
};
