// The MCP servers from PyPI, each for one engine.
import { pythonWith } from '../packages.mjs';

/** @type {(entry: string, ...names: import('../packages.mjs').Peer[]) => string[]} */
const command = (entry, ...names) => [...pythonWith(...names), '-c', `from ${entry} import main; main()`];

const clickhouse = command('mcp_clickhouse.main', 'mcp-clickhouse');
const motherduck = command('mcp_server_motherduck', 'motherduck');
const postgres = command('postgres_mcp', 'postgres-mcp', 'postgres-mcp needs');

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
