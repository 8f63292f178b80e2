/* Learns a time zone's rules from the server. It carries its own copy of the zone database, which can differ
 * from this host's, and the Native format gives instants without their offsets. */
#include "driver/clickhouse/zones.h"

#include "sql/generate/quote.h"

/* The SQL counts seconds from 1830, before any zone's first change, since `range` takes no negative numbers
 * on some releases. On those whose times begin in 1900, it starts a few days into that year. */
#define FROM_1830_TO_1970 INT64_C(4417977600)
#define FIRST_SECOND \
    "if(toYYYYMMDD(fromUnixTimestamp64Milli(toInt64(-4000000000000), 'UTC')) BETWEEN 18430101 AND 18431231," \
    " 0, 2209161600)"

/* The search looks at every third day. It then cuts each stretch whose ends differ into 64 steps, until a
 * step is one second. */
#define FIRST_STEP (1U << 18)
#define STEPS 64

/* The server's clock in a zone, as a number such as 20310203040506, for each second in `times`. */
static void append_clocks(GString *sql, Dialect dialect, const char *zone_name) {
    g_string_append_printf(sql,
                           "arrayMap(t -> toInt64(toYYYYMMDDhhmmss(fromUnixTimestamp64Milli("
                           "(toInt64(t) - %" G_GINT64_FORMAT ") * 1000, ",
                           FROM_1830_TO_1970);
    sql_append_string(sql, dialect, zone_name);
    g_string_append(sql, "))), times)");
}

/* The offset for each second in `times`. The server's own timezoneOffset is a day out for many
 * early times. */
static char *offsets_sql(Dialect dialect, const char *zone_name) {
    GString *sql =
        g_string_new("arrayMap((c, utc, t) -> sign(intDiv(c, 1000000) - intDiv(utc, 1000000)) * 86400"
                     " + intDiv(c % 1000000, 10000) * 3600 + intDiv(c % 10000, 100) * 60 + c % 100 - "
                     "toInt64(t % 86400), ");
    append_clocks(sql, dialect, zone_name);
    append_clocks(g_string_append(sql, ", "), dialect, "UTC");
    return g_string_free(g_string_append(sql, ", times)"), false);
}

/* Its one cell is a list of numbers: a time and the offset from then on, in turn. Each pass works on arrays
 * in a single row, so that no limit on rows can cut it. The first time stays first in every pass. */
static char *changes_sql(Dialect dialect, const char *zone_name) {
    g_autofree char *offsets = offsets_sql(dialect, zone_name);
    char *sql = g_strdup_printf("SELECT range(materialize(toUInt64(" FIRST_SECOND ")), %" G_GINT64_FORMAT
                                ", %u) AS times",
                                FROM_1830_TO_1970 + ZONE_CHANGES_END + FIRST_STEP, FIRST_STEP);
    for (unsigned step = FIRST_STEP; step > 1; step /= STEPS) {
        g_autofree char *coarser = sql;
        sql = g_strdup_printf(
            "SELECT arrayPushFront(arrayFlatten(arrayMap(t -> range(t, t + %u, %u),"
            " arrayFilter((t, later, a, b) -> a != b AND later - t = %u, arrayPopBack(earlier),"
            " arrayPopFront(earlier), arrayPopBack(offsets), arrayPopFront(offsets)))), earlier[1]) AS times"
            " FROM (SELECT times AS earlier, %s AS offsets FROM (%s))",
            step + 1, step / STEPS, step, offsets, coarser);
    }
    g_autofree char *finest = sql;
    return g_strdup_printf("SELECT arrayStringConcat(arrayFilter((pair, a, b) -> a != b,"
                           " arrayMap((t, a) -> concat(toString(toInt64(t) - %" G_GINT64_FORMAT "), ' ',"
                           " toString(a)), times, offsets), offsets,"
                           " arrayPushFront(arrayPopBack(offsets), 1000000)), ' ')"
                           " FROM (SELECT times, %s AS offsets FROM (%s))",
                           FROM_1830_TO_1970, offsets, finest);
}

Zone *clickhouse_find_zone(const ClickhouseConnection *busy, const char *name, Cancel *cancel) {
    g_autofree char *key =
        g_strjoin(" ", busy->target->peer, profile_value(busy->profile, FACT_VERSION), name, NULL);
    Zone *zone = zone_find(key);
    if (zone)
        return zone;
    ClickhouseConnection *second = clickhouse_connection_new(busy->target, &busy->dial);
    g_free(second->own_url);
    second->own_url = g_strdup(busy->own_url);
    g_autofree char *sql = changes_sql(second->base.dialect, name);
    g_autoptr(Rows) answer = clickhouse_ask(second, sql, cancel, NULL);
    clickhouse_disconnect(&second->base);
    return answer ? zone_of_changes(key, rows_text(answer, 0, 0)) : NULL;
}
