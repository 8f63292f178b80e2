/* Parses rules, and matches them with names. */
#include "source/privacy/rules.h"

#include "sql/generate/quote.h"

#include <string.h>

#define MOST_PARTS 3

char *rules_fold(const char *name) {
    if (g_str_is_ascii(name))
        return g_ascii_strdown(name, -1);
    g_autofree char *valid = g_utf8_make_valid(name, -1), *folded = g_utf8_casefold(valid, -1);
    return g_utf8_normalize(folded, -1, G_NORMALIZE_NFC);
}

/* NULL stands for every name. */
static bool matches(const char *pattern, const char *name) {
    if (!name || g_str_equal(pattern, "*"))
        return g_str_equal(pattern, "*");
    g_autofree char *folded = rules_fold(name);
    return strchr(pattern, '*') ? g_pattern_match_simple(pattern, folded) : g_str_equal(pattern, folded);
}

/* A nested column is stored as several, such as `name.part`. */
static bool matches_column(const char *pattern, const char *name) {
    const char *dot = name ? strchr(name, '.') : NULL;
    g_autofree char *whole = dot ? g_strndup(name, (size_t)(dot - name)) : NULL;
    return matches(pattern, name) || (whole && matches(pattern, whole));
}

unsigned rule_match(const PrivacyRule *rule, const char *database, const char *table, const char *column) {
    char *const *end = rule->parts + rule->count;
    bool is_of_table =
        rule->count < 3 && matches(end[-1], table) && (rule->count < 2 || matches(end[-2], database));
    bool is_of_column = rule->count > 1 && matches_column(end[-1], column) && matches(end[-2], table) &&
                        (rule->count < 3 || matches(end[-3], database));
    return (is_of_table ? MEANING_TABLE : 0U) | (is_of_column ? MEANING_COLUMN : 0U);
}

Protection rules_judge(const PrivacyRules *rules, const char *database, const char *table,
                       const char *column) {
    Protection protection = PROTECTION_NONE;
    for (guint i = 0; i < rules->all->len; i++) {
        const PrivacyRule *rule = &g_array_index(rules->all, PrivacyRule, i);
        if (rule->protection > protection && rule_match(rule, database, table, column))
            protection = rule->protection;
    }
    return protection;
}

/* This goes by the rules alone, so that it holds whatever became of the SQL. */
static bool may_read(const Shield *shield, const char *database, const char *table, const char *column,
                     const char *scope) {
    Protection protection =
        rules_judge((const PrivacyRules *)shield, database, table, column && *column ? column : NULL);
    return protection == PROTECTION_NONE ||
           (protection == PROTECTION_MASKED && (!column || !*column || g_strcmp0(scope, SHIELD_ROWS) == 0));
}

static void rule_clear(void *data) {
    PrivacyRule *rule = data;
    g_free(rule->text);
    g_free(rule->owner);
    g_strfreev(rule->parts);
}

PrivacyRules *rules_new(const char *key) {
    PrivacyRules *rules = g_new(PrivacyRules, 1);
    *rules = (PrivacyRules){
        {key, may_read},
        g_array_new(false, false, sizeof(PrivacyRule)),
        {.name = SHIELD_KEY, .kind = PARAMETER_TEXT, .text = key, .length = key ? strlen(key) : 0}};
    g_array_set_clear_func(rules->all, rule_clear);
    return rules;
}

void rules_free(PrivacyRules *rules) {
    if (rules)
        g_array_unref(rules->all);
    g_free(rules);
}

static bool add_rule(PrivacyRules *rules, const char *text, Protection protection, const char *owner,
                     GError **error) {
    g_auto(GStrv) parts = sql_split_name((Dialect){.id = DIALECT_GENERIC}, text, NULL);
    bool is_list = strchr(text, ',') && !strpbrk(text, "\"`[");
    if (!parts || is_list || g_strv_length(parts) > MOST_PARTS)
        return error_set(
            error, ERROR_INVALID,
            "\"%s\" is not a rule to %s. Each rule names one table, table.column, database.table or "
            "database.table.column.",
            text, protection == PROTECTION_HIDDEN ? "hide" : "mask");
    for (char **part = parts; *part; part++) {
        g_autofree char *typed = *part;
        *part = rules_fold(typed);
    }
    PrivacyRule rule = {g_strdup(text), g_strdup(owner), protection, .count = g_strv_length(parts)};
    rule.parts = g_steal_pointer(&parts);
    g_array_append_val(rules->all, rule);
    return true;
}

bool rules_add(PrivacyRules *rules, GStrv hidden, GStrv masked, const char *owner, GError **error) {
    for (; hidden && *hidden; hidden++)
        if (!add_rule(rules, *hidden, PROTECTION_HIDDEN, owner, error))
            return false;
    for (; masked && *masked; masked++)
        if (!add_rule(rules, *masked, PROTECTION_MASKED, owner, error))
            return false;
    return true;
}
