/* These functions work on a bare client, which has no command unanswered. */
#pragma once

#include "driver/catalog.h"

#include <mysql.h>

/* Sets `error` from the client's last failure. Always false. */
bool mysqld_fail(MYSQL *client, GError **error);

/* The server's or the library's code for the failure, or 0. */
unsigned mysqld_error_code(const GError *failure);

/* Runs one of the driver's own small statements, and gives all of its rows. */
Rows *mysqld_ask(MYSQL *client, const char *sql, GError **error);

/* The second half of that, once the start of the answer has been read. */
Rows *mysqld_store_rows(MYSQL *client, GError **error);
