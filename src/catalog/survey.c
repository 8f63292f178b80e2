/* Takes what it can from the cache, then reads the other databases: all at once where the engine can do that,
 * and otherwise one by one until the time is up. What has been read stays cached, so a later survey gets
 * further. */
#include "catalog/survey.h"

#include "catalog/fuzzy.h"
#include "catalog/visibility.h"

#define LAST_START_SECONDS 3 /* after this no further database is begun, */
#define LEAST_BEGUN 5        /* once this many have been */
#define READING_SECONDS 10
#define TOO_SLOW "Reading the catalog took too long."
#define MOST_READ_SINGLY 2
/* Of a source's `databases`, beside which there may be many more, or where reading all gives
 * only outlines. */
#define MOST_CHOSEN_READ_SINGLY 20
#define MOST_NAMED 20

typedef struct {
    const char *name;
    const char *version; /* NULL if it is not known */
    bool is_ordinary;    /* a question about all databases covers it */
    SchemaSnapshot *snapshot;
} Surveyed;

typedef struct {
    SchemaCache *cache;
    Source *source;
    const Access *access;
    bool wants_only_names;
    GArray *places;
    SchemaSurvey *survey;
} Surveyor;

static Surveyed *place_at(const Surveyor *surveyor, guint index) {
    return &g_array_index(surveyor->places, Surveyed, index);
}

static void clear_place(void *data) {
    g_clear_pointer(&((Surveyed *)data)->snapshot, snapshot_unref);
}

/* A failure that concerns the whole source ends the survey. Any other only leaves a gap. */
static bool may_go_on(const Surveyor *surveyor, const GError *failure, GError **error) {
    if (!cancel_check(surveyor->access->cancel, error))
        return false;
    if (!error_is(failure, ERROR_CONNECTION) && !error_is(failure, ERROR_AUTHENTICATION) &&
        !error_is(failure, ERROR_TLS))
        return true;
    g_propagate_error(error, g_error_copy(failure));
    return false;
}

/* `databases` is an answer to CATALOG_DATABASES, or NULL. */
static void add_places(const Surveyor *surveyor, const GPtrArray *path, const Rows *databases) {
    for (guint i = 0; i < path->len; i++)
        g_array_append_val(surveyor->places, ((Surveyed){.name = path->pdata[i]}));
    bool is_chosen = source_setting(surveyor->source)->databases != NULL;
    for (size_t row = 0; databases && row < rows_count(databases); row++) {
        Surveyed place = {.name = rows_text(databases, row, DATABASES_NAME),
                          .is_ordinary = !rows_flag(databases, row, DATABASES_IS_SYSTEM)};
        guint index = 0;
        if (!place.name)
            continue;
        if (g_ptr_array_find_with_equal_func((GPtrArray *)path, place.name, g_str_equal, &index))
            *place_at(surveyor, index) = place;
        else if (place.is_ordinary || is_chosen)
            g_array_append_val(surveyor->places, place);
    }
}

static bool give_up(const Surveyor *surveyor, CatalogQuestion question, const GError *failure,
                    GError **error) {
    if (!may_go_on(surveyor, failure, error))
        return false;
    schema_cache_shun(surveyor->cache, question);
    return true;
}

/* Beside the one database that a source has chosen, there may be many whose versions are slow to read. */
static bool read_versions(const Surveyor *surveyor, Rows **versions, GError **error) {
    GStrv chosen = source_setting(surveyor->source)->databases;
    if (surveyor->wants_only_names || (chosen && g_strv_length(chosen) < 2) ||
        schema_cache_is_shunned(surveyor->cache, CATALOG_VERSION))
        return true;
    g_auto(Access) deadline = access_within(surveyor->access, READING_SECONDS, TOO_SLOW);
    g_autoptr(GError) failure = NULL;
    *versions = visibility_ask(surveyor->source, CATALOG_VERSION, NULL, NULL, &deadline, &failure);
    return *versions || give_up(surveyor, CATALOG_VERSION, failure, error);
}

