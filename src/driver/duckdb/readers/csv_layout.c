/* The right delimiter gives the records one length. Shorter records above a row of labels are a title. */
#include "driver/duckdb/readers/csv_layout.h"

#include "driver/duckdb/readers/grid.h"

#define SAMPLE_ROWS 100
#define MOST_TITLE_ROWS 30
#define MOST_COLUMNS 16384
#define LEAST_EVENNESS 0.6
#define EXCEL_HINT "sep="

static const char *const delimiters[] = {",", "\t", ";", "|"};

typedef struct {
    CsvLayout layout;
    double evenness; /* the share of its records that have the header's length */
} CsvCandidate;

/* Gives the start of the next line, and counts a character on the way. It only bounds what DuckDB
 * is asked. */
static const char *next_line(const char *at, const char *end, char counted, size_t *count) {
    for (bool is_quoted = false; at < end; at++) {
        is_quoted ^= *at == '"';
        *count += *at == counted;
        if (!is_quoted && (*at == '\n' || *at == '\r'))
            return at + 1 + (*at == '\r' && at + 1 < end && at[1] == '\n');
    }
    return end;
}

static size_t most_fields(const CsvSample *sample, char delimiter) {
    size_t most = 0;
    for (const char *at = sample->head, *end = at + sample->head_length; at < end;) {
        size_t count = 0;
        at = next_line(at, end, delimiter, &count);
        most = MAX(most, count);
    }
    return MIN(most + 1, MOST_COLUMNS);
}

/* DuckDB's `skip` counts blank lines, which are no records. Gives the lines before a record. */
static size_t lines_before(const CsvSample *sample, size_t skipped, size_t record) {
    size_t lines = 0, unused = 0;
    for (const char *at = sample->head, *end = at + sample->head_length; at < end; lines++) {
        if (lines >= skipped && *at != '\n' && *at != '\r' && record-- == 0)
            break;
        at = next_line(at, end, '\0', &unused);
    }
    return MAX(lines, skipped);
}

void csv_layout_append(GString *sql, const CsvLayout *layout) {
    duck_append_string(g_string_append(sql, ", delim = "), layout->delimiter);
    g_string_append_printf(sql, ", skip = %zu", layout->skipped_lines);
    grid_append_columns(sql, layout->width);
}

/* Only a missing field is NULL, so each gets a mark before its text. */
static Rows *read_records(const CsvSample *sample, const CsvLayout *layout, GError **error) {
    g_autoptr(GString) sql = g_string_new("SELECT '=' || left(COLUMNS(*), 64) FROM ");
    csv_layout_append(g_string_append(sql, sample->reader), layout);
    g_string_append_printf(sql,
                           ", header = false, nullstr = '\x01', null_padding = true, strict_mode = false, "
                           "parallel = false) LIMIT %d",
                           SAMPLE_ROWS);
    return duck_rows(sample->reading->session, sql->str, error);
}

static size_t count_fields(const Rows *records, size_t row) {
    size_t count = 0;
    while (rows_text(records, row, count))
        count++;
    return count;
}

static bool is_blank(const char *text) {
    return !text[strspn(text, " \t")];
}

static bool has_only_labels(const Rows *records, size_t row) {
    const char *marked = NULL;
    for (size_t i = 0; (marked = rows_text(records, row, i)); i++)
        if (!grid_is_label((GridCell){marked + 1, .length = strlen(marked + 1)}))
            return false;
    return true;
}

static size_t count_even(const size_t *widths, size_t start, size_t count) {
    size_t even = 0;
    for (size_t i = start; i < count; i++)
        even += widths[i] == widths[start];
    return even;
}

/* The record that heads the table. A file of one column could have any text under its header, so a title
 * needs more proof than labels there. */
static size_t find_first(const Rows *records, const size_t *widths, bool may_be_one_column) {
    size_t count = rows_count(records), widest_above = widths[0];
    for (size_t i = 1; i + 1 < count && i <= MOST_TITLE_ROWS;
         widest_above = MAX(widest_above, widths[i]), i++) {
        if (widths[i] <= widest_above || count_even(widths, i, count) * 2 <= count - i ||
            !has_only_labels(records, i))
            continue;
        bool has_values = !has_only_labels(records, i + 1);
        if (has_values ||
            (widest_above == 1 && !may_be_one_column && count_even(widths, i, count) == count - i))
            return i;
    }
    return 0;
}

