/* Holds the SQL that asks PostgreSQL and Redshift about their schemas, tables, columns and keys. */
#include "driver/postgres/catalog.h"

#define IS_USERS_SCHEMA " substring(nspname, 1, 3) <> 'pg_' AND nspname <> 'information_schema' "

static const char schemas_sql[] = "SELECT nspname FROM pg_catalog.pg_namespace WHERE" IS_USERS_SCHEMA
                                  "AND has_schema_privilege(oid, 'USAGE') ORDER BY nspname";

#define IS_TABLE " c.relkind IN ('r', 'p', 'v', 'm', 'f') "

/* Any change to a catalog's row gives it a new xmin. A renamed table of another schema shows in pg_type. */
#define CHANGES(rows) \
    "(SELECT count(*) || '/' || coalesce(sum(xmin::text::bigint), 0) FROM pg_catalog." rows ")"
#define USERS_FIRST_OID "16384"

/* The count from the last ANALYZE, or the live count if the table has grown since. The live count takes rows
 * twice if their session ran ANALYZE before it reported them, so it is held to the rows ever added, and to
 * what the table's pages would hold. A few pages say too little, unless the count is exactly double. A table
 * under an exclusive lock is not measured, since that would wait. */
#define ROW_ESTIMATE \
    "greatest(c.reltuples, least(pg_stat_get_live_tuples(c.oid)," \
    " pg_stat_get_tuples_inserted(c.oid) - pg_stat_get_tuples_deleted(c.oid)," \
    " CASE WHEN c.relpages > 0 AND c.reltuples > 0 AND pg_stat_get_live_tuples(c.oid) > 1.1 * c.reltuples" \
    "  AND (c.relpages >= 8 OR pg_stat_get_live_tuples(c.oid) = 2 * c.reltuples)" \
    "  AND c.oid NOT IN (SELECT relation FROM pg_catalog.pg_locks WHERE locktype = 'relation'" \
    "   AND mode = 'AccessExclusiveLock')" \
    " THEN c.reltuples::float8 * pg_relation_size(c.oid) / current_setting('block_size')::int" \
    " / c.relpages END))"

// clang-format off

/* The asked tables as `c`, and their schemas as `n`. */
#define ASKED_TABLES \
    " pg_catalog.pg_class c JOIN (SELECT oid, nspname, has_schema_privilege(oid, 'USAGE') AS is_usable" \
    "  FROM pg_catalog.pg_namespace WHERE <<nspname = :database;" IS_USERS_SCHEMA ">> OFFSET 0) n" \
    " ON n.oid = c.relnamespace AND" IS_TABLE "[[AND c.relname = :table]] "

/* Of a child table. Before there were declared partitions, one had a CHECK and no columns of its own. */
#define IS_PARTITION(t) \
    "(" t ".relispartition OR " t ".relchecks > 0 AND NOT EXISTS (SELECT FROM pg_catalog.pg_attribute" \
    " WHERE attrelid = " t ".oid AND attnum > 0 AND attinhcount = 0 AND NOT attisdropped OFFSET 0))"

/* Table `c` and its partitions at every depth. pg_partition_tree would wait for their locks. */
#define FAMILY \
    "ARRAY(WITH RECURSIVE family (member) AS (SELECT c.oid UNION SELECT unnest(ARRAY(" \
    " SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = member" \
    " AND (SELECT " IS_PARTITION("p") " FROM pg_catalog.pg_class p WHERE p.oid = inhrelid))) FROM family)" \
    " SELECT member FROM family)"

/* What a domain is based on, or what an array holds. */
#define INNER_TYPE(type) \
    "(SELECT CASE WHEN typbasetype <> 0 THEN typbasetype WHEN typelem <> 0 THEN typelem ELSE oid END" \
    " FROM pg_catalog.pg_type WHERE oid = " type ")"

