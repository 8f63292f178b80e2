/* Turns a cell into text, as docs/values-and-formats.md spells it. Any thread may call these. */
#pragma once

#include "data/batch.h"
#include "data/number.h"

#define VALUE_NUMBER_MAX NUMBER_TEXT_MAX

/* The text of a CELL_INTEGER, which needs no quoting or escaping. Needs VALUE_NUMBER_MAX bytes of room, and
 * returns the end. */
char *value_write_integer(char *out, const Field *field, int64_t value);

static inline bool value_is_number(const Column *column, size_t index) {
    TypeKind kind = column->field->kind;
    CellTag tag = column->tags[index];
    return kind == TYPE_INTEGER || kind == TYPE_FLOAT || kind == TYPE_DECIMAL ||
           (kind == TYPE_ANY && (tag == CELL_INTEGER || tag == CELL_REAL));
}

/* As CSV shows it, before quoting: bytes and text that is not UTF-8 as `\x00ff`, nested values as JSON.
 * Appends nothing for NULL. */
void value_append_text(Buffer *out, const Batch *batch, const Column *column, size_t index);

void value_append_json(Buffer *out, const Batch *batch, const Column *column, size_t index);

/* A map whose keys repeat, or include NULL, cannot be an object: its JSON is an array of pairs. */
bool value_map_has_distinct_keys(const Batch *batch, const Column *column, size_t index);
