/* This file maps SQL Server's types to rowtap's, and reads their values from db-lib's structures. */
#include "data/number.h"
#include "data/temporal.h"
#include "driver/common/uuid_text.h"
#include "driver/mssql/mssql.h"

/* Type numbers of MS-TDS that sybdb.h does not name. */
enum {
    WIRE_GUID = 0x24,
    WIRE_VARIANT = 0x62,
    WIRE_VARBINARY = 0xA5,
    WIRE_VARCHAR = 0xA7,
    WIRE_BINARY = 0xAD,
    WIRE_CHAR = 0xAF,
    WIRE_NVARCHAR = 0xE7,
    WIRE_NCHAR = 0xEF,
    WIRE_UDT = 0xF0,
    WIRE_XML = 0xF1,
};

#define DAYS_FROM_1900_TO_1970 25567
#define FINEST_SCALE 7 /* of a DBDATETIMEALL's time */
#define LONGEST_SIZED_BYTES 8000

typedef enum {
    SUFFIX_NONE,
    SUFFIX_BYTES,
    SUFFIX_CHARACTERS,
    SUFFIX_SCALE,
    SUFFIX_PRECISION,
} Suffix;

typedef struct {
    const char *name;
    int number;
    TypeKind kind;
    Suffix suffix;
    uint16_t width; /* bits, or a decimal's precision */
    uint8_t scale;
} NativeType;

static const NativeType native_types[] = {
    {"bit", SYBBIT, TYPE_BOOLEAN, SUFFIX_NONE, 0, 0},
    {"tinyint", SYBINT1, TYPE_INTEGER, SUFFIX_NONE, 8, 0},
    {"smallint", SYBINT2, TYPE_INTEGER, SUFFIX_NONE, 16, 0},
    {"int", SYBINT4, TYPE_INTEGER, SUFFIX_NONE, 32, 0},
    {"bigint", SYBINT8, TYPE_INTEGER, SUFFIX_NONE, 64, 0},
    {"real", SYBREAL, TYPE_FLOAT, SUFFIX_NONE, 32, 0},
    {"float", SYBFLT8, TYPE_FLOAT, SUFFIX_NONE, 64, 0},
    {"decimal", SYBDECIMAL, TYPE_DECIMAL, SUFFIX_PRECISION, 0, 0},
    {"numeric", SYBNUMERIC, TYPE_DECIMAL, SUFFIX_PRECISION, 0, 0},
    {"smallmoney", SYBMONEY4, TYPE_DECIMAL, SUFFIX_NONE, 10, 4},
    {"money", SYBMONEY, TYPE_DECIMAL, SUFFIX_NONE, 19, 4},
    {"date", SYBMSDATE, TYPE_DATE, SUFFIX_NONE, 0, 0},
    {"time", SYBMSTIME, TYPE_TIME, SUFFIX_SCALE, 0, 0},
    {"smalldatetime", SYBDATETIME4, TYPE_TIMESTAMP, SUFFIX_NONE, 0, 0},
    {"datetime", SYBDATETIME, TYPE_TIMESTAMP, SUFFIX_NONE, 0, 3},
    {"datetime2", SYBMSDATETIME2, TYPE_TIMESTAMP, SUFFIX_SCALE, 0, 0},
    {"datetimeoffset", SYBMSDATETIMEOFFSET, TYPE_INSTANT, SUFFIX_SCALE, 0, 0},
    {"char", WIRE_CHAR, TYPE_TEXT, SUFFIX_BYTES, 0, 0},
    {"varchar", WIRE_VARCHAR, TYPE_TEXT, SUFFIX_BYTES, 0, 0},
    {"nchar", WIRE_NCHAR, TYPE_TEXT, SUFFIX_CHARACTERS, 0, 0},
    {"nvarchar", WIRE_NVARCHAR, TYPE_TEXT, SUFFIX_CHARACTERS, 0, 0},
    {"text", SYBTEXT, TYPE_TEXT, SUFFIX_NONE, 0, 0},
    {"ntext", SYBNTEXT, TYPE_TEXT, SUFFIX_NONE, 0, 0},
    {"xml", WIRE_XML, TYPE_TEXT, SUFFIX_NONE, 0, 0},
    {"uniqueidentifier", WIRE_GUID, TYPE_TEXT, SUFFIX_NONE, 0, 0},
    {"sql_variant", WIRE_VARIANT, TYPE_TEXT, SUFFIX_NONE, 0, 0},
    {"binary", WIRE_BINARY, TYPE_BYTES, SUFFIX_BYTES, 0, 0},
    {"varbinary", WIRE_VARBINARY, TYPE_BYTES, SUFFIX_BYTES, 0, 0},
    {"image", SYBIMAGE, TYPE_BYTES, SUFFIX_NONE, 0, 0},
};

