// Which PostgreSQL queries are read in ranges, and that each gives one reader's file.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import pg from 'pg';
import { changeUrl, duckdb, keepNear, selectEngines, startEngine, startRaw, waitFor } from '../harness/index.mjs';
import { rangeReaders, waitingForReaders } from '../harness/splits.mjs';
import { configFile } from '../harness/serving.mjs';

const ROWS = 2400;
const SPARSE = 'WITH (fillfactor = 10, autovacuum_enabled = false)'; // a row to a page: large, yet quick to read
const COLUMNS = 'n int, balance int, word text, day date, at timestamptz, pad text';
const partition = (name, parent, bounds) => `CREATE TABLE ${name} PARTITION OF ${parent} ${bounds} ${SPARSE}`;

const setup = [
  `CREATE TABLE plain (${COLUMNS}) ${SPARSE}`,
  `INSERT INTO plain SELECT n, 0, (ARRAY['a', 'B', '2031-01-01'])[n % 3 + 1], date '2020-01-01' + n,
     timestamptz '2020-01-01' + n * interval '25 h', repeat('x', 600) FROM generate_series(1, ${ROWS}) n ORDER BY md5(n::text)`,

  `CREATE TABLE parted (${COLUMNS}) PARTITION BY RANGE (n)`,
  partition('"Rest of it"', 'parted', 'DEFAULT'),
  'CREATE TABLE middle PARTITION OF parted FOR VALUES FROM (600) TO (1800) PARTITION BY HASH (day)',
  ...Array.from({ length: 40 }, (_, i) =>
    partition(`hash_${i}`, 'middle', `FOR VALUES WITH (MODULUS 40, REMAINDER ${i})`),
  ),
  `CREATE TABLE low (pad text, gone int, at timestamptz, day date, word text, balance int, n int) ${SPARSE}`,
  'ALTER TABLE low DROP gone',
  'ALTER TABLE parted ATTACH PARTITION low FOR VALUES FROM (0) TO (600)',
  partition('empty', 'parted', 'FOR VALUES FROM (-9) TO (0)'),
  'INSERT INTO parted TABLE plain',

  `CREATE TABLE parent (${COLUMNS}) ${SPARSE}`,
  `CREATE TABLE child (extra int) INHERITS (parent) ${SPARSE}`,
  `CREATE TABLE grandchild () INHERITS (child) ${SPARSE}`,
  'INSERT INTO parent SELECT * FROM plain WHERE n % 2 = 0',
  'INSERT INTO child SELECT *, 7 FROM plain WHERE n % 4 = 1',
  'INSERT INTO grandchild SELECT *, 8 FROM plain WHERE n % 4 = 3',

  'CREATE VIEW same AS TABLE plain',
  'CREATE VIEW sums AS SELECT n, balance, n * 1.5 AS half, upper(word) AS "Word", at::date AS day FROM parted WHERE n <> 7',
  'CREATE VIEW on_view (m, w) AS SELECT s.half + 1, "Word" FROM sums s WHERE day > \'2020-02-01\'',
  'CREATE VIEW barrier WITH (security_barrier) AS SELECT n, word FROM plain WHERE n % 2 = 0',
  'CREATE VIEW recent AS SELECT n, now() AS stamp, current_date - day AS days FROM parted WHERE at < now()',
  `CREATE VIEW collated AS SELECT n, (word || 'é') COLLATE "C" AS word FROM plain`,
  'CREATE VIEW swapped AS SELECT n, balance FROM parent',
  'ALTER TABLE parent RENAME n TO spare; ALTER TABLE parent RENAME balance TO n; ALTER TABLE parent RENAME spare TO balance',

  "CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 2 * $1'",
  "CREATE FUNCTION lower(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'",
  'CREATE VIEW own_function AS SELECT twice(n) FROM plain',
  'CREATE VIEW chance AS SELECT n FROM plain WHERE random() < 2',
  'CREATE VIEW sorted AS SELECT n FROM plain ORDER BY n',
  'CREATE VIEW both_tables AS SELECT n FROM plain UNION ALL SELECT n FROM parted',
  'CREATE VIEW whose AS SELECT n, current_schema AS s FROM plain',
  'CREATE DOMAIN positive AS int CHECK (VALUE > 0)',
];

