/* Holds what the formats with one text record for each row share. Such a format supplies only
 * a LineEncoder. */
#pragma once

#include "format/format.h"

typedef struct LineWriter LineWriter;

/* Appends the rows from `first` up to `end`. `scratch` is the caller's, for any use. */
typedef void LineEncoder(const LineWriter *writer, const Batch *batch, size_t first, size_t end, Buffer *out,
                         Buffer *scratch);

struct LineWriter {
    LineEncoder *encoder;
    Buffer header; /* a record that goes before the first row, if there is one */
    GStrv labels;  /* for the encoder: text that goes before each column's value */
    const FormatOptions *options;
    Sink *sink;
    uint64_t tokens;
    GMutex lock;
    GPtrArray *idle_counters;
};

/* For a format's `begin`, which goes on to set the header or the labels. */
LineWriter *lines_begin(LineEncoder *encoder, const FormatOptions *options, Sink *sink);

Piece *lines_piece_new(Writer *writer);
size_t lines_piece_size(const Piece *piece);
bool lines_encode(Writer *writer, const Batch *batch, Piece *piece, GError **error);
bool lines_commit(Writer *writer, Piece *piece, GError **error);
bool lines_finish(Writer *writer, FormatOutcome *outcome, GError **error);
void lines_piece_free(Piece *piece);
void lines_writer_free(Writer *writer);

#define LINES_METHODS \
    .is_text = true, .piece_new = lines_piece_new, .piece_size = lines_piece_size, .encode = lines_encode, \
    .commit = lines_commit, .finish = lines_finish, .piece_free = lines_piece_free, \
    .writer_free = lines_writer_free
