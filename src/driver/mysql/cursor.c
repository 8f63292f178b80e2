/* This file reads the rows of a run, checks its warnings, and gives up what is not wanted. */
#include "driver/mysql/cursor.h"

#include "driver/mysql/bits.h"
#include "driver/mysql/internals.h"

#include <mysqld_error.h>

#define ROWS_EXAMINED_LIMIT_REACHED 1931 /* its name differs between releases of the client library */

#define NEW_SESSION_TRIPS 8 /* to end a session from a second one, and to open another */
#define GRACE_SECONDS 0.03  /* to skip unwanted rows, which is cheaper than a new session if they are few */

MysqldCursor *mysqld_cursor_new(MysqldConnection *connection, Cancel *cancel, uint64_t row_limit) {
    MysqldCursor *cursor = g_new(MysqldCursor, 1);
    *cursor =
        (MysqldCursor){.connection = connection, .cancel = cancel, .rows_wanted = row_limit ?: G_MAXUINT64};
    mysqld_begin_work(connection, cancel);
    return cursor;
}

/* Moves `failure` to `error`, and marks the connection as broken if it cannot go on. Always false. */
static bool give_up(MysqldConnection *connection, GError *failure, GError **error) {
    connection->base.is_broken |=
        error_is(failure, ERROR_CONNECTION) || error_is(failure, ERROR_TLS) || error_is(failure, ERROR_LIMIT);
    if (error_is(failure, ERROR_TLS))
        failure->code = ERROR_CONNECTION; /* how the library reports a lost connection that had TLS */
    g_propagate_error(error, failure);
    return false;
}

/* Reads the next row, if there is one. `batch` is where it will go, or NULL if it will be skipped. */
static inline Fetch read_row(MysqldCursor *cursor, Batch *batch, const uint8_t **row, size_t *length,
                             GError **error) {
    MysqldConnection *connection = cursor->connection;
    GError *failure = NULL;
    const uint8_t *packet = *row = internals_read_packet(connection->client, batch, length, &failure);
    if (G_LIKELY(packet && !internals_ends_rows(packet, *length)))
        return FETCH_MORE;
    cursor->has_rows_to_come = false;
    if (packet) {
        cursor->warnings = packet[1] | packet[2] << 8;
        connection->base.is_broken |= (packet[3] | packet[4] << 8) & SERVER_MORE_RESULTS_EXIST;
        return FETCH_END;
    }
    if (failure)
        mysqld_end_session(connection);
    else
        mysqld_fail(connection->client, &failure);
    give_up(connection, failure, error);
    return FETCH_FAILED;
}

static void forget_run(MysqldCursor *cursor) {
    g_clear_pointer(&cursor->doubtful_bits, g_array_unref);
    g_clear_pointer(&cursor->narrow, g_array_unref);
    g_clear_pointer(&cursor->decoder, row_decoder_free);
    g_clear_pointer(&cursor->base.schema, schema_free);
}

/* Skips the rest of the latest run, or ends the session if that takes longer than `seconds`. */
static void discard_run(MysqldCursor *cursor, double seconds) {
    MysqldConnection *connection = cursor->connection;
    if (!cursor->has_rows_to_come && !cursor->is_unanswered)
        return;
    mysqld_end_work(connection);
    if (connection->base.is_broken)
        return;
    g_autoptr(Cancel) patience = cancel_new(cursor->cancel);
    cancel_after(patience, seconds, "The rest of the rows are not wanted.");
    mysqld_begin_work(connection, patience);
    const uint8_t *row;
    for (size_t length; cursor->has_rows_to_come && !cancel_is_tripped(patience);)
        read_row(cursor, NULL, &row, &length, NULL);
    if (cursor->is_unanswered && !commands_skip(connection->commands, connection->reset_commands) &&
        !cancel_is_tripped(patience))
        mysqld_end_session(connection);
    cursor->is_unanswered = false;
    mysqld_end_work(connection);
    connection->base.is_broken |= cursor->has_rows_to_come;
    if (!connection->base.is_broken)
        mysqld_begin_work(connection, cursor->cancel);
}

void mysqld_cursor_give_up_run(MysqldCursor *cursor) {
    discard_run(cursor, GRACE_SECONDS + NEW_SESSION_TRIPS * cursor->connection->base.round_trip_seconds);
    cursor->has_rows_to_come = cursor->is_unanswered = cursor->has_asked_for_warnings = false;
}

bool mysqld_cursor_read_run(MysqldCursor *cursor, bool is_binary, const MYSQL_FIELD **columns,
                            GError **error) {
    MysqldConnection *connection = cursor->connection;
    forget_run(cursor);
    size_t count;
    if (!commands_finish(connection->commands, error))
        return false;
    cursor->is_unanswered = false;
    if (!commands_read_columns(connection->commands, columns, &count, error))
        return false;
    cursor->has_rows_to_come = count > 0;
    /* A statement without a result may have changed the session in ways that a reset does not undo. */
    connection->base.is_broken |= count == 0;
    cursor->decoder = row_decoder_new(*columns, count, is_binary, &cursor->base.schema);
    cursor->doubtful_bits = bits_find_doubtful(*columns, count, connection->is_mariadb);
    return true;
}