/* A partition counts as a table of its own if the login cannot read its parent. */
static const char tables_sql[] =
    "SELECT {{CASE WHEN c.relhassubclass OR c.relispartition OR c.relchecks > 0 AND c.oid IN"
    "  (SELECT inhrelid FROM pg_catalog.pg_inherits) THEN {give_up} ELSE c.relname END}{c.relname}},"
    " CASE c.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view'"
    "  WHEN 'f' THEN 'foreign table' ELSE 'table' END,"
    " coalesce({{}{parts.size, }}CASE WHEN c.relkind = 'v' OR NOT c.relispopulated THEN NULL"
    "  WHEN c.reltuples > 0 OR pg_stat_get_live_tuples(c.oid) > 0 THEN greatest(" ROW_ESTIMATE ", 0)::bigint"
    "  WHEN c.reltuples = 0 AND c.relkind IN ('r', 'm') THEN 0 END), c.relkind <> 'v',"
    " (SELECT description FROM pg_catalog.pg_description"
    "  WHERE objoid = c.oid AND classoid = 'pg_catalog.pg_class'::regclass AND objsubid = 0),"
    " NULL, CASE WHEN c.relkind = 'p' THEN pg_get_partkeydef(c.oid) END,"
    " n.nspname, NOT (n.is_usable AND has_any_column_privilege(c.oid, 'SELECT')),"
    " coalesce({{}{CASE WHEN c.relispartition OR c.relchecks > 0 THEN"
    "  (SELECT (SELECT relname::text FROM pg_catalog.pg_class WHERE oid = inhparent"
    "    AND has_schema_privilege(relnamespace, 'USAGE') AND has_any_column_privilege(oid, 'SELECT'))"
    "   FROM pg_catalog.pg_inherits WHERE inhrelid = c.oid AND inhseqno = 1 AND " IS_PARTITION("c") ") END,"
    "  }}x.extension), {{NULL}{nullif(parts.count, 0)}}, NOT c.relispopulated"
    " FROM" ASKED_TABLES
    " LEFT JOIN (SELECT objid, (SELECT extname::text FROM pg_catalog.pg_extension WHERE oid = refobjid)"
    "  AS extension FROM pg_catalog.pg_depend WHERE refclassid = 'pg_catalog.pg_extension'::regclass"
    "  AND classid = 'pg_catalog.pg_class'::regclass AND deptype = 'e') x ON x.objid = c.oid"
    " {{}{LEFT JOIN LATERAL (SELECT count(*) FILTER (WHERE oid <> c.oid) AS count,"
    "  sum(CASE WHEN reltuples > 0 THEN reltuples::bigint"
    "   ELSE nullif(pg_stat_get_live_tuples(oid), 0) END) AS size"
    "  FROM (SELECT unnest(" FAMILY ") AS member WHERE c.relhassubclass) f,"
    "  LATERAL (SELECT oid, reltuples FROM pg_catalog.pg_class"
    "   WHERE oid = member AND relkind <> 'p' OFFSET 0) p) parts ON true}}"
    " ORDER BY c.relname";

static const char columns_sql[] =
    "SELECT c.relname, a.attname, format_type(a.atttypid, a.atttypmod), NOT a.attnotnull,"
    " CASE WHEN a.attidentity <> '' THEN 'identity' WHEN a.atthasdef THEN"
    "  (SELECT pg_get_expr(adbin, adrelid) FROM pg_catalog.pg_attrdef"
    "   WHERE adrelid = c.oid AND adnum = a.attnum) END,"
    " c.comments ->> a.attnum::text, a.attnum = ANY (c.key), c.nspname,"
    " NOT (c.is_usable AND (c.is_readable OR has_column_privilege(c.oid, a.attnum, 'SELECT'))),"
    " a.attnum = ANY (c.uniques),"
    " CASE WHEN a.atttypid >= " USERS_FIRST_OID " THEN"
    "  (SELECT string_agg(quote_literal(enumlabel), ',' ORDER BY enumsortorder) FROM pg_catalog.pg_enum"
    "   WHERE enumtypid = " INNER_TYPE(INNER_TYPE(INNER_TYPE("a.atttypid"))) ") END,"
    " a.attcollation >= " USERS_FIRST_OID
    " FROM (SELECT c.oid, c.relname, n.nspname, n.is_usable,"
    "  has_table_privilege(c.oid, 'SELECT') AS is_readable,"
    "  CASE WHEN c.relhasindex THEN (SELECT conkey FROM pg_catalog.pg_constraint"
    "   WHERE conrelid = c.oid AND contype = 'p') END AS key,"
    "  CASE WHEN c.relhasindex THEN ARRAY(SELECT indkey[0] FROM pg_catalog.pg_index WHERE indrelid = c.oid"
    "   AND indisunique AND indisvalid AND indnkeyatts = 1 AND indpred IS NULL) END AS uniques,"
    "  (SELECT jsonb_object_agg(objsubid, description) FROM pg_catalog.pg_description"
    "   WHERE objoid = c.oid AND classoid = 'pg_catalog.pg_class'::regclass) AS comments"
    "  FROM" ASKED_TABLES "ORDER BY c.relname, n.nspname OFFSET 0) c,"
    " LATERAL (SELECT attname, atttypid, atttypmod, attnotnull, attidentity, atthasdef, attnum, attcollation"
    "  FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped OFFSET 0) a"
    " ORDER BY c.relname, c.nspname, a.attnum";

/* A key to a partitioned table has a further constraint for each partition. A key that only partitions
 * declare counts as their parent's too. */
