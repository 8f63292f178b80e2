/* Reads one InnoDB table as ranges of its primary key, over several connections whose snapshots are proved
 * equal (snapshot.h). Each reader's transaction holds the table's metadata lock, as a plain query would, so
 * neither the table nor what its name means can change. A reader that cannot join leaves its ranges to the
 * others. */
#include "driver/mysql/bulk/split.h"

#include "driver/common/split_rule.h"
#include "driver/mysql/bulk/compression.h"
#include "driver/mysql/bulk/ranges.h"
#include "driver/mysql/bulk/snapshot.h"
#include "driver/mysql/cursor.h"

#define LOST_TRIPS 8            /* two to plan, and the rest while the windows of later readers open */
#define RANGE_SECONDS 0.012     /* that the server takes for a range */
#define COMPRESSING_FACTOR 6    /* by which it is slower if it compresses */
#define PARTIAL_WORK_SHARE 0.25 /* of that time, if it sends few of the rows or columns */
#define WALKING_TRIPS 3         /* for a range, at most */
/* For a range, which holds the table's lock and so can wait only for a flush. */
#define RANGE_PATIENCE "SET lock_wait_timeout = 30"

typedef struct {
    Split base;
    Query query; /* with a token of our own, which also trips at the login's time limit */
    TableScan *scan;
    MysqldTable *table;
    KeyRanges *ranges;
    SnapshotProof *proof;
} MysqldSplit;

static unsigned slowness(const MysqldConnection *connection) {
    return connection->is_compressed ? COMPRESSING_FACTOR : 1;
}

/* Whether readers gain although each waits so many round trips for a range. */
static bool can_wait(const MysqldConnection *connection, unsigned trips) {
    return trips * connection->base.round_trip_seconds < slowness(connection) * RANGE_SECONDS / 2;
}

/* On MySQL, FLUSH TABLES makes a new statement wait for all that have the table open. A range that was asked
 * for early may be one of those, and cannot end until the waiting one has been read. */
static bool may_ask_ahead(const MysqldConnection *connection) {
    return connection->is_mariadb;
}

static uint64_t least_bytes(const MysqldConnection *connection) {
    return MAX(split_rule_least_bytes(&connection->base, LOST_TRIPS) / slowness(connection),
               split_rule_least_bytes(&connection->base, 0));
}

static bool is_worth_splitting(const MysqldConnection *connection, const MysqldTable *table) {
    return table->key && snapshot_may_be_proved(connection) && table->bytes >= least_bytes(connection) &&
           (clustered_key_leading_integer(table->key) ? may_ask_ahead(connection) || can_wait(connection, 1)
                                                      : can_wait(connection, WALKING_TRIPS));
}

/* The table may have changed before it was locked. */
static bool read_is_same_table(const MysqldSplit *split, MysqldConnection *connection) {
    g_autoptr(GPtrArray) answers = g_ptr_array_new_with_free_func((GDestroyNotify)rows_free);
    for (Rows *rows; answers->len < SCANNED_TABLE_QUERIES; g_ptr_array_add(answers, rows))
        if (!(rows = commands_read_rows(connection->commands, NULL)))
            return false;
    g_autoptr(MysqldTable) table = scanned_table_new(connection, (Rows *const *)answers->pdata);
    return table->key && clustered_key_equal(table->key, split->table->key);
}

static MYSQL_STMT *read_prepared(const MysqldSplit *split, MysqldConnection *connection) {
    MYSQL_STMT *prepared = commands_read_prepared(connection->commands, NULL);
    return prepared && scanned_table_has_columns(split->table, prepared) ? prepared : NULL;
}

static bool add_reader(const MysqldSplit *split, MysqldConnection *connection) {
    if (!mysqld_set_up_for(connection, &split->query, NULL))
        return false;
    snapshot_add(connection, key_ranges_from(split->ranges), split->proof);
    key_ranges_add_prepare(split->ranges, connection->commands);
    commands_add_query(connection->commands, RANGE_PATIENCE, ANSWER_CHECKED);
    return true;
}

