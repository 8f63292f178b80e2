/* Runs HTTP requests with libcurl, a step at a time, so that they can be paused and cancelled. */
#include "net/http_client.h"

#include "base/limits.h"
#include "net/url.h"

#include <curl/curl.h>

#define DEFAULT_CONNECT_SECONDS 30
#define RECEIVE_BYTES (32 * KIBIBYTE)
#define STEP_BYTES (2 * MEBIBYTE)
#define KEPT_BODY_BYTES MEBIBYTE
#define ERROR_BODY_BYTES MEBIBYTE
#define QUOTED_BODY_BYTES 300
#define MOST_HEADERS 100000 /* some servers send a header for each step of progress */
#define GRACE_SECONDS 2.0
#define TRIES_ON_FAILURE 3
#define FIRST_PAUSE_SECONDS 0.1
#define LONGEST_PAUSE_SECONDS 8.0
#define DEFAULT_PATIENCE_SECONDS 25.0
#define LONGEST_RETRY_AFTER 120
#define STATUS_EXPECTATION_FAILED 417

/* Whether the server, or the proxy before it, answers `Expect: 100-continue`. */
typedef enum {
    CONTINUE_UNTRIED,
    CONTINUE_SENT,
    CONTINUE_NOT_SENT,
} Continue;

struct HttpClient {
    const char *peer;
    const HttpOptions *options;
    CURLM *multi; /* holds the kept connection */
    CURL *easy;
    struct curl_slist *headers;
    struct curl_slist *connect_to; /* NULL unless a Dial has given another address or port */
    Cancel *cancel;
    GPtrArray *answer_headers; /* `Name: value` lines */
    Buffer body;
    Decompressor decompressor; /* libcurl's own would do all that it has read at once */
    const Coding *unnamed_coding;
    LinkGauge gauge;
    gint64 sent_at, answered_at;
    size_t step_room; /* how many more bytes this call of `advance` may take in */
    bool is_running, is_paused, may_be_compressed, has_body;
    unsigned tries;
    CURLcode outcome; /* once it no longer runs */
    char detail[CURL_ERROR_SIZE];
    double *seconds_to_answer; /* NULL unless the link is watched */
    gint64 give_up_at;         /* 0 unless a kept connection has yet to show that it is alive */
    Continue continues;
    bool expects_continue; /* this request has asked for it, and it has not come */
};

static void *start_library(void *unused) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    return unused;
}

HttpClient *http_client_new(const char *peer, const HttpOptions *options) {
    static GOnce once = G_ONCE_INIT;
    g_once(&once, start_library, NULL);
    HttpClient *client = g_new0(HttpClient, 1);
    client->peer = peer;
    client->options = options;
    client->multi = curl_multi_init();
    client->easy = curl_easy_init();
    client->answer_headers = g_ptr_array_new_with_free_func(g_free);
    return client;
}

void http_client_dial(HttpClient *client, const Dial *dial) {
    g_clear_pointer(&client->connect_to, curl_slist_free_all);
    if (!dial->address && !dial->port)
        return;
    /* HOST:PORT:NEW-HOST:NEW-PORT. An empty part matches anything, or stays as it is. */
    g_autoptr(GString) rule = g_string_new("::");
    g_autofree char *address = url_write_host(dial->address ? dial->address : "");
    g_string_append_printf(rule, "%s:", address);
    if (dial->port)
        g_string_append_printf(rule, "%u", dial->port);
    client->connect_to = curl_slist_append(NULL, rule->str);
}

bool http_locate(const char *url, Destination *destination, GError **error) {
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED, NULL);
    if (!uri || !g_uri_get_host(uri))
        return error_set(error, ERROR_INVALID, "The server's address has no valid host.");
    int port = g_uri_get_port(uri), usual_port = g_str_equal(g_uri_get_scheme(uri), "https") ? 443 : 80;
    *destination = (Destination){g_strdup(g_uri_get_host(uri)), (unsigned)(port > 0 ? port : usual_port)};
    return true;
}

void http_client_watch_link(HttpClient *client, double *seconds_to_answer) {
    client->seconds_to_answer = seconds_to_answer;
}

/* Whether the kept connection has been idle for so long that a firewall may have dropped it. */
static bool is_link_in_doubt(const HttpClient *client) {
    return client->seconds_to_answer && *client->seconds_to_answer > 0;
}

static void end_doubt(HttpClient *client) {
    client->give_up_at = 0;
    if (client->seconds_to_answer)
        *client->seconds_to_answer = 0;
}

