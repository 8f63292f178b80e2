/* Waiting on Windows, where a wake-up is a datagram socket on loopback that is connected to itself, and so
 * hears nobody else. */
#include "os/wait.h"

#include "os/windows/native.h"

bool os_wait(OsWaited *sockets, size_t count, int milliseconds) {
    WSAPOLLFD set[OS_WAITED_MAX];
    ULONG used = 0;
    g_assert(count <= OS_WAITED_MAX);
    /* A peer's closing is always reported. */
    for (size_t i = 0; i < count; i++)
        if (sockets[i].socket != OS_NO_SOCKET)
            set[used++] = (WSAPOLLFD){.fd = sockets[i].socket,
                                      .events = (sockets[i].event & OS_READABLE ? POLLRDNORM : 0) |
                                                (sockets[i].event & OS_WRITABLE ? POLLWRNORM : 0)};
    if (!used)
        Sleep((DWORD)milliseconds);
    int ready = used ? WSAPoll(set, used, milliseconds) : 0;
    for (size_t i = 0, at = 0; i < count; i++)
        sockets[i].is_ready = ready > 0 && sockets[i].socket != OS_NO_SOCKET && set[at++].revents;
    return ready >= 0 || native_fail();
}

void os_wait_with_sets(OsWaited *sockets, size_t count, OsAddToSets *add, void *library, int milliseconds) {
    fd_set readable = {0}, writable = {0}, failed = {0};
    for (size_t i = 0; i < count; i++)
        FD_SET(sockets[i].socket, &readable);
    add(library, &readable, &writable, &failed, &(OsSocket){0});
    struct timeval patience = {milliseconds / 1000, milliseconds % 1000 * 1000};
    int ready = select(0, &readable, &writable, &failed, &patience);
    for (size_t i = 0; i < count; i++)
        sockets[i].is_ready = ready > 0 && FD_ISSET(sockets[i].socket, &readable);
}

bool os_wakeup_open(OsWakeup *wakeup) {
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *address = (struct sockaddr *)&own;
    OsSocket made =
        WSASocketW(AF_INET, SOCK_DGRAM, 0, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (made == OS_NO_SOCKET ||
        setsockopt(made, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, (const char *)&(int){1}, sizeof(int)) != 0 ||
        bind(made, address, sizeof own) != 0 || getsockname(made, address, &(int){sizeof own}) != 0 ||
        connect(made, address, sizeof own) != 0 || ioctlsocket(made, FIONBIO, &(u_long){1}) != 0) {
        native_fail();
        os_socket_close(made);
        return false;
    }
    *wakeup = (OsWakeup){made, made};
    while (os_wakeup_reset(wakeup)) /* what others sent before it was connected */
        continue;
    return true;
}

void os_wakeup_close(OsWakeup *wakeup) {
    os_socket_close(wakeup->readable);
    *wakeup = OS_NO_WAKEUP;
}

void os_wakeup_raise(const OsWakeup *wakeup) {
    if (wakeup->other_end != OS_NO_SOCKET)
        send(wakeup->other_end, "", 1, 0);
}

bool os_wakeup_reset(const OsWakeup *wakeup) {
    char byte;
    return recv(wakeup->readable, &byte, 1, 0) > 0;
}
