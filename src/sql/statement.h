/* Defines SQL as a caller gives it, and the statement that an engine is sent once the guard has
 * admitted it. */
#pragma once

#include "base/error.h"
#include "sql/dialect.h"
#include "sql/parameter.h"
#include "sql/shield.h"

/* SQL as a caller gives it. With NULL `parameters` the text is left alone. */
typedef struct {
    const char *text;
    size_t length;
    const Parameter *parameters;
    size_t parameter_count;
    bool is_own; /* rowtap wrote it, so that it may use what users may not, and parameters may go unused */
} SqlText;

typedef struct {
    Dialect dialect;
    /* What to send: the user's text without closing semicolons or GO, NUL-terminated, with placeholders
     * in the dialect's form: `$1`, `?`, `@p1`, `{p1:Int64}`. */
    char *text;
    size_t length;
    /* One for each `?` in order, or for each number from 1, which the text may use more than once. They
     * borrow from the SqlText. None is PARAMETER_NULL: that is written as the keyword, which fits
     * any type. */
    const Parameter **parameters;
    size_t parameter_count;
    bool is_query;        /* SELECT, WITH, VALUES or TABLE, as against SHOW, EXPLAIN and the like */
    const Shield *shield; /* set if the source has rules */
    /* If statement_edit has changed the text: what it was, and the edits. A borrowed copy may also have put
     * `lead_length` bytes in front. */
    char *written;
    GArray *edits;
    size_t lead_length;
} Statement;

/* Replaces the bytes from `start` to `end`. */
typedef struct {
    size_t start, end;
    GString *text;
} StatementEdit;

GArray *statement_edits_new(void); /* it frees their texts */

/* The edits are in order, and do not overlap. */
GString *statement_edited_text(const Statement *statement, const GArray *edits);
void statement_edit(Statement *statement, GArray *edits);

void statement_free(Statement *statement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Statement, statement_free)

/* For an engine's error: `line 2, column 8, near "…"` for a byte offset into the statement's text. It tells
 * of the text as it was before any edits. */
char *statement_describe_position(const Statement *statement, size_t offset);
