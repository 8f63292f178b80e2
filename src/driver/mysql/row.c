/* This file maps the server's column types to fields, and decodes binary and text rows into a batch. */
#include "driver/mysql/row.h"

#include "data/number.h"
#include "data/temporal.h"

#define BINARY_CHARSET 63
#define DECIMAL_SCALE_MAX 38
#define TYPE_CODE_VECTOR 242 /* MySQL 9's, which MariaDB's header lacks */
#define TEXT_NULL 0xfb

/* How a value lies in a binary row. */
typedef enum {
    FORM_STRING, /* a length, then bytes */
    FORM_INTEGER,
    FORM_FLOAT,
    FORM_DOUBLE,
    FORM_DATE,
    FORM_DATETIME,
    FORM_DURATION,
    FORM_PADDED_DECIMAL, /* a string with ZEROFILL */
} WireForm;

typedef struct {
    const char *name, *binary_name; /* with a binary name, the character set tells text from bytes */
    unsigned code;
    TypeKind kind;
    WireForm form;
    uint16_t bits;
} MysqldType;

/* The last entry also serves for any unknown type. */
static const MysqldType column_types[] = {
    {"tinyint", NULL, MYSQL_TYPE_TINY, TYPE_INTEGER, FORM_INTEGER, 8},
    {"smallint", NULL, MYSQL_TYPE_SHORT, TYPE_INTEGER, FORM_INTEGER, 16},
    {"year", NULL, MYSQL_TYPE_YEAR, TYPE_INTEGER, FORM_INTEGER, 16},
    {"mediumint", NULL, MYSQL_TYPE_INT24, TYPE_INTEGER, FORM_INTEGER, 32},
    {"int", NULL, MYSQL_TYPE_LONG, TYPE_INTEGER, FORM_INTEGER, 32},
    {"bigint", NULL, MYSQL_TYPE_LONGLONG, TYPE_INTEGER, FORM_INTEGER, 64},
    {"float", NULL, MYSQL_TYPE_FLOAT, TYPE_FLOAT, FORM_FLOAT, 32},
    {"double", NULL, MYSQL_TYPE_DOUBLE, TYPE_FLOAT, FORM_DOUBLE, 64},
    {"decimal", NULL, MYSQL_TYPE_NEWDECIMAL, TYPE_DECIMAL, FORM_STRING, 0},
    {"decimal", NULL, MYSQL_TYPE_DECIMAL, TYPE_DECIMAL, FORM_STRING, 0},
    {"date", NULL, MYSQL_TYPE_DATE, TYPE_DATE, FORM_DATE, 0},
    {"datetime", NULL, MYSQL_TYPE_DATETIME, TYPE_TIMESTAMP, FORM_DATETIME, 0},
    {"timestamp", NULL, MYSQL_TYPE_TIMESTAMP, TYPE_TIMESTAMP, FORM_DATETIME, 0},
    {"time", NULL, MYSQL_TYPE_TIME, TYPE_TEXT, FORM_DURATION, 0},
    {"json", NULL, MYSQL_TYPE_JSON, TYPE_TEXT, FORM_STRING, 0},
    {"null", NULL, MYSQL_TYPE_NULL, TYPE_TEXT, FORM_STRING, 0},
    {"bit", NULL, MYSQL_TYPE_BIT, TYPE_BYTES, FORM_STRING, 0},
    {"geometry", NULL, MYSQL_TYPE_GEOMETRY, TYPE_BYTES, FORM_STRING, 0},
    {"vector", NULL, TYPE_CODE_VECTOR, TYPE_BYTES, FORM_STRING, 0},
    {"text", "blob", MYSQL_TYPE_TINY_BLOB, TYPE_TEXT, FORM_STRING, 0},
    {"text", "blob", MYSQL_TYPE_BLOB, TYPE_TEXT, FORM_STRING, 0},
    {"text", "blob", MYSQL_TYPE_MEDIUM_BLOB, TYPE_TEXT, FORM_STRING, 0},
    {"text", "blob", MYSQL_TYPE_LONG_BLOB, TYPE_TEXT, FORM_STRING, 0},
    {"char", "binary", MYSQL_TYPE_STRING, TYPE_TEXT, FORM_STRING, 0},
    {"varchar", "varbinary", MYSQL_TYPE_VAR_STRING, TYPE_TEXT, FORM_STRING, 0},
};

