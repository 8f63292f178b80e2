/* Says for each engine which relations and functions are understood, and how a pseudonym is computed. What
 * these queries do not vouch for is refused. */
#include "sql/generate/privacy.h"

#include "sql/dialects/mysql_form.h"

#define NO_LIMIT "9223372036854775807"
#define DIGITS G_STRINGIFY(PSEUDONYM_DIGITS)
#define PSEUDONYM_PATTERN "'^" PSEUDONYM_PREFIX "[0-9a-f]{" DIGITS "}$'"

// clang-format off

/* Each engine defines AS_TEXT, so that the parts' columns have one type. */
#define FACT(kind, database, table, name, text, flags, form, position) \
    "SELECT " AS_TEXT("'" kind "'") " AS fact_0, " AS_TEXT(database) " AS fact_1, " AS_TEXT(table) " AS fact_2, " \
    AS_TEXT(name) " AS fact_3, " AS_TEXT(text) " AS fact_4, " AS_TEXT(flags) " AS fact_5, " \
    AS_TEXT(form) " AS fact_6, " AS_TEXT(position) " AS fact_7 "
#define RELATION(database, table, kind, flags) FACT(FACT_RELATION, database, table, kind, "''", flags, "''", "''")
#define TEXT_OF(kind, database, table, text) FACT(kind, database, table, "''", text, "''", "''", "''")
#define RELATIVE(database, table, other_database, other) \
    FACT(FACT_RELATIVE, database, table, other_database, other, "''", "''", "''")
#define ORDER_OF(kind, database, table, index, text) \
    "SELECT DISTINCT " AS_TEXT(kind) ", " AS_TEXT(database) ", " AS_TEXT(table) ", " AS_TEXT(index) ", " \
    AS_TEXT(text) ", " AS_TEXT("''") ", " AS_TEXT("''") ", " AS_TEXT("''") " "
#define STORAGE(database, table, text) ORDER_OF("'" FACT_STORAGE "'", database, table, "''", text)
#define STORAGE_OR_INDEX(is_storage) "CASE WHEN " is_storage " THEN '" FACT_STORAGE "' ELSE '" FACT_INDEX "' END"
#define FUNCTION(name, flags) FACT(FACT_FUNCTION, "''", "''", name, "''", flags, "''", "''")
#define UNFIT(reason) TEXT_OF(FACT_UNFIT, "''", "''", "'" reason "'")
#define AND_ALSO " UNION ALL "

/* SQLite */

#define AS_TEXT(value) value
#define ASKED " m.type IN ('table', 'view') AND m.name COLLATE NOCASE IN ({tables}) "
#define IS_VIRTUAL(t) t ".type = 'table' AND " t ".rootpage = 0"
#define IS_OWNER \
    IS_VIRTUAL("v") " AND (v.name = m.name OR lower(m.name) IN (SELECT lower(v.name) || '_' || value FROM" \
    " json_each('[\"content\", \"data\", \"idx\", \"docsize\", \"config\", \"segments\", \"segdir\", \"stat\"," \
    " \"node\", \"parent\", \"rowid\"]')))"

#define INDEX_PARTS(condition) "pragma_index_xinfo(i.name) WHERE " condition ")"
#define LACKS_ROWID "NOT EXISTS (SELECT 1 FROM " INDEX_PARTS("cid = -1")

