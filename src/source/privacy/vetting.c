/* Each name that may be a table must prove to be an open relation, a WITH part, or one that a projection
 * replaces. Each function must be one that the catalog has nothing against. All else is refused. */
#include "source/privacy/vetting.h"

#include "base/limits.h"
#include "source/privacy/columns.h"
#include "source/privacy/projection.h"
#include "sql/generate/quote.h"
#include "sql/guard/admit.h"
#include "sql/lex/words.h"

#include <string.h>

#define MOST_VIEW_DEPTH 32
#define LONGEST_NAME 63 /* bytes; PostgreSQL cuts a longer one */

typedef struct {
    Inventory *inventory;
    const Statement *statement;
    Relation *view; /* whose query it is; NULL for the caller's */
    Mentions mentions;
    GHashTable *names;      /* every part of every mention, folded */
    GHashTable *with_parts; /* likewise */
    GHashTable *replaced;   /* the Relation by each folded name that a projection goes by */
    GHashTable *absent;     /* the folded names of hidden tables that the engine is left to miss */
    GPtrArray *relations;   /* those that are replaced */
    GPtrArray *open;        /* those that are read as they are */
    GArray *edits;
    bool has_failed;   /* the catalog could not be asked, so nothing is known */
    bool reads_hidden; /* for a view */
} Vetting;

static void vetting_clear(Vetting *vetting) {
    mentions_clear(&vetting->mentions);
    g_hash_table_unref(vetting->names);
    g_hash_table_unref(vetting->with_parts);
    g_hash_table_unref(vetting->replaced);
    g_hash_table_unref(vetting->absent);
    g_ptr_array_unref(vetting->relations);
    g_ptr_array_unref(vetting->open);
    g_array_unref(vetting->edits);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Vetting, vetting_clear)

static Vetting vetting_begin(Inventory *inventory, const Statement *statement, Relation *view) {
    return (Vetting){inventory,
                     statement,
                     view,
                     .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .with_parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .replaced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .absent = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .relations = g_ptr_array_new(),
                     .open = g_ptr_array_new(),
                     .edits = statement_edits_new()};
}

#define REFUSE(vetting, mention, error, ...) \
    mentions_refuse((vetting)->statement, (mention)->span.start, error, __VA_ARGS__)

static void *look_up(GHashTable *set, const char *name) {
    g_autofree char *folded = rules_fold(name);
    return g_hash_table_lookup(set, folded);
}

/* Takes the text. */
static void add_edit(Vetting *vetting, size_t start, size_t end, GString *text) {
    StatementEdit edit = {start, end, text ?: g_string_new(" ")};
    g_array_append_val(vetting->edits, edit);
}

/* Asking the catalog */

static bool may_be_function(const Vetting *vetting, const Mention *mention) {
    return mention->is_called || vetting->inventory->privacy->is_loose ||
           (vetting->inventory->privacy->calls_fields && (mention->count > 1 || mention->follows_dot));
}

/* The table whose rows are in an array of this type, or NULL. */
static const char *element_name(const Mention *mention) {
    const char *name = mention_name(mention);
    return mention->may_be_type && *name == '_' ? name + 1 : NULL;
}

static bool want_functions(Inventory *inventory, const Mention *mention, GError **error) {
    const char *database = mention->is_called ? mention_qualifier(mention) : NULL;
    for (char **part = mention->parts; *part; part++) {
        /* In some encodings, an engine also folds the letters beyond ASCII. */
        g_autofree char *lower = g_utf8_strdown(*part, -1);
        if (!inventory_want_function(inventory, database, *part, error) ||
            (!g_str_is_ascii(*part) && !inventory_want_function(inventory, database, lower, error)))
            return false;
    }
    return true;
}

static bool want_names(Vetting *vetting, GError **error) {
    Inventory *inventory = vetting->inventory;
    for (guint i = 0; i < vetting->mentions.all->len; i++) {
        const Mention *mention = &g_array_index(vetting->mentions.all, Mention, i);
        const char *qualifier = mention_qualifier(mention), *name = mention_name(mention);
        for (char **part = mention->parts; *part; part++)
            g_hash_table_add(vetting->names, rules_fold(*part));
        if (mention->is_with_part)
            g_hash_table_add(vetting->with_parts, rules_fold(name));
        if ((mention->place != PLACE_OTHER && !inventory_want_table(inventory, qualifier, name, error)) ||
            (element_name(mention) && !inventory_want_table(inventory, qualifier, name + 1, error)) ||
            (may_be_function(vetting, mention) && !want_functions(inventory, mention, error)))
            return false;
    }
    return true;
}

