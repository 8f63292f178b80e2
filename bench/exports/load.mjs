// Puts the benchmark's tables into an engine, with that engine's own client.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { harness } from '../harness.mjs';
import { DERIVED, TABLES } from './shapes.mjs';

const { cacheDir, duckdb, root } = harness;

/** @typedef {{ name: string, url: string, file?: string, admin: (sql: string | string[]) => Promise<unknown> }} Server */

/** The table as CSV with a header, made once. @param {string} name */
export async function csvOf(name) {
  const { rows, columns } = TABLES[name];
  const digest = createHash('sha256').update(JSON.stringify(TABLES[name])).digest('hex').slice(0, 8);
  const file = path.join(cacheDir, 'bench', `${name}-${digest}.csv`);
  if (fs.existsSync(file)) return file;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const part = `${file}.part`;
  if (name === 'lineitem') {
    const script = path.join(root, 'bench/exports/lineitem.py');
    execFileSync('python3', [script, String(rows)], { stdio: ['ignore', fs.openSync(part, 'w'), 'inherit'] });
  } else {
    const values = columns.map(([column, , value]) => `${value} AS ${column}`);
    await duckdb(`COPY (SELECT ${values} FROM range(${rows}) t(i)) TO '${part}' (FORMAT csv)`);
  }
  fs.renameSync(part, file);
  return file;
}

/** The ClickHouse URL as curl's arguments. @param {string} url @param {string} [query] */
export function curlArguments(url, query) {
  const { host, username, password, pathname } = new URL(url);
  const options = new URLSearchParams({ database: pathname.slice(1), ...(query && { query }) });
  return ['-sS', '--fail', '--noproxy', '*', '-u', `${username}:${password}`, `http://${host}/?${options}`];
}

/**
 * @type {Record<string, { types: Record<string, string>, column?: (type: string, nullable?: boolean) => string,
 *   suffix?: string, load: (server: Server, table: string, file: string) => Promise<unknown> }>}
 */
const ENGINES = {
  postgres: {
    types: { DOUBLE: 'float8' },
    load(server, table, file) {
      execFileSync('psql', [server.url, '-qc', `\\copy ${table} FROM '${file}' CSV HEADER`]);
      return server.admin([`VACUUM FREEZE ANALYZE ${table}`, 'CHECKPOINT']);
    },
  },
  sqlite: {
    types: { BIGINT: 'INTEGER', 'DECIMAL(15,2)': 'REAL', DOUBLE: 'REAL', TIMESTAMPTZ: 'TEXT', DATE: 'TEXT' },
    async load(server, table, file) {
      execFileSync('sqlite3', [String(server.file), `.import --csv --skip 1 '${file}' ${table}`]);
      const { columns, nullable } = TABLES[table];
      const nulls = columns.map(([name]) => `${name} = nullif(${name}, '')`);
      if (nullable) await server.admin([`UPDATE ${table} SET ${nulls}`, 'VACUUM']);
    },
  },
  mariadb: {
    types: { VARCHAR: 'VARCHAR(64)', TEXT: 'VARCHAR(16000)', TIMESTAMPTZ: 'TIMESTAMP(6)' },
    load(server, table, file) {
      const names = TABLES[table].columns.map(([name]) => name);
      return server.admin([
        'SET GLOBAL innodb_buffer_pool_size = 1024 * 1024 * 1024',
        `LOAD DATA INFILE '${file}' INTO TABLE ${table} CHARACTER SET utf8mb4 FIELDS TERMINATED BY ','
         OPTIONALLY ENCLOSED BY '"' ESCAPED BY '' IGNORE 1 LINES (${names.map((name) => `@${name}`)})
         SET ${names.map((name) => `${name} = nullif(@${name}, '')`)}`,
        `FLUSH TABLES ${table} FOR EXPORT`,
      ]);
    },
  },
  clickhouse: {
    types: { DATE: 'Date32', TIMESTAMPTZ: "DateTime64(6, 'UTC')" },
    column: (type, nullable) => (nullable ? `Nullable(${type})` : type),
    suffix: 'ENGINE = MergeTree ORDER BY tuple()',
    load(server, table, file) {
      const insert = `INSERT INTO ${table} SETTINGS input_format_csv_trim_whitespaces = 0 FORMAT CSVWithNames`;
      const upload = [...curlArguments(server.url, insert), '-X', 'POST', '-T', '-'];
      execFileSync('curl', upload, { stdio: [fs.openSync(file, 'r'), 'inherit', 'inherit'] });
      return server.admin(`OPTIMIZE TABLE ${table} FINAL`);
    },
  },
};

export const ENGINE_NAMES = Object.keys(ENGINES);

/** @type {Set<string>} */
const loaded = new Set();

/** @param {Server} server @param {string} table @returns {Promise<void>} */
export async function load(server, table) {
  if (loaded.has(server.url + table)) return;
  loaded.add(server.url + table);
  if (DERIVED[table]) {
    await load(server, 'lineitem');
    await server.admin(DERIVED[table][server.name]);
    if (server.name === 'postgres') await server.admin(['VACUUM FREEZE ANALYZE', 'CHECKPOINT']);
    return;
  }
  const engine = ENGINES[server.name];
  const { types, suffix = '', column = (type, nullable) => (nullable ? type : `${type} NOT NULL`) } = engine;
  const { columns, nullable, key } = TABLES[table];
  const definitions = columns.map(([name, type]) => `${name} ${column(types[type] ?? type, nullable)}`);
  if (key && server.name === 'mariadb') definitions.push(`PRIMARY KEY (${key})`);
  const strictness = server.name === 'mariadb' ? ['SET innodb_strict_mode = OFF'] : [];
  await server.admin([...strictness, `CREATE TABLE ${table} (${definitions}) ${suffix}`]);
  await engine.load(server, table, await csvOf(table));
  execFileSync('sync');
}
