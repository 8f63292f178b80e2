/* Only Linux has a cork. macOS's TCP_NOPUSH holds the last packet until the next write. */
#include "os/cork.h"

#include <glib.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

void os_cork(G_GNUC_UNUSED OsSocket socket, G_GNUC_UNUSED bool is_on) {
#ifdef TCP_CORK
    setsockopt(socket, IPPROTO_TCP, TCP_CORK, &(int){is_on}, sizeof(int));
#endif
}
