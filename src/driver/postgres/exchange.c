/* Makes one round trip to the server. BEGIN, the settings, the statement and ROLLBACK go out together before
 * one Sync, so if any of them fails the server skips the rest: the statement cannot run unguarded. Only in a
 * transaction that is known to have begun may several exchanges be under way. */
#include "driver/postgres/exchange.h"

#include "driver/postgres/settings.h"
#include "sql/lex/words.h"

#define VERSION_JIT 110000
#define INDETERMINATE_TYPE "42P18"
#define ROLLBACK_ADVICE \
    "Redshift cannot read Spectrum, federated or shared tables in a read-only transaction. With " \
    "read_only_transaction=false in the source's URL, rowtap uses an ordinary one and always rolls it back."

#define STOP_SECONDS 1.5
#define GRACE_SECONDS 0.005 /* reading a short remainder is cheaper than a cancel request */
#define RECANCEL_SECONDS 0.25

/* `command` begins with SET LOCAL. */
static void add_setting(PostgresConnection *connection, const char *command) {
    for (guint i = 0; i < connection->lacking->len; i++)
        if (g_str_has_prefix(command + strlen("SET LOCAL "), connection->lacking->pdata[i]))
            return;
    message_add_command(&connection->wire.out, command);
}

void exchange_add_begin(PostgresConnection *connection, const char *command, Cancel *cancel) {
    Buffer *out = &connection->wire.out;
    message_add_command(out, command);
    /* The reply to BEGIN is the sign of life, and shows the distance: the statement may wait long for
     * a lock. */
    if (connection->base.seconds_to_answer > 0 || connection->base.round_trip_seconds == 0)
        message_add_flush(out);
    for (guint i = 0; i < connection->settings->len; i++)
        add_setting(connection, connection->settings->pdata[i]);
    /* The server then stops the query by itself, should our cancel request not get through. */
    double seconds = cancel_seconds_left(cancel);
    if (seconds > 0 && connection->needs_timeout) {
        char timeout[64];
        g_snprintf(timeout, sizeof timeout, "SET LOCAL statement_timeout = %d",
                   (int)MIN((seconds + 1) * 1000, G_MAXINT));
        message_add_command(out, timeout);
    }
}

static void measure_round_trip(PostgresConnection *connection) {
    double seconds = (double)MAX(g_get_monotonic_time() - connection->asked_at, 1) / G_USEC_PER_SEC;
    connection_note_round_trip(&connection->base, seconds);
    connection->asked_at = 0;
}

static bool receive(PostgresConnection *connection, Message *message, GError **error) {
    if (!wire_next(&connection->wire, message, error)) {
        connection->base.is_broken |= !cancel_is_tripped(connection->wire.cancel);
        return false;
    }
    if (connection->asked_at)
        measure_round_trip(connection);
    if (message->type == MESSAGE_ERROR)
        g_strlcpy(connection->failure, message_error_field(message, 'C') ?: "?", sizeof connection->failure);
    if (message->type == MESSAGE_READY) {
        connection->unfinished -= connection->unfinished > 0;
        connection->is_in_transaction = message->length != 1 || message->data[0] != 'I';
    }
    return true;
}

/* Fails on a message other than the server's word that one more step went well. */
static bool check_progress(PostgresConnection *connection, const Message *message, const Statement *statement,
                           GError **error) {
    static const char good[] = {MESSAGE_PARSED, MESSAGE_BOUND,     MESSAGE_COMPLETE,
                                MESSAGE_EMPTY,  MESSAGE_SUSPENDED, MESSAGE_READY};
    if (memchr(good, message->type, sizeof good))
        return true;
    if (message->type != MESSAGE_ERROR) {
        connection->base.is_broken = true;
        return message_refuse(error);
    }
    GError *failure = message_read_error(message, statement, connection->charset);
    connection->base.is_broken |= error_is(failure, ERROR_CONNECTION) || error_is(failure, ERROR_BUSY);
    if (connection->base.dialect.id == DIALECT_REDSHIFT && !connection->base.has_one_layer &&
        strstr(failure->message, "transaction is read-only")) {
        g_autofree char *words = failure->message;
        failure->message = g_strconcat(words, "\n" ROLLBACK_ADVICE, NULL);
    }
    g_propagate_error(error, failure);
    return false;
}

bool exchange_end_rows(PostgresConnection *connection, const Statement *statement, GError **error) {
    Message message;
    return receive(connection, &message, error) && check_progress(connection, &message, statement, error);
}

bool exchange_finish(PostgresConnection *connection, const Statement *statement, GError **error) {
    for (unsigned before = connection->unfinished; before && connection->unfinished == before;)
        if (!exchange_end_rows(connection, statement, error))
            return false;
    return true;
}

