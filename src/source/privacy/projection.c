/* A projection lists the columns that are allowed, so one that is added meanwhile stays out of it. Its rows
 * must not come in the order of protected values, so it avoids each index that has one. If the table is
 * stored by one, it sorts the rows by what the caller sees. */
#include "source/privacy/projection.h"

#include "sql/generate/quote.h"
#include "sql/generate/template.h"
#include "sql/lex/lexer.h"

#include <string.h>

#define VIEW_ROWS SHIELD_MARK "_view"

/* Order */

static bool is_telling(const Inventory *inventory, const Relation *relation, const RelationOrder *order) {
    return !order->sql || relation_protects_any(relation, inventory->dialect, order->sql) != PROTECTION_NONE;
}

bool projection_needs_sort(const Inventory *inventory, const Relation *relation) {
    for (guint i = 0; i < relation->columns->len; i++) {
        const RelationColumn *column = &g_array_index(relation->columns, RelationColumn, i);
        if (column->orders_storage && column->protection != PROTECTION_NONE && !relation->query)
            return true;
    }
    for (guint i = 0; i < relation->orders->len; i++) {
        const RelationOrder *order = &g_array_index(relation->orders, RelationOrder, i);
        if (!order->index && is_telling(inventory, relation, order))
            return true;
    }
    return false;
}

static bool may_sort_by_masked(const Inventory *inventory, const Relation *relation,
                               const ProjectionUse *use) {
    for (guint i = 0;
         i < relation->columns->len && inventory->privacy->order.sorts_for_joins && use->may_join; i++) {
        const RelationColumn *column = &g_array_index(relation->columns, RelationColumn, i);
        g_autofree char *folded = rules_fold(column->name);
        if (column->protection == PROTECTION_MASKED &&
            (use->has_star || g_hash_table_contains(use->names, folded)))
            return true;
    }
    return false;
}

/* What a projection must keep out of the plan. */
typedef struct {
    GString *list;       /* of their names */
    GHashTable *columns; /* the folded names in their SQL */
} TellingIndexes;

static void telling_indexes_clear(TellingIndexes *indexes) {
    g_string_free(indexes->list, true);
    g_hash_table_unref(indexes->columns);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TellingIndexes, telling_indexes_clear)

