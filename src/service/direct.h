/* The command line uses these to call a tool, or to read a source directly where no tool fits. Safe from any
 * thread. */
#pragma once

#include "service/service.h"
#include "source/result_stream.h"

/* As service_call_tool, with CALLER_PERSON as the caller and a tool's failure as the error. */
bool service_call_for_person(Service *service, Call call, const char *name, json_t *arguments,
                             ToolResult *result, GError **error);

/* A source by its name in the settings, or the first for NULL. The service owns it. */
Source *service_source(Service *service, const char *name, GError **error);

/* If the engine did not find a table or column of `sql`, adds the nearest real names to the message. Close
 * the failed query first. */
void service_suggest_names(Service *service, const Source *source, const SqlText *sql, const Access *access,
                           GError *error);

/* Begins the context of a read, as the given caller. `arguments` are a tool's, of which `source` and `inputs`
 * count here; they may be NULL. The caller clears `access`, also after a failure. */
Source *service_begin_read(Service *service, const Call *call, json_t *arguments, Access *access,
                           GError **error);

/* Sentences about the rules of `hide` and `mask` that look mistaken. */
GPtrArray *service_review_rules(Service *service, const Access *access);