static void stop(HttpClient *client, CURLcode outcome) {
    if (!client->is_running)
        return;
    curl_multi_remove_handle(client->multi, client->easy);
    client->is_running = client->is_paused = false;
    client->outcome = outcome;
}

void http_client_free(HttpClient *client) {
    if (!client)
        return;
    stop(client, CURLE_ABORTED_BY_CALLBACK);
    curl_easy_cleanup(client->easy);
    curl_multi_cleanup(client->multi);
    curl_slist_free_all(client->headers);
    curl_slist_free_all(client->connect_to);
    g_ptr_array_unref(client->answer_headers);
    buffer_clear(&client->body);
    decompressor_clear(&client->decompressor);
    g_free(client);
}

static const Coding *find_coding(const HttpClient *client) {
    if (client->unnamed_coding)
        return http_status(client) == 200 ? client->unnamed_coding : NULL;
    return client->may_be_compressed ? coding_find(http_header(client, "Content-Encoding")) : NULL;
}

/* libcurl goes on reading for as long as a fast server keeps the socket full, unless it is paused. */
static size_t take_bytes(char *data, size_t size, size_t count, void *taker) {
    HttpClient *client = taker;
    client->is_paused = client->step_room == 0;
    if (client->is_paused)
        return CURL_WRITEFUNC_PAUSE;
    Decompressor *decompressor = &client->decompressor;
    if (!client->has_body)
        decompressor->coding = find_coding(client);
    client->has_body = true;
    buffer_append(decompressor->coding ? &decompressor->input : &client->body, data, size * count);
    link_gauge_add_bytes(&client->gauge, size * count);
    client->step_room -= MIN(size * count, client->step_room);
    return size * count;
}

static size_t take_header(char *line, size_t size, size_t count, void *taker) {
    HttpClient *client = taker;
    GPtrArray *headers = client->answer_headers;
    end_doubt(client);
    if (headers->len >= MOST_HEADERS)
        return 0;
    char *header = g_strchomp(g_strndup(line, size * count));
    g_ptr_array_add(headers, header);
    if (*header)
        return size * count;
    client->answered_at = g_get_monotonic_time();
    bool is_interim = http_status(client) == 0;
    if (client->expects_continue)
        client->continues = is_interim ? CONTINUE_SENT : CONTINUE_NOT_SENT;
    client->expects_continue = false;
    if (is_interim)
        g_ptr_array_set_size(headers, 0);
    return size * count;
}

/* libcurl has opened a new connection. No firewall has dropped that yet, and connecting has its
 * own timeout. */
static int take_socket(void *client, curl_socket_t socket, curlsocktype purpose G_GNUC_UNUSED) {
    end_doubt(client);
    os_socket_keep_alive(socket);
    return CURL_SOCKOPT_OK;
}

static void set_transport(CURL *easy, const HttpOptions *options) {
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    /* HTTP/2 would buffer a whole window of a body that we are not ready for. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "rowtap/" ROWTAP_VERSION);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT,
                     (long)(options->connect_seconds ? options->connect_seconds : DEFAULT_CONNECT_SECONDS));
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* a cancelled request does not wait for the resolver */
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, options->tls.mode == TLS_REQUIRED ? 0L : 1L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, options->tls.mode == TLS_REQUIRED ? 0L : 2L);
    curl_easy_setopt(easy, CURLOPT_SSLCERT, options->tls.certificate_file);
    curl_easy_setopt(easy, CURLOPT_SSLKEY, options->tls.key_file);
    curl_easy_setopt(easy, CURLOPT_KEYPASSWD, ""); /* or OpenSSL would ask on the terminal */
    if (options->tls.ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, options->tls.ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
}

static void set_route(HttpClient *client, const HttpRequest *request) {
    if (client->connect_to || request->avoids_proxy) {
        curl_easy_setopt(client->easy, CURLOPT_CONNECT_TO, client->connect_to);
        /* No proxy: it would take the local end of a tunnel for an address of its own. */
        curl_easy_setopt(client->easy, CURLOPT_PROXY, "");
    } else if (g_str_has_prefix(request->url, "http:") && !g_getenv("http_proxy")) {
        /* libcurl reads this one variable in lower case only; the engines' own clients take either. */
        curl_easy_setopt(client->easy, CURLOPT_PROXY, g_getenv("HTTP_PROXY"));
    }
}