typedef struct {
    uint8_t form;     /* WireForm */
    uint8_t tag;      /* the CellTag for a string */
    uint8_t size;     /* an integer's bytes */
    uint8_t decimals; /* a second's digits; more than 6 means six, or none for a whole second */
    bool is_unsigned;
} WireColumn;

struct RowDecoder {
    bool is_binary;
    WireColumn wire_columns[];
};

static const MysqldType *find_type(unsigned code) {
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(column_types) && column_types[i].code != code)
        i++;
    return &column_types[i];
}

static char *name_type(const MYSQL_FIELD *column, const MysqldType *type, const Field *field) {
    MARIADB_CONST_STRING name; /* MariaDB's uuid, inet6 and the like */
    if (mariadb_field_attr(&name, column, MARIADB_FIELD_ATTR_DATA_TYPE_NAME) == 0 && name.length)
        return g_utf8_make_valid(name.str, (gssize)name.length);
    if (field->precision)
        return g_strdup_printf("decimal(%u,%u)", field->precision, field->scale);
    if (column->flags & (ENUM_FLAG | SET_FLAG))
        return g_strdup(column->flags & ENUM_FLAG ? "enum" : "set");
    return g_strconcat(field->kind == TYPE_BYTES && type->binary_name ? type->binary_name : type->name,
                       field->is_unsigned ? " unsigned" : NULL, NULL);
}

static WireColumn describe(const MYSQL_FIELD *column, Field *field) {
    const MysqldType *type = find_type(column->type);
    bool is_unsigned = column->flags & UNSIGNED_FLAG;
    field->name = g_utf8_make_valid(column->name, -1);
    field->kind = type->binary_name && column->charsetnr == BINARY_CHARSET ? TYPE_BYTES : type->kind;
    field->bits = type->bits;
    field->is_unsigned = type->kind == TYPE_INTEGER && is_unsigned && column->type != MYSQL_TYPE_YEAR;
    if (type->kind == TYPE_TIMESTAMP)
        field->scale = MICROSECOND_DIGITS;
    if (type->kind == TYPE_DECIMAL && column->decimals <= DECIMAL_SCALE_MAX && column->length < UINT16_MAX) {
        /* The length counts the sign and the point. */
        int digits = (int)column->length - (column->decimals > 0) - !is_unsigned;
        field->scale = (uint8_t)column->decimals;
        field->precision = (uint16_t)MAX(digits, MAX(field->scale, 1));
    }
    field->type_name = name_type(column, type, field);
    bool is_padded = type->kind == TYPE_DECIMAL && column->flags & ZEROFILL_FLAG;
    return (WireColumn){is_padded ? FORM_PADDED_DECIMAL : type->form,
                        field->kind == TYPE_BYTES ? CELL_BYTES : CELL_TEXT, (uint8_t)(type->bits / 8),
                        (uint8_t)column->decimals, is_unsigned};
}

RowDecoder *row_decoder_new(const MYSQL_FIELD *columns, size_t count, bool is_binary, Schema **schema) {
    RowDecoder *decoder = g_malloc(sizeof(RowDecoder) + count * sizeof(WireColumn));
    decoder->is_binary = is_binary;
    *schema = schema_new(count);
    for (size_t i = 0; i < count; i++)
        decoder->wire_columns[i] = describe(&columns[i], &(*schema)->fields[i]);
    return decoder;
}

void row_decoder_free(RowDecoder *decoder) {
    g_free(decoder);
}

/* The packet is copied into the batch whole, and read there by offset, since a date that has to be written
 * out may move the bytes. A read may run a few bytes past the packet, into the buffer's slack, before the
 * offset is checked. */
static inline uint64_t read_unsigned(const Batch *batch, size_t at, unsigned size) {
    uint64_t value;
    memcpy(&value, batch->bytes.data + at, sizeof value);
    return GUINT64_FROM_LE(value) & UINT64_MAX >> (64 - 8 * size);
}

