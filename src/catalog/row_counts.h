/* Reads the row counts of cached tables again, since they change without a change of version. For
 * one thread. */
#pragma once

#include "catalog/search.h"
#include "catalog/survey.h"

typedef struct RowCounts RowCounts;

/* A snapshot that was read at the monotonic time `since` or later is fresh. `access` must outlive
 * the counts. */
RowCounts *row_counts_new(Source *source, gint64 since, const Access *access);
void row_counts_free(RowCounts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowCounts, row_counts_free)

/* Optional. If these tables lie in several databases of a small source, one question serves them all. */
void row_counts_foresee(RowCounts *counts, const SchemaSurvey *whole_source, const SchemaTable *tables,
                        size_t count);

/* Gives an answer to CATALOG_TABLES, which lasts until the next call, and the table's row in it. That is past
 * the end if the table has been dropped. */
bool row_counts_find(RowCounts *counts, SchemaTable table, const Rows **listing, size_t *row, GError **error);