static bool set_headers(HttpClient *client, const HttpRequest *request, GError **error) {
    g_clear_pointer(&client->headers, curl_slist_free_all);
    if (!request->aws_signing) /* older versions of libcurl would sign the header that they leave out */
        client->headers =
            curl_slist_append(NULL, client->expects_continue ? "Expect: 100-continue" : "Expect:");
    curl_easy_setopt(client->easy, CURLOPT_EXPECT_100_TIMEOUT_MS, 0L); /* the body does not wait for it */
    for (const char *const *headers = request->headers; headers && *headers; headers++) {
        if (strpbrk(*headers, "\r\n"))
            return error_set(error, ERROR_INVALID, "The header %.*s cannot hold a line break.",
                             (int)strcspn(*headers, ":"), *headers);
        client->headers = curl_slist_append(client->headers, *headers);
    }
    curl_easy_setopt(client->easy, CURLOPT_HTTPHEADER, client->headers);
    return true;
}

/* A request that must not be sent twice needs a way to tell a dead link from a slow answer. That is an early
 * `100 Continue` if the server is known to send one, and otherwise a new connection. */
static void plan_sign_of_life(HttpClient *client, const HttpRequest *request) {
    bool needs_sign = client->seconds_to_answer && !request->is_repeatable;
    bool is_in_doubt = needs_sign && is_link_in_doubt(client);
    bool is_sign_certain = request->body && client->continues == CONTINUE_SENT;
    client->expects_continue = (is_in_doubt && is_sign_certain) ||
                               (needs_sign && request->body && client->continues == CONTINUE_UNTRIED);
    if (is_in_doubt && !is_sign_certain) {
        curl_multi_cleanup(client->multi); /* closes the kept connection */
        client->multi = curl_multi_init();
    }
}

static bool prepare(HttpClient *client, const HttpRequest *request, GError **error) {
    CURL *easy = client->easy;
    plan_sign_of_life(client, request);
    if (!easy || !client->multi)
        return error_set(error, ERROR_IO, "Cannot set up an HTTP client for %s.", client->peer);
    curl_easy_reset(easy);
    set_transport(easy, client->options);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, client->detail);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, client);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, client);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, take_socket);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTDATA, client);
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING,
                     request->accepts_zstd          ? "zstd"
                     : request->accepts_compression ? "gzip"
                                                    : NULL);
    curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, 0L);
    set_route(client, request);
    if (request->user) {
        curl_easy_setopt(easy, CURLOPT_USERNAME, request->user);
        curl_easy_setopt(easy, CURLOPT_PASSWORD, request->password ? request->password : "");
        if (request->aws_signing)
            curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, request->aws_signing);
    }
    if (request->body) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_length);
        curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, request->body);
    }
    client->cancel = request->cancel;
    client->may_be_compressed = request->accepts_compression || request->accepts_zstd;
    client->unnamed_coding = request->unnamed_coding;
    return set_headers(client, request, error);
}

static bool is_tls_failure(const HttpClient *client) {
    switch (client->outcome) {
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CIPHER:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_ISSUER_ERROR:
        return true;
    default: /* TLS 1.3 refuses a client's certificate only after the handshake */
        return strstr(client->detail, " alert ") != NULL;
    }
}

static void report_failure(const HttpClient *client, GError **error) {
    const char *detail = *client->detail ? client->detail : curl_easy_strerror(client->outcome);
    if (is_tls_failure(client))
        g_set_error(error, ROWTAP_ERROR, ERROR_TLS, "TLS with %s failed: %s", client->peer, detail);
    else if (http_status(client) || client->give_up_at)
        g_set_error(error, ROWTAP_ERROR, ERROR_CONNECTION, "The connection to %s was lost: %s", client->peer,
                    detail);
    else
        g_set_error(error, ROWTAP_ERROR, ERROR_CONNECTION, "Cannot connect to %s: %s", client->peer, detail);
}

/* libcurl takes a connection that closes among the headers for an answer with an empty body. */
static CURLcode check_headers_ended(const HttpClient *client) {
    const GPtrArray *lines = client->answer_headers;
    for (unsigned i = lines->len; i > 0 && !g_str_has_prefix(lines->pdata[i - 1], "HTTP/"); i--)
        if (!*(const char *)lines->pdata[i - 1])
            return CURLE_OK;
    return CURLE_PARTIAL_FILE;
}

/* Does what can be done without waiting. */
static void advance(HttpClient *client, size_t room) {
    client->step_room = room;
    int count = 0;
    if ((client->is_paused && curl_easy_pause(client->easy, CURLPAUSE_CONT) != CURLE_OK) ||
        curl_multi_perform(client->multi, &count) != CURLM_OK) {
        stop(client, CURLE_FAILED_INIT);
    } else if (count == 0) {
        const CURLMsg *message = curl_multi_info_read(client->multi, &count);
        CURLcode outcome = message ? message->data.result : CURLE_FAILED_INIT;
        stop(client, outcome == CURLE_OK ? check_headers_ended(client) : outcome);
    } else if (client->give_up_at && g_get_monotonic_time() > client->give_up_at) {
        g_strlcpy(client->detail, "it was idle, and no longer answers", sizeof client->detail);
        stop(client, CURLE_OPERATION_TIMEDOUT);
    }
}

