/* Implements run_sql, which streams a query's whole result to a file, in its call or as a background job. */
#include "export/output.h"
#include "sql/lex/file_text.h"
#include "tools/common/call_files.h"
#include "tools/common/export_task.h"

#define DEFAULT_GROUP_ROWS 100000

static bool plan_sql(const Invocation *invocation, ExportTask *task, GError **error) {
    const char *query = json_value_string(invocation->arguments, "query");
    const char *file = json_value_string(invocation->arguments, "sql_file");
    if (!query == !file)
        return error_set(error, ERROR_INVALID, "Give either `sql_file` or `query`%s.",
                         file ? ", not both" : "");
    size_t length = query ? strlen(query) : 0;
    if (query) {
        task->text = g_strdup(query);
    } else {
        g_autofree char *path =
            folders_admit(invocation->workspace->folders, invocation->call->caller, file, error);
        task->text = path ? sql_file_read(path, &length, error) : NULL;
    }
    return task->text && bound_sql_init(&task->bound, task->text, length,
                                        argument_value(invocation->arguments, "params"), error);
}

static bool plan_output(const Invocation *invocation, ExportTask *task, GError **error) {
    json_t *arguments = invocation->arguments;
    const Caller *caller = invocation->call->caller;
    const char *path = json_value_string(arguments, "output_path");
    if (!*path)
        return error_set(error, ERROR_INVALID, "`output_path` is empty.");
    task->path = folders_admit(invocation->workspace->folders, caller, path, error);
    if (!task->path)
        return false;
    call_files_set_output(task->files, task->path);
    /* By the resolved path, so that a link cannot lend its extension to another file. */
    task->format = format_choose(task->path, json_value_string(arguments, "output_format"),
                                 json_value_string(arguments, "compression"), &task->compression, error);
    task->url = folders_download_url(caller, task->path);
    task->quota_folder = caller->quota ? g_strdup(caller->folder) : NULL;
    task->quota = caller->quota;
    task->keeps_existing = json_is_false(argument_value(arguments, "overwrite"));
    return task->format && (!task->keeps_existing || output_check_absent(task->path, error));
}

static ExportTask *plan(const Invocation *invocation, GError **error) {
    const Settings *settings = invocation->workspace->settings;
    g_autoptr(ExportTask) task = g_new(ExportTask, 1);
    *task = (ExportTask){
        .resolver = invocation->resolver,
        .files = file_scope_ref(invocation->access->files),
        .group_rows = argument_count(invocation->arguments, "batch_size", DEFAULT_GROUP_ROWS),
        .max_bytes = settings->max_export_bytes,
        .max_readers = settings->max_readers,
        .quotas = invocation->workspace->quotas,
    };
    if (!plan_sql(invocation, task, error))
        return NULL;
    invocation->result->sql = g_strdup(task->text);
    if (!plan_output(invocation, task, error))
        return NULL;
    task->token_threshold = task->format == &format_csv ? settings->csv_token_threshold : 0;
    return g_steal_pointer(&task);
}

static json_t *run_as_job(const Invocation *invocation, ExportTask *task, double patience, GError **error) {
    JobWatcher watcher = invocation_job_watcher(invocation);
    JobWork work = export_task_as_job(task, invocation->call, invocation->tool->name);
    return jobs_run(invocation->workspace->jobs, &watcher, &work, patience, error);
}

static bool run(const Invocation *invocation, GError **error) {
    g_autoptr(ExportTask) task = plan(invocation, error);
    if (!task)
        return false;
    const Call *call = invocation->call;
    bool is_background = argument_flag(invocation->arguments, "background");
    /* A command's process ends with its call, and would take the job with it. */
    bool may_become_job = !is_background && !call->caller->is_unconfined;
    double setting = invocation->workspace->settings->background_after;
    double patience = !may_become_job ? 0 : setting < 0 ? call->host.background_after : setting;
    json_auto_t *outcome =
        is_background || patience > 0
            ? run_as_job(invocation, g_steal_pointer(&task), patience, error)
            : export_task_run(task, invocation->access, call->progress, call->progress_data, error);
    if (!outcome)
        return false;
    ToolResult *result = invocation->result;
    result->job = g_strdup(json_value_string(outcome, "job"));
    result->rows = (uint64_t)json_integer_value(json_object_get(outcome, "rows"));
    if (!call->host.shows_only_text)
        buffer_append_string(&result->text, json_value_string(outcome, "message"));
    export_task_reply(invocation, outcome);
    return true;
}

const Tool tool_run_sql = {
    .name = "run_sql",
    .title = "Export a query to a file",
    .description = "Export a query's whole result to a file in {folder}. Returns no rows.",
    .arguments =
        (const Property[]){
            {"query", PROPERTY_STRING, .description = "SQL"},
            {"sql_file", PROPERTY_STRING, .description = "Or its file"},
            {"output_path", PROPERTY_STRING, .description = ".csv .tsv .jsonl .parquet .xlsx",
             .is_required = true},
            {"output_format", PROPERTY_STRING, .description = "Default: extension"},
            {"batch_size", PROPERTY_INTEGER, .description = "Parquet group rows", .is_positive = true},
            PROPERTY_PARAMS,
            {"compression", PROPERTY_STRING, .description = "gzip zstd snappy none"},
            {"background", PROPERTY_BOOLEAN, .description = "Return a job"},
            {"overwrite", PROPERTY_BOOLEAN, .description = "Default true"},
            {0},
        },
    .result = (const Property[]){PROPERTIES_OF_AN_EXPORT, {0}},
    .run = run,
    .has_no_timeout = true,
    .changes_files = true,
    .takes_paths = true,
};
