/* Runs an export within the caller's quota, and words its result. */
#include "tools/common/export_task.h"

#include "catalog/suggest.h"
#include "tools/common/call_files.h"

#define MOST_KEPT_BYTES MEBIBYTE /* of the columns, since a job's outcome is kept for long */
#define COLUMNS_LEFT_OUT "The columns are too many to list here."

void export_task_free(ExportTask *task) {
    if (!task)
        return;
    bound_sql_clear(&task->bound);
    file_scope_unref(task->files);
    g_free(task->text);
    g_free(task->path);
    g_free(task->url);
    g_free(task->caller);
    g_free(task->quota_folder);
    g_free(task);
}

static json_t *describe_success(const ExportTask *task, uint64_t tokens) {
    if (!task->token_threshold)
        return json_string("OK");
    return json_sprintf("OK %" G_GUINT64_FORMAT " tokens%s", tokens,
                        tokens < task->token_threshold
                            ? ""
                            : ". Too many tokens may impair processing. Handle appropriately");
}

static void add_columns(json_t *outcome, const ExportResult *result, Receipt *receipt) {
    json_auto_t *names = json_array(), *types = json_array();
    for (size_t i = 0; i < result->schema->count; i++) {
        const Field *field = &result->schema->fields[i];
        json_array_append_new(names, json_string(field->name ? field->name : ""));
        json_array_append_new(types, json_string(field->type_name ? field->type_name : ""));
    }
    json_auto_t *members = json_pack("{sO sO}", "columns", names, "types", types);
    json_object_update_new(members, reply_describe_receipt(receipt));
    if (json_dumpb(members, NULL, 0, JSON_COMPACT) <= MOST_KEPT_BYTES)
        json_object_update(outcome, members);
    else
        json_object_set_new(outcome, "notes", json_pack("[s]", COLUMNS_LEFT_OUT));
}

static json_t *describe_result(const ExportTask *task, const ExportResult *result, Receipt *receipt) {
    g_autofree char *path = g_utf8_make_valid(task->path, -1);
    json_t *outcome =
        json_pack("{so ss ss* sI sI so*}", "message", describe_success(task, result->tokens), "path", path,
                  "url", task->url, "rows", (json_int_t)result->rows, "bytes", (json_int_t)result->bytes,
                  "tokens", task->token_threshold ? json_integer((json_int_t)result->tokens) : NULL);
    if (result->has_replaced)
        json_object_set_new(outcome, "replaced", json_true());
    add_columns(outcome, result, receipt);
    return outcome;
}

static bool write_if_fits(Reply *reply, json_t *outcome) {
    reply->out->length = 0;
    json_value_append(reply->out, outcome);
    return !reply_measure(reply, reply->out->data, reply->out->length);
}

void export_task_reply(const Invocation *invocation, json_t *outcome) {
    g_auto(Reply) reply = invocation_reply(invocation, NULL, NULL);
    if (write_if_fits(&reply, outcome))
        return;
    json_auto_t *brief = json_deep_copy(outcome), *notes = json_array();
    if (json_object_del(brief, "columns") == 0 && json_object_del(brief, "types") == 0)
        json_array_append_new(notes, json_string(COLUMNS_LEFT_OUT));
    json_array_extend(notes, json_object_get(brief, "notes"));
    if (json_array_size(notes))
        json_object_set(brief, "notes", notes);
    if (write_if_fits(&reply, brief))
        return;
    /* An error or a note may list any number of names. Each gets a part of the room, as does the rest. */
    g_auto(Reply) part = invocation_reply(invocation, NULL, NULL);
    part.max_tokens = part.max_tokens / (json_array_size(notes) + 2) + 1;
    for (size_t i = 0; i <= json_array_size(notes); i++) {
        json_t *text = i ? json_array_get(notes, i - 1) : json_object_get(brief, "message");
        g_autofree char *fitted = reply_fit_message(&part, json_string_value(text));
        json_string_set(text, fitted);
    }
    write_if_fits(&reply, brief);
}

typedef struct {
    QuotaClaim *claim; /* may be NULL */
    ExportProgress *progress;
    void *progress_data;
} Observer;

static void pass_progress(void *data, uint64_t rows, uint64_t bytes) {
    const Observer *observer = data;
    observer->progress(observer->progress_data, rows, bytes);
}

static bool admit_bytes(void *data, uint64_t bytes, GError **error) {
    const Observer *observer = data;
    return !observer->claim || quota_claim_resize(observer->claim, bytes, error);
}

json_t *export_task_run(const ExportTask *task, const Access *access, ExportProgress *progress,
                        void *progress_data, GError **error) {
    Observer observer = {task->quota_folder
                             ? quota_claim_begin(task->quotas, task->quota_folder, task->quota, task->path)
                             : NULL,
                         progress, progress_data};
    ExportRequest request = {
        .source = resolver_source(task->resolver),
        .sql = task->bound.sql,
        .format = task->format,
        .compression = task->compression,
        .group_rows = task->group_rows,
        .count_tokens = task->token_threshold > 0,
        .path = task->path,
        .keeps_existing = task->keeps_existing,
        .max_bytes = task->max_bytes,
        .max_readers = task->max_readers,
        .access = access,
        .admit = admit_bytes,
        .check_path = folders_check_unmoved,
        .progress = progress ? pass_progress : NULL,
        .progress_data = &observer,
    };
    g_autoptr(ExportResult) result =
        folders_check_unmoved(task->path, error) ? export_run(&request, error) : NULL;
    quota_claim_end(observer.claim, result != NULL);
    if (result) {
        call_files_add_export(task->files, task->path, result->schema);
        return describe_result(task, result, access->receipt);
    }
    suggest_names(task->resolver, &task->bound.sql, access, *error);
    return NULL;
}

static json_t *run_as_job(void *task, const Access *access, ExportProgress *progress, void *progress_data,
                          GError **error) {
    Access with_files = *access;
    with_files.files = ((const ExportTask *)task)->files;
    return export_task_run(task, &with_files, progress, progress_data, error);
}

static void report_end(void *data, const char *id, json_t *outcome, const GError *error,
                       gint64 microseconds) {
    const ExportTask *task = data;
    g_auto(ToolResult) record = {.error = error ? g_error_copy(error) : NULL,
                                 .source = resolver_name(task->resolver),
                                 .sql = g_strdup(task->text),
                                 .inputs = call_files_describe_inputs(task->files),
                                 .rows = (uint64_t)json_integer_value(json_object_get(outcome, "rows")),
                                 .job = g_strdup(id)};
    if (task->job_ended)
        task->job_ended(task->job_ended_data, task->caller, task->tool, &record, microseconds);
}

JobWork export_task_as_job(ExportTask *task, const Call *call, const char *tool) {
    task->caller = g_strdup(call->caller->name);
    task->tool = tool;
    task->job_ended = call->job_ended;
    task->job_ended_data = call->job_ended_data;
    return (JobWork){task, task->path, run_as_job, report_end, (GDestroyNotify)export_task_free};
}
