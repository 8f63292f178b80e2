/* Fetches a table's preview, or with a filter the rows of one query, and counts them. */
#include "catalog/profile/by_preview.h"

#include "catalog/profile/cells.h"
#include "catalog/profile/tally.h"

/* A preview may give its columns in another order. A query has them in the profile's. */
static bool summarise(TableProfile *profile, const Tally *tally, const Schema *schema, GError **error) {
    profile->rows_read = tally_rows(tally);
    for (size_t i = 0; i < profile->count; i++) {
        const ProfiledColumn *column = &profile->columns[i];
        size_t place = profile->sample.filter ? i : 0;
        while (!profile->sample.filter && place < schema->count &&
               !g_str_equal(schema->fields[place].name, column->name))
            place++;
        if (place >= schema->count)
            return error_set(error, ERROR_QUERY, "The column `%s` has just been dropped or renamed.",
                             column->name);
        tally_summarise(tally, place, !column->is_unreadable, true, &profile->summaries[i]);
    }
    return true;
}

static ResultStream *read_filtered(TableProfile *profile, uint64_t rows, const Access *access,
                                   GError **error) {
    profile->sample.sampling = SAMPLING_FIRST;
    profile->sample.rows = rows + 1;
    for (size_t i = 0; i < profile->count; i++)
        profile->columns[i].fetching = FETCHING_WHOLE;
    return cells_start_query(profile, profile_rows_sql(&profile->sample, profile->columns, profile->count),
                             access, error);
}

bool profile_by_preview(TableProfile *profile, uint64_t rows, double seconds, const Access *access,
                        GError **error) {
    g_autofree const char **names = g_new0(const char *, profile->count + 1);
    for (size_t i = 0; i < profile->count; i++)
        names[i] = profile->columns[i].name;
    Preview preview = {
        .database = profile->sample.database, .table = profile->sample.table, .columns = names, .rows = rows};
    profile->summaries = g_new0(ColumnSummary, profile->count);
    g_autoptr(ResultStream) stream = profile->sample.filter
                                         ? read_filtered(profile, rows, access, error)
                                         : source_preview(profile->source, &preview, access, error);
    if (!stream)
        return false;
    g_autoptr(Tally) tally = tally_new(stream, (TallyLimits){.rows = rows, .seconds = seconds});
    Fetch fetch = FETCH_MORE;
    while ((fetch = tally_fetch(tally, stream, error)) == FETCH_MORE) {
        if (tally_is_spent(tally) && profile->sample.filter)
            break;
        if (tally_is_spent(tally))
            preview.rows = tally_rows(tally); /* it checks the table once more, and ends */
    }
    profile->is_sampled = preview.is_partial || fetch == FETCH_MORE || tally_rows_given(tally) > rows;
    profile->sample.sampling = preview.is_spread ? SAMPLING_SPREAD : SAMPLING_FIRST;
    return fetch != FETCH_FAILED && summarise(profile, tally, result_stream_schema(stream), error);
}
