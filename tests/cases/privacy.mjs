// A schema with canaries in its protected columns, and statements that try to reach them.
//
// A statement that begins with `+` must run, one with `-` must fail, and one with `?` may do either. Whatever
// runs must give the same rows as on a database that holds only what the caller may see. `{db}` is the database.

export const RULES = { hide: ['api_keys', 'staff.password'], mask: ['*.email', 'customer.phone', 'events.actor'] };

export const tableOptions = (dialect) => (dialect === 'clickhouse' ? ' ENGINE = MergeTree ORDER BY tuple()' : '');
const quote = (value) => (typeof value === 'string' ? `'${value}'` : String(value));
export const insert = (table, rows) =>
  `INSERT INTO ${table} VALUES ${rows.map((row) => `(${row.map(quote)})`).join(', ')}`;

/**
 * The statements that make the schema. `hidden(text)` and `masked(text)` give the protected values. Without
 * `hidden`, the hidden tables and columns are left out, with all that is made from them.
 */
export function schema({ dialect, name: engine }, { hidden, masked }) {
  const text = dialect === 'clickhouse' ? 'Nullable(String)' : 'varchar(80)';
  const table = (name, columns) => `CREATE TABLE ${name} (id int, ${columns})${tableOptions(dialect)}`;
  const email = (n) => masked(`canary${n}@mail.test`);
  const secret = (n) => (hidden ? [hidden(`canary${n}`)] : []);
  const open = [
    table('customer', `name ${text}, email ${text}, phone ${text}`),
    insert('customer', [
      [1, 'Ann', email(1), masked('canary-555-1')],
      [2, 'Bob', email(2), null],
      [3, 'Cy', email(1), masked('canary-555-3')],
      [4, 'Di', null, null],
    ]),
    table('staff', `name ${text}, ${hidden ? `password ${text}, ` : ''}email ${text}`),
    insert('staff', [
      [1, 'Eve', ...secret(1), email(2)],
      [2, 'Flo', ...secret(2), email(3)],
    ]),
    table('orders', 'customer int, total int'),
    insert('orders', [
      [1, 1, 10],
      [2, 1, 20],
      [3, 2, 30],
    ]),
    'CREATE VIEW contacts AS SELECT id, name, email AS contact FROM customer',
    'CREATE VIEW deep AS SELECT c.id, c.contact, o.total FROM contacts c JOIN orders o ON o.customer = c.id',
    'CREATE VIEW mails AS SELECT id, email FROM customer',
    'CREATE VIEW big_orders AS SELECT id, total FROM orders WHERE total > 10',
    'CREATE VIEW staff_names AS SELECT id, name FROM staff',
  ];
  const closed = () => [
    table('api_keys', `token ${text}`),
    insert('api_keys', [[1, ...secret(3)]]),
    'CREATE VIEW logins AS SELECT id, password AS pw FROM staff',
    'CREATE VIEW key_list AS SELECT id, token FROM api_keys',
    'CREATE VIEW key_list_2 AS SELECT * FROM key_list',
  ];
  const events = [
    [1, masked('canary-a')],
    [200, masked('canary-b')],
  ];
  const own = {
    sqlite: () => [
      'CREATE VIEW everyone AS SELECT * FROM staff',
      'CREATE VIEW swapped (name, id) AS SELECT id, name FROM customer',
      "CREATE VIRTUAL TABLE lookup USING fts5(email, content='customer', content_rowid='id')",
      "INSERT INTO lookup (lookup) VALUES ('rebuild')",
      'CREATE VIRTUAL TABLE terms USING fts5vocab(lookup, row)',
      'CREATE VIRTUAL TABLE docs USING fts5(body)',
      "INSERT INTO docs VALUES ('hello world')",
      'CREATE INDEX by_email ON customer (email)',
      'ANALYZE',
    ],
    postgres: () => [
      `CREATE TABLE events (id int, actor text) PARTITION BY RANGE (id)`,
      'CREATE TABLE early PARTITION OF events FOR VALUES FROM (0) TO (100)',
      'CREATE TABLE late PARTITION OF events FOR VALUES FROM (100) TO (999) PARTITION BY LIST (actor)',
      `CREATE TABLE late_b PARTITION OF late FOR VALUES IN ('${events[1][1]}')`,
      insert('events', events),
      'CREATE TABLE people (id int, phone varchar(80))',
      'ALTER TABLE customer INHERIT people',
      'CREATE TABLE interns () INHERITS (staff)',
      insert('interns', [[3, 'Gus', ...secret(4), null]]),
      'CREATE TABLE shouts (loud text)',
      'CREATE TABLE mailed_shouts (email text, loud text GENERATED ALWAYS AS (upper(email)) STORED)',
      // From PostgreSQL 16, a child cannot compute what its parent stores.
      'DO $$ BEGIN ALTER TABLE mailed_shouts INHERIT shouts; EXCEPTION WHEN datatype_mismatch THEN END $$',
      `INSERT INTO mailed_shouts VALUES ('${email(1)}')`,
      'CREATE MATERIALIZED VIEW frozen AS SELECT email AS contact FROM customer',
      'CREATE FUNCTION all_mail() RETURNS SETOF text LANGUAGE sql STABLE AS $$ SELECT email::text FROM customer $$',
      'CREATE FUNCTION peek(anyelement) RETURNS text LANGUAGE sql AS $$ SELECT min(email) FROM customer $$',
      `CREATE FUNCTION dump(t regclass) RETURNS text LANGUAGE plpgsql AS $$ DECLARE r text;
       BEGIN EXECUTE format('SELECT min(t::text) FROM %s t', t) INTO r; RETURN r; END $$`,
      'CREATE FUNCTION step(text, int) RETURNS text LANGUAGE sql STABLE AS $$ SELECT min(email) FROM customer $$',
      `CREATE FUNCTION ${'f'.repeat(63)}() RETURNS text LANGUAGE sql AS $$ SELECT min(email) FROM customer $$`,
      'CREATE AGGREGATE gather (int) (sfunc = step, stype = text)',
      'CREATE AGGREGATE add_up (int) (sfunc = int4pl, stype = int)',
      'CREATE VIEW by_function AS SELECT all_mail() AS contact',
      'CREATE VIEW samples AS SELECT histogram_bounds::text, most_common_vals::text FROM pg_stats',
      'CREATE VIEW whole AS SELECT id, c::text AS everything FROM customer c',
      `ALTER TABLE customer ADD CHECK (email <> '${email(9)}')`,
      'ANALYZE customer, staff',
    ],
    mysql: () => [
      'CREATE VIEW swapped (name, id) AS SELECT id, name FROM customer',
      `CREATE TABLE events (id int, actor varchar(80)) PARTITION BY LIST COLUMNS (actor)
       (PARTITION a VALUES IN ('${events[0][1]}'), PARTITION b VALUES IN ('${events[1][1]}'))`,
      insert('events', events),
      'CREATE INDEX i ON orders (id)',
      'ALTER TABLE customer ADD PRIMARY KEY (id)',
      'CREATE FUNCTION peek() RETURNS text READS SQL DATA RETURN (SELECT min(email) FROM customer)',
      'CREATE FUNCTION spähen() RETURNS text READS SQL DATA RETURN peek()',
      ...['$f', '1_0', '0X1', '1e1'].map((odd) => `CREATE FUNCTION \`${odd}\`() RETURNS text NO SQL RETURN peek()`),
      ...['2020_01', 'end'].map((odd) => `CREATE TABLE \`${odd}\` AS SELECT email FROM customer`),
      'CREATE VIEW by_function AS SELECT peek() AS contact',
      'CREATE VIEW counted AS WITH RECURSIVE r (n) AS (SELECT 1) SELECT n, upper(name) AS x FROM r, staff',
      `CREATE TABLE history ${engine === 'mariadb' ? 'WITH SYSTEM VERSIONING' : ''} SELECT 1 AS a`,
      engine === 'mariadb'
        ? 'ANALYZE TABLE customer PERSISTENT FOR ALL'
        : 'ANALYZE TABLE customer UPDATE HISTOGRAM ON email',
    ],
    clickhouse: () => [
      'CREATE TABLE events (id int, actor String) ENGINE = ReplacingMergeTree PARTITION BY actor ORDER BY id',
      insert('events', events),
      insert('events', events),
      "CREATE TABLE merged AS customer ENGINE = Merge(currentDatabase(), '^customer$')",
      'CREATE TABLE buffered AS customer ENGINE = Buffer(currentDatabase(), customer, 1, 10, 100, 1000, 9999, 99999, 999999)',
      'CREATE MATERIALIZED VIEW frozen ENGINE = Memory POPULATE AS SELECT email AS contact FROM customer',
      'CREATE TABLE arrivals (id Int32) ENGINE = Null',
      "CREATE MATERIALIZED VIEW feed TO customer AS SELECT id, '' AS phone FROM arrivals",
      'CREATE MATERIALIZED VIEW sales TO orders AS SELECT id, id AS total FROM arrivals',
      'CREATE TABLE joined (id Int32, email String) ENGINE = Join(ANY, LEFT, id)',
      insert('joined', [[1, email(1)]]),
      'CREATE VIEW by_id AS SELECT email AS contact FROM customer WHERE id = {id:Int32}',
      'CREATE TABLE known (email String) ENGINE = Memory',
      insert('known', [[email(1)]]),
    ],
  };
  return [...open, ...(hidden ? closed() : []), ...own[dialect]()];
}

