/* Implements list_databases, which gives the names that can qualify a table in a source. */
#include "tools/common/reply.h"
#include "tools/tool.h"

static bool run(const Invocation *invocation, GError **error) {
    g_autoptr(Rows) databases =
        resolver_ask(invocation->resolver, CATALOG_DATABASES, NULL, NULL, invocation->access, error);
    if (!databases)
        return false;
    g_auto(Reply) reply = invocation_reply(invocation, reply_close_list,
                                           "For the rest, export the engine's catalog with run_sql.");
    buffer_append_string(reply.out, "{\"result\":[");
    g_autoptr(GPtrArray) names = rows_column(databases, DATABASES_NAME);
    for (guint i = 0; i < names->len; i++)
        if (!reply_add_json(&reply, json_string(names->pdata[i])))
            break;
    invocation->result->rows = names->len;
    return reply_finish(&reply, CUT_NONE, error);
}

const Tool tool_list_databases = {
    .name = "list_databases",
    .title = "List databases",
    .description = "List databases (schemas).",
    .arguments = (const Property[]){{0}},
    .result = (const Property[]){{"result", PROPERTY_STRING, .is_list = true, .is_required = true},
                                 PROPERTIES_OF_A_CUT,
                                 {0}},
    .run = run,
};
