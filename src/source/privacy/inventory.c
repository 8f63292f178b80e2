/* Asks the catalog about names, and files the facts by relation. */
#include "source/privacy/inventory.h"

#include "driver/common/collect_rows.h"
#include "sql/generate/quote.h"
#include "sql/generate/template.h"
#include "sql/guard/admit.h"
#include "sql/lex/lexer.h"

#include <stdlib.h>
#include <string.h>

#define MOST_NAMES_ASKED 300 /* at once, which keeps the query within ClickHouse's limit */
#define EMPTY_LIST "' '"
#define LOOK_ALIKE "it is not the engine whose protocol it speaks"

static void relation_free(void *data) {
    Relation *relation = data;
    g_array_unref(relation->columns);
    g_ptr_array_unref(relation->ungranted);
    g_array_unref(relation->orders);
    g_array_unref(relation->relatives);
    g_hash_table_unref(relation->protected_names);
    g_free(relation->refusal);
    g_free(relation->query);
    g_free(relation);
}

static void wanted_name_free(void *data) {
    WantedName *wanted = data;
    g_free(wanted->database);
    g_free(wanted->name);
    g_free(wanted);
}

bool inventory_refuse_server(const char *reason, GError **error) {
    return error_set(error, ERROR_REFUSED, "`hide` and `mask` cannot be kept on this server, as %s.", reason);
}

Inventory *inventory_new(const Driver *driver, Connection *connection, const Query *query,
                         const PrivacyRules *rules, GError **error) {
    const PrivacyDialect *privacy = privacy_dialect_of(connection->dialect.id);
    if (!privacy || connection->has_one_layer) {
        inventory_refuse_server(LOOK_ALIKE, error);
        return NULL;
    }
    Inventory *inventory = g_new(Inventory, 1);
    *inventory = (Inventory){driver,
                             connection,
                             {.cancel = query->cancel, .receipt = query->receipt},
                             rules,
                             privacy,
                             connection->dialect,
                             .answers = g_ptr_array_new_with_free_func((GDestroyNotify)rows_free),
                             .relations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                                (GDestroyNotify)g_ptr_array_unref),
                             .functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                             .wanted = g_ptr_array_new_with_free_func(wanted_name_free),
                             .asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return inventory;
}

void inventory_free(Inventory *inventory) {
    if (!inventory)
        return;
    g_hash_table_unref(inventory->relations);
    g_hash_table_unref(inventory->functions);
    g_ptr_array_unref(inventory->wanted);
    g_hash_table_unref(inventory->asked);
    g_ptr_array_unref(inventory->answers);
    g_free(inventory);
}

/* Asking */

static bool want(Inventory *inventory, bool is_table, const char *database, const char *name,
                 GError **error) {
    char *key =
        g_strdup_printf("%d %zu %s%s", is_table, database ? strlen(database) + 1 : 0, database ?: "", name);
    if (!g_hash_table_add(inventory->asked, key))
        return true;
    WantedName wanted = {.is_table = is_table, .database = g_strdup(database), .name = g_strdup(name)};
    g_ptr_array_add(inventory->wanted, g_memdup2(&wanted, sizeof wanted));
    return inventory->wanted->len - inventory->first_unasked < MOST_NAMES_ASKED ||
           inventory_ask(inventory, error);
}

bool inventory_want_table(Inventory *inventory, const char *database, const char *name, GError **error) {
    return want(inventory, true, database, name, error);
}

bool inventory_want_function(Inventory *inventory, const char *database, const char *name, GError **error) {
    return want(inventory, false, database, name, error);
}

static GString *write_question(const Inventory *inventory) {
    g_autoptr(GString) tables = g_string_new(EMPTY_LIST), functions = g_string_new(EMPTY_LIST),
                       databases = g_string_new(EMPTY_LIST);
    const char *last_database = NULL;
    for (guint i = inventory->first_unasked; i < inventory->wanted->len; i++) {
        const WantedName *wanted = inventory->wanted->pdata[i];
        sql_append_string(g_string_append(wanted->is_table ? tables : functions, ", "), inventory->dialect,
                          wanted->name);
        if (wanted->database && g_strcmp0(wanted->database, last_database) != 0)
            sql_append_string(g_string_append(databases, ", "), inventory->dialect, wanted->database);
        last_database = wanted->database ?: last_database;
    }
    const TemplateValue lists[] = {
        {"{tables}", tables->str}, {"{functions}", functions->str}, {"{databases}", databases->str}, {0}};
    GString *sql = g_string_new(NULL);
    template_fill(sql, inventory->privacy->tables_sql, lists);
    if (!g_str_equal(functions->str, EMPTY_LIST))
        template_fill(g_string_append(sql, " UNION ALL "), inventory->privacy->functions_sql, lists);
    return sql;
}

