/* Gives the command line its tools, and a source for the commands that print rows without calling one. */
#include "service/direct.h"

#include "catalog/suggest.h"
#include "service/input_arguments.h"

Source *service_source(Service *service, const char *name, GError **error) {
    Resolver *resolver = service_resolver(service, &(Caller){0}, name, error);
    return resolver ? resolver_source(resolver) : NULL;
}

void service_suggest_names(Service *service, const Source *source, const SqlText *sql, const Access *access,
                           GError *error) {
    suggest_names(service_resolver(service, &(Caller){0}, source_name(source), NULL), sql, access, error);
}

Source *service_begin_read(Service *service, const Call *call, json_t *arguments, Access *access,
                           GError **error) {
    *access = service_access_untimed(service, call);
    json_t *inputs = argument_value(arguments, INPUTS_ARGUMENT);
    Resolver *resolver =
        input_arguments_choose(service, call->caller, json_value_string(arguments, "source"), inputs, error);
    return resolver && input_arguments_apply(service, call->caller, resolver, inputs, access, error)
               ? resolver_source(resolver)
               : NULL;
}

GPtrArray *service_review_rules(Service *service, const Access *access) {
    return service_privacy_review(service->privacy, access);
}

bool service_call_for_person(Service *service, Call call, const char *name, json_t *arguments,
                             ToolResult *result, GError **error) {
    call.caller = &CALLER_PERSON;
    if (!service_call_tool(service, &call, name, arguments, result))
        return error_set(error, ERROR_REFUSED, "These settings allow only saved queries.");
    if (!result->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&result->error));
    return false;
}
