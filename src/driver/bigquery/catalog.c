/* Answers the catalog's questions, with free API calls where it can. Those give the columns of one table at a
 * time, so the columns of a whole dataset come from INFORMATION_SCHEMA, which is billed. */
#include "driver/bigquery/catalog.h"

#include "driver/bigquery/api.h"
#include "driver/bigquery/result.h"
#include "driver/bigquery/shards.h"
#include "driver/bigquery/values.h"
#include "driver/common/collect_rows.h"
#include "driver/details/details.h"
#include "sql/generate/quote.h"

#define PAGE_SIZE "1000"
#define REFERRER_SECONDS 2

/* Each @ stands for the dataset, and ? for our project. The name of a primary key is always `TABLE.pk$`. */
static const char *const dataset_sql[CATALOG_QUESTION_COUNT] = {
    [CATALOG_COLUMNS] = "SELECT c.table_name, c.column_name, c.data_type, c.is_nullable = 'YES', "
                        "NULLIF(c.column_default, 'NULL'),"
                        " p.description, k.column_name IS NOT NULL FROM @.INFORMATION_SCHEMA.COLUMNS c"
                        " LEFT JOIN @.INFORMATION_SCHEMA.COLUMN_FIELD_PATHS p"
                        " ON p.table_name = c.table_name AND p.field_path = c.column_name"
                        " LEFT JOIN @.INFORMATION_SCHEMA.KEY_COLUMN_USAGE k"
                        " ON k.table_name = c.table_name AND k.column_name = c.column_name AND "
                        "ENDS_WITH(k.constraint_name, '.pk$')"
                        " WHERE c.is_hidden = 'NO' ORDER BY c.table_name, c.ordinal_position",
    /* The view of referenced columns has no order, so those of a compound key come from the primary key. */
    [CATALOG_REFERENCES] =
        "SELECT k.table_name, k.constraint_name, k.column_name,"
        " IF(t.target_project = ?, t.target_schema, CONCAT(t.target_project, '.', t.target_schema)), "
        "t.target_table,"
        " IF(t.width = 1, t.target_column, p.column_name) FROM @.INFORMATION_SCHEMA.KEY_COLUMN_USAGE k"
        " JOIN (SELECT constraint_name, ANY_VALUE(table_catalog) AS target_project, ANY_VALUE(table_schema) "
        "AS target_schema,"
        " ANY_VALUE(table_name) AS target_table, ANY_VALUE(column_name) AS target_column, COUNT(*) AS width"
        " FROM @.INFORMATION_SCHEMA.CONSTRAINT_COLUMN_USAGE GROUP BY constraint_name) t"
        " ON t.constraint_name = k.constraint_name LEFT JOIN @.INFORMATION_SCHEMA.KEY_COLUMN_USAGE p"
        " ON p.table_catalog = t.target_project AND p.table_schema = t.target_schema AND p.constraint_name = "
        "CONCAT(t.target_table, '.pk$')"
        " AND p.ordinal_position = k.position_in_unique_constraint"
        " WHERE NOT ENDS_WITH(k.constraint_name, '.pk$') ORDER BY k.table_name, k.constraint_name, "
        "k.ordinal_position",
    [CATALOG_VERSION] =
        "SELECT IFNULL(BIT_XOR(FARM_FINGERPRINT(FORMAT('%s %d', table_id, last_modified_time))), 0)"
        " FROM @.__TABLES__",
};

static bool ask_about_dataset(Connection *connection, const CatalogRequest *request, Rows *rows,
                              GError **error) {
    g_autoptr(GString) name = g_string_new(NULL);
    sql_append_name(name, connection->dialect, request->database);
    g_autoptr(GString) sql = g_string_new(dataset_sql[request->question]);
    g_autoptr(GString) project = g_string_new(NULL);
    sql_append_string(project, connection->dialect, ((BigqueryConnection *)connection)->target->project);
    g_string_replace(sql, "?", project->str, 0);
    g_string_replace(sql, "@", name->str, 0);
    Statement statement = {
        .dialect = connection->dialect, .text = sql->str, .length = sql->len, .is_query = true};
    Query query = {.statement = &statement, .cancel = request->cancel, .receipt = request->receipt};
    BigqueryCursor *cursor = (BigqueryCursor *)bigquery_query(connection, &query, error);
    if (!cursor)
        return false;
    bool is_read = collect_rows_from(&cursor->base, cursor->fetch, rows, error);
    cursor->close(&cursor->base);
    return is_read;
}

