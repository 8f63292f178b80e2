/* The details of a table in a DuckDB database. */
#include "driver/details/dialects.h"

#define AS_TEXT(value) "CAST(" value " AS VARCHAR)"
#define IN_SCHEMA " WHERE database_name = current_database() AND schema_name = :database AND "

// clang-format off
const DetailsSql duckdb_details = {.parts = (const DetailsPart[]){
    {"indexes",
     SELECT_TEXT(DETAIL_INDEX, "index_name",
                 "CASE WHEN is_unique THEN 'UNIQUE ' ELSE '' END || '(' || trim(expressions::VARCHAR, '[]') || ')'")
     "FROM duckdb_indexes()" IN_SCHEMA "table_name = :table"},
    {"constraints",
     SELECT_TEXT(DETAIL_CONSTRAINT, "constraint_name", "constraint_text")
     "FROM duckdb_constraints()" IN_SCHEMA "table_name = :table"
     " AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'CHECK')"},
    {SUBJECT_REFERRERS,
     SELECT_KEY(DETAIL_REFERRER, "constraint_name", "generate_subscripts(constraint_column_names, 1)",
                "unnest(constraint_column_names)", "unnest(referenced_column_names)", "schema_name", "table_name")
     "FROM duckdb_constraints()" IN_SCHEMA "referenced_table = :table"},
    {"definition",
     SELECT_TEXT(DETAIL_VIEW, "NULL", "regexp_extract(sql, '(?s) AS (.*);', 1)")
     "FROM duckdb_views()" IN_SCHEMA "view_name = :table"},
    {0},
}};
// clang-format on