static inline size_t read_length(const Batch *batch, size_t *at) {
    unsigned first = (uint8_t)batch->bytes.data[(*at)++];
    if (G_LIKELY(first < TEXT_NULL))
        return first;
    unsigned size = first == 0xfc ? 2 : first == 0xfd ? 3 : 8;
    *at += size;
    return MIN(read_unsigned(batch, *at - size, size), LIMIT_ROW_BYTES);
}

/* The parts of a date or duration come with their trailing zeros left off. */
typedef struct {
    uint8_t bytes[12];
} TimeParts;

static inline TimeParts read_parts(const Batch *batch, size_t *at) {
    size_t length = (uint8_t)batch->bytes.data[*at];
    uint64_t halves[2] = {length ? GUINT64_TO_LE(read_unsigned(batch, *at + 1, MIN(length, 8))) : 0,
                          length > 8 ? GUINT64_TO_LE(read_unsigned(batch, *at + 9, MIN(length - 8, 4))) : 0};
    TimeParts parts;
    memcpy(&parts, halves, sizeof parts);
    *at += 1 + length;
    return parts;
}

static inline uint32_t read_32(const uint8_t *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return GUINT32_FROM_LE(value);
}

/* Sets the cell to `start`, followed by the time as the engine shows it if there is one. */
static void set_engine_text(Batch *batch, Column *column, WireColumn wire, const char *start, uint64_t hours,
                            const uint8_t *rest) {
    char text[TEMPORAL_TEXT_MAX];
    size_t length = g_strlcpy(text, start, sizeof text);
    if (rest) {
        uint32_t microseconds = read_32(rest + 2) % G_USEC_PER_SEC;
        unsigned digits = wire.decimals <= MICROSECOND_DIGITS ? wire.decimals
                          : microseconds                      ? MICROSECOND_DIGITS
                                                              : 0;
        length +=
            (size_t)g_snprintf(text + length, sizeof text - length, "%02" G_GUINT64_FORMAT ":%02u:%02u.%06u",
                               hours, rest[0], rest[1], microseconds);
        length -= MICROSECOND_DIGITS - digits + (digits == 0);
    }
    batch_set_copy(batch, column, batch->rows, CELL_TEXT, text, length);
}

/* The parts are year (2 bytes), month, day, hour, minute, second, microseconds (4). */
static inline void set_date(Batch *batch, Column *column, WireColumn wire, TimeParts parts) {
    const uint8_t *part = parts.bytes;
    int year = part[0] | part[1] << 8;
    if (G_UNLIKELY(!temporal_is_date(year, part[2], part[3]))) {
        char date[TEMPORAL_TEXT_MAX];
        bool has_time = wire.form == FORM_DATETIME;
        g_snprintf(date, sizeof date, "%04d-%02u-%02u%s", year, part[2], part[3], has_time ? " " : "");
        set_engine_text(batch, column, wire, date, part[4], has_time ? part + 5 : NULL);
        return;
    }
    int64_t value = temporal_days(year, part[2], part[3]);
    if (wire.form == FORM_DATETIME)
        value = (value * SECONDS_PER_DAY + part[4] * 3600 + part[5] * 60 + part[6]) * G_USEC_PER_SEC +
                read_32(part + 7);
    column_set_integer(column, batch->rows, value);
}

/* The parts are sign, days (4 bytes), hours, minutes, seconds, microseconds (4). */
static void set_duration(Batch *batch, Column *column, WireColumn wire, TimeParts parts) {
    const uint8_t *part = parts.bytes;
    set_engine_text(batch, column, wire, part[0] ? "-" : "", (uint64_t)read_32(part + 1) * 24 + part[5],
                    part + 6);
}

static void set_unpadded(Batch *batch, Column *column, size_t at, size_t length) {
    const char *bytes = batch->bytes.data;
    for (; length > 1 && bytes[at] == '0' && bytes[at + 1] != '.'; length--)
        at++;
    column_set_span(column, batch->rows, CELL_TEXT, at, length);
}

