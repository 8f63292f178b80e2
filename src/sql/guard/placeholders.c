/* Finds each `:name` in a statement and writes the dialect's placeholder, or a list of them, in its place. */
#include "sql/guard/placeholders.h"

#include "sql/grammar.h"
#include "sql/lex/lexer.h"

#include <string.h>

#define MOST_PLACEHOLDERS 65535 /* as many as the wire protocols can count */

typedef struct {
    const Parameter *parameter;
    size_t number;       /* of its placeholder; 0 until it is used, and SIZE_MAX if it has none to share */
    size_t exact_number; /* likewise, for Parameter.exact */
} BoundValue;

typedef struct {
    const Grammar *grammar;
    const char *numbered; /* what precedes a number, or NULL for `?` */
    LongNumbers long_numbers;
    GHashTable *lists; /* name to GArray of BoundValue */
    GPtrArray *bound;
    GString *text;
    size_t placeholder_count;
    size_t open_colons; /* brackets and `?` operators that a colon of SQL's own may belong to */
    unsigned in_depth;  /* the depth of the values in the latest `IN (...)` while it is open; else 0 */
} Rewriter;

static void rewriter_clear(Rewriter *rewriter) {
    g_hash_table_unref(rewriter->lists);
    if (rewriter->bound)
        g_ptr_array_unref(rewriter->bound);
    if (rewriter->text)
        g_string_free(rewriter->text, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rewriter, rewriter_clear)

static GHashTable *group_by_name(const SqlText *sql) {
    GHashTable *lists = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < sql->parameter_count; i++) {
        const BoundValue value = {.parameter = &sql->parameters[i]};
        GArray *list = g_hash_table_lookup(lists, value.parameter->name);
        if (!list) {
            list = g_array_new(false, false, sizeof(BoundValue));
            g_hash_table_insert(lists, (char *)value.parameter->name, list);
        }
        g_array_append_val(list, value);
    }
    return lists;
}

/* A value gets the type that the same literal would have. */
static const Wrapper *wrapper_for(const Grammar *grammar, const Parameter *parameter, bool is_tested) {
    if (parameter->kind == PARAMETER_TEXT && is_tested && grammar->tested_text.before)
        return &grammar->tested_text;
    if (parameter->kind == PARAMETER_INTEGER && grammar->small_integer.before &&
        parameter->integer >= INT32_MIN && parameter->integer <= INT32_MAX)
        return &grammar->small_integer;
    return &grammar->typed[parameter->kind];
}

static size_t count_places(const Parameter *number) {
    const char *point = strchr(number->text, '.');
    return point ? strlen(point + 1) : 0;
}

static bool can_bind(const Rewriter *rewriter, const Parameter *parameter) {
    if (!parameter->is_long)
        return true;
    size_t places = count_places(parameter);
    size_t whole = strcspn(parameter->text + strspn(parameter->text, "-0"), ".");
    return places <= rewriter->long_numbers.places && whole + places <= rewriter->long_numbers.digits;
}

static bool check_exact(const Rewriter *rewriter, const Parameter *parameter, GError **error) {
    return can_bind(rewriter, parameter) ||
           error_set(error, ERROR_INVALID,
                     "The parameter `%s` has more digits than this source can bind exactly. Round it to 15 "
                     "digits, or send it as a string and cast that in the SQL.",
                     parameter->name);
}

static void append_placeholder(Rewriter *rewriter, BoundValue *value, bool is_tested) {
    if (value->parameter->kind == PARAMETER_NULL) {
        g_string_append(rewriter->text, "NULL");
        value->number = SIZE_MAX;
        return;
    }
    /* Uses of a name share a number, so that the engine sees the same expression in SELECT and GROUP BY. One
     * that is tested, as in `:a IS NULL`, gets its own, since its cast would settle the type of
     * the others. */
    const Wrapper *wrapper = wrapper_for(rewriter->grammar, value->parameter, is_tested);
    bool stands_apart = wrapper == &rewriter->grammar->tested_text;
    size_t number = value->number;
    if (!rewriter->numbered || stands_apart || number == 0 || number == SIZE_MAX) {
        g_ptr_array_add(rewriter->bound, (Parameter *)value->parameter);
        number = rewriter->bound->len;
        value->number = stands_apart ? (value->number ?: SIZE_MAX) : number;
    }
    g_string_append(rewriter->text, wrapper->before ?: "");
    if (rewriter->numbered)
        g_string_append_printf(rewriter->text, "%s%zu", rewriter->numbered, number);
    else
        g_string_append_c(rewriter->text, '?');
    if (value->parameter->is_long && rewriter->long_numbers.append_type)
        rewriter->long_numbers.append_type(rewriter->text, value->parameter->text,
                                           count_places(value->parameter));
    else
        g_string_append(rewriter->text, wrapper->after ?: "");
}

