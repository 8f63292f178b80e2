/* Windows has no cork. */
#include "os/cork.h"

#include <glib.h>

void os_cork(G_GNUC_UNUSED OsSocket socket, G_GNUC_UNUSED bool is_on) {}
