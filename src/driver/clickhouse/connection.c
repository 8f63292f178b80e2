/* Sends statements over HTTP, hands each answer to the reader of its format, finds the server's error when
 * that reader fails, and stops a query that is left running. */
#include "driver/clickhouse/connection.h"

#include "driver/clickhouse/compression/frames.h"
#include "driver/clickhouse/exception.h"
#include "driver/common/collect_rows.h"

#define BLOCK_MEMORY_BYTES (12 * MEBIBYTE) /* tables are read in pieces of up to 10 MiB, which should fit */
/* From here on, what TCP may have in flight limits its rate to less than the server can compress. */
#define FAR_SECONDS 0.01
#define CODE_READONLY "164"
#define CODE_ID_IS_RUNNING "216"
#define ELAPSED_KEY "\"elapsed_ns\":\""
#define STATUS_GATEWAY_TIMEOUT 504
#define TRIES_ON_TIMEOUT 3 /* each may run the whole query */

ClickhouseConnection *clickhouse_connection_new(const ClickhouseTarget *target, const Dial *dial) {
    ClickhouseConnection *connection = g_new0(ClickhouseConnection, 1);
    connection->base.dialect.id = DIALECT_CLICKHOUSE;
    connection->target = target;
    connection->dial = dial_copy(dial);
    connection->own_url = g_strdup(target->url);
    connection->http = http_client_new(target->peer, &target->http);
    http_client_dial(connection->http, dial);
    http_client_watch_link(connection->http, &connection->base.seconds_to_answer);
    return connection;
}

void clickhouse_disconnect(Connection *base) {
    ClickhouseConnection *connection = (ClickhouseConnection *)base;
    profile_free(connection->profile);
    g_free(connection->plain_tables);
    g_free(connection->own_url);
    http_client_free(connection->http);
    dial_clear(&connection->dial);
    g_free(connection);
}

bool clickhouse_is_far(const ClickhouseConnection *connection) {
    return connection->base.round_trip_seconds >= FAR_SECONDS;
}

bool clickhouse_wants_compression(const ClickhouseConnection *connection) {
    const ClickhouseTarget *target = connection->target;
    if (target->compress != COMPRESS_WHERE_IT_PAYS)
        return target->compress == COMPRESS_ALWAYS;
    /* Before the first answer there is only the address to go by. */
    if (!connection->profile)
        return !target->is_loopback || connection->dial.address;
    return clickhouse_is_far(connection) || link_gauge_is_narrow(http_gauge(connection->http));
}

WireCompression clickhouse_compression(const ClickhouseConnection *connection) {
    WireCompression best =
        connection->profile ? compression_find_best(connection->profile) : COMPRESSED_BY_HTTP;
    bool is_offered = best == COMPRESSED_BY_HTTP || connection->frames == FRAMES_ARRIVE;
    return is_offered && clickhouse_wants_compression(connection) ? best : COMPRESSED_NOT;
}

/* The time to an answer, less what the server says that it has spent on the query. */
static void measure_round_trip(ClickhouseConnection *connection) {
    const char *summary = http_header(connection->http, "X-ClickHouse-Summary");
    const char *elapsed = summary ? strstr(summary, ELAPSED_KEY) : NULL;
    double seconds = http_seconds_to_headers(connection->http) -
                     (elapsed ? g_ascii_strtod(elapsed + strlen(ELAPSED_KEY), NULL) / 1e9 : 0);
    connection_note_round_trip(&connection->base, seconds);
}

/* A balancer's refusal, as while a service wakes. The server's own errors have a code, and are final. */
static bool is_transient(HttpClient *http) {
    long status = http_status(http);
    return !http_header(http, "X-ClickHouse-Exception-Code") &&
           (status == 429 || status == 503 ||
            (status == STATUS_GATEWAY_TIMEOUT && http_tries(http) < TRIES_ON_TIMEOUT));
}

