/* What the server's plan of a query says: which tables it scans in which order, and what it computes. */
#pragma once

#include "sql/dialect.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GPtrArray *tables;    /* each as `"schema"."name"` */
    GString *expressions; /* all outputs and filters, as SQL */
} ScanPlan;

/* Reads the output of EXPLAIN (VERBOSE, FORMAT JSON). NULL unless the plan only scans tables from their first
 * page to their last, one after another, and filters and projects each row by itself. With `skips_limit`, the
 * plan's top is a LIMIT, which does not count. */
ScanPlan *scan_plan_read(Dialect dialect, const char *json, bool skips_limit);
void scan_plan_free(ScanPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScanPlan, scan_plan_free)

bool scan_plan_has_same_tables(const ScanPlan *a, const ScanPlan *b);

typedef struct {
    const char *const *immutable;     /* the names of built-in functions all of whose forms are so */
    const char *const *wordy_columns; /* the names of columns that may hold words */
    bool has_own_equality;            /* an `=` that is not built in could apply to the columns */
} CatalogFacts;

/* Whether the expressions give the same in every session that has the same settings and clock. The plan must
 * have been printed with only pg_catalog in the search path. */
bool scan_plan_is_steady(const ScanPlan *plan, Dialect dialect, const CatalogFacts *facts);
