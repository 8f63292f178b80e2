/* The files of the service share its state, and these functions, which give the part that a caller may
 * use. */
#pragma once

#include "service/privacy.h"
#include "tools/tool.h"

typedef struct Service Service;

/* Constant once made. */
struct Service {
    Workspace workspace;
    GPtrArray *resolvers;     /* one for each source, in order */
    ServicePrivacy *privacy;  /* has them as each caller must use them */
    GPtrArray *saved_queries; /* of Tool */
    GPtrArray *tools;         /* those that are served; borrowed */
    char *timeout_message;
};

bool service_may_use(const Caller *caller, const char *source);

/* The names of the sources that the caller may use, as a new JSON array. */
json_t *service_source_names(Service *service, const Caller *caller);

/* The sources that the caller may use, in order. The array borrows them, and is to be unreferenced but not
 * changed. */
GPtrArray *service_resolvers(Service *service, const Caller *caller);

/* One of those by name, or the first for NULL or "". */
Resolver *service_resolver(Service *service, const Caller *caller, const char *name, GError **error);

/* The call's context. The second has the query timeout. */
Access service_access_untimed(Service *service, const Call *call);
Access service_access(Service *service, const Call *call);
