/* The ways to ask for a compressed answer, and which of them a login has. */
#pragma once

#include "driver/clickhouse/profile.h"
#include "net/http_client.h"

typedef enum {
    COMPRESSED_NOT,
    COMPRESSED_BY_HTTP,   /* with zstd; that needs a setting that is on by default only from 25.10 */
    COMPRESSED_IN_FRAMES, /* see frames.h */
} WireCompression;

/* The best that the login has. */
WireCompression compression_find_best(const Profile *profile);

/* Whether each compressed block of the Native format is sent at once. Any other compressed answer is held
 * back until it has a mebibyte, which keeps a caller waiting who wants only the first rows. */
bool compression_flushes_blocks(const Profile *profile);

/* Adds what asks for it. `profile` is NULL while it is not known. */
void compression_ask_in_url(WireCompression compression, const Profile *profile, GString *url);
void compression_ask_in_request(WireCompression compression, HttpRequest *request);
