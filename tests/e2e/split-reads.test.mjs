// An export through several readers is the single reader's, byte for byte.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import pg from 'pg';
import { startPooler } from '../engines/pgbouncer.mjs';
import {
  assertExportsFail,
  duckdb,
  keepNear,
  sanitizer,
  selectEngines,
  startEngine,
  startRaw,
  usage,
  waitFor,
} from '../harness/index.mjs';
import { rangeReaders, transactionsEnd, waitingForReaders } from '../harness/splits.mjs';

const ROWS = 30000;
const start = (t, source, readers) => startRaw(t, { source, args: [`--max-readers=${readers}`] });
// From a few milliseconds away, the first reader of a filtered scan would ask for all of these few ranges at once.
const startNear = async (...args) => keepNear(await start(...args), 2);

async function assertSameFile(single, several, query, extension = 'csv') {
  const [one, many] = await Promise.all(
    [single, several].map((rowtap) => rowtap.export(query, extension, { batch_size: 7000 })),
  );
  assert.ok(fs.readFileSync(one.path).equals(fs.readFileSync(many.path)), query);
}

if ((await selectEngines('postgres')).length)
  test('postgres', async (t) => {
    const server = await startEngine('postgres');
    await server.admin([
      "CREATE TYPE mood AS ENUM ('x')",
      `CREATE TABLE big AS SELECT n, 0 AS balance, repeat(md5(n::text), 10) AS t, '{x}'::mood[] AS m,
         timestamptz '2031-01-01' + n * interval '1 s' AS at FROM generate_series(1, ${ROWS}) n`,
      'UPDATE big SET t = NULL WHERE n % 97 = 0',
      'DELETE FROM big WHERE n BETWEEN 5001 AND 15000',
      'CREATE INDEX ON big (n)',
      'ANALYZE big',
      "CREATE TABLE parent AS SELECT n, repeat('x', 400) FROM generate_series(1, 20000) n",
      'CREATE TABLE child () INHERITS (parent)',
      'INSERT INTO child VALUES (0)',
      'CREATE VIEW same AS TABLE big',
      `ALTER DATABASE ${new URL(server.url).pathname.slice(1)} SET log_statement = 'all'`,
      `ALTER DATABASE ${new URL(server.url).pathname.slice(1)} SET max_parallel_workers_per_gather = 0`,
    ]);
    const relayed = await waitingForReaders(server);
    const [single, several] = [await start(t, server, 1), await startNear(t, relayed, 3)];

    /** How many of the server's processes read ranges while `work` ran. */
    async function readers(work) {
      const log = path.join(server.dir, 'server.log');
      const { size } = fs.statSync(log);
      await work();
      return rangeReaders(fs.readFileSync(log).subarray(size).toString());
    }

    await t.test('plain scans are split', async () => {
      const queries = ['TABLE big', "SELECT b.t AS ctid, at FROM public.big b WHERE t LIKE 'a%' OR n < 0 -- end"];
      for (const query of queries)
        for (const extension of ['csv', 'parquet'])
          assert.ok((await readers(() => assertSameFile(single, several, query, extension))) > 1, query);
      assert.ok((await readers(() => assertSameFile(single, several, "SELECT * FROM big WHERE t = ''"))) > 1);
    });

    await t.test('floats, dates and timestamps, which ranges get in binary, come out as their text does', async () => {
      const moments = ['infinity', '-infinity', '4713-01-01 00:00:00.5 BC', '0001-12-31 23:59:59.999999 BC'];
      moments.push('0001-01-01', '1999-12-31 23:59:59.25', '9999-12-31 23:59:59.999999', '10000-01-01');
      moments.push('294276-12-31 23:59:59.999999', '0001-02-29 BC', null);
      const floats = ['NaN', '-Infinity', '-0', '1e-45', '0.1', '3.4028235e38', null];
      const pick = (values) => `(ARRAY[${values.map((v) => (v ? `'${v}'` : 'NULL'))}])[1 + n % ${values.length}]`;
      await server.admin([
        'CREATE DOMAIN day AS date',
        `CREATE TABLE packed AS SELECT m::day AS d, m::timestamp AS t, m::timestamptz AS z, f::real, -f::float8 / 3 AS g,
           date '2000-01-01' + (n - 12000) * 50 AS plain_d, to_timestamp((n - 12000) * 3456789.0123) AS plain_z, pad
         FROM generate_series(1, 24000) n, repeat('x', 300) pad, LATERAL (SELECT ${pick(moments)} m, ${pick(floats)} f) v`,
      ]);
      for (const zone of ['UTC', 'Asia/Kathmandu']) {
        const option = `options=-cTimeZone%3D${zone}`;
        const pair = [await start(t, `${server.url}?${option}`, 1), await startNear(t, `${relayed}&${option}`, 2)];
        for (const extension of ['csv', 'parquet', 'jsonl'])
          assert.equal(await readers(() => assertSameFile(...pair, 'TABLE packed', extension)), 2);
      }
    });

    await t.test('all else has one reader', async () => {
      const queries = ['SELECT n FROM big WHERE n < 50', "SELECT n FROM big WHERE at > 'now'"];
      for (const query of queries) assert.equal(await readers(() => assertSameFile(single, several, query)), 0, query);
      await assertExportsFail(several, 'SELECT nope FROM big', /42703/);
    });

    await t.test('a plan with parallel workers, or row security, is not split', async () => {
      const free = ['max_parallel_workers_per_gather=2', 'parallel_setup_cost=0', 'parallel_tuple_cost=0'];
      const parallel = await startNear(
        t,
        `${server.url}?options=${encodeURIComponent(free.map((s) => `-c ${s}`).join(' '))}`,
        3,
      );
      assert.equal(await readers(() => parallel.export('TABLE big', 'csv')), 0);
      await server.admin('ALTER TABLE big ENABLE ROW LEVEL SECURITY');
      assert.equal(await readers(() => several.export('TABLE big', 'csv')), 0);
      await server.admin('ALTER TABLE big DISABLE ROW LEVEL SECURITY');
    });

    await t.test('readers share one snapshot while rows move', async () => {
      const writer = new pg.Client(server.url);
      await writer.connect();
      let writes = 0;
      let isDone = false;
      const writing = (async () => {
        for (; !isDone; writes++)
          await writer.query(
            `UPDATE big SET balance = balance + sign(n - 10000) WHERE n IN (${1 + (writes % 5000)}, ${ROWS - (writes % 9000)})`,
          );
      })();
      try {
        await waitFor('a write', () => writes);
        for (let besideWrites = 0; besideWrites < 3;) {
          const before = writes;
          let file;
          assert.ok((await readers(async () => (file = (await several.export('TABLE big', 'parquet')).path))) > 1);
          const sql = 'SELECT count(*)::INT, count(DISTINCT n)::INT, sum(balance)::INT FROM read_parquet(?)';
          assert.deepEqual((await duckdb(sql, file)).rows, [[20000, 20000, 0]]);
          besideWrites += writes > before;
        }
      } finally {
        isDone = true;
        await writing.finally(() => writer.end());
      }
      await assertSameFile(single, several, 'TABLE big');
      await transactionsEnd(server);
    });

    await t.test('readers join through PgBouncer', async () => {
      const pooled = await startNear(t, await waitingForReaders(await startPooler(server, 3)), 2);
      assert.equal(await readers(() => assertSameFile(single, pooled, 'TABLE big')), 2);
    });

    await t.test('readers share one bound on memory', async () => {
      const flags = Array.from({ length: 30 }, (_, i) => `n > ${i} AS ${'flag_'.repeat(8)}${i}`);
      await server.admin(
        `CREATE UNLOGGED TABLE flags AS SELECT ${flags} FROM generate_series(1, ${sanitizer ? 2e5 : 5e5}) n`,
      );
      const many = await startNear(t, relayed, 8);
      for (const extension of ['jsonl.zst', 'parquet'])
        assert.ok((await readers(() => many.export('TABLE flags', extension))) > 1);
      if (!sanitizer) assert.ok(usage(many.pid).peak < 64, `${usage(many.pid).peak} MiB`);
    });

    await t.test('a session with other settings does not join', async () => {
      const older = await startNear(t, relayed, 2);
      for (const rowtap of [single, older]) await rowtap.select('SELECT 1'); // an idle connection may have been closed
      await server.admin("ALTER ROLE postgres SET timezone = 'Asia/Seoul'");
      assert.equal(await readers(() => assertSameFile(single, older, 'TABLE big')), 1);
    });
  });