static bool take_snapshot(MysqldSplit *split, MysqldConnection *connection) {
    if (!add_reader(split, connection))
        return false;
    g_auto(GStrv) queries = scanned_table_queries(split->query.statement, split->scan);
    for (char **query = queries; *query; query++)
        commands_add_query(connection->commands, *query, ANSWER_WANTED);
    key_ranges_add_extent(split->ranges, connection->commands);

    split->proof = snapshot_read_first(connection);
    MYSQL_STMT *prepared = split->proof ? read_prepared(split, connection) : NULL;
    if (!prepared || !read_is_same_table(split, connection) ||
        !key_ranges_choose(split->ranges, connection, can_wait(connection, WALKING_TRIPS)))
        return false;
    const MYSQL_FIELD *columns = mariadb_stmt_fetch_fields(prepared);
    size_t count = mysql_stmt_field_count(prepared);
    row_decoder_free(row_decoder_new(columns, count, true, &split->base.schema));
    g_autoptr(GArray) narrow = narrow_find(split->query.statement, columns, NULL, count);
    return !narrow;
}

/* Applies the login's limit to the whole export. The server would time each range apart. */
static void start_clock(const MysqldSplit *split, const MysqldConnection *connection) {
    g_autofree char *message = g_strdup_printf(
        "The export ran longer than the login's %s of %g s.",
        connection->is_mariadb ? "max_statement_time" : "max_execution_time", connection->timeout_seconds);
    if (connection->timeout_seconds > 0)
        cancel_after(split->query.cancel, connection->timeout_seconds, message);
}

/* With more than it needs, the first reader would leave nothing for those that join late. */
static size_t count_ranges_ahead(const MysqldSplit *split, const MysqldConnection *connection) {
    if (split->scan->filter || !g_str_equal(split->scan->columns, "*"))
        return split_rule_ranges_ahead(&connection->base, connection->is_compressed ? 1 : PARTIAL_WORK_SHARE);
    return 2 + (split_rule_ranges_ahead(&connection->base, 1) - 2) / slowness(connection);
}

/* Takes the scan and the table. */
static Split *plan(MysqldConnection *connection, const Query *query, TableScan *scan, MysqldTable *table) {
    MysqldSplit *split = g_new(MysqldSplit, 1);
    *split =
        (MysqldSplit){.query = *query, .scan = scan, .table = table, .ranges = key_ranges_new(scan, table)};
    split->query.cancel = cancel_new(query->cancel);
    start_clock(split, connection);
    mysqld_begin_work(connection, split->query.cancel);
    bool ok = take_snapshot(split, connection);
    if (!ok)
        mysqld_start_reset(connection);
    mysqld_end_work(connection);
    if (!ok || connection->base.is_broken) {
        mysqld_split_free(&split->base);
        return NULL;
    }
    split->base.range_count = key_ranges_count(split->ranges);
    split->base.joins_late = true;
    if (may_ask_ahead(connection) && !key_ranges_are_walked(split->ranges))
        split->base.ranges_ahead = count_ranges_ahead(split, connection);
    return &split->base;
}

Cursor *mysqld_query_whole(Connection *base, const Query *query, GError **error) {
    return compression_fit_to_query((MysqldConnection *)base, query, error) ? mysqld_query(base, query, error)
                                                                            : NULL;
}

/* Runs a small table's scan at once. Of any other it gives what is known, if anything. MySQL would otherwise
 * answer from statistics that are up to a day old. */
static Cursor *query_if_small(MysqldConnection *connection, const Query *query, const TableScan *scan,
                              bool *is_held_back, MysqldTable **table, GError **error) {
    g_auto(GStrv) queries = scanned_table_queries(query->statement, scan);
    char *questions[SCANNED_TABLE_QUERIES + 2] = {
        connection->is_mariadb ? "DO 0" : "SET information_schema_stats_expiry = 0"};
    memcpy(questions + 1, queries, SCANNED_TABLE_QUERIES * sizeof(char *));
    g_autofree char *may_be_large = scanned_table_may_reach(
        query->statement, scan, MIN(least_bytes(connection), compression_least_bytes(connection)));
    g_autoptr(GPtrArray) answers = g_ptr_array_new_with_free_func((GDestroyNotify)rows_free);
    QueryGate gate = {.holds_back = may_be_large, .questions = questions, .answers = answers};
    Cursor *cursor = mysqld_query_through(connection, query, &gate, error);
    *is_held_back = gate.has_held_back;
    if (gate.has_held_back && answers->len == SCANNED_TABLE_QUERIES + 1)
        *table = scanned_table_new(connection, (Rows *const *)answers->pdata + 1);
    return cursor;
}

