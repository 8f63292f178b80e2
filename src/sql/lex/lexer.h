/* Splits SQL into tokens as a dialect's engine would, skipping space and comments. A lexer allocates
 * nothing and borrows its text; copy one to look ahead. */
#pragma once

#include "sql/dialect.h"
#include "sql/syntax.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

typedef enum {
    SQL_TOKEN_END,
    SQL_TOKEN_WORD,        /* a keyword or a bare name */
    SQL_TOKEN_QUOTED_NAME, /* the span includes quotes and any prefix, as a string's does */
    SQL_TOKEN_STRING,
    SQL_TOKEN_NUMBER,
    SQL_TOKEN_VARIABLE, /* the engine's own variables and placeholders: `@x`, `@@x`, `$1`, `?` */
    SQL_TOKEN_SYMBOL,   /* one character, or `::` */
    SQL_TOKEN_INVALID,  /* see the lexer's `problem`; only SQL_TOKEN_END follows */
} SqlTokenKind;

typedef struct {
    SqlTokenKind kind;
    const char *text; /* points into the lexer's text */
    size_t length;
    unsigned depth; /* of the (), [] and {} around it; a bracket counts as outside its own pair */
} SqlToken;

typedef struct {
    Dialect dialect;
    const char *start, *next, *end;
    Syntax syntax;
    unsigned depth;
    const char *problem; /* what an invalid token is, such as "a string that is never closed" */
} SqlLexer;

SqlLexer sql_lexer_start(Dialect dialect, const char *text, size_t length);

/* False at the end of the text, where `token` is SQL_TOKEN_END. */
bool sql_lexer_next(SqlLexer *lexer, SqlToken *token);

/* The next token, without moving on. */
SqlToken sql_lexer_peek(const SqlLexer *lexer);

/* Whether the token is this bare word, in any letter case. */
bool sql_token_is_word(const SqlToken *token, const char *word);

static inline bool sql_token_is_symbol(const SqlToken *token, char symbol) {
    return token->kind == SQL_TOKEN_SYMBOL && token->length == 1 && token->text[0] == symbol;
}

/* Here `::` counts as a colon. */
static inline bool sql_token_is_any_symbol(const SqlToken *token, const char *symbols) {
    return token->kind == SQL_TOKEN_SYMBOL && strchr(symbols, token->text[0]);
}

static inline bool sql_token_is_name(const SqlToken *token) {
    return token->kind == SQL_TOKEN_WORD || token->kind == SQL_TOKEN_QUOTED_NAME;
}

/* The value of a quoted name or a string, or the text of any other token. The caller frees it. */
char *sql_token_unquote(Dialect dialect, const SqlToken *token);
