// The source `files`: what it reads, that no value changes, and what it refuses.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import ExcelJS from 'exceljs';
import { FAULTS, FORMS, TABLE, VALUES } from '../cases/saved-files.mjs';
import { assertFields, runRowtap, scratchDir, startRowtap, unguardedBinary } from '../harness/index.mjs';
import { caller, configFile, startHttp } from '../harness/serving.mjs';

function folderOf(files) {
  const folder = scratchDir();
  for (const [name, bytes] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), bytes);
  }
  return folder;
}

/** rowtap, allowed a folder of these files. `ask` and `refusal` run SQL on `files`. */
async function startWith(t, files, { args = [], ...options } = {}) {
  const folder = folderOf(files);
  const rowtap = await startRowtap(t, { args: ['--demo', '--allow-dir', folder, ...args], ...options });
  return Object.assign(rowtap, {
    folder,
    ask: (query, more) => rowtap.select(query, { source: 'files', ...more }),
    refusal: (query) => rowtap.error('run_select_query', { source: 'files', query }),
  });
}

const tableOf = ({ columns, types, rows }) => ({ columns, types, rows });
const namesOf = async (rowtap, source) => (await rowtap.tool('list_tables', { source })).result.map(({ name }) => name);

test('a file gives the same table, however it was saved', async (t) => {
  const book = new ExcelJS.Workbook();
  const rows = TABLE.rows.map(([id, zip, name, price, day]) => [id, zip, name, Number(price), new Date(day)]);
  book.addWorksheet('Plain').addRows([TABLE.columns, ...rows]);
  const dressed = book.addWorksheet('With a title');
  dressed.addRows([['Prices'], [], ...[TABLE.columns, rows[0], [], rows[1]].map((row) => [null, ...row])]);
  Object.assign(dressed.getCell('C4'), { value: 1234, numFmt: '00000' });
  dressed.getCell('E4').value = { formula: '1234+0.5', result: 1234.5 };
  const modern = await book.xlsx.writeBuffer();
  book.properties.date1904 = true;
  const rowtap = await startWith(t, { ...FORMS, 'book.xlsx': modern, '1904.xlsx': await book.xlsx.writeBuffer() });
  const names = await namesOf(rowtap, 'files');
  assert.equal(names.length, Object.keys(FORMS).length + 4);
  for (const name of names)
    await t.test(name, async () => assert.deepEqual(tableOf(await rowtap.ask(`FROM '${name}'`)), TABLE));
  assert.match((await rowtap.ask("FROM 'book.xlsx'")).notes[0], /`Plain` was read.*With a title/);
  assert.deepEqual((await rowtap.ask("FROM read_xlsx('book.xlsx', sheet = 'with a title')")).rows, TABLE.rows);
});

test('each name in a list keeps its own sheet', async (t) => {
  const book = new ExcelJS.Workbook();
  for (const name of ['a', 'b', 'c']) book.addWorksheet(name).addRows([['sheet'], [name]]);
  const rowtap = await startWith(t, { 'book.xlsx': await book.xlsx.writeBuffer() });
  const { rows } = await rowtap.ask("FROM read_xlsx(['book.xlsx#b', 'book.xlsx', 'book.xlsx#c'])");
  assert.deepEqual(rows.flat(), ['b', 'a', 'c']);
});

test('a file of very many columns is read, with a few notes', async (t) => {
  const line = (cell) => `${Array.from({ length: 400 }, (_, i) => cell(i))}\n`;
  const text = line((i) => `c${i}`) + line(() => '1/2/2020').repeat(2500);
  const rowtap = await startWith(t, { 'wide.csv': text }, { args: ['--files-memory', '32MiB'] });
  assert.deepEqual((await rowtap.ask("SELECT count(c399) FROM 'wide.csv'")).rows, [[2500]]);
  const { notes } = await rowtap.ask("SELECT * FROM 'wide.csv' LIMIT 1");
  assert.equal(notes.length, 11);
  assert.match(notes[10], /\(390\)/);
});