Cursor *mysqld_query_or_split(Connection *base, const Query *query, Split **planned, GError **error) {
    MysqldConnection *connection = (MysqldConnection *)base;
    g_autoptr(TableScan) scan =
        snapshot_may_be_proved(connection) ? scanned_table_recognize(query->statement) : NULL;
    if (!scan)
        return mysqld_query_whole(base, query, error);
    bool is_held_back;
    g_autoptr(MysqldTable) table = NULL;
    Cursor *cursor = query_if_small(connection, query, scan, &is_held_back, &table, error);
    if (!is_held_back)
        return cursor;
    /* A login may read a view whose plan it is refused. */
    if (!base->is_broken)
        compression_fit_to_bytes(connection, table ? table->bytes : G_MAXUINT64, query->cancel);
    if (table && !base->is_broken && is_worth_splitting(connection, table))
        *planned = plan(connection, query, g_steal_pointer(&scan), g_steal_pointer(&table));
    if (base->is_broken)
        g_set_error(error, ROWTAP_ERROR, ERROR_CONNECTION, "The connection to the database was lost.");
    return *planned || base->is_broken ? NULL : mysqld_query(base, query, error);
}

bool mysqld_split_join(Split *base, Connection *joining) {
    MysqldSplit *split = (MysqldSplit *)base;
    MysqldConnection *connection = (MysqldConnection *)joining;
    if (!connection->is_compressed && compression_is_wanted(connection->target))
        mysqld_replace_session(connection, true, split->query.cancel, NULL);
    if (!snapshot_may_be_proved(connection))
        return false;
    mysqld_begin_work(connection, split->query.cancel);
    bool ok = add_reader(split, connection) && snapshot_read_equal(connection, split->proof) &&
              read_prepared(split, connection) && commands_finish(connection->commands, NULL);
    if (!ok)
        mysqld_start_reset(connection);
    mysqld_end_work(connection);
    return ok && !joining->is_broken;
}

/* The library writes a command over the compressed rows that it has yet to give. So while a range is being
 * read, requests stay in the queue until the next one begins. */
bool mysqld_split_request(Split *base, Connection *reader, size_t range, GError **error) {
    MysqldSplit *split = (MysqldSplit *)base;
    return key_ranges_are_walked(split->ranges) ||
           key_ranges_add_run(split->ranges, (MysqldConnection *)reader, range, error);
}

Cursor *mysqld_split_query(Split *base, Connection *reader, size_t range, GError **error) {
    MysqldSplit *split = (MysqldSplit *)base;
    MysqldConnection *connection = (MysqldConnection *)reader;
    MysqldCursor *cursor = mysqld_cursor_new(connection, split->query.cancel, 0);
    cursor->is_range = true;
    GError *failure = NULL;
    const MYSQL_FIELD *columns;
    bool ok =
        (key_ranges_are_walked(split->ranges) ? key_ranges_add_run(split->ranges, connection, range, &failure)
                                              : commands_post(connection->commands, &failure)) &&
        mysqld_cursor_read_run(cursor, true, &columns, &failure) &&
        (cursor->base.schema->count == base->schema->count ||
         error_set(&failure, ERROR_CONNECTION, "The server changed the columns of a locked table."));
    return ok ? &cursor->base : mysqld_cursor_fail(cursor, failure, error);
}

/* The ranges that are still on their way end when the server finds the link closed. */
void mysqld_split_leave(G_GNUC_UNUSED Split *base, Connection *reader) {
    MysqldConnection *connection = (MysqldConnection *)reader;
    reader->is_broken |= commands_count(connection->commands) > 0;
    mysqld_start_reset(connection);
}

void mysqld_split_free(Split *base) {
    MysqldSplit *split = (MysqldSplit *)base;
    cancel_unref(split->query.cancel);
    schema_free(base->schema);
    snapshot_proof_free(split->proof);
    key_ranges_free(split->ranges);
    scanned_table_free(split->table);
    table_scan_free(split->scan);
    g_free(split);
}