static bool post(ClickhouseConnection *connection, const char *url, const GString *sql,
                 const ClickhouseBinding *binding, WireCompression compression, Cancel *cancel,
                 GError **error) {
    const ClickhouseTarget *target = connection->target;
    const char *password = connection->dial.password ? connection->dial.password : target->password;
    bool is_certificate_login = target->http.tls.certificate_file && !password;
    g_autofree char *content_type = NULL;
    g_autoptr(GString) form =
        binding && binding->form ? binding_write_form(binding, sql, &content_type) : NULL;
    g_autofree char *user_header =
        is_certificate_login ? g_strconcat("X-ClickHouse-User: ", target->user, NULL) : NULL;
    const char *headers[] = {content_type, user_header, "X-ClickHouse-SSL-Certificate-Auth: on", NULL};
    HttpRequest request = {.url = url,
                           .headers = headers + !content_type, /* the list ends at its first NULL */
                           .user = is_certificate_login ? NULL : target->user,
                           .password = password,
                           .body = form ? form->str : sql->str,
                           .body_length = form ? form->len : sql->len,
                           /* A waking service may hang up, and the log-in's first question is cheap. */
                           .is_repeatable = target->is_cloud && !connection->profile,
                           .is_transient = is_transient,
                           .patience_seconds = CLICKHOUSE_WAKING_SECONDS,
                           .cancel = cancel};
    compression_ask_in_request(compression, &request);
    if (!http_send(connection->http, &request, error))
        return false;
    measure_round_trip(connection);
    return true;
}

bool clickhouse_ask_raw(ClickhouseConnection *connection, const char *url, const char *sql, Cancel *cancel,
                        GError **error) {
    g_autoptr(GString) text = g_string_new(sql);
    return post(connection, url, text, NULL, COMPRESSED_NOT, cancel, error) &&
           http_receive_all(connection->http, 2 * MEBIBYTE, error);
}

/* Closing the connection stops the query for most logins. KILL serves the rest, and those behind a proxy. */
static void kill_query(ClickhouseConnection *connection, const char *id) {
    g_autoptr(Cancel) grace = http_grace_new();
    g_autofree char *sql = g_strdup_printf("KILL QUERY WHERE query_id = '%s' ASYNC", id);
    clickhouse_ask_raw(connection, connection->target->url, sql, grace, NULL);
    long status = http_status(connection->http);
    if ((status == 401 || status == 403) && dial_renew(&connection->dial, grace))
        clickhouse_ask_raw(connection, connection->target->url, sql, grace, NULL);
    http_abandon(connection->http);
}

static void stop_request(Submission *submission) {
    g_autofree char *id = g_steal_pointer(&submission->running_id);
    if (!http_abandon(submission->connection->http) && id)
        kill_query(submission->connection, id);
    native_clear(&submission->native);
    result_columns_clear(&submission->layout);
}

static Flow receive(void *http, GError **error) {
    return http_receive(http, error);
}

void submission_init(Submission *submission, ClickhouseConnection *connection, Cancel *cancel) {
    submission->connection = connection;
    submission->cancel = cancel;
    submission->input =
        (Input){.bytes = http_body(connection->http), .more = receive, .data = connection->http};
}

void submission_clear(Submission *submission) {
    stop_request(submission);
    g_clear_pointer(&submission->session_zone, g_free);
}

static const char *exception_tag(const Submission *submission) {
    return http_header(submission->connection->http, "X-ClickHouse-Exception-Tag");
}

static const char *zone_name(const Submission *submission) {
    const char *name = http_header(submission->connection->http, "X-ClickHouse-Timezone");
    return name ? name : submission->session_zone;
}

/* When a query fails after its first rows, the server appends the error's text to them, and the reader fails
 * on that text. So look for it at the end of the answer, and report it in place of the reader's `failure`. */
static bool fail_reading(Submission *submission, GError *failure, GError **error) {
    HttpClient *http = submission->connection->http;
    g_autoptr(GError) draining = NULL;
    size_t limit = http_body(http)->length + EXCEPTION_MOST_BYTES;
    bool has_ended = !error_is(failure, ERROR_LIMIT) && !error_is(failure, ERROR_IO) &&
                     !error_is(failure, ERROR_ROW_TOO_LARGE) &&
                     (http_receive_all(http, limit, &draining) || error_is(draining, ERROR_CONNECTION));
    GError *exception = has_ended ? exception_find(http_body(http), exception_tag(submission)) : NULL;
    if (exception) {
        g_clear_pointer(&submission->running_id, g_free);
        g_error_free(failure);
    }
    g_propagate_error(error, exception ? exception : failure);
    return false;
}

