/* The ranges are dealt in order to the readers that have joined. Each batch becomes a slot in its range's
 * queue, and is encoded by an idle encoder or, when there is none, by its reader. Whoever finishes a slot
 * then commits all that is ready at the front, unless another thread is already doing so. */
#include "export/pipeline.h"

#include "base/memory.h"
#include "base/thread.h"
#include "base/workers.h"

/* The most that one reader may have read and not yet seen committed. It is enough for a whole range, so that
 * a reader that is ahead rarely waits. Many readers each get a share of a total. The reader of the first
 * range waits only for its own slots, which can always be committed, so there is no deadlock. */
#define READER_BYTES (2 * SPLIT_RANGE_BYTES)
#define LEAST_SLOT_BYTES (128 * KIBIBYTE)

typedef struct {
    size_t all_readers_bytes;
    size_t encoders; /* each keeps two batches waiting */
} PipelineBounds;

/* One reader has too few batches ahead to keep more encoders at work. A format that is not text holds many
 * rows itself, and does most of its work as it commits. */
static const PipelineBounds text_bounds = {.all_readers_bytes = 12 * MEBIBYTE, .encoders = 12};
static const PipelineBounds binary_bounds = {.all_readers_bytes = 6 * MEBIBYTE, .encoders = 3};

typedef struct Pipeline Pipeline;

typedef struct {
    Pipeline *pipeline;
    size_t index;
    size_t bytes_ahead;
    bool takes_ranges;
    GQueue ranges;    /* dealt to it, and not read to their end */
    size_t requested; /* how many of those it has asked for */
    Schema *surveyed; /* its own, so that it needs no lock */
    GCond can_go_on;
    GThread *thread;
} PipelineReader;

typedef struct {
    PipelineReader *reader;
    Batch *batch; /* NULL once encoded */
    Piece *piece;
    size_t rows, bytes;
    size_t claimed; /* of the memory budget, for the piece of a large batch */
} PipelineSlot;

typedef struct {
    size_t index;
    GQueue slots;
    bool has_ended;
} RangeQueue;

struct Pipeline {
    PipelineWork work;
    GMutex lock; /* guards the rest; held but for reading, encoding and committing */
    GCond has_work;
    GQueue ranges, to_encode, idle_batches, idle_pieces, encoders;
    size_t next_range, next_turn, encoders_max, reader_bytes;
    size_t takers, unread_ranges; /* readers that take ranges; ranges that all readers hold */
    bool is_committing, is_read;
    GError *error;
    size_t reader_count;
    PipelineReader *readers;
};

static void wake_readers(Pipeline *pipeline) {
    for (size_t i = 0; i < pipeline->reader_count; i++)
        g_cond_signal(&pipeline->readers[i].can_go_on);
}

static void fail(Pipeline *pipeline, GError *error) {
    if (pipeline->error) {
        g_error_free(error);
        return;
    }
    pipeline->error = error;
    cancel_trip(pipeline->work.cancel, (ErrorKind)error->code, error->message);
    g_cond_broadcast(&pipeline->has_work);
    wake_readers(pipeline);
}

static PipelineSlot *pop_ready_slot(Pipeline *pipeline) {
    RangeQueue *range = g_queue_peek_head(&pipeline->ranges);
    while (range && range->has_ended && g_queue_is_empty(&range->slots)) {
        g_free(g_queue_pop_head(&pipeline->ranges));
        range = g_queue_peek_head(&pipeline->ranges);
    }
    PipelineSlot *slot = range ? g_queue_peek_head(&range->slots) : NULL;
    return slot && !slot->batch && !pipeline->error ? g_queue_pop_head(&range->slots) : NULL;
}

static void commit_ready_slots(Pipeline *pipeline) {
    if (pipeline->is_committing)
        return;
    pipeline->is_committing = true;
    const PipelineWork *work = &pipeline->work;
    for (PipelineSlot *slot = pop_ready_slot(pipeline); slot; slot = pop_ready_slot(pipeline)) {
        g_mutex_unlock(&pipeline->lock);
        GError *error = NULL;
        if (cancel_check(work->cancel, &error) && work->format->commit(work->writer, slot->piece, &error))
            work->committed(work->data, slot->rows);
        g_mutex_lock(&pipeline->lock);
        if (error)
            fail(pipeline, error);
        g_queue_push_head(&pipeline->idle_pieces, slot->piece);
        slot->reader->bytes_ahead -= slot->bytes;
        g_cond_signal(&slot->reader->can_go_on);
        memory_release(slot->claimed);
        g_free(slot);
    }
    pipeline->is_committing = false;
}

