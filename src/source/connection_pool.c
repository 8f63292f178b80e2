/* A place is the right to one connection. Whoever wants one joins the waiters, and grant_places hands out
 * what the budget allows each time that a place comes free. Connecting happens outside the lock. */
#include "source/connection_pool.h"

#include "source/idle_connections.h"

#include <stdatomic.h>

#define REGROWTH_INTERVAL G_TIME_SPAN_SECOND
#define FULL_SERVER_REMEMBERED (5 * G_TIME_SPAN_MINUTE)
#define SECONDS_TO_ANSWER 3 /* see Connection.seconds_to_answer */

/* A count of places, and how many of them exports have. */
typedef struct {
    unsigned all, for_exports;
} Places;

/* What one caller holds. It exists while the caller holds or awaits a place. */
typedef struct Share {
    char *caller;
    unsigned references;
    Places held;
    uint64_t last_grant; /* the number of the last place that it was given */
} Share;

typedef struct {
    ConnectionPool *pool;
    Lease *lease;
    GCond wake;
    bool has_place;
    GList link;
} Waiter;

struct ConnectionPool {
    const Driver *driver;
    const Target *target;
    ConnectionBudget budget;
    ConnectionOpener *open;
    void *open_data;
    IdleConnections *idle;
    atomic_uint in_use; /* the leases that have a connection */

    GMutex lock; /* guards the rest */
    Places taken;
    uint64_t grants;
    Share sole_share;   /* for all callers, unless there can be several */
    GHashTable *shares; /* by caller */
    GQueue waiters;
    _Atomic gint64 refused_at; /* when the server last refused one more; 0 if it never has */
    unsigned open_at_refusal;  /* and how many it had allowed */
};

ConnectionPool *connection_pool_new(const Driver *driver, const Target *target, ConnectionBudget budget,
                                    ConnectionOpener *open, void *open_data) {
    ConnectionPool *pool = g_new(ConnectionPool, 1);
    *pool = (ConnectionPool){.driver = driver,
                             .target = target,
                             .budget = budget,
                             .open = open,
                             .open_data = open_data,
                             .idle = idle_connections_new(driver, target),
                             .shares = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_mutex_init(&pool->lock);
    return pool;
}

void connection_pool_free(ConnectionPool *pool) {
    if (!pool)
        return;
    idle_connections_free(pool->idle);
    g_hash_table_unref(pool->shares);
    g_mutex_clear(&pool->lock);
    g_free(pool);
}

/* The functions from here to grant_places need the lock to be held. */

static Share *share_acquire(ConnectionPool *pool, const char *caller) {
    if (!caller || !pool->budget.has_several_callers)
        return &pool->sole_share;
    Share *share = g_hash_table_lookup(pool->shares, caller);
    if (!share) {
        share = g_new0(Share, 1);
        share->caller = g_strdup(caller);
        g_hash_table_insert(pool->shares, share->caller, share);
    }
    share->references++;
    return share;
}

static void share_release(ConnectionPool *pool, Share *share) {
    if (share != &pool->sole_share && --share->references == 0)
        g_hash_table_remove(pool->shares, share->caller);
}

/* The budget, or less if the server has lately refused a connection. */
static unsigned current_limit(const ConnectionPool *pool) {
    if (!pool->refused_at)
        return pool->budget.max_connections;
    gint64 regrown = (g_get_monotonic_time() - pool->refused_at) / REGROWTH_INTERVAL;
    return (unsigned)MIN(MAX(pool->open_at_refusal, 1) + regrown, pool->budget.max_connections);
}

/* The more a caller holds, the more it must leave free: one caller gets about two thirds. The last place is
 * for a caller that has none. */
static bool has_room(const ConnectionPool *pool, unsigned limit, unsigned taken, unsigned held) {
    if (taken >= limit)
        return false;
    unsigned free = limit - taken;
    return !pool->budget.has_several_callers || held == 0 || (free > 1 && held < 2 * free);
}

static bool may_take(const ConnectionPool *pool, unsigned limit, const Share *share, Purpose purpose) {
    /* A caller's exports do not count against its small calls, so that its first call always has a claim. */
    unsigned held = share->held.all - (purpose == PURPOSE_CALL ? share->held.for_exports : 0);
    return has_room(pool, limit, pool->taken.all, held) &&
           (purpose == PURPOSE_CALL ||
            has_room(pool, MAX(1, limit * 3 / 4), pool->taken.for_exports, share->held.for_exports));
}

static void count_place(Places *places, Purpose purpose, int change) {
    places->all += (unsigned)change;
    places->for_exports += purpose == PURPOSE_EXPORT ? (unsigned)change : 0;
}

static void grant_place(ConnectionPool *pool, Lease *lease) {
    count_place(&pool->taken, lease->purpose, +1);
    count_place(&lease->share->held, lease->purpose, +1);
    lease->share->last_grant = ++pool->grants;
}

/* The caller that holds the fewest places goes first, and among equals the one that was served
 * longest ago. */
static bool goes_before(const Share *share, const Share *other) {
    return share->held.all != other->held.all ? share->held.all < other->held.all
                                              : share->last_grant < other->last_grant;
}

static Waiter *next_to_serve(const ConnectionPool *pool, unsigned limit) {
    Waiter *next = NULL;
    for (GList *link = pool->waiters.head; link && pool->taken.all < limit; link = link->next) {
        Waiter *waiter = link->data;
        if ((!next || goes_before(waiter->lease->share, next->lease->share)) &&
            may_take(pool, limit, waiter->lease->share, waiter->lease->purpose))
            next = waiter;
    }
    return next;
}

static void grant_places(ConnectionPool *pool) {
    unsigned limit = current_limit(pool);
    for (Waiter *waiter; (waiter = next_to_serve(pool, limit));) {
        g_queue_unlink(&pool->waiters, &waiter->link);
        grant_place(pool, waiter->lease);
        waiter->has_place = true;
        g_cond_signal(&waiter->wake);
    }
}

static void wake_waiter(void *data) {
    Waiter *waiter = data;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&waiter->pool->lock);
    g_cond_signal(&waiter->wake);
}