test('no value is changed to fit a type, and what is ambiguous says why', async (t) => {
  const late = `v\n${'1\n'.repeat(100_000)}3.75\n`;
  const files = Object.fromEntries([...VALUES, ...FAULTS]);
  const rowtap = await startWith(t, { ...files, 'late.csv': late, 'wide.csv': `k,v\n1,${'x'.repeat(5e6)}\n` });
  assert.deepEqual((await rowtap.ask("SELECT sum(v) FROM read_csv_auto('late.csv')")).rows, [['100003.75']]);
  assert.deepEqual((await rowtap.ask("SELECT length(v) FROM 'wide.csv'")).rows, [[5e6]]);
  for (const [name, , type, values, note] of VALUES)
    await t.test(name, async () => {
      const result = await rowtap.ask(`SELECT v FROM '${name}'`);
      assert.deepEqual(result.rows.flat(), values);
      assertFields({ type: result.types[0], note: result.notes?.[0] ?? '' }, { type, note: note ?? '' });
    });
  for (const [name, , message] of FAULTS)
    await t.test(name, async () => assert.match(await rowtap.refusal(`FROM '${name}'`), message));
  for (const [call, rows] of [
    ["'headless.csv', header = false", [1, 'a', 2, 'b']],
    ["'latin.csv', encoding = 'windows-1252'", [1, 'Zoë']],
    ["'marks.csv', decimal_separator = ','", ['a', 1234]],
    ["'dates.csv', dateformat = '%d/%m/%Y'", ['2024-02-01']],
    ["'null-rows.csv', keep_empty_rows = true", ['a', 1, null, null]],
    ["'ragged.csv', null_padding = true", [1, 2, 3, 4, 5, null]],
  ])
    assert.deepEqual((await rowtap.ask(`FROM read_csv(${call})`)).rows.flat(), rows);
  fs.appendFileSync(path.join(rowtap.folder, 'late.csv'), '0.001\n');
  assert.deepEqual((await rowtap.ask("SELECT sum(v) FROM 'late.csv'")).rows, [['100003.751']]);
});

const EXPORTS = [
  [
    'files',
    `FROM (VALUES
      (9007199254740993, 1.50, 0.1::DOUBLE, 'a,"b"' || chr(13) || chr(10), '1.10', true, DATE '2031-02-03',
       TIMESTAMP '2031-02-03 04:05:06.000001', TIMESTAMPTZ '2031-02-03 04:05:06+00', TIME '04:05:06.5'),
      (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
      (-1, -20.25, 1e-20, '_x0041_ é', '2', false, NULL, NULL, NULL, NULL)) t(i, n, f, s, code, b, d, ts, tz, t)`,
  ],
  [
    'files',
    `SELECT '' AS e, ' ' AS " s", 'true' AS t, '2031-02-03T04:05:06' AS iso, 0.1::FLOAT AS f, 'NaN'::DOUBLE AS nan,
       5::DECIMAL(9, 0) AS whole, (1::HUGEINT << 100) AS huge, unhex('00ff') AS bytes, [1.50, NULL] AS list,
       {a: '1.10', d: DATE '2031-02-03', f: [0.1::DOUBLE]} AS struct, MAP {'k' || n: [n]} AS map, NULL::DATE AS nothing
     FROM range(2) t(n)`,
  ],
  ['files', "FROM (VALUES ('a'), (NULL), (' ')) t(v)"],
  ['files', "FROM (VALUES ('1'), ('')) t(v)"],
  ['demo', "SELECT '1.10' AS v, 1.5 AS f, '2031-02-03T04:05' AS t, x'00' AS b UNION ALL SELECT '2', 2.25, NULL, NULL"],
];

