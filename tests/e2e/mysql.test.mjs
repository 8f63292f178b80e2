// These tests cover what is particular to MySQL and MariaDB.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { dial } from '../harness/dial.mjs';
import {
  assertExportsFail,
  assertFields,
  assertOptionsRefused,
  certificates,
  changeUrl,
  listen,
  readCsv,
  readParquet,
  runRowtap,
  sanitizer,
  selectEngines,
  startEngine,
  startRaw,
  tcpProxy,
  unguardedBinary,
  usage,
  viaPort,
  waitFor,
} from '../harness/index.mjs';

/** [column, literal, JSON, Parquet type], beyond the conformance suite's. */
const COMMON = [
  ['TINYINT', '-128', -128, 'int8'],
  ['SMALLINT', '-32768', -32768, 'int16'],
  ['MEDIUMINT UNSIGNED', '16777215', 16777215, 'uint32'],
  ['INT(6) ZEROFILL', '42', 42, 'uint32'],
  ['YEAR', '0', 0, 'int16'],
  ['DECIMAL(6,2) ZEROFILL', '0.5', '0.50', 'decimal(6,2)'],
  ['DECIMAL(38,0)', `-${'9'.repeat(38)}`, `-${'9'.repeat(38)}`, 'decimal(38,0)'],
  ['DECIMAL(30,30)', '0.1', `0.1${'0'.repeat(29)}`, 'decimal(30,30)'],
  ['FLOAT', '3.4028234e38', 3.4028235e38, 'float'],
  ['DOUBLE(9,2)', '1.1', 1.1, 'double'],
  ['BIT(10)', "b'1000000001'", '\\x0201', 'binary'],
  ['BINARY(3)', "'a'", '\\x610000', 'binary'],
  ['CHAR(3) CHARACTER SET utf16', "'🚀'", '🚀', 'string'],
  ['TINYTEXT', "REPEAT('x', 251)", 'x'.repeat(251), 'string'],
  ['MEDIUMTEXT', "REPEAT('x', 70000)", 'x'.repeat(70000), 'string'],
  ['LONGBLOB', "''", '\\x', 'binary'],
  ['DATE', "'2031-02-30'", '2031-02-30', 'string'],
  ['DATETIME', "'2031-02-03'", '2031-02-03 00:00:00', 'timestamp[us]'],
  ['DATETIME', '0', '0000-00-00 00:00:00', 'string'],
  ['DATETIME(3)', "'2031-00-03 04:05:06.5'", '2031-00-03 04:05:06.500', 'string'],
  ['TIME', "'0'", '00:00:00', 'string'],
  ['TIME(6)', "'-00:00:00.000001'", '-00:00:00.000001', 'string'],
  ['POINT', 'POINT(0, 0)', `\\x000000000101${'0'.repeat(38)}`, 'binary'],
];
const OWN = {
  mariadb: [
    ['INET6', "'::1'", '::1', 'string'],
    ['UUID', "'00000000-0000-4000-8000-0000000000ff'", '00000000-0000-4000-8000-0000000000ff', 'string'],
  ],
  mysql: [['VECTOR(1)', "STRING_TO_VECTOR('[1]')", '\\x0000803f', 'binary']],
};