static void wait_for_place(ConnectionPool *pool, Waiter *waiter, Cancel *cancel) {
    cancel_explain_wait(cancel, current_limit(pool) < pool->budget.max_connections
                                    ? "for a free connection: other calls hold all that the server allows"
                                    : "for a free connection: other calls hold them (--max-connections)");
    while (!waiter->has_place && !cancel_is_tripped(cancel)) {
        g_cond_wait_until(&waiter->wake, &pool->lock, g_get_monotonic_time() + REGROWTH_INTERVAL);
        if (pool->refused_at)
            grant_places(pool);
    }
    cancel_explain_wait(cancel, NULL);
}

static bool take_place(ConnectionPool *pool, const Access *access, Lease *lease) {
    Waiter waiter = {.pool = pool, .lease = lease, .link.data = &waiter};
    CancelWatch *watch = NULL;
    g_mutex_lock(&pool->lock);
    lease->share = share_acquire(pool, access->caller);
    if (!pool->waiters.length && may_take(pool, current_limit(pool), lease->share, lease->purpose)) {
        grant_place(pool, lease);
        g_mutex_unlock(&pool->lock);
        return true;
    }
    g_cond_init(&waiter.wake);
    g_queue_push_nth_link(&pool->waiters, lease->keeps_turn ? 0 : -1, &waiter.link);
    grant_places(pool);
    if (!waiter.has_place) {
        watch = cancel_watch(access->cancel, wake_waiter, &waiter);
        wait_for_place(pool, &waiter, access->cancel);
    }
    if (!waiter.has_place) {
        g_queue_unlink(&pool->waiters, &waiter.link);
        share_release(pool, lease->share);
    }
    g_mutex_unlock(&pool->lock);
    cancel_unwatch(watch);
    g_cond_clear(&waiter.wake);
    return waiter.has_place;
}

static void leave_place(ConnectionPool *pool, Lease *lease, bool was_refused) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    if (was_refused) {
        pool->refused_at = g_get_monotonic_time();
        pool->open_at_refusal = pool->in_use + idle_connections_count(pool->idle);
    }
    count_place(&pool->taken, lease->purpose, -1);
    count_place(&lease->share->held, lease->purpose, -1);
    share_release(pool, lease->share);
    *lease = (Lease){.keeps_turn = was_refused && pool->open_at_refusal > 0};
    if (pool->waiters.length)
        grant_places(pool);
}

