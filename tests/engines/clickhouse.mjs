// The real ClickHouse engine and HTTP handler, out of chDB's library on npm.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { tlsProxy } from '../harness/network.mjs';
import { changeUrl, compile, freePort, scratchDir, startDaemon } from '../harness/system.mjs';

const PASSWORD = 'ch-s3cret';

// The launcher logs in as `default`, which must have no password.
const user = (name, profile, extra = '') =>
  `<${name}><password>${name === 'default' ? '' : PASSWORD}</password><networks><ip>127.0.0.1</ip></networks>
   <profile>${profile}</profile><quota>default</quota>${extra}</${name}>`;

const OLD_DEFAULTS = '<enable_http_compression>0</enable_http_compression>';
const USERS = `<clickhouse>
  <profiles>
    <default/><ro1><readonly>1</readonly></ro1><ro2><readonly>2</readonly></ro2>
    <old>${OLD_DEFAULTS}</old><old_ro1>${OLD_DEFAULTS}<readonly>1</readonly></old_ro1>
  </profiles>
  <quotas><default/></quotas>
  <roles><analyst><grants><query>GRANT SELECT ON *.*</query></grants></analyst></roles>
  <users>
    ${user('default', 'default')} ${user('admin', 'default')} ${user('ro1', 'ro1')} ${user('ro2', 'ro2')}
    ${user('old', 'old')} ${user('old_ro1', 'old_ro1')}
    ${user('reader', 'default', '<grants><query>GRANT SELECT ON *.*</query></grants>')}
    ${user('partial', 'default', '<grants><query>GRANT SELECT(id) ON default.partly</query></grants>')}
    ${user('viewer', 'default', '<grants><query>GRANT SELECT(id) ON rowtap_viewed.staff, SELECT ON rowtap_viewed.whole</query></grants>')}
    ${user('member', 'default', '<grants><query>GRANT analyst</query></grants>')}
  </users>
</clickhouse>`;

const config = (dir) => `<clickhouse>
  <users_config>${dir}/users.xml</users_config>
  <timezone>UTC</timezone>
  <!-- By default the server drops connections at random while the machine is busy. -->
  <min_os_cpu_wait_time_ratio_to_drop_connection>0</min_os_cpu_wait_time_ratio_to_drop_connection>
  <max_os_cpu_wait_time_ratio_to_drop_connection>0</max_os_cpu_wait_time_ratio_to_drop_connection>
  <send_crash_reports><enabled>false</enabled></send_crash_reports>
  <remote_url_allow_hosts><host>127.0.0.1</host></remote_url_allow_hosts>
</clickhouse>`;

async function admin({ url }, statements) {
  const { host, username, password, pathname, searchParams } = new URL(url);
  const endpoint = `${searchParams.get('protocol') ?? 'http'}://${host}/?database=${pathname.slice(1) || 'default'}`;
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  const headers = { authorization: `Basic ${login}`, connection: 'close' };
  let text;
  for (const body of statements) {
    const options = '&default_format=JSONCompactStringsEachRow&wait_end_of_query=1';
    const response = await fetch(endpoint + options, { method: 'POST', headers, body });
    text = await response.text();
    if (!response.ok) throw new Error(text);
  }
  const rows = text.split('\n').filter(Boolean);
  return rows.map((row) => JSON.parse(row).map((value) => (value === 'ᴺᵁᴸᴸ' ? null : value)));
}

/** The source as the CLICKHOUSE_* variables. */
export function variables({ url }) {
  const { hostname, port, username, password, pathname } = new URL(url);
  const values = { HOST: hostname, PORT: port, USER: username, PASSWORD: password, DATABASE: pathname.slice(1) };
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [`CLICKHOUSE_${name}`, decodeURIComponent(value)]),
  );
}

/** The source as another user: ro1 or ro2 (profiles with that readonly level), reader (SELECT grants only),
 * partial (who may read only `default.partly (id)`), member (who has the role analyst), viewer (who may read only
 * `staff (id)` and `whole` in `rowtap_viewed`), or old and old_ro1 (for whom HTTP's compression is off, as before 25.10). */
export const login = ({ url }, username) => ({ url: changeUrl(url, { username }) });