/** [query, its first row, params]. `n DIV 1` passes 32 bits, and text would round the FLOAT `f`. */
const WIDE = [
  ['SELECT 5e9 DIV 1, -5e9 DIV 1, CAST(5e9 AS UNSIGNED)', [5e9, -5e9, 5e9]],
  ['SELECT n DIV 1, :text FROM wide WHERE id = :id', [5e9, "'\\é?"], { text: "'\\é?", id: 1 }],
  ['SELECT f, n DIV 1, PI() FROM wide WHERE id = :id', [1234567, 5e9, Math.PI], { id: 1 }],
  ['SELECT CASE id WHEN 1 THEN :n ELSE y END FROM wide, years WHERE f > 0', [-3], { n: -3 }],
  ['SELECT COALESCE(:n, id), :n * 2, :x * 3 = 0.3 FROM wide LIMIT :one', [5e9, 1e10, 1], { n: 5e9, x: 0.1, one: 1 }],
  ['SELECT COALESCE(v, 0), IF(id, v, 0), CASE id WHEN 2 THEN 1 ELSE v END FROM wide_view', [5e9, 5e9, 5e9]],
  ['SELECT CASE id WHEN 1 THEN 5 END DIV 1e-9, IF(id, 5, 0) DIV 1e-9 FROM wide', [5e9, 5e9]],
  ['SELECT * FROM wide_view ORDER BY id', [1, 1234567, 5e9]],
  ['SELECT MAX(id), MAX(f), MAX(v) FROM wide_view', [2, 1234567, 5e9]],
  ['SELECT id, MAX(f), MAX(v) FROM wide_view GROUP BY id', [1, 1234567, 5e9]],
  ['SELECT n DIV 1, id > 0, w.*, 7, n DIV 1 FROM wide w ORDER BY id', [5e9, 1, 1, 1234567, '5e9', 7, 5e9]],
  ['SELECT CASE WHEN id = 1 THEN n DIV 1 END, n DIV 1 << 0, @v := n DIV 1 FROM wide ORDER BY id', [5e9, 5e9, 5e9]],
  ['SELECT f, -n DIV 1, as_is(n) DIV 1 FROM wide WHERE id = 1', [1234567, -5e9, 5e9]],
  ['SELECT 1 DIV minus FROM (SELECT 1e-10 AS minus) t', [1e10]],
];

const first = async (rowtap, query, args) => (await rowtap.select(query, args)).rows[0];

