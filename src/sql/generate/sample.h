/* Writes the SQL that reads a bounded sample of a table's rows. No state: any thread may call these. */
#pragma once

#include "base/error.h"
#include "sql/dialect.h"

#include <stdint.h>

/* Ways to bound the rows, best first. */
typedef enum {
    SAMPLING_SPREAD, /* blocks from all over a stored table, aiming at a little under `rows` */
    SAMPLING_FIRST,
    SAMPLING_FIRST_BY_LIMIT, /* for an unknown engine, which may take LIMIT and not FETCH FIRST */
    SAMPLING_COUNT,
} Sampling;

typedef struct {
    Dialect dialect;
    const char *database, *table;
    const char *filter; /* from sample_admit_filter, or NULL */
    Sampling sampling;
    uint64_t rows;       /* at most */
    uint64_t table_rows; /* an estimate, from which a spread sample takes its share */
} TableSample;

/* Whether the dialect has this way of sampling. A filtered sample is never spread. */
bool sample_is_possible(const TableSample *sample);

/* Appends a query that gives the select list `columns` for the sample's rows. */
void sample_append_query(GString *out, const TableSample *sample, const char *columns);

/* Appends `SELECT columns FROM rest`, cut to `rows` as the sample's first rows would be. */
void sample_append_limited(GString *out, const TableSample *sample, const char *columns, const char *rest,
                           uint64_t rows);

/* Checks that a caller's condition cannot reach outside the brackets that it will stand in, and gives it
 * without any leading WHERE. What it does is for the guard to judge, in the whole query. */
const char *sample_admit_filter(Dialect dialect, const char *condition, GError **error);
