/* Turns the server's row messages into cells, and takes apart the text of arrays. */
#include "driver/postgres/decode.h"

#include "base/vector.h"
#include "data/number.h"
#include "driver/postgres/binary_format.h"

#define NULL_LENGTH UINT32_MAX
#define ARRAY_DIMENSIONS_MAX 6
#define MINUTES ":00"
#define MINUTES_BYTES (sizeof MINUTES - 1)

/* The kinds whose text follows the value rules as the server writes it. */
#define VERBATIM_KINDS \
    (1U << TYPE_TEXT | 1U << TYPE_INTEGER | 1U << TYPE_DECIMAL | 1U << TYPE_DATE | 1U << TYPE_TIME | \
     1U << TYPE_TIMESTAMP)

/* Part of the batch's bytes. */
typedef struct {
    char *data;
    size_t length;
    /* At or before `data`, where the text may move to if it grows by MINUTES_BYTES; NULL if nowhere. */
    char *room;
} WireText;

static inline void set_span(const Batch *batch, Column *column, size_t index, CellTag tag, const char *data,
                            size_t length) {
    column_set_span(column, index, tag, (size_t)(data - batch->bytes.data), length);
}

/* PostgreSQL writes `\x` first, Redshift does not. */
static bool decode_hex(WireText *text) {
    size_t start = text->length >= 2 && text->data[0] == '\\' && text->data[1] == 'x' ? 2 : 0;
    const char *digits = text->data + start;
    size_t count = text->length - start;
    for (size_t i = 0; i < count; i++)
        if (!g_ascii_isxdigit(digits[i]))
            return false;
    if (count % 2)
        return false;
    text->length = count / 2;
    for (size_t i = 0; i < text->length; i++) {
        /* A digit's value is its low four bits, plus nine for a letter. */
        unsigned high = (uint8_t)digits[2 * i], low = (uint8_t)digits[2 * i + 1];
        text->data[i] = (char)((high + 9 * (high >> 6)) << 4 | ((low + 9 * (low >> 6)) & 15));
    }
    return true;
}

/* The server writes an offset of whole hours as `+09`, so this adds `:00`. Years outside 1 to 9999 keep the
 * engine's text. */
static void complete_offset(WireText *text) {
    if (!text->room || text->length < sizeof "2031-02-03 04:05:06+09" - 1 || text->data[4] != '-')
        return;
    char sign = text->data[text->length - 3];
    if (sign != '+' && sign != '-')
        return;
    text->data = memmove(text->room, text->data, text->length);
    memcpy(text->data + text->length, MINUTES, MINUTES_BYTES);
    text->length += MINUTES_BYTES;
}

/* Sets `refusal` if an array has more elements than the batch may hold. */
static void decode_value(Batch *batch, Column *column, size_t index, const PostgresType *type, WireText text,
                         GError **refusal);

/* The next byte that means something in an array's text, or a place at or past `end`. */
static inline char *find_mark(char *at, const char *end, uint8_t delimiter) {
    for (; at < end; at += VECTOR_BYTES) {
        Vector bytes = vector_load(at);
        unsigned marks = vector_top_bits((Vector)((bytes == delimiter) | (bytes == '"') | (bytes == '\\') |
                                                  (bytes == '{') | (bytes == '}')));
        if (marks)
            return at + __builtin_ctz(marks);
    }
    return at;
}

/* Where the item at `at` ends: at a delimiter or closing brace outside its own quotes and braces. */
static inline char *find_item_end(char *at, const char *end, char delimiter) {
    unsigned depth = 0;
    for (bool is_quoted = false; (at = find_mark(at, end, (uint8_t)delimiter)) < end; at++) {
        if (is_quoted && *at == '\\' && at + 1 < end)
            at++;
        else if (*at == '"')
            is_quoted = !is_quoted;
        else if (is_quoted)
            continue;
        else if (*at == '{')
            depth++;
        else if (depth == 0 && (*at == delimiter || *at == '}'))
            return at;
        else if (*at == '}')
            depth--;
    }
    return NULL;
}

/* False unless the text is one pair of braces around whole items. */
static bool count_items(WireText text, char delimiter, size_t *count) {
    const char *end = text.data + text.length;
    *count = 0;
    if (text.length < 2 || text.data[0] != '{' || end[-1] != '}')
        return false;
    for (char *at = text.data; text.length > 2 && at < end - 1; ++*count) {
        at = find_item_end(at + 1, end, delimiter);
        if (!at || (*at == '}' && at < end - 1))
            return false;
    }
    return true;
}

/* Removes an item's quotes and escapes in place. The quotes and the delimiter before it become room
 * to grow. */
static WireText unquote(WireText item) {
    char *out = item.data + 1;
    for (const char *at = item.data + 1, *end = item.data + item.length - 1; at < end; at++) {
        at += *at == '\\' && at + 1 < end;
        *out++ = *at;
    }
    return (WireText){item.data + 1, (size_t)(out - item.data - 1), item.data - 1};
}

