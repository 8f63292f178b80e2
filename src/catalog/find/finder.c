/* Looks in enum labels, then in the statistics of large tables, and then scans the tables, smallest first. */
#include "catalog/find/finder.h"

#include "access/secret_names.h"
#include "base/json_text.h"
#include "catalog/find/scan.h"
#include "catalog/find/scope.h"
#include "catalog/profile/summary.h"
#include "driver/common/collect_rows.h"

#define SECONDS 10
#define SECONDS_IF_NAMED 30
#define ROWS 250000 /* of each table */
#define ROWS_IF_NAMED 10000000
#define FEW_ROWS 10000 /* such a table needs no statistics, and if it is slow, fewer rows would not help */
#define RETRY_DIVISOR 25
#define STATISTICS_SECONDS 2
#define MOST_STATISTICS_TABLES 500
#define MOST_COLUMNS_A_QUERY 100
#define LONGEST_ERROR 160 /* characters */

typedef struct {
    Source *source;
    Dialect dialect;
    const char *value;
    bool is_named;
    uint64_t rows;
    Findings *findings;
    GHashTable *comparisons; /* by type, since choosing one is slow */
    GHashTable *answered;    /* the tables whose labels or statistics hold the whole value */
    Rows *statistics;        /* database, table, column, value */
} Finder;

enum {
    STATISTICS_DATABASE,
    STATISTICS_TABLE,
    STATISTICS_COLUMN,
    STATISTICS_VALUE
};

static const char *column_name(const SoughtTable *table, size_t index) {
    return rows_text(table->columns, table->column_rows.rows[index], COLUMNS_NAME) ?: "";
}

static void add_known(Finder *finder, const SoughtTable *table, size_t index, const char *text,
                      const char *evidence) {
    Likeness likeness = findings_compare(finder->findings, text);
    if (likeness == LIKENESS_NONE || secret_names_match(column_name(table, index)))
        return;
    g_auto(Buffer) whole = {0};
    json_text_append_string(&whole, text, strlen(text));
    g_autofree char *start = summary_spell_text(text, strlen(text), true);
    findings_add(finder->findings,
                 &(Finding){.table = table->label,
                            .column = column_name(table, index),
                            .json = likeness == LIKENESS_WHOLE ? buffer_string(&whole) : start,
                            .evidence = evidence,
                            .is_whole = likeness == LIKENESS_WHOLE,
                            .length = strlen(text)});
    if (likeness == LIKENESS_WHOLE)
        g_hash_table_add(finder->answered, (void *)table);
}

static GStrv labels_of(const Finder *finder, const SoughtTable *table, size_t index) {
    return rows_enum_labels(table->columns, table->column_rows.rows[index], finder->dialect);
}

static void search_labels(Finder *finder, const SoughtTable *table) {
    for (size_t i = 0; i < table->column_rows.count; i++) {
        g_auto(GStrv) labels = labels_of(finder, table, i);
        for (GStrv label = labels; label && *label; label++)
            add_known(finder, table, i, *label, "labels");
    }
}

static Comparison choose_comparison(Finder *finder, const SoughtTable *table, size_t index) {
    g_auto(GStrv) labels = labels_of(finder, table, index);
    if (labels)
        return COMPARISON_NONE;
    const char *type = rows_text(table->columns, table->column_rows.rows[index], COLUMNS_TYPE) ?: "";
    void *known = NULL;
    if (!g_hash_table_lookup_extended(finder->comparisons, type, NULL, &known)) {
        known = GINT_TO_POINTER(find_choose_comparison(finder->dialect, type, finder->value));
        g_hash_table_insert(finder->comparisons, (void *)type, known);
    }
    return (Comparison)GPOINTER_TO_INT(known);
}

