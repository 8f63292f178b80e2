/* Sends and receives on libpq's socket, with or without TLS, and cuts the stream into messages. */
#include "driver/postgres/wire.h"

#include "base/limits.h"
#include "driver/common/abandonable_call.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#define READ_BYTES (128 * KIBIBYTE)
#define KEEP_BYTES (512 * KIBIBYTE)
#define MESSAGE_BYTES (256 * KIBIBYTE) /* more than any list of columns takes */
#define ERROR_BYTES (16 * KIBIBYTE)    /* an error or a notice may quote a value of any size */
#define GATHER_MICROSECONDS 300

void wire_close(PostgresWire *wire) {
    PQsetnonblocking(wire->login, true); /* else the farewell could wait for a dead link */
    PQfinish(wire->login);
    buffer_clear(&wire->out);
    buffer_clear(&wire->in);
}

/* One attempt to move bytes. It moved some, or says what to wait for, or else has failed. */
typedef struct {
    size_t moved;
    OsEvent wait_for;
    const char *problem;
} SocketAttempt;

#define CLOSED "the server closed it"

static SocketAttempt attempt_plain(OsSocket socket, OsEvent direction, char *data, size_t length) {
    ptrdiff_t moved = direction == OS_READABLE ? os_socket_receive(socket, data, length)
                                               : os_socket_send(socket, data, length);
    if (moved > 0)
        return (SocketAttempt){.moved = (size_t)moved};
    if (moved < 0 && errno == EAGAIN)
        return (SocketAttempt){.wait_for = direction};
    return (SocketAttempt){.problem = moved ? g_strerror(errno) : CLOSED};
}

/* A call moves one record at most, so go on while there are more. */
static SocketAttempt attempt_tls(SSL *tls, OsEvent direction, char *data, size_t length) {
    size_t total = 0, moved = 0;
    ERR_clear_error();
    while (total < length &&
           (direction == OS_READABLE ? SSL_read_ex(tls, data + total, length - total, &moved)
                                     : SSL_write_ex(tls, data + total, length - total, &moved)))
        total += moved;
    if (total)
        return (SocketAttempt){.moved = total};
    int status = SSL_get_error(tls, 0);
    if (status == SSL_ERROR_WANT_READ || status == SSL_ERROR_WANT_WRITE)
        return (SocketAttempt){.wait_for = status == SSL_ERROR_WANT_READ ? OS_READABLE : OS_WRITABLE};
    const char *reason = ERR_reason_error_string(ERR_get_error());
    return (SocketAttempt){.problem = reason ? reason : CLOSED};
}

/* Waits for the socket, but not for long while the link may be dead. The server may answer the first messages
 * of a long request while the rest is still being sent. */
static bool wait_for_socket(PostgresWire *wire, OsSocket socket, OsEvent events, GError **error) {
    if (*wire->seconds_to_answer <= 0)
        return cancel_wait(wire->cancel, socket, events, error);
    g_autoptr(Cancel) patience = cancel_new(wire->cancel);
    cancel_after(patience, *wire->seconds_to_answer, "The server does not answer.");
    if (cancel_wait(patience, socket, (events | OS_READABLE), NULL)) {
        if (os_is_ready(socket, OS_READABLE))
            *wire->seconds_to_answer = 0;
        return true;
    }
    if (!cancel_check(wire->cancel, error))
        return false;
    wire->is_silent = true;
    return error_set(error, ERROR_CONNECTION, "The connection was lost: the server does not answer.");
}

static SocketAttempt attempt_transfer(PostgresWire *wire, OsEvent direction, char *data, size_t length) {
    SSL *tls = PQsslStruct(wire->login, "OpenSSL");
    return tls ? attempt_tls(tls, direction, data, length)
               : attempt_plain(PQsocket(wire->login), direction, data, length);
}

static bool check_attempt(SocketAttempt attempt, GError **error) {
    return !attempt.problem ||
           error_set(error, ERROR_CONNECTION, "The connection was lost: %s.", attempt.problem);
}

static SocketAttempt send_what_fits(PostgresWire *wire) {
    while (wire->sent < wire->due) {
        SocketAttempt attempt =
            attempt_transfer(wire, OS_WRITABLE, wire->out.data + wire->sent, wire->due - wire->sent);
        if (!attempt.moved)
            return attempt;
        wire->sent += attempt.moved;
    }
    if (wire->sent && wire->sent == wire->out.length) {
        buffer_recycle(&wire->out, KEEP_BYTES);
        wire->sent = wire->due = 0;
    }
    return (SocketAttempt){0};
}

