/* Stores snapshots by database, up to a bound on their size. */
#include "catalog/schema_cache.h"

#include "catalog/answers.h"
#include "catalog/visibility.h"

#define MOST_ROWS 2000000
#define SHUNNED_TIME (10 * G_TIME_SPAN_MINUTE)

struct SchemaCache {
    Source *source;
    GMutex lock;           /* guards the rest */
    GHashTable *snapshots; /* by their own `database` */
    size_t rows;
    Rows *databases;
    char *databases_version;
    gint64 shunned_until[CATALOG_QUESTION_COUNT];
};

SchemaCache *schema_cache_new(Source *source) {
    SchemaCache *cache = g_new0(SchemaCache, 1);
    cache->source = source;
    g_mutex_init(&cache->lock);
    cache->snapshots = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)snapshot_unref);
    return cache;
}

void schema_cache_free(SchemaCache *cache) {
    g_mutex_clear(&cache->lock);
    g_hash_table_unref(cache->snapshots);
    rows_free(cache->databases);
    g_free(cache->databases_version);
    g_free(cache);
}

Source *schema_cache_source(const SchemaCache *cache) {
    return cache->source;
}

SchemaSnapshot *schema_cache_find(SchemaCache *cache, const char *database, const char *version) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    SchemaSnapshot *snapshot = g_hash_table_lookup(cache->snapshots, database);
    return snapshot && g_strcmp0(snapshot->version, version) == 0 ? snapshot_ref(snapshot) : NULL;
}

/* An empty snapshot takes as much memory as about a hundred rows. */
static size_t weigh(const SchemaSnapshot *snapshot) {
    return snapshot ? 100 + rows_count(snapshot->tables) + rows_count(snapshot->parts) +
                          rows_count(snapshot->columns)
                    : 0;
}

void schema_cache_keep(SchemaCache *cache, SchemaSnapshot *snapshot, const char *version) {
    if (!version)
        return;
    snapshot->version = g_strdup(version);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    cache->rows -= weigh(g_hash_table_lookup(cache->snapshots, snapshot->database));
    if (cache->rows > MOST_ROWS) {
        g_hash_table_remove_all(cache->snapshots);
        cache->rows = 0;
    }
    cache->rows += weigh(snapshot);
    g_hash_table_replace(cache->snapshots, snapshot->database, snapshot_ref(snapshot));
}

SchemaSnapshot *schema_cache_read(SchemaCache *cache, const char *database, const char *version,
                                  const Access *access, GError **error) {
    g_autoptr(Rows) answer = NULL;
    if (!version) {
        answer = visibility_ask(cache->source, CATALOG_VERSION, database, NULL, access, error);
        if (!answer)
            return NULL;
        version = rows_text(answer, 0, VERSION_TEXT);
    }
    SchemaSnapshot *snapshot = schema_cache_find(cache, database, version);
    if (snapshot && !snapshot->is_outline)
        return snapshot;
    g_clear_pointer(&snapshot, snapshot_unref);
    snapshot = snapshot_read(cache->source, database, NULL, access, error);
    if (snapshot)
        schema_cache_keep(cache, snapshot, version);
    return snapshot;
}

static Rows *find_databases(SchemaCache *cache, const char *version) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    return version && g_strcmp0(version, cache->databases_version) == 0 ? rows_copy(cache->databases) : NULL;
}

Rows *schema_cache_read_databases(SchemaCache *cache, const char *version, const Access *access,
                                  GError **error) {
    Rows *databases = find_databases(cache, version);
    if (databases)
        return databases;
    databases = visibility_ask(cache->source, CATALOG_DATABASES, NULL, NULL, access, error);
    if (!databases || !version)
        return databases;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    rows_free(cache->databases);
    g_free(cache->databases_version);
    cache->databases = rows_copy(databases);
    cache->databases_version = g_strdup(version);
    return databases;
}

void schema_cache_shun(SchemaCache *cache, CatalogQuestion question) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    cache->shunned_until[question] = g_get_monotonic_time() + SHUNNED_TIME;
}

bool schema_cache_is_shunned(SchemaCache *cache, CatalogQuestion question) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    return g_get_monotonic_time() < cache->shunned_until[question];
}
