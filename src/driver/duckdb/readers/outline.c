/* An object becomes a struct, or a map if its keys vary and its values are alike. Values of several shapes
 * stay JSON. */
#include "driver/duckdb/readers/outline.h"

#include "driver/duckdb/session.h"

Outline *outline_new(const char *name) {
    Outline *outline = g_new0(Outline, 1);
    outline->name = g_strdup(name);
    outline->members = g_ptr_array_new_with_free_func((GDestroyNotify)outline_free);
    return outline;
}

void outline_free(Outline *outline) {
    if (!outline)
        return;
    g_clear_pointer(&outline->index, g_hash_table_unref);
    g_ptr_array_unref(outline->members);
    outline_free(outline->element);
    g_free(outline->declared);
    g_free(outline->name);
    g_free(outline);
}

Outline *outline_find_member(const Outline *outline, const char *name) {
    g_autofree char *key = g_ascii_strdown(name, -1);
    return outline->index ? g_hash_table_lookup(outline->index, key) : NULL;
}

Outline *outline_member(Outline *outline, const char *text, size_t length) {
    g_autofree char *name = g_strndup(text, length);
    Outline *member = outline_find_member(outline, name);
    outline->is_irregular |= !*name || strlen(name) < length || (member && !g_str_equal(member->name, name));
    if (member)
        return member;
    if (!outline->index)
        outline->index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    member = outline_new(name);
    g_ptr_array_add(outline->members, member);
    g_hash_table_insert(outline->index, g_ascii_strdown(name, -1), member);
    return member;
}

Outline *outline_element(Outline *outline) {
    if (!outline->element)
        outline->element = outline_new(NULL);
    return outline->element;
}

void outline_merge(Outline *into, const Outline *from) {
    guess_merge(&into->scalars, &from->scalars);
    into->objects += from->objects;
    into->arrays += from->arrays;
    into->mentions += from->mentions;
    into->is_irregular |= from->is_irregular;
    into->is_map |= from->is_map;
    into->has_commas_between |= from->has_commas_between;
    into->has_semicolons_between |= from->has_semicolons_between;
    for (guint i = 0; i < from->members->len; i++) {
        const Outline *member = from->members->pdata[i];
        outline_merge(outline_member(into, member->name, strlen(member->name)), member);
    }
    if (from->element)
        outline_merge(outline_element(into), from->element);
}

void outline_rule_out_commas(Outline *outline) {
    outline->scalars.misfits |= FITS_COMMA_NUMBER;
    for (guint i = 0; i < outline->members->len; i++)
        outline_rule_out_commas(outline->members->pdata[i]);
    if (outline->element)
        outline_rule_out_commas(outline->element);
}

TextHabits outline_habits(const Outline *table, GHashTable *options) {
    const char *given = file_option(options, "decimal_separator");
    bool has_points = false, has_commas = false;
    for (guint i = 0; i < table->members->len; i++) {
        char mark = typing_decimal_mark(&((const Outline *)table->members->pdata[i])->scalars);
        has_points |= mark == '.';
        has_commas |= mark == ',' && !table->has_commas_between;
    }
    char proven = has_points == has_commas ? 0 : has_points ? '.' : ',';
    return (TextHabits){.decimal_mark = given ? (*given == ',' ? ',' : '.') : proven,
                        .is_mark_given = given != NULL,
                        .allows_commas = !table->has_commas_between,
                        .doubts_points = table->has_semicolons_between || has_commas,
                        .keeps_text = file_option_flag(options, "all_varchar", false),
                        .date_format = file_option(options, "dateformat")};
}

/* Within a nested value, only what a plain cast converts gets a type. */
static char *scalar_type(const Guess *guess, bool is_for_reading) {
    g_auto(Typing) typing = typing_of_guess(guess, &(TextHabits){0}, "");
    bool is_read_whole = !(guess->seen & SEEN_STRING) &&
                         g_strv_contains((const char *[]){"BIGINT", "DOUBLE", "BOOLEAN", NULL}, typing.type);
    bool is_kept = is_for_reading ? is_read_whole : g_str_has_prefix(typing.sql, "CAST( AS");
    return g_strdup(is_kept ? typing.type : "VARCHAR");
}

/* All the members as one, if they are the values of a map; else NULL. */
static Outline *map_values(const Outline *outline) {
    bool has_fixed_keys = !outline->is_map;
    g_autoptr(Outline) values = outline_new(NULL);
    g_autofree char *first_type = NULL;
    for (guint i = 0; i < outline->members->len; i++) {
        const Outline *member = outline->members->pdata[i];
        outline_merge(values, member);
        if (outline->is_map)
            continue;
        if (member->objects || member->arrays)
            return NULL;
        g_autofree char *type = scalar_type(&member->scalars, false);
        if (first_type && member->scalars.values && !g_str_equal(type, first_type))
            return NULL;
        if (!first_type && member->scalars.values)
            first_type = g_steal_pointer(&type);
        has_fixed_keys &= member->mentions == outline->objects;
    }
    return has_fixed_keys ? NULL : g_steal_pointer(&values);
}

static char *object_type(const Outline *outline, bool is_for_reading) {
    g_autoptr(Outline) values = map_values(outline);
    if (values) {
        g_autofree char *type = outline_type(values, is_for_reading);
        return g_strdup_printf("MAP(VARCHAR, %s)", type);
    }
    GString *text = g_string_new("STRUCT(");
    for (guint i = 0; i < outline->members->len; i++) {
        const Outline *member = outline->members->pdata[i];
        g_autofree char *type = outline_type(member, is_for_reading);
        sql_append_name_if_needed(g_string_append(text, i ? ", " : ""), DUCK_DIALECT, member->name);
        g_string_append_printf(text, " %s", type);
    }
    return g_string_free(g_string_append_c(text, ')'), false);
}

char *outline_type(const Outline *outline, bool is_for_reading) {
    int shapes = (outline->scalars.values > 0) + (outline->objects > 0) + (outline->arrays > 0);
    if (shapes > 1 || outline->is_irregular ||
        (outline->objects && !outline->members->len && !outline->is_map))
        return g_strdup("JSON");
    if (outline->objects)
        return object_type(outline, is_for_reading);
    if (!outline->arrays)
        return scalar_type(&outline->scalars, is_for_reading);
    g_autofree char *element = outline->element ? outline_type(outline->element, is_for_reading) : NULL;
    return g_strconcat(element ? element : "VARCHAR", "[]", NULL);
}

Typing outline_typing(const Outline *column, const TextHabits *habits) {
    g_autoptr(GString) name = g_string_new(NULL);
    duck_append_name(name, column->name);
    if (!column->declared && !column->objects && !column->arrays)
        return typing_of_guess(&column->scalars, habits, name->str);
    if (column->declared)
        return (Typing){g_strdup(column->declared), .sql = g_strdup(name->str)};
    g_autofree char *as_read = outline_type(column, true);
    char *type = outline_type(column, false);
    return (Typing){type, .sql = g_strdup_printf("CAST(CAST(%s AS %s) AS %s)", name->str, as_read, type)};
}
