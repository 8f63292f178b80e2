/* The tools, resources and prompts over the configured sources, with no protocol in it. Safe from any
 * thread. JSON comes back as new references in the newest revision's shape, for the protocol to trim. */
#pragma once

#include "config/settings.h"
#include "tools/call.h"

typedef struct Service Service;

/* The settings outlive the service. Freeing it stops its jobs and waits for them. */
Service *service_new(const Settings *settings, GError **error);
void service_free(Service *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Service, service_free)

/* Logs the rules of `hide` and `mask` that look mistaken, once their sources have answered. */
void service_start_review(Service *service);

/* The first allowed folder, where relative paths start. It may not exist yet. */
const char *service_export_folder(const Service *service);

char *service_instructions(Service *service, const Caller *caller);
json_t *service_list_tools(Service *service, const Caller *caller); /* an array */

/* False only if the caller has no such tool. `arguments` is an object or NULL. */
bool service_call_tool(Service *service, const Call *call, const char *name, json_t *arguments,
                       ToolResult *result);

/* The place in the settings of the source that this call would use; -1 if none. `arguments` may be anything.
 * Never waits. */
int service_call_source(Service *service, const Caller *caller, const char *name, json_t *arguments);

/* Whether the tool reads or writes files, and so needs the caller's roots. */
bool service_tool_uses_files(const Service *service, const Caller *caller, const char *name);

/* Whether its calls have no timeout, and so queue apart from the others. */
bool service_tool_is_export(const Service *service, const Caller *caller, const char *name);

/* These take a request's params and give its result. They fail with ERROR_INVALID for bad params, and
 * with ERROR_UNKNOWN_TABLE for a resource that does not exist. */
typedef json_t *ServiceMethod(Service *service, const Call *call, json_t *params, GError **error);
ServiceMethod service_list_resources, service_list_resource_templates, service_read_resource,
    service_list_prompts, service_get_prompt, service_complete;
