/* Applies the rules to each column, and then to those that are computed from it. */
#include "source/privacy/columns.h"

#include "sql/lex/lexer.h"

#include <string.h>

Protection columns_ask_rules(const Inventory *inventory, const Relation *relation, const char *column) {
    Protection strongest = rules_judge(inventory->rules, relation->database, relation->name, column);
    for (guint i = 0; i < relation->relatives->len && strongest != PROTECTION_HIDDEN; i++) {
        const TableName *relative = &g_array_index(relation->relatives, TableName, i);
        Protection found = rules_judge(inventory->rules, relative->database, relative->table, column);
        strongest = MAX(strongest, found);
    }
    return strongest;
}

void columns_protect_name(Relation *relation, const char *name, Protection protection) {
    if (protection > relation_protects(relation, name))
        g_hash_table_insert(relation->protected_names, rules_fold(name), GINT_TO_POINTER(protection));
}

/* The column's own part of a CREATE TABLE. Any other text, or one that lacks that part, is given whole. */
static char *find_expression(Dialect dialect, const RelationColumn *column) {
    const char *text = column->expression, *start = NULL;
    SqlLexer lexer = sql_lexer_start(dialect, text, strlen(text));
    SqlToken token = sql_lexer_peek(&lexer);
    bool is_statement = sql_token_is_word(&token, "create");
    for (bool is_first = false; is_statement && sql_lexer_next(&lexer, &token);) {
        bool is_border = token.depth == 0 || (token.depth == 1 && sql_token_is_symbol(&token, ','));
        if (start && is_border)
            return g_strndup(start, (size_t)(token.text - start));
        g_autofree char *name = is_first && !is_border ? sql_token_unquote(dialect, &token) : NULL;
        if (g_strcmp0(name, column->name) == 0)
            start = token.text;
        is_first = is_border;
    }
    return g_strdup(text);
}

static bool spread_to_computed(const Inventory *inventory, Relation *relation) {
    Dialect dialect = inventory->dialect;
    bool has_spread = false;
    for (guint i = 0; i < relation->columns->len; i++) {
        RelationColumn *column = &g_array_index(relation->columns, RelationColumn, i);
        g_autofree char *expression = column->expression ? find_expression(dialect, column) : NULL;
        Protection found = relation_protects_any(relation, dialect, expression);
        if (found <= column->protection)
            continue;
        columns_protect_name(relation, column->name, column->protection = found);
        has_spread = true;
    }
    return has_spread;
}

/* A column can be computed from one that the login may not read, or that only a child table has. */
static void protect_unlisted(const Inventory *inventory, Relation *relation) {
    for (guint i = 0; i < relation->ungranted->len; i++) {
        const char *name = relation->ungranted->pdata[i];
        columns_protect_name(relation, name, columns_ask_rules(inventory, relation, name));
    }
    if (!inventory->privacy->omits_ungranted && !relation->relatives->len)
        return;
    for (guint i = 0; i < relation->columns->len; i++) {
        const char *sql = g_array_index(relation->columns, RelationColumn, i).expression ?: "";
        SqlLexer lexer = sql_lexer_start(inventory->dialect, sql, strlen(sql));
        for (SqlToken token; sql_lexer_next(&lexer, &token);) {
            SqlToken next = sql_lexer_peek(&lexer);
            if (!sql_token_is_name(&token) || sql_token_is_symbol(&next, '('))
                continue;
            g_autofree char *name = sql_token_unquote(inventory->dialect, &token);
            if (!relation_column(relation, name))
                columns_protect_name(relation, name, columns_ask_rules(inventory, relation, name));
        }
    }
}

bool columns_judge(const Inventory *inventory, Relation *relation) {
    protect_unlisted(inventory, relation);
    bool is_any_protected = false;
    for (guint i = 0; i < relation->columns->len; i++) {
        RelationColumn *column = &g_array_index(relation->columns, RelationColumn, i);
        Protection beneath = relation_protects(relation, column->name);
        column->is_pseudonym = relation->query && beneath == PROTECTION_MASKED;
        column->is_lost = relation->query && beneath == PROTECTION_HIDDEN;
        column->protection = columns_ask_rules(inventory, relation, column->name);
        if (!column->is_pseudonym)
            column->protection = MAX(column->protection, beneath);
        columns_protect_name(relation, column->name, column->protection);
        is_any_protected |= column->protection != PROTECTION_NONE;
    }
    while (g_hash_table_size(relation->protected_names) && spread_to_computed(inventory, relation))
        is_any_protected = true;
    return is_any_protected;
}
