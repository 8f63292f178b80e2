/* Keeps the rows as JSON with a gap for each long value, and the texts of those values beside them. */
#include "tools/common/held_rows.h"

#include "base/json_text.h"
#include "base/scan.h"
#include "data/value.h"
#include "tools/common/reply.h"

#define LOWEST_CEILING 256
#define BINARY_START_BYTES 26 /* `\x` and twelve bytes, which tell a file's format; no model can use more */

typedef struct {
    size_t gap; /* its place in the frame */
    size_t column;
    size_t size; /* of the whole value, in bytes */
    char *text;  /* as CSV shows it, or its start */
    size_t length;
    bool is_whole, is_binary, is_nested;
} LongValue;

typedef struct {
    size_t frame, values;
} RowStart;

struct HeldRows {
    Buffer frame;
    GArray *starts; /* of RowStart: one for each row, and one for the end */
    GArray *values; /* of LongValue */
    size_t room, text_bytes;
    size_t ceiling; /* the most that is kept of a value */
};

static void long_value_clear(void *value) {
    g_free(((LongValue *)value)->text);
}

HeldRows *held_rows_new(size_t room) {
    HeldRows *held = g_new(HeldRows, 1);
    *held = (HeldRows){.starts = g_array_new(false, true, sizeof(RowStart)),
                       .values = g_array_new(false, false, sizeof(LongValue)),
                       .room = room,
                       .ceiling = MAX(room, LOWEST_CEILING)};
    g_array_set_size(held->starts, 1);
    g_array_set_clear_func(held->values, long_value_clear);
    return held;
}

void held_rows_free(HeldRows *held) {
    if (!held)
        return;
    buffer_clear(&held->frame);
    g_array_unref(held->starts);
    g_array_unref(held->values);
    g_free(held);
}

/* The length of the longest start of a text that has at most `most` bytes and splits no character. */
static size_t start_length(const char *text, size_t length, size_t most) {
    while (most < length && most && (text[most] & 0xC0) == 0x80)
        most--;
    return MIN(length, most);
}

/* Appends a value's text, and describes the value. Of a huge one, only a little over the ceiling
 * is spelled. */
static LongValue append_text(HeldRows *held, const Batch *batch, const Column *column, size_t row) {
    uint8_t tag = column->tags[row];
    Cell cell = column->cells[row];
    if (tag == CELL_NESTED || tag == CELL_SUBARRAY) {
        size_t start = held->frame.length;
        value_append_text(&held->frame, batch, column, row);
        return (LongValue){.size = held->frame.length - start, .is_nested = true};
    }
    const char *data = batch_span_data(batch, cell);
    LongValue value = {.size = cell.span.length,
                       .is_binary = tag == CELL_BYTES || !scan_is_utf8(data, cell.span.length)};
    size_t most = held->ceiling + sizeof(gunichar);
    tag = value.is_binary ? CELL_BYTES : CELL_TEXT;
    cell.span.length =
        (uint32_t)(value.is_binary ? MIN(value.size, most) : start_length(data, value.size, most));
    value_append_text(&held->frame, batch, &(Column){column->field, &tag, &cell, NULL, 0, 0}, 0);
    return value;
}

static bool may_be_long(const Column *column, size_t row) {
    CellTag tag = column->tags[row];
    bool is_span = tag == CELL_TEXT || tag == CELL_BYTES;
    return tag == CELL_NESTED || tag == CELL_SUBARRAY ||
           (is_span && 2 * ((size_t)column->cells[row].span.length + 1) > HELD_ROWS_SHORT_BYTES);
}

/* Moves a value to the list of long ones, if it is one. */
static bool add_long_value(HeldRows *held, const Batch *batch, size_t column, size_t row) {
    size_t gap = held->frame.length;
    LongValue value = append_text(held, batch, &batch->columns[column], row);
    size_t length = held->frame.length - gap;
    held->frame.length = gap;
    if (length <= HELD_ROWS_SHORT_BYTES)
        return false;
    value.gap = gap;
    value.column = column;
    value.length = start_length(held->frame.data + gap, length, held->ceiling);
    value.text = g_memdup2(held->frame.data + gap, value.length);
    value.is_whole = value.length == length;
    held->text_bytes += value.length;
    g_array_append_val(held->values, value);
    return true;
}

/* Halving leaves at least half of the bytes. So what is left still overfills a reply, and all that is thrown
 * away would have been cut. */
static void lower_ceiling(HeldRows *held) {
    held->ceiling = MAX(held->ceiling / 2, LOWEST_CEILING);
    for (guint i = 0; i < held->values->len; i++) {
        LongValue *value = &g_array_index(held->values, LongValue, i);
        size_t length = start_length(value->text, value->length, held->ceiling);
        if (length == value->length)
            continue;
        held->text_bytes -= value->length - length;
        value->text = g_realloc(value->text, value->length = length);
        value->is_whole = false;
    }
}

void held_rows_add(HeldRows *held, const Batch *batch, size_t row) {
    buffer_append_byte(&held->frame, '[');
    for (size_t i = 0; i < batch->schema->count; i++) {
        if (i)
            buffer_append_byte(&held->frame, ',');
        if (!may_be_long(&batch->columns[i], row) || !add_long_value(held, batch, i, row))
            value_append_json(&held->frame, batch, &batch->columns[i], row);
        while (held->text_bytes > 2 * held->room && held->ceiling > LOWEST_CEILING)
            lower_ceiling(held);
    }
    buffer_append_byte(&held->frame, ']');
    g_array_append_vals(held->starts, &(RowStart){held->frame.length, held->values->len}, 1);
}

size_t held_rows_size(const HeldRows *held) {
    return held->frame.length + held->text_bytes;
}

size_t held_rows_least_size(const HeldRows *held) {
    return held->frame.length + (size_t)held->values->len * HELD_ROWS_SHORT_BYTES;
}

size_t held_rows_longest(const HeldRows *held) {
    size_t longest = 0;
    for (guint i = 0; i < held->values->len; i++)
        longest = MAX(longest, g_array_index(held->values, LongValue, i).length);
    return longest;
}

/* Says whether it was whole. */
static bool append_value(Buffer *out, const LongValue *value, Shortening shortening) {
    if (value->is_whole && value->length <= shortening.longest) {
        if (value->is_nested)
            buffer_append(out, value->text, value->length);
        else
            json_text_append_string(out, value->text, value->length);
        return true;
    }
    size_t most =
        value->is_binary ? MIN(shortening.start & ~(size_t)1, BINARY_START_BYTES) : shortening.start;
    reply_append_format(out, "{\"shortened_from_bytes\":%zu,\"start\":", value->size);
    json_text_append_string(out, value->text, start_length(value->text, value->length, most));
    buffer_append_byte(out, '}');
    return false;
}

void held_rows_append(const HeldRows *held, size_t row, Shortening shortening, Buffer *out,
                      size_t *first_shortened, size_t position) {
    RowStart start = g_array_index(held->starts, RowStart, row);
    RowStart end = g_array_index(held->starts, RowStart, row + 1);
    for (size_t i = start.values; i < end.values; i++) {
        const LongValue *value = &g_array_index(held->values, LongValue, i);
        buffer_append(out, held->frame.data + start.frame, value->gap - start.frame);
        start.frame = value->gap;
        if (!append_value(out, value, shortening))
            first_shortened[value->column] = MIN(first_shortened[value->column], position);
    }
    buffer_append(out, held->frame.data + start.frame, end.frame - start.frame);
}
