/* Says which table and columns to profile, and holds the figures that come back. One thread uses it. */
#pragma once

#include "catalog/profile/summary.h"
#include "source/result_stream.h"
#include "sql/generate/profile.h"

typedef struct {
    /* Set by the caller. The sample has its dialect and names, and `table_rows` if that is known. */
    Source *source;
    TableSample sample;
    ProfiledColumn *columns;
    size_t count;
    bool is_stored; /* not a view */

    /* Set by the profiler. */
    ColumnSummary *summaries; /* one for each column */
    uint64_t rows_read;
    bool is_sampled;
    bool is_uncounted;        /* those two are not known yet, and can come with the figures */
    bool has_long_values;     /* which made the sample smaller */
    bool lacks_common_values; /* counting some of them failed, or ran out of time */
} TableProfile;

/* Frees the summaries. */
static inline void table_profile_clear(TableProfile *profile) {
    for (size_t i = 0; profile->summaries && i < profile->count; i++)
        summary_clear(&profile->summaries[i]);
    g_clear_pointer(&profile->summaries, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TableProfile, table_profile_clear)