/* A text index and its inner tables count as copies of every table whose name is in its definition. */
static const char sqlite_tables[] =
    RELATION("'main'", "m.name",
             "CASE WHEN m.name LIKE 'sqlite!_%' ESCAPE '!' THEN 'system' WHEN m.type = 'view' THEN 'view'"
             " WHEN " IS_VIRTUAL("m") " AND m.sql NOT LIKE '%using fts%' AND m.sql NOT LIKE '%using rtree%'"
             " THEN 'foreign' WHEN EXISTS (SELECT 1 FROM main.sqlite_master v WHERE " IS_OWNER ") THEN 'copy'"
             " ELSE 'table' END", "'bi'")
    "FROM main.sqlite_master m WHERE" ASKED
    AND_ALSO RELATION("'main'", "name", "'system'", "'bi'")
    "FROM (SELECT name FROM pragma_module_list UNION SELECT 'pragma_' || name FROM pragma_pragma_list"
    " UNION VALUES ('sqlite_master'), ('sqlite_schema'), ('sqlite_temp_master'), ('sqlite_temp_schema'))"
    " WHERE name COLLATE NOCASE IN ({tables})"
    " AND name NOT IN (SELECT lower(name) FROM main.sqlite_master WHERE type IN ('table', 'view'))"
    AND_ALSO TEXT_OF(FACT_DEFINITION, "'main'", "m.name",
                     "CASE WHEN m.type = 'view' THEN m.sql ELSE 'SELECT 1' || coalesce((SELECT ' FROM ' ||"
                     " group_concat(printf('\"%w\"', t.name)) FROM main.sqlite_master v, main.sqlite_master t"
                     " WHERE " IS_OWNER " AND t.type IN ('table', 'view') AND t.name <> m.name"
                     " AND instr(lower(v.sql), lower(replace(t.name, '\"', '\"\"')))), '') END")
    "FROM main.sqlite_master m WHERE" ASKED
    AND_ALSO FACT(FACT_COLUMN, "'main'", "m.name", "c.name", "CASE WHEN c.hidden > 1 THEN m.sql END",
                  "CASE WHEN " IS_VIRTUAL("m") " OR c.pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(m.name)"
                  " WHERE origin = 'pk') THEN 'k' END",
                  "'CASE WHEN typeof({}) = ''text'' AND {} = lower({}) THEN lower({}) ELSE {} END'", "c.cid")
    "FROM main.sqlite_master m, pragma_table_xinfo(m.name) c WHERE" ASKED "AND c.hidden <> 1"
    /* No condition can reach an index of one protected column. Without a rowid, any index may be scanned. */
    AND_ALSO ORDER_OF(STORAGE_OR_INDEX(LACKS_ROWID), "'main'", "m.name", "''",
                      "coalesce((SELECT sql FROM main.sqlite_master WHERE type = 'index' AND name = i.name),"
                      " (SELECT group_concat(printf('\"%w\"', name)) FROM " INDEX_PARTS("key") ")")
    "FROM main.sqlite_master m, pragma_index_list(m.name) i WHERE" ASKED
    "AND (i.partial OR " LACKS_ROWID " OR EXISTS (SELECT 1 FROM " INDEX_PARTS("key AND seqno > 0") ")";

static const char sqlite_functions[] =
    FUNCTION("name", "''")
    "FROM pragma_function_list WHERE name COLLATE NOCASE IN ({functions}) AND NOT builtin AND name NOT LIKE 'json%'"
    " AND name NOT IN ('match', 'bm25', 'highlight', 'snippet', 'offsets', 'matchinfo')";

static const PrivacyDialect sqlite = {
    .tables_sql = sqlite_tables,
    .functions_sql = sqlite_functions,
    .table_functions = "json_each json_tree jsonb_each jsonb_tree generate_series",
    .row_ids = "rowid _rowid_ oid",
    .has_table_operands = true,
    .calls_tables = true,
    .text_type = "TEXT",
    .as_text = "{}",
    .mask = SHIELD_FUNCTION "({})",
    .is_pseudonym = "({} GLOB '" PSEUDONYM_PREFIX "*' AND length({}) = 7 + " DIGITS
                    " AND substr({}, 8) NOT GLOB '*[^0-9a-f]*')",
    /* The authorizer is told the name of a WITH part, and not that of a subquery. */
    .rows = {"(WITH " SHIELD_ROWS " AS (", ") SELECT * FROM " SHIELD_ROWS ")"},
    .names_view_columns = true,
    .order = {.fence = " LIMIT -1 OFFSET 0", .by = {"", ""}, .key = "{} COLLATE BINARY, typeof({})",
              .sorts_for_joins = true},
};

#undef AS_TEXT
#undef ASKED

/* PostgreSQL */

#define AS_TEXT(value) "(" value ")::text COLLATE \"C\""
#define NAMED(c, n) " JOIN pg_catalog.pg_namespace " n " ON " n ".oid = " c ".relnamespace "
#define ASKED " pg_catalog.pg_class c" NAMED("c", "n") "AND c.relname IN ({tables}) "

