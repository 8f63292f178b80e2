/* One exchange has three statements. The first is the query's EXPLAIN, left open as a cursor. The second
 * reads that plan, weighs the tables that it locked, and puts its verdict in a setting. The third is the
 * query, with that setting as its LIMIT: 0 or none. The planner looks at the setting too, and so plans as
 * with no LIMIT. */
#include "driver/postgres/split/gate.h"

#include "driver/common/split_rule.h"
#include "driver/postgres/cursor.h"
#include "driver/postgres/exchange.h"
#include "driver/postgres/split/session.h"

#define EXTRA_ROUND_TRIPS 2                        /* the proof, and the first range */
#define LACK_CODES "^(0A000|42501|42704|42883|XX)" /* a feature, right, setting or function */
#define PORTAL "rowtap_plan"
#define GATE "\nLIMIT nullif(pg_catalog.current_setting('rowtap.limit'), '')::pg_catalog.int8"

/* Only this function gives SQL the rows of an EXPLAIN. A server that lacks it or forbids it is next asked to
 * judge by size alone, and if that fails too, no more. */
static const char *const plan_readers[] = {
    "pg_catalog.cursor_to_xml('" PORTAL "', 100000, false, true, '')::pg_catalog.text",
    "''::pg_catalog.text",
};

#define OTHER_NODE "'(PLAN>(?! )|-&gt;  )(?!Seq Scan on |Append  |Result  )[^<]*[(]cost=|SubPlan|InitPlan'"
#define EXPECTED(figure) "pg_catalog.substring(plan, ' " figure "=([0-9]+)')::float8"

/* The work is that of the rows that the planner expects, with their headers, and of the long values that are
 * stored apart. A row that is scanned and not sent takes about an eighth of the time. */
#define WORK \
    "(size - heap + greatest(heap / 8, least(heap, " EXPECTED("rows") " * (28 + " EXPECTED("width") "))))"

#define VERDICT_SQL \
    "SELECT pg_catalog.set_config('rowtap.limit', CASE WHEN is_plain AND size >= %" G_GUINT64_FORMAT \
    " AND plan !~ " OTHER_NODE " AND " WORK " >= %" G_GUINT64_FORMAT \
    " THEN '0' ELSE '' END, true), " QUALIFIED_NAME ", names, CASE WHEN size > 0 THEN " WORK " / size END," \
    " pg_catalog.date_part('epoch', pg_catalog.current_setting('statement_timeout')::interval) * 1000" \
    " FROM (SELECT %s AS plan OFFSET 0) p," \
    " (SELECT pg_catalog.sum(pg_catalog.pg_table_size(c.oid)::float8) size," \
    "  pg_catalog.sum(pg_catalog.pg_relation_size(c.oid)::float8) heap," \
    "  pg_catalog.string_agg('ONLY ' || c.oid::pg_catalog.regclass::pg_catalog.text, ', ') AS names," \
    "  pg_catalog.bool_and(relkind IN ('r', 'p', 'v') AND NOT relrowsecurity" \
    "   AND pg_catalog.has_table_privilege(c.oid, 'SELECT')) is_plain FROM " LOCKED_RELATIONS ") t"
enum {
    VERDICT_LIMIT,
    VERDICT_RELATION,
    VERDICT_ALL_RELATIONS,
    VERDICT_WORK_SHARE,
    VERDICT_TIMEOUT
};

void split_candidate_clear(SplitCandidate *candidate) {
    g_free(candidate->relation);
    g_free(candidate->all_relations);
}

