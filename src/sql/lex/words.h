/* Lists of words and phrases, written as one string so that dialect tables stay short.
 *
 * A list of words is lower case with spaces between; `name*` stands for all that begin so.
 * A list of phrases has commas between. Each element of a phrase matches one token: a bare word or a
 * symbol, `a|b` for either, `!a|b` for anything else, and `_` for any name. A lone `!` is that symbol.
 * `'` is what some engine may take for a string: anything in quotes, or a bound value. */
#pragma once

#include "sql/lex/lexer.h"

/* Longer than any listed word, so that one cut to this size can only match by its beginning. */
typedef struct {
    char text[72];
} Word;

/* The token as lists spell it: unquoted, lower case, and without what some engines ignore in names:
 * accents, wide forms, spaces and characters that their collation does not know. */
Word word_of_token(Dialect dialect, const SqlToken *token);

/* The same for `qualifier.name`. */
Word word_of_path(Dialect dialect, const SqlToken *qualifier, const SqlToken *name);

/* NULL is the empty list. */
bool words_contain(const char *words, const char *word);

/* Whether the token is bare, and one of the words. */
bool words_contain_token(const char *words, const SqlToken *token);

/* Whether any name in the rest of the lexer's text, quoted or not, is one of the words. */
bool words_contain_any_name(const char *words, SqlLexer lexer);

/* Whether one of the phrases begins at `first`, which `lexer` has just given. If so, `length` (which may
 * be NULL) is set to the bytes that it spans. */
bool words_match_phrase(const char *phrases, const SqlToken *first, const SqlLexer *lexer, size_t *length);