static const char references_sql[] =
    "SELECT c.relname, k.id, k.names[i],"
    " (SELECT nspname FROM pg_catalog.pg_namespace WHERE oid = t.relnamespace), t.relname,"
    " (SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = k.confrelid AND attnum = k.confkey[i]),"
    " c.nspname, NOT (c.is_usable AND has_schema_privilege(t.relnamespace, 'USAGE')"
    "  AND (has_table_privilege(c.oid, 'SELECT') OR has_column_privilege(c.oid, k.names[i], 'SELECT'))"
    "  AND (has_table_privilege(k.confrelid, 'SELECT')"
    "   OR has_column_privilege(k.confrelid, k.confkey[i], 'SELECT')))"
    " FROM (SELECT c.oid, c.relname, c.relhassubclass, n.nspname, n.is_usable FROM" ASKED_TABLES "OFFSET 0) c,"
    " LATERAL (SELECT min(conname::text) AS name, min(oid::bigint) AS id, names, confrelid, confkey,"
    "  generate_subscripts(confkey, 1) AS i"
    "  FROM {{}{unnest(CASE WHEN c.relhassubclass THEN " FAMILY " ELSE ARRAY[c.oid] END) member, LATERAL}}"
    "  (SELECT oid, conname, confrelid, confkey, ARRAY(SELECT (SELECT attname::text"
    "    FROM pg_catalog.pg_attribute WHERE attrelid = conrelid AND attnum = number)"
    "    FROM unnest(conkey) number) AS names"
    "   FROM pg_catalog.pg_constraint k WHERE conrelid = {{c.oid}{member}} AND contype = 'f'"
    "   AND (conparentid = 0 OR"
    "   conrelid <> (SELECT conrelid FROM pg_catalog.pg_constraint WHERE oid = k.conparentid)) OFFSET 0) k"
    "  GROUP BY names, confrelid, confkey) k,"
    " LATERAL (SELECT relname, relnamespace FROM pg_catalog.pg_class WHERE oid = k.confrelid OFFSET 0) t"
    " {{}{WHERE c.relhassubclass"
    " OR EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conrelid = c.oid AND contype = 'f' OFFSET 0)}}"
    " ORDER BY c.relname, c.nspname, k.name, k.id, i";

#define SCHEMAS_VERSION \
    "current_setting('is_superuser'), " CHANGES("pg_namespace") ", " CHANGES("pg_auth_members")

/* One version serves all schemas, since keys, types and partitions cross them. */
static const char version_sql[] =
    "SELECT<<>> concat_ws(' ', schemas, "
    CHANGES("pg_class WHERE oid >= " USERS_FIRST_OID) ", "
    CHANGES("pg_attribute WHERE attnum > 0 AND attrelid >= " USERS_FIRST_OID) ", "
    CHANGES("pg_attrdef") ", " CHANGES("pg_constraint") ", " CHANGES("pg_enum") ", " CHANGES("pg_index") ", "
    CHANGES("pg_type WHERE oid >= " USERS_FIRST_OID) ", "
    CHANGES("pg_description WHERE objoid >= " USERS_FIRST_OID) "), NULL, schemas"
    " FROM concat_ws(' ', " SCHEMAS_VERSION ") schemas";

// clang-format on

/* Details come from subqueries rather than joins: each is one index look-up, whatever the planner believes
 * about a catalog that has just grown by thousands of tables. */
const Catalog postgres_catalog = {{
    [CATALOG_DEFAULT_DATABASE] = "SELECT unnest(coalesce(nullif(current_schemas(false), '{}'), '{public}'))",
    [CATALOG_DATABASES] = schemas_sql,
    [CATALOG_TABLES] = tables_sql,
    [CATALOG_COLUMNS] = columns_sql,
    [CATALOG_REFERENCES] = references_sql,
    [CATALOG_VERSION] = version_sql,
    [CATALOG_PRIVILEGES] =
        "SELECT phrase FROM pg_catalog.pg_roles r, LATERAL (VALUES"
        " (r.rolsuper, 'is a superuser'), (r.rolcreaterole, 'can create roles'),"
        " (r.rolcreatedb, 'can create databases'),"
        " (pg_has_role('pg_read_server_files', 'MEMBER'), 'can read the server''s files'),"
        " (pg_has_role('pg_write_server_files', 'MEMBER'), 'can write the server''s files'),"
        " (pg_has_role('pg_execute_server_program', 'MEMBER'), 'can run programs on the server'),"
        " (EXISTS (SELECT 1 FROM pg_catalog.pg_class WHERE oid >= " USERS_FIRST_OID
        "  AND relkind IN ('r', 'p', 'v', 'f') AND (has_table_privilege(oid, 'DELETE, TRUNCATE')"
        "  OR has_any_column_privilege(oid, 'INSERT, UPDATE'))), 'can change tables'),"
        " (EXISTS (SELECT 1 FROM pg_catalog.pg_namespace WHERE substring(nspname, 1, 3) <> 'pg_'"
        "  AND has_schema_privilege(oid, 'CREATE')), 'can create tables')) AS p (holds, phrase)"
        " WHERE r.rolname = current_user AND holds",
}};

