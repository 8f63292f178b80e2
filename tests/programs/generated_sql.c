/* Prints the SQL that rowtap writes in each dialect, as an engine would be sent it: every template of the
 * catalogs and the details, every form of a profile and of a search for a value, and what ODBC sessions begin
 * with. Each statement is its dialect's name, a space, its text and a NUL. */
#include "driver/common/standard_catalog.h"
#include "driver/details/dialects.h"
#include "driver/duckdb/database_catalog.h"
#include "driver/odbc/odbc.h"
#include "driver/registry.h"
#include "driver/trino/zones.h"
#include "source/action.h"
#include "sql/generate/find.h"
#include "sql/generate/profile.h"
#include "sql/grammar.h"
#include "sql/guard/admit.h"

#include <sqlite3.h>
#include <stdio.h>

extern const Catalog postgres_catalog, redshift_catalog, mysqld_catalog, mysqld_mariadb_catalog,
    clickhouse_catalog, mssql_catalog, snowflake_catalog, trino_catalog;

static const struct {
    const char *name;
    const Catalog *catalog;    /* NULL if the driver browses */
    const DetailsSql *details; /* in place of the dialect's */
    bool has_fallback;
} dialects[DIALECT_COUNT] = {
    [DIALECT_SQLITE] = {.name = "sqlite"},
    [DIALECT_POSTGRES] = {.name = "postgres", &postgres_catalog, .has_fallback = true},
    [DIALECT_REDSHIFT] = {.name = "redshift", &redshift_catalog, .has_fallback = true},
    [DIALECT_MYSQL] = {.name = "mysql", &mysqld_catalog, .has_fallback = true},
    [DIALECT_CLICKHOUSE] = {.name = "clickhouse", &clickhouse_catalog},
    [DIALECT_MSSQL] = {.name = "mssql", &mssql_catalog, .has_fallback = true},
    [DIALECT_BIGQUERY] = {.name = "bigquery"},
    [DIALECT_SNOWFLAKE] = {.name = "snowflake", &snowflake_catalog},
    [DIALECT_TRINO] = {.name = "trino", &trino_catalog},
    [DIALECT_ORACLE] = {.name = "oracle", &odbc_oracle_catalog},
    [DIALECT_DUCKDB] = {.name = "duckdb", &duck_database_catalog, .details = &duckdb_details},
    [DIALECT_GENERIC] = {.name = "generic"},
};

static void print_sql(Dialect dialect, const char *sql) {
    printf("%s %s%c", dialects[dialect.id].name, sql, '\0');
}

static Cursor *print_query(Connection *connection, const Query *query, G_GNUC_UNUSED GError **error) {
    print_sql(connection->dialect, query->statement->text);
    return NULL;
}

static const char *database_of(Dialect dialect) {
    return grammar_of(dialect.id)->has_catalogs ? "shop.sales" : "sales";
}

/* A template that the guard refuses ends the program. */
static void print_template(Dialect dialect, const char *template, const char *database, const char *table) {
    GError *error = NULL;
    if (template)
        source_ask_template(&(Driver){.query = print_query}, &(Connection){.dialect = dialect}, template,
                            &(CatalogRequest){.database = database, .table = table}, NULL, &error);
    g_assert_no_error(error);
}

static void print_catalog(Dialect dialect, const Catalog *catalog) {
    for (size_t question = 0; catalog && question < CATALOG_QUESTION_COUNT; question++) {
        const char *template = catalog->sql[question];
        print_template(dialect, template, database_of(dialect), "orders");
        print_template(dialect, template, database_of(dialect), NULL);
        if (template && strstr(template, "<<"))
            print_template(dialect, template, NULL, NULL);
    }
}

static void print_details(Dialect dialect, const DetailsSql *details) {
    if (!details)
        return;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const DetailsPart *part = details->parts; part->sql; part++)
        g_strv_builder_add(builder, part->sql);
    g_auto(GStrv) parts = g_strv_builder_end(builder);
    g_autofree char *all = g_strjoinv(" UNION ALL ", parts);
    print_template(dialect, all, database_of(dialect), "orders");
    for (const DetailsFollowUp *next = details->follow_ups; next && next->sql; next++)
        if (!next->partitions_suffix) /* whose columns are a connector's own */
            print_template(dialect, next->sql, database_of(dialect), "orders");
    print_template(dialect, details->show_create, database_of(dialect), "orders");
}

/* Takes the text, which may be NULL. */
static void print_generated(Dialect dialect, char *text) {
    g_autofree char *sql = text;
    const Parameter texts[] = {{.name = "pattern", .kind = PARAMETER_TEXT, .text = "x", .length = 1},
                               {.name = "tables", .kind = PARAMETER_TEXT, .text = "x", .length = 1}};
    if (!sql)
        return;
    GError *error = NULL;
    g_autoptr(Statement) statement = statement_admit(
        dialect, &(SqlText){sql, strlen(sql), texts, G_N_ELEMENTS(texts), .is_own = true}, &error);
    g_assert_no_error(error);
    print_sql(dialect, statement->text);
}

