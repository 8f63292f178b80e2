/* Summarises the columns of a sample. Where that is faster, rowtap fetches the sample and counts it. The
 * engine is then asked only for what depends on its own rules, such as the order of text, and in one query if
 * it can. */
#include "catalog/profile/by_sql.h"

#include "catalog/profile/cells.h"
#include "catalog/profile/sampler.h"

#define FEW_ROWS 10000 /* are grouped in less time than a round trip may take */

/* What rowtap has counted of a column whose values the engine may group otherwise. The engine's groups lie
 * between these two, so if it finds as many as either has, they are the same groups. */
typedef struct {
    ColumnSummary spelled, folded;
    bool is_set;
} Unconfirmed;

typedef struct {
    TableProfile *profile;
    const Access *access;
    Unconfirmed *unconfirmed; /* one for each column */
} Summariser;

static void summariser_clear(Summariser *summariser) {
    for (size_t i = 0; i < summariser->profile->count; i++) {
        summary_clear(&summariser->unconfirmed[i].spelled);
        summary_clear(&summariser->unconfirmed[i].folded);
    }
    g_free(summariser->unconfirmed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Summariser, summariser_clear)

static bool is_engine_refusal(const GError *error) {
    return error_is(error, ERROR_QUERY) || error_is(error, ERROR_UNKNOWN_COLUMN) ||
           error_is(error, ERROR_REFUSED) || error_is(error, ERROR_LIMIT);
}

/* The catalog gives a domain's own name, which hides that it is a shape or a vector. A result gives the type
 * beneath. */
static void adopt_base_type(ProfiledColumn *column, Dialect dialect, const Field *field) {
    ProfiledColumn base = profile_plan_column(dialect, column->name, field->type_name);
    column->depth = MAX(column->depth, base.depth);
    column->is_unreadable |= base.is_unreadable;
}

/* For a sample that was not fetched. If this fails, the catalog's names must do. */
static void resolve_domains(TableProfile *profile, const Access *access) {
    char *sql = profile_base_types_sql(&profile->sample, profile->columns, profile->count);
    g_autoptr(ResultStream) stream = sql ? cells_start_query(profile, sql, access, NULL) : NULL;
    const Schema *schema = stream ? result_stream_schema(stream) : NULL;
    if (!schema || schema->count != profile->count)
        return;
    for (size_t i = 0; i < profile->count; i++)
        adopt_base_type(&profile->columns[i], profile->sample.dialect, &schema->fields[i]);
    g_autoptr(Batch) batch = batch_new(schema, 1); /* reading to the end saves cancelling the query */
    result_stream_fetch(stream, batch, NULL);
}

static void take_column(const Summariser *summariser, size_t index, const Tally *tally, size_t place) {
    TableProfile *profile = summariser->profile;
    ProfiledColumn *column = &profile->columns[index];
    Unconfirmed *unconfirmed = &summariser->unconfirmed[index];
    TallyTrust trust = tally_trust(tally, place, profile_counts_closing_blanks(profile->sample.dialect));
    if (!trust.has_finer_groups ||
        (column->fetching == FETCHING_START && trust.longest >= PROFILE_START_LENGTH))
        return;
    column->has_counts = trust.has_exact_groups;
    column->has_range = trust.has_exact_groups && trust.has_exact_order;
    column->is_short = trust.longest <= PROFILE_SHORT_BYTES;
    unconfirmed->is_set = !column->has_counts;
    tally_summarise(tally, place, true, column->has_range,
                    column->has_counts ? &profile->summaries[index] : &unconfirmed->spelled);
    if (trust.can_fold)
        tally_summarise_folded(tally, place, &unconfirmed->folded);
}

static bool take_sample(const Summariser *summariser, uint64_t rows, GError **error) {
    TableProfile *profile = summariser->profile;
    g_autoptr(Tally) tally = NULL;
    if (!sampler_take(profile, rows, summariser->access, &tally, error))
        return false;
    if (!tally) {
        resolve_domains(profile, summariser->access);
        return true;
    }
    profile->rows_read = tally_rows(tally);
    for (size_t i = 0, place = 0; i < profile->count; i++) {
        ProfiledColumn *column = &profile->columns[i];
        if (column->fetching == FETCHING_TYPE)
            adopt_base_type(column, profile->sample.dialect, &tally_schema(tally)->fields[place++]);
        else if (column->fetching != FETCHING_NONE)
            take_column(summariser, i, tally, place++);
    }
    return true;
}

/* The cells that profile_summary_sql gives. */
static size_t summary_width(const ProfiledColumn *columns, size_t count) {
    size_t width = 1;
    for (size_t i = 0; i < count; i++)
        width += profile_figure_count(&columns[i]);
    return width;
}

static void take_figures(TableProfile *profile, size_t first, size_t count, char **cell) {
    const ProfiledColumn *columns = profile->columns + first;
    profile->rows_read = cells_count(*cell++);
    for (size_t i = 0; i < count; i++) {
        ColumnSummary *summary = &profile->summaries[first + i];
        if (!columns[i].has_counts) {
            summary->values = cells_count(*cell++);
            summary->nulls = profile->rows_read - summary->values;
            summary->distinct = columns[i].depth == PROFILE_OPAQUE ? 0 : cells_count(*cell++);
        }
        if (!profile_wants_range(&columns[i]))
            continue;
        if (summary->values && cell[0] && cell[1]) {
            summary->least = g_steal_pointer(&cell[0]);
            summary->greatest = g_steal_pointer(&cell[1]);
        }
        cell += 2;
    }
}

static bool read_summaries(TableProfile *profile, size_t first, size_t count, const Access *access,
                           GError **error) {
    const ProfiledColumn *columns = profile->columns + first;
    size_t width = summary_width(columns, count);
    if (width == 1)
        return true;
    g_autoptr(GPtrArray) cells =
        cells_read(profile, profile_summary_sql(&profile->sample, columns, count), width, access, error);
    if (cells)
        take_figures(profile, first, count, (char **)cells->pdata);
    return cells != NULL;
}

/* Only the engine knows what each type allows. So ask for everything at once; on a refusal, halve the
 * columns until the culprit is alone, then ask less of it. */
static bool summarise(TableProfile *profile, size_t first, size_t count, const Access *access,
                      GError **error) {
    g_autoptr(GError) failure = NULL;
    if (!count || read_summaries(profile, first, count, access, &failure))
        return true;
    if (!is_engine_refusal(failure)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (count > 1)
        return summarise(profile, first, count / 2, access, error) &&
               summarise(profile, first + count / 2, count - count / 2, access, error);
    if (profile->columns[first].depth == PROFILE_OPAQUE) {
        profile->summaries[first].failure = g_strdup(failure->message);
        return true;
    }
    profile->columns[first].depth++;
    return summarise(profile, first, 1, access, error);
}

/* Takes a column's pairs of a value and a count, which lie `stride` cells apart from `start` on. A binary
 * value leaves the column without common values. */
static void take_common_values(TableProfile *profile, size_t index, const GPtrArray *cells, size_t start,
                               size_t stride) {
    ColumnSummary *summary = &profile->summaries[index];
    profile->columns[index].has_common_values = true;
    unsigned wanted = summary_common_wanted(summary);
    for (size_t i = start; wanted && i + 1 < cells->len; i += stride) {
        uint64_t count = cells_count(cells->pdata[i + 1]);
        if (count && !cells->pdata[i]) {
            g_clear_pointer(&summary->common, g_free);
            return;
        }
        if (count)
            summary_add_common(summary, cells->pdata[i], count);
        wanted -= count > 0;
    }
}

/* Asks one query for the common values of the chosen columns, and with `with_figures` for the figures
 * of all. */
static bool read_joined(const Summariser *summariser, const GArray *chosen, bool with_figures,
                        GError **error) {
    TableProfile *profile = summariser->profile;
    const size_t *indexes = (const size_t *)chosen->data;
    size_t figured = with_figures ? profile->count : 0;
    bool looks_further = with_figures && profile->is_uncounted;
    size_t start = figured ? summary_width(profile->columns, figured) + looks_further : 0,
           width = start + 2 * (size_t)chosen->len;
    char *sql = profile_joined_sql(&(JoinedProfile){&profile->sample, profile->columns, figured, indexes,
                                                    chosen->len, SUMMARY_MOST_COMMON, looks_further});
    g_autoptr(GPtrArray) cells = cells_read(profile, sql, width, summariser->access, error);
    if (cells && figured)
        take_figures(profile, 0, figured, (char **)cells->pdata);
    if (cells && looks_further)
        profile->is_sampled = cells_count(cells->pdata[start - 1]) > profile->sample.rows;
    for (size_t i = 0; cells && i < chosen->len; i++)
        take_common_values(profile, indexes[i], cells, start + 2 * i, width);
    return cells != NULL;
}

static bool may_show_common_values(const ProfiledColumn *column) {
    return !column->is_unreadable && !column->has_counts && !column->has_common_values &&
           column->depth != PROFILE_OPAQUE;
}

/* With the figures go the common values that the engine will probably have to count. */
static bool read_figures(const Summariser *summariser, GError **error) {
    TableProfile *profile = summariser->profile;
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(size_t));
    for (size_t i = 0; i < profile->count && profile_can_join(profile->sample.dialect); i++)
        if (may_show_common_values(&profile->columns[i]) &&
            (!summariser->unconfirmed[i].is_set || profile->rows_read <= FEW_ROWS))
            g_array_append_val(chosen, i);
    g_autoptr(GError) failure = NULL;
    if (chosen->len && read_joined(summariser, chosen, true, &failure))
        return true;
    if (!failure || is_engine_refusal(failure))
        return (!profile->is_uncounted ||
                sampler_count(profile, profile->sample.rows, summariser->access, error)) &&
               summarise(profile, 0, profile->count, summariser->access, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool confirm(ColumnSummary *summary, ColumnSummary *unconfirmed) {
    if (unconfirmed->values != summary->values || unconfirmed->distinct != summary->distinct)
        return false;
    summary->common = g_steal_pointer(&unconfirmed->common);
    return true;
}

static void read_other_common_values(const Summariser *summariser) {
    TableProfile *profile = summariser->profile;
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(size_t));
    for (size_t i = 0; i < profile->count; i++) {
        ColumnSummary *summary = &profile->summaries[i];
        Unconfirmed *unconfirmed = &summariser->unconfirmed[i];
        if (may_show_common_values(&profile->columns[i]) && summary_common_wanted(summary) &&
            !confirm(summary, &unconfirmed->spelled) && !confirm(summary, &unconfirmed->folded))
            g_array_append_val(chosen, i);
    }
    if (chosen->len > 1 && profile_can_join(profile->sample.dialect) &&
        read_joined(summariser, chosen, false, NULL))
        return;
    for (guint i = 0; i < chosen->len; i++) {
        size_t index = g_array_index(chosen, size_t, i);
        char *sql = profile_common_values_sql(&profile->sample, &profile->columns[index],
                                              summary_common_wanted(&profile->summaries[index]));
        g_autoptr(GPtrArray) cells = cells_read(profile, sql, 2, summariser->access, NULL);
        profile->lacks_common_values |= !cells;
        if (cells)
            take_common_values(profile, index, cells, 0, 2);
    }
}

bool profile_by_sql(TableProfile *profile, uint64_t rows, double seconds, const Access *call,
                    GError **error) {
    g_auto(Access) limited = access_within(
        call, seconds,
        profile->sample.filter
            ? "Profiling timed out: the engine is slow to find the rows that meet `where`."
            : "Profiling timed out, even on a small sample: the engine is slow to give this table's first "
              "rows. Query it with a filter instead.");
    table_profile_clear(profile);
    profile->summaries = g_new0(ColumnSummary, profile->count);
    profile->has_long_values = false;
    for (ProfiledColumn *column = profile->columns; column < profile->columns + profile->count; column++)
        column->has_counts = column->has_range = column->has_common_values = column->is_short = false;
    g_auto(Summariser) summariser = {profile, &limited, g_new0(Unconfirmed, profile->count)};
    if (!take_sample(&summariser, rows, error) || !read_figures(&summariser, error))
        return false;
    read_other_common_values(&summariser);
    return cancel_check(call->cancel, error);
}
