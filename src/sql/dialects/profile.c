/* Spells the profiler's SQL in each dialect, and knows which types have no useful order. */
#include "sql/generate/profile.h"

#include "sql/generate/quote.h"
#include "sql/generate/template.h"

#define WIDEST_JOIN 10 /* planning a wider one is slow, so they are nested */

typedef struct {
    const char *as_text; /* converts a column whose type cannot be compared */
    /* Patterns of the types that rowtap fetches and counts, since the engine is slower at that. Of the
     * second, only the start of a value is fetched. */
    const char *short_types, *long_types;
    const char *unordered_types; /* beside those of all dialects */
    const char *binary_types;    /* that hold nothing else */
    /* Makes the engine group by sorting, which is faster for text, but compares only the start of a
     * long one. */
    const char *sorting_hint;
    bool can_join;      /* see profile_joined_sql */
    bool counts_blanks; /* at the end of text, in every collation */
    bool has_domains;   /* users can give a spatial type a name of their own */
} ProfileSpelling;

static const ProfileSpelling spellings[DIALECT_COUNT] = {
    [DIALECT_SQLITE] = {"CAST({} AS TEXT)", .short_types = "^(?!.*blob)"},
    [DIALECT_POSTGRES] = {"CAST({} AS text)",
                          .short_types =
                              "^(smallint|integer|bigint|numeric|real|double precision|boolean|date|"
                              "uuid|timestamp|character(?=\\(\\d\\d?\\)))(\\([0-9,]+\\))?"
                              "( with(out)? time zone)?$",
                          .long_types = "^(text|character varying(\\(\\d+\\))?)$",
                          .unordered_types = "^uuid$", .binary_types = "^bytea", .can_join = true,
                          .counts_blanks = true, .has_domains = true},
    /* A cast would make NULL of SUPER's objects and arrays. */
    [DIALECT_REDSHIFT] = {.as_text = "JSON_SERIALIZE({})"},
    [DIALECT_MYSQL] = {"CAST({} AS CHAR)",
                       .short_types = "^((tiny|small|medium|big)?int|decimal|float|double|date|datetime|"
                                      "timestamp|enum|(var)?char(?=\\(\\d\\d?\\)))\\b",
                       .long_types = "^((var)?char|(tiny|medium|long)?text)\\b",
                       .binary_types = "^((var)?binary|(tiny|medium|long)?blob)\\b",
                       .sorting_hint = "SQL_BIG_RESULT ", .can_join = true},
    [DIALECT_CLICKHOUSE] = {.as_text = "toString({})", .can_join = true},
    [DIALECT_MSSQL] = {.as_text = "CAST({} AS nvarchar(max))"},
    [DIALECT_SNOWFLAKE] = {"CAST({} AS VARCHAR)", .unordered_types = "^(variant|object|array)"},
    [DIALECT_TRINO] = {.as_text = "json_format(CAST({} AS JSON))"},
    /* TO_CHAR alone would cut a BLOB short. */
    [DIALECT_ORACLE] = {.as_text = "TO_CHAR({} || '')"},
    [DIALECT_DUCKDB] = {"CAST({} AS VARCHAR)",
                        .short_types = "^((u?(tiny|small|big|huge)int|u?integer|float|double|decimal|boolean|"
                                       "date|time\\w*|uuid)\\b(?!.*\\]))",
                        .long_types = "^varchar$"},
    [DIALECT_GENERIC] = {.as_text = "CAST({} AS VARCHAR(4000))"},
};

/* Engines do order some of these types, but by their stored bytes or their text. The patterns skip the name
 * of an extension's schema, and wrappers such as `Nullable(` and `ARRAY<`. */
#define TYPE_NAMED(names) "^([^(<]*\\.|(nullable|array)[(<])*(" names ")($|[(<[>) ])"
#define UNREADABLE_TYPES \
    TYPE_NAMED( \
        "(st_|sdo_|spherical)?(geometry|geography)|geom(etry)?collection|(multi)?(point|linestring|polygon)" \
        "|" \
        "ring|line|lseg|box([23]d)?|path|circle|raster|hierarchyid|sql_variant|hllsketch|vector|halfvec|" \
        "sparsevec")
#define UNORDERED_TYPES TYPE_NAMED("jsonb?|xml|map|super")

bool profile_is_type(const char *type, const char *pattern) {
    return type && pattern && g_regex_match_simple(pattern, type, G_REGEX_CASELESS, 0);
}