/* Statistics hold users' values, so they are read as rows are. A failure only loses them. */
static void read_statistics(Finder *finder, const GArray *tables, const Access *access) {
    g_autofree char *sql = find_statistics_sql(finder->dialect, finder->value);
    g_autofree char *pattern = find_pattern(finder->dialect, finder->value);
    g_autoptr(GArray) parameters = g_array_new(false, false, sizeof(Parameter));
    Parameter parameter = {
        .name = "pattern", .kind = PARAMETER_TEXT, .text = pattern, .length = strlen(pattern)};
    g_array_append_val(parameters, parameter);
    for (guint i = tables->len; i-- > 0 && parameters->len <= MOST_STATISTICS_TABLES;) {
        const SoughtTable *table = &g_array_index(tables, SoughtTable, i);
        parameter = (Parameter){
            .name = "tables", .kind = PARAMETER_TEXT, .text = table->name, .length = strlen(table->name)};
        if (table->size > FEW_ROWS)
            g_array_append_val(parameters, parameter);
    }
    if (!sql || parameters->len == 1)
        return;
    g_auto(Access) limited = access_within(access, STATISTICS_SECONDS, "The statistics took too long.");
    SqlText query = {.text = sql,
                     .length = strlen(sql),
                     .parameters = &g_array_index(parameters, Parameter, 0),
                     .parameter_count = parameters->len,
                     .is_own = true};
    g_autoptr(ResultStream) stream = source_read(finder->source, &query, 0, &limited, NULL);
    g_autoptr(Batch) batch = stream ? batch_new(result_stream_schema(stream), FEW_ROWS) : NULL;
    while (batch && rows_count(finder->statistics) < FEW_ROWS) {
        Fetch fetch = result_stream_fetch(stream, batch, NULL);
        if (fetch != FETCH_FAILED)
            collect_rows_of_batch(finder->statistics, batch);
        if (fetch != FETCH_MORE)
            break;
    }
}

static void search_statistics(Finder *finder, const SoughtTable *table) {
    const Rows *known = finder->statistics;
    for (size_t row = 0; table->size > FEW_ROWS && row < rows_count(known); row++) {
        if (g_strcmp0(rows_text(known, row, STATISTICS_TABLE), table->name) != 0 ||
            g_strcmp0(rows_text(known, row, STATISTICS_DATABASE), table->database) != 0)
            continue;
        const char *text = rows_text(known, row, STATISTICS_VALUE) ?: "";
        for (size_t i = 0; i < table->column_rows.count; i++)
            if (g_strcmp0(rows_text(known, row, STATISTICS_COLUMN), column_name(table, i)) == 0 &&
                !rows_flag(table->columns, table->column_rows.rows[i], COLUMNS_IS_MASKED) &&
                choose_comparison(finder, table, i) != COMPARISON_NONE &&
                (choose_comparison(finder, table, i) < COMPARISON_NUMBER || g_str_equal(text, finder->value)))
                add_known(finder, table, i, text, "statistics");
    }
}

static GArray *choose_columns(Finder *finder, const SoughtTable *table) {
    GArray *columns = g_array_new(false, false, sizeof(SoughtColumn));
    for (size_t i = 0; i < table->column_rows.count; i++) {
        SoughtColumn column = {column_name(table, i), choose_comparison(finder, table, i)};
        if (column.comparison == COMPARISON_NONE)
            continue;
        g_autofree char *name = g_strconcat(table->label, ".", column.name, NULL);
        if (secret_names_match(column.name))
            findings_skip(finder->findings, "Columns named like secrets", name);
        else if (rows_flag(table->columns, table->column_rows.rows[i], COLUMNS_IS_MASKED))
            findings_skip(finder->findings, "Masked columns", name);
        else
            g_array_append_val(columns, column);
    }
    return columns;
}

/* One table may take half of the time that is left. A slower one is tried again on fewer rows. */
static bool scan_in_time(Finder *finder, ValueScan *scan, bool *has_more_rows, const Access *access,
                         GError **error) {
    for (;;) {
        g_auto(Access) limited =
            access_within(access, MAX(cancel_seconds_left(access->cancel) / 2, 0.1), "It took too long.");
        g_autoptr(GError) failure = NULL;
        if (value_scan_run(scan, finder->findings, has_more_rows, &limited, &failure))
            return true;
        TableSample other = scan->sample;
        if (error_is(failure, ERROR_TIMEOUT) && other.rows > FEW_ROWS && !source_is_billed(finder->source))
            other.rows /= RETRY_DIVISOR;
        else if (error_is(failure, ERROR_QUERY))
            other.sampling = SAMPLING_FIRST_BY_LIMIT;
        if ((other.rows == scan->sample.rows && other.sampling == scan->sample.sampling) ||
            !sample_is_possible(&other)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        scan->sample = other;
    }
}

static char *explain_failure(const Finder *finder, const GError *failure) {
    if (error_is(failure, ERROR_TIMEOUT))
        return g_strdup(finder->is_named ? "Out of time" : "Out of time (name them in `tables`)");
    g_autofree char *line = g_strndup(failure->message, strcspn(failure->message, "\n"));
    g_autofree char *start = g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), LONGEST_ERROR));
    return g_strdup_printf("Failed (%s)", start);
}