export default {
  tier: 'basic',
  dialect: 'clickhouse',
  admin,

  async start() {
    const library = path.dirname(createRequire(import.meta.url).resolve('@chdb/lib-linux-x64-gnu'));
    const launcher = compile('tests/engines/chdb-launcher.c', [`-L${library}`, `-Wl,-rpath,${library}`, '-lchdb']);
    const dir = scratchDir();
    fs.writeFileSync(path.join(dir, 'users.xml'), USERS);
    fs.writeFileSync(path.join(dir, 'config.xml'), config(dir));

    const port = await freePort();
    const url = `clickhouse://admin:${PASSWORD}@127.0.0.1:${port}/default`;
    const idle = 'SELECT sleepEachRow(1) FROM numbers(86400) SETTINGS max_block_size = 1 FORMAT Null';
    const args = ['--config-file=config.xml', `--path=${dir}/data`, '--listen_host=127.0.0.1', `--http_port=${port}`];
    args.push('--interactive', `--query=SYSTEM START LISTEN HTTP; ${idle}`);
    const ready = () => admin({ url }, ['SELECT 1']);
    return {
      url,
      port,
      dir,
      ...(await startDaemon(launcher, args, { dir, ready, env: { AWS_EC2_METADATA_DISABLED: 'true' } })),
    };
  },

  async isolate({ url }, name) {
    await admin({ url }, [`CREATE DATABASE ${name}`]);
    const drop = () => admin({ url }, [`DROP DATABASE ${name}`]);
    return { url: changeUrl(url, { pathname: name }), database: name, drop };
  },

  running: async (server) =>
    (await admin(server, ['SELECT query FROM system.processes WHERE query_id != queryID()'])).flat(),

  async secure(server, ca) {
    const { port } = await tlsProxy(server.port);
    return {
      env: { ...variables(server), CLICKHOUSE_PORT: `${port}`, CLICKHOUSE_SECURE: 'true', CLICKHOUSE_CA_CERT: ca },
    };
  },

  conformance: {
    setup: [
      'CREATE TABLE guarded (a Int32) ENGINE = MergeTree ORDER BY a',
      'INSERT INTO guarded VALUES (1), (2), (3)',
      `CREATE TABLE customers (id UInt32, name String DEFAULT 'anon' COMMENT 'Full name')
       ENGINE = MergeTree ORDER BY id COMMENT 'People who buy'`,
      'CREATE TABLE orders (id UInt32, customer_id Nullable(UInt32)) ENGINE = Memory',
      'CREATE VIEW order_ids AS SELECT id FROM orders',
    ],
    tables: [
      { name: 'customers', engine: 'MergeTree', comment: 'People who buy' },
      { name: 'guarded', total_rows: 3 },
      { name: 'order_ids', engine: 'View', total_rows: null },
    ],
    columns: {
      customers: [
        { name: 'id', type: 'UInt32', primary_key: true },
        { name: 'name', type: 'String', default_expression: "'anon'", comment: 'Full name' },
      ],
      orders: [{ name: 'id' }, { name: 'customer_id', type: 'Nullable(UInt32)' }],
    },
    series: (count) => `SELECT number + 1 AS n FROM numbers(${count})`,
    wide: (length) => `SELECT repeat(repeat('x', 1000), ${length / 1000}) AS w`,
    slow: (marker) => `SELECT sum(sleepEachRow(0.1)) AS ${marker} FROM numbers(3000) SETTINGS max_block_size = 1`,
    failsLate: {
      sql: "SELECT number, throwIf(number = 900000, 'late failure') FROM numbers(1000000)",
      message: /late failure/,
    },
    badSql: { sql: 'SELECT nope FROM guarded', message: /UNKNOWN_IDENTIFIER|47/ },
    writes: ['TRUNCATE TABLE guarded', 'ALTER TABLE guarded DELETE WHERE 1', 'OPTIMIZE TABLE guarded'],
    values: [
      { sql: 'true', json: true, type: 'bool' },
      { sql: 'toInt8(-128)', json: -128, type: 'int8' },
      { sql: 'toUInt16(65535)', json: 65535, type: 'uint16' },
      { sql: 'toUInt32(4294967295)', json: 4294967295, type: 'uint32' },
      { sql: '18446744073709551615', json: '18446744073709551615', type: 'uint64' },
      { sql: `toUInt256('${2n ** 256n - 1n}')`, json: `${2n ** 256n - 1n}`, type: 'string' },
      { sql: "toDecimal32('-0.5', 3)", json: '-0.500', type: 'decimal(9,3)' },
      { sql: `toDecimal256('${'9'.repeat(50)}', 2)`, json: `${'9'.repeat(50)}.00`, type: 'string' },
      { sql: 'toFloat32(0.1)', json: 0.1, type: 'float' },
      { sql: 'toFloat64(2)', json: 2, csv: '2.0', type: 'double' },
      { sql: 'nan', json: 'NaN', type: 'double' },
      { sql: `'é,"한"🚀\\n'`, json: 'é,"한"🚀\n', type: 'string' },
      { sql: "''", json: '', type: 'string' },
      { sql: "toLowCardinality('low')", json: 'low', type: 'string' },
      { sql: "unhex('00ff')", json: '\\x00ff', type: 'binary' },
      { sql: "toDate32('1900-01-01')", json: '1900-01-01', type: 'date32' },
      {
        sql: "toDateTime64('2031-02-03 09:00:00.5', 3, 'Asia/Seoul')",
        json: '2031-02-03 09:00:00.5+09:00',
        parquet: '2031-02-03 00:00:00.5+00:00',
        type: 'timestamp[us,UTC]',
      },
      {
        sql: "toDateTime64('1969-12-31 23:59:59.999999999', 9, 'UTC')",
        json: '1969-12-31 23:59:59.999999999+00:00',
        type: 'timestamp[ns,UTC]',
      },
      { sql: "CAST('b' AS Enum8('a' = 1, 'b' = -2))", json: 'b', type: 'string' },
      { sql: "toIPv6('2001:db8::1')", json: '2001:db8::1', type: 'string' },
      { sql: '[[1, NULL], []]', json: [[1, null], []], type: 'list<list<uint8>>' },
      { sql: "CAST((1, 'x') AS Tuple(a Int8, b String))", json: { a: 1, b: 'x' }, type: 'struct<a:int8,b:string>' },
      { sql: "map('k', 1.5)", json: { k: 1.5 }, type: 'map<string,double>' },
      { sql: 'CAST(NULL AS Nullable(Int32))', json: null, type: 'int32' },
      { sql: 'NULL', json: null },
    ],
  },
};
