/* This file measures a link by timing a sample, since a query's own rows may be slow for other reasons. */
#include "driver/mysql/bulk/compression.h"

#include "driver/common/collect_rows.h"
#include "driver/mysql/bulk/explain.h"
#include "driver/mysql/guess.h"

#include <mysqld_error.h>

/* That one of the server's threads compresses. A narrow link carries fewer. */
#define ZLIB_BYTES_A_SECOND 20e6
#define SAMPLE_BYTES 262144
#define SAMPLE_SECONDS (SAMPLE_BYTES / ZLIB_BYTES_A_SECOND)
#define SAMPLES 4          /* the first only opens TCP's window, and a busy machine may spoil another */
#define OPENING_TRIPS 8    /* more than that window needs */
#define NEAR_SECONDS 0.002 /* a sample then costs about as little as asking for an estimate */
#define FAR_SECONDS 0.1    /* TCP's usual window then carries little more than zlib makes */
#define CHANGE_TRIPS 10    /* to measure and to change sessions */
#define USUAL_ROW_BYTES 100

static LinkWidth known_width(const MysqldTarget *target) {
    LinkFinding *finding = target->link;
    return g_get_monotonic_time() < finding->width_lasts_until ? finding->width : LINK_UNKNOWN;
}

static void remember_width(const MysqldTarget *target, LinkWidth width) {
    target->link->width = width;
    target->link->width_lasts_until = g_get_monotonic_time() + LINK_FINDING_LASTS;
}

bool compression_is_wanted(const MysqldTarget *target) {
    return target->compression == CHOICE_OPEN ? known_width(target) == LINK_NARROW
                                              : target->compression == CHOICE_YES;
}

/* Proxies that read the protocol often lack compression, or have faults in it. */
static bool may_change(const MysqldConnection *connection) {
    const MysqldTarget *target = connection->target;
    unsigned long offered = 0;
    mariadb_get_infov(connection->client, MARIADB_CONNECTION_SERVER_CAPABILITIES, &offered);
    return target->compression == CHOICE_OPEN && !connection->is_compressed && connection->is_direct &&
           (offered & CLIENT_COMPRESS) && known_width(target) != LINK_WIDE;
}

/* How long the sample takes to arrive, or a negative number on failure. The time after its first packet is
 * free of the round trip's jitter, but looks too short if this thread was held up before it saw
 * that packet. */
static double time_sample(MysqldConnection *connection) {
    commands_add_query(connection->commands, "SELECT REPEAT('x', " G_STRINGIFY(SAMPLE_BYTES) ")",
                       ANSWER_WANTED);
    gint64 asked_at = g_get_monotonic_time();
    if (!commands_start_rows(connection->commands, NULL))
        return -1;
    gint64 begun_at = g_get_monotonic_time();
    g_autoptr(Rows) sample = mysqld_store_rows(connection->client, NULL);
    connection->base.is_broken |= !sample;
    if (!sample || !rows_text(sample, 0, 0))
        return -1;
    gint64 now = g_get_monotonic_time();
    return MAX((double)(now - begun_at) / G_USEC_PER_SEC,
               (double)(now - asked_at) / G_USEC_PER_SEC - 1.25 * connection->base.round_trip_seconds);
}

static LinkWidth measure_width(MysqldConnection *connection, Cancel *cancel) {
    /* The first round trip of a session may have been slow for another reason. */
    if (connection->is_set_up && connection->base.round_trip_seconds >= FAR_SECONDS)
        return LINK_NARROW;
    mysqld_begin_work(connection, cancel);
    bool is_ready = mysqld_set_up(connection, 0, "", NULL) && commands_finish(connection->commands, NULL);
    LinkWidth width = is_ready ? LINK_NARROW : LINK_UNKNOWN;
    double trip = connection->base.round_trip_seconds;
    for (int i = 0; i < SAMPLES && width == LINK_NARROW && trip < FAR_SECONDS; i++) {
        double seconds = time_sample(connection);
        if (seconds < SAMPLE_SECONDS)
            width = LINK_WIDE;
        else if (i > 0 && seconds > 10 * SAMPLE_SECONDS + OPENING_TRIPS * trip)
            break;
    }
    mysqld_end_work(connection); /* nothing has run that a reset would have to undo */
    return connection->base.is_broken ? LINK_UNKNOWN : width;
}

/* A large result that was not foreseen is taken as a sign of more. */
uint64_t compression_least_bytes(const MysqldConnection *connection) {
    double seconds_lost = CHANGE_TRIPS * connection->base.round_trip_seconds;
    uint64_t bytes = (uint64_t)(SAMPLES * SAMPLE_BYTES + seconds_lost * ZLIB_BYTES_A_SECOND / 2);
    return !may_change(connection) ? G_MAXUINT64 : connection->largest_result_bytes >= bytes ? 0 : bytes;
}

void compression_fit_to_bytes(MysqldConnection *connection, uint64_t expected_bytes, Cancel *cancel) {
    if (!may_change(connection) || expected_bytes < compression_least_bytes(connection))
        return;
    LinkWidth known = known_width(connection->target);
    LinkWidth width = known == LINK_UNKNOWN ? measure_width(connection, cancel) : known;
    if (width == LINK_NARROW && !mysqld_replace_session(connection, true, cancel, NULL))
        width = cancel_is_tripped(cancel) ? LINK_UNKNOWN : LINK_WIDE; /* or each query would try again */
    if (width != known)
        remember_width(connection->target, width);
}

/* A plan needs more privileges than a view's rows, so its refusal leaves the size open. */
static bool estimate_bytes(MysqldConnection *connection, const Query *query, uint64_t *bytes,
                           GError **error) {
    Statement statement = *query->statement;
    g_autofree char *text = g_strconcat(EXPLAIN_AS_TABLE, statement.text, NULL);
    statement.text = text;
    statement.length += strlen(EXPLAIN_AS_TABLE);
    statement.is_query = false;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Rows) plan = rows_new();
    Cursor *cursor = mysqld_query(&connection->base, &(Query){&statement, .cancel = query->cancel}, &failure);
    if (cursor && collect_rows_from(cursor, mysqld_fetch, plan, &failure))
        *bytes = explain_count_rows(plan, connection->is_mariadb) * USUAL_ROW_BYTES;
    g_clear_pointer(&cursor, mysqld_close);
    unsigned code = failure ? mysqld_error_code(failure) : 0;
    if (code == ER_VIEW_NO_EXPLAIN)
        *bytes = G_MAXUINT64;
    if (code != ER_LOCK_WAIT_TIMEOUT)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool compression_fit_to_query(MysqldConnection *connection, const Query *query, GError **error) {
    if (!query->is_export || !may_change(connection))
        return true;
    uint64_t bytes = 0;
    if (guess_is_bulk(query->statement)) {
        if (connection->base.round_trip_seconds < NEAR_SECONDS)
            bytes = G_MAXUINT64;
        else if (strlen(query->statement->text) == query->statement->length &&
                 !estimate_bytes(connection, query, &bytes, error))
            return false;
    }
    if (!connection->base.is_broken)
        compression_fit_to_bytes(connection, bytes, query->cancel);
    return !connection->base.is_broken ||
           mysqld_replace_session(connection, connection->is_compressed, query->cancel, error);
}
