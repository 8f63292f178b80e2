/* What is remembered of one client: a stdio peer or a legacy HTTP session. Counted references; safe from
 * any thread. */
#pragma once

#include "base/cancel.h"
#include "mcp/message.h"
#include "tools/call.h"

#include <stdatomic.h>

typedef struct Session Session;

/* A request that the client may cancel by its id. */
typedef struct {
    GList link;
    json_t *id;
    Cancel *cancel;
    atomic_bool is_withdrawn; /* the client has cancelled it, and wants nothing more */
} PendingRequest;

/* `may_use_roots` is for a client on this machine, when no folder is configured. */
Session *session_new(bool may_use_roots);
Session *session_ref(Session *session);
void session_unref(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_unref)

void session_initialize(Session *session, Revision revision, const HostTraits *host, bool offers_roots,
                        bool shows_apps);
Revision session_revision(Session *session);      /* REVISION_NONE before `initialize` */
const HostTraits *session_host(Session *session); /* NULL unless it is a known one */
bool session_shows_apps(Session *session);        /* as MCP Apps has them */

void session_add_pending(Session *session, PendingRequest *pending);
void session_remove_pending(Session *session, PendingRequest *pending);
void session_cancel(Session *session, const json_t *id); /* all of them, if `id` is NULL */

/* Forgets the roots and appends a request for them, if this client has any to give. */
bool session_ask_for_roots(Session *session, Buffer *request);
void session_take_response(Session *session, json_t *response);

/* A copy of the roots, or NULL. Waits briefly for an answer that is due. */
GStrv session_roots(Session *session);
