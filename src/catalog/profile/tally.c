/* Groups each column's values as the batches arrive, and judges how far an engine would group them alike. */
#include "catalog/profile/tally.h"

#include "base/memory.h"
#include "catalog/profile/ranking.h"
#include "data/number.h"

#include <math.h>

#define MOST_TEXT_BYTES (32 * MEBIBYTE)
#define SHORT_VALUE_BYTES 80
#define TAG_BIT(tag) (1U << (tag))
#define NUMBER_TAGS (TAG_BIT(CELL_INTEGER) | TAG_BIT(CELL_REAL))

struct Tally {
    Schema *schema;
    Batch *batch;
    ValueGroups *columns;
    TallyLimits limits;
    uint64_t rows_given, long_bytes;
    size_t claimed;
    gint64 first_batch_time;
};

Tally *tally_new(const ResultStream *stream, TallyLimits limits) {
    Tally *tally = g_new(Tally, 1);
    *tally = (Tally){.schema = schema_copy(result_stream_schema(stream)), .limits = limits};
    tally->batch = batch_new(tally->schema, limits.rows + 1);
    tally->columns = g_new0(ValueGroups, tally->schema->count);
    return tally;
}

void tally_free(Tally *tally) {
    for (size_t i = 0; i < tally->schema->count; i++)
        value_groups_clear(&tally->columns[i]);
    g_free(tally->columns);
    batch_free(tally->batch);
    schema_free(tally->schema);
    memory_release(tally->claimed);
    g_free(tally);
}

const Schema *tally_schema(const Tally *tally) {
    return tally->schema;
}

static bool claim_growth(Tally *tally, GError **error) {
    size_t size = 0;
    for (size_t i = 0; i < tally->schema->count; i++)
        size += value_groups_memory(&tally->columns[i]);
    if (size > tally->claimed && !memory_claim(size - tally->claimed, error))
        return false;
    tally->claimed = MAX(size, tally->claimed);
    return true;
}

static size_t long_bytes_of(const Column *column, size_t row) {
    return column->tags[row] == CELL_TEXT
               ? MAX(column->cells[row].span.length, SHORT_VALUE_BYTES) - SHORT_VALUE_BYTES
               : 0;
}

/* Ends the tally with the row that passes the limit, so that its size does not depend on the batches'. */
static void weigh_rows(Tally *tally) {
    const Batch *batch = tally->batch;
    for (size_t row = 0; row < batch->rows && tally->rows_given + row < tally->limits.rows; row++) {
        for (size_t i = 0; i < tally->schema->count; i++)
            tally->long_bytes += long_bytes_of(&batch->columns[i], row);
        if (tally->long_bytes > tally->limits.long_bytes)
            tally->limits.rows = tally->rows_given + row + 1;
    }
}

Fetch tally_fetch(Tally *tally, ResultStream *stream, GError **error) {
    Batch *batch = tally->batch;
    Fetch fetch = result_stream_fetch(stream, batch, error);
    if (fetch == FETCH_FAILED)
        return fetch;
    tally->first_batch_time = tally->first_batch_time ?: g_get_monotonic_time();
    if (tally->limits.long_bytes)
        weigh_rows(tally);
    size_t rows = (size_t)MIN(batch->rows, tally->limits.rows - tally_rows(tally));
    tally->rows_given += batch->rows;
    for (size_t i = 0; i < tally->schema->count; i++)
        value_groups_add_column(&tally->columns[i], batch, &batch->columns[i], rows);
    return claim_growth(tally, error) ? fetch : FETCH_FAILED;
}

bool tally_is_spent(const Tally *tally) {
    size_t text_bytes = 0;
    for (size_t i = 0; i < tally->schema->count; i++)
        text_bytes += tally->columns[i].texts.length;
    return text_bytes > MOST_TEXT_BYTES || (double)(g_get_monotonic_time() - tally->first_batch_time) >
                                               tally->limits.seconds * G_USEC_PER_SEC;
}

bool tally_is_heavy(const Tally *tally) {
    return tally->long_bytes > tally->limits.long_bytes && tally->rows_given > tally->limits.rows;
}

uint64_t tally_rows(const Tally *tally) {
    return MIN(tally->rows_given, tally->limits.rows);
}

uint64_t tally_rows_given(const Tally *tally) {
    return tally->rows_given;
}

/* The TAG_BIT of each kind of cell that the column has had. */
static unsigned tags_of(const ValueGroups *column) {
    unsigned tags = 0;
    for (size_t i = 0; i < column->count; i++)
        tags |= TAG_BIT(column->groups[i].tag);
    return tags;
}

/* The kind whose order the column's values have. A loosely typed column goes by its cells, and a number too
 * long for a decimal is text in results. */
static TypeKind kind_of(const Field *field, unsigned tags) {
    if (field->kind != TYPE_ANY)
        return g_strcmp0(field->type_name, "BIGNUMERIC") == 0 ? TYPE_DECIMAL : field->kind;
    if (!(tags & ~NUMBER_TAGS))
        return tags & TAG_BIT(CELL_REAL) ? TYPE_FLOAT : TYPE_INTEGER;
    return tags == TAG_BIT(CELL_TEXT) ? TYPE_TEXT : TYPE_ANY;
}