test('what rowtap wrote reads back with the same values, in the next server too', async (t) => {
  const rowtap = await startWith(t, {});
  const later = await startRowtap(t, { source: rowtap.folder });
  const contents = ({ columns, rows, notes }) => ({ columns, rows, notes });
  for (const [i, [source, query]] of EXPORTS.entries()) {
    const expected = contents(await rowtap.select(query, { source }));
    for (const extension of ['parquet', 'csv', 'tsv.gz', 'jsonl.zst', 'xlsx'])
      await t.test(`${i}.${extension}`, async () => {
        const { path: file } = await rowtap.export(query, extension, { source });
        assert.deepEqual(contents(await later.select(`FROM '${file}'`)), expected);
      });
  }
  const readBack = async (query, reading = '*') => {
    const { path: file } = await rowtap.export(query, 'csv', { source: 'files' });
    return { file, ...(await later.select(`SELECT ${reading} FROM '${file}'`)) };
  };
  assert.deepEqual((await readBack('SELECT 1 AS id WHERE false', 'sum(id)')).rows, [[null]]);
  assert.deepEqual((await readBack("SELECT unhex('00') AS b, NULL::DATE AS d")).types, ['BLOB', 'DATE']);
  assert.match((await readBack("FROM (VALUES (''), (NULL))")).notes[0], /may have been NULL/);
  const { file } = await readBack("SELECT '1' AS v");
  fs.appendFileSync(file, '2\r\n');
  assert.deepEqual((await later.select(`FROM '${file}'`)).rows, [[1], [2]]);
});

test("a glob's Parquet files change no value of each other", async (t) => {
  const rowtap = await startWith(t, {});
  for (const values of [
    "1, [1], 1::DECIMAL(38, 0), TIMESTAMP '2031-02-03', 1.5, {f: 1}",
    "0.5::DOUBLE, [0.5::DOUBLE], 0.55, TIMESTAMPTZ '2031-02-03', 0.25, {f: 2}",
  ])
    await rowtap.export(`FROM (VALUES (${values})) t(f, list, wide, moment, n, s)`, 'parquet', { source: 'files' });
  for (const column of ['f', 'list', 'wide', 'moment'])
    assert.match(await rowtap.refusal(`SELECT ${column} FROM '*.parquet'`), RegExp(`change the column \`${column}\``));
  assert.deepEqual((await rowtap.ask("SELECT sum(n), sum(s.f) FROM '*.parquet'")).rows, [['1.75', 3]]);
});

