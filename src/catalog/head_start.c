/* Counts the tables of each scope, which is a database or the whole source, when it is first searched. A
 * large one is then read on a thread, for which the search waits only so long. */
#include "catalog/head_start.h"

#include "base/thread.h"

#define FEW_TABLES 2000
#define PATIENCE (800 * G_TIME_SPAN_MILLISECOND)

typedef enum {
    SCOPE_NEW,
    SCOPE_SMALL,
    SCOPE_LARGE,
    SCOPE_PROMISED, /* its last search gave only names, so the next gives all */
} ScopeState;

struct HeadStart {
    Source *source;
    SurveyReader *read;
    void *data;
    Cancel *cancel;
    GMutex reading; /* held by the thread while it reads */
    GMutex lock;    /* guards the rest */
    GHashTable *states;
    GThread *thread;
    bool is_busy;
};

typedef struct {
    HeadStart *start;
    char *database, *caller;
    double seconds;     /* 0 is no limit */
    GAsyncQueue *reply; /* takes one SurveyOutcome, which nobody may be waiting for */
} BackgroundSurvey;

typedef struct {
    SchemaSurvey *survey;
    GError *failure;
} SurveyOutcome;

static void outcome_free(SurveyOutcome *outcome) {
    g_clear_pointer(&outcome->survey, survey_unref);
    g_clear_error(&outcome->failure);
    g_free(outcome);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SurveyOutcome, outcome_free)

static void background_free(BackgroundSurvey *background) {
    g_async_queue_unref(background->reply);
    g_free(background->database);
    g_free(background->caller);
    g_free(background);
}

HeadStart *head_start_new(Source *source, SurveyReader *read, void *data) {
    HeadStart *start = g_new(HeadStart, 1);
    *start = (HeadStart){.source = source,
                         .read = read,
                         .data = data,
                         .cancel = cancel_new(NULL),
                         .states = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_mutex_init(&start->reading);
    g_mutex_init(&start->lock);
    return start;
}

void head_start_free(HeadStart *start) {
    cancel_trip(start->cancel, ERROR_CANCELLED, "The server is stopping.");
    g_clear_pointer(&start->thread, g_thread_join);
    cancel_unref(start->cancel);
    g_hash_table_unref(start->states);
    g_mutex_clear(&start->reading);
    g_mutex_clear(&start->lock);
    g_free(start);
}

static ScopeState state_of(HeadStart *start, const char *database) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&start->lock);
    return (ScopeState)GPOINTER_TO_INT(g_hash_table_lookup(start->states, database ?: ""));
}

static void set_state(HeadStart *start, const char *database, ScopeState state) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&start->lock);
    g_hash_table_insert(start->states, g_strdup(database ?: ""), GINT_TO_POINTER(state));
}

static void *run(void *data) {
    BackgroundSurvey *background = data;
    HeadStart *start = background->start;
    Access access = access_begin(background->caller, start->cancel);
    if (background->seconds > 0)
        cancel_after(access.cancel, background->seconds, "Reading the catalog took too long.");
    SurveyOutcome *outcome = g_new0(SurveyOutcome, 1);
    g_mutex_lock(&start->reading);
    outcome->survey = start->read(start->data, background->database, &access, &outcome->failure);
    g_mutex_unlock(&start->reading);
    access_clear(&access);
    g_mutex_lock(&start->lock);
    start->is_busy = false;
    g_mutex_unlock(&start->lock);
    g_async_queue_push(background->reply, outcome);
    background_free(background);
    return NULL;
}

/* Gives the queue for the outcome, or NULL if another reading is under way or no thread can be had. */
static GAsyncQueue *begin_reading(HeadStart *start, const char *database, const Access *access) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&start->lock);
    if (start->is_busy)
        return NULL;
    g_clear_pointer(&start->thread, g_thread_join);
    g_autoptr(GAsyncQueue) reply = g_async_queue_new_full((GDestroyNotify)outcome_free);
    BackgroundSurvey *background = g_new(BackgroundSurvey, 1);
    *background = (BackgroundSurvey){start, g_strdup(database), g_strdup(access->caller),
                                     cancel_seconds_left(access->cancel), g_async_queue_ref(reply)};
    start->thread = thread_start("catalog", run, background, NULL);
    start->is_busy = start->thread != NULL;
    if (!start->thread)
        background_free(background);
    return start->thread ? g_steal_pointer(&reply) : NULL;
}

static SchemaSurvey *wait_and_read(HeadStart *start, const char *database, const Access *access,
                                   GError **error) {
    if (!cancel_lock(access->cancel, &start->reading, error))
        return NULL;
    g_mutex_unlock(&start->reading);
    set_state(start, database, SCOPE_LARGE);
    return start->read(start->data, database, access, error);
}

SchemaSurvey *head_start_survey(HeadStart *start, const char *database, const Access *access,
                                GError **error) {
    gint64 end = g_get_monotonic_time() + PATIENCE;
    /* Under rules, to judge the names is to read the tables. */
    bool may_gain = source_has_slow_keys(start->source) && !source_rules(start->source);
    ScopeState state = may_gain ? state_of(start, database) : SCOPE_SMALL;
    g_autoptr(SchemaSurvey) early = NULL;
    if (state == SCOPE_NEW) {
        Dialect dialect; /* a server that is down is to be tried only once */
        if (!source_dialect(start->source, access, &dialect, error))
            return NULL;
        early = survey_take_early(start->source, database, access, NULL);
        size_t count = early ? survey_count_tables(early) : 0;
        state = count > FEW_TABLES ? SCOPE_LARGE : SCOPE_SMALL;
        if (count || !database) /* it may not exist */
            set_state(start, database, state);
    }
    if (state == SCOPE_SMALL)
        return start->read(start->data, database, access, error);
    g_autoptr(GAsyncQueue) reply = state == SCOPE_LARGE ? begin_reading(start, database, access) : NULL;
    if (!reply)
        return wait_and_read(start, database, access, error);
    g_autoptr(SurveyOutcome) outcome =
        g_async_queue_timeout_pop(reply, (guint64)MAX(end - g_get_monotonic_time(), 0));
    if (!outcome) {
        early = early ?: survey_take_early(start->source, database, access, NULL);
        if (!early || !survey_count_tables(early)) /* tables and grants may have gone since the count */
            return wait_and_read(start, database, access, error);
        set_state(start, database, SCOPE_PROMISED);
        return g_steal_pointer(&early);
    }
    if (outcome->failure)
        g_propagate_error(error, g_steal_pointer(&outcome->failure));
    return g_steal_pointer(&outcome->survey);
}