static TellingIndexes find_telling_indexes(const Inventory *inventory, const Relation *relation) {
    TellingIndexes found = {g_string_new(NULL), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (guint i = 0; i < relation->orders->len; i++) {
        const RelationOrder *order = &g_array_index(relation->orders, RelationOrder, i);
        if (!order->index || !is_telling(inventory, relation, order))
            continue;
        sql_append_name(g_string_append(found.list, found.list->len ? ", " : ""), inventory->dialect,
                        order->index);
        const char *sql = order->sql ?: "";
        SqlLexer lexer = sql_lexer_start(inventory->dialect, sql, strlen(sql));
        for (SqlToken token; sql_lexer_next(&lexer, &token);) {
            g_autofree char *name = sql_token_unquote(inventory->dialect, &token);
            g_hash_table_add(found.columns, rules_fold(name));
        }
    }
    return found;
}

/* Columns */

/* A view may pass a pseudonym on, which must stay as it is to meet those of the view's tables. */
static void append_pseudonym(GString *out, const PrivacyDialect *privacy, const Relation *relation,
                             const RelationColumn *column, const char *value) {
    bool has_cases = relation->query || privacy->mask_loses_null;
    g_string_append(out, has_cases ? "CASE" : "");
    if (privacy->mask_loses_null)
        g_string_append_printf(out, " WHEN %s IS NULL THEN NULL", value);
    if (relation->query) {
        template_wrap(g_string_append(out, " WHEN "), privacy->is_pseudonym, value);
        template_wrap(g_string_append(out, " THEN "), privacy->as_text, value);
    }
    g_string_append(out, has_cases ? " ELSE " : "");
    g_autofree char *template = !column->form || relation->query ? g_strdup("{}")
                                : privacy->write_form            ? privacy->write_form(column->form)
                                                                 : g_strdup(column->form);
    g_autoptr(GString) form = g_string_new(NULL);
    template_wrap(form, template, value);
    template_wrap(out, privacy->mask, form->str);
    g_string_append(out, has_cases ? " END" : "");
}

/* Also lists the keys that sort by those columns. */
static void append_select_list(GString *out, const Inventory *inventory, const Relation *relation,
                               GHashTable *names, const TellingIndexes *indexes, GString *keys) {
    const PrivacyDialect *privacy = inventory->privacy;
    for (guint i = 0; i < relation->columns->len; i++) {
        const RelationColumn *column = &g_array_index(relation->columns, RelationColumn, i);
        g_autofree char *folded = rules_fold(column->name);
        if (column->protection == PROTECTION_HIDDEN ||
            (column->is_implicit && !g_hash_table_contains(names, folded)))
            continue;
        g_autoptr(GString) name = g_string_new(SHIELD_ROWS "."), value = g_string_new(NULL);
        sql_append_name(name, inventory->dialect, column->name);
        bool is_unindexed = privacy->order.unindexed && g_hash_table_contains(indexes->columns, folded);
        template_wrap(value, is_unindexed ? privacy->order.unindexed : "{}", name->str);
        g_string_append(out, keys->len ? ", " : "SELECT ");
        if (column->protection == PROTECTION_MASKED)
            append_pseudonym(out, privacy, relation, column, value->str);
        else
            g_string_append(out, value->str);
        sql_append_name(g_string_append(out, " AS "), inventory->dialect, column->name);
        template_wrap(g_string_append(keys, keys->len ? ", " : ""), privacy->order.key, name->str);
    }
}

/* The whole */

/* The view's own names for its columns. Those that its `*` has lost are left out. */
static void append_view(GString *out, const Inventory *inventory, const Relation *relation) {
    const char *separator = "WITH " VIEW_ROWS " (";
    for (guint i = 0; i < relation->columns->len; i++) {
        const RelationColumn *column = &g_array_index(relation->columns, RelationColumn, i);
        if (column->is_lost)
            continue;
        sql_append_name(g_string_append(out, separator), inventory->dialect, column->name);
        separator = ", ";
    }
    g_string_append_printf(out, ") AS (%s) ", relation->query);
}

static void append_from(GString *out, const Inventory *inventory, const Relation *relation,
                        const Statement *statement, const Mention *mention) {
    g_string_append(out, mention->is_only && !relation->query ? " FROM ONLY " : " FROM ");
    if (!relation->query)
        sql_append_table(out, statement->dialect, relation->database, relation->name, sql_append_name);
    else if (inventory->privacy->names_view_columns)
        g_string_append(out, VIEW_ROWS);
    else
        g_string_append_printf(out, "(%s)", relation->query);
    g_string_append_printf(out, " AS " SHIELD_ROWS " %.*s",
                           (int)(mention->reading.end - mention->reading.start),
                           statement->text + mention->reading.start);
}

void projection_append(GString *out, const Inventory *inventory, const Relation *relation,
                       const Mention *mention, const ProjectionUse *use) {
    const PrivacyDialect *privacy = inventory->privacy;
    const Wrapper *hint = &privacy->order.ignoring_indexes, *by = &privacy->order.by;
    bool is_sorted = projection_needs_sort(inventory, relation);
    g_auto(TellingIndexes) indexes = find_telling_indexes(inventory, relation);
    g_autoptr(GString) keys = g_string_new(NULL);
    g_string_append(g_string_append(out, privacy->rows.before), is_sorted ? "SELECT * FROM (" : "");
    if (relation->query && privacy->names_view_columns)
        append_view(out, inventory, relation);
    append_select_list(out, inventory, relation, use->names, &indexes, keys);
    append_from(out, inventory, relation, use->statement, mention);
    if (is_sorted)
        g_string_append_printf(out, ") AS " SHIELD_ROWS " ORDER BY %s%s%s%s", by->before, keys->str,
                               by->after, privacy->order.fence);
    else if (indexes.list->len && hint->before)
        g_string_append_printf(out, "%s%s%s", hint->before, indexes.list->str, hint->after);
    else if ((indexes.list->len && !privacy->order.unindexed) || may_sort_by_masked(inventory, relation, use))
        g_string_append(out, privacy->order.fence);
    g_string_append(out, privacy->rows.after);
}
