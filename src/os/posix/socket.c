/* Sockets on POSIX systems. */
#include "os/socket.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef __APPLE__
#define TCP_KEEPIDLE TCP_KEEPALIVE
#endif

typedef struct addrinfo Address;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Address, freeaddrinfo)

static ptrdiff_t settle(ssize_t count) {
    if (count < 0 && errno == EINTR)
        errno = EAGAIN;
    return count;
}

ptrdiff_t os_socket_receive(OsSocket socket, void *data, size_t room) {
    return settle(recv(socket, data, room, MSG_DONTWAIT));
}

ptrdiff_t os_socket_send(OsSocket socket, const void *data, size_t length) {
    return settle(send(socket, data, length, MSG_DONTWAIT | MSG_NOSIGNAL));
}

void os_socket_hang_up(OsSocket socket) {
    shutdown(socket, SHUT_RDWR);
}

OsSocket os_socket_duplicate(OsSocket socket) {
    return fcntl(socket, F_DUPFD_CLOEXEC, 0);
}

void os_socket_close(OsSocket socket) {
    if (socket != OS_NO_SOCKET)
        close(socket);
}

void os_socket_keep_alive(OsSocket socket) {
    enum {
        QUIET_SECONDS = 10,
        PROBE_SECONDS = 5
    };
    static const struct {
        int level, name, value;
    } options[] = {
        {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, QUIET_SECONDS},
        {IPPROTO_TCP, TCP_KEEPINTVL, PROBE_SECONDS},
        {IPPROTO_TCP, TCP_KEEPCNT, (OS_DEAD_LINK_SECONDS - QUIET_SECONDS) / PROBE_SECONDS},
#ifdef TCP_USER_TIMEOUT /* probes are sent only while no data waits to be acknowledged */
        {IPPROTO_TCP, TCP_USER_TIMEOUT, OS_DEAD_LINK_SECONDS * 1000},
#endif
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        setsockopt(socket, options[i].level, options[i].name, &options[i].value, sizeof options[i].value);
}

static bool redirect(int descriptor, int to) {
    return dup2(to, descriptor) >= 0 && fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0;
}

ptrdiff_t os_socket_intercept(OsSocket socket, bool (*library_send)(void *library), void *library,
                              void *bytes, size_t room) {
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0)
        return -1;
    OsSocket saved = os_socket_duplicate(socket);
    ptrdiff_t length = -1;
    if (saved != OS_NO_SOCKET && fcntl(pair[0], F_SETFD, FD_CLOEXEC) == 0 &&
        fcntl(pair[1], F_SETFD, FD_CLOEXEC) == 0) {
        bool is_written = redirect(socket, pair[0]) && library_send(library);
        if (redirect(socket, saved) && is_written)
            length = os_socket_receive(pair[1], bytes, room);
    }
    os_socket_close(saved);
    close(pair[0]);
    close(pair[1]);
    return length;
}

void os_socket_flush(OsSocket socket) {
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

/* Only Linux has a cork. macOS's TCP_NOPUSH holds the last packet until the next write. */
void os_socket_cork(G_GNUC_UNUSED OsSocket socket, G_GNUC_UNUSED bool is_on) {
#ifdef TCP_CORK
    setsockopt(socket, IPPROTO_TCP, TCP_CORK, &(int){is_on}, sizeof(int));
#endif
}

OsSocket os_socket_bind(const char *address, uint16_t *port) {
    char service[NI_MAXSERV];
    g_snprintf(service, sizeof service, "%u", *port);
    g_autoptr(Address) found = NULL;
    Address hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
    if (getaddrinfo(address, service, &hints, &found) != 0) {
        errno = EADDRNOTAVAIL;
        return OS_NO_SOCKET;
    }
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    OsSocket listener = socket(found->ai_family, SOCK_STREAM, 0);
    if (listener < 0 || fcntl(listener, F_SETFD, FD_CLOEXEC) < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(listener, found->ai_addr, found->ai_addrlen) < 0 ||
        getsockname(listener, (struct sockaddr *)&bound, &size) < 0) {
        int fault = errno;
        os_socket_close(listener);
        errno = fault;
        return OS_NO_SOCKET;
    }
    getnameinfo((struct sockaddr *)&bound, size, NULL, 0, service, sizeof service, NI_NUMERICSERV);
    *port = (uint16_t)g_ascii_strtoull(service, NULL, 10);
    return listener;
}

bool os_socket_listen(OsSocket socket) {
    return listen(socket, SOMAXCONN) == 0;
}

char *os_address_resolve(const char *host, const char **fault) {
    g_autoptr(Address) found = NULL;
    char digits[NI_MAXHOST];
    int failure = getaddrinfo(host, NULL, &(Address){.ai_socktype = SOCK_STREAM}, &found);
    if (!failure)
        failure =
            getnameinfo(found->ai_addr, found->ai_addrlen, digits, sizeof digits, NULL, 0, NI_NUMERICHOST);
    *fault = failure ? gai_strerror(failure) : NULL;
    return failure ? NULL : g_strdup(digits);
}

size_t os_address_parse(const char *text, uint8_t bytes[16]) {
    return inet_pton(AF_INET, text, bytes) == 1 ? 4 : inet_pton(AF_INET6, text, bytes) == 1 ? 16 : 0;
}

void os_address_write(const void *bytes, size_t length, char text[OS_ADDRESS_TEXT_MAX]) {
    inet_ntop(length == 4 ? AF_INET : AF_INET6, bytes, text, OS_ADDRESS_TEXT_MAX);
}
