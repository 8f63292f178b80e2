// This file starts a MariaDB server for the tests, and gives its conformance cases.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import mysql from 'mysql2/promise';
import { certificates } from '../harness/network.mjs';
import { changeUrl, freePort, run, scratchDir, startDaemon } from '../harness/system.mjs';

const PASSWORD = 'my-s3cret';
export const isOldMysql = process.env.ROWTAP_TEST_MYSQL_VERSION?.startsWith('5.');

async function admin({ url, external }, statements) {
  const ssl = external || isOldMysql ? undefined : { ca: fs.readFileSync(certificates().ca) };
  const typeCast = (field) => field.string('utf8');
  const connection = await mysql.createConnection({ uri: url, ssl, rowsAsArray: true, charset: 'utf8mb4', typeCast });
  try {
    let rows;
    for (const sql of statements) [rows] = await connection.query(sql);
    return Array.isArray(rows) ? rows : [];
  } finally {
    await connection.end();
  }
}

/** Starts either server. `initialize` is given the options that name its folders. */
export async function startServer(scheme, program, initialize, extraArgs) {
  const dir = scratchDir();
  const socket = path.join(dir, 'socket');
  const storage = ['--no-defaults', `--datadir=${dir}/data`, `--user=${os.userInfo().username}`];
  storage.push(`--tmpdir=${scratchDir()}`); // the first set-up clears it too
  initialize(storage);
  const login = `CREATE USER IF NOT EXISTS admin@'%' IDENTIFIED BY '${PASSWORD}';
                 GRANT ALL ON *.* TO admin@'%' WITH GRANT OPTION;\n`;
  fs.writeFileSync(path.join(dir, 'init.sql'), login);

  const port = await freePort();
  const url = `${scheme}://admin:${PASSWORD}@127.0.0.1:${port}`;
  const { ca, server } = certificates();
  const args = [...storage, `--port=${port}`, '--bind-address=127.0.0.1', `--socket=${socket}`, ...extraArgs];
  args.push(`--ssl-ca=${ca}`, `--ssl-cert=${server.cert}`, `--ssl-key=${server.key}`, `--init-file=${dir}/init.sql`);
  args.push('--character-set-server=utf8mb4', '--default-time-zone=+00:00', '--max-allowed-packet=1G');
  args.push('--skip-name-resolve', '--innodb-flush-log-at-trx-commit=2', '--secure-file-priv=');
  const ready = () => admin({ url }, ['SELECT 1']);
  return { url, port, dir, socket, ...(await startDaemon(program, args, { dir, ready })) };
}

/** Typed values need columns: CAST reaches only a few of the types. */
const COLUMNS = [
  { column: 'TINYINT(1)', literal: '7', json: 7, type: 'int8' },
  { column: 'SMALLINT UNSIGNED', literal: '65535', json: 65535, type: 'uint16' },
  { column: 'MEDIUMINT', literal: '-8388608', json: -8388608, type: 'int32' },
  { column: 'INT UNSIGNED', literal: '4294967295', json: 4294967295, type: 'uint32' },
  { column: 'BIGINT', literal: '-9223372036854775808', json: '-9223372036854775808', type: 'int64' },
  { column: 'BIGINT UNSIGNED', literal: '18446744073709551615', json: '18446744073709551615', type: 'uint64' },
  { column: 'YEAR', literal: '2031', json: 2031 },
  { column: 'DECIMAL(9,3)', literal: '-0.5', json: '-0.500', type: 'decimal(9,3)' },
  { column: 'DECIMAL(65,2)', literal: '9'.repeat(63), json: `${'9'.repeat(63)}.00`, type: 'string' },
  { column: 'FLOAT', literal: '1234567', json: 1234567, csv: '1234567.0', type: 'float' },
  { column: 'DOUBLE', literal: '0.30000000000000004', json: 0.30000000000000004, type: 'double' },
  { column: 'TEXT', literal: `'é,"한"🚀\\n'`, json: 'é,"한"🚀\n', type: 'string' },
  { column: 'VARCHAR(4) CHARACTER SET latin1', literal: "'é'", json: 'é', type: 'string' },
  { column: 'VARCHAR(4)', literal: "''", json: '', type: 'string' },
  { column: 'BLOB', literal: "x'00ff'", json: '\\x00ff', type: 'binary' },
  { column: 'DATE', literal: "'1000-01-01'", json: '1000-01-01', type: 'date32' },
  { column: 'DATETIME(6)', literal: "'9999-12-31 23:59:59.5'", json: '9999-12-31 23:59:59.5', type: 'timestamp[us]' },
  { column: 'TIMESTAMP NULL', literal: "'2031-02-03 04:05:06'", json: '2031-02-03 04:05:06', type: 'timestamp[us]' },
  { column: 'TIME(2)', literal: "'-838:00:00.50'", json: '-838:00:00.50', type: 'string' },
  { column: "ENUM('a', 'b')", literal: "'b'", json: 'b', type: 'string' },
  { column: "SET('a', 'b')", literal: "'a,b'", json: 'a,b', type: 'string' },
  { column: 'JSON', literal: `'{"b": 1}'`, json: '{"b": 1}', type: 'string' },
  { column: 'INT', literal: 'NULL', json: null, type: 'int32' },
];

