/* Runs a query: finds out its columns' types, and moves its rows from the wire into batches. */
#include "driver/postgres/cursor.h"

#include "driver/common/collect_rows.h"
#include "driver/postgres/binary_format.h"
#include "driver/postgres/decode.h"
#include "driver/postgres/exchange.h"

PostgresCursor *postgres_make_cursor(PostgresConnection *connection, const TypeTable *known, GArray *columns,
                                     const Statement *statement) {
    g_autofree const PostgresType **types = g_new(const PostgresType *, columns->len);
    g_autoptr(Schema) schema = schema_new(columns->len);
    for (guint i = 0; i < columns->len; i++) {
        const ColumnDescription *column = &g_array_index(columns, ColumnDescription, i);
        types[i] = type_table_find(known, column->type);
        if (!types[i])
            return NULL;
        schema->fields[i].name = g_strdup(column->name);
        type_describe(types[i], column->modifier, &schema->fields[i]);
        if (column->is_binary)
            types[i] = binary_format_type(types[i]->kind, types[i]->bits) ?: types[i];
    }
    PostgresCursor *cursor = g_new(PostgresCursor, 1);
    *cursor = (PostgresCursor){.base.schema = g_steal_pointer(&schema),
                               .connection = connection,
                               .columns = g_array_ref(columns),
                               .types = g_steal_pointer(&types),
                               .text = g_strdup(statement->text)};
    return cursor;
}

typedef struct {
    PostgresConnection *connection;
    Cancel *cancel;
} TypeLookup;

static Rows *ask_about_type(void *data, const char *sql, GError **error) {
    const TypeLookup *lookup = data;
    return postgres_ask(lookup->connection, sql, lookup->cancel, error);
}

bool postgres_learn_types(PostgresConnection *connection, const GArray *columns, Cancel *cancel,
                          GError **error) {
    TypeLookup lookup = {connection, cancel};
    for (guint i = 0; i < columns->len; i++)
        if (!type_table_learn(connection->types, g_array_index(columns, ColumnDescription, i).type,
                              ask_about_type, &lookup, error))
            return false;
    return true;
}

/* The server names the columns before it starts on the rows. The first time that a connection meets a type,
 * the query is stopped there and begun again, so that no other query pays for a second round trip. */
Cursor *postgres_query(Connection *base, const Query *query, GError **error) {
    PostgresConnection *connection = (PostgresConnection *)base;
    for (;;) {
        g_autoptr(GArray) columns = exchange_start(connection, query, error);
        if (!columns) {
            exchange_stop(connection);
            return NULL;
        }
        PostgresCursor *cursor =
            postgres_make_cursor(connection, connection->types, columns, query->statement);
        if (cursor)
            return &cursor->base;
        if (!exchange_abandon(connection, query->cancel, error) ||
            !postgres_learn_types(connection, columns, query->cancel, error))
            return NULL;
    }
}

Fetch postgres_fetch(Cursor *base, Batch *batch, GError **error) {
    PostgresCursor *cursor = (PostgresCursor *)base;
    PostgresConnection *connection = cursor->connection;
    size_t position = batch->bytes.length;
    Decode state;
    while ((state = decode_rows(batch, &position, cursor->types, error)) == DECODE_NEEDS_MORE) {
        if (batch->rows && batch_is_full(batch))
            break;
        if (!batch->rows && position) { /* only notices so far, which must not pile up */
            wire_put_back(&connection->wire, &batch->bytes, position);
            batch->bytes.length = position = 0;
        }
        if (!wire_receive(&connection->wire, &batch->bytes, error)) {
            state = DECODE_FAILED;
            break;
        }
    }
    /* A cancelled query's connection is worth keeping, unless part of a huge row would have to be copied. */
    if (state == DECODE_FAILED &&
        (!cancel_is_tripped(connection->wire.cancel) || batch->bytes.length - position > MEBIBYTE))
        connection->base.is_broken = true;
    else
        wire_put_back(&connection->wire, &batch->bytes, position);
    /* Even a failed fetch must leave the earlier rows whole. */
    batch->bytes.length = position;
    binary_format_finish(batch, cursor->types);
    if (!charset_decode_batch(connection->charset, batch, state == DECODE_FAILED ? NULL : error))
        return FETCH_FAILED;
    if (state != DECODE_ENDED)
        return state == DECODE_FAILED ? FETCH_FAILED : FETCH_MORE;
    Statement statement = postgres_statement(connection, cursor->text);
    cursor->has_ended =
        (cursor->is_followed ? exchange_end_rows : exchange_finish)(connection, &statement, error);
    bool is_whole =
        cursor->has_ended && (!cursor->split || cursor->check_split(cursor->split, connection, error));
    return is_whole ? FETCH_END : FETCH_FAILED;
}

void postgres_close(Cursor *base) {
    PostgresCursor *cursor = (PostgresCursor *)base;
    if (!cursor->has_ended)
        exchange_stop(cursor->connection);
    schema_free(base->schema);
    g_array_unref(cursor->columns);
    g_free(cursor->types);
    g_free(cursor->text);
    g_free(cursor);
}

/* Closes the cursor, which may be NULL. */
static Rows *collect(Cursor *cursor, GError **error) {
    if (!cursor)
        return NULL;
    Rows *rows = rows_new();
    if (!collect_rows_from(cursor, postgres_fetch, rows, error))
        g_clear_pointer(&rows, rows_free);
    postgres_close(cursor);
    return rows;
}

Rows *postgres_ask(PostgresConnection *connection, const char *sql, Cancel *cancel, GError **error) {
    Statement statement = postgres_statement(connection, sql);
    return collect(postgres_query(&connection->base, &(Query){&statement, .cancel = cancel}, error), error);
}

bool postgres_add_question(PostgresConnection *connection, const char *sql, const Statement *bound) {
    Statement statement = postgres_statement_like(connection, sql, bound);
    return message_add_query(&connection->wire.out, &statement, connection->charset, NULL, NULL, 0, NULL);
}

bool postgres_add_question_on(PostgresConnection *connection, const char *sql, const char *text) {
    const Parameter *value = &(Parameter){.kind = PARAMETER_TEXT, .text = text, .length = strlen(text)};
    return postgres_add_question(connection, sql, &(Statement){.parameters = &value, .parameter_count = 1});
}

Rows *postgres_take_answer(PostgresConnection *connection, GError **error) {
    Statement statement = postgres_statement(connection, "");
    g_autoptr(GArray) columns = exchange_await_columns(connection, &statement, error);
    if (!columns)
        return NULL;
    PostgresCursor *cursor = postgres_make_cursor(connection, connection->types, columns, &statement);
    if (!cursor) {
        connection->base.is_broken = true;
        message_refuse(error);
        return NULL;
    }
    cursor->is_followed = true;
    return collect(&cursor->base, error);
}
