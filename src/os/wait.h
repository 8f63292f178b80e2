/* Waiting for sockets, and waking a thread that waits. Only sockets can be waited for, as on Windows. */
#pragma once

#include "os/socket.h"

typedef enum {
    OS_READABLE = 1,
    OS_WRITABLE = 2,
    OS_PEER_CLOSED = 4, /* the peer will send no more, though bytes may remain unread */
} OsEvent;

typedef struct {
    OsSocket socket; /* OS_NO_SOCKET is skipped */
    OsEvent event;
    bool is_ready; /* set by the wait, also for a socket that has failed */
} OsWaited;

#define OS_WAITED_MAX 4

/* Waits until one of the sockets is ready or the time is over, but may return sooner. False on failure. */
bool os_wait(OsWaited *sockets, size_t count, int milliseconds);

/* Whether the socket is ready now. */
static inline bool os_is_ready(OsSocket socket, OsEvent event) {
    OsWaited waited = {.socket = socket, .event = event};
    return os_wait(&waited, 1, 0) && waited.is_ready;
}

/* As os_wait for readable sockets, together with those that a library adds to the three sets of select(). */
typedef void OsAddToSets(void *library, void *readable, void *writable, void *failed, OsSocket *highest);
void os_wait_with_sets(OsWaited *sockets, size_t count, OsAddToSets *add, void *library, int milliseconds);

/* A socket that any thread can make readable, and that stays so until each raise has been reset. */
typedef struct {
    OsSocket readable, other_end;
} OsWakeup;

#define OS_NO_WAKEUP ((OsWakeup){OS_NO_SOCKET, OS_NO_SOCKET})

bool os_wakeup_open(OsWakeup *wakeup);
void os_wakeup_close(OsWakeup *wakeup); /* accepts OS_NO_WAKEUP */

/* Never waits, and may be called from a signal handler. Does nothing to OS_NO_WAKEUP. */
void os_wakeup_raise(const OsWakeup *wakeup);

/* Undoes one raise, and says whether there was one. */
bool os_wakeup_reset(const OsWakeup *wakeup);
