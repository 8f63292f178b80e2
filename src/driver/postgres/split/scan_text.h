/* The text of a query that reads one relation row by row, cut where it names that relation: `TABLE name`, or
 * `SELECT expressions FROM name [alias] [WHERE expression]`, where the name may also be such a query in
 * brackets. It serves both the user's statement and the definitions of views. What the expressions do is for
 * plan.h. */
#pragma once

#include "sql/lex/lexer.h"

/* Owns its strings and never changes. */
typedef struct {
    Dialect dialect;
    char *before, *after;
    char *name;  /* as written, with its quotes and qualifiers */
    char *alias; /* the name's last part, or empty if `after` has an alias */
    bool is_only;
} ScanText;

/* NULL for any other query, and in any doubt. */
ScanText *scan_text_read(Dialect dialect, const char *text);
void scan_text_free(ScanText *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScanText, scan_text_free)

/* The query with another name for its relation. The caller frees it. */
char *scan_text_rename(const ScanText *scan, const char *name);

/* Adds the query's two halves, so that a query put between `head` and `tail` stands for its relation. Where
 * it reads the transaction's clock, it gets `now`, the text of a timestamptz. */
void scan_text_wrap(const ScanText *scan, const char *now, GString *head, GString *tail);

/* Whether something that differs between sessions, or names what can be replaced, begins at `token`, which
 * the lexer has just given. */
bool scan_text_is_unsteady(const SqlToken *token, const SqlLexer *lexer);