ProfiledColumn profile_plan_column(Dialect dialect, const char *name, const char *type) {
    const ProfileSpelling *spelling = &spellings[dialect.id];
    ProfiledColumn column = {.name = name ?: "",
                             .is_unreadable = profile_is_type(type, UNREADABLE_TYPES) ||
                                              profile_is_type(type, spelling->binary_types)};
    if (column.is_unreadable || profile_is_type(type, UNORDERED_TYPES) ||
        profile_is_type(type, spelling->unordered_types))
        column.depth = PROFILE_UNORDERED;
    if (!column.is_unreadable)
        column.fetching = profile_is_type(type, spelling->short_types)  ? FETCHING_WHOLE
                          : profile_is_type(type, spelling->long_types) ? FETCHING_START
                                                                        : FETCHING_NONE;
    if (spelling->has_domains && column.fetching == FETCHING_NONE && column.depth == PROFILE_ORDERED)
        column.fetching = FETCHING_TYPE;
    return column;
}

bool profile_counts_closing_blanks(Dialect dialect) {
    return spellings[dialect.id].counts_blanks;
}

bool profile_can_join(Dialect dialect) {
    return spellings[dialect.id].can_join;
}

bool profile_wants_range(const ProfiledColumn *column) {
    return column->depth == PROFILE_ORDERED && !column->has_range;
}

size_t profile_figure_count(const ProfiledColumn *column) {
    size_t counts = column->depth == PROFILE_OPAQUE ? 1 : 2;
    return (column->has_counts ? 0 : counts) + (profile_wants_range(column) ? 2 : 0);
}

/* The columns are renamed, since some engines let an alias hide a column of the same name. */
static void append_column(GString *list, Dialect dialect, const char *template, const char *name,
                          size_t place) {
    g_autoptr(GString) quoted = g_string_new(NULL);
    sql_append_name(quoted, dialect, name);
    template_wrap(g_string_append(list, list->len ? ", " : ""), template, quoted->str);
    g_string_append_printf(list, " AS rowtap_%zu", place);
}

static void append_sample(GString *out, const TableSample *sample, const ProfiledColumn *columns,
                          size_t count) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        if (profile_figure_count(&columns[i]))
            append_column(list, sample->dialect,
                          columns[i].depth == PROFILE_AS_TEXT ? spellings[sample->dialect.id].as_text : "{}",
                          columns[i].name, i);
    sample_append_query(g_string_append_c(out, '('), sample, list->len ? list->str : "1 AS rowtap_0");
    g_string_append(out, ") rowtap_sample");
}

char *profile_rows_sql(const TableSample *sample, const ProfiledColumn *columns, size_t count) {
    g_autoptr(GString) list = g_string_new(NULL);
    static const char *const templates[] = {[FETCHING_WHOLE] = "{}",
                                            [FETCHING_START] =
                                                "substr({}, 1, " G_STRINGIFY(PROFILE_START_LENGTH) ")",
                                            [FETCHING_TYPE] = "CASE WHEN false THEN {} END"};
    for (size_t i = 0; i < count; i++)
        if (columns[i].fetching != FETCHING_NONE)
            append_column(list, sample->dialect, templates[columns[i].fetching], columns[i].name, i);
    GString *sql = g_string_new(NULL);
    sample_append_query(sql, sample, list->str);
    return g_string_free(sql, false);
}

char *profile_base_types_sql(const TableSample *sample, const ProfiledColumn *columns, size_t count) {
    bool may_hide_type = false;
    for (size_t i = 0; i < count; i++)
        may_hide_type |= columns[i].fetching == FETCHING_TYPE;
    if (!may_hide_type)
        return NULL;
    TableSample empty = *sample;
    empty.sampling = SAMPLING_FIRST;
    empty.rows = 0;
    GString *sql = g_string_new("SELECT * FROM ");
    append_sample(sql, &empty, columns, count);
    return g_string_free(sql, false);
}

/* Appends a figure of the column at `place`, and names it by its own place among the `count` so far. */
static void append_figure(GString *sql, const char *template, size_t place, size_t *count) {
    g_autofree char *column = g_strdup_printf("rowtap_%zu", place);
    template_wrap(g_string_append(sql, *count ? ", " : ""), template, column);
    g_string_append_printf(sql, " AS rowtap_figure_%zu", (*count)++);
}