/* A pooler may hand the server to another client at that reply, so nothing is sent before it. Being old, it
 * is no sign of life. */
static bool take_rollback_reply(PostgresConnection *connection, GError **error) {
    double seconds_to_answer = connection->base.seconds_to_answer;
    connection->owes_rollback_reply = false;
    connection->unfinished = 1;
    bool is_taken = exchange_finish(connection, &(Statement){.text = ""}, error);
    connection->base.seconds_to_answer = seconds_to_answer;
    return is_taken;
}

bool exchange_dispatch(PostgresConnection *connection, Cancel *cancel, GError **error) {
    connection->wire.cancel = cancel;
    message_add_sync(&connection->wire.out);
    bool is_sent = !connection->owes_rollback_reply || take_rollback_reply(connection, error);
    if (!connection->unfinished) {
        *connection->failure = '\0';
        connection->wire.received = 0;
        connection->asked_at = g_get_monotonic_time();
    }
    is_sent = is_sent && wire_send(&connection->wire, error);
    connection->unfinished += is_sent;
    connection->base.is_broken |= !is_sent;
    return is_sent;
}

void exchange_discard(PostgresConnection *connection) {
    connection->wire.out.length = connection->wire.due;
}

static bool is_idle(const PostgresConnection *connection) {
    return !connection->unfinished && (!connection->is_in_transaction || connection->keeps_transaction);
}

/* Discards the server's replies for at most `seconds`. After an error the server skips the ROLLBACK that was
 * sent with the statement, so another is sent. */
static void drain(PostgresConnection *connection, Cancel *cancel, double seconds) {
    g_autoptr(Cancel) patience = cancel_new(cancel);
    cancel_after(patience, seconds, "The server is still busy.");
    Message message;
    while (!is_idle(connection) && !connection->base.is_broken) {
        if (!connection->unfinished) {
            message_add_command(&connection->wire.out, "ROLLBACK");
            if (!exchange_dispatch(connection, cancel, NULL))
                break;
        }
        connection->wire.cancel = patience;
        if (!receive(connection, &message, NULL))
            break;
        if (message.type == MESSAGE_ROW)
            wire_skip_row(&connection->wire, &message);
    }
    connection->wire.cancel = cancel;
}

/* The server ignores a cancel request that comes between two of our messages, so it is repeated. */
static void make_idle(PostgresConnection *connection, Cancel *cancel, bool may_cancel) {
    drain(connection, cancel, GRACE_SECONDS);
    while (!is_idle(connection) && !cancel_is_tripped(cancel)) {
        if (may_cancel && connection->unfinished && !*connection->failure && !connection->wire.is_silent)
            wire_request_cancel(&connection->wire);
        if (connection->base.is_broken)
            break;
        drain(connection, cancel, RECANCEL_SECONDS);
    }
}

void exchange_stop(PostgresConnection *connection) {
    if (is_idle(connection))
        return;
    g_autoptr(Cancel) deadline = cancel_new(NULL);
    cancel_after(deadline, STOP_SECONDS, "The server is still busy.");
    make_idle(connection, deadline, true);
    connection->base.is_broken |= !is_idle(connection);
    connection->wire.cancel = NULL;
}

void exchange_end_transaction(PostgresConnection *connection) {
    connection->keeps_transaction = false;
    if (connection->unfinished || is_idle(connection) || connection->base.is_broken ||
        connection->base.round_trip_seconds < GRACE_SECONDS) {
        exchange_stop(connection);
        return;
    }
    g_autoptr(Cancel) never = cancel_new(NULL);
    message_add_command(&connection->wire.out, "ROLLBACK");
    connection->owes_rollback_reply = exchange_dispatch(connection, never, NULL);
    connection->base.is_broken |= connection->wire.due > 0;
    connection->unfinished = 0;
    connection->asked_at = 0;
    connection->is_in_transaction = false;
    connection->wire.cancel = NULL;
}

bool exchange_abandon(PostgresConnection *connection, Cancel *cancel, GError **error) {
    /* Cancelling would abort a kept transaction. */
    make_idle(connection, cancel, !connection->keeps_transaction);
    if (is_idle(connection))
        return true;
    exchange_stop(connection);
    return cancel_check(cancel, error) && error_set(error, ERROR_CONNECTION, "The connection was lost.");
}

/* With a row limit the server stops by itself, but will not use parallel workers. Those matter more to a
 * query that searches, joins, sorts or sums; it is cancelled instead if it has rows to spare. So is any
 * query on CockroachDB, which refuses another command while one is suspended. */
