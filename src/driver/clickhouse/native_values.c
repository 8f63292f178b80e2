/* Decodes the values of a Native block into cells, with one function for each kind of column. */
#include "driver/clickhouse/native_values.h"

#include "base/vector.h"
#include "data/number.h"
#include "data/temporal.h"
#include "driver/common/uuid_text.h"
#include "os/socket.h"

#define WIDEN_STEP 8

/* Some cells of a column, and the bytes of their values where those have a fixed size. */
typedef struct {
    Column *column;
    size_t first, count;
    const char *values;
} CellRun;

static inline bool has_room(const Decoding *decoding, size_t bytes) {
    return G_UNLIKELY(decoding->error) ? batch_admit_room(decoding->batch, bytes, decoding->error)
                                       : native_weight(decoding->batch) + bytes <= decoding->budget;
}

static void tag_all(CellRun run, CellTag tag) {
    memset(run.column->tags + run.first, tag, run.count);
}

ALWAYS_INLINE void widen(Cell *restrict cells, const char *restrict values, size_t count, size_t size,
                         bool is_signed) {
    size_t i = 0;
    for (; i + WIDEN_STEP <= count; i += WIDEN_STEP)
#pragma GCC unroll 8
        for (size_t j = 0; j < WIDEN_STEP; j++)
            cells[i + j].integer = native_integer(values + (i + j) * size, size, is_signed);
    for (; i < count; i++)
        cells[i].integer = native_integer(values + i * size, size, is_signed);
}

ALWAYS_INLINE void widen_either(CellRun run, size_t size, bool is_signed) {
    if (is_signed)
        widen(run.column->cells + run.first, run.values, run.count, size, true);
    else
        widen(run.column->cells + run.first, run.values, run.count, size, false);
}

/* Decoders of other kinds call this first, and then convert the cells in place. */
static void decode_integers(const NativeColumn *wire, CellRun run) {
    if (wire->size == 1)
        widen_either(run, 1, wire->is_signed);
    else if (wire->size == 2)
        widen_either(run, 2, wire->is_signed);
    else if (wire->size == 4)
        widen_either(run, 4, wire->is_signed);
    else
        memcpy(run.column->cells + run.first, run.values, run.count * sizeof(Cell));
    tag_all(run, CELL_INTEGER);
}

static void decode_booleans(CellRun run) {
    for (size_t i = 0; i < run.count; i++)
        column_set_integer(run.column, run.first + i, run.values[i] != 0);
}

static void decode_floats(const NativeColumn *wire, CellRun run) {
    decode_integers(wire, run); /* a double's bits are now in place */
    Cell *cells = run.column->cells + run.first;
    unsigned shift = wire->size == 2 ? 16 : 0; /* a BFloat16 is the upper half of a float */
    for (size_t i = 0; wire->size < 8 && i < run.count; i++) {
        union {
            uint32_t bits;
            float real;
        } narrow = {.bits = (uint32_t)cells[i].integer << shift};
        cells[i].real = narrow.real;
    }
    tag_all(run, CELL_REAL);
}

static inline const char *read_length(const char *next, size_t *length) {
    *length = (uint8_t)*next & 0x7f;
    for (unsigned shift = 7; G_UNLIKELY(*next++ & 0x80); shift += 7)
        *length |= (size_t)(*next & 0x7f) << shift;
    return next;
}

/* The strings go into the batch in one copy, with their lengths between them. */
static bool decode_strings(Decoding *decoding, NativeColumn *wire, CellRun run) {
    Buffer *bytes = &decoding->batch->bytes;
    const char *start = decoding->block + wire->place.offset, *next = start;
    Cell *cells = run.column->cells + run.first;
    size_t base = bytes->length;
    for (size_t i = 0; i < run.count; i++) {
        size_t length = 0;
        next = read_length(next, &length);
        cells[i] = (Cell){.span = {(uint32_t)(base + (size_t)(next - start)), (uint32_t)length}};
        next += length;
        if (G_UNLIKELY((size_t)(next - start) > decoding->budget))
            return false;
    }
    size_t total = (size_t)(next - start);
    if (!has_room(decoding, total))
        return false;
    buffer_append(bytes, start, total);
    wire->place.offset += total;
    tag_all(run, CELL_TEXT);
    return true;
}

static bool decode_fixed_strings(Decoding *decoding, const NativeColumn *wire, CellRun run) {
    Buffer *bytes = &decoding->batch->bytes;
    if (!has_room(decoding, run.count * wire->size))
        return false;
    for (size_t i = 0; i < run.count; i++)
        column_set_span(run.column, run.first + i, CELL_TEXT, bytes->length + i * wire->size, wire->size);
    buffer_append(bytes, run.values, run.count * wire->size);
    return true;
}

