/* PostgreSQL's message stream on a connection that libpq has logged in. libpq would copy and allocate for
 * each row, so it takes no further part, except to send cancel requests. One thread uses a PostgresWire at a
 * time. Failures are ERROR_CONNECTION, or the reason of the wire's token. */
#pragma once

#include "base/buffer.h"
#include "base/cancel.h"
#include "driver/postgres/message.h"

#include <libpq-fe.h>

typedef struct {
    PGconn *login;             /* owned */
    Cancel *cancel;            /* ends every wait; borrowed, and set before each exchange */
    double *seconds_to_answer; /* points to the field of that name in the Connection */
    bool is_silent;            /* the server did not answer in that time */
    Buffer out;                /* messages not yet sent */
    size_t sent, due;          /* how much of `out` has gone, and how much wire_send was called for */
    Buffer in;                 /* received; what lies before `taken` is used up */
    size_t taken;
    size_t unwanted; /* bytes of a skipped row, or the end of a long message, that are still to come */
    size_t received; /* from the socket since the server was last idle */
    bool is_ahead;   /* the last read found little, so we read faster than the server sends */
} PostgresWire;

void wire_close(PostgresWire *wire);

/* Sends all of `out`. What the socket has no room for goes while replies are awaited, since the server may
 * not read on until its rows have been taken. */
bool wire_send(PostgresWire *wire, GError **error);

/* The next message, valid until the next call. A row is only announced: it stays in the stream. A very long
 * error is cut short. */
bool wire_next(PostgresWire *wire, Message *message, GError **error);
void wire_skip_row(PostgresWire *wire, const Message *row);

/* Appends some of the stream to `bytes`, straight from the socket unless some was waiting. */
bool wire_receive(PostgresWire *wire, Buffer *bytes, GError **error);

/* Moves what lies past `length` in `bytes`, which came from wire_receive, back into the stream. */
void wire_put_back(PostgresWire *wire, Buffer *bytes, size_t length);

/* Asks the server to stop the running statement, and waits until it has heard. */
void wire_request_cancel(PostgresWire *wire);
