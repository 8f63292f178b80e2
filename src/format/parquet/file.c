/* Lays out a Parquet file. Rows gather in stripes of about a mebibyte, which several threads turn into
 * pages. Stripes make up row groups, and the footer lists those. */
#include "format/parquet/file.h"

#include "format/parquet/stripe.h"
#include "format/scratch.h"

#define MAGIC "PAR1"
#define STRIPE_WEIGHT MEBIBYTE     /* stays in cache, yet is worth waking other threads for */
#define GROUP_BYTES (8 * MEBIBYTE) /* of memory, at which a row group closes early */
#define SMALLEST_PAGE (2 * KIBIBYTE)
#define LARGEST_PAGE (256 * KIBIBYTE)
#define FOOTER_BYTES_IN_MEMORY MEBIBYTE

struct ParquetFile {
    const Plan *plan;
    const FormatOptions *options;
    Sink *sink;
    Compression compression;
    uint64_t offset, rows;

    Chunk *chunks;
    size_t group_rows, stripe_rows, stripe_weight;
    Stripe stripe;
    OpenStripe *open_stripe;
    Pager *pager;

    /* The footer's entries for the row groups. The earlier ones may be in a file, so that memory
     * stays flat. */
    size_t group_count;
    Buffer entries;
    FILE *early_entries;
    uint64_t early_bytes;
};

static bool emit(ParquetFile *file, const void *data, size_t length, GError **error) {
    file->offset += length;
    return file->sink->write(file->sink, data, length, error);
}

/* Nothing is written before the first row group is whole, since a stream cannot take it back. */
static bool begin_file(ParquetFile *file, GError **error) {
    return file->offset || emit(file, MAGIC, strlen(MAGIC), error);
}

static bool spill_entries(ParquetFile *file, GError **error) {
    if (file->early_bytes + file->entries.length > INT32_MAX - FOOTER_BYTES_IN_MEMORY)
        return error_set(error, ERROR_LIMIT,
                         "The Parquet footer would pass the format's limit of 2 GiB. Raise batch_size.");
    if (!file->early_entries && !(file->early_entries = scratch_open(file->options->scratch_folder, error)))
        return false;
    if (fwrite(file->entries.data, file->entries.length, 1, file->early_entries) != 1)
        return scratch_fail(error);
    file->early_bytes += file->entries.length;
    file->entries.length = 0;
    return true;
}

static bool write_chunk(ParquetFile *file, Chunk *chunk, GError **error) {
    metadata_append_chunk(&file->entries, chunk->leaf, &chunk->facts, file->offset, file->compression);
    for (size_t i = 0; i < chunk->pages->len; i++) {
        size_t length;
        const void *page = g_bytes_get_data(((Page *)chunk->pages->pdata[i])->bytes, &length);
        if (!emit(file, page, length, error))
            return false;
    }
    chunk_restart(chunk);
    return file->entries.length < FOOTER_BYTES_IN_MEMORY || spill_entries(file, error);
}

static bool write_group(ParquetFile *file, GError **error) {
    if (!pager_compress(file->pager, error) || !begin_file(file, error))
        return false;
    GroupFacts group = {.offset = file->offset, .rows = file->group_rows};
    metadata_begin_group(&file->entries, file->plan);
    for (size_t i = 0; i < file->plan->leaf_count; i++) {
        group.size += file->chunks[i].facts.size;
        if (!write_chunk(file, &file->chunks[i], error))
            return false;
    }
    group.compressed_size = file->offset - group.offset;
    metadata_end_group(&file->entries, group);
    pager_restart(file->pager);
    file->group_count++;
    file->rows += file->group_rows;
    file->group_rows = 0;
    return true;
}

static void work_on_stripe(ParquetFile *file, bool is_last) {
    bool is_heavy = file->stripe_weight >= STRIPE_WEIGHT / 4 || file->group_rows > file->stripe_rows;
    file->stripe.is_last = is_last;
    stripe_end(file->open_stripe, file->stripe, is_heavy);
    file->stripe_rows = file->stripe_weight = 0;
}

