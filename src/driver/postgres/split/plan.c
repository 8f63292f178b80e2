/* Walks a plan's nodes, and then the tokens of its expressions. Whatever is not known to be harmless
 * is not. */
#include "driver/postgres/split/plan.h"

#include "driver/postgres/split/scan_text.h"
#include "sql/generate/quote.h"
#include "sql/lex/words.h"

#include <jansson.h>

/* What the server may print before a bracket, other than the name of a function. */
#define SYNTAX_WORDS \
    "and or not case when then else any all in from for both leading trailing placing similar escape zone " \
    "row coalesce nullif greatest least trim character varying bit numeric interval second"

/* Stable only through the settings that a split pins, the text of their arguments, or the stopped clock. */
#define STEADY_FUNCTIONS \
    "date time timestamp timestamptz timezone date_trunc date_part extract date_add date_subtract overlaps " \
    "make_timestamptz to_char to_date to_timestamp to_number money length concat concat_ws format " \
    "quote_literal quote_nullable array_to_string to_json to_jsonb row_to_json array_to_json " \
    "json_build_object jsonb_build_object json_build_array jsonb_build_array now transaction_timestamp"

/* These use whichever `=` the search path finds, and the plan does not say which. */
#define HIDDEN_EQUALITY "nullif (, distinct from, case !when"
#define WHOLE_ROW ". *"
#define CAST_TO_DATE \
    ") :: date|time|timestamp|daterange|tsrange|tstzrange|datemultirange|tsmultirange|tstzmultirange"
#define CAST_TO_OWN_TYPE ") :: _ ."

static const char *text_of(const json_t *node, const char *key) {
    return json_string_value(json_object_get(node, key)) ?: "";
}

static bool read_node(ScanPlan *plan, Dialect dialect, const json_t *node) {
    const char *type = text_of(node, "Node Type");
    bool is_scan = g_str_equal(type, "Seq Scan");
    if (!(is_scan || g_str_equal(type, "Append") || g_str_equal(type, "Result")) ||
        json_is_true(json_object_get(node, "Parallel Aware")) || json_object_get(node, "Subplan Name"))
        return false;
    if (is_scan) {
        GString *name = g_string_new(NULL);
        sql_append_table(name, dialect, text_of(node, "Schema"), text_of(node, "Relation Name"),
                         sql_append_name);
        g_ptr_array_add(plan->tables, g_string_free(name, false));
    }
    const json_t *outputs = json_object_get(node, "Output"), *children = json_object_get(node, "Plans");
    for (size_t i = 0; i < json_array_size(outputs); i++)
        g_string_append_printf(plan->expressions, "%s, ",
                               json_string_value(json_array_get(outputs, i)) ?: "");
    g_string_append_printf(plan->expressions, "%s, %s, ", text_of(node, "Filter"),
                           text_of(node, "One-Time Filter"));
    for (size_t i = 0; i < json_array_size(children); i++)
        if (!read_node(plan, dialect, json_array_get(children, i)))
            return false;
    return true;
}

ScanPlan *scan_plan_read(Dialect dialect, const char *json, bool skips_limit) {
    json_t *explanation = json_loads(json ?: "", 0, NULL);
    const json_t *top = json_object_get(json_array_get(explanation, 0), "Plan");
    if (skips_limit)
        top = json_array_get(json_object_get(top, "Plans"), 0);
    ScanPlan *plan = g_new(ScanPlan, 1);
    *plan = (ScanPlan){.tables = g_ptr_array_new_with_free_func(g_free), .expressions = g_string_new(NULL)};
    if (!read_node(plan, dialect, top))
        g_clear_pointer(&plan, scan_plan_free);
    json_decref(explanation);
    return plan;
}

void scan_plan_free(ScanPlan *plan) {
    if (!plan)
        return;
    g_ptr_array_unref(plan->tables);
    g_string_free(plan->expressions, true);
    g_free(plan);
}

bool scan_plan_has_same_tables(const ScanPlan *a, const ScanPlan *b) {
    if (a->tables->len != b->tables->len)
        return false;
    for (guint i = 0; i < a->tables->len; i++)
        if (!g_str_equal(a->tables->pdata[i], b->tables->pdata[i]))
            return false;
    return true;
}

static bool is_steady_call(const SqlToken *token, const char *name, const char *const *immutable) {
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return words_contain_token(SYNTAX_WORDS, token) || words_contain(STEADY_FUNCTIONS, lower) ||
           g_strv_contains(immutable, lower);
}

/* A column that is cast to a date could hold `now`, which each reader would take from its own clock. */
bool scan_plan_is_steady(const ScanPlan *plan, Dialect dialect, const CatalogFacts *facts) {
    SqlLexer lexer = sql_lexer_start(dialect, plan->expressions->str, plan->expressions->len);
    unsigned wordy_depth = 0; /* the open brackets down to this depth hold such a column */
    for (SqlToken token; sql_lexer_next(&lexer, &token);) {
        if (scan_text_is_unsteady(&token, &lexer) ||
            words_match_phrase(CAST_TO_OWN_TYPE, &token, &lexer, NULL) ||
            (facts->has_own_equality && words_match_phrase(HIDDEN_EQUALITY, &token, &lexer, NULL)) ||
            (wordy_depth > token.depth && words_match_phrase(CAST_TO_DATE, &token, &lexer, NULL)))
            return false;
        bool is_whole_row = words_match_phrase(WHOLE_ROW, &token, &lexer, NULL);
        wordy_depth = is_whole_row ? token.depth : MIN(wordy_depth, token.depth);
        if (!sql_token_is_name(&token))
            continue;
        g_autofree char *name = sql_token_unquote(dialect, &token);
        SqlToken next = sql_lexer_peek(&lexer);
        if (sql_token_is_symbol(&next, '(') && !is_steady_call(&token, name, facts->immutable))
            return false;
        if (token.depth > wordy_depth && g_strv_contains(facts->wordy_columns, name))
            wordy_depth = token.depth;
    }
    return true;
}
