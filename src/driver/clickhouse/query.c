/* Runs a caller's statement: checks its settings, binds its parameters, and chooses the format of its rows.
 * That is Native where possible, and text for what Native cannot carry. */
#include "driver/clickhouse/query.h"

#include "driver/clickhouse/compression/choice.h"
#include "driver/clickhouse/queues.h"
#include "driver/clickhouse/views.h"
#include "driver/clickhouse/zones.h"

#define INLINE_BLOCK_FILE_BYTES (1024 * MEBIBYTE) /* the largest block to store for only its first rows */
#define INSTANT_FORMAT "date_time_output_format"

typedef struct {
    Submission submission;
    Receipt *receipt;
    uint64_t row_limit; /* as in Query */
    uint64_t rows;      /* fetched so far */
} ClickhouseCursor;

/* A statement as it will be sent. */
typedef struct {
    ClickhouseBinding binding; /* has the text */
    Clauses clauses;
    GString *url; /* with the parameters and the settings */
} Draft;

static void draft_clear(Draft *draft) {
    binding_clear(&draft->binding);
    clauses_clear(&draft->clauses);
    if (draft->url)
        g_string_free(g_steal_pointer(&draft->url), true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

/* Replaces what the draft holds. `list_forms` is as for binding_start. */
static bool draft_write(Draft *draft, const Submission *submission, const Statement *statement,
                        const GArray *list_forms, GError **error) {
    const Profile *profile = submission->connection->profile;
    draft_clear(draft);
    draft->url = g_string_new(submission->connection->target->url);
    if (!binding_start(&draft->binding, statement, list_forms, profile, draft->url, error))
        return false;
    draft->clauses = clauses_read(&draft->binding.statement);
    return profile_append_settings(profile, draft->url, &draft->clauses,
                                   cancel_seconds_left(submission->cancel), error);
}

static bool describe(Submission *submission, const Draft *draft, GError **error) {
    return submission_describe(submission, draft->url->str, draft->binding.statement.text,
                               draft->clauses.format_start, error);
}

/* Asks whether the server accepts the query, without running it. Fails if there is no verdict on the SQL. */
static bool try_draft(Submission *submission, const Draft *draft, bool *is_accepted, GError **error) {
    g_autoptr(GError) failure = NULL;
    *is_accepted = describe(submission, draft, &failure);
    if (*is_accepted || error_is(failure, ERROR_QUERY) || error_is(failure, ERROR_UNKNOWN_TABLE) ||
        error_is(failure, ERROR_UNKNOWN_COLUMN))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* ClickHouse's IN misses a float such as 1.15 in a Decimal column, cuts a text such as '1.159' to the
 * column's scale, and refuses a Decimal for any other column of numbers. So a list with fractions is sent as
 * decimals if the server accepts that, unless it accepts a word too, as it does for a column of text. */
static bool choose_list_forms(Submission *submission, Draft *draft, const Statement *statement,
                              GError **error) {
    guint count = draft->binding.fraction_list_count;
    if (count == 0 || !statement->is_query)
        return true;
    g_autoptr(GArray) forms = g_array_new(false, true, sizeof(ListForm));
    g_array_set_size(forms, count);
    for (guint i = 0; i < count; i++) {
        ListForm *form = &g_array_index(forms, ListForm, i);
        bool takes_word = false, takes_decimals = false;
        *form = LIST_AS_WORD;
        if (!draft_write(draft, submission, statement, forms, error) ||
            !try_draft(submission, draft, &takes_word, error))
            return false;
        *form = LIST_AS_DECIMALS;
        if (!takes_word && (!draft_write(draft, submission, statement, forms, error) ||
                            !try_draft(submission, draft, &takes_decimals, error)))
            return false;
        *form = takes_decimals ? LIST_AS_DECIMALS : LIST_AS_GIVEN;
    }
    return draft_write(draft, submission, statement, forms, error);
}

static char *find_session_zone(const Profile *profile, const Clauses *clauses) {
    const char *name = profile_value(profile, FACT_ZONE);
    for (unsigned i = 0; i < clauses->settings->len; i++) {
        const Assignment *setting = &g_array_index(clauses->settings, Assignment, i);
        if (setting->is_overall && g_str_equal(setting->name, "session_timezone") && *setting->value)
            name = setting->value;
    }
    return g_strdup(name);
}

static Zone *find_zone(void *data, const char *name) {
    ClickhouseCursor *cursor = data;
    Zone *zone = clickhouse_find_zone(cursor->submission.connection, name, cursor->submission.cancel);
    if (!zone)
        receipt_add_note(cursor->receipt,
                         "The server did not give its rules for the time zone %s, so this host's are used.",
                         name);
    return zone;
}

/* The SQL to send. A FORMAT clause would override the format that we ask for, so ours takes its place. */
static GString *in_format(const Draft *draft, const char *format) {
    const Statement *statement = &draft->binding.statement;
    const Clauses *clauses = &draft->clauses;
    GString *sql = g_string_new_len(statement->text, (gssize)statement->length);
    if (clauses->format_end > clauses->format_start) {
        g_autofree char *clause = g_strconcat("FORMAT ", format, NULL);
        g_string_erase(sql, (gssize)clauses->format_start,
                       (gssize)(clauses->format_end - clauses->format_start));
        g_string_insert(sql, (gssize)clauses->format_start, clause);
    }
    return sql;
}

static bool any_has_local_time(const Field *fields, size_t count) {
    for (const Field *field = fields; count > 0; count--, field++)
        if ((field->kind == TYPE_INSTANT && field->zone) ||
            any_has_local_time(field->children, field->child_count))
            return true;
    return false;
}

/* Text gives local times, which are ambiguous in the hour that is repeated when clocks go back. */
static bool should_ask_for_utc(Submission *submission, const Draft *draft) {
    const Statement *statement = &draft->binding.statement;
    return statement->is_query && !strstr(draft->url->str, "&" INSTANT_FORMAT "=") &&
           profile_can_have(submission->connection->profile, INSTANT_FORMAT, "iso") &&
           !clauses_may_spell_values(statement) && describe(submission, draft, NULL) &&
           any_has_local_time(submission->layout.schema->fields, submission->layout.schema->count);
}

static bool start_as_text(ClickhouseCursor *cursor, Draft *draft, GError **error) {
    Submission *submission = &cursor->submission;
    if (cursor->row_limit)
        submission->compression = COMPRESSED_NOT; /* see compression_flushes_blocks */
    const Profile *profile = submission->connection->profile;
    if (!profile_check_text_format(profile, error))
        return false;
    g_autoptr(GString) sql = in_format(draft, TEXT_FORMAT);
    if (should_ask_for_utc(submission, draft))
        http_append_parameter(draft->url, INSTANT_FORMAT, "iso");
    /* An empty line sets off totals and extremes. EXPLAIN has neither, but its plan may have empty lines. */
    Totals totals = draft->binding.statement.is_query ? draft->clauses.totals : TOTALS_NONE;
    bool has_extremes = !draft->clauses.is_plan && !profile_can_have(profile, "extremes", "0");
    return submission_start_text(submission, draft->url->str, sql, totals, has_extremes, error);
}

static bool start(ClickhouseCursor *cursor, Draft *draft, GError **error) {
    Submission *submission = &cursor->submission;
    if (!draft->binding.statement.is_query || draft->clauses.totals != TOTALS_NONE)
        return start_as_text(cursor, draft, error);
    g_autoptr(GString) sql = in_format(draft, "Native");
    NativeStart outcome = submission_start_native(submission, draft->url->str, sql,
                                                  cursor->row_limit ? INLINE_BLOCK_FILE_BYTES : 0, error);
    if (outcome == NATIVE_READY || outcome == NATIVE_FAILED)
        return outcome == NATIVE_READY;
    /* A Native answer with no rows does not name its columns either. */
    return (outcome == NATIVE_EMPTY && describe(submission, draft, NULL)) ||
           start_as_text(cursor, draft, error);
}

static bool run(ClickhouseCursor *cursor, Draft *draft, const Query *query, GError **error) {
    const Statement *statement = query->statement;
    Submission *submission = &cursor->submission;
    ClickhouseConnection *connection = submission->connection;
    if (!draft_write(draft, submission, statement, NULL, error))
        return false;
    submission->session_zone = find_session_zone(connection->profile, &draft->clauses);
    return cutoffs_read(&submission->cutoffs, connection->profile, &draft->clauses, error) &&
           clickhouse_protect_queues(connection, statement, submission->cancel, error) &&
           choose_list_forms(submission, draft, statement, error) &&
           clickhouse_find_totals(connection, statement, &draft->clauses.totals, submission->cancel, error) &&
           clickhouse_choose_compression(submission, query, error) && start(cursor, draft, error);
}

Cursor *clickhouse_query(Connection *base, const Query *query, GError **error) {
    ClickhouseConnection *connection = (ClickhouseConnection *)base;
    ClickhouseCursor *cursor = g_new0(ClickhouseCursor, 1);
    cursor->receipt = query->receipt;
    cursor->row_limit = query->row_limit;
    Submission *submission = &cursor->submission;
    submission_init(submission, connection, query->cancel);
    submission->layout = (ResultColumns){.find_zone = find_zone, .data = cursor};
    g_auto(Draft) draft = {0};
    submission->binding = &draft.binding;
    bool is_started = run(cursor, &draft, query, error);
    submission->binding = NULL;
    if (!is_started) {
        connection->plain_until = 0; /* a table that is missing now may soon be created as a view */
        clickhouse_close(&submission->base);
        return NULL;
    }
    submission->base.schema = submission->layout.schema;
    return &submission->base;
}

Fetch clickhouse_fetch(Cursor *base, Batch *batch, GError **error) {
    ClickhouseCursor *cursor = (ClickhouseCursor *)base;
    const Submission *submission = &cursor->submission;
    Fetch fetch = submission_fetch(base, batch, error);
    cursor->rows += batch->rows;
    bool has_totals = submission->rows_format == ROWS_TEXT && submission->text.has_read_totals;
    double seconds = (double)(g_get_monotonic_time() - submission->sent_at) / G_USEC_PER_SEC;
    if (fetch == FETCH_FAILED || !cutoffs_check(&submission->cutoffs, CUTOFF_SECONDS, seconds, error) ||
        (cursor->rows > has_totals && !cutoffs_check_summary_was_final(&submission->cutoffs, error)) ||
        (fetch == FETCH_END &&
         !cutoffs_check(&submission->cutoffs, CUTOFF_ROWS, (double)cursor->rows, error)))
        return FETCH_FAILED;
    /* The caller fetches one row more than it shows, to learn whether the result was cut. That row needs no
     * note. */
    if (has_totals && cursor->rows != cursor->row_limit)
        receipt_add_note(cursor->receipt,
                         "Row %" G_GUINT64_FORMAT ", the last of the whole result, is the totals row of WITH "
                         "TOTALS, not a group: leave it out of sums and counts.",
                         cursor->rows);
    return fetch;
}

void clickhouse_close(Cursor *base) {
    submission_clear((Submission *)base);
    g_free(base);
}