/* The functions that come with the server or an extension, are not immutable, and read no table. */
#define HARMLESS \
    "'^(to_(char|date|timestamp|number|jsonb?|tsvector|tsquery)|jsonb?_.*|(row|array)_to_(json|string)" \
    "|date(_.*)?|time(tz|stamp|stamptz|zone|ofday)?|(clock|statement|transaction)_timestamp|make_timestamptz" \
    "|now|age|extract|overlaps|generate_series|concat(_ws)?|format|quote_(literal|nullable)|length|convert(_.*)?" \
    "|random(_normal)?|gen_random_uuid|uuid.*|enum_(first|last|range)|(plain|phrase|websearch_)to_tsquery" \
    "|ts_headline|unaccent|numeric|money|text|xml(agg|comment)?|xpath(_exists)?|system|bernoulli|version" \
    "|current_(database|schemas?|user|setting)|session_user|pg_(sleep|size_pretty)" \
    "|st_(?!estimated).*|.*similarity)$'"

#define IS_PURE(p) \
    "(" p ".provolatile = 'i' AND 'regclass'::regtype::oid <> ALL (" p ".proargtypes::oid[]) AND (" p ".oid < 16384" \
    " OR " p ".prosrc <> '' AND " p ".prosrc !~* '[[:<:]](from|execute|table)[[:>:]]'))"

#define BELOW \
    " below (member) AS (SELECT c.oid UNION SELECT inhrelid FROM below, pg_catalog.pg_inherits WHERE inhparent = member)"
/* A child may compute a column that its parent only stores. */
#define SELF_AND_HEIRS \
    "CASE WHEN c.relhassubclass AND c.relkind = 'r' THEN ARRAY(WITH RECURSIVE" BELOW " TABLE below) ELSE ARRAY[c.oid] END"
#define ASKED_COLUMNS \
    ASKED "JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped "
#define IS_GRANTED " pg_catalog.has_column_privilege(c.oid, a.attnum, 'SELECT')"
#define ASKED_AND_BELOW ASKED ", LATERAL (WITH RECURSIVE" BELOW " TABLE below) below "

static const char postgres_tables[] =
    RELATION("n.nspname", "c.relname",
             "CASE WHEN n.nspname ~ '^(pg_|_timescaledb|information_schema$)' THEN 'system'"
             " WHEN c.relkind IN ('r', 'p') THEN 'table' WHEN c.relkind = 'v' THEN 'view'"
             " WHEN c.relkind = 'm' THEN 'copy' ELSE 'foreign' END",
             "CASE WHEN pg_catalog.pg_table_is_visible(c.oid) THEN 'b' END")
    "FROM" ASKED
    AND_ALSO TEXT_OF(FACT_DEFINITION, "n.nspname", "c.relname", "pg_catalog.pg_get_viewdef(c.oid)")
    "FROM" ASKED "WHERE c.relkind IN ('v', 'm') AND c.oid >= 16384"
    AND_ALSO TEXT_OF(FACT_BOUNDS, "n.nspname", "c.relname", "pg_catalog.pg_get_partition_constraintdef(c.oid)")
    "FROM" ASKED "WHERE c.relispartition AND c.relkind IN ('r', 'p')"
    AND_ALSO FACT(FACT_COLUMN, "n.nspname", "c.relname", "a.attname",
                  "(SELECT pg_catalog.string_agg(pg_catalog.pg_get_expr(adbin, adrelid), ', ') FROM pg_catalog.pg_attrdef"
                  " WHERE adrelid = ANY (" SELF_AND_HEIRS ") AND adbin::text LIKE '%{VAR %' AND a.attname ="
                  " (SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = adrelid AND attnum = adnum))", "''",
                  "(SELECT CASE WHEN typname = 'citext' THEN 'pg_catalog.lower({}::text)' WHEN typname = 'numeric'"
                  " AND pg_catalog.current_setting('server_version_num')::int >= 130000"
                  " THEN 'pg_catalog.trim_scale({})' WHEN typcategory = 'S' AND a.attcollation >= 16384"
                  " THEN 'CASE WHEN {} = pg_catalog.lower({}) THEN pg_catalog.lower({}) ELSE {}::text END' END"
                  " FROM pg_catalog.pg_type WHERE oid = (SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE oid END"
                  " FROM pg_catalog.pg_type WHERE oid = a.atttypid))",
                  "a.attnum")
    "FROM" ASKED_COLUMNS "WHERE" IS_GRANTED
    AND_ALSO FACT(FACT_UNGRANTED, "n.nspname", "c.relname", "a.attname", "''", "''", "''", "''")
    "FROM" ASKED_COLUMNS "WHERE NOT" IS_GRANTED
    AND_ALSO RELATIVE("n.nspname", "c.relname", "rn.nspname", "r.relname")
    "FROM" ASKED ", LATERAL (WITH RECURSIVE" BELOW ","
    " kin (member) AS (TABLE below UNION SELECT inhparent FROM kin, pg_catalog.pg_inherits WHERE inhrelid = member)"
    " TABLE kin) kin JOIN pg_catalog.pg_class r ON r.oid = member" NAMED("r", "rn") "WHERE member <> c.oid"
    AND_ALSO STORAGE("n.nspname", "c.relname", "pg_catalog.pg_get_partkeydef(member)")
    "FROM" ASKED_AND_BELOW "JOIN pg_catalog.pg_partitioned_table ON partrelid = member"
    /* No condition can reach an index of one protected column. */
    AND_ALSO ORDER_OF(STORAGE_OR_INDEX("indisclustered"), "n.nspname", "c.relname", "''",
                      "pg_catalog.substring(pg_catalog.pg_get_indexdef(indexrelid), ' USING .*')")
    "FROM" ASKED_AND_BELOW "JOIN pg_catalog.pg_index ON indrelid = member"
    " WHERE indisclustered OR indnkeyatts > 1 OR indpred IS NOT NULL"
    AND_ALSO UNFIT("it is not PostgreSQL itself") "WHERE pg_catalog.version() !~ '^PostgreSQL (?![^ ]*-YB-)'";