/* Returns the offset after the value, which may lie past `end` if the packet is malformed. */
static inline size_t read_binary_value(Batch *batch, Column *column, WireColumn wire, size_t at, size_t end) {
    union {
        uint64_t integer;
        double real;
    } wide;
    union {
        uint32_t integer;
        float real;
    } single;
    size_t length;
    switch ((WireForm)wire.form) {
    case FORM_STRING:
        length = read_length(batch, &at);
        column_set_span(column, batch->rows, wire.tag, at, length);
        return at + length;
    case FORM_INTEGER:
        wide.integer = read_unsigned(batch, at, wire.size);
        unsigned shift = wire.is_unsigned ? 0 : 64 - 8 * wire.size;
        column_set_integer(column, batch->rows, (int64_t)(wide.integer << shift) >> shift);
        return at + wire.size;
    case FORM_FLOAT:
        single.integer = (uint32_t)read_unsigned(batch, at, sizeof single);
        column_set_real(column, batch->rows, single.real);
        return at + sizeof single;
    case FORM_DOUBLE:
        wide.integer = read_unsigned(batch, at, sizeof wide);
        column_set_real(column, batch->rows, wide.real);
        return at + sizeof wide;
    case FORM_DATE:
    case FORM_DATETIME:
        set_date(batch, column, wire, read_parts(batch, &at));
        return at;
    case FORM_DURATION:
        set_duration(batch, column, wire, read_parts(batch, &at));
        return at;
    default:
        length = read_length(batch, &at);
        if (at + length <= end)
            set_unpadded(batch, column, at, length);
        return at + length;
    }
}

/* A binary row begins with a header byte and a bitmap of its NULLs, whose first two bits are unused. */
static size_t read_binary_row(const RowDecoder *decoder, Batch *batch, const uint8_t *packet, size_t at,
                              size_t end) {
    const size_t count = batch->schema->count;
    at += 1 + (count + 2 + 7) / 8;
    Column *column = batch->columns;
    for (size_t i = 0; i < count && at <= end; i++, column++) {
        if (packet[1 + (i + 2) / 8] >> (i + 2) % 8 & 1)
            column_set_null(column, batch->rows);
        else
            at = read_binary_value(batch, column, decoder->wire_columns[i], at, end);
    }
    return at;
}

static size_t read_text_row(const RowDecoder *decoder, Batch *batch, size_t at, size_t end) {
    for (size_t i = 0; i < batch->schema->count && at <= end; i++) {
        Column *column = &batch->columns[i];
        if ((uint8_t)batch->bytes.data[at] == TEXT_NULL) {
            column_set_null(column, batch->rows);
            at++;
            continue;
        }
        size_t length = read_length(batch, &at), start = at;
        at += length;
        const char *text = batch->bytes.data + start;
        const Field *field = column->field;
        double real;
        if (at > end)
            break;
        if (field->kind == TYPE_FLOAT && number_read_float(text, length, field->bits, &real))
            column_set_real(column, batch->rows, real);
        else if (field->kind == TYPE_INTEGER || field->kind == TYPE_DECIMAL)
            set_unpadded(batch, column, start, length);
        else if (field->kind == TYPE_TIMESTAMP && temporal_read_timestamp(text, length, &(Moment){0}))
            column_set_span(column, batch->rows, CELL_TEXT, start, temporal_trim_fraction(text, length));
        else
            column_set_span(column, batch->rows, decoder->wire_columns[i].tag, start, length);
    }
    return at;
}

static bool check_cell_sizes(const Batch *batch, GError **error) {
    for (const Column *column = batch->columns; column < batch->columns + batch->schema->count; column++) {
        uint8_t tag = column->tags[batch->rows];
        if ((tag == CELL_TEXT || tag == CELL_BYTES) &&
            column->cells[batch->rows].span.length > LIMIT_CELL_BYTES)
            return batch_refuse_size(column->cells[batch->rows].span.length, error);
    }
    return true;
}

bool row_decoder_add(const RowDecoder *decoder, Batch *batch, const void *packet, size_t length,
                     GError **error) {
    size_t start = batch->bytes.length, end = start + length;
    if (!batch_admit_room(batch, length, error))
        return false;
    buffer_append(&batch->bytes, packet, length);
    if ((decoder->is_binary ? read_binary_row(decoder, batch, packet, start, end)
                            : read_text_row(decoder, batch, start, end)) != end)
        return error_set(error, ERROR_CONNECTION, "The server sent a row that breaks MySQL's protocol.");
    if (G_UNLIKELY(length > LIMIT_CELL_BYTES) && !check_cell_sizes(batch, error))
        return false;
    batch->rows++;
    return true;
}