static bool connect_in_place(ConnectionPool *pool, Lease *lease, Cancel *cancel, GError **error) {
    GError *failure = NULL;
    const char *reason = pool->target->file
                             ? "for the database's file to open"
                             : "for the server to accept a connection. Check that it can be reached";
    cancel_explain_wait(cancel, lease->wait_reason ? lease->wait_reason : reason);
    lease->connection = pool->open(pool->open_data, cancel, &failure);
    cancel_explain_wait(cancel, NULL);
    lease->is_reused = false;
    if (lease->connection) {
        pool->in_use++;
        return true;
    }
    leave_place(pool, lease, error_is(failure, ERROR_BUSY));
    g_propagate_error(error, failure);
    return false;
}

static bool fill_place(ConnectionPool *pool, Lease *lease, Cancel *cancel, GError **error) {
    lease->connection = idle_connections_take(pool->idle);
    if (!lease->connection)
        return connect_in_place(pool, lease, cancel, error);
    pool->in_use++;
    lease->is_reused = true;
    /* A short timeout must leave time to connect again. */
    double left = cancel_seconds_left(cancel);
    lease->connection->seconds_to_answer =
        left > 0 ? CLAMP(left / 2, 0.5, SECONDS_TO_ANSWER) : SECONDS_TO_ANSWER;
    return true;
}

bool connection_pool_take(ConnectionPool *pool, const Access *access, Purpose purpose, Lease *lease,
                          GError **error) {
    lease->purpose = purpose;
    if (cancel_is_tripped(access->cancel) || !take_place(pool, access, lease))
        return cancel_check(access->cancel, error);
    return fill_place(pool, lease, access->cancel, error);
}

static bool has_spare(const ConnectionPool *pool, const Share *share) {
    return !pool->waiters.length && pool->taken.all + 2 <= current_limit(pool) &&
           may_take(pool, current_limit(pool), share, PURPOSE_EXPORT);
}

bool connection_pool_has_spare(ConnectionPool *pool, const Lease *export) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    return has_spare(pool, export->share);
}

bool connection_pool_take_spare(ConnectionPool *pool, const Access *access, Lease *lease) {
    g_mutex_lock(&pool->lock);
    *lease = (Lease){.share = share_acquire(pool, access->caller), .purpose = PURPOSE_EXPORT};
    bool has_place = has_spare(pool, lease->share);
    if (has_place)
        grant_place(pool, lease);
    else
        share_release(pool, lease->share);
    g_mutex_unlock(&pool->lock);
    return has_place && fill_place(pool, lease, access->cancel, NULL);
}

bool connection_pool_is_wanted(ConnectionPool *pool) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    bool fills_server =
        current_limit(pool) < pool->budget.max_connections && pool->taken.all >= pool->open_at_refusal;
    return pool->waiters.length > 0 || fills_server;
}

static void close_connection(ConnectionPool *pool, Lease *lease) {
    pool->driver->disconnect(g_steal_pointer(&lease->connection));
    pool->in_use--;
}

bool connection_pool_renew(ConnectionPool *pool, Lease *lease, Cancel *cancel, GError **error) {
    close_connection(pool, lease);
    idle_connections_close_all(pool->idle);
    return connect_in_place(pool, lease, cancel, error);
}

static bool was_server_full(const ConnectionPool *pool) {
    return pool->refused_at && g_get_monotonic_time() - pool->refused_at < FULL_SERVER_REMEMBERED;
}

void connection_pool_give(ConnectionPool *pool, Lease *lease) {
    if (lease->connection->is_broken) {
        close_connection(pool, lease);
    } else {
        idle_connections_add(pool->idle, lease->connection, was_server_full(pool));
        pool->in_use--;
    }
    leave_place(pool, lease, false);
}

void connection_pool_give_refused(ConnectionPool *pool, Lease *lease) {
    close_connection(pool, lease);
    leave_place(pool, lease, true);
}
