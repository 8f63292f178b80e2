/* This file runs a statement and reads its rows. They come in binary where possible, since that is faster and
 * only binary rows hold a FLOAT exactly. narrow.h says when they come as text, or twice. */
#include "driver/mysql/bits.h"
#include "driver/mysql/guess.h"
#include "driver/mysql/internals.h"
#include "driver/mysql/mysqld.h"
#include "driver/mysql/narrow.h"
#include "driver/mysql/row.h"
#include "driver/mysql/select_list.h"
#include "sql/lex/words.h"

#include <mysqld_error.h>

#define ROWS_EXAMINED_LIMIT_REACHED 1931 /* its name differs between releases of the client library */

#define WARNINGS_SQL "SHOW WARNINGS LIMIT 65535"
#define NEW_SESSION_TRIPS 8 /* to end a session from a second one, and to open another */
#define GRACE_SECONDS 0.03  /* to skip unwanted rows, which is cheaper than a new session if they are few */

typedef struct {
    Cursor base;
    MysqldConnection *connection;
    Cancel *cancel;
    /* These serve only until the cursor is returned. */
    const Query *query;
    const Statement *statement;
    char *collation;      /* a SET statement, if the query needs another than the session's */
    MYSQL_STMT *probe;    /* prepared from select_list_operands, or NULL */
    bool is_prepared;     /* it is the queue's last statement, and has not been run */
    NarrowRecord *record; /* set if the rows are being read a second time */
    uint64_t rows_wanted; /* counts down from the row limit */
    /* These describe the latest run of the statement, as does the schema. */
    RowDecoder *decoder;
    GArray *doubtful_bits, *narrow;
    bool text_rounds;
    bool is_unanswered; /* it is in the queue */
    bool has_rows_to_come;
    bool has_asked_for_warnings;
    unsigned warnings;
} MysqldCursor;

/* Moves `failure` to `error`, and marks the connection as broken if it cannot go on. Always false. */
static bool give_up(MysqldConnection *connection, GError *failure, GError **error) {
    connection->base.is_broken |=
        error_is(failure, ERROR_CONNECTION) || error_is(failure, ERROR_TLS) || error_is(failure, ERROR_LIMIT);
    if (error_is(failure, ERROR_TLS))
        failure->code = ERROR_CONNECTION; /* how the library reports a lost connection that had TLS */
    g_propagate_error(error, failure);
    return false;
}

static bool set_up_session(MysqldCursor *cursor, GError **error) {
    if (!mysqld_set_up_for(cursor->connection, cursor->query, error))
        return false;
    if (cursor->collation)
        commands_add_query(cursor->connection->commands, cursor->collation, ANSWER_CHECKED);
    return true;
}

/* The server lets a session lift its own read-only mode, so one statement that runs others could do that
 * and then write. */