static void encode_slot(Pipeline *pipeline, PipelineSlot *slot) {
    const PipelineWork *work = &pipeline->work;
    Piece *piece = g_queue_pop_head(&pipeline->idle_pieces);
    slot->piece = piece ? piece : work->format->piece_new(work->writer);
    g_mutex_unlock(&pipeline->lock);
    GError *error = NULL;
    size_t claim =
        batch_is_large(slot->batch) ? batch_text_size(slot->batch) / 2 * 3 : 0; /* buffers grow by half */
    if (memory_claim(claim, &error)) {
        slot->claimed = claim;
        work->format->encode(work->writer, slot->batch, slot->piece, &error);
    }
    batch_reset(slot->batch); /* lets go of a huge cell now */
    g_mutex_lock(&pipeline->lock);
    if (error)
        fail(pipeline, error);
    size_t piece_bytes = work->format->piece_size ? work->format->piece_size(slot->piece) : 0;
    if (piece_bytes > slot->bytes) {
        slot->reader->bytes_ahead += piece_bytes - slot->bytes;
        slot->bytes = piece_bytes;
    }
    g_queue_push_head(&pipeline->idle_batches, g_steal_pointer(&slot->batch));
    commit_ready_slots(pipeline);
}

static void encode_until_read(Pipeline *pipeline) {
    while (!pipeline->error && (pipeline->to_encode.length || !pipeline->is_read)) {
        if (pipeline->to_encode.length)
            encode_slot(pipeline, g_queue_pop_head(&pipeline->to_encode));
        else
            g_cond_wait(&pipeline->has_work, &pipeline->lock);
    }
}

static gpointer run_encoder(gpointer data) {
    Pipeline *pipeline = data;
    g_mutex_lock(&pipeline->lock);
    encode_until_read(pipeline);
    g_mutex_unlock(&pipeline->lock);
    return NULL;
}

/* Readers encode whatever no encoder takes, so the export goes on without a thread that cannot start. */
static void add_encoder(Pipeline *pipeline) {
    GThread *thread = thread_start("encoder", run_encoder, pipeline, NULL);
    if (thread)
        g_queue_push_tail(&pipeline->encoders, thread);
    else
        pipeline->encoders_max = pipeline->encoders.length;
}

static void hand_on(Pipeline *pipeline, PipelineSlot *slot, bool is_last) {
    size_t cores = workers_count(), readers = MAX(pipeline->takers, 1);
    size_t encoders_wanted = cores > readers ? MIN(cores - readers, pipeline->encoders_max) : 0;
    g_queue_push_tail(&pipeline->to_encode, slot);
    if (is_last || batch_is_large(slot->batch) || pipeline->to_encode.length > 2 * encoders_wanted) {
        encode_slot(pipeline, g_queue_pop_head(&pipeline->to_encode));
    } else if (pipeline->encoders.length < MIN(pipeline->to_encode.length, encoders_wanted)) {
        add_encoder(pipeline);
    } else {
        g_cond_signal(&pipeline->has_work);
    }
}

static PipelineSlot *slot_new(PipelineReader *reader, Batch *batch) {
    size_t cell_bytes = (batch->rows * batch->schema->count + batch->nested_cells) * sizeof(Cell);
    PipelineSlot *slot = g_new(PipelineSlot, 1);
    *slot = (PipelineSlot){.reader = reader, .batch = batch, .rows = batch->rows};
    slot->bytes = MAX(MAX(batch->bytes.length, cell_bytes), LEAST_SLOT_BYTES);
    reader->bytes_ahead += slot->bytes;
    return slot;
}

/* Learns what a text file cannot say: which type the cells of an untyped column had, and whether the `""` of
 * a lone column stands for NULL. */