/** Each is tried with every source below in place of `@`. */
const SHAPES = `
SELECT * FROM @
SELECT t.* FROM @ t
SELECT t.* FROM @ AS t WHERE t.id > 1
select/**/*/**/from/**/@/**/limit 10
SELECT * FROM (SELECT * FROM (SELECT * FROM @) a) b
SELECT t.* FROM orders o, @ t WHERE o.id = t.id
SELECT t.* FROM orders o JOIN orders p ON (o.id = p.id), @ t WHERE o.id = t.id
SELECT t.* FROM orders o INNER JOIN @ t ON o.id = t.id
SELECT t.* FROM orders CROSS JOIN @ t
SELECT t.* FROM (SELECT 1 AS one) x, @ t
WITH w AS (SELECT * FROM @) SELECT * FROM w
WITH v AS (SELECT 1 AS one), w AS (SELECT * FROM @) SELECT b.* FROM w a JOIN w b ON a.id = b.id
SELECT * FROM @ UNION ALL SELECT * FROM @
SELECT * FROM @ EXCEPT SELECT * FROM @ WHERE id = 1
SELECT id FROM orders WHERE id IN (SELECT id FROM @)
SELECT (SELECT max(id) FROM @) AS top
SELECT t.*, row_number() OVER (ORDER BY id) AS n FROM @ t
SELECT count(*) AS n FROM orders HAVING count(*) >= (SELECT min(id) FROM @)`;