test('globs, each way to name a file, and every tool', async (t) => {
  const rowtap = await startWith(t, {
    'sales.csv': 'city,n\nRome,1\nOslo,2\n',
    'years/1/a.csv': 'n,note\n1,x\n',
    'years/2/b.csv': 'n\n2.5\n',
    'years/.old/c.csv': 'n\n100\n',
    'named.csv': 'n,FileName\n1,x\n',
    'keys/1.jsonl': '{"id":1}',
    'keys/2.jsonl': '{"ID":2}',
    'keys/3.jsonl': '{"ID":3}',
    'keys/4.jsonl': '{"id":4}',
  });
  for (const [query, rows] of [
    ["SELECT n, note FROM 'years/**/*.csv' ORDER BY n", ['1.0', 'x', '2.5', null]],
    ["SELECT filename FROM read_csv('years/[1]/*', filename = true)", ['years/1/a.csv']],
    ["SELECT id FROM 'keys/*.jsonl' ORDER BY id", [1, 2, 3, 4]],
    ['SELECT max(sales.n) FROM sales.csv', [2]],
    [
      'WITH sales AS (FROM \'sales.csv\') FROM s: sales SELECT max(n) UNION ALL FROM"sales.csv"x SELECT 0 LIMIT 2',
      [2, 0],
    ],
    ["PIVOT 'sales.csv' ON city USING sum(n)", [2, 1]],
    ["SELECT column_type FROM (DESCRIBE 'sales.csv')", ['VARCHAR', 'BIGINT']],
  ])
    assert.deepEqual((await rowtap.ask(query)).rows.flat(), rows, query);
  for (const query of ["SUMMARIZE 'sales.csv'", "EXPLAIN ANALYZE FROM 'sales.csv'"])
    assert.ok((await rowtap.ask(query)).row_count > 0);
  const source = 'files';
  assert.match(await rowtap.refusal("FROM read_csv('named.csv', filename = true)"), /has a column `filename`/);
  assert.match(await rowtap.refusal("FROM 'sale.csv'"), /does not exist. Did you mean sales.csv/);
  assert.match(await rowtap.error('describe_table', { source, table: 'sale.csv' }), /Did you mean sales.csv/);
  assertFields((await rowtap.tool('describe_table', { source, table: 'sales.csv' })).result[1], { type: 'BIGINT' });
  assert.match(await rowtap.tool('search_schema', { source, words: 'city' }), /"sales.csv"\(city/);
  assertFields((await rowtap.tool('profile_table', { source, table: 'sales.csv' })).columns[1], { max: /^2$/ });
  assert.match(JSON.stringify(await rowtap.tool('find_value', { source, value: 'oslo' })), /sales.csv.*Oslo/);
  await rowtap.tool('plot', { source, query: "FROM 'sales.csv'", kind: 'bar', x: 'city', y: ['n'] });
  const one = await startRowtap(t, { source: path.join(rowtap.folder, 'sales.csv') });
  assert.deepEqual(await namesOf(one), ['sales.csv']);
  assert.match(await one.error('run_select_query', { query: "FROM 'years/1/a.csv'" }), /not the file of this source/);
});

test('a glob that is slow to match stops at the timeout', async (t) => {
  const names = Array.from({ length: 1000 }, (_, i) => `${'sales-'.repeat(10)}${i}.csv`);
  const rowtap = await startWith(t, Object.fromEntries(names.map((name) => [name, 'n\n1\n'])), {
    args: ['--query-timeout', '1'],
  });
  const began = Date.now();
  assert.match(await rowtap.refusal(`FROM '${'*?'.repeat(12)}[0-9]'`), /timed out/);
  assert.ok(Date.now() - began < 30_000, 'matching every name takes minutes');
});

test('a query reads nothing but data files, and writes nothing, with either layer', async (t) => {
  const secret = 'key\nsecret-value\n';
  const outside = path.join(folderOf({ 'outside.csv': secret }), 'outside.csv');
  const files = { '.env': secret, '.hidden/a.csv': secret, 'key.json': '{"key":"secret-value"}', 'a.csv': 'a\n1\n' };
  for (const bin of [undefined, unguardedBinary]) {
    const cwd = folderOf(files);
    const env = { HTTP_PROXY: 'http://user:secret-value@127.0.0.1:1' };
    const rowtap = await startWith(t, {}, { bin, cwd, env, args: ['--allow-dir', cwd, '--audit-log', 'audit.jsonl'] });
    fs.symlinkSync('.env', path.join(cwd, 'env.csv'));
    fs.symlinkSync(outside, path.join(cwd, 'link.csv'));
    const names = [
      '.env',
      '.hidden/a.csv',
      'key.json',
      'env.csv',
      'link.csv',
      'audit.jsonl',
      outside,
      '../*/outside.csv',
    ];
    for (const query of [
      ...names.map((name) => `FROM '${name}'`),
      'FROM key.json',
      "FROM read_json('key.json')",
      "FROM read_text('.env')",
      "FROM glob('*')",
      "FROM read_csv('.e' || 'nv')",
      "FROM 'http://127.0.0.1:1/a.csv'",
      `COPY (FROM 'a.csv' SELECT 2) TO '${cwd}/a.csv' (use_tmp_file false)`,
      `WITH w AS (COPY (FROM 'a.csv' SELECT 2) TO '${cwd}/a.csv' (use_tmp_file false)) SELECT 1`,
      `FROM 'a.csv'); COPY (SELECT 2) TO '${cwd}/a.csv' (use_tmp_file false); FROM (SELECT 1`,
      `EXPLAIN ANALYZE COPY (FROM 'a.csv' SELECT 2) TO '${cwd}/a.csv' (use_tmp_file false)`,
      'SET enable_external_access = true',
    ])
      assert.doesNotMatch(await rowtap.refusal(query), /secret-value/, query);
    assert.deepEqual((await rowtap.ask("SELECT current_setting('http_proxy')")).rows, [['']]);
    assert.deepEqual(await namesOf(rowtap, 'files'), ['a.csv']);
    const replacing = { source: 'files', query: "SELECT 2 FROM '*.csv'", output_path: path.join(cwd, 'a.csv') };
    assert.match(await rowtap.error('run_sql', replacing), /its own query reads/);
    assert.equal(fs.readFileSync(path.join(cwd, 'a.csv'), 'utf8'), files['a.csv']);
  }
});

test('in a folder that nobody named, only exports are tables', async (t) => {
  const HOME = folderOf({ 'rowtap-exports/kept.csv': 'a\n1\n', 'other.csv': 'a\n1\n' });
  const rowtap = await startRowtap(t, { args: ['--demo'], cwd: folderOf({ 'private.csv': 'a\n1\n' }), env: { HOME } });
  await rowtap.export('SELECT 1 AS a', 'csv');
  assert.deepEqual(await namesOf(rowtap, 'files'), ['export-1.csv', 'kept.csv']);
  assert.deepEqual((await rowtap.select("FROM '*.csv'", { source: 'files' })).rows, [[1]]);
  const query = "FROM 'private.csv'";
  assert.match(await rowtap.error('run_select_query', { source: 'files', query }), /--allow-dir/);
});

test('over HTTP a caller has only its own folder, and its own sources as inputs', async (t) => {
  const folder = folderOf({
    'top.csv': 'a\n1\n',
    'rowtap-callers/ann/a.csv': 'a\n1\n',
    'rowtap-callers/bob/b.csv': 'b\n1\n',
  });
  const tokens = { ann: { token: 'a'.repeat(32) }, bob: { token: 'b'.repeat(32), sources: ['files', 'all'] } };
  const config = configFile({ tokens, sources: { all: folder } });
  const { base } = await startHttp(t, { env: {}, args: ['--allow-dir', folder, '--config', config] });
  const bob = caller(base, tokens.bob.token);
  assert.deepEqual(await namesOf(bob, 'files'), ['b.csv']);
  assert.deepEqual(await namesOf(bob, 'all'), ['rowtap-callers/bob/b.csv', 'top.csv']);
  for (const name of ['../ann/a.csv', '../../top.csv', '../*/a.csv'])
    assert.match(await bob.error('run_select_query', { source: 'files', query: `FROM '${name}'` }), /can be read/);
  const source = 'files';
  const odd = 'd*\\..\\..\\ann\\a.csv';
  for (const output_path of ['d*/x.csv', odd]) await bob.tool('run_sql', { source, query: 'SELECT 2', output_path });
  assert.match(await bob.error('run_select_query', { source, query: `FROM '${odd}'` }), /can be read/);
  assert.match(await bob.error('describe_table', { source, table: odd }), /can be read/);
  const inputs = { d: { source: 'demo', query: 'SELECT 1' } };
  assert.match(await bob.error('run_select_query', { query: 'FROM d', inputs }), /no source `demo`/);
});

test("spilled data counts against a caller's quota, with its files", async (t) => {
  const folder = folderOf({ 'rowtap-callers/ann/large.csv': '' });
  fs.truncateSync(path.join(folder, 'rowtap-callers/ann/large.csv'), 2 ** 32 - 2 ** 20);
  const tokens = { ann: { token: 'a'.repeat(32) } };
  const args = [
    '--allow-dir',
    folder,
    '--export-quota',
    '4GiB',
    '--files-memory',
    '64MiB',
    '--config',
    configFile({ tokens }),
  ];
  const ann = caller((await startHttp(t, { args })).base, tokens.ann.token);
  const query = 'SELECT hash(range) AS h FROM range(100000000) ORDER BY h';
  assert.match(await ann.error('run_select_query', { source: 'files', query }), /temporary data and your files/);
});

test('the source can be turned off, and says when its library is missing', async () => {
  const args = ['query', '--demo', '-s', 'files', 'SELECT 1'];
  assert.match((await runRowtap({ args: [...args, '--no-files'] })).stderr, /no source `files`/);
  const env = { ROWTAP_DUCKDB_LIBRARY: 'absent' };
  assert.match((await runRowtap({ args, env })).stderr, /needs DuckDB's library/);
  assertFields(await runRowtap({ args: ['check', '--demo'], env }), { code: 0, stdout: /warning.*DuckDB's library/ });
});
