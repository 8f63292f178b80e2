/* Writes and reads integers, decimals and floats. It runs for every numeric cell, so the common cases avoid
 * divisions and library calls. */
#include "data/number.h"

#include "base/bytes.h"
#include "data/charconv.h"
#include "data/digits.h"

#include <glib.h>
#include <math.h>

#define WIDE_BYTES 32
#define DECIMAL_DIGITS_MAX 38
#define FLOAT_DIGITS_ROOM 16 /* a double has at most 17 digits */

const int64_t number_powers_of_ten[19] = {1,
                                          10,
                                          100,
                                          1000,
                                          10000,
                                          100000,
                                          1000000,
                                          10000000,
                                          100000000,
                                          1000000000,
                                          10000000000,
                                          100000000000,
                                          1000000000000,
                                          10000000000000,
                                          100000000000000,
                                          1000000000000000,
                                          10000000000000000,
                                          100000000000000000,
                                          1000000000000000000};

static char *write_zeros(char *out, size_t count) {
    memset(out, '0', count);
    return out + count;
}

static __attribute__((noinline)) char *write_long_unsigned(char *out, uint64_t value) {
    return digits_write_padded(number_write_unsigned(out, value / DIGITS_WORD_LIMIT),
                               (uint32_t)(value % DIGITS_WORD_LIMIT), 8);
}

char *number_write_unsigned(char *out, uint64_t value) {
    return G_LIKELY(value < DIGITS_WORD_LIMIT) ? digits_write(out, (uint32_t)value)
                                               : write_long_unsigned(out, value);
}

static inline uint64_t write_sign(char **out, int64_t value) {
    **out = '-';
    *out += value < 0;
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

char *number_write_integer(char *out, int64_t value) {
    uint64_t magnitude = write_sign(&out, value);
    return number_write_unsigned(out, magnitude);
}

char *number_write_padded(char *out, uint64_t value, unsigned width) {
    if (width > 8)
        out = number_write_padded(out, value / DIGITS_WORD_LIMIT, width - 8);
    return width ? digits_write_padded(out, (uint32_t)(value % DIGITS_WORD_LIMIT), MIN(width, 8)) : out;
}

/* Copies digits, with a point before the last `scale` of them and zeros where they fall short. */
static char *write_with_point(char *out, const char *digits, size_t count, size_t scale) {
    size_t whole = count > scale ? count - scale : 0;
    out = whole ? bytes_put(out, digits, whole) : write_zeros(out, 1);
    if (scale == 0)
        return out;
    *out++ = '.';
    return bytes_put(write_zeros(out, scale - (count - whole)), digits + whole, count - whole);
}

char *number_write_decimal(char *out, int64_t unscaled, unsigned scale) {
    uint64_t magnitude = write_sign(&out, unscaled);
    if (G_LIKELY(magnitude < DIGITS_WORD_LIMIT && scale > 0 && scale < 8)) {
        uint64_t digits = digits_spread((uint32_t)magnitude);
        unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 8 * (7 - scale)) / 8;
        uint64_t whole = (digits | DIGITS_ZEROS) >> 8 * zeros;
        uint64_t fraction = (digits | DIGITS_ZEROS) >> 8 * (8 - scale) << 8 | '.';
        memcpy(out, &whole, sizeof whole);
        out += 8 - scale - zeros;
        memcpy(out, &fraction, sizeof fraction);
        return out + 1 + scale;
    }
    if (scale == 0)
        return number_write_unsigned(out, magnitude);
    uint64_t unit = scale < G_N_ELEMENTS(number_powers_of_ten) ? (uint64_t)number_powers_of_ten[scale] : 0;
    out = number_write_unsigned(out, unit ? magnitude / unit : 0);
    *out++ = '.';
    return number_write_padded(out, unit ? magnitude % unit : magnitude, scale);
}

/* Writes a number held in 32-bit limbs, lowest first, and destroys it. */
static char *write_limbs(char *out, uint32_t *limbs, size_t count) {
    while (count > 1 && limbs[count - 1] == 0)
        count--;
    if (count == 1)
        return number_write_unsigned(out, limbs[0]);
    uint64_t remainder = 0;
    for (size_t i = count; i-- > 0;) {
        uint64_t part = remainder << 32 | limbs[i];
        limbs[i] = (uint32_t)(part / DIGITS_WORD_LIMIT);
        remainder = part % DIGITS_WORD_LIMIT;
    }
    return digits_write_padded(write_limbs(out, limbs, count), (uint32_t)remainder, 8);
}

