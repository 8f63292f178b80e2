/* Asks INFORMATION_SCHEMA for what any server has there, in SQL that PostgreSQL, MySQL and SQL Server share.
 * It cannot give foreign keys, since it knows them only by names that two tables may have. */
#include "driver/common/standard_catalog.h"

#define SYSTEM_SCHEMAS \
    "('information_schema', 'pg_catalog', 'pg_extension', 'crdb_internal', 'sys', 'mysql', " \
    "'performance_schema')"
#define IS_ASKED_FOR \
    " WHERE (LOWER(t.TABLE_SCHEMA) NOT IN " SYSTEM_SCHEMAS " <<OR 1 = 1>>)" \
    " <<AND t.TABLE_SCHEMA = :database>> [[AND t.TABLE_NAME = :table]]" \
    " ORDER BY t.TABLE_SCHEMA, t.TABLE_NAME"
#define DIGITS(number) "RTRIM(CAST(t." number " AS CHAR(20)))"
#define JOINED(one, other) "CONCAT(" one ", " other ")" /* Redshift's takes only two */
#define WITH_SIZE(size) JOINED(JOINED("t.DATA_TYPE", "'('"), JOINED(size, "')'"))

// clang-format off
#define COLUMNS(is_key, join) \
    "SELECT t.TABLE_NAME, t.COLUMN_NAME, CASE" \
    " WHEN t.CHARACTER_MAXIMUM_LENGTH > 0 AND (t.DATA_TYPE LIKE '%char%' OR t.DATA_TYPE LIKE '%binary')" \
    " THEN " WITH_SIZE(DIGITS("CHARACTER_MAXIMUM_LENGTH")) \
    " WHEN t.NUMERIC_PRECISION > 0 AND t.DATA_TYPE IN ('numeric', 'decimal')" \
    " THEN " WITH_SIZE(JOINED(DIGITS("NUMERIC_PRECISION"), JOINED("','", DIGITS("NUMERIC_SCALE")))) \
    " ELSE t.DATA_TYPE END, CASE WHEN t.IS_NULLABLE = 'NO' THEN 0 ELSE 1 END, t.COLUMN_DEFAULT, '', " \
    is_key ", t.TABLE_SCHEMA FROM INFORMATION_SCHEMA.COLUMNS t" join IS_ASKED_FOR ", t.ORDINAL_POSITION"
// clang-format on

#define PRIMARY_KEYS \
    " LEFT JOIN (SELECT u.TABLE_SCHEMA, u.TABLE_NAME, u.COLUMN_NAME FROM " \
    "INFORMATION_SCHEMA.KEY_COLUMN_USAGE u" \
    " JOIN INFORMATION_SCHEMA.TABLE_CONSTRAINTS c ON c.TABLE_SCHEMA = u.TABLE_SCHEMA" \
    " AND c.TABLE_NAME = u.TABLE_NAME AND c.CONSTRAINT_NAME = u.CONSTRAINT_NAME" \
    " WHERE c.CONSTRAINT_TYPE = 'PRIMARY KEY' <<AND c.TABLE_SCHEMA = :database>> [[AND c.TABLE_NAME = " \
    ":table]]) k" \
    " ON k.TABLE_SCHEMA = t.TABLE_SCHEMA AND k.TABLE_NAME = t.TABLE_NAME AND k.COLUMN_NAME = t.COLUMN_NAME"

static const char databases_sql[] =
    "SELECT SCHEMA_NAME, CASE WHEN LOWER(SCHEMA_NAME) IN " SYSTEM_SCHEMAS " THEN 1 ELSE 0 END"
    " FROM INFORMATION_SCHEMA.SCHEMATA ORDER BY SCHEMA_NAME";
/* DataFusion refuses two columns that would get the same name. */
static const char tables_sql[] =
    "SELECT t.TABLE_NAME, CASE WHEN t.TABLE_TYPE = 'BASE TABLE' THEN 'table' ELSE LOWER(t.TABLE_TYPE) END,"
    " '', 0, '' AS remark, '' AS sorted, '' AS parted, t.TABLE_SCHEMA FROM INFORMATION_SCHEMA.TABLES "
    "t" IS_ASKED_FOR;

static const Catalog with_keys = {{
    [CATALOG_DEFAULT_DATABASE] = "SELECT CURRENT_SCHEMA",
    [CATALOG_DATABASES] = databases_sql,
    [CATALOG_TABLES] = tables_sql,
    [CATALOG_COLUMNS] = COLUMNS("CASE WHEN k.COLUMN_NAME IS NULL THEN 0 ELSE 1 END", PRIMARY_KEYS),
}};
static const Catalog without_keys = {{[CATALOG_COLUMNS] = COLUMNS("0", "")}};

const Catalog *const standard_catalogs[] = {&with_keys, &without_keys, NULL};

bool standard_catalog_is_system(const char *schema) {
    return g_regex_match_simple(
        "^(information_schema|pg_.*|mysql|performance_schema|sys|sysibm.*|syscat|sysstat)$", schema,
        G_REGEX_CASELESS, 0);
}

const char *standard_catalog_guess_default(const Rows *databases, const char *likely) {
    const char *const usual[] = {likely, "public", "PUBLIC", "dbo", "main", "default", NULL};
    for (size_t i = likely ? 0 : 1; i < G_N_ELEMENTS(usual); i++)
        for (size_t row = 0; row < rows_count(databases); row++) {
            const char *name = rows_text(databases, row, DATABASES_NAME) ?: "", *dot = strrchr(name, '.');
            if (usual[i] ? g_str_equal(name, usual[i]) || (dot && g_str_equal(dot + 1, usual[i]))
                         : !rows_flag(databases, row, DATABASES_IS_SYSTEM))
                return name;
        }
    return rows_count(databases) ? rows_text(databases, 0, DATABASES_NAME) : NULL;
}
