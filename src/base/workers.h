/* The process-wide pool of threads for work that only needs the CPU. */
#pragma once

#include <stddef.h>

/* The cores that this process may use. */
unsigned workers_count(void);

/* Tasks that run at the same time have different lanes, so a lane can own scratch memory. */
#define WORKERS_LANES 8
typedef void WorkerTask(void *data, size_t index, size_t lane);

/* Calls the task for each index below `count`, side by side, and returns when all are done. The caller takes
 * part, so the work ends even when the pool is busy. */
void workers_for_each(size_t count, WorkerTask *task, void *data);
