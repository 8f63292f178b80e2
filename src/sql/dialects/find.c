/* Spells the search for a value in each dialect, and knows which types can hold which values. */
#include "sql/generate/find.h"

#include "base/regex.h"
#include "sql/generate/profile.h"
#include "sql/generate/quote.h"
#include "sql/generate/template.h"

#include <string.h>

/* Where lower() may know only ASCII, the pattern itself lists each letter's cases. */
typedef enum {
    PATTERN_PLAIN,
    PATTERN_LIKE,
    PATTERN_GLOB,
    PATTERN_REGEX,
} PatternStyle;

typedef struct {
    const char *contains;                  /* tests text */
    const char *start;                     /* the first FIND_FETCHED_LENGTH characters of text */
    const char *as_text[COMPARISON_COUNT]; /* a nested value or a time is cast like text, unless set */
    PatternStyle style;
    const char *opaque_types, *number_types; /* patterns, beside those of all dialects */
    const char *statistics;                  /* gives `rowtap_value`, among others */
    const char *contains_ascii; /* a quicker test for a value of only ASCII, which needs no pattern */
} FindSpelling;

#define LENGTH G_STRINGIFY(FIND_FETCHED_LENGTH)
#define SUBSTR "substr({}, 1, " LENGTH ")"
#define STRPOS "strpos(lower({}), lower(:pattern)) > 0"

/* A histogram has its texts in base 64, in the column's character set, and cut at 42 characters. JSON_TABLE
 * takes it only as a copy, which the LIMIT forces. MariaDB keeps its own where few logins may read them. */
static const char mysql_statistics[] =
    "SELECT * FROM (SELECT home, holder, field, IF(letters = 'latin1',"
    " CONVERT(CONVERT(FROM_BASE64(SUBSTRING_INDEX(JSON_UNQUOTE(bound), ':', -1)) USING latin1) USING "
    "utf8mb4),"
    " CONVERT(FROM_BASE64(SUBSTRING_INDEX(JSON_UNQUOTE(bound), ':', -1)) USING utf8mb4)) AS rowtap_value"
    " FROM (SELECT s.schema_name AS home, s.table_name AS holder, s.column_name AS field, s.histogram,"
    " c.character_set_name AS letters FROM information_schema.column_statistics s"
    " JOIN information_schema.collations c ON c.id = JSON_EXTRACT(s.histogram, '$.\"collation-id\"')"
    " WHERE s.table_name IN (:tables)"
    " AND c.character_set_name IN ('utf8mb4', 'utf8mb3', 'utf8', 'ascii', 'latin1') LIMIT 100000) k,"
    " JSON_TABLE(k.histogram, '$.buckets[*][*]' COLUMNS (bound JSON PATH '$')) b"
    " WHERE JSON_UNQUOTE(bound) LIKE 'base64:%') h WHERE CHAR_LENGTH(rowtap_value) < 42";

/* Automatic statistics are of one column each. Long texts may be cut. */
static const char mssql_statistics[] =
    "SELECT * FROM (SELECT OBJECT_SCHEMA_NAME(s.object_id) AS home, OBJECT_NAME(s.object_id) AS holder,"
    " COL_NAME(c.object_id, c.column_id) AS field, CONVERT(nvarchar(200), h.range_high_key) AS rowtap_value"
    " FROM sys.stats s JOIN sys.stats_columns c ON c.object_id = s.object_id AND c.stats_id = s.stats_id"
    " CROSS APPLY sys.dm_db_stats_histogram(s.object_id, s.stats_id) h"
    " WHERE s.auto_created = 1 AND OBJECT_NAME(s.object_id) IN (:tables)"
    " AND CONVERT(nvarchar(128), SQL_VARIANT_PROPERTY(h.range_high_key, 'BaseType')) LIKE '%char') v"
    " WHERE DATALENGTH(rowtap_value) < 200";

/* A histogram keeps the first 32 bytes of a text or more, less a letter that would be split. */
static const char oracle_statistics[] =
    "SELECT * FROM (SELECT h.owner, h.table_name, h.column_name, h.endpoint_actual_value AS rowtap_value"
    " FROM all_tab_histograms h JOIN all_tab_columns c ON c.owner = h.owner AND c.table_name = h.table_name"
    " AND c.column_name = h.column_name WHERE c.data_type = 'VARCHAR2' AND h.table_name IN (:tables)) v"
    " WHERE LENGTHB(rowtap_value) < 29";

