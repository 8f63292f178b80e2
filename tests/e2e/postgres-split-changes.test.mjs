// A split export of a PostgreSQL table while others change the catalog: one reader's file, or an error.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import pg from 'pg';
import {
  changeUrl,
  keepNear,
  selectEngines,
  sleep,
  startEngine,
  startRaw,
  tcpProxy,
  waitFor,
} from '../harness/index.mjs';
import { transactionsEnd, waitingForReaders } from '../harness/splits.mjs';

const SWAP = ['ALTER SCHEMA live RENAME TO old', 'ALTER SCHEMA staging RENAME TO live'];
const SCHEMA_CHANGED = /schema or the login's rights changed during the export/;
const staged = (columns) => `CREATE TABLE staging.t AS SELECT ${columns} FROM live.t LIMIT 5000`;
const operator = (name, left, right) => [
  `CREATE FUNCTION staging.f(${left}, ${right}) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN true; END'`,
  `CREATE OPERATOR staging.${name} (LEFTARG = ${left}, RIGHTARG = ${right}, FUNCTION = staging.f)`,
];
const computed = "CREATE FUNCTION staging.f(live.t) RETURNS int LANGUAGE sql AS 'SELECT 1'";
const parted = [
  'CREATE TABLE live.p (LIKE live.t) PARTITION BY RANGE (n)',
  'CREATE TABLE live.p1 PARTITION OF live.p FOR VALUES FROM (1) TO (1200) WITH (fillfactor = 10)',
  'CREATE TABLE staging.p2 PARTITION OF live.p FOR VALUES FROM (1200) TO (2000) WITH (fillfactor = 10)',
  'INSERT INTO live.p TABLE live.t',
];
const attach = [
  'CREATE TABLE live.p3 AS SELECT n + 2000 AS n, v, m, i, pad FROM live.t LIMIT 9',
  'ALTER TABLE live.p ATTACH PARTITION live.p3 FOR VALUES FROM (2000) TO (9000)',
];
const inherited = ['CREATE TABLE live.heir () INHERITS (live.t)', 'INSERT INTO live.heir SELECT * FROM live.t LIMIT 9'];
const view = ['CREATE VIEW live.w AS SELECT upper(v) AS u, m::text, pad FROM live.t WHERE n > 5'];
const COMPUTED = "SELECT lower(v), to_timestamp(n)::text, pad || '' FROM t";

// `change` is made while the first ranges are on their way. Without `error`, the file must be as before it.
const changes = {
  'a swap of schemas': { setup: [staged('*')], change: SWAP, error: SCHEMA_CHANGED },
  'a swap for other types': {
    setup: [staged('ARRAY[n] n, 1.5::float8 v, 1 m, 2 i, now() pad')],
    change: SWAP,
    error: SCHEMA_CHANGED,
  },
  'a swap for fewer columns': { setup: [staged('n')], change: SWAP, error: SCHEMA_CHANGED },
  'a swap for a view': { setup: ['CREATE VIEW staging.t AS TABLE live.t'], change: SWAP, error: SCHEMA_CHANGED },
  'a renamed schema': { change: SWAP.slice(0, 1), error: SCHEMA_CHANGED },
  'a revoked right': { change: ['REVOKE ALL ON live.t FROM reader'], error: /rights changed.*permission denied/s },
  'a renamed enum value': { change: ["ALTER TYPE live.mood RENAME VALUE 'a' TO 'z'"], error: /enum type.*changed/ },
  'an enum value renamed and renamed back': {
    change: ["ALTER TYPE live.mood RENAME VALUE 'a' TO 'z'", "ALTER TYPE live.mood RENAME VALUE 'z' TO 'a'"],
    error: /enum type.*changed/,
  },
  'a new enum value': {
    query: "SELECT * FROM t WHERE m <> '{b}'",
    change: ["ALTER TYPE live.mood ADD VALUE 'c' BEFORE 'a'"],
  },
  'a new table earlier in the path': { query: 'TABLE t', change: [staged('n'), 'GRANT SELECT ON staging.t TO reader'] },
  'a new operator': { query: "SELECT * FROM t WHERE v <> 'odd'", change: operator('<>', 'varchar', 'varchar') },
  'a new child table': {
    change: [
      'CREATE TABLE staging.child (LIKE live.t) WITH (fillfactor = 10)',
      'INSERT INTO staging.child TABLE live.t',
      'ALTER TABLE staging.child INHERIT live.t',
    ],
  },
  'an attached partition': { setup: parted, query: 'TABLE p', change: attach },
  "a partition's schema swapped": {
    setup: parted,
    query: 'SELECT n + 1, pad || 1 FROM p',
    change: [
      'ALTER SCHEMA staging RENAME TO old; CREATE SCHEMA staging; CREATE TABLE staging.p2 (LIKE live.t)',
      'GRANT USAGE ON SCHEMA staging TO reader; GRANT SELECT ON staging.p2 TO reader',
    ],
    error: SCHEMA_CHANGED,
  },
  'a right revoked on a partition': {
    setup: parted,
    query: 'TABLE p',
    change: ['REVOKE ALL ON staging.p2 FROM reader'],
    error: /permission denied/,
  },
  'a new grandchild': {
    setup: inherited,
    change: ['CREATE TABLE live.late AS TABLE live.t', 'ALTER TABLE live.late INHERIT live.heir'],
  },
  'a new view earlier in the path': {
    setup: view,
    query: 'TABLE w',
    change: ["CREATE VIEW staging.w AS SELECT 'u' u, 'm' m, 'p' pad", 'GRANT SELECT ON staging.w TO reader'],
  },
  'a swap of schemas under a view': {
    setup: [...view, staged('*')],
    query: 'TABLE live.w',
    change: SWAP,
    error: SCHEMA_CHANGED,
  },
  'a renamed enum value under a view': {
    setup: view,
    query: 'TABLE w',
    change: ["ALTER TYPE live.mood RENAME VALUE 'a' TO 'z'"],
    error: /enum type.*changed/,
  },
  'a new function that fits better': {
    query: COMPUTED,
    change: ["CREATE FUNCTION staging.lower(varchar) RETURNS text LANGUAGE sql AS 'SELECT 1::text'"],
  },
  'reloaded settings': {
    query: "SELECT *, to_char(i, 'HH'), i::text FROM t",
    change: ["ALTER SYSTEM SET IntervalStyle = 'iso_8601'", 'SELECT pg_reload_conf()', 'SELECT pg_sleep(0.2)'],
  },
};