/* Not every login may read __TABLES__. The answer is then empty, and nothing is cached. */
static bool add_version(Connection *connection, const CatalogRequest *request, Rows *rows, GError **error) {
    g_autoptr(GError) failure = NULL;
    ask_about_dataset(connection, request, rows, &failure);
    if (!error_is(failure, ERROR_LIMIT) && !error_is(failure, ERROR_CONNECTION))
        return cancel_check(request->cancel, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* Follows the pages of a list, and gives its items. */
static json_t *list_all(BigqueryConnection *connection, const GString *base_url, const char *key,
                        Cancel *cancel, GError **error) {
    json_auto_t *items = json_array();
    g_autofree char *token = NULL;
    do {
        g_autoptr(GString) url = g_string_new(base_url->str);
        http_append_parameter(url, "maxResults", PAGE_SIZE);
        if (token)
            http_append_parameter(url, "pageToken", token);
        json_auto_t *page = bigquery_call(connection, url->str, NULL, cancel, error);
        if (!page)
            return NULL;
        const char *skipped = json_string_value(json_array_get(json_object_get(page, "unreachable"), 0));
        if (skipped) {
            g_set_error(error, ROWTAP_ERROR, ERROR_QUERY,
                        "The list would be incomplete: BigQuery could not reach the location %s.", skipped);
            return NULL;
        }
        json_array_extend(items, json_object_get(page, key));
        g_free(token);
        token = g_strdup(json_value_string(page, "nextPageToken") ?: json_value_string(page, "pageToken"));
    } while (token && *token);
    return json_incref(items);
}

static const char *name_of(const json_t *item) {
    const json_t *table = json_object_get(item, "tableReference");
    return table ? json_value_string(table, "tableId")
                 : json_value_string(json_object_get(item, "datasetReference"), "datasetId");
}

static int compare_names(const void *left, const void *right) {
    return g_strcmp0(name_of(*(json_t *const *)left), name_of(*(json_t *const *)right));
}

/* The tools call a dataset `dataset` in our own project, and `project.dataset` in any other. */
static char *database_of(const json_t *reference, const char *our_project) {
    const char *project = json_value_string(reference, "projectId"),
               *dataset = json_value_string(reference, "datasetId");
    return project && !g_str_equal(project, our_project) ? g_strconcat(project, ".", dataset, NULL)
                                                         : g_strdup(dataset);
}

static void add_dataset(Rows *rows, const json_t *dataset, const char *our_project) {
    g_autofree char *name = database_of(json_object_get(dataset, "datasetReference"), our_project);
    rows_add(rows, (const char *[]){name}, 1);
}

static const char *partition_key(const json_t *table) {
    const json_t *by_time = json_object_get(table, "timePartitioning");
    const char *field =
        json_value_string(by_time ? by_time : json_object_get(table, "rangePartitioning"), "field");
    return by_time && !field ? "_PARTITIONTIME" : field;
}

static GString *clustering_key(const json_t *table) {
    const json_t *fields = json_object_get(json_object_get(table, "clustering"), "fields");
    GString *key = g_string_new(NULL);
    for (size_t i = 0; json_is_string(json_array_get(fields, i)); i++)
        g_string_append_printf(key, "%s%s", i ? ", " : "", json_string_value(json_array_get(fields, i)));
    return key;
}

static void add_table(Rows *rows, const json_t *table) {
    const char *type = json_value_string(table, "type");
    g_autofree char *engine = g_ascii_strdown(type ? type : "table", -1);
    g_autoptr(GString) clustering = clustering_key(table);
    /* Only a stored table has a count, and it leaves out the rows that are still being streamed in. */
    const char *cells[] = {[TABLES_NAME] = name_of(table),
                           [TABLES_ENGINE] = engine,
                           [TABLES_TOTAL_ROWS] =
                               g_str_equal(engine, "table") ? json_value_string(table, "numRows") : NULL,
                           [TABLES_ESTIMATED] = json_object_get(table, "streamingBuffer") ? "1" : NULL,
                           [TABLES_COMMENT] = json_value_string(table, "description"),
                           [TABLES_SORTING_KEY] = clustering->str,
                           [TABLES_PARTITION_KEY] = partition_key(table)};
    rows_add(rows, cells, G_N_ELEMENTS(cells));
}

static bool add_list(BigqueryConnection *connection, const GString *url, const char *key,
                     const CatalogRequest *request, Rows *rows, GError **error) {
    json_auto_t *items = list_all(connection, url, key, request->cancel, error);
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(items); i++)
        g_ptr_array_add(sorted, json_array_get(items, i));
    g_ptr_array_sort(sorted, compare_names);
    for (unsigned i = 0; i < sorted->len; i++)
        if (request->question == CATALOG_DATABASES)
            add_dataset(rows, sorted->pdata[i], connection->target->project);
        else
            add_table(rows, sorted->pdata[i]);
    return items != NULL;
}

static bool is_in_primary_key(const json_t *table, const json_t *field) {
    const json_t *key = json_object_get(json_object_get(table, "tableConstraints"), "primaryKey");
    const json_t *columns = json_object_get(key, "columns");
    for (size_t i = 0; i < json_array_size(columns); i++)
        if (json_equal(json_array_get(columns, i), json_object_get(field, "name")))
            return true;
    return false;
}

static void add_columns(Rows *rows, const json_t *table) {
    const json_t *fields = json_object_get(json_object_get(table, "schema"), "fields");
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        g_autofree char *type_name = bigquery_type_name(field);
        const char *mode = json_value_string(field, "mode");
        const char *cells[] = {[COLUMNS_TABLE] = name_of(table),
                               [COLUMNS_NAME] = json_value_string(field, "name"),
                               [COLUMNS_TYPE] = type_name,
                               [COLUMNS_NULLABLE] = !mode || g_str_equal(mode, "NULLABLE") ? "1" : NULL,
                               [COLUMNS_DEFAULT] = json_value_string(field, "defaultValueExpression"),
                               [COLUMNS_COMMENT] = json_value_string(field, "description"),
                               [COLUMNS_PRIMARY_KEY] = is_in_primary_key(table, field) ? "1" : NULL};
        rows_add(rows, cells, G_N_ELEMENTS(cells));
    }
}

