/* A range's query is the user's own text, with each view replaced by its definition, and the table at the
 * bottom by some pages of itself, its partitions or its children. The server's plan says which of those, and
 * in what order.
 *
 * The server parses each range with the catalog and settings of that moment. The snapshot does not cover
 * those, and a lock covers only its own relation. The rest is kept from changing the result in these ways:
 *
 * - A new table, operator or type of the same name: ranges qualify their tables and search only pg_catalog.
 * - A replaced function: queries that use any but built-in ones are not split.
 * - A replaced view, a detached partition: they are locked before the snapshot, and no range names a view or
 *   a parent.
 * - A new partition or child: ranges say ONLY, and the plan may read nothing that was not locked.
 * - A renamed or swapped schema: each range must come from the planned tables, or fails.
 * - A renamed enum value: the last range to end looks for one, and fails.
 * - A changed composite type, a renamed regclass: tables with such columns are not split.
 * - A reload of the server's settings: those that shape values are pinned.
 * - The time: ranges are given the first reader's.
 * - A revoked right: the server fails the next range. */
#include "driver/postgres/split/proof.h"

#include "driver/postgres/cursor.h"
#include "driver/postgres/exchange.h"
#include "driver/postgres/split/plan.h"
#include "driver/postgres/split/session.h"
#include "sql/generate/quote.h"
#include "sql/generate/table_scan.h"

#define MOST_VIEWS 32 /* one on another */

/* The first query, which takes the snapshot. */
#define SESSION_SQL \
    "SELECT " PIN_SETTINGS ", pg_catalog.pg_export_snapshot(), pg_catalog.now()::pg_catalog.text," \
    " pg_catalog.current_setting('TimeZone') IN ('UTC', 'Etc/UTC', 'GMT'), " QUALIFIED_NAME "," \
    " (SELECT pg_catalog.count(*) FROM " LOCKED_RELATIONS ")"
enum {
    SESSION_SETTINGS,
    SESSION_SNAPSHOT,
    SESSION_NOW,
    SESSION_IS_IN_UTC,
    SESSION_RELATION,
    SESSION_LOCKED_COUNT
};

#define PLAN_SQL "EXPLAIN (VERBOSE, COSTS OFF, FORMAT JSON) %s"

/* The plan of a query that reads nothing, but changes the search path after it has been parsed. The plan is
 * printed last, and so gives the schema of every operator, function and type that is not built in. Asked
 * twice, it shows whether the query means the same under the user's search path as under that of
 * the ranges. */
#define MEANING_SQL \
    "EXPLAIN (ANALYZE, VERBOSE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF, FORMAT JSON) %s" \
    " LIMIT 0 * pg_catalog.length(pg_catalog.set_config('search_path', '" BUILT_INS "', true))"

/* Rows of a plain heap table come in the order of their pages. Its size is taken after the snapshot, so later
 * pages hold no row that it sees. A view's text does not show every operator that it uses, but pg_depend has
 * all that are not built in. A parent's row security is not its children's, so none may have any. */
#define RELATIONS_SQL \
    "SELECT (SELECT nspname FROM pg_namespace WHERE oid = relnamespace), relname, c.oid::regclass::text," \
    " c.oid, reltype, relrowsecurity," \
    " relkind = 'r' AND relam = (SELECT oid FROM pg_am WHERE amname = 'heap')," \
    " pg_relation_size(c.oid) / current_setting('block_size')::int, pg_table_size(c.oid)," \
    " CASE WHEN relhassubclass THEN (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum)" \
    "  FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) ELSE '*' END," \
    " CASE WHEN relkind <> 'v' THEN ''" \
    "  WHEN EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_rewrite'::regclass" \
    "   AND objid = (SELECT oid FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '1')" \
    "   AND refobjid >= 16384 AND refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass)) THEN '?'" \
    "  ELSE pg_get_viewdef(c.oid) END" \
    " FROM " LOCKED_RELATIONS
enum {
    RELATION_SCHEMA,
    RELATION_NAME,
    RELATION_AS_PRINTED,
    RELATION_OID,
    RELATION_ROW_TYPE,
    RELATION_HAS_ROW_SECURITY,
    RELATION_IS_HEAP,
    RELATION_PAGES,
    RELATION_BYTES,
    RELATION_COLUMNS,
    RELATION_VIEW /* its query; empty for a table, and no query if it uses what is not built in */
};

#define IS_AT_HAND(type) "(" type " < 16384 OR " type " IN (TABLE used))"

