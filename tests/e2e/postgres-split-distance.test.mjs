// What a split read of PostgreSQL costs in round trips, and how distance moves the choice.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import {
  changeUrl,
  measureDistance,
  selectEngines,
  slowLink,
  startEngine,
  startRaw,
  tcpProxy,
  waitFor,
} from '../harness/index.mjs';
import { rangeReaders, SYNC, transactionsEnd } from '../harness/splits.mjs';

const table = (name, rows) =>
  `CREATE UNLOGGED TABLE ${name} AS SELECT n, repeat('x', 1000) pad FROM generate_series(1, ${rows}) n; ANALYZE ${name}`;

if ((await selectEngines('postgres')).length)
  test('postgres', async (t) => {
    const server = await startEngine('postgres');
    await server.admin([
      table('tiny', 10),
      table('mb12', 10000),
      table('mb60', 50000),
      'CREATE INDEX ON mb60 (n)',
      'CREATE VIEW total AS SELECT sum(n) FROM mb60',
      'ALTER ROLE postgres SET max_parallel_workers_per_gather = 0',
    ]);

    /** A warm rowtap at that distance, and the requests that it sends from now on. */
    async function start(milliseconds, holdUntil) {
      let sent = '';
      const link = await slowLink(server.port, { milliseconds, window: Infinity });
      const proxy = await tcpProxy(link.port, { onSend: (chunk) => (sent += chunk.toString('latin1')), holdUntil });
      const source = changeUrl(server.url, { port: proxy.port }, { sslmode: 'disable' });
      const rowtap = await startRaw(t, { source, args: ['--max-readers=3'] });
      await measureDistance(rowtap, milliseconds + 8);
      sent = '';
      return { rowtap, proxy, requests: () => sent.split(SYNC).slice(0, -1), forget: () => (sent = '') };
    }
    const isRange = (request) => request.includes('ctid >=');

    await t.test('a query that is not split takes one round trip', async () => {
      const { rowtap, proxy, requests, forget } = await start(20);
      const queries = { 'TABLE tiny': 10, 'TABLE mb12': 10000, 'SELECT * FROM mb60 WHERE n = 7': 1, 'TABLE total': 1 };
      for (const [query, rows] of Object.entries(queries)) {
        forget();
        assert.equal((await rowtap.export(query, 'csv')).rows, rows);
        assert.equal(requests().length, 1, query);
      }
      assert.equal(proxy.connections, 1);
    });

    await t.test('what is too small to split from afar is split nearby', async () => {
      const { rowtap, requests } = await start(0);
      await rowtap.export('TABLE mb12', 'csv');
      assert.equal(requests().findIndex(isRange), 2);
    });

    await t.test('ranges are asked for before the first one arrives, and before others connect', async () => {
      let release;
      const released = new Promise((resolve) => (release = resolve));
      const { rowtap, proxy, requests } = await start(20, (chunk) => (isRange(chunk) ? released : undefined));
      const exported = rowtap.export('TABLE mb60', 'csv');
      await waitFor('four ranges in flight', () => requests().filter(isRange).length >= 4);
      assert.equal(proxy.connections, 1);
      release();
      const single = await startRaw(t, { source: server, args: ['--max-readers=1'] });
      const files = [await exported, await single.export('TABLE mb60', 'csv')];
      assert.ok(fs.readFileSync(files[0].path).equals(fs.readFileSync(files[1].path)));

      // The reply to its ROLLBACK was not awaited, and must not be taken for another's.
      await transactionsEnd(server);
      const results = await Promise.all([1, 2, 3].map((n) => rowtap.select(`SELECT ${n} FROM pg_sleep(0.05)`)));
      assert.deepEqual(
        results.flatMap(({ rows }) => rows),
        [[1], [2], [3]],
      );
    });

    await t.test('requests that fill the socket do not block the replies', async () => {
      const long = 'SELECT pad FROM mb12 WHERE pad <> :other';
      const socket = `postgres://postgres@${encodeURIComponent(server.dir)}:${server.port}${new URL(server.url).pathname}`;
      const source = {
        url: socket,
        env: {
          PGPASSWORD: new URL(server.url).password,
          PGOPTIONS: '-clog_statement=all -clog_parameter_max_length=0',
        },
      };
      const rowtap = await startRaw(t, { source, args: ['--max-readers=2'] }).then(measureDistance);
      assert.equal((await rowtap.export(long, 'csv', { params: { other: 'y'.repeat(600_000) } })).rows, 10000);
      assert.ok(rangeReaders(fs.readFileSync(`${server.dir}/server.log`, 'utf8')));
    });
  });
