/* An ODBC function can hang on a dead link, and ODBC has neither a socket to close nor a cancel that is sure
 * to work. So a connection is used from a thread of its own, a worker, which its one caller can
 * leave behind. */
#pragma once

#include "base/cancel.h"

typedef struct OdbcWorker OdbcWorker;
typedef void (*OdbcStep)(void *data);

/* The worker owns `data`, even on failure, and destroys it on its own thread when it ends. */
OdbcWorker *odbc_worker_new(void *data, GDestroyNotify destroy, GError **error);

/* Runs `step` and waits for it. Gives up after `seconds_to_answer`, unless that is 0 or the step has called
 * odbc_worker_answered, or soon after `cancel` (which may be NULL) trips. The worker and its data are then
 * gone. */
bool odbc_worker_run(OdbcWorker *worker, OdbcStep step, double seconds_to_answer, Cancel *cancel,
                     GError **error);

/* For a step to say that the server has answered, and that it may now take as long as it needs. */
void odbc_worker_answered(OdbcWorker *worker);

/* Ends an idle worker, and waits until it has destroyed its data. */
void odbc_worker_free(OdbcWorker *worker);