Rows *inventory_run(const Inventory *inventory, const Statement *statement, GError **error) {
    Query query = inventory->query;
    query.statement = statement;
    g_autoptr(Rows) rows = rows_new();
    return collect_rows_of_query(inventory->driver, inventory->connection, &query, rows, error)
               ? g_steal_pointer(&rows)
               : NULL;
}

/* Filing */

static GPtrArray *namesakes(const Inventory *inventory, const char *name) {
    g_autofree char *folded = rules_fold(name);
    return g_hash_table_lookup(inventory->relations, folded);
}

static Relation *find_subject(const Inventory *inventory, const Rows *facts, size_t row) {
    const char *name = rows_text(facts, row, FACTS_TABLE) ?: "";
    const GPtrArray *all = namesakes(inventory, name);
    for (guint i = 0; all && i < all->len; i++) {
        Relation *relation = all->pdata[i];
        if (g_str_equal(relation->name, name) &&
            g_strcmp0(relation->database, rows_text(facts, row, FACTS_DATABASE)) == 0)
            return relation;
    }
    return NULL;
}

static bool has_flag(const Rows *facts, size_t row, char flag) {
    return strchr(rows_text(facts, row, FACTS_FLAGS) ?: "", flag) != NULL;
}

static bool is_fact(const Rows *facts, size_t row, const char *kind) {
    return g_strcmp0(rows_text(facts, row, FACTS_KIND), kind) == 0;
}