static const FindSpelling spellings[DIALECT_COUNT] = {
    [DIALECT_SQLITE] = {"{} GLOB :pattern", SUBSTR,
                        .as_text = {[COMPARISON_TEXT] =
                                        "CASE WHEN typeof({}) <> 'blob' THEN CAST({} AS TEXT) END",
                                    [COMPARISON_STRAY] = "CASE WHEN typeof({}) = 'text' THEN {} END"},
                        .style = PATTERN_GLOB},
    /* Some collations allow no patterns. */
    [DIALECT_POSTGRES] = {"{} ~ :pattern", SUBSTR,
                          .as_text = {[COMPARISON_TEXT] = "CAST({} AS text) COLLATE \"C\""},
                          .style = PATTERN_REGEX,
                          .statistics = "SELECT schemaname, tablename, attname, rowtap_value"
                                        " FROM pg_catalog.pg_stats, unnest(most_common_vals::text::text[]"
                                        " || histogram_bounds::text::text[]) rowtap_value"
                                        " WHERE tablename IN (:tables)",
                          .contains_ascii =
                              "strpos(lower({} COLLATE \"C\"), lower(:pattern COLLATE \"C\")) > 0"},
    [DIALECT_REDSHIFT] =
        {STRPOS, "substring({}, 1, " LENGTH ")",
         .as_text =
             {[COMPARISON_TEXT] = "CAST({} AS varchar(65535))", [COMPARISON_NESTED] = "JSON_SERIALIZE({})"}},
    /* Converted text has a collation that ignores case. Grouping by its bytes keeps the spellings apart. */
    [DIALECT_MYSQL] = {"{} COLLATE utf8mb4_general_ci LIKE :pattern ESCAPE '!'",
                       SUBSTR " COLLATE utf8mb4_bin",
                       .as_text = {[COMPARISON_TEXT] = "CONVERT({} USING utf8mb4)"}, .style = PATTERN_LIKE,
                       .statistics = mysql_statistics},
    [DIALECT_CLICKHOUSE] = {"positionCaseInsensitiveUTF8({}, :pattern) > 0",
                            "substringUTF8({}, 1, " LENGTH ")",
                            .as_text = {[COMPARISON_TEXT] = "toString({})"}},
    /* Only under an _SC collation does LEFT keep a surrogate pair whole. A timestamp is a row version, money
     * as text would be rounded, and a float has 64 bits. */
    [DIALECT_MSSQL] = {"CHARINDEX(:pattern, {} COLLATE Latin1_General_100_CI_AS_SC) > 0",
                       "LEFT({} COLLATE Latin1_General_100_CI_AS_SC, " LENGTH
                       ") COLLATE Latin1_General_100_BIN2",
                       .as_text = {[COMPARISON_TEXT] = "CAST({} AS nvarchar(max))",
                                   [COMPARISON_TIME] = "CONVERT(nvarchar(40), {}, 121)"},
                       .statistics = mssql_statistics, .opaque_types = "^timestamp$",
                       .number_types = "^((small)?money|float)$"},
    [DIALECT_BIGQUERY] = {STRPOS, SUBSTR,
                          .as_text = {[COMPARISON_TEXT] = "COLLATE(CAST({} AS STRING), '')",
                                      [COMPARISON_NESTED] = "TO_JSON_STRING({})"}},
    [DIALECT_SNOWFLAKE] = {"CONTAINS(LOWER({}), LOWER(:pattern))", SUBSTR,
                           .as_text = {[COMPARISON_TEXT] = "CAST({} AS VARCHAR)"}, .number_types = "^float$"},
    [DIALECT_TRINO] = {STRPOS, SUBSTR,
                       .as_text = {[COMPARISON_TEXT] = "CAST({} AS varchar)",
                                   [COMPARISON_NESTED] = "json_format(CAST({} AS JSON))"}},
    /* A CLOB can be searched and cut, but only the short text can be grouped. TO_CHAR would lose the letters
     * that the database's character set lacks. A FLOAT is an exact decimal. */
    [DIALECT_ORACLE] = {"INSTR(LOWER({}), LOWER(:pattern)) > 0", "TO_NCHAR(" SUBSTR ")",
                        .as_text = {[COMPARISON_TEXT] = "{} || ''"}, .statistics = oracle_statistics,
                        .number_types = "^float$"},
    [DIALECT_DUCKDB] = {STRPOS, SUBSTR, .as_text = {[COMPARISON_TEXT] = "CAST({} AS VARCHAR)"}},
    [DIALECT_GENERIC] = {"LOWER({}) LIKE LOWER(:pattern) ESCAPE '!'", "{}",
                         .as_text = {[COMPARISON_TEXT] = "CAST({} AS VARCHAR(4000))"}, .style = PATTERN_LIKE},
};

