/* This is the SQL behind the catalog tools on Oracle. It reads the ALL_ views, which show only what the login
 * may see. */
#include "driver/odbc/odbc.h"

const Catalog odbc_oracle_catalog = {{
    [CATALOG_DEFAULT_DATABASE] = "SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM dual",

    // NOLINTNEXTLINE(bugprone-suspicious-missing-comma)
    [CATALOG_DATABASES] = "SELECT username FROM all_users WHERE oracle_maintained = 'N' "
                          "OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') ORDER BY username",

    /* `dropped` is NULL for a partitioned table. */
    [CATALOG_TABLES] =
        "SELECT o.name, o.kind, o.num_rows, CASE WHEN o.num_rows IS NULL THEN 0 ELSE 1 END, m.comments FROM ("
        "SELECT owner, table_name AS name, CASE WHEN (owner, table_name) IN (SELECT owner, mview_name "
        "FROM all_mviews) THEN 'materialized view' ELSE 'table' END AS kind, num_rows "
        "FROM all_tables WHERE COALESCE(dropped, 'NO') = 'NO' "
        "AND nested = 'NO' AND secondary = 'N' AND (iot_type IS NULL OR iot_type = 'IOT') "
        "UNION ALL SELECT owner, view_name, 'view', NULL FROM all_views) o "
        "LEFT JOIN all_tab_comments m ON m.owner = o.owner AND m.table_name = o.name "
        "WHERE o.owner = :database [[AND o.name = :table]] ORDER BY o.name",

    /* data_default is a LONG, which no expression may touch. */
    [CATALOG_COLUMNS] =
        "SELECT c.table_name, c.column_name, c.data_type || CASE "
        "WHEN c.data_type IN ('CHAR', 'VARCHAR2', 'NCHAR', 'NVARCHAR2') THEN '(' || c.char_length || ')' "
        "WHEN c.data_type = 'RAW' THEN '(' || c.data_length || ')' "
        "WHEN c.data_type = 'NUMBER' AND c.data_scale IS NOT NULL "
        "THEN '(' || COALESCE(c.data_precision, 38) || ',' || c.data_scale || ')' ELSE '' END, "
        "CASE c.nullable WHEN 'Y' THEN 1 ELSE 0 END, c.data_default, m.comments, "
        "(SELECT COUNT(*) FROM all_constraints k JOIN all_cons_columns p "
        "ON p.owner = k.owner AND p.constraint_name = k.constraint_name WHERE k.constraint_type = 'P' "
        "AND k.owner = c.owner AND k.table_name = c.table_name AND p.column_name = c.column_name) "
        "FROM all_tab_columns c LEFT JOIN all_col_comments m "
        "ON m.owner = c.owner AND m.table_name = c.table_name AND m.column_name = c.column_name "
        "WHERE c.owner = :database AND c.table_name NOT LIKE 'BIN$%' [[AND c.table_name = :table]] "
        "ORDER BY c.table_name, c.column_id",

    [CATALOG_REFERENCES] =
        "SELECT k.table_name, k.constraint_name, c.column_name, r.owner, r.table_name, r.column_name "
        "FROM all_constraints k "
        "JOIN all_cons_columns c ON c.owner = k.owner AND c.constraint_name = k.constraint_name "
        "JOIN all_cons_columns r ON r.owner = k.r_owner AND r.constraint_name = k.r_constraint_name "
        "AND r.position = c.position "
        "WHERE k.constraint_type = 'R' AND k.owner = :database [[AND k.table_name = :table]] "
        "ORDER BY k.table_name, k.constraint_name, c.position",

    [CATALOG_PRIVILEGES] =
        "SELECT 'has the privilege ' || privilege FROM session_privs "
        "WHERE privilege <> 'CREATE SESSION' AND privilege NOT LIKE 'SELECT %' "
        "AND privilege NOT LIKE 'READ %' "
        "UNION ALL SELECT 'can change tables' FROM dual WHERE EXISTS (SELECT 1 FROM all_tables WHERE owner = "
        "USER) "
        "OR EXISTS (SELECT 1 FROM all_tab_privs WHERE privilege IN ('INSERT', 'UPDATE', 'DELETE') "
        "AND table_schema IN (SELECT username FROM all_users WHERE oracle_maintained = 'N')) ORDER BY 1",
}};
