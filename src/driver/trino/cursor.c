/* Runs each query in a read-only transaction of its own, and checks that all its pages have the
 * same columns. */
#include "driver/trino/cursor.h"

#include "driver/trino/values.h"
#include "sql/generate/quote.h"

typedef struct {
    Cursor base;
    TrinoConnection *connection;
    Cancel *cancel;
    json_t *columns; /* as the first page with columns had them */
    TrinoRowReader rows;
} TrinoCursor;

void trino_close(Cursor *base) {
    TrinoCursor *cursor = (TrinoCursor *)base;
    trino_stop_and_roll_back(cursor->connection);
    trino_zones_free(cursor->rows.zones);
    json_decref(cursor->columns);
    schema_free(base->schema);
    g_free(cursor);
}

static void append_argument(GString *sql, Dialect dialect, const Parameter *parameter) {
    if (parameter->kind == PARAMETER_BOOLEAN || parameter->kind == PARAMETER_INTEGER) {
        g_string_append(sql, parameter->text);
    } else if (strlen(parameter->text) == parameter->length) {
        g_string_append(sql, parameter->kind == PARAMETER_REAL ? "DOUBLE " : "");
        sql_append_string(sql, dialect, parameter->text);
    } else {
        g_autofree char *encoded = g_base64_encode((const guchar *)parameter->text, parameter->length);
        g_string_append_printf(sql, "from_utf8(from_base64('%s'))", encoded);
    }
}

/* The protocol has one way to bind values: as the arguments of EXECUTE, apart from the statement's text. */
static GString *with_arguments(const Statement *statement) {
    if (statement->parameter_count == 0)
        return g_string_new_len(statement->text, (gssize)statement->length);
    GString *sql = g_string_new("EXECUTE IMMEDIATE ");
    sql_append_string(sql, statement->dialect, statement->text);
    for (size_t i = 0; i < statement->parameter_count; i++) {
        g_string_append(sql, i == 0 ? " USING " : ", ");
        append_argument(sql, statement->dialect, statement->parameters[i]);
    }
    return sql;
}

static bool begin_read_only(TrinoConnection *connection, Cancel *cancel, GError **error) {
    return trino_execute(connection, "START TRANSACTION READ ONLY", NULL, cancel, error) &&
           (connection->transaction ||
            error_set(error, ERROR_REFUSED, "%s did not start a read-only transaction.",
                      connection->target->peer));
}

static bool start(TrinoCursor *cursor, const Statement *statement, GError **error) {
    TrinoConnection *connection = cursor->connection;
    if (connection->target->uses_transactions && !begin_read_only(connection, cursor->cancel, error))
        return false;
    g_autoptr(GString) sql = with_arguments(statement);
    if (!trino_post(connection, sql->str, sql->len, cursor->cancel, error))
        return false;
    while (json_array_size(json_page_member(connection->page, "columns")) == 0) {
        if (json_page_has_rows(connection->page) || !connection->running_url)
            return error_set(error, ERROR_QUERY, "The statement gave no columns.");
        if (!trino_next_page(connection, cursor->cancel, error))
            return false;
    }
    cursor->columns = json_deep_copy(json_page_member(connection->page, "columns"));
    cursor->base.schema = trino_read_schema(cursor->columns, error);
    return cursor->base.schema != NULL;
}

Cursor *trino_query(Connection *base, const Query *query, GError **error) {
    TrinoConnection *connection = (TrinoConnection *)base;
    TrinoCursor *cursor = g_new(TrinoCursor, 1);
    *cursor = (TrinoCursor){.connection = connection,
                            .cancel = query->cancel,
                            .rows = {.page = connection->page, .zones = trino_zones_new(connection, query)}};
    if (start(cursor, query->statement, error))
        return &cursor->base;
    trino_close(&cursor->base);
    return NULL;
}

/* A page may state its columns before its rows or after them. */
static bool check_columns(const TrinoCursor *cursor, GError **error) {
    const json_t *columns = json_page_member(cursor->connection->page, "columns");
    return json_array_size(columns) == 0 || json_equal(columns, cursor->columns) ||
           error_set(error, ERROR_QUERY, "A later page of the result has other columns than the first.");
}

Fetch trino_fetch(Cursor *base, Batch *batch, GError **error) {
    TrinoCursor *cursor = (TrinoCursor *)base;
    TrinoConnection *connection = cursor->connection;
    while (!batch_is_full(batch)) {
        JsonPiece piece;
        Flow flow = json_page_next_row(connection->page, batch, &piece, error);
        if (flow == FLOW_MORE && trino_read_row(&cursor->rows, piece, batch, error))
            continue;
        if (flow != FLOW_END || !trino_check_page(connection, error) || !check_columns(cursor, error))
            return FETCH_FAILED;
        if (!connection->running_url)
            return FETCH_END;
        if (!trino_next_page(connection, cursor->cancel, error) || !check_columns(cursor, error))
            return FETCH_FAILED;
    }
    return FETCH_MORE;
}