// Each of these must wait for the export, which gives the rows as they were.
const waiting = {
  'a truncation': { query: 'TABLE t', change: 'TRUNCATE live.t' },
  'a rewritten partition': { setup: parted, query: 'TABLE p', change: 'VACUUM FULL staging.p2' },
  'a truncated partition': { setup: parted, query: 'TABLE p', change: 'TRUNCATE staging.p2' },
  'a detached partition': { setup: parted, query: 'TABLE p', change: 'ALTER TABLE live.p DETACH PARTITION staging.p2' },
  'a partition detached concurrently': {
    setup: parted,
    query: 'TABLE p',
    change: 'ALTER TABLE live.p DETACH PARTITION staging.p2 CONCURRENTLY',
  },
  'a disinherited child': { setup: inherited, query: 'TABLE t', change: 'ALTER TABLE live.heir NO INHERIT live.t' },
  'a replaced view': {
    setup: view,
    query: 'TABLE w',
    change: 'CREATE OR REPLACE VIEW live.w AS SELECT lower(v) AS u, m::text, pad FROM live.t',
  },
  'row security under a view': {
    setup: view,
    query: 'TABLE w',
    change: 'ALTER TABLE live.t ENABLE ROW LEVEL SECURITY',
  },
};

// These come after the server has chosen a split, and before the snapshot. The file must be as after them.
const early = {
  'an attached partition': {
    setup: parted,
    query: 'TABLE p',
    change: [...attach, 'GRANT SELECT ON live.p3 TO reader'],
  },
  'a detached partition': {
    setup: parted,
    query: 'TABLE p',
    change: ['ALTER TABLE live.p DETACH PARTITION staging.p2'],
  },
  'a dropped partition': { setup: parted, query: 'TABLE p', change: ['DROP TABLE staging.p2'] },
  'a new child': { query: 'TABLE t', change: inherited },
  'a view replaced by a sorted one': {
    setup: view,
    query: 'TABLE w',
    change: ['CREATE OR REPLACE VIEW live.w AS SELECT n::text AS u, m::text, pad FROM live.t ORDER BY n DESC'],
  },
  'a new table earlier in the path': { query: 'TABLE t', change: [staged('n'), 'GRANT SELECT ON staging.t TO reader'] },
  'a swap of schemas': { setup: [staged('n')], query: 'TABLE live.t', change: SWAP },
  'row security': { query: 'TABLE t', change: ['ALTER TABLE live.t ENABLE ROW LEVEL SECURITY'] },
};

