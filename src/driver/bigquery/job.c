/* Starts and cancels jobs, and keeps the account of each tool call within `maximum_bytes_billed`. */
#include "driver/bigquery/job.h"

#define LEAST_BILL (10 * MEBIBYTE) /* for a query that reads a table */
#define BILL_SECONDS 5             /* the rows are waiting, so they go without their bill after this long */

struct BigqueryJob {
    Receipt *receipt;
    json_t *query; /* a JobConfigurationQuery, without the cap */
    char *id, *location;
    uint64_t estimate;   /* the dry run's */
    uint64_t allowance;  /* what was left of the cap when the job began; 0 if there is no cap */
    uint64_t cost;       /* the bill, or the most that it can be while it is not known */
    json_t *description; /* BigQuery's answer when the job was inserted; NULL if that was lost */
    bool has_result;
};

static void job_free(void *data) {
    BigqueryJob *job = data;
    json_decref(job->query);
    json_decref(job->description);
    g_free(job->id);
    g_free(job->location);
    g_free(job);
}

static void *new_job_list(void) {
    return g_ptr_array_new_with_free_func(job_free);
}

static GPtrArray *jobs_of(Receipt *receipt) {
    return receipt_driver_state(receipt, new_job_list, (GDestroyNotify)g_ptr_array_unref);
}

uint64_t bigquery_bytes_spent(Receipt *receipt) {
    const GPtrArray *jobs = jobs_of(receipt);
    uint64_t spent = 0;
    for (guint i = 0; i < jobs->len; i++)
        if (!g_uint64_checked_add(&spent, spent, ((const BigqueryJob *)jobs->pdata[i])->cost))
            return G_MAXUINT64;
    return spent;
}

static json_t *describe_parameters(const Statement *statement) {
    static const char *const type_names[] = {[PARAMETER_BOOLEAN] = "BOOL",
                                             [PARAMETER_INTEGER] = "INT64",
                                             [PARAMETER_REAL] = "FLOAT64",
                                             [PARAMETER_TEXT] = "STRING"};
    json_t *list = statement->parameter_count ? json_array() : NULL;
    for (size_t i = 0; i < statement->parameter_count; i++) {
        const Parameter *parameter = statement->parameters[i];
        g_autofree char *name = g_strdup_printf("p%zu", i + 1);
        json_array_append_new(list, json_pack("{ss s{ss} s{ss%}}", "name", name, "parameterType", "type",
                                              type_names[parameter->kind], "parameterValue", "value",
                                              parameter->text, parameter->length));
    }
    return list;
}

static json_t *describe_query(const BigqueryTarget *target, const Statement *statement) {
    return json_pack("{ss% sb ss* so* so*}", "query", statement->text, statement->length, "useLegacySql",
                     false, "parameterMode", statement->parameter_count ? "NAMED" : NULL, "queryParameters",
                     describe_parameters(statement), "defaultDataset",
                     target->dataset ? bigquery_dataset_reference(target, target->dataset) : NULL);
}

static json_t *optional_number(guint64 number) {
    return number ? json_sprintf("%" G_GUINT64_FORMAT, number) : NULL;
}

/* Gives BigQuery's description of the job. A job that has no id yet is a dry run. */
static json_t *insert(BigqueryConnection *connection, const BigqueryJob *job, Cancel *cancel,
                      GError **error) {
    const BigqueryTarget *target = connection->target;
    json_t *query = json_copy(job->query);
    if (job->id && job->allowance)
        json_object_set_new(query, "maximumBytesBilled", optional_number(job->allowance));
    double seconds = cancel_seconds_left(cancel);
    /* A little later than our own deadline, so that it stops the job only if rowtap has died. */
    json_t *timeout = optional_number(seconds > 0 ? (guint64)((seconds + 2) * 1000) : 0);
    json_auto_t *request =
        json_pack("{s{ss ss* ss*} s{so sb so*}}", "jobReference", "projectId", target->project, "jobId",
                  job->id, "location", job->location, "configuration", "query", query, "dryRun", !job->id,
                  "jobTimeoutMs", timeout);
    g_autoptr(GString) url = bigquery_url(target, target->project, "jobs", NULL);
    json_auto_t *answer = bigquery_call(connection, url->str, request, cancel, error);
    const json_t *failure = json_object_get(json_object_get(answer, "status"), "errorResult");
    if (!failure)
        return json_incref(answer);
    bigquery_report(failure, 200, error);
    return NULL;
}

