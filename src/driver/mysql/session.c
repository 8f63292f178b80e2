/* This file asks a new session about its server, and chooses the SET statement that comes before every query.
 * Other servers speak this protocol too, so whatever one of them refuses is left out. */
#include "driver/mysql/mysqld.h"
#include "sql/generate/quote.h"

#define MARIADB_VERSION_TRANSACTION_READ_ONLY 110100
#define MYSQL_VERSION_TRANSACTION_READ_ONLY 50720

/* These may accept the read-only mode and ignore it. */
#define LOOK_ALIKES "TiDB|Vitess|PlanetScale|StarRocks|Doris"
/* These give the identity of a server behind them, so a KILL could not be sure of its session. */
#define GATEWAYS "Vitess|PlanetScale"

enum {
    FACT_SERVER,
    FACT_SQL_MODE,
    FACT_TIME_ZONE,
    FACT_TIMEOUT,
    FACT_LOCK_SECONDS,
    FACT_COLLATION,
    FACT_SELECT_LIMIT,
    FACT_PRODUCT,
    FACT_DATABASE,
    FACT_SESSION,
    FACT_FOLDER,
    FACT_COUNT,
};

static bool is_refusal(const GError *failure) {
    return error_is(failure, ERROR_QUERY) || error_is(failure, ERROR_UNKNOWN_COLUMN);
}

/* One row, in which a fact that the server lacks is NULL. */
static Rows *ask_facts(MysqldConnection *connection, GError **error) {
    const char *const facts[FACT_COUNT + 1] = {
        [FACT_SERVER] = MYSQLD_IDENTITY,
        [FACT_SQL_MODE] = "@@sql_mode",
        [FACT_TIME_ZONE] = "@@time_zone",
        [FACT_TIMEOUT] = connection->is_mariadb ? "@@max_statement_time" : "@@max_execution_time",
        [FACT_LOCK_SECONDS] = "@@lock_wait_timeout",
        [FACT_COLLATION] = "@@collation_server",
        [FACT_SELECT_LIMIT] = "@@sql_select_limit",
        [FACT_PRODUCT] = "@@version_comment",
        [FACT_DATABASE] = "DATABASE()",
        [FACT_SESSION] = "CONCAT_WS(' ', CONNECTION_ID(), @@version)",
        [FACT_FOLDER] = connection->is_mariadb ? "NULL" : "@@basedir"};
    g_autofree char *list = g_strjoinv(", ", (GStrv)facts), *all = g_strdup_printf("SELECT %s LIMIT 1", list);
    g_autoptr(GError) failure = NULL;
    Rows *rows = mysqld_ask(connection->client, all, &failure);
    if (rows)
        return rows;
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    while (cells->len < FACT_COUNT && (!failure || is_refusal(failure))) {
        g_autofree char *sql = g_strdup_printf("SELECT %s LIMIT 1", facts[cells->len]);
        g_clear_error(&failure);
        g_autoptr(Rows) one = mysqld_ask(connection->client, sql, &failure);
        g_ptr_array_add(cells, one && rows_count(one) ? g_strdup(rows_text(one, 0, 0)) : NULL);
    }
    if (failure && !is_refusal(failure)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    connection->is_look_alike = true;
    rows = rows_new();
    rows_add(rows, (const char *const *)cells->pdata, FACT_COUNT);
    return rows;
}

static bool is_product(const MysqldConnection *connection, const Rows *facts, const char *names) {
    g_autofree char *product =
        g_strconcat(mysql_get_server_info(connection->client), " ", rows_text(facts, 0, FACT_PRODUCT), NULL);
    return g_regex_match_simple(names, product, G_REGEX_RAW, 0);
}

/* A proxy that reads the protocol greets with a session id of its own. Many of those, such as ProxySQL, lose
 * a command that comes before the last one is answered. So does Aurora, which its folder gives away. */
static bool is_direct(const MysqldConnection *connection, const Rows *facts) {
    g_autofree char *greeted =
        g_strdup_printf("%lu %s", connection->session_id, mysql_get_server_info(connection->client));
    return !connection->is_look_alike && g_strcmp0(greeted, rows_text(facts, 0, FACT_SESSION)) == 0 &&
           !g_str_has_prefix(rows_text(facts, 0, FACT_FOLDER) ?: "", "/rdsdbbin/oscar");
}

static unsigned read_modes(const char *sql_mode) {
    static const struct {
        const char *name;
        SqlMode mode;
    } modes[] = {{"NO_BACKSLASH_ESCAPES", SQL_MODE_FLIP_BACKSLASH},
                 {"ANSI_QUOTES", SQL_MODE_ANSI_QUOTES},
                 {"MSSQL", SQL_MODE_BRACKET_NAMES}};
    g_auto(GStrv) names = g_strsplit(sql_mode, ",", -1);
    unsigned found = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++)
        found |= g_strv_contains((const char *const *)names, modes[i].name) ? modes[i].mode : 0;
    return found;
}

