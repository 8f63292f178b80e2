/* The protocol does not promise that a command may be sent before the last one is answered. MySQL and MariaDB
 * take that, but Aurora and many proxies lose such a command in silence, and not all of them can be told
 * apart from a server. So each new session proves that it can, within a short time. */
#pragma once

#include "driver/mysql/mysqld.h"

/* Tries a pipeline on a new session, outside work, if it may have one. That sets the session up, so it costs
 * no round trip of its own. False if the session is spoilt; for a while, the target's new sessions then make
 * no trial. */
bool pipelining_start(MysqldConnection *connection, Cancel *cancel);
