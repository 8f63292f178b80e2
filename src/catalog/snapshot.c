/* Reads a database's tables, columns and foreign keys with three catalog questions, and indexes them by
 * table. */
#include "catalog/snapshot.h"

#include "base/thread.h"
#include "catalog/answers.h"
#include "catalog/fuzzy.h"
#include "catalog/visibility.h"
#include "driver/details/details.h"

typedef struct KnownIndexes {
    GMutex lock;
    GHashTable *by_table; /* of Rows */
} KnownIndexes;

static const struct {
    CatalogQuestion question;
    size_t member, database_cell;
} questions[] = {
    {CATALOG_TABLES, offsetof(SchemaSnapshot, tables), TABLES_DATABASE},
    {CATALOG_COLUMNS, offsetof(SchemaSnapshot, columns), COLUMNS_DATABASE},
    {CATALOG_REFERENCES, offsetof(SchemaSnapshot, references), REFERENCES_DATABASE},
};

static Rows **answer_to(SchemaSnapshot *snapshot, size_t question) {
    return G_STRUCT_MEMBER_P(snapshot, questions[question].member);
}

/* An engine's collation may interleave `Orders` with `orders`, so the order of rows is not relied on. */
static GHashTable *group_by_table(const Rows *rows, size_t table_column) {
    GHashTable *groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    for (size_t row = 0; row < rows_count(rows); row++) {
        const char *table = rows_text(rows, row, table_column);
        if (!table)
            continue;
        GArray *group = g_hash_table_lookup(groups, table);
        if (!group) {
            group = g_array_new(false, false, sizeof row);
            g_hash_table_insert(groups, (void *)table, group);
        }
        g_array_append_val(group, row);
    }
    return groups;
}

static SchemaSnapshot *snapshot_new(const char *database, Dialect dialect) {
    SchemaSnapshot *snapshot = g_atomic_rc_box_new0(SchemaSnapshot);
    *snapshot = (SchemaSnapshot){.database = g_strdup(database),
                                 .dialect = dialect,
                                 .read_time = g_get_monotonic_time(),
                                 .tables = rows_new(),
                                 .columns = rows_new(),
                                 .references = rows_new(),
                                 .parts = rows_new(),
                                 .indexes = g_new(KnownIndexes, 1)};
    g_mutex_init(&snapshot->indexes->lock);
    snapshot->indexes->by_table =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)rows_free);
    return snapshot;
}

static void set_parts_aside(SchemaSnapshot *snapshot) {
    g_autofree bool *is_part = g_new0(bool, rows_count(snapshot->tables));
    for (size_t row = 0; row < rows_count(snapshot->tables); row++) {
        is_part[row] = rows_text(snapshot->tables, row, TABLES_PART_OF) != NULL;
        if (is_part[row])
            rows_add_copy(snapshot->parts, snapshot->tables, row);
    }
    rows_drop(snapshot->tables, is_part);
}

static void add_names(GHashTable *names, const Rows *tables) {
    for (size_t row = 0; row < rows_count(tables); row++)
        g_hash_table_add(names, (void *)(rows_text(tables, row, TABLES_NAME) ?: ""));
}

static bool is_among(GHashTable *names, const Rows *rows, size_t row, size_t cell) {
    return g_hash_table_contains(names, rows_text(rows, row, cell) ?: "");
}

/* Keeps the columns of the listed tables, and those of their keys that lead to a table that can be named. */
static void drop_unlisted(SchemaSnapshot *snapshot) {
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    add_names(names, snapshot->tables);
    Rows *columns = snapshot->columns, *keys = snapshot->references;
    g_autofree bool *is_dropped = g_new0(bool, MAX(rows_count(columns), rows_count(keys)));
    for (size_t row = 0; row < rows_count(columns); row++)
        is_dropped[row] = !is_among(names, columns, row, COLUMNS_TABLE);
    rows_drop(columns, is_dropped);
    for (size_t row = 0; row < rows_count(keys); row++)
        is_dropped[row] = !is_among(names, keys, row, REFERENCES_TABLE);
    add_names(names, snapshot->parts);
    for (size_t row = 0; row < rows_count(keys); row++)
        is_dropped[row] |=
            g_strcmp0(rows_text(keys, row, REFERENCES_TARGET_DATABASE), snapshot->database) == 0 &&
            !is_among(names, keys, row, REFERENCES_TARGET_TABLE);
    rows_drop(keys, is_dropped);
}

