/* Converts the dates and timestamps that came in PostgreSQL's binary format. */
#include "driver/postgres/binary_format.h"

#include "data/temporal.h"

#define EPOCH_DAYS INT64_C(10957) /* PostgreSQL counts from 2000 */
#define MICROSECONDS_PER_DAY (INT64_C(1000000) * SECONDS_PER_DAY)

static const PostgresType binary_format_types[] = {
    {.kind = TYPE_FLOAT, .bits = 32, .is_binary = true},
    {.kind = TYPE_FLOAT, .bits = 64, .is_binary = true},
    {.kind = TYPE_DATE, .bits = 32, .is_binary = true},
    {.kind = TYPE_TIMESTAMP, .bits = 64, .is_binary = true},
    {.kind = TYPE_INSTANT, .bits = 64, .is_binary = true},
};

const PostgresType *binary_format_type(TypeKind kind, unsigned bits) {
    for (size_t i = 0; i < G_N_ELEMENTS(binary_format_types); i++)
        if (binary_format_types[i].kind == kind &&
            (kind != TYPE_FLOAT || binary_format_types[i].bits == bits))
            return &binary_format_types[i];
    return NULL;
}

/* Spells an infinity, or a value outside the years 1 to 9999, as the server would. The year before 1 is
 * 1 BC. */
static char *spell(TypeKind kind, int64_t value) {
    bool is_date = kind == TYPE_DATE;
    if (value == (is_date ? INT32_MAX : INT64_MAX) || value == (is_date ? INT32_MIN : INT64_MIN))
        return g_strdup(value < 0 ? "-infinity" : "infinity");
    int64_t unit = is_date ? 1 : MICROSECONDS_PER_DAY, clock = (value % unit + unit) % unit;
    char date[TEMPORAL_TEXT_MAX], time[TEMPORAL_TEXT_MAX] = " ", *month_and_day;
    *temporal_write_date(date, value / unit - (value % unit < 0) + EPOCH_DAYS) = '\0';
    *temporal_write_time(time + 1, clock, MICROSECOND_DIGITS) = '\0';
    gint64 year = g_ascii_strtoll(date, &month_and_day, 10);
    return g_strdup_printf("%04" G_GINT64_FORMAT "%s%s%s%s", year > 0 ? year : 1 - year, month_and_day,
                           is_date ? "" : time, kind == TYPE_INSTANT ? "+00" : "", year > 0 ? "" : " BC");
}

static void finish_column(Batch *batch, Column *column, TypeKind kind) {
    int64_t unit = kind == TYPE_DATE ? 1 : MICROSECONDS_PER_DAY, epoch = EPOCH_DAYS * unit;
    int64_t first = temporal_days(1, 1, 1) * unit - epoch, end = temporal_days(10000, 1, 1) * unit - epoch;
    for (size_t row = 0, rows = batch->rows; row < rows; row++) {
        if (column->tags[row] != CELL_INTEGER)
            continue;
        int64_t value = column->cells[row].integer;
        if (G_LIKELY(value >= first && value < end)) {
            column->cells[row].integer = value + epoch;
        } else {
            g_autofree char *text = spell(kind, value);
            batch_set_copy(batch, column, row, CELL_TEXT, text, strlen(text));
        }
    }
}

void binary_format_finish(Batch *batch, const PostgresType *const *types) {
    for (size_t i = 0; i < batch->schema->count; i++)
        if (types[i]->is_binary && types[i]->kind != TYPE_FLOAT)
            finish_column(batch, &batch->columns[i], types[i]->kind);
}