const split = [
  'TABLE parted',
  'TABLE middle',
  'SELECT p.word, n FROM public.parted AS p WHERE n >= 500 -- pruned',
  'SELECT n FROM parted WHERE n < 1500 AND n % 5 = 0',
  'TABLE parent',
  'SELECT balance + 1, parent.word FROM parent WHERE balance > 3',
  'TABLE ONLY parent',
  'TABLE child',
  'TABLE same',
  'TABLE sums',
  'SELECT * FROM on_view WHERE m > 5',
  'TABLE barrier',
  'TABLE swapped',
  'SELECT n, upper(word) FROM collated',
  'SELECT x.m FROM (SELECT n + 1 AS m FROM parted WHERE n > 1) x WHERE m <> 9',
  `SELECT n::text, n / 7::float8, (n / 3.0)::numeric(8, 2), CASE WHEN n > 5 THEN 'y' END, coalesce(word, '') || n,
     md5(pad), substring(word FROM 1 FOR 2), trim(word), ARRAY[n, 1], word IS DISTINCT FROM 'a', nullif(n, 1),
     round(n / 9.0, 1), word ~ '\\d', to_jsonb(plain) ->> 'day' FROM plain WHERE n IN (1, 2) OR word LIKE '_%'`,
  `SELECT date_trunc('month', at)::date, extract(year FROM day), at AT TIME ZONE 'Asia/Seoul', day::timestamptz,
     to_char(at, 'YYYY-MM'), at + interval '1 day', at::text, CAST(at AS time) FROM parted`,
  "SELECT n FROM parted WHERE at < now() + interval '99 years' AND day < current_date + 99999",
  'SELECT row_to_json(x)::text ~ \'"current_date":.*"localtimestamp":\' FROM (SELECT n, current_date, localtimestamp FROM plain) x',
  'SELECT x.now IS NULL, n FROM (SELECT n, now()::date FROM parted WHERE at NOT IN (now())) x',
  "SELECT CASE word WHEN 'a' THEN 1 END, n FROM plain WHERE (n > 1)",
];

const unsplit = [
  'SELECT n FROM parted WHERE n BETWEEN 0 AND 599',
  'SELECT n, random() < 2 FROM plain',
  'SELECT n, clock_timestamp() > at FROM plain',
  'SELECT n, (n / 9999).pg_sleep FROM plain',
  "SELECT n, current_setting('search_path') FROM plain",
  'SELECT n, age(day) FROM plain',
  'SELECT n, generate_series(1, 2) FROM plain',
  'SELECT n, row_number() OVER () FROM plain',
  'SELECT sum(n) FROM parted',
  'SELECT n, (SELECT max(n) FROM low) FROM plain',
  'SELECT twice(n) FROM plain',
  'SELECT public.twice(n) FROM plain',
  'SELECT lower(n) FROM plain',
  'SELECT n::public.positive FROM plain',
  "SELECT word::date FROM plain WHERE word LIKE '2%'",
  "SELECT n FROM plain WHERE day < ('to' || 'day')::date + 99999",
  "SELECT (to_jsonb(plain) ->> 'word')::date FROM plain WHERE word LIKE '2%'",
  "SELECT day::date FROM plain p (n, balance, day, word) WHERE day LIKE '2%'",
  'SELECT tableoid::regclass, n FROM parted',
  'SELECT n FROM barrier WHERE n / 2 > 1',
  'TABLE own_function',
  'TABLE chance',
  'TABLE sorted',
  'TABLE both_tables',
  'TABLE whose',
];

