/* Joins several small writes to a TCP socket into one packet. */
#pragma once

#include "os/socket.h"

/* While this is on, the system holds back a packet that is not full. It does nothing to other sockets, or on
 * a system that would not send the packet when it is turned off. */
void os_cork(OsSocket socket, bool is_on);
