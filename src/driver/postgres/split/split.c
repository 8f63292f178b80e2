/* Reads a query's tables as ranges of their pages, over several connections that share a snapshot.
 *
 * The first rows come after three round trips: one in which the server finds that a split would pay (gate.c),
 * one that takes the snapshot and proves the split (proof.c), and one for the first ranges. Until those have
 * begun, any doubt leads to the plain query. A further reader joins in one round trip, while the first
 * already reads. */
#include "driver/postgres/split/split.h"

#include "driver/common/split_rule.h"
#include "driver/postgres/binary_format.h"
#include "driver/postgres/cursor.h"
#include "driver/postgres/exchange.h"
#include "driver/postgres/server_limits.h"
#include "driver/postgres/split/proof.h"
#include "driver/postgres/split/session.h"
#include "sql/generate/quote.h"
#include "sql/generate/table_scan.h"

#include <stdatomic.h>

#define VERSION_RANGE_SCANS 140000
#define JOIN_SECONDS 1 /* beyond the distance; behind a pooler there may be no server connection to spare */
#define CHANGED "during the export, which read the table in several parts. Run the export again."

typedef struct {
    Split base;
    Query query; /* with a token of our own, which also trips at the login's statement_timeout */
    uint64_t timeout_milliseconds;
    SplitProof proof;
    Cancel *joining; /* also trips when the last range has ended */
    double join_seconds;
    const TypeTable *types; /* the planning connection's, which learns none while it reads ranges */
    GByteArray *binary_columns;
    GArray *first_columns; /* of the first range, whose rows wait in the planning connection's wire */
    atomic_size_t ended_ranges;
} PostgresSplit;

/* Applies the login's statement_timeout to the whole export. The server would time each range apart. */
static void start_clock(const PostgresSplit *split) {
    g_autofree char *message = g_strdup_printf("The export ran longer than the login's statement_timeout of "
                                               "%" G_GUINT64_FORMAT " ms (SQLSTATE 57014).",
                                               split->timeout_milliseconds);
    if (split->timeout_milliseconds)
        cancel_after(split->query.cancel, (double)split->timeout_milliseconds / 1000, message);
}

static GByteArray *choose_binary_columns(const Schema *schema, bool is_in_utc) {
    GByteArray *flags = g_byte_array_new();
    for (const Field *field = schema->fields; field < schema->fields + schema->count; field++) {
        guint8 is_binary =
            binary_format_type(field->kind, field->bits) && (field->kind != TYPE_INSTANT || is_in_utc);
        g_byte_array_append(flags, &is_binary, 1);
    }
    return flags;
}

static bool describe(PostgresSplit *split, PostgresConnection *connection) {
    PostgresCursor *cursor =
        postgres_make_cursor(connection, split->types, split->proof.columns, split->query.statement);
    if (!cursor)
        return false;
    split->base.schema = schema_copy(cursor->base.schema);
    split->binary_columns = choose_binary_columns(split->base.schema, split->proof.is_in_utc);
    postgres_close(&cursor->base);
    return split->base.schema->count > 0;
}

static bool are_planned(const PostgresSplit *split, const GArray *columns) {
    if (columns->len != split->proof.columns->len)
        return false;
    for (guint i = 0; i < columns->len; i++)
        if (g_array_index(columns, ColumnDescription, i).type !=
            g_array_index(split->proof.columns, ColumnDescription, i).type)
            return false;
    return true;
}

static GArray *await_range(PostgresConnection *connection, GError **error) {
    Statement unseen = postgres_statement(connection, ""); /* a position in it would tell the user nothing */
    return exchange_await_columns(connection, &unseen, error);
}

/* The first range also shows that the server accepts the text, which has no system columns, for one. */
static bool begin_ranges(PostgresSplit *split, PostgresConnection *connection, double work_share) {
    Split *base = &split->base;
    base->joins_late = true;
    base->range_count = page_ranges_count(split->proof.ranges);
    base->ranges_ahead = split_rule_ranges_ahead(&connection->base, work_share);
    if (base->range_count < 2)
        return false;
    while (base->requested_ranges < MIN(base->ranges_ahead, base->range_count))
        if (!postgres_split_request(base, &connection->base, base->requested_ranges++, NULL))
            return false;
    split->first_columns = await_range(connection, NULL);
    return split->first_columns && are_planned(split, split->first_columns);
}

