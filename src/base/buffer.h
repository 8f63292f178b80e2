/* A growable run of bytes for hot paths: reserve once, write through a pointer, then say where the
 * writing ended. A zeroed Buffer is empty. Not thread-safe.
 *
 * BUFFER_SLACK bytes past any reservation may be read and overwritten, so that short values can be
 * moved and scanned a whole vector at a time. */
#pragma once

#include <glib.h>
#include <stddef.h>
#include <string.h>

#define BUFFER_SLACK 64

typedef struct {
    char *data;
    size_t length, capacity;
} Buffer;

void buffer_grow(Buffer *buffer, size_t extra);
void buffer_clear(Buffer *buffer); /* frees the memory */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Buffer, buffer_clear)

/* Empties the buffer, and frees its memory if one large value has grown it past `keep` bytes. */
void buffer_recycle(Buffer *buffer, size_t keep);

/* Makes room for `extra` more bytes and returns where they go. Earlier pointers may go stale. */
static inline char *buffer_reserve(Buffer *buffer, size_t extra) {
    if (G_UNLIKELY(buffer->capacity - buffer->length <= extra))
        buffer_grow(buffer, extra);
    return buffer->data + buffer->length;
}

static inline void buffer_end_at(Buffer *buffer, const char *end) {
    buffer->length = (size_t)(end - buffer->data);
}

static inline void buffer_append(Buffer *buffer, const void *data, size_t length) {
    char *out = buffer_reserve(buffer, length);
    if (length)
        memcpy(out, data, length);
    buffer->length += length;
}

static inline void buffer_append_string(Buffer *buffer, const char *string) {
    buffer_append(buffer, string, strlen(string));
}

static inline void buffer_append_byte(Buffer *buffer, char byte) {
    *buffer_reserve(buffer, 1) = byte;
    buffer->length++;
}

/* Removes the first `count` bytes, and moves the rest to the front. */
static inline void buffer_drop_start(Buffer *buffer, size_t count) {
    buffer->length -= count;
    if (count)
        memmove(buffer->data, buffer->data + count, buffer->length);
}

/* The contents as a C string, which the buffer still owns. */
static inline const char *buffer_string(Buffer *buffer) {
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}
