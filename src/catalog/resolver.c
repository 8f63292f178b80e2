/* Finds databases and tables by the names that callers give. */
#include "catalog/resolver.h"

#include "catalog/fuzzy.h"
#include "catalog/head_start.h"
#include "catalog/visibility.h"
#include "sql/generate/quote.h"

#define PATH_LIFE (10 * G_TIME_SPAN_SECOND) /* a schema on the path may be created or dropped */
#define SEARCH_SECONDS 2
#define SLOW_SURVEY (300 * G_TIME_SPAN_MILLISECOND)
#define SLOW_SURVEY_LIFE G_TIME_SPAN_MINUTE

struct Resolver {
    Source *source;
    SchemaCache *cache;
    HeadStart *head_start;
    GMutex lock;         /* guards the rest */
    GStringChunk *names; /* of the databases that have been on the path, or the default */
    GPtrArray *path;     /* replaced, never changed */
    gint64 path_expiry;
    SchemaSurvey *slow_survey;
    gint64 slow_survey_expiry;
};

static SchemaSurvey *read_for_search(void *resolver, const char *database, const Access *access,
                                     GError **error) {
    if (!database)
        return resolver_survey(resolver, SURVEY_WHOLE, access, error);
    SchemaSnapshot *snapshot = resolver_snapshot(resolver, database, access, error);
    return snapshot ? survey_of(snapshot) : NULL;
}

Resolver *resolver_new(Source *source) {
    Resolver *resolver = g_new0(Resolver, 1);
    resolver->source = source;
    resolver->cache = schema_cache_new(source);
    resolver->head_start = head_start_new(source, read_for_search, resolver);
    g_mutex_init(&resolver->lock);
    resolver->names = g_string_chunk_new(64);
    resolver->path = g_ptr_array_new();
    return resolver;
}

void resolver_free(Resolver *resolver) {
    head_start_free(resolver->head_start);
    g_clear_pointer(&resolver->slow_survey, survey_unref);
    schema_cache_free(resolver->cache);
    source_free(resolver->source);
    g_mutex_clear(&resolver->lock);
    g_string_chunk_free(resolver->names);
    g_ptr_array_unref(resolver->path);
    g_free(resolver);
}

Source *resolver_source(const Resolver *resolver) {
    return resolver->source;
}

const char *resolver_name(const Resolver *resolver) {
    return source_name(resolver->source);
}

Rows *resolver_ask(Resolver *resolver, CatalogQuestion question, const char *database, const char *table,
                   const Access *access, GError **error) {
    return visibility_ask(resolver->source, question, database, table, access, error);
}

void catalog_entry_clear(CatalogEntry *found) {
    g_clear_pointer(&found->database, g_free);
    g_clear_pointer(&found->table, g_free);
    g_clear_pointer(&found->rows, rows_free);
}

static const char *keep_name(Resolver *resolver, const char *name) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&resolver->lock);
    return g_string_chunk_insert_const(resolver->names, name);
}

static GPtrArray *kept_path(Resolver *resolver) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&resolver->lock);
    return g_get_monotonic_time() < resolver->path_expiry ? g_ptr_array_ref(resolver->path) : NULL;
}

GPtrArray *resolver_search_path(Resolver *resolver, const Access *access, GError **error) {
    GPtrArray *path = kept_path(resolver);
    g_autoptr(Rows) answer =
        path ? NULL : resolver_ask(resolver, CATALOG_DEFAULT_DATABASE, NULL, NULL, access, error);
    if (!answer)
        return path;
    path = g_ptr_array_new();
    for (size_t row = 0; row < rows_count(answer); row++) {
        const char *name = rows_text(answer, row, 0) ? keep_name(resolver, rows_text(answer, row, 0)) : NULL;
        if (name && !g_ptr_array_find(path, name, NULL))
            g_ptr_array_add(path, (void *)name);
    }
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&resolver->lock);
    g_ptr_array_unref(resolver->path);
    resolver->path = g_ptr_array_ref(path);
    resolver->path_expiry = g_get_monotonic_time() + PATH_LIFE;
    return path;
}

const char *resolver_bare_database(Resolver *resolver, const Access *access) {
    g_autoptr(GPtrArray) path = resolver_search_path(resolver, access, NULL);
    return path && path->len ? path->pdata[0] : NULL;
}

