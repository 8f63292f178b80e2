/* A connection to ClickHouse's HTTP interface, and the one request that it has under way. Users' queries and
 * the driver's own small questions both go through here. */
#pragma once

#include "driver/clickhouse/compression/request.h"
#include "driver/clickhouse/cutoff.h"
#include "driver/clickhouse/native.h"
#include "driver/clickhouse/parameters.h"
#include "driver/clickhouse/target.h"

typedef struct {
    Connection base;
    const ClickhouseTarget *target;
    Dial dial;
    HttpClient *http;
    char *own_url;    /* for the driver's own statements: the target's, with the settings that they need */
    Profile *profile; /* NULL until the login has been checked */
    /* Which tables the last query read, if none was a view, and until when views.c trusts that. */
    char *plain_tables;
    gint64 plain_until;
    bool has_measured_link;
    enum {
        FRAMES_UNTRIED,
        FRAMES_ARRIVE,
        FRAMES_DO_NOT_ARRIVE,
    } frames;
} ClickhouseConnection;

/* Sends nothing yet: the socket is opened by the first request. */
ClickhouseConnection *clickhouse_connection_new(const ClickhouseTarget *target, const Dial *dial);
void clickhouse_disconnect(Connection *base);

/* By what is known of the link so far. The last also knows what the login has. */
bool clickhouse_is_far(const ClickhouseConnection *connection);
bool clickhouse_wants_compression(const ClickhouseConnection *connection);
WireCompression clickhouse_compression(const ClickhouseConnection *connection);

/* A statement on its way to the server, and the reader of its rows. It may be sent more than once, in
 * different formats; each time, the request before is stopped. */
typedef struct {
    Cursor base;
    ClickhouseConnection *connection;
    Cancel *cancel;
    /* The caller may set these four before sending. */
    const ClickhouseBinding *binding;
    char *session_zone; /* owned; used when a caching proxy has dropped the header that names the zone */
    Cutoffs cutoffs;
    WireCompression compression;

    char *running_id; /* the query_id of the request that the server may still be working on */
    gint64 sent_at;
    Input input;
    ResultColumns layout;
    enum {
        ROWS_NONE,
        ROWS_NATIVE,
        ROWS_TEXT,
    } rows_format;
    NativeReader native;
    TextReader text;
} Submission;

/* `submission` must be zeroed. Clearing it stops the query on the server, if that still runs. */
void submission_init(Submission *submission, ClickhouseConnection *connection, Cancel *cancel);
void submission_clear(Submission *submission);

/* Each sends the SQL to `url`, and reads the answer until its columns are known. `file_limit` bounds a block
 * that goes to a temporary file; 0 is no limit. */
NativeStart submission_start_native(Submission *submission, const char *url, const GString *sql,
                                    size_t file_limit, GError **error);
bool submission_start_text(Submission *submission, const char *url, const GString *sql, Totals totals,
                           bool has_extremes, GError **error);

/* Learns the columns of a query without running it, so that the submission has no rows. */
bool submission_describe(Submission *submission, const char *url, const char *query, size_t length,
                         GError **error);

Fetch submission_fetch(Cursor *base, Batch *batch, GError **error);

/* Leaves a small answer in the HTTP client's body as it came, whether it is rows or the server's error. */
bool clickhouse_ask_raw(ClickhouseConnection *connection, const char *url, const char *sql, Cancel *cancel,
                        GError **error);

/* The whole answer to a small statement of the driver's own, as text. */
Rows *clickhouse_ask(ClickhouseConnection *connection, const char *sql, Cancel *cancel, GError **error);
