/* Runs a user's statement on Trino and reads its rows. These are the driver's `query`, `fetch`
 * and `close`. */
#pragma once

#include "driver/driver.h"

Cursor *trino_query(Connection *base, const Query *query, GError **error);
Fetch trino_fetch(Cursor *base, Batch *batch, GError **error);
void trino_close(Cursor *base);
