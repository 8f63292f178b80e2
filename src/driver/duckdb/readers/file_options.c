/* Options say how a file is laid out. None chooses a type, as DuckDB would round the values to fit it. */
#include "driver/duckdb/readers/file_options.h"

#include "sql/lex/words.h"

static const char *const known[] = {"delim",       "quote",
                                    "escape",      "comment",
                                    "header",      "skip",
                                    "encoding",    "decimal_separator",
                                    "dateformat",  "nullstr",
                                    "all_varchar", "null_padding",
                                    "strict_mode", "ignore_errors",
                                    "filename",    "hive_partitioning",
                                    "sheet",       "keep_empty_rows",
                                    NULL};

GHashTable *file_options_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
}

static void copy_option(void *name, void *value, void *copy) {
    g_hash_table_insert(copy, name, g_strdup(value));
}

GHashTable *file_options_copy(GHashTable *options) {
    GHashTable *copy = file_options_new();
    g_hash_table_foreach(options, copy_option, copy);
    return copy;
}

const char *file_option_name(const char *spelling, GError **error) {
    if (words_contain("sep delimiter separator", spelling))
        return "delim";
    if (words_contain("auto_detect sample_size union_by_name format", spelling))
        return "needless";
    for (const char *const *name = known; *name; name++)
        if (g_str_equal(*name, spelling))
            return *name;
    g_autofree char *list = g_strjoinv(", ", (GStrv)known);
    g_set_error(
        error, ROWTAP_ERROR, ERROR_INVALID,
        "A reader has no option `%s` here. It takes: %s. To name a column or choose its type, use AS and "
        "CAST in the query.",
        spelling, list);
    return NULL;
}

bool file_option_flag(GHashTable *options, const char *name, bool fallback) {
    const char *value = file_option(options, name);
    return value ? g_ascii_strcasecmp(value, "false") != 0 && !g_str_equal(value, "0") : fallback;
}
