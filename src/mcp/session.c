/* Keeps one client's revision, the requests that it may still cancel, and the folders (roots) that it
 * offers. */
#include "mcp/session.h"

#define ROOTS_PATIENCE (2 * G_TIME_SPAN_SECOND)

struct Session {
    atomic_int references;
    GMutex lock;
    GCond answered;
    _Atomic Revision revision;
    const HostTraits *_Atomic host;
    atomic_bool shows_apps;
    GQueue pending;
    bool may_use_roots, offers_roots;
    json_int_t roots_request; /* the id of the latest */
    gint64 roots_due;         /* when to stop waiting for its answer */
    GStrv roots;
};

Session *session_new(bool may_use_roots) {
    Session *session = g_new0(Session, 1);
    session->references = 1;
    session->may_use_roots = may_use_roots;
    return session;
}

Session *session_ref(Session *session) {
    session->references++;
    return session;
}

void session_unref(Session *session) {
    if (--session->references)
        return;
    g_strfreev(session->roots);
    g_cond_clear(&session->answered);
    g_mutex_clear(&session->lock);
    g_free(session);
}

void session_initialize(Session *session, Revision revision, const HostTraits *host, bool offers_roots,
                        bool shows_apps) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    session->revision = revision;
    session->host = host;
    session->shows_apps = shows_apps;
    session->offers_roots = offers_roots && session->may_use_roots;
}

Revision session_revision(Session *session) {
    return session->revision;
}

const HostTraits *session_host(Session *session) {
    return session->host;
}

bool session_shows_apps(Session *session) {
    return session->shows_apps;
}

void session_add_pending(Session *session, PendingRequest *pending) {
    pending->link.data = pending;
    g_mutex_lock(&session->lock);
    g_queue_push_tail_link(&session->pending, &pending->link);
    g_mutex_unlock(&session->lock);
}

void session_remove_pending(Session *session, PendingRequest *pending) {
    g_mutex_lock(&session->lock);
    g_queue_unlink(&session->pending, &pending->link);
    g_mutex_unlock(&session->lock);
}

void session_cancel(Session *session, const json_t *id) {
    g_mutex_lock(&session->lock);
    for (GList *link = session->pending.head; link; link = link->next) {
        PendingRequest *pending = link->data;
        if (id && !json_equal(id, pending->id))
            continue;
        pending->is_withdrawn = true;
        cancel_trip(pending->cancel, ERROR_CANCELLED, "The client cancelled the call.");
    }
    g_mutex_unlock(&session->lock);
}

bool session_ask_for_roots(Session *session, Buffer *request) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    if (!session->offers_roots)
        return false;
    g_clear_pointer(&session->roots, g_strfreev);
    session->roots_due = g_get_monotonic_time() + ROOTS_PATIENCE;
    g_autoptr(json_t) message = json_pack("{s:s, s:I, s:s}", "jsonrpc", "2.0", "id", ++session->roots_request,
                                          "method", "roots/list");
    json_value_append(request, message);
    return true;
}

/* The roots that are folders of this machine. */
static GStrv read_roots(json_t *roots) {
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(roots); i++) {
        const char *uri = json_value_string(json_array_get(roots, i), "uri");
        g_autofree char *host = NULL;
        g_autofree char *path = uri ? g_filename_from_uri(uri, &host, NULL) : NULL;
        if (path && (!host || g_ascii_strcasecmp(host, "localhost") == 0))
            g_strv_builder_add(folders, path);
    }
    return g_strv_builder_end(folders);
}

void session_take_response(Session *session, json_t *response) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    if (!session->roots_due || json_integer_value(message_id(response)) != session->roots_request)
        return;
    session->roots = read_roots(json_object_get(json_object_get(response, "result"), "roots"));
    session->roots_due = 0;
    g_cond_broadcast(&session->answered);
}

GStrv session_roots(Session *session) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    gint64 due = session->roots_due;
    while (session->roots_due && g_cond_wait_until(&session->answered, &session->lock, due))
        continue;
    return g_strdupv(session->roots);
}
