// A source's connections are shared fairly among calls, exports, callers and the server's other clients.
import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { test } from 'node:test';
import {
  changeUrl,
  measureDistance,
  sanitizer,
  selectEngines,
  startEngine,
  startRaw,
  waitFor,
} from '../harness/index.mjs';
import { caller, configFile, ENDLESS, series, startHttp } from '../harness/serving.mjs';

setMaxListeners(100); // one signal aborts many requests
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

if ((await selectEngines('postgres')).length)
  test('postgres', { concurrency: 2 }, async (t) => {
    const server = await startEngine('postgres');
    const { slow } = server.engine.conformance;
    await server.admin([
      "CREATE TABLE big AS SELECT n, repeat('x', 400) AS t FROM generate_series(1, 100000) n",
      'ANALYZE big',
      'ALTER ROLE ALL SET max_parallel_workers_per_gather = 0',
      'GRANT SELECT ON big TO PUBLIC',
    ]);
    let roles = 0;
    /** A new role, so that each test counts only its own sessions. */
    async function login(limit = -1) {
      const username = `role_${++roles}`;
      await server.admin(`CREATE ROLE ${username} LOGIN PASSWORD 'unseen' CONNECTION LIMIT ${limit}`);
      const sessions = async (condition = 'true') =>
        (await server.admin(`SELECT 1 FROM pg_stat_activity WHERE usename = '${username}' AND ${condition}`)).length;
      const running = (marker) => sessions(`state = 'active' AND query LIKE '%${marker}%'`);
      return { url: changeUrl(server.url, { username, password: 'unseen' }), sessions, running };
    }
    const background = (rowtap, query, name) =>
      rowtap.tool('run_sql', { query, output_path: `${name}.csv`, background: true });
    const slowScan = (steps) =>
      `SELECT * FROM big WHERE ${times(steps, (n) => `t NOT LIKE '%x_y${n}%'`).join(' AND ')}`;

    // This one mostly waits, so it runs beside the others.
    const idling = t.test('connections left over from a burst are closed', async (t) => {
      const role = await login();
      const rowtap = await startRaw(t, { source: role.url });
      await Promise.all(times(4, () => rowtap.select('SELECT pg_sleep(0.3)')));
      assert.ok((await role.sessions()) > 1);
      await waitFor('one connection to be left', async () => (await role.sessions()) === 1);
    });

    await t.test('split exports leave room for calls, and their extra readers make way for exports', async (t) => {
      const role = await login();
      const rowtap = await startRaw(t, { source: role.url, args: ['--max-readers=4'] });
      for (const [name, readers] of Object.entries({ a: 4, b: 6 })) {
        await background(await measureDistance(rowtap), slowScan(100), name);
        await waitFor(`${readers} readers`, async () => (await role.sessions('xact_start IS NOT NULL')) === readers);
      }
      await background(rowtap, slow('third'), 'c');
      assert.deepEqual((await rowtap.select('SELECT 1')).rows, [[1]]);
      await waitFor('the third export', () => role.running('third'));
      assert.ok((await role.sessions('xact_start IS NOT NULL')) <= 6);
    });

    await t.test('an export whose extra readers have made way is whole', async (t) => {
      const role = await login();
      const rowtap = await startRaw(t, { source: role.url, args: ['--max-readers=3', '--max-connections=4'] });
      await measureDistance(rowtap);
      const exported = rowtap.export(slowScan(4), 'csv');
      await waitFor('three readers', async () => (await role.sessions()) === 3);
      assert.equal((await rowtap.export('SELECT 1', 'csv')).rows, 1);
      assert.equal((await exported).rows, 100000);
    });

    await t.test("one caller's exports and calls do not hold up another's", async (t) => {
      const role = await login();
      const names = ['ann', 'bob', 'cy'];
      const tokens = Object.fromEntries(names.map((name) => [name, { token: name }]));
      const rowtap = await startHttp(t, { source: role.url, args: ['--config', configFile({ tokens })], env: {} });
      const [ann, bob, cy] = names.map((name) => caller(rowtap.base, name));
      const controller = new AbortController();
      const { signal } = controller;
      const flood = Promise.allSettled([
        ...times(40, (n) => ann.call('run_sql', { query: slow('by_ann'), output_path: `${n}.csv` }, { signal })),
        ...times(40, () => ann.select(slow('by_ann'), { signal })),
      ]);
      await waitFor("ann's calls", async () => (await ann.metric('rowtap_requests_running')) === 80);
      await waitFor("ann's queries", async () => (await role.running('by_ann')) >= 5);
      assert.equal((await bob.tool('run_sql', { query: 'SELECT 1', output_path: 'a.csv' })).rows, 1);
      assert.deepEqual((await cy.tool('run_select_query', { query: 'SELECT 1' })).rows, [[1]]);
      controller.abort();
      await flood;
    });

    await t.test("calls queue under the role's limit, and idle connections then make way", async (t) => {
      const role = await login(3);
      const rowtap = await startRaw(t, { source: role.url });
      const results = await Promise.all([
        ...times(20, (n) => rowtap.select(`SELECT ${n} FROM pg_sleep(0.05)`).then(({ rows }) => rows[0][0])),
        rowtap.export('TABLE big', 'csv').then(({ rows }) => rows),
      ]);
      assert.deepEqual(results, [...times(20, Number), 100000]);
      await waitFor('the idle connections to close', async () => (await role.sessions()) === 0, 15);
    });

    await t.test("a split export that meets the role's limit leaves a connection to other programs", async (t) => {
      const role = await login(3);
      const rowtap = await startRaw(t, { source: role.url, args: ['--max-readers=4'] });
      const { job } = await background(await measureDistance(rowtap), slowScan(100), 'a');
      await waitFor('some rows', async () => (await rowtap.tool('export_status', { job })).rows > 0);
      await waitFor('a free connection', async () => (await role.sessions()) < 3);
      assert.equal((await rowtap.tool('export_status', { job })).state, 'running');
    });

    await t.test('a timeout that was spent waiting says so', async (t) => {
      const args = ['--max-connections=1', '--query-timeout=4'];
      const role = await login();
      const rowtap = await startRaw(t, { source: role.url, args });
      await background(rowtap, slow('holder'), 'a');
      await waitFor('the export', () => role.running('holder'));
      const refused = await startRaw(t, { source: (await login(0)).url, args });
      const single = await login(1);
      const limited = await startRaw(t, { source: single.url, args: args.slice(1) });
      await background(limited, slow('holder'), 'a');
      await waitFor('the export', () => single.running('holder'));
      const cases = [
        [limited, /timed out.*waiting for a free connection: other calls hold all that the server allows/],
        [rowtap, /timed out.*waiting for a free connection/],
        [refused, /timed out.*waiting for the server to have room.*too many connections/s],
      ];
      const check = async ([waiter, reason]) => {
        const text = await waiter.error('run_select_query', { query: 'SELECT 1' });
        assert.match(text, reason);
        assert.doesNotMatch(text, /Narrow/);
      };
      await Promise.all(cases.map(check));
    });
    await idling;
  });

