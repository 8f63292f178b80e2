// Each feature on a small and a large input, through stdio, HTTP and the command line.
import assert from 'node:assert/strict';
import path from 'node:path';
import { load } from '../exports/load.mjs';
import { adbcUrl, duckdb2, duckdbWithScanners } from '../exports/runners.mjs';
import { harness, importTests, printHead, printRow, startServer } from '../harness.mjs';
import { median } from './servers.mjs';

const { startHttp } = await importTests('harness/serving.mjs');
const { writeConfig } = await importTests('harness/config.mjs');
const { startBastion } = await importTests('harness/bastion.mjs');

const [pg, my, folder] = [await startServer('postgres'), await startServer('mariadb'), harness.scratchDir()];
for (const server of [pg, my]) {
  await load(server, 'lineitem');
  await server.admin('CREATE TABLE few AS SELECT * FROM lineitem LIMIT 10');
}
for (let schema = 0; schema < 50; schema++) {
  const tables = Array.from({ length: 100 }, (_, n) => `CREATE TABLE invoice_${n} (id int, customer_${n} int)`);
  await pg.admin(`CREATE SCHEMA tenant_${schema} ${tables.join(' ')}`);
}
const sources = {
  pg: { url: pg.url },
  my: { url: my.url },
  masked: { url: pg.url, mask: ['*.l_comment'] },
  tunnelled: { url: pg.url, ssh: 'bastion' },
  adbc: { url: adbcUrl(pg.url) },
  data: { url: `files://${folder}` },
};
const { env } = await (await startBastion()).client();
const options = { source: { args: writeConfig({ sources }), env: { ...env, G_SLICE: '' } } };
const stdio = await harness.startRaw(null, { ...options, cwd: folder });
const http = await startHttp({ after() {} }, options);
for (const table of ['few', 'lineitem'])
  for (const format of ['csv', 'parquet'])
    await stdio.tool('run_sql', { query: `TABLE ${table}`, output_path: `${folder}/${table}.${format}` });

/** @type {(from: string) => string} */
const totals = (from) => `SELECT l_shipmode, sum(l_extendedprice) AS total FROM ${from} GROUP BY 1 ORDER BY 1`;
/** @type {(table: string) => string} */
const keyed = (table) => `SELECT l_orderkey, l_linenumber, l_extendedprice FROM ${table}`;
const JOIN = `SELECT count(*) FROM a FULL JOIN b USING (l_orderkey, l_linenumber)
              WHERE a.l_extendedprice IS DISTINCT FROM b.l_extendedprice`;

/** @typedef {{ tool: string, args: Record<string, unknown>, line: string[], peer?: () => Promise<{ seconds: number }> }} Job */
/** @type {(source: string, query: string) => Job} */
const select = (source, query) => ({
  tool: 'run_select_query',
  args: { source, query },
  line: ['query', '-s', source, query],
});
/** @type {(source: string, query: string) => Job} */
const save = (source, query) => ({
  tool: 'run_sql',
  args: { source, query, output_path: 'out.parquet' },
  line: ['export', '-q', '-s', source, query, '-o', 'out.parquet'],
});
const output = path.join(harness.scratchDir(), 'peer.csv');

/** Each takes a table of 10 rows or of 2M. @type {Record<string, (table: string) => Job>} */
const JOBS = {
  'Totals of a Parquet file': (table) => ({
    ...select('data', totals(`'${table}.parquet'`)),
    peer: () => duckdb2({ url: '', sql: totals(`'${folder}/${table}.parquet'`), output }),
  }),
  'Totals of a CSV file': (table) => ({
    ...select('data', totals(`'${table}.csv'`)),
    peer: () => duckdb2({ url: '', sql: totals(`'${folder}/${table}.csv'`), output }),
  }),
  'A join of PostgreSQL and MariaDB': (table) => {
    const inputs = { a: { source: 'pg', query: keyed(table) }, b: { source: 'my', query: keyed(table) } };
    const sql = `WITH a AS (${keyed(`db0.${table}`)}), b AS (${keyed(`db1.${table}`)}) ${JOIN}`;
    return {
      tool: 'run_select_query',
      args: { query: JOIN, inputs },
      line: ['query', JOIN, '--inputs', JSON.stringify(inputs)],
      peer: () => duckdbWithScanners({ url: `${pg.url} ${my.url}`, sql, output }),
    };
  },
  plot: (table) => {
    const query = `SELECT l_shipdate AS day, sum(l_quantity) AS items FROM ${table} GROUP BY 1 ORDER BY 1`;
    return {
      tool: 'plot',
      args: { query, kind: 'line', x: 'day', y: ['items'] },
      line: ['plot', query, '-k', 'line', '-x', 'day', '-y', 'items'],
    };
  },
  find_value: (table) => ({
    tool: 'find_value',
    args: { value: 'take back', tables: [table] },
    line: ['find', 'take back', '-t', table],
  }),
  'search_schema, 2 / 5,000 tables': (table) => {
    const database = table === 'few' ? 'public' : undefined;
    return {
      tool: 'search_schema',
      args: { words: 'custmer invoices', database },
      line: ['schema', 'custmer invoices', ...(database ? ['-d', database] : [])],
    };
  },
  'An export': (table) => save('pg', `SELECT * FROM ${table}`),
  'The same, masked': (table) => save('masked', `SELECT * FROM ${table}`),
  'The same, through SSH': (table) => save('tunnelled', `SELECT * FROM ${table}`),
  'The same, through ADBC': (table) => save('adbc', `SELECT * FROM ${table}`),
};

/** @type {((job: Job) => Promise<unknown>)[]} */
const INTERFACES = [
  ({ tool, args }) => stdio.tool(tool, args),
  ({ tool, args }) =>
    http
      .call(tool, args)
      .then((/** @type {{ text: string }} */ { text }) => assert.doesNotMatch(text, /"isError":true/)),
  async ({ line }) => {
    const { code, stderr } = await harness.runRowtap({
      source: { env: options.source.env },
      args: [...line, ...options.source.args],
    });
    assert.equal(code, 0, stderr);
  },
];

printHead(['Warm, ms: 10 / 2M rows', 'stdio', 'HTTP', 'Command', 'DuckDB']);
for (const [label, make] of Object.entries(JOBS)) {
  if (!label.match(process.argv[2] ?? '')) continue;
  /** @type {number[][]} */
  const columns = [[], [], [], []];
  for (const job of ['few', 'lineitem'].map(make)) {
    for (const [index, call] of INTERFACES.entries()) columns[index].push(await median(3, () => call(job)));
    if (job.peer) columns[3].push(1000 * Math.min((await job.peer()).seconds, (await job.peer()).seconds));
  }
  printRow([label, ...columns.map((pair) => pair.map((value) => Number(value.toPrecision(2))).join(' / '))]);
}
process.exit();
