/* Counts how often each spelling of a value occurs in each column of a result. For one thread. */
#pragma once

#include "catalog/profile/summary.h"
#include "source/result_stream.h"

typedef struct Tally Tally;

typedef struct {
    uint64_t rows; /* those past it are fetched but not counted */
    double seconds;
    uint64_t long_bytes; /* in all texts, past the first 80 of each; 0 is no limit */
} TallyLimits;

/* The tally may outlive the stream. */
Tally *tally_new(const ResultStream *stream, TallyLimits limits);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

/* Counts the stream's next batch. */
Fetch tally_fetch(Tally *tally, ResultStream *stream, GError **error);

/* Whether its values have filled their memory, or its `seconds` have passed since the first batch. */
bool tally_is_spent(const Tally *tally);

/* Whether it has left rows out, having reached its `long_bytes`. */
bool tally_is_heavy(const Tally *tally);

const Schema *tally_schema(const Tally *tally);
uint64_t tally_rows(const Tally *tally);
uint64_t tally_rows_given(const Tally *tally); /* with those that were not counted */

/* How far an engine would agree with the tally of a column, whatever the column's collation, unless
 * the catalog calls that odd. */
typedef struct {
    bool has_finer_groups; /* values that are spelled alike are equal */
    bool has_exact_groups; /* and the others are not */
    bool can_fold;         /* or they are equal at most by letter case and closing blanks */
    bool has_exact_order;
    size_t longest; /* in bytes */
} TallyTrust;

TallyTrust tally_trust(const Tally *tally, size_t index, bool counts_closing_blanks);

/* Sets the counts, and as asked the common values and the range, where the type has one. */
void tally_summarise(const Tally *tally, size_t index, bool has_values, bool has_range,
                     ColumnSummary *summary);

/* The counts and common values of a column that `can_fold`, if all such values are equal. */
void tally_summarise_folded(const Tally *tally, size_t index, ColumnSummary *summary);