static char *write_uuid(char *out, const char *value) {
    static const uint8_t little_endian_halves[] = {7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8};
    return uuid_text_write(out, value, little_endian_halves, false);
}

static char *write_ipv4(char *out, const char *value) {
    for (int i = 3; i >= 0; i--) {
        out = number_write_unsigned(out, (uint8_t)value[i]);
        *out++ = '.';
    }
    return out - 1;
}

/* A Time is a duration too: it may be negative, or longer than a day. */
static char *write_odd_time(char *out, int64_t ticks, unsigned scale) {
    uint64_t magnitude = ticks < 0 ? -(uint64_t)ticks : (uint64_t)ticks;
    uint64_t unit = (uint64_t)number_powers_of_ten[scale], seconds = magnitude / unit;
    out += g_snprintf(out, NUMBER_TEXT_MAX, "%s%02" G_GUINT64_FORMAT ":%02u:%02u", ticks < 0 ? "-" : "",
                      seconds / 3600, (unsigned)(seconds / 60 % 60), (unsigned)(seconds % 60));
    if (scale == 0)
        return out;
    *out++ = '.';
    return number_write_padded(out, magnitude % unit, scale);
}

static char *write_value(char *out, const NativeColumn *wire, const char *value, unsigned scale) {
    switch (wire->kind) {
    case WIRE_WIDE:
        return number_write_wide(out, value, wire->size, wire->is_signed, scale);
    case WIRE_UUID:
        return write_uuid(out, value);
    case WIRE_IPV4:
        return write_ipv4(out, value);
    case WIRE_IPV6:
        os_address_write(value, wire->size, out);
        return out + strlen(out);
    case WIRE_TIME:
        return write_odd_time(out, native_integer(value, wire->size, true), scale);
    case WIRE_EMPTY_TUPLE:
        return g_stpcpy(out, "()");
    default:
        return number_write_integer(out, native_integer(value, wire->size, true));
    }
}

static bool decode_as_text(Decoding *decoding, const NativeColumn *wire, CellRun run, size_t i) {
    Buffer *bytes = &decoding->batch->bytes;
    size_t start = bytes->length;
    char *out = buffer_reserve(bytes, NUMBER_TEXT_MAX);
    buffer_end_at(bytes, write_value(out, wire, run.values + i * wire->size, run.column->field->scale));
    column_set_span(run.column, run.first + i, CELL_TEXT, start, bytes->length - start);
    return has_room(decoding, 0);
}

static bool decode_all_as_text(Decoding *decoding, const NativeColumn *wire, CellRun run) {
    for (size_t i = 0; i < run.count; i++)
        if (!decode_as_text(decoding, wire, run, i))
            return false;
    return true;
}

/* A sum of decimals has 128 bits, but its value nearly always fits in 64, which is faster to write. */
static bool decode_wide(Decoding *decoding, const NativeColumn *wire, CellRun run) {
    const Field *field = run.column->field;
    bool may_fit = field->kind == TYPE_DECIMAL && wire->size == 16 && field->scale <= 18;
    for (size_t i = 0; i < run.count; i++) {
        const char *value = run.values + i * wire->size;
        int64_t low = native_integer(value, 8, true);
        if (may_fit && native_integer(value + 8, 8, true) == low >> 63)
            column_set_integer(run.column, run.first + i, low);
        else if (!decode_as_text(decoding, wire, run, i))
            return false;
    }
    return true;
}

static bool decode_times(Decoding *decoding, const NativeColumn *wire, CellRun run) {
    decode_integers(wire, run);
    int64_t day = SECONDS_PER_DAY * number_powers_of_ten[run.column->field->scale];
    for (size_t i = 0; i < run.count; i++) {
        int64_t ticks = run.column->cells[run.first + i].integer;
        if ((ticks < 0 || ticks >= day) && !decode_as_text(decoding, wire, run, i))
            return false;
    }
    return true;
}

static inline bool copy_text(Decoding *decoding, CellRun run, size_t i, const char *text, size_t length) {
    if (!has_room(decoding, length))
        return false;
    batch_set_copy(decoding->batch, run.column, run.first + i, CELL_TEXT, text, length);
    return true;
}

static inline const EnumMember *find_member(const GArray *members, int64_t value) {
    const EnumMember *low = &g_array_index(members, EnumMember, 0);
    for (size_t count = members->len; count > 1; count -= count / 2)
        low += low[count / 2].value <= value ? count / 2 : 0;
    return low->value == value ? low : NULL;
}

/* A NULL has a placeholder value beneath it, which need not be a member of the enum. */
static bool decode_enums(Decoding *decoding, const NativeColumn *wire, CellRun run) {
    decode_integers(wire, run);
    for (size_t i = 0; i < run.count; i++) {
        const EnumMember *member = find_member(wire->members, run.column->cells[run.first + i].integer);
        if (member ? !copy_text(decoding, run, i, member->name, member->length)
                   : !decode_as_text(decoding, wire, run, i))
            return false;
    }
    return true;
}