// What could change under these cannot be watched, so they have one reader.
const unsplit = {
  "a user's operator": { setup: operator('<>', 'varchar', 'varchar'), query: "SELECT * FROM t WHERE v <> 'odd'" },
  "a user's operator that looks like the built-in one": {
    setup: operator('=', 'live.mood[]', 'live.mood[]'),
    query: 'SELECT * FROM t WHERE m = m',
  },
  "a user's cast": {
    setup: [
      "CREATE FUNCTION staging.f(live.mood[]) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'",
      'CREATE CAST (live.mood[] AS text) WITH FUNCTION staging.f AS IMPLICIT',
    ],
    query: "SELECT * FROM t WHERE m LIKE '1'",
  },
  "a user's operator that a view's text does not show": {
    setup: [
      ...operator('=', 'varchar', 'varchar'),
      'SET search_path = staging; CREATE VIEW live.w AS SELECT nullif(v, v) FROM live.t',
    ],
    query: 'TABLE w',
  },
  "a user's operator that a plan does not show": {
    setup: operator('=', 'varchar', 'varchar'),
    query: 'SELECT CASE v WHEN v THEN 1 END FROM t',
  },
  'the same in NULLIF': { setup: operator('=', 'live.mood[]', 'live.mood[]'), query: 'SELECT nullif(m, m) FROM t' },
  'the same in IS DISTINCT FROM': {
    setup: operator('=', 'live.mood[]', 'live.mood[]'),
    query: 'SELECT m IS DISTINCT FROM m FROM t',
  },
  "a user's explicit cast": {
    setup: [
      "CREATE FUNCTION staging.f(live.mood[]) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'",
      'CREATE CAST (live.mood[] AS int) WITH FUNCTION staging.f',
    ],
    query: 'SELECT m::int FROM t',
  },
  'a function written as a column': { setup: [computed], query: 'SELECT t.f, n FROM t' },
  'the same in a filter': { setup: [computed], query: 'SELECT n FROM t WHERE t.f = 1' },
  'a composite type': { setup: ['CREATE TYPE live.pair AS (a int)', 'ALTER TABLE live.t ADD p live.pair[]'] },
  'a name from the catalog': { setup: ['CREATE DOMAIN live.link AS regclass', 'ALTER TABLE live.t ADD l live.link'] },
};