static bool check_rows_follow(const HttpClient *http, const char *format, GError **error) {
    const char *actual = http_header(http, "X-ClickHouse-Format");
    if (actual && !g_str_equal(actual, format))
        return error_set(error, ERROR_QUERY,
                         "ClickHouse answered in the format %s. Remove the FORMAT clause.", actual);
    /* The rows have no end mark of their own, so only HTTP can show that none are missing. */
    return http_header(http, "Transfer-Encoding") || http_header(http, "Content-Length") ||
           error_set(error, ERROR_CONNECTION,
                     "The answer from %s is neither chunked nor of a stated length, so a cut result would "
                     "pass for a whole one. A proxy before it must speak HTTP/1.1.",
                     http_peer(http));
}

static bool check_answer(Submission *submission, const char *format, GError **error) {
    HttpClient *http = submission->connection->http;
    const char *code = http_header(http, "X-ClickHouse-Exception-Code");
    if (!code && http_status(http) == 200)
        return check_rows_follow(http, format, error) &&
               cutoffs_check_summary(&submission->cutoffs, http_header(http, "X-ClickHouse-Summary"), error);
    if (g_strcmp0(code, CODE_ID_IS_RUNNING) == 0) {
        /* The kept connection closed with no answer, so libcurl sent the request again. The first
         * still runs. */
        kill_query(submission->connection, submission->running_id);
        return error_set(error, ERROR_CONNECTION, "The connection to %s was lost.", http_peer(http));
    }
    http_receive_all(http, MEBIBYTE, NULL);
    Buffer *body = http_body(http);
    if (submission->compression == COMPRESSED_IN_FRAMES)
        frames_unpack_text(body, MEBIBYTE); /* some errors come before the server has set up its frames */
    GError *exception = exception_read(body->data, body->length);
    if (!exception && !(exception = exception_find(body, NULL))) {
        http_refuse_status(http, error);
        if (http_status(http) == STATUS_GATEWAY_TIMEOUT)
            kill_query(submission->connection, submission->running_id);
        return false;
    }
    g_clear_pointer(&submission->running_id, g_free);
    /* The login's settings may have changed since we read them, and a new connection reads them again. */
    submission->connection->base.is_broken = g_strcmp0(code, CODE_READONLY) == 0;
    g_propagate_error(error, exception);
    return false;
}

static bool post_under_new_id(Submission *submission, const char *base_url, const GString *sql,
                              const char *format, GError **error) {
    g_free(submission->running_id);
    submission->running_id = g_uuid_string_random();
    g_autoptr(GString) url = g_string_new(base_url);
    http_append_parameter(url, "query_id", submission->running_id);
    http_append_parameter(url, "default_format", format);
    if (cutoffs_need_summary(&submission->cutoffs))
        http_append_parameter(url, "wait_end_of_query", "1");
    compression_ask_in_url(submission->compression, submission->connection->profile, url);
    submission->sent_at = g_get_monotonic_time();
    return post(submission->connection, url->str, sql, submission->binding, submission->compression,
                submission->cancel, error);
}

/* A balancer gave up on the request and we sent it again, but the server still works on the first. */
static bool has_met_earlier_try(const HttpClient *http) {
    return http_tries(http) > 1 &&
           g_strcmp0(http_header(http, "X-ClickHouse-Exception-Code"), CODE_ID_IS_RUNNING) == 0;
}

static bool send_request(Submission *submission, const char *base_url, const GString *sql, const char *format,
                         GError **error) {
    stop_request(submission);
    bool is_answered = post_under_new_id(submission, base_url, sql, format, error);
    if (is_answered && has_met_earlier_try(submission->connection->http)) {
        kill_query(submission->connection, submission->running_id);
        is_answered = post_under_new_id(submission, base_url, sql, format, error);
    }
    if (is_answered)
        return check_answer(submission, format, error);
    if (!cancel_is_tripped(submission->cancel) && !http_status(submission->connection->http))
        g_clear_pointer(&submission->running_id, g_free); /* the server is out of reach */
    return false;
}

