/* Keeps the current block in memory, or in a temporary file once it grows too large. */
#include "driver/clickhouse/spool.h"

#include "base/limits.h"
#include "os/file.h"

#include <errno.h>

void spool_clear(Spool *spool) {
    g_clear_pointer(&spool->mapping, g_mapped_file_unref);
    if (spool->spilled)
        g_close(spool->file, NULL);
    spool->spilled = 0;
}

static void discard_to_origin(Spool *spool) {
    if (spool->origin == 0)
        return;
    buffer_drop_start(spool->input->bytes, spool->origin);
    spool->at -= spool->origin;
    spool->origin = 0;
}

Flow spool_begin(Spool *spool, GError **error) {
    spool->expects_large = spool->spilled > spool->memory_limit;
    spool_clear(spool);
    spool->origin = spool->at;
    if (spool->at < spool->input->bytes->length)
        return FLOW_MORE;
    discard_to_origin(spool);
    return spool->input->more(spool->input->data, error);
}

static bool refuse_file(GError **error) {
    return error_set(error, ERROR_IO,
                     "Cannot keep a large block of the result in %s: %s. Set TMPDIR to another folder, or "
                     "lower max_block_size.",
                     g_get_tmp_dir(), g_strerror(errno));
}

static bool spill(Spool *spool, size_t length, GError **error) {
    if (spool->file_limit && spool->spilled + length > spool->file_limit)
        return error_set(
            error, ERROR_LIMIT,
            "A block of the result is larger than the limit of %zu MiB. Add a LIMIT, select less, "
            "or lower max_block_size.",
            spool->file_limit / MEBIBYTE);
    if (!spool->spilled && (spool->file = os_file_open_scratch(NULL)) < 0)
        return refuse_file(error);
    spool->spilled += length; /* before the write, so that spool_clear closes the file even if that fails */
    spool->origin += length;
    return os_file_write(spool->file, spool->input->bytes->data + spool->origin - length, length) ||
           refuse_file(error);
}

static void shrink(Buffer *bytes) {
    Buffer smaller = {0};
    buffer_append(&smaller, bytes->data, bytes->length);
    buffer_clear(bytes);
    *bytes = smaller;
}

bool spool_fill(Spool *spool, GError **error) {
    size_t held = spool->at - spool->origin;
    size_t tail =
        spool->memory_limit / 256; /* stays in memory, as it may be the start of the server's error */
    /* A block that is bound for the file goes there in small steps. */
    size_t limit = spool->spilled || spool->expects_large ? spool->memory_limit / 16 : spool->memory_limit;
    if (held > limit && !spill(spool, held - tail, error))
        return false;
    discard_to_origin(spool);
    if (held > spool->memory_limit)
        shrink(spool->input->bytes);
    Flow flow = spool->input->more(spool->input->data, error);
    return flow == FLOW_END ? input_refuse("it ends within a block", error) : flow == FLOW_MORE;
}

bool spool_skip(Spool *spool, uint64_t length, GError **error) {
    while (length > spool->input->bytes->length - spool->at) {
        length -= spool->input->bytes->length - spool->at;
        spool->at = spool->input->bytes->length;
        if (!spool_fill(spool, error))
            return false;
    }
    spool->at += length;
    return true;
}

const char *spool_finish(Spool *spool, GError **error) {
    if (!spool->spilled)
        return spool->input->bytes->data + spool->origin;
    if (!spill(spool, spool->at - spool->origin, error))
        return NULL;
    spool->mapping = g_mapped_file_new_from_fd(spool->file, false, NULL);
    if (!spool->mapping)
        g_set_error(
            error, ROWTAP_ERROR, ERROR_LIMIT,
            "There is not enough memory for a block of %zu MiB. Select less, or lower max_block_size.",
            spool->spilled / MEBIBYTE);
    return spool->mapping ? g_mapped_file_get_contents(spool->mapping) : NULL;
}

void spool_release(const Spool *spool, size_t start, size_t end) {
    if (spool->mapping)
        os_file_release_mapped(spool->mapping, start, end);
}