const series = (count) => `SELECT CAST(seq AS SIGNED) AS n FROM seq_1_to_${count}`;
export const overflowing = (rows) => ({
  sql: `SELECT ${2n ** 63n - 100000n} + n FROM (${rows(100000)}) s`,
  message: /out of range/,
});

export default {
  tier: 'basic',
  dialect: 'mysql',
  admin,
  client: () => 'mariadb', // the engine's own command-line client

  start(args = []) {
    const small = ['--innodb-log-file-size=8M'];
    const initialize = (storage) =>
      run('mariadb-install-db', [...storage, '--skip-test-db', '--skip-name-resolve', ...small]);
    return startServer('mariadb', '/usr/sbin/mariadbd', initialize, [...small, ...args]);
  },

  async isolate(server, name) {
    await admin(server, [`CREATE DATABASE ${name}`]);
    const drop = () => admin(server, [`DROP DATABASE ${name}`]);
    return { url: changeUrl(server.url, { pathname: `/${name}` }), database: name, drop };
  },

  async running(server) {
    const sql = 'SELECT info FROM information_schema.processlist WHERE info IS NOT NULL AND id <> connection_id()';
    return (await admin(server, [sql])).flat();
  },

  secure: ({ url }, ca) => ({ url: changeUrl(url, {}, { 'ssl-mode': 'VERIFY_IDENTITY', 'ssl-ca': ca }) }),

  conformance: {
    setup: [
      'CREATE TABLE guarded (a INT)',
      'INSERT INTO guarded VALUES (1), (2), (3)',
      `CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(40) NOT NULL DEFAULT 'anon' COMMENT 'Full name')
       COMMENT 'People who buy'`,
      'CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT, FOREIGN KEY (customer_id) REFERENCES customers (id))',
      'CREATE VIEW order_ids AS SELECT id FROM orders',
      `CREATE TABLE typed (${COLUMNS.map(({ column }, i) => `c${i} ${column}`)})`,
      `INSERT INTO typed VALUES (${COLUMNS.map(({ literal }) => literal)})`,
    ],
    tables: [
      { name: 'customers', engine: 'InnoDB', comment: 'People who buy' },
      { name: 'order_ids', engine: 'view' },
    ],
    columns: {
      customers: [
        { name: 'id', type: /^int/, primary_key: true },
        { name: 'name', type: 'varchar(40)', default_expression: /anon/, comment: 'Full name' },
      ],
      orders: [{ name: 'id' }, { name: 'customer_id', references: /customers/ }],
    },
    series,
    wide: (length) => `SELECT REPEAT('x', ${length}) AS w`,
    slow: (marker) => `SELECT SLEEP(300) AS ${marker}`,
    failsLate: overflowing(series),
    badSql: { sql: 'SELECT nope FROM guarded', message: /1054/ },
    writes: ['TRUNCATE TABLE guarded', 'REPLACE INTO guarded VALUES (9)', 'RENAME TABLE guarded TO moved'],
    from: 'typed',
    values: COLUMNS.map((value, i) => ({ sql: `c${i}`, ...value })),
  },
};
