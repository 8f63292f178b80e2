/* Writes the Parquet format. The first batches are kept until they have shown which type each column needs,
 * which settles the plan. Later batches are taken apart in parallel and join the file in order. If a value
 * does not fit the plan, the file is dropped, and the remaining batches only serve to choose the types for
 * the next pass.
 *
 * The words of this folder, in the order in which a row meets them:
 *
 *   survey   what has been seen of a column's values (shape.h)
 *   shape    the type that the column gets in the file (shape.h)
 *   plan     the shapes of all columns, as a tree whose leaves the file stores (plan.h)
 *   shreds   a batch taken apart into one run of values for each leaf (shred.h)
 *   stripe   about a mebibyte of rows, which are turned into pages together (stripe.h)
 *   chunk    one leaf's pages in a row group (chunk.h) */
#include "format/parquet/claim.h"
#include "format/parquet/file.h"
#include "format/parquet/sample.h"

#include <stdatomic.h>

typedef struct {
    const Schema *schema;
    const FormatOptions *options;
    Sink *sink;
    size_t node_count;
    Survey *surveys; /* of all that has been committed, in this pass and earlier ones */
    FirstBatches sample;
    Shreds *shreds;     /* for the copies */
    Plan *_Atomic plan; /* NULL until settled */
    ParquetFile *file;  /* NULL until then, and once the plan is outgrown */
} ParquetWriter;

typedef struct {
    Batch *unshredded;    /* a copy, if the plan was not yet settled */
    size_t bytes_claimed; /* for that copy */
    Shreds *shreds;
} ParquetPiece;

static void inherit_surveys(ParquetWriter *writer) {
    const Schema *packed = writer->options->widened;
    if (!packed || packed->count != writer->node_count) /* the table itself may have changed */
        return;
    for (size_t i = 0; i < packed->count; i++) {
        Survey *survey = &writer->surveys[i];
        *survey = survey_unpack(&packed->fields[i]);
        bool is_binary = survey->seen & SEEN_BYTES; /* which holds anything, as a string does */
        if (writer->options->is_last_pass && (survey->seen & SEEN_LATE) && !is_binary)
            survey->seen |= SEEN_MISFIT;
    }
}

static Writer *parquet_begin(const Schema *schema, const FormatOptions *options, Sink *sink,
                             G_GNUC_UNUSED GError **error) {
    ParquetWriter *writer = g_new0(ParquetWriter, 1);
    writer->schema = schema;
    writer->options = options;
    writer->sink = sink;
    writer->node_count = plan_count_nodes(schema->fields, schema->count);
    writer->surveys = g_new0(Survey, writer->node_count);
    writer->shreds = shreds_new(writer->node_count);
    inherit_surveys(writer);
    return (Writer *)writer;
}

static Piece *parquet_piece_new(Writer *any_writer) {
    ParquetWriter *writer = (ParquetWriter *)any_writer;
    ParquetPiece *piece = g_new0(ParquetPiece, 1);
    piece->shreds = shreds_new(writer->node_count);
    return (Piece *)piece;
}

static bool parquet_encode(Writer *any_writer, const Batch *batch, Piece *any_piece, GError **error) {
    ParquetWriter *writer = (ParquetWriter *)any_writer;
    ParquetPiece *piece = (ParquetPiece *)any_piece;
    const Plan *plan = atomic_load(&writer->plan);
    g_clear_pointer(&piece->unshredded, batch_free);
    claim_release(&piece->bytes_claimed);
    if (plan)
        return shreds_fill(piece->shreds, plan, batch, error);
    if (!claim_if_large(&piece->bytes_claimed, batch->bytes.length + batch->nested_cells * BATCH_CELL_BYTES,
                        error))
        return false;
    piece->unshredded = sample_copy_batch(batch);
    return true;
}

