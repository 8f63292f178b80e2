/* Calls BigQuery's REST API: builds the addresses, retries what may be retried, and reports errors. */
#include "driver/bigquery/api.h"

#include "data/number.h"
#include "driver/bigquery/token.h"

#define MOST_ANSWER_BYTES (64 * MEBIBYTE)
#define IDLE_LINK_SECONDS 2.0   /* a link that is silent for this long is replaced */
#define FIRST_PAUSE_SECONDS 1.0 /* as the service level agreement asks */

GString *bigquery_url(const BigqueryTarget *target, const char *project, ...) {
    GString *url = g_string_new(target->api_url);
    g_string_append(url, "/projects");
    va_list segments;
    va_start(segments, project);
    for (const char *segment = project; segment; segment = va_arg(segments, const char *)) {
        g_autofree char *escaped = g_uri_escape_string(segment, NULL, false);
        /* A segment of dots alone would climb the path. */
        g_string_append_printf(url, "/%s%s", escaped[strspn(escaped, ".")] ? "" : "%20", escaped);
    }
    va_end(segments);
    http_append_parameter(url, "prettyPrint", "false");
    return url;
}

json_t *bigquery_dataset_reference(const BigqueryTarget *target, const char *name) {
    const char *dot = strrchr(name, '.');
    g_autofree char *project = dot ? g_strndup(name, (size_t)(dot - name)) : g_strdup(target->project);
    return json_pack("{ss ss}", "projectId", project, "datasetId", dot ? dot + 1 : name);
}

GString *bigquery_table_url(const BigqueryTarget *target, const char *database, const char *table,
                            const char *part) {
    g_autofree char *name = g_utf8_make_valid(database, -1);
    json_auto_t *dataset = bigquery_dataset_reference(target, name);
    return bigquery_url(target, json_value_string(dataset, "projectId"), "datasets",
                        json_value_string(dataset, "datasetId"), "tables", table, part, NULL);
}

bool bigquery_read_number(const json_t *object, const char *key, uint64_t *number) {
    const char *text = json_value_string(object, key);
    return text && number_read_unsigned(text, strlen(text), number);
}

static const char *reason_of(const json_t *failure) {
    const json_t *first = json_array_get(json_object_get(failure, "errors"), 0);
    const char *reason = json_value_string(first ? first : failure, "reason");
    return reason ? reason : "";
}

static ErrorKind kind_of(const char *reason, const char *message, long status) {
    if (g_str_equal(reason, "notFound") || g_str_equal(reason, "NOT_FOUND"))
        return ERROR_UNKNOWN_TABLE;
    if (g_regex_match_simple("^(Unrecognized name|Name .+ not found inside )", message, 0, 0))
        return ERROR_UNKNOWN_COLUMN;
    if (status == 429 || g_str_has_suffix(reason, "LimitExceeded") || g_str_equal(reason, "quotaExceeded") ||
        g_str_equal(reason, "responseTooLarge"))
        return ERROR_LIMIT;
    bool is_denied = status == 401 || status == 403 || g_str_equal(reason, "accessDenied");
    return is_denied ? ERROR_AUTHENTICATION : ERROR_QUERY;
}

bool bigquery_report(const json_t *failure, long status, GError **error) {
    /* An error with no list of reasons still has a status in words, such as PERMISSION_DENIED. */
    const char *reason = *reason_of(failure) ? reason_of(failure) : json_value_string(failure, "status");
    reason = reason ? reason : "";
    const char *message = json_string_value(json_object_get(failure, "message"));
    message = message ? message : "BigQuery gave no message.";
    ErrorKind kind = kind_of(reason, message, status);
    g_set_error(error, ROWTAP_ERROR, kind, "%s%s%s", reason, *reason ? ": " : "", message);
    if (error && strstr(message, "Drive credentials"))
        error_append(*error,
                     "Share the sheet with the account. A user must also log in with access to Drive: "
                     "`gcloud auth login --enable-gdrive-access --update-adc`.");
    return error_set_engine_code(error, "%s", reason);
}

static json_t *read_failure(HttpClient *http) {
    json_auto_t *answer = json_loadb(http_body(http)->data, http_body(http)->length, 0, NULL);
    json_t *failure = json_object_get(answer, "error");
    return json_is_object(failure) ? json_incref(failure) : NULL;
}

/* These are the reasons for which Google advises another try, after a pause. A job that has itself failed
 * (jobBackendError and the like) is not run again, as that would be billed again. */
