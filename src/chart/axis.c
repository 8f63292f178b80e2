/* Reads values as numbers or times. It goes by their text, since not every engine has a type for dates. */
#include "chart/axis.h"

#include "data/temporal.h"
#include "data/value.h"

#include <math.h>

#define MIDNIGHT "0000-00-00 00:00:00"
#define DATE_LENGTH strlen("0000-00-00")
#define MINUTE_LENGTH strlen("0000-00-00 00:00")
#define FARTHEST 1e300 /* leaves room to work out an axis around it */

void axis_clear(Axis *axis) {
    buffer_clear(&axis->least.text);
    buffer_clear(&axis->most.text);
}

/* Also takes ISO 8601's `T` and `Z`, and a time without seconds. */
static bool read_time(Axis *axis, const Buffer *text, double *position) {
    char plain[TEMPORAL_TEXT_MAX + sizeof "+00:00"] = MIDNIGHT;
    if (text->length > TEMPORAL_TEXT_MAX || memchr(text->data, '\0', text->length) ||
        (text->length < strlen(MIDNIGHT) && text->length != DATE_LENGTH && text->length != MINUTE_LENGTH))
        return false;
    memcpy(plain, text->data, text->length);
    if (plain[DATE_LENGTH] == 'T')
        plain[DATE_LENGTH] = ' ';
    if (g_str_has_suffix(plain, "Z"))
        memcpy(strrchr(plain, 'Z'), "+00:00", sizeof "+00:00");
    const char *offset = strpbrk(plain + strlen(MIDNIGHT), "+-");
    Moment local, utc;
    if (!temporal_read_timestamp(plain, offset ? (size_t)(offset - plain) : strlen(plain), &local))
        return false;
    utc = local;
    if (offset && !temporal_read_instant(plain, strlen(plain), &utc))
        return false;
    if (!axis->placed)
        axis->offset_seconds = local.seconds - utc.seconds;
    axis->has_offset |= offset != NULL;
    axis->has_several_offsets |= axis->offset_seconds != local.seconds - utc.seconds;
    *position = (double)utc.seconds * 1e3 + utc.nanoseconds / 1e6;
    return true;
}

static AxisScale read_position(Axis *axis, const Column *column, size_t row, const Buffer *text,
                               double *position) {
    TypeKind kind = column->field->kind;
    bool is_number = value_is_number(column, row);
    double number = NAN;
    if ((is_number || axis->reads_text_as_number) &&
        number_read_float(text->data, text->length, 64, &number)) {
        *position = fabs(number) <= FARTHEST ? number : NAN;
        return SCALE_NUMBER;
    }
    if (is_number)
        return SCALE_NUMBER;
    bool is_time = read_time(axis, text, position);
    return is_time || kind == TYPE_DATE || kind == TYPE_TIMESTAMP || kind == TYPE_INSTANT ? SCALE_TIME
                                                                                          : SCALE_CATEGORY;
}

/* Long numbers that differ can share a position, and then their digits decide. */
static int compare_to_bound(double position, Buffer *text, AxisBound *bound) {
    if (position != bound->position)
        return position < bound->position ? -1 : 1;
    const char *one = buffer_string(text), *other = buffer_string(&bound->text);
    int longer = (int)strcspn(one, ".") - (int)strcspn(other, ".");
    int order = longer ? longer : strcmp(one, other);
    return *one == '-' ? -order : order;
}

static void set_bound(AxisBound *bound, double position, const Buffer *text) {
    bound->position = position;
    bound->text.length = 0;
    buffer_append(&bound->text, text->data, text->length);
}

double axis_place(Axis *axis, const Batch *batch, size_t row, Buffer *text) {
    const Column *column = &batch->columns[axis->column];
    double position = NAN;
    text->length = 0;
    value_append_text(text, batch, column, row);
    buffer_string(text);
    if (column->tags[row] != CELL_NULL)
        axis->scales_seen |= 1U << read_position(axis, column, row, text, &position);
    if (isnan(position))
        return position;
    if (!axis->placed || compare_to_bound(position, text, &axis->least) < 0)
        set_bound(&axis->least, position, text);
    if (!axis->placed || compare_to_bound(position, text, &axis->most) > 0)
        set_bound(&axis->most, position, text);
    axis->placed++;
    return position;
}

AxisScale axis_scale(const Axis *axis) {
    if (axis->scales_seen == 1U << SCALE_NUMBER)
        return SCALE_NUMBER;
    return axis->scales_seen == 1U << SCALE_TIME ? SCALE_TIME : SCALE_CATEGORY;
}

json_t *axis_range(const Axis *axis) {
    if (!axis->placed || axis_scale(axis) == SCALE_CATEGORY)
        return NULL;
    return json_pack("[s% s%]", axis->least.text.data, axis->least.text.length, axis->most.text.data,
                     axis->most.text.length);
}

double axis_time_shift(const Axis *axis) {
    return axis->has_several_offsets ? 0 : (double)axis->offset_seconds * 1e3;
}

json_t *axis_zone(const Axis *axis) {
    char offset[TEMPORAL_TEXT_MAX] = "";
    if (axis_time_shift(axis) != 0)
        *temporal_write_offset(offset, (int32_t)axis->offset_seconds) = '\0';
    return axis->has_offset ? json_sprintf("UTC%s", offset) : NULL;
}
