/* This file answers the catalog's questions. It asks about tables one at a time, since one broken view, or
 * a virtual table whose module is missing, would fail a query that joined them all. */
#include "driver/sqlite/sqlite.h"

#define COUNT_ALL_BYTES (64 * MEBIBYTE) /* in a file up to this size every table is counted */
#define COUNT_BUDGET_ROWS 500000        /* in a larger one, the rows that a listing may step through */
#define ANSWER_WIDTH (COLUMNS_IS_UNIQUE + 1)

#define IS_VIRTUAL "type = 'table' AND rootpage = 0"

/* The cells of tables_sql that follow the name and the engine. */
enum {
    LISTED_OWNER = 2,
    LISTED_MAY_HAVE_KEYS,
    LISTED_HAS_INDEXES
};

/* A shadow table is named for its virtual table, up to the last underscore. pragma_table_list compiles every
 * view, so it is asked only if it has to be. */
static const char tables_sql[] =
    "SELECT name, CASE WHEN " IS_VIRTUAL " THEN 'virtual table' ELSE type END,"
    " CASE WHEN rtrim(name, replace(name, '_', '')) COLLATE NOCASE IN"
    "  (SELECT name || '_' FROM sqlite_master WHERE " IS_VIRTUAL ")"
    "  AND name IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')"
    " THEN substr(name, 1, length(rtrim(name, replace(name, '_', ''))) - 1) END,"
    " sql LIKE '%REFERENCES%', name COLLATE NOCASE IN (SELECT tbl_name FROM sqlite_master WHERE type = "
    "'index')"
    " FROM sqlite_master WHERE type IN ('table', 'view')"
    " AND CASE WHEN ?1 IS NULL THEN name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ELSE name = ?1 COLLATE NOCASE END"
    " ORDER BY name";

/* A primary key without an index is the rowid, which is never NULL. */
static const char columns_sql[] =
    "SELECT ?1, name, CASE type WHEN '' THEN 'ANY' ELSE type END,"
    " CASE WHEN \"notnull\" THEN 0 WHEN pk = 0 THEN 1"
    "  ELSE EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk') END,"
    " dflt_value, NULL, pk, NULL, NULL, cid IN (SELECT min(i.cid) FROM pragma_index_list(?1) l,"
    "  pragma_index_info(l.name) i WHERE l.\"unique\" AND NOT l.partial GROUP BY l.name HAVING count(*) = 1)"
    " FROM pragma_table_xinfo(?1) WHERE hidden <> 1";

/* The same of a table with no index. SQLite is slow to find a table among thousands, and this does
 * so once. */
static const char unindexed_columns_sql[] = "SELECT ?1, name, CASE type WHEN '' THEN 'ANY' ELSE type END, "
                                            "NOT \"notnull\" AND pk = 0, dflt_value, NULL, pk"
                                            " FROM pragma_table_xinfo(?1) WHERE hidden <> 1";

static const char references_sql[] =
    "SELECT ?1, id, \"from\", 'main', \"table\","
    " coalesce(\"to\", (SELECT name FROM pragma_table_info(k.\"table\") WHERE pk = k.seq + 1))"
    " FROM pragma_foreign_key_list(?1) k";

/* Adds the rows that `prepared` gives for one table, and returns SQLite's status. */
static int add_answer(sqlite3_stmt *prepared, const char *table, Rows *rows) {
    sqlite3_reset(prepared);
    sqlite3_bind_text(prepared, 1, table, -1, SQLITE_STATIC);
    int status;
    while ((status = sqlite3_step(prepared)) == SQLITE_ROW) {
        const char *cells[ANSWER_WIDTH];
        int count = sqlite3_column_count(prepared);
        for (int i = 0; i < count; i++)
            cells[i] = (const char *)sqlite3_column_text(prepared, i);
        rows_add(rows, cells, (size_t)count);
    }
    return status;
}

static bool add_answers(SqliteConnection *connection, const char *sql, const Rows *tables, bool is_only_one,
                        Rows *rows, GError **error) {
    g_autoptr(sqlite3_stmt) prepared = NULL, unindexed = NULL;
    if (sqlite3_prepare_v2(connection->database, sql, -1, &prepared, NULL) != SQLITE_OK ||
        (sql == columns_sql && !is_only_one &&
         sqlite3_prepare_v2(connection->database, unindexed_columns_sql, -1, &unindexed, NULL) != SQLITE_OK))
        return sqlite_fail(connection, NULL, error);
    for (size_t i = 0; i < rows_count(tables); i++) {
        if (sql == references_sql && !rows_flag(tables, i, LISTED_MAY_HAVE_KEYS))
            continue;
        int status = add_answer(unindexed && !rows_flag(tables, i, LISTED_HAS_INDEXES) ? unindexed : prepared,
                                rows_text(tables, i, TABLES_NAME), rows);
        if (status != SQLITE_DONE && (status != SQLITE_ERROR || is_only_one))
            return sqlite_fail(connection, NULL, error);
    }
    return true;
}