/* The places borrow from `versions`. */
static void find_cached(const Surveyor *surveyor, const Rows *versions) {
    g_autoptr(GHashTable) by_database = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t row = 0; row < rows_count(versions); row++)
        g_hash_table_insert(by_database, (void *)(rows_text(versions, row, VERSION_DATABASE) ?: ""),
                            (void *)rows_text(versions, row, VERSION_TEXT));
    /* A database that has no row of its own, and none for all, is empty. */
    const char *usual = g_hash_table_lookup(by_database, "") ?: "empty";
    for (guint i = 0; rows_count(versions) && i < surveyor->places->len; i++) {
        Surveyed *place = place_at(surveyor, i);
        if (place->is_ordinary)
            place->version = g_hash_table_lookup(by_database, place->name) ?: usual;
        place->snapshot = schema_cache_find(surveyor->cache, place->name, place->version);
    }
}

static bool read_at_once(const Surveyor *surveyor, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < surveyor->places->len; i++)
        if (place_at(surveyor, i)->is_ordinary && !place_at(surveyor, i)->snapshot)
            g_ptr_array_add(names, (void *)place_at(surveyor, i)->name);
    bool is_better_singly =
        source_setting(surveyor->source)->databases || source_has_slow_keys(surveyor->source);
    if (names->len <= (is_better_singly ? MOST_CHOSEN_READ_SINGLY : MOST_READ_SINGLY) ||
        schema_cache_is_shunned(surveyor->cache, CATALOG_TABLES))
        return true;
    g_auto(Access) deadline = access_within(surveyor->access, READING_SECONDS, TOO_SLOW);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GPtrArray) snapshots =
        snapshot_read_several(surveyor->source, names, surveyor->wants_only_names, &deadline, &failure);
    if (!snapshots)
        return give_up(surveyor, CATALOG_TABLES, failure, error);
    for (guint i = 0, next = 0; i < surveyor->places->len; i++) {
        Surveyed *place = place_at(surveyor, i);
        if (place->is_ordinary && !place->snapshot) {
            place->snapshot = snapshot_ref(snapshots->pdata[next++]);
            schema_cache_keep(surveyor->cache, place->snapshot, place->version);
        }
    }
    return true;
}

static SchemaSnapshot *read_place(const Surveyor *surveyor, const Surveyed *place, const Access *access,
                                  GError **error) {
    if (!surveyor->wants_only_names)
        return schema_cache_read(surveyor->cache, place->name, place->version, access, error);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, (void *)place->name);
    g_autoptr(GPtrArray) snapshots = snapshot_read_several(surveyor->source, names, true, access, error);
    return snapshots ? snapshot_ref(snapshots->pdata[0]) : NULL;
}

static bool read_one_by_one(const Surveyor *surveyor, GError **error) {
    SchemaSurvey *survey = surveyor->survey;
    double seconds = cancel_share_of_time(surveyor->access->cancel, 2.0 / 3, READING_SECONDS);
    g_auto(Access) deadline = access_within(surveyor->access, seconds, TOO_SLOW);
    gint64 last_start = g_get_monotonic_time() + LAST_START_SECONDS * G_TIME_SPAN_SECOND;
    for (guint i = 0, begun = 0; i < surveyor->places->len; i++) {
        Surveyed *place = place_at(surveyor, i);
        g_autoptr(GError) failure = NULL;
        if (!place->snapshot && (begun++ < LEAST_BEGUN || g_get_monotonic_time() < last_start) &&
            !cancel_is_tripped(deadline.cancel))
            place->snapshot = read_place(surveyor, place, &deadline, &failure);
        if (failure && !may_go_on(surveyor, failure, error))
            return false;
        bool has_failed = failure && !cancel_is_tripped(deadline.cancel);
        if (has_failed && !survey->failure)
            survey->failure = g_steal_pointer(&failure);
        if (place->snapshot)
            g_ptr_array_add(survey->snapshots, g_steal_pointer(&place->snapshot));
        else
            g_ptr_array_add(has_failed ? survey->failed : survey->late, g_strdup(place->name));
    }
    return true;
}