static Relation *add_relation(Inventory *inventory, const Rows *facts, size_t row) {
    Relation *relation = g_new(Relation, 1);
    *relation = (Relation){rows_text(facts, row, FACTS_DATABASE) ?: "",
                           rows_text(facts, row, FACTS_TABLE) ?: "",
                           rows_text(facts, row, FACTS_NAME) ?: RELATION_FOREIGN,
                           .is_found_bare = has_flag(facts, row, 'b'),
                           .ignores_case = has_flag(facts, row, 'i'),
                           .columns = g_array_new(false, false, sizeof(RelationColumn)),
                           .ungranted = g_ptr_array_new(),
                           .orders = g_array_new(false, false, sizeof(RelationOrder)),
                           .relatives = g_array_new(false, false, sizeof(TableName)),
                           .protected_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (!namesakes(inventory, relation->name))
        g_hash_table_insert(inventory->relations, rules_fold(relation->name),
                            g_ptr_array_new_with_free_func(relation_free));
    g_ptr_array_add(namesakes(inventory, relation->name), relation);
    return relation;
}

static void add_fact(Relation *relation, const Rows *facts, size_t row) {
    const char *name = rows_text(facts, row, FACTS_NAME) ?: "", *text = rows_text(facts, row, FACTS_TEXT);
    if (is_fact(facts, row, FACT_DEFINITION)) {
        relation->definition = text;
    } else if (is_fact(facts, row, FACT_BOUNDS)) {
        relation->bounds = text;
    } else if (is_fact(facts, row, FACT_INDEX) || is_fact(facts, row, FACT_STORAGE)) {
        RelationOrder order = {is_fact(facts, row, FACT_INDEX) ? name : NULL, text};
        g_array_append_val(relation->orders, order);
    } else if (is_fact(facts, row, FACT_RELATIVE)) {
        TableName relative = {name, text ?: ""};
        g_array_append_val(relation->relatives, relative);
    } else if (is_fact(facts, row, FACT_UNGRANTED)) {
        g_ptr_array_add(relation->ungranted, (void *)name);
    } else if (is_fact(facts, row, FACT_COLUMN)) {
        RelationColumn column = {name,
                                 text,
                                 rows_text(facts, row, FACTS_FORM),
                                 strtol(rows_text(facts, row, FACTS_POSITION) ?: "0", NULL, 10),
                                 .is_implicit = has_flag(facts, row, 'h'),
                                 .orders_storage = has_flag(facts, row, 'k')};
        g_array_append_val(relation->columns, column);
    }
}

static void add_function(Inventory *inventory, const Rows *facts, size_t row) {
    const char *name = rows_text(facts, row, FACTS_NAME) ?: "", *flags = rows_text(facts, row, FACTS_FLAGS);
    if (flags || !inventory_function_flags(inventory, name))
        g_hash_table_insert(inventory->functions, rules_fold(name), (void *)(flags ?: ""));
}

static int compare_columns(const void *one, const void *other) {
    return (int)(((const RelationColumn *)one)->position - ((const RelationColumn *)other)->position);
}

/* A relation that an earlier answer told of keeps what that said. */
static bool file_facts(Inventory *inventory, const Rows *facts, GError **error) {
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    for (size_t row = 0; row < rows_count(facts); row++) {
        if (is_fact(facts, row, FACT_UNFIT))
            return inventory_refuse_server(rows_text(facts, row, FACTS_TEXT), error);
        if (is_fact(facts, row, FACT_FUNCTION))
            add_function(inventory, facts, row);
        else if (is_fact(facts, row, FACT_RELATION) && !find_subject(inventory, facts, row))
            g_hash_table_add(added, add_relation(inventory, facts, row));
    }
    for (size_t row = 0; row < rows_count(facts); row++) {
        Relation *relation = find_subject(inventory, facts, row);
        if (g_hash_table_contains(added, relation))
            add_fact(relation, facts, row);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, added);
    for (void *relation = NULL; g_hash_table_iter_next(&each, &relation, NULL);)
        g_array_sort(((Relation *)relation)->columns, compare_columns);
    return true;
}

bool inventory_ask(Inventory *inventory, GError **error) {
    if (inventory->first_unasked == inventory->wanted->len)
        return true;
    ((WantedName *)inventory->wanted->pdata[inventory->wanted->len - 1])->ends_question = true;
    g_autoptr(GString) sql = write_question(inventory);
    inventory->first_unasked = inventory->wanted->len;
    g_autoptr(Statement) statement =
        statement_admit(inventory->dialect, &(SqlText){sql->str, sql->len, .is_own = true}, error);
    Rows *facts = statement ? inventory_run(inventory, statement, error) : NULL;
    if (!facts) {
        /* No name may now pass for one of which the catalog had nothing to say. */
        g_hash_table_remove_all(inventory->asked);
        return false;
    }
    g_ptr_array_add(inventory->answers, facts);
    /* Some servers show that only at a connection's first query. */
    return inventory->connection->has_one_layer ? inventory_refuse_server(LOOK_ALIKE, error)
                                                : file_facts(inventory, facts, error);
}

bool inventory_ask_again(Inventory *inventory, const Inventory *earlier, GError **error) {
    for (guint i = 0; i < earlier->wanted->len; i++) {
        const WantedName *wanted = earlier->wanted->pdata[i];
        if (!want(inventory, wanted->is_table, wanted->database, wanted->name, error) ||
            (wanted->ends_question && !inventory_ask(inventory, error)))
            return false;
    }
    return true;
}

/* Finding */

/* Engines fold letters beyond ASCII in different ways, so those must be exact. */
static bool is_same(const Relation *relation, const char *one, const char *other) {
    return relation->ignores_case ? g_ascii_strcasecmp(one, other) == 0 : g_str_equal(one, other);
}

Relation *inventory_find(const Inventory *inventory, const char *database, const char *name) {
    const GPtrArray *all = namesakes(inventory, name);
    for (guint i = 0; all && i < all->len; i++) {
        Relation *relation = all->pdata[i];
        if (is_same(relation, relation->name, name) &&
            (database ? is_same(relation, relation->database, database) : relation->is_found_bare))
            return relation;
    }
    return NULL;
}

const char *inventory_function_flags(const Inventory *inventory, const char *name) {
    g_autofree char *folded = rules_fold(name);
    return g_hash_table_lookup(inventory->functions, folded);
}

const RelationColumn *relation_column(const Relation *relation, const char *name) {
    const RelationColumn *found = NULL;
    for (guint i = 0; i < relation->columns->len; i++) {
        const RelationColumn *column = &g_array_index(relation->columns, RelationColumn, i);
        if (g_ascii_strcasecmp(column->name, name) == 0 && (!found || g_str_equal(column->name, name)))
            found = column;
    }
    return found;
}

Protection relation_protects(const Relation *relation, const char *name) {
    g_autofree char *folded = rules_fold(name);
    return (Protection)GPOINTER_TO_INT(g_hash_table_lookup(relation->protected_names, folded));
}

Protection relation_protects_any(const Relation *relation, Dialect dialect, const char *sql) {
    Protection strongest = PROTECTION_NONE;
    if (!sql || !g_hash_table_size(relation->protected_names))
        return strongest;
    SqlLexer lexer = sql_lexer_start(dialect, sql, strlen(sql));
    for (SqlToken token; sql_lexer_next(&lexer, &token);) {
        g_autofree char *name = sql_token_is_name(&token) ? sql_token_unquote(dialect, &token) : NULL;
        Protection found = token.kind == SQL_TOKEN_INVALID ? PROTECTION_HIDDEN : PROTECTION_NONE;
        found = name ? relation_protects(relation, name) : found;
        strongest = MAX(strongest, found);
    }
    return strongest;
}
