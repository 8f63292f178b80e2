/* Has the server stop a query by itself if rowtap dies or is cut off. */
#pragma once

#include "driver/postgres/connection.h"

/* Runs a query as postgres_query does, with those limits in force. */
Cursor *postgres_query_with_limits(Connection *base, const Query *query, GError **error);

/* The first half of that. It asks the server only once for each connection. */
bool postgres_choose_limits(PostgresConnection *connection, Cancel *cancel, GError **error);
