/* This file sets a session up before each piece of work, and resets it afterwards.
 *
 * Where commands can be pipelined, the reset and the settings for the next piece go out behind the last
 * statement of this one. So they cost no round trip, and yet no statement is sent before the server has
 * confirmed that the session is read-only. */
#include "driver/mysql/internals.h"
#include "driver/mysql/mysqld.h"

bool mysqld_finish_reset(MysqldConnection *connection, GError **error) {
    if (!connection->reset_commands)
        return true;
    connection->reset_commands = 0;
    g_autoptr(GError) failure = NULL;
    if (!commands_resume(connection->commands, &failure)) {
        connection->base.is_broken = true;
        return error_set(error, ERROR_CONNECTION, "The session could not be reset. %s", failure->message);
    }
    commands_close_statements(connection->commands, true);
    connection->is_set_up = commands_pipelines(connection->commands);
    return true;
}

/* sql_select_limit is set even with no row limit, since the server's default could silently cut the result.
 * Only a server that takes all the settings, and MySQL's largest limit, is trusted to honour them. */
static void add_settings(MysqldConnection *connection, guint64 row_limit, const char *more) {
    g_autoptr(GString) sql =
        g_string_new(connection->is_set_up ? "SET " MYSQLD_ALL_ROWS : connection->settings);
    if (!connection->is_set_up && !connection->is_look_alike)
        g_string_append(sql, ", " MYSQLD_ALL_ROWS);
    g_string_append(sql, more);
    /* Last, so that a statement that fails cannot leave it set. */
    if (!connection->is_look_alike && row_limit)
        g_string_append_printf(sql, ", sql_select_limit = %" G_GUINT64_FORMAT, row_limit);
    commands_add_query(connection->commands, sql->str, ANSWER_CHECKED);
}

bool mysqld_set_up(MysqldConnection *connection, guint64 row_limit, const char *more, GError **error) {
    if (!mysqld_finish_reset(connection, error))
        return false;
    add_settings(connection, row_limit, more);
    if (connection->is_set_up)
        return true;
    g_autoptr(GError) failure = NULL;
    if (commands_finish(connection->commands, &failure)) {
        g_clear_pointer(&connection->facts_on_trial, rows_free);
        connection->is_set_up = commands_pipelines(connection->commands);
        return true;
    }
    bool was_on_trial = connection->facts_on_trial != NULL;
    if (mysqld_settle_for_less(connection, &failure))
        return mysqld_set_up(connection, row_limit, more, error);
    connection->base.is_broken |= was_on_trial;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool mysqld_set_up_for(MysqldConnection *connection, const Query *query, GError **error) {
    g_autoptr(GString) sql = g_string_new(NULL);
    /* The server's own time limit stops the query if rowtap cannot get through to end the session. */
    double seconds = cancel_seconds_left(query->cancel);
    unsigned limit = (unsigned)MIN(seconds + 2, G_MAXINT / 1000);
    if (seconds > 0 && connection->timeout_seconds == 0)
        g_string_append_printf(
            sql, connection->is_mariadb ? ", max_statement_time = %u" : ", max_execution_time = %u000",
            limit);
    /* A wait for a lock ends just before the deadline, so that the error names the lock. */
    if (seconds > 2 && seconds < connection->lock_seconds)
        g_string_append_printf(sql, ", lock_wait_timeout = %u", (unsigned)(seconds - 0.5));
    return mysqld_set_up(connection, query->statement->is_query ? query->row_limit : 0, sql->str, error);
}

void mysqld_add_reset(MysqldConnection *connection) {
    CommandQueue *commands = connection->commands;
    size_t before = commands_count(commands);
    commands_add_recount(commands);
    commands_add_reset(commands);
    if (commands_pipelines(commands))
        commands_add_query(commands, connection->settings, ANSWER_CHECKED);
    connection->reset_commands = commands_count(commands) - before;
    connection->is_set_up = false;
}

void mysqld_start_reset(MysqldConnection *connection) {
    connection->base.is_broken |= internals_is_bloated(connection->client);
    if (!commands_skip(connection->commands, connection->reset_commands))
        return;
    if (connection->reset_commands) {
        mysqld_finish_reset(connection, NULL);
        return;
    }
    commands_close_statements(connection->commands, commands_pipelines(connection->commands));
    mysqld_add_reset(connection);
    commands_post(connection->commands, NULL);
}

GPtrArray *mysqld_ask_all(MysqldConnection *connection, const char *const *statements, Cancel *cancel,
                          GError **error) {
    g_autoptr(GPtrArray) answers = g_ptr_array_new_with_free_func((GDestroyNotify)rows_free);
    mysqld_begin_work(connection, cancel);
    bool ok = mysqld_set_up(connection, 0, "", error);
    for (size_t i = 0; ok && statements[i]; i++)
        commands_add_query(connection->commands, statements[i], ANSWER_WANTED);
    if (ok && commands_pipelines(connection->commands))
        mysqld_add_reset(connection);
    while (ok && statements[answers->len]) {
        Rows *rows = commands_read_rows(connection->commands, error);
        g_ptr_array_add(answers, rows);
        ok = rows != NULL;
    }
    mysqld_start_reset(connection);
    mysqld_end_work(connection);
    return ok ? g_steal_pointer(&answers) : NULL;
}
