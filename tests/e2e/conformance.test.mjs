// One suite for every driver. Each engine's file supplies the SQL and the expected values.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { test } from 'node:test';
import {
  assertExportsFail,
  assertFields,
  assertSeries,
  certificates,
  changeUrl,
  earlierFile,
  readCsv,
  readParquet,
  readText,
  sanitizer,
  selectEngines,
  sleep,
  startRowtap,
  tcpProxy,
  useEngine,
  viaPort,
  waitFor,
} from '../harness/index.mjs';

const GUARDED = 'SELECT a FROM guarded ORDER BY a';
const WRITES = [
  'INSERT INTO guarded VALUES (9)',
  'UPDATE guarded SET a = 0 WHERE a > 0',
  'DELETE FROM guarded WHERE a > 0',
  'DROP TABLE guarded',
];
// rowtap's own words. An engine's error would not do: a stand-in fails all SQL that it does not know.
const REFUSED =
  /Access is read-only: .* is refused because|The SQL is refused because it has several statements|only SELECT is run/;

// Some engines give even small integers as decimals, or names in upper case.
const numbers = (rows) => rows.map(([value]) => Number(value));
const lowerCase = (names) => names.map((name) => name.toLowerCase());
const csvText = ({ csv, json }) => csv ?? (typeof json === 'string' || json === null ? json : JSON.stringify(json));
const parquetValue = (value) => ('parquet' in value ? value.parquet : value.json);
const assertGuarded = async (rowtap) => assert.deepEqual(numbers((await rowtap.select(GUARDED)).rows), [1, 2, 3]);

async function values(t, { rowtap, cases, server }) {
  const from = cases.from ? ` FROM ${cases.from}` : '';
  for (const value of cases.values)
    await t.test(value.column ?? value.query ?? value.sql, async () => {
      const query = value.query ?? `SELECT ${value.sql} AS v${from}`;
      assert.deepEqual((await rowtap.select(query)).rows, [[value.json]]);
      assert.deepEqual(readCsv((await rowtap.export(query, 'csv')).path).rows, [[csvText(value) ?? '']]);
      const parquet = await readParquet((await rowtap.export(query, 'parquet')).path);
      assert.deepEqual(parquet.rows, [[parquetValue(value)]]);
      if (value.type) assert.deepEqual(parquet.types, [value.type]);
    });
  if (server.engine.standIn) return;
  await t.test('all in one row, where CSV tells NULL from the empty string', async () => {
    const row = cases.values.filter((value) => !value.query);
    const query = `SELECT ${row.map(({ sql }, i) => `${sql} AS v${i}`).join(', ')}${from}`;
    assert.deepEqual((await rowtap.select(query)).rows, [row.map(({ json }) => json)]);
    assert.deepEqual(readCsv((await rowtap.export(query, 'csv')).path).rows, [row.map(csvText)]);
    assert.deepEqual((await readParquet((await rowtap.export(query, 'parquet')).path)).rows, [row.map(parquetValue)]);
  });
}

async function noRows(t, { rowtap }) {
  const query = 'SELECT a FROM guarded WHERE a < 0';
  assertFields(await rowtap.select(query), { columns: /^a$/i, rows: [], row_count: 0, truncated: false });
  assert.equal(readText((await rowtap.export(query, 'csv')).path), '');
  assertFields(await readParquet((await rowtap.export(query, 'parquet')).path), { columns: /^a$/i, rows: [] });
}

async function wideCells(t, { rowtap, cases }) {
  for (const length of [50_000, 1_000_000]) {
    const query = cases.wide(length);
    const csv = readCsv((await rowtap.export(query, 'csv')).path);
    const parquet = await readParquet((await rowtap.export(query, 'parquet')).path);
    for (const { rows } of [await rowtap.select(query), csv, parquet]) {
      assert.deepEqual(
        rows.flat().map((cell) => cell.length),
        [length],
      );
      assert.match(rows[0][0], /^x*$/);
    }
  }
}

async function caps(t, { rowtap, cases }) {
  // [rows that exist, max_rows, rows returned]
  for (const [count, max_rows, row_count] of [
    [5, 5, 5],
    [6, 5, 5],
    [2, 1, 1],
    [1000, null, 1000],
    [1001, null, 1000],
    [10_001, 50_000, 10_000],
  ]) {
    const result = await rowtap.select(cases.series(count), { max_rows });
    assertFields(result, { row_count, truncated: count > row_count });
    assert.equal(new Set(numbers(result.rows)).size, row_count);
    assert.equal(Boolean(result.hint), result.truncated);
  }
}

