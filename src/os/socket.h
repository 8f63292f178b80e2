/* TCP sockets and addresses. No child process inherits a socket that is made here. A failure sets errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
typedef uintptr_t OsSocket;
#else
typedef int OsSocket;
#endif
#define OS_NO_SOCKET ((OsSocket)-1)

/* These never wait. They give the bytes moved, or -1; errno is then EAGAIN if waiting may help. Receiving
 * gives 0 at the end. */
ptrdiff_t os_socket_receive(OsSocket socket, void *data, size_t room);
ptrdiff_t os_socket_send(OsSocket socket, const void *data, size_t length);

/* Ends the connection in both directions, which wakes any thread that is blocked on it. */
void os_socket_hang_up(OsSocket socket);

OsSocket os_socket_duplicate(OsSocket socket);
void os_socket_close(OsSocket socket);

/* Makes the system probe a quiet TCP connection, which keeps it in a firewall's table, and fail it after
 * OS_DEAD_LINK_SECONDS without an answer. Does nothing to other sockets. */
#define OS_DEAD_LINK_SECONDS 30
void os_socket_keep_alive(OsSocket socket);

/* Calls `library_send`, and puts the few KiB that it writes to `socket` into `bytes` in place of the network.
 * Gives their length, or -1. On Windows, the library must be a static one. */
ptrdiff_t os_socket_intercept(OsSocket socket, bool (*library_send)(void *library), void *library,
                              void *bytes, size_t room);

/* Sends what the system holds back in the hope of filling a packet. */
void os_socket_flush(OsSocket socket);

/* Joins small writes: while this is on, the system holds back a TCP packet that is not full. It does nothing
 * to other sockets, or on a system that would not send the packet when it is turned off. */
void os_socket_cork(OsSocket socket, bool is_on);

/* Binds to an address in digits. `port` may be 0, and is set to the one that was bound. */
OsSocket os_socket_bind(const char *address, uint16_t *port);
bool os_socket_listen(OsSocket socket);

/* The first address of a host, in digits, for the caller to free. If there is none, `fault` says why. */
char *os_address_resolve(const char *host, const char **fault);

/* Reads an IPv4 or IPv6 address in digits, and gives its length in bytes: 4, 16, or 0 if it is neither. */
size_t os_address_parse(const char *text, uint8_t bytes[16]);

/* Writes an address of 4 or 16 bytes, with a closing NUL. */
#define OS_ADDRESS_TEXT_MAX 46
void os_address_write(const void *bytes, size_t length, char text[OS_ADDRESS_TEXT_MAX]);
