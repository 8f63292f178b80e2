/* Runs a query so that the server itself holds its rows back if a split would pay. A query that is not split
 * thus costs no further round trip. */
#pragma once

#include "driver/postgres/connection.h"
#include "driver/postgres/split/scan_text.h"

/* What the server found of a query whose rows it held back. None of it is certain to hold still. */
typedef struct {
    char *relation;                /* the qualified name of the one in the query */
    char *all_relations;           /* that it reads, views and parents too, as LOCK takes them */
    double work_share;             /* of reading all its tables' rows and columns */
    uint64_t timeout_milliseconds; /* the login's statement_timeout, or 0 */
} SplitCandidate;

void split_candidate_clear(SplitCandidate *candidate);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SplitCandidate, split_candidate_clear)

/* As postgres_query; or fills `candidate`, learns the result's types, and gives neither a cursor nor an
 * error. */
Cursor *split_gate_query(PostgresConnection *connection, const Query *query, const ScanText *scan,
                         SplitCandidate *candidate, GError **error);

/* The relations that the transaction has locked, which are those that its queries read. Catalogs and indexes
 * are left out. */
#define LOCKED_RELATIONS \
    "pg_catalog.pg_class c WHERE c.oid = ANY (ARRAY(SELECT relation FROM pg_catalog.pg_lock_status()" \
    " WHERE pid = pg_catalog.pg_backend_pid() AND relation >= 16384)) AND relkind NOT IN ('i', 'I')"

/* The qualified name of the relation that $1 names. */
#define QUALIFIED_NAME \
    "(pg_catalog.pg_identify_object('pg_catalog.pg_class'::pg_catalog.regclass, " \
    "pg_catalog.to_regclass($1), 0)).identity"
