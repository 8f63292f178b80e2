/* A batch holds some rows of a result, column by column. A driver fills it, a format reads it, and it is then
 * used again. Its size in bytes is bounded, and one thread uses it at a time.
 *
 * A cell is eight bytes and a tag. The tag lets a value stay in the form in which the engine sent it: a
 * number, or text that is already spelled as rowtap shows it. So text goes from the wire to CSV unparsed, and
 * a value that its column's type cannot hold (`infinity`, NUMERIC's NaN) needs no special case. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/limits.h"
#include "data/schema.h"

typedef enum {
    CELL_NULL,
    /* BOOLEAN: 0 or 1. INTEGER, ANY: the value (its bits, if unsigned and 64 wide). DECIMAL: the value
     * times 10^scale. DATE: days since 1970. TIME: ticks of 10^-scale s since midnight. TIMESTAMP,
     * INSTANT: such ticks since 1970 (in UTC for an INSTANT). For these four, scale is at most 9. */
    CELL_INTEGER,
    CELL_REAL, /* FLOAT (a 32-bit one is widened exactly), ANY */
    /* A span of the batch's bytes. TEXT, ANY: text, which formats check for UTF-8. INTEGER, DECIMAL and
     * dates and times: the value exactly as CSV shows it (`-1.50`, `2031-02-03 04:05:06.5+09:00`), or the
     * engine's text where there is no such spelling. Other kinds: the engine's text for an odd value. */
    CELL_TEXT,
    CELL_BYTES, /* a span of the batch's bytes: BYTES, ANY, and TEXT that is not valid in its encoding */
    /* LIST, MAP: a span of the children's cells. STRUCT: span.start is the cell in each child. */
    CELL_NESTED,
    /* An element of a list that is itself an array: a span of the cells of this same column. For engines
     * whose array types leave the number of dimensions to each value. */
    CELL_SUBARRAY,
} CellTag;

typedef union {
    int64_t integer;
    double real;
    struct {
        uint32_t start, length;
    } span;
} Cell;

typedef struct Column {
    const Field *field;
    uint8_t *tags; /* CellTag */
    Cell *cells;
    struct Column *children;
    size_t length, capacity; /* of a child column; one at the top has the batch's rows */
} Column;

typedef struct {
    const Schema *schema;
    Column *columns;
    size_t rows;
    size_t row_limit;  /* each top column has room for this many; may be lowered while the batch is empty */
    size_t byte_limit; /* the batch is full after the row that passes this */
    size_t row_bytes_limit; /* a larger row is an error; a reader may lower it from LIMIT_ROW_BYTES */
    size_t nested_cells;
    size_t bytes_admitted, bytes_claimed; /* private: see batch_admit */
    Buffer bytes; /* what spans point into; may hold anything else too, such as raw wire data */
} Batch;

/* The schema must outlive the batch. Room is made for at most `row_limit` rows, fewer if they are wide. */
Batch *batch_new(const Schema *schema, size_t row_limit);
void batch_reset(Batch *batch);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

/* Until the batch is full, a driver sets the cell at index `rows` of each column, and then adds 1
 * to `rows`. */
static inline bool batch_is_full(const Batch *batch) {
    return batch->rows >= batch->row_limit ||
           batch->bytes.length + batch->nested_cells * sizeof(Cell) >= batch->byte_limit;
}

/* Adds `count` cells to a child column, for the caller to set, and returns the index of the first. Admit
 * them first with batch_admit_room, at BATCH_CELL_BYTES each. */
#define BATCH_CELL_BYTES (sizeof(Cell) + 1)
size_t batch_add_cells(Batch *batch, Column *child, size_t count);

/* Call before the batch grows by `bytes`, or before waiting for that much that the wire announces. It fails
 * past the limit for a row, and for a large row it claims the memory that reading it
 * will take. */
bool batch_claim_room(Batch *batch, size_t bytes, GError **error);
static inline bool batch_admit_room(Batch *batch, size_t bytes, GError **error) {
    return G_LIKELY(bytes <= batch->bytes_admitted &&
                    batch->bytes.length + batch->nested_cells * BATCH_CELL_BYTES + bytes <=
                        batch->bytes_admitted) ||
           batch_claim_room(batch, bytes, error);
}

/* Whether the batch has had to claim memory. Whoever encodes it should then claim batch_text_size too. */
static inline bool batch_is_large(const Batch *batch) {
    return batch->bytes_claimed > 0;
}

/* About what the rows take as text, with escapes and hexadecimal digits. It reads all of their bytes. */
size_t batch_text_size(const Batch *batch);

/* The error for a cell of `length` bytes that is past the limit for a cell, or else for a row. */
bool batch_refuse_size(size_t length, GError **error);

/* batch_admit_room for one cell of `length` bytes, which also has a limit of its own. */
static inline bool batch_admit(Batch *batch, size_t length, GError **error) {
    bool is_cell_the_limit = length > LIMIT_CELL_BYTES && batch->row_bytes_limit > LIMIT_CELL_BYTES;
    return G_UNLIKELY(is_cell_the_limit) ? batch_refuse_size(length, error)
                                         : batch_admit_room(batch, length, error);
}

static inline void column_set_null(Column *column, size_t index) {
    column->tags[index] = CELL_NULL;
}

static inline void column_set_integer(Column *column, size_t index, int64_t value) {
    column->cells[index].integer = value;
    column->tags[index] = CELL_INTEGER;
}

static inline void column_set_real(Column *column, size_t index, double value) {
    column->cells[index].real = value;
    column->tags[index] = CELL_REAL;
}

static inline void column_set_span(Column *column, size_t index, CellTag tag, size_t start, size_t length) {
    column->cells[index] = (Cell){.span = {(uint32_t)start, (uint32_t)length}};
    column->tags[index] = (uint8_t)tag;
}

/* Copies `data`, which lies outside the batch, into its bytes, as CELL_TEXT or CELL_BYTES. */
static inline void batch_set_copy(Batch *batch, Column *column, size_t index, CellTag tag, const void *data,
                                  size_t length) {
    column_set_span(column, index, tag, batch->bytes.length, length);
    buffer_append(&batch->bytes, data, length);
}

/* For a value that the caller has written into space reserved in `bytes`, up to `end`. If the limits admit
 * it, it becomes the next cell of a top column. */
static inline bool batch_admit_written(Batch *batch, Column *column, CellTag tag, char *end, GError **error) {
    size_t start = batch->bytes.length, length = (size_t)(end - batch->bytes.data) - start;
    if (!batch_admit(batch, length, error))
        return false;
    column_set_span(column, batch->rows, tag, start, length);
    buffer_end_at(&batch->bytes, end);
    return true;
}

static inline const char *batch_span_data(const Batch *batch, Cell cell) {
    return batch->bytes.data + cell.span.start;
}
