/* Gathers one column's values for a row group, and makes pages of them, with a dictionary while that saves
 * space. */
#include "format/parquet/chunk.h"

#include <math.h>

#define BLOCK_VALUES 4096 /* between two looks at whether the dictionary pays */
#define DICTIONARY_BYTES MEBIBYTE
#define HUGE_BYTES \
    (4 * MEBIBYTE) /* more values than this skip the dictionary, and their memory is not kept */

void chunk_init(Chunk *chunk, const Node *leaf, Pager *pager) {
    *chunk = (Chunk){
        .leaf = leaf, .pager = pager, .pages = g_ptr_array_new_with_free_func((GDestroyNotify)page_free)};
    chunk_restart(chunk);
}

void chunk_append(Chunk *chunk, LeafRun run) {
    buffer_append(&chunk->definitions, run.store->definitions.data + run.levels, run.level_count);
    if (chunk->leaf->repetition)
        buffer_append(&chunk->repetitions, run.store->repetitions.data + run.levels, run.level_count);
    if (run.value_bytes)
        buffer_append(&chunk->values, run.store->values.data + run.values, run.value_bytes);
    chunk->size_bound = MAX(chunk->size_bound, run.size_bound);
}

static void consume(Buffer *buffer, size_t length) {
    buffer->length -= length;
    if (buffer->length)
        memmove(buffer->data, buffer->data + length, buffer->length);
}

/* Buffers are reused, as fresh memory is slow. Large ones are freed, or every column would keep its peak. */
static void release_excess(Chunk *chunk, size_t kept_bytes) {
    Buffer *buffers[] = {&chunk->definitions, &chunk->repetitions, &chunk->indexes, &chunk->values};
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++)
        if (buffers[i]->length == 0)
            buffer_recycle(buffers[i], kept_bytes);
}

static size_t count_values(const Chunk *chunk, size_t from, size_t to) {
    const uint8_t *levels = (const uint8_t *)chunk->definitions.data;
    uint8_t present = chunk->leaf->definition;
    if (from < to && memcmp(levels + from, levels + from + 1, to - from - 1) == 0)
        return levels[from] == present ? to - from : 0;
    size_t count = 0;
    for (size_t i = from; i < to; i++)
        count += levels[i] == present;
    return count;
}

static void write_page(Chunk *chunk, size_t lane, Encoding encoding, size_t level_count) {
    const Node *leaf = chunk->leaf;
    Buffer *out = pager_contents(chunk->pager, lane);
    if (level_count == 0)
        return;
    chunk->facts.value_count += level_count;
    chunk->facts.null_count += level_count - count_values(chunk, 0, level_count);
    if (leaf->repetition) {
        encoding_append_levels(out, (const uint8_t *)chunk->repetitions.data, level_count, leaf->repetition);
        consume(&chunk->repetitions, level_count);
    }
    encoding_append_levels(out, (const uint8_t *)chunk->definitions.data, level_count, leaf->definition);
    consume(&chunk->definitions, level_count);
    if (encoding == ENCODING_PLAIN) {
        bounds_add(&chunk->facts.bounds, leaf, chunk->values.data, chunk->values.length);
        encoding_append_plain(out, leaf->physical, chunk->values.data, chunk->values.length);
        buffer_recycle(&chunk->values, HUGE_BYTES);
    } else {
        encoding_append_indexes(out, (const uint16_t *)(const void *)chunk->indexes.data,
                                chunk->indexes.length / sizeof(uint16_t), chunk->dictionary.count);
        chunk->indexes.length = 0;
        chunk->has_index_pages = true;
    }
    chunk->indexed_levels = 0;
    PageFacts page = {.encoding = encoding, .value_count = level_count};
    g_ptr_array_add(chunk->pages, pager_add(chunk->pager, lane, page, &chunk->facts));
}

static void write_dictionary_page(Chunk *chunk, size_t lane) {
    const Buffer *values = &chunk->dictionary.values;
    bounds_add(&chunk->facts.bounds, chunk->leaf, values->data, values->length);
    encoding_append_plain(pager_contents(chunk->pager, lane), chunk->leaf->physical, values->data,
                          values->length);
    PageFacts facts = {
        .is_dictionary = true, .encoding = ENCODING_PLAIN, .value_count = chunk->dictionary.count};
    g_ptr_array_insert(chunk->pages, 0, pager_add(chunk->pager, lane, facts, &chunk->facts));
}

static void end_dictionary(Chunk *chunk, size_t lane) {
    if (chunk->has_index_pages)
        write_dictionary_page(chunk, lane);
    chunk->has_index_pages = false;
    dictionary_clear(&chunk->dictionary);
}

