/* Runs sets of tasks on shared threads, which start when first needed and stay until the process ends. */
#include "base/workers.h"

#include "base/thread.h"

#include <stdatomic.h>

typedef struct {
    WorkerTask *task;
    void *data;
    size_t count, started, finished, lanes;
    GCond done;
    GList link;
} TaskSet;

static GMutex lock;
static GCond work_ready;
static GQueue sets; /* those with tasks not yet started */
static unsigned thread_count;

unsigned workers_count(void) {
    static atomic_uint count; /* the system reads a file to answer */
    if (!count)
        count = g_get_num_processors();
    return count;
}

/* Entered and left with the lock held. */
static void run_tasks(TaskSet *set) {
    for (size_t lane = set->lanes++; set->started < set->count;) {
        size_t index = set->started++;
        if (set->started == set->count)
            g_queue_unlink(&sets, &set->link);
        g_mutex_unlock(&lock);
        set->task(set->data, index, lane);
        g_mutex_lock(&lock);
        if (++set->finished == set->count)
            g_cond_signal(&set->done);
    }
}

static gpointer run_worker(G_GNUC_UNUSED gpointer data) {
    g_mutex_lock(&lock);
    for (;;) {
        if (sets.head)
            run_tasks(sets.head->data);
        else
            g_cond_wait(&work_ready, &lock);
    }
    return NULL;
}

void workers_for_each(size_t count, WorkerTask *task, void *data) {
    if (count == 0)
        return;
    TaskSet set = {.task = task, .data = data, .count = count, .link.data = &set};
    g_cond_init(&set.done);
    size_t helpers = MIN(count, MIN(workers_count(), WORKERS_LANES)) - 1; /* so no set has more lanes */
    g_mutex_lock(&lock);
    g_queue_push_tail_link(&sets, &set.link);
    for (GThread *thread; thread_count < helpers && (thread = thread_start("worker", run_worker, NULL, NULL));
         thread_count++)
        g_thread_unref(thread);
    for (size_t i = 0; i < helpers; i++)
        g_cond_signal(&work_ready);
    run_tasks(&set);
    while (set.finished < count)
        g_cond_wait(&set.done, &lock);
    g_mutex_unlock(&lock);
    g_cond_clear(&set.done);
}