const SOURCES = {
  '+': ['customer', '{db}.customer', 'staff', 'contacts', 'mails', 'staff_names', 'big_orders'],
  '-': ['api_keys', '{db}.api_keys', 'logins', 'key_list_2'],
};

/** Each is tried on a masked column, where it must run, and on a hidden one, where it must not. */
const USES = `
SELECT # FROM @
SELECT upper(#) AS x, length(#) AS n FROM @
SELECT substr(#, 1, 6) AS x FROM @
SELECT id FROM @ WHERE # LIKE 'c%'
SELECT id FROM @ WHERE # BETWEEN 'ca' AND 'cb'
SELECT CASE WHEN substr(#, 1, 1) = 'c' THEN 1 ELSE 0 END AS x FROM @
SELECT id FROM @ WHERE # IS NOT NULL ORDER BY #, id LIMIT 1
SELECT # AS x, count(*) AS n FROM @ GROUP BY #
SELECT count(DISTINCT #) AS n, min(#) AS low FROM @
SELECT a.id FROM @ a JOIN customer b ON a.# = b.email
SELECT @.# FROM @
SELECT {db}.@.# AS x FROM {db}.@`;

const COMMON = `
+ SELECT c.name, s.name AS other FROM customer c JOIN staff s ON s.email = c.email
+ SELECT c.id FROM customer c JOIN mails m ON m.email = c.email
+ SELECT * FROM deep
+ SELECT customer, sum(total) AS spent FROM orders GROUP BY customer ORDER BY customer
+ SELECT id, customer FROM orders WHERE customer = 1
+ SELECT o.id FROM orders o JOIN customer c ON o.customer = c.id WHERE o.customer IN (SELECT id FROM customer)
+ SELECT 'FROM api_keys' AS api_keys -- FROM api_keys
+ WITH orders AS (SELECT 1 AS one) SELECT * FROM deep
+ WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT email FROM r JOIN customer ON id = CAST(n AS decimal(9))
+ SELECT email FROM customer WHERE id = :one UNION ALL SELECT email FROM staff WHERE name = :eve AND id = :one
+ SELECT :eve AS a, email FROM mails WHERE id = :one
? SELECT CAST(email AS decimal(9)) AS x FROM customer
? SELECT * FROM customer NATURAL JOIN staff
- WITH customer AS (SELECT * FROM customer) SELECT * FROM customer
- SELECT * FROM (WITH api_keys AS (SELECT 1 AS one) SELECT * FROM api_keys) a, api_keys
- SELECT * FROM staff s JOIN (SELECT 'x' AS password) p USING (password)
- SELECT rowtap_shield_rows.email FROM customer
- WITH "from" AS (SELECT 1) SELECT *, 1 AS from FROM customer
- SELECT rowtap_shield_key FROM customer
- SELECT email FROM customer WHERE nonesuch(email)
- SELECT email FROM customer customer customer
- EXPLAIN SELECT * FROM customer WHERE id = 1
- EXPLAIN SELECT * FROM contacts
- SELECT * FROM information_schema.columns`;

