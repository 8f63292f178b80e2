/* This file runs a statement so that its rows are exact. They come in binary where possible, since that is
 * faster and only binary rows hold a FLOAT exactly. narrow.h says when they come as text, or twice. */
#include "driver/mysql/cursor.h"
#include "driver/mysql/guess.h"
#include "driver/mysql/select_list.h"
#include "sql/generate/quote.h"
#include "sql/lex/words.h"

#include <mysqld_error.h>

typedef struct {
    MysqldConnection *connection;
    MysqldCursor *cursor;
    const Query *query;
    const Statement *statement;
    QueryGate *gate;   /* until it has been passed */
    char *collation;   /* a SET statement, if the query needs another than the session's */
    MYSQL_STMT *probe; /* prepared from select_list_operands, or NULL */
    bool is_prepared;  /* it is the queue's last statement, and has not been run */
    bool text_rounds;  /* one of the columns that were last described */
} MysqldExecution;

/* Lists a user variable for each parameter, each followed by `suffix`. */
static void append_variables(GString *sql, const Statement *statement, const char *suffix) {
    for (size_t i = 0; i < statement->parameter_count; i++)
        g_string_append_printf(sql, "%s@rowtap_%zu%s", i ? ", " : "", i, suffix);
}

/* Only a plain query gives text rows, and it cannot have parameters. So their values are bound to user
 * variables, which the SQL statement EXECUTE then passes on. */
static void add_text_run(CommandQueue *commands, const Statement *statement) {
    if (!statement->parameter_count) {
        commands_add_query(commands, statement->text, ANSWER_WANTED);
        return;
    }
    g_autoptr(GString) sql = g_string_new("SET ");
    append_variables(sql, statement, " = ?");
    commands_add_prepare(commands, sql->str, sql->len, ANSWER_CHECKED);
    commands_add_execute(commands, statement, ANSWER_CHECKED);
    sql_append_string(g_string_assign(sql, "PREPARE rowtap FROM "), statement->dialect, statement->text);
    commands_add_query(commands, sql->str, ANSWER_CHECKED);
    append_variables(g_string_assign(sql, "EXECUTE rowtap USING "), statement, "");
    commands_add_query(commands, sql->str, ANSWER_WANTED);
}

/* Sets every user variable back to NULL, so that the statement can run again as if for the first time. */
static bool clear_variables(MysqldConnection *connection, const Statement *statement, GError **error) {
    /* The server's list includes those that a stored function has set. */
    g_autoptr(Rows) names = mysqld_ask(
        connection->client,
        connection->is_mariadb ? "SHOW USER_VARIABLES"
                               : "SELECT variable_name FROM performance_schema.user_variables_by_thread"
                                 " WHERE thread_id = PS_CURRENT_THREAD_ID()",
        NULL);
    /* Not every login may see that list, which matters only if the statement assigns a variable. */
    if (!names)
        return !strstr(statement->text, ":=") ||
               error_set(
                   error, ERROR_QUERY,
                   "The query sets a variable, so it cannot be read twice. Write its computed integers as "
                   "CAST(… AS DECIMAL(20)), so that it need not be.");
    g_autoptr(GString) sql = g_string_new(NULL);
    for (size_t i = 0; i < rows_count(names); i++) {
        sql_append_name(g_string_append(sql, i ? ", @" : "SET @"), statement->dialect,
                        rows_text(names, i, 0) ?: "");
        g_string_append(sql, " = NULL");
    }
    if (sql->len)
        commands_add_query(connection->commands, sql->str, ANSWER_CHECKED);
    return true;
}