char *number_write_wide(char *out, const void *little_endian, size_t size, bool is_signed, unsigned scale) {
    uint32_t limbs[WIDE_BYTES / 4];
    bool is_negative = is_signed && ((const uint8_t *)little_endian)[size - 1] >= 0x80;
    memset(limbs, is_negative ? 0xFF : 0, sizeof limbs);
    memcpy(limbs, little_endian, size);
    if (is_negative) {
        *out++ = '-';
        bool carry = true;
        for (size_t i = 0; i < G_N_ELEMENTS(limbs); i++) {
            limbs[i] = ~limbs[i] + carry;
            carry = carry && limbs[i] == 0;
        }
    }
    char digits[3 * WIDE_BYTES];
    char *end = write_limbs(digits, limbs, G_N_ELEMENTS(limbs));
    return write_with_point(out, digits, (size_t)(end - digits), scale);
}

/* Most stored doubles are short decimals. One of at most 15 digits is the only such decimal that reads as
 * its double, so if the exact division gives the double back, it is also the shortest. */
static char *write_short_double(char *out, double magnitude) {
    if (magnitude >= 1e8 || (magnitude < 1e-4 && magnitude != 0))
        return NULL;
    int64_t millionths = (int64_t)(magnitude * 1e6 + 0.5);
    if ((double)millionths / 1e6 != magnitude)
        return NULL;
    out = digits_write(out, (uint32_t)(millionths / 1000000));
    uint64_t fraction = digits_spread((uint32_t)(millionths % 1000000)) >> 16;
    uint64_t word = (fraction | DIGITS_ZEROS) << 8 | '.';
    memcpy(out, &word, sizeof word);
    return out + 9 - __builtin_clzll(fraction | 1) / 8;
}

static __attribute__((noinline)) char *write_shortest(char *out, double magnitude, unsigned bits) {
    if (isinf(magnitude))
        return bytes_put(out, "Infinity", 8);
    /* A copy of a fixed size is faster, so the digits are padded with zeros and always copied 16 at
     * a time. */
    char text[CHARCONV_TEXT_MAX + 2 * FLOAT_DIGITS_ROOM];
    char *end = charconv_write_scientific(text, magnitude, bits == 32);
    int exponent = (end[-2] - '0') * 10 + (end[-1] - '0');
    if (end[-3] == '-')
        exponent = -exponent;
    if (end[-4] != 'e' || exponent < -4 || exponent >= 16)
        return bytes_put(out, text, (size_t)(end - text));

    const char *rest = text + (text[1] == '.' ? 2 : 1); /* the digits after the first */
    int rest_count = (int)(end - 4 - rest);
    memset(end - 4, '0', FLOAT_DIGITS_ROOM);
    if (exponent < 0) {
        out = bytes_put(out, "0.000", 5) - 4 - exponent;
        *out++ = text[0];
        return bytes_put(out, rest, FLOAT_DIGITS_ROOM) - FLOAT_DIGITS_ROOM + rest_count;
    }
    *out++ = text[0];
    memcpy(out, rest, FLOAT_DIGITS_ROOM);
    out[exponent] = '.';
    memcpy(out + exponent + 1, rest + exponent, FLOAT_DIGITS_ROOM);
    return out + 1 + MAX(rest_count, exponent + 1);
}

char *number_write_float(char *out, double value, unsigned bits) {
    if (isnan(value))
        return bytes_put(out, "NaN", 3);
    *out = '-';
    out += signbit(value) != 0;
    char *end = bits == 32 ? NULL : write_short_double(out, fabs(value));
    return end ? end : write_shortest(out, fabs(value), bits);
}

bool number_read_unsigned(const char *text, size_t length, uint64_t *value) {
    uint64_t sum = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned digit = (unsigned)(uint8_t)text[i] - '0';
        if (digit > 9 || __builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, digit, &sum))
            return false;
    }
    *value = sum;
    return length > 0;
}

bool number_read_integer(const char *text, size_t length, int64_t *value) {
    bool is_negative = length > 0 && text[0] == '-';
    uint64_t magnitude;
    if (!number_read_unsigned(text + is_negative, length - is_negative, &magnitude) ||
        magnitude > (uint64_t)INT64_MAX + is_negative)
        return false;
    *value = (int64_t)(is_negative ? -magnitude : magnitude);
    return true;
}

bool number_read_float(const char *text, size_t length, unsigned bits, double *value) {
    return charconv_read(text, length, bits == 32, value);
}

bool number_read_decimal(const char *text, size_t length, Int128 *unscaled, unsigned *scale) {
    bool is_negative = length > 0 && text[0] == '-';
    size_t point = length, digits = 0, significant = 0;
    Int128 sum = 0;
    for (size_t i = is_negative; i < length; i++) {
        unsigned digit = (unsigned)(uint8_t)text[i] - '0';
        if (text[i] == '.' && point == length) {
            point = i;
            continue;
        }
        significant += sum != 0 || digit != 0;
        if (digit > 9 || significant > DECIMAL_DIGITS_MAX)
            return false;
        sum = sum * 10 + digit;
        digits++;
    }
    *unscaled = is_negative ? -sum : sum;
    *scale = point == length ? 0 : (unsigned)(length - point - 1);
    return digits > 0;
}