static bool queue(PostgresConnection *connection, const Query *query, const ScanText *scan) {
    Buffer *out = &connection->wire.out;
    g_autofree char *explain = g_strconcat("EXPLAIN ", query->statement->text, NULL);
    g_autofree char *gated = g_strconcat(query->statement->text, GATE, NULL);
    Statement plan = postgres_statement_like(connection, explain, query->statement);
    uint64_t least_size = split_rule_least_bytes(&connection->base, EXTRA_ROUND_TRIPS);
    uint64_t least_work = least_size - split_rule_least_bytes(&connection->base, 0);
    g_autofree char *verdict =
        g_strdup_printf(VERDICT_SQL, least_size, least_work, plan_readers[connection->gate_failures]);
    exchange_add_begin(connection, "BEGIN READ ONLY", query->cancel);
    message_add_command(out, "SET LOCAL jit = off"); /* even EXPLAIN would load the compiler */
    if (!message_add_portal(out, PORTAL, &plan, connection->charset))
        return false;
    message_add_command(out, "MOVE 0 IN " PORTAL); /* plans, which locks the partitions that are not pruned */
    if (!postgres_add_question_on(connection, verdict, scan->name))
        return false;
    message_add_command(out, "SET LOCAL jit TO DEFAULT");
    if (!postgres_add_question(connection, gated, query->statement))
        return false;
    message_add_command(out, "ROLLBACK");
    return true;
}

static double read_number(const Rows *verdict, size_t column) {
    return g_ascii_strtod(rows_text(verdict, 0, column) ?: "0", NULL);
}

static void read_candidate(const PostgresConnection *connection, const Rows *verdict,
                           SplitCandidate *candidate) {
    *candidate = (SplitCandidate){
        .relation = g_strdup(rows_text(verdict, 0, VERDICT_RELATION) ?: ""),
        .all_relations = g_strdup(rows_text(verdict, 0, VERDICT_ALL_RELATIONS) ?: ""),
        .work_share = read_number(verdict, VERDICT_WORK_SHARE),
        .timeout_milliseconds =
            connection->needs_timeout ? 0 : (uint64_t)(read_number(verdict, VERDICT_TIMEOUT) + 0.5)};
}

/* The query as it was written then gives its own error, unless that would mean waiting once more. */
static Cursor *recover(PostgresConnection *connection, const Query *query, GError *failure, GError **error) {
    g_autofree char *code = g_strdup(connection->failure);
    if (connection->base.is_broken || !*code || g_str_has_prefix(code, "57") ||
        g_str_equal(code, LOCK_NOT_GOT)) {
        g_propagate_error(error, g_error_copy(failure));
        exchange_stop(connection);
        return NULL;
    }
    Cursor *cursor = exchange_abandon(connection, query->cancel, error)
                         ? postgres_query(&connection->base, query, error)
                         : NULL;
    connection->gate_failures += cursor && g_regex_match_simple(LACK_CODES, code, 0, 0);
    return cursor;
}

Cursor *split_gate_query(PostgresConnection *connection, const Query *query, const ScanText *scan,
                         SplitCandidate *candidate, GError **error) {
    if (connection->gate_failures == G_N_ELEMENTS(plan_readers) || !queue(connection, query, scan)) {
        exchange_discard(connection);
        return postgres_query(&connection->base, query, error);
    }
    if (!exchange_dispatch(connection, query->cancel, error))
        return NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Rows) verdict = postgres_take_answer(connection, &failure);
    g_autoptr(GArray) columns =
        verdict ? exchange_await_columns(connection, query->statement, &failure) : NULL;
    if (!columns)
        return recover(connection, query, failure, error);
    if (g_strcmp0(rows_text(verdict, 0, VERDICT_LIMIT), "0") == 0) {
        if (exchange_finish(connection, query->statement, error) &&
            postgres_learn_types(connection, columns, query->cancel, error))
            read_candidate(connection, verdict, candidate);
        exchange_stop(connection);
        return NULL;
    }
    PostgresCursor *cursor = postgres_make_cursor(connection, connection->types, columns, query->statement);
    if (cursor)
        return &cursor->base;
    bool has_learnt = exchange_abandon(connection, query->cancel, error) &&
                      postgres_learn_types(connection, columns, query->cancel, error);
    return has_learnt ? postgres_query(&connection->base, query, error) : NULL;
}