static void add_references(Rows *rows, const json_t *table, const char *our_project) {
    const json_t *keys = json_object_get(json_object_get(table, "tableConstraints"), "foreignKeys");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        g_autofree char *number = g_strdup_printf("%zu", i);
        const json_t *target = json_object_get(json_array_get(keys, i), "referencedTable");
        g_autofree char *database = database_of(target, our_project);
        const json_t *pairs = json_object_get(json_array_get(keys, i), "columnReferences");
        for (size_t j = 0; j < json_array_size(pairs); j++) {
            const json_t *pair = json_array_get(pairs, j);
            const char *cells[] = {[REFERENCES_TABLE] = name_of(table),
                                   [REFERENCES_CONSTRAINT] = number,
                                   [REFERENCES_COLUMN] = json_value_string(pair, "referencingColumn"),
                                   [REFERENCES_TARGET_DATABASE] = database,
                                   [REFERENCES_TARGET_TABLE] = json_value_string(target, "tableId"),
                                   [REFERENCES_TARGET_COLUMN] = json_value_string(pair, "referencedColumn")};
            rows_add(rows, cells, G_N_ELEMENTS(cells));
        }
    }
}

static void add_details(Rows *rows, const json_t *table) {
    g_autoptr(GString) clustering = clustering_key(table);
    if (clustering->len)
        details_add(rows, DETAIL_SORTING_KEY, NULL, clustering->str);
    const char *unit = json_value_string(json_object_get(table, "timePartitioning"), "type");
    g_autofree char *key = g_strconcat(partition_key(table) ?: "", unit ? " BY " : NULL, unit, NULL);
    if (partition_key(table))
        details_add(rows, DETAIL_PARTITION_KEY, NULL, key);
    if (json_is_true(json_object_get(table, "requirePartitionFilter")))
        details_add(rows, DETAIL_NOTE, NULL, "A query must filter on the partition key.");
    const json_t *view = json_object_get(table, "view") ?: json_object_get(table, "materializedView");
    if (view)
        details_add(rows, DETAIL_VIEW, NULL, json_value_string(view, "query"));
}

