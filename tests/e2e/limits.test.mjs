// Past a limit comes a refusal that names it. Below the limits, memory does not grow with the job.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  arrowTable,
  assertExportsFail,
  assertFields,
  assertSeries,
  duckdb,
  loadEngine,
  readCsv,
  sanitizer,
  selectEngines,
  startEngine,
  startRaw,
  startRowtap,
  usage,
  useEngine,
  waitFor,
} from '../harness/index.mjs';

const MIB = 1 << 20;
const MEMORY = 'sqlite://:memory:';
const { series, wide, slow } = (await loadEngine('sqlite')).conformance;
const scaled = (size) => (sanitizer ? size / 20 : size);

// Sanitizers reserve far more address space than any cap would allow.
const args = ['--max-reply-tokens', '0'];
const capped = {
  source: MEMORY,
  args,
  wrapper: ['prlimit', '--cpu=60', ...(sanitizer ? [] : [`--data=${2048 * MIB}`])],
};

function assertPeak(rowtap, mebibytes) {
  const { peak } = usage(rowtap.pid);
  if (!sanitizer) assert.ok(peak <= mebibytes, `memory peaked at ${peak.toFixed(0)} MiB, above ${mebibytes}`);
}

test('a request or a SQL file over 4 MiB', async (t) => {
  const rowtap = await startRaw(t, capped);
  const padded = (size) => `SELECT 1 /*${' '.repeat(size)}*/`;
  for (const size of [4 * MIB, 100 * MIB]) {
    rowtap.send({
      id: 1,
      method: 'tools/call',
      params: { name: 'run_select_query', arguments: { query: padded(size) } },
    });
    assert.match((await rowtap.next()).error.message, /4 MiB/);
    fs.writeFileSync(path.join(rowtap.dir, 'large.sql'), padded(size));
    assert.match(await rowtap.error('run_sql', { sql_file: 'large.sql', output_path: 'a.csv' }), /4 MiB/);
  }
  assertPeak(rowtap, 64);
  assertFields(await rowtap.select(padded(4 * MIB - 1000)), { rows: [[1]] });
});

test('JSON nested deeper than 64', async (t) => {
  const rowtap = await startRaw(t, capped);
  const ping = (depth) =>
    `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"x":${'['.repeat(depth - 2)}${']'.repeat(depth - 2)}}}`;
  for (const depth of [65, 1_000_000]) {
    rowtap.send(ping(depth));
    assert.match((await rowtap.next()).error.message, /64/);
  }
  rowtap.send(ping(64));
  assert.deepEqual((await rowtap.next()).result, {});
});

for (const { name } of await selectEngines('clickhouse'))
  test("a column's type nested deeper than 64", async (t) => {
    const rowtap = await startRowtap(t, { ...capped, source: await useEngine(name) });
    const nested = (depth) => `${'['.repeat(depth)}1${']'.repeat(depth)}`;
    assert.match(await rowtap.error('run_select_query', { query: `SELECT ${nested(70)} AS v` }), /\b64\b/);
    await assertExportsFail(rowtap, `SELECT ${nested(70)} AS v`, /\b64\b/);
    assert.deepEqual((await rowtap.select(`SELECT ${nested(60)} AS v`)).rows, [[JSON.parse(nested(60))]]);
  });

test('a reply over 8 MiB is cut to fit', async (t) => {
  const rowtap = await startRaw(t, capped);
  // Quotes and control characters grow when escaped, and again inside the text block.
  for (const character of ['x', '"', '\x01']) {
    const query = `SELECT printf('%.50000c', char(${character.charCodeAt(0)})) FROM (${series(1000)})`;
    const response = await rowtap.request('tools/call', { name: 'run_select_query', arguments: { query } });
    const size = JSON.stringify(response).length;
    assert.ok(size > 6 * MIB && size <= 8 * MIB, `${size} bytes`);
    const result = response.result.structuredContent;
    assertFields(result, { truncated: true, hint: /run_sql/, row_count: result.rows.length });
    assert.ok(result.rows.every(([cell]) => cell === character.repeat(50_000)));
  }
  assertFields(await rowtap.select(wide(10_000_000)), {
    rows: [[{ shortened_from_bytes: 10_000_000, start: 'x'.repeat(40) }]],
    truncated: true,
    hint: /8 MiB.*`w`.*run_sql/,
  });
});

test('a cell over 256 MiB', async (t) => {
  const rowtap = await startRowtap(t, capped);
  await assertExportsFail(rowtap, `SELECT zeroblob(${256 * MIB + 1})`, /256 MiB/);
  const length = scaled(100_000_000);
  const { path: file } = await rowtap.export(wide(length), 'parquet');
  assert.deepEqual((await duckdb('SELECT strlen(w) FROM read_parquet(?)', file)).rows, [[length]]);
});

