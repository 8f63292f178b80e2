/* Implements run_select_query, which gives the first rows of a query in the reply itself. */
#include "catalog/suggest.h"
#include "tools/common/bound_sql.h"
#include "tools/common/inline_rows.h"

static bool run(const Invocation *invocation, GError **error) {
    g_auto(BoundSql) bound = {0};
    if (!bound_sql_of_arguments(&bound, invocation->arguments, error))
        return false;
    if (inline_rows_run(invocation, &bound.sql, "To get it all, export the query with run_sql.", error))
        return true;
    suggest_names(invocation->resolver, &bound.sql, invocation->access, *error);
    return false;
}

const Tool tool_run_select_query = {
    .name = "run_select_query",
    .title = "Run a query",
    .description = "Run read-only SQL ({dialect}). For large results use run_sql.",
    .arguments =
        (const Property[]){
            {"query", PROPERTY_STRING, .description = "One statement", .is_required = true},
            PROPERTY_MAX_ROWS,
            PROPERTY_PARAMS,
            PROPERTY_MAX_TOKENS,
            {0},
        },
    .result = inline_rows_result,
    .run = run,
};
