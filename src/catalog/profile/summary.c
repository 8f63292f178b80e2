/* Spells the values of a column's summary, and chooses the common ones to list. */
#include "catalog/profile/summary.h"

#include "base/json_text.h"
#include "data/value.h"

#define COMMON_VALUES 5  /* unless there are so few distinct values that all are listed */
#define LONGEST_VALUE 80 /* characters */

void summary_clear(ColumnSummary *summary) {
    g_free(summary->least);
    g_free(summary->greatest);
    g_free(summary->common);
    g_free(summary->failure);
}

static size_t shown_length(const char *text, size_t length) {
    const char *end = text;
    for (size_t count = 0; end < text + length && count < LONGEST_VALUE; count++)
        end = g_utf8_next_char(end);
    return MIN((size_t)(end - text), length);
}

char *summary_spell_text(const char *text, size_t length, bool is_string) {
    bool is_cut = shown_length(text, length) < length;
    if (!is_cut && !is_string)
        return g_strndup(text, length);
    g_auto(Buffer) shown = {0};
    g_auto(Buffer) json = {0};
    buffer_append(&shown, text, shown_length(text, length));
    buffer_append_string(&shown, is_cut ? "…" : "");
    json_text_append_string(&json, buffer_string(&shown), shown.length);
    return g_strdup(buffer_string(&json));
}

bool summary_is_binary(const Field *field) {
    return field->kind == TYPE_LIST ? summary_is_binary(field->children) : field->kind == TYPE_BYTES;
}

char *summary_spell_cell(const Batch *batch, size_t column, size_t row) {
    const Column *cells = &batch->columns[column];
    bool is_binary = cells->tags[row] == CELL_BYTES || summary_is_binary(cells->field);
    return is_binary ? NULL : summary_spell_value(batch, cells, row);
}

char *summary_spell_value(const Batch *batch, const Column *cells, size_t row) {
    g_auto(Buffer) text = {0};
    value_append_text(&text, batch, cells, row);
    if (shown_length(buffer_string(&text), text.length) < text.length)
        return summary_spell_text(text.data, text.length, true);
    text.length = 0;
    value_append_json(&text, batch, cells, row);
    return g_strdup(buffer_string(&text));
}

unsigned summary_common_wanted(const ColumnSummary *summary) {
    if (!summary->distinct || summary->distinct == summary->values)
        return 0;
    return summary->distinct <= SUMMARY_MOST_COMMON ? SUMMARY_MOST_COMMON : COMMON_VALUES;
}

bool summary_would_list(const ColumnSummary *summary, uint64_t count) {
    return count > 1 || summary->distinct <= SUMMARY_MOST_COMMON;
}

void summary_add_common(ColumnSummary *summary, const char *json, uint64_t count) {
    if (!summary_would_list(summary, count))
        return;
    g_autofree char *earlier = summary->common;
    if (earlier)
        earlier[strlen(earlier) - 1] = ',';
    summary->common = g_strdup_printf("%s[%s,%" G_GUINT64_FORMAT "]]", earlier ? earlier : "[", json, count);
}