/* Functions */

/* The catalog may not list a view's function: it can be of another database, or closed to the login. */
static bool is_spelled_as_stored(const Vetting *vetting, const Mention *mention) {
    const char *end = vetting->statement->text + mention->span.end;
    char quote = grammar_of(vetting->statement->dialect.id)->name_quotes[1];
    return vetting->inventory->privacy->has_stored_functions &&
           (mention->count > 1 ||
            (vetting->view && !mention->is_with_part && end[-1] == quote && *end == '('));
}

static bool check_functions(Vetting *vetting, const Mention *mention, GError **error) {
    for (guint i = 0; i < mention->count && may_be_function(vetting, mention); i++) {
        const char *name = mention->parts[i], *flags = inventory_function_flags(vetting->inventory, name);
        bool is_called = mention->is_called && i + 1 == mention->count;
        bool is_stored = is_called && is_spelled_as_stored(vetting, mention);
        bool is_cut = vetting->inventory->privacy->calls_fields && strlen(name) > LONGEST_NAME;
        if (is_stored || is_cut ||
            (flags &&
             (is_called || strchr(flags, 'a') || (strchr(flags, 'd') && (i > 0 || mention->follows_dot)))))
            return REFUSE(
                vetting, mention, error,
                "the function `%s` is refused: it may read more than its arguments. Query the tables "
                "themselves",
                name);
    }
    return true;
}

/* Tables */

/* An engine may take a name for another than the catalog was asked about, by cutting, folding or decoding it.
 * Outside the scope of its WITH, it would then read that table. */
static bool is_plain_name(const char *name) {
    for (const char *at = name; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (letter < 0x80 ? !g_ascii_isalnum(*at) && !strchr("_ -", *at)
                          : g_unichar_type(letter) != G_UNICODE_OTHER_LETTER)
            return false;
    }
    return strlen(name) <= LONGEST_NAME;
}

static bool fail_as_missing(const Vetting *vetting, const Mention *mention, GError **error) {
    g_autofree char *name = g_strjoinv(".", mention->parts);
    g_autofree char *position = statement_describe_position(vetting->statement, mention->span.start);
    return error_set(error, ERROR_UNKNOWN_TABLE, "The table `%s` does not exist (%s).", name, position);
}

static bool check_unlisted(Vetting *vetting, const Mention *mention, GError **error) {
    const char *name = mention_name(mention), *made_up = vetting->inventory->privacy->made_up_tables;
    if (mention->count == 1 && look_up(vetting->with_parts, name))
        return is_plain_name(name) || REFUSE(vetting, mention, error,
                                             "a WITH part needs a short name of plain letters, digits and _");
    return (made_up && g_regex_match_simple(made_up, name, G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY, 0)) ||
           fail_as_missing(vetting, mention, error);
}

static void replace(Vetting *vetting, const Mention *mention, Relation *relation) {
    GString *text = g_string_new(mention->is_query ? " SELECT * FROM " : " ");
    ProjectionUse use = {vetting->statement, vetting->names, vetting->mentions.has_star,
                         .may_join = vetting->view || vetting->mentions.source_count > 2};
    projection_append(text, vetting->inventory, relation, mention, &use);
    if (!mention->alias && !mention->is_operand)
        sql_append_name(g_string_append(text, " AS "), vetting->statement->dialect, mention_name(mention));
    add_edit(vetting, mention->lead_start, mention->span.end, g_string_append_c(text, ' '));
    if (mention->reading.end)
        add_edit(vetting, mention->reading.start, mention->reading.end, NULL);
    g_hash_table_insert(vetting->replaced, rules_fold(mention->alias ?: mention_name(mention)), relation);
    if (!g_ptr_array_find(vetting->relations, relation, NULL))
        g_ptr_array_add(vetting->relations, relation);
}

/* In the caller's statement, a WITH part of theirs could otherwise take the place of a view's table. */
static void qualify(Vetting *vetting, const Mention *mention, const Relation *relation) {
    GString *text = g_string_new(" ");
    sql_append_table(text, vetting->statement->dialect, relation->database, relation->name, sql_append_name);
    add_edit(vetting, mention->span.start, mention->span.end, text);
}

