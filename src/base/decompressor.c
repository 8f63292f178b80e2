/* Steps through compressed bytes, and has the codings gzip and zstd. */
#include "base/decompressor.h"

#include "base/limits.h"

#include <zlib.h>
#include <zstd.h>

#define OUTPUT_STEP_BYTES (256 * KIBIBYTE)

static void *gzip_create(void) {
    z_stream *stream = g_new0(z_stream, 1);
    if (inflateInit2(stream, MAX_WBITS + 16) != Z_OK) /* 16 selects gzip */
        g_clear_pointer(&stream, g_free);
    return stream;
}

static void gzip_free(void *stream) {
    inflateEnd(stream);
    g_free(stream);
}

static StepOutcome gzip_step(void *state, const char *input, size_t length, size_t *used, Buffer *out) {
    z_stream *stream = state;
    stream->next_in = (Bytef *)input;
    stream->avail_in = (uInt)length;
    stream->next_out = (Bytef *)buffer_reserve(out, OUTPUT_STEP_BYTES);
    stream->avail_out = OUTPUT_STEP_BYTES;
    int outcome = inflate(stream, Z_NO_FLUSH);
    *used = length - stream->avail_in;
    buffer_end_at(out, (char *)stream->next_out);
    if (outcome == Z_STREAM_END && inflateReset(stream) == Z_OK)
        return STEP_AT_END;
    return outcome == Z_OK || outcome == Z_BUF_ERROR ? STEP_WITHIN : STEP_FAILED;
}

static void *zstd_create(void) {
    return ZSTD_createDStream();
}

static void zstd_free(void *stream) {
    ZSTD_freeDStream(stream);
}

static StepOutcome zstd_step(void *stream, const char *input, size_t length, size_t *used, Buffer *out) {
    ZSTD_inBuffer from = {.src = input, .size = length};
    ZSTD_outBuffer to = {.dst = buffer_reserve(out, OUTPUT_STEP_BYTES), .size = OUTPUT_STEP_BYTES};
    size_t outcome = ZSTD_decompressStream(stream, &to, &from);
    if (ZSTD_isError(outcome))
        return STEP_FAILED;
    *used = from.pos;
    out->length += to.pos;
    return outcome == 0 ? STEP_AT_END : STEP_WITHIN;
}

const Coding *coding_find(const char *name) {
    static const Coding gzip = {.create = gzip_create, .free = gzip_free, .step = gzip_step},
                        zstd = {.create = zstd_create, .free = zstd_free, .step = zstd_step};
    if (name && (g_ascii_strcasecmp(name, "gzip") == 0 || g_ascii_strcasecmp(name, "x-gzip") == 0))
        return &gzip;
    return name && g_ascii_strcasecmp(name, "zstd") == 0 ? &zstd : NULL;
}

bool decompressor_step(Decompressor *decompressor, Buffer *out) {
    const Buffer *input = &decompressor->input;
    size_t length = input->length - decompressor->used, used = 0, before = out->length;
    if (!input->data || decompressor->outcome == STEP_FAILED || (length == 0 && !decompressor->has_more))
        return false;
    if (!decompressor->state)
        decompressor->state = decompressor->coding->create();
    decompressor->outcome =
        decompressor->state ? decompressor->coding->step(decompressor->state,
                                                         input->data + decompressor->used, length, &used, out)
                            : STEP_FAILED;
    decompressor->used += used;
    decompressor->has_more = decompressor->outcome == STEP_WITHIN && out->length > before;
    bool has_moved = used > 0 || out->length > before;
    if (used == length || !has_moved) {
        buffer_drop_start(&decompressor->input, decompressor->used);
        decompressor->used = 0;
    }
    return has_moved;
}

void decompressor_clear(Decompressor *decompressor) {
    if (decompressor->state)
        decompressor->coding->free(decompressor->state);
    buffer_clear(&decompressor->input);
    *decompressor = (Decompressor){0};
}
