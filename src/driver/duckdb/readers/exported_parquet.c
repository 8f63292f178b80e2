/* DuckDB's casts round and truncate, so a column is first searched for values that one would change. */
#include "driver/duckdb/readers/exported_parquet.h"

#define MOST_DIGITS 38
#define CLOCK ":\\d\\d:\\d\\d(\\.\\d{1,6}0*)?"

/* DuckDB takes PostgreSQL's spelling, but no plus sign and not the standard's `1-2` or `3 04:05:06`. */
#define INTERVAL_BEFORE "regexp_replace(regexp_replace(replace("
#define INTERVAL_AFTER \
    ", '+', ''), '^(-?)(\\d+)-(\\d+)$', '\\1\\2 years \\1\\3 months'), '^(-?)(\\d+) (\\d+:)', '\\1\\2 days " \
    "\\1\\3')"

/* The first that fits is taken. MySQL's TIME can be a duration. */
static const struct {
    const char *engine_type, *type;
    const char *form; /* of the values that fit; NULL if all do */
    const char *before, *after;
} text_types[] = {
    {"uuid|uniqueidentifier", "UUID", NULL, "", ""},
    {"jsonb?", "JSON", "(?s).*", "", ""},
    {"time(\\(\\d+\\))? with time zone", "TIME WITH TIME ZONE", "\\d\\d" CLOCK "[-+][\\d:]+", "", ""},
    {"time", "TIME", "([01]\\d|2[0-3])" CLOCK, "", ""},
    {"time|interval.*", "INTERVAL", "(-?\\d+ (year|mon|month|day)s? ?)*(-?\\d+" CLOCK ")?", INTERVAL_BEFORE,
     INTERVAL_AFTER},
};

typedef struct {
    DuckSession *session;
    const char *path;
    const Field *field;
    const char *column; /* as SQL */
    bool has_type;      /* the engine had a type for it, whether or not that is restored */
    char *sql;          /* NULL if it stays text */
} Restoring;

/* `aggregate` is over the column `v`, which holds the values of `text`. */
static Rows *survey(const Restoring *restoring, const char *aggregate, const char *text, GError **error) {
    g_autofree char *sql = g_strdup_printf("SELECT %s FROM (SELECT %s AS v FROM read_parquet(%s, "
                                           "hive_partitioning = false)) WHERE v IS NOT NULL",
                                           aggregate, text, restoring->path);
    return duck_rows(restoring->session, sql, error);
}

static bool try_type(Restoring *restoring, const char *text, const char *type, const char *form,
                     GError **error) {
    restoring->has_type = true;
    if (form) {
        g_autofree char *check = g_strdup_printf(
            "count(*) = count(*) FILTER (regexp_full_match(v, '%s') AND TRY_CAST(v AS %s) IS NOT NULL)", form,
            type);
        g_autoptr(Rows) answer = survey(restoring, check, text, error);
        if (!answer || !rows_flag(answer, 0, 0))
            return answer != NULL;
    }
    restoring->sql = g_strdup_printf("CAST(%s AS %s)", text, type);
    return true;
}

/* Such as MySQL's sum of a BIGINT, which has 41. The scale gives way to the whole digits, if only
 * zeros go. */
static bool restore_decimal(Restoring *restoring, GError **error) {
    g_autoptr(Rows) answer =
        survey(restoring, "max(length(regexp_extract(v, '^-?0*(\\d*)', 1)))", restoring->column, error);
    if (!answer)
        return false;
    int64_t whole = g_ascii_strtoll(rows_text(answer, 0, 0) ?: "0", NULL, 10);
    int scale = (int)CLAMP(MOST_DIGITS - whole, 0, restoring->field->scale);
    g_autofree char *type = g_strdup_printf("DECIMAL(%d,%d)", MOST_DIGITS, scale);
    g_autofree char *form = g_strdup_printf("-?\\d+(\\.\\d{0,%d}0*)?", scale);
    return try_type(restoring, restoring->column, type, form, error);
}

static bool restore_text(Restoring *restoring, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(text_types) && !restoring->sql; i++) {
        g_autofree char *pattern = g_strdup_printf("^((Nullable|LowCardinality)\\()*(%s)(\\(\\d+\\))?\\)*$",
                                                   text_types[i].engine_type);
        g_autofree char *text =
            g_strconcat(text_types[i].before, restoring->column, text_types[i].after, NULL);
        if (g_regex_match_simple(pattern, restoring->field->type_name ?: "", G_REGEX_CASELESS, 0) &&
            !try_type(restoring, text, text_types[i].type, text_types[i].form, error))
            return false;
    }
    return true;
}

/* An export's text keeps the engine's spelling. An input's must compare as in its engine. */
static bool restore(Restoring *restoring, bool is_input, GError **error) {
    const Field *field = restoring->field;
    if (field->kind == TYPE_INTEGER && field->bits > 64)
        return try_type(restoring, restoring->column, field->is_unsigned ? "UHUGEINT" : "HUGEINT",
                        field->bits > 128 ? ".*" : NULL, error);
    if (field->kind == TYPE_DECIMAL && field->precision > MOST_DIGITS)
        return restore_decimal(restoring, error);
    return field->kind != TYPE_TEXT || !is_input || restore_text(restoring, error);
}

bool exported_parquet_restore(DuckSession *session, const DataFile *file, const char *path, GString *list,
                              GError **error) {
    g_auto(GStrv) names = schema_unique_names(file->exported);
    for (size_t i = 0; i < file->exported->count; i++) {
        const Field *field = &file->exported->fields[i];
        if (!field->name || !*field->name)
            continue;
        g_autoptr(GString) column = g_string_new(NULL);
        duck_append_name(column, names[i]);
        Restoring restoring = {session, path, field, .column = column->str};
        if (!restore(&restoring, file->is_input, error))
            return false;
        if (restoring.sql)
            g_string_append_printf(list, "%s%s AS %s", list->len ? ", " : "", restoring.sql, column->str);
        else if (restoring.has_type)
            receipt_add_note(
                session->receipt,
                "Column `%s` of `%s` is text, and sorts so, since no type of DuckDB holds all its values.",
                names[i], file->name);
        g_free(restoring.sql);
    }
    return true;
}