static bool refuse_doubt(const Vetting *vetting, const Mention *mention, GError **error) {
    return REFUSE(vetting, mention, error,
                  "`%s` could be taken for a table here. Write a column as alias.column, and a table as "
                  "(SELECT … FROM table)",
                  mention_name(mention));
}

static bool check_relation(Vetting *vetting, const Mention *mention, Relation *relation, GError **error) {
    const char *name = mention_name(mention);
    bool is_with_part = mention->count == 1 && look_up(vetting->with_parts, name);
    if (relation->standing == STANDING_OPEN) {
        g_ptr_array_add(vetting->open, relation);
        if (vetting->view && mention->place == PLACE_TABLE && mention->count == 1 && !is_with_part)
            qualify(vetting, mention, relation);
        return true;
    }
    if (relation->standing == STANDING_HIDDEN && !vetting->view && !mention->is_string &&
        (is_with_part || mention->place == PLACE_DOUBTFUL)) {
        g_hash_table_add(vetting->absent, rules_fold(name));
        return true;
    }
    if (is_with_part)
        return REFUSE(vetting, mention, error, "a WITH part cannot be named `%s`. Give it another name",
                      name);
    if (mention->place == PLACE_DOUBTFUL)
        return refuse_doubt(vetting, mention, error);
    vetting->reads_hidden = relation->standing == STANDING_HIDDEN;
    if (vetting->reads_hidden)
        return fail_as_missing(vetting, mention, error);
    if (relation->standing != STANDING_PROJECTED)
        return REFUSE(vetting, mention, error, "`%s` is refused: it %s", name,
                      relation->refusal ?: "is defined by itself");
    /* A sample of pages would tell which rows are stored side by side. */
    if (mention->has_options || mention->is_called ||
        (mention->is_sampled && projection_needs_sort(vetting->inventory, relation)))
        return REFUSE(vetting, mention, error, "`%s` takes no hints, partitions, samples or arguments", name);
    replace(vetting, mention, relation);
    return true;
}

static bool check_table(Vetting *vetting, const Mention *mention, GError **error) {
    const PrivacyDialect *privacy = vetting->inventory->privacy;
    const char *name = mention_name(mention);
    Relation *relation = inventory_find(vetting->inventory, mention_qualifier(mention), name);
    if (!relation && element_name(mention))
        relation = inventory_find(vetting->inventory, mention_qualifier(mention), element_name(mention));
    bool is_function = mention->is_called && !mention->may_be_type &&
                       !(relation && privacy->calls_tables && !relation_is(relation, RELATION_SYSTEM));
    vetting->has_failed = relation && !is_function && !vetting_judge(vetting->inventory, relation, error);
    if (vetting->has_failed)
        return false;
    if (is_function ||
        (mention->is_called && !mention->may_be_type && relation->standing == STANDING_HIDDEN)) {
        g_autofree char *folded = rules_fold(name);
        return mention->place != PLACE_TABLE || !privacy->table_functions ||
               (mention->count == 1 && words_contain(privacy->table_functions, folded)) ||
               REFUSE(vetting, mention, error, "the table function `%s` is refused. Name a table", name);
    }
    if (!relation)
        return mention->place != PLACE_TABLE || check_unlisted(vetting, mention, error);
    return check_relation(vetting, mention, relation, error);
}

/* Hidden names that may stand for something else */

/* The folded names that the statement's aliases and tables give to something that the caller can see. */
static GHashTable *list_own_names(const Vetting *vetting) {
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < vetting->mentions.all->len; i++) {
        const Mention *mention = &g_array_index(vetting->mentions.all, Mention, i);
        if (mention->is_alias)
            g_hash_table_add(names, rules_fold(mention_name(mention)));
        Relation *relation =
            inventory_find(vetting->inventory, mention_qualifier(mention), mention_name(mention));
        if (mention->place != PLACE_TABLE || !relation || relation->standing == STANDING_HIDDEN ||
            !g_hash_table_add(seen, relation))
            continue;
        for (guint j = 0; j < relation->columns->len; j++) {
            const RelationColumn *column = &g_array_index(relation->columns, RelationColumn, j);
            if (column->protection != PROTECTION_HIDDEN)
                g_hash_table_add(names, rules_fold(column->name));
        }
    }
    return names;
}

