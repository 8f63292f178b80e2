// Real Trino from conda-forge, with only the memory and tpch connectors loaded. With `source=cramped` in the URL,
// a resource group runs one query at a time and queues one more.
import fs from 'node:fs';
import path from 'node:path';
import { tlsProxy } from '../harness/network.mjs';
import { changeUrl, condaEnv, freePort, scratchDir, startDaemon } from '../harness/system.mjs';

async function admin({ url }, statements) {
  const { protocol, host, username, password, pathname } = new URL(url);
  const [catalog, schema = 'default'] = pathname.slice(1).split('/');
  const headers = { 'x-trino-user': username, 'x-trino-catalog': catalog, 'x-trino-schema': schema };
  if (password) headers.authorization = `Basic ${btoa(decodeURIComponent(`${username}:${password}`))}`;
  const origin = `${protocol.replace('trino+', '')}//${host}`;
  let rows;
  for (const body of statements) {
    rows = [];
    for (let next = `${origin}/v1/statement`, request = { method: 'POST', body }; next; request = {}) {
      const page = await (await fetch(next, { headers, ...request })).json();
      if (page.error) throw new Error(page.error.message);
      rows = rows.concat(page.data ?? []);
      next = page.nextUri;
    }
  }
  return rows.map((row) => row.map((value) => (value === null ? null : String(value))));
}

function configure(dir, home, port, connectors) {
  const settings = [
    'coordinator=true',
    'node.environment=test',
    'node.internal-address=127.0.0.1',
    'node.bind-ip=127.0.0.1',
    `http-server.http.port=${port}`,
    'http-server.log.enabled=false',
    `discovery.uri=http://127.0.0.1:${port}`,
    'web-ui.enabled=false',
  ];
  for (const folder of ['etc/catalog', 'plugin']) fs.mkdirSync(path.join(dir, folder), { recursive: true });
  fs.writeFileSync(path.join(dir, 'etc/config.properties'), settings.join('\n'));
  for (const [connector, properties] of Object.entries({ memory: '', tpch: '', ...connectors })) {
    fs.symlinkSync(path.join(home, 'plugin', connector), path.join(dir, 'plugin', connector));
    fs.writeFileSync(
      path.join(dir, `etc/catalog/${connector}.properties`),
      `connector.name=${connector}\n${properties}`,
    );
  }
  const manager = 'plugin/resource-group-managers';
  fs.symlinkSync(path.join(home, manager), path.join(dir, manager));
  const group = (name, size) => ({ name, softMemoryLimit: '100%', hardConcurrencyLimit: size, maxQueued: size });
  const groups = {
    rootGroups: [group('cramped', 1), group('roomy', 1000)],
    selectors: [{ source: 'cramped', group: 'cramped' }, { group: 'roomy' }],
  };
  fs.writeFileSync(path.join(dir, 'etc/groups.json'), JSON.stringify(groups));
  fs.writeFileSync(
    path.join(dir, 'etc/resource-groups.properties'),
    'resource-groups.configuration-manager=file\nresource-groups.config-file=etc/groups.json',
  );
}

// A sequence holds at most 10,000 numbers.
const digits = (size, name) => `UNNEST(sequence(0, ${size - 1})) ${name}(i)`;
function series(count) {
  if (count <= 10_000) return `SELECT i + 1 AS n FROM ${digits(count, 'a')}`;
  const tables = [digits(Math.ceil(count / 1e6), 'a'), digits(1000, 'b'), digits(1000, 'c')];
  return `SELECT n FROM (SELECT a.i * 1000000 + b.i * 1000 + c.i + 1 AS n FROM ${tables}) WHERE n <= ${count}`;
}