if ((await selectEngines('postgres')).length)
  test('postgres', async (t) => {
    const server = await startEngine('postgres');
    const database = new URL(server.url).pathname.slice(1);
    await server.admin([
      ...setup,
      `ALTER DATABASE ${database} SET log_statement = 'all'`,
      `ALTER DATABASE ${database} SET max_parallel_workers_per_gather = 0`,
      `ALTER DATABASE ${database} SET timezone = 'America/St_Johns'`,
    ]);
    const pair = (source) =>
      Promise.all([1, 3].map((count) => startRaw(t, { source, args: [`--max-readers=${count}`] }).then(keepNear)));
    const own = await pair(await waitingForReaders(server));
    const log = path.join(server.dir, 'server.log');

    /** Whether `work` read any ranges. */
    async function readsRanges(work) {
      const { size } = fs.statSync(log);
      await work();
      const lines = fs.readFileSync(log).subarray(size).toString();
      return rangeReaders(lines) > 0;
    }

    async function check([single, several], query, isSplit, args) {
      const expected = await single.export(query, 'csv', args);
      let file;
      assert.equal(await readsRanges(async () => (file = await several.export(query, 'csv', args))), isSplit, query);
      assert.ok(expected.rows > 0 && fs.readFileSync(file.path).equals(fs.readFileSync(expected.path)), query);
    }

    for (const query of split) await t.test(`split: ${query}`, () => check(own, query, true));
    for (const query of unsplit) await t.test(`one reader: ${query}`, () => check(own, query, false));

    await t.test('system columns lead to the plain query', async () => {
      await check(own, 'SELECT ctid, n FROM plain', false);
      await check(own, 'SELECT public.parted.n FROM public.parted', false);
    });

    await t.test('params stay bound, and prune', async () => {
      const query = 'SELECT n, word || :tail FROM parted WHERE n >= :least AND word IN (:words)';
      await check(own, query, true, { params: { tail: "'", least: 600, words: ['a', 'B'] } });
      await check(own, 'SELECT n FROM plain WHERE day - 99999 < :day', false, { params: { day: 'today' } });
      await check(own, 'SELECT concat(:a, n) FROM plain', false, { params: { a: 'x' } });
    });

    await t.test('all readers have one clock', async () => {
      let file;
      assert.ok(await readsRanges(async () => (file = await own[1].export('TABLE recent', 'parquet'))));
      const sql =
        'SELECT count(DISTINCT stamp)::INT, count(DISTINCT n + days)::INT, epoch(max(stamp)) FROM read_parquet(?)';
      const [[stamps, days, seconds]] = (await duckdb(sql, file.path)).rows;
      assert.deepEqual([stamps, days], [1, 1]);
      assert.ok(Math.abs(seconds - Date.now() / 1000) < 600);
    });

    await t.test("an error in a range is the query's own", async () => {
      const query = 'SELECT 1 / (n - 2000) FROM parted';
      assert.match(await own[1].error('run_sql', { query, output_path: 'x.csv' }), /division by zero/);
      await check(own, 'TABLE parted', true);
    });

    await t.test('rights and row security', async () => {
      await server.admin([
        "CREATE ROLE reader LOGIN PASSWORD 'r-s3cret'",
        'GRANT SELECT ON parted, same, parent TO reader',
      ]);
      const reader = await pair(changeUrl(server.url, { username: 'reader', password: 'r-s3cret' }));
      for (const query of ['TABLE parted', 'TABLE same', 'TABLE parent']) await check(reader, query, false);
      await server.admin('GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader');
      await check(reader, 'TABLE same', true);
      for (const [table, query] of Object.entries({ low: 'TABLE parted', parted: 'TABLE sums', plain: 'TABLE same' })) {
        await server.admin([
          `ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY`,
          `CREATE POLICY p ON ${table} USING (n > 99)`,
        ]);
        await check(reader, query, false);
        await server.admin(`ALTER TABLE ${table} DISABLE ROW LEVEL SECURITY`);
      }
      const [[version]] = await server.admin('SHOW server_version_num');
      if (version < 150000) return;
      await server.admin('ALTER VIEW same SET (security_invoker)');
      await check(reader, 'TABLE same', true);
      await server.admin('REVOKE ALL ON plain FROM reader');
      assert.match(
        await reader[1].error('run_sql', { query: 'TABLE same', output_path: 'x.csv' }),
        /permission denied/,
      );
    });

    await t.test('a login that may not read plans on the server judges by size', async () => {
      await server.admin('REVOKE ALL ON FUNCTION cursor_to_xml FROM PUBLIC');
      const reader = await pair(changeUrl(server.url, { username: 'reader', password: 'r-s3cret' }));
      await check(reader, 'TABLE parted', false);
      await check(reader, 'TABLE parted', true);
      await check(reader, 'SELECT sum(n) FROM parted', false);
    });

    await t.test('a foreign partition has one reader', async () => {
      await server.admin([
        'CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw',
        `CREATE FOREIGN TABLE far PARTITION OF parted FOR VALUES FROM (9000) TO (9999) SERVER files
           OPTIONS (program 'echo 9001,0,a,,,', format 'csv')`,
      ]);
      await check(own, 'TABLE parted', false);
      await check(own, 'SELECT * FROM parted WHERE n < 9000', true);
      await server.admin('DROP FOREIGN TABLE far');
    });

    await t.test('a table with hidden or masked columns has one reader', async () => {
      const rules = { url: server.url, hide: ['parted.pad'], mask: ['parted.word'] };
      const guarded = await pair({
        args: ['--config', configFile({ sources: { db: rules } })],
        env: { ROWTAP_MASK_KEY: 'k'.repeat(32) },
      });
      await check(guarded, 'SELECT * FROM parted', false);
      await check(guarded, 'SELECT * FROM plain', true);
    });

    await t.test('readers share one snapshot while rows move between tables', async () => {
      const writer = new pg.Client(server.url);
      await writer.connect();
      let [writes, isDone] = [0, false];
      const writing = (async () => {
        for (; !isDone; writes++) {
          const [a, b] = [10 + (writes % 500), ROWS - (writes % 900)];
          await writer.query(`UPDATE parted SET n = ${a + b} - n, balance = balance + sign(n - 600) WHERE n IN (${a}, ${b});
            UPDATE parent SET n = n + sign(balance - 600) WHERE balance IN (${a}, ${b})`);
        }
      })();
      const queries = {
        'SELECT n, balance FROM parted': ROWS,
        'SELECT n, balance FROM sums': ROWS - 1,
        'SELECT n, balance * 2 AS balance FROM swapped': ROWS,
      };
      try {
        await waitFor('a write', () => writes);
        for (const [query, rows] of Object.entries(queries)) {
          const before = writes;
          await waitFor('an export beside a write', async () => {
            let file;
            assert.ok(await readsRanges(async () => (file = await own[1].export(query, 'parquet'))), query);
            const sql = 'SELECT count(*)::INT, count(DISTINCT n)::INT, sum(balance)::INT FROM read_parquet(?)';
            assert.deepEqual((await duckdb(sql, file.path)).rows, [[rows, rows, 0]], query);
            return writes > before + 1;
          });
        }
      } finally {
        isDone = true;
        await writing.finally(() => writer.end());
      }
    });
  });