static const char *choose_default(Resolver *resolver, const Access *access, GError **error) {
    g_autoptr(Rows) databases = resolver_ask(resolver, CATALOG_DATABASES, NULL, NULL, access, error);
    if (!databases)
        return NULL;
    g_autoptr(GPtrArray) names = rows_column(databases, DATABASES_NAME);
    GStrv chosen = source_setting(resolver->source)->databases;
    if (chosen && names->len)
        return keep_name(resolver, fuzzy_find(chosen[0], names) ?: names->pdata[0]);
    g_autoptr(GString) message =
        g_string_new(chosen ? "The login sees none of this source's `databases`."
                            : "The connection has no default database, so name one.");
    fuzzy_append_advice(message, "", names, "Databases");
    g_set_error_literal(error, ROWTAP_ERROR, ERROR_INVALID, message->str);
    return NULL;
}

/* The first on the path, or else of the source's `databases`. Fails with ERROR_INVALID if there is none. */
static const char *default_database(Resolver *resolver, const Access *access, GError **error) {
    g_autoptr(GPtrArray) path = resolver_search_path(resolver, access, error);
    if (!path)
        return NULL;
    return path->len ? path->pdata[0] : choose_default(resolver, access, error);
}

SchemaSurvey *resolver_survey(Resolver *resolver, SurveyDepth depth, const Access *access, GError **error) {
    g_autoptr(GPtrArray) path = resolver_search_path(resolver, access, error);
    return path ? survey_take(resolver->cache, path, depth, access, error) : NULL;
}

static SchemaSurvey *kept_survey(Resolver *resolver) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&resolver->lock);
    return g_get_monotonic_time() < resolver->slow_survey_expiry ? survey_ref(resolver->slow_survey) : NULL;
}

static bool is_read_afresh_each_time(const SchemaSurvey *survey) {
    for (guint i = 0; i < survey->snapshots->len; i++)
        if (((const SchemaSnapshot *)survey->snapshots->pdata[i])->version)
            return false;
    return survey->snapshots->len > 0;
}

SchemaSurvey *resolver_survey_aside(Resolver *resolver, const Access *access, GError **error) {
    SchemaSurvey *survey = kept_survey(resolver);
    if (survey)
        return survey;
    gint64 began = g_get_monotonic_time();
    survey = resolver_survey(resolver, SURVEY_FREE, access, error);
    gint64 now = g_get_monotonic_time();
    if (survey && !survey->failure && now - began >= SLOW_SURVEY && is_read_afresh_each_time(survey)) {
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&resolver->lock);
        g_clear_pointer(&resolver->slow_survey, survey_unref);
        resolver->slow_survey = survey_ref(survey);
        resolver->slow_survey_expiry = now + SLOW_SURVEY_LIFE;
    }
    return survey;
}

SchemaSurvey *resolver_survey_for_search(Resolver *resolver, const char *database, bool may_be_early,
                                         const Access *access, GError **error) {
    return may_be_early ? head_start_survey(resolver->head_start, database, access, error)
                        : read_for_search(resolver, database, access, error);
}

/* Some engines answer a question about a missing name with no rows, and others fail it. */
static bool may_mean_missing(const GError *error) {
    return !error || error_is(error, ERROR_QUERY) || error_is(error, ERROR_UNKNOWN_TABLE) ||
           error_is(error, ERROR_INVALID);
}

/* A name is called missing only if the engine said so, or found nothing. Any other `failure` of the question
 * is passed on, since the name may exist all the same: a login can be denied what no list shows it. */
static bool is_missing(const GError *failure) {
    return !failure || error_is(failure, ERROR_UNKNOWN_TABLE);
}

static bool pass_on(const GError *failure, const GString *advice, GError **error) {
    g_set_error(error, failure->domain, failure->code, "%s%s%s", failure->message, advice->len ? "\n" : "",
                advice->str + (advice->len > 0));
    return false;
}

/* Where databases are `catalog.schema`, a bare schema lies in the default's catalog. */
static const char *match_database(Resolver *resolver, const char *name, const GPtrArray *names,
                                  const Access *access) {
    const char *match = fuzzy_find(name, names);
    const char *usual = match ? NULL : default_database(resolver, access, NULL);
    const char *dot = usual ? strchr(usual, '.') : NULL;
    if (!dot)
        return match;
    g_autofree char *qualified = g_strdup_printf("%.*s.%s", (int)(dot - usual), usual, name);
    return fuzzy_find(qualified, names);
}

/* Tells an empty database from a missing or misspelt one. */
static bool settle_database(Resolver *resolver, CatalogEntry *found, GError *failure, const Access *access,
                            GError **error) {
    g_autoptr(Rows) databases = resolver_ask(resolver, CATALOG_DATABASES, NULL, NULL, access, error);
    if (!databases)
        return false;
    g_autoptr(GPtrArray) names = rows_column(databases, DATABASES_NAME);
    const char *match = match_database(resolver, found->database, names, access);
    if (!match) {
        g_autoptr(GString) advice = g_string_new(NULL);
        fuzzy_append_advice(advice, found->database, names, "Databases");
        if (!is_missing(failure))
            return pass_on(failure, advice, error);
        return error_set(error, ERROR_UNKNOWN_TABLE, "The database `%s` does not exist%s.%s", found->database,
                         source_setting(resolver->source)->databases ? " among this source's `databases`"
                                                                     : "",
                         advice->str);
    }
    if (!g_str_equal(match, found->database)) {
        catalog_entry_clear(found);
        found->database = g_strdup(match);
        found->rows = resolver_ask(resolver, CATALOG_TABLES, match, NULL, access, error);
    } else if (failure) {
        g_propagate_error(error, g_error_copy(failure));
    }
    return found->rows != NULL;
}

