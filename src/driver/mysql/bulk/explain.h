/* Reads the server's plan for a query, from the rows of EXPLAIN_AS_TABLE. */
#pragma once

#include "driver/catalog.h"

#include <stdint.h>

#define EXPLAIN_AS_TABLE "EXPLAIN FORMAT=TRADITIONAL "

/* The server's estimate of the rows that the query goes through. */
uint64_t explain_count_rows(const Rows *plan, bool is_mariadb);

/* Whether it reads all of one table in the order in which that is stored, and sends each row as it comes. */
bool explain_is_full_scan(const Rows *plan, bool is_mariadb);