static void add_text(GPtrArray *assignments, Dialect dialect, const char *start, const char *value) {
    if (!value)
        return;
    GString *assignment = g_string_new(start);
    sql_append_string(assignment, dialect, value);
    g_ptr_array_add(assignments, g_string_free(assignment, false));
}

/* The reset after a query brings back the server's current defaults, so these repeat the time zone and the
 * sql_mode that rowtap's lexer was told of. They make the whole session read-only, because a read-only
 * transaction would still allow DDL. They also lift the limit at which GROUP_CONCAT silently cuts
 * its result. */
static void add_wishes(GPtrArray *wishes, const MysqldConnection *connection, const Rows *facts) {
    Dialect dialect = connection->base.dialect;
    bool has_old_name = mysql_get_server_version(connection->client) <
                        (connection->is_mariadb ? MARIADB_VERSION_TRANSACTION_READ_ONLY
                                                : MYSQL_VERSION_TRANSACTION_READ_ONLY);
    g_ptr_array_add(wishes, g_strdup_printf("SESSION %s_read_only = 1", has_old_name ? "tx" : "transaction"));
    g_ptr_array_add(wishes, g_strdup("autocommit = 0"));
    g_ptr_array_add(wishes, g_strdup_printf("group_concat_max_len = %zu", LIMIT_CELL_BYTES));
    g_ptr_array_add(wishes, g_strdup("net_write_timeout = 600"));
    const char *collation = rows_text(facts, 0, FACT_COLLATION) ?: "";
    if (!connection->target->collation && g_str_has_prefix(collation, MYSQLD_COLLATION_PREFIX))
        add_text(wishes, dialect, MYSQLD_COLLATE, collation);
    if (!connection->target->time_zone)
        add_text(wishes, dialect, "time_zone = ", rows_text(facts, 0, FACT_TIME_ZONE));
    /* MariaDB keeps only 64 warnings by default, and one that reports a cut value may come later. MySQL
     * allows this setting only with a privilege. */
    if (connection->is_mariadb)
        g_ptr_array_add(wishes, g_strdup("max_error_count = 65535"));
    /* No modes are written as 0, since MariaDB's EMPTY_STRING_IS_NULL would turn '' into NULL. */
    if (rows_text(facts, 0, FACT_SQL_MODE))
        add_text(wishes, dialect, "sql_mode = ", rows_text(facts, 0, FACT_SQL_MODE));
    else
        g_ptr_array_add(wishes, g_strdup("sql_mode = 0"));
}

static char *join(const GPtrArray *needs, const GPtrArray *wishes) {
    GString *sql = g_string_new("SET NAMES utf8mb4");
    for (guint i = 0; i < needs->len + wishes->len; i++)
        g_string_append_printf(sql, ", %s",
                               (char *)(i < needs->len ? needs->pdata[i] : wishes->pdata[i - needs->len]));
    return g_string_free(sql, false);
}