/* A dictionary stops paying when the values are drawn from a set about as large as the chunk, or half that
 * for numbers, whose indexes save less. Long before the chunk is full, that shows as more distinct values
 * than so many draws from such a set would give. */
static bool dictionary_pays(const Chunk *chunk, double expected_values) {
    enum {
        CHANCE = 4
    };
    double seen = (double)chunk->indexed_values;
    double set = MAX(expected_values, seen) * (node_has_records(chunk->leaf) ? 1 : 0.5);
    return chunk->dictionary.values.length <= DICTIONARY_BYTES &&
           (double)chunk->dictionary.count <= -set * expm1(-seen / set) + CHANCE;
}

/* Fails as soon as the dictionary is full or does not pay. */
static bool index_values(Chunk *chunk, Stripe stripe) {
    Dictionary *dictionary = &chunk->dictionary;
    size_t count = count_values(chunk, chunk->indexed_levels, chunk->definitions.length);
    uint16_t *indexes = (uint16_t *)(void *)buffer_reserve(&chunk->indexes, count * sizeof *indexes);
    const char *values = chunk->values.data;
    if (chunk->values.length > HUGE_BYTES)
        return false;
    for (size_t done = 0, block; done < count; done += block) {
        block = MIN(count - done, BLOCK_VALUES);
        if (dictionary->count + block > DICTIONARY_MAX_ENTRIES)
            return false;
        values = node_has_records(chunk->leaf)
                     ? dictionary_add_records(dictionary, values, block, chunk->size_bound, indexes + done)
                     : dictionary_add_words(dictionary, values, block, indexes + done);
        chunk->indexed_values += block;
        if (!dictionary_pays(chunk, (double)count * stripe.group_stripes))
            return false;
    }
    chunk->indexes.length += count * sizeof *indexes;
    chunk->indexed_levels = chunk->definitions.length;
    chunk->values.length = 0;
    return true;
}

/* Earlier stripes keep their indexes when the dictionary is given up; this one and the rest are plain. */
static void try_dictionary(Chunk *chunk, Stripe stripe, size_t lane) {
    size_t entries = chunk->dictionary.count, entry_bytes = chunk->dictionary.values.length;
    if (index_values(chunk, stripe))
        return;
    chunk->dictionary.count = entries;
    chunk->dictionary.values.length = entry_bytes;
    if (chunk->indexes.length)
        write_page(chunk, lane, ENCODING_RLE_DICTIONARY, chunk->indexed_levels);
    end_dictionary(chunk, lane);
    chunk->is_plain = true;
}

static size_t gathered_bytes(const Chunk *chunk) {
    return chunk->definitions.length + chunk->repetitions.length + chunk->indexes.length +
           chunk->values.length;
}

void chunk_end_stripe(Chunk *chunk, Stripe stripe, size_t lane) {
    if (!chunk->is_plain)
        try_dictionary(chunk, stripe, lane);
    chunk->size_bound = 0;
    if (stripe.is_last || gathered_bytes(chunk) >= stripe.page_bytes)
        write_page(chunk, lane, chunk->is_plain ? ENCODING_PLAIN : ENCODING_RLE_DICTIONARY,
                   chunk->definitions.length);
    release_excess(chunk, stripe.kept_bytes);
    if (!stripe.is_last)
        return;
    end_dictionary(chunk, lane);
    chunk->facts.has_bounds = bounds_finish(&chunk->facts.bounds, chunk->leaf);
}

size_t chunk_memory(const Chunk *chunk) {
    const ChunkFacts *facts = &chunk->facts;
    return facts->compressed_size + facts->bounds.least.length + facts->bounds.greatest.length +
           gathered_bytes(chunk) + dictionary_memory(&chunk->dictionary);
}

void chunk_restart(Chunk *chunk) {
    g_ptr_array_set_size(chunk->pages, 0);
    bounds_clear(&chunk->facts.bounds);
    chunk->facts = (ChunkFacts){0};
    chunk->indexed_values = 0;
    chunk->is_plain = chunk->leaf->physical == PHYSICAL_BOOLEAN;
}

void chunk_clear(Chunk *chunk) {
    g_ptr_array_unref(chunk->pages);
    bounds_clear(&chunk->facts.bounds);
    buffer_clear(&chunk->definitions);
    buffer_clear(&chunk->repetitions);
    buffer_clear(&chunk->indexes);
    buffer_clear(&chunk->values);
    dictionary_clear(&chunk->dictionary);
}
