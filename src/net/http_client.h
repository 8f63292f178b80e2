/* The HTTP client under every driver that speaks HTTP: one request at a time on a kept connection, with the
 * body pulled piece by piece, so that a slow reader holds the server back and memory stays flat.
 * One thread uses a client at a time. Redirects are never followed. The usual proxy variables apply. */
#pragma once

#include "base/buffer.h"
#include "base/cancel.h"
#include "base/decompressor.h"
#include "net/dial.h"
#include "net/http_options.h"
#include "net/link_gauge.h"

typedef struct HttpClient HttpClient;

/* `peer` names the server in messages. Both arguments must outlive the client. */
HttpClient *http_client_new(const char *peer, const HttpOptions *options);
void http_client_free(HttpClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpClient, http_client_free)

/* Sends all later requests, whatever their host, to the dial's address and port, and through no proxy. TLS
 * and the Host header keep the URL's name. Call it before the first request; `dial` need not outlive it. */
void http_client_dial(HttpClient *client, const Dial *dial);

/* The host and port of an http:// or https:// URL, for a driver's `locate`. */
bool http_locate(const char *url, Destination *destination, GError **error);

/* Makes the client honour a Connection's `seconds_to_answer`, which must outlive it. When the kept connection
 * stays silent for that long, a repeatable request goes again on a new one. Any other request asks for an
 * early `100 Continue` and fails without it; if the server never sends those, it takes a new connection from
 * the start. So a slow answer never fails, and only a repeatable request is sent twice. */
void http_client_watch_link(HttpClient *client, double *seconds_to_answer);

typedef struct {
    const char *method; /* NULL is POST with a body, else GET */
    const char *url;
    const char *const *headers;  /* NULL-terminated `Name: value` lines; may be NULL */
    const char *user, *password; /* basic authentication, if there is a user */
    const char *aws_signing;     /* optional, `aws:amz:REGION:SERVICE`: sign with those two as keys instead */
    const char *body;
    size_t body_length;
    bool accepts_compression;     /* gzip */
    bool accepts_zstd;            /* in place of that */
    const Coding *unnamed_coding; /* optional: an answer of status 200 has it, though no header says so */
    bool is_repeatable;           /* it is sent again if the connection fails before any answer */
    /* Optional: whether an answer of status 400 or more is worth another try. Its body has been read. */
    bool (*is_transient)(HttpClient *client);
    double first_pause_seconds; /* optional: the least that the server wants before another try */
    double patience_seconds; /* optional: how long such answers are tried again; half a minute by default */
    bool avoids_proxy;
    Cancel *cancel; /* must live until the body has ended or the request is abandoned */
} HttpRequest;

typedef enum {
    FLOW_MORE,
    FLOW_END, /* the server ended the body properly; nothing was added */
    FLOW_FAILED,
} Flow;

/* Abandons the last request, sends this one, with pauses between tries, and waits for the answer's headers.
 * Any status is a success. From 300 on, the body has been read, up to a mebibyte. */
bool http_send(HttpClient *client, const HttpRequest *request, GError **error);

const char *http_peer(const HttpClient *client);
long http_status(const HttpClient *client);    /* 0 until the final answer begins */
unsigned http_tries(const HttpClient *client); /* how often the last request has been sent */

/* From sending the last request to the end of its answer's headers, without connecting. */
double http_seconds_to_headers(const HttpClient *client);

/* What the client's answers have shown of the link. */
const LinkGauge *http_gauge(const HttpClient *client);

/* NULL if absent. Valid until the next request. */
const char *http_header(const HttpClient *client, const char *name);

/* What has arrived and the caller has not removed. The same buffer for the client's life. */
Buffer *http_body(HttpClient *client);

/* Waits for more of the body, and appends it. */
Flow http_receive(HttpClient *client, GError **error);

/* Takes in the answer as it is on the wire, until it ends or about `limit` bytes of it are held. A failure is
 * left for http_receive to report. */
void http_read_ahead(HttpClient *client, size_t limit);

/* Receives the rest, and fails if that makes the body longer than `limit`. */
bool http_receive_all(HttpClient *client, size_t limit, GError **error);

/* Drops the request without waiting. True if it had ended properly; if not, its connection is closed. */
bool http_abandon(HttpClient *client);

/* An error for a status that the engine's protocol does not explain, with the start of the body. */
bool http_refuse_status(HttpClient *client, GError **error);

/* For the request that stops a query, which must go out though the query's own token has tripped. */
Cancel *http_grace_new(void);
