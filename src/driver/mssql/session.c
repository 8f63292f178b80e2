/* Readies a SQL Server connection before each query, and rolls it back afterwards. */
#include "driver/mssql/mssql.h"
#include "os/process.h"

#define RESET_MICROSECONDS (2 * G_USEC_PER_SEC)

RETCODE mssql_next_result_set(DBPROCESS *process) {
    RETCODE outcome = dbresults(process);
    while (outcome == SUCCEED && dbnumcols(process) == 0)
        outcome = dbresults(process);
    return outcome;
}

static bool run_command(MssqlConnection *connection, const char *sql) {
    return dbcmd(connection->process, sql) == SUCCEED && dbsqlexec(connection->process) == SUCCEED &&
           mssql_next_result_set(connection->process) == NO_MORE_RESULTS && !connection->failure;
}

/* A query with a row limit feeds a reply, which can show only so much of a cell. Exporting a cell may take
 * eight times its size in memory. */
static size_t longest_cell(const Query *query) {
    size_t useful = query->row_limit ? 4 * LIMIT_REPLY_BYTES : LIMIT_CELL_BYTES;
    return MIN(useful, os_memory_limit() / 8);
}

/* FreeTDS reads a whole cell before we learn its size, so TEXTSIZE has the server cut one that is too long.
 * The server cuts silently. So the size is set high enough that a cut cell, even in UTF-16, is still longer
 * than `longest_cell`, and is refused.
 *
 * The same command tests an idle link. The query itself could not, since a server is silent while
 * it works. */
bool mssql_begin(MssqlConnection *connection, const Query *query, GError **error) {
    double seconds = connection->base.seconds_to_answer;
    size_t longest = longest_cell(query);
    connection->cancel = query->cancel;
    connection->deadline = seconds > 0 ? g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC) : 0;
    const char *order = NULL;
    if (!tsql_choose_date_order(&connection->date_order, query->statement, &order, error))
        return false;
    if (seconds > 0 || order || longest != connection->longest_cell) {
        g_autofree char *sql = g_strdup_printf("SET TEXTSIZE %zu; %s", 2 * longest + 8, order ? order : "");
        if (!run_command(connection, sql)) {
            connection->base.is_broken = true;
            return mssql_fail(connection, error);
        }
    }
    connection->longest_cell = longest;
    connection->base.seconds_to_answer = 0;
    connection->deadline = 0;
    return true;
}

void mssql_reset(MssqlConnection *connection) {
    connection->cancel = NULL;
    connection->deadline = g_get_monotonic_time() + RESET_MICROSECONDS;
    if (!connection->base.is_broken)
        dbcancel(connection->process);
    g_clear_error(&connection->failure);
    if (!connection->base.is_broken && !run_command(connection, "IF @@TRANCOUNT > 0 ROLLBACK"))
        connection->base.is_broken = true;
    connection->has_sent_attention = false;
}
