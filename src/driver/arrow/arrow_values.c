/* Reads each layout of Arrow's columnar format. Flat types are copied a column at a time, and nested or
 * encoded ones a value at a time. */
#include "driver/arrow/arrow_values.h"

#include "base/bytes.h"
#include "base/vector.h"
#include "data/number.h"
#include "data/temporal.h"
#include "driver/common/uuid_text.h"

#include <math.h>

#define INLINE_VIEW_BYTES 12
#define SPELLED_BYTES 40 /* a typical value that becomes text */
#define MILLISECONDS_PER_DAY (INT64_C(1000) * SECONDS_PER_DAY)

/* From here to `spell`, `at` has the array's offset in it. */

ALWAYS_INLINE bool bit_at(const void *bits, int64_t at) {
    return ((const uint8_t *)bits)[at >> 3] >> (at & 7) & 1;
}

#define LOAD(Type, data, at) \
    ({ \
        Type loaded; \
        memcpy(&loaded, (const char *)(data) + (size_t)(at) * sizeof loaded, sizeof loaded); \
        loaded; \
    })

ALWAYS_INLINE int64_t integer_at(const void *data, int64_t at, size_t width, bool is_unsigned) {
    switch (width) {
    case 1:
        return is_unsigned ? (int64_t)LOAD(uint8_t, data, at) : (int64_t)LOAD(int8_t, data, at);
    case 2:
        return is_unsigned ? (int64_t)LOAD(uint16_t, data, at) : (int64_t)LOAD(int16_t, data, at);
    case 4:
        return is_unsigned ? (int64_t)LOAD(uint32_t, data, at) : (int64_t)LOAD(int32_t, data, at);
    default:
        return LOAD(int64_t, data, at);
    }
}