bool resolver_find_database(Resolver *resolver, const char *database, const Access *access,
                            CatalogEntry *found, GError **error) {
    found->database = g_strdup(database ? database : default_database(resolver, access, error));
    if (!found->database)
        return false;
    g_autoptr(GError) failure = NULL;
    found->rows = resolver_ask(resolver, CATALOG_TABLES, found->database, NULL, access, &failure);
    if (found->rows && (rows_count(found->rows) || !database))
        return true;
    if (may_mean_missing(failure))
        return settle_database(resolver, found, failure, access, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* Tables that a name may have stood for: each as the catalog has it, and as SQL must write it. */
typedef struct {
    GPtrArray *names, *spellings;
} Candidates;

static void candidates_clear(Candidates *candidates) {
    g_ptr_array_unref(candidates->names);
    g_ptr_array_unref(candidates->spellings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Candidates, candidates_clear)

static void add_candidates(const Candidates *candidates, Dialect dialect, const char *qualifier,
                           const Rows *tables) {
    g_autoptr(GPtrArray) names = rows_listed_tables(tables);
    for (guint i = 0; i < names->len; i++) {
        g_ptr_array_add(candidates->names, g_strdup(names->pdata[i]));
        g_ptr_array_add(candidates->spellings, fuzzy_spell_table(dialect, qualifier, names->pdata[i]));
    }
}

/* False if the time ran out. */
static bool add_other_databases(const Candidates *candidates, Resolver *resolver, const char *database,
                                const Access *access) {
    g_auto(Access) deadline = access_within(access, SEARCH_SECONDS, "The search took too long.");
    g_autoptr(SchemaSurvey) survey = resolver_survey(resolver, SURVEY_NAMES, &deadline, NULL);
    for (guint i = 0; survey && i < survey->snapshots->len; i++) {
        const SchemaSnapshot *other = survey->snapshots->pdata[i];
        if (!g_str_equal(other->database, database))
            add_candidates(candidates, other->dialect, other->database, other->tables);
    }
    return !cancel_is_tripped(deadline.cancel);
}

void resolver_append_table_advice(Resolver *resolver, GString *out, const CatalogEntry *listing,
                                  const char *table, const Access *access) {
    Dialect dialect;
    if (!source_dialect(resolver->source, access, &dialect, NULL))
        return;
    g_auto(Candidates) all = {g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
    bool is_bare = g_strcmp0(listing->database, resolver_bare_database(resolver, access)) == 0;
    add_candidates(&all, dialect, is_bare ? NULL : listing->database, listing->rows);
    g_autoptr(GPtrArray) nearest = fuzzy_nearest(table, all.names);
    bool is_in_time = true;
    if (!nearest->len || !fuzzy_is_typo(table, nearest->pdata[0])) {
        is_in_time = add_other_databases(&all, resolver, listing->database, access);
        g_ptr_array_unref(nearest);
        nearest = fuzzy_nearest(table, all.names);
    }
    for (guint i = 0, index = 0; i < nearest->len; i++)
        if (g_ptr_array_find(all.names, nearest->pdata[i], &index))
            nearest->pdata[i] = all.spellings->pdata[index];
    if (nearest->len)
        fuzzy_append_suggestion(out, nearest);
    else
        fuzzy_append_choices(out, all.spellings, "Tables");
    if (!is_in_time)
        g_string_append(out, RESOLVER_TOO_SLOW);
}

static bool read_table(Resolver *resolver, const char *database, const char *table, const Access *access,
                       CatalogEntry *found, GError **error) {
    g_autoptr(Rows) columns = resolver_ask(resolver, CATALOG_COLUMNS, database, table, access, error);
    if (!columns)
        return false;
    const char *spelling = rows_count(columns) ? rows_text(columns, 0, COLUMNS_TABLE) : NULL;
    catalog_entry_clear(found);
    *found =
        (CatalogEntry){g_strdup(database), g_strdup(spelling ? spelling : table), g_steal_pointer(&columns)};
    return true;
}

/* Where to look for a table, in order: `database`, or else the search path. */
static GPtrArray *places_to_look(Resolver *resolver, const char *database, const Access *access) {
    GPtrArray *places = g_ptr_array_new();
    g_autoptr(GPtrArray) path = database ? NULL : resolver_search_path(resolver, access, NULL);
    if (path)
        g_ptr_array_extend(places, path, NULL, NULL);
    if (path && !path->len && source_setting(resolver->source)->databases)
        database = choose_default(resolver, access, NULL);
    if (database)
        g_ptr_array_add(places, (void *)database);
    return places;
}

/* The usual case, which needs no list of tables. */
static bool try_exact(Resolver *resolver, const char *database, const char *table, const Access *access,
                      CatalogEntry *found, GError **failure) {
    g_autoptr(GPtrArray) places = places_to_look(resolver, database, access);
    for (guint i = 0; i < places->len && is_missing(*failure); i++) {
        g_clear_error(failure);
        if (read_table(resolver, places->pdata[i], table, access, found, failure) && rows_count(found->rows))
            return true;
    }
    return false;
}

/* The table's name as a listing has it, or NULL. */
static const char *find_listed(const Rows *tables, const char *table) {
    g_autoptr(GPtrArray) names = tables ? rows_column(tables, TABLES_NAME) : NULL;
    return names ? fuzzy_find(table, names) : NULL;
}

/* `failure` is that of try_exact for the same name, if it had one. */
static bool find_in_listing(Resolver *resolver, const char *database, const char *table,
                            const GError *failure, const Access *access, CatalogEntry *found,
                            GError **error) {
    g_autoptr(GString) advice = g_string_new(NULL);
    if (!may_mean_missing(failure))
        return pass_on(failure, advice, error);
    g_auto(CatalogEntry) listing = {0};
    if (!resolver_find_database(resolver, database, access, &listing, error))
        return false;
    const char *match = find_listed(listing.rows, table);
    if (match)
        return read_table(resolver, listing.database, match, access, found, error);
    g_autoptr(GPtrArray) places = places_to_look(resolver, database, access);
    g_autoptr(GString) looked = g_string_new(listing.database);
    for (guint i = 1; i < places->len; i++) {
        g_autoptr(Rows) tables = resolver_ask(resolver, CATALOG_TABLES, places->pdata[i], NULL, access, NULL);
        match = find_listed(tables, table);
        if (match)
            return read_table(resolver, places->pdata[i], match, access, found, error);
        g_string_append_printf(looked, "` or `%s", (const char *)places->pdata[i]);
    }
    resolver_append_table_advice(resolver, advice, &listing, table, access);
    bool was_asked_there = !database || g_str_equal(database, listing.database);
    if (was_asked_there && !is_missing(failure))
        return pass_on(failure, advice, error);
    return error_set(error, ERROR_UNKNOWN_TABLE, "The table `%s` does not exist in `%s`.%s", table,
                     looked->str, advice->str);
}

bool resolver_find_table(Resolver *resolver, const char *database, const char *table, const Access *access,
                         CatalogEntry *found, GError **error) {
    Dialect dialect;
    if (!source_dialect(resolver->source, access, &dialect, error))
        return false;
    /* A name that list_tables gave is never split, though it may hold dots and quotes. */
    g_autoptr(GError) failure = NULL;
    if (try_exact(resolver, database, table, access, found, &failure))
        return true;
    g_auto(GStrv) parts = sql_split_name(dialect, table, NULL);
    if (!parts || g_str_equal(parts[0], table) || error_is(failure, ERROR_LIMIT) ||
        error_is(failure, ERROR_IO) || error_is(failure, ERROR_REFUSED))
        return find_in_listing(resolver, database, table, failure, access, found, error);
    g_clear_error(&failure);
    g_autofree char *name = g_steal_pointer(&parts[g_strv_length(parts) - 1]);
    g_autofree char *qualifier = parts[0] ? g_strjoinv(".", parts) : NULL;
    return try_exact(resolver, qualifier ? qualifier : database, name, access, found, &failure) ||
           find_in_listing(resolver, qualifier ? qualifier : database, name, failure, access, found, error);
}

SchemaSnapshot *resolver_snapshot(Resolver *resolver, const char *database, const Access *access,
                                  GError **error) {
    const char *name = database ? database : default_database(resolver, access, error);
    if (!name)
        return NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(SchemaSnapshot) snapshot = schema_cache_read(resolver->cache, name, NULL, access, &failure);
    if (snapshot && (rows_count(snapshot->tables) || !database))
        return g_steal_pointer(&snapshot);
    if (!may_mean_missing(failure)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    g_auto(CatalogEntry) found = {0};
    return resolver_find_database(resolver, database, access, &found, error)
               ? schema_cache_read(resolver->cache, found.database, NULL, access, error)
               : NULL;
}
