/* A ClusteredKey is the leading columns of an InnoDB table's primary key, as far as their order in the table
 * is that of a comparison with a literal. It writes the SQL for places in that order, and never changes. */
#pragma once

#include "driver/catalog.h"
#include "sql/dialect.h"

#include <stdint.h>

typedef struct ClusteredKey ClusteredKey;

/* The query for the key. `is_table` is a condition on table_schema and table_name. The caller frees it. */
char *clustered_key_sql(const char *is_table);

/* From that query's rows. NULL if not even the first column will do. */
ClusteredKey *clustered_key_new(const Rows *columns, Dialect dialect);
void clustered_key_free(ClusteredKey *key);
bool clustered_key_equal(const ClusteredKey *key, const ClusteredKey *other);

/* The quoted name of the first column if that is an integer, or else NULL. */
const char *clustered_key_leading_integer(const ClusteredKey *key);

/* A place is one literal for each column. */

/* The query for the place that lies `rows` rows past `start`, which is NULL for the table's beginning. */
char *clustered_key_next_place_sql(const ClusteredKey *key, const char *from, GStrv start, uint64_t rows);
/* From that query's rows. NULL at the table's end, or if a value has no literal that is sure to be taken. */
GStrv clustered_key_read_place(const ClusteredKey *key, const Rows *rows);

/* The condition for the rows from `start` up to but not including `end`. Either may be NULL. */
char *clustered_key_between(const ClusteredKey *key, GStrv start, GStrv end);