static double half_float(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? ldexp(fraction, -24)
                                       : ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

static double float_at(const void *data, int64_t at, size_t width) {
    return width == 8   ? LOAD(double, data, at)
           : width == 4 ? LOAD(float, data, at)
                        : half_float(LOAD(uint16_t, data, at));
}

/* NULL if every value is valid, or the layout has no bits for that. */
static const void *validity_of(ArrowSlice slice) {
    ArrowLayout layout = slice.type->layout;
    bool has_bits = layout != ARROW_NULL && layout != ARROW_SPARSE_UNION && layout != ARROW_DENSE_UNION &&
                    layout != ARROW_RUNS;
    return has_bits && slice.array->null_count != 0 ? slice.array->buffers[0] : NULL;
}

ALWAYS_INLINE int64_t offset_at(ArrowSlice slice, int64_t at) {
    return integer_at(slice.array->buffers[1], at, slice.type->width, false);
}

static const char *view_at(const ArrowArray *array, int64_t at, size_t *length) {
    const char *view = (const char *)array->buffers[1] + 16 * at;
    *length = (size_t)LOAD(int32_t, view, 0);
    if (*length <= INLINE_VIEW_BYTES)
        return view + sizeof(int32_t);
    return (const char *)array->buffers[2 + LOAD(int32_t, view, 2)] + LOAD(int32_t, view, 3);
}

static int64_t run_at(ArrowSlice slice, int64_t at) {
    const ArrowArray *ends = slice.array->children[0];
    int64_t low = 0, high = ends->length - 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (integer_at(ends->buffers[1], ends->offset + middle, slice.type->children[0].width, false) > at)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The values of one child that make up a nested or encoded value. A union's other members have none. */
static ArrowSlice part_at(ArrowSlice slice, int64_t at, size_t child) {
    const ArrowType *type = slice.type, *part = &type->children[child];
    const ArrowArray *array = slice.array;
    switch (type->layout) {
    case ARROW_DICTIONARY:
        return (ArrowSlice){part, array->dictionary,
                            integer_at(array->buffers[1], at, type->width, type->is_unsigned), 1};
    case ARROW_RUNS:
        return (ArrowSlice){part, array->children[child], run_at(slice, at), 1};
    case ARROW_LIST: {
        const ArrowArray *elements = array->children[0];
        int64_t start = offset_at(slice, at), count = offset_at(slice, at + 1) - start;
        return type->child_count == 1
                   ? (ArrowSlice){part, elements, start, count}
                   : (ArrowSlice){part, elements->children[child], elements->offset + start, count};
    }
    case ARROW_LIST_VIEW:
        return (ArrowSlice){part, array->children[0], offset_at(slice, at),
                            integer_at(array->buffers[2], at, type->width, false)};
    case ARROW_FIXED_LIST:
        return (ArrowSlice){part, array->children[0], at * (int64_t)type->width, (int64_t)type->width};
    case ARROW_SPARSE_UNION:
    case ARROW_DENSE_UNION:
        return (ArrowSlice){part, array->children[child],
                            type->layout == ARROW_DENSE_UNION ? LOAD(int32_t, array->buffers[1], at) : at,
                            LOAD(int8_t, array->buffers[0], at) == part->tag};
    default:
        return (ArrowSlice){part, array->children[child], at, 1};
    }
}

static char *spell_wide_number(char *out, const ArrowType *type, const char *value) {
    char *end = number_write_wide(out, value, type->width, !type->is_unsigned, (unsigned)MAX(type->scale, 0));
    for (int zeros = *out == '0' ? 0 : -type->scale; zeros > 0; zeros--)
        *end++ = '0';
    return end;
}

static char *spell_count(char *out, int32_t count, const char *unit) {
    if (count == 0)
        return out;
    out = bytes_put_string(number_write_integer(out, count), unit);
    return bytes_put_string(out, count == 1 || count == -1 ? " " : "s ");
}

/* `14 months 3 days 04:05:06.5`, without the parts that are zero. */
static char *spell_interval(char *out, const ArrowType *type, const char *value) {
    size_t width = type->width;
    char *end = spell_count(out, width == 8 ? 0 : LOAD(int32_t, value, 0), " month");
    end = spell_count(end, width == 4 ? 0 : LOAD(int32_t, value, width == 16), " day");
    int64_t ticks = width == 4 ? 0 : integer_at(value, 1, width / 2, false);
    return ticks || end == out ? temporal_write_time(end, ticks, (unsigned)type->scale) : end - 1;
}

static void spell(const ArrowType *type, const char *value, Batch *batch, Column *column, size_t index) {
    size_t start = batch->bytes.length;
    char *out = buffer_reserve(&batch->bytes, NUMBER_TEXT_MAX);
    if (type->layout == ARROW_WIDE_NUMBER)
        out = spell_wide_number(out, type, value);
    else if (type->layout == ARROW_UUID)
        out = uuid_text_write(out, value, NULL, false);
    else if (type->layout == ARROW_INTERVAL)
        out = spell_interval(out, type, value);
    else
        out = temporal_write_time(out, integer_at(value, 0, type->width, false), (unsigned)type->scale);
    buffer_end_at(&batch->bytes, out);
    column_set_span(column, index, CELL_TEXT, start, batch->bytes.length - start);
}

static void set_wide_number(const ArrowType *type, const char *value, Batch *batch, Column *column,
                            size_t index) {
    int64_t low = integer_at(value, 0, MIN(type->width, sizeof low), false);
    bool fits = type->scale >= 0 && (low >= 0 || !type->is_unsigned);
    for (size_t word = 1; word < type->width / sizeof low; word++)
        fits &= LOAD(int64_t, value, word) == (low < 0 ? -1 : 0);
    if (fits)
        column_set_integer(column, index, low);
    else
        spell(type, value, batch, column, index);
}

/* For a timestamp that overflowed when the driver added its epoch, which is of whole days. */
static void spell_late_timestamp(const ArrowType *type, int64_t sent, Batch *batch, Column *column,
                                 size_t index) {
    int64_t day = SECONDS_PER_DAY * number_powers_of_ten[type->scale];
    char text[3 * TEMPORAL_TEXT_MAX];
    char *end = bytes_put_string(temporal_write_date(text, sent / day + type->epoch / day), " ");
    end = temporal_write_time(end, sent % day, (unsigned)type->scale);
    if (column->field->kind == TYPE_INSTANT)
        end = temporal_write_offset(end, 0);
    batch_set_copy(batch, column, index, CELL_TEXT, text, (size_t)(end - text));
}

/* Engines that have infinite dates send them as the largest values of the type. */
ALWAYS_INLINE void set_moment(const ArrowType *type, const char *value, Batch *batch, Column *column,
                              size_t index) {
    int64_t ticks = integer_at(value, 0, type->width, false);
    int64_t largest = type->width == 4 ? INT32_MAX : INT64_MAX;
    uint64_t shifted = (uint64_t)ticks - (uint64_t)type->epoch;
    int64_t sent = type->width == 4 ? (int32_t)shifted : (int64_t)shifted;
    if (column->field->kind == TYPE_TIME && ticks >= SECONDS_PER_DAY * number_powers_of_ten[type->scale]) {
        spell(type, value, batch, column, index);
    } else if (G_UNLIKELY(sent == largest || sent <= -largest) && !type->is_finite) {
        const char *text = sent < 0 ? "-infinity" : "infinity";
        batch_set_copy(batch, column, index, CELL_TEXT, text, strlen(text));
    } else if (G_UNLIKELY(sent > ticks) && type->width == 8) {
        spell_late_timestamp(type, sent, batch, column, index);
    } else {
        column_set_integer(column, index, ticks);
    }
}

static void set_nested(ArrowSlice slice, int64_t at, Batch *batch, Column *column, size_t index) {
    bool is_struct = column->field->kind == TYPE_STRUCT;
    size_t first = 0, count = 0;
    for (size_t i = 0; i < slice.type->child_count; i++) {
        ArrowSlice part = part_at(slice, at, i);
        count = is_struct ? 1 : (size_t)part.count;
        first = batch_add_cells(batch, &column->children[i], count);
        if (part.count)
            arrow_values_copy(part, batch, &column->children[i], first);
        else if (is_struct)
            column_set_null(&column->children[i], first);
    }
    column_set_span(column, index, CELL_NESTED, first, count);
}

static CellTag span_tag(const Column *column) {
    return column->field->kind == TYPE_BYTES ? CELL_BYTES : CELL_TEXT;
}

ALWAYS_INLINE void set_value(ArrowLayout layout, ArrowSlice slice, int64_t at, Batch *batch, Column *column,
                             size_t index) {
    const ArrowType *type = slice.type;
    bool is_flat = layout > ARROW_NULL && layout < ARROW_BYTES;
    const char *data = is_flat ? slice.array->buffers[1] : NULL;
    size_t length = type->width, place = (size_t)at * type->width;
    switch (layout) {
    case ARROW_NULL:
        column_set_null(column, index);
        break;
    case ARROW_BITS:
        column_set_integer(column, index, bit_at(data, at));
        break;
    case ARROW_INTEGER: {
        int64_t value = integer_at(data, at, type->width, type->is_unsigned);
        column_set_integer(column, index, column->field->kind == TYPE_BOOLEAN ? value != 0 : value);
        break;
    }
    case ARROW_FLOAT:
        column_set_real(column, index, float_at(data, at, type->width));
        break;
    case ARROW_WIDE_NUMBER:
        set_wide_number(type, data + place, batch, column, index);
        break;
    case ARROW_MOMENT:
        set_moment(type, data + place, batch, column, index);
        break;
    case ARROW_DATE_IN_MILLISECONDS: {
        int64_t ticks = LOAD(int64_t, data, at); /* some engines leave a time of day in it */
        column_set_integer(column, index, ticks / MILLISECONDS_PER_DAY - (ticks % MILLISECONDS_PER_DAY < 0));
        break;
    }
    case ARROW_DURATION:
    case ARROW_INTERVAL:
    case ARROW_UUID:
        spell(type, data + place, batch, column, index);
        break;
    case ARROW_FIXED_BYTES:
        batch_set_copy(batch, column, index, CELL_BYTES, length ? data + place : "", length);
        break;
    case ARROW_BYTES_VIEW:
        data = view_at(slice.array, at, &length);
        batch_set_copy(batch, column, index, span_tag(column), data, length);
        break;
    case ARROW_DICTIONARY:
    case ARROW_RUNS:
        arrow_values_copy(part_at(slice, at, type->child_count - 1), batch, column, index);
        break;
    default:
        set_nested(slice, at, batch, column, index);
        break;
    }
}

ALWAYS_INLINE void copy_each(ArrowLayout layout, ArrowSlice slice, Batch *batch, Column *column,
                             size_t index) {
    const void *validity = validity_of(slice);
    for (int64_t at = slice.array->offset + slice.start, end = at + slice.count; at < end; at++, index++)
        if (validity && !bit_at(validity, at))
            column_set_null(column, index);
        else
            set_value(layout, slice, at, batch, column, index);
}

/* The values lie one after another, so they are copied as one. */
static void copy_bytes(ArrowSlice slice, Batch *batch, Column *column, size_t index) {
    const void *validity = validity_of(slice);
    int64_t at = slice.array->offset + slice.start, end = at + slice.count;
    int64_t first = offset_at(slice, at), last = offset_at(slice, end);
    size_t base = batch->bytes.length;
    if (last > first)
        buffer_append(&batch->bytes, (const char *)slice.array->buffers[2] + first, (size_t)(last - first));
    CellTag tag = span_tag(column);
    for (int64_t start = first; at < end; at++, index++) {
        int64_t next = offset_at(slice, at + 1);
        column_set_span(column, index, validity && !bit_at(validity, at) ? CELL_NULL : tag,
                        base + (size_t)(start - first), (size_t)(next - start));
        start = next;
    }
}

/* A driver that sends decimals as text writes those that are no number as C does. */
static void respell_decimals(Batch *batch, Column *column, size_t index, size_t end) {
    static const char *const spellings[][2] = {{"nan", "NaN"}, {"inf", "Infinity"}, {"-inf", "-Infinity"}};
    for (; index < end; index++) {
        size_t length = column->cells[index].span.length;
        const char *text = batch->bytes.data + column->cells[index].span.start;
        if (column->tags[index] == CELL_NULL || !length || g_ascii_isdigit(text[length - 1]))
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
            if (length == strlen(spellings[i][0]) && memcmp(text, spellings[i][0], length) == 0) {
                batch_set_copy(batch, column, index, CELL_TEXT, spellings[i][1], strlen(spellings[i][1]));
                break;
            }
    }
}

void arrow_values_copy(ArrowSlice slice, Batch *batch, Column *column, size_t index) {
    switch (slice.type->layout) {
    case ARROW_BYTES:
        copy_bytes(slice, batch, column, index);
        if (column->field->kind == TYPE_DECIMAL)
            respell_decimals(batch, column, index, index + (size_t)slice.count);
        break;
    case ARROW_INTEGER:
        copy_each(ARROW_INTEGER, slice, batch, column, index);
        break;
    case ARROW_FLOAT:
        copy_each(ARROW_FLOAT, slice, batch, column, index);
        break;
    case ARROW_WIDE_NUMBER:
        copy_each(ARROW_WIDE_NUMBER, slice, batch, column, index);
        break;
    case ARROW_MOMENT:
        copy_each(ARROW_MOMENT, slice, batch, column, index);
        break;
    default:
        copy_each(slice.type->layout, slice, batch, column, index);
        break;
    }
}

static size_t value_size(ArrowSlice slice, int64_t at) {
    size_t size = 0;
    if (slice.type->layout == ARROW_BYTES_VIEW)
        view_at(slice.array, at, &size);
    for (size_t i = slice.type->layout == ARROW_RUNS; i < slice.type->child_count; i++) {
        ArrowSlice part = part_at(slice, at, i);
        size += (size_t)part.count * BATCH_CELL_BYTES + arrow_values_size(part);
    }
    return size;
}

size_t arrow_values_size(ArrowSlice slice) {
    ArrowLayout layout = slice.type->layout;
    int64_t at = slice.array->offset + slice.start, end = at + slice.count;
    if (layout < ARROW_DURATION || slice.count == 0)
        return 0;
    if (layout <= ARROW_FIXED_BYTES)
        return (size_t)slice.count * (layout == ARROW_FIXED_BYTES ? slice.type->width : SPELLED_BYTES);
    if (layout == ARROW_BYTES)
        return (size_t)(offset_at(slice, end) - offset_at(slice, at));
    const void *validity = validity_of(slice);
    size_t size = 0;
    for (; at < end; at++)
        size += !validity || bit_at(validity, at) ? value_size(slice, at) : 0;
    return size;
}