/* The transaction ends in the plain query's own round trip. */
static Cursor *query_instead(PostgresConnection *connection, const Query *query, GError **error) {
    if (!exchange_abandon(connection, query->cancel, error))
        return NULL;
    connection->keeps_transaction = false;
    if (connection->is_in_transaction)
        message_add_command(&connection->wire.out, "ROLLBACK");
    return postgres_query(&connection->base, query, error);
}

static Cursor *plan(PostgresConnection *connection, const Query *query, const ScanText *scan,
                    const SplitCandidate *candidate, Split **planned, GError **error) {
    PostgresSplit *split = g_new(PostgresSplit, 1);
    *split = (PostgresSplit){.query = *query,
                             .timeout_milliseconds = candidate->timeout_milliseconds,
                             .types = connection->types,
                             .join_seconds = JOIN_SECONDS + 2 * connection->base.round_trip_seconds};
    split->query.cancel = cancel_new(query->cancel);
    split->joining = cancel_new(split->query.cancel);
    start_clock(split);
    if (split_proof_make(&split->proof, connection, &split->query, scan, candidate) &&
        describe(split, connection) && begin_ranges(split, connection, candidate->work_share)) {
        *planned = &split->base;
        return NULL;
    }
    Cursor *cursor = NULL;
    if (connection->base.is_broken)
        g_set_error(error, ROWTAP_ERROR, ERROR_CONNECTION, "The connection to the database was lost.");
    else if (cancel_check(split->query.cancel, error))
        cursor = query_instead(connection, query, error);
    if (!cursor)
        exchange_end_transaction(connection);
    postgres_split_free(&split->base);
    return cursor;
}

/* A statement that has been rewritten for `hide` or `mask` was vetted as it stands, and must run so. */
static bool may_split(const PostgresConnection *connection, const Statement *statement) {
    for (size_t i = 0; i < statement->parameter_count; i++)
        if (table_scan_may_be_moving_date(statement->parameters[i]->text, statement->parameters[i]->length))
            return false;
    return !statement->edits && connection->base.dialect.id == DIALECT_POSTGRES &&
           PQserverVersion(connection->wire.login) >= VERSION_RANGE_SCANS;
}

Cursor *postgres_query_or_split(Connection *base, const Query *query, Split **planned, GError **error) {
    PostgresConnection *connection = (PostgresConnection *)base;
    if (!postgres_choose_limits(connection, query->cancel, error))
        return NULL;
    g_autoptr(ScanText) scan = may_split(connection, query->statement)
                                   ? scan_text_read(base->dialect, query->statement->text)
                                   : NULL;
    if (!scan)
        return postgres_query(base, query, error);
    g_auto(SplitCandidate) candidate = {0};
    Cursor *cursor = split_gate_query(connection, query, scan, &candidate, error);
    return candidate.relation ? plan(connection, query, scan, &candidate, planned, error) : cursor;
}

/* Sends what has been queued. The reader also takes all its locks now, while it has no range: later it could
 * queue behind a REINDEX that waits for the first reader. With many partitions, that outlasts `patience`. */
static bool is_like_first_reader(const PostgresSplit *split, PostgresConnection *connection,
                                 Cancel *patience) {
    g_autofree char *locking = page_ranges_locking_query(split->proof.ranges);
    bool is_queued = postgres_add_question(connection, "SELECT " PIN_SETTINGS, NULL);
    message_add_flush(&connection->wire.out);
    if (!is_queued || !postgres_add_question(connection, locking, NULL)) {
        exchange_discard(connection);
        return false;
    }
    g_autoptr(Rows) facts =
        exchange_dispatch(connection, patience, NULL) ? postgres_take_answer(connection, NULL) : NULL;
    if (!facts || g_strcmp0(rows_text(facts, 0, 0), split->proof.settings) != 0)
        return false;
    connection->wire.cancel = split->joining;
    g_autoptr(Rows) no_rows = postgres_take_answer(connection, NULL);
    return no_rows && exchange_finish(connection, &(Statement){.text = ""}, NULL);
}

