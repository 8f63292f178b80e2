/* Compresses a text export with gzip or zstd on its way to the file, using several cores. */
#include "export/compressor.h"

#include "base/workers.h"

#include <libdeflate.h>
#include <zstd.h>

#define BLOCK_BYTES MEBIBYTE
#define LANES_MAX 4
/* The levels are fast ones, because even then compression is the slowest part of an export. */
#define GZIP_LEVEL 2
#define ZSTD_LEVEL 1

/* A gzip file is a series of members, which can be made side by side. */
typedef struct {
    struct libdeflate_compressor *deflater;
    Buffer member;
} Deflater;

struct Compressor {
    Sink sink;
    Sink *next;
    ZSTD_CCtx *zstd; /* or else gzip */
    Buffer waiting;  /* gzip: input for the lanes. zstd: room for output */
    bool has_member;
    size_t lane_count;
    Deflater lanes[LANES_MAX];
};

static void deflate_block(void *data, size_t index, G_GNUC_UNUSED size_t worker) {
    Compressor *compressor = data;
    Deflater *lane = &compressor->lanes[index];
    size_t start = index * BLOCK_BYTES, length = MIN(compressor->waiting.length - start, BLOCK_BYTES);
    if (!lane->deflater)
        lane->deflater = libdeflate_alloc_compressor(GZIP_LEVEL);
    if (!lane->deflater)
        g_error("out of memory");
    size_t room = libdeflate_gzip_compress_bound(lane->deflater, length);
    lane->member.length = 0;
    char *out = buffer_reserve(&lane->member, room);
    lane->member.length =
        libdeflate_gzip_compress(lane->deflater, compressor->waiting.data + start, length, out, room);
}

static bool flush_members(Compressor *compressor, GError **error) {
    size_t count = MAX((compressor->waiting.length + BLOCK_BYTES - 1) / BLOCK_BYTES, !compressor->has_member);
    workers_for_each(count, deflate_block, compressor);
    compressor->waiting.length = 0;
    compressor->has_member = true;
    for (size_t i = 0; i < count; i++) {
        const Buffer *member = &compressor->lanes[i].member;
        if (!compressor->next->write(compressor->next, member->data, member->length, error))
            return false;
    }
    return true;
}

static bool write_gzip(Sink *sink, const void *data, size_t length, GError **error) {
    Compressor *compressor = (Compressor *)sink;
    size_t full = compressor->lane_count * BLOCK_BYTES;
    for (size_t done = 0; done < length;) {
        size_t part = MIN(length - done, full - compressor->waiting.length);
        buffer_append(&compressor->waiting, (const char *)data + done, part);
        done += part;
        if (compressor->waiting.length == full && !flush_members(compressor, error))
            return false;
    }
    return true;
}

static bool run_zstd(Compressor *compressor, ZSTD_inBuffer input, ZSTD_EndDirective directive,
                     GError **error) {
    for (;;) {
        ZSTD_outBuffer output = {compressor->waiting.data, BLOCK_BYTES, 0};
        size_t left = ZSTD_compressStream2(compressor->zstd, &output, &input, directive);
        if (ZSTD_isError(left))
            return error_set(error, ERROR_IO, "Cannot compress: %s.", ZSTD_getErrorName(left));
        if (output.pos && !compressor->next->write(compressor->next, output.dst, output.pos, error))
            return false;
        if (directive == ZSTD_e_end ? left == 0 : input.pos == input.size)
            return true;
    }
}

static bool write_zstd(Sink *sink, const void *data, size_t length, GError **error) {
    return run_zstd((Compressor *)sink, (ZSTD_inBuffer){data, length, 0}, ZSTD_e_continue, error);
}

Compressor *compressor_new(Compression compression, Sink *next) {
    Compressor *compressor = g_new0(Compressor, 1);
    compressor->sink.write = compression == COMPRESSION_ZSTD ? write_zstd : write_gzip;
    compressor->next = next;
    compressor->lane_count = MIN(workers_count(), LANES_MAX);
    buffer_reserve(&compressor->waiting, BLOCK_BYTES);
    if (compression != COMPRESSION_ZSTD)
        return compressor;
    /* One frame, since some readers stop after the first. The library's output is the same for any number
     * of workers from one up. */
    compressor->zstd = ZSTD_createCCtx();
    if (!compressor->zstd)
        g_error("out of memory");
    ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_nbWorkers, (int)compressor->lane_count);
    ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_jobSize, (int)BLOCK_BYTES);
    return compressor;
}

Sink *compressor_sink(Compressor *compressor) {
    return &compressor->sink;
}

bool compressor_finish(Compressor *compressor, GError **error) {
    return compressor->zstd ? run_zstd(compressor, (ZSTD_inBuffer){"", 0, 0}, ZSTD_e_end, error)
                            : flush_members(compressor, error);
}

void compressor_free(Compressor *compressor) {
    if (!compressor)
        return;
    for (size_t i = 0; i < LANES_MAX; i++) {
        libdeflate_free_compressor(compressor->lanes[i].deflater);
        buffer_clear(&compressor->lanes[i].member);
    }
    ZSTD_freeCCtx(compressor->zstd);
    buffer_clear(&compressor->waiting);
    g_free(compressor);
}