static bool add_tables(BigqueryConnection *connection, const CatalogRequest *request, Rows *rows,
                       GError **error) {
    g_autoptr(GString) url = bigquery_table_url(connection->target, request->database, NULL, NULL);
    bool is_listed = add_list(connection, url, "tables", request, rows, error);
    shards_add_tables(rows);
    return is_listed;
}

/* The summary's rows can be listed for free, whereas INFORMATION_SCHEMA.PARTITIONS is billed. */
static void add_partitions(BigqueryConnection *connection, const CatalogRequest *request, Rows *rows) {
    g_autofree char *summary = g_strconcat(request->table, "$__PARTITIONS_SUMMARY__", NULL);
    g_autoptr(GString) url = bigquery_table_url(connection->target, request->database, summary, "data");
    http_append_parameter(url, "selectedFields", "partition_id");
    json_auto_t *records = list_all(connection, url, "rows", request->cancel, NULL);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *cells = json_object_get(json_array_get(records, i), "f");
        details_add(rows, DETAIL_PARTITION, json_value_string(json_array_get(cells, 0), "v"), NULL);
    }
    if (!records)
        details_add(
            rows, DETAIL_NOTE, NULL,
            "The partitions could not be listed. INFORMATION_SCHEMA.PARTITIONS has them, and is billed.");
}

/* Adds the keys that the table `name` has to the one that was asked about. False if it cannot be read. */
static bool add_keys_from(BigqueryConnection *connection, const CatalogRequest *request, const char *name,
                          Rows *rows) {
    const BigqueryTarget *target = connection->target;
    g_autoptr(GString) url = bigquery_table_url(target, request->database, name, NULL);
    http_append_parameter(url, "fields", "tableConstraints");
    json_auto_t *table = bigquery_call(connection, url->str, NULL, request->cancel, NULL);
    json_auto_t *dataset = bigquery_dataset_reference(target, request->database);
    g_autofree char *database = database_of(dataset, target->project);
    g_autoptr(Rows) keys = rows_new();
    add_references(keys, table, target->project);
    for (size_t row = 0; row < rows_count(keys); row++) {
        const char *cells[DETAILS_WIDTH] = {[DETAILS_KIND] = DETAIL_REFERRER,
                                            [DETAILS_NAME] = rows_text(keys, row, REFERENCES_CONSTRAINT),
                                            [DETAILS_COLUMN] = rows_text(keys, row, REFERENCES_COLUMN),
                                            [DETAILS_SEQUEL] = rows_text(keys, row, REFERENCES_TARGET_COLUMN),
                                            [DETAILS_TABLE] = name};
        if (g_strcmp0(rows_text(keys, row, REFERENCES_TARGET_DATABASE), database) == 0 &&
            g_strcmp0(rows_text(keys, row, REFERENCES_TARGET_TABLE), request->table) == 0)
            rows_add(rows, cells, DETAILS_WIDTH);
    }
    return table != NULL;
}

/* A key is known only to the table that has it, so the dataset's tables are asked, one free call each. */
static void add_referrers(BigqueryConnection *connection, const CatalogRequest *request, Rows *rows) {
    gint64 end = g_get_monotonic_time() + REFERRER_SECONDS * G_TIME_SPAN_SECOND;
    g_autoptr(Rows) tables = rows_new();
    bool is_whole = add_tables(connection, request, tables, NULL);
    for (size_t row = 0; row < rows_count(tables); row++) {
        const char *name = rows_text(tables, row, TABLES_NAME) ?: "";
        if (g_strcmp0(rows_text(tables, row, TABLES_ENGINE), "table") == 0 &&
            !rows_text(tables, row, TABLES_PART_OF) && !g_str_has_suffix(name, "*"))
            is_whole &= g_get_monotonic_time() < end && add_keys_from(connection, request, name, rows);
    }
    if (!is_whole)
        details_add(
            rows, DETAIL_NOTE, NULL,
            "Not all tables were searched for keys to this one. search_schema shows each table's keys.");
}