static bool set_up_session(MysqldExecution *execution, GError **error) {
    if (!mysqld_set_up_for(execution->connection, execution->query, error))
        return false;
    if (execution->collation)
        commands_add_query(execution->connection->commands, execution->collation, ANSWER_CHECKED);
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

/* MySQL declares too narrow a type only for a parameter. */
static bool may_be_narrow(const MysqldExecution *execution) {
    return execution->connection->is_mariadb || execution->statement->parameter_count;
}

/* Sets `narrow` and `text_rounds`. */
static void find_inexact_columns(MysqldExecution *execution, const MYSQL_FIELD *columns, size_t count) {
    bool has_probe = execution->probe && mysql_stmt_field_count(execution->probe) == count;
    g_clear_pointer(&execution->cursor->narrow, g_array_unref);
    if (may_be_narrow(execution))
        execution->cursor->narrow =
            narrow_find(execution->statement, columns,
                        has_probe ? mariadb_stmt_fetch_fields(execution->probe) : NULL, count);
    execution->text_rounds = narrow_text_rounds(columns, count);
}

/* Gives up what has been sent, and goes on as if the statement had never run. */
static bool start_over(MysqldExecution *execution, GError **error) {
    MysqldConnection *connection = execution->connection;
    mysqld_cursor_give_up_run(execution->cursor);
    execution->is_prepared = false;
    execution->probe = NULL;
    mysqld_start_reset(connection);
    if (connection->base.is_broken) {
        mysqld_end_work(connection);
        connection->guesses_badly = true;
        if (!cancel_check(execution->query->cancel, error) ||
            !mysqld_replace_session(connection, connection->is_compressed, execution->query->cancel, error))
            return false;
        mysqld_begin_work(connection, execution->query->cancel);
    }
    return set_up_session(execution, error);
}

/* MIN, MAX or COALESCE of a stored column always fits the column's type, but the server marks it as computed.
 * So the query is also prepared with their bare operands, whose marks show which are stored. Returns whether
 * that probe comes first. */
static bool add_prepares(MysqldExecution *execution) {
    const Statement *statement = execution->statement;
    CommandQueue *commands = execution->connection->commands;
    g_autofree char *operands = may_be_narrow(execution) ? select_list_operands(statement) : NULL;
    if (operands)
        commands_add_prepare(commands, operands, statement->length, ANSWER_WANTED);
    commands_add_prepare(commands, statement->text, statement->length, ANSWER_WANTED);
    execution->is_prepared = true;
    return operands != NULL;
}

static MYSQL_STMT *read_prepares(MysqldExecution *execution, bool has_probe, GError **error) {
    CommandQueue *commands = execution->connection->commands;
    if (!commands_finish(commands, error))
        return NULL;
    g_autoptr(GError) failure = NULL;
    execution->probe = has_probe ? commands_read_prepared(commands, &failure) : NULL;
    if (failure &&
        (execution->connection->base.is_broken || mysqld_error_code(failure) == ER_LOCK_WAIT_TIMEOUT)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    return commands_read_prepared(commands, error);
}

/* Starts over for a run in another form, whose columns the probe must judge too. */
static bool prepare_again(MysqldExecution *execution, GError **error) {
    bool had_probe = execution->probe != NULL;
    return start_over(execution, error) &&
           (!had_probe || read_prepares(execution, add_prepares(execution), error));
}

static void add_run(MysqldExecution *execution, bool is_binary) {
    CommandQueue *commands = execution->connection->commands;
    if (is_binary && !execution->is_prepared)
        commands_add_prepare(commands, execution->statement->text, execution->statement->length,
                             ANSWER_CHECKED);
    if (is_binary)
        commands_add_execute(commands, execution->statement, ANSWER_WANTED);
    else
        add_text_run(commands, execution->statement);
    execution->is_prepared = false;
    execution->cursor->is_unanswered = true;
}

/* Adds a run that is expected to be the last, and so whatever can follow it in the same round trip. */
static void add_last_run(MysqldExecution *execution, bool is_binary) {
    add_run(execution, is_binary);
    execution->cursor->has_asked_for_warnings = commands_pipelines(execution->connection->commands);
    if (execution->cursor->has_asked_for_warnings) {
        commands_add_query(execution->connection->commands, MYSQLD_WARNINGS_SQL, ANSWER_WANTED);
        mysqld_add_reset(execution->connection);
    }
}

static bool read_run(MysqldExecution *execution, bool is_binary, GError **error) {
    const MYSQL_FIELD *columns;
    if (!mysqld_cursor_read_run(execution->cursor, is_binary, &columns, error))
        return false;
    find_inexact_columns(execution, columns, execution->cursor->base.schema->count);
    for (guint i = 0; execution->cursor->narrow && i < execution->cursor->narrow->len; i++) {
        Field *field = &execution->cursor->base.schema
                            ->fields[g_array_index(execution->cursor->narrow, NarrowColumn, i).index];
        field->bits = 64;
        field->is_unsigned = false;
    }
    return true;
}

/* Two runs share the transaction's snapshot. This gives them the same RAND() and NOW() too, if allowed. */
static void make_repeatable(CommandQueue *commands, uint32_t seed) {
    g_autofree char *sql = g_strdup_printf("SET rand_seed1 = %u, rand_seed2 = %u", seed, ~seed);
    commands_add_query(commands, sql, ANSWER_IGNORED);
    commands_add_query(commands, "SET timestamp = @@timestamp", ANSWER_IGNORED);
}

static bool run_both_ways(MysqldExecution *execution, GError **error) {
    uint32_t seed = g_random_int();
    make_repeatable(execution->connection->commands, seed);
    add_run(execution, false);
    if (!read_run(execution, false, error))
        return false;
    if (!execution->text_rounds)
        return true;
    if (!mysqld_cursor_record_run(execution->cursor, error) ||
        !clear_variables(execution->connection, execution->statement, error))
        return false;
    make_repeatable(execution->connection->commands, seed);
    add_last_run(execution, true);
    return read_run(execution, true, error);
}

/* The form that is exact for the columns that were last described. */
static RowForm exact_form(const MysqldExecution *execution) {
    return !execution->cursor->narrow ? ROWS_BINARY : !execution->text_rounds ? ROWS_TEXT : ROWS_BOTH_WAYS;
}

static bool is_exact(const MysqldExecution *execution, RowForm form) {
    return form == ROWS_BINARY ? !execution->cursor->narrow : !execution->text_rounds;
}

/* Starts a run in which every value will be exact, beginning with `form`, which may have been added already.
 * The server may describe the columns differently when it runs the statement than when it prepared it, so
 * each run's own columns decide whether another is needed. */
static bool run_exactly(MysqldExecution *execution, RowForm form, GError **error) {
    while (form != ROWS_BOTH_WAYS) {
        if (!execution->cursor->is_unanswered)
            add_last_run(execution, form == ROWS_BINARY);
        if (!read_run(execution, form == ROWS_BINARY, error))
            return false;
        if (is_exact(execution, form))
            return true;
        form = form == ROWS_BINARY ? exact_form(execution) : ROWS_BOTH_WAYS;
        if (!prepare_again(execution, error))
            return false;
    }
    return run_both_ways(execution, error);
}

/* DO clears the error of the attempt to prepare it, or SHOW WARNINGS would list that. */
static bool run_unprepared(MysqldExecution *execution, GError **error) {
    if (execution->cursor->is_unanswered && !start_over(execution, error))
        return false;
    commands_add_query(execution->connection->commands, "DO 0", ANSWER_IGNORED);
    add_last_run(execution, false);
    return read_run(execution, false, error);
}

static void add_gate(CommandQueue *commands, const QueryGate *gate) {
    for (char **question = gate->questions; *question; question++)
        commands_add_query(commands, *question, ANSWER_WANTED);
    g_autofree char *sql = g_strdup_printf(
        "SET sql_select_limit = CAST(IF(%s, 0, " MYSQLD_NO_LIMIT ") AS UNSIGNED)", gate->holds_back);
    commands_add_query(commands, sql, ANSWER_IGNORED);
    commands_add_query(commands, "SELECT @@sql_select_limit <> " MYSQLD_NO_LIMIT " LIMIT 1", ANSWER_WANTED);
}

/* False if the query has been held back, as in any doubt. A lock would make the query wait as long again. */
static bool read_gate(MysqldConnection *connection, QueryGate *gate, GError **error) {
    if (!commands_finish(connection->commands, error))
        return false;
    for (guint i = 0; gate->questions[i]; i++) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(Rows) rows = commands_read_rows(connection->commands, &failure);
        if (!rows && (connection->base.is_broken || mysqld_error_code(failure) == ER_LOCK_WAIT_TIMEOUT)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        if (rows && gate->answers->len == i)
            g_ptr_array_add(gate->answers, g_steal_pointer(&rows));
    }
    g_autoptr(Rows) is_limited = commands_read_rows(connection->commands, NULL);
    gate->has_held_back = !is_limited || g_strcmp0(rows_text(is_limited, 0, 0), "0") != 0;
    return !gate->has_held_back;
}

static bool execute(MysqldExecution *execution, GError **error) {
    MysqldConnection *connection = execution->connection;
    const Statement *statement = execution->statement;
    QueryGate *gate = g_steal_pointer(&execution->gate);
    if (gate)
        add_gate(connection->commands, gate);
    bool has_probe = add_prepares(execution);
    RowForm guess = commands_pipelines(connection->commands) && !connection->guesses_badly
                        ? guess_row_form(execution->query, connection->is_mariadb)
                        : ROWS_UNDECIDED;
    if (guess != ROWS_UNDECIDED)
        add_last_run(execution, guess == ROWS_BINARY);
    if (gate && !read_gate(connection, gate, error)) {
        execution->cursor->is_unanswered &= !gate->has_held_back; /* such a run ends by itself */
        return false;
    }
    g_autoptr(GError) failure = NULL;
    MYSQL_STMT *prepared = read_prepares(execution, has_probe, &failure);
    if (!prepared) {
        if (mysqld_error_code(failure) == ER_UNSUPPORTED_PS && !statement->parameter_count)
            return run_unprepared(execution, error);
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (mysql_stmt_param_count(prepared) != statement->parameter_count)
        return error_set(error, ERROR_INVALID,
                         "The query has a placeholder with no value. Write it as :name and give `params`.");
    find_inexact_columns(execution, mariadb_stmt_fetch_fields(prepared), mysql_stmt_field_count(prepared));
    RowForm form = exact_form(execution);
    /* Grouping mostly stores its results in a temporary table, whose columns are exact in binary, so that is
     * worth a try before reading twice. */
    if (form == ROWS_BOTH_WAYS && select_list_is_grouped(statement))
        form = ROWS_BINARY;
    if (guess != ROWS_UNDECIDED && is_exact(execution, guess))
        form = guess;
    if (guess != ROWS_UNDECIDED && form != guess && !prepare_again(execution, error))
        return false;
    return run_exactly(execution, form, error);
}

/* A view's computed text has the collation of the session that made the view, and the server will not compare
 * it with a literal of another. So the query is tried in each collation that such an error names. */
static bool execute_in_any_collation(MysqldExecution *execution, GError **error) {
    if (execute(execution, error))
        return true;
    unsigned code = *error ? mysqld_error_code(*error) : 0;
    if ((code != ER_CANT_AGGREGATE_2COLLATIONS && code != ER_CANT_AGGREGATE_3COLLATIONS) ||
        execution->cursor->record)
        return false;
    for (const char *name = (*error)->message; (name = strstr(name + 1, MYSQLD_COLLATION_PREFIX));) {
        g_free(execution->collation);
        execution->collation = g_strdup_printf("SET " MYSQLD_COLLATE "'%.*s'",
                                               (int)strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_"), name);
        g_autoptr(GError) failure = NULL;
        if (start_over(execution, &failure) && execute(execution, &failure)) {
            g_clear_error(error);
            return true;
        }
        if (mysqld_error_code(failure) != code || execution->cursor->record) {
            g_clear_error(error);
            g_propagate_error(error, g_steal_pointer(&failure));
            break;
        }
    }
    return false;
}

Cursor *mysqld_query_through(MysqldConnection *connection, const Query *query, QueryGate *gate,
                             GError **error) {
    if (!check_stands_alone(query->statement, error))
        return NULL;
    MysqldExecution execution = {.connection = connection,
                                 .cursor = mysqld_cursor_new(connection, query->cancel, query->row_limit),
                                 .query = query,
                                 .statement = query->statement,
                                 .gate = gate};
    GError *failure = NULL;
    bool ok = set_up_session(&execution, &failure) && execute_in_any_collation(&execution, &failure);
    g_free(execution.collation);
    return ok ? &execution.cursor->base : mysqld_cursor_fail(execution.cursor, failure, error);
}

Cursor *mysqld_query(Connection *base, const Query *query, GError **error) {
    return mysqld_query_through((MysqldConnection *)base, query, NULL, error);
}
