/* Sessions cannot share a snapshot, so each takes its own, and these functions prove that they are equal: no
 * InnoDB transaction became visible between the first and a later one. That takes no lock and no privilege.
 *
 * A transaction moves a counter of InnoDB's when it commits, just before it becomes visible. So the first
 * reader notes the counter, sees that no other session is running, which rules out a commit that had moved
 * the counter already, and takes its snapshot. A later reader takes its own, and then finds the counter
 * unchanged.
 *
 * A position in the binary log would prove less. It stands still for a writer with sql_log_bin = 0, for a
 * database that the log leaves out, and on a replica that does not log what it applies. */
#pragma once

#include "driver/mysql/mysqld.h"

typedef struct SnapshotProof SnapshotProof;

/* False for a server that is known to lack the counter, or whose other sessions might reach
 * another server. */
bool snapshot_may_be_proved(const MysqldConnection *connection);

/* Queues the start of a transaction that locks the table in `from` as a query would, and then takes its
 * snapshot. `first` is the first reader's proof, or NULL for that reader itself. */
void snapshot_add(MysqldConnection *connection, const char *from, const SnapshotProof *first);

/* These read the answers. The first gives NULL if no later snapshot could be proved equal. */
SnapshotProof *snapshot_read_first(MysqldConnection *connection);
bool snapshot_read_equal(MysqldConnection *connection, const SnapshotProof *first);

void snapshot_proof_free(SnapshotProof *proof);
