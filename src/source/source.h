/* A configured database and its pool of connections. Safe from any thread. Errors come back with the
 * source's secrets hidden, as valid UTF-8. */
#pragma once

#include "config/settings.h"
#include "source/connection_pool.h"
#include "source/privacy/inventory.h"

typedef struct Source Source;

/* Checks the settings, which must outlive the source. It connects on first use. */
Source *source_new(const SourceSetting *setting, ConnectionBudget budget, GError **error);
void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

/* Another source with the same connections, which can have other rules. Free it first. */
Source *source_share(const Source *source);

/* Every read then keeps the rules, which must outlive its use. Call it before the first. NULL is no rules. */
void source_set_rules(Source *source, const PrivacyRules *rules);
const PrivacyRules *source_rules(const Source *source);

const char *source_name(const Source *source);
const SourceSetting *source_setting(const Source *source);
const Target *source_target(const Source *source);
bool source_is_billed(const Source *source); /* for each query, even one of its catalog */
bool source_has_slow_keys(const Source *source);

/* That of the last connection used. */
bool source_has_one_layer(const Source *source);

/* How the source lexes and quotes. Connects if it never has. */
bool source_dialect(Source *source, const Access *access, Dialect *dialect, GError **error);

/* The arguments are as in CatalogRequest. An optional question that the engine cannot answer gives no rows.
 * To ask about the tables of all databases, leave out `database`. Where that cannot be done it fails. */
Rows *source_browse(Source *source, CatalogQuestion asked, const char *database, const char *table,
                    const Access *access, GError **error);

/* One table's details, as rows of DetailsColumn. Its own keys are among them if `has_references` is set. */
Rows *source_details(Source *source, const char *database, const char *table, const Access *access,
                     bool *has_references, GError **error);

/* The quicker part of those, which has at least the indexes and constraints. */
Rows *source_indexes(Source *source, const char *database, const char *table, const Access *access,
                     GError **error);

/* For a source with rules: an inventory in which these tables (TableName) are judged, as far as they can be.
 * It can be asked nothing more. */
Inventory *source_judge_tables(Source *source, const GArray *tables, const Access *access, GError **error);