static bool try_delimiter(const CsvSample *sample, CsvCandidate *candidate, GError **error) {
    CsvLayout *layout = &candidate->layout;
    layout->width = most_fields(sample, csv_layout_delimiter(layout));
    if (layout->width == 1)
        return true;
    g_autoptr(Rows) records = duck_make_room(sample->reading->session, layout->width, error)
                                  ? read_records(sample, layout, error)
                                  : NULL;
    if (!records)
        return false;
    size_t widths[SAMPLE_ROWS] = {0}, count = rows_count(records);
    for (size_t i = 0; i < count; i++) {
        widths[i] = count_fields(records, i);
        if (i > 0 && widths[i] == 1 && is_blank(rows_text(records, i, 0) + 1))
            widths[i] = widths[i - 1]; /* so that it counts against no delimiter */
    }
    bool is_fixed = sample->reading->file->exported || file_option(sample->reading->options, "skip");
    size_t first = is_fixed ? 0 : find_first(records, widths, sample->has_own_line_ends && !layout->is_usual);
    layout->width = widths[first];
    layout->title_rows = first;
    layout->skipped_lines = lines_before(sample, layout->skipped_lines, first);
    candidate->evenness = count ? (double)count_even(widths, first, count) / (double)(count - first) : 0;
    return true;
}

static int compare_candidates(const CsvCandidate *one, const CsvCandidate *other) {
    if (one->evenness != other->evenness)
        return one->evenness > other->evenness ? 1 : -1;
    if (one->layout.title_rows != other->layout.title_rows)
        return one->layout.title_rows < other->layout.title_rows ? 1 : -1;
    return (one->layout.width > other->layout.width) - (one->layout.width < other->layout.width);
}

static bool choose_delimiter(const CsvSample *sample, CsvLayout *layout, GError **error) {
    CsvCandidate best = {.layout = *layout};
    const char *rival = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(delimiters); i++) {
        CsvCandidate candidate = {.layout = *layout};
        candidate.layout.delimiter = delimiters[i];
        candidate.layout.is_usual = g_str_equal(delimiters[i], layout->delimiter);
        if (!try_delimiter(sample, &candidate, error))
            return false;
        /* With ragged records, another delimiter than the usual is still the cause to report. */
        if (candidate.layout.width < 2 ||
            (!candidate.layout.is_usual && sample->has_own_line_ends && candidate.evenness < LEAST_EVENNESS))
            continue;
        int order = compare_candidates(&candidate, &best);
        rival = order == 0 ? delimiters[i] : order > 0 ? NULL : rival;
        best = order > 0 ? candidate : best;
    }
    *layout = best.layout;
    return !rival ||
           error_set(
               error, ERROR_INVALID,
               "Its fields may be separated by `%s` or by `%s`. Say which with read_csv(…, delim = '%s').",
               layout->delimiter, rival, rival);
}

/* Excel reads the delimiter from a first line such as `sep=;`. */
static const char *hinted_delimiter(const CsvSample *sample) {
    size_t length = strlen(EXCEL_HINT);
    bool has_hint = sample->head_length > length + 1 && memcmp(sample->head, EXCEL_HINT, length) == 0 &&
                    (sample->head[length + 1] == '\r' || sample->head[length + 1] == '\n');
    for (size_t i = 0; has_hint && i < G_N_ELEMENTS(delimiters); i++)
        if (sample->head[length] == *delimiters[i])
            return delimiters[i];
    return NULL;
}

bool csv_layout_choose(const CsvSample *sample, CsvLayout *layout, GError **error) {
    const FileReading *reading = sample->reading;
    const char *usual = g_str_equal(reading->file->format, "tsv") ? "\t" : ",",
               *hinted = hinted_delimiter(sample);
    const char *given = file_option(reading->options, "delim"), *skip = file_option(reading->options, "skip");
    guint64 skipped = hinted != NULL;
    if (skip && !g_ascii_string_to_unsigned(skip, 10, 0, G_MAXINT32, &skipped, NULL))
        return error_set(error, ERROR_INVALID, "The option `skip` must be a number of lines.");
    const char *known = given ? given : hinted ? hinted : reading->file->exported ? usual : NULL;
    *layout = (CsvLayout){known ? known : usual, 1, lines_before(sample, (size_t)skipped, 0),
                          .is_usual = !known || g_str_equal(known, usual)};
    if (reading->file->exported && layout->is_usual) {
        layout->width = reading->file->exported->count;
        return true;
    }
    if (!known)
        return choose_delimiter(sample, layout, error);
    CsvCandidate candidate = {.layout = *layout};
    bool is_read = try_delimiter(sample, &candidate, error);
    *layout = candidate.layout;
    return is_read;
}
