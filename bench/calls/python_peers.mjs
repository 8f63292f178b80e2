// The MCP servers from PyPI, each for one engine.
import { harness } from '../harness.mjs';

/** @type {(entry: string, ...installs: string[][]) => string[]} */
function command(entry, ...installs) {
  const places = installs.map((packages) => harness.fromPypi(...packages));
  const path = `PYTHONPATH=${places.map(({ folder }) => folder).join(':')}`;
  return [path, places[0].python, '-c', `from ${entry} import main; main()`];
}

const clickhouse = command('mcp_clickhouse.main', ['mcp-clickhouse==0.7.0']);
const motherduck = command('mcp_server_motherduck', ['mcp-server-motherduck==1.1.0']);
// Its own pins no longer install together.
const postgres = command(
  'postgres_mcp',
  ['mcp[cli]<2', 'attrs', 'humanize', 'instructor', 'pglast==7.25', 'psycopg-pool', 'psycopg[binary]'],
  ['--no-deps', 'postgres-mcp==0.3.0'],
);

/** @type {Record<string, import('./servers.mjs').Kind>} */
export const PYTHON_KINDS = {
  'postgres-mcp': {
    engine: 'postgres',
    line: (url) => ['env', ...postgres, '--access-mode=restricted', url],
    select: (sql) => ({ name: 'execute_sql', arguments: { sql } }),
  },
  'mcp-clickhouse': {
    engine: 'clickhouse',
    line(url) {
      const { hostname: HOST, port: PORT, username: USER, password: PASSWORD, pathname } = new URL(url);
      const settings = { HOST, PORT, USER, PASSWORD, DATABASE: pathname.slice(1), SECURE: false };
      return ['env', ...Object.entries(settings).map(([name, value]) => `CLICKHOUSE_${name}=${value}`), ...clickhouse];
    },
    select: (query) => ({ name: 'run_query', arguments: { query } }),
  },
  'mcp-server-motherduck': {
    engine: 'duckdb',
    line: (url) => [
      'env',
      ...motherduck,
      `--db-path=${new URL(url).pathname}`,
      '--max-rows=10000',
      '--max-chars=9999999',
    ],
    select: (sql) => ({ name: 'execute_query', arguments: { sql } }),
  },
};
