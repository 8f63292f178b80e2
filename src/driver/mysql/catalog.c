/* This file answers questions about databases, tables, columns and grants, mostly from information_schema. */
#include "driver/common/collect_rows.h"
#include "driver/mysql/mysqld.h"
#include "sql/generate/quote.h"
#include "sql/guard/admit.h"

#define SYSTEM_DATABASES "('information_schema', 'mysql', 'performance_schema', 'sys')"
#define IS_ASKED_FOR " table_schema <<= :database;NOT IN " SYSTEM_DATABASES ">> [[AND table_name = :table]] "
/* Names that differ only in letter case can be different tables. */
#define BY_TABLE "ORDER BY LOWER(table_name), CAST(table_name AS BINARY)"

#define TABLES(rows) \
    "SELECT table_name, IF(table_type LIKE '%VIEW', 'view', COALESCE(engine, 'table')) AS kind," \
    " IF(table_type LIKE '%VIEW', NULL, " rows ") AS size, table_type NOT LIKE '%VIEW' AS is_estimate," \
    " NULLIF(table_comment, 'VIEW') AS remark, table_schema" \
    " FROM information_schema.tables WHERE" IS_ASKED_FOR
/* For table_rows MariaDB opens each table, and by default keeps no more than this many open. */
#define ARE_FEW "((SELECT COUNT(*) FROM information_schema.tables WHERE" IS_ASKED_FOR ") <= 2000)"

// clang-format off

#define FOR_ME \
    " privilege_type = 'SELECT' AND grantee = CONCAT('''', REPLACE(CURRENT_USER(), '@', '''@'''), '''') "
#define READS_ALL \
    "(EXISTS (SELECT 1 FROM information_schema.user_privileges WHERE" FOR_ME ")<< OR EXISTS (SELECT 1" \
    " FROM information_schema.schema_privileges WHERE" FOR_ME "AND table_schema = :database)>>)"
#define IS_READABLE "(COALESCE(privileges, '') = '' OR FIND_IN_SET('select', privileges) > 0)"

/* Any privilege shows a table, and only its columns say whether it can be read. They are slow to list, so a
 * login that may read the whole database is spared that. */
#define WITH_DENIALS(listing) \
    "SELECT table_name, kind, size, is_estimate, remark, NULL, NULL, table_schema," \
    " readable IS NULL AND NOT " READS_ALL " FROM (" listing ") t" \
    " LEFT JOIN (SELECT DISTINCT CAST(table_name AS BINARY) AS readable," \
    "  CAST(table_schema AS BINARY) AS home FROM information_schema.columns" \
    "  WHERE" IS_ASKED_FOR "AND " IS_READABLE " AND NOT " READS_ALL ") r" \
    " ON readable = CAST(table_name AS BINARY) AND home = CAST(table_schema AS BINARY) " BY_TABLE

static const char databases_sql[] =
    "SELECT schema_name, LOWER(schema_name) IN " SYSTEM_DATABASES
    " FROM information_schema.schemata ORDER BY schema_name";
static const char mysql_tables_sql[] = WITH_DENIALS(TABLES("<<table_rows;IF((SELECT COUNT(*) FROM information_schema.tables) <= 2000, table_rows, NULL)>>"));
static const char mariadb_tables_sql[] =
    WITH_DENIALS(TABLES("table_rows") "AND " ARE_FEW " UNION ALL " TABLES("NULL") "AND NOT " ARE_FEW);

/* This opens no table. It sees no grants on single tables, nor those of roles. */
static const char names_sql[] =
    "SELECT table_name, NULL, NULL, NULL, NULL, NULL, NULL, table_schema, IF(" READS_ALL " OR table_schema IN"
    " (SELECT p.table_schema FROM information_schema.schema_privileges p WHERE" FOR_ME "), '0', '1')"
    " FROM information_schema.tables WHERE" IS_ASKED_FOR "ORDER BY table_schema != DATABASE(), table_schema, table_name";

/* Others may take I for J or Y, or one sign for another. */
#define PLAIN_COLLATIONS \
    "'^(utf8(mb.)?|latin1|ascii)(_(general|unicode|swedish|520|0900|uca1400|nopad|a[is]|c[is]|bin))+$'"

/* For a column with no default, MariaDB gives the text NULL. The flags are text, since a computed integer takes
 * three more round trips (narrow.h). */
#define COLUMNS(filter) \
    "SELECT table_name, column_name, column_type, IF(is_nullable = 'YES', '1', '0')," \
    " IF(extra LIKE '%auto_increment%', 'auto_increment', NULLIF(column_default, 'NULL')), column_comment," \
    " IF(column_key = 'PRI', '1', '0'), NULL, IF(" IS_READABLE ", '0', '1')," \
    " IF(column_key = 'UNI', '1', '0'), NULL, IF(collation_name NOT REGEXP " PLAIN_COLLATIONS ", '1', '0')" \
    " FROM information_schema.columns WHERE table_schema = :database " filter BY_TABLE ", ordinal_position"