for (const { name } of await selectEngines('mariadb', 'mysql'))
  test(name, async (t) => {
    const server = await startEngine(name);
    const rowtap = await startRaw(t, { source: server });
    const withOptions = (options, parts = {}) => changeUrl(server.url, parts, options);
    const failure = async (source) => (await startRaw(t, { source })).error('run_select_query', { query: 'SELECT 1' });

    /** Runs `body` with a rowtap that logs in while the server has that default. */
    async function withGlobal(variable, value, body) {
      const [[before]] = await server.admin(`SELECT QUOTE(@@GLOBAL.${variable})`);
      await server.admin(`SET GLOBAL ${variable} = ${value}`);
      await body(await startRaw(t, { source: server }));
      await server.admin(`SET GLOBAL ${variable} = ${before.replace(/^'(\d+)'$/, '$1')}`);
    }

    async function endSleeper() {
      const [[id]] = await server.admin("SELECT id FROM information_schema.processlist WHERE info LIKE 'DO SLEEP%'");
      await server.admin(`KILL ${id}`);
    }

    await t.test('column types at their edges', async () => {
      const cases = [...COMMON, ...OWN[name]];
      await server.admin([
        "SET sql_mode = 'ALLOW_INVALID_DATES'",
        `CREATE TABLE edges (${cases.map(([column], i) => `c${i} ${column}`)})`,
        `INSERT INTO edges VALUES (${cases.map(([, literal]) => literal)})`,
        'INSERT INTO edges VALUES ()',
      ]);
      const { rows } = await rowtap.select('SELECT * FROM edges');
      const { types } = await readParquet((await rowtap.export('SELECT * FROM edges', 'parquet')).path);
      cases.forEach(([column, , json, type], i) =>
        assertFields({ column, json: rows[0][i], type: types[i] }, { json, type }),
      );
      assert.deepEqual(
        rows[1],
        cases.map(() => null),
      );
      // On MariaDB, a computed integer has the other columns sent as text, or read twice.
      for (const columns of [cases, cases.filter(([column]) => !/FLOAT|DOUBLE/.test(column))]) {
        const query = `SELECT ${columns.map((one) => `c${cases.indexOf(one)}`)}, 1 + 1 FROM edges LIMIT 1`;
        assert.deepEqual(await first(rowtap, query), [...columns.map(([, , json]) => json), 2]);
        const { types } = await readParquet((await rowtap.export(query, 'parquet')).path);
        assert.deepEqual(types, [...columns.map(([, , , type]) => type), 'int64']);
      }
    });

    await t.test('an integer is whole, though the server declares too narrow a type', async () => {
      await server.admin([
        'CREATE TABLE wide (id INT PRIMARY KEY, f FLOAT, n VARCHAR(3))',
        "INSERT INTO wide VALUES (1, 1234567, '5e9'), (2, NULL, NULL)",
        'CREATE TABLE years (y YEAR) SELECT 2031 AS y',
        'CREATE VIEW wide_view AS SELECT id, f, n DIV 1 AS v FROM wide',
        'CREATE FUNCTION as_is(x CHAR(3)) RETURNS CHAR(3) DETERMINISTIC RETURN x',
      ]);
      for (const [query, row, params] of WIDE) {
        const exported = async (format, read) => read((await rowtap.export(query, format, { params })).path);
        const results = [
          await rowtap.select(query, { params }),
          await exported('csv', readCsv),
          await exported('parquet', readParquet),
        ];
        for (const { rows } of results) {
          const cells = rows[0].map((cell, i) => (typeof row[i] === 'number' ? Number(cell) : cell));
          assert.deepEqual(cells, row, query);
        }
      }
    });

    if (name === 'mariadb')
      await t.test('a query is read twice only where it must be, and then both readings must agree', async () => {
        const selects = async () => Number((await server.admin("SHOW GLOBAL STATUS LIKE 'Com_select'"))[0][1]);
        // A pipelined run comes before its columns are known, and may be one more.
        const patient = await startRaw(t, { source: withOptions({ pipeline: false }) });
        await patient.select('SELECT 1');
        for (const [list, readings] of [
          ['*, 1, YEAR(NOW()) y, id IN (1, 2) AS known FROM wide', 1],
          ['MIN(id), MAX(f) FROM wide', 1],
          ['f, IF(f > 0, 1, 0), CASE WHEN f > 0 THEN 1 ELSE 0 END AS flag, COALESCE(id, 0) FROM wide', 1],
          ['n DIV 1, id FROM wide', 1],
          ['n DIV 1, MAX(f) FROM wide GROUP BY 1', 1],
          ['n DIV 1, f FROM wide UNION ALL SELECT 1, 2', 1],
          ['n DIV 1, f FROM wide', 2],
        ]) {
          const before = await selects();
          await patient.select(`SELECT ${list}`);
          assert.equal((await selects()) - before, readings, list);
        }
        const random = 'SELECT f, IF(RAND() < 0.5, 0, 1) FROM wide, seq_1_to_50 ORDER BY RAND() LIMIT 90';
        assertFields(await rowtap.select(random, { max_rows: 60 }), { row_count: 60, truncated: true });
        await assertExportsFail(
          rowtap,
          'SELECT f, ASCII(MD5(UUID())) + 0 FROM wide, seq_1_to_50',
          /changed between.*CAST/,
        );
      });

    await t.test('a second reading does not see the variables that the first one set', async () => {
      await server.admin([
        'CREATE FUNCTION tally() RETURNS BIGINT NO SQL BEGIN SET @`a b` = COALESCE(@`a b`, 0) + 1; RETURN @`a b`; END',
        "CREATE USER looker IDENTIFIED BY 'looker-s3cret'",
        `GRANT SELECT ON ${server.database}.* TO looker`,
      ]);
      const params = { n: 3 };
      const from = 'f, CASE id WHEN 1 THEN :n ELSE y END, n DIV 1 FROM wide, years WHERE id = 1';
      const counting = `SELECT @n := COALESCE(@n, 0) + id, ${from}`;
      for (const query of [counting, `SELECT tally(), ${from}`])
        assert.deepEqual((await first(rowtap, query, { params })).map(Number), [1, 1234567, 3, 5e9], query);
      // MySQL does not list a session's variables for an ordinary login.
      const source = withOptions({}, { username: 'looker', password: 'looker-s3cret' });
      const { content } = await (await startRaw(t, { source })).call('run_select_query', { query: counting, params });
      assert.match(content[0].text, name === 'mysql' ? /cannot be read twice/ : /\[\[1(\.0)?,1234567/);
    });

    await t.test('a table that is altered between preparing and running is read as it then is', async () => {
      const proxy = await tcpProxy(server.port);
      const source = changeUrl(viaPort(server, proxy.port).url, {}, { pipeline: false });
      const through = await startRaw(t, { source });
      for (const [change, columns, row] of [
        ['ADD b INT DEFAULT 2', ['shifty', 'z', 'b'], [1, 0, 2]],
        ['DROP z', ['shifty'], [1]],
        ['CHANGE shifty renamed DECIMAL(3,1)', ['renamed', 'z'], ['1.0', 0]],
        ['RENAME COLUMN shifty TO renamed', ['renamed', 'z'], [1, 0]],
      ]) {
        await server.admin(['DROP TABLE IF EXISTS moving', 'CREATE TABLE moving SELECT 1 AS shifty, 0 AS z']);
        await server.admin('ALTER TABLE moving MODIFY shifty INT, MODIFY z INT');
        proxy.cutWhen = (chunk) => {
          if (!chunk.includes('shifty')) return;
          proxy.cutWhen = undefined;
          const { username, password } = new URL(server.url);
          const login = ['--no-defaults', `-S${server.socket}`, `-u${username}`, `-p${password}`, server.database];
          execFileSync('mariadb', [...login, `-eALTER TABLE moving ${change}`], { stdio: 'pipe' });
        };
        assertFields(await through.select('SELECT * FROM moving'), { columns, rows: [row] });
      }
    });

    await t.test('a broken view gives its error, and the rest of its database still shows', async () => {
      await server.admin([
        'CREATE DATABASE ruin',
        'CREATE TABLE ruin.gone (a INT)',
        'CREATE TABLE ruin.sound (pillar INT)',
        'CREATE VIEW ruin.broken AS SELECT a FROM ruin.gone',
        'DROP TABLE ruin.gone',
      ]);
      for (const tool of ['describe_table', 'profile_table'])
        assert.match(await rowtap.error(tool, { database: 'ruin', table: 'broken' }), /error 1356/);
      assert.match(await rowtap.error('describe_table', { database: 'ruin', table: 'gone' }), /does not exist/);
      const { result } = await rowtap.tool('list_tables', { database: 'ruin' });
      assert.deepEqual(
        result.map((table) => table.name),
        ['broken', 'sound'],
      );
      for (const words of ['pillar', 'broken'])
        assert.match(await rowtap.tool('search_schema', { database: 'ruin', words }), new RegExp(words));
      const { resourceTemplates } = (await rowtap.request('resources/templates/list', {})).result;
      const source = (await rowtap.request('resources/list', {})).result.resources[0].uri.split('/')[2];
      const uri = resourceTemplates[0].uriTemplate.replace(/\{.*/, `${source}/ruin/broken`);
      assert.match((await rowtap.request('resources/read', { uri })).error.message, /error 1356/);
    });

    await t.test('calls queue for a login that has few connections', async () => {
      await server.admin([
        "CREATE USER few IDENTIFIED BY 'few-s3cret' WITH MAX_USER_CONNECTIONS 2",
        `GRANT SELECT ON ${server.database}.* TO few`,
      ]);
      const few = await startRaw(t, { source: withOptions({}, { username: 'few', password: 'few-s3cret' }) });
      const calls = Array.from({ length: 8 }, () => first(few, 'SELECT SLEEP(0.1)'));
      assert.deepEqual(await Promise.all(calls), Array(8).fill([0]));
    });

    await t.test('calls queue for a server that is full, with or without TLS', async () => {
      const [[before]] = await server.admin('SELECT @@max_connections');
      const login = { username: 'looker', password: 'looker-s3cret' };
      await server.admin('SET GLOBAL max_connections = 10');
      for (const mode of ['DISABLED', 'PREFERRED']) {
        const source = withOptions({ 'ssl-mode': mode }, login);
        const crowded = await startRaw(t, { source, args: ['--max-connections', '16'] });
        const calls = Array.from({ length: 16 }, () => first(crowded, 'SELECT SLEEP(0.1)'));
        assert.deepEqual(await Promise.all(calls), Array(16).fill([0]));
        await crowded.close();
      }
      await server.admin(`SET GLOBAL max_connections = ${before}`);
    });

    await t.test('a link that was dropped in silence is replaced, and a slow query is not', async () => {
      const calls = [
        async (through) => assert.deepEqual(await first(through, 'SELECT 1'), [1]),
        async (through) => assert.match(await through.tool('search_schema', { words: 'wide' }), /wide_view/),
        async (through) => assert.equal((await through.export('SELECT 1', 'csv')).rows, 1),
      ];
      const dropped = calls.map(async (call) => {
        const proxy = await tcpProxy(server.port);
        const through = await startRaw(t, { source: viaPort(server, proxy.port) });
        await call(through);
        proxy.drop();
        await call(through);
      });
      const [id] = await first(rowtap, 'SELECT CONNECTION_ID()');
      const [row] = await Promise.all([first(rowtap, 'SELECT CONNECTION_ID(), SLEEP(3.5)'), ...dropped]);
      assert.deepEqual(row, [id, 0]);
    });

    await t.test('a wait for a lock says so', async () => {
      const hasty = await startRaw(t, { source: server, args: ['--query-timeout', '3'] });
      const hold = server.admin(['LOCK TABLES wide WRITE', 'DO SLEEP(60)']).catch(() => {});
      await waitFor('the lock', async () => /DO SLEEP/.test((await server.running()).join()));
      assert.match(await hasty.error('run_select_query', { query: 'SELECT * FROM wide' }), /holds a lock/);
      await endSleeper();
      await hold;
    });

    if (!sanitizer)
      await t.test('a huge row fails its own call alone, before it is taken in', async () => {
        const query = "SELECT REPEAT('x', 100000000), REPEAT('y', 100000000)";
        for (const cap of ['--as', '--data']) {
          const capped = await startRaw(t, { source: server, wrapper: ['prlimit', `${cap}=${600 << 20}`] });
          assertFields(await capped.select(query), { row_count: 0, truncated: true });
          assert.ok(usage(capped.pid).peak < 100);
          assert.match(await capped.error('run_sql', { query, output_path: 'huge.csv' }), /memory/);
          assert.deepEqual(await first(capped, 'SELECT 1'), [1]);
        }
      });

    await t.test('a BIT expression has the bytes of its value, or fails if they cannot be told', async () => {
      await server.admin([
        'CREATE TABLE bits (a BIT(1), b BIT(10), c BIT(64), d BIT(8))',
        'INSERT INTO bits VALUES (1, 49, 18446744073709551615, 49), (0, 513, 0, 200), (NULL, NULL, NULL, NULL)',
      ]);
      const { rows } = await rowtap.select('SELECT * FROM bits');
      assert.deepEqual(rows[0], ['\\x01', '\\x0031', `\\x${'f'.repeat(16)}`, '\\x31']);
      for (const form of ['IFNULL(?, ?)', 'GREATEST(?, ?)', '(SELECT ?)']) {
        const query = `SELECT ${['a', 'b', 'c'].map((column) => form.replaceAll('?', column))} FROM bits`;
        assert.deepEqual(
          (await rowtap.select(query)).rows,
          rows.map((row) => row.slice(0, 3)),
          query,
        );
      }
      assert.deepEqual(await first(rowtap, 'SELECT d FROM bits UNION SELECT d FROM bits'), ['\\x31']);
      if (name === 'mysql') await assertExportsFail(rowtap, 'SELECT IF(RAND() < 2, c, c) FROM bits', /with certainty/);
      await server.admin('UPDATE bits SET d = 1');
      await assertExportsFail(rowtap, 'SELECT IFNULL(d, d) FROM bits', /with certainty/);
    });

    await t.test('statements other than SELECT, whether or not they can be prepared', async () => {
      await server.admin('CREATE TABLE plain (a INT)');
      for (const query of [
        'SHOW WARNINGS',
        'SHOW PRIVILEGES',
        'SHOW CREATE TABLE plain',
        'DESCRIBE plain',
        "HELP 'no such topic'",
        'CHECKSUM TABLE plain',
        'SHOW COUNT(*) ERRORS',
        'SHOW ENGINES',
      ]) {
        const { rows } = await rowtap.select(query);
        assert.deepEqual(
          rows.map((row) => row.map((cell) => cell?.toString() ?? null)),
          await server.admin(query),
          query,
        );
      }
    });

    await t.test('a parameter takes the type that a literal would', async () => {
      const params = { x: 0.1, text: "'\\é\0", big: 2 ** 53 - 1, n: 1 };
      const query = 'SELECT :x * 3 = 0.3, :text, :big + 0 LIMIT :n';
      assert.deepEqual(await first(rowtap, query, { params }), [1, params.text, params.big]);
      assert.match(await rowtap.error('run_select_query', { query: 'SELECT ?' }), /no value/);
    });

    await t.test('no call changes the next', async () => {
      await server.admin([
        'SET GLOBAL log_bin_trust_function_creators = 1',
        'CREATE FUNCTION meddle() RETURNS INT BEGIN SET SESSION div_precision_increment = 0; RETURN 1; END',
      ]);
      const query = 'SELECT @kept IS NULL, 1 / 3, CONNECTION_ID(), DATABASE()';
      const before = await first(rowtap, query);
      await rowtap.select('SELECT @kept := 1, meddle()');
      assert.deepEqual(await first(rowtap, query), before);
    });

    await t.test('with the lexer off, no statement lifts read-only mode', async () => {
      await server.admin('CREATE TABLE no_undo (a INT) ENGINE = MyISAM');
      const unguarded = await startRaw(t, { source: server, bin: unguardedBinary });
      const [lift, write] = ['tx_read_only = 0', 'INSERT INTO no_undo VALUES (1)'];
      const queries = [`SET STATEMENT ${lift} FOR ${write}`, `/*! SET STATEMENT ${lift} FOR */ ${write}`, write];
      queries.push(
        `BEGIN NOT ATOMIC SET ${lift}; COMMIT; ${write}; END`,
        `IF 1 THEN SET ${lift}; COMMIT; ${write}; END IF`,
      );
      for (const query of queries) await unguarded.error('run_select_query', { query });
      assert.deepEqual(await server.admin('SELECT a FROM no_undo'), []);
    });

    await t.test('rowtap check names what a login can do beyond reading', async () => {
      await server.admin([
        "CREATE USER clerk IDENTIFIED BY 'clerk-s3cret'",
        `GRANT SELECT ON ${server.database}.* TO clerk`,
      ]);
      const url = withOptions({}, { username: 'clerk', password: 'clerk-s3cret' });
      const check = async () => (await runRowtap({ args: ['check', '--conn', url] })).stdout;
      assert.doesNotMatch(await check(), /warning/);
      await server.admin('GRANT SELECT (a), UPDATE (a), DELETE ON plain TO clerk');
      assert.match(await check(), /has (UPDATE, DELETE|DELETE, UPDATE) on .*plain`\.\n/);
    });

    await t.test("the server's sql_mode decides how SQL is read", () =>
      withGlobal('sql_mode', "'ANSI,NO_BACKSLASH_ESCAPES'", async (ansi) => {
        const query = `SELECT 'a\\' || "b" FROM (SELECT '; DROP' AS b) t`;
        assert.deepEqual(await first(ansi, query), ['a\\; DROP']);
        const asText = query.replace('SELECT', 'SELECT :text, 5e9 DIV 1,');
        assert.deepEqual(await first(ansi, asText, { params: { text: "\\'" } }), ["\\'", 5e9, 'a\\; DROP']);
        await server.admin("SET GLOBAL sql_mode = ''");
        for (let i = 0; i < 2; i++) assert.deepEqual(await first(ansi, query), ['a\\; DROP']);
        assert.match(await ansi.tool('search_schema', { words: 'plain' }), /plain/);
      }),
    );

    await t.test("the server's limits cut nothing silently", async () => {
      const { series } = server.engine.conformance;
      assert.deepEqual(await first(rowtap, `SELECT LENGTH(GROUP_CONCAT('abc')) FROM (${series(1000)}) s`), [3999]);
      await withGlobal('sql_select_limit', 5, async (limited) =>
        assert.equal((await limited.export(series(9), 'csv')).rows, 9),
      );
      await withGlobal('max_allowed_packet', 2 ** 20, async (small) => {
        await assertExportsFail(small, "SELECT REPEAT('x', 2000000)", /max_allowed_packet/);
        const afterOtherWarnings = `SELECT n / 0, REPEAT('x', (n = 100) * 2000000) FROM (${series(100)}) s ORDER BY n`;
        await assertExportsFail(small, afterOtherWarnings, /max_allowed_packet/);
        const query = `SELECT REPEAT('x', 2000000 + n) FROM (${series(9)}) s`;
        assert.match(await small.error('run_select_query', { query, max_rows: 2 }), /max_allowed_packet/);
      });
      const recursive = 'WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5000)';
      await assertExportsFail(rowtap, `${recursive} SELECT max(n) FROM r`, /max_recurs/);
    });

    await t.test('the cap holds where the query has a larger LIMIT', async () => {
      const query = `${server.engine.conformance.series(1e9).replace(' AS n', ' AS endless')} LIMIT 1000000000`;
      assertFields(await rowtap.select(query, { max_rows: 2 }), { row_count: 2, truncated: true });
      await waitFor('its end', async () => !/endless/.test((await server.running()).join()));
      assert.deepEqual(await first(rowtap, 'SELECT 1'), [1]);
    });

    await t.test('a changed column is seen', async () => {
      await rowtap.tool('search_schema', { words: 'plain' });
      await server.admin('ALTER TABLE plain RENAME COLUMN a TO renamed');
      assert.match(await rowtap.tool('search_schema', { words: 'plain' }), /renamed/);
    });

    await t.test('a change that was still running at the last look is seen', async () => {
      const runs = (pattern) => async () => pattern.test((await server.running()).join());
      const hold = server.admin(['BEGIN', 'SELECT * FROM plain', 'DO SLEEP(60)']).catch(() => {});
      await waitFor('the lock', runs(/SLEEP/));
      const change = server.admin('ALTER TABLE plain ADD belated INT');
      await waitFor('the change', runs(/belated/));
      await rowtap.tool('search_schema', { words: 'plain' });
      await endSleeper();
      await Promise.all([hold, change]);
      await waitFor(
        'the column',
        async () => /belated/.test(await rowtap.tool('search_schema', { words: 'plain' })),
        10,
      );
    });

    if (name === 'mariadb')
      await t.test('a listing of very many tables does not open them for their counts', async () => {
        await server.admin([
          'CREATE DATABASE crowd',
          "CREATE TABLE crowd.counted (a INT) ENGINE = MyISAM COMMENT 'kept' SELECT 1 AS a",
          'CREATE TABLE crowd.t (a INT) ENGINE = MEMORY',
        ]);
        const list = async () => (await rowtap.tool('list_tables', { database: 'crowd' })).result[0];
        assertFields(await list(), { name: 'counted', total_rows: 1 });
        // A MEMORY table is one file, and copying that is much quicker than CREATE TABLE.
        const file = (table) => path.join(server.dir, 'data/crowd', `${table}.frm`);
        for (let i = 0; i < 2000; i++) fs.copyFileSync(file('t'), file(`t${i}`));
        assertFields(await list(), { name: 'counted', engine: 'MyISAM', comment: 'kept', total_rows: null });
      });

    await t.test('forms of the URL', async () => {
      const { password, pathname, port } = new URL(server.url);
      await server.admin(["CREATE USER 'a@b' IDENTIFIED BY 'p@/:#? é'", "GRANT SELECT ON *.* TO 'a@b'"]);
      const sources = [
        `mysql+pymysql://admin:${password}@localhost:${port}${pathname}?charset=utf8&prefer_socket=false&cxprotocol=text`,
        `mariadb://a%40b:${encodeURIComponent('p@/:#? é')}@127.0.0.1:${port}${pathname}?compress=true&charset=latin1`,
        `mysql://admin:${password}@localhost${pathname}?socket=${server.socket}`,
        `mysql://admin:${password}@${encodeURIComponent(server.socket)}${pathname}`,
      ];
      for (const source of sources)
        assert.deepEqual(await first(await startRaw(t, { source }), "SELECT DATABASE(), '🚀'"), [
          server.database,
          '🚀',
        ]);
      await assertOptionsRefused(server.url, { sslmode: 'x', 'ssl-mode': 'x', 'ssl-ca': '/missing' });
      await assertOptionsRefused(server.url, { charset: 'binary', 'ssl-key': certificates().server.key });
      await assertOptionsRefused(withOptions({}, { hostname: 'remote.invalid' }), { socket: server.socket });
    });

    await t.test('TLS is verified unless the URL names a weaker mode', async () => {
      const { ca, wrongCa } = certificates();
      const good = [
        { 'ssl-ca': ca },
        { 'ssl-mode': 'verify_ca', 'ssl-ca': ca },
        { 'ssl-mode': 'REQUIRED' },
        { 'ssl-mode': 'PREFERRED' },
      ];
      for (const options of [...good, { 'ssl-mode': 'DISABLED' }]) {
        const [, cipher] = await first(
          await startRaw(t, { source: withOptions(options) }),
          "SHOW STATUS LIKE 'Ssl_cipher'",
        );
        assert.equal(cipher !== '', good.includes(options));
      }
      const bad = [
        { 'ssl-ca': wrongCa },
        { 'ssl-mode': 'VERIFY_CA', 'ssl-ca': wrongCa },
        { 'ssl-mode': 'VERIFY_CA' },
        { ssl: 'true' },
      ];
      for (const options of bad) assert.match(await failure(withOptions(options)), /certificate/);
    });

    await t.test("a dial replaces the password and the address, and TLS still checks the URL's host", async () => {
      const { password } = new URL(server.url);
      const proxy = await tcpProxy(server.port);
      const through = (url, { sql = 'SELECT 1', ...options } = {}) =>
        dial(url, sql, { port: proxy.port, passwords: [password], ...options });
      const stale = withOptions({}, { password: 'stale' });
      assert.match(await through(stale, { passwords: ['-', password] }), /^\[1045\] Access denied.*\nok\n$/);
      assert.equal(proxy.connections, 2);
      assert.match(await through(stale, { sql: 'SELECT * FROM absent' }), /^\[1146\]/);
      assert.match(await through(withOptions({ socket: server.socket })), /one host/);
      const { ca, wrongCa } = certificates();
      // The certificate names localhost and the dialled address, but not 127.0.0.2.
      for (const [hostname, mode, authority, outcome] of [
        ['localhost', 'VERIFY_IDENTITY', ca, /^ok/],
        ['localhost', 'VERIFY_IDENTITY', wrongCa, /^\[2026\]/],
        ['127.0.0.2', 'VERIFY_IDENTITY', ca, /^\[2026\]/],
        ['127.0.0.2', 'VERIFY_CA', ca, /^ok/],
        ['127.0.0.2', 'VERIFY_CA', wrongCa, /^\[2026\]/],
      ])
        assert.match(await through(changeUrl(stale, { hostname }, { 'ssl-mode': mode, 'ssl-ca': authority })), outcome);
      if (sanitizer) return;
      // A row that is too large ends its session from a second connection, which must be dialled alike.
      const kills = async () => Number((await server.admin("SHOW GLOBAL STATUS LIKE 'Com_kill'"))[0][1]);
      const [killsBefore, connectionsBefore] = [await kills(), proxy.connections];
      const wrapper = ['prlimit', `--data=${200 << 20}`];
      assert.match(await through(stale, { sql: "SELECT REPEAT('x', 60000000)", wrapper }), /memory/);
      assert.deepEqual([await kills(), proxy.connections], [killsBefore + 1, connectionsBefore + 2]);
    });

    await t.test('TLS that was asked for is not given up', async () => {
      const proxy = await tcpProxy(server.port);
      // Clears the TLS capability in the server's greeting, which follows its version and 13 more bytes.
      let answers = 0;
      proxy.cutWhen = (chunk) => {
        if (chunk[3] === 0 && chunk[4] === 10) chunk[chunk.indexOf(0, 5) + 15] &= ~0x08;
        else if (chunk[3] === 2) answers++;
      };
      const through = (options) => changeUrl(viaPort(server, proxy.port).url, {}, options);
      assert.deepEqual(
        await first(await startRaw(t, { source: through({ 'ssl-mode': 'PREFERRED' }) }), 'SELECT 1'),
        [1],
      );
      assert.ok(answers > 0);
      answers = 0;
      for (const mode of ['REQUIRED', 'VERIFY_CA', 'VERIFY_IDENTITY'])
        assert.match(await failure(through({ 'ssl-mode': mode, 'ssl-ca': certificates().ca })), /does not offer it/);
      assert.equal(answers, 0, 'no log-in is sent in the clear');
    });

    await t.test('a server that never answers times out', async () => {
      const port = await listen(net.createServer((socket) => socket.on('error', () => {})));
      assert.match(await failure(withOptions({ connect_timeout: 1 }, { port })), /handshake/);
    });
  });