static const json_t *statistics_of(const json_t *description) {
    return json_object_get(json_object_get(description, "statistics"), "query");
}

static void append_size(GString *out, uint64_t bytes) {
    g_autofree char *rounded = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_string_append(out, rounded);
    if (bytes >= KIBIBYTE)
        g_string_append_printf(out, " (%" G_GUINT64_FORMAT " bytes)", bytes);
}

static void append_cost_advice(GString *out, const BigqueryTarget *target, const BigqueryJob *job) {
    g_string_append(out, "BigQuery's dry run estimates ");
    append_size(out, job->estimate);
    if (target->maximum_bytes_billed) {
        g_string_append(out, ", and one call may be billed ");
        append_size(out, target->maximum_bytes_billed);
    }
    if (bigquery_bytes_spent(job->receipt)) {
        g_string_append(out, ", of which this call's earlier queries count for ");
        append_size(out, bigquery_bytes_spent(job->receipt));
    }
    g_string_append(out, ". Read fewer columns or partitions; LIMIT does not lower the bill. To allow more, "
                         "raise maximum_bytes_billed in the source's URL, where 0 lifts the cap.");
}

static bool check_cap(const BigqueryTarget *target, BigqueryJob *job, GError **error) {
    uint64_t cap = target->maximum_bytes_billed;
    if (!cap)
        return true;
    uint64_t left = cap - MIN(bigquery_bytes_spent(job->receipt), cap);
    job->allowance = MAX(left, 1); /* 0 would mean no cap */
    if (job->estimate <= left)
        return true;
    g_autoptr(GString) message = g_string_new("The query was not run, as it would cost too much. ");
    append_cost_advice(message, target, job);
    return error_set(error, ERROR_LIMIT, "%s", message->str);
}

static bool check_by_dry_run(BigqueryConnection *connection, BigqueryJob *job, Cancel *cancel,
                             GError **error) {
    json_auto_t *description = insert(connection, job, cancel, error);
    if (!description)
        return false;
    const json_t *statistics = statistics_of(description);
    const char *kind = json_value_string(statistics, "statementType");
    if (g_strcmp0(kind, "SELECT") != 0)
        return error_set(error, ERROR_REFUSED,
                         "Refused: BigQuery reads the statement as %s, and only SELECT is run.",
                         kind ? kind : "of no known type");
    if (!job->location)
        job->location = g_strdup(json_value_string(json_object_get(description, "jobReference"), "location"));
    bool has_estimate = bigquery_read_number(statistics, "totalBytesProcessed", &job->estimate) ||
                        bigquery_read_number(json_object_get(description, "statistics"),
                                             "totalBytesProcessed", &job->estimate);
    if (!check_cap(connection->target, job, error))
        return false;
    /* External tables and row-level security give too low an estimate, or none. */
    const char *accuracy = json_value_string(statistics, "totalBytesProcessedAccuracy");
    bool is_bound =
        has_estimate && g_strcmp0(accuracy, "LOWER_BOUND") != 0 && g_strcmp0(accuracy, "UNKNOWN") != 0;
    job->cost = MAX(is_bound ? job->estimate : job->allowance, LEAST_BILL);
    return true;
}

static BigqueryJob *find_result(const GPtrArray *jobs, const json_t *query) {
    for (guint i = 0; i < jobs->len; i++) {
        BigqueryJob *job = jobs->pdata[i];
        if (job->has_result && json_equal(job->query, query))
            return job;
    }
    return NULL;
}