/* A dialect that is not listed takes standard SQL. */
static const FindSpelling *spelling_of(Dialect dialect) {
    static const FindSpelling without_like = {"REPLACE(LOWER({}), LOWER(:pattern), '') <> LOWER({})", "{}",
                                              .as_text = {[COMPARISON_TEXT] = "CAST({} AS VARCHAR(4000))"}};
    if (dialect.modes & SQL_MODE_NO_LIKE_ESCAPE)
        return &without_like;
    return &spellings[spellings[dialect.id].contains ? dialect.id : DIALECT_GENERIC];
}

static bool is_plain(const FindSpelling *spelling, const char *value) {
    return spelling->contains_ascii && g_str_is_ascii(value);
}

static const char *test_for(const FindSpelling *spelling, const char *value) {
    return is_plain(spelling, value) ? spelling->contains_ascii : spelling->contains;
}

#define TYPE_NAMED(names) "^(nullable\\(|lowcardinality\\(|unsigned )*(" names ")\\b"
#define NESTED_TYPES TYPE_NAMED("array|list|map|row|struct|tuple|json|super|range") "|\\[\\]$"
#define OPAQUE_TYPES \
    TYPE_NAMED( \
        "(tiny|medium|long)?blob|bytea|bytes|(var)?binary|varbyte|image|long$|(long )?raw|bfile|xmltype|" \
        "bool(ean)?|bit|tsvector|aggregatefunction|(p4)?hyperloglog|(q|t|set)digest")
#define ROUGH_TYPES TYPE_NAMED("real|float(4|32)?|binary_float")
#define NUMBER_TYPES \
    TYPE_NAMED( \
        "u?(tiny|small|medium|big|huge)?int(eger)?\\d*|(big)?numeric|decimal\\d*|number|(binary_)?double|" \
        "float(8|64)|year")
#define TIME_TYPES TYPE_NAMED("(small)?date\\w*|time\\w*|interval|uuid|uniqueidentifier")

/* Only such a value is written into the SQL. */
static bool is_number(const char *value) {
    return g_regex_match_simple("^-?(0|[1-9][0-9]{0,18})(\\.[0-9]{1,18})?\\z", value, 0, 0);
}

Comparison find_choose_comparison(Dialect dialect, const char *type, const char *value) {
    const FindSpelling *spelling = spelling_of(dialect);
    Comparison mismatch = spelling->as_text[COMPARISON_STRAY] ? COMPARISON_STRAY : COMPARISON_NONE;
    if (profile_plan_column(dialect, NULL, type).is_unreadable || profile_is_type(type, OPAQUE_TYPES) ||
        profile_is_type(type, spelling->opaque_types))
        return mismatch;
    if (profile_is_type(type, NESTED_TYPES))
        return COMPARISON_NESTED;
    if (profile_is_type(type, NUMBER_TYPES) || profile_is_type(type, spelling->number_types))
        return is_number(value) ? COMPARISON_NUMBER : mismatch;
    if (profile_is_type(type, ROUGH_TYPES))
        return is_number(value) ? COMPARISON_ROUGH_NUMBER : mismatch;
    if (profile_is_type(type, TIME_TYPES))
        return regex_finds("^[0-9a-f]+[-:][-+:. 0-9a-f]*$", value) ? COMPARISON_TIME : mismatch;
    return COMPARISON_TEXT;
}

/* The words are a catalog's own, and the names are those of ClickHouse's and MariaDB's engines. */
bool find_is_indirect(const char *kind) {
    if (!kind || g_str_equal(kind, "table") || g_str_equal(kind, "materialized view"))
        return false;
    return regex_finds("view|foreign|virtual|external|^(s3|url|hdfs|azure|iceberg|delta|hudi|hive|kafka|"
                       "rabbit|nats|file|mysql|postgres|sqlite|mongo|redis|[oj]dbc|executable|generate|"
                       "dictionary|merge$|system|federated|connect|spider|sequence)",
                       kind);
}

/* The letter's other cases, as UTF-8. Lower-case sigma has two forms. */
static GStrv list_cases(gunichar letter) {
    gunichar upper = g_unichar_toupper(letter), lower = g_unichar_tolower(upper);
    const gunichar cases[] = {letter, lower, upper, lower == 0x3c3 ? 0x3c2 : letter};
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        size_t first = 0;
        while (cases[first] != cases[i])
            first++;
        char text[8] = "";
        g_unichar_to_utf8(cases[i], text);
        if (first == i)
            g_strv_builder_add(texts, text);
    }
    return g_strv_builder_end(texts);
}