async function manyRows(t, { rowtap, cases }) {
  const count = 120_001;
  for (const extension of ['csv', 'parquet']) {
    const { path, rows } = await rowtap.export(cases.series(count), extension);
    assert.equal(rows, count);
    await assertSeries(path, count);
  }
}

async function failures(t, { rowtap, cases }) {
  assert.match(await rowtap.error('run_select_query', { query: cases.badSql.sql }), cases.badSql.message);
  for (const { sql, message } of [cases.badSql, cases.failsLate]) await assertExportsFail(rowtap, sql, message);
  await assertGuarded(rowtap);
}

async function writes(t, { rowtap, cases }) {
  for (const query of [...WRITES, ...(cases.writes ?? []), `${GUARDED}; ${WRITES[0]}`]) {
    assert.match(await rowtap.error('run_select_query', { query }), REFUSED, query);
    await assertExportsFail(rowtap, query, REFUSED);
  }
  await assertGuarded(rowtap);
}

async function catalog(t, { rowtap, cases, server }) {
  const { database } = server;
  assert.ok((await rowtap.tool('list_databases', {})).result.includes(database));
  for (const args of [{}, { database }]) {
    const { result } = await rowtap.tool('list_tables', args);
    for (const table of result) assert.ok(table.engine && (table.total_rows === null || table.total_rows >= 0));
    for (const table of cases.tables)
      assertFields(
        result.find(({ name }) => name === table.name),
        table,
      );
  }
  for (const [table, columns] of Object.entries(cases.columns))
    for (const args of [{ table }, { table, database }, { table: `${database}.${table}` }]) {
      const { result } = await rowtap.tool('describe_table', args);
      assert.equal(result.length, columns.length);
      columns.forEach((column, i) => assertFields(result[i], { type: /./, ...column }));
    }
  for (const table of ['missing', "guarded' OR '1' = '1"])
    assert.match(await rowtap.error('describe_table', { table }), /does not exist/);
}

async function search(t, { rowtap }) {
  assert.match(await rowtap.tool('search_schema', { words: 'order' }), /orders[^]*customer_id/i);
  assert.match(await rowtap.tool('search_schema', {}), /customers/i);
}

async function profile(t, { rowtap }) {
  const { columns } = await rowtap.tool('profile_table', { table: 'guarded' });
  assert.deepEqual(lowerCase(columns.map(({ name }) => name)), ['a']);
  assertFields(columns[0], { nulls: 0, distinct: 3, min: /^1$/, max: /^3$/ });
}

async function params(t, { rowtap }) {
  const query = 'SELECT a FROM guarded WHERE a = :a';
  assert.deepEqual(numbers((await rowtap.select(query, { params: { a: 2 } })).rows), [2]);
  assert.deepEqual(readCsv((await rowtap.export(query, 'csv', { params: { a: 3 } })).path).rows, [['3']]);
  for (const [text, row_count] of [
    ['x', 1],
    ["x' OR 'x' = 'x", 0],
    ["\\' OR 1 = 1 -- ", 0],
  ])
    assertFields(await rowtap.select("SELECT a FROM guarded WHERE a = 1 AND :text = 'x'", { params: { text } }), {
      row_count,
    });
}

const newMarker = () => `marker_${randomBytes(4).toString('hex')}`;
const isRunning = async (server, text) => (await server.running()).some((sql) => sql.includes(text));
// MySQL's SLEEP finds out by itself after five seconds that its client has gone.
const stopSeconds = ({ external, engine }) => (engine.dialect === 'mysql' && !external && !sanitizer ? 4 : 30);
const untilStopped = (server, text) =>
  waitFor('the query to leave the server', async () => !(await isRunning(server, text)), stopSeconds(server));

/** With one connection allowed, the next call can only succeed if the stopped one has let go of it. */
async function timeout(t, { cases, server }) {
  const rowtap = await startRowtap(t, { source: server, args: ['--query-timeout', '1', '--max-connections', '1'] });
  const marker = newMarker();
  assert.match(await rowtap.error('run_select_query', { query: cases.slow(marker) }), /--query-timeout/);
  if (!cases.lacks?.running) await untilStopped(server, marker);
  // A busy machine may need more than the one second for a good query too.
  await waitFor('the next call', async () => (await assertGuarded(rowtap), true));
}

