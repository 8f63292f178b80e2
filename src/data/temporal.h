/* Converts dates and times to and from text, as docs/values-and-formats.md spells them, in the proleptic
 * Gregorian calendar. A function that writes needs TEMPORAL_TEXT_MAX bytes of room, adds no NUL, and returns
 * the end. A tick is 10^-scale seconds, and `scale` is at most 9. */
#pragma once

#include "data/zone.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define TEMPORAL_TEXT_MAX 64
#define MICROSECOND_DIGITS 6

/* Days since 1970 of a date that is known to exist. */
int64_t temporal_days(int year, int month, int day);

/* Whether the date exists and lies in the years 1 to 9999, which have a plain spelling. */
bool temporal_is_date(int year, int month, int day);

char *temporal_write_date(char *out, int64_t days);
char *temporal_write_time(char *out, int64_t ticks, unsigned scale);
char *temporal_write_timestamp(char *out, int64_t ticks, unsigned scale);

/* `+09:00`, with seconds only if it has them. */
char *temporal_write_offset(char *out, int32_t seconds_east);

/* The local time in `zone` (NULL is UTC), with its offset. */
char *temporal_write_instant(char *out, int64_t ticks, unsigned scale, Zone *zone);

/* The length of a time or timestamp without the trailing zeros of its fraction, or its bare point. */
size_t temporal_trim_fraction(const char *text, size_t length);

typedef struct {
    int64_t seconds; /* since 1970, or since midnight for a time */
    uint32_t nanoseconds;
} Moment;

/* Readers take exactly the plain spellings, and fail on all else: `infinity`, `0000-00-00`, a BC date,
 * `24:00:00`, a fraction finer than nanoseconds. */
bool temporal_read_date(const char *text, size_t length, int64_t *days);
bool temporal_read_time(const char *text, size_t length, Moment *moment);
bool temporal_read_timestamp(const char *text, size_t length, Moment *moment);
bool temporal_read_instant(const char *text, size_t length, Moment *utc);

/* Fails if the ticks would overflow or drop digits. */
bool temporal_to_ticks(Moment moment, unsigned scale, int64_t *ticks);
