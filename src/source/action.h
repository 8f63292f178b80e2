/* The files of this folder share the state of a source, and one way to run work on its connections. */
#pragma once

#include "config/settings.h"
#include "source/connection_pool.h"
#include "source/dialer.h"
#include "source/privacy/rules.h"
#include "source/redactor.h"

#include <stdatomic.h>

typedef struct Source {
    const char *name;
    const SourceSetting *setting;
    const Driver *driver;
    Target *target;
    ConnectionPool *pool;
    Redactor *redactor;
    Dialer *dialer;
    const PrivacyRules *rules; /* NULL if there are none */
    bool is_shared;            /* it borrows all the above from another source */
    atomic_bool has_dialect, has_one_layer;
    _Alignas(8) _Atomic Dialect dialect; /* of the last connection used */
} Source;

/* Work that needs a connection. */
typedef struct {
    bool (*start)(Lease *lease, void *data, GError **error);
    void *data;
    const SqlText *sql;
    Purpose purpose;
    /* Optional. Sees the last failure while the lease is still held, and may replace it or end the lease. */
    void (*review_failure)(Lease *lease, void *data, GError **failure);
} SourceAction;

/* Takes a connection and starts the action on it. It tries again on a new connection if a kept one proves
 * stale. If the server is full, it queues for one of the source's own connections, or tries again after a
 * pause if there are none. On success the caller must end the lease. */
bool source_act(Source *source, const Access *access, const SourceAction *action, Lease *lease,
                GError **error);

/* The same, for an action that is complete once it has started. It gives the connection back. */
bool source_act_and_release(Source *source, const Access *access, const SourceAction *action, GError **error);

/* Starts another action on a lease that is still held, with a new connection if that one is spent. The error
 * is the driver's own. A failure to connect ends the lease. */
bool source_act_again(Source *source, const Access *access, const SourceAction *action, Lease *lease,
                      GError **error);

/* Fills in a template of a Catalog, runs it, and adds its rows. */
bool source_ask_template(const Driver *driver, Connection *connection, const char *template,
                         const CatalogRequest *request, Rows *rows, GError **error);

/* Hands a driver's error on in the form that users may see. Takes `cause`; returns false.
 * Here and above, `sql` is the statement at work, or NULL. */
bool source_fail(const Source *source, const Cancel *cancel, const SqlText *sql, GError *cause,
                 GError **error);