/* Only what a search goes by, in no order, since sorting takes as long as the rest. */
static const char all_columns_sql[] =
    "SELECT table_name, column_name, column_type, NULL, NULL, column_comment, NULL, table_schema,"
    " IF(" IS_READABLE ", '0', '1') FROM information_schema.columns WHERE table_schema NOT IN " SYSTEM_DATABASES;

// clang-format on

static const char references_sql[] =
    "SELECT table_name, constraint_name, column_name, referenced_table_schema, referenced_table_name,"
    " referenced_column_name FROM information_schema.key_column_usage"
    " WHERE referenced_table_name IS NOT NULL AND table_schema = :database [[AND table_name = "
    ":table]] " BY_TABLE ", constraint_name, ordinal_position";

#define CATALOG(tables_sql) \
    { \
        { \
            [CATALOG_DEFAULT_DATABASE] = "SELECT DATABASE()", [CATALOG_DATABASES] = databases_sql, \
            [CATALOG_TABLES] = (tables_sql), [CATALOG_REFERENCES] = references_sql, \
            [CATALOG_NAMES] = names_sql \
        } \
    }

const Catalog mysqld_catalog = CATALOG(mysql_tables_sql),
              mysqld_mariadb_catalog = CATALOG(mariadb_tables_sql);

static const char change_counts_sql[] =
    "SHOW GLOBAL STATUS WHERE Variable_name IN ('Com_alter_table', 'Com_create_table', 'Com_create_view',"
    " 'Com_rename_table', 'Com_create_index', 'Com_drop_index', 'Threads_running')"
    " OR Variable_name LIKE 'Com_grant%' OR Variable_name LIKE 'Com_revoke%'";

/* Appends the server's counts of statements that change a table or a grant. Such a statement is counted
 * when it starts, not when it ends. So until the server has been seen idle, the current minute is appended
 * too, and the cached schema is at most a minute out of date. */
static void append_change_counts(MysqldConnection *connection, const Rows *status, guint64 idle_threads,
                                 GString *version) {
    g_autoptr(GString) counts = g_string_new(NULL);
    bool is_idle = false;
    for (size_t i = 0; i < rows_count(status); i++) {
        const char *value = rows_text(status, i, 1) ?: "";
        if (g_strcmp0(rows_text(status, i, 0), "Threads_running") == 0)
            is_idle = g_ascii_strtoull(value, NULL, 10) <= idle_threads;
        else
            g_string_append_printf(counts, " %s", value);
    }
    if (is_idle) {
        g_free(connection->settled_counts);
        connection->settled_counts = g_strdup(counts->str);
    }
    g_string_append(version, counts->str);
    if (g_strcmp0(connection->settled_counts, counts->str) != 0)
        g_string_append_printf(version, " at %" G_GINT64_FORMAT, g_get_monotonic_time() / G_TIME_SPAN_MINUTE);
}

#define DIGEST(name) "CONCAT_WS(' ', COUNT(*), SUM(CRC32(" name ")))"
// clang-format off
static const char digests_sql[] =
    "SELECT " DIGEST("table_name") ", MIN(table_schema),"
    " (SELECT " DIGEST("schema_name") " FROM information_schema.schemata), @@event_scheduler = 'ON'"
    " FROM information_schema.tables";
// clang-format on

/* Adds for each database a text that changes whenever its schema may have. It sums up only the tables' names,
 * since reading their columns would open every table. */
static bool add_version(MysqldConnection *connection, const CatalogRequest *request, Rows *rows,
                        GError **error) {
    g_autoptr(GString) sql = g_string_new(digests_sql);
    if (request->database)
        sql_append_string(g_string_append(sql, " WHERE table_schema = "), connection->base.dialect,
                          request->database);
    g_string_append(sql, " GROUP BY CAST(table_schema AS BINARY)");
    g_autoptr(GPtrArray) answers = mysqld_ask_all(
        connection, (const char *[]){sql->str, change_counts_sql, NULL}, request->cancel, error);
    if (!answers)
        return false;
    const Rows *names = answers->pdata[0];
    /* An idle server still counts this session as running, and MySQL also counts its event scheduler. */
    guint64 idle_threads = 1 + (!connection->is_mariadb && rows_flag(names, 0, VERSION_OF_LIST + 1));
    g_autoptr(GString) counts = g_string_new(NULL);
    append_change_counts(connection, answers->pdata[1], idle_threads, counts);
    for (size_t row = 0; row < rows_count(names); row++) {
        g_autofree char *version = g_strconcat(rows_text(names, row, VERSION_TEXT), counts->str, NULL);
        const char *cells[] = {[VERSION_TEXT] = version,
                               [VERSION_DATABASE] = rows_text(names, row, VERSION_DATABASE),
                               [VERSION_OF_LIST] = rows_text(names, row, VERSION_OF_LIST)};
        rows_add(rows, cells, G_N_ELEMENTS(cells));
    }
    return true;
}