/* Looks at all the types that some tables' columns are made of. The snapshot shows an enum value as it was,
 * but its xmax tells if a transaction has touched it that was not over when the snapshot was taken. */
// clang-format off
#define TYPES_SQL \
    "WITH RECURSIVE used (id) AS (" \
    " SELECT atttypid FROM pg_attribute WHERE attrelid = ANY (%s) AND attnum > 0" \
    " UNION SELECT (SELECT CASE WHEN typtype IN ('r', 'm')" \
    "  THEN (SELECT rngsubtype FROM pg_range WHERE id IN (rngtypid, rngmultitypid))" \
    "  ELSE greatest(typbasetype, typelem) END FROM pg_type WHERE oid = id) FROM used)" \
    " SELECT bool_or(typtype = 'e'), bool_or(typtype = 'c' OR typtype = 'b' AND typname ~ '^(reg|aclitem$)'" \
    "  OR typtype = 'e' AND EXISTS (SELECT FROM pg_enum e WHERE enumtypid = id" \
    "   AND age(e.xmax) <= age(pg_snapshot_xmin(pg_current_snapshot())::xid)))," \
    " (SELECT string_agg(DISTINCT castcontext::text, '') FROM pg_cast WHERE castfunc >= 16384" \
    "  AND (castsource IN (TABLE used) OR castsource < 16384 AND " IS_AT_HAND("casttarget") "))," \
    " EXISTS (SELECT FROM pg_operator WHERE oprname = '=' AND oid >= 16384" \
    "  AND " IS_AT_HAND("oprleft") " AND " IS_AT_HAND("oprright") ")" \
    " FROM used, LATERAL (SELECT typtype, typname FROM pg_type WHERE oid = id OFFSET 0) t"
// clang-format on
#define LOCKED_OIDS "ARRAY(SELECT c.oid FROM " LOCKED_RELATIONS ")"
enum {
    TYPES_HAVE_ENUMS,
    TYPES_MAY_CHANGE,
    TYPES_OWN_CASTS, /* whose functions a query may call without naming them: an `i` if one is implicit */
    TYPES_HAVE_OWN_EQUALITY
};

/* The immutable functions that the query, which is $1, or its views may name; then the columns that may hold
 * words. */
#define NAMES_SQL \
    "SELECT true, proname FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace AND proname = ANY (" \
    " regexp_split_to_array(lower(concat($1::text, ' btrim ltrim rtrim like_escape similar_to_escape '," \
    "  (SELECT string_agg(pg_get_viewdef(c.oid), ' ') FROM " LOCKED_RELATIONS \
    " AND relkind = 'v')) COLLATE \"C\")," \
    "  '[^a-z0-9_]+')::name[]) GROUP BY proname HAVING bool_and(provolatile = 'i')" \
    " UNION SELECT false, attname FROM pg_attribute WHERE attrelid = ANY (" LOCKED_OIDS ") AND attnum > 0" \
    " AND (SELECT typcategory FROM pg_type WHERE oid = atttypid) NOT IN ('B', 'D', 'N', 'T')"
enum {
    NAME_IS_FUNCTION,
    NAME_TEXT
};

/* The answers, in the order of their questions. The query's columns come before them. */
typedef struct {
    Rows *session, *plan, *meaning, *pinned_meaning, *relations, *types, *names;
} Evidence;