/* The name keeps its quotes, or its lack of them, which an error may show. */
static void respell(Vetting *vetting, const Mention *mention) {
    const char *name = vetting->statement->text + mention->part_starts[0];
    int length = (int)(mention->span.end - mention->part_starts[0]);
    bool is_quoted = strchr("\"`[", *name) || g_str_has_prefix(name, "“");
    GString *text = g_string_new_len(name, length);
    g_string_insert(text, is_quoted ? g_utf8_next_char(name) - name : 0, VETTING_ABSENT);
    if (mention->place == PLACE_TABLE && !mention->alias && !mention->is_operand && !mention->is_query)
        g_string_append_printf(text, " AS %.*s", length, name);
    add_edit(vetting, mention->part_starts[0], mention->span.end, text);
}

/* A refusal would tell that the table exists. So its name is changed into one that no table has, and the
 * engine answers as it does for any other. That is not possible where a column may be meant. */
static bool respell_absent(Vetting *vetting, GError **error) {
    g_autoptr(GHashTable) own = g_hash_table_size(vetting->absent) ? list_own_names(vetting) : NULL;
    for (guint i = 0; own && i < vetting->mentions.all->len; i++) {
        const Mention *mention = &g_array_index(vetting->mentions.all, Mention, i);
        const char *name = mention_name(mention);
        bool is_qualified_table = mention->place == PLACE_TABLE && mention->count > 1;
        if (!look_up(vetting->absent, name) || is_qualified_table ||
            (mention->place == PLACE_OTHER && !mention->is_with_part))
            continue;
        if (mention->place == PLACE_DOUBTFUL && !mention->is_with_part && look_up(own, name))
            return refuse_doubt(vetting, mention, error);
        respell(vetting, mention);
    }
    return true;
}

/* Columns, once it is known which tables are replaced */

static bool check_column(Vetting *vetting, const Mention *mention, GError **error) {
    g_autofree char *folded = rules_fold(mention_name(mention));
    if (!mention->is_called && words_contain(vetting->inventory->privacy->row_ids, folded))
        for (guint i = 0; i < vetting->relations->len; i++) {
            const Relation *relation = vetting->relations->pdata[i];
            bool is_own =
                mention->count == 1 || look_up(vetting->replaced, mention_qualifier(mention)) == relation;
            if (is_own && !relation_column(relation, mention_name(mention)))
                return REFUSE(vetting, mention, error, "`%s` has no %s. Use its key", relation->name, folded);
        }
    /* A subquery has no database, so `database.table.column` loses that. */
    guint table = mention->count - (mention->has_star ? 1 : 2);
    if (mention->count + mention->has_star < 3 || mention->is_called)
        return true;
    const Relation *relation = look_up(vetting->replaced, mention->parts[table]);
    if (relation && g_ascii_strcasecmp(relation->database, mention->parts[table - 1]) == 0)
        add_edit(vetting, mention->span.start, mention->part_starts[!mention->has_star], NULL);
    return true;
}

static int compare_edits(const void *one, const void *other) {
    return ((const StatementEdit *)one)->start < ((const StatementEdit *)other)->start ? -1 : 1;
}

static bool vet(Vetting *vetting, GError **error) {
    if (!mentions_read(&vetting->mentions, vetting->statement, vetting->inventory->privacy, error))
        return false;
    vetting->has_failed = !want_names(vetting, error) || !inventory_ask(vetting->inventory, error);
    if (vetting->has_failed)
        return false;
    const GArray *all = vetting->mentions.all;
    size_t added = 0;
    for (guint i = 0, counted = 0; i < all->len; i++) {
        const Mention *mention = &g_array_index(all, Mention, i);
        if (!check_functions(vetting, mention, error) ||
            (mention->place != PLACE_OTHER && !check_table(vetting, mention, error)))
            return false;
        for (; counted < vetting->edits->len; counted++)
            added += g_array_index(vetting->edits, StatementEdit, counted).text->len;
        if (added > LIMIT_REQUEST_BYTES)
            return REFUSE(vetting, mention, error,
                          "the SQL grows past the limit of %zu MiB. Name fewer tables",
                          LIMIT_REQUEST_BYTES / MEBIBYTE);
    }
    for (guint i = 0; i < all->len && vetting->relations->len; i++) {
        const Mention *mention = &g_array_index(all, Mention, i);
        if (mention->place != PLACE_TABLE && !check_column(vetting, mention, error))
            return false;
    }
    if (!respell_absent(vetting, error))
        return false;
    g_array_sort(vetting->edits, compare_edits);
    return true;
}

