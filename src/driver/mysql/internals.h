/* These functions use MariaDB Connector/C beyond its documented interface, and each says why it must. They
 * depend on the library's version, which is checked both when rowtap is built and when it runs. */
#pragma once

#include "data/batch.h"

#include <mysql.h>

/* Sets the library up, once. Fails on a version that this file was not written for. */
bool internals_start(GError **error);

#define TLS_GATE "rowtap_tls_gate" /* its name as a method of logging in */

typedef struct {
    const char *password;
    const char *name_to_verify; /* what the certificate is checked against; may be NULL */
} TlsGate;

/* Makes the coming log-in, which is given an empty password, hand over the gate's only once TLS is on. The
 * library has no option to require TLS without checking a name, or to check another name than the one that it
 * dials. The gate must outlast the log-in. */
void internals_gate_login(MYSQL *client, const TlsGate *gate);

/* While this is on, a log-in on this thread forgets its wish for TLS if the server offers none. The library
 * takes the wish for the fact, and would give caching_sha2_password the password in clear. */
void internals_let_tls_be_absent(bool is_on);

/* The name to verify, or NULL for none, that makes the library check a certificate's chain against a given
 * authority but not its name. Where it cannot do that, this is `host`, so that both are checked. */
const char *internals_name_to_verify_chain(const char *host);

/* The library's own calls wait for each answer, which makes a round trip of every command. So these send a
 * command, read the answer to a PREPARE, and free a statement without a word if the server has
 * forgotten it. */
bool internals_send(MYSQL *client, enum enum_server_command command, const char *payload, size_t length);
bool internals_read_prepared(MYSQL_STMT *prepared);
void internals_close_statement(MYSQL_STMT *prepared, bool is_forgotten);

/* False once the library has closed the link, as it does at any failure that is not the server's answer. */
bool internals_is_connected(const MYSQL *client);

/* Tells the library that the caller will read the rows of the statement that has just run, since its own
 * fetch makes an indirect call and a copy for each cell. Returns the columns, if the server sent any. */
const MYSQL_FIELD *internals_take_rows(MYSQL *client);

/* The packet after the last row has a mark, two bytes for the count of warnings, and two for the status. */
static inline bool internals_ends_rows(const uint8_t *packet, size_t length) {
    return packet[0] == 0xfe && length == 5;
}

/* Reads one packet, which stays valid until the client's next call. The library takes in a whole packet
 * before it tells the size, so its buffer is admitted to `batch` as it grows; with no batch, it may not grow
 * large. On failure, `refusal` is set if that was the cause; else the client has the error. */
const uint8_t *internals_read_packet(MYSQL *client, Batch *batch, size_t *length, GError **refusal);

/* Whether a large row has grown the library's buffer, which never shrinks. */
bool internals_is_bloated(const MYSQL *client);