/* Exact if the table has fewer than `limit` rows (0 is no limit), else what ANALYZE has recorded. */
static bool count_rows(SqliteConnection *connection, const char *table, int64_t limit, int64_t *count,
                       bool *is_estimate) {
    if (!limit)
        return sqlite_read_integer(connection, count, "SELECT count(*) FROM \"%w\"", table);
    if (sqlite_read_integer(connection, count, "SELECT count(*) FROM (SELECT 1 FROM \"%w\" LIMIT %lld)",
                            table, (long long)limit) &&
        *count < limit)
        return true;
    *is_estimate = sqlite_read_integer(
        connection, count, "SELECT max(CAST(stat AS INTEGER)) FROM sqlite_stat1 WHERE tbl = %Q", table);
    return *is_estimate;
}

static bool add_tables(SqliteConnection *connection, const Rows *tables, Rows *rows, GError **error) {
    bool is_small = sqlite_database_bytes(connection) <= COUNT_ALL_BYTES;
    for (size_t i = 0; i < rows_count(tables); i++) {
        int64_t limit = is_small ? 0 : 1 + COUNT_BUDGET_ROWS / (int64_t)rows_count(tables);
        const char *name = rows_text(tables, i, TABLES_NAME), *engine = rows_text(tables, i, TABLES_ENGINE);
        int64_t count = 0;
        bool is_estimate = false;
        g_autofree char *total = NULL;
        if (g_str_equal(engine, "table") && count_rows(connection, name, limit, &count, &is_estimate))
            total = g_strdup_printf("%" G_GINT64_FORMAT, count);
        const char *cells[] = {[TABLES_NAME] = name,
                               [TABLES_ENGINE] = engine,
                               [TABLES_TOTAL_ROWS] = total,
                               [TABLES_ESTIMATED] = is_estimate ? "1" : NULL,
                               [TABLES_PART_OF] = rows_text(tables, i, LISTED_OWNER)};
        rows_add(rows, cells, G_N_ELEMENTS(cells));
        if (!cancel_check(connection->cancel, error))
            return false;
    }
    return true;
}

/* Another file can have the same schema_version, so the version includes the stamp. If that is in doubt, no
 * version is given, and the caller then caches nothing. */
static bool add_version(SqliteConnection *connection, Rows *rows, GError **error) {
    int64_t counter;
    if (!sqlite_read_integer(connection, &counter, "PRAGMA schema_version"))
        return sqlite_fail(connection, NULL, error);
    g_autofree char *version = g_strdup_printf("%" G_GINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GINT64_FORMAT,
                                               counter, connection->stamp.inode, connection->stamp.changed);
    if (!connection->is_doubtful)
        rows_add(rows, (const char *[]){version}, 1);
    return true;
}

/* A foreign key may write its target's name in any letter case. */
static void respell_targets(Rows *references, const Rows *tables) {
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t row = 0; row < rows_count(tables); row++) {
        const char *name = rows_text(tables, row, TABLES_NAME);
        g_hash_table_insert(names, g_ascii_strdown(name ?: "", -1), (void *)name);
    }
    for (size_t row = 0; row < rows_count(references); row++) {
        g_autofree char *target =
            g_ascii_strdown(rows_text(references, row, REFERENCES_TARGET_TABLE) ?: "", -1);
        if (g_hash_table_contains(names, target))
            rows_set(references, row, REFERENCES_TARGET_TABLE, g_hash_table_lookup(names, target));
    }
}

static bool answer(SqliteConnection *connection, const CatalogRequest *request, Rows *rows, GError **error) {
    if (request->question == CATALOG_VERSION)
        return add_version(connection, rows, error);
    g_autoptr(Rows) tables = rows_new();
    g_autoptr(sqlite3_stmt) listing = NULL;
    if (sqlite3_prepare_v2(connection->database, tables_sql, -1, &listing, NULL) != SQLITE_OK ||
        add_answer(listing, request->table, tables) != SQLITE_DONE)
        return sqlite_fail(connection, NULL, error);
    if (request->question == CATALOG_TABLES)
        return add_tables(connection, tables, rows, error);
    if (request->question == CATALOG_COLUMNS)
        return add_answers(connection, columns_sql, tables, request->table != NULL, rows, error);
    bool is_read = add_answers(connection, references_sql, tables, request->table != NULL, rows, error);
    respell_targets(rows, tables);
    return is_read;
}

/* One transaction gives one state of the file. */
static bool answer_at_once(SqliteConnection *connection, const CatalogRequest *request, Rows *rows,
                           GError **error) {
    if (!sqlite_begin_work(connection, request->cancel, false, error))
        return false;
    bool ok = sqlite_execute(connection, "BEGIN", error) && answer(connection, request, rows, error) &&
              sqlite_check_file(connection, error);
    sqlite_end_work(connection);
    sqlite_roll_back(connection);
    return ok;
}

bool sqlite_browse(Connection *base, const CatalogRequest *request, Rows *rows, GError **error) {
    SqliteConnection *connection = (SqliteConnection *)base;
    if (request->question == CATALOG_PRIVILEGES || g_ascii_strcasecmp(request->database ?: "", "main") != 0)
        return true;
    for (int retries = 0;;) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(Rows) answered = rows_new();
        if (answer_at_once(connection, request, answered, &failure)) {
            rows_take(rows, g_steal_pointer(&answered));
            return true;
        }
        if (!sqlite_may_retry(connection, failure, &retries)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
}