/* Views */

static void refuse_relation(Relation *relation, const char *reason) {
    relation->standing = STANDING_REFUSED;
    relation->refusal = g_strdup(reason);
}

/* SQLite keeps the whole of `CREATE VIEW name AS query`. */
static const char *skip_to_query(Dialect dialect, const char *definition) {
    SqlLexer lexer = sql_lexer_start(dialect, definition, strlen(definition));
    SqlToken token = sql_lexer_peek(&lexer);
    if (!sql_token_is_word(&token, "create"))
        return definition;
    while (sql_lexer_next(&lexer, &token) && !(token.depth == 0 && sql_token_is_word(&token, "as")))
        continue;
    return lexer.next;
}

/* Gives the view the protected names of what it reads. One that names a hidden column cannot run. */
static void inherit_names(Vetting *vetting) {
    for (guint i = 0; i < vetting->relations->len; i++) {
        const Relation *relation = vetting->relations->pdata[i];
        vetting->view->reads_masked |= relation->reads_masked;
        GHashTableIter each;
        g_hash_table_iter_init(&each, relation->protected_names);
        for (void *name = NULL, *value = NULL; g_hash_table_iter_next(&each, &name, &value);) {
            Protection protection = (Protection)GPOINTER_TO_INT(value);
            bool is_named = g_hash_table_contains(vetting->names, name);
            if (!is_named && !vetting->mentions.has_star)
                continue;
            columns_protect_name(vetting->view, name, protection);
            vetting->view->reads_masked |= protection == PROTECTION_MASKED;
            vetting->reads_hidden |= is_named && protection == PROTECTION_HIDDEN;
        }
    }
}

static bool names_protected_column(const Vetting *vetting, const Relation *table) {
    for (guint i = 0; i < vetting->mentions.all->len; i++) {
        const Mention *mention = &g_array_index(vetting->mentions.all, Mention, i);
        if (mention->place != PLACE_TABLE && !mention->is_called && !mention->is_alias &&
            columns_ask_rules(vetting->inventory, table, mention_name(mention)) != PROTECTION_NONE)
            return true;
    }
    return false;
}

/* A table is open if the login may read none of its protected columns, but a view reads with its owner's
 * rights. Once its query is put in its place, the engine keeps to the login's. */
static bool may_read_ungranted(const Vetting *vetting) {
    for (guint i = 0; i < vetting->open->len; i++) {
        const Relation *table = vetting->open->pdata[i];
        if (g_hash_table_size(table->protected_names) ||
            (vetting->inventory->privacy->omits_ungranted && names_protected_column(vetting, table)))
            return true;
    }
    return false;
}

static void inherit_orders(Relation *proxy, const Relation *table) {
    g_array_append_vals(proxy->orders, table->orders->data, table->orders->len);
}

/* NULL if it is not certain how the engine reads it. */
static Statement *admit_definition(const Inventory *inventory, const Relation *relation) {
    const char *text = skip_to_query(inventory->dialect, relation->definition ?: "");
    if (inventory->depth >= MOST_VIEW_DEPTH ||
        ((inventory->dialect.modes & SQL_MODE_FLIP_BACKSLASH) && strchr(text, '\\')))
        return NULL;
    return statement_admit(inventory->dialect, &(SqlText){.text = text, .length = strlen(text)}, NULL);
}

bool vetting_prepare(Inventory *inventory, Relation *relation, GError **error) {
    bool is_needed = !relation_is(relation, RELATION_TABLE) && !relation_is(relation, RELATION_SYSTEM);
    g_autoptr(Statement) statement = is_needed ? admit_definition(inventory, relation) : NULL;
    if (!statement)
        return true;
    g_auto(Vetting) vetting = vetting_begin(inventory, statement, relation);
    return !mentions_read(&vetting.mentions, statement, inventory->privacy, NULL) ||
           want_names(&vetting, error);
}

