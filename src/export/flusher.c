/* Syncs an export's file in the background while the export still writes it. */
#include "export/flusher.h"

#include "base/limits.h"
#include "base/thread.h"
#include "os/file.h"

#include <errno.h>
#include <glib.h>
#include <stdbool.h>

#define STEP_BYTES (4 * MEBIBYTE)
/* This much stays in memory for the next query. More would push out what other programs have cached, and is
 * slower than writing through the same pages again. */
#define CACHED_BYTES (256 * MEBIBYTE)

struct Flusher {
    int descriptor;
    uint64_t asked_at; /* the file's size when a flush was last asked for */
    GThread *thread;
    GMutex lock;
    GCond wake;
    bool is_due, is_stopping;
    int fault;
};

Flusher *flusher_new(int descriptor) {
    Flusher *flusher = g_new0(Flusher, 1);
    flusher->descriptor = descriptor;
    g_mutex_init(&flusher->lock);
    g_cond_init(&flusher->wake);
    return flusher;
}

static bool await_turn(Flusher *flusher) {
    g_mutex_lock(&flusher->lock);
    while (!flusher->is_due && !flusher->is_stopping)
        g_cond_wait(&flusher->wake, &flusher->lock);
    flusher->is_due = false;
    bool goes_on = !flusher->is_stopping;
    g_mutex_unlock(&flusher->lock);
    return goes_on;
}

static gpointer run(gpointer data) {
    Flusher *flusher = data;
    while (!flusher->fault && await_turn(flusher)) {
        flusher->fault = os_file_sync(flusher->descriptor) ? 0 : errno;
        os_file_uncache(flusher->descriptor, CACHED_BYTES);
    }
    return NULL;
}

static void raise_flag(Flusher *flusher, bool *flag) {
    g_mutex_lock(&flusher->lock);
    *flag = true;
    g_cond_signal(&flusher->wake);
    g_mutex_unlock(&flusher->lock);
}

void flusher_note_size(Flusher *flusher, uint64_t size) {
    if (size - flusher->asked_at < STEP_BYTES)
        return;
    flusher->asked_at = size;
    raise_flag(flusher, &flusher->is_due);
    if (!flusher->thread) /* without one, the file is flushed once, at its end */
        flusher->thread = thread_start("flusher", run, flusher, NULL);
}

int flusher_stop(Flusher *flusher) {
    if (!flusher)
        return 0;
    raise_flag(flusher, &flusher->is_stopping);
    if (flusher->thread)
        g_thread_join(flusher->thread);
    int fault = flusher->fault;
    g_cond_clear(&flusher->wake);
    g_mutex_clear(&flusher->lock);
    g_free(flusher);
    return fault;
}
