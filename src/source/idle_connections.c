/* Idle connections form a stack. The top one serves an agent's next call, and so is kept longest. Those
 * beneath it are left over from a burst. */
#include "source/idle_connections.h"

#include "base/thread.h"

#define KEPT_NEWEST (30 * G_TIME_SPAN_SECOND)
#define KEPT_OTHERS (5 * G_TIME_SPAN_SECOND)
/* An open file keeps its application from checkpointing or replacing it, and a full server keeps
 * others out. */
#define KEPT_IF_IN_THE_WAY (500 * G_TIME_SPAN_MILLISECOND)

typedef struct {
    Connection *connection;
    gint64 since;
} IdleConnection;

struct IdleConnections {
    const Driver *driver;
    bool is_file;
    GMutex lock; /* guards the rest */
    GCond wake;
    GArray *stack; /* of IdleConnection, the oldest first */
    GThread *closer;
    gint64 closer_wakes_at;
    bool is_in_the_way, is_ending;
};

IdleConnections *idle_connections_new(const Driver *driver, const Target *target) {
    IdleConnections *idle = g_new(IdleConnections, 1);
    *idle = (IdleConnections){.driver = driver,
                              .is_file = target->file != NULL,
                              .stack = g_array_new(false, false, sizeof(IdleConnection))};
    g_mutex_init(&idle->lock);
    g_cond_init(&idle->wake);
    return idle;
}

static gint64 oldest_expires_at(const IdleConnections *idle) {
    if (idle->stack->len == 0)
        return G_MAXINT64;
    gint64 kept = idle->is_in_the_way     ? KEPT_IF_IN_THE_WAY
                  : idle->stack->len == 1 ? KEPT_NEWEST
                                          : KEPT_OTHERS;
    return g_array_index(idle->stack, IdleConnection, 0).since + kept;
}

static Connection *remove_entry(IdleConnections *idle, guint index) {
    Connection *connection = g_array_index(idle->stack, IdleConnection, index).connection;
    g_array_remove_index(idle->stack, index);
    return connection;
}

static void *close_expired(void *data) {
    IdleConnections *idle = data;
    g_mutex_lock(&idle->lock);
    while (!idle->is_ending) {
        idle->closer_wakes_at = oldest_expires_at(idle);
        if (idle->closer_wakes_at == G_MAXINT64) {
            g_cond_wait(&idle->wake, &idle->lock);
        } else if (idle->closer_wakes_at > g_get_monotonic_time()) {
            g_cond_wait_until(&idle->wake, &idle->lock, idle->closer_wakes_at);
        } else {
            Connection *connection = remove_entry(idle, 0);
            g_mutex_unlock(&idle->lock);
            idle->driver->disconnect(connection);
            g_mutex_lock(&idle->lock);
        }
    }
    g_mutex_unlock(&idle->lock);
    return NULL;
}

void idle_connections_add(IdleConnections *idle, Connection *connection, bool is_server_full) {
    g_mutex_lock(&idle->lock);
    if (!idle->closer)
        idle->closer = thread_start("idle", close_expired, idle, NULL);
    bool is_kept = idle->closer != NULL;
    if (is_kept) {
        IdleConnection entry = {connection, g_get_monotonic_time()};
        g_array_append_val(idle->stack, entry);
        idle->is_in_the_way = idle->is_file || is_server_full;
        if (oldest_expires_at(idle) < idle->closer_wakes_at)
            g_cond_signal(&idle->wake);
    }
    g_mutex_unlock(&idle->lock);
    if (!is_kept)
        idle->driver->disconnect(connection);
}

Connection *idle_connections_take(IdleConnections *idle) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&idle->lock);
    return idle->stack->len ? remove_entry(idle, idle->stack->len - 1) : NULL;
}

unsigned idle_connections_count(IdleConnections *idle) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&idle->lock);
    return idle->stack->len;
}

void idle_connections_close_all(IdleConnections *idle) {
    for (Connection *connection; (connection = idle_connections_take(idle));)
        idle->driver->disconnect(connection);
}

void idle_connections_free(IdleConnections *idle) {
    g_mutex_lock(&idle->lock);
    idle->is_ending = true;
    g_cond_signal(&idle->wake);
    g_mutex_unlock(&idle->lock);
    if (idle->closer)
        g_thread_join(idle->closer);
    idle_connections_close_all(idle);
    g_array_unref(idle->stack);
    g_cond_clear(&idle->wake);
    g_mutex_clear(&idle->lock);
    g_free(idle);
}
