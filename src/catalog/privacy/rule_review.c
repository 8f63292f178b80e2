/* Notes what each rule matches, in each of its meanings, and proposes rules by the names of columns. */
#include "catalog/privacy/rule_review.h"

#include "access/secret_names.h"
#include "catalog/visibility.h"
#include "data/json_value.h"
#include "source/privacy/inventory.h"
#include "sql/generate/quote.h"

#include <string.h>

typedef struct {
    const PrivacyRule *rule;
    char *first, *second; /* what it matches, in words; the second is of another meaning */
    unsigned meanings;    /* of the first */
    char *table_database; /* of the first, within the source that is being read */
} RuleFinding;

struct RuleReview {
    GArray *findings;
    GPtrArray *faults; /* a sentence for each source that fails every call */
};

static void finding_clear(void *data) {
    RuleFinding *finding = data;
    g_free(finding->first);
    g_free(finding->second);
    g_free(finding->table_database);
}

RuleReview *rule_review_new(void) {
    RuleReview *review = g_new(RuleReview, 1);
    review->findings = g_array_new(false, false, sizeof(RuleFinding));
    g_array_set_clear_func(review->findings, finding_clear);
    review->faults = g_ptr_array_new_with_free_func(g_free);
    return review;
}

void rule_review_free(RuleReview *review) {
    g_array_unref(review->findings);
    g_ptr_array_unref(review->faults);
    g_free(review);
}

static guint find_finding(RuleReview *review, const PrivacyRule *rule) {
    for (guint i = 0; i < review->findings->len; i++) {
        const PrivacyRule *known = g_array_index(review->findings, RuleFinding, i).rule;
        if (g_str_equal(known->text, rule->text) && g_str_equal(known->owner, rule->owner))
            return i;
    }
    g_array_append_vals(review->findings, &(RuleFinding){.rule = rule}, 1);
    return review->findings->len - 1;
}

/* It names one table, and leaves open which database that is in. */
static bool leaves_database_open(const PrivacyRule *rule, unsigned meanings) {
    return rule->count == (meanings & MEANING_TABLE ? 1 : 2) && !strchr(rule->parts[0], '*');
}

static void note_match(RuleFinding *finding, const char *database, const char *table, const char *column) {
    unsigned meanings = finding->second ? 0 : rule_match(finding->rule, database, table, column);
    if (!meanings)
        return;
    bool is_elsewhere = finding->table_database && !g_str_equal(finding->table_database, database) &&
                        leaves_database_open(finding->rule, meanings);
    if (!finding->table_database)
        finding->table_database = g_strdup(database);
    if (finding->first && (meanings & finding->meanings) && !is_elsewhere)
        return;
    *(finding->first ? &finding->second : &finding->first) =
        meanings & MEANING_TABLE ? g_strdup_printf("the table %s.%s", database, table)
                                 : g_strdup_printf("the column %s.%s.%s", database, table, column);
    finding->meanings = meanings;
}

/* Asks the catalog what each query would, of a name that no table has. */
static bool check_server(Source *source, const Access *access, GError **error) {
    g_autoptr(GArray) tables = g_array_new(false, false, sizeof(TableName));
    g_array_append_vals(tables, &(TableName){.table = SHIELD_ROWS}, 1);
    g_autoptr(Inventory) inventory = source_judge_tables(source, tables, access, error);
    return inventory &&
           (inventory->answers->len || inventory_refuse_server("its catalog cannot be read", error));
}

