/* Implements Format for CSV, TSV and JSON Lines. A piece is the text of one batch, with its count
 * of tokens. */
#include "format/lines.h"

#include "token/token.h"

#define KEPT_BYTES MEBIBYTE

typedef struct {
    Buffer text;
    uint64_t tokens;
} LinePiece;

LineWriter *lines_begin(LineEncoder *encoder, const FormatOptions *options, Sink *sink) {
    LineWriter *writer = g_new(LineWriter, 1);
    *writer =
        (LineWriter){.encoder = encoder,
                     .options = options,
                     .sink = sink,
                     .idle_counters = g_ptr_array_new_with_free_func((GDestroyNotify)token_counter_free)};
    g_mutex_init(&writer->lock);
    return writer;
}

/* Counters are reused because each has a cache. There are never more of them than threads that encode at
 * once. */
static TokenCounter *take_counter(LineWriter *writer) {
    g_mutex_lock(&writer->lock);
    GPtrArray *idle = writer->idle_counters;
    TokenCounter *counter = idle->len ? g_ptr_array_steal_index(idle, idle->len - 1) : NULL;
    g_mutex_unlock(&writer->lock);
    return counter ? counter : token_counter_new();
}

static void give_counter(LineWriter *writer, TokenCounter *counter) {
    g_mutex_lock(&writer->lock);
    g_ptr_array_add(writer->idle_counters, counter);
    g_mutex_unlock(&writer->lock);
}

Piece *lines_piece_new(G_GNUC_UNUSED Writer *writer) {
    return (Piece *)g_new0(LinePiece, 1);
}

size_t lines_piece_size(const Piece *piece) {
    return ((const LinePiece *)piece)->text.length;
}

bool lines_encode(Writer *any_writer, const Batch *batch, Piece *any_piece, G_GNUC_UNUSED GError **error) {
    LineWriter *writer = (LineWriter *)any_writer;
    LinePiece *piece = (LinePiece *)any_piece;
    g_auto(Buffer) scratch = {0};
    piece->tokens = 0;
    piece->text.length = 0;
    if (!writer->options->count_tokens) {
        writer->encoder(writer, batch, 0, batch->rows, &piece->text, &scratch);
        return true;
    }
    g_autofree size_t *ends = g_new(size_t, batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        writer->encoder(writer, batch, row, row + 1, &piece->text, &scratch);
        ends[row] = piece->text.length;
    }
    TokenCounter *counter = take_counter(writer);
    for (size_t row = 0, start = 0; row < batch->rows; start = ends[row++])
        piece->tokens += token_count(counter, piece->text.data + start, ends[row] - start);
    give_counter(writer, counter);
    return true;
}

static bool write_header(LineWriter *writer, GError **error) {
    g_auto(Buffer) header = writer->header;
    writer->header = (Buffer){0};
    if (writer->options->count_tokens) {
        TokenCounter *counter = take_counter(writer);
        writer->tokens += token_count(counter, header.data, header.length);
        give_counter(writer, counter);
    }
    return writer->sink->write(writer->sink, header.data, header.length, error);
}

bool lines_commit(Writer *any_writer, Piece *any_piece, GError **error) {
    LineWriter *writer = (LineWriter *)any_writer;
    LinePiece *piece = (LinePiece *)any_piece;
    writer->tokens += piece->tokens;
    bool is_written = (writer->header.length == 0 || write_header(writer, error)) &&
                      writer->sink->write(writer->sink, piece->text.data, piece->text.length, error);
    buffer_recycle(&piece->text, KEPT_BYTES);
    return is_written;
}

bool lines_finish(Writer *writer, FormatOutcome *outcome, G_GNUC_UNUSED GError **error) {
    outcome->tokens = ((LineWriter *)writer)->tokens;
    return true;
}

void lines_piece_free(Piece *piece) {
    buffer_clear(&((LinePiece *)piece)->text);
    g_free(piece);
}

void lines_writer_free(Writer *any_writer) {
    LineWriter *writer = (LineWriter *)any_writer;
    buffer_clear(&writer->header);
    g_strfreev(writer->labels);
    g_ptr_array_unref(writer->idle_counters);
    g_mutex_clear(&writer->lock);
    g_free(writer);
}