// tests/unit/sqlite_split_test.c covers the choice of ranges, and commits at each step.
if ((await selectEngines('sqlite')).length)
  test('sqlite', async (t) => {
    const server = await startEngine('sqlite');
    await server.admin([
      'CREATE TABLE big (id INTEGER PRIMARY KEY, mixed, t TEXT)',
      `INSERT INTO big SELECT value * value - 9999, iif(value = ${ROWS - 9}, 'late', value), hex(randomblob(200))
         FROM generate_series(1, ${ROWS})`,
    ]);
    const [single, several] = [await start(t, server, 1), await start(t, server, 3)];
    for (const query of ['SELECT * FROM big', "SELECT b.t FROM main.big AS b WHERE t LIKE 'A%' OR mixed = 7"])
      for (const extension of ['csv', 'parquet']) await assertSameFile(single, several, query, extension);
    const handles = ({ pid }) =>
      fs.readdirSync(`/proc/${pid}/fd`).filter((fd) => fs.readlinkSync(`/proc/${pid}/fd/${fd}`) === server.file).length;
    // Each connection has two: SQLite's own, and one that follows the file if it is moved.
    // An idle one is closed after half a second, so the count must follow an export closely.
    for (const [rowtap, readers] of [
      [single, 1],
      [several, 3],
    ])
      await waitFor(`${readers} readers`, async () => {
        await rowtap.export('SELECT * FROM big', 'csv');
        return handles(rowtap) / 2 === readers;
      });
  });
