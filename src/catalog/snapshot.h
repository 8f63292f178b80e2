/* Holds a database's tables, columns and foreign keys as they were when they were read, and as visibility.h
 * shows them. A snapshot is counted by references, and never changes once it is shared. */
#pragma once

#include "catalog/vocabulary.h"
#include "source/source.h"

typedef struct {
    char *database;
    char *version; /* CATALOG_VERSION, if it is cached */
    Dialect dialect;
    gint64 read_time;    /* monotonic; row counts are of that moment, whatever the version says */
    bool has_only_names; /* its columns and keys were not read */
    bool is_outline;     /* it may lack all but the names, types and comments, and the columns' order */
    Rows *tables, *columns, *references;
    Rows *parts; /* the rest of CATALOG_TABLES: those that are part of another, and have no columns here */
    GHashTable *column_rows, *reference_rows; /* a table's name to a GArray of size_t */
    Vocabulary *vocabulary;                   /* of `columns` */
    struct KnownIndexes *indexes;
} SchemaSnapshot;

/* Of one table, which may be a part of another, or of all for NULL. */
SchemaSnapshot *snapshot_read(Source *source, const char *database, const char *table, const Access *access,
                              GError **error);

/* One for each of the databases, in order. Several are read with the same few questions, which fails on an
 * engine that can be asked about only one at a time. With source_has_slow_keys, they are outlines. */
GPtrArray *snapshot_read_several(Source *source, const GPtrArray *databases, bool wants_only_names,
                                 const Access *access, GError **error);

/* From CATALOG_NAMES, of one database or of all for NULL: one for each that has tables. */
GPtrArray *snapshot_read_names(Source *source, const char *database, const Access *access, GError **error);

SchemaSnapshot *snapshot_ref(SchemaSnapshot *snapshot);
void snapshot_unref(SchemaSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SchemaSnapshot, snapshot_unref)

/* A table's source_indexes, for the caller to free, or NULL. Each whole answer is asked for only once. */
Rows *snapshot_read_indexes(const SchemaSnapshot *snapshot, Source *source, const char *table,
                            const Access *access);

/* Row numbers in `columns` or `references`, in order. */
typedef struct {
    const size_t *rows;
    size_t count;
} RowNumbers;

RowNumbers snapshot_columns(const SchemaSnapshot *snapshot, const char *table);
RowNumbers snapshot_references(const SchemaSnapshot *snapshot, const char *table);

/* Takes the rows of the first foreign key off `references`, which must have some. */
RowNumbers snapshot_take_key(const SchemaSnapshot *snapshot, RowNumbers *references);

typedef struct {
    const SchemaSnapshot *snapshot;
    size_t row; /* in its `tables` */
} SchemaTable;

const char *schema_table_name(SchemaTable table);

/* The name as a query must write it, qualified unless the table lies in `bare_database`, which may be NULL.
 * The caller frees it. */
char *schema_table_spell(SchemaTable table, const char *bare_database);
