/* A short list of tables is read whole, and kept. Of a long one, which some engines are slow to give, only
 * the tables that are asked for are read. */
#include "catalog/row_counts.h"

#include "catalog/visibility.h"

#define MOST_TABLES_RELISTED 1000

struct RowCounts {
    Source *source;
    gint64 since;
    const Access *access;
    Rows *of_all;            /* may be NULL */
    GHashTable *by_snapshot; /* of Rows */
};

RowCounts *row_counts_new(Source *source, gint64 since, const Access *access) {
    RowCounts *counts = g_new(RowCounts, 1);
    *counts = (RowCounts){.source = source,
                          .since = since,
                          .access = access,
                          .by_snapshot = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)rows_free)};
    return counts;
}

void row_counts_free(RowCounts *counts) {
    rows_free(counts->of_all);
    g_hash_table_unref(counts->by_snapshot);
    g_free(counts);
}

static size_t listed_count(const SchemaSnapshot *snapshot) {
    return rows_count(snapshot->tables) + rows_count(snapshot->parts);
}

static bool is_stale(const RowCounts *counts, const SchemaSnapshot *snapshot) {
    return snapshot->read_time < counts->since;
}

/* Beside the databases that a source has chosen, or that a survey has left out, there may be many more. */
static bool is_small(const RowCounts *counts, const SchemaSurvey *survey) {
    size_t total = 0;
    for (guint i = 0; i < survey->snapshots->len; i++)
        total += listed_count(survey->snapshots->pdata[i]);
    return total <= MOST_TABLES_RELISTED && !survey->late->len && !survey->failure &&
           !source_setting(counts->source)->databases;
}

void row_counts_foresee(RowCounts *counts, const SchemaSurvey *whole_source, const SchemaTable *tables,
                        size_t count) {
    g_autoptr(GHashTable) stale = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        const SchemaSnapshot *snapshot = tables[i].snapshot;
        if (is_stale(counts, snapshot) && !snapshot->has_only_names && !snapshot->is_outline)
            g_hash_table_add(stale, (void *)snapshot);
    }
    if (g_hash_table_size(stale) > 1 && is_small(counts, whole_source))
        counts->of_all = visibility_ask(counts->source, CATALOG_TABLES, NULL, NULL, counts->access, NULL);
}

/* `database` is NULL for a listing of one. */
static bool find_row(const Rows *listing, const char *database, const char *table, size_t *row) {
    for (*row = 0; *row < rows_count(listing); ++*row)
        if (g_strcmp0(rows_text(listing, *row, TABLES_NAME), table) == 0 &&
            (!database || g_strcmp0(rows_text(listing, *row, TABLES_DATABASE), database) == 0))
            return true;
    return false;
}

bool row_counts_find(RowCounts *counts, SchemaTable table, const Rows **listing, size_t *row,
                     GError **error) {
    const SchemaSnapshot *snapshot = table.snapshot;
    const char *name = schema_table_name(table);
    if (!is_stale(counts, snapshot)) {
        *listing = snapshot->tables;
        *row = table.row;
        return true;
    }
    *listing = counts->of_all;
    if (*listing && find_row(*listing, snapshot->database, name, row))
        return true;
    bool is_short = listed_count(snapshot) <= MOST_TABLES_RELISTED;
    Rows *own = is_short ? g_hash_table_lookup(counts->by_snapshot, snapshot) : NULL;
    if (!own) {
        own = visibility_ask(counts->source, CATALOG_TABLES, snapshot->database, is_short ? NULL : name,
                             counts->access, error);
        if (!own)
            return false;
        g_hash_table_insert(counts->by_snapshot, (void *)snapshot, own);
    }
    *listing = own;
    find_row(own, NULL, name, row);
    return true;
}
