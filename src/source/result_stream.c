/* Starts a query on one connection, or as ranges on several, and fetches its batches. */
#include "source/result_stream.h"

#include "source/action.h"
#include "source/privacy/recheck.h"
#include "source/privacy/shielding.h"
#include "source/privacy/statistics.h"
#include "sql/guard/admit.h"

#define RANGES_FOR_A_LATE_READER 4 /* with fewer, connecting and joining cost more than it saves */

typedef struct {
    Lease lease; /* with no connection once the reader has been released */
    Cursor *cursor;
} StreamReader;

struct ResultStream {
    Source *source;
    const SqlText *sql;   /* only while the query starts */
    const Access *access; /* likewise */
    Statement *statement;
    Inventory *inventory; /* by which the source's rules admitted it */
    Preview *preview;     /* set in place of the SQL and the statement */
    Query query;
    Split *split;
    Access joining; /* of a split read: for its further readers to connect with */
    size_t reader_count, max_readers;
    StreamReader readers[];
};

bool result_stream_should_yield(ResultStream *stream, size_t reader) {
    return reader > 0 && connection_pool_is_wanted(stream->source->pool);
}

void result_stream_release_reader(ResultStream *stream, size_t reader) {
    StreamReader *extra = &stream->readers[reader];
    if (reader == 0 || !extra->lease.connection)
        return;
    if (extra->cursor)
        stream->source->driver->close(g_steal_pointer(&extra->cursor));
    stream->source->driver->split_leave(stream->split, extra->lease.connection);
    connection_pool_give(stream->source->pool, &extra->lease);
}

static void end_split(ResultStream *stream) {
    const Driver *driver = stream->source->driver;
    for (size_t i = 1; i < stream->reader_count; i++)
        result_stream_release_reader(stream, i);
    driver->split_leave(stream->split, stream->readers[0].lease.connection);
    driver->split_free(g_steal_pointer(&stream->split));
    access_clear(&stream->joining);
    stream->reader_count = 1;
}

bool result_stream_join_reader(ResultStream *stream, size_t reader) {
    ConnectionPool *pool = stream->source->pool;
    Lease *lease = &stream->readers[reader].lease;
    if (lease->connection)
        return true;
    if (cancel_is_tripped(stream->joining.cancel) ||
        !connection_pool_take_spare(pool, &stream->joining, lease))
        return false;
    if (!cancel_is_tripped(stream->joining.cancel) &&
        stream->source->driver->split_join(stream->split, lease->connection))
        return true;
    connection_pool_give(pool, lease);
    return false;
}

void result_stream_stop_joining(ResultStream *stream) {
    if (stream->split)
        cancel_trip(stream->joining.cancel, ERROR_CANCELLED, "No range is left for another reader.");
}

/* Gives the split up if it is already known to have no second reader. */
static bool gather_readers(ResultStream *stream) {
    size_t wanted = MIN(stream->max_readers, stream->split->range_count);
    stream->joining = access_narrow(stream->access);
    if (stream->split->joins_late) {
        stream->reader_count = MIN(wanted, MAX(2, 1 + stream->split->range_count / RANGES_FOR_A_LATE_READER));
        return true;
    }
    while (stream->reader_count < wanted && result_stream_join_reader(stream, stream->reader_count))
        stream->reader_count++;
    if (stream->reader_count == 1)
        end_split(stream);
    return stream->split != NULL;
}

/* Leaves the stream with a split, or else with a cursor. */
static bool query_or_split(ResultStream *stream, Connection *connection, GError **error) {
    const Driver *driver = stream->source->driver;
    StreamReader *first = &stream->readers[0];
    bool may_split =
        stream->max_readers > 1 && connection_pool_has_spare(stream->source->pool, &first->lease);
    if (may_split && driver->query_or_split) {
        first->cursor = driver->query_or_split(connection, &stream->query, &stream->split, error);
        if (!stream->split)
            return first->cursor != NULL;
    } else if (may_split && driver->split_plan) {
        stream->split = driver->split_plan(connection, &stream->query);
    }
    if (stream->split && gather_readers(stream))
        return true;
    if (connection->is_broken)
        return error_set(error, ERROR_CONNECTION, "The connection to the database was lost.");
    first->cursor = driver->query(connection, &stream->query, error);
    return first->cursor != NULL;
}

static void stop_reading(ResultStream *stream) {
    for (size_t i = 0; i < stream->reader_count; i++)
        if (stream->readers[i].cursor)
            stream->source->driver->close(g_steal_pointer(&stream->readers[i].cursor));
    if (stream->split)
        end_split(stream);
}