static void append_exact_placeholder(Rewriter *rewriter, BoundValue *value) {
    BoundValue exact = {.parameter = value->parameter->exact, .number = value->exact_number};
    append_placeholder(rewriter, &exact, false);
    value->exact_number = exact.number;
    value->number = value->number ?: SIZE_MAX;
}

/* Whether the placeholder between these tokens is all of one side of a comparison. In arithmetic a float must
 * stay one, or `x / :n` would become a division of integers. */
static bool is_compared(const Rewriter *rewriter, const SqlToken *before, const SqlToken *next) {
    if (sql_token_is_any_symbol(before, "+-*/%^") || sql_token_is_any_symbol(next, "+-*/%^:"))
        return false;
    bool is_in_member =
        (sql_token_is_symbol(before, '(') && rewriter->in_depth == before->depth + 1) ||
        (sql_token_is_symbol(before, ',') && rewriter->in_depth && rewriter->in_depth == before->depth);
    return is_in_member || sql_token_is_any_symbol(before, "=<>") || sql_token_is_any_symbol(next, "=<>!") ||
           sql_token_is_word(before, "between") || sql_token_is_word(before, "and");
}

static void follow_in_list(Rewriter *rewriter, const SqlToken *previous, const SqlToken *token) {
    if (sql_token_is_symbol(token, '(') && sql_token_is_word(previous, "in"))
        rewriter->in_depth = token->depth + 1;
    else if (token->depth < rewriter->in_depth || sql_token_is_word(token, "select"))
        rewriter->in_depth = 0;
}

static bool append_list(Rewriter *rewriter, GArray *list, const SqlToken *before, const SqlToken *next,
                        GError **error) {
    rewriter->placeholder_count += list->len;
    if (rewriter->placeholder_count > MOST_PLACEHOLDERS)
        return error_set(error, ERROR_LIMIT, "The SQL binds more than the limit of %d values.",
                         MOST_PLACEHOLDERS);
    for (unsigned i = 0; i < list->len; i++) {
        if (i > 0)
            g_string_append(rewriter->text, ", ");
        BoundValue *value = &g_array_index(list, BoundValue, i);
        if (!check_exact(rewriter, value->parameter, error))
            return false;
        const Parameter *exact = value->parameter->exact;
        if (exact && is_compared(rewriter, before, next) && can_bind(rewriter, exact))
            append_exact_placeholder(rewriter, value);
        else
            append_placeholder(rewriter, value, sql_token_is_word(next, "is"));
    }
    return true;
}

/* A colon straight after an operand is SQL's own: `a[1:n]`, `{'k':v}`, `{p:Int64}`, `json.a.:Int64`. */
static bool starts_placeholder(const SqlToken *previous, const SqlToken *colon, const SqlLexer *lexer) {
    if (!sql_token_is_symbol(colon, ':'))
        return false;
    SqlToken name = sql_lexer_peek(lexer);
    if (name.kind != SQL_TOKEN_WORD || name.text != colon->text + 1)
        return false;
    if (previous->text + previous->length != colon->text)
        return true;
    return previous->kind == SQL_TOKEN_SYMBOL && !strchr(")].", *previous->text);
}

static void count_open_colons(Rewriter *rewriter, const SqlToken *token, Syntax syntax) {
    bool has_slices = syntax & SYNTAX_SLICES;
    if (sql_token_is_symbol(token, has_slices ? '[' : '?'))
        rewriter->open_colons++;
    else if (sql_token_is_symbol(token, has_slices ? ']' : ':') && rewriter->open_colons > 0)
        rewriter->open_colons--;
}

/* The engine's own placeholders, such as `$1`, are refused: they would take values meant for a `:name`. */
static bool is_engine_placeholder(const Rewriter *rewriter, const SqlToken *token, Syntax syntax) {
    if (token->kind != SQL_TOKEN_VARIABLE)
        return false;
    bool binds_at_names =
        (syntax & SYNTAX_TCL_VARIABLES) || (rewriter->numbered && *rewriter->numbered == '@');
    return *token->text != '@' || (binds_at_names && token->text[1] != '@');
}

/* The tokens before the one at hand, the nearest first. */
typedef struct {
    SqlToken tokens[5];
} Recent;

static void remember(Recent *recent, const SqlToken *token) {
    memmove(recent->tokens + 1, recent->tokens, sizeof recent->tokens - sizeof *token);
    recent->tokens[0] = *token;
}