static bool run(MysqldConnection *connection, const char *start, const char *end, GError **error) {
    g_autofree char *sql = g_strconcat(start, end, NULL);
    return mysql_query(connection->client, sql) == 0 || mysqld_fail(connection->client, error);
}

/* Some of these servers apply sql_select_limit to subqueries, so it is only ever lifted, and only if it is
 * set. Without the workload OLAP, Vitess refuses a result of many rows. */
static void fit_to_look_alike(MysqldConnection *connection, GPtrArray *wishes, const Rows *facts) {
    guint64 limit = g_ascii_strtoull(rows_text(facts, 0, FACT_SELECT_LIMIT) ?: "0", NULL, 10);
    if (limit > 0 && limit < G_MAXINT64)
        g_ptr_array_add(wishes, g_strdup_printf("sql_select_limit = %" G_GINT64_FORMAT, G_MAXINT64));
    g_ptr_array_add(wishes, g_strdup("workload = 'OLAP'"));
    for (guint i = wishes->len; i-- > 0;)
        if (!run(connection, "SET ", wishes->pdata[i], NULL))
            g_ptr_array_remove_index(wishes, i);
}

/* For a look-alike, the last run fails if a setting was refused for another reason than the lack of it. */
static bool choose_settings(MysqldConnection *connection, const Rows *facts, GError **error) {
    g_autoptr(GPtrArray) needs = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) wishes = g_ptr_array_new_with_free_func(g_free);
    add_text(needs, connection->base.dialect, MYSQLD_COLLATE, connection->target->collation);
    add_text(needs, connection->base.dialect, "time_zone = ", connection->target->time_zone);
    add_wishes(wishes, connection, facts);
    if (connection->is_look_alike)
        fit_to_look_alike(connection, wishes, facts);
    connection->base.has_one_layer = connection->is_look_alike;
    g_free(connection->settings);
    connection->settings = join(needs, wishes);
    return !connection->is_look_alike || run(connection, connection->settings, NULL, error);
}

bool mysqld_settle_for_less(MysqldConnection *connection, GError **error) {
    g_autoptr(Rows) facts = g_steal_pointer(&connection->facts_on_trial);
    if (!facts || !is_refusal(*error))
        return false;
    g_clear_error(error);
    connection->is_look_alike = true;
    connection->is_direct = false;
    return choose_settings(connection, facts, error);
}

bool mysqld_learn_session(MysqldConnection *connection, char **identity, GError **error) {
    gint64 asked_at = g_get_monotonic_time();
    g_autoptr(Rows) facts = ask_facts(connection, error);
    if (!facts)
        return false;
    connection->base.round_trip_seconds = (double)(g_get_monotonic_time() - asked_at) / G_USEC_PER_SEC;
    connection->is_look_alike |= is_product(connection, facts, LOOK_ALIKES);
    connection->is_direct = is_direct(connection, facts);
    connection->base.dialect.modes = read_modes(rows_text(facts, 0, FACT_SQL_MODE) ?: "");
    if (g_ascii_strcasecmp(rows_text(facts, 0, FACT_DATABASE) ?: "", "mysql") == 0)
        connection->base.dialect.modes |= SQL_MODE_IN_OWN_DATABASE;
    connection->timeout_seconds =
        g_ascii_strtod(rows_text(facts, 0, FACT_TIMEOUT) ?: "-1", NULL) / (connection->is_mariadb ? 1 : 1000);
    connection->lock_seconds = g_ascii_strtod(rows_text(facts, 0, FACT_LOCK_SECONDS) ?: "0", NULL);
    if (!connection->is_look_alike || !is_product(connection, facts, GATEWAYS))
        *identity = g_strdup(rows_text(facts, 0, FACT_SERVER));
    bool ok = choose_settings(connection, facts, error);
    connection->facts_on_trial = connection->is_look_alike ? NULL : g_steal_pointer(&facts);
    return ok;
}