static void wait_for_network(HttpClient *client) {
    struct curl_waitfd tripped = {.fd = cancel_socket(client->cancel), .events = CURL_WAIT_POLLIN};
    gint64 before = g_get_monotonic_time();
    curl_multi_poll(client->multi, &tripped, tripped.fd != OS_NO_SOCKET, 500, NULL);
    if (client->has_body)
        link_gauge_add_wait(&client->gauge, (double)(g_get_monotonic_time() - before) / G_USEC_PER_SEC);
}

/* Waits if nothing has arrived. */
static void advance_or_wait(HttpClient *client, size_t room) {
    advance(client, room);
    if (client->is_running && client->step_room == room)
        wait_for_network(client);
}

void http_read_ahead(HttpClient *client, size_t limit) {
    while (client->is_running && !cancel_is_tripped(client->cancel)) {
        size_t held = client->decompressor.input.length + client->body.length;
        if (held >= limit)
            return;
        advance_or_wait(client, limit - held);
    }
}

Flow http_receive(HttpClient *client, GError **error) {
    size_t before = client->body.length;
    Decompressor *decompressor = &client->decompressor;
    while (client->is_running || decompressor->coding) {
        if (!cancel_check(client->cancel, error))
            return FLOW_FAILED;
        if (!decompressor_step(decompressor, &client->body)) {
            if (decompressor->outcome == STEP_FAILED) {
                stop(client, CURLE_BAD_CONTENT_ENCODING);
                client->outcome = CURLE_BAD_CONTENT_ENCODING;
            }
            if (!client->is_running)
                break;
            advance_or_wait(client, STEP_BYTES);
        }
        if (client->body.length > before)
            return FLOW_MORE;
    }
    if (client->outcome == CURLE_OK && decompressor->coding && decompressor->outcome != STEP_AT_END)
        client->outcome = CURLE_PARTIAL_FILE;
    if (client->outcome == CURLE_OK)
        return FLOW_END;
    report_failure(client, error);
    return FLOW_FAILED;
}

static Flow receive_up_to(HttpClient *client, size_t limit, GError **error) {
    Flow flow = FLOW_MORE;
    while (flow == FLOW_MORE && client->body.length <= limit)
        flow = http_receive(client, error);
    return flow;
}

bool http_receive_all(HttpClient *client, size_t limit, GError **error) {
    Flow flow = receive_up_to(client, limit, error);
    if (flow == FLOW_MORE)
        return error_set(error, ERROR_LIMIT, "An answer from %s is longer than the limit of %zu bytes.",
                         client->peer, limit);
    return flow == FLOW_END;
}

static bool try_once(HttpClient *client, GError **error) {
    buffer_recycle(&client->body, KEPT_BODY_BYTES);
    buffer_reserve(&client->body, 1);
    decompressor_clear(&client->decompressor);
    client->has_body = false;
    client->gauge.awaited_bytes = 0;
    client->sent_at = g_get_monotonic_time();
    g_ptr_array_set_size(client->answer_headers, 0);
    client->detail[0] = '\0';
    client->outcome = CURLE_FAILED_INIT;
    client->give_up_at = is_link_in_doubt(client)
                             ? g_get_monotonic_time() + (gint64)(*client->seconds_to_answer * G_USEC_PER_SEC)
                             : 0;
    client->is_running = curl_multi_add_handle(client->multi, client->easy) == CURLM_OK;
    if (http_receive(client, error) == FLOW_FAILED)
        return false;
    if (http_status(client) >= 300)
        receive_up_to(client, ERROR_BODY_BYTES, NULL); /* even a cut body may say what went wrong */
    return true;
}

static double vary_pause(const HttpClient *client, double pause) {
    curl_off_t asked = 0;
    curl_easy_getinfo(client->easy, CURLINFO_RETRY_AFTER, &asked);
    return MAX(pause * g_random_double_range(1, 1.25), (double)MIN(asked, LONGEST_RETRY_AFTER));
}

