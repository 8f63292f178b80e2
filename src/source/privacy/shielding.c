/* Binds the key, so that it is in no SQL text, and checks the engine's messages. */
#include "source/privacy/shielding.h"

#include "source/privacy/plan.h"
#include "source/privacy/vetting.h"
#include "sql/lex/mentions.h"
#include "sql/lex/words.h"

#include <string.h>

#define TELLING_KEY_BYTES 8

/* Tests build this file once more with no vetting, to try each engine's second layer. */
#ifdef ROWTAP_UNGUARDED
#define IS_VETTED false
#else
#define IS_VETTED true
#endif

/* Only the plan of a query is known to tell of nothing but that query. */
static bool check_kind(const Statement *statement, GError **error) {
    SqlLexer lexer = sql_lexer_start(statement->dialect, statement->text, statement->length);
    SqlToken token = sql_lexer_peek(&lexer);
    bool is_plan = sql_token_is_word(&token, "explain");
    while (is_plan && sql_lexer_next(&lexer, &token) && !words_contain_token("select with for", &token))
        continue;
    return statement->is_query || (is_plan && words_contain_token("select with", &token)) ||
           mentions_refuse(
               statement, 0, error,
               "only queries are run. For the schema, use list_tables, describe_table or search_schema");
}

/* The key */

static size_t count_marks(SqlLexer *lexer, const char *end) {
    size_t count = 0;
    for (SqlToken token = sql_lexer_peek(lexer); token.kind != SQL_TOKEN_END && token.text < end;
         token = sql_lexer_peek(lexer)) {
        sql_lexer_next(lexer, &token);
        count += token.kind == SQL_TOKEN_VARIABLE && *token.text == '?';
    }
    return count;
}

/* Returns how many there were. */
static size_t write_placeholders(GString **text, Dialect dialect, const char *placeholder) {
    g_autoptr(GString) old = *text;
    *text = g_string_sized_new(old->len);
    const char *copied = old->str;
    size_t count = 0;
    SqlLexer lexer = sql_lexer_start(dialect, old->str, old->len);
    for (SqlToken token; sql_lexer_next(&lexer, &token);) {
        if (!sql_token_is_word(&token, SHIELD_KEY))
            continue;
        g_string_append(g_string_append_len(*text, copied, token.text - copied), placeholder);
        copied = token.text + token.length;
        count++;
    }
    g_string_append(*text, copied);
    return count;
}

/* A numbered placeholder comes after the caller's. A `?` takes its place among theirs. */
static void bind_key(Statement *statement, GArray *edits, const Parameter *key) {
    const Grammar *grammar = grammar_of(statement->dialect.id);
    const Wrapper *typed = &grammar->typed[PARAMETER_TEXT];
    g_autofree char *placeholder =
        grammar->placeholder ? g_strdup_printf("%s%s%zu%s", typed->before ?: "", grammar->placeholder,
                                               statement->parameter_count + 1, typed->after ?: "")
                             : g_strdup("?");
    GPtrArray *parameters = g_ptr_array_new();
    SqlLexer lexer = sql_lexer_start(statement->dialect, statement->text, statement->length);
    size_t taken = 0, uses = 0;
    for (guint i = 0; i < edits->len; i++) {
        StatementEdit *edit = &g_array_index(edits, StatementEdit, i);
        size_t count = write_placeholders(&edit->text, statement->dialect, placeholder);
        uses += count;
        if (grammar->placeholder)
            continue;
        for (size_t marks = count_marks(&lexer, statement->text + edit->start); marks > 0; marks--)
            g_ptr_array_add(parameters, (void *)statement->parameters[taken++]);
        for (; count > 0; count--)
            g_ptr_array_add(parameters, (void *)key);
    }
    while (taken < statement->parameter_count)
        g_ptr_array_add(parameters, (void *)statement->parameters[taken++]);
    if (grammar->placeholder && uses)
        g_ptr_array_add(parameters, (void *)key);
    g_free((void *)statement->parameters);
    statement->parameter_count = parameters->len;
    statement->parameters = (const Parameter **)g_ptr_array_free(parameters, false);
}

bool shielding_apply(Inventory *inventory, Statement *statement, GError **error) {
    if (!check_kind(statement, error))
        return false;
    g_autoptr(GArray) edits =
        IS_VETTED ? vetting_rewrite(inventory, statement, error) : statement_edits_new();
    if (!edits)
        return false;
    if (edits->len && !statement->is_query)
        return mentions_refuse(
            statement, 0, error,
            "a query on a protected table has no plan to show, which could hold its values");
    statement->shield = &inventory->rules->shield;
    if (edits->len) {
        bind_key(statement, edits, &inventory->rules->key);
        statement_edit(statement, edits);
    }
    return plan_check(inventory, statement, error);
}

/* What comes back */

static void cut_at(char *lower, const char *word, size_t length) {
    g_autofree char *sought = g_strndup(word, length);
    char *found = strstr(lower, sought);
    if (found)
        *found = '\0';
}

static void drop_from_message(GError *error, const char *pattern) {
    g_autoptr(GRegex) regex = pattern ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;
    char *rest = regex ? g_regex_replace_literal(regex, error->message, -1, 0, "", 0, NULL) : NULL;
    if (!rest)
        return;
    g_free(error->message);
    error->message = rest;
}

void shielding_clean_error(const Statement *statement, GError *error) {
    if (!statement || !statement->shield || !error)
        return;
    drop_from_message(error, privacy_dialect_of(statement->dialect.id)->guess);
    if (!statement->edits)
        return;
    drop_from_message(error, VETTING_ABSENT "(\\w+)(\\W?)\\K AS \\2\\1\\2"); /* the alias that it was given */
    drop_from_message(error, VETTING_ABSENT);
    g_autofree char *lower = g_ascii_strdown(error->message, -1);
    for (const char *const *word = privacy_dialect_of(statement->dialect.id)->telling_words; word && *word;
         word++)
        cut_at(lower, *word, strlen(*word));
    if (statement->shield->key)
        cut_at(lower, statement->shield->key, TELLING_KEY_BYTES);
    if (strlen(lower) == strlen(error->message))
        return;
    g_autofree char *whole = error->message;
    error->message = g_strdup_printf("%.*s… (the rest could show masked data)", (int)strlen(lower), whole);
}

bool shielding_check_names(const Statement *statement, const Schema *schema, GError **error) {
    const char *key = statement->edits ? statement->shield->key : NULL;
    g_autofree char *start = g_strndup(key, TELLING_KEY_BYTES);
    for (size_t i = 0; key && i < schema->count; i++)
        if (strstr(schema->fields[i].name, start) || strstr(schema->fields[i].type_name ?: "", start))
            return mentions_refuse(statement, 0, error, "column %zu of the result needs a name: add AS",
                                   i + 1);
    return true;
}
