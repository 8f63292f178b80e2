/* Orders a column's values, to find the least, the greatest and the most common. */
#include "catalog/profile/ranking.h"

#include "data/value.h"

#include <math.h>

typedef struct {
    const ValueGroup *group; /* NULL for none */
    const char *text;        /* unless it is a number */
    double number;           /* of a float */
} RankedValue;

static RankedValue ranked_value(const Ranking *ranking, const ValueGroups *groups, const ValueGroup *group) {
    RankedValue value = {.group = group};
    value.text = value_group_is_number(group) ? NULL : value_group_text(groups, group);
    if (ranking->kind == TYPE_FLOAT)
        value.number = value.text                ? g_ascii_strtod(value.text, NULL)
                       : group->tag == CELL_REAL ? group->cell.real
                                                 : (double)group->cell.integer;
    return value;
}

/* Exact for any number of digits. */
static int compare_decimals(const char *left, const char *right) {
    if ((*left == '-') != (*right == '-'))
        return *left == '-' ? -1 : 1;
    size_t i = 0;
    while (left[i] && left[i] != '.' && right[i] && right[i] != '.')
        i++;
    int order = (left[i] && left[i] != '.') - (right[i] && right[i] != '.') ?: strcmp(left, right);
    return *left == '-' ? -order : order;
}

/* A number is spelled into `room`. */
static const char *text_of(const Field *field, const RankedValue *value, char *room, size_t *length) {
    Cell cell = value->group->cell;
    if (value->text) {
        *length = cell.span.length;
        return value->text;
    }
    char *end = value->group->tag == CELL_REAL ? number_write_float(room, cell.real, field->bits)
                                               : value_write_integer(room, field, cell.integer);
    *end = '\0';
    *length = (size_t)(end - room);
    return room;
}

/* NaN comes before every number. Dates and times that came as text are in the order of that. */
static int compare_values(const Ranking *ranking, const RankedValue *left, const RankedValue *right) {
    if (ranking->kind == TYPE_FLOAT)
        return isnan(left->number) || isnan(right->number)
                   ? !isnan(left->number) - !isnan(right->number)
                   : (left->number > right->number) - (left->number < right->number);
    if (left->group->tag == CELL_INTEGER && right->group->tag == CELL_INTEGER) {
        int64_t flip = ranking->field->is_unsigned ? INT64_MIN : 0;
        int64_t one = left->group->cell.integer ^ flip, other = right->group->cell.integer ^ flip;
        return (one > other) - (one < other);
    }
    char rooms[2][VALUE_NUMBER_MAX + 1];
    size_t lengths[2];
    const char *one = text_of(ranking->field, left, rooms[0], &lengths[0]);
    const char *other = text_of(ranking->field, right, rooms[1], &lengths[1]);
    if (ranking->kind == TYPE_INTEGER || ranking->kind == TYPE_DECIMAL)
        return compare_decimals(one, other);
    return memcmp(one, other, MIN(lengths[0], lengths[1])) ?: (int)lengths[0] - (int)lengths[1];
}

static bool ranks_higher(const Ranking *ranking, const RankedValue *value, const RankedValue *other) {
    if (!other->group || value->group->count != other->group->count)
        return !other->group || value->group->count > other->group->count;
    return compare_values(ranking, value, other) < 0;
}

/* Types that rowtap knows only by their text, such as intervals, are not in the order of that text. */
static bool has_order(const Ranking *ranking) {
    return ranking->kind == TYPE_TEXT ? g_str_has_prefix(ranking->field->type_name, "STRING")
                                      : ranking->field->child_count == 0;
}

static char *spell(const Ranking *ranking, const ValueGroups *groups, const RankedValue *value) {
    ValueGroup group = *value->group;
    if (group.tag == CELL_NESTED)
        return summary_spell_text(value->text, group.cell.span.length, false);
    Column column = {.field = ranking->field, .tags = &group.tag, .cells = &group.cell};
    return summary_spell_value(&(Batch){.bytes = groups->texts}, &column, 0);
}

static void find_range(const Ranking *ranking, const ValueGroups *groups, ColumnSummary *summary) {
    RankedValue least = ranked_value(ranking, groups, groups->groups), greatest = least;
    for (size_t i = 1; i < groups->count; i++) {
        RankedValue value = ranked_value(ranking, groups, &groups->groups[i]);
        if (compare_values(ranking, &value, &greatest) > 0)
            greatest = value;
        else if (compare_values(ranking, &value, &least) < 0)
            least = value;
    }
    summary->least = spell(ranking, groups, &least);
    summary->greatest = spell(ranking, groups, &greatest);
}

static void find_common(const Ranking *ranking, const ValueGroups *groups, ColumnSummary *summary) {
    unsigned wanted = summary_common_wanted(summary);
    RankedValue common[SUMMARY_MOST_COMMON] = {0};
    for (size_t i = 0; wanted && i < groups->count; i++) {
        if (!summary_would_list(summary, groups->groups[i].count))
            continue;
        RankedValue value = ranked_value(ranking, groups, &groups->groups[i]);
        for (size_t place = wanted; place-- > 0 && ranks_higher(ranking, &value, &common[place]);) {
            if (place + 1 < wanted)
                common[place + 1] = common[place];
            common[place] = value;
        }
    }
    for (unsigned i = 0; i < wanted && common[i].group; i++) {
        g_autofree char *json = spell(ranking, groups, &common[i]);
        summary_add_common(summary, json, common[i].group->count);
    }
}

void ranking_summarise(const Ranking *ranking, const ValueGroups *groups, ColumnSummary *summary) {
    *summary = (ColumnSummary){.distinct = groups->count};
    for (size_t i = 0; i < groups->count; i++)
        summary->values += groups->groups[i].count;
    summary->nulls = ranking->rows - summary->values;
    if (!groups->count || !ranking->has_values || summary_is_binary(ranking->field))
        return;
    if (ranking->has_range && has_order(ranking))
        find_range(ranking, groups, summary);
    find_common(ranking, groups, summary);
}
