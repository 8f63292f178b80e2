/* This file turns the text that an ODBC driver gives for a value into a cell that is spelled as rowtap spells
 * that type. A value that cannot be parsed keeps the driver's text. */
#include "data/number.h"
#include "data/temporal.h"
#include "driver/odbc/odbc.h"
#include "driver/odbc/utf16.h"

#define LARGEST_EXPONENT 400
#define DATE_LENGTH 10
#define YEAR_DIGITS 4

static void set_text(Batch *batch, Column *column, const char *text, size_t length) {
    batch_set_copy(batch, column, batch->rows, CELL_TEXT, text, length);
}

typedef struct {
    bool is_negative;
    const char *whole, *fraction;
    long whole_count, fraction_count, exponent;
} DecimalDigits;

static bool split_decimal(const char *text, DecimalDigits *digits) {
    *digits = (DecimalDigits){.is_negative = *text == '-', .whole = text + (*text == '-' || *text == '+')};
    digits->whole_count = (long)strspn(digits->whole, G_CSET_DIGITS);
    const char *point = digits->whole + digits->whole_count;
    digits->fraction = point + (*point == '.');
    digits->fraction_count = (long)strspn(digits->fraction, G_CSET_DIGITS);
    const char *rest = digits->fraction + digits->fraction_count;
    gint64 exponent = 0;
    if (*rest &&
        (g_ascii_tolower(*rest) != 'e' ||
         !g_ascii_string_to_signed(rest + 1, 10, -LARGEST_EXPONENT, LARGEST_EXPONENT, &exponent, NULL)))
        return false;
    digits->exponent = (long)exponent;
    return digits->whole_count + digits->fraction_count > 0;
}

static char digit_at(const DecimalDigits *digits, long place) {
    if (place < 0 || place >= digits->whole_count + digits->fraction_count)
        return '0';
    return *(place < digits->whole_count ? digits->whole + place
                                         : digits->fraction + (place - digits->whole_count));
}

/* Drivers write `.5`, `1E+40`, and fewer decimals than the column declares. */
static void set_decimal(Batch *batch, Column *column, const char *text, size_t length) {
    DecimalDigits digits;
    if (!split_decimal(text, &digits)) {
        set_text(batch, column, text, length);
        return;
    }
    long point = digits.whole_count + digits.exponent, place = MIN(0, point - 1);
    long end = MAX(digits.whole_count + digits.fraction_count, point + column->field->scale);
    while (place < point - 1 && digit_at(&digits, place) == '0')
        place++;
    size_t start = batch->bytes.length;
    char *out = buffer_reserve(&batch->bytes, (size_t)(end - place) + 2);
    if (digits.is_negative)
        *out++ = '-';
    for (; place < end; place++) {
        if (place == point)
            *out++ = '.';
        *out++ = digit_at(&digits, place);
    }
    buffer_end_at(&batch->bytes, out);
    column_set_span(column, batch->rows, CELL_TEXT, start, batch->bytes.length - start);
}

/* Drivers pad the fraction with zeros. The offset may follow a space, and may lack its minutes. */
static bool set_instant(Batch *batch, Column *column, const char *text, size_t length, GError **error) {
    size_t local = length > DATE_LENGTH ? DATE_LENGTH + strcspn(text + DATE_LENGTH, "+-") : length;
    const char *offset = text + local;
    while (local > 0 && text[local - 1] == ' ')
        local--;
    Moment moment;
    if (!temporal_read_timestamp(text, local, &moment) || strchr(offset, ' ')) {
        set_text(batch, column, text, length);
        return true;
    }
    if (!*offset)
        return error_set(
            error, ERROR_QUERY,
            "The ODBC driver dropped the time zone of column \"%s\". Select it as text, or in UTC.",
            column->field->name);
    size_t start = batch->bytes.length;
    buffer_append(&batch->bytes, text, temporal_trim_fraction(text, local));
    buffer_append_string(&batch->bytes, offset);
    buffer_append_string(&batch->bytes, strchr(offset, ':') ? "" : ":00");
    column_set_span(column, batch->rows, CELL_TEXT, start, batch->bytes.length - start);
    return true;
}

static void set_temporal(Batch *batch, Column *column, const char *text, size_t length) {
    bool is_plain = strspn(text, G_CSET_DIGITS "-:. ") == length;
    set_text(batch, column, text, is_plain ? temporal_trim_fraction(text, length) : length);
}

static void set_integer(Batch *batch, Column *column, const char *text, size_t length) {
    int64_t value = 0;
    if (number_read_integer(text, length, &value) &&
        (column->field->kind != TYPE_BOOLEAN || (uint64_t)value <= 1) &&
        (value >= 0 || !column->field->is_unsigned))
        column_set_integer(column, batch->rows, value);
    else
        set_text(batch, column, text, length);
}

static void set_float(Batch *batch, Column *column, const void *data) {
    double value = 0;
    memcpy(&value, data, sizeof value);
    column_set_real(column, batch->rows, column->field->bits == 32 ? (float)value : value);
}

/* FreeTDS writes the year 1 as `1`, which SQL Server would read back as 2001. False for other text. */
static bool pad_year(const Field *field, const char *text, size_t length, char padded[TEMPORAL_TEXT_MAX]) {
    if (field->kind != TYPE_DATE && field->kind != TYPE_TIMESTAMP && field->kind != TYPE_INSTANT)
        return false;
    size_t digits = 0;
    while (digits < YEAR_DIGITS && g_ascii_isdigit(text[digits]))
        digits++;
    bool is_short = digits > 0 && digits < YEAR_DIGITS && text[digits] == '-' &&
                    strspn(text + digits, G_CSET_DIGITS "-") == strlen("-MM-DD");
    return is_short && length + YEAR_DIGITS < TEMPORAL_TEXT_MAX &&
           g_snprintf(padded, TEMPORAL_TEXT_MAX, "%.*s%s", (int)(YEAR_DIGITS - digits), "000", text) > 0;
}

bool odbc_set_cell(Batch *batch, Column *column, SQLSMALLINT c_type, const char *data, size_t length,
                   GError **error) {
    if (c_type == SQL_C_WCHAR)
        return utf16_set_cell(batch, column, (const void *)data, length / sizeof(SQLWCHAR), error);
    if (column->field->kind == TYPE_ANY)
        return odbc_literals_set_cell(batch, column, data, length, error);
    char padded[TEMPORAL_TEXT_MAX];
    if (pad_year(column->field, data, length, padded)) {
        data = padded;
        length = strlen(padded);
    }
    if (!batch_admit(batch, length, error))
        return false;
    switch (column->field->kind) {
    case TYPE_BOOLEAN:
    case TYPE_INTEGER:
        set_integer(batch, column, data, length);
        break;
    case TYPE_FLOAT:
        set_float(batch, column, data);
        break;
    case TYPE_DECIMAL:
        set_decimal(batch, column, data, length);
        break;
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
        set_temporal(batch, column, data, length);
        break;
    case TYPE_INSTANT:
        return set_instant(batch, column, data, length, error);
    default:
        batch_set_copy(batch, column, batch->rows, c_type == SQL_C_BINARY ? CELL_BYTES : CELL_TEXT, data,
                       length);
    }
    return true;
}
