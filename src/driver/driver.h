/* What an engine must provide: its protocol, its type table and its catalog SQL.
 *
 * A Target is a checked URL, shared by all threads. One thread uses a Connection at a time, with at most
 * one Cursor. Whatever waits must end soon after the Cancel token trips, either by waiting with it
 * (cancel_wait) or by watching it (cancel_watch), and the query must then stop on the server. The caller
 * puts the token's reason in place of whatever error the engine gives then.
 *
 * An error's message has the engine's code, text, position and hint, and error_set_engine_code keeps the code
 * as data. */
#pragma once

#include "base/cancel.h"
#include "data/batch.h"
#include "driver/catalog.h"
#include "driver/file_scope.h"
#include "net/dial.h"
#include "net/url.h"
#include "sql/statement.h"

typedef struct Driver Driver;

/* Each of these four is the first member of a driver's own struct. */

typedef struct Target {
    const char *title;       /* the SQL dialect as users know it: "PostgreSQL" */
    const char *file;        /* the local file that holds the database, if there is one */
    GStrv secrets;           /* what must never show in a message, beyond the URL's password; may be NULL */
    unsigned waking_seconds; /* how long the server may take to wake, if it sleeps when it is idle */
    bool keeps_rules;        /* `hide` and `mask` are known to hold through this driver */
    /* Optional, for a URL that says where to get a temporary password. Each Dial then has it. */
    bool (*fetch_login)(const struct Target *target, FetchedLogin *login, Cancel *cancel, GError **error);
    bool takes_inputs; /* its queries can read other queries' results: see Query */
    /* Optional, for a library that connecting does not need: says whether queries would find it. */
    bool (*check_library)(GError **error);
    bool chooses_host; /* the URL's host is a driver's or an account's name, which need not resolve */
} Target;

typedef struct {
    Dialect dialect; /* as this session lexes */
    const Catalog *catalog;
    const struct DetailsSql *details; /* optional: in place of the dialect's (details/dialects.h) */
    bool has_one_layer;               /* the engine would not refuse a write that the guard missed */
    bool needs_full_listings;         /* the quick form of one has given up (catalog.h) */
    bool is_broken;                   /* set on any doubt; the connection is then closed, not used again */
    /* Set on a connection that has been idle, since a firewall may have dropped it without a word. Unless the
     * server gives some sign of life within this time of the next request, the driver fails that request with
     * ERROR_CONNECTION, at once. At the first sign it sets this to 0: a slow query is no dead link. */
    double seconds_to_answer;
    /* The quickest that the server has answered, which shows the distance also through a tunnel or a proxy. 0
     * if the driver does not measure it. */
    double round_trip_seconds;
    gint64 dialled_at; /* the source's; drivers leave it alone */
} Connection;

static inline void connection_note_round_trip(Connection *connection, double seconds) {
    if (seconds > 0 && (connection->round_trip_seconds == 0 || seconds < connection->round_trip_seconds))
        connection->round_trip_seconds = seconds;
}

typedef struct {
    Schema *schema; /* the driver's to free; complete as soon as the cursor exists, even with no rows */
} Cursor;

/* A plan to read one table as consecutive ranges, over several connections that share a snapshot. */
typedef struct {
    size_t range_count;
    Schema *schema; /* the driver's to free; serves the batches of every range */
    /* Readers may join while others read, each on a thread of its own. Else all join before the
     * first range. */
    bool joins_late;
    /* With split_request: how many ranges a reader should have asked for and not finished (split_rule.h). */
    size_t ranges_ahead;
    size_t requested_ranges; /* the first so many, at most ranges_ahead, were asked for while planning */
} Split;

typedef struct {
    const Statement *statement;
    /* No more rows than this will be fetched; 0 is no limit. Only a hint: the SQL is never changed. */
    uint64_t row_limit;
    bool is_export;          /* then it may be worth round trips to prepare for a large result */
    Cancel *cancel;          /* outlives the cursor; cancel_seconds_left suits a server-side timeout */
    Receipt *receipt;        /* outlives the cursor */
    FileScope *files;        /* likewise */
    const GPtrArray *inputs; /* of DataFile: tables that the statement may name; or NULL */
} Query;

