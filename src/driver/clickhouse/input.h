/* Where the decoders get their bytes. They know no socket, so that they can be fed by tests. */
#pragma once

#include "base/limits.h"
#include "net/http_client.h"

/* The most that the names and types of a result may take. */
#define INPUT_MOST_HEADER_BYTES (16 * MEBIBYTE)

/* After a failure the last bytes that arrived are still in `bytes`: they may hold the server's error. */
typedef struct {
    Buffer *bytes; /* never without memory; the decoder removes what it is done with */
    Flow (*more)(void *data, GError **error); /* appends to `bytes` */
    void *data;
} Input;

static inline bool input_refuse(const char *problem, GError **error) {
    return error_set(error, ERROR_QUERY, "ClickHouse's answer cannot be read: %s.", problem);
}