/* Receives at least one byte; 0 is failure. */
static size_t receive_some(PostgresWire *wire, char *data, size_t length, GError **error) {
    while (cancel_check(wire->cancel, error)) {
        SocketAttempt sending = send_what_fits(wire);
        if (!check_attempt(sending, error))
            break;
        SocketAttempt receiving = attempt_transfer(wire, OS_READABLE, data, length);
        if (receiving.moved) {
            *wire->seconds_to_answer = 0;
            return receiving.moved;
        }
        if (!check_attempt(receiving, error) ||
            !wait_for_socket(wire, PQsocket(wire->login), receiving.wait_for | sending.wait_for, error))
            break;
    }
    return 0;
}

bool wire_send(PostgresWire *wire, GError **error) {
    wire->due = wire->out.length;
    return cancel_check(wire->cancel, error) && check_attempt(send_what_fits(wire), error);
}

static bool read_socket(PostgresWire *wire, Buffer *bytes, GError **error) {
    /* The server sends 8 KiB at a time. In a long result, being woken for each piece would cost both sides
     * more than all the decoding, so let several gather. */
    if (wire->is_ahead && wire->received > 2 * READ_BYTES)
        g_usleep(GATHER_MICROSECONDS);
    size_t moved = receive_some(wire, buffer_reserve(bytes, READ_BYTES), READ_BYTES, error);
    bytes->length += moved;
    wire->received += moved;
    wire->is_ahead = moved < READ_BYTES * 3 / 4;
    return moved != 0;
}

static size_t waiting(const PostgresWire *wire) {
    return wire->in.length - wire->taken;
}

static void forget_input(PostgresWire *wire) {
    buffer_recycle(&wire->in, KEEP_BYTES);
    wire->taken = 0;
}

static bool await_bytes(PostgresWire *wire, size_t count, GError **error) {
    for (;;) {
        size_t skipped = MIN(wire->unwanted, waiting(wire));
        wire->taken += skipped;
        wire->unwanted -= skipped;
        if (waiting(wire) >= count)
            return true;
        if (wire->taken) {
            wire->in.length = waiting(wire);
            memmove(wire->in.data, wire->in.data + wire->taken, wire->in.length);
            wire->taken = 0;
        }
        if (!read_socket(wire, &wire->in, error))
            return false;
    }
}

bool wire_next(PostgresWire *wire, Message *message, GError **error) {
    do {
        if (!await_bytes(wire, MESSAGE_HEADER_BYTES, error) ||
            !message_read_header(wire->in.data + wire->taken, message, error))
            return false;
        if (message->type == MESSAGE_ROW)
            return true;
        size_t length = message->length;
        if (message->type == MESSAGE_ERROR || message_is_ignorable(message->type))
            message->length = MIN(length, ERROR_BYTES);
        if (message->length > MESSAGE_BYTES)
            return message_refuse(error);
        if (!await_bytes(wire, MESSAGE_HEADER_BYTES + message->length, error))
            return false;
        message->data = wire->in.data + wire->taken + MESSAGE_HEADER_BYTES;
        wire->taken += MESSAGE_HEADER_BYTES + message->length;
        wire->unwanted = length - message->length;
        if (wire->unwanted) /* ends the field that was cut */
            wire->in.data[wire->taken - 1] = '\0';
    } while (message_is_ignorable(message->type));
    return true;
}

void wire_skip_row(PostgresWire *wire, const Message *row) {
    wire->unwanted = MESSAGE_HEADER_BYTES + row->length;
}

bool wire_receive(PostgresWire *wire, Buffer *bytes, GError **error) {
    if (!waiting(wire))
        return read_socket(wire, bytes, error);
    size_t length = MIN(waiting(wire), READ_BYTES);
    buffer_append(bytes, wire->in.data + wire->taken, length);
    wire->taken += length;
    return true;
}

void wire_put_back(PostgresWire *wire, Buffer *bytes, size_t length) {
    size_t excess = bytes->length - length;
    if (waiting(wire)) {
        wire->taken -= excess; /* the socket has not been read since, so it is all still there */
    } else if (excess) {
        forget_input(wire);
        buffer_append(&wire->in, bytes->data + length, excess);
    }
    bytes->length = length;
}

static bool send_cancel(void *request, GError **error) {
    char problem[256];
    return PQcancel(request, problem, sizeof problem) || error_set(error, ERROR_CONNECTION, "%s", problem);
}

static void free_cancel(void *request) {
    PQfreeCancel(request);
}

void wire_request_cancel(PostgresWire *wire) {
    PGcancel *request = PQgetCancel(wire->login);
    if (request && abandonable_call_run(send_cancel, request, free_cancel, wire->cancel, NULL))
        free_cancel(request);
}