/* Some rows of a table, read as cheaply as the engine allows. */
typedef struct {
    const char *database, *table;
    const char *const *columns; /* NULL-terminated; the cursor may give them in another order */
    uint64_t rows;              /* at most this many; the reader may lower it between fetches */
    /* The driver sets these as it reads. */
    bool is_partial; /* it knows of rows that it leaves out */
    bool is_spread;  /* the rows come from all over the table */
} Preview;

typedef enum {
    FETCH_MORE,
    FETCH_END, /* the engine has confirmed a clean end; the batch may hold last rows */
    FETCH_FAILED,
} Fetch;

struct Driver {
    /* Optional: loads or sets up the client library, before a source is configured. It may be
     * called again. */
    bool (*load)(GError **error);

    /* Checks every option and that named files exist. No network, no library set-up. */
    Target *(*configure)(const Url *url, GError **error);
    /* Optional: the source when none is given, from the environment. */
    Target *(*configure_default)(GError **error);
    void (*target_free)(Target *target);
    /* Optional: is told, before any source connects, that one has `hide` or `mask`. */
    void (*expect_rules)(void);
    /* Optional, for engines on a network: where a tunnel must lead. The caller frees the host. No network. */
    bool (*locate)(const Target *target, Destination *destination, GError **error);

    /* Fails with ERROR_BUSY if the server or the login has no connection left, and the caller then queues. */
    Connection *(*connect)(const Target *target, const Dial *dial, Cancel *cancel, GError **error);
    void (*disconnect)(Connection *connection);

    /* Runs the statement with the engine's read-only layer on. ERROR_CONNECTION on a connection that has
     * been used before makes the caller try once more on a new one. */
    Cursor *(*query)(Connection *connection, const Query *query, GError **error);
    /* Fills an empty batch of the cursor's schema, never past its row_limit; need not fill it up. */
    Fetch (*fetch)(Cursor *cursor, Batch *batch, GError **error);
    /* At any point: stops the query on the server if it still runs, and rolls back. */
    void (*close)(Cursor *cursor);

    /* Optional, for catalog questions that SQL cannot answer. Called where the Catalog has no SQL. */
    bool (*browse)(Connection *connection, const CatalogRequest *request, Rows *rows, GError **error);

    /* Optional: a pattern for the engine's codes by which a server says that it lacks something that a
     * catalog question uses. The standard catalog is then asked, and a question that it cannot answer may get
     * no rows. */
    const char *lack_codes;
    /* The engine opens each table to read its keys, which are thus asked for one database at a time. */
    bool has_slow_keys;

    /* Optional, for engines that bill each query: profile_table then counts these rows itself. The query has
     * no statement, and the preview outlives the cursor. */
    Cursor *(*preview)(Connection *connection, Preview *preview, const Query *query, GError **error);

    /* Optional split reads. split_plan gives NULL unless the ranges' rows, in order, are certain to equal
     * the plain query's, and the table is large enough to gain; its connection has then joined. */
    Split *(*split_plan)(Connection *connection, const Query *query);
    /* In place of split_plan, for a driver that finds out within the plain query's own round trip: acts as
     * `query`, or else sets `split` and gives neither a cursor nor an error. */
    Cursor *(*query_or_split)(Connection *connection, const Query *query, Split **split, GError **error);
    bool (*split_join)(Split *split, Connection *connection);
    /* Optional: asks for a range without waiting, even while the connection has a cursor on an earlier one.
     * split_query then takes the connection's ranges in the order asked. */
    bool (*split_request)(Split *split, Connection *connection, size_t range, GError **error);
    /* A cursor like query's, on a joined connection. Closing it leaves the snapshot open. A range
     * should hold about SPLIT_RANGE_BYTES. Called from several threads, for rising `range`. */
    Cursor *(*split_query)(Split *split, Connection *connection, size_t range, GError **error);
    void (*split_leave)(Split *split, Connection *connection); /* the planning connection leaves last */
    void (*split_free)(Split *split);
};

#define SPLIT_RANGE_BYTES (2 * MEBIBYTE)
