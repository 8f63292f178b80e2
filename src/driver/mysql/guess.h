/* A statement takes one round trip only if it is run before the server has described its columns, which
 * decide whether binary rows or text rows are exact (narrow.h). So the form is guessed from the statement's
 * text. A wrong guess costs time, and never a value. */
#pragma once

#include "driver/driver.h"

typedef enum {
    ROWS_UNDECIDED,
    ROWS_BINARY,
    ROWS_TEXT,
    ROWS_BOTH_WAYS,
} RowForm;

/* ROWS_BINARY, ROWS_TEXT, or ROWS_UNDECIDED where a wrong guess could cost more than the trip that
 * it saves. */
RowForm guess_row_form(const Query *query, bool is_mariadb);

/* Whether the statement might give many rows. */
bool guess_is_bulk(const Statement *statement);