/* Adds the items to `elements`, and gives their span. */
static bool decode_items(Batch *batch, Column *elements, const PostgresType *type, WireText text,
                         unsigned dimension, Cell *span, GError **refusal) {
    size_t count;
    if (dimension > ARRAY_DIMENSIONS_MAX || !count_items(text, type->delimiter, &count) || *refusal ||
        !batch_admit_room(batch, count * BATCH_CELL_BYTES, refusal))
        return false;
    size_t first = batch_add_cells(batch, elements, count);
    char *at = text.data + 1;
    for (size_t index = first; index < first + count; index++) {
        WireText item = {at, (size_t)(find_item_end(at, text.data + text.length, type->delimiter) - at),
                         NULL};
        at += item.length + 1;
        Cell inner;
        if (item.length == 4 && memcmp(item.data, "NULL", 4) == 0)
            column_set_null(elements, index);
        else if (item.length >= 2 && item.data[0] == '"')
            decode_value(batch, elements, index, type->element, unquote(item), refusal);
        else if (*item.data == '{' &&
                 decode_items(batch, elements, type, item, dimension + 1, &inner, refusal))
            column_set_span(elements, index, CELL_SUBARRAY, inner.span.start, inner.span.length);
        else
            decode_value(batch, elements, index, type->element, item, refusal);
    }
    *span = (Cell){.span = {(uint32_t)first, (uint32_t)count}};
    return true;
}

/* An array that does not start at 1 stays text, since a list would lose its bounds: `[0:1]={7,8}`. */
static bool decode_array(Batch *batch, Column *column, size_t index, const PostgresType *type, WireText text,
                         GError **refusal) {
    Cell items;
    if (!decode_items(batch, &column->children[0], type, text, 1, &items, refusal))
        return false;
    column_set_span(column, index, CELL_NESTED, items.span.start, items.span.length);
    return true;
}

/* Whatever does not read as its type stays the engine's text. */
static void decode_value(Batch *batch, Column *column, size_t index, const PostgresType *type, WireText text,
                         GError **refusal) {
    double real;
    if (type->kind == TYPE_BOOLEAN && text.length == 1 && (*text.data == 't' || *text.data == 'f')) {
        column_set_integer(column, index, *text.data == 't');
    } else if (type->kind == TYPE_FLOAT && number_read_float(text.data, text.length, type->bits, &real)) {
        column_set_real(column, index, real);
    } else if (type->kind == TYPE_BYTES && decode_hex(&text)) {
        set_span(batch, column, index, CELL_BYTES, text.data, text.length);
    } else if (type->kind != TYPE_LIST || !decode_array(batch, column, index, type, text, refusal)) {
        if (type->kind == TYPE_INSTANT)
            complete_offset(&text);
        set_span(batch, column, index, CELL_TEXT, text.data, text.length);
    }
}

static inline bool decode_row(Batch *batch, size_t at, size_t end, const PostgresType *const *types,
                              GError **refusal) {
    char *bytes = batch->bytes.data;
    const size_t count = batch->schema->count, row = batch->rows;
    Column *column = batch->columns;
    if (end - at < 2 || message_read_16(bytes + at) != count)
        return false;
    at += 2;
    for (size_t i = 0; i < count; i++, column++) {
        uint32_t length = message_read_32(bytes + at); /* at worst in the buffer's slack */
        at += 4;
        if (length == NULL_LENGTH && at <= end) {
            column_set_null(column, row);
            continue;
        }
        if (G_UNLIKELY(at + length > end))
            return false;
        if (types[i]->is_binary) {
            if (!binary_format_decode(column, row, types[i], bytes + at, length))
                return false;
        } else if (G_LIKELY(VERBATIM_KINDS >> types[i]->kind & 1)) {
            column_set_span(column, row, CELL_TEXT, at, length);
        } else { /* the length in front has been read, so the text may grow into it */
            decode_value(batch, column, row, types[i],
                         (WireText){bytes + at, length, bytes + at - MINUTES_BYTES}, refusal);
        }
        at += length;
    }
    return at == end && !*refusal;
}

/* Looks at the lengths in as much of a huge row as has come, so as not to wait for a cell past the limit. */
static bool admit_cells(Batch *batch, size_t at, const PostgresType *const *types, GError **error) {
    at += 2;
    for (size_t i = 0; i < batch->schema->count && at + 4 <= batch->bytes.length; i++) {
        size_t length = message_read_32(batch->bytes.data + at);
        length = length == NULL_LENGTH ? 0 : length;
        size_t decoded = types[i]->kind == TYPE_BYTES && length >= 2 ? length / 2 - 1 : length;
        if (decoded > LIMIT_CELL_BYTES)
            return batch_admit(batch, decoded, error);
        at += 4 + length;
    }
    return true;
}

Decode decode_rows(Batch *batch, size_t *position, const PostgresType *const *types, GError **error) {
    GError *refusal = NULL;
    while (batch->rows < batch->row_limit) {
        size_t start = *position + MESSAGE_HEADER_BYTES;
        Message message;
        if (start > batch->bytes.length)
            return DECODE_NEEDS_MORE;
        if (!message_read_header(batch->bytes.data + *position, &message, error))
            return DECODE_FAILED;
        bool is_row = message.type == MESSAGE_ROW;
        if (!is_row && !message_is_ignorable(message.type))
            return DECODE_ENDED;
        if (is_row && message.length > LIMIT_CELL_BYTES && !admit_cells(batch, start, types, error))
            return DECODE_FAILED;
        size_t end = start + message.length;
        if (end > batch->bytes.length)
            return batch_admit_room(batch, end - batch->bytes.length, error) ? DECODE_NEEDS_MORE
                                                                             : DECODE_FAILED;
        if (is_row && !decode_row(batch, start, end, types, &refusal)) {
            if (refusal)
                g_propagate_error(error, refusal);
            else
                message_refuse(error);
            return DECODE_FAILED;
        }
        batch->rows += is_row;
        *position = end;
    }
    return DECODE_FULL;
}
