/* Each test takes only spellings that DuckDB's cast reads as the same value. It runs for every cell, so a
 * column is tested only for the types that it may still have. */
#include "driver/duckdb/readers/guess.h"

#include "data/number.h"
#include "data/temporal.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define LONGEST_VALUE 60
#define LONGEST_DOUBLE_DIGITS 17
#define VALUES_COMPARED 1000 /* after these, a column that is text is no longer looked at */
#define DATE_LENGTH 10
#define FIRST_NANOSECOND_YEAR "1678"
#define LAST_NANOSECOND_YEAR "2261"

/* The tests take text that ends in NUL. */

static size_t count_digits(const char *text) {
    size_t count = 0;
    while ((unsigned)(text[count] - '0') <= 9)
        count++;
    return count;
}

/* Copies the digits before any exponent, without the zeros at either end. Gives their count. */
static size_t significant_digits(const char *text, size_t length, char *digits, size_t room) {
    size_t count = 0, significant = 0;
    for (const char *end = text + length; text < end && *text != 'e' && *text != 'E'; text++) {
        if (!g_ascii_isdigit(*text) || (count == 0 && *text == '0'))
            continue;
        if (count < room)
            digits[count] = *text;
        count++;
        significant = *text == '0' ? significant : count;
    }
    return significant;
}

bool guess_exceeds_double(const char *text, size_t length) {
    char written[LONGEST_DOUBLE_DIGITS], held[LONGEST_DOUBLE_DIGITS], spelled[NUMBER_TEXT_MAX];
    size_t count = significant_digits(text, length, written, sizeof written);
    bool has_exponent = memchr(text, 'e', length) || memchr(text, 'E', length);
    if (count == 0 || (count <= DBL_DIG && !has_exponent && length < DBL_MAX_10_EXP))
        return false;
    double value;
    if (count > LONGEST_DOUBLE_DIGITS || !number_read_float(text, length, 64, &value))
        return true;
    if (has_exponent && isnormal(value)) /* it was a double, though not always in its shortest spelling */
        return false;
    size_t spelled_length = (size_t)(number_write_float(spelled, value, 64) - spelled);
    return significant_digits(spelled, spelled_length, held, sizeof held) != count ||
           memcmp(written, held, count) != 0;
}

static void add_extent(NumberGuess *number, const char *text, size_t length, char mark, size_t whole,
                       size_t places) {
    number->whole_digits = MAX(number->whole_digits, (unsigned)whole);
    number->places |= UINT64_C(1) << places;
    if (whole + places <= DBL_DIG && !number->needs_double)
        return;
    char plain[LONGEST_VALUE];
    size_t kept = 0;
    for (size_t i = 0; i < length; i++)
        if (text[i] == mark || (text[i] != '.' && text[i] != ','))
            plain[kept++] = text[i] == mark ? (char)'.' : text[i];
    number->exceeds_double = number->exceeds_double || guess_exceeds_double(plain, kept);
    number->exceeds_64_bits |= places == 0 && !number_read_integer(plain, kept, &(int64_t){0});
}

/* `group` stands between thousands, or is NUL if nothing may. */
static bool add_number(NumberGuess *number, const char *text, size_t length, char mark, char group) {
    const char *at = text + (*text == '-'), *first = at;
    if (g_ascii_isalpha(*at)) {
        bool is_special = g_str_equal(at, "Infinity") || g_str_equal(at, "inf") || g_str_equal(text, "NaN");
        number->needs_double |= is_special;
        return is_special;
    }
    size_t whole = count_digits(at);
    bool may_group = group && whole >= 1 && whole <= 3 && *first != '0';
    for (at += whole; may_group && *at == group && count_digits(at + 1) == 3; at += 4) {
        whole += 3;
        number->has_groups = true;
    }
    size_t places = *at == mark ? count_digits(at + 1) : 0;
    at += places ? places + 1 : 0;
    if (whole + places == 0 || (*first == '0' && whole > 1))
        return false;
    /* `1E5` is as likely a code. */
    if ((*at == 'e' || *at == 'E') && (places || at[1] == '+' || at[1] == '-')) {
        at += 1 + (at[1] == '+' || at[1] == '-');
        if (!count_digits(at))
            return false;
        at += count_digits(at);
        number->needs_double = true;
    }
    if (*at)
        return false;
    add_extent(number, text, length, mark, *first == '0' ? 0 : whole, places);
    return true;
}