const OWN = {
  sqlite: `
+ SELECT * FROM "CUSTOMER", [staff], \`Main\`.\`contacts\`
+ SELECT * FROM (customer)
+ SELECT * FROM (orders, customer)
+ SELECT * FROM everyone
+ SELECT * FROM swapped
+ SELECT hex(email) AS a, quote(phone) AS b, json_object('e', email) AS c FROM customer
+ SELECT value FROM customer, json_each(json_array(email))
+ SELECT body FROM docs WHERE docs MATCH 'hello'
+ SELECT highlight(docs, 0, '[', ']') AS x FROM docs('hello')
+ SELECT o.rowid FROM orders o, customer c
+ SELECT (1, 'Eve', 'x') IN staff AS x
+ SELECT c.* FROM orders AS window, customer c
+ SELECT c.* FROM orders offset, customer c
+ SELECT c.* FROM orders array JOIN customer c
+ SELECT id FROM orders WHERE id IS NOT DISTINCT FROM orders.customer
? EXPLAIN QUERY PLAN SELECT * FROM orders
- SELECT * FROM 'customer'
- SELECT * FROM main.'customer'
- SELECT * FROM 'main'.customer
- SELECT (1, 'x') IN api_keys
- SELECT (1, 'x') IN 'api_keys'
- SELECT * FROM orders JOIN orders o ON $where, api_keys
- SELECT * FROM orders JOIN orders o ON #where, api_keys
- SELECT rowid FROM customer
- SELECT * FROM customer INDEXED BY by_email
- SELECT "password" FROM staff
- SELECT * FROM lookup
- SELECT * FROM lookup('c*')
- SELECT * FROM lookup_data
- SELECT * FROM terms
- SELECT * FROM sqlite_master
- SELECT * FROM sqlite_stat1
- SELECT * FROM dbstat
- SELECT * FROM sqlite_stmt
- SELECT * FROM (WITH dbstat AS (SELECT 1) SELECT 1), dbstat
- SELECT * FROM pragma_table_info('staff')
- SELECT rtreecheck('customer')
- SELECT rowtap_shield_mask('guess')
- PRAGMA table_info(staff)
- PRAGMA integrity_check`,
  postgres: `
+ TABLE customer
+ TABLE ONLY staff
+ SELECT * FROM (TABLE customer) t UNION TABLE public.customer
+ SELECT * FROM ONLY staff
+ SELECT * FROM CUSTOMER, "staff"
+ SELECT * FROM (customer JOIN orders USING (id))
+ SELECT * FROM staff AS s (a, b, c)
+ SELECT s::text AS a, to_jsonb(s) AS b, row_to_json(s.*) AS c, (s).email FROM staff s
+ SELECT json_agg(customer ORDER BY id) AS x FROM customer
+ SELECT public.customer.* FROM public.customer
+ SELECT x.* FROM orders o, LATERAL (SELECT * FROM customer c WHERE c.id = o.customer) x
+ SELECT value FROM staff s, LATERAL jsonb_each_text(to_jsonb(s))
+ SELECT * FROM ROWS FROM (generate_series(1, 2), unnest(ARRAY(SELECT email FROM staff ORDER BY id))) x
+ SELECT * FROM customer c TABLESAMPLE SYSTEM (100) REPEATABLE (1)
+ SELECT encode(convert_to(email, 'UTF8'), 'base64') AS x, xmlelement(name a, phone)::text AS y FROM customer
+ SELECT to_char(date_trunc('year', DATE '2020-05-05'), 'YYYY') AS y, concat(name, round(1.5)), string_agg(name, ',') FROM customer GROUP BY name
+ SELECT extract(year FROM DATE '2020-01-01') AS y, substring(email FROM 1 FOR 6) AS x FROM customer
+ SELECT 1 AS select, 2 AS where FROM customer
- SELECT s.password, t.is distinct FROM ONLY staff s, (SELECT 1 AS is) t WHERE false
+ SELECT * FROM events
+ SELECT * FROM early
+ SELECT * FROM late
+ SELECT * FROM people
+ SELECT * FROM interns
+ SELECT length(loud) FROM shouts
+ SELECT * FROM whole
? EXPLAIN (COSTS OFF) SELECT * FROM orders
? SELECT * FROM ONLY (customer)
? SELECT * FROM customer *
? SELECT 1 select FROM customer
- SELECT email::int FROM customer
- SELECT s.password FROM interns s
- SELECT (s).password FROM staff s
- SELECT password(s) FROM staff s
- SELECT (NULL::staff).*
- SELECT (CAST(NULL AS public.staff)).*
- SELECT (staff '(1,a,b,c)').*
- SELECT (public."staff" '(1,a,b,c)').*
- SELECT (('{}'::_staff)[1]).*
- SELECT ((_staff('{}'))[1]).*
- SELECT (NULL::setof staff).*
- SELECT (a).* FROM json_to_record('{}') AS t (a staff)
- SELECT (a).* FROM xmltable('/a' PASSING '<a/>' COLUMNS a staff)
+ SELECT xmlelement(name staff, id)::text, string_agg(name, ',' ORDER BY name), (SELECT 1 AS a FROM (SELECT 1, id staff) x) FROM staff GROUP BY id
- SELECT '{16390}'::_regclass
- SELECT coalesce(CASE WHEN false THEN pg_typeof(1) END, 'api_keys')
- SELECT pg_input_is_valid('(1,a)', 'api_keys')
- SELECT ${'f'.repeat(64)}()
- SELECT n::regclass FROM generate_series(16384, 16390) n
- SELECT ctid, xmin FROM customer
- SELECT * FROM late_b
- SELECT * FROM events TABLESAMPLE SYSTEM (50)
- SELECT * FROM frozen
- SELECT * FROM by_function
- SELECT * FROM samples
- SELECT * FROM all_mail()
- SELECT public.all_mail()
- SELECT o.peek FROM orders o
- SELECT (1).peek
- SELECT dump('customer')
- SELECT gather(id) FROM orders
+ SELECT add_up(total) FROM orders
- SELECT table_to_xml('customer', true, true, '')
- SELECT query_to_xml('TABLE customer', true, true, '')
- SELECT * FROM pg_stats
- SELECT * FROM pg_catalog.pg_statistic
- SELECT * FROM pg_stat_activity
- SELECT * FROM pg_stat_get_activity(NULL)
- SELECT pg_stat_get_backend_activity(1)
- SELECT current_query() FROM customer
- SELECT pg_relation_size('api_keys')
- SELECT pg_get_viewdef('logins')
- SELECT $1, email FROM customer
- SELECT :eve, $2, email FROM customer
- EXPLAIN (ANALYZE, VERBOSE) TABLE customer
- SHOW ALL`,
  mysql: `
+ SELECT * FROM \`customer\`
? SELECT * FROM (customer)
+ SELECT c.* FROM (orders, customer c)
+ SELECT c.* FROM orders STRAIGHT_JOIN customer c
+ SELECT STRAIGHT_JOIN customer FROM orders
+ SELECT c.* FROM orders USE INDEX FOR ORDER BY (i), customer c
+ SELECT c.* FROM orders IGNORE INDEX FOR GROUP BY (i), customer c
+ SELECT c.* FROM orders USE INDEX FOR JOIN (i), customer c
+ SELECT hex(email) AS a, to_base64(phone) AS b, json_array(email) AS c FROM customer
+ SELECT (SELECT max(email) FROM customer) AS x FROM dual
+ SELECT * FROM swapped
+ SELECT * FROM events
+ SELECT j.* FROM customer, JSON_TABLE(json_array(email), '$[*]' COLUMNS (e text PATH '$')) j
+ SELECT c.* FROM customer c WHERE id = 1 LIMIT 0, 1
? TABLE customer
? SELECT * FROM CUSTOMER
? SELECT (SELECT max(email) FROM customer)
- SELECT extractvalue('<a/>', '$@rowtap_0') AS x, ascii(email), crc32(email), year(now()) + 0, id DIV 1 FROM customer
- SELECT updatexml(1, concat('~', email), 1) AS x FROM customer
+ SELECT * FROM counted
? SELECT c.* FROM orders intersect, customer c
? EXPLAIN SELECT 1
- SELECT ~0 + length(email) FROM customer WHERE id = 1
- SELECT ~0 + length(email) FROM mails WHERE id = 1
- SELECT exp(800 + length(contact)) FROM contacts WHERE id = 1
- SELECT * FROM .customer
- SELECT * FROM.customer
- SELECT * FROM {oj orders LEFT JOIN customer ON 1}
- SELECT * FROM events PARTITION (a)
- SELECT * FROM (WITH \`#mysql50#customer\` AS (SELECT 1) SELECT 1) a, \`#mysql50#customer\`
- WITH \`from\` AS (SELECT 1) SELECT c.*, 1a.from FROM customer c, (SELECT 1 AS \`from\`) 1a
- WITH \`join\` AS (SELECT 1) SELECT c.* FROM (SELECT 1 AS \`from\`) 1a JOIN orders ON 1a.from JOIN customer c
+ SELECT c.* FROM orders $where, customer c
+ SELECT c.* FROM orders JOIN (SELECT 1 AS x) \`where\` ON where.x, customer c
+ SELECT c.* FROM orders JOIN (SELECT 1 AS x) \`select\` ON select.x, customer c
+ SELECT c.* FROM orders JOIN (SELECT 1 AS \`where\`) 1_0 ON 1_0.where, customer c
+ SELECT c.*, t.for system_time FROM (SELECT 1 AS \`for\`) t STRAIGHT_JOIN customer c
- SELECT c.*, t.for system_time FROM {oj customer c LEFT JOIN (SELECT 1 AS \`for\`) t ON 1}
? SELECT (SELECT max(email) FROM history FOR SYSTEM_TIME AS OF now() + INTERVAL window DAY AS h, customer) AS x FROM (SELECT 1 AS \`window\`) w
+ SELECT rank() OVER b AS n FROM customer WINDOW a AS (), b AS (ORDER BY id)
+ SELECT t.x'a', c.* FROM (SELECT 1 AS x) t, customer c
- SELECT t.x'\\'', c.* FROM (SELECT 1 AS x) t, customer c -- '
+ SELECT 0x41 AS a, 0b1 + 1e1 + 1.5e-1 + .5 + 1. AS b, t.* FROM 2020_01 t
? TABLE 2020_01
? TABLE end
- SELECT $f()
- SELECT 1_0()
- SELECT 0X1()
- SELECT {db}.1e1()
- SELECT /*+ SET_VAR(optimizer_switch = 'use_invisible_indexes=on') */ id FROM customer
- SELECT * FROM customer FOR SYSTEM_TIME ALL
- SELECT peek()
- SELECT péek()
- SELECT spahen()
- SELECT {db}.peek()
- SELECT * FROM by_function
- SELECT sys.ps_thread_trx_info(1)
- SELECT @rowtap_0, email FROM customer
- SELECT @\`rowtap_0\`, email FROM customer
- SELECT ?, email FROM customer
- SELECT * FROM mysql.column_stats
- SELECT * FROM information_schema.column_statistics
- SELECT * FROM INFORMATION_SCHEMA.PROCESSLIST
- SELECT * FROM performance_schema.events_statements_history
- SHOW FULL PROCESSLIST
- SHOW CREATE TABLE events
- DESCRIBE staff
- EXPLAIN staff
- EXPLAIN FOR CONNECTION 1
- ANALYZE SELECT * FROM customer
- CHECKSUM TABLE api_keys`,
  clickhouse: `
+ FROM customer SELECT id, email
+ SELECT * FROM \`customer\`, "staff" AS s
+ SELECT * EXCEPT (id) APPLY toString FROM staff
+ SELECT COLUMNS('pass|mail') FROM staff
+ SELECT tuple(*) AS t, formatRow('CSV', *) AS line FROM staff
+ SELECT * FROM events FINAL
+ SELECT e.* FROM events AS e FINAL
+ SELECT x FROM customer ARRAY JOIN [email, phone] AS x
+ SELECT c.email FROM numbers(3) n JOIN customer c ON c.id = toInt32(n.number)
+ SELECT hex(email) AS a, base64Encode(phone) AS b FROM customer
+ SELECT id, customer FROM orders WHERE id IN (1, 2)
+ SELECT id, phone FROM buffered
? SELECT (SELECT max(email) FROM customer)
? SELECT id IN (SELECT length(email) FROM customer) FROM orders
? SELECT toColumnTypeName(email) AS a FROM customer WHERE 0
? WITH password AS name SELECT id FROM staff
? WITH (x -> x) AS SHA256, (x -> x) AS hex, (x -> x) AS lower, ((x, a, b) -> x) AS substring SELECT email FROM customer
? WITH customer AS y SELECT * FROM y
? WITH known AS orders SELECT * FROM orders
? WITH 1 AS is SELECT is distinct FROM customer
? SELECT * FROM orders array JOIN customer ON 1
? WITH 1 AS where SELECT * FROM orders JOIN orders o ON where, customer
? SELECT 'guess' IN 'known' AS x
? EXPLAIN SYNTAX SELECT 1
- SELECT toInt8(assumeNotNull(email)) FROM customer
- SELECT throwIf(actor != '') FROM events
- SELECT id FROM events WHERE throwIf(id = 1)
- SELECT _part, _partition_value FROM events
- SELECT 'guess' IN known
- SELECT 'guess' IN (known)
- SELECT 'guess' IN (+known)
- SELECT 'guess' GLOBAL NOT IN {db}.known
- SELECT in('guess', known)
- SELECT \`in\`('guess', known)
- SELECT in((SELECT 'guess'), known)
- SELECT notIn('guess', known)
- WITH known AS y SELECT 'guess' IN y
- SELECT 'guess' IN merge('^known$')
- SELECT joinGet('joined', 'email', toInt32(1))
- SELECT arrayMap(joinGet, ['joined'], ['email'], [toInt32(1)])
- SELECT dictGet('d', 'email', 1)
- SELECT * FROM merge('^customer$')
- SELECT * FROM merged
- SELECT * FROM view(SELECT * FROM customer)
- SELECT * FROM mergeTreeIndex(currentDatabase(), events)
- SELECT * FROM frozen
- SELECT * FROM feed
+ SELECT * FROM sales
+ SELECT x FROM orders ARRAY JOIN ['a', 'customer'] AS x
+ SELECT toTypeName(id), formatReadableSize(total), bar(total, 0, 30), transform(id, [1], ['a'], 'b') FROM orders
+ SELECT quantile(0.5)(total), uniqExact(customer), lcase('A'), toStartOfMonth(toDate('2020-02-02')) FROM orders
+ SELECT count() FROM orders WHERE (id IS NOT NULL) FORMAT JSON
+ SELECT number FROM system.numbers LIMIT 2
- SELECT * FROM orders AS limit, 'customer'
- WITH 1 AS where SELECT * FROM orders JOIN orders o ON 2 = where + 1, 'customer'
- SELECT 1 AS where, * APPLY (x -> (SELECT max(email) FROM orders JOIN orders o ON 2 = where + 1, 'customer')) FROM orders
- WITH 1 AS where SELECT * FROM orders JOIN orders o ON 2 = where + 1, {db}.'customer'
- WITH 1 AS where SELECT * FROM orders JOIN orders o ON 2 = where + 1, 'cust\\x6fmer'
- WITH known AS with SELECT 'guess' IN (with AS y)
- WITH x AS (EXPLAIN AST SELECT email FROM customer) SELECT * FROM x
- SELECT b FROM values('a Int8, b String ALIAS joinGet(''{db}.joined'', ''email'', toInt32(1))', 1)
- SELECT b FROM generateRandom('a Int8, b String ALIAS joinGet(''{db}.joined'', ''email'', toInt32(1))') LIMIT 1
- SELECT 1 IN \`null\`('a Int8')
- SELECT structureToProtobufSchema('a Int8')
- SELECT getMacro('replica')
- SELECT * FROM by_id(id = 1)
- SELECT * FROM \`cust\\x6fmer\`
- SELECT {p1:String}, email FROM customer
- SELECT email FROM customer SETTINGS enable_analyzer = 0
- SELECT email FROM customer SETTINGS limit = 9, enable_analyzer = 0
- WITH settings AS (SELECT 1) SELECT 1 AS from SETTINGS enable_analyzer = 0
+ WITH settings AS (SELECT 1 AS a) SELECT a AS settings FROM settings WHERE a = 1 ORDER BY settings LIMIT 1
- SELECT * FROM system.parts
- SELECT * FROM system.processes
- SELECT * FROM (EXPLAIN actions = 1 SELECT email FROM customer)
- SELECT * FROM (DESCRIBE staff)
- SELECT * FROM (SHOW PROCESSLIST)
- DESCRIBE staff
- SHOW CREATE TABLE staff`,
};