/* hierarchyid, geometry, geography and CLR types travel in their binary form. */
static const NativeType other_type = {"udt", WIRE_UDT, TYPE_BYTES, SUFFIX_NONE, 0, 0};

static const NativeType *find_type(int number, const NativeType *otherwise) {
    for (size_t i = 0; i < G_N_ELEMENTS(native_types); i++)
        if (native_types[i].number == number)
            return &native_types[i];
    return otherwise;
}

static char *spell_type(const NativeType *type, const DBCOL2 *info) {
    int size = info->ServerMaxLength;
    switch (type->suffix) {
    case SUFFIX_BYTES:
    case SUFFIX_CHARACTERS:
        if (size < 0 || size > LONGEST_SIZED_BYTES)
            return g_strdup_printf("%s(max)", type->name);
        return g_strdup_printf("%s(%d)", type->name, type->suffix == SUFFIX_BYTES ? size : size / 2);
    case SUFFIX_SCALE:
        return g_strdup_printf("%s(%d)", type->name, info->Scale);
    case SUFFIX_PRECISION:
        return g_strdup_printf("%s(%d,%d)", type->name, info->Precision, info->Scale);
    case SUFFIX_NONE:
        break;
    }
    return g_strdup(type->name);
}

/* A DBNUMERIC uses the fewest bytes that hold every number of its precision. */
static unsigned numeric_bytes(unsigned precision) {
    unsigned __int128 largest = 0;
    for (unsigned i = 0; i < precision; i++)
        largest = largest * 10 + 9;
    unsigned bytes = 0;
    for (; largest; largest >>= 8)
        bytes++;
    return bytes;
}

void mssql_describe(DBPROCESS *process, size_t index, Field *field, MssqlColumn *column) {
    int number = (int)index + 1;
    DBCOL2 info = {.SizeOfStruct = sizeof info};
    /* The outcome is ignored: for types that FreeTDS cannot declare, it fails after filling in all that we
     * read. */
    dbtablecolinfo(process, number, (DBCOL *)&info);
    /* Only the server's type number tells the string types apart. Only db-lib's tells int from bigint. */
    const NativeType *type = find_type(info.ServerType, find_type(info.Type, &other_type));
    bool is_declared = type->suffix == SUFFIX_SCALE || type->suffix == SUFFIX_PRECISION;

    field->name = g_utf8_make_valid(dbcolname(process, number), -1);
    field->type_name = spell_type(type, &info);
    field->kind = type->kind;
    field->is_unsigned = type->number == SYBINT1;
    field->scale = is_declared ? info.Scale : type->scale;
    if (type->kind == TYPE_DECIMAL)
        field->precision = is_declared ? info.Precision : type->width;
    else
        field->bits = type->width;
    *column = (MssqlColumn){type->number, numeric_bytes(field->precision)};
}

/* A sign byte, then the magnitude with its most significant byte first. */
static Int128 numeric_value(const DBNUMERIC *numeric, unsigned bytes) {
    unsigned __int128 magnitude = 0;
    for (unsigned i = 1; i <= bytes; i++)
        magnitude = magnitude << 8 | numeric->array[i];
    return (Int128)(numeric->array[0] ? -magnitude : magnitude);
}

static void set_numeric(Batch *batch, Column *column, Int128 value) {
    if (value == (int64_t)value) {
        column_set_integer(column, batch->rows, (int64_t)value);
        return;
    }
    char text[NUMBER_TEXT_MAX];
    const char *end = number_write_wide(text, &value, sizeof value, true, column->field->scale);
    batch_set_copy(batch, column, batch->rows, CELL_TEXT, text, (size_t)(end - text));
}

static int64_t ticks_at_midnight(int64_t days_since_1900, unsigned scale) {
    return (days_since_1900 - DAYS_FROM_1900_TO_1970) * SECONDS_PER_DAY * number_powers_of_ten[scale];
}

static int64_t ticks_of_day(const DBDATETIMEALL *value, unsigned scale) {
    return (int64_t)value->time / number_powers_of_ten[FINEST_SCALE - scale];
}

/* datetime counts 1/300 s, which SQL Server shows as .000, .003 and .007. */
static int64_t datetime_milliseconds(const DBDATETIME *value) {
    return ticks_at_midnight(value->dtdays, 3) + ((int64_t)value->dttime * 10 + 1) / 3;
}

/* A datetimeoffset arrives in UTC with its own offset. An integer cell has no room for that, so it
 * is text. */