static bool admit(ResultStream *stream, Connection *connection, GError **error) {
    const Source *source = stream->source;
    g_clear_pointer(&stream->inventory, inventory_free);
    g_clear_pointer(&stream->statement, statement_free);
    stream->query.statement = stream->statement = statement_admit(connection->dialect, stream->sql, error);
    if (!stream->statement)
        return false;
    if (!source->rules)
        return stream->sql->is_own || statistics_check(source->driver, connection, &stream->query, error);
    g_autoptr(Inventory) inventory =
        inventory_new(source->driver, connection, &stream->query, source->rules, error);
    if (!inventory || !shielding_apply(inventory, stream->statement, error))
        return false;
    stream->inventory = g_steal_pointer(&inventory);
    return true;
}

static bool start(Lease *lease, void *data, GError **error) {
    ResultStream *stream = data;
    if (!admit(stream, lease->connection, error) || !query_or_split(stream, lease->connection, error))
        return false;
    if (shielding_check_names(stream->statement, result_stream_schema(stream), error))
        return true;
    stop_reading(stream);
    return false;
}

/* The inputs run before the query takes a connection, since they may need its source's too. A statement that
 * the guard refuses starts none. */
static bool load_inputs(Source *source, const SqlText *sql, const Access *access, const GPtrArray **inputs,
                        GError **error) {
    if (!access->files || !access->files->load_inputs || access->is_input)
        return true;
    Dialect dialect;
    g_autoptr(Statement) statement =
        source_dialect(source, access, &dialect, error) ? statement_admit(dialect, sql, error) : NULL;
    bool can_run = statement && (!source->target->check_library || source->target->check_library(error));
    *inputs = can_run ? access->files->load_inputs(access->files, access, error) : NULL;
    return *inputs != NULL;
}

typedef struct {
    const ResultStream *stream;
    Query query;
} Recheck;

static bool start_recheck(Lease *lease, void *data, GError **error) {
    const Recheck *recheck = data;
    const Source *source = recheck->stream->source;
    g_autoptr(Inventory) now =
        inventory_new(source->driver, lease->connection, &recheck->query, source->rules, error);
    return now && recheck_inventory(recheck->stream->inventory, now, error);
}

/* NULL if the rules have held. It keeps the lease, so that a finished query does not queue again. */
static GError *find_breach(const ResultStream *stream, Lease *lease, const Access *access) {
    Recheck recheck = {stream, {.cancel = access->cancel, .receipt = access->receipt}};
    GError *breach = NULL;
    if (stream->inventory && stream->inventory->wanted->len)
        source_act_again(stream->source, access, &(SourceAction){.start = start_recheck, .data = &recheck},
                         lease, &breach);
    return breach;
}

/* The engine's message could quote a value. */
static void review_failure(Lease *lease, void *data, GError **failure) {
    const ResultStream *stream = data;
    shielding_clean_error(stream->statement, *failure);
    GError *breach = error_is(*failure, ERROR_CONNECTION) ? NULL : find_breach(stream, lease, stream->access);
    if (breach) {
        g_error_free(*failure);
        *failure = breach;
    }
}

static void stream_free(ResultStream *stream) {
    inventory_free(stream->inventory);
    g_clear_pointer(&stream->statement, statement_free);
    g_free(stream);
}

static ResultStream *open_stream(Source *source, const SqlText *sql, uint64_t row_limit, size_t max_readers,
                                 Purpose purpose, const Access *access, GError **error) {
    const GPtrArray *inputs = NULL;
    if (!load_inputs(source, sql, access, &inputs, error))
        return NULL;
    ResultStream *stream = g_malloc0(sizeof(ResultStream) + max_readers * sizeof(StreamReader));
    *stream = (ResultStream){.source = source,
                             .sql = sql,
                             .access = access,
                             .query = {.row_limit = row_limit,
                                       .is_export = purpose == PURPOSE_EXPORT,
                                       .cancel = access->cancel,
                                       .receipt = access->receipt,
                                       .files = access->files,
                                       .inputs = inputs},
                             .reader_count = 1,
                             .max_readers = max_readers};
    SourceAction action = {start, stream, sql, purpose, review_failure};
    if (source_act(source, access, &action, &stream->readers[0].lease, error))
        return stream;
    stream_free(stream);
    return NULL;
}

ResultStream *source_read(Source *source, const SqlText *sql, uint64_t row_limit, const Access *access,
                          GError **error) {
    return open_stream(source, sql, row_limit, 1, PURPOSE_CALL, access, error);
}

ResultStream *source_read_ranges(Source *source, const SqlText *sql, unsigned max_readers,
                                 const Access *access, GError **error) {
    return open_stream(source, sql, 0, MAX(max_readers, 1), PURPOSE_EXPORT, access, error);
}

bool source_has_previews(const Source *source) {
    return source->driver->preview != NULL;
}