/* Appends what follows SELECT, and gives the number of figures. */
static size_t append_summary(GString *sql, const TableSample *sample, const ProfiledColumn *columns,
                             size_t count) {
    size_t figures = 0;
    append_figure(sql, "count(*)", 0, &figures);
    for (size_t i = 0; i < count; i++) {
        if (!columns[i].has_counts && columns[i].depth == PROFILE_OPAQUE) {
            append_figure(sql, "count(CASE WHEN {} IS NOT NULL THEN 1 END)", i, &figures);
        } else if (!columns[i].has_counts) {
            append_figure(sql, "count({})", i, &figures);
            append_figure(sql, "count(DISTINCT {})", i, &figures);
        }
        if (profile_wants_range(&columns[i])) {
            append_figure(sql, "min({})", i, &figures);
            append_figure(sql, "max({})", i, &figures);
        }
    }
    append_sample(g_string_append(sql, " FROM "), sample, columns, count);
    return figures;
}

char *profile_summary_sql(const TableSample *sample, const ProfiledColumn *columns, size_t count) {
    GString *sql = g_string_new("SELECT ");
    append_summary(sql, sample, columns, count);
    return g_string_free(sql, false);
}

char *profile_common_values_sql(const TableSample *sample, const ProfiledColumn *column, unsigned most) {
    g_autoptr(GString) groups = g_string_new(NULL);
    append_sample(groups, sample, &(ProfiledColumn){.name = column->name, .depth = column->depth}, 1);
    g_string_append(groups, " GROUP BY rowtap_0 HAVING count(rowtap_0) > 0 ORDER BY 2 DESC, 1");
    const char *hint = column->is_short ? spellings[sample->dialect.id].sorting_hint : NULL;
    g_autofree char *list = g_strconcat(hint ?: "", "rowtap_0, count(*) AS rowtap_count", NULL);
    GString *sql = g_string_new(NULL);
    sample_append_limited(sql, sample, list, groups->str, most);
    return g_string_free(sql, false);
}

static void append_pairs(GString *sql, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++)
        g_string_append_printf(sql, "%srowtap_value_%zu, rowtap_count_%zu", i > first ? ", " : "", i, i);
}

/* Appends a FROM clause with a row for each `rowtap_rank`, which has the pairs of those of the chosen
 * columns. */
static void append_ranks(GString *sql, const JoinedProfile *joined, size_t first, size_t count) {
    g_string_append(sql, " FROM (SELECT 1 AS rowtap_rank");
    for (unsigned rank = 2; rank <= joined->most; rank++)
        g_string_append_printf(sql, " UNION ALL SELECT %u", rank);
    g_string_append(sql, ") rowtap_ranks");
    size_t step = (count + WIDEST_JOIN - 1) / WIDEST_JOIN;
    for (size_t i = first; i < first + count; i += step) {
        size_t share = MIN(step, first + count - i);
        g_autofree char *rank = g_strdup_printf("rowtap_rank_%zu_%zu", i, share);
        if (share > 1) {
            g_string_append_printf(sql, " LEFT JOIN (SELECT rowtap_rank AS %s, ", rank);
            append_pairs(sql, i, share);
            append_ranks(sql, joined, i, share);
        } else {
            g_autofree char *common =
                profile_common_values_sql(joined->sample, &joined->columns[joined->chosen[i]], joined->most);
            g_string_append_printf(
                sql,
                " LEFT JOIN (SELECT row_number() OVER (ORDER BY rowtap_count DESC, rowtap_0) AS %s,"
                " rowtap_0 AS rowtap_value_%zu, rowtap_count AS rowtap_count_%zu FROM (%s) rowtap_common",
                rank, i, i, common);
        }
        g_string_append_printf(sql, ") %s_part ON rowtap_rank = %s", rank, rank);
    }
}

/* A union would need one type for the values of all columns. */
char *profile_joined_sql(const JoinedProfile *joined) {
    GString *sql = g_string_new("SELECT ");
    g_autoptr(GString) summary = g_string_new(NULL);
    size_t figures =
        joined->figured ? append_summary(summary, joined->sample, joined->columns, joined->figured) : 0;
    for (size_t i = 0; i < figures; i++)
        g_string_append_printf(sql, "rowtap_figure_%zu, ", i);
    if (joined->looks_further) {
        TableSample larger = *joined->sample;
        larger.rows++;
        append_summary(g_string_append(sql, "(SELECT "), &larger, NULL, 0);
        g_string_append(sql, ") AS rowtap_further, ");
    }
    append_pairs(sql, 0, joined->chosen_count);
    append_ranks(sql, joined, 0, joined->chosen_count);
    if (figures)
        g_string_append_printf(
            sql, " LEFT JOIN (SELECT 1 AS rowtap_first, %s) rowtap_summary ON rowtap_rank = rowtap_first",
            summary->str);
    return g_string_free(g_string_append(sql, " ORDER BY rowtap_rank"), false);
}