static void add_look_ups(SchemaSnapshot *snapshot) {
    snapshot->column_rows = group_by_table(snapshot->columns, COLUMNS_TABLE);
    snapshot->reference_rows = group_by_table(snapshot->references, REFERENCES_TABLE);
    snapshot->vocabulary = vocabulary_new(snapshot->columns, snapshot->dialect);
}

/* Deals an answer about all databases out to their snapshots. */
static void deal_out(const Rows *answer, size_t question, const GPtrArray *snapshots) {
    g_autoptr(GHashTable) shares = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < snapshots->len; i++) {
        SchemaSnapshot *snapshot = snapshots->pdata[i];
        g_hash_table_insert(shares, snapshot->database, *answer_to(snapshot, question));
    }
    for (size_t row = 0; row < rows_count(answer); row++) {
        Rows *share =
            g_hash_table_lookup(shares, rows_text(answer, row, questions[question].database_cell) ?: "");
        if (share)
            rows_add_copy(share, answer, row);
    }
}

/* One of `questions`, whose answer goes into the snapshots. Several can be answered at the same time. */
typedef struct {
    Source *source;
    const GPtrArray *snapshots;
    const char *table;
    const Access *access;
    size_t question;
    GError *failure;
} SnapshotQuestion;

static void *fill_in(void *data) {
    SnapshotQuestion *asked = data;
    SchemaSnapshot *only = asked->snapshots->len == 1 ? asked->snapshots->pdata[0] : NULL;
    g_autoptr(Rows) answer =
        visibility_ask(asked->source, questions[asked->question].question, only ? only->database : NULL,
                       asked->table, asked->access, &asked->failure);
    if (answer && only) {
        rows_free(*answer_to(only, asked->question));
        *answer_to(only, asked->question) = g_steal_pointer(&answer);
    } else if (answer) {
        deal_out(answer, asked->question, asked->snapshots);
    }
    return NULL;
}

/* Asks the first `count` questions. With `overlaps`, the last is asked beside the others. */
static bool fill_all_in(SnapshotQuestion asked, size_t count, bool overlaps, GError **error) {
    SnapshotQuestion last = asked;
    last.question = count - 1;
    GThread *thread = overlaps && count > 1 ? thread_start("catalog", fill_in, &last, NULL) : NULL;
    for (; asked.question < count - (thread != NULL) && !asked.failure; asked.question++)
        fill_in(&asked);
    g_clear_pointer(&thread, g_thread_join);
    if (!asked.failure && !last.failure)
        return true;
    g_propagate_error(error, asked.failure ?: g_steal_pointer(&last.failure));
    g_clear_error(&last.failure);
    return false;
}

static GPtrArray *read_snapshots(Source *source, const GPtrArray *databases, const char *table,
                                 bool wants_only_names, const Access *access, GError **error) {
    Dialect dialect;
    if (!source_dialect(source, access, &dialect, error))
        return NULL;
    g_autoptr(GPtrArray) snapshots = g_ptr_array_new_with_free_func((GDestroyNotify)snapshot_unref);
    for (guint i = 0; i < databases->len; i++)
        g_ptr_array_add(snapshots, snapshot_new(databases->pdata[i], dialect));
    bool is_outline = databases->len != 1 && source_has_slow_keys(source);
    if (!fill_all_in(
            (SnapshotQuestion){.source = source, .snapshots = snapshots, .table = table, .access = access},
            wants_only_names ? 1 : G_N_ELEMENTS(questions) - is_outline, is_outline, error))
        return NULL;
    for (guint i = 0; i < snapshots->len; i++) {
        SchemaSnapshot *snapshot = snapshots->pdata[i];
        snapshot->has_only_names = wants_only_names;
        snapshot->is_outline = is_outline;
        if (!table) {
            set_parts_aside(snapshot);
            drop_unlisted(snapshot);
        }
        add_look_ups(snapshot);
    }
    return g_steal_pointer(&snapshots);
}

SchemaSnapshot *snapshot_read(Source *source, const char *database, const char *table, const Access *access,
                              GError **error) {
    g_autoptr(GPtrArray) databases = g_ptr_array_new();
    g_ptr_array_add(databases, (void *)database);
    g_autoptr(GPtrArray) snapshots = read_snapshots(source, databases, table, false, access, error);
    return snapshots ? snapshot_ref(snapshots->pdata[0]) : NULL;
}