static bool check_stands_alone(const Statement *statement, GError **error) {
    SqlLexer lexer = sql_lexer_start(statement->dialect, statement->text, statement->length);
    SqlToken first = sql_lexer_peek(&lexer);
    bool may_run_others =
        first.kind == SQL_TOKEN_WORD
            ? words_contain_token("set call execute begin declare if case loop repeat while for", &first)
            : !sql_token_is_symbol(&first, '(');
    return !may_run_others ||
           error_set(error, ERROR_REFUSED, "The statement could lift the session's read-only mode.");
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

static unsigned engine_code(const GError *failure) {
    return (unsigned)g_ascii_strtoull(error_engine_code(failure), NULL, 10);
}

/* MySQL declares too narrow a type only for a parameter. */
static bool may_be_narrow(const MysqldCursor *cursor) {
    return cursor->connection->is_mariadb || cursor->statement->parameter_count;
}

/* Sets `narrow` and `text_rounds`. */
static void find_inexact_columns(MysqldCursor *cursor, const MYSQL_FIELD *columns, size_t count) {
    bool has_probe = cursor->probe && mysql_stmt_field_count(cursor->probe) == count;
    g_clear_pointer(&cursor->narrow, g_array_unref);
    if (may_be_narrow(cursor))
        cursor->narrow = narrow_find(cursor->statement, columns,
                                     has_probe ? mariadb_stmt_fetch_fields(cursor->probe) : NULL, count);
    cursor->text_rounds = narrow_text_rounds(columns, count);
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

/* About as long as a new session would take. */
static double patience_seconds(const MysqldCursor *cursor) {
    return GRACE_SECONDS + NEW_SESSION_TRIPS * cursor->connection->base.round_trip_seconds;
}

/* Gives up what has been sent, and goes on as if the statement had never run. */
static bool start_over(MysqldCursor *cursor, GError **error) {
    MysqldConnection *connection = cursor->connection;
    discard_run(cursor, patience_seconds(cursor));
    cursor->has_rows_to_come = cursor->is_unanswered = cursor->has_asked_for_warnings = false;
    cursor->is_prepared = false;
    cursor->probe = NULL;
    mysqld_start_reset(connection);
    if (connection->base.is_broken) {
        mysqld_end_work(connection);
        connection->guesses_badly = true;
        if (!cancel_check(cursor->cancel, error) ||
            !mysqld_replace_session(connection, connection->is_compressed, cursor->cancel, error))
            return false;
        mysqld_begin_work(connection, cursor->cancel);
    }
    return set_up_session(cursor, error);
}

/* MIN, MAX or COALESCE of a stored column always fits the column's type, but the server marks it as computed.
 * So the query is also prepared with their bare operands, whose marks show which are stored. Returns whether
 * that probe comes first. */
static bool add_prepares(MysqldCursor *cursor) {
    const Statement *statement = cursor->statement;
    CommandQueue *commands = cursor->connection->commands;
    g_autofree char *operands = may_be_narrow(cursor) ? select_list_operands(statement) : NULL;
    if (operands)
        commands_add_prepare(commands, operands, statement->length, ANSWER_WANTED);
    commands_add_prepare(commands, statement->text, statement->length, ANSWER_WANTED);
    cursor->is_prepared = true;
    return operands != NULL;
}

static MYSQL_STMT *read_prepares(MysqldCursor *cursor, bool has_probe, GError **error) {
    CommandQueue *commands = cursor->connection->commands;
    if (!commands_finish(commands, error))
        return NULL;
    g_autoptr(GError) failure = NULL;
    cursor->probe = has_probe ? commands_read_prepared(commands, &failure) : NULL;
    if (failure && (cursor->connection->base.is_broken || engine_code(failure) == ER_LOCK_WAIT_TIMEOUT)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    return commands_read_prepared(commands, error);
}

/* Starts over for a run in another form, whose columns the probe must judge too. */
static bool prepare_again(MysqldCursor *cursor, GError **error) {
    bool had_probe = cursor->probe != NULL;
    return start_over(cursor, error) && (!had_probe || read_prepares(cursor, add_prepares(cursor), error));
}

static void add_run(MysqldCursor *cursor, bool is_binary) {
    CommandQueue *commands = cursor->connection->commands;
    if (is_binary && !cursor->is_prepared)
        commands_add_prepare(commands, cursor->statement->text, cursor->statement->length, ANSWER_CHECKED);
    if (is_binary)
        commands_add_execute(commands, cursor->statement, ANSWER_WANTED);
    else
        mysqld_add_text_run(commands, cursor->statement);
    cursor->is_prepared = false;
    cursor->is_unanswered = true;
}

/* Adds a run that is expected to be the last, and so whatever can follow it in the same round trip. */
static void add_last_run(MysqldCursor *cursor, bool is_binary) {
    add_run(cursor, is_binary);
    cursor->has_asked_for_warnings = commands_pipelines(cursor->connection->commands);
    if (cursor->has_asked_for_warnings) {
        commands_add_query(cursor->connection->commands, WARNINGS_SQL, ANSWER_WANTED);
        mysqld_add_reset(cursor->connection);
    }
}

/* Waits for the run that was added, and describes the columns that it has this time. */
static bool read_run(MysqldCursor *cursor, bool is_binary, GError **error) {
    MysqldConnection *connection = cursor->connection;
    forget_run(cursor);
    const MYSQL_FIELD *columns;
    size_t count;
    if (!commands_finish(connection->commands, error))
        return false;
    cursor->is_unanswered = false;
    if (!commands_read_columns(connection->commands, &columns, &count, error))
        return false;
    cursor->has_rows_to_come = count > 0;
    /* A statement without a result may have changed the session in ways that a reset does not undo. */
    connection->base.is_broken |= count == 0;
    cursor->decoder = row_decoder_new(columns, count, is_binary, &cursor->base.schema);
    cursor->doubtful_bits = bits_find_doubtful(columns, count, connection->is_mariadb);
    find_inexact_columns(cursor, columns, count);
    for (guint i = 0; cursor->narrow && i < cursor->narrow->len; i++) {
        Field *field = &cursor->base.schema->fields[g_array_index(cursor->narrow, NarrowColumn, i).index];
        field->bits = 64;
        field->is_unsigned = false;
    }
    return true;
}

/* Reads a run to its end and prepares for another. If `record` is given, it gets the rows that are wanted. */
static bool finish_run(MysqldCursor *cursor, NarrowRecord *record, GError **error) {
    g_autoptr(Batch) batch = batch_new(cursor->base.schema, 1);
    for (uint64_t count = 0; cursor->has_rows_to_come; count++, batch_reset(batch)) {
        const uint8_t *row;
        size_t length;
        Fetch state = read_row(cursor, batch, &row, &length, error);
        if (state == FETCH_FAILED)
            return false;
        if (state == FETCH_MORE && record && cursor->narrow && count < cursor->rows_wanted &&
            !(row_decoder_add(cursor->decoder, batch, row, length, error) &&
              narrow_record_row(record, cursor->narrow, batch, error)))
            return false;
    }
    return mysqld_clear_variables(cursor->connection, cursor->statement, error);
}

/* Two runs share the transaction's snapshot. This gives them the same RAND() and NOW() too, if allowed. */
static void make_repeatable(CommandQueue *commands, uint32_t seed) {
    g_autofree char *sql = g_strdup_printf("SET rand_seed1 = %u, rand_seed2 = %u", seed, ~seed);
    commands_add_query(commands, sql, ANSWER_IGNORED);
    commands_add_query(commands, "SET timestamp = @@timestamp", ANSWER_IGNORED);
}

static bool run_both_ways(MysqldCursor *cursor, GError **error) {
    uint32_t seed = g_random_int();
    make_repeatable(cursor->connection->commands, seed);
    add_run(cursor, false);
    if (!read_run(cursor, false, error))
        return false;
    if (!cursor->text_rounds)
        return true;
    cursor->record = narrow_record_new();
    if (!finish_run(cursor, cursor->record, error))
        return false;
    make_repeatable(cursor->connection->commands, seed);
    add_last_run(cursor, true);
    return read_run(cursor, true, error);
}

/* The form that is exact for the columns that were last described. */
static RowForm exact_form(const MysqldCursor *cursor) {
    return !cursor->narrow ? ROWS_BINARY : !cursor->text_rounds ? ROWS_TEXT : ROWS_BOTH_WAYS;
}

static bool is_exact(const MysqldCursor *cursor, RowForm form) {
    return form == ROWS_BINARY ? !cursor->narrow : !cursor->text_rounds;
}

/* Starts a run in which every value will be exact, beginning with `form`, which may have been added already.
 * The server may describe the columns differently when it runs the statement than when it prepared it, so
 * each run's own columns decide whether another is needed. */
static bool run_exactly(MysqldCursor *cursor, RowForm form, GError **error) {
    while (form != ROWS_BOTH_WAYS) {
        if (!cursor->is_unanswered)
            add_last_run(cursor, form == ROWS_BINARY);
        if (!read_run(cursor, form == ROWS_BINARY, error))
            return false;
        if (is_exact(cursor, form))
            return true;
        form = form == ROWS_BINARY ? exact_form(cursor) : ROWS_BOTH_WAYS;
        if (!prepare_again(cursor, error))
            return false;
    }
    return run_both_ways(cursor, error);
}

/* DO clears the error of the attempt to prepare it, or SHOW WARNINGS would list that. */
static bool run_unprepared(MysqldCursor *cursor, GError **error) {
    if (cursor->is_unanswered && !start_over(cursor, error))
        return false;
    commands_add_query(cursor->connection->commands, "DO 0", ANSWER_IGNORED);
    add_last_run(cursor, false);
    return read_run(cursor, false, error);
}

static bool execute(MysqldCursor *cursor, GError **error) {
    MysqldConnection *connection = cursor->connection;
    const Statement *statement = cursor->statement;
    bool has_probe = add_prepares(cursor);
    RowForm guess = commands_pipelines(connection->commands) && !connection->guesses_badly
                        ? guess_row_form(cursor->query, connection->is_mariadb)
                        : ROWS_UNDECIDED;
    if (guess != ROWS_UNDECIDED)
        add_last_run(cursor, guess == ROWS_BINARY);
    g_autoptr(GError) failure = NULL;
    MYSQL_STMT *prepared = read_prepares(cursor, has_probe, &failure);
    if (!prepared) {
        if (engine_code(failure) == ER_UNSUPPORTED_PS && !statement->parameter_count)
            return run_unprepared(cursor, error);
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (mysql_stmt_param_count(prepared) != statement->parameter_count)
        return error_set(error, ERROR_INVALID,
                         "The query has a placeholder with no value. Write it as :name and give `params`.");
    find_inexact_columns(cursor, mariadb_stmt_fetch_fields(prepared), mysql_stmt_field_count(prepared));
    RowForm form = exact_form(cursor);
    /* Grouping mostly stores its results in a temporary table, whose columns are exact in binary, so that is
     * worth a try before reading twice. */
    if (form == ROWS_BOTH_WAYS && select_list_is_grouped(statement))
        form = ROWS_BINARY;
    if (guess != ROWS_UNDECIDED && is_exact(cursor, guess))
        form = guess;
    if (guess != ROWS_UNDECIDED && form != guess && !prepare_again(cursor, error))
        return false;
    return run_exactly(cursor, form, error);
}

/* A view's computed text has the collation of the session that made the view, and the server will not compare
 * it with a literal of another. So the query is tried in each collation that such an error names. */
static bool execute_in_any_collation(MysqldCursor *cursor, GError **error) {
    if (execute(cursor, error))
        return true;
    unsigned code = engine_code(*error);
    if ((code != ER_CANT_AGGREGATE_2COLLATIONS && code != ER_CANT_AGGREGATE_3COLLATIONS) || cursor->record)
        return false;
    for (const char *name = (*error)->message; (name = strstr(name + 1, MYSQLD_COLLATION_PREFIX));) {
        g_free(cursor->collation);
        cursor->collation = g_strdup_printf("SET " MYSQLD_COLLATE "'%.*s'",
                                            (int)strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_"), name);
        g_autoptr(GError) failure = NULL;
        if (start_over(cursor, &failure) && execute(cursor, &failure)) {
            g_clear_error(error);
            return true;
        }
        if (engine_code(failure) != code || cursor->record) {
            g_clear_error(error);
            g_propagate_error(error, g_steal_pointer(&failure));
            break;
        }
    }
    return false;
}

Cursor *mysqld_query(Connection *base, const Query *query, GError **error) {
    MysqldConnection *connection = (MysqldConnection *)base;
    if (!check_stands_alone(query->statement, error))
        return NULL;
    MysqldCursor *cursor = g_new(MysqldCursor, 1);
    *cursor = (MysqldCursor){.connection = connection,
                             .cancel = query->cancel,
                             .query = query,
                             .statement = query->statement,
                             .rows_wanted = query->row_limit ?: G_MAXUINT64};
    mysqld_begin_work(connection, query->cancel);
    GError *failure = NULL;
    if (set_up_session(cursor, &failure) && execute_in_any_collation(cursor, &failure))
        return &cursor->base;
    give_up(connection, failure, error);
    mysqld_close(&cursor->base);
    return NULL;
}

/* At some of its limits the server cuts a value or the result, or sends NULL, and only warns. That is an
 * error. */
static bool check_warnings(MysqldCursor *cursor, GError **error) {
    enum {
        WARNING_CODE = 1,
        WARNING_MESSAGE
    };
    if (!cursor->warnings)
        return true;
    GError *failure = NULL;
    if (!cursor->has_asked_for_warnings)
        commands_add_query(cursor->connection->commands, WARNINGS_SQL, ANSWER_WANTED);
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
    return row_decoder_add(cursor->decoder, batch, row, length, error) &&
           (!cursor->doubtful_bits || bits_mend_row(cursor->doubtful_bits, batch, error)) &&
           (!cursor->record || !cursor->narrow ||
            narrow_mend_row(cursor->record, cursor->narrow, batch, error));
}

Fetch mysqld_fetch(Cursor *base, Batch *batch, GError **error) {
    MysqldCursor *cursor = (MysqldCursor *)base;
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

void mysqld_close(Cursor *base) {
    MysqldCursor *cursor = (MysqldCursor *)base;
    MysqldConnection *connection = cursor->connection;
    discard_run(cursor, cursor->has_rows_to_come ? GRACE_SECONDS : patience_seconds(cursor));
    connection->base.is_broken |=
        cancel_is_tripped(cursor->cancel) || internals_is_bloated(connection->client);
    mysqld_start_reset(connection);
    mysqld_end_work(connection);
    g_free(cursor->collation);
    forget_run(cursor);
    narrow_record_free(cursor->record);
    g_free(cursor);
}
