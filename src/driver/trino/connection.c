/* Sends each request of a Trino statement, follows its pages, and reports the server's errors. */
#include "driver/trino/connection.h"

#include "driver/trino/catalog.h"

static const char *const kept_keys[] = {"nextUri", "columns", "error", NULL};

static const struct {
    const char *name;
    ErrorKind kind;
} error_kinds[] = {
    {"CATALOG_NOT_FOUND", ERROR_UNKNOWN_TABLE}, {"SCHEMA_NOT_FOUND", ERROR_UNKNOWN_TABLE},
    {"TABLE_NOT_FOUND", ERROR_UNKNOWN_TABLE},   {"COLUMN_NOT_FOUND", ERROR_UNKNOWN_COLUMN},
    {"EXCEEDED_TIME_LIMIT", ERROR_TIMEOUT},     {"QUERY_QUEUE_FULL", ERROR_BUSY},
};

/* Trino's message already starts with the line and column, where there are any. */
static bool report(const json_t *failure, GError **error) {
    const char *name = json_value_string(failure, "errorName"),
               *message = json_string_value(json_object_get(failure, "message"));
    ErrorKind kind = ERROR_QUERY;
    for (size_t i = 0; i < G_N_ELEMENTS(error_kinds); i++)
        if (g_strcmp0(name, error_kinds[i].name) == 0)
            kind = error_kinds[i].kind;
    g_set_error(error, ROWTAP_ERROR, kind, "%s (%lld): %s", name ? name : "Error",
                json_integer_value(json_object_get(failure, "errorCode")), message ? message : "no message");
    if (error && g_strcmp0(name, "UNKNOWN_TRANSACTION") == 0)
        error_append(*error, "Trino Gateway may send each statement of a transaction to another cluster. Set "
                             "routing_group to a group of one cluster, or else transactions=false.");
    return error_set_engine_code(error, "%s", name ? name : "");
}

static bool is_transient(HttpClient *http) {
    long status = http_status(http);
    return status == 429 || (status >= 502 && status <= 504);
}

/* Sending again is safe: a page can be fetched twice, and a posted statement runs only once it
 * is followed. */
static bool send_request(TrinoConnection *connection, HttpRequest request, GError **error) {
    const TrinoTarget *target = connection->target;
    g_autofree char *transaction = g_strconcat(
        "X-Trino-Transaction-Id: ", connection->transaction ? connection->transaction : "NONE", NULL);
    g_autofree const char **headers = g_new0(const char *, target->headers->len + 3);
    headers[0] = transaction;
    for (unsigned i = 0; i < target->headers->len; i++)
        headers[i + 1] = target->headers->pdata[i];
    request.headers = headers;
    const char *password = connection->dial.password ? connection->dial.password : target->password;
    g_autofree char *bearer =
        password && target->uses_jwt ? g_strconcat("Authorization: Bearer ", password, NULL) : NULL;
    headers[target->headers->len + 1] = bearer;
    request.user = password && !bearer ? target->user : NULL;
    request.password = password;
    request.accepts_compression = !target->is_local;
    request.is_repeatable = true;
    request.is_transient = is_transient;
    return http_send(connection->http, &request, error);
}

/* The next page's address is used for its path alone, so that the password goes nowhere but to the configured
 * server, and so that tunnels and proxies work. */
bool trino_check_page(TrinoConnection *connection, GError **error) {
    const json_t *failure = json_page_member(connection->page, "error");
    const char *next = json_string_value(json_page_member(connection->page, "nextUri"));
    const char *host = next ? strstr(next, "://") : NULL;
    const char *path = host ? strchr(host + strlen("://"), '/') : NULL;
    if (next && !path)
        return json_page_refuse(connection->page, error);
    if (path || !json_page_has_rows(connection->page)) {
        g_free(connection->running_url);
        connection->running_url = path ? g_strconcat(connection->target->origin, path, NULL) : NULL;
    }
    return !failure || report(failure, error);
}