static bool take_shreds(ParquetWriter *writer, Shreds **shreds, GError **error) {
    for (size_t i = 0; i < writer->node_count; i++) {
        const Node *node = &(*shreds)->plan->nodes[i];
        Survey *survey = &writer->surveys[i];
        if (survey_merge(survey, (*shreds)->surveys[i]) &&
            !shape_equal(shape_choose(node->field, *survey), node->shape)) {
            survey->seen |= SEEN_LATE;
            g_clear_pointer(&writer->file, parquet_file_free);
        }
    }
    /* On its way into a compressed page, a value is held twice at a time. */
    size_t claimed = 0;
    bool ok = !writer->file || (claim_if_large(&claimed, 2 * shreds_size(*shreds), error) &&
                                parquet_file_append(writer->file, shreds, error));
    claim_release(&claimed);
    shreds_release(*shreds);
    return ok;
}

/* Frees the batch. */
static bool take_copy(ParquetWriter *writer, Batch *batch, GError **error) {
    bool ok = shreds_fill(writer->shreds, atomic_load(&writer->plan), batch, error);
    batch_free(batch);
    return ok && take_shreds(writer, &writer->shreds, error);
}

static bool survey_sample(ParquetWriter *writer, GError **error) {
    Plan *draft = plan_new(writer->schema, writer->surveys);
    const GList *link = writer->sample.batches.head;
    for (; link && shreds_fill(writer->shreds, draft, link->data, error); link = link->next)
        for (size_t i = 0; i < writer->node_count; i++)
            survey_merge(&writer->surveys[i], writer->shreds->surveys[i]);
    plan_free(draft);
    return link == NULL;
}

static bool settle_plan(ParquetWriter *writer, GError **error) {
    if (!survey_sample(writer, error))
        return false;
    Plan *plan = plan_new(writer->schema, writer->surveys);
    writer->file = parquet_file_new(plan, writer->options, writer->sink);
    atomic_store(&writer->plan, plan);
    for (Batch *batch; (batch = g_queue_pop_head(&writer->sample.batches));)
        if (!take_copy(writer, batch, error))
            return false;
    return true;
}

static bool add_to_sample(ParquetWriter *writer, Batch *copy, GError **error) {
    sample_add(&writer->sample, copy);
    return !sample_is_full(&writer->sample, writer->options->group_rows) || settle_plan(writer, error);
}

static bool parquet_commit(Writer *any_writer, Piece *any_piece, GError **error) {
    ParquetWriter *writer = (ParquetWriter *)any_writer;
    ParquetPiece *piece = (ParquetPiece *)any_piece;
    Batch *copy = g_steal_pointer(&piece->unshredded);
    if (!copy)
        return take_shreds(writer, &piece->shreds, error);
    bool ok =
        atomic_load(&writer->plan) ? take_copy(writer, copy, error) : add_to_sample(writer, copy, error);
    /* A copy that was large enough for a claim has filled the sample, and so has been freed by now. */
    claim_release(&piece->bytes_claimed);
    return ok;
}

static bool parquet_finish(Writer *any_writer, FormatOutcome *outcome, GError **error) {
    ParquetWriter *writer = (ParquetWriter *)any_writer;
    if (!atomic_load(&writer->plan) && !settle_plan(writer, error))
        return false;
    if (!writer->file) {
        outcome->widened = survey_pack(writer->surveys, writer->node_count);
        return true;
    }
    plan_add_notes(atomic_load(&writer->plan), writer->surveys, outcome->notes);
    return parquet_file_finish(writer->file, error);
}

static void parquet_piece_free(Piece *any_piece) {
    ParquetPiece *piece = (ParquetPiece *)any_piece;
    batch_free(piece->unshredded);
    claim_release(&piece->bytes_claimed);
    shreds_free(piece->shreds);
    g_free(piece);
}

static void parquet_writer_free(Writer *any_writer) {
    ParquetWriter *writer = (ParquetWriter *)any_writer;
    parquet_file_free(writer->file);
    plan_free(atomic_load(&writer->plan));
    shreds_free(writer->shreds);
    sample_clear(&writer->sample);
    g_free(writer->surveys);
    g_free(writer);
}

const Format format_parquet = {
    .name = "parquet",
    .extensions = (const char *const[]){".parquet", ".pq", NULL},
    .begin = parquet_begin,
    .piece_new = parquet_piece_new,
    .encode = parquet_encode,
    .commit = parquet_commit,
    .finish = parquet_finish,
    .piece_free = parquet_piece_free,
    .writer_free = parquet_writer_free,
};