static const char postgres_functions[] =
    FUNCTION("p.proname", "CASE WHEN p.pronargs >= 1 AND p.pronargs - p.pronargdefaults <= 1 THEN 'd' END")
    "FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace"
    " WHERE p.proname IN ({functions})"
    " AND (n.nspname = ANY (pg_catalog.current_schemas(true)) OR n.nspname IN ({databases}))"
    /* Every aggregate is marked immutable, whatever its steps do. */
    " AND NOT (" IS_PURE("p") " AND (p.oid < 16384 OR NOT EXISTS (SELECT FROM pg_catalog.pg_aggregate, pg_catalog.pg_proc s"
    "  WHERE aggfnoid = p.oid AND s.oid = ANY (ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn, aggminvtransfn,"
    "  aggmfinalfn]::oid[]) AND NOT " IS_PURE("s") " OFFSET 0)))"
    " AND NOT (p.proname ~ " HARMLESS " AND (p.oid < 16384 OR p.prolang IN (12, 13)))";

/* `decode` gives the stored bytes. A change of encoding could fail, and its error would quote them. */
static const PrivacyDialect postgres = {
    .tables_sql = postgres_tables,
    .functions_sql = postgres_functions,
    .table_prefixes = "lateral only",
    .naming_types = "regclass regtype regnamespace regprocedure regoperator"
                    " _regclass _regtype _regnamespace _regprocedure _regoperator",
    .calls_fields = true,
    .text_type = "text",
    .as_text = "{}::text",
    .mask = "'" PSEUDONYM_PREFIX "' || pg_catalog.left(pg_catalog.encode(pg_catalog.sha256(pg_catalog.decode("
            "pg_catalog.replace(" SHIELD_KEY "::text || ({})::text COLLATE \"C\", E'\\\\', E'\\\\\\\\'), 'escape')),"
            " 'hex'), " DIGITS ") COLLATE \"default\"",
    .is_pseudonym = "{}::text ~ " PSEUDONYM_PATTERN,
    .rows = {"(", ")"},
    .names_view_columns = true,
    .order = {.unindexed = "COALESCE({}, {})", .fence = " OFFSET 0", .by = {"ROW(", ")::text COLLATE \"C\""}, .key = "{}"},
    .plan = {"EXPLAIN (VERBOSE, FORMAT JSON) ", .database = "Schema", .table = "Relation Name", .alias = "Alias"},
    .samples = {"pg_stats pg_statistic",
                "SELECT 1 FROM pg_catalog.pg_stats WHERE schemaname = 'pg_catalog' AND tablename IN ('pg_authid',"
                " 'pg_user_mapping', 'pg_subscription') AND attname IN ('rolpassword', 'umoptions', 'subconninfo')"
                " AND null_frac < 1"},
};

#undef AS_TEXT
#undef ASKED

/* MySQL and MariaDB */

