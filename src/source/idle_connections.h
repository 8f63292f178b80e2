/* The connections that a pool keeps between calls, and the thread that closes them when they have gone
 * unused for too long. Safe from any thread. */
#pragma once

#include "driver/driver.h"

typedef struct IdleConnections IdleConnections;

IdleConnections *idle_connections_new(const Driver *driver, const Target *target);
void idle_connections_free(IdleConnections *idle); /* closes them */

/* `is_server_full` says that others may be waiting for the server's connections, so it is kept
 * only briefly. */
void idle_connections_add(IdleConnections *idle, Connection *connection, bool is_server_full);

/* The one that was used last, which is the least likely to be stale; NULL if there is none. */
Connection *idle_connections_take(IdleConnections *idle);

unsigned idle_connections_count(IdleConnections *idle);
void idle_connections_close_all(IdleConnections *idle);
