// The peers that come from PyPI. Run as a program, it installs them and DBHub's Node.js, since they run with no network.
import { dbhubCommand, harness } from './harness.mjs';

/** DuckDB checks that its makers signed the scanners. @type {(version: string, ...scanners: string[]) => string[]} */
const duckdbWith = (version, ...scanners) =>
  ['duckdb', ...scanners.map((scanner) => `duckdb-extension-${scanner}-scanner`)].map((name) => `${name}==${version}`);

const PACKAGES = {
  arrow: [
    ...['connectorx==0.4.6', 'polars==2.2.0', 'pyarrow==27.0.0'],
    ...['adbc-driver-postgresql==1.13.0', 'adbc-driver-sqlite==1.13.0', 'clickhouse-connect==1.14.0'],
  ],
  // The newest release of which all three scanners are packaged.
  duckdb: duckdbWith('1.5.5', 'postgres', 'mysql', 'sqlite'),
  duckdb2: duckdbWith('2.0.0', 'mysql'),
  tiktoken: ['tiktoken==0.14.0'],
  'mcp-clickhouse': ['mcp-clickhouse==0.7.0'],
  motherduck: ['mcp-server-motherduck==1.1.0'],
  // Its own pins no longer install together.
  'postgres-mcp': ['--no-deps', 'postgres-mcp==0.3.0'],
  'postgres-mcp needs': [
    'mcp[cli]<2',
    'attrs',
    'humanize',
    'instructor',
    'pglast==7.25',
    'psycopg-pool',
    'psycopg[binary]',
  ],
};

/** @typedef {keyof typeof PACKAGES} Peer */

/** @type {(name: Peer) => { python: string, folder: string }} */
export const installed = (name) => harness.fromPypi(...PACKAGES[name]);

/** What follows `env` to run Python with these. @param {Peer[]} names */
export const pythonWith = (...names) => [
  `PYTHONPATH=${names.map((name) => installed(name).folder).join(':')}`,
  installed(names[0]).python,
];

if (process.argv[1] === new URL(import.meta.url).pathname) {
  for (const packages of Object.values(PACKAGES)) harness.fromPypi(...packages);
  dbhubCommand();
}