static bool is_transient(HttpClient *http) {
    static const char *const reasons[] = {"backendError", "badGateway", "internalError", "rateLimitExceeded",
                                          NULL};
    long status = http_status(http);
    json_auto_t *failure = read_failure(http);
    const char *reason = reason_of(failure);
    return *reason ? g_strv_contains(reasons, reason)
                   : status == 429 || status == 500 || (status >= 502 && status <= 504);
}

/* Every call is safe to repeat: jobs are inserted under an id of our own. */
static bool send_once(BigqueryConnection *connection, HttpClient *http, const char *url, const char *body,
                      Cancel *cancel, GError **error) {
    if (!bigquery_authorize(connection, cancel, error))
        return false;
    const char *quota_project = connection->target->credentials.quota_project;
    g_autofree char *quota = quota_project ? g_strconcat("X-Goog-User-Project: ", quota_project, NULL) : NULL;
    /* Google compresses only for an agent that has "gzip" in its name. */
    const char *headers[] = {connection->authorization, "Content-Type: application/json",
                             ("User-Agent: rowtap/" ROWTAP_VERSION " (gzip)"), quota, NULL};
    HttpRequest request = {.url = url,
                           .headers = headers,
                           .body = body,
                           .body_length = body ? strlen(body) : 0,
                           .avoids_proxy = google_is_in_clear(url),
                           .accepts_compression = true,
                           .is_repeatable = true,
                           .is_transient = is_transient,
                           .first_pause_seconds = FIRST_PAUSE_SECONDS,
                           .cancel = cancel};
    return http_send(http, &request, error);
}

/* Succeeds on status 200, with the answer still to be read. */
static bool send_request(BigqueryConnection *connection, HttpClient *http, const char *url,
                         const json_t *body, Cancel *cancel, GError **error) {
    g_autofree char *text = body ? json_dumps(body, JSON_COMPACT) : NULL;
    if (!send_once(connection, http, url, text, cancel, error))
        return false;
    if (http_status(http) == 401) {
        connection->renew_at = 0; /* a token can be revoked before its time */
        dial_renew(&connection->dial, cancel);
        if (!send_once(connection, http, url, text, cancel, error))
            return false;
    }
    if (http_status(http) == 200)
        return true;
    json_auto_t *failure = read_failure(http);
    return failure ? bigquery_report(failure, http_status(http), error) : http_refuse_status(http, error);
}

static json_t *call(BigqueryConnection *connection, HttpClient *http, const char *url, const json_t *body,
                    Cancel *cancel, GError **error) {
    if (!send_request(connection, http, url, body, cancel, error) ||
        !http_receive_all(http, MOST_ANSWER_BYTES, error))
        return NULL;
    json_t *answer = json_loadb(http_body(http)->data, http_body(http)->length, JSON_ALLOW_NUL, NULL);
    if (!answer)
        json_page_refuse(connection->page, error);
    return answer;
}

json_t *bigquery_call(BigqueryConnection *connection, const char *url, const json_t *body, Cancel *cancel,
                      GError **error) {
    return call(connection, connection->http, url, body, cancel, error);
}

json_t *bigquery_get_beside_page(BigqueryConnection *connection, const char *url, Cancel *cancel,
                                 GError **error) {
    connection->second_seconds_to_answer = IDLE_LINK_SECONDS;
    return call(connection, connection->second_http, url, NULL, cancel, error);
}

bool bigquery_open_page(BigqueryConnection *connection, GString *url, PageRequest request, Cancel *cancel,
                        GError **error) {
    if (request.needs_text_timestamps)
        http_append_parameter(url, "formatOptions.timestampOutputFormat", "ISO8601_STRING");
    else
        http_append_parameter(url, "formatOptions.useInt64Timestamp", "true");
    if (request.most_rows)
        g_string_append_printf(url, "&maxResults=%" G_GUINT64_FORMAT, MIN(request.most_rows, G_MAXINT32));
    if (request.first_row)
        g_string_append_printf(url, "&startIndex=%" G_GUINT64_FORMAT, request.first_row);
    if (request.token)
        http_append_parameter(url, "pageToken", request.token);
    return send_request(connection, connection->http, url->str, NULL, cancel, error) &&
           json_page_open(connection->page, error);
}

void bigquery_close_page(BigqueryConnection *connection) {
    json_page_close(connection->page);
    http_abandon(connection->http);
}
