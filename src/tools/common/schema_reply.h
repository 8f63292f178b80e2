/* Writes search_schema's reply: some tables whole, with today's row counts, and the others by name, as far as
 * they fit. For one thread. */
#pragma once

#include "catalog/survey.h"
#include "catalog/table_text.h"
#include "tools/tool.h"

typedef struct {
    const Invocation *invocation;
    gint64 start_time;                /* monotonic; the counts of a snapshot from before it are read again */
    const SchemaSurvey *whole_source; /* NULL if only one database was surveyed */
    GArray *tables;                   /* of SchemaTable, in order */
    const char *bare_database;        /* whose tables need no qualifier; may be NULL */
    TableStyle style;
    GString *paths;   /* lines that follow the tables, if there is room */
    GString *remarks; /* lines that close the reply */
} SchemaReply;

/* Appends to the result's text, with the first `wanted` tables whole. Says how many of those fit. */
bool schema_reply_append_details(const SchemaReply *schemas, size_t wanted, size_t *shown, GError **error);

/* Appends the tables' names alone, largest first. There must be some, and `where` names their databases. */
bool schema_reply_append_overview(const SchemaReply *schemas, const char *where, GError **error);