if ((await selectEngines('postgres')).length)
  test('postgres', async (t) => {
    const server = await startEngine('postgres');
    await server.admin([
      "CREATE ROLE reader LOGIN PASSWORD 'r-s3cret'",
      'ALTER ROLE reader SET search_path = staging, live',
      'ALTER ROLE reader SET max_parallel_workers_per_gather = 0',
      "ALTER ROLE reader SET log_statement = 'all'",
    ]);
    let holdUntil;
    const proxy = await tcpProxy(server.port, { holdUntil: (chunk) => holdUntil?.(chunk) });
    const reader = (options) =>
      changeUrl(
        server.url,
        { username: 'reader', password: 'r-s3cret', port: proxy.port },
        { sslmode: 'disable', ...options },
      );
    const start = (readers, source = reader()) =>
      startRaw(t, { source, args: [`--max-readers=${readers}`] }).then(keepNear);
    const [single, several] = [await start(1), await start(2)];
    const log = () => fs.readFileSync(path.join(server.dir, 'server.log'), 'utf8');
    const rangeCount = () => log().split('ctid >=').length;
    const contents = async (exported) => fs.readFileSync((await exported).path);

    const create = (setup = []) =>
      server.admin([
        'DROP SCHEMA IF EXISTS live, staging, old CASCADE; CREATE SCHEMA live; CREATE SCHEMA staging',
        "CREATE TYPE live.mood AS ENUM ('a', 'b')",
        `CREATE TABLE live.t WITH (fillfactor = 10) AS SELECT n, (ARRAY['odd', 'even'])[n % 2 + 1]::varchar v,
           '{a}'::live.mood[] m, interval '1 day' i, repeat('x', 600) pad FROM generate_series(1, 1500) n`,
        ...setup,
        'GRANT USAGE ON SCHEMA live, staging TO reader; GRANT SELECT ON ALL TABLES IN SCHEMA live, staging TO reader',
      ]);

    /** Holds back the server's replies from the first rows on, while `work` runs. Gives the call's outcome. */
    async function meanwhile(call, work) {
      let resolve;
      const stalled = new Promise((settle) => (resolve = settle));
      proxy.cutWhen = (chunk) => {
        if (!chunk.includes('x'.repeat(100))) return;
        proxy.cutWhen = undefined;
        proxy.stall();
        resolve();
      };
      const before = rangeCount();
      const outcome = call();
      await Promise.race([stalled, outcome]);
      await work(outcome).finally(() => proxy.resume());
      assert.ok(rangeCount() > before, 'the export was not split');
      return outcome;
    }
    const failure = (rowtap, query) => rowtap.error('run_sql', { query, output_path: 'failed.parquet' });

    for (const [name, { setup, query = 'SELECT * FROM live.t', change, error }] of Object.entries(changes))
      await t.test(name, async () => {
        await create(setup);
        const expected = await contents(single.export(query, 'csv'));
        const outcome = await meanwhile(
          () => (error ? failure(several, query) : contents(several.export(query, 'csv'))),
          () => server.admin(change),
        );
        if (error) assert.match(outcome, error);
        else assert.ok(outcome.equals(expected));
      });

    for (const [name, { setup, query = 'TABLE t' }] of Object.entries(unsplit))
      await t.test(`${name} is not split`, async () => {
        await create(setup);
        const before = rangeCount();
        assert.equal((await several.export(query, 'csv')).rows, 1500);
        assert.equal(rangeCount(), before);
      });

    async function checkWaits(rowtap, { setup, query, change }) {
      await create(setup);
      const expected = await contents(single.export(query, 'csv'));
      const writer = new pg.Client(server.url);
      await writer.connect();
      let changed;
      const outcome = await meanwhile(
        () => contents(rowtap.export(query, 'csv')),
        () => {
          changed = writer.query(change).finally(() => writer.end());
          return waitFor(
            'the wait',
            async () => (await server.admin('SELECT 1 FROM pg_locks WHERE NOT granted')).length,
          );
        },
      );
      await changed;
      assert.ok(outcome.equals(expected));
    }

    for (const [name, change] of Object.entries(waiting))
      await t.test(`${name} waits for the export, and does not hold it up`, () => checkWaits(several, change));

    await t.test('a reader that comes after a REINDEX does not wait for it with a range', async () => {
      const rowtap = await start(2, await waitingForReaders({ port: proxy.port, url: reader() }, 150));
      const setup = ['CREATE INDEX ON live.t (n)'];
      await checkWaits(rowtap, { setup, query: 'TABLE t', change: 'REINDEX TABLE live.t' });
    });

    await t.test(
      "a further reader that is cut off fails the export, and the first one's transaction ends",
      async () => {
        await create();
        const rowtap = await start(2, await waitingForReaders({ port: proxy.port, url: reader() }));
        proxy.cutWhen = (chunk) => (chunk.includes('cut odd') ? 100 : undefined);
        const query = "SELECT CASE WHEN n BETWEEN 600 AND 700 THEN 'cut ' || v END, pad FROM t";
        assert.match(await failure(rowtap, query).finally(() => (proxy.cutWhen = undefined)), /connection was lost/);
        await transactionsEnd(server);
        assert.equal((await rowtap.export(query, 'csv')).rows, 1500);
      },
    );

    for (const [name, { setup, query, change }] of Object.entries(early))
      await t.test(`${name} just before the snapshot`, async () => {
        await create(setup);
        let isChanged = false;
        holdUntil = (chunk) => {
          if (!chunk.includes("current_setting('rowtap.limit')")) return;
          holdUntil = undefined;
          const hasEnded = async () => /LIMIT nullif[^]*ROLLBACK/.test(log().slice(before));
          return waitFor('the first round trip', hasEnded)
            .then(() => server.admin(change))
            .then(() => (isChanged = true));
        };
        const before = log().length;
        const outcome = await contents(several.export(query, 'csv'));
        assert.ok(isChanged && log().includes('REPEATABLE READ', before));
        assert.ok(outcome.equals(await contents(single.export(query, 'csv'))));
      });

    await t.test("the login's time limits apply as to one statement", async () => {
      await create();
      const limited = await start(2, reader({ options: '-cstatement_timeout=1500' }));
      const outcome = await meanwhile(
        () => failure(limited, 'TABLE t'),
        (outcome) => Promise.race([outcome, sleep(30_000, null, { ref: false })]),
      );
      assert.match(outcome, /statement_timeout of 1500 ms/);
      const restless = await start(2, reader({ options: '-cidle_in_transaction_session_timeout=1500' }));
      assert.equal(
        (
          await meanwhile(
            () => restless.export('TABLE t', 'csv'),
            () => sleep(2000),
          )
        ).rows,
        1500,
      );
    });
  });