#define AS_TEXT(value) "CONVERT(" value " USING utf8mb4) COLLATE utf8mb4_bin"
#define IS_AMONG(name, list) " CONVERT(" name " USING utf8mb4) COLLATE utf8mb4_general_ci IN (" list ") "
#define FOLDED(name) "CAST(IF(@@lower_case_table_names, LOWER(" name "), " name ") AS BINARY)"
#define IS_CURRENT(name) " " FOLDED(name) " = " FOLDED("DATABASE()") " "
#define ASKED \
    " WHERE (" IS_CURRENT("table_schema") "OR" IS_AMONG("table_schema", "{databases}") ") AND" \
    IS_AMONG("table_name", "{tables}")

/* MariaDB gives each default as SQL, in the session's quotes. MySQL gives a constant bare, and puts a
 * backslash before each quote and backslash of an expression. */
#define DEFAULT_OR_GENERATION(names_column) \
    "IF(" names_column ", " AS_TEXT("column_default") ", " AS_TEXT("generation_expression") ")"
#define EXPRESSION \
    "IF(VERSION() LIKE '%MariaDB%', " DEFAULT_OR_GENERATION("column_default REGEXP '[`\"]'") ", REGEXP_REPLACE(" \
    DEFAULT_OR_GENERATION("extra LIKE 'DEFAULT%' AND INSTR(column_default, '`')") \
    ", CONCAT(CHAR(92, 92 USING utf8mb4), '(.)'), '$1'))"

static const char mysql_tables[] =
    RELATION("table_schema", "table_name",
             "CASE WHEN LOWER(table_schema) IN ('information_schema', 'mysql', 'performance_schema', 'sys')"
             " THEN 'system' WHEN table_type = 'VIEW' THEN 'view' WHEN LOWER(engine) IN ('innodb', 'myisam', 'aria',"
             " 'memory', 'archive', 'csv', 'blackhole', 'rocksdb', 'ndbcluster', 'columnstore', 's3') THEN 'table'"
             " ELSE 'foreign' END",
             "CONCAT(IF(" IS_CURRENT("table_schema") ", 'b', '-'),"
             " IF(@@lower_case_table_names OR table_schema = 'information_schema', 'i', '-'))")
    "FROM information_schema.tables" ASKED
    AND_ALSO TEXT_OF(FACT_DEFINITION, "table_schema", "table_name", "view_definition")
    "FROM information_schema.views" ASKED
    AND_ALSO FACT(FACT_COLUMN, "table_schema", "table_name", "column_name", EXPRESSION,
                  "CONCAT(IF(extra LIKE '%INVISIBLE%', 'h', '-'), IF(column_key = 'PRI', 'k', '-'))",
                  "collation_name", "ordinal_position")
    "FROM information_schema.columns" ASKED "AND FIND_IN_SET('select', privileges)"
    /* A hint may not name an index that is turned off, and each engine has its own column to say so. */
    AND_ALSO ORDER_OF("'" FACT_INDEX "'", "table_schema", "table_name", "index_name",
                      "CONCAT('`', REPLACE(column_name, '`', '``'), '`')")
    "FROM information_schema.statistics NATURAL JOIN (SELECT 'YES' AS is_visible, 'NO' AS ignored) usable" ASKED
    "AND index_name <> 'PRIMARY'"
    AND_ALSO STORAGE("table_schema", "table_name", "CONCAT_WS(' ', partition_expression, subpartition_expression)")
    "FROM information_schema.partitions" ASKED "AND partition_name IS NOT NULL";

/* A routine is found whatever its accents, so the fact has the name as it was asked. An XPath can read the
 * variable that holds the key. */
static const char mysql_functions[] =
    FUNCTION("'extractvalue'", "''") AND_ALSO FUNCTION("'updatexml'", "''") AND_ALSO
    FUNCTION("ELT(FIELD(CONVERT(routine_name USING utf8mb4) COLLATE utf8mb4_general_ci, {functions}), {functions})", "''")
    "FROM information_schema.routines WHERE routine_type = 'FUNCTION' AND" IS_CURRENT("routine_schema")
    "AND" IS_AMONG("routine_name", "{functions}");