static bool open_page(TrinoConnection *connection, HttpRequest request, GError **error) {
    if (!send_request(connection, request, error))
        return false;
    /* A token can expire between two pages. */
    if (http_status(connection->http) == 401 && connection->running_url &&
        dial_renew(&connection->dial, request.cancel) && !send_request(connection, request, error))
        return false;
    if (http_status(connection->http) != 200)
        return http_refuse_status(connection->http, error);
    const char *started = http_header(connection->http, "X-Trino-Started-Transaction-Id");
    if (started && !connection->transaction)
        connection->transaction = g_strdup(started);
    return json_page_open(connection->page, error) && trino_check_page(connection, error);
}

bool trino_next_page(TrinoConnection *connection, Cancel *cancel, GError **error) {
    return open_page(connection, (HttpRequest){.url = connection->running_url, .cancel = cancel}, error);
}

bool trino_post(TrinoConnection *connection, const char *sql, size_t length, Cancel *cancel, GError **error) {
    g_autofree char *url = g_strconcat(connection->target->origin, "/v1/statement", NULL);
    return open_page(connection,
                     (HttpRequest){.url = url, .body = sql, .body_length = length, .cancel = cancel}, error);
}

/* Reads the rest of a page, and keeps its first cell unless `*cell` is set already. */
static bool finish_page(TrinoConnection *connection, char **cell, GError **error) {
    JsonPage *page = connection->page;
    JsonPiece piece;
    Flow flow = cell && !*cell ? json_page_next_row(page, NULL, &piece, error) : FLOW_END;
    if (flow == FLOW_MORE) {
        if (!json_page_take(page, &piece, error))
            return false;
        *cell = g_strndup(piece.text, piece.length);
        if (!json_page_expect(page, PIECE_CLOSE, error))
            return false;
    }
    return flow != FLOW_FAILED && json_page_skip_rows(page, error) && trino_check_page(connection, error);
}

bool trino_execute(TrinoConnection *connection, const char *sql, char **cell, Cancel *cancel,
                   GError **error) {
    bool is_going = trino_post(connection, sql, strlen(sql), cancel, error);
    while (is_going && finish_page(connection, cell, error)) {
        if (!connection->running_url)
            return true;
        is_going = trino_next_page(connection, cancel, error);
    }
    return false;
}

/* The server drops a transaction that we fail to end, once it has been idle for a while. */
void trino_stop_and_roll_back(TrinoConnection *connection) {
    g_autoptr(Cancel) grace = http_grace_new();
    if (connection->running_url)
        send_request(connection,
                     (HttpRequest){.method = "DELETE", .url = connection->running_url, .cancel = grace},
                     NULL);
    if (connection->transaction)
        trino_execute(connection, "ROLLBACK", NULL, grace, NULL);
    http_abandon(connection->http);
    g_clear_pointer(&connection->running_url, g_free);
    g_clear_pointer(&connection->transaction, g_free);
}

Connection *trino_connect(const Target *base, const Dial *dial, Cancel *cancel G_GNUC_UNUSED,
                          GError **error) {
    const TrinoTarget *target = (const TrinoTarget *)base;
    if (!trino_check_password(target, dial->password, error))
        return NULL;
    TrinoConnection *connection = g_new0(TrinoConnection, 1);
    connection->base = (Connection){.dialect = {.id = DIALECT_TRINO},
                                    .catalog = &trino_catalog,
                                    .has_one_layer = !target->uses_transactions};
    connection->target = target;
    connection->dial = dial_copy(dial);
    connection->http = http_client_new(target->peer, &target->http);
    http_client_dial(connection->http, dial);
    http_client_watch_link(connection->http, &connection->base.seconds_to_answer);
    connection->page = json_page_new(connection->http, "data", kept_keys);
    return &connection->base;
}

void trino_disconnect(Connection *base) {
    TrinoConnection *connection = (TrinoConnection *)base;
    json_page_free(connection->page);
    http_client_free(connection->http);
    dial_clear(&connection->dial);
    g_free(connection);
}