for (const limit of ['--as', '--data'])
  test(
    `values too large for prlimit ${limit} fail their call alone`,
    { skip: sanitizer !== '' && 'sanitizers need more' },
    async (t) => {
      const rowtap = await startRaw(t, { source: MEMORY, wrapper: ['prlimit', `${limit}=${600 * MIB}`] });
      const huge = 'SELECT zeroblob(200000000), zeroblob(200000000)';
      assert.match(await rowtap.error('run_select_query', { query: huge }), /memory/);
      assertFields(await rowtap.select('SELECT zeroblob(200000000)'), { rows: [], truncated: true, hint: /32 MiB/ });
      await assertExportsFail(rowtap, huge, /memory/);
      // Escapes make this one six times as large in JSON. Each export may find room for it or not.
      const query = "SELECT printf('%.15000000c', char(1)) FROM (VALUES (1), (2))";
      const exports = ['jsonl', 'csv', 'parquet', 'jsonl.gz'].map((extension) =>
        rowtap.call('run_sql', { query, output_path: `b.${extension}` }),
      );
      for (const { content } of await Promise.all(exports)) assert.match(content[0].text, /^OK$|memory/);
      assert.equal((await rowtap.export('SELECT zeroblob(20000000)', 'csv')).rows, 1);
    },
  );

test('under prlimit --as', { skip: sanitizer !== '' && 'sanitizers need more' }, async (t) => {
  const rowtap = await startRaw(t, { source: MEMORY, args, wrapper: ['prlimit', `--as=${300 * MIB}`] });

  await t.test('many large replies and exports at once fail only themselves', async () => {
    const calls = Array.from({ length: 16 }, (_, i) => [
      rowtap.call('run_select_query', { query: wide(3_500_000) }),
      rowtap.call('run_sql', { query: wide(10_000_000), output_path: `${i}.${i % 2 ? 'csv' : 'parquet'}` }),
    ]);
    for (const { isError, content } of await Promise.all(calls.flat()))
      if (isError) assert.match(content[0].text, /memory/);
    assert.equal((await rowtap.select(wide(3_500_000))).row_count, 1);
  });

  await t.test('background exports that have ended leave room for more', async () => {
    for (let i = 0; i < 100; i++) {
      const { job } = await rowtap.tool('run_sql', { query: 'SELECT nope', output_path: 'a.csv', background: true });
      assertFields(await rowtap.tool('export_status', { job, wait: 50 }), { message: /no such column/ });
    }
  });
});

test('an export over --max-export-size', async (t) => {
  const rowtap = await startRowtap(t, { ...capped, args: ['--max-export-size', `${MIB}`] });
  await assertExportsFail(rowtap, series(1e12), /--max-export-size/);
  await assertSeries((await rowtap.export(series(1000), 'csv')).path, 1000);
});

for (const { name } of await selectEngines('postgres'))
  test('calls past --max-connections wait their turn', async (t) => {
    const rowtap = await startRowtap(t, { source: await useEngine(name), args: ['--max-connections', '2'] });
    const results = await Promise.all(
      Array.from({ length: 12 }, () => rowtap.select('SELECT pg_backend_pid(), pg_sleep(0.1)')),
    );
    assert.equal(new Set(results.map(({ rows }) => rows[0][0])).size, 2);
  });

test('the queue of waiting calls is bounded', async (t) => {
  const rowtap = await startRaw(t, { ...capped, args: ['--max-connections', '1'] });
  const params = { name: 'run_select_query', arguments: { query: slow('n') } };
  for (let id = 0; id < 5000; id++) rowtap.send({ id, method: 'tools/call', params });
  const { error, result } = await rowtap.next();
  assert.match(error?.message ?? result.content[0].text, /too many|busy|queue|waiting/i);
  assert.deepEqual((await rowtap.request('ping')).result, {});
  assertPeak(rowtap, 64);
});

// ClickHouse makes rows fastest, so it has the full size; the others still exceed what 64 MiB could hold.
const ROWS = { clickhouse: 20_000_000, postgres: 5_000_000, sqlite: 5_000_000, mariadb: 5_000_000 };

