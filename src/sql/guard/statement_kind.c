/* Matches a statement's first words against those that its dialect lists as reading. */
#include "sql/guard/statement_kind.h"

#include "sql/grammar.h"
#include "sql/guard/refusal.h"
#include "sql/lex/words.h"

#define EXPLAIN_OPTIONS \
    "analyze analyse verbose extended partitions query plan ast syntax tree pipeline estimate"
#define EXPLAINABLE_WRITES "insert update delete replace"

static void skip(SqlLexer *lexer, unsigned count) {
    for (SqlToken token; count > 0; count--)
        sql_lexer_next(lexer, &token);
}

static SqlToken next_past_brackets(SqlLexer *lexer) {
    SqlToken token;
    while (sql_lexer_next(lexer, &token) && sql_token_is_symbol(&token, '('))
        continue;
    return token;
}

bool statement_kind_is_query(SqlLexer lexer) {
    SqlToken first = next_past_brackets(&lexer);
    return words_contain_token(grammar_of(lexer.dialect.id)->queries, &first);
}

/* The tokens of the EXPLAIN option that comes next, or 0. */
static unsigned option_length(SqlLexer lexer, const Grammar *grammar) {
    SqlToken token;
    sql_lexer_next(&lexer, &token);
    if (words_match_phrase("_ =, for schema|database", &token, &lexer, NULL))
        return 3;
    if (words_match_phrase("using json|tabular|text", &token, &lexer, NULL))
        return 2;
    if (words_contain_token(EXPLAIN_OPTIONS, &token) || sql_token_is_symbol(&token, ','))
        return 1;
    if (!sql_token_is_symbol(&token, '('))
        return 0;
    SqlToken first = sql_lexer_peek(&lexer);
    if (first.kind != SQL_TOKEN_WORD || words_contain_token(grammar->queries, &first))
        return 0;
    /* A list of options holds no brackets, so no call is passed over with it. */
    for (unsigned count = 2; sql_lexer_next(&lexer, &token); count++)
        if (token.kind == SQL_TOKEN_SYMBOL && !sql_token_is_symbol(&token, ','))
            return sql_token_is_symbol(&token, ')') ? count : 0;
    return 0;
}

/* An unknown engine has options and statements that are not listed here, and ANALYZE would run one. */
static bool may_analyze(SqlLexer lexer) {
    return (lexer.syntax & SYNTAX_UNKNOWN) && words_contain_any_name("analyze analyse", lexer);
}

static bool check_explained(SqlLexer *lexer, const Grammar *grammar, const SqlToken *explain,
                            GError **error) {
    bool may_run = sql_token_is_word(explain, "analyze") || may_analyze(*lexer);
    for (unsigned count; (count = option_length(*lexer, grammar)) > 0;)
        skip(lexer, count);
    if (statement_kind_is_query(*lexer))
        return true;
    SqlLexer ahead = *lexer;
    SqlToken first = next_past_brackets(&ahead);
    if (grammar->explains_tables && !may_run && sql_token_is_name(&first) &&
        !words_contain_token(EXPLAINABLE_WRITES, &first))
        return true;
    return refusal_set(error, lexer, explain, "is not followed by a query");
}

static bool check_pragma(SqlLexer lexer, const Grammar *grammar, GError **error) {
    SqlToken name, next;
    do {
        sql_lexer_next(&lexer, &name);
        sql_lexer_next(&lexer, &next);
    } while (sql_token_is_symbol(&next, '.'));
    Word word = word_of_token(lexer.dialect, &name);
    if (words_contain(grammar->pragmas_of_name, word.text))
        return true;
    if (!words_contain(grammar->pragmas, word.text))
        return refusal_set(error, &lexer, &name, "is not a PRAGMA that only reads");
    return next.kind == SQL_TOKEN_END ||
           refusal_set(error, &lexer, &name, REASON_SETTINGS " when given a value");
}

bool statement_kind_check(SqlLexer *lexer, GError **error) {
    const Grammar *grammar = grammar_of(lexer->dialect.id);
    SqlLexer ahead = *lexer;
    SqlToken first = next_past_brackets(&ahead);
    if (statement_kind_is_query(*lexer) || words_match_phrase(grammar->reports, &first, &ahead, NULL))
        return true;
    if (words_match_phrase(grammar->explainers, &first, &ahead, NULL)) {
        *lexer = ahead;
        return check_explained(lexer, grammar, &first, error);
    }
    if (grammar->pragmas && sql_token_is_word(&first, "pragma"))
        return check_pragma(ahead, grammar, error);
    return refusal_set(error, lexer, &first, "does not begin a reading statement, such as SELECT");
}
