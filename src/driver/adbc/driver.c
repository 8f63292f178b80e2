/* This is the top of the driver for Snowflake, Flight SQL and any other ADBC source. A library is loaded at
 * the first connect, so one that is installed while rowtap runs is found. */
#include "driver/adbc/engines.h"
#include "driver/adbc/flightsql_url.h"
#include "driver/adbc/installed.h"
#include "driver/adbc/objects.h"
#include "driver/adbc/query.h"
#include "driver/adbc/snowflake_url.h"
#include "driver/common/abandonable_call.h"

/* Engines that take "x" for a string. */
#define BACKTICK_ENGINES "databricks|spark|sail|hive|mysql|mariadb|bigquery|starrocks|doris"

/* Else Snowflake's driver probes the clouds' metadata addresses, and unpacks a library, for its telemetry. */
static bool prepare_environment(G_GNUC_UNUSED GError **error) {
    g_setenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true", false);
    g_setenv("SF_DISABLE_MINICORE", "true", false);
    return true;
}

static void free_target(Target *base) {
    AdbcTarget *target = (AdbcTarget *)base;
    g_strfreev(base->secrets);
    g_free(target->driver);
    g_free(target->entry_point);
    g_free(target->server.host);
    g_ptr_array_unref(target->options);
    g_free(target);
}

static Target *configure(const Url *url, GError **error) {
    AdbcTarget *target = g_new(AdbcTarget, 1);
    *target = (AdbcTarget){.options = g_ptr_array_new_with_free_func(g_free),
                           .password_option = "password",
                           .password_prefix = ""};
    if (g_str_equal(url->scheme, "snowflake")   ? snowflake_url_read(target, url, error)
        : g_str_equal(url->scheme, "flightsql") ? flightsql_url_read(target, url, error)
                                                : adbc_target_read_any(target, url, error))
        return &target->base;
    free_target(&target->base);
    return NULL;
}

static bool locate(const Target *base, Destination *destination, GError **error) {
    const Destination *server = &((const AdbcTarget *)base)->server;
    *destination = (Destination){g_strdup(server->host), server->port};
    return server->host ||
           error_set(error, ERROR_INVALID,
                     "The %s driver chooses which hosts to reach, so it cannot go through ssh.", base->title);
}

static GStrv list_options(const AdbcTarget *target, const AdbcEngine *engine, const Dial *dial) {
    g_autoptr(GStrvBuilder) options = g_strv_builder_new();
    if (engine->database_options)
        g_strv_builder_addv(options, (const char **)engine->database_options);
    for (guint i = 0; i < target->options->len; i += 2) {
        const char *name = target->options->pdata[i], *value = target->options->pdata[i + 1];
        if (engine->add_option)
            engine->add_option(options, name, value);
        else
            g_strv_builder_add_many(options, name, value, NULL);
    }
    if (target->server.host) {
        g_autofree char *address = flightsql_url_address(target, dial);
        g_strv_builder_add_many(options, "uri", address, NULL);
    }
    if (dial->password) {
        g_autofree char *secret = g_strconcat(target->password_prefix, dial->password, NULL);
        g_strv_builder_add_many(options, target->password_option, secret, NULL);
    }
    return g_strv_builder_end(options);
}

typedef struct {
    const InstalledDriver *driver;
    const AdbcEngine *engine;
    GStrv options;
    AdbcLink *link;
    Dialect dialect;
} AdbcLogin;

static void free_login(void *data) {
    AdbcLogin *login = data;
    adbc_disconnect(login->link);
    g_strfreev(login->options);
    g_free(login);
}

static bool log_in(void *data, GError **error) {
    AdbcLogin *login = data;
    const AdbcEngine *engine = login->engine;
    login->link = adbc_connect(&login->driver->functions, (const char *const *)login->options, error);
    if (!login->link)
        return false;
    login->link->amend = engine->amend;
    if (engine->dialect.id == DIALECT_GENERIC) {
        g_autofree char *vendor = adbc_objects_vendor(login->link);
        if (g_regex_match_simple(BACKTICK_ENGINES, vendor, G_REGEX_CASELESS, 0))
            login->dialect.modes |= SQL_MODE_BACKTICKS;
    }
    g_autoptr(Cancel) never = cancel_new(NULL);
    return !engine->session_sql || adbc_run(login->link, engine->session_sql, never, error);
}

static void explain(GError **error) {
    if (error && *error)
        adbc_engine_explain(*error);
}

static Connection *open_connection(const Target *base, const Dial *dial, Cancel *cancel, GError **error) {
    const AdbcTarget *target = (const AdbcTarget *)base;
    const InstalledDriver *driver = adbc_installed_load(target->driver, target->entry_point, error);
    if (!driver)
        return NULL;
    const AdbcEngine *engine = adbc_engine_find(target->engine_name ?: driver->file_name);
    AdbcLogin *login = g_new(AdbcLogin, 1);
    *login = (AdbcLogin){driver, engine, list_options(target, engine, dial), .dialect = engine->dialect};
    if (!abandonable_call_run(log_in, login, free_login, cancel, error)) {
        explain(error);
        return NULL;
    }
    AdbcConnection *connection = g_new(AdbcConnection, 1);
    *connection = (AdbcConnection){
        .base = {.dialect = login->dialect,
                 .catalog = engine->catalog,
                 .has_one_layer = !engine->is_read_only},
        .engine = engine,
        .link = g_steal_pointer(&login->link),
        .places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev),
    };
    free_login(login);
    return &connection->base;
}

static void close_connection(Connection *base) {
    AdbcConnection *connection = (AdbcConnection *)base;
    adbc_query_disconnect(connection->link);
    g_hash_table_unref(connection->places);
    g_free(connection);
}

static Cursor *open_cursor(Connection *connection, const Query *query, GError **error) {
    Cursor *cursor = adbc_query_open(connection, query, error);
    explain(error);
    return cursor;
}

static Fetch fetch_rows(Cursor *cursor, Batch *batch, GError **error) {
    Fetch outcome = adbc_query_fetch(cursor, batch, error);
    explain(error);
    return outcome;
}

static bool browse(Connection *base, const CatalogRequest *request, Rows *rows, GError **error) {
    AdbcConnection *connection = (AdbcConnection *)base;
    bool is_answered = (connection->engine->browse ?: adbc_objects_browse)(connection, request, rows, error);
    explain(error);
    return is_answered;
}

const Driver driver_adbc = {
    .load = prepare_environment,
    .configure = configure,
    .target_free = free_target,
    .locate = locate,
    .connect = open_connection,
    .disconnect = close_connection,
    .query = open_cursor,
    .fetch = fetch_rows,
    .close = adbc_query_close,
    .browse = browse,
    .lack_codes = OBJECTS_FAILED,
};