/* Turns `GRANT SELECT, INSERT ON shop.* TO …` into `has INSERT on shop.*`, or NULL if it only allows reading.
 * What follows TO is left out, since it can hold a password's hash. */
static char *describe_grant(const char *grant) {
    static const char *const reading[] = {"USAGE",          "SELECT",       "SHOW VIEW",
                                          "SHOW DATABASES", "SHOW_ROUTINE", NULL};
    const char *on = strstr(grant, " ON "), *to = on ? strstr(on, " TO ") : NULL;
    if (!to || !g_str_has_prefix(grant, "GRANT "))
        return NULL;
    g_autofree char *list = g_strndup(grant + strlen("GRANT "), (size_t)(on - grant) - strlen("GRANT "));
    g_autoptr(GRegex) separator =
        g_regex_new("(?: \\([^)]*\\))?(?:, ?|$)", 0, 0, NULL); /* also drops a list of columns */
    g_auto(GStrv) privileges = g_regex_split(separator, list, 0);
    g_autoptr(GString) powers = g_string_new(NULL);
    for (char **privilege = privileges; *privilege; privilege++)
        if (**privilege && !g_strv_contains(reading, *privilege))
            g_string_append_printf(powers, "%s%s", powers->len ? ", " : "", *privilege);
    return powers->len ? g_strdup_printf("has %s on %.*s", powers->str, (int)(to - on) - 4, on + 4) : NULL;
}

/* Unlike information_schema, SHOW GRANTS includes what comes through roles. */
static bool add_powers(MysqldConnection *connection, Cancel *cancel, Rows *rows, GError **error) {
    g_autoptr(GPtrArray) answers =
        mysqld_ask_all(connection, (const char *[]){"SHOW GRANTS", NULL}, cancel, error);
    const Rows *grants = answers ? answers->pdata[0] : NULL;
    for (size_t i = 0; grants && i < rows_count(grants); i++) {
        g_autofree char *grant = g_utf8_make_valid(rows_text(grants, i, 0) ?: "", -1);
        g_autofree char *phrase = describe_grant(grant);
        if (phrase)
            rows_add(rows, (const char *const *)&phrase, 1);
    }
    return grants != NULL;
}

static bool add_rows(Connection *base, const CatalogRequest *request, const char *text, Rows *rows,
                     GError **error) {
    const char *database = request->database ?: "", *table = request->table ?: "";
    const Parameter names[] = {{"database", PARAMETER_TEXT, .text = database, .length = strlen(database)},
                               {"table", PARAMETER_TEXT, .text = table, .length = strlen(table)}};
    SqlText sql = {text, strlen(text), names, G_N_ELEMENTS(names), .is_own = true};
    g_autoptr(Statement) statement = statement_admit(base->dialect, &sql, error);
    Query query = {.statement = statement, .cancel = request->cancel, .receipt = request->receipt};
    Cursor *cursor = statement ? mysqld_query(base, &query, error) : NULL;
    bool ok = cursor && collect_rows_from(cursor, mysqld_fetch, rows, error) &&
              cancel_check(request->cancel, error);
    g_clear_pointer(&cursor, mysqld_close);
    return ok;
}

/* information_schema leaves out what it cannot open, such as a view of a dropped table. Asking about that one
 * table directly gives the server's reason. */
static bool add_columns(Connection *base, const CatalogRequest *request, Rows *rows, GError **error) {
    if (!request->database)
        return add_rows(base, request, all_columns_sql, rows, error);
    if (!add_rows(base, request, request->table ? COLUMNS("AND table_name = :table ") : COLUMNS(""), rows,
                  error))
        return false;
    if (!request->table || rows_count(rows) || base->is_broken)
        return true;
    g_autoptr(GString) sql = g_string_new("SELECT * FROM ");
    sql_append_name(sql, base->dialect, request->database);
    sql_append_name(g_string_append_c(sql, '.'), base->dialect, request->table);
    g_autoptr(Rows) none = rows_new();
    return add_rows(base, request, g_string_append(sql, " LIMIT 0")->str, none, error);
}

bool mysqld_browse(Connection *base, const CatalogRequest *request, Rows *rows, GError **error) {
    if (request->question == CATALOG_COLUMNS)
        return add_columns(base, request, rows, error);
    MysqldConnection *connection = (MysqldConnection *)base;
    if (request->question != CATALOG_VERSION)
        return add_powers(connection, request->cancel, rows, error);
    /* A look-alike keeps no counts of changes, so its schema is not cached. Asking may be what finds
     * it out. */
    g_autoptr(GError) failure = NULL;
    g_autoptr(Rows) versions = rows_new();
    if (!connection->is_look_alike && add_version(connection, request, versions, &failure) &&
        !connection->is_look_alike)
        rows_take(rows, g_steal_pointer(&versions));
    if (!failure || (connection->is_look_alike && !base->is_broken))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
