/* A frame has a checksum, its method, its size without the checksum, the size of its data, and then that data
 * compressed. The checksum is not checked, just as an uncompressed answer has none. */
#include "driver/clickhouse/compression/frames.h"

#include "base/limits.h"

#include <stdint.h>
#include <zstd.h>

#define CHECKSUM_BYTES 16
#define HEAD_BYTES 25
#define MOST_FRAME_BYTES (8 * MEBIBYTE) /* servers send about one */
#define METHOD_NONE 0x02
#define METHOD_LZ4 0x82
#define METHOD_ZSTD 0x90
#define LZ4_LEAST_MATCH 4

typedef struct {
    uint8_t method;
    size_t packed_bytes, plain_bytes;
} FrameHead;

static size_t read_size(const char *bytes) {
    uint32_t size = 0;
    memcpy(&size, bytes, sizeof size);
    return GUINT32_FROM_LE(size);
}

/* No text passes for a head, since the sizes have NULs. */
static bool read_head(const char *bytes, FrameHead *head) {
    const char *fields = bytes + CHECKSUM_BYTES;
    *head = (FrameHead){.method = (uint8_t)*fields,
                        .packed_bytes = read_size(fields + 1) - (HEAD_BYTES - CHECKSUM_BYTES),
                        .plain_bytes = read_size(fields + 5)};
    return head->packed_bytes <= MOST_FRAME_BYTES && head->plain_bytes <= MOST_FRAME_BYTES;
}

/* A length of 15 goes on in the next bytes, until one is below 255. SIZE_MAX / 2 if the input ends first. */
static size_t read_lz4_length(size_t length, const uint8_t **in, const uint8_t *end) {
    for (bool goes_on = length == 15; goes_on; goes_on = *(*in)++ == 255) {
        if (*in == end)
            return SIZE_MAX / 2;
        length += **in;
    }
    return length;
}

/* Copies whole chunks, and so runs into a Buffer's slack. */
static inline void copy_in_chunks(char *out, const char *from, size_t length, size_t chunk) {
    for (size_t done = 0; done < length; done += chunk)
        memcpy(out + done, from + done, chunk);
}

/* An LZ4 block alternates between literal bytes and repeats of earlier output, and ends with literals. */
static bool unpack_lz4(const uint8_t *in, const uint8_t *end, char *out, size_t size) {
    for (size_t at = 0; in < end;) {
        uint8_t token = *in++;
        size_t length = read_lz4_length(token >> 4, &in, end);
        if (length > (size_t)(end - in) || length > size - at)
            return false;
        copy_in_chunks(out + at, (const char *)in, length, 16);
        in += length;
        at += length;
        if (end - in < 2)
            return in == end && at == size;
        size_t distance = in[0] | (size_t)in[1] << 8;
        in += 2;
        length = read_lz4_length(token & 15, &in, end) + LZ4_LEAST_MATCH;
        if (distance == 0 || distance > at || length > size - at)
            return false;
        if (distance >= 8)
            copy_in_chunks(out + at, out + at - distance, length, 8);
        else
            copy_in_chunks(out + at, out + at - distance, length, 1);
        at += length;
    }
    return false;
}

static bool unpack(ZSTD_DCtx *zstd, FrameHead head, const char *packed, char *out) {
    switch (head.method) {
    case METHOD_LZ4:
        return unpack_lz4((const uint8_t *)packed, (const uint8_t *)packed + head.packed_bytes, out,
                          head.plain_bytes);
    case METHOD_ZSTD:
        return ZSTD_decompressDCtx(zstd, out, head.plain_bytes, packed, head.packed_bytes) ==
               head.plain_bytes;
    case METHOD_NONE:
        memcpy(out, packed, MIN(head.packed_bytes, head.plain_bytes));
        return head.packed_bytes == head.plain_bytes;
    default:
        return false;
    }
}

static StepOutcome frames_step(void *zstd, const char *input, size_t length, size_t *used, Buffer *out) {
    FrameHead head;
    if (length < HEAD_BYTES)
        return STEP_WITHIN;
    if (!read_head(input, &head))
        return STEP_FAILED;
    if (length - HEAD_BYTES < head.packed_bytes)
        return STEP_WITHIN;
    if (!unpack(zstd, head, input + HEAD_BYTES, buffer_reserve(out, head.plain_bytes)))
        return STEP_FAILED;
    *used = HEAD_BYTES + head.packed_bytes;
    out->length += head.plain_bytes;
    return STEP_AT_END;
}

static void *frames_create(void) {
    return ZSTD_createDCtx();
}

static void frames_free(void *zstd) {
    ZSTD_freeDCtx(zstd);
}

const Coding clickhouse_frames = {.create = frames_create, .free = frames_free, .step = frames_step};

bool frames_unpack_text(Buffer *body, size_t limit) {
    FrameHead head;
    if (body->length < HEAD_BYTES || !read_head(body->data, &head))
        return false;
    g_auto(Decompressor) frames = {.coding = &clickhouse_frames};
    buffer_append(&frames.input, body->data, body->length);
    body->length = 0;
    while (body->length < limit && decompressor_step(&frames, body))
        continue;
    return true;
}