static uint32_t choose_row_limit(const PostgresConnection *connection, const Query *query) {
    if (query->row_limit == 0 || query->row_limit > G_MAXINT32 ||
        PQparameterStatus(connection->wire.login, "crdb_version"))
        return 0;
    const Statement *statement = query->statement;
    SqlLexer lexer = sql_lexer_start(statement->dialect, statement->text, statement->length);
    for (SqlToken token; sql_lexer_next(&lexer, &token);)
        if (words_contain_token("where join group order distinct count sum avg min max", &token))
            return 0;
    return (uint32_t)query->row_limit;
}

/* In `concat($1)` the server finds no type for the parameter, where a literal would be text. If the message
 * is that error, which names it as `$1` in any language, this makes it text for another try. */
static bool retype_parameter(const Message *message, uint32_t *types, size_t count) {
    if (message->type != MESSAGE_ERROR ||
        g_strcmp0(message_error_field(message, 'C'), INDETERMINATE_TYPE) != 0)
        return false;
    const char *dollar = strchr(message_error_field(message, 'M') ?: "", '$');
    guint64 number = dollar ? g_ascii_strtoull(dollar + 1, NULL, 10) : 0;
    if (number == 0 || number > count || types[number - 1] != OID_INFERRED)
        return false;
    types[number - 1] = OID_TEXT;
    return true;
}

/* If the message says that the server lacks one of rowtap's settings, this leaves it out for another try. */
static bool give_up_setting(PostgresConnection *connection, const Message *message) {
    const char *name = message->type == MESSAGE_ERROR
                           ? postgres_settings_find_lacking(message_error_field(message, 'C'),
                                                            message_error_field(message, 'M'))
                           : NULL;
    if (!name || g_ptr_array_find(connection->lacking, name, NULL))
        return false;
    g_ptr_array_add(connection->lacking, (void *)name);
    return true;
}

static bool send_query(PostgresConnection *connection, const Query *query, const uint32_t *types,
                       GError **error) {
    if (!connection->keeps_transaction)
        exchange_add_begin(connection, connection->base.has_one_layer ? "BEGIN" : "BEGIN READ ONLY",
                           query->cancel);
    /* On a large catalog the planner's estimates call for compiling, which takes longer than the query. */
    if (PQserverVersion(connection->wire.login) >= VERSION_JIT &&
        connection->base.dialect.id == DIALECT_POSTGRES &&
        strstr(query->statement->text, "pg_catalog.pg_class"))
        add_setting(connection, "SET LOCAL jit = off");
    /* A scan of a whole index would give a protected table's rows in the order of its values. */
    if (query->statement->edits)
        add_setting(connection, "SET LOCAL enable_indexonlyscan = off");
    if (!message_add_query(&connection->wire.out, query->statement, connection->charset, types, NULL,
                           choose_row_limit(connection, query), error)) {
        exchange_discard(connection);
        return false;
    }
    if (!connection->keeps_transaction)
        message_add_command(&connection->wire.out, "ROLLBACK");
    return exchange_dispatch(connection, query->cancel, error);
}

/* If there are none, `message` is the last that came. */
static GArray *await_columns(PostgresConnection *connection, const Statement *statement, Message *message,
                             GError **error) {
    *message = (Message){0};
    for (Message next; receive(connection, &next, error);) {
        *message = next;
        if (next.type == MESSAGE_COLUMNS || next.type == MESSAGE_NO_COLUMNS)
            return message_read_columns(&next, connection->charset, error);
        if (!check_progress(connection, &next, statement, error) ||
            (next.type == MESSAGE_READY && !message_refuse(error)))
            break;
    }
    return NULL;
}

GArray *exchange_await_columns(PostgresConnection *connection, const Statement *statement, GError **error) {
    Message message;
    return await_columns(connection, statement, &message, error);
}

GArray *exchange_start(PostgresConnection *connection, const Query *query, GError **error) {
    const Statement *statement = query->statement;
    g_autofree uint32_t *types = g_new0(uint32_t, statement->parameter_count);
    while (send_query(connection, query, types, error)) {
        Message last;
        g_autoptr(GError) failure = NULL;
        GArray *columns = await_columns(connection, statement, &last, &failure);
        if (columns)
            return columns;
        if (connection->keeps_transaction || connection->base.is_broken ||
            !(retype_parameter(&last, types, statement->parameter_count) ||
              give_up_setting(connection, &last))) {
            g_propagate_error(error, g_steal_pointer(&failure));
            break;
        }
        if (!exchange_abandon(connection, query->cancel, error))
            break;
    }
    return NULL;
}