static const PrivacyDialect mysql = {
    .tables_sql = mysql_tables,
    .functions_sql = mysql_functions,
    .omits_ungranted = true,
    .table_functions = "json_table lateral",
    .made_up_tables = "^(dual|seq_[0-9]+_to_[0-9]+(_step_[0-9]+)?)$",
    .naming_phrases = "lastval (, previous value for, . currval|nextval",
    .has_stored_functions = true,
    .text_type = "varchar(27)",
    .as_text = "CONCAT('" PSEUDONYM_PREFIX "', LOWER(HEX(UNHEX(SUBSTRING({}, 8)))))",
    .mask = "LPAD(LEFT(SHA2(CONCAT(CAST(" SHIELD_KEY " AS BINARY), CAST({} AS BINARY)), 256), "
            DIGITS "), 7 + " DIGITS ", '" PSEUDONYM_PREFIX "')",
    .mask_loses_null = true, /* in MariaDB's ORACLE mode */
    .is_pseudonym = "'" PSEUDONYM_PREFIX "' = LEFT({}, 7) AND CONVERT({} USING utf8mb4) REGEXP " PSEUDONYM_PATTERN,
    .rows = {"(", ")"},
    .names_view_columns = true,
    .write_form = mysql_form_write,
    /* A sort compares only the start of a long value. */
    .order = {.ignoring_indexes = {"IGNORE INDEX (", ")"}, .fence = " LIMIT " NO_LIMIT,
              .by = {"SHA2(CONCAT_WS(',', ", "), 224)"}, .key = "QUOTE(CAST({} AS BINARY))"},
    .telling_words = (const char *const[]){"sha2(", "'" PSEUDONYM_PREFIX "'", "convert string", NULL},
};

#undef AS_TEXT
#undef ASKED

/* ClickHouse */

#define AS_TEXT(value) "toString(" value ")"
#define ASKED(table) " WHERE (database = currentDatabase() OR database IN ({databases})) AND " table " IN ({tables}) "
#define TARGET(part) \
    "extractGroups(engine_full, '^(?:Distributed[(]''[^'']*'', |Buffer[(])''([[:word:]]+)'', ''([[:word:]]+)''')[" \
    part "]"
/* A materialized view gives the rows of the table that it fills, whoever wrote them. */
#define NAME "(?:`[^`]*`|[[:word:]]+)"
#define FILLED "extract(create_table_query, ' TO (" NAME "[.]" NAME ")')"
#define READABLE_COLUMNS "FROM system.columns" ASKED("table") "AND default_kind != 'EPHEMERAL'"
#define PROXIES "FROM system.tables WHERE engine IN ('Distributed', 'Buffer') AND "

static const char clickhouse_tables[] =
    RELATION("database", "name",
             "multiIf(database = 'system' AND name IN ('one', 'numbers', 'numbers_mt', 'zeros'), 'series',"
             " lower(database) IN ('system', 'information_schema'), 'system', startsWith(name, '.'), 'foreign',"
             " engine = 'View', 'view', engine = 'MaterializedView', 'copy',"
             " engine IN ('Distributed', 'Buffer'), 'proxy',"
             " match(engine, 'MergeTree$|^(Log|TinyLog|StripeLog|Memory|Null|Join|EmbeddedRocksDB)$'), 'table',"
             " 'foreign')", "if(database = currentDatabase(), 'b', '')")
    "FROM system.tables" ASKED("name")
    AND_ALSO TEXT_OF(FACT_DEFINITION, "database", "name",
                     "multiIf(engine = 'MaterializedView' AND " FILLED " != '',"
                     " concat('SELECT * FROM ', " FILLED ", ', (', as_select, ')'), engine IN ('Distributed', 'Buffer'),"
                     " concat('SELECT * FROM `', " TARGET("1") ", '`.`', " TARGET("2") ", '`'), as_select)")
    "FROM system.tables" ASKED("name")
    AND_ALSO FACT(FACT_COLUMN, "database", "table", "name", "default_expression",
                  "if(default_kind IN ('ALIAS', 'MATERIALIZED'), 'h', '')", "''", "position")
    READABLE_COLUMNS
    AND_ALSO FACT(FACT_UNGRANTED, "database", "name", "defined", "''", "''", "''", "''")
    "FROM (SELECT database, name, arrayJoin(extractAll(create_table_query, '(?:[(]|, )`([^`]+)` ')) AS defined"
    " FROM system.tables" ASKED("name") ")"
    " WHERE (database, name, defined) NOT IN (SELECT database, table, name " READABLE_COLUMNS ")"
    AND_ALSO STORAGE("database", "name",
                     "if(engine_full LIKE '%optimize_row_order%', create_table_query,"
                     " concat(engine_full, extract(create_table_query, ' PROJECTION .*')))")
    "FROM system.tables" ASKED("name")
    AND_ALSO RELATIVE(TARGET("1"), TARGET("2"), "database", "name") PROXIES TARGET("2") " IN ({tables})"
    AND_ALSO UNFIT("its analyzer is turned off") "WHERE NOT getSetting('allow_experimental_analyzer')";

