/* Keeps a source's snapshots for as long as their versions hold. Safe from any thread. */
#pragma once

#include "catalog/snapshot.h"

typedef struct SchemaCache SchemaCache;

SchemaCache *schema_cache_new(Source *source); /* borrows the source */
void schema_cache_free(SchemaCache *cache);
Source *schema_cache_source(const SchemaCache *cache);

/* A new reference to the database's snapshot, if it has that version. */
SchemaSnapshot *schema_cache_find(SchemaCache *cache, const char *database, const char *version);

/* Keeps a snapshot that is not shared yet, unless `version` is NULL. The version must have been read first,
 * so that a change during the reading makes the next call read again. */
void schema_cache_keep(SchemaCache *cache, SchemaSnapshot *snapshot, const char *version);

/* Finds a database's snapshot, or reads it. With a NULL `version`, it asks for that first. */
SchemaSnapshot *schema_cache_read(SchemaCache *cache, const char *database, const char *version,
                                  const Access *access, GError **error);

/* The answer to CATALOG_DATABASES, which is asked for again unless it was last read at this VERSION_OF_LIST.
 * That may be NULL. */
Rows *schema_cache_read_databases(SchemaCache *cache, const char *version, const Access *access,
                                  GError **error);

/* A question about all databases that has failed or been too slow is not worth asking again for a while. */
void schema_cache_shun(SchemaCache *cache, CatalogQuestion question);
bool schema_cache_is_shunned(SchemaCache *cache, CatalogQuestion question);
