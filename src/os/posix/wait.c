/* Waiting on POSIX systems, where a wake-up is a pipe. */
#include "os/wait.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/select.h>
#include <unistd.h>

#ifndef POLLRDHUP
#define POLLRDHUP 0 /* POLLHUP still tells of a peer that has closed altogether */
#endif

bool os_wait(OsWaited *sockets, size_t count, int milliseconds) {
    static const short EVENTS[] = {[OS_READABLE] = POLLIN,
                                   [OS_WRITABLE] = POLLOUT,
                                   [OS_READABLE | OS_WRITABLE] = POLLIN | POLLOUT,
                                   [OS_PEER_CLOSED] = POLLRDHUP};
    struct pollfd set[OS_WAITED_MAX];
    g_assert(count <= OS_WAITED_MAX);
    for (size_t i = 0; i < count; i++)
        set[i] = (struct pollfd){.fd = sockets[i].socket, .events = EVENTS[sockets[i].event]};
    int ready = poll(set, count, milliseconds);
    for (size_t i = 0; i < count; i++)
        sockets[i].is_ready = ready > 0 && set[i].revents;
    return ready >= 0 || errno == EINTR;
}

void os_wait_with_sets(OsWaited *sockets, size_t count, OsAddToSets *add, void *library, int milliseconds) {
    fd_set readable, writable, failed;
    FD_ZERO(&readable);
    FD_ZERO(&writable);
    FD_ZERO(&failed);
    OsSocket highest = 0;
    for (size_t i = 0; i < count; i++) {
        FD_SET(sockets[i].socket, &readable);
        highest = MAX(highest, sockets[i].socket);
    }
    add(library, &readable, &writable, &failed, &highest);
    struct timeval patience = {milliseconds / 1000, (suseconds_t)(milliseconds % 1000) * 1000};
    int ready = select(highest + 1, &readable, &writable, &failed, &patience);
    for (size_t i = 0; i < count; i++)
        sockets[i].is_ready = ready > 0 && FD_ISSET(sockets[i].socket, &readable);
}

bool os_wakeup_open(OsWakeup *wakeup) {
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, NULL))
        return false;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    *wakeup = (OsWakeup){ends[0], ends[1]};
    return true;
}

void os_wakeup_close(OsWakeup *wakeup) {
    os_socket_close(wakeup->readable);
    os_socket_close(wakeup->other_end);
    *wakeup = OS_NO_WAKEUP;
}

void os_wakeup_raise(const OsWakeup *wakeup) {
    if (wakeup->other_end == OS_NO_SOCKET)
        return;
    int saved = errno;
    G_GNUC_UNUSED ssize_t written = write(wakeup->other_end, "", 1); /* a full pipe already says enough */
    errno = saved;
}

bool os_wakeup_reset(const OsWakeup *wakeup) {
    char byte;
    return read(wakeup->readable, &byte, 1) > 0;
}
