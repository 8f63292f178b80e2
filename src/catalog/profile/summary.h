/* Holds what profile_table says of one column, whether the engine or rowtap did the counting. */
#pragma once

#include "data/batch.h"

/* Values are JSON text, with long ones shortened. */
typedef struct {
    uint64_t nulls, values, distinct;
    char *least, *greatest; /* NULL without an order, or without values */
    char *common;           /* `[[value,count],…]`; NULL if no value repeats */
    char *failure;          /* why nothing is known of the column */
} ColumnSummary;

void summary_clear(ColumnSummary *summary);

/* Whether the type is bytes or an array of them. Their range and common values would tell a
 * reader nothing. */
bool summary_is_binary(const Field *field);

/* A cell as a summary shows it, or NULL if it is binary. */
char *summary_spell_cell(const Batch *batch, size_t column, size_t row);

/* The same, with binary cells in hexadecimal. */
char *summary_spell_value(const Batch *batch, const Column *cells, size_t row);

/* The same for a value's text, given whether JSON has it as a string. */
char *summary_spell_text(const char *text, size_t length, bool is_string);

#define SUMMARY_MOST_COMMON 12

/* How many common values to list, at most SUMMARY_MOST_COMMON. The counts must be set. */
unsigned summary_common_wanted(const ColumnSummary *summary);

/* False if a value of that count is too rare to be of interest. */
bool summary_would_list(const ColumnSummary *summary, uint64_t count);

/* Lists the next most common value, unless it is too rare. */
void summary_add_common(ColumnSummary *summary, const char *json, uint64_t count);