static void print_sampled(const TableSample *sample) {
    Dialect dialect = sample->dialect;
    for (Comparison comparison = COMPARISON_TEXT; comparison < COMPARISON_COUNT; comparison++) {
        const SoughtColumn columns[] = {{"id", COMPARISON_NUMBER}, {"a b", comparison}};
        print_generated(dialect, find_scan_sql(sample, columns, G_N_ELEMENTS(columns), "-1.5", &(bool){0}));
    }
    /* An engine that gives previews is not asked for a profile, and so has no spelling for one. */
    for (ProfileDepth depth = 0; depth <= PROFILE_OPAQUE && dialect.id != DIALECT_BIGQUERY; depth++) {
        const ProfiledColumn columns[] = {{"id", .fetching = FETCHING_WHOLE}, {"a b", .depth = depth}};
        print_generated(dialect, profile_summary_sql(sample, columns, G_N_ELEMENTS(columns)));
        print_generated(dialect, profile_common_values_sql(sample, &columns[1], 5));
        if (profile_can_join(dialect))
            print_generated(dialect, profile_joined_sql(
                                         &(JoinedProfile){sample, columns, 2, (size_t[11]){1}, 11, 5, true}));
        print_generated(dialect, profile_rows_sql(sample, columns, G_N_ELEMENTS(columns)));
        print_generated(dialect, profile_base_types_sql(sample, columns, G_N_ELEMENTS(columns)));
    }
}

static void print_odbc_session(const OdbcEngine *engine) {
    Dialect dialect = {.id = engine->dialect};
    const char *singles[] = {engine->refusal_sql, engine->modes_sql, engine->holds_unicode_sql,
                             engine->read_only_sql, engine->probe_sql};
    for (size_t i = 0; i < G_N_ELEMENTS(singles); i++)
        if (singles[i])
            print_sql(dialect, singles[i]);
    for (const char *const *sql = engine->session_sql; *sql; sql++)
        print_sql(dialect, *sql);
    print_catalog(dialect, engine->catalog);
}

/* SQLite reports its own inner statements as comments. */
static int print_traced(G_GNUC_UNUSED unsigned event, G_GNUC_UNUSED void *data, void *prepared, void *text) {
    char *sql = g_str_has_prefix(text, "--") ? NULL : sqlite3_expanded_sql(prepared);
    if (sql)
        print_sql((Dialect){.id = DIALECT_SQLITE}, sql);
    sqlite3_free(sql);
    return SQLITE_OK;
}

static int start_tracing(sqlite3 *database, G_GNUC_UNUSED char **message,
                         G_GNUC_UNUSED const void *routines) {
    return sqlite3_trace_v2(database, SQLITE_TRACE_STMT, print_traced, NULL);
}

/* SQLite's driver has no templates, so it is watched while it browses a database. */
static void print_sqlite_browsing(const char *location) {
    const Driver *driver = registry_find_driver("sqlite", NULL);
    g_autoptr(Url) url = url_parse(location, NULL);
    g_autoptr(Cancel) cancel = cancel_new(NULL);
    g_autoptr(Rows) rows = rows_new();
    Target *target = driver->configure(url, NULL);
    sqlite3_auto_extension((void (*)(void))start_tracing);
    Connection *connection = driver->connect(target, &(Dial){0}, cancel, NULL);
    g_assert_nonnull(connection);
    for (CatalogQuestion question = CATALOG_TABLES; question <= CATALOG_VERSION; question++) {
        CatalogRequest request = {question, "main", .cancel = cancel};
        g_assert_true(driver->browse(connection, &request, rows, NULL));
    }
    driver->disconnect(connection);
    driver->target_free(target);
}

/* The argument is the URL of a SQLite database. */
int main(int count, char **arguments) {
    g_assert_cmpint(count, ==, 2);
    for (DialectId id = 0; id < DIALECT_COUNT; id++) {
        Dialect dialect = {.id = id};
        g_assert_nonnull(dialects[id].name);
        print_catalog(dialect, dialects[id].catalog);
        for (size_t i = 0; dialects[id].has_fallback && standard_catalogs[i]; i++)
            print_catalog(dialect, standard_catalogs[i]);
        print_details(dialect, dialects[id].details ?: details_sql_of(id));
        print_generated(dialect, find_statistics_sql(dialect, "ascii"));
        print_generated(dialect, find_statistics_sql(dialect, "größer"));
        for (Sampling sampling = 0; sampling < SAMPLING_COUNT; sampling++) {
            const char *filter = sampling == SAMPLING_SPREAD ? NULL : "1 < 2 -- a note";
            TableSample sample = {dialect, database_of(dialect), "orders", filter, sampling, 1000, 50000};
            if (sample_is_possible(&sample))
                print_sampled(&sample);
        }
    }
    print_sql((Dialect){.id = DIALECT_MSSQL}, TSQL_IS_DAY_FIRST);
    print_catalog((Dialect){.id = DIALECT_MYSQL}, &mysqld_mariadb_catalog);
    print_details((Dialect){.id = DIALECT_MYSQL}, &mariadb_details);
    g_autofree char *zone_sql = trino_zone_changes_sql((Dialect){.id = DIALECT_TRINO}, "Europe/Berlin");
    print_sql((Dialect){.id = DIALECT_TRINO}, zone_sql);
    const char *products[] = {"Oracle", "PostgreSQL", "SQLite", "MySQL", "Microsoft SQL Server"};
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++)
        print_odbc_session(odbc_engine_find(products[i]));
    print_sqlite_browsing(arguments[1]);
    return 0;
}