/* If the call's deadline passes meanwhile, its message blames the server and not the query. */
static bool pause_before_retry(HttpClient *client, double pause, GError **error) {
    g_autofree char *reason =
        http_status(client)
            ? g_strdup_printf("for %s, which answers with HTTP status %ld", client->peer, http_status(client))
            : NULL;
    const char *earlier_reason = cancel_explain_wait(client->cancel, reason);
    bool has_paused = cancel_sleep(client->cancel, vary_pause(client, pause), error);
    cancel_explain_wait(client->cancel, earlier_reason);
    return has_paused;
}

bool http_send(HttpClient *client, const HttpRequest *request, GError **error) {
    stop(client, CURLE_ABORTED_BY_CALLBACK);
    if (!prepare(client, request, error))
        return false;
    bool may_refuse_expect = client->expects_continue;
    double pause = MAX(request->first_pause_seconds, FIRST_PAUSE_SECONDS);
    double patience = request->patience_seconds > 0 ? request->patience_seconds : DEFAULT_PATIENCE_SECONDS;
    gint64 last_try_at =
        0; /* counted from the first refusal, since a balancer may take a minute to give one */
    for (client->tries = 1;; client->tries++) {
        g_autoptr(GError) failure = NULL;
        if (try_once(client, &failure)) {
            if (may_refuse_expect && http_status(client) == STATUS_EXPECTATION_FAILED) {
                client->continues = CONTINUE_NOT_SENT;
                return http_send(client, request, error);
            }
            gint64 now = g_get_monotonic_time();
            last_try_at = last_try_at ? last_try_at : now + (gint64)(patience * G_USEC_PER_SEC);
            if (http_status(client) < 400 || !request->is_transient || now > last_try_at ||
                !request->is_transient(client))
                return true;
        } else if (!request->is_repeatable || !error_is(failure, ERROR_CONNECTION) ||
                   client->tries >= TRIES_ON_FAILURE) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        stop(client, CURLE_ABORTED_BY_CALLBACK);
        if (!pause_before_retry(client, pause, error))
            return false;
        pause = MIN(2 * pause, LONGEST_PAUSE_SECONDS);
    }
}

bool http_abandon(HttpClient *client) {
    if (client->is_running)
        advance(client, STEP_BYTES); /* the end of a short body is often here already */
    stop(client, CURLE_ABORTED_BY_CALLBACK);
    buffer_recycle(&client->body, KEPT_BODY_BYTES);
    decompressor_clear(&client->decompressor);
    return client->outcome == CURLE_OK;
}

const char *http_peer(const HttpClient *client) {
    return client->peer;
}

long http_status(const HttpClient *client) {
    long status = 0;
    curl_easy_getinfo(client->easy, CURLINFO_RESPONSE_CODE, &status);
    return status >= 200 ? status : 0;
}

unsigned http_tries(const HttpClient *client) {
    return client->tries;
}

double http_seconds_to_headers(const HttpClient *client) {
    double connecting = 0;
    curl_easy_getinfo(client->easy, CURLINFO_CONNECT_TIME, &connecting);
    double handshaking = 0;
    curl_easy_getinfo(client->easy, CURLINFO_APPCONNECT_TIME, &handshaking);
    return (double)(client->answered_at - client->sent_at) / G_USEC_PER_SEC - MAX(connecting, handshaking);
}

const LinkGauge *http_gauge(const HttpClient *client) {
    return &client->gauge;
}

const char *http_header(const HttpClient *client, const char *name) {
    size_t length = strlen(name);
    for (unsigned i = 0; i < client->answer_headers->len; i++) {
        const char *line = client->answer_headers->pdata[i];
        if (g_ascii_strncasecmp(line, name, length) == 0 && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " \t");
    }
    return NULL;
}

Buffer *http_body(HttpClient *client) {
    return &client->body;
}

bool http_refuse_status(HttpClient *client, GError **error) {
    long status = http_status(client);
    ErrorKind kind = ERROR_CONNECTION;
    if (status == 401 || status == 403 || status == 407)
        kind = ERROR_AUTHENTICATION;
    else if (status == 429)
        kind = ERROR_BUSY;
    else if (status == 504) /* a new connection would not help */
        kind = ERROR_TIMEOUT;
    g_autofree char *start =
        g_utf8_make_valid(buffer_string(&client->body), (gssize)MIN(client->body.length, QUOTED_BODY_BYTES));
    g_strstrip(start);
    return error_set(error, kind, "%s answered with HTTP status %ld%s%s", client->peer, status,
                     *start ? ": " : ".", start);
}

Cancel *http_grace_new(void) {
    Cancel *grace = cancel_new(NULL);
    cancel_after(grace, GRACE_SECONDS, "The server did not confirm the cancellation.");
    return grace;
}
