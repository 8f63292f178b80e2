// Each tool and each format on a small and a large input, through stdio and, for exports, the command line.
import { execFileSync } from 'node:child_process';
import { ENGINE_NAMES, load } from '../exports/load.mjs';
import { harness, printHead, printRow } from '../harness.mjs';
import { connect, median, textOf } from './servers.mjs';

const TABLE_COUNT = 5000;
const NOUNS = 'order customer invoice product shipment payment ticket account campaign refund'.split(' ');
/** @type {Record<string, string>} */
const STORAGE = { clickhouse: 'ENGINE = Memory', mariadb: 'ENGINE = Aria TRANSACTIONAL = 0' };

/** @typedef {[label: string, tool: string, args: Record<string, unknown>]} Case */
/** @type {Case[]} */
const CATALOG = [
  ['list_tables', 'list_tables', {}],
  ['describe_table', 'describe_table', { table: 'order_0' }],
  ['search_schema, words', 'search_schema', { words: 'custmer invoices' }],
  ['search_schema, all', 'search_schema', {}],
];
/** @type {(table: string) => Case[]} */
const dataCases = (table) => [
  ['profile_table', 'profile_table', { table }],
  [
    'run_select_query, max_tokens',
    'run_select_query',
    { query: `SELECT * FROM ${table}`, max_rows: 1e4, max_tokens: 2e5 },
  ],
];

const folder = harness.scratchDir();
/** @type {Record<string, Record<string, string[]>>} */
const cells = {};
for (const engine of ENGINE_NAMES) {
  const server = await harness.startEngine(engine);
  const { child, call } = await connect([harness.binary, '--conn', server.url, '--allow-dir', folder]);
  /** @param {Case[]} cases */
  async function time(cases) {
    for (const [label, name, args] of cases) {
      textOf(await call({ name, arguments: args }));
      const milliseconds = await median(5, () => call({ name, arguments: args }));
      ((cells[label] ??= {})[engine] ??= []).push(milliseconds.toFixed(milliseconds < 10 ? 1 : 0));
    }
  }
  /** @type {(first: number, end: number) => Promise<unknown>} */
  const create = (first, end) =>
    server.admin(
      Array.from({ length: end - first }, (_, index) => {
        const columns = NOUNS.map((noun) => `${noun}_${(first + index) % 97} INTEGER`);
        return `CREATE TABLE ${NOUNS[(first + index) % 10]}_${first + index} (${columns}) ${STORAGE[engine] ?? ''}`;
      }),
    );
  await load(server, 'lineitem');
  await server.admin(`CREATE TABLE few ${STORAGE[engine] ?? ''} AS SELECT * FROM lineitem LIMIT 10`);
  await create(0, 30);
  await time([...CATALOG, ...dataCases('few'), ...dataCases('lineitem')]);
  if (engine === 'sqlite') {
    printHead(['Format, from SQLite, ms', '10 rows, stdio', '10 rows, command', '1M rows, stdio', '1M rows, command']);
    for (const format of ['csv', 'tsv', 'jsonl', 'csv.gz', 'csv.zst', 'parquet', 'zstd.parquet', 'xlsx']) {
      const [output, compression] = [`${folder}/out.${format}`, format.startsWith('zstd') ? 'zstd' : undefined];
      const row = [format];
      for (const query of ['SELECT * FROM few', 'SELECT * FROM lineitem WHERE l_orderkey <= 1000000']) {
        const command = [
          'export',
          '-q',
          '--conn',
          server.url,
          query,
          '-o',
          output,
          ...(compression ? ['--compression', compression] : []),
        ];
        for (const action of [
          async () => textOf(await call({ name: 'run_sql', arguments: { query, output_path: output, compression } })),
          async () => execFileSync(harness.binary, command),
        ])
          row.push((await median(format === 'xlsx' ? 1 : 3, action)).toFixed(0));
      }
      printRow(row);
    }
  }
  await create(30, TABLE_COUNT);
  await time(CATALOG);
  child.kill();
  await server.kill?.();
}
printHead(['Warm, ms: 30 / 5,000 tables, or 10 / 2M rows', ...ENGINE_NAMES]);
for (const [label, engines] of Object.entries(cells))
  printRow([label, ...Object.values(engines).map((pair) => pair.join(' / '))]);