bool mysqld_cursor_record_run(MysqldCursor *cursor, GError **error) {
    cursor->record = narrow_record_new();
    g_autoptr(Batch) batch = batch_new(cursor->base.schema, 1);
    for (uint64_t count = 0; cursor->has_rows_to_come; count++, batch_reset(batch)) {
        const uint8_t *row;
        size_t length;
        Fetch state = read_row(cursor, batch, &row, &length, error);
        if (state == FETCH_FAILED)
            return false;
        if (state == FETCH_MORE && cursor->narrow && count < cursor->rows_wanted &&
            !(row_decoder_add(cursor->decoder, batch, row, length, error) &&
              narrow_record_row(cursor->record, cursor->narrow, batch, error)))
            return false;
    }
    return true;
}

/* At some of its limits the server cuts a value or the result, or sends NULL, and only warns. That is an
 * error. */
static bool check_warnings(MysqldCursor *cursor, GError **error) {
    enum {
        WARNING_CODE = 1,
        WARNING_MESSAGE
    };
    if (!cursor->warnings || cursor->is_range)
        return true;
    GError *failure = NULL;
    if (!cursor->has_asked_for_warnings)
        commands_add_query(cursor->connection->commands, MYSQLD_WARNINGS_SQL, ANSWER_WANTED);
    cursor->warnings = 0;
    g_autoptr(Rows) warnings = commands_read_rows(cursor->connection->commands, &failure);
    if (!warnings)
        return give_up(cursor->connection, failure, error);
    for (size_t i = 0; i < rows_count(warnings); i++) {
        guint64 code = g_ascii_strtoull(rows_text(warnings, i, WARNING_CODE) ?: "", NULL, 10);
        if (code == ER_CUT_VALUE_GROUP_CONCAT || code == ER_WARN_ALLOWED_PACKET_OVERFLOWED ||
            code == ROWS_EXAMINED_LIMIT_REACHED) {
            g_set_error(error, ROWTAP_ERROR, ERROR_LIMIT,
                        "The result is past the server's limit: %s (warning %u)",
                        rows_text(warnings, i, WARNING_MESSAGE) ?: "", (unsigned)code);
            return error_set_engine_code(error, "%u", (unsigned)code);
        }
    }
    return true;
}

static inline bool take_row(MysqldCursor *cursor, Batch *batch, const uint8_t *row, size_t length,
                            GError **error) {
    cursor->rows_wanted--;
    cursor->bytes_read += length;
    return row_decoder_add(cursor->decoder, batch, row, length, error) &&
           (!cursor->doubtful_bits || bits_mend_row(cursor->doubtful_bits, batch, error)) &&
           (!cursor->record || !cursor->narrow ||
            narrow_mend_row(cursor->record, cursor->narrow, batch, error));
}

static Fetch fill_batch(MysqldCursor *cursor, Batch *batch, GError **error) {
    while (cursor->has_rows_to_come && !batch_is_full(batch)) {
        const uint8_t *row;
        size_t length;
        Fetch state = read_row(cursor, batch, &row, &length, error);
        if (state == FETCH_FAILED || (state == FETCH_MORE && !take_row(cursor, batch, row, length, error)))
            return FETCH_FAILED;
    }
    if (!cursor->has_rows_to_come)
        return check_warnings(cursor, error) ? FETCH_END : FETCH_FAILED;
    if (cursor->rows_wanted)
        return FETCH_MORE;
    /* The row limit is reached, but the warnings come only after the last row. */
    discard_run(cursor, GRACE_SECONDS);
    return cursor->connection->base.is_broken || check_warnings(cursor, error) ? FETCH_MORE : FETCH_FAILED;
}

/* A range has a token of its own, whose reason the caller would not know. */
static bool check_range_token(const MysqldCursor *cursor, GError **error) {
    if (!cursor->is_range || !cancel_is_tripped(cursor->cancel))
        return true;
    g_clear_error(error);
    return cancel_check(cursor->cancel, error);
}

Fetch mysqld_fetch(Cursor *base, Batch *batch, GError **error) {
    MysqldCursor *cursor = (MysqldCursor *)base;
    Fetch fetch = fill_batch(cursor, batch, error);
    return check_range_token(cursor, error) ? fetch : FETCH_FAILED;
}

void mysqld_close(Cursor *base) {
    MysqldCursor *cursor = (MysqldCursor *)base;
    MysqldConnection *connection = cursor->connection;
    if (cursor->has_rows_to_come)
        discard_run(cursor, GRACE_SECONDS);
    else
        mysqld_cursor_give_up_run(cursor);
    connection->base.is_broken |= cancel_is_tripped(cursor->cancel);
    connection->largest_result_bytes = MAX(connection->largest_result_bytes, cursor->bytes_read);
    if (!cursor->is_range)
        mysqld_start_reset(connection);
    mysqld_end_work(connection);
    forget_run(cursor);
    narrow_record_free(cursor->record);
    g_free(cursor);
}

Cursor *mysqld_cursor_fail(MysqldCursor *cursor, GError *failure, GError **error) {
    if (failure)
        give_up(cursor->connection, failure, error);
    check_range_token(cursor, error);
    mysqld_close(&cursor->base);
    return NULL;
}