static bool judge_definition(Inventory *inventory, Relation *relation, GError **error) {
    g_autoptr(Statement) statement = admit_definition(inventory, relation);
    g_auto(Vetting) vetting = vetting_begin(inventory, statement, relation);
    g_autoptr(GError) failure = NULL;
    inventory->depth++;
    bool is_understood = statement && statement->is_query && vet(&vetting, &failure);
    inventory->depth--;
    if (vetting.has_failed) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    inherit_names(&vetting);
    bool reads_protected = is_understood && (vetting.relations->len || may_read_ungranted(&vetting));
    if (vetting.reads_hidden)
        relation->standing = STANDING_HIDDEN;
    else if (!is_understood)
        refuse_relation(relation,
                        "has a definition that the login may not see, or that reads what is refused. "
                        "Query its tables instead");
    else if (reads_protected && relation_is(relation, RELATION_COPY))
        refuse_relation(relation, "holds a copy from a protected table. Query that table instead");
    else if (reads_protected && relation->ungranted->len && inventory->privacy->names_view_columns)
        refuse_relation(relation, "has columns that the login may not read. Query its tables instead");
    else if (reads_protected && relation_is(relation, RELATION_VIEW))
        relation->query = g_string_free(statement_edited_text(statement, vetting.edits), false);
    else if (vetting.relations->len && !relation_is(vetting.relations->pdata[0], RELATION_TABLE))
        refuse_relation(relation, "passes on the rows of a protected view. Query that view instead");
    else if (vetting.relations->len)
        inherit_orders(relation, vetting.relations->pdata[0]);
    return true;
}

static bool has_visible_column(const Relation *relation) {
    for (guint i = 0; i < relation->columns->len; i++)
        if (g_array_index(relation->columns, RelationColumn, i).protection != PROTECTION_HIDDEN)
            return true;
    return false;
}

static void judge_columns(const Inventory *inventory, Relation *relation) {
    bool is_protected = columns_judge(inventory, relation) || relation->query;
    if (!relation->columns->len)
        refuse_relation(relation, "has no column that the login may read");
    else if (!has_visible_column(relation))
        relation->standing = STANDING_HIDDEN;
    else if (relation_protects_any(relation, inventory->dialect, relation->bounds))
        refuse_relation(relation, "is a partition by a protected column. Query the whole table instead");
    else
        relation->standing = is_protected ? STANDING_PROJECTED : STANDING_OPEN;
}

bool vetting_judge(Inventory *inventory, Relation *relation, GError **error) {
    if (relation->standing != STANDING_UNJUDGED)
        return true;
    relation->standing = STANDING_BEING_JUDGED;
    if (relation_is(relation, RELATION_SERIES)) {
        relation->standing = STANDING_OPEN;
    } else if (columns_ask_rules(inventory, relation, NULL) == PROTECTION_HIDDEN) {
        relation->standing = STANDING_HIDDEN;
    } else if (relation_is(relation, RELATION_SYSTEM)) {
        refuse_relation(relation, "is the engine's own, and may hold sample values or others' SQL. Use "
                                  "list_tables, describe_table or search_schema");
    } else if (relation_is(relation, RELATION_FOREIGN)) {
        refuse_relation(relation, "takes its rows from somewhere that rowtap cannot see");
    } else if (!relation_is(relation, RELATION_TABLE) && !judge_definition(inventory, relation, error)) {
        relation->standing = STANDING_UNJUDGED;
        return false;
    }
    if (relation->standing == STANDING_BEING_JUDGED)
        judge_columns(inventory, relation);
    else if (relation->standing == STANDING_REFUSED) /* it is still listed */
        columns_judge(inventory, relation);
    return true;
}

/* The caller's statement */

static void add_note(const Vetting *vetting, const Relation *relation) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < relation->columns->len; i++) {
        const RelationColumn *column = &g_array_index(relation->columns, RelationColumn, i);
        if ((column->protection == PROTECTION_MASKED || column->is_pseudonym) &&
            (vetting->mentions.has_star || look_up(vetting->names, column->name)))
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", column->name);
    }
    Receipt *receipt = vetting->inventory->query.receipt;
    if (list->len)
        receipt_add_note(receipt,
                         "Masked in %s: %s. Pseudonyms join, group and count rightly, but filters, order and "
                         "sums on them mean nothing.",
                         relation->name, list->str);
    if (relation->query && relation->reads_masked)
        receipt_add_note(receipt, "The view %s is computed from pseudonyms in place of masked values.",
                         relation->name);
}

GArray *vetting_rewrite(Inventory *inventory, const Statement *statement, GError **error) {
    g_auto(Vetting) vetting = vetting_begin(inventory, statement, NULL);
    if (!vet(&vetting, error))
        return NULL;
    for (guint i = 0; i < vetting.relations->len; i++)
        add_note(&vetting, vetting.relations->pdata[i]);
    return g_array_ref(vetting.edits);
}