static size_t group_memory(const ParquetFile *file) {
    size_t memory = pager_waiting_bytes(file->pager);
    for (size_t i = 0; i < file->plan->leaf_count; i++)
        memory += chunk_memory(&file->chunks[i]);
    return memory;
}

static bool end_stripe(ParquetFile *file, bool is_last, GError **error) {
    size_t group_rows = is_last ? file->group_rows : file->options->group_rows;
    double stripes = (double)group_rows / (double)MAX(file->stripe_rows, 1);
    file->stripe.group_stripes = MIN(stripes, (double)GROUP_BYTES / STRIPE_WEIGHT);
    work_on_stripe(file, is_last);
    if (!is_last) {
        if ((pager_has_a_round(file->pager) || group_memory(file) >= GROUP_BYTES) &&
            !pager_compress(file->pager, error))
            return false;
        if (group_memory(file) < GROUP_BYTES)
            return true;
        work_on_stripe(file, true);
    }
    return write_group(file, error);
}

bool parquet_file_append(ParquetFile *file, Shreds **shreds, GError **error) {
    const size_t *weights = (const size_t *)(const void *)(*shreds)->weights.data;
    for (size_t row = 0, rows = (*shreds)->rows; row < rows;) {
        size_t room = MIN(rows - row, file->options->group_rows - file->group_rows);
        size_t taken = 0, weight = file->stripe_weight;
        while (taken < room && weight < STRIPE_WEIGHT)
            weight += weights[row + taken++];
        row += taken;
        stripe_add(file->open_stripe, shreds, taken, row == rows);
        file->stripe_weight = weight;
        file->stripe_rows += taken;
        file->group_rows += taken;
        bool is_last = file->group_rows == file->options->group_rows;
        if ((is_last || weight >= STRIPE_WEIGHT) && !end_stripe(file, is_last, error))
            return false;
    }
    return true;
}

bool parquet_file_finish(ParquetFile *file, GError **error) {
    if ((file->group_rows && !end_stripe(file, true, error)) || !begin_file(file, error))
        return false;
    g_auto(Buffer) head = {0};
    metadata_begin_footer(&head, file->plan, file->rows, file->group_count);
    metadata_end_footer(&file->entries, file->plan);
    uint32_t length = (uint32_t)(head.length + file->early_bytes + file->entries.length);
    buffer_append(&file->entries, &length, sizeof length);
    buffer_append_string(&file->entries, MAGIC);
    return emit(file, head.data, head.length, error) &&
           (!file->early_entries || scratch_send(file->early_entries, file->sink, error)) &&
           emit(file, file->entries.data, file->entries.length, error);
}

ParquetFile *parquet_file_new(const Plan *plan, const FormatOptions *options, Sink *sink) {
    ParquetFile *file = g_new(ParquetFile, 1);
    *file = (ParquetFile){.plan = plan, .options = options, .sink = sink};
    file->compression =
        options->compression == COMPRESSION_DEFAULT ? COMPRESSION_SNAPPY : options->compression;
    size_t share = GROUP_BYTES / 3 / MAX(plan->leaf_count, 1);
    file->stripe.page_bytes = CLAMP(share, SMALLEST_PAGE, LARGEST_PAGE);
    file->stripe.kept_bytes = CLAMP(3 * share, 3 * SMALLEST_PAGE, 2 * STRIPE_WEIGHT);
    file->pager = pager_new(file->compression, GROUP_BYTES);
    file->chunks = g_new(Chunk, plan->leaf_count);
    for (size_t i = 0; i < plan->leaf_count; i++)
        chunk_init(&file->chunks[i], plan->leaves[i], file->pager);
    file->open_stripe = stripe_new(plan, file->chunks);
    return file;
}

void parquet_file_free(ParquetFile *file) {
    if (!file)
        return;
    stripe_free(file->open_stripe);
    for (size_t i = 0; i < file->plan->leaf_count; i++)
        chunk_clear(&file->chunks[i]);
    pager_free(file->pager);
    if (file->early_entries)
        (void)fclose(file->early_entries);
    buffer_clear(&file->entries);
    g_free(file->chunks);
    g_free(file);
}
