/* Counts an export's bytes on their way to a file or a stream, and words the system's errors. */
#include "export/output.h"

#include "base/buffer.h"
#include "base/limits.h"
#include "export/flusher.h"
#include "os/replacement.h"

#include <errno.h>

/* The system caches a file in larger units, at much less cost, when writes are of whole blocks. */
#define BLOCK_BYTES (256 * KIBIBYTE)
#define RESERVED_BYTES (16 * MEBIBYTE)

struct Output {
    char *path; /* this and the next two are NULL for a stream */
    OsReplacement *file;
    Flusher *flusher; /* until the file is synced; none if it need not reach the disk */
    int descriptor;
    uint64_t size, reserved; /* with the block, and with the space set aside */
    Buffer block;
};

static bool fail(const char *path, int fault, GError **error) {
    if (path && fault == ETXTBSY)
        return error_set(error, ERROR_IO,
                         "Cannot replace %s: another program, such as a spreadsheet, has it open. Close it "
                         "there, or choose another name.",
                         path);
    return error_set(error, ERROR_IO, "Cannot write %s: %s.", path ? path : "the output", g_strerror(fault));
}

bool output_check(const char *path, GError **error) {
    return os_replacement_is_possible(path) || fail(path, errno, error);
}

static bool refuse_existing(const char *path, GError **error) {
    return error_set(error, ERROR_REFUSED,
                     "%s exists already, and `overwrite` is false. Choose another name.", path);
}

bool output_check_absent(const char *path, GError **error) {
    return !g_file_test(path, G_FILE_TEST_EXISTS) || refuse_existing(path, error);
}

Output *output_open(const char *path, bool is_durable, GError **error) {
    OsReplacement *file = os_replacement_begin(path);
    if (!file) {
        fail(path, errno, error);
        return NULL;
    }
    Output *output = output_open_stream(os_replacement_descriptor(file));
    output->path = g_strdup(path);
    output->file = file;
    output->flusher = is_durable ? flusher_new(output->descriptor) : NULL;
    return output;
}

Output *output_open_stream(int descriptor) {
    Output *output = g_new0(Output, 1);
    output->descriptor = descriptor;
    return output;
}

static bool write_now(Output *output, const void *data, size_t length, GError **error) {
    if (output->file && output->size >= RESERVED_BYTES / 4 && output->size >= output->reserved &&
        os_file_reserve(output->descriptor, output->size, RESERVED_BYTES))
        output->reserved = output->size + RESERVED_BYTES;
    if (!os_file_write(output->descriptor, data, length))
        return fail(output->path, errno, error);
    if (output->flusher)
        flusher_note_size(output->flusher, output->size);
    return true;
}

static bool write_block(Output *output, GError **error) {
    size_t length = output->block.length;
    output->block.length = 0;
    return write_now(output, output->block.data, length, error);
}

bool output_write(Output *output, const void *data, size_t length, GError **error) {
    if (!output->file) {
        output->size += length;
        return write_now(output, data, length, error);
    }
    for (size_t done = 0, part; done < length; done += part) {
        part = MIN(length - done, BLOCK_BYTES - output->block.length);
        buffer_append(&output->block, (const char *)data + done, part);
        output->size += part;
        if (output->block.length == BLOCK_BYTES && !write_block(output, error))
            return false;
    }
    return true;
}

bool output_rewind(Output *output, GError **error) {
    if (!output->path)
        return fail(NULL, ESPIPE, error);
    output->size = output->reserved = output->block.length = 0;
    return os_file_end_at(output->descriptor, 0) || fail(output->path, errno, error);
}

uint64_t output_size(const Output *output) {
    return output->size;
}

void output_describe(const Output *output, OsFileStatus *status) {
    os_descriptor_status(output->descriptor, status);
}

bool output_finish(Output *output, GError **error) {
    if (!write_block(output, error))
        return false;
    if (output->reserved && !os_file_end_at(output->descriptor, output->size))
        return fail(output->path, errno, error);
    if (!output->flusher)
        return true;
    int fault = flusher_stop(g_steal_pointer(&output->flusher));
    if (!fault && !os_file_sync(output->descriptor))
        fault = errno;
    return !fault || fail(output->path, fault, error);
}

bool output_publish(Output *output, bool *has_replaced, GError **error) {
    if (!output->file || os_replacement_publish(output->file, false))
        return true;
    if (errno != EEXIST)
        return fail(output->path, errno, error);
    if (!has_replaced)
        return refuse_existing(output->path, error);
    *has_replaced = true;
    return os_replacement_publish(output->file, true) || fail(output->path, errno, error);
}

void output_free(Output *output) {
    if (!output)
        return;
    flusher_stop(output->flusher);
    os_replacement_free(output->file);
    buffer_clear(&output->block);
    g_free(output->path);
    g_free(output);
}