test("one caller's queued calls do not turn another's away", async (t) => {
  const tokens = { ann: { token: 'ann' }, bob: { token: 'bob' } };
  const rowtap = await startHttp(t, { args: ['--max-connections=2', '--config', configFile({ tokens })], env: {} });
  const [ann, bob] = Object.keys(tokens).map((name) => caller(rowtap.base, name));
  const controller = new AbortController();
  const send = (query) => ann.select(query, { signal: controller.signal }).catch(() => {});
  const large = `SELECT 1 /*${' '.repeat(3_500_000)}*/`;
  times(18, () => send(ENDLESS)); // one for each of her threads
  await ann.running(18);
  assert.equal((await Promise.race(times(5, () => send(large)))).status, 503);
  assert.deepEqual((await bob.tool('run_select_query', { query: large })).rows, [[1]]);
  controller.abort();
});

// With stacks this large, the limit on memory leaves room for only so many threads.
for (const threads of [2, 3, 4, 5])
  test(
    `room for only ${threads} threads`,
    { skip: sanitizer !== '' && 'sanitizers need more address space' },
    async (t) => {
      const wrapper = ['prlimit', `--stack=${2 ** 30}`, `--data=${(threads + 0.5) * 2 ** 30}`];
      const rowtap = await startRaw(t, { source: { args: ['--demo'] }, args: ['--query-timeout=0.3'], wrapper });
      const calls = [
        ['run_select_query', { query: ENDLESS }, /timed out/],
        ['run_select_query', { query: 'SELECT 7' }, /\[\[7\]\]|timed out/],
        ['run_sql', { query: series(700_000), output_path: 'a.csv' }, /^OK/],
        ['run_sql', { query: series(100_000), output_path: 'a.parquet' }, /^OK/],
        ['run_sql', { query: 'SELECT 1', output_path: 'b.csv', background: true }, /^Started/],
      ];
      for (const [name, args, expected] of calls) {
        const { result, error } = await rowtap.request('tools/call', { name, arguments: args });
        const text = error?.message ?? result.content[0].text;
        if (!/start (no|another) thread/.test(text)) assert.match(text, expected);
        else assert.ok(threads < 3 || name === 'run_sql', text);
      }
    },
  );
