/* Spells a UUID that an engine sends as 16 bytes. It is inline because it runs for every cell. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define UUID_TEXT_LENGTH 36

/* `order` has the place in `bytes` of each byte of the text, or is NULL if they are in that order. Adds no
 * NUL, and returns the end. */
static inline char *uuid_text_write(char *out, const void *bytes, const uint8_t *order, bool is_upper) {
    const char *digits = is_upper ? "0123456789ABCDEF" : "0123456789abcdef";
    for (unsigned i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *out++ = '-';
        uint8_t byte = ((const uint8_t *)bytes)[order ? order[i] : i];
        *out++ = digits[byte >> 4];
        *out++ = digits[byte & 15];
    }
    return out;
}