/* `04:05:06.5`. Gives what follows it, or NULL. */
static const char *skip_time(const char *text, unsigned *seen) {
    size_t length = strspn(text, "0123456789:.");
    Moment moment;
    if (!temporal_read_time(text, length, &moment))
        return NULL;
    *seen |= moment.nanoseconds % 1000 ? SEEN_NANOSECONDS : 0;
    *seen |= text[length - 1] == '0' && memchr(text, '.', length) ? SEEN_OTHER_SPELLING : 0;
    return text + length;
}

static bool is_pair(const char *text, int limit) {
    return count_digits(text) == 2 && (text[0] - '0') * 10 + text[1] - '0' < limit;
}

/* `4:05` or `04:05:06`. */
static bool is_clock(const char *text) {
    size_t hours = count_digits(text);
    const char *rest = text + hours;
    return (hours == 1 || is_pair(text, 24)) && *rest == ':' && is_pair(rest + 1, 60) &&
           (!rest[3] || (rest[3] == ':' && is_pair(rest + 4, 60) && !rest[6]));
}

static bool is_offset(const char *text) {
    if (*text != '+' && *text != '-')
        return g_str_equal(text, "Z");
    size_t digits = count_digits(++text);
    if (digits == 4)
        return !text[4] && *text < '2' && is_pair(text + 2, 60);
    return digits == 2 && ((!text[2] && *text < '2') || is_clock(text));
}

static unsigned fit_iso(const char *text, size_t length, unsigned *seen) {
    if (length < DATE_LENGTH || !temporal_read_date(text, DATE_LENGTH, &(int64_t){0})) {
        const char *rest = length > 2 && text[2] == ':' ? skip_time(text, seen) : NULL;
        return rest && !*rest ? FITS_TIME : 0;
    }
    if (memcmp(text, FIRST_NANOSECOND_YEAR, 4) < 0 || memcmp(text, LAST_NANOSECOND_YEAR, 4) > 0)
        *seen |= SEEN_FAR_YEAR;
    *seen |= length == DATE_LENGTH ? SEEN_DATE_ALONE : SEEN_CLOCK;
    if (length == DATE_LENGTH)
        return FITS_DATE;
    if (text[DATE_LENGTH] != ' ' && text[DATE_LENGTH] != 'T')
        return 0;
    const char *clock = text + DATE_LENGTH + 1, *rest = skip_time(clock, seen);
    *seen |= !rest || text[DATE_LENGTH] == 'T' ? SEEN_OTHER_SPELLING : 0;
    if (!rest)
        return is_clock(clock) ? FITS_DATE : 0;
    return !*rest ? FITS_DATE : is_offset(rest) ? FITS_INSTANT : 0;
}

/* Three numbers, of which the year has four digits. With dots, the month never comes first. */
static unsigned fit_local_date(const char *text, unsigned *seen) {
    int parts[3] = {0};
    size_t widths[3];
    char separator = text[count_digits(text)];
    if (separator != '/' && separator != '.' && separator != '-')
        return 0;
    for (size_t i = 0; i < 3; i++) {
        widths[i] = count_digits(text);
        if (widths[i] == 0 || widths[i] == 3 || widths[i] > 4 || (i < 2 && text[widths[i]] != separator))
            return 0;
        for (size_t digit = 0; digit < widths[i]; digit++)
            parts[i] = parts[i] * 10 + text[digit] - '0';
        text += widths[i] + (i < 2);
    }
    if (widths[1] == 4 || (widths[0] == 4) == (widths[2] == 4) ||
        (*text && (*text != ' ' || !is_clock(text + 1))))
        return 0;
    *seen |= *text ? SEEN_CLOCK : 0;
    if (widths[0] == 4) /* with dots, it is as likely a version */
        return separator != '.' && temporal_is_date(parts[0], parts[1], parts[2]) ? FITS_YEAR_FIRST : 0;
    if (parts[2] < 1700 || parts[2] > 2200)
        return 0;
    return (temporal_is_date(parts[2], parts[1], parts[0]) ? FITS_DAY_FIRST : 0) |
           (separator != '.' && temporal_is_date(parts[2], parts[0], parts[1]) ? FITS_MONTH_FIRST : 0);
}

