/* Spells each dialect's ways to read some of a table's rows. */
#include "sql/generate/sample.h"

#include "sql/generate/quote.h"
#include "sql/generate/template.h"
#include "sql/lex/lexer.h"

#include <string.h>

/* A spread sample aims below the bound, as one that reaches it counts as cut off before the table's end. */
#define SPREAD_SHARE 0.8

typedef struct {
    const char *ways[SAMPLING_COUNT]; /* NULL where there is no such way */
    bool needs_alias;                 /* or a column named like its table would mean the whole row */
} SampleSpelling;

#define LIMIT "SELECT {columns} FROM {table} LIMIT {rows}"
#define FETCH "SELECT {columns} FROM {table} FETCH FIRST {rows} ROWS ONLY"

static const SampleSpelling spellings[DIALECT_COUNT] = {
    /* SQLite has no TABLESAMPLE, so this picks runs of 20 row ids; single rows would cost a page each. The
     * table is cut into equal stretches, and a simple hash places one run in each, so that no pattern
     * repeats. */
    [DIALECT_SQLITE] =
        {.ways = {"SELECT {columns} FROM {table} WHERE _rowid_ IN (WITH RECURSIVE "
                  "rowtap_run(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM rowtap_run LIMIT {rows} / 25), "
                  "rowtap_step(j) AS (SELECT 0 UNION ALL SELECT j + 1 FROM rowtap_step LIMIT 20) "
                  "SELECT low + i * span / runs + i * i * 2654435761 % 2147483647 % (span / runs - 19) + j "
                  "FROM (SELECT low, high - low + 1 AS span, {rows} / 25 AS runs FROM (SELECT "
                  "(SELECT min(_rowid_) FROM {table}) AS low, (SELECT max(_rowid_) FROM {table}) AS high)) "
                  "CROSS JOIN rowtap_run CROSS JOIN rowtap_step) LIMIT {rows}",
                  LIMIT}},
    [DIALECT_POSTGRES] =
        {.ways = {"SELECT {columns} FROM {table} TABLESAMPLE SYSTEM ({percent}) REPEATABLE (1) "
                  "LIMIT {rows}",
                  LIMIT}},
    [DIALECT_REDSHIFT] = {.ways = {NULL, LIMIT}},
    [DIALECT_MYSQL] = {.ways = {NULL, LIMIT}},
    [DIALECT_CLICKHOUSE] = {.ways = {NULL, LIMIT}},
    [DIALECT_MSSQL] =
        {.ways = {"SELECT TOP ({rows}) {columns} FROM {table} TABLESAMPLE SYSTEM ({percent} PERCENT) "
                  "REPEATABLE (1)",
                  "SELECT TOP ({rows}) {columns} FROM {table}"}},
    [DIALECT_BIGQUERY] = {.ways = {NULL, LIMIT}, .needs_alias = true},
    [DIALECT_SNOWFLAKE] = {.ways = {NULL, LIMIT}},
    [DIALECT_TRINO] = {.ways = {NULL, LIMIT}},
    [DIALECT_ORACLE] = {.ways = {"SELECT {columns} FROM {table} SAMPLE BLOCK ({percent}) SEED (1) "
                                 "FETCH FIRST {rows} ROWS ONLY",
                                 FETCH}},
    [DIALECT_DUCKDB] = {.ways = {NULL, LIMIT}},
    [DIALECT_GENERIC] = {.ways = {NULL, FETCH, LIMIT}},
};

bool sample_is_possible(const TableSample *sample) {
    return spellings[sample->dialect.id].ways[sample->sampling] &&
           !(sample->filter && sample->sampling == SAMPLING_SPREAD);
}

void sample_append_query(GString *out, const TableSample *sample, const char *columns) {
    const SampleSpelling *spelling = &spellings[sample->dialect.id];
    g_autoptr(GString) table = g_string_new(NULL);
    sql_append_table(table, sample->dialect, sample->database, sample->table, sql_append_name);
    if (spelling->needs_alias)
        g_string_append(table, " AS rowtap_table");
    /* On lines of its own, since it may end in a comment. An error's column is then the caller's too. */
    if (sample->filter)
        g_string_append_printf(table, " WHERE (\n%s\n)", sample->filter);
    g_autofree char *rows = g_strdup_printf("%" G_GUINT64_FORMAT, sample->rows);
    double share =
        SPREAD_SHARE * (double)sample->rows / (double)MAX(MAX(sample->table_rows, sample->rows), 1);
    char percent[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(percent, sizeof percent, "%.6f", MAX(100 * share, 1e-6));
    const TemplateValue values[] = {
        {"{columns}", columns}, {"{table}", table->str}, {"{rows}", rows}, {"{percent}", percent}, {0}};
    template_fill(out, spelling->ways[sample->sampling], values);
}

void sample_append_limited(GString *out, const TableSample *sample, const char *columns, const char *rest,
                           uint64_t rows) {
    g_autofree char *count = g_strdup_printf("%" G_GUINT64_FORMAT, rows);
    const TemplateValue values[] = {{"{columns}", columns}, {"{table}", rest}, {"{rows}", count}, {0}};
    template_fill(out, spellings[sample->dialect.id].ways[MAX(sample->sampling, SAMPLING_FIRST)], values);
}

static const char *find_filter_problem(SqlLexer lexer) {
    if (sql_lexer_peek(&lexer).kind == SQL_TOKEN_END)
        return "no condition";
    long unclosed = 0;
    for (SqlToken token; sql_lexer_next(&lexer, &token);) {
        if (token.kind == SQL_TOKEN_INVALID)
            return lexer.problem;
        if (sql_token_is_symbol(&token, ';'))
            return "a semicolon";
        unclosed += sql_token_is_symbol(&token, '(') - sql_token_is_symbol(&token, ')');
        if (unclosed < 0)
            return "a bracket that was never opened";
    }
    return unclosed ? "a bracket that is never closed" : NULL;
}

const char *sample_admit_filter(Dialect dialect, const char *condition, GError **error) {
    SqlLexer lexer = sql_lexer_start(dialect, condition, strlen(condition));
    SqlToken first = sql_lexer_peek(&lexer);
    if (sql_token_is_word(&first, "where") && sql_lexer_next(&lexer, &first))
        condition = lexer.next;
    const char *problem = find_filter_problem(lexer);
    if (problem)
        g_set_error(error, ROWTAP_ERROR, ERROR_REFUSED,
                    "`where` is refused because it has %s. Give one condition, such as: total > 100",
                    problem);
    return problem ? NULL : condition;
}