/* Whether the tokens, read backwards, are `= ANY (`, `<> ALL (`, `IN UNNEST (` or the like. */
static bool opens_array_test(const Grammar *grammar, const SqlToken *before) {
    if (!sql_token_is_symbol(&before[0], '('))
        return false;
    if (sql_token_is_word(&before[1], "unnest"))
        return sql_token_is_word(&before[2], "in");
    bool is_comparison = sql_token_is_any_symbol(&before[2], "=<>~");
    bool is_match = (grammar->syntax & SYNTAX_SLICES) &&
                    (sql_token_is_word(&before[2], "like") || sql_token_is_word(&before[2], "ilike"));
    return !grammar->any_takes_list && (is_comparison || is_match) &&
           (sql_token_is_word(&before[1], "any") || sql_token_is_word(&before[1], "all") ||
            sql_token_is_word(&before[1], "some"));
}

/* A list becomes `a, b, c`. Other libraries bind it as one array, so people write the SQL for that. */
static bool check_list_use(const Grammar *grammar, const Recent *recent, const GArray *list, GError **error) {
    const Parameter *first = g_array_index(list, BoundValue, 0).parameter;
    const SqlToken *before = recent->tokens;
    bool is_cast = sql_token_is_symbol(&before[0], '(') && sql_token_is_word(&before[1], "cast");
    bool lacks_brackets = list->len > 1 && sql_token_is_word(&before[0], "in");
    if (!first->is_in_list || !(lacks_brackets || opens_array_test(grammar, is_cast ? before + 2 : before)))
        return true;
    return error_set(error, ERROR_INVALID,
                     "A list is bound as separate values, not as an array. Write IN (:%s) or NOT IN (:%s)%s.",
                     first->name, first->name,
                     grammar->syntax & SYNTAX_SLICES ? ", or put it within ARRAY[...]" : "");
}

static bool rewrite(Rewriter *rewriter, const Statement *statement, GError **error) {
    SqlLexer lexer = sql_lexer_start(statement->dialect, statement->text, statement->length);
    const char *copied = statement->text;
    Recent recent = {.tokens[0].text = copied};
    for (SqlToken token; sql_lexer_next(&lexer, &token); remember(&recent, &token)) {
        if (is_engine_placeholder(rewriter, &token, lexer.syntax))
            return error_set(error, ERROR_INVALID, "Write placeholders as :name, not as %.*s.",
                             (int)MIN(token.length, 40), token.text);
        bool may_be_own_colon = rewriter->open_colons > 0;
        if (!starts_placeholder(&recent.tokens[0], &token, &lexer)) {
            count_open_colons(rewriter, &token, lexer.syntax);
            follow_in_list(rewriter, &recent.tokens[0], &token);
            continue;
        }
        const char *colon = token.text;
        sql_lexer_next(&lexer, &token);
        g_autofree char *name = g_strndup(token.text, token.length);
        GArray *list = g_hash_table_lookup(rewriter->lists, name);
        if (!list && may_be_own_colon)
            continue;
        if (!list)
            return error_set(error, ERROR_INVALID, "The SQL uses :%s, but params has no value for it.", name);
        g_string_append_len(rewriter->text, copied, colon - copied);
        copied = lexer.next;
        SqlToken next = sql_lexer_peek(&lexer);
        if (!check_list_use(rewriter->grammar, &recent, list, error) ||
            !append_list(rewriter, list, recent.tokens, &next, error))
            return false;
    }
    g_string_append(rewriter->text, copied);
    return true;
}

static bool check_all_used(const Rewriter *rewriter, const SqlText *sql, GError **error) {
    for (size_t i = 0; i < sql->parameter_count; i++) {
        const char *name = sql->parameters[i].name;
        const GArray *list = g_hash_table_lookup(rewriter->lists, name);
        if (g_array_index(list, BoundValue, 0).number == 0)
            return error_set(
                error, ERROR_INVALID,
                "params has a value for \"%s\", but the SQL has no :%s outside strings and comments.", name,
                name);
    }
    return true;
}

bool placeholders_resolve(Statement *statement, const SqlText *sql, GError **error) {
    const Grammar *grammar = grammar_of(statement->dialect.id);
    /* This mode means a general-purpose driver, which binds every fraction as a double. */
    bool is_generic = statement->dialect.modes & SQL_MODE_QUESTION_MARKS;
    g_auto(Rewriter) rewriter = {
        .grammar = grammar,
        .numbered = is_generic ? NULL : grammar->placeholder,
        .long_numbers = is_generic ? (LongNumbers){0} : grammar->long_numbers,
        .lists = group_by_name(sql),
        .bound = g_ptr_array_new(),
        .text = g_string_sized_new(statement->length),
    };
    if (!rewrite(&rewriter, statement, error) || (!sql->is_own && !check_all_used(&rewriter, sql, error)))
        return false;
    g_free(statement->text);
    statement->length = rewriter.text->len;
    statement->text = g_string_free(g_steal_pointer(&rewriter.text), false);
    statement->parameter_count = rewriter.bound->len;
    statement->parameters = (const Parameter **)g_ptr_array_free(g_steal_pointer(&rewriter.bound), false);
    return true;
}
