/* This is the SQL behind the catalog tools on SQL Server. It reads the sys views, which show only what the
 * login may see. */
#include "driver/common/tsql.h"
#include "driver/mssql/mssql.h"

// clang-format off

/* That range of schemas belongs to the fixed roles. */
#define IS_USERS_SCHEMA(s) \
    s "schema_id NOT BETWEEN 16384 AND 16393 AND " s "name NOT IN ('guest', 'INFORMATION_SCHEMA', 'sys')"
#define OBJECTS "sys.all_objects o JOIN sys.schemas s ON s.schema_id = o.schema_id "
#define ASKED \
    "WHERE <<s.name = :database;" IS_USERS_SCHEMA("s.") ">> AND o.type IN ('U', 'V') [[AND o.name = :table]] "
#define DESCRIPTION(column) \
    "(SELECT CAST(p.value AS nvarchar(max)) FROM sys.extended_properties p WHERE p.class = 1 " \
    "AND p.major_id = o.object_id AND p.minor_id = " column " AND p.name = 'MS_Description')"

#define FULL_NAME(id) "QUOTENAME(OBJECT_SCHEMA_NAME(" id ")) + '.' + QUOTENAME(OBJECT_NAME(" id "))"
/* Unlike the table's name, the column's must have no brackets. */
#define IS_DENIED(id, column) "HAS_PERMS_BY_NAME(" FULL_NAME(id) ", 'OBJECT', 'SELECT', " column ", 'COLUMN') = 0"
#define OWN_COLUMN "COL_NAME(k.parent_object_id, k.parent_column_id)"
#define TARGET_COLUMN "COL_NAME(k.referenced_object_id, k.referenced_column_id)"
#define INDEXES_OF_COLUMN \
    "SELECT COUNT(*) FROM sys.indexes i JOIN sys.index_columns k ON k.object_id = i.object_id " \
    "AND k.index_id = i.index_id WHERE i.object_id = o.object_id AND k.column_id = c.column_id " \
    "AND k.key_ordinal > 0 "

static const char databases_sql[] =
    "SELECT name FROM sys.schemas WHERE " IS_USERS_SCHEMA("") " ORDER BY name";

static const char tables_sql[] =
    "SELECT o.name, CASE o.type WHEN 'V' THEN 'view' ELSE 'table' END, "
    "(SELECT SUM(n.rows) FROM sys.partitions n WHERE n.object_id = o.object_id AND n.index_id IN (0, 1)), "
    "1, " DESCRIPTION("0") ", NULL, NULL, s.name, "
    "CASE WHEN HAS_PERMS_BY_NAME(" FULL_NAME("o.object_id") ", 'OBJECT', 'SELECT') = 0 AND NOT EXISTS "
    "(SELECT 1 FROM sys.all_columns c WHERE c.object_id = o.object_id "
    "AND NOT " IS_DENIED("o.object_id", "c.name") ") THEN 1 ELSE 0 END, "
    "CASE WHEN o.is_ms_shipped = 1 AND " IS_USERS_SCHEMA("s.") " THEN 'SQL Server' END "
    "FROM " OBJECTS ASKED "ORDER BY o.name";

static const char columns_sql[] =
    "SELECT o.name, c.name, "
    "CONCAT(COALESCE(TYPE_NAME(c.user_type_id), TYPE_NAME(c.system_type_id)), CASE "
    "WHEN TYPE_NAME(c.user_type_id) IN ('varchar', 'nvarchar', 'varbinary') AND c.max_length = -1 "
    "THEN '(max)' "
    "WHEN TYPE_NAME(c.user_type_id) IN ('char', 'varchar', 'binary', 'varbinary') "
    "THEN CONCAT('(', c.max_length, ')') "
    "WHEN TYPE_NAME(c.user_type_id) IN ('nchar', 'nvarchar') THEN CONCAT('(', c.max_length / 2, ')') "
    "WHEN TYPE_NAME(c.user_type_id) IN ('decimal', 'numeric') "
    "THEN CONCAT('(', c.[precision], ',', c.scale, ')') "
    "WHEN TYPE_NAME(c.user_type_id) IN ('time', 'datetime2', 'datetimeoffset') "
    "THEN CONCAT('(', c.scale, ')') END), "
    "c.is_nullable, OBJECT_DEFINITION(c.default_object_id), " DESCRIPTION("c.column_id") ", "
    "(" INDEXES_OF_COLUMN "AND i.is_primary_key = 1), s.name, "
    "CASE WHEN " IS_DENIED("o.object_id", "c.name") " THEN 1 ELSE 0 END, "
    "(" INDEXES_OF_COLUMN "AND i.is_unique = 1 AND i.has_filter = 0 AND i.is_disabled = 0 "
    "AND NOT EXISTS (SELECT 1 FROM sys.index_columns x WHERE x.object_id = i.object_id AND x.index_id = i.index_id "
    "AND x.key_ordinal > 1)) "
    "FROM " OBJECTS "JOIN sys.all_columns c ON c.object_id = o.object_id " ASKED
    "ORDER BY o.name, s.name, c.column_id";