/* A table that is not there gives no rows, as in other engines. */
static bool add_one_table(BigqueryConnection *connection, const GString *url, const CatalogRequest *request,
                          Rows *rows, GError **error) {
    g_autoptr(GError) failure = NULL;
    json_auto_t *table = bigquery_call(connection, url->str, NULL, request->cancel, &failure);
    if (table && request->question == CATALOG_REFERENCES)
        add_references(rows, table, connection->target->project);
    else if (table && request->question == CATALOG_DETAILS)
        add_details(rows, table);
    else if (table)
        (request->question == CATALOG_TABLES ? add_table : add_columns)(rows, table);
    if (request->question == CATALOG_DETAILS && partition_key(table))
        add_partitions(connection, request, rows);
    if (request->question == CATALOG_DETAILS &&
        json_object_get(json_object_get(table, "tableConstraints"), "primaryKey"))
        add_referrers(connection, request, rows);
    if (table || error_is(failure, ERROR_UNKNOWN_TABLE))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* A wildcard table is described by its newest shard. */
static bool add_wildcard_table(BigqueryConnection *connection, const CatalogRequest *request, Rows *rows,
                               GError **error) {
    g_autoptr(Rows) tables = rows_new();
    if (!add_tables(connection, request, tables, error))
        return false;
    for (size_t row = 0; request->question == CATALOG_TABLES && row < rows_count(tables); row++)
        if (g_strcmp0(rows_text(tables, row, TABLES_NAME), request->table) == 0)
            rows_add_copy(rows, tables, row);
    const char *newest = rows_last_part(tables, request->table);
    if (!newest || request->question != CATALOG_COLUMNS)
        return true;
    g_autoptr(GString) url = bigquery_table_url(connection->target, request->database, newest, NULL);
    bool is_read = add_one_table(connection, url, request, rows, error);
    for (size_t row = 0; row < rows_count(rows); row++)
        rows_set(rows, row, COLUMNS_TABLE, request->table);
    return is_read;
}

static bool browse_dataset(BigqueryConnection *connection, const CatalogRequest *request, Rows *rows,
                           GError **error) {
    if (request->table && g_str_has_suffix(request->table, "*"))
        return add_wildcard_table(connection, request, rows, error);
    if (request->table) {
        g_autoptr(GString) url =
            bigquery_table_url(connection->target, request->database, request->table, NULL);
        return add_one_table(connection, url, request, rows, error);
    }
    if (request->question == CATALOG_TABLES)
        return add_tables(connection, request, rows, error);
    bool is_read = ask_about_dataset(&connection->base, request, rows, error);
    if (request->question == CATALOG_COLUMNS)
        shards_add_columns(rows);
    return is_read;
}

static bool add_datasets_of(BigqueryConnection *connection, const char *project,
                            const CatalogRequest *request, Rows *rows, GError **error) {
    g_autoptr(GString) url = bigquery_url(connection->target, project, "datasets", NULL);
    return add_list(connection, url, "datasets", request, rows, error);
}

/* One project often pays for the queries while another holds the data. */
static bool add_datasets(BigqueryConnection *connection, const CatalogRequest *request, Rows *rows,
                         GError **error) {
    const BigqueryTarget *target = connection->target;
    json_auto_t *usual = target->dataset ? bigquery_dataset_reference(target, target->dataset) : NULL;
    const char *other = json_value_string(usual, "projectId");
    return add_datasets_of(connection, target->project, request, rows, error) &&
           (!other || g_str_equal(other, target->project) ||
            add_datasets_of(connection, other, request, rows, error));
}

bool bigquery_browse(Connection *base, const CatalogRequest *request, Rows *rows, GError **error) {
    BigqueryConnection *connection = (BigqueryConnection *)base;
    const BigqueryTarget *target = connection->target;
    switch (request->question) {
    case CATALOG_DEFAULT_DATABASE:
        rows_add(rows, (const char *[]){target->dataset}, 1);
        return true;
    case CATALOG_DATABASES:
        return add_datasets(connection, request, rows, error);
    case CATALOG_VERSION:
        return !request->database || add_version(base, request, rows, error);
    case CATALOG_TABLES:
    case CATALOG_COLUMNS:
    case CATALOG_REFERENCES:
    case CATALOG_DETAILS:
        return browse_dataset(connection, request, rows, error);
    default:
        return true;
    }
}
