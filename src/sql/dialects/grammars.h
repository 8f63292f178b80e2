/* Declares every dialect's table, for grammars.c to list. */
#pragma once

#include "sql/grammar.h"

extern const Grammar sqlite_grammar, postgres_grammar, redshift_grammar, mysql_grammar, clickhouse_grammar,
    mssql_grammar, bigquery_grammar, trino_grammar, oracle_grammar, duckdb_grammar, snowflake_grammar,
    generic_grammar;

/* For LongNumbers: ends a cast to a decimal of 38 digits. */
static inline void grammar_append_decimal_type(GString *sql, G_GNUC_UNUSED const char *number,
                                               size_t places) {
    g_string_append_printf(sql, " AS DECIMAL(38, %zu))", places);
}

/* T-SQL's statements that have an effect. An unknown engine may speak T-SQL too. */
#define MSSQL_ACTING_WORDS \
    "add alter backup begin bulk checkpoint commit create dbcc declare deny drop goto grant kill " \
    "reconfigure restore revert revoke rollback save set setuser shutdown trigger truncate updatetext use " \
    "waitfor writetext"

/* An unknown engine may be DuckDB too. */
#define DUCKDB_TABLE_VERBS "describe desc show summarize table pivot unpivot pivot_wider pivot_longer"