static bool start_preview(Lease *lease, void *data, GError **error) {
    ResultStream *stream = data;
    stream->readers[0].cursor =
        stream->source->driver->preview(lease->connection, stream->preview, &stream->query, error);
    return stream->readers[0].cursor != NULL;
}

ResultStream *source_preview(Source *source, Preview *preview, const Access *access, GError **error) {
    g_autofree ResultStream *stream = g_malloc0(sizeof(ResultStream) + sizeof(StreamReader));
    *stream = (ResultStream){.source = source,
                             .preview = preview,
                             .query = {.cancel = access->cancel, .receipt = access->receipt},
                             .reader_count = 1};
    SourceAction action = {start_preview, stream, .purpose = PURPOSE_CALL};
    bool has_started = source_act(source, access, &action, &stream->readers[0].lease, error);
    return has_started ? g_steal_pointer(&stream) : NULL;
}

const Schema *result_stream_schema(const ResultStream *stream) {
    return stream->split ? stream->split->schema : stream->readers[0].cursor->schema;
}

size_t result_stream_reader_count(const ResultStream *stream) {
    return stream->reader_count;
}

size_t result_stream_range_count(const ResultStream *stream) {
    return stream->split ? stream->split->range_count : 1;
}

static Fetch fetch_range(ResultStream *stream, StreamReader *reader, size_t range, Batch *batch,
                         GError **error) {
    const Driver *driver = stream->source->driver;
    if (!cancel_check(stream->query.cancel, error))
        return FETCH_FAILED;
    if (!reader->cursor)
        reader->cursor = driver->split_query(stream->split, reader->lease.connection, range, error);
    if (!reader->cursor)
        return FETCH_FAILED;
    Fetch fetch = driver->fetch(reader->cursor, batch, error);
    if (fetch == FETCH_END && stream->split)
        driver->close(g_steal_pointer(&reader->cursor));
    /* Some engines end an interrupted query as if it had run to its end. */
    return fetch == FETCH_END && !cancel_check(stream->query.cancel, error) ? FETCH_FAILED : fetch;
}

static bool fail_reader(ResultStream *stream, size_t reader, GError *cause, GError **error) {
    stream->readers[reader].lease.connection->is_broken |= error_is(cause, ERROR_CONNECTION);
    const Statement *statement = stream->statement;
    shielding_clean_error(statement, cause);
    return source_fail(stream->source, stream->query.cancel,
                       statement ? &(SqlText){.text = statement->text, .length = statement->length} : NULL,
                       cause, error);
}

size_t result_stream_ranges_ahead(const ResultStream *stream) {
    return stream->split ? MAX(stream->split->ranges_ahead, 1) : 1;
}

bool result_stream_request_range(ResultStream *stream, size_t reader, size_t range, GError **error) {
    const Driver *driver = stream->source->driver;
    if (!stream->split || !driver->split_request || range < stream->split->requested_ranges)
        return true;
    GError *cause = NULL;
    return driver->split_request(stream->split, stream->readers[reader].lease.connection, range, &cause) ||
           fail_reader(stream, reader, cause, error);
}

Fetch result_stream_fetch_range(ResultStream *stream, size_t reader, size_t range, Batch *batch,
                                GError **error) {
    batch_reset(batch);
    GError *cause = NULL;
    Fetch fetch = fetch_range(stream, &stream->readers[reader], range, batch, &cause);
    if (fetch == FETCH_FAILED)
        fail_reader(stream, reader, cause, error);
    return fetch;
}

Fetch result_stream_fetch(ResultStream *stream, Batch *batch, GError **error) {
    return result_stream_fetch_range(stream, 0, 0, batch, error);
}

void result_stream_close(ResultStream *stream) {
    if (!stream)
        return;
    stop_reading(stream);
    if (stream->readers[0].lease.connection)
        connection_pool_give(stream->source->pool, &stream->readers[0].lease);
    stream_free(stream);
}

bool result_stream_finish(ResultStream *stream, const Access *access, GError **error) {
    stop_reading(stream);
    GError *breach = find_breach(stream, &stream->readers[0].lease, access);
    bool has_held = !breach;
    if (breach) {
        g_clear_error(error);
        source_fail(stream->source, access->cancel, NULL, breach, error);
    }
    result_stream_close(stream);
    return has_held;
}

bool source_read_with(Source *source, const SqlText *sql, uint64_t row_limit, RowTaker *take, void *data,
                      const Access *access, GError **error) {
    ResultStream *stream = source_read(source, sql, row_limit, access, error);
    if (!stream)
        return false;
    bool is_taken = take(stream, data, error);
    return result_stream_finish(stream, access, error) && is_taken;
}