static void set_instant(Batch *batch, Column *column, const DBDATETIMEALL *value, unsigned scale) {
    int32_t offset = value->offset * 60;
    int64_t local = ticks_at_midnight(value->date, scale) + ticks_of_day(value, scale) +
                    offset * number_powers_of_ten[scale];
    char text[2 * TEMPORAL_TEXT_MAX];
    const char *end = temporal_write_offset(temporal_write_timestamp(text, local, scale), offset);
    batch_set_copy(batch, column, batch->rows, CELL_TEXT, text, (size_t)(end - text));
}

/* A GUID's first three groups are little-endian. */
static void set_guid(Batch *batch, Column *column, const BYTE *bytes) {
    static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    char text[UUID_TEXT_LENGTH];
    uuid_text_write(text, bytes, order, true);
    batch_set_copy(batch, column, batch->rows, CELL_TEXT, text, sizeof text);
}

/* False for a type that is not held as an integer. */
static inline bool read_integer(int type, const void *data, unsigned scale, int64_t *value) {
    const DBMONEY *money = data;
    const DBDATETIME4 *small = data;
    const DBDATETIMEALL *moment = data;
    /* clang-format off */
    switch (type) {
    case SYBBIT:         *value = *(const BYTE *)data != 0; break;
    case SYBINT1:        *value = *(const BYTE *)data; break;
    case SYBINT2:        *value = *(const DBSMALLINT *)data; break;
    case SYBINT4:
    case SYBMONEY4:      *value = *(const DBINT *)data; break;
    case SYBINT8:        *value = *(const DBBIGINT *)data; break;
    case SYBMONEY:       *value = money->mnyhigh * (INT64_C(1) << 32) + money->mnylow; break;
    case SYBMSDATE:      *value = moment->date - DAYS_FROM_1900_TO_1970; break;
    case SYBMSTIME:      *value = ticks_of_day(moment, scale); break;
    case SYBDATETIME4:   *value = ticks_at_midnight(small->days, 0) + small->minutes * INT64_C(60); break;
    case SYBDATETIME:    *value = datetime_milliseconds(data); break;
    case SYBMSDATETIME2: *value = ticks_at_midnight(moment->date, scale) + ticks_of_day(moment, scale); break;
    default:             return false;
    }
    /* clang-format on */
    return true;
}

static bool set_span(Batch *batch, Column *column, const void *data, size_t length, size_t longest,
                     GError **error) {
    if (!batch_admit(batch, length, error))
        return false;
    if (length > longest) /* the server may have cut it */
        return error_set(error, ERROR_LIMIT,
                         "A cell is larger than the limit of %zu MiB. Select a part of it.",
                         longest / MEBIBYTE);
    batch_set_copy(batch, column, batch->rows, column->field->kind == TYPE_BYTES ? CELL_BYTES : CELL_TEXT,
                   data, length);
    return true;
}

static bool read_cell(const MssqlConnection *connection, int number, const MssqlColumn *native, Batch *batch,
                      Column *column, GError **error) {
    DBPROCESS *process = connection->process;
    const void *data = dbdata(process, number); /* NULL only for NULL, never for an empty string */
    int64_t integer = 0;
    if (!data) {
        column_set_null(column, batch->rows);
    } else if (read_integer(native->type, data, column->field->scale, &integer)) {
        column_set_integer(column, batch->rows, integer);
    } else if (column->field->kind == TYPE_FLOAT) {
        column_set_real(column, batch->rows,
                        native->type == SYBREAL ? *(const float *)data : *(const double *)data);
    } else if (column->field->kind == TYPE_DECIMAL) {
        set_numeric(batch, column, numeric_value(data, native->numeric_bytes));
    } else if (native->type == SYBMSDATETIMEOFFSET) {
        set_instant(batch, column, data, column->field->scale);
    } else if (native->type == WIRE_GUID) {
        set_guid(batch, column, data);
    } else if (native->type == WIRE_VARIANT) {
        return error_set(error, ERROR_QUERY,
                         "Column %d, \"%s\", is a sql_variant, and FreeTDS does not tell the type of its "
                         "values. CAST it to the type that it holds, as in "
                         "CAST(SERVERPROPERTY('ProductVersion') AS nvarchar(128)). "
                         "SQL_VARIANT_PROPERTY(value, 'BaseType'), cast likewise, names that type.",
                         number, column->field->name);
    } else {
        return set_span(batch, column, data, (size_t)dbdatlen(process, number), connection->longest_cell,
                        error);
    }
    return true;
}

bool mssql_read_row(const MssqlConnection *connection, const MssqlColumn *columns, Batch *batch,
                    GError **error) {
    for (size_t i = 0; i < batch->schema->count; i++)
        if (!read_cell(connection, (int)i + 1, &columns[i], batch, &batch->columns[i], error))
            return false;
    batch->rows++;
    return true;
}