export default {
  tier: 'all',
  dialect: 'trino',
  slow: true,
  admin,

  /** `connectors` maps the names of further ones to their properties. */
  async start({ connectors } = {}) {
    const prefix = condaEnv('trino-server=434'); // scripts/release fetches the same
    const home = path.join(prefix, 'opt/trino-server');
    const [dir, port] = [scratchDir(), await freePort()];
    configure(dir, home, port, connectors);
    const url = `trino+http://tester@127.0.0.1:${port}/memory/default`;
    const args = ['-Xmx1G', '-XX:+UseG1GC', '-XX:TieredStopAtLevel=1', '-Djdk.attach.allowAttachSelf=true'];
    args.push('-Dfile.encoding=UTF-8', '-Duser.timezone=UTC', '-Dconfig=etc/config.properties', '-cp', `${home}/lib/*`);
    // The connectors can run queries a little after the server can.
    const ready = () => admin({ url }, ['CREATE TABLE IF NOT EXISTS ready AS SELECT name FROM tpch.tiny.region']);
    const daemon = await startDaemon(path.join(prefix, 'bin/java'), [...args, 'io.trino.server.TrinoServer'], {
      dir,
      ready,
    });
    return { url, port, dir, ...daemon };
  },

  async isolate({ url }, name) {
    const catalog = new URL(url).pathname.split('/')[1];
    await admin({ url }, [`CREATE SCHEMA ${name}`]);
    async function drop() {
      const where = `FROM information_schema.tables WHERE table_schema = '${name}' ORDER BY table_type DESC`;
      const tables = await admin({ url }, [`SELECT table_type, table_name ${where}`]);
      const drops = tables.map(([type, table]) => `DROP ${type.replace('BASE ', '')} ${name}."${table}"`);
      await admin({ url }, [...drops, `DROP SCHEMA ${name}`]);
    }
    return { url: changeUrl(url, { pathname: `/${catalog}/${name}` }), database: `${catalog}.${name}`, drop };
  },

  running: async (server) =>
    (
      await admin(server, ["SELECT query FROM system.runtime.queries WHERE state NOT IN ('FINISHED', 'FAILED')"])
    ).flat(),

  async secure({ url, port }, ca) {
    const proxy = await tlsProxy(port);
    return { url: changeUrl(url.replace('+http:', '+https:'), { port: proxy.port }, { ca_cert: ca }) };
  },

  conformance: {
    lacks: { password: 'this server asks for none; trino.test.mjs checks passwords against a mock' },
    setup: [
      'CREATE TABLE guarded AS SELECT a FROM (VALUES 1, 2, 3) t(a)',
      "CREATE TABLE customers (id integer, name varchar COMMENT 'Full name')",
      "COMMENT ON TABLE customers IS 'People who buy'",
      'CREATE TABLE orders (id bigint, customer_id integer)',
      'CREATE VIEW order_ids AS SELECT id FROM orders',
    ],
    tables: [
      { name: 'customers', engine: 'table', comment: 'People who buy', total_rows: null },
      { name: 'order_ids', engine: 'view' },
    ],
    columns: {
      customers: [
        { name: 'id', type: 'integer' },
        { name: 'name', type: 'varchar', comment: 'Full name' },
      ],
    },
    series,
    wide: (length) => `SELECT rpad('', ${length}, 'x') AS w`,
    slow: (marker) => `SELECT max(comment) AS ${marker} FROM tpch.sf1000.lineitem`,
    failsLate: {
      sql: "SELECT if(orderkey < 400000, orderkey, CAST(fail('late failure') AS bigint)) FROM tpch.sf1.orders",
      message: /late failure/,
    },
    badSql: { sql: 'SELECT nope FROM guarded', message: /COLUMN_NOT_FOUND.*line 1:8/ },
    writes: ['CREATE TABLE copied AS SELECT 1 AS a', 'EXPLAIN ANALYZE INSERT INTO guarded VALUES (9)'],
    values: [
      { sql: 'true', json: true, type: 'bool' },
      { sql: "TINYINT '-128'", json: -128, type: 'int8' },
      { sql: "SMALLINT '32767'", json: 32767, type: 'int16' },
      { sql: '9223372036854775807', json: '9223372036854775807', type: 'int64' },
      { sql: "REAL '0.1'", json: 0.1, type: 'float' },
      { sql: "DOUBLE '1e16'", json: 1e16, csv: '1e+16', type: 'double' },
      { sql: '-infinity()', json: '-Infinity', type: 'double' },
      { sql: 'CAST(-0.5 AS decimal(9, 3))', json: '-0.500', type: 'decimal(9,3)' },
      { sql: 'CAST(0 AS decimal(38, 10))', json: '0.0000000000', type: 'decimal(38,10)' },
      { sql: "DECIMAL '0.000000001'", json: '0.000000001' },
      { sql: `'é,"한"🚀' || chr(10) || chr(0)`, json: 'é,"한"🚀\n\0', type: 'string' },
      { sql: "''", json: '', type: 'string' },
      { sql: "CAST('a' AS char(3))", json: 'a  ', type: 'string' },
      { sql: "X'00ff'", json: '\\x00ff', type: 'binary' },
      { sql: "DATE '0001-01-01'", json: '0001-01-01', type: 'date32' },
      { sql: "DATE '-0044-03-15'", json: '-0044-03-15', type: 'string' },
      { sql: "TIME '04:05:06.500'", json: '04:05:06.5' },
      { sql: "TIME '04:05:06 +09:00'", json: '04:05:06+09:00', type: 'string' },
      { sql: "TIMESTAMP '2031-02-03 04:05:06.123456780'", json: '2031-02-03 04:05:06.12345678', type: 'timestamp[ns]' },
      { sql: "TIMESTAMP '2031-02-03 04:05:06.123456789012'", json: '2031-02-03 04:05:06.123456789012', type: 'string' },
      {
        sql: "TIMESTAMP '2031-07-03 09:00:00.500 Europe/Lisbon'",
        json: '2031-07-03 09:00:00.5+01:00',
        parquet: '2031-07-03 08:00:00.5+00:00',
        type: 'timestamp[us,UTC]',
      },
      {
        sql: "TIMESTAMP '2031-02-03 00:00:00 -03:30'",
        json: '2031-02-03 00:00:00-03:30',
        parquet: '2031-02-03 03:30:00+00:00',
      },
      // This hour comes twice, and the server does not say which it means.
      {
        sql: "TIMESTAMP '2021-10-31 01:30:00 Europe/Lisbon'",
        json: '2021-10-31 01:30:00 Europe/Lisbon',
        type: 'string',
      },
      { sql: "INTERVAL '3' DAY", json: '3 00:00:00.000', type: 'string' },
      { sql: "INTERVAL '14' MONTH", json: '1-2', type: 'string' },
      { sql: `JSON '{"a":9007199254740993}'`, json: '{"a":9007199254740993}', type: 'string' },
      { sql: "UUID '00000000-0000-4000-8000-0000000000ff'", json: '00000000-0000-4000-8000-0000000000ff' },
      { sql: "IPADDRESS '2001:db8::1'", json: '2001:db8::1', type: 'string' },
      { sql: 'ARRAY[ARRAY[1, NULL], ARRAY[], NULL]', json: [[1, null], [], null], type: 'list<list<int32>>' },
      {
        sql: "CAST(ROW(1, 'x') AS ROW(a bigint, b varchar))",
        json: { a: 1, b: 'x' },
        type: 'struct<a:int64,b:string>',
      },
      { sql: "MAP(ARRAY[7], ARRAY[X'ff'])", json: { 7: '\\xff' }, type: 'map<int32,binary>' },
      { sql: "MAP(ARRAY[X'00ff'], ARRAY[1.50])", json: { '\\x00ff': '1.50' } },
      { sql: 'CAST(NULL AS integer)', json: null, type: 'int32' },
      { sql: 'NULL', json: null },
    ],
  },
};
