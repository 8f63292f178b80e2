/* Answers the catalog tools from ClickHouse's system tables, and tells what the login may do
 * beyond reading. */
#include "driver/clickhouse/catalog.h"

#include "driver/clickhouse/login.h"

#define SYSTEM_DATABASES "('system', 'information_schema', 'INFORMATION_SCHEMA')"
#define IS_ASKED_FOR " WHERE database <<= :database;NOT IN " SYSTEM_DATABASES ">>"
#define TABLES "system.tables" IS_ASKED_FOR
#define COLUMNS "system.columns" IS_ASKED_FOR

static const char databases_sql[] =
    "SELECT name, name IN " SYSTEM_DATABASES " FROM system.databases ORDER BY name";

/* A materialized view that has no TO keeps its rows in a table whose name starts with `.inner`. */
static const char tables_sql[] =
    "SELECT name, engine, total_rows, 0, comment, sorting_key, partition_key, database, false,"
    " if(startsWith(name, '.inner'), 'a materialized view', '')"
    " FROM " TABLES " [[ AND name = :table ]] ORDER BY name";

static const char columns_sql[] =
    "SELECT table, name, type, match(type, '^(LowCardinality[(])?Nullable[(]'), default_expression,"
    " comment, is_in_primary_key, database FROM " COLUMNS " [[ AND table = :table ]]"
    " ORDER BY table, database, position";

/* Modification times cost as much to read, and in whole seconds they miss one change right after another. */
static const char version_sql[] =
    "SELECT sum(h), database, (SELECT sum(cityHash64(name)) FROM system.databases)"
    " FROM (SELECT cityHash64(table, position, name, type, default_expression, comment)"
    " AS h, database FROM " COLUMNS
    " UNION ALL SELECT cityHash64(name, engine, comment, sorting_key, partition_key), database"
    " FROM " TABLES ") GROUP BY database";

const Catalog clickhouse_catalog = {{
    [CATALOG_DEFAULT_DATABASE] = "SELECT currentDatabase()",
    [CATALOG_DATABASES] = databases_sql,
    [CATALOG_TABLES] = tables_sql,
    [CATALOG_COLUMNS] = columns_sql,
    [CATALOG_VERSION] = version_sql,
}};

static void add_phrase(Rows *rows, const char *phrase) {
    rows_add(rows, &phrase, 1);
}

static bool may_kill(ClickhouseConnection *connection, Cancel *cancel) {
    g_autoptr(Rows) answer =
        clickhouse_ask(connection, "SELECT 1 FROM system.processes LIMIT 1", cancel, NULL);
    return answer != NULL;
}

bool clickhouse_browse(Connection *base, const CatalogRequest *request, Rows *rows, GError **error) {
    ClickhouseConnection *connection = (ClickhouseConnection *)base;
    if (request->question != CATALOG_PRIVILEGES)
        return true;
    g_auto(GStrv) grants = clickhouse_find_writing_grants(connection, request->cancel, error);
    if (!grants)
        return false;
    for (char **grant = grants; *grant; grant++) {
        g_autofree char *phrase = g_strconcat("holds ", *grant, NULL);
        add_phrase(rows, phrase);
    }
    if (!profile_cancels_on_close(connection->profile) && !may_kill(connection, request->cancel))
        add_phrase(rows, "leaves cancelled queries running, until its profile sets "
                         "cancel_http_readonly_queries_on_client_close=1");
    return true;
}
