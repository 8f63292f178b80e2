/* Sockets on Windows. No single call can be told not to wait, so those that are read and written here must be
 * non-blocking, as libpq, FreeTDS and libmicrohttpd make theirs. */
#include "os/socket.h"

#include "os/windows/native.h"

#include <errno.h>
#include <mstcpip.h>

#define SOCKET_FLAGS (WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT)

typedef struct addrinfo AddressList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressList, freeaddrinfo)

__attribute__((constructor)) static void start_sockets(void) {
    WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
}

static ptrdiff_t settle(int count) {
    if (count < 0)
        native_fail();
    return count;
}

ptrdiff_t os_socket_receive(OsSocket socket, void *data, size_t room) {
    return settle(recv(socket, data, (int)MIN(room, INT_MAX), 0));
}

ptrdiff_t os_socket_send(OsSocket socket, const void *data, size_t length) {
    return settle(send(socket, data, (int)MIN(length, INT_MAX), 0));
}

/* A call that is already blocked outlasts the shutdown. */
void os_socket_hang_up(OsSocket socket) {
    if (shutdown(socket, SD_BOTH) == 0)
        CancelIoEx((HANDLE)socket, NULL);
}

OsSocket os_socket_duplicate(OsSocket socket) {
    WSAPROTOCOL_INFOW shared;
    OsSocket copy =
        WSADuplicateSocketW(socket, GetCurrentProcessId(), &shared) == 0
            ? WSASocketW(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, &shared, 0, SOCKET_FLAGS)
            : OS_NO_SOCKET;
    if (copy == OS_NO_SOCKET)
        native_fail();
    return copy;
}

void os_socket_close(OsSocket socket) {
    if (socket != OS_NO_SOCKET)
        closesocket(socket);
}

void os_socket_keep_alive(OsSocket socket) {
    enum {
        QUIET_SECONDS = 10,
        PROBES = 10 /* the system's own number */
    };
    struct tcp_keepalive times = {1, QUIET_SECONDS * 1000,
                                  (OS_DEAD_LINK_SECONDS - QUIET_SECONDS) * 1000 / PROBES};
    WSAIoctl(socket, SIO_KEEPALIVE_VALS, &times, sizeof times, NULL, 0, &(DWORD){0}, NULL, NULL);
}

typedef struct {
    OsSocket socket;
    char *bytes;
    size_t length, room;
} Interception;

static _Thread_local Interception *interception;

/* Static libraries call send through a pointer, which the linker swaps for the second of these. */
static int WSAAPI send_or_keep(SOCKET socket, const char *data, int length, int flags);
extern __typeof__(send_or_keep) *__real___imp_send;
__typeof__(send_or_keep) *__wrap___imp_send = send_or_keep;

static int WSAAPI send_or_keep(SOCKET socket, const char *data, int length, int flags) {
    Interception *kept = interception;
    if (!kept || kept->socket != socket)
        return __real___imp_send(socket, data, length, flags);
    if ((size_t)length > kept->room - kept->length) {
        WSASetLastError(WSAEMSGSIZE);
        return SOCKET_ERROR;
    }
    memcpy(kept->bytes + kept->length, data, (size_t)length);
    kept->length += (size_t)length;
    return length;
}

ptrdiff_t os_socket_intercept(OsSocket socket, bool (*library_send)(void *library), void *library,
                              void *bytes, size_t room) {
    Interception kept = {socket, bytes, 0, room};
    interception = &kept;
    bool is_written = library_send(library);
    interception = NULL;
    errno = EIO;
    return is_written && kept.length ? (ptrdiff_t)kept.length : -1;
}

static bool turn_on(OsSocket socket, int level, int option) {
    return setsockopt(socket, level, option, (const char *)&(int){1}, sizeof(int)) == 0;
}

void os_socket_flush(OsSocket socket) {
    turn_on(socket, IPPROTO_TCP, TCP_NODELAY);
}

void os_socket_cork(G_GNUC_UNUSED OsSocket socket, G_GNUC_UNUSED bool is_on) {}

OsSocket os_socket_bind(const char *address, uint16_t *port) {
    char service[NI_MAXSERV];
    g_snprintf(service, sizeof service, "%u", *port);
    g_autoptr(AddressList) found = NULL;
    AddressList hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
    if (getaddrinfo(address, service, &hints, &found) != 0) {
        errno = EADDRNOTAVAIL;
        return OS_NO_SOCKET;
    }
    SOCKADDR_INET bound;
    OsSocket listener = WSASocketW(found->ai_family, SOCK_STREAM, 0, NULL, 0, SOCKET_FLAGS);
    /* Without the option, another program could bind the same port and take the clients. */
    if (listener == OS_NO_SOCKET || !turn_on(listener, SOL_SOCKET, SO_EXCLUSIVEADDRUSE) ||
        bind(listener, found->ai_addr, (int)found->ai_addrlen) != 0 ||
        getsockname(listener, (struct sockaddr *)&bound, &(int){sizeof bound}) != 0) {
        native_fail();
        os_socket_close(listener);
        return OS_NO_SOCKET;
    }
    *port = ntohs(bound.Ipv4.sin_port); /* both families have it in this place */
    return listener;
}

bool os_socket_listen(OsSocket socket) {
    return listen(socket, SOMAXCONN) == 0 || native_fail();
}

char *os_address_resolve(const char *host, const char **fault) {
    g_autoptr(AddressList) found = NULL;
    char digits[NI_MAXHOST];
    int failure = getaddrinfo(host, NULL, &(AddressList){.ai_socktype = SOCK_STREAM}, &found);
    if (!failure)
        failure = getnameinfo(found->ai_addr, (int)found->ai_addrlen, digits, sizeof digits, NULL, 0,
                              NI_NUMERICHOST);
    g_autofree char *reason = failure ? g_win32_error_message(failure) : NULL;
    *fault = g_intern_string(reason);
    return failure ? NULL : g_strdup(digits);
}

size_t os_address_parse(const char *text, uint8_t bytes[16]) {
    return inet_pton(AF_INET, text, bytes) == 1 ? 4 : inet_pton(AF_INET6, text, bytes) == 1 ? 16 : 0;
}

/* The system's inet_ntop writes the end of more IPv6 addresses with dots than other systems do, and a value
 * must read the same everywhere. */
void os_address_write(const void *bytes, size_t length, char text[OS_ADDRESS_TEXT_MAX]) {
    const uint8_t *octets = bytes, *last = octets + length - 4;
    size_t groups = length == 4 ? 0 : 8, gap = 0, gap_length = 0;
    for (size_t i = 0, run = 0; i < groups; i++) {
        run = octets[2 * i] || octets[2 * i + 1] ? 0 : run + 1;
        if (run > MAX(gap_length, 1)) {
            gap = i + 1 - run;
            gap_length = run;
        }
    }
    bool has_dots =
        !groups || (gap == 0 && (gap_length == 6 || (gap_length == 5 && (octets[10] & octets[11]) == 0xff)));
    for (size_t i = 0; i < (groups && has_dots ? 6 : groups); i++) {
        if (i < gap || i >= gap + gap_length)
            text += g_snprintf(text, sizeof "ffff:", i < 7 ? "%x:" : "%x",
                               octets[2 * i] << 8 | octets[2 * i + 1]);
        else if (i == gap)
            text = g_stpcpy(text, i ? ":" : "::");
    }
    if (has_dots)
        g_snprintf(text, sizeof "255.255.255.255", "%u.%u.%u.%u", last[0], last[1], last[2], last[3]);
}
