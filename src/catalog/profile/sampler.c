/* Goes by the table's statistics where a fetch bears them out, and otherwise counts rows first. */
#include "catalog/profile/sampler.h"

#include "catalog/profile/cells.h"

#define SPARSEST_SPREAD 10 /* a spread sample with under a tenth of the rows asked for is no good */
#define MOST_SPREADS 4     /* tries at a spread sample */
#define SPREAD_GROWTH 8    /* each try takes the table to be this many times larger */
#define FETCH_SECONDS 2    /* over a link that needs longer for the rows, the engine had better count them */
#define MOST_LONG_BYTES (16 * MEBIBYTE)

static bool count_rows(const TableProfile *profile, const TableSample *sample, uint64_t *rows,
                       const Access *access, GError **error) {
    g_autoptr(GPtrArray) cells = cells_read(profile, profile_summary_sql(sample, NULL, 0), 1, access, error);
    *rows = cells ? cells_count(cells->pdata[0]) : 0;
    return cells != NULL;
}

static bool can_spread(const TableProfile *profile) {
    TableSample spread = profile->sample;
    spread.sampling = SAMPLING_SPREAD;
    return profile->is_stored && sample_is_possible(&spread);
}

/* A sample that reaches its bound was cut short of the table's end: the table is larger than its statistics
 * say, so a smaller share of it is tried. */
static void try_spreading(TableProfile *profile, const Access *access) {
    TableSample spread = profile->sample;
    spread.sampling = SAMPLING_SPREAD;
    spread.table_rows = MAX(spread.table_rows, spread.rows);
    if (!can_spread(profile))
        return;
    for (unsigned tries = 0; tries < MOST_SPREADS; tries++, spread.table_rows *= SPREAD_GROWTH) {
        uint64_t rows = 0;
        if (!count_rows(profile, &spread, &rows, access, NULL) || rows < spread.rows / SPARSEST_SPREAD)
            return;
        if (rows < spread.rows) {
            profile->sample = spread;
            profile->rows_read = rows;
            return;
        }
    }
}

/* Looks for one row past the bound, since statistics cannot be trusted to say that a table is small. */
bool sampler_count(TableProfile *profile, uint64_t rows, const Access *access, GError **error) {
    TableSample *sample = &profile->sample, other = *sample;
    sample->rows = other.rows = rows + 1;
    sample->sampling = SAMPLING_FIRST;
    other.sampling = SAMPLING_FIRST_BY_LIMIT;
    if (sample_is_possible(&other) && count_rows(profile, &other, &profile->rows_read, access, NULL))
        *sample = other;
    else if (!count_rows(profile, sample, &profile->rows_read, access, error))
        return false;
    profile->is_sampled = profile->rows_read > rows;
    if (profile->is_sampled)
        sample->rows = profile->rows_read = rows;
    return true;
}

/* NULL if the rows cannot be had, or not soon. */
static Tally *fetch_sample(const TableProfile *profile, const TableSample *sample, uint64_t most_rows,
                           const Access *access) {
    g_autoptr(ResultStream) stream =
        cells_start_query(profile, profile_rows_sql(sample, profile->columns, profile->count), access, NULL);
    TallyLimits limits = {most_rows, FETCH_SECONDS, profile->has_long_values ? 0 : MOST_LONG_BYTES};
    g_autoptr(Tally) tally = stream ? tally_new(stream, limits) : NULL;
    for (Fetch fetch = FETCH_MORE; tally && fetch == FETCH_MORE && !tally_is_heavy(tally);) {
        fetch = tally_fetch(tally, stream, NULL);
        if (fetch == FETCH_FAILED || (fetch == FETCH_MORE && tally_is_spent(tally)))
            return NULL;
    }
    return tally && result_stream_finish(g_steal_pointer(&stream), access, NULL) ? g_steal_pointer(&tally)
                                                                                 : NULL;
}

/* Fetches a sample, and keeps it if its size bears the guess out. False if the fetch has failed. */
static bool guess_sample(TableProfile *profile, uint64_t rows, bool is_large, const Access *access,
                         Tally **kept) {
    TableSample sample = profile->sample;
    sample.sampling = is_large ? SAMPLING_SPREAD : SAMPLING_FIRST;
    sample.rows = rows + !is_large;
    g_autoptr(Tally) tally = fetch_sample(profile, &sample, rows, access);
    if (!tally)
        return false;
    uint64_t given = tally_rows_given(tally);
    bool is_wrong = is_large ? given < rows / 2 || given >= rows : can_spread(profile) && given > rows;
    if (is_wrong && !tally_is_heavy(tally))
        return true;
    sample.rows = rows;
    profile->sample = sample;
    profile->is_sampled = is_large || given > rows;
    *kept = g_steal_pointer(&tally);
    return true;
}

/* Statistics near the bound do not say on which side of it a table is. A local file without any is quick to
 * count. */
static bool should_count_first(const TableProfile *profile, uint64_t rows) {
    uint64_t size = profile->sample.table_rows;
    return can_spread(profile) &&
           (size ? size > rows && size < rows + rows / 4 : source_target(profile->source)->file != NULL);
}

static bool choose_sample(TableProfile *profile, uint64_t rows, const Access *access, Tally **tally,
                          GError **error) {
    bool can_fetch = false, counts_first = should_count_first(profile, rows);
    for (size_t i = 0; i < profile->count; i++)
        can_fetch |= profile->columns[i].fetching != FETCHING_NONE;
    profile->is_uncounted = !can_fetch && !can_spread(profile) && profile_can_join(profile->sample.dialect);
    if (profile->is_uncounted) {
        profile->sample.sampling = SAMPLING_FIRST;
        profile->sample.rows = rows;
        return true;
    }
    if (counts_first && !sampler_count(profile, rows, access, error))
        return false;
    bool is_large =
        counts_first ? profile->is_sampled : can_spread(profile) && profile->sample.table_rows > rows;
    can_fetch = can_fetch && guess_sample(profile, rows, is_large, access, tally);
    if (*tally)
        return true;
    if (!counts_first && !sampler_count(profile, rows, access, error))
        return false;
    if (profile->is_sampled)
        try_spreading(profile, access);
    if (can_fetch)
        *tally = fetch_sample(profile, &profile->sample, rows, access);
    return true;
}

bool sampler_take(TableProfile *profile, uint64_t rows, const Access *access, Tally **tally, GError **error) {
    if (!choose_sample(profile, rows, access, tally, error))
        return false;
    if (!*tally || !tally_is_heavy(*tally))
        return true;
    profile->is_sampled = profile->has_long_values = true;
    profile->sample.rows = tally_rows(*tally);
    if (!can_spread(profile))
        return true;
    g_clear_pointer(tally, tally_free);
    return sampler_take(profile, profile->sample.rows, access, tally, error);
}