/* Functions that reach beyond their arguments are filed under these categories, which older releases leave
 * empty. A structure given as text can hold any expression, so what takes one is refused too. */
#define MIXED_CATEGORIES "('Other', 'Internal', 'Introspection', 'Machine Learning', 'AI')"
#define HARMLESS_AMONG_THEM \
    "'^(_CAST|bar|blockNumber|byteSize|caseWithExpression|color.*|countDigits|current(Database|User)|defaultValueOf.*" \
    "|digits|(finalize|initialize)Aggregation|flipCoordinates|(format|parse)Readable.*|getSizeOfEnumType|getSubcolumn" \
    "|identity|ignore|indexHint|isConstant|isDecimalOverflow|MAC.*|materialize|minSampleSize.*|neighbor|nested" \
    "|normalized?Query.*|parseTimeDelta|rowNumberIn.*|running.*|sleep.*|throwIf|to(Column)?TypeName|transform" \
    "|variant.*|version|visibleWidth)$'"

#define READS_TABLES \
    "(origin != 'System' OR match(name, '^(_.|dict|joinGet|region|assignCentroid|naiveBayes|currentQuery|structureTo" \
    "|(global)?([nN]ot)?([nN]ull)?In(IgnoreSet)?$)') AND name != '_CAST'" \
    " OR match(syntax, '(?i)[(, ](table|dict|join_storage)'))"

static const char clickhouse_functions[] =
    FUNCTION("name", "if(" READS_TABLES ", 'a', '')")
    "FROM system.functions WHERE lower(name) IN arrayMap(x -> lower(x), [{functions}]) AND lower(name) != 'in' AND"
    " (fact_5 = 'a' OR alias_to = '' AND categories IN " MIXED_CATEGORIES " AND NOT match(name, " HARMLESS_AMONG_THEM "))"
    AND_ALSO FUNCTION("name", "''")
    "FROM system.table_functions WHERE lower(name) IN arrayMap(x -> lower(x), [{functions}])"
    " AND NOT match(name, '^(numbers|zeros|generate_?[sS]eries|format$)')";

/* A caller's aliases reach into a plain subquery, where they could stand for its columns and functions. */
static const PrivacyDialect clickhouse = {
    .tables_sql = clickhouse_tables,
    .functions_sql = clickhouse_functions,
    .table_functions = "numbers numbers_mt zeros zeros_mt generate_series generateseries",
    .is_loose = true,
    .text_type = "String",
    .as_text = "toString({})",
    .mask = "concat('" PSEUDONYM_PREFIX "', lower(hex(substring(SHA256(concat(" SHIELD_KEY ", toString({}))), 1, "
            "intDiv(" DIGITS ", 2)))))",
    .is_pseudonym = "match(toString({}), " PSEUDONYM_PATTERN ")",
    .rows = {"view(", ")"},
    .order = {.fence = " LIMIT " NO_LIMIT, .by = {"sipHash128(toString(tuple(", ")))"}, .key = "{}"},
    .guess = "[.] Maybe you meant [^?]*[?]",
    /* The name of a part tells the value of its partition key. */
    .telling_words = (const char *const[]){"sha256(", "while reading", NULL},
    .plan = {"EXPLAIN AST ",
             .pattern = "^ *TableIdentifier (?!.* [(]alias " SHIELD_ROWS "[)]$)(?:([^.(\\n]*)[.])?(.*?)(?: [(]alias .*)?$"
                        "|^ *TableExpression.*\\n *Function (?!view )(\\S*)"},
};

// clang-format on

const PrivacyDialect *privacy_dialect_of(DialectId id) {
    static const PrivacyDialect *const dialects[DIALECT_COUNT] = {[DIALECT_SQLITE] = &sqlite,
                                                                  [DIALECT_POSTGRES] = &postgres,
                                                                  [DIALECT_MYSQL] = &mysql,
                                                                  [DIALECT_CLICKHOUSE] = &clickhouse};
    return dialects[id];
}
