/* serial URL SQL FILE: exports, and prints four figures of CPU time: the whole process's, the ordered
 * commits' (with writing), that under locks, and what the tasks that commits share out would take on 8 cores.
 * The linker sends the library's calls of the wrapped functions here. */
#include "base/workers.h"
#include "export/export.h"

#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#define CORES 8
#define CLOCK_TRIALS 100

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
#define WRAPPED(name, ...) \
    void __real_##name(__VA_ARGS__); \
    void __wrap_##name(__VA_ARGS__); \
    void __wrap_##name(__VA_ARGS__)

static const Format *format;
static atomic_llong committing, locked, awaited; /* nanoseconds */
static long long clock_cost;
static _Thread_local long long shared_out, locked_at;
static _Thread_local int locks_held;

static long long read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Reading a thread's clock is a system call, which takes longer than most locks are held. */
static long long measure_clock_cost(void) {
    long long least = LLONG_MAX;
    for (int i = 0; i < CLOCK_TRIALS; i++) {
        long long start = read_clock(CLOCK_THREAD_CPUTIME_ID);
        long long taken = read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
        least = MIN(least, taken);
    }
    return least;
}

static void note_lock(int change) {
    if (locks_held == 0)
        locked_at = read_clock(CLOCK_THREAD_CPUTIME_ID);
    locks_held += change;
    if (locks_held == 0)
        locked += read_clock(CLOCK_THREAD_CPUTIME_ID) - locked_at - clock_cost;
}

WRAPPED(g_mutex_lock, GMutex *mutex) {
    __real_g_mutex_lock(mutex);
    note_lock(1);
}

WRAPPED(g_mutex_unlock, GMutex *mutex) {
    note_lock(-1);
    __real_g_mutex_unlock(mutex);
}

WRAPPED(g_cond_wait, GCond *condition, GMutex *mutex) {
    note_lock(-1);
    __real_g_cond_wait(condition, mutex);
    note_lock(1);
}

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

/* These two take the place of base/workers.c, to play a machine with more cores. */
unsigned workers_count(void) {
    return CORES;
}

/* Each task goes to the lane that would be free first, and the set takes as long as the busiest lane. */
void workers_for_each(size_t count, WorkerTask *task, void *data) {
    long long lanes[WORKERS_LANES] = {0}, busiest = 0;
    for (size_t i = 0; i < count; i++) {
        size_t lane = 0;
        for (size_t other = 1; other < WORKERS_LANES; other++)
            lane = lanes[other] < lanes[lane] ? other : lane;
        long long start = read_clock(CLOCK_THREAD_CPUTIME_ID);
        task(data, i, lane);
        long long taken = read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
        shared_out += taken;
        lanes[lane] += taken;
        busiest = MAX(busiest, lanes[lane]);
    }
    awaited += busiest;
}

static bool timed_commit(Writer *writer, Piece *piece, GError **error) {
    long long start = read_clock(CLOCK_THREAD_CPUTIME_ID) - shared_out;
    locks_held++; /* so that the locks within a commit are not counted twice */
    bool is_committed = format->commit(writer, piece, error);
    locks_held--;
    committing += read_clock(CLOCK_THREAD_CPUTIME_ID) - shared_out - start;
    return is_committed;
}

int main(int count, char **arguments) {
    g_assert(count == 4);
    g_autoptr(GError) error = NULL;
    clock_cost = measure_clock_cost();
    cancel_set_up(NULL);
    g_auto(Access) access = access_begin(NULL, NULL);
    SourceSetting setting = {"bench", .url = arguments[1]};
    g_autoptr(Source) source = source_new(&setting, (ConnectionBudget){.max_connections = 8}, &error);
    ExportRequest request = {source,
                             {.text = arguments[2], .length = strlen(arguments[2])},
                             .group_rows = 100000,
                             .path = arguments[3],
                             .access = &access};
    format = source ? format_choose(request.path, NULL, NULL, &request.compression, &error) : NULL;
    Format timed = format ? *format : (Format){0};
    timed.commit = timed_commit;
    request.format = &timed;
    g_autoptr(ExportResult) result = format ? export_run(&request, &error) : NULL;
    if (error)
        g_printerr("%s\n", error->message);
    else
        printf("%f %f %f %f\n", (double)read_clock(CLOCK_PROCESS_CPUTIME_ID) / 1e9, (double)committing / 1e9,
               (double)locked / 1e9, (double)awaited / 1e9);
    return error != NULL;
}