/* A collation may ignore letter case, closing blanks, and anything about what is not plain ASCII. */
static void judge_texts(const ValueGroups *column, bool counts_closing_blanks, TallyTrust *trust) {
    bool has_variants = false;
    for (const ValueGroup *group = column->groups; group < column->groups + column->count; group++) {
        const char *text = value_group_text(column, group);
        size_t length = group->cell.span.length;
        for (size_t i = 0; i < length; i++) {
            trust->has_exact_groups &= text[i] >= ' ' && text[i] <= '~';
            has_variants |= text[i] >= 'A' && text[i] <= 'Z';
        }
        if (!trust->has_exact_groups)
            return;
        has_variants |= !counts_closing_blanks && length && text[length - 1] == ' ';
    }
    if (!has_variants)
        return;
    g_auto(ValueGroups) folded = value_groups_fold(column);
    trust->can_fold = folded.count < column->count;
    trust->has_exact_groups = !trust->can_fold;
}

/* Not NaN, infinity, a year beyond four digits or before the first, and the like. Instants are in the order
 * of their texts if they have one offset. */
static bool is_ordinary(TypeKind kind, const ValueGroups *column, const ValueGroup *group) {
    if (value_group_is_number(group))
        return group->tag == CELL_INTEGER || !isnan(group->cell.real);
    const size_t offset = strlen("+00:00"), length = group->cell.span.length;
    const char *text = value_group_text(column, group);
    if (!length || !g_ascii_isdigit(text[length - 1]))
        return false;
    if (kind != TYPE_DATE && kind != TYPE_TIMESTAMP && kind != TYPE_INSTANT)
        return true;
    if (length < strlen("2031-02-03") || !g_ascii_isdigit(text[0]) || text[4] != '-')
        return false;
    const ValueGroup *first = column->groups; /* which has been judged before any other */
    const char *zone = text + length - offset;
    return kind != TYPE_INSTANT ||
           ((*zone == '+' || *zone == '-') &&
            memcmp(zone, value_group_text(column, first) + first->cell.span.length - offset, offset) == 0);
}

static bool has_exact_order(TypeKind kind, const ValueGroups *column, unsigned tags) {
    bool is_exact = (kind == TYPE_INTEGER || kind == TYPE_DECIMAL || kind == TYPE_FLOAT ||
                     kind == TYPE_DATE || kind == TYPE_TIMESTAMP || kind == TYPE_INSTANT) &&
                    (tags == TAG_BIT(CELL_TEXT) || !(tags & ~NUMBER_TAGS));
    for (size_t i = 0; is_exact && i < column->count; i++)
        is_exact = is_ordinary(kind, column, &column->groups[i]);
    return is_exact || !column->count || kind == TYPE_BOOLEAN;
}

/* 1.0 equals 1, and past 2^53 a float cannot tell integers apart. */
static bool could_numbers_be_equal(const ValueGroups *column) {
    for (const ValueGroup *group = column->groups; group < column->groups + column->count; group++)
        if (group->tag == CELL_REAL
                ? group->cell.real == trunc(group->cell.real)
                : group->cell.integer > NUMBER_SAFE_INTEGER || group->cell.integer < -NUMBER_SAFE_INTEGER)
            return true;
    return false;
}

TallyTrust tally_trust(const Tally *tally, size_t index, bool counts_closing_blanks) {
    const ValueGroups *column = &tally->columns[index];
    const Field *field = &tally->schema->fields[index];
    unsigned tags = tags_of(column);
    TypeKind kind = kind_of(field, tags);
    TallyTrust trust = {.has_finer_groups = kind != TYPE_ANY && kind != TYPE_BYTES && !field->child_count &&
                                            !(tags & TAG_BIT(CELL_BYTES)),
                        .has_exact_order = has_exact_order(kind, column, tags)};
    for (size_t i = 0; i < column->count; i++)
        if (!value_group_is_number(&column->groups[i]))
            trust.longest = MAX(trust.longest, column->groups[i].cell.span.length);
    trust.has_exact_groups = trust.has_finer_groups && !(kind == TYPE_DECIMAL && !field->precision) &&
                             !(tags == NUMBER_TAGS && could_numbers_be_equal(column));
    if (trust.has_exact_groups && kind == TYPE_TEXT && tags == TAG_BIT(CELL_TEXT))
        judge_texts(column, counts_closing_blanks, &trust);
    return trust;
}

static Ranking ranking_of(const Tally *tally, size_t index, bool has_values, bool has_range) {
    const Field *field = &tally->schema->fields[index];
    return (Ranking){field, kind_of(field, tags_of(&tally->columns[index])), tally_rows(tally), has_values,
                     has_range};
}

void tally_summarise(const Tally *tally, size_t index, bool has_values, bool has_range,
                     ColumnSummary *summary) {
    Ranking ranking = ranking_of(tally, index, has_values, has_range);
    ranking_summarise(&ranking, &tally->columns[index], summary);
}

void tally_summarise_folded(const Tally *tally, size_t index, ColumnSummary *summary) {
    Ranking ranking = ranking_of(tally, index, true, false);
    g_auto(ValueGroups) folded = value_groups_fold(&tally->columns[index]);
    ranking_summarise(&ranking, &folded, summary);
}
