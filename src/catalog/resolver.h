/* Looks things up in a source's catalog by names as callers give them: left out, qualified, in another letter
 * case or mistyped. Errors say what was probably meant. Safe from any thread. */
#pragma once

#include "catalog/answers.h"
#include "catalog/survey.h"
#include "source/source.h"

#define RESOLVER_TOO_SLOW " The catalog was too slow to look through for more advice."

typedef struct Resolver Resolver;

Resolver *resolver_new(Source *source); /* takes the source */
void resolver_free(Resolver *resolver);
Source *resolver_source(const Resolver *resolver);
const char *resolver_name(const Resolver *resolver);

/* The answer as visibility.h shows it. */
Rows *resolver_ask(Resolver *resolver, CatalogQuestion question, const char *database, const char *table,
                   const Access *access, GError **error);

/* The databases in which SQL looks for a bare name, in order. There may be none. The caller unrefs the array,
 * and the resolver owns the names. */
GPtrArray *resolver_search_path(Resolver *resolver, const Access *access, GError **error);

/* Some of a database's catalog. Starts zeroed. */
typedef struct {
    char *database; /* as the catalog spells it */
    char *table;    /* likewise; NULL for a whole database */
    Rows *rows;     /* CATALOG_TABLES of a database, CATALOG_COLUMNS of a table */
} CatalogEntry;

void catalog_entry_clear(CatalogEntry *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CatalogEntry, catalog_entry_clear)

/* A NULL `database` is the default, and for a table the search path. These fail with ERROR_UNKNOWN_TABLE for
 * what does not exist. */
bool resolver_find_database(Resolver *resolver, const char *database, const Access *access,
                            CatalogEntry *found, GError **error);
bool resolver_find_table(Resolver *resolver, const char *database, const char *table, const Access *access,
                         CatalogEntry *found, GError **error);

/* Appends what a table that `listing` lacks may have stood for, there or in another database. */
void resolver_append_table_advice(Resolver *resolver, GString *out, const CatalogEntry *listing,
                                  const char *table, const Access *access);

/* A whole database, found as above: a new reference, reused for as long as its version holds. */
SchemaSnapshot *resolver_snapshot(Resolver *resolver, const char *database, const Access *access,
                                  GError **error);

/* The whole source. */
SchemaSurvey *resolver_survey(Resolver *resolver, SurveyDepth depth, const Access *access, GError **error);

/* The same, for a search that asks about something else. So that no such search is held up again and again,
 * a slow survey that cannot be cached by its version serves for a minute. */
SchemaSurvey *resolver_survey_aside(Resolver *resolver, const Access *access, GError **error);

/* What search_schema looks through: one database, or all for NULL. With `may_be_early`, see head_start.h. */
SchemaSurvey *resolver_survey_for_search(Resolver *resolver, const char *database, bool may_be_early,
                                         const Access *access, GError **error);

/* The database whose tables SQL may name bare, or NULL if there is none or it cannot be found out. */
const char *resolver_bare_database(Resolver *resolver, const Access *access);