static void evidence_clear(Evidence *evidence) {
    Rows *all[] = {evidence->session,   evidence->plan,  evidence->meaning, evidence->pinned_meaning,
                   evidence->relations, evidence->types, evidence->names};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        rows_free(all[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evidence, evidence_clear)

static bool queue_questions(PostgresConnection *connection, const Query *query, const ScanText *scan,
                            const SplitCandidate *candidate) {
    g_autofree char *qualified = scan_text_rename(scan, candidate->relation);
    g_autofree char *no_rows = g_strconcat(qualified, " LIMIT 0", NULL);
    g_autofree char *plan = g_strdup_printf(PLAN_SQL, qualified);
    g_autofree char *meaning = g_strdup_printf(MEANING_SQL, qualified);
    g_autofree char *types = g_strdup_printf(TYPES_SQL, LOCKED_OIDS);
    const Statement *bound = query->statement;
    bool is_queued = split_session_begin(connection, candidate->all_relations,
                                         candidate->timeout_milliseconds, query->cancel) &&
                     postgres_add_question_on(connection, SESSION_SQL, scan->name) &&
                     postgres_add_question(connection, no_rows, bound) &&
                     postgres_add_question(connection, plan, bound) &&
                     postgres_add_question(connection, meaning, bound) &&
                     postgres_add_question(connection, meaning, bound) &&
                     postgres_add_question(connection, RELATIONS_SQL, NULL) &&
                     postgres_add_question(connection, types, NULL) &&
                     postgres_add_question_on(connection, NAMES_SQL, qualified);
    split_session_ready_for_ranges(connection);
    return is_queued;
}

static bool take_answers(PostgresConnection *connection, const Statement *statement, Evidence *evidence,
                         GArray **columns) {
    evidence->session = postgres_take_answer(connection, NULL);
    *columns = evidence->session ? exchange_await_columns(connection, statement, NULL) : NULL;
    Rows **later[] = {&evidence->plan,      &evidence->meaning, &evidence->pinned_meaning,
                      &evidence->relations, &evidence->types,   &evidence->names};
    bool is_taken = *columns != NULL;
    for (size_t i = 0; is_taken && i < G_N_ELEMENTS(later); i++) {
        *later[i] = postgres_take_answer(connection, NULL);
        is_taken = *later[i] != NULL;
    }
    return is_taken && exchange_finish(connection, statement, NULL);
}

static const char *read_text(const Rows *rows, size_t row, size_t column) {
    return rows_text(rows, row, column) ?: "";
}

static uint64_t read_number(const Rows *rows, size_t row, size_t column) {
    return g_ascii_strtoull(read_text(rows, row, column), NULL, 10);
}

/* Whether the query reads only what was locked before the snapshot, and all of that without row security. */
static bool reads_what_was_locked(const Evidence *evidence, const SplitCandidate *candidate) {
    for (size_t row = 0; row < rows_count(evidence->relations); row++)
        if (rows_flag(evidence->relations, row, RELATION_HAS_ROW_SECURITY))
            return false;
    return g_str_equal(read_text(evidence->session, 0, SESSION_RELATION), candidate->relation) &&
           read_number(evidence->session, 0, SESSION_LOCKED_COUNT) == rows_count(evidence->relations);
}

static bool has_steady_types(const Rows *types, const Statement *statement) {
    const char *own_casts = read_text(types, 0, TYPES_OWN_CASTS);
    g_autoptr(TableScan) simple = table_scan_recognize(statement); /* it casts nothing but constants */
    return !rows_flag(types, 0, TYPES_MAY_CHANGE) &&
           (simple ? !simple->filter || !strchr(own_casts, 'i') : !*own_casts);
}

/* The caller frees the array, whose strings belong to the rows. */
static const char **list_names(const Rows *names, bool of_functions) {
    const char **list = g_new0(const char *, rows_count(names) + 1);
    for (size_t row = 0, count = 0; row < rows_count(names); row++)
        if (rows_flag(names, row, NAME_IS_FUNCTION) == of_functions)
            list[count++] = read_text(names, row, NAME_TEXT);
    return list;
}

static bool has_steady_meaning(const Evidence *evidence, const ScanPlan *plan, Dialect dialect) {
    g_autoptr(ScanPlan) meant = scan_plan_read(dialect, rows_text(evidence->meaning, 0, 0), true);
    g_autoptr(ScanPlan) pinned = scan_plan_read(dialect, rows_text(evidence->pinned_meaning, 0, 0), true);
    g_autofree const char **immutable = list_names(evidence->names, true);
    g_autofree const char **wordy_columns = list_names(evidence->names, false);
    CatalogFacts facts = {.immutable = immutable,
                          .wordy_columns = wordy_columns,
                          .has_own_equality = rows_flag(evidence->types, 0, TYPES_HAVE_OWN_EQUALITY)};
    return meant && pinned && scan_plan_has_same_tables(plan, meant) &&
           g_string_equal(meant->expressions, pinned->expressions) &&
           scan_plan_is_steady(pinned, dialect, &facts);
}

static bool find_relation(const Rows *relations, const char *printed, size_t *row) {
    for (*row = 0; *row < rows_count(relations); ++*row)
        if (g_str_equal(read_text(relations, *row, RELATION_AS_PRINTED), printed))
            return true;
    return false;
}

/* Follows the views down to a table, and gives its row. */
static PageRanges *wrap_views(const Evidence *evidence, const ScanText *scan, const char *relation,
                              size_t *row) {
    const char *now = read_text(evidence->session, 0, SESSION_NOW);
    g_autoptr(GString) head = g_string_new(NULL);
    g_autoptr(GString) tail = g_string_new(NULL);
    g_autoptr(ScanText) view = NULL;
    scan_text_wrap(scan, now, head, tail);
    for (int depth = 0; depth <= MOST_VIEWS && find_relation(evidence->relations, relation, row); depth++) {
        const char *definition = read_text(evidence->relations, *row, RELATION_VIEW);
        if (!*definition)
            return page_ranges_new(head->str, read_text(evidence->relations, *row, RELATION_COLUMNS),
                                   tail->str);
        scan_text_free(view);
        view = scan_text_read(scan->dialect, definition);
        if (!view)
            break;
        scan_text_wrap(view, now, head, tail);
        relation = view->name;
    }
    return NULL;
}

static bool add_tables(PageRanges *ranges, const ScanPlan *plan, const Rows *relations, Dialect dialect) {
    g_autoptr(GHashTable) heap_rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t row = 0; row < rows_count(relations); row++) {
        if (!rows_flag(relations, row, RELATION_IS_HEAP))
            continue;
        GString *name = g_string_new(NULL);
        sql_append_table(name, dialect, read_text(relations, row, RELATION_SCHEMA),
                         read_text(relations, row, RELATION_NAME), sql_append_name);
        g_hash_table_insert(heap_rows, g_string_free(name, false), GSIZE_TO_POINTER(row));
    }
    for (guint i = 0; i < plan->tables->len; i++) {
        void *found;
        if (!g_hash_table_lookup_extended(heap_rows, plan->tables->pdata[i], NULL, &found))
            return false;
        size_t row = GPOINTER_TO_SIZE(found);
        page_ranges_add(ranges,
                        &(ScannedTable){.name = plan->tables->pdata[i],
                                        .row_type = (uint32_t)read_number(relations, row, RELATION_ROW_TYPE),
                                        .pages = read_number(relations, row, RELATION_PAGES),
                                        .bytes = read_number(relations, row, RELATION_BYTES)});
    }
    return true;
}

bool split_proof_make(SplitProof *proof, PostgresConnection *connection, const Query *query,
                      const ScanText *scan, const SplitCandidate *candidate) {
    if (!queue_questions(connection, query, scan, candidate)) {
        exchange_discard(connection);
        return false;
    }
    g_auto(Evidence) evidence = {0};
    if (!exchange_dispatch(connection, query->cancel, NULL) ||
        !take_answers(connection, query->statement, &evidence, &proof->columns))
        return false;
    g_autoptr(ScanPlan) plan = scan_plan_read(scan->dialect, rows_text(evidence.plan, 0, 0), false);
    if (!plan || !reads_what_was_locked(&evidence, candidate) ||
        !has_steady_types(evidence.types, query->statement) ||
        !has_steady_meaning(&evidence, plan, scan->dialect))
        return false;
    size_t table;
    proof->ranges = wrap_views(&evidence, scan, candidate->relation, &table);
    if (!proof->ranges || !add_tables(proof->ranges, plan, evidence.relations, scan->dialect))
        return false;
    proof->snapshot = g_strdup(read_text(evidence.session, 0, SESSION_SNAPSHOT));
    proof->settings = g_strdup(read_text(evidence.session, 0, SESSION_SETTINGS));
    proof->is_in_utc = rows_flag(evidence.session, 0, SESSION_IS_IN_UTC);
    if (rows_flag(evidence.types, 0, TYPES_HAVE_ENUMS))
        proof->table_with_enums = (uint32_t)read_number(evidence.relations, table, RELATION_OID);
    return true;
}

void split_proof_clear(SplitProof *proof) {
    page_ranges_free(proof->ranges);
    g_clear_pointer(&proof->columns, g_array_unref);
    g_free(proof->snapshot);
    g_free(proof->settings);
}

bool split_proof_check_enums(const SplitProof *proof, PostgresConnection *connection, Cancel *cancel,
                             bool *have_changed, GError **error) {
    *have_changed = false;
    if (!proof->table_with_enums)
        return true;
    g_autofree char *table = g_strdup_printf("'{%u}'", proof->table_with_enums);
    g_autofree char *sql = g_strdup_printf(TYPES_SQL, table);
    g_autoptr(Rows) types = postgres_ask(connection, sql, cancel, error);
    *have_changed = types && rows_flag(types, 0, TYPES_MAY_CHANGE);
    return types != NULL;
}