GPtrArray *snapshot_read_several(Source *source, const GPtrArray *databases, bool wants_only_names,
                                 const Access *access, GError **error) {
    return read_snapshots(source, databases, NULL, wants_only_names, access, error);
}

GPtrArray *snapshot_read_names(Source *source, const char *database, const Access *access, GError **error) {
    Dialect dialect;
    g_autoptr(Rows) names = source_dialect(source, access, &dialect, error)
                                ? visibility_ask(source, CATALOG_NAMES, database, NULL, access, error)
                                : NULL;
    if (!names)
        return NULL;
    GPtrArray *snapshots = g_ptr_array_new_with_free_func((GDestroyNotify)snapshot_unref);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t row = 0; row < rows_count(names); row++) {
        const char *home = rows_text(names, row, TABLES_DATABASE);
        if (home && g_hash_table_add(seen, (void *)home))
            g_ptr_array_add(snapshots, snapshot_new(home, dialect));
    }
    deal_out(names, 0, snapshots);
    for (guint i = 0; i < snapshots->len; i++) {
        ((SchemaSnapshot *)snapshots->pdata[i])->has_only_names = true;
        add_look_ups(snapshots->pdata[i]);
    }
    return snapshots;
}

SchemaSnapshot *snapshot_ref(SchemaSnapshot *snapshot) {
    return g_atomic_rc_box_acquire(snapshot);
}

static void clear(void *data) {
    SchemaSnapshot *snapshot = data;
    g_clear_pointer(&snapshot->column_rows, g_hash_table_unref);
    g_clear_pointer(&snapshot->reference_rows, g_hash_table_unref);
    g_clear_pointer(&snapshot->vocabulary, vocabulary_free);
    g_clear_pointer(&snapshot->tables, rows_free);
    g_clear_pointer(&snapshot->columns, rows_free);
    g_clear_pointer(&snapshot->references, rows_free);
    g_clear_pointer(&snapshot->parts, rows_free);
    g_mutex_clear(&snapshot->indexes->lock);
    g_hash_table_unref(snapshot->indexes->by_table);
    g_free(snapshot->indexes);
    g_free(snapshot->database);
    g_free(snapshot->version);
}

void snapshot_unref(SchemaSnapshot *snapshot) {
    g_atomic_rc_box_release_full(snapshot, clear);
}

Rows *snapshot_read_indexes(const SchemaSnapshot *snapshot, Source *source, const char *table,
                            const Access *access) {
    KnownIndexes *known = snapshot->indexes;
    g_mutex_lock(&known->lock);
    const Rows *kept = g_hash_table_lookup(known->by_table, table);
    Rows *rows = kept ? rows_copy(kept) : NULL;
    g_mutex_unlock(&known->lock);
    if (rows)
        return rows;
    rows = source_indexes(source, snapshot->database, table, access, NULL);
    if (!rows || details_have(rows, DETAIL_NOTE, NULL))
        return rows;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&known->lock);
    g_hash_table_insert(known->by_table, g_strdup(table), rows_copy(rows));
    return rows;
}

static RowNumbers look_up(GHashTable *groups, const char *table) {
    GArray *group = g_hash_table_lookup(groups, table);
    return group ? (RowNumbers){&g_array_index(group, size_t, 0), group->len} : (RowNumbers){0};
}

RowNumbers snapshot_columns(const SchemaSnapshot *snapshot, const char *table) {
    return look_up(snapshot->column_rows, table);
}

RowNumbers snapshot_references(const SchemaSnapshot *snapshot, const char *table) {
    return look_up(snapshot->reference_rows, table);
}

RowNumbers snapshot_take_key(const SchemaSnapshot *snapshot, RowNumbers *references) {
    RowNumbers key = {references->rows, 1};
    const char *constraint = rows_text(snapshot->references, key.rows[0], REFERENCES_CONSTRAINT);
    while (key.count < references->count &&
           g_strcmp0(rows_text(snapshot->references, key.rows[key.count], REFERENCES_CONSTRAINT),
                     constraint) == 0)
        key.count++;
    *references = (RowNumbers){references->rows + key.count, references->count - key.count};
    return key;
}

const char *schema_table_name(SchemaTable table) {
    return rows_text(table.snapshot->tables, table.row, TABLES_NAME) ?: "";
}

char *schema_table_spell(SchemaTable table, const char *bare_database) {
    const char *database = table.snapshot->database;
    return fuzzy_spell_table(table.snapshot->dialect,
                             g_strcmp0(database, bare_database) == 0 ? NULL : database,
                             schema_table_name(table));
}