/* Tests for the types in `wanted`. */
static unsigned fit(Guess *guess, const char *text, size_t length, unsigned wanted, bool is_string) {
    unsigned fits = 0;
    if ((wanted & FITS_POINT_NUMBER) && add_number(&guess->point, text, length, '.', is_string ? '\0' : ','))
        fits |= FITS_POINT_NUMBER;
    if ((wanted & FITS_COMMA_NUMBER) && !is_string && add_number(&guess->comma, text, length, ',', '.'))
        fits |= FITS_COMMA_NUMBER;
    if (fits)
        return fits;
    if (!g_ascii_isdigit(*text))
        return !g_ascii_strcasecmp(text, "true") || !g_ascii_strcasecmp(text, "false") ? FITS_BOOLEAN : 0;
    if (wanted & (FITS_DATE | FITS_INSTANT | FITS_TIME))
        fits = fit_iso(text, length, &guess->seen);
    return fits ? fits : fit_local_date(text, &guess->seen);
}

static bool looks_like_number(const char *text) {
    text += *text == '-';
    return strpbrk(text, G_CSET_DIGITS) && !text[strspn(text, G_CSET_DIGITS ".,'/ %()$€£¥\u00A0\u202F")];
}

static void keep_sample(char *sample, const char *text, size_t length) {
    const char *end = NULL;
    g_utf8_validate_len(text, MIN(length, GUESS_SAMPLE_BYTES), &end);
    memcpy(sample, text, (size_t)(end - text));
    sample[end - text] = '\0';
}

static void trim(const char **text, size_t *length) {
    for (; *length && **text == ' '; --*length)
        ++*text;
    while (*length && (*text)[*length - 1] == ' ')
        --*length;
}

void guess_add(Guess *guess, const char *text, size_t length, bool is_string) {
    guess->seen |= length ? 0 : SEEN_EMPTY_STRING;
    if (guess->misfits == FITS_ALL && guess->values >= VALUES_COMPARED)
        return;
    size_t whole_length = length;
    if (!is_string)
        trim(&text, &length);
    guess->seen |= length < whole_length ? SEEN_SPACES : 0;
    if (length == 0 && !is_string)
        return;
    guess->seen |= is_string ? SEEN_STRING : SEEN_BARE;
    if (guess->values++ == 0)
        keep_sample(guess->first, text, length);
    char value[LONGEST_VALUE + 1] = "";
    if (length <= LONGEST_VALUE && !memchr(text, '\0', length)) {
        memcpy(value, text, length);
        value[length] = '\0';
    }
    unsigned left = FITS_ALL & ~guess->misfits;
    unsigned fits = fit(guess, value, *value ? length : 0, left ? left : FITS_ALL, is_string);
    guess->misfits |= FITS_ALL & ~fits;
    if (left && !(left & fits))
        keep_sample(guess->spoiler, text, length);
    if (!fits && (*value == '0' || *value == '+') && count_digits(value + 1) + 1 == length)
        guess->seen |= SEEN_CODE;
    guess->lookalikes += fits || looks_like_number(value);
}

unsigned guess_fits(const char *text, size_t length, bool is_string) {
    Guess guess = {0};
    guess_add(&guess, text, length, is_string);
    return guess.values ? FITS_ALL & ~guess.misfits : 0;
}

static void merge_numbers(NumberGuess *into, const NumberGuess *from) {
    into->places |= from->places;
    into->whole_digits = MAX(into->whole_digits, from->whole_digits);
    into->has_groups |= from->has_groups;
    into->needs_double |= from->needs_double;
    into->exceeds_double |= from->exceeds_double;
    into->exceeds_64_bits |= from->exceeds_64_bits;
}

void guess_merge(Guess *into, const Guess *from) {
    if (!into->values)
        memcpy(into->first, from->first, sizeof into->first);
    if (into->misfits != FITS_ALL && (into->misfits | from->misfits) == FITS_ALL)
        memcpy(into->spoiler, from->misfits == FITS_ALL ? from->spoiler : from->first, sizeof into->spoiler);
    into->exported_as =
        !into->is_merged || g_strcmp0(into->exported_as, from->exported_as) == 0 ? from->exported_as : NULL;
    into->is_merged = true;
    into->misfits |= from->misfits;
    into->seen |= from->seen;
    into->values += from->values;
    into->lookalikes += from->lookalikes;
    merge_numbers(&into->point, &from->point);
    merge_numbers(&into->comma, &from->comma);
}
