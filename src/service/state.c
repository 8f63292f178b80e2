/* Picks the sources that a caller may use, and makes the access context of its call. */
#include "service/state.h"

#include "tools/common/call_files.h"

#define NOTABLE_WAIT_SECONDS 0.01

bool service_may_use(const Caller *caller, const char *source) {
    return !caller->sources || g_strv_contains(caller->sources, source);
}

GPtrArray *service_resolvers(Service *service, const Caller *caller) {
    GPtrArray *all = (GPtrArray *)service_privacy_resolvers(service->privacy, caller->name);
    if (!caller->sources)
        return g_ptr_array_ref(all);
    GPtrArray *resolvers = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (service_may_use(caller, resolver_name(all->pdata[i])))
            g_ptr_array_add(resolvers, all->pdata[i]);
    return resolvers;
}

json_t *service_source_names(Service *service, const Caller *caller) {
    g_autoptr(GPtrArray) resolvers = service_resolvers(service, caller);
    json_t *names = json_array();
    for (guint i = 0; i < resolvers->len; i++)
        json_array_append_new(names, json_string(resolver_name(resolvers->pdata[i])));
    return names;
}

Resolver *service_resolver(Service *service, const Caller *caller, const char *name, GError **error) {
    const GPtrArray *all = service_privacy_resolvers(service->privacy, caller->name);
    for (guint i = 0; i < all->len; i++) {
        Resolver *resolver = all->pdata[i];
        if (service_may_use(caller, resolver_name(resolver)) &&
            (!name || !*name || g_str_equal(name, resolver_name(resolver))))
            return resolver;
    }
    json_auto_t *names = service_source_names(service, caller);
    g_autofree char *choices = json_dumps(names, 0);
    g_set_error(error, ROWTAP_ERROR, ERROR_INVALID, "There is no source `%s`. The sources are %s.",
                name ? name : "", choices);
    return NULL;
}

Access service_access_untimed(Service *service, const Call *call) {
    Access access = access_begin(call->caller->name, call->cancel);
    access.files = call_files_new(&service->workspace, call->caller);
    return access;
}

Access service_access(Service *service, const Call *call) {
    Access access = service_access_untimed(service, call);
    if (call->seconds_queued > NOTABLE_WAIT_SECONDS)
        cancel_add_past_wait(access.cancel, "behind other calls to this source (--max-connections)",
                             call->seconds_queued);
    if (service->workspace.settings->query_timeout > 0)
        cancel_after(access.cancel, MAX(service->workspace.settings->query_timeout - call->seconds_queued, 0),
                     service->timeout_message);
    return access;
}