BigqueryJob *bigquery_job_start(BigqueryConnection *connection, const Query *query, GError **error) {
    json_auto_t *description = describe_query(connection->target, query->statement);
    if (!description) {
        g_set_error(error, ROWTAP_ERROR, ERROR_INVALID, "BigQuery takes only SQL that is valid UTF-8.");
        return NULL;
    }
    GPtrArray *jobs = jobs_of(query->receipt);
    BigqueryJob *job = find_result(jobs, description);
    if (job)
        return job;
    job = g_new(BigqueryJob, 1);
    *job = (BigqueryJob){.receipt = query->receipt,
                         .query = json_incref(description),
                         .location = g_strdup(connection->target->location)};
    g_ptr_array_add(jobs, job);
    if (!check_by_dry_run(connection, job, query->cancel, error))
        return NULL;

    g_autofree char *unique = g_uuid_string_random();
    job->id = g_strconcat("rowtap_", unique, NULL);
    g_autoptr(GError) failure = NULL;
    job->description = insert(connection, job, query->cancel, &failure);
    if (job->description ||
        http_status(connection->http) == 409) /* the id is taken: an earlier try got through */
        return job;
    bigquery_job_give_up(connection, job, failure);
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

static GString *job_url(const BigqueryTarget *target, const BigqueryJob *job, const char *collection,
                        const char *verb) {
    GString *url = bigquery_url(target, target->project, collection, job->id, verb, NULL);
    if (job->location)
        http_append_parameter(url, "location", job->location);
    return url;
}

GString *bigquery_job_result_url(const BigqueryConnection *connection, const BigqueryJob *job) {
    return job_url(connection->target, job, "queries", NULL);
}

static void record_bill(BigqueryJob *job, uint64_t bytes) {
    job->cost = bytes;
    receipt_add_bytes_billed(job->receipt, bytes);
}

static bool is_done(const json_t *description) {
    return g_strcmp0(json_value_string(json_object_get(description, "status"), "state"), "DONE") == 0;
}

/* A job that failed is free, but one that was stopped may be billed in full. */
static void read_bill(BigqueryJob *job, const json_t *description) {
    const json_t *status = json_object_get(description, "status");
    const char *reason = json_value_string(json_object_get(status, "errorResult"), "reason");
    bool has_failed = reason && !g_str_equal(reason, "stopped") && !g_str_equal(reason, "timeout");
    uint64_t bytes = 0;
    if (is_done(description) &&
        (bigquery_read_number(statistics_of(description), "totalBytesBilled", &bytes) || has_failed))
        record_bill(job, bytes);
    else
        receipt_add_unknown_bill(job->receipt);
}

void bigquery_job_finish(BigqueryConnection *connection, BigqueryJob *job, Cancel *cancel) {
    if (job->has_result)
        return;
    job->has_result = true;
    if (is_done(job->description) && json_object_get(statistics_of(job->description), "totalBytesBilled")) {
        read_bill(job, job->description);
        return;
    }
    /* The pages of a result do not carry the bill. Only the job's own description does. */
    g_autoptr(Cancel) patience = cancel_new(cancel);
    cancel_after(patience, cancel_share_of_time(cancel, 0.5, BILL_SECONDS),
                 "BigQuery did not give the bill.");
    g_autoptr(GString) url = job_url(connection->target, job, "jobs", NULL);
    json_auto_t *description = bigquery_get_beside_page(connection, url->str, patience, NULL);
    http_abandon(connection->second_http);
    read_bill(job, description);
}

void bigquery_job_give_up(BigqueryConnection *connection, BigqueryJob *job, GError *failure) {
    if (job->has_result)
        return;
    if (g_str_equal(error_engine_code(failure), "bytesBilledLimitExceeded")) {
        record_bill(job, 0);
        g_autoptr(GString) advice = g_string_new(NULL);
        append_cost_advice(advice, connection->target, job);
        error_append(failure, "%s", advice->str);
        return;
    }
    g_autoptr(Cancel) grace = http_grace_new();
    g_autoptr(GString) url = job_url(connection->target, job, "jobs", "cancel");
    json_auto_t *nothing = json_object();
    g_autoptr(GError) refusal = NULL;
    json_auto_t *answer = bigquery_call(connection, url->str, nothing, grace, &refusal);
    const json_t *description = json_object_get(answer, "job"),
                 *status = json_object_get(description, "status");
    job->has_result = is_done(description) && !json_object_get(status, "errorResult");
    if (!job->description && error_is(refusal, ERROR_UNKNOWN_TABLE)) /* "not found": the job never began */
        job->cost = 0;
    else
        read_bill(job, description);
}
