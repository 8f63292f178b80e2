/* Tells from the first words of a statement whether it is a query, a report such as SHOW, or
 * something else. */
#pragma once

#include "base/error.h"
#include "sql/lex/lexer.h"

/* Whether the text begins a query, as against SHOW, EXPLAIN and the like. */
bool statement_kind_is_query(SqlLexer lexer);

/* Fails unless the lexer's text begins a reading statement. Moves the lexer past EXPLAIN and its options. */
bool statement_kind_check(SqlLexer *lexer, GError **error);
