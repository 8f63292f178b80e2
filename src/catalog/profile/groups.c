/* Finds each value's group through a hash table with open addressing. */
#include "catalog/profile/groups.h"

#include "data/value.h"

#include <math.h>

#define FIRST_SLOTS 64
#define MULTIPLIER 0x9e3779b97f4a7c15U

typedef struct GroupSlot {
    uint32_t hash;
    uint32_t number; /* of its group, from 1; 0 in a free slot */
} GroupSlot;

void value_groups_clear(ValueGroups *groups) {
    g_free(groups->groups);
    g_free(groups->slots);
    buffer_clear(&groups->texts);
}

size_t value_groups_memory(const ValueGroups *groups) {
    return groups->texts.capacity + groups->slot_count * sizeof(GroupSlot) +
           groups->count * sizeof(ValueGroup);
}

static uint64_t mix(uint64_t word) {
    word *= MULTIPLIER;
    return word ^ word >> 32;
}

/* The text lies in a Buffer, which may be read a little past its end. */
static uint32_t hash_value(const ValueGroup *value, const char *text) {
    if (value_group_is_number(value))
        return (uint32_t)mix(mix((uint64_t)value->cell.integer));
    size_t length = value->cell.span.length;
    uint64_t hash = length;
    for (size_t done = 0; done < length; done += sizeof hash) {
        uint64_t word;
        memcpy(&word, text + done, sizeof word);
        hash = mix(hash ^ GUINT64_FROM_LE(word) << 8 * (sizeof word - MIN(length - done, sizeof word)));
    }
    return (uint32_t)mix(hash);
}

/* At most half of the slots are used. */
static void grow(ValueGroups *groups) {
    g_autofree GroupSlot *old = groups->slots;
    size_t old_count = groups->slot_count;
    groups->slot_count = MAX(2 * old_count, FIRST_SLOTS);
    groups->slots = g_new0(GroupSlot, groups->slot_count);
    groups->groups = g_renew(ValueGroup, groups->groups, groups->slot_count / 2);
    for (size_t i = 0; old && i < old_count; i++) {
        size_t place = old[i].hash;
        while (old[i].number && groups->slots[place & (groups->slot_count - 1)].number)
            place++;
        if (old[i].number)
            groups->slots[place & (groups->slot_count - 1)] = old[i];
    }
}

static bool is_same(const ValueGroups *groups, const ValueGroup *group, const ValueGroup *value,
                    const char *text) {
    if (group->tag != value->tag)
        return false;
    if (value_group_is_number(value))
        return group->cell.integer == value->cell.integer;
    return group->cell.span.length == value->cell.span.length &&
           memcmp(value_group_text(groups, group), text, value->cell.span.length) == 0;
}

static void keep_text(ValueGroups *groups, Cell *cell, const char *text) {
    cell->span.start = (uint32_t)groups->texts.length;
    buffer_append(&groups->texts, text, cell->span.length);
    buffer_append_byte(&groups->texts, '\0');
}

/* Gives the index of the value's group. */
static inline size_t add_value(ValueGroups *groups, ValueGroup value, const char *text, uint32_t hash) {
    if (!groups->slots || groups->count >= groups->slot_count / 2)
        grow(groups);
    for (size_t place = hash;; place++) {
        GroupSlot *slot = &groups->slots[place & (groups->slot_count - 1)];
        if (!slot->number) {
            if (!value_group_is_number(&value))
                keep_text(groups, &value.cell, text);
            groups->groups[groups->count] = value;
            *slot = (GroupSlot){hash, (uint32_t)++groups->count};
            return slot->number - 1;
        }
        if (slot->hash == hash && is_same(groups, &groups->groups[slot->number - 1], &value, text)) {
            groups->groups[slot->number - 1].count += value.count;
            return slot->number - 1;
        }
    }
}

/* The two zeros are equal, and so are all that are not a number. */
static ValueGroup value_at(const Column *column, size_t row) {
    ValueGroup value = {.cell = column->cells[row], .count = 1, .tag = column->tags[row]};
    if (value.tag == CELL_REAL && (value.cell.real == 0 || isnan(value.cell.real)))
        value.cell.real = value.cell.real == 0 ? 0 : NAN;
    return value;
}

static void add_nested(ValueGroups *groups, const Batch *batch, const Column *column, size_t row) {
    g_auto(Buffer) json = {0};
    value_append_json(&json, batch, column, row);
    ValueGroup value = {.cell.span.length = (uint32_t)json.length, .count = 1, .tag = CELL_NESTED};
    add_value(groups, value, json.data, hash_value(&value, json.data));
}

static const char *text_in(const Batch *batch, const ValueGroup *value) {
    return value_group_is_number(value) ? "" : batch_span_data(batch, value->cell);
}

/* Several cells are hashed before any is looked up, so that the waits for their slots overlap. */
void value_groups_add_column(ValueGroups *groups, const Batch *batch, const Column *column, size_t rows) {
    struct {
        ValueGroup value;
        uint32_t hash;
    } next[32];
    for (size_t row = 0; row < rows;) {
        size_t count = 0;
        for (; row < rows && count < G_N_ELEMENTS(next); row++) {
            if (column->tags[row] == CELL_NESTED || column->tags[row] == CELL_SUBARRAY) {
                add_nested(groups, batch, column, row);
            } else if (column->tags[row] != CELL_NULL) {
                ValueGroup *value = &next[count].value;
                *value = value_at(column, row);
                uint32_t hash = next[count++].hash = hash_value(value, text_in(batch, value));
                if (groups->slots)
                    __builtin_prefetch(&groups->slots[hash & (groups->slot_count - 1)]);
            }
        }
        for (size_t i = 0; i < count; i++)
            add_value(groups, next[i].value, text_in(batch, &next[i].value), next[i].hash);
    }
}

ValueGroups value_groups_fold(const ValueGroups *groups) {
    g_auto(ValueGroups) keys = {0};
    g_auto(Buffer) key = {0};
    ValueGroups merged = {.groups = g_new(ValueGroup, groups->count)};
    for (size_t i = 0; i < groups->count; i++) {
        ValueGroup value = groups->groups[i];
        const char *text = value_group_text(groups, &value);
        while (value.cell.span.length && text[value.cell.span.length - 1] == ' ')
            value.cell.span.length--;
        char *lower = buffer_reserve(&key, value.cell.span.length + 1);
        for (size_t k = 0; k < value.cell.span.length; k++)
            lower[k] = (char)(text[k] >= 'A' && text[k] <= 'Z' ? text[k] + ('a' - 'A') : text[k]);
        size_t index = add_value(&keys, value, lower, hash_value(&value, lower));
        if (index == merged.count) {
            merged.groups[merged.count++] = groups->groups[i];
            keep_text(&merged, &merged.groups[index].cell, text);
        }
        merged.groups[index].count = keys.groups[index].count;
    }
    return merged;
}