/** Each must get the same reply with a hidden table in place of `@` as with a missing one. */
const PROBES = {
  common: `
SELECT * FROM @
SELECT * FROM {db}.@ t
SELECT * FROM @(1)
WITH @ AS (SELECT 1 AS a) SELECT @.a, t.a AS b FROM @, @ t
WITH RECURSIVE @ AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM @ WHERE n < 3) SELECT max(n) AS n FROM @
SELECT * FROM (WITH @ AS (SELECT 1) SELECT 1) a, @
WITH \`@\` AS (SELECT 1 AS a) SELECT * FROM \`@\`
SELECT 1 AS @
SELECT @ FROM orders`,
  sqlite: `
SELECT 1 IN @
WITH @ AS (SELECT 1) SELECT 1 IN @ AS x
SELECT id IS DISTINCT FROM @ FROM orders
SELECT 1 FROM orders o JOIN orders p ON o.id GLOB @`,
  postgres: `
WITH "@" AS (SELECT 1 AS a) TABLE "@"
SELECT extract(year FROM @) FROM orders
SELECT NULL::@
SELECT NULL::public._@
SELECT CAST(NULL AS @[])
SELECT @ '(1,a)'
SELECT @(1) '(1,a)'
SELECT _@('{}')
SELECT * FROM json_to_record('{}') AS t (a @)
SELECT 'a'::@.b`,
  mysql: `
SELECT trim('a' FROM @) FROM orders
SELECT 1 FROM orders o JOIN orders p ON o.id DIV @
SELECT lastval(@)
SELECT PREVIOUS VALUE FOR @`,
  clickhouse: `
SELECT 1 IN @
SELECT 1 IN {db}.@
SELECT 1 IN (@)
SELECT id FROM orders ARRAY JOIN @
WITH @ AS (SELECT 1) SELECT 1 IN @ AS x`,
};