static bool decode_nullable(Decoding *decoding, const NativeColumn *wire, CellRun run, const char *is_null) {
    if (!native_decode(decoding, wire->children, run.column, run.first, run.count))
        return false;
    uint8_t *tags = run.column->tags + run.first;
    for (size_t i = 0; i < run.count; i++)
        tags[i] = is_null[i] ? CELL_NULL : tags[i];
    return true;
}

static inline bool decode_entry(Decoding *decoding, NativeColumn *entries, size_t entry, CellRun run,
                                size_t i) {
    if (!entries->offsets) {
        entries->place.index = entry;
        return native_decode(decoding, entries, run.column, run.first + i, 1);
    }
    size_t length = 0;
    const char *text = read_length(decoding->block + g_array_index(entries->offsets, size_t, entry), &length);
    return copy_text(decoding, run, i, text, length);
}

static bool decode_dictionary(Decoding *decoding, const NativeColumn *wire, CellRun run) {
    NativeColumn *entries = native_dictionary_entries(wire);
    bool is_nullable = entries != wire->children;
    decode_integers(wire, run);
    for (size_t i = 0; i < run.count; i++) {
        size_t entry = (size_t)run.column->cells[run.first + i].integer;
        decoding->is_malformed = entry >= entries->count;
        if (is_nullable && entry == 0 && !decoding->is_malformed)
            column_set_null(run.column, run.first + i);
        else if (decoding->is_malformed || !decode_entry(decoding, entries, entry, run, i))
            return false;
    }
    return true;
}

/* Decodes `count` new cells of every child; `first` is where they start. */
static bool decode_children(Decoding *decoding, const NativeColumn *wire, Column *column, size_t count,
                            size_t *first) {
    for (size_t i = 0; i < wire->child_count; i++) {
        if (!has_room(decoding, count * BATCH_CELL_BYTES))
            return false;
        *first = batch_add_cells(decoding->batch, &column->children[i], count);
        if (!native_decode(decoding, &wire->children[i], &column->children[i], *first, count))
            return false;
    }
    return true;
}

/* The wire has the running total of elements at the end of each array. */
static bool decode_arrays(Decoding *decoding, const NativeColumn *wire, CellRun run, size_t index) {
    const char *ends = decoding->block + wire->start + index * 8;
    size_t before = index > 0 ? (size_t)native_integer(ends - 8, 8, false) : 0;
    size_t total = (size_t)native_integer(ends + (run.count - 1) * 8, 8, false) - before;
    size_t first = 0;
    if (!decode_children(decoding, wire, run.column, total, &first))
        return false;
    for (size_t i = 0, start = 0; i < run.count; i++) {
        size_t end = (size_t)native_integer(ends + i * 8, 8, false) - before;
        column_set_span(run.column, run.first + i, CELL_NESTED, first + start, end - start);
        start = end;
    }
    return true;
}

static bool decode_tuples(Decoding *decoding, const NativeColumn *wire, CellRun run) {
    size_t first = 0;
    if (!decode_children(decoding, wire, run.column, run.count, &first))
        return false;
    for (size_t i = 0; i < run.count; i++)
        column_set_span(run.column, run.first + i, CELL_NESTED, first + i, 1);
    return true;
}

bool native_decode(Decoding *decoding, NativeColumn *wire, Column *column, size_t first, size_t count) {
    if (count == 0)
        return true;
    size_t index = wire->place.index;
    wire->place.index += count;
    CellRun run = {column, first, count, decoding->block + wire->start + index * wire->size};
    switch (wire->kind) {
    case WIRE_INTEGER:
        decode_integers(wire, run);
        return true;
    case WIRE_BOOLEAN:
        decode_booleans(run);
        return true;
    case WIRE_FLOAT:
        decode_floats(wire, run);
        return true;
    case WIRE_NOTHING:
        tag_all(run, CELL_NULL);
        return true;
    case WIRE_WIDE:
        return decode_wide(decoding, wire, run);
    case WIRE_STRING:
        return decode_strings(decoding, wire, run);
    case WIRE_FIXED_STRING:
        return decode_fixed_strings(decoding, wire, run);
    case WIRE_ENUM:
        return decode_enums(decoding, wire, run);
    case WIRE_TIME:
        return decode_times(decoding, wire, run);
    case WIRE_NULLABLE:
        return decode_nullable(decoding, wire, run, decoding->block + wire->start + index);
    case WIRE_DICTIONARY:
        return decode_dictionary(decoding, wire, run);
    case WIRE_ARRAY:
        return decode_arrays(decoding, wire, run, index);
    case WIRE_TUPLE:
        return decode_tuples(decoding, wire, run);
    default:
        return decode_all_as_text(decoding, wire, run);
    }
}
