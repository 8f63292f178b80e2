/* The table of drivers. A new engine gets one entry here. */
#include "driver/registry.h"

extern const Driver driver_adbc, driver_bigquery, driver_clickhouse, driver_duckdb, driver_mssql,
    driver_mysql, driver_odbc, driver_postgres, driver_sqlite, driver_trino;

#define MOST_SCHEMES 4

typedef struct {
    const Driver *driver;
    const char *schemes[MOST_SCHEMES + 1];
    const char *default_variables; /* set for the driver that has configure_default */
} Registration;

static const Registration registrations[] = {
#ifdef ROWTAP_WITH_POSTGRES
    {&driver_postgres, .schemes = {"postgres", "postgresql", "redshift", "redshift-iam"}},
#endif
#ifdef ROWTAP_WITH_MYSQL
    {&driver_mysql, .schemes = {"mysql", "mariadb"}},
#endif
#ifdef ROWTAP_WITH_SQLITE
    {&driver_sqlite, .schemes = {"sqlite", "demo"}},
#endif
#ifdef ROWTAP_WITH_CLICKHOUSE
    {&driver_clickhouse, .schemes = {"clickhouse"}, .default_variables = "CLICKHOUSE_"},
#endif
#ifdef ROWTAP_WITH_MSSQL
    {&driver_mssql, .schemes = {"mssql", "sqlserver"}},
#endif
#ifdef ROWTAP_WITH_BIGQUERY
    {&driver_bigquery, .schemes = {"bigquery"}},
#endif
#ifdef ROWTAP_WITH_TRINO
    {&driver_trino, .schemes = {"trino"}},
#endif
#ifdef ROWTAP_WITH_ADBC
    {&driver_adbc, .schemes = {"snowflake", "flightsql", "adbc"}},
#endif
#ifdef ROWTAP_WITH_ODBC
    {&driver_odbc, .schemes = {"odbc", "oracle"}},
#endif
#ifdef ROWTAP_WITH_DUCKDB
    {&driver_duckdb, .schemes = {"duckdb", "files"}},
#endif
    {0},
};

/* Every driver is handed out here, and only when a source needs it: this is where its library gets loaded. */
static const Driver *load(const Registration *registration, GError **error) {
    const Driver *driver = registration->driver;
    return !driver->load || driver->load(error) ? driver : NULL;
}

const Driver *registry_find_driver(const char *scheme, GError **error) {
    g_autoptr(GString) known = g_string_new(NULL);
    for (const Registration *entry = registrations; entry->driver; entry++)
        for (const char *const *name = entry->schemes; *name; name++) {
            if (g_str_equal(*name, scheme))
                return load(entry, error);
            g_string_append_printf(known, "%s%s", known->len ? ", " : "", *name);
        }
    g_set_error(error, ROWTAP_ERROR, ERROR_INVALID, "The URL scheme \"%s\" is unknown. This build knows: %s.",
                scheme, known->len ? known->str : "none");
    return NULL;
}

static const Registration *find_default(void) {
    const Registration *entry = registrations;
    while (entry->driver && !entry->default_variables)
        entry++;
    return entry;
}

const Driver *registry_default_driver(GError **error) {
    if (find_default()->driver)
        return load(find_default(), error);
    g_set_error_literal(error, ROWTAP_ERROR, ERROR_INVALID,
                        "No source is configured. Give --conn URL, or try --demo.");
    return NULL;
}

const char *registry_default_variables(void) {
    return find_default()->default_variables;
}
