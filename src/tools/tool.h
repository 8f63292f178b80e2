/* Defines a tool, and what its handler works with. A new tool is one file with a `const Tool`, which is
 * declared here and listed in service/service.c. */
#pragma once

#include "access/data_files.h"
#include "catalog/resolver.h"
#include "export/jobs/jobs.h"
#include "export/jobs/quota.h"
#include "tools/call.h"
#include "tools/common/arguments.h"
#include "tools/common/reply.h"

/* What all calls share. The parts that change have locks of their own. */
typedef struct {
    const Settings *settings;
    Folders *folders;
    Quotas *quotas;
    Jobs *jobs;
    DataFiles *data_files;
} Workspace;

typedef struct Tool Tool;

/* One call of a tool, on one thread. */
typedef struct {
    const Workspace *workspace;
    const Call *call;
    const Tool *tool;
    json_t *arguments;          /* checked; may be NULL */
    Resolver *resolver;         /* of the chosen source; NULL for a tool that has none */
    const GPtrArray *resolvers; /* of all the sources that the caller may use */
    const Access *access;       /* with the query timeout if the tool has one */
    ToolResult *result;
} Invocation;

struct Tool {
    const char *name, *title;
    const char *description; /* `{dialect}` and `{folder}` are filled in for the built-in tools */
    const Property *arguments;
    const Property *result; /* NULL for plain text */
    bool (*run)(const Invocation *invocation, GError **error);
    const char *source; /* the only one that it reads, if it is tied to one */
    bool has_no_source;
    bool has_no_timeout;
    bool changes_files;     /* and never a database */
    bool takes_paths;       /* so it needs the caller's roots, and may replace a file */
    bool has_view;          /* a host of MCP Apps shows its result in the chart's page */
    bool describes_sources; /* its description ends with theirs, as not every host shows the instructions */
};

extern const Tool tool_list_databases, tool_list_tables, tool_describe_table, tool_run_select_query,
    tool_run_sql, tool_search_schema, tool_profile_table, tool_find_value, tool_export_status, tool_plot;

#define PROPERTY_DATABASE \
    { "database", PROPERTY_STRING, .description = "Default: current" }
#define PROPERTY_TABLE \
    { "table", PROPERTY_STRING, .description = "[database.]name", .is_required = true }
#define PROPERTY_PARAMS \
    { "params", PROPERTY_OBJECT, .description = "Values for :name" }
#define PROPERTIES_OF_A_CUT \
    {"truncated", .type = PROPERTY_BOOLEAN}, { \
        "hint", .type = PROPERTY_STRING \
    }

/* The table that PROPERTY_TABLE and PROPERTY_DATABASE name. */
static inline bool invocation_find_table(const Invocation *invocation, CatalogEntry *found, GError **error) {
    return resolver_find_table(invocation->resolver, json_value_string(invocation->arguments, "database"),
                               json_value_string(invocation->arguments, "table"), invocation->access, found,
                               error);
}

/* An empty structured result, with the limits that hold for this call. */
Reply invocation_reply(const Invocation *invocation, ReplyTail *tail, const void *data);

static inline JobWatcher invocation_job_watcher(const Invocation *invocation) {
    const Call *call = invocation->call;
    return (JobWatcher){call->caller->name, call->cancel, call->progress, call->progress_data};
}