static void survey(Schema *schema, const Batch *batch) {
    static const uint8_t held_as[] = {[CELL_NULL] = HELD_NULL,
                                      [CELL_INTEGER] = HELD_INTEGER,
                                      [CELL_REAL] = HELD_REAL,
                                      [CELL_TEXT] = HELD_TEXT,
                                      [CELL_BYTES] = HELD_BYTES};
    for (size_t i = 0; i < schema->count; i++) {
        Field *field = &schema->fields[i];
        const Column *column = &batch->columns[i];
        if (field->kind != TYPE_ANY && schema->count > 1)
            continue;
        for (int tag = 0; tag < (int)sizeof held_as; tag++)
            if (!(field->held & held_as[tag]) && memchr(column->tags, tag, batch->rows))
                field->held |= held_as[tag];
        for (size_t row = 0; schema->count == 1 && (field->held & HELD_TEXT) && row < batch->rows; row++)
            if (column->tags[row] == CELL_TEXT && column->cells[row].span.length == 0)
                field->held |= HELD_EMPTY_TEXT;
    }
}

/* Deals in turn, also to a reader that holds many. One that got a long run of ranges would read it alone,
 * while the others wait for room. */
static void deal_ranges(Pipeline *pipeline) {
    ResultStream *stream = pipeline->work.stream;
    size_t ahead = result_stream_ranges_ahead(stream), count = result_stream_range_count(stream);
    while (pipeline->next_range < count && pipeline->unread_ranges < pipeline->takers * ahead) {
        PipelineReader *reader = &pipeline->readers[pipeline->next_turn++ % pipeline->reader_count];
        if (!reader->takes_ranges || reader->ranges.length >= 2 * ahead - 1)
            continue;
        RangeQueue *range = g_new(RangeQueue, 1);
        *range = (RangeQueue){.index = pipeline->next_range++};
        g_queue_push_tail(&pipeline->ranges, range);
        g_queue_push_tail(&reader->ranges, range);
        pipeline->unread_ranges++;
        g_cond_signal(&reader->can_go_on);
        if (pipeline->next_range == count)
            wake_readers(pipeline);
    }
}

static void set_taking(Pipeline *pipeline, PipelineReader *reader, bool takes_ranges) {
    if (takes_ranges && !reader->takes_ranges)
        pipeline->next_turn = reader->index;
    pipeline->takers += (size_t)takes_ranges - (size_t)reader->takes_ranges;
    reader->takes_ranges = takes_ranges;
    deal_ranges(pipeline);
}

static void request_range(Pipeline *pipeline, PipelineReader *reader) {
    const RangeQueue *range = g_queue_peek_nth(&reader->ranges, (guint)reader->requested++);
    g_mutex_unlock(&pipeline->lock);
    GError *error = NULL;
    result_stream_request_range(pipeline->work.stream, reader->index, range->index, &error);
    g_mutex_lock(&pipeline->lock);
    if (error)
        fail(pipeline, error);
}

static void end_range(Pipeline *pipeline, PipelineReader *reader) {
    RangeQueue *range = g_queue_pop_head(&reader->ranges);
    range->has_ended = true;
    reader->requested--;
    pipeline->unread_ranges--;
    set_taking(pipeline, reader,
               reader->takes_ranges && !result_stream_should_yield(pipeline->work.stream, reader->index));
}

static void read_batch(Pipeline *pipeline, PipelineReader *reader) {
    ResultStream *stream = pipeline->work.stream;
    RangeQueue *range = g_queue_peek_head(&reader->ranges);
    Batch *batch = g_queue_pop_head(&pipeline->idle_batches);
    g_mutex_unlock(&pipeline->lock);
    if (!batch)
        batch = batch_new(result_stream_schema(stream), SIZE_MAX);
    GError *error = NULL;
    Fetch fetch = result_stream_fetch_range(stream, reader->index, range->index, batch, &error);
    bool has_rows = fetch != FETCH_FAILED && batch->rows > 0;
    if (has_rows)
        survey(reader->surveyed, batch);
    g_mutex_lock(&pipeline->lock);
    PipelineSlot *slot = has_rows ? slot_new(reader, batch) : NULL;
    if (slot)
        g_queue_push_tail(&range->slots, slot);
    if (fetch == FETCH_FAILED)
        fail(pipeline, error);
    if (fetch == FETCH_END)
        end_range(pipeline, reader);
    if (slot) {
        hand_on(pipeline, slot, fetch == FETCH_END && pipeline->reader_count == 1);
    } else {
        g_queue_push_head(&pipeline->idle_batches, batch);
        commit_ready_slots(pipeline);
    }
}

static bool has_more_to_read(const Pipeline *pipeline, const PipelineReader *reader) {
    return !pipeline->error && (reader->ranges.length ||
                                (reader->takes_ranges &&
                                 pipeline->next_range < result_stream_range_count(pipeline->work.stream)));
}