/* NULL if the table was searched whole, and else why not. */
static char *scan_table(Finder *finder, const SoughtTable *table, const Access *access) {
    g_autoptr(GError) failure = NULL;
    if (!cancel_check(access->cancel, &failure))
        return explain_failure(finder, failure);
    g_autoptr(GArray) columns = choose_columns(finder, table);
    ValueScan scan = {.source = finder->source,
                      .sample = {.dialect = finder->dialect,
                                 .database = table->database,
                                 .table = table->name,
                                 .sampling = SAMPLING_FIRST,
                                 .rows = finder->rows},
                      .label = table->label,
                      .value = finder->value};
    bool has_more_rows = false;
    for (guint first = 0; first < columns->len; first += MOST_COLUMNS_A_QUERY) {
        scan.columns = &g_array_index(columns, SoughtColumn, first);
        scan.count = MIN(columns->len - first, MOST_COLUMNS_A_QUERY);
        if (!scan_in_time(finder, &scan, &has_more_rows, access, &failure))
            return explain_failure(finder, failure);
    }
    return has_more_rows ? g_strdup_printf("Rows past the first %" G_GUINT64_FORMAT "%s", scan.sample.rows,
                                           finder->is_named ? "" : " (`tables` reads more)")
                         : NULL;
}

/* What rows show is counted and current, so statistics speak only of a table that is not read whole. */
static void search_table(Finder *finder, const SoughtTable *table, const Access *access) {
    if (!finder->is_named && find_is_indirect(table->kind)) {
        findings_skip(finder->findings, "Views and outside tables (name them in `tables`)", table->label);
        return;
    }
    search_labels(finder, table);
    if (table->is_unpopulated)
        return;
    bool is_large = table->size > (int64_t)finder->rows;
    if (is_large)
        search_statistics(finder, table);
    if (is_large && !finder->is_named && g_hash_table_contains(finder->answered, table)) {
        findings_skip(finder->findings, "Rows of large tables with a match above (name them in `tables`)",
                      table->label);
        return;
    }
    g_autofree char *reason = scan_table(finder, table, access);
    if (reason && !is_large)
        search_statistics(finder, table);
    if (reason)
        findings_skip(finder->findings, reason, table->label);
}

/* A size that is not known counts as middling. */
static int compare_sizes(const void *one, const void *other) {
    int64_t left = ((const SoughtTable *)one)->size, right = ((const SoughtTable *)other)->size;
    left = left < 0 ? FEW_ROWS : left;
    right = right < 0 ? FEW_ROWS : right;
    return (left > right) - (left < right);
}

bool finder_run(Resolver *resolver, const FindRequest *request, Findings *findings, const Access *access,
                GError **error) {
    bool is_named = request->tables[0] != NULL;
    Source *source = resolver_source(resolver);
    if (!is_named && source_is_billed(source)) {
        findings_skip(findings, "Scans are billed, so name the tables in `tables`", "all tables");
        return true;
    }
    g_auto(FindScope) scope = {0};
    g_autoptr(GHashTable) comparisons = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) answered = g_hash_table_new(NULL, NULL);
    g_autoptr(Rows) statistics = rows_new();
    Finder finder = {.source = source,
                     .value = request->value,
                     .is_named = is_named,
                     .rows = is_named ? ROWS_IF_NAMED : ROWS,
                     .findings = findings,
                     .comparisons = comparisons,
                     .answered = answered,
                     .statistics = statistics};
    if (!source_dialect(source, access, &finder.dialect, error) ||
        !find_scope_read(&scope, resolver, request->database, request->tables, access, error))
        return false;
    for (guint i = 0; i < scope.unread->len; i++)
        findings_skip(findings, "Databases that could not be listed, or not soon (name one in `database`)",
                      scope.unread->pdata[i]);

    double seconds = cancel_share_of_time(access->cancel, 0.7, is_named ? SECONDS_IF_NAMED : SECONDS);
    g_auto(Access) limited = access_within(access, seconds, "Out of time.");
    g_array_sort(scope.tables, compare_sizes);
    read_statistics(&finder, scope.tables, &limited);
    for (guint i = 0; i < scope.tables->len; i++)
        search_table(&finder, &g_array_index(scope.tables, SoughtTable, i), &limited);
    return cancel_check(access->cancel, error);
}