bool postgres_split_join(Split *base, Connection *joining) {
    PostgresSplit *split = (PostgresSplit *)base;
    PostgresConnection *connection = (PostgresConnection *)joining;
    g_autoptr(Cancel) patience = cancel_new(split->joining);
    cancel_after(patience, split->join_seconds, "No further reader could join.");
    if (!split_session_begin(connection, page_ranges_tables(split->proof.ranges), split->timeout_milliseconds,
                             split->query.cancel))
        return false;
    g_autoptr(GString) import = g_string_new("SET TRANSACTION SNAPSHOT ");
    sql_append_string(import, joining->dialect, split->proof.snapshot);
    message_add_command(&connection->wire.out, import->str);
    split_session_ready_for_ranges(connection);
    bool is_alike = is_like_first_reader(split, connection, patience);
    /* A connection that a pooler keeps waiting could not be cancelled, so it is closed. */
    joining->is_broken |= !is_alike && connection->unfinished && cancel_is_tripped(patience);
    connection->wire.cancel = split->query.cancel;
    if (!is_alike && !joining->is_broken)
        exchange_end_transaction(connection);
    return is_alike;
}

bool postgres_split_request(Split *base, Connection *reader, size_t range, GError **error) {
    const PostgresSplit *split = (PostgresSplit *)base;
    PostgresConnection *connection = (PostgresConnection *)reader;
    g_autofree char *sql = page_ranges_query(split->proof.ranges, range);
    Statement statement = postgres_statement_like(connection, sql, split->query.statement);
    if (message_add_query(&connection->wire.out, &statement, connection->charset, NULL, split->binary_columns,
                          0, error))
        return exchange_dispatch(connection, split->query.cancel, error);
    exchange_discard(connection);
    return false;
}

/* After the last range, fails if an enum has changed since the snapshot. */
static bool end_range(Split *base, PostgresConnection *connection, GError **error) {
    PostgresSplit *split = (PostgresSplit *)base;
    if (atomic_fetch_add(&split->ended_ranges, 1) + 1 < base->range_count)
        return true;
    cancel_trip(split->joining, ERROR_CANCELLED, "No range is left for another reader.");
    bool have_changed;
    return split_proof_check_enums(&split->proof, connection, split->query.cancel, &have_changed, error) &&
           (!have_changed || error_set(error, ERROR_QUERY, "An enum type of the table was changed " CHANGED));
}

/* The first range's text was accepted. If the server now finds fault with its names (class 42), or with the
 * number of its columns (08P01), then they name something else. */
static bool blames_the_catalog(const char *failure) {
    return g_str_has_prefix(failure, "42") || g_str_equal(failure, "08P01");
}

Cursor *postgres_split_query(Split *base, Connection *reader, size_t range, GError **error) {
    PostgresSplit *split = (PostgresSplit *)base;
    PostgresConnection *connection = (PostgresConnection *)reader;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GArray) columns =
        range == 0 ? g_array_ref(split->first_columns) : await_range(connection, &cause);
    if (columns && are_planned(split, columns)) {
        PostgresCursor *cursor =
            postgres_make_cursor(connection, split->types, columns, &(Statement){.text = ""});
        cursor->split = base;
        cursor->check_split = end_range;
        return &cursor->base;
    }
    if (columns || (!reader->is_broken && blames_the_catalog(connection->failure))) {
        bool has_words = cause && !g_str_equal(connection->failure, TABLE_REPLACED);
        g_set_error(error, ROWTAP_ERROR, ERROR_QUERY,
                    "The table's schema or the login's rights changed " CHANGED "%s%s",
                    has_words ? "\nThe server said: " : "", has_words ? cause->message : "");
        error_set_engine_code(error, "%s", error_engine_code(cause));
    } else if (g_str_equal(connection->failure, LOCK_NOT_GOT)) {
        g_set_error(error, ROWTAP_ERROR, ERROR_QUERY,
                    "Another session locked an index or a catalog " CHANGED);
    } else {
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    exchange_stop(connection);
    return NULL;
}

void postgres_split_leave(G_GNUC_UNUSED Split *split, Connection *base) {
    exchange_end_transaction((PostgresConnection *)base);
}

void postgres_split_free(Split *base) {
    PostgresSplit *split = (PostgresSplit *)base;
    cancel_unref(split->joining);
    cancel_unref(split->query.cancel);
    schema_free(base->schema);
    split_proof_clear(&split->proof);
    g_clear_pointer(&split->first_columns, g_array_unref);
    g_clear_pointer(&split->binary_columns, g_byte_array_unref);
    g_free(split);
}
