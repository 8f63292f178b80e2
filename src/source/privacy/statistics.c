/* Asks the server only if the query names the statistics, so that others cost no round trip. */
#include "source/privacy/statistics.h"

#include "driver/common/collect_rows.h"
#include "sql/generate/privacy.h"
#include "sql/guard/admit.h"
#include "sql/lex/words.h"

#include <string.h>

bool statistics_check(const Driver *driver, Connection *connection, const Query *query, GError **error) {
    const PrivacyDialect *privacy = privacy_dialect_of(connection->dialect.id);
    const Statement *given = query->statement;
    SqlLexer lexer = sql_lexer_start(given->dialect, given->text, given->length);
    if (!privacy || !privacy->samples.sql || !words_contain_any_name(privacy->samples.relations, lexer))
        return true;
    SqlText sql = {privacy->samples.sql, strlen(privacy->samples.sql), .is_own = true};
    g_autoptr(Statement) statement = statement_admit(connection->dialect, &sql, error);
    Query question = {.statement = statement, .cancel = query->cancel, .receipt = query->receipt};
    g_autoptr(Rows) rows = rows_new();
    return statement && collect_rows_of_query(driver, connection, &question, rows, error) &&
           (!rows_count(rows) ||
            error_set(error, ERROR_REFUSED,
                      "The statistics are refused, because to this login they show samples of the server's "
                      "stored credentials. Use profile_table, or a login with fewer rights."));
}