bool rule_review_read(RuleReview *review, Source *source, const GPtrArray *rule_sets, const Access *access,
                      GError **error) {
    g_autoptr(Rows) databases = source_browse(source, CATALOG_DATABASES, NULL, NULL, access, error);
    if (!databases)
        return false;
    g_autoptr(GError) fault = NULL;
    if (!check_server(source, access, &fault) && error_is(fault, ERROR_REFUSED))
        g_ptr_array_add(review->faults, g_strdup_printf("Each call with rules fails on the source \"%s\": %s",
                                                        source_name(source), fault->message));
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    for (guint set = 0; set < rule_sets->len; set++) {
        const GArray *rules = ((const PrivacyRules *)rule_sets->pdata[set])->all;
        for (guint i = 0; i < rules->len; i++)
            g_hash_table_add(chosen,
                             GUINT_TO_POINTER(find_finding(review, &g_array_index(rules, PrivacyRule, i))));
    }
    for (guint i = 0; i < review->findings->len; i++)
        g_clear_pointer(&g_array_index(review->findings, RuleFinding, i).table_database, g_free);
    for (size_t place = 0; place < rows_count(databases); place++) {
        if (rows_flag(databases, place, DATABASES_IS_SYSTEM))
            continue;
        const char *database = rows_text(databases, place, DATABASES_NAME) ?: "";
        g_autoptr(Rows) columns = source_browse(source, CATALOG_COLUMNS, database, NULL, access, error);
        if (!columns)
            return false;
        for (guint i = 0; i < review->findings->len; i++)
            for (size_t row = 0;
                 row < rows_count(columns) && g_hash_table_contains(chosen, GUINT_TO_POINTER(i)); row++)
                note_match(&g_array_index(review->findings, RuleFinding, i), database,
                           rows_text(columns, row, COLUMNS_TABLE) ?: "",
                           rows_text(columns, row, COLUMNS_NAME) ?: "");
    }
    return true;
}

GPtrArray *rule_review_doubts(const RuleReview *review) {
    GPtrArray *doubts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < review->faults->len; i++)
        g_ptr_array_add(doubts, g_strdup(review->faults->pdata[i]));
    for (guint i = 0; i < review->findings->len; i++) {
        const RuleFinding *finding = &g_array_index(review->findings, RuleFinding, i);
        const PrivacyRule *rule = finding->rule;
        if (finding->first && !finding->second)
            continue;
        GString *text = g_string_new(NULL);
        g_string_printf(text, "The rule \"%s\" of %s ", rule->text, rule->owner);
        if (finding->second)
            g_string_append_printf(text,
                                   "could mean %s or %s, so it covers both. Write database.table.column.",
                                   finding->first, finding->second);
        else
            g_string_append(text, "matches nothing.");
        if (!finding->first && rule->count == 1)
            g_string_append_printf(text, " For columns of that name, write \"*.%s\".", rule->text);
        g_ptr_array_add(doubts, g_string_free(text, false));
    }
    return doubts;
}

static void append_rule_part(GString *rule, const char *name) {
    if (strpbrk(name, ".,\"`[ "))
        sql_append_name(rule, (Dialect){.id = DIALECT_GENERIC}, name);
    else
        g_string_append(rule, name);
}

char *rule_review_suggest(Source *source, const char *database, const Access *access, GError **error) {
    if (source_rules(source) && !check_server(source, access, error))
        return NULL;
    g_autoptr(Rows) columns = visibility_ask(source, CATALOG_COLUMNS, database, NULL, access, error);
    if (!columns)
        return NULL;
    static const char *const settings[] = {"hide", "mask"};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autoptr(json_t) rules = json_array();
        for (size_t row = 0; row < rows_count(columns); row++) {
            const char *name = rows_text(columns, row, COLUMNS_NAME) ?: "";
            if (rows_flag(columns, row, COLUMNS_IS_MASKED) || secret_names_match(name) != (i == 0) ||
                (i > 0 && !secret_names_match_personal(name)))
                continue;
            g_autoptr(GString) rule = g_string_new(NULL);
            append_rule_part(rule, rows_text(columns, row, COLUMNS_TABLE) ?: "");
            append_rule_part(g_string_append_c(rule, '.'), name);
            json_array_append_new(rules, json_string(rule->str));
        }
        g_autofree char *list = json_array_size(rules) ? json_dumps(rules, 0) : NULL;
        if (list)
            g_string_append_printf(text, "%s\"%s\": %s", text->len ? ",\n" : "", settings[i], list);
    }
    return g_string_free(text, false);
}
