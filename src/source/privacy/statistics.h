/* Keeps stored credentials out of the statistics that a source with no rules may read. */
#pragma once

#include "driver/driver.h"

/* Refuses a query that names the engine's statistics, while those show the login samples of credentials. */
bool statistics_check(const Driver *driver, Connection *connection, const Query *query, GError **error);
