/* Holds pages until there are enough to share out, compresses them, and puts their headers on. */
#include "format/parquet/page.h"

#include "base/bytes.h"
#include "base/workers.h"

#include <libdeflate.h>
#include <snappy-c.h>
#include <stdatomic.h>
#include <zstd.h>

#define ROUND_BYTES (2 * MEBIBYTE)
#define SHARED_BYTES (256 * KIBIBYTE) /* less is not worth waking other threads for */
#define KEPT_BYTES (2 * MEBIBYTE)
#define ZSTD_LEVEL 1
#define GZIP_LEVEL 6
#define LARGEST_CONTENTS (1536 * MEBIBYTE) /* still a 32-bit size if compression makes it larger */

/* Memory that is used again and again. Through malloc it would go back to the system each time, and have to
 * be faulted in anew. */
typedef struct {
    char *memory;
    size_t size;
    atomic_size_t used;
} PageStore;

typedef struct {
    Buffer scratch, header;
    ZSTD_CCtx *zstd;
    struct libdeflate_compressor *gzip;
} PagerLane;

struct Pager {
    Compression compression;
    PageStore contents, finished;
    GMutex lock; /* for adding to the next two */
    GPtrArray *waiting;
    size_t waiting_bytes;
    PagerLane lanes[WORKERS_LANES];
};

static PageStore store_new(size_t size) {
    return (PageStore){.memory = g_malloc(size), .size = size};
}

/* The header and then the scratch, which is left empty. */
static GBytes *store_take(PageStore *store, PagerLane *lane) {
    Buffer *header = &lane->header, *body = &lane->scratch;
    size_t length = header->length + body->length, place = atomic_fetch_add(&store->used, length);
    bool is_stored = place + length <= store->size;
    char *bytes = is_stored ? store->memory + place : g_malloc(length);
    memcpy(bytes_put(bytes, header->data ?: "", header->length), body->data ?: "", body->length);
    header->length = 0;
    buffer_recycle(body, KEPT_BYTES);
    return is_stored ? g_bytes_new_static(bytes, length) : g_bytes_new_take(bytes, length);
}

Pager *pager_new(Compression compression, size_t group_bytes) {
    Pager *pager = g_new(Pager, 1);
    *pager = (Pager){.compression = compression,
                     .contents = store_new(2 * ROUND_BYTES),
                     .finished = store_new(group_bytes),
                     .waiting = g_ptr_array_new()};
    g_mutex_init(&pager->lock);
    return pager;
}

Buffer *pager_contents(Pager *pager, size_t lane) {
    return &pager->lanes[lane].scratch;
}

Page *pager_add(Pager *pager, size_t lane, PageFacts facts, ChunkFacts *chunk) {
    enum {
        OVERHEAD = 64 /* with a sixth of the size, more than a header and any codec add */
    };
    facts.size = pager->lanes[lane].scratch.length;
    Page *page = g_new(Page, 1);
    *page = (Page){facts, chunk, store_take(&pager->contents, &pager->lanes[lane])};
    g_mutex_lock(&pager->lock);
    g_ptr_array_add(pager->waiting, page);
    pager->waiting_bytes += facts.size + facts.size / 6 + OVERHEAD;
    g_mutex_unlock(&pager->lock);
    return page;
}

size_t pager_waiting_bytes(const Pager *pager) {
    return pager->waiting_bytes;
}

bool pager_has_a_round(const Pager *pager) {
    return pager->contents.used >= ROUND_BYTES;
}

/* With room for the worst case, the codecs fail only for want of memory, which is fatal as in GLib. */
static void compress(PagerLane *lane, Compression compression, const char *in, size_t length) {
    Buffer *out = &lane->scratch;
    size_t room;
    switch (compression) {
    case COMPRESSION_SNAPPY:
        room = snappy_max_compressed_length(length);
        snappy_compress(in, length, buffer_reserve(out, room), &room);
        out->length = room;
        return;
    case COMPRESSION_ZSTD:
        if (!lane->zstd && !(lane->zstd = ZSTD_createCCtx()))
            break;
        room = ZSTD_compressBound(length);
        out->length = ZSTD_compressCCtx(lane->zstd, buffer_reserve(out, room), room, in, length, ZSTD_LEVEL);
        if (ZSTD_isError(out->length))
            break;
        return;
    case COMPRESSION_GZIP:
        if (!lane->gzip && !(lane->gzip = libdeflate_alloc_compressor(GZIP_LEVEL)))
            break;
        room = libdeflate_gzip_compress_bound(lane->gzip, length);
        out->length = libdeflate_gzip_compress(lane->gzip, in, length, buffer_reserve(out, room), room);
        return;
    default:
        buffer_append(out, in, length);
        return;
    }
    g_error("Out of memory while compressing a page.");
}

static void finish_page(void *data, size_t index, size_t lane_index) {
    Pager *pager = data;
    PagerLane *lane = &pager->lanes[lane_index];
    Page *page = pager->waiting->pdata[index];
    compress(lane, pager->compression, g_bytes_get_data(page->bytes, NULL) ?: "", page->facts.size);
    g_bytes_unref(page->bytes); /* so that a huge page is not held three times over */
    page->facts.compressed_size = lane->scratch.length;
    metadata_append_page_header(&lane->header, page->facts);
    page->bytes = store_take(&pager->finished, lane);
}

static void count_page(const Page *page) {
    size_t length = g_bytes_get_size(page->bytes);
    page->chunk->size += length - page->facts.compressed_size + page->facts.size;
    page->chunk->compressed_size += length;
    if (page->facts.is_dictionary)
        page->chunk->dictionary_size = length;
}

static int larger_first(const void *one, const void *other) {
    size_t size = (*(Page *const *)one)->facts.size, other_size = (*(Page *const *)other)->facts.size;
    return (size < other_size) - (size > other_size);
}

bool pager_compress(Pager *pager, GError **error) {
    GPtrArray *pages = pager->waiting;
    g_ptr_array_sort(pages, larger_first); /* so that the threads end together */
    if (pages->len && ((Page *)pages->pdata[0])->facts.size > LARGEST_CONTENTS)
        return error_set(error, ERROR_LIMIT, "A value is too large for a Parquet page. Select a part of it.");
    if (pager->waiting_bytes >= SHARED_BYTES)
        workers_for_each(pages->len, finish_page, pager);
    for (guint i = 0; i < pages->len; i++) {
        if (pager->waiting_bytes < SHARED_BYTES)
            finish_page(pager, i, 0);
        count_page(pages->pdata[i]);
    }
    g_ptr_array_set_size(pages, 0);
    pager->contents.used = pager->waiting_bytes = 0;
    return true;
}

void pager_restart(Pager *pager) {
    pager->finished.used = 0;
}

void pager_free(Pager *pager) {
    for (PagerLane *lane = pager->lanes; lane < pager->lanes + WORKERS_LANES; lane++) {
        buffer_clear(&lane->scratch);
        buffer_clear(&lane->header);
        ZSTD_freeCCtx(lane->zstd);
        libdeflate_free_compressor(lane->gzip);
    }
    g_free(pager->contents.memory);
    g_free(pager->finished.memory);
    g_ptr_array_unref(pager->waiting);
    g_mutex_clear(&pager->lock);
    g_free(pager);
}

void page_free(Page *page) {
    g_bytes_unref(page->bytes);
    g_free(page);
}
