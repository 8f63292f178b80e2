/* This header declares what the files of the MySQL and MariaDB driver share. Names begin with `mysqld`, since
 * the client library has taken `mysql` and `mariadb`. driver.h says which threads may call. */
#pragma once

#include "driver/driver.h"
#include "driver/mysql/client.h"
#include "driver/mysql/commands.h"
#include "net/tls_options.h"

#include <mysql.h>

#define MYSQLD_IDENTITY "CONCAT_WS(':', @@hostname, @@port, @@server_id)"
#define MYSQLD_NO_LIMIT "18446744073709551615"
#define MYSQLD_ALL_ROWS "sql_select_limit = " MYSQLD_NO_LIMIT
#define MYSQLD_COLLATION_PREFIX "utf8mb4_"
/* Unlike collation_connection, this also holds for MariaDB's parameters. */
#define MYSQLD_COLLATE "NAMES utf8mb4 COLLATE "

/* target.c */

typedef enum {
    CHOICE_OPEN, /* the URL leaves it to rowtap */
    CHOICE_YES,
    CHOICE_NO,
} UrlChoice;

typedef enum {
    LINK_UNKNOWN,
    LINK_NARROW,
    LINK_WIDE,
} LinkWidth;

/* What a target's connections have found out about their link. Any thread may use it. */
typedef struct {
    _Atomic(LinkWidth) width; /* bulk/compression.h */
    _Atomic(gint64) width_lasts_until;
    _Atomic(gint64) shuns_pipeline_until; /* pipelining.h */
} LinkFinding;
#define LINK_FINDING_LASTS (10 * G_TIME_SPAN_MINUTE)

/* A GLib counted box, since an abandoned log-in may still use it after the source has been freed. */
typedef struct {
    Target base;
    char *host, *socket, *user, *password, *database;
    char *collation, *time_zone, *tls_versions; /* NULL unless the URL has them */
    unsigned port, connect_seconds;
    TlsOptions tls;
    UrlChoice compression, pipeline;
    LinkFinding *link;
    bool is_password_stored; /* it is from an option file or a variable, not from the URL */
} MysqldTarget;

Target *mysqld_configure(const Url *given, GError **error);
void mysqld_target_free(Target *base);
bool mysqld_locate(const Target *base, Destination *destination, GError **error);

/* login.c */

MYSQL *mysqld_log_in(const MysqldTarget *target, const Dial *dial, bool compresses, Cancel *cancel,
                     GError **error);

/* connection.c */

typedef struct {
    Connection base;
    const MysqldTarget *target;
    MYSQL *client; /* may be used directly only while the queue is empty */
    CommandQueue *commands;
    char *settings;       /* the SET statement that comes before every query */
    Rows *facts_on_trial; /* about the server, until it has taken those settings once */
    bool is_mariadb;
    bool is_look_alike;     /* another server that speaks the protocol, such as TiDB or Vitess */
    double timeout_seconds; /* the login's own time limit; 0 for none, and negative if the server has no such
                               thing */
    double lock_seconds;    /* how long the login would wait for a lock on a table */
    bool is_direct;         /* no proxy that reads the protocol stands before the server */
    bool is_compressed;
    bool is_set_up;        /* the server has taken the settings since the last reset */
    size_t reset_commands; /* how many at the end of the queue are those of a reset */
    bool guesses_badly;    /* a wrong guess (guess.h) has cost a session */
    uint64_t largest_result_bytes;
    char *settled_counts; /* the server's counts of schema changes, when it was last seen idle (catalog.c) */
    CancelWatch *watch;
    /* Another thread reads these to stop a query, so they never change during work. */
    Dial dial;
    char *server_identity; /* NULL if a query can be stopped only by hanging up */
    unsigned long session_id;
    OsSocket socket; /* a duplicate, since the library closes its own at any failure */
} MysqldConnection;

/* Leaves the connection's catalog for the caller to set. */
MysqldConnection *mysqld_connect(const MysqldTarget *target, const Dial *dial, bool compresses,
                                 Cancel *cancel, GError **error);
void mysqld_disconnect(Connection *base);

/* Puts a new session in the place of the connection's, outside work. On failure it keeps the old one. */
bool mysqld_replace_session(MysqldConnection *connection, bool compresses, Cancel *cancel, GError **error);

/* stopping.c */

/* The library's calls block. If the token trips between these two, the session is ended on the server, which
 * makes the blocked call return. */
void mysqld_begin_work(MysqldConnection *connection, Cancel *cancel);
void mysqld_end_work(MysqldConnection *connection);

/* Ends the session on the server now, and with it any query. */
void mysqld_end_session(MysqldConnection *connection);

/* work.c */

/* Each piece of work begins with the connection's settings, a limit of rows (0 for none) and `more`
 * assignments. This returns only when the server has confirmed the settings, which make the session
 * read-only. The limits may still be in the queue. */
bool mysqld_set_up(MysqldConnection *connection, guint64 row_limit, const char *more, GError **error);
/* The same, with the limits that suit the query and its deadline. */
bool mysqld_set_up_for(MysqldConnection *connection, const Query *query, GError **error);

/* Queues the reset behind the work's last command, so that it needs no round trip of its own. */
void mysqld_add_reset(MysqldConnection *connection);
/* Reads the answers of a reset that was added, if any. A failure breaks the connection. */
bool mysqld_finish_reset(MysqldConnection *connection, GError **error);
/* Each piece of work ends with this. It reads the answers of a reset that was added, or else sends one whose
 * answers nobody waits for. */
void mysqld_start_reset(MysqldConnection *connection);

/* A whole piece of work: runs the driver's own statements, NULL-terminated, in one round trip. Gives the Rows
 * of each in an array that frees them. */
GPtrArray *mysqld_ask_all(MysqldConnection *connection, const char *const *statements, Cancel *cancel,
                          GError **error);

/* session.c */

/* Sets the connection's dialect, limits and settings. The caller frees the server's identity, also on
 * failure.
 */
bool mysqld_learn_session(MysqldConnection *connection, char **identity, GError **error);

/* For a SET statement that has failed with `error`. If it was the session's first and the server refused it,
 * this takes the server for a look-alike, chooses other settings and clears the error. */
bool mysqld_settle_for_less(MysqldConnection *connection, GError **error);

/* execute.c */

Cursor *mysqld_query(Connection *base, const Query *query, GError **error);

/* Lets the server decide, within the query's own round trip, that the query is not to run as it is. */
typedef struct {
    const char *holds_back; /* SQL that is true then. The query must have no LIMIT. */
    GStrv questions;        /* asked first */
    GPtrArray *answers;     /* gets their Rows, up to the first that fails */
    bool has_held_back;     /* there is then neither a cursor nor an error */
} QueryGate;
Cursor *mysqld_query_through(MysqldConnection *connection, const Query *query, QueryGate *gate,
                             GError **error);

/* cursor.c */

Fetch mysqld_fetch(Cursor *base, Batch *batch, GError **error);
void mysqld_close(Cursor *base);

/* catalog.c */

extern const Catalog mysqld_catalog, mysqld_mariadb_catalog;
bool mysqld_browse(Connection *base, const CatalogRequest *request, Rows *rows, GError **error);