async function stopping(t, { rowtap: shared, cases, server }) {
  const ways = {
    'a cancelled query': ['run_select_query', (rowtap, controller) => controller.abort()],
    'a cancelled export': ['run_sql', (rowtap, controller) => controller.abort()],
    'end of input': ['run_sql', (rowtap) => rowtap.close()],
    SIGTERM: ['run_select_query', (rowtap) => rowtap.kill('SIGTERM')],
  };
  for (const [way, [tool, stop]] of Object.entries(ways))
    await t.test(way, async (t) => {
      const rowtap = await startRowtap(t, { source: server });
      const [marker, controller, earlier] = [newMarker(), new AbortController(), earlierFile(rowtap.dir, 'csv')];
      const args = { query: cases.slow(marker), ...(tool === 'run_sql' && { output_path: earlier.path }) };
      const call = rowtap.call(tool, args, { signal: controller.signal }).catch(() => {});
      await waitFor('the query to start', () => isRunning(server, marker));
      await rowtap.client.ping();
      await stop(rowtap, controller);
      await untilStopped(server, marker);
      await call;
      if (controller.signal.aborted) await assertGuarded(rowtap);
      await rowtap.close();
      earlier.assertIntact();
    });
  await t.test('the row cap', async () => {
    const query = cases.series(987_654_321);
    assertFields(await shared.select(query, { max_rows: 3 }), { row_count: 3, truncated: true });
    // Servers may shorten or respace the text of a running query, so only its count is looked for.
    await untilStopped(server, query.match(/98765432\d/)[0]);
  });
}

async function wrongPassword(t, { server }) {
  const password = 'wr0ng-Passw0rd';
  const source = (await server.engine.withPassword?.(server, password)) ?? {
    ...server,
    url: changeUrl(server.url, { password }),
  };
  const rowtap = await startRowtap(t, { source });
  const said = [await rowtap.error('run_select_query', { query: GUARDED }), await rowtap.error('list_tables', {})];
  const denied = /password|log-?in|authenticat|access denied|credential|unauthorized|invalid_grant/i;
  for (const message of said) assert.match(message, denied);
  await assertExportsFail(rowtap, GUARDED, denied);
  assert.ok(!JSON.stringify([said, rowtap.tools, rowtap.stderr]).includes(password));
}

async function tls(t, { server }) {
  if (server.external) return t.skip("another server's certificate is not ours to choose");
  await assertGuarded(await startRowtap(t, { source: await server.engine.secure(server, certificates().ca) }));
  const doubting = await startRowtap(t, { source: await server.engine.secure(server, certificates().wrongCa) });
  assert.match(await doubting.error('run_select_query', { query: GUARDED }), /certificate|TLS|SSL/i);
}

async function reconnection(t, { server }) {
  const address = server.port ? { hostname: '127.0.0.1', port: server.port } : new URL(server.url);
  const proxy = await tcpProxy(address.port, { host: address.hostname });
  const rowtap = await startRowtap(t, { source: await viaPort(server, proxy.port) });
  assert.equal(proxy.connections, 0, 'it connects on first use');
  await assertGuarded(rowtap);
  const opened = proxy.connections;
  await assertGuarded(rowtap);
  assert.equal(proxy.connections, opened, 'it keeps its connections');
  proxy.cut();
  await sleep(50);
  await assertGuarded(rowtap);
  assert.ok(proxy.connections > opened);
}

// [title, check, the key under which an engine may say that it lacks this]
const CHECKS = [
  ['values', values],
  ['no rows', noRows, 'empty'],
  ['wide cells', wideCells],
  ['the row cap is exact', caps],
  ['exports hold every row', manyRows],
  ['failures, at once and mid-stream', failures],
  ['writes are refused', writes],
  ['catalog tools', catalog],
  ['search_schema', search, 'search'],
  ['profile_table', profile, 'profile'],
  ['params are bound', params, 'params'],
  ['a timeout frees the connection', timeout],
  ['the query stops on the server', stopping, 'running'],
  ['a wrong password is not shown', wrongPassword, 'password'],
  ['TLS trusts only the given CA', tls, 'tls'],
  ['a stale connection is replaced', reconnection, 'reconnection'],
];

for (const { name, conformance: cases } of await selectEngines())
  test(name, async (t) => {
    const server = await useEngine(name);
    if (cases.setup?.length) await server.admin(cases.setup);
    // The host's zone and locale must change nothing.
    const rowtap = await startRowtap(t, { source: server, env: { TZ: 'Pacific/Chatham', LC_ALL: 'de_DE.UTF-8' } });
    for (const [title, check, part] of CHECKS)
      await t.test(`${name}: ${title}`, { skip: cases.lacks?.[part] }, (t) => check(t, { rowtap, server, cases }));
  });
