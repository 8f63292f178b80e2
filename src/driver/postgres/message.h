/* Describes the messages of PostgreSQL's protocol, version 3. These functions keep no state and use no
 * socket. */
#pragma once

#include "base/buffer.h"
#include "base/limits.h"
#include "driver/postgres/charset.h"
#include "sql/statement.h"

#define MESSAGE_HEADER_BYTES 5

typedef enum {
    MESSAGE_PARSED = '1',
    MESSAGE_BOUND = '2',
    MESSAGE_NOTIFICATION = 'A',
    MESSAGE_COMPLETE = 'C',
    MESSAGE_ROW = 'D',
    MESSAGE_ERROR = 'E',
    MESSAGE_EMPTY = 'I',
    MESSAGE_NOTICE = 'N',
    MESSAGE_SETTING = 'S',
    MESSAGE_COLUMNS = 'T',
    MESSAGE_READY = 'Z',
    MESSAGE_NO_COLUMNS = 'n',
    MESSAGE_SUSPENDED = 's',
} MessageType;

typedef struct {
    char type;
    const char *data; /* what follows the header */
    size_t length;
} Message;

static inline uint32_t message_read_32(const char *data) {
    uint32_t value;
    memcpy(&value, data, sizeof value);
    return GUINT32_FROM_BE(value);
}

static inline uint16_t message_read_16(const char *data) {
    return (uint16_t)((uint8_t)data[0] << 8 | (uint8_t)data[1]);
}

/* Fails with ERROR_CONNECTION: the server does not follow the protocol. */
bool message_refuse(GError **error);

static inline bool message_read_header(const char *header, Message *message, GError **error) {
    *message = (Message){header[0], header + MESSAGE_HEADER_BYTES, message_read_32(header + 1) - 4U};
    return G_LIKELY(message->length <= LIMIT_ROW_BYTES) || message_refuse(error);
}

/* Whether it may come at any time, and means nothing to us. */
static inline bool message_is_ignorable(char type) {
    return type == MESSAGE_NOTICE || type == MESSAGE_SETTING || type == MESSAGE_NOTIFICATION;
}

typedef struct {
    char *name;
    uint32_t table;   /* the oid of the table that it is a plain column of, else 0 */
    int16_t position; /* in that table */
    uint32_t type;
    int32_t modifier;
    bool is_binary;
} ColumnDescription;

/* An array of ColumnDescription, from MESSAGE_COLUMNS or MESSAGE_NO_COLUMNS. */
GArray *message_read_columns(const Message *message, Charset *charset, GError **error);

/* A field of MESSAGE_ERROR, such as 'C' for the code, or NULL. It points into the message. */
const char *message_error_field(const Message *message, char field);

/* MESSAGE_ERROR as an error. Its position refers to `statement`. */
GError *message_read_error(const Message *message, const Statement *statement, Charset *charset);

/* Parses, binds and runs SQL that has no parameters and gives no rows. The text is sent as it is. */
void message_add_command(Buffer *out, const char *sql);

/* The same for a statement, whose columns the server is to send before it starts on the rows. `types` has
 * one for each parameter, 0 where the server is to infer it; NULL has it infer all. A `row_limit` of 0 is
 * none. `binary` has a flag for each column; NULL asks for all as text. Fails if the charset lacks a
 * character. */
bool message_add_query(Buffer *out, const Statement *statement, Charset *charset, const uint32_t *types,
                       const GByteArray *binary, uint32_t row_limit, GError **error);

/* Readies a statement as a cursor of that name, which lasts until the transaction ends. */
bool message_add_portal(Buffer *out, const char *name, const Statement *statement, Charset *charset);

/* Has the server send its replies so far, which it would otherwise hold back. */
void message_add_flush(Buffer *out);

/* Ends a run of commands and queries. After an error the server skips to here. */
void message_add_sync(Buffer *out);