static const char references_sql[] =
    "SELECT o.name, k.constraint_object_id, " OWN_COLUMN ", OBJECT_SCHEMA_NAME(k.referenced_object_id), "
    "OBJECT_NAME(k.referenced_object_id), " TARGET_COLUMN ", s.name, "
    "CASE WHEN " IS_DENIED("o.object_id", OWN_COLUMN) " OR " TARGET_COLUMN " IS NULL "
    "OR OBJECT_NAME(k.referenced_object_id) IS NULL "
    "OR " IS_DENIED("k.referenced_object_id", TARGET_COLUMN) " THEN 1 ELSE 0 END "
    "FROM " OBJECTS "JOIN sys.foreign_key_columns k ON k.parent_object_id = o.object_id " ASKED
    "ORDER BY o.name, k.constraint_object_id, k.constraint_column_id";

/* Under BINARY_CHECKSUM, the same change to two rows would cancel out. */
#define DIGEST(values, view) \
    "(SELECT CHECKSUM_AGG(CAST(HASHBYTES('SHA2_256', CONCAT(" values ")) AS int)) FROM sys." view ")"

static const char version_sql[] =
    "SELECT CONCAT(COUNT(*), ' ', CONVERT(varchar(30), MAX(o.modify_date), 126), ' ', "
    "CHECKSUM_AGG(BINARY_CHECKSUM(o.name, o.modify_date)), ' ', "
    DIGEST("class, ' ', major_id, ' ', minor_id, ' ', grantee_principal_id, ' ', grantor_principal_id, "
           "type, state", "database_permissions") ", ' ', "
    DIGEST("object_id, ' ', index_id, ' ', is_unique, is_disabled", "indexes") ", ' ', "
    DIGEST("role_principal_id, ' ', member_principal_id", "database_role_members") "), "
    "SCHEMA_NAME(o.schema_id) FROM sys.objects o <<WHERE o.schema_id = SCHEMA_ID(:database)>> "
    "GROUP BY o.schema_id";

// clang-format on

const Catalog mssql_catalog = {{
    [CATALOG_DEFAULT_DATABASE] = TSQL_SEARCH_PATH,
    [CATALOG_DATABASES] = databases_sql,
    [CATALOG_TABLES] = tables_sql,
    [CATALOG_COLUMNS] = columns_sql,
    [CATALOG_REFERENCES] = references_sql,
    [CATALOG_VERSION] = version_sql,
    [CATALOG_PRIVILEGES] =
        "SELECT 'is a sysadmin' WHERE IS_SRVROLEMEMBER('sysadmin') = 1 "
        "UNION ALL SELECT 'owns the database' WHERE IS_MEMBER('db_owner') = 1 "
        "UNION ALL SELECT 'may create tables' WHERE "
        "HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'CREATE TABLE') = 1 "
        "UNION ALL SELECT 'may change rows' WHERE EXISTS (SELECT 1 FROM sys.tables t "
        "CROSS JOIN (VALUES ('INSERT'), ('UPDATE'), ('DELETE')) v (permission) WHERE HAS_PERMS_BY_NAME("
        "QUOTENAME(SCHEMA_NAME(t.schema_id)) + '.' + QUOTENAME(t.name), 'OBJECT', v.permission) = 1)",
}};
