/* The options that a query may give a reader, as in read_csv('a.csv', delim = ';'). */
#pragma once

#include "base/error.h"

/* Maps a name from file_option_name to its value as text, which the table owns. */
GHashTable *file_options_new(void);
GHashTable *file_options_copy(GHashTable *options);

/* The constant name of an option that a query spells so. */
const char *file_option_name(const char *spelling, GError **error);

static inline const char *file_option(GHashTable *options, const char *name) {
    return g_hash_table_lookup(options, name);
}

bool file_option_flag(GHashTable *options, const char *name, bool fallback);
