/* Takes a snapshot and, in the same round trip, proves that a query's rows are those of some ranges, in
 * order. */
#pragma once

#include "driver/postgres/split/gate.h"
#include "driver/postgres/split/ranges.h"

typedef struct {
    PageRanges *ranges;
    GArray *columns; /* of ColumnDescription: the query's */
    char *snapshot;
    char *settings; /* as PIN_SETTINGS lists them */
    bool is_in_utc;
    uint32_t table_with_enums; /* the table that the query reads in the end, if it has any; else 0 */
} SplitProof;

/* Either way the connection may be left in a kept transaction, and on success it is ready for ranges. */
bool split_proof_make(SplitProof *proof, PostgresConnection *connection, const Query *query,
                      const ScanText *scan, const SplitCandidate *candidate);
void split_proof_clear(SplitProof *proof);

/* For a reader's idle connection: sets `have_changed` if an enum has changed since the snapshot. */
bool split_proof_check_enums(const SplitProof *proof, PostgresConnection *connection, Cancel *cancel,
                             bool *have_changed, GError **error);