static void append_letter(GString *out, PatternStyle style, gunichar letter) {
    g_auto(GStrv) cases = list_cases(letter);
    bool is_ascii = letter < 0x80;
    if (style == PATTERN_LIKE) {
        g_string_append_printf(out, "%s%s", is_ascii && strchr("%_!", (int)letter) ? "!" : "", cases[0]);
    } else if (!cases[1] && style == PATTERN_GLOB) {
        g_string_append_printf(out, is_ascii && strchr("*?[", (int)letter) ? "[%s]" : "%s", cases[0]);
    } else if (!cases[1]) {
        g_string_append_printf(out, "%s%s", is_ascii && g_ascii_ispunct((char)letter) ? "\\" : "", cases[0]);
    } else {
        /* A database with no encoding would take a letter in brackets for separate bytes. */
        bool is_class = style == PATTERN_GLOB || is_ascii;
        g_autofree char *choices = g_strjoinv(is_class ? "" : "|", cases);
        g_string_append_printf(out, is_class ? "[%s]" : "(?:%s)", choices);
    }
}

char *find_pattern(Dialect dialect, const char *value) {
    PatternStyle style = spelling_of(dialect)->style;
    if (style == PATTERN_PLAIN || is_plain(spelling_of(dialect), value))
        return g_strdup(value);
    const char *anything = style == PATTERN_LIKE ? "%" : style == PATTERN_GLOB ? "*" : "";
    GString *pattern = g_string_new(anything);
    for (const char *letter = value; *letter; letter = g_utf8_next_char(letter))
        append_letter(pattern, style, g_utf8_get_char(letter));
    return g_string_free(g_string_append(pattern, anything), false);
}

/* The three lists of the query, from the inside out. */
typedef struct {
    GString *sampled, *tests, *found;
} ScanLists;

static void add_column(ScanLists *lists, Dialect dialect, const SoughtColumn *column, size_t place,
                       const char *value) {
    const FindSpelling *spelling = spelling_of(dialect);
    bool is_text = column->comparison < COMPARISON_NUMBER;
    g_autoptr(GString) name = g_string_new(NULL), test = g_string_new(NULL);
    g_autofree char *alias = g_strdup_printf("rowtap_%zu", place);
    sql_append_name(name, dialect, column->name);
    template_wrap(g_string_append(lists->sampled, place ? ", " : ""),
                  is_text ? spelling->as_text[column->comparison] ?: spelling->as_text[COMPARISON_TEXT]
                          : "{}",
                  name->str);
    g_string_append_printf(lists->sampled, " AS %s", alias);
    if (is_text)
        template_wrap(test, test_for(spelling, value), alias);
    else if (column->comparison == COMPARISON_NUMBER)
        g_string_printf(test, "%s = %s", alias, value);
    else
        g_string_printf(test, "abs(%s - (%s)) <= abs(%s) * 6e-8", alias, value, value);
    g_string_append_printf(lists->tests, "%s%s", place ? " OR " : "", test->str);
    g_string_append_printf(lists->found, "%sCASE WHEN %s THEN ", place ? ", " : "", test->str);
    template_wrap(lists->found, is_text ? spelling->start : "{}", alias);
    g_string_append_printf(lists->found, " END AS rowtap_found_%zu", place);
}

char *find_scan_sql(const TableSample *sample, const SoughtColumn *columns, size_t count, const char *value,
                    bool *has_pattern) {
    g_autoptr(GString) sampled = g_string_new(NULL), tests = g_string_new(NULL), found = g_string_new(NULL);
    g_autoptr(GString) groups = g_string_new(NULL), nulls = g_string_new(NULL);
    *has_pattern = false;
    for (size_t i = 0; i < count; i++) {
        add_column(&(ScanLists){sampled, tests, found}, sample->dialect, &columns[i], i, value);
        g_string_append_printf(groups, "%srowtap_found_%zu", i ? ", " : "", i);
        g_string_append_printf(nulls, ", NULL AS rowtap_none_%zu", i);
        *has_pattern |= columns[i].comparison < COMPARISON_NUMBER;
    }
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT 0, count(*), %s FROM (SELECT %s FROM (", groups->str, found->str);
    sample_append_query(sql, sample, sampled->str);
    g_string_append_printf(
        sql, ") rowtap_sample WHERE %s) rowtap_hits GROUP BY %s UNION ALL SELECT 1, count(*)%s FROM (",
        tests->str, groups->str, nulls->str);
    TableSample longer = *sample;
    longer.rows++;
    sample_append_query(sql, &longer, "1 AS rowtap_0");
    return g_string_free(g_string_append(sql, ") rowtap_sample"), false);
}

char *find_statistics_sql(Dialect dialect, const char *value) {
    const FindSpelling *spelling = spelling_of(dialect);
    if (!spelling->statistics)
        return NULL;
    GString *sql = g_string_new(spelling->statistics);
    template_wrap(g_string_append(sql, " AND "), test_for(spelling, value), "rowtap_value");
    return g_string_free(sql, false);
}