for (const { name, conformance: cases } of await selectEngines(...Object.keys(ROWS))) {
  test(`${name}: ${scaled(ROWS[name])} rows in flat memory`, async (t) => {
    const rowtap = await startRowtap(t, { source: await useEngine(name) });
    for (const extension of ['csv', 'parquet']) {
      const { path: file } = await rowtap.export(cases.series(scaled(ROWS[name])), extension);
      await assertSeries(file, scaled(ROWS[name]));
      fs.rmSync(file);
    }
    assertPeak(rowtap, 64);
  });

  test(`${name}: 50 kB cells in flat memory`, async (t) => {
    const rowtap = await startRowtap(t, { source: await useEngine(name) });
    const count = scaled(4000);
    const cell = name === 'sqlite' ? 'w || n' : 'concat(w, n)';
    const query = `SELECT n, ${cell} AS w FROM (${cases.series(count)}) s, (${cases.wide(50_000)}) c`;
    for (const extension of ['csv', 'parquet']) {
      const { path: file } = await rowtap.export(query, extension);
      const { rows } = await duckdb(`SELECT count(DISTINCT n) FROM '${file}' WHERE w = repeat('x', 50000) || n`);
      assert.deepEqual(rows, [[count]]);
      fs.rmSync(file);
    }
    assertPeak(rowtap, 64);
  });
}

for (const { name, conformance: cases } of await selectEngines('sqlite', 'clickhouse'))
  test(`${name}: 2,000 columns`, async (t) => {
    const rowtap = await startRowtap(t, { source: await useEngine(name) });
    const offsets = Array.from({ length: 2000 }, (_, i) => i);
    const query = (count) => `SELECT ${offsets.map((i) => `n + ${i} AS c${i}`)} FROM (${cases.series(count)}) s`;
    const row = (n) => offsets.map((i) => n + i);
    assert.deepEqual((await rowtap.select(query(2))).rows, [row(1), row(2)]);
    assert.deepEqual(readCsv((await rowtap.export(query(2), 'csv')).path).rows[1], row(2).map(String));
    const count = scaled(5000);
    await rowtap.export(query(count), 'csv');
    const { path: file } = await rowtap.export(query(count), 'parquet');
    assert.equal((await arrowTable(file)).numRows, count);
    assert.deepEqual((await duckdb('SELECT max(COLUMNS(*)) FROM read_parquet(?)', file)).rows, [row(count)]);
    assertPeak(rowtap, 128);
  });

for (const { name } of await selectEngines('sqlite', 'postgres'))
  test(`${name}: a catalog of 5,000 tables`, async (t) => {
    const server = await startEngine(name);
    const names = Array.from({ length: 5000 }, (_, i) => `t${String(i).padStart(4, '0')}`);
    for (let i = 0; i < names.length; i += 1000)
      await server.admin(
        `BEGIN; ${names
          .slice(i, i + 1000)
          .map((table) => `CREATE TABLE ${table} (id int, of_${table} int);`)
          .join('')} COMMIT`,
      );
    const rowtap = await startRowtap(t, { source: server });
    const listed = [];
    for (let cursor, page = 1; page <= 5; page++) {
      const { result, truncated = false, next_cursor } = await rowtap.tool('list_tables', { cursor });
      assert.deepEqual([result.length, truncated, Boolean(next_cursor)], [1000, page < 5, page < 5]);
      listed.push(...result.map((table) => table.name));
      cursor = next_cursor;
    }
    assert.deepEqual(listed, names);
    assert.match(await rowtap.tool('search_schema', { words: 't4321' }), /of_t4321/);
    assertPeak(rowtap, 64);
  });

test(`${scaled(50_000)} calls leave memory and descriptors flat`, async (t) => {
  const server = await startEngine('sqlite');
  await server.admin(server.engine.conformance.setup);
  const rowtap = await startRaw(t, { source: server, args: ['--max-connections', '2'] });
  const mixed = [
    () => rowtap.select('SELECT a FROM guarded', { max_rows: 2 }),
    () => rowtap.select('SELECT :a', { params: { a: 'text' } }),
    () => rowtap.error('run_select_query', { query: 'SELECT nope FROM guarded' }),
    () => rowtap.error('run_select_query', { query: 'DROP TABLE guarded' }),
    () => rowtap.tool('describe_table', { table: 'orders' }),
  ];
  async function make(calls) {
    for (let done = 0; done < calls; done += 10) {
      await Promise.all([...mixed, ...mixed].map((call) => call()));
      if (done % 1000 === 0)
        await Promise.all(['csv', 'parquet'].map((extension) => rowtap.export('SELECT 1', extension)));
    }
    return usage(rowtap.pid);
  }
  const before = await make(scaled(10_000));
  const after = await make(scaled(40_000));
  await waitFor('descriptors to be closed', () => usage(rowtap.pid).descriptors <= before.descriptors, 15);
  if (!sanitizer) assert.ok(after.resident < before.resident + 2, `${before.resident} MiB grew to ${after.resident}`);
});