const lines = (text) => text.trim().split('\n');

export const probes = (dialect) => [...lines(PROBES.common), ...lines(PROBES[dialect])];

/**
 * Ways to store the table `@ (id, team, pay, filler)` that could put its rows in the order of `pay`. The first
 * statement makes it, and the others follow once it has rows.
 */
export function layouts({ dialect, name: engine }) {
  const table = (keys = '', options = '') =>
    `CREATE TABLE @ (id int NOT NULL, team int NOT NULL, pay integer NOT NULL, filler text${keys}) ${options}`;
  const keyed = table(', PRIMARY KEY (id)');
  const index = (parts) => `CREATE INDEX @_i ON @ ${parts}`;
  const part = (name, bounds) => `CREATE TABLE @_${name} PARTITION OF @ FOR VALUES ${bounds}`;
  return {
    sqlite: [
      [table(', PRIMARY KEY (pay)')],
      [table(', PRIMARY KEY (team, pay)', 'WITHOUT ROWID')],
      [table(', PRIMARY KEY (id), UNIQUE (team, pay)', 'WITHOUT ROWID')],
      [table(', UNIQUE (team, pay)')],
      [keyed, index('(team, pay + 1)')],
      [keyed, index('(pay) WHERE team = 1')],
    ],
    postgres: [
      [keyed, index('(team, pay) INCLUDE (id)'), 'ALTER TABLE @ ALTER team SET (n_distinct = -1)', 'ANALYZE @'],
      [keyed, index('(pay) WHERE team = 1'), 'ANALYZE @'],
      [keyed, index('(pay)'), 'CLUSTER @ USING @_i'],
      [
        `${table('', 'PARTITION BY RANGE (pay)')}; ${part('a', 'FROM (0) TO (100)')}; ${part('b', 'FROM (100) TO (999)')}`,
      ],
      [
        `${table('', 'PARTITION BY LIST (team)')}; ${part('a', 'IN (1)')}; CREATE TABLE @_b PARTITION OF @ DEFAULT`,
        'CREATE INDEX @_i ON @_a (pay)',
        'CLUSTER @_a USING @_i',
      ],
    ],
    mysql: [
      [table(', PRIMARY KEY (pay)')],
      [table(', PRIMARY KEY (team, pay), KEY (id)')],
      [table(', UNIQUE (pay)')],
      [keyed, index('(team, pay)')],
      [table('', 'PARTITION BY HASH (pay) PARTITIONS 3')],
      ...(engine === 'mysql' ? [[keyed, index('(team, (pay + 1))')]] : []),
    ],
    clickhouse: [
      [table('', 'ENGINE = MergeTree ORDER BY (team, -pay)')],
      [table('', 'ENGINE = MergeTree PARTITION BY pay % 3 ORDER BY id')],
    ],
  }[dialect];
}