/* Redshift's pg_catalog is PostgreSQL 8.0's, and lacks external tables and the columns of late-binding views,
 * which the svv_ views add. A query of those views may be sent to the compute nodes, which have no arrays and
 * no leader-node functions. So it finds a primary key's columns in pg_depend, and not in `conkey`. */
#define REDSHIFT_CLASS \
    " LEFT JOIN pg_catalog.pg_namespace n ON n.nspname = v.table_schema" \
    " LEFT JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = v.table_name"
#define REDSHIFT_IS_ASKED_FOR " v.table_schema = :database [[AND v.table_name = :table]] "
#define KEY_POSITIONS "generate_series(1, 32) AS s (i)"

static const char redshift_path_sql[] =
    "SELECT (current_schemas(false))[s.i] FROM " KEY_POSITIONS " ORDER BY s.i";

const Catalog redshift_catalog = {{
    [CATALOG_DEFAULT_DATABASE] = redshift_path_sql,
    [CATALOG_DATABASES] = schemas_sql,
    [CATALOG_TABLES] =
        "SELECT v.table_name,"
        " CASE WHEN v.table_type = 'BASE TABLE' THEN 'table' ELSE lower(v.table_type) END,"
        " CASE WHEN c.relkind = 'r' AND c.reltuples > 0 THEN c.reltuples::bigint END, c.relkind = 'r',"
        " v.remarks FROM svv_tables v" REDSHIFT_CLASS " WHERE" REDSHIFT_IS_ASKED_FOR "ORDER BY v.table_name",
    [CATALOG_COLUMNS] =
        "SELECT v.table_name, v.column_name, v.data_type || CASE"
        "  WHEN v.data_type = 'numeric' AND v.numeric_precision > 0"
        "   THEN '(' || v.numeric_precision::text || ',' || v.numeric_scale::text || ')'"
        "  WHEN v.data_type IN ('character', 'character varying') AND v.character_maximum_length > 0"
        "   THEN '(' || v.character_maximum_length::text || ')' ELSE '' END,"
        " coalesce(v.is_nullable, '') <> 'NO', v.column_default, v.remarks,"
        " k.refobjid IS NOT NULL"
        " FROM svv_columns v" REDSHIFT_CLASS
        " LEFT JOIN (SELECT DISTINCT d.refobjid, d.refobjsubid FROM pg_catalog.pg_depend d"
        "  JOIN pg_catalog.pg_constraint p ON p.oid = d.objid AND p.conrelid = d.refobjid"
        "  AND p.contype = 'p') k ON k.refobjid = c.oid AND k.refobjsubid = v.ordinal_position"
        " WHERE" REDSHIFT_IS_ASKED_FOR "ORDER BY v.table_name, v.ordinal_position",
    [CATALOG_REFERENCES] =
        "SELECT c.relname, k.conname, a.attname, tn.nspname, t.relname, ta.attname"
        " FROM pg_catalog.pg_constraint k CROSS JOIN " KEY_POSITIONS
        " JOIN pg_catalog.pg_class c ON c.oid = k.conrelid"
        " JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum = k.conkey[s.i]"
        " JOIN pg_catalog.pg_class t ON t.oid = k.confrelid"
        " JOIN pg_catalog.pg_namespace tn ON tn.oid = t.relnamespace"
        " JOIN pg_catalog.pg_attribute ta ON ta.attrelid = t.oid AND ta.attnum = k.confkey[s.i]"
        " WHERE k.contype = 'f'"
        " AND c.relnamespace = (SELECT oid FROM pg_catalog.pg_namespace WHERE nspname = :database)"
        " [[AND c.relname = :table]] ORDER BY c.relname, k.conname, s.i",
    [CATALOG_PRIVILEGES] =
        "SELECT 'is a superuser'::text FROM pg_catalog.pg_user WHERE usename = current_user AND usesuper"
        " UNION ALL SELECT 'can create databases'::text FROM pg_catalog.pg_user"
        "  WHERE usename = current_user AND usecreatedb"
        " UNION ALL SELECT DISTINCT 'can change tables'::text FROM pg_catalog.pg_class c"
        "  JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"
        "  WHERE c.relkind = 'r' AND substring(n.nspname, 1, 3) <> 'pg_'"
        "  AND (has_table_privilege(c.oid, 'INSERT') OR has_table_privilege(c.oid, 'UPDATE')"
        "  OR has_table_privilege(c.oid, 'DELETE'))",
}};
