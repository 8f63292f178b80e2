/* Judges from the waits within answers whether a link is narrow, which its address does not show.
 *
 * A narrow link makes its reader wait before each few packets. A slow server makes it wait too, but then
 * sends much at once. So each wait is blamed for the bytes that a wide link would have carried meanwhile, up
 * to a few packets, and the link is narrow if that covers most of the bytes. */
#pragma once

#include "base/limits.h"

#include <stdbool.h>
#include <stddef.h>

/* An answer of this size settles any doubt, although TCP starts slowly. */
#define LINK_GAUGE_SAMPLE_BYTES (512 * KIBIBYTE)

/* Zeroed, it has seen nothing. */
typedef struct {
    size_t bytes, late_bytes; /* of recent answers */
    size_t awaited_bytes;     /* what the last wait is blamed for, and has not yet come */
} LinkGauge;

/* Only for a wait between two parts of one answer. */
void link_gauge_add_wait(LinkGauge *gauge, double seconds);
void link_gauge_add_bytes(LinkGauge *gauge, size_t count);

/* Below about 150 MB a second, where a server compresses faster than it could send. */
bool link_gauge_is_narrow(const LinkGauge *gauge);
bool link_gauge_is_in_doubt(const LinkGauge *gauge);
