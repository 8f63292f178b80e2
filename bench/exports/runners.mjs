// rowtap, its peers and the floor, each as a function that does one export and times it.
import { execFile } from 'node:child_process';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { cpuSeconds, harness } from '../harness.mjs';
import { installed, pythonWith } from '../packages.mjs';
import { curlArguments } from './load.mjs';

const { binary, root, startRaw, usage } = harness;

/**
 * `busy` is how many cores were in use, by the server too.
 * @typedef {{ seconds: number, cpu?: number, peak?: number, busy?: number, version?: string }} Figures
 * @typedef {{ url: string, sql: string, output: string, key?: string }} Job  `key` is an integer column.
 * @typedef {(job: Job) => Promise<Figures>} Runner
 */

/** @type {(command: string, args: string[]) => Promise<string>} */
export const run = async (command, args) => (await promisify(execFile)(command, args)).stdout;

/** @type {(command: string, args: string[]) => Promise<Figures>} */
async function timeCommand(command, args) {
  const version = (await run(command, ['--version'])).match(/\d[\d.]+/)?.[0];
  const [start, before] = [performance.now(), cpuSeconds(process.pid, 'children')];
  await run(command, args);
  return { seconds: (performance.now() - start) / 1000, cpu: cpuSeconds(process.pid, 'children') - before, version };
}

/** @type {(packages: import('../packages.mjs').Peer, peer: string, way?: string) => Runner} */
const python =
  (packages, peer, way = '') =>
  async (job) => {
    const script = [...pythonWith(packages), `${root}/bench/exports/peers.py`];
    return JSON.parse(await run('env', [...script, peer, job.url, job.sql, job.output, job.key ?? '', way]));
  };

export const duckdbWithScanners = python('duckdb', 'duckdb');
export const duckdb2 = python('duckdb2', 'duckdb');

const idleSeconds = () => os.cpus().reduce((sum, { times }) => sum + times.idle, 0) / 1000;

/**
 * Through MCP, from a new process: the time includes connecting, as the peers' does.
 * @type {(job: Job, options?: { bin?: string, args?: string[] }) => Promise<Figures>}
 */
export async function rowtap({ url, sql, output }, options) {
  const server = await startRaw(null, { source: url, cwd: path.dirname(output), env: { G_SLICE: '' }, ...options });
  const [idle, start] = [idleSeconds(), performance.now()];
  await server.tool('run_sql', { query: sql, output_path: output });
  const seconds = (performance.now() - start) / 1000;
  const busy = os.cpus().length - (idleSeconds() - idle) / seconds;
  const figures = { seconds, busy, cpu: cpuSeconds(server.pid), peak: usage(server.pid).peak };
  await server.close();
  return figures;
}

/** A PostgreSQL server, through Apache's ADBC driver. @param {string} url */
export const adbcUrl = (url) =>
  `adbc://${installed('arrow').folder}/adbc_driver_postgresql/libadbc_driver_postgresql.so?uri=${encodeURIComponent(url)}`;

/** rowtap and pyarrow, both through the same file of that driver. @returns {Record<string, Runner>} */
export const throughAdbc = () => ({
  rowtap: (job) => rowtap({ ...job, url: adbcUrl(job.url) }),
  pyarrow: python('arrow', 'adbc_driver_postgresql.dbapi+pyarrow'),
});

/** @type {Runner} */
export const floor = async ({ url, sql }) => ({
  seconds: Number(await run(path.join(path.dirname(binary), 'drain'), [url, sql])),
});

/** The server's own output, saved as it comes. @type {(job: Job, ...options: string[]) => Promise<Figures>} */
function curl({ url, sql, output }, ...options) {
  const format = output.endsWith('.csv')
    ? "CSVWithNames SETTINGS format_csv_null_representation = ''"
    : "Parquet SETTINGS output_format_parquet_compression_method = 'snappy'";
  return timeCommand('curl', [
    ...curlArguments(url),
    ...options,
    '--data-binary',
    `${sql} FORMAT ${format}`,
    '-o',
    output,
  ]);
}

/** @type {Runner} */
const psql = ({ url, sql, output }) =>
  timeCommand('psql', [url, '-qc', `\\copy (${sql.replaceAll('\n', ' ')}) TO '${output}' CSV HEADER`]);

/** A peer that gives Arrow, with each writer. @type {(name: string, peer: string, way?: string) => Record<string, Runner>} */
const withWriters = (name, peer, way = '') =>
  Object.fromEntries(
    ['pyarrow', 'polars'].map((writer) => [`${name} with ${writer}`, python('arrow', `${peer}+${writer}`, way)]),
  );

/** Every set-up of every peer. @type {(engine: string, format: string, key?: string, isFar?: boolean) => Record<string, Runner>} */
export function peersOf(engine, format, key, isFar) {
  const way = isFar ? 'far' : '';
  if (engine === 'clickhouse')
    return {
      curl: isFar ? (job) => curl(job, '--compressed', '-H', 'Accept-Encoding: zstd') : curl,
      ...withWriters('clickhouse-connect', 'clickhouse_connect', way),
    };
  const driver = { postgres: 'postgresql', sqlite: 'sqlite' }[engine];
  return {
    DuckDB: duckdbWithScanners,
    ...(engine === 'mariadb' && { 'DuckDB 2': duckdb2 }),
    ...(engine === 'postgres' && format === 'csv' && { psql }),
    ...(driver && withWriters('ADBC', `adbc_driver_${driver}.dbapi`)),
    ...withWriters('ConnectorX', 'connectorx', way),
    ...(key && withWriters('ConnectorX in parts', 'connectorx', `${way} parts`)),
  };
}
