/* What the values of a table, a column or a part of a JSON column look like. A table is an object whose
 * members are its columns. */
#pragma once

#include "driver/duckdb/readers/file_options.h"
#include "driver/duckdb/readers/typing.h"

typedef struct Outline {
    char *name;
    char *declared; /* its type, in a file that has types */
    Guess scalars;
    uint64_t objects, arrays;
    uint64_t mentions; /* how many of its parent's objects have it */
    GPtrArray *members;
    GHashTable *index;
    struct Outline *element;
    bool is_irregular;                               /* it can only be JSON */
    bool is_map;                                     /* it is known to be one */
    bool has_commas_between, has_semicolons_between; /* of a table: what separates its fields */
} Outline;

Outline *outline_new(const char *name);
void outline_free(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

Outline *outline_find_member(const Outline *outline, const char *name);

/* These add the part if it is new. */
Outline *outline_member(Outline *outline, const char *text, size_t length);
Outline *outline_element(Outline *outline);

/* The columns of a grid are matched in any letter case, as SQL matches them. */
void outline_merge(Outline *into, const Outline *from);

/* For a format whose numbers always have a decimal point. */
void outline_rule_out_commas(Outline *outline);

TextHabits outline_habits(const Outline *table, GHashTable *options);
Typing outline_typing(const Outline *column, const TextHabits *habits);

/* The type of a JSON value, or else the one in which DuckDB reads it unchanged. */
char *outline_type(const Outline *outline, bool is_for_reading);
