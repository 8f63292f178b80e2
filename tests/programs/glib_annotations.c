/* ThreadSanitizer cannot see GLib's futexes and reference counts. Linked into that build alone, these take
 * the place of GLib's functions for rowtap's own calls, and tell the sanitizer what each one orders. */
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>
#include <stdatomic.h>

/* Relaxed, so that finding the function orders nothing itself. */
#define GLIB(name) \
    ({ \
        static void *_Atomic found; \
        if (!atomic_load_explicit(&found, memory_order_relaxed)) \
            atomic_store_explicit(&found, dlsym(RTLD_NEXT, #name), memory_order_relaxed); \
        (__typeof__(&(name)))atomic_load_explicit(&found, memory_order_relaxed); \
    })

void g_mutex_lock(GMutex *mutex) {
    GLIB(g_mutex_lock)(mutex);
    __tsan_acquire(mutex);
}

gboolean g_mutex_trylock(GMutex *mutex) {
    gboolean is_locked = GLIB(g_mutex_trylock)(mutex);
    if (is_locked)
        __tsan_acquire(mutex);
    return is_locked;
}

void g_mutex_unlock(GMutex *mutex) {
    __tsan_release(mutex);
    GLIB(g_mutex_unlock)(mutex);
}

void g_cond_wait(GCond *cond, GMutex *mutex) {
    __tsan_release(mutex);
    GLIB(g_cond_wait)(cond, mutex);
    __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end_time) {
    __tsan_release(mutex);
    gboolean is_signalled = GLIB(g_cond_wait_until)(cond, mutex, end_time);
    __tsan_acquire(mutex);
    return is_signalled;
}

gboolean(g_once_init_enter)(volatile void *location) {
    gboolean is_first = GLIB(g_once_init_enter)(location);
    __tsan_acquire((void *)location);
    return is_first;
}

void(g_once_init_leave)(volatile void *location, gsize result) {
    __tsan_release((void *)location);
    GLIB(g_once_init_leave)(location, result);
}

typedef struct {
    GOnce *once;
    GThreadFunc function;
    void *data;
} OnceCall;

static void *run_once(void *data) {
    OnceCall *call = data;
    void *result = call->function(call->data);
    __tsan_release((void *)&call->once->status); /* later callers of g_once only load this */
    return result;
}

gpointer g_once_impl(GOnce *once, GThreadFunc function, gpointer data) {
    gpointer result = GLIB(g_once_impl)(once, run_once, &(OnceCall){once, function, data});
    __tsan_acquire((void *)&once->status);
    return result;
}

static _Thread_local GDestroyNotify clear_box;

static void clear_after_other_holders(void *box) {
    __tsan_acquire(box);
    clear_box(box);
}

void g_atomic_rc_box_release_full(gpointer box, GDestroyNotify clear) {
    __tsan_release(box);
    clear_box = clear;
    GLIB(g_atomic_rc_box_release_full)(box, clear_after_other_holders);
}

// NOLINTBEGIN(readability-identifier-naming): the sanitizer's own, which its header lacks
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);
// NOLINTEND(readability-identifier-naming)

/* The queue makes and frees its links under a lock of its own. */
void g_async_queue_push(GAsyncQueue *queue, gpointer data) {
    __tsan_release(queue);
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    GLIB(g_async_queue_push)(queue, data);
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

gpointer g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout) {
    gpointer data = GLIB(g_async_queue_timeout_pop)(queue, timeout);
    __tsan_acquire(queue);
    return data;
}

void g_async_queue_unref(GAsyncQueue *queue) {
    __tsan_acquire(queue);
    GLIB(g_async_queue_unref)(queue);
}

/* The first GError makes a lock of GLib's own, by atomics that the sanitizer cannot see either. */
__attribute__((constructor)) static void make_first_error(void) {
    g_error_free(g_error_new_literal(G_FILE_ERROR, 0, ""));
}
