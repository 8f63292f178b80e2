/* Writes a ZIP archive, with the records of PKWARE's APPNOTE. A member's blocks are deflated side by side:
 * each ends on a byte with no final mark, so they join into one stream. zlib can end a block so, and
 * libdeflate cannot. */
#include "format/xlsx/zip.h"

#include "base/workers.h"

#include <libdeflate.h>
#include <zlib.h>

#define BLOCK_BYTES (512 * KIBIBYTE)
#define ROUND_BLOCKS 8
#define FINAL_BLOCK "\x03" /* with its NUL, this is an empty deflate block that ends the stream */

enum {
    LOCAL_HEADER = 0x04034b50,
    DATA_DESCRIPTOR = 0x08074b50,
    CENTRAL_HEADER = 0x02014b50,
    END_OF_DIRECTORY = 0x06054b50,
    VERSION_DEFLATE = 20,
    FLAG_SIZES_FOLLOW = 1 << 3,
    FIRST_DAY_OF_1980 = 1 << 5 | 1,
};

typedef struct {
    const char *name;
    uint64_t offset, size, compressed_size;
    uint32_t crc;
} Member;

struct Zip {
    Sink *sink;
    uint64_t offset;
    Member member;
    unsigned member_count;
    Buffer contents, record, directory;
    Buffer blocks[ROUND_BLOCKS];
    const char *round; /* the contents being deflated */
    size_t round_length;
};

Zip *zip_new(Sink *sink) {
    Zip *zip = g_new0(Zip, 1);
    zip->sink = sink;
    buffer_reserve(&zip->contents, 1);
    return zip;
}

void zip_free(Zip *zip) {
    for (size_t i = 0; i < ROUND_BLOCKS; i++)
        buffer_clear(&zip->blocks[i]);
    buffer_clear(&zip->contents);
    buffer_clear(&zip->record);
    buffer_clear(&zip->directory);
    g_free(zip);
}

static bool send_and_empty(Zip *zip, Buffer *bytes, GError **error) {
    size_t length = bytes->length;
    zip->offset += length;
    bytes->length = 0;
    return zip->sink->write(zip->sink, bytes->data, length, error);
}

/* The low `size` bytes, lowest first. */
static void put(Buffer *out, uint64_t value, size_t size) {
    buffer_append(out, &value, size);
}

static void put_sizes(Buffer *out, const Member *member) {
    put(out, member->crc, 4);
    put(out, member->compressed_size, 4);
    put(out, member->size, 4);
}

/* What the local and the central header share. */
static void put_description(Buffer *out, const Member *member) {
    put(out, VERSION_DEFLATE, 2);
    put(out, FLAG_SIZES_FOLLOW, 2);
    put(out, Z_DEFLATED, 2);
    put(out, 0, 2); /* the time of day */
    put(out, FIRST_DAY_OF_1980, 2);
    put_sizes(out, member);
    put(out, strlen(member->name), 2);
    put(out, 0, 2); /* no extra field */
}

static void deflate_block(void *data, size_t index, G_GNUC_UNUSED size_t worker) {
    Zip *zip = data;
    size_t start = index * BLOCK_BYTES, length = MIN(zip->round_length - start, BLOCK_BYTES);
    z_stream stream = {.next_in = (Bytef *)zip->round + start, .avail_in = (uInt)length};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL - 1, Z_DEFAULT_STRATEGY) !=
        Z_OK)
        g_error("out of memory");
    stream.avail_out =
        (uInt)deflateBound(&stream, length) + BUFFER_SLACK; /* the bound leaves out the flush */
    stream.next_out = (Bytef *)buffer_reserve(&zip->blocks[index], stream.avail_out);
    deflate(&stream, Z_SYNC_FLUSH);
    zip->blocks[index].length = stream.total_out;
    deflateEnd(&stream);
}

/* Deflates and sends the first `length` bytes of the contents. */
static bool send_contents(Zip *zip, size_t length, GError **error) {
    Buffer *contents = &zip->contents;
    zip->member.crc = libdeflate_crc32(zip->member.crc, contents->data, length);
    zip->member.size += length;
    for (size_t done = 0; done < length; done += zip->round_length) {
        zip->round = contents->data + done;
        zip->round_length = MIN(length - done, ROUND_BLOCKS * BLOCK_BYTES);
        size_t count = (zip->round_length + BLOCK_BYTES - 1) / BLOCK_BYTES;
        workers_for_each(count, deflate_block, zip);
        for (size_t i = 0; i < count; i++) {
            zip->member.compressed_size += zip->blocks[i].length;
            if (!send_and_empty(zip, &zip->blocks[i], error))
                return false;
        }
    }
    contents->length -= length;
    memmove(contents->data, contents->data + length, contents->length);
    return true;
}

static bool end_member(Zip *zip, GError **error) {
    Member *member = &zip->member;
    if (!member->name)
        return true;
    if (!send_contents(zip, zip->contents.length, error))
        return false;
    buffer_append(&zip->record, FINAL_BLOCK, sizeof FINAL_BLOCK);
    member->compressed_size += sizeof FINAL_BLOCK;
    put(&zip->record, DATA_DESCRIPTOR, 4);
    put_sizes(&zip->record, member);

    put(&zip->directory, CENTRAL_HEADER, 4);
    put(&zip->directory, VERSION_DEFLATE, 2);
    put_description(&zip->directory, member);
    put(&zip->directory, 0, 6); /* no comment, the first disk, no internal attributes */
    put(&zip->directory, 0, 4); /* and no external ones */
    put(&zip->directory, member->offset, 4);
    buffer_append_string(&zip->directory, member->name);
    zip->member_count++;
    return send_and_empty(zip, &zip->record, error);
}

bool zip_begin_member(Zip *zip, const char *name, GError **error) {
    if (!end_member(zip, error))
        return false;
    zip->member = (Member){.name = name, .offset = zip->offset};
    put(&zip->record, LOCAL_HEADER, 4);
    put_description(&zip->record, &zip->member);
    buffer_append_string(&zip->record, name);
    return send_and_empty(zip, &zip->record, error);
}

Buffer *zip_contents(Zip *zip) {
    return &zip->contents;
}

bool zip_drain(Zip *zip, GError **error) {
    size_t length = zip->contents.length;
    return length < ROUND_BLOCKS * BLOCK_BYTES ||
           send_contents(zip, length - length % (ROUND_BLOCKS * BLOCK_BYTES), error);
}

uint64_t zip_member_size(const Zip *zip) {
    return zip->member.size + zip->contents.length;
}

bool zip_finish(Zip *zip, GError **error) {
    if (!end_member(zip, error))
        return false;
    Buffer *out = &zip->directory;
    size_t directory_size = out->length;
    put(out, END_OF_DIRECTORY, 4);
    put(out, 0, 4); /* one disk */
    put(out, zip->member_count, 2);
    put(out, zip->member_count, 2);
    put(out, directory_size, 4);
    put(out, zip->offset, 4);
    put(out, 0, 2); /* no comment */
    return send_and_empty(zip, out, error);
}