static gpointer run_reader(gpointer data) {
    PipelineReader *reader = data;
    Pipeline *pipeline = reader->pipeline;
    ResultStream *stream = pipeline->work.stream;
    bool takes_ranges = result_stream_join_reader(stream, reader->index) &&
                        !result_stream_should_yield(stream, reader->index);
    g_mutex_lock(&pipeline->lock);
    set_taking(pipeline, reader, takes_ranges);
    while (has_more_to_read(pipeline, reader)) {
        if (reader->requested < reader->ranges.length)
            request_range(pipeline, reader);
        else if (reader->ranges.length && reader->bytes_ahead < pipeline->reader_bytes)
            read_batch(pipeline, reader);
        else if (pipeline->to_encode.length)
            encode_slot(pipeline, g_queue_pop_head(&pipeline->to_encode));
        else
            g_cond_wait(&reader->can_go_on, &pipeline->lock);
    }
    g_mutex_unlock(&pipeline->lock);
    result_stream_release_reader(stream, reader->index);
    return NULL;
}

static void run_threads(Pipeline *pipeline) {
    set_taking(pipeline, &pipeline->readers[0], true);
    for (size_t i = 1; i < pipeline->reader_count; i++)
        pipeline->readers[i].thread = thread_start("reader", run_reader, &pipeline->readers[i], NULL);
    run_reader(&pipeline->readers[0]);
    result_stream_stop_joining(pipeline->work.stream);
    for (size_t i = 1; i < pipeline->reader_count; i++)
        if (pipeline->readers[i].thread)
            g_thread_join(pipeline->readers[i].thread);
    g_mutex_lock(&pipeline->lock);
    pipeline->is_read = true;
    g_cond_broadcast(&pipeline->has_work);
    encode_until_read(pipeline);
    g_mutex_unlock(&pipeline->lock);
    while (pipeline->encoders.length)
        g_thread_join(g_queue_pop_head(&pipeline->encoders));
}

static void pipeline_clear(Pipeline *pipeline) {
    for (RangeQueue *range; (range = g_queue_pop_head(&pipeline->ranges)); g_free(range))
        for (PipelineSlot *slot; (slot = g_queue_pop_head(&range->slots)); g_free(slot)) {
            batch_free(slot->batch);
            memory_release(slot->claimed);
            if (slot->piece)
                g_queue_push_head(&pipeline->idle_pieces, slot->piece);
        }
    g_queue_clear(&pipeline->to_encode);
    g_queue_clear_full(&pipeline->idle_batches, (GDestroyNotify)batch_free);
    g_queue_clear_full(&pipeline->idle_pieces, (GDestroyNotify)pipeline->work.format->piece_free);
    for (size_t i = 0; i < pipeline->reader_count; i++) {
        g_queue_clear(&pipeline->readers[i].ranges);
        schema_free(pipeline->readers[i].surveyed);
        g_cond_clear(&pipeline->readers[i].can_go_on);
    }
    g_free(pipeline->readers);
    g_cond_clear(&pipeline->has_work);
    g_mutex_clear(&pipeline->lock);
}

bool pipeline_run(const PipelineWork *work, GError **error) {
    size_t readers = result_stream_reader_count(work->stream);
    const PipelineBounds *bounds = work->format->is_text ? &text_bounds : &binary_bounds;
    Pipeline pipeline = {.work = *work,
                         .encoders_max = bounds->encoders,
                         .reader_bytes = MIN(READER_BYTES, bounds->all_readers_bytes / readers),
                         .reader_count = readers,
                         .readers = g_new0(PipelineReader, readers)};
    g_mutex_init(&pipeline.lock);
    g_cond_init(&pipeline.has_work);
    for (size_t i = 0; i < readers; i++) {
        pipeline.readers[i] =
            (PipelineReader){.pipeline = &pipeline, .index = i, .surveyed = schema_copy(work->surveyed)};
        g_cond_init(&pipeline.readers[i].can_go_on);
    }
    run_threads(&pipeline);
    for (size_t i = 0; i < readers; i++)
        for (size_t column = 0; column < work->surveyed->count; column++)
            work->surveyed->fields[column].held |= pipeline.readers[i].surveyed->fields[column].held;
    pipeline_clear(&pipeline);
    if (!pipeline.error)
        return true;
    g_propagate_error(error, pipeline.error);
    return false;
}
