/* This file has a statement's rows sent as text, and clears what a run has left in the session. */
#include "driver/mysql/mysqld.h"
#include "sql/generate/quote.h"

/* Lists a user variable for each parameter, each followed by `suffix`. */
static void append_variables(GString *sql, const Statement *statement, const char *suffix) {
    for (size_t i = 0; i < statement->parameter_count; i++)
        g_string_append_printf(sql, "%s@rowtap_%zu%s", i ? ", " : "", i, suffix);
}

/* Only a plain query gives text rows, and it cannot have parameters. So their values are bound to user
 * variables, which the SQL statement EXECUTE then passes on. */
void mysqld_add_text_run(CommandQueue *commands, const Statement *statement) {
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

bool mysqld_clear_variables(MysqldConnection *connection, const Statement *statement, GError **error) {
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