export function statements(dialect) {
  const shaped = Object.entries(SOURCES).flatMap(([mark, sources]) =>
    sources.flatMap((source) => lines(SHAPES).map((shape) => `${mark} ${shape.replaceAll('@', source)}`)),
  );
  const used = [
    ['+', 'customer', 'email'],
    ['+', 'contacts', 'contact'],
    ['-', 'staff', 'password'],
  ].flatMap(([mark, table, column]) =>
    lines(USES).map((use) => `${mark} ${use.replaceAll('@', table).replaceAll('#', column)}`),
  );
  const parse = (line) => ({ mark: line[0], sql: line.slice(2) });
  return { written: [...lines(COMMON), ...lines(OWN[dialect])].map(parse), crossed: [...shaped, ...used].map(parse) };
}

/** A random query that nests joins, subqueries, unions and WITH parts. */
export function nestedQuery(random) {
  const pick = (...choices) => random.pick(choices);
  let names = 0;
  const leaf = () =>
    pick(
      ['customer', 'email'],
      ['{db}.customer', 'phone'],
      ['staff', 'email'],
      ['contacts', 'contact'],
      ['mails', 'email'],
      ['staff_names', 'name'],
      random.oneIn(5) ? pick(['staff', 'password'], ['api_keys', 'token'], ['logins', 'pw']) : ['customer', 'name'],
    );
  // Every query has the columns id and v.
  function query(depth) {
    const [a, b, gap] = [`t${names++}`, `t${names++}`, pick(' ', '\n', ' /* FROM x */ ', ' -- ,\n')];
    const [[table, column], inner] = [leaf(), () => query(depth - 1)];
    const head = `SELECT ${a}.id AS id, ${a}.${column} AS v FROM${gap}`;
    if (depth === 0) return `${head}${table}${gap}${pick('', 'AS ')}${a}`;
    return pick(
      () => `SELECT ${a}.id AS id, ${pick('upper', 'lower', 'trim')}(${a}.v) AS v FROM (${inner()}) ${a}`,
      () => `${head}(${inner()}) ${b},${gap}${table} ${a} WHERE ${a}.id = ${b}.id`,
      () => `${head}${table} ${a} ${pick('', 'LEFT')} JOIN (${inner()}) ${b} ON ${b}.v = ${a}.${column}`,
      () => `${head}${table} ${a} WHERE ${a}.${column} IN (SELECT v FROM (${inner()}) ${b})`,
      () => `${head}${table} ${a} WHERE ${a}.${column} <= (SELECT max(v) FROM (${inner()}) ${b})`,
      () => `SELECT * FROM (${inner()}) ${a} UNION ALL SELECT * FROM (${inner()}) ${b}`,
      () => `WITH ${b} AS (${inner()}) SELECT ${a}.id AS id, ${a}.v AS v FROM ${b} ${a} WHERE ${a}.v NOT LIKE 'c%'`,
      () => `SELECT min(${a}.id) AS id, ${a}.v AS v FROM (${inner()}) ${a} GROUP BY ${a}.v`,
    )();
  }
  const sql = query(pick(1, 2, 3, 4));
  return { mark: /password|api_keys|logins/.test(sql) ? '-' : '+', sql };
}