static bool read_default(const Surveyor *surveyor, GError **error) {
    Surveyed *place = place_at(surveyor, 0);
    if (!place->snapshot)
        place->snapshot =
            schema_cache_read(surveyor->cache, place->name, place->version, surveyor->access, error);
    return place->snapshot != NULL;
}

static SchemaSurvey *survey_new(void) {
    SchemaSurvey *survey = g_atomic_rc_box_new(SchemaSurvey);
    *survey = (SchemaSurvey){g_ptr_array_new_with_free_func((GDestroyNotify)snapshot_unref),
                             g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free),
                             NULL, false};
    return survey;
}

SchemaSurvey *survey_take(SchemaCache *cache, const GPtrArray *path, SurveyDepth depth, const Access *access,
                          GError **error) {
    Source *source = schema_cache_source(cache);
    g_autoptr(SchemaSurvey) survey = survey_new();
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(Surveyed));
    g_array_set_clear_func(places, clear_place);
    Surveyor surveyor = {cache,  source, access, depth == SURVEY_NAMES || source_is_billed(source),
                         places, survey};
    g_autoptr(Rows) versions = NULL;
    if (!read_versions(&surveyor, &versions, error))
        return NULL;
    g_autoptr(Rows) databases = schema_cache_read_databases(
        cache, versions ? rows_text(versions, 0, VERSION_OF_LIST) : NULL, access, &survey->failure);
    if (!databases && !path->len) {
        g_propagate_error(error, g_steal_pointer(&survey->failure));
        return NULL;
    }
    if (!databases && !may_go_on(&surveyor, survey->failure, error))
        return NULL;
    add_places(&surveyor, path, databases);
    if (versions)
        find_cached(&surveyor, versions);
    bool is_read = (source_is_billed(source) || read_at_once(&surveyor, error)) &&
                   (depth != SURVEY_WHOLE || !path->len || read_default(&surveyor, error)) &&
                   read_one_by_one(&surveyor, error);
    return is_read ? g_steal_pointer(&survey) : NULL;
}

SchemaSurvey *survey_of(SchemaSnapshot *snapshot) {
    SchemaSurvey *survey = survey_new();
    g_ptr_array_add(survey->snapshots, snapshot);
    return survey;
}

SchemaSurvey *survey_take_early(Source *source, const char *database, const Access *access, GError **error) {
    GPtrArray *snapshots = snapshot_read_names(source, database, access, error);
    if (!snapshots)
        return NULL;
    SchemaSurvey *survey = survey_new();
    g_ptr_array_extend_and_steal(survey->snapshots, snapshots);
    survey->is_early = true;
    return survey;
}

static void survey_clear(void *data) {
    SchemaSurvey *survey = data;
    g_ptr_array_unref(survey->snapshots);
    g_ptr_array_unref(survey->late);
    g_ptr_array_unref(survey->failed);
    g_clear_error(&survey->failure);
}

SchemaSurvey *survey_ref(SchemaSurvey *survey) {
    return g_atomic_rc_box_acquire(survey);
}

void survey_unref(SchemaSurvey *survey) {
    g_atomic_rc_box_release_full(survey, survey_clear);
}

size_t survey_count_tables(const SchemaSurvey *survey) {
    size_t count = 0;
    for (guint i = 0; i < survey->snapshots->len; i++)
        count += rows_count(((const SchemaSnapshot *)survey->snapshots->pdata[i])->tables);
    return count;
}

void survey_append_gaps(GString *out, const SchemaSurvey *survey) {
    if (survey->is_early)
        g_string_append(out,
                        " Only the tables' names were searched. Columns, comments and join paths are still "
                        "being read: search again for them.");
    if (survey->late->len) {
        fuzzy_append_list(g_string_append(out, " Not searched, for lack of time: "), survey->late,
                          MOST_NAMED);
        g_string_append(out, ". Give one as `database`, or try again.");
    }
    if (survey->failure) {
        g_string_append(out, survey->failed->len ? " Not searched: " : " Not searched: the other databases");
        fuzzy_append_list(out, survey->failed, MOST_NAMED);
        g_string_append_printf(out, " (%.*s).", (int)strcspn(survey->failure->message, "\n"),
                               survey->failure->message);
    }
}
