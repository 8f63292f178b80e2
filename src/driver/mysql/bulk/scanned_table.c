/* This file asks EXPLAIN and information_schema about a scan's table. */
#include "driver/mysql/bulk/scanned_table.h"

#include "driver/mysql/bulk/explain.h"
#include "sql/generate/quote.h"
#include "sql/lex/words.h"

#define LEAST_ROW_BYTES 32 /* the statistics of a table that has just been filled say less */

/* These look like names, but are options of SELECT or functions that need no brackets. */
#define NOT_NAMES \
    "distinctrow unique high_priority straight_join sql_* binary utc_* sysdate rownum nextval currval"

enum {
    ANSWER_PLAN,
    ANSWER_TABLE,
    ANSWER_KEY
};

enum {
    FOUND_DATABASE,
    FOUND_NAME,
    FOUND_ROW_BYTES,
    FOUND_IS_PLAIN
};

/* Partitions are read one after another, not in the key's order. A virtual column is computed as it
 * is read. */
#define TABLE_SQL \
    "SELECT table_schema, table_name, avg_row_length, engine = 'InnoDB' AND table_type = 'BASE TABLE'" \
    " AND create_options NOT LIKE '%%partitioned%%'" \
    " AND NOT EXISTS (SELECT 1 FROM information_schema.columns WHERE %s AND extra LIKE '%%VIRTUAL%%')" \
    " FROM information_schema.tables WHERE %s"

TableScan *scanned_table_recognize(const Statement *statement) {
    /* A comment may hold a hint, or code. */
    if (strlen(statement->text) != statement->length || strstr(statement->text, "/*+") ||
        strstr(statement->text, "/*!") || strstr(statement->text, "/*M!"))
        return NULL;
    SqlLexer lexer = sql_lexer_start(statement->dialect, statement->text, statement->length);
    for (SqlToken token; sql_lexer_next(&lexer, &token);)
        if (words_contain_token(NOT_NAMES, &token) || sql_token_is_word(&token, "information_schema"))
            return NULL;
    g_autoptr(TableScan) scan = table_scan_recognize(statement);
    return scan && g_strv_length(scan->parts) <= 2 ? g_steal_pointer(&scan) : NULL;
}

static GString *write_is_table(const Statement *statement, const TableScan *scan) {
    GString *is_table = g_string_new("table_schema = ");
    bool is_qualified = scan->parts[1] != NULL;
    if (is_qualified)
        sql_append_string(is_table, statement->dialect, scan->parts[0]);
    else
        g_string_append(is_table, "DATABASE()");
    sql_append_string(g_string_append(is_table, " AND table_name = "), statement->dialect,
                      scan->parts[is_qualified]);
    return is_table;
}

char *scanned_table_may_reach(const Statement *statement, const TableScan *scan, uint64_t bytes) {
    g_autoptr(GString) is_table = write_is_table(statement, scan);
    return g_strdup_printf("NOT EXISTS (SELECT 1 FROM information_schema.tables WHERE %s"
                           " AND table_rows * 1e0 * GREATEST(avg_row_length, %d) < %" G_GUINT64_FORMAT ")",
                           is_table->str, LEAST_ROW_BYTES, (guint64)bytes);
}

GStrv scanned_table_queries(const Statement *statement, const TableScan *scan) {
    g_autoptr(GString) is_table = write_is_table(statement, scan);
    GStrv queries = g_new0(char *, SCANNED_TABLE_QUERIES + 1);
    queries[ANSWER_PLAN] = g_strconcat(EXPLAIN_AS_TABLE, statement->text, NULL);
    queries[ANSWER_TABLE] = g_strdup_printf(TABLE_SQL, is_table->str, is_table->str);
    queries[ANSWER_KEY] = clustered_key_sql(is_table->str);
    return queries;
}

MysqldTable *scanned_table_new(const MysqldConnection *connection,
                               Rows *const answers[SCANNED_TABLE_QUERIES]) {
    const Rows *plan = answers[ANSWER_PLAN], *found = answers[ANSWER_TABLE];
    MysqldTable *table = g_new0(MysqldTable, 1);
    table->rows = explain_count_rows(plan, connection->is_mariadb);
    table->bytes = table->rows * LEAST_ROW_BYTES;
    if (rows_count(found) != 1)
        return table;
    table->database = g_strdup(rows_text(found, 0, FOUND_DATABASE));
    table->name = g_strdup(rows_text(found, 0, FOUND_NAME));
    uint64_t row_bytes = g_ascii_strtoull(rows_text(found, 0, FOUND_ROW_BYTES) ?: "0", NULL, 10);
    table->bytes = MAX(table->bytes, table->rows * row_bytes);
    if (rows_flag(found, 0, FOUND_IS_PLAIN) && explain_is_full_scan(plan, connection->is_mariadb))
        table->key = clustered_key_new(answers[ANSWER_KEY], connection->base.dialect);
    return table;
}

void scanned_table_free(MysqldTable *table) {
    if (!table)
        return;
    g_free(table->database);
    g_free(table->name);
    clustered_key_free(table->key);
    g_free(table);
}

bool scanned_table_has_columns(const MysqldTable *table, MYSQL_STMT *prepared) {
    const MYSQL_FIELD *columns = mariadb_stmt_fetch_fields(prepared);
    size_t count = mysql_stmt_field_count(prepared);
    for (size_t i = 0; i < count; i++)
        if (g_strcmp0(columns[i].db, table->database) != 0 ||
            g_strcmp0(columns[i].org_table, table->name) != 0 || !columns[i].org_name_length)
            return false;
    return count > 0;
}