bool submission_start_text(Submission *submission, const char *url, const GString *sql, Totals totals,
                           bool has_extremes, GError **error) {
    if (!send_request(submission, url, sql, TEXT_FORMAT, error))
        return false;
    submission->rows_format = ROWS_TEXT;
    submission->text = (TextReader){.layout = &submission->layout,
                                    .input = &submission->input,
                                    .totals = totals,
                                    .has_bare_errors = !exception_tag(submission),
                                    .has_extremes = has_extremes};
    GError *failure = NULL;
    return text_start(&submission->text, zone_name(submission), &failure) ||
           fail_reading(submission, failure, error);
}

NativeStart submission_start_native(Submission *submission, const char *base_url, const GString *sql,
                                    size_t file_limit, GError **error) {
    g_autoptr(GString) url = g_string_new(base_url);
    http_append_parameter(url, "client_protocol_version", NATIVE_REVISION);
    if (!send_request(submission, url->str, sql, "Native", error))
        return NATIVE_FAILED;
    submission->rows_format = ROWS_NATIVE;
    submission->native = (NativeReader){
        .layout = &submission->layout,
        .spool = {.input = &submission->input, .memory_limit = BLOCK_MEMORY_BYTES, .file_limit = file_limit}};
    GError *failure = NULL;
    NativeStart outcome = native_start(&submission->native, zone_name(submission), &failure);
    if (outcome == NATIVE_FAILED)
        fail_reading(submission, failure, error);
    return outcome;
}

Fetch submission_fetch(Cursor *base, Batch *batch, GError **error) {
    Submission *submission = (Submission *)base;
    if (submission->rows_format == ROWS_NONE)
        return FETCH_END;
    GError *failure = NULL;
    Fetch fetch = submission->rows_format == ROWS_NATIVE ? native_fetch(&submission->native, batch, &failure)
                                                         : text_fetch(&submission->text, batch, &failure);
    if (fetch == FETCH_FAILED)
        fail_reading(submission, failure, error);
    return fetch;
}

static Rows *ask(ClickhouseConnection *connection, const char *url, const GString *sql,
                 const ClickhouseBinding *binding, Cancel *cancel, GError **error) {
    Submission submission = {.binding = binding, .compression = clickhouse_compression(connection)};
    submission_init(&submission, connection, cancel);
    g_autoptr(Rows) rows = rows_new();
    bool is_read = submission_start_text(&submission, url, sql, TOTALS_NONE, true, error);
    submission.base.schema = submission.layout.schema;
    is_read = is_read && collect_rows_from(&submission.base, submission_fetch, rows, error);
    submission_clear(&submission);
    return is_read ? g_steal_pointer(&rows) : NULL;
}

Rows *clickhouse_ask(ClickhouseConnection *connection, const char *sql, Cancel *cancel, GError **error) {
    g_autoptr(GString) text = g_string_new(sql);
    return ask(connection, connection->own_url, text, NULL, cancel, error);
}

bool submission_describe(Submission *submission, const char *url, const char *query, size_t length,
                         GError **error) {
    stop_request(submission);
    g_autoptr(GString) sql = g_string_new("DESCRIBE (");
    g_string_append_len(sql, query, (gssize)length);
    g_string_append(sql, "\n)");
    g_autoptr(Rows) columns =
        ask(submission->connection, url, sql, submission->binding, submission->cancel, error);
    if (!columns || (rows_count(columns) == 0 && !input_refuse("it names no columns", error)) ||
        !result_columns_start(&submission->layout, rows_count(columns), zone_name(submission), error))
        return false;
    for (size_t i = 0; i < rows_count(columns); i++) {
        const char *name = rows_text(columns, i, 0), *type_name = rows_text(columns, i, 1);
        if (!name || !type_name)
            return input_refuse("a column has no type", error);
        if (!result_columns_set(&submission->layout, i, name, type_name, error))
            return false;
    }
    submission->rows_format = ROWS_NONE;
    return true;
}
