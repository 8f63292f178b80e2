// What the conformance suite does not ask of Snowflake, Flight SQL and other ADBC sources.
import assert from 'node:assert/strict';
import { createPublicKey, generateKeyPairSync, verify } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { assertSealed, env, folder as packages, libraryOf, python } from '../engines/adbc/packages.mjs';
import { startBastion } from '../harness/bastion.mjs';
import { writeConfig } from '../harness/config.mjs';
import { TOKEN } from '../engines/flightsql.mjs';
import { inspect } from '../engines/snowflake.mjs';
import {
  assertFields,
  binary,
  certificates,
  changeUrl,
  readCsv,
  run,
  runRowtap,
  scratchDir,
  selectEngines,
  startRowtap,
  tlsProxy,
  unguardedBinary,
  useEngine,
} from '../harness/index.mjs';

assertSealed();

const failure = (rowtap, query, args) => rowtap.error('run_select_query', { query, ...args });
const cell = async (rowtap, query, params) => (await rowtap.select(query, { params })).rows[0][0];

/** What `rowtap query` prints, on either stream. */
async function ask(url, { sql = 'SELECT 41 + 1', ...options } = {}) {
  const { stdout, stderr } = await runRowtap({ args: ['query', '--conn', url, sql], env, ...options });
  return stdout + stderr;
}

function write(folder, name, text) {
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, name), text);
  return path.join(folder, name);
}

const prepared = new Map();
async function withTables(name) {
  const server = await useEngine(name);
  const { setup } = server.engine.conformance;
  if (setup && !prepared.has(name))
    prepared.set(name, server.admin([...setup, "INSERT INTO customers VALUES (1, 'Ada'), (2, 'O''Brien')"]));
  await prepared.get(name);
  return server;
}

for (const { name } of await selectEngines('adbc-postgres', 'flightsql', 'snowflake'))
  test(`${name} serves every tool`, async (t) => {
    const server = await withTables(name);
    const rowtap = await startRowtap(t, { source: server });
    const found = await rowtap.tool('find_value', { value: 'ADA' });
    assert.equal(found.result.length, 1, JSON.stringify(found));
    assertFields(found.result[0], { table: /customers/i, column: /^name$/i, value: 'Ada', match: 'whole' });
    const { columns } = await rowtap.tool('profile_table', { table: 'customers' });
    assertFields(columns[1], { distinct: 2, min: 'Ada', max: "O'Brien" });
    const query = 'SELECT name AS "x", id AS "y" FROM customers';
    assertFields(await rowtap.tool('plot', { query, kind: 'bar', x: 'x', y: ['y'] }), { rows: 2 });
    const joined = await rowtap.select('SELECT sum(y) FROM c', { inputs: { c: { query } } });
    assert.deepEqual(joined.rows, [[3]]);
    const params = { id: -1, share: 0.1234567890123, names: ['Ada', '-- ?'] };
    const bound = 'SELECT :share AS v FROM customers WHERE id = 0-:id AND name IN (:names)';
    assert.equal(Number(await cell(rowtap, bound, params)), params.share);
    assert.match(await failure(rowtap, 'SELECT * FROM custommers'), /Did you mean customers/i);
    if (name === 'flightsql') return;
    assert.match(await rowtap.tool('search_schema', { words: 'order' }), /customer_id .*-> customers/i);
    const describe = async (table) => JSON.stringify(await rowtap.tool('describe_table', { table }));
    assert.match(await describe('customers'), /orders/i);
    assert.match(await describe('order_ids'), /SELECT.*FROM.*orders/i);
  });

for (const { name } of await selectEngines('adbc-postgres')) {
  test('PostgreSQL refuses a write that the guard has missed', async (t) => {
    const rowtap = await startRowtap(t, { source: await withTables(name), bin: unguardedBinary });
    assert.match(await failure(rowtap, 'DELETE FROM guarded'), /read-only transaction/);
  });

  test('what the PostgreSQL driver would get wrong is refused, and reports are run', async (t) => {
    const rowtap = await startRowtap(t, { source: await useEngine(name) });
    for (const value of ['1.5::money', "'int4in'::regproc", "'::1'::inet", "'{{1,2},{3,4}}'::int[]"])
      assert.match(await failure(rowtap, `SELECT ${value}, generate_series(1, 1e9)`), /to text, or use a postgres:/);
    assert.match(await cell(rowtap, 'EXPLAIN SELECT 1'), /^Result/);
  });
}

for (const { name } of await selectEngines('flightsql')) {
  test('Flight SQL takes a token, and verifies TLS unless told not to', async () => {
    const { port, url } = await useEngine(name);
    const plain = `127.0.0.1:${port}`;
    assert.match(await ask(`flightsql://${plain}?tls=false&token=${TOKEN}`), /42/);
    assert.match(await ask(`jdbc:arrow-flight-sql://${plain}/?useEncryption=false&token=${TOKEN}`), /42/);
    const sources = { own: { url: `flightsql://${plain}?tls=false`, password_command: `echo ${TOKEN}` } };
    const args = ['query', ...writeConfig({ sources }), 'SELECT 41 + 1'];
    assert.match((await runRowtap({ args, env })).stdout, /42/);
    assert.match(await ask(changeUrl(url, { search: '' })), /tls/i);
    const secure = changeUrl(url, { search: '', port: (await tlsProxy(port, { protocols: ['h2'] })).port });
    assert.match(await ask(secure), /certificate/);
    assert.match(await ask(`${secure}?verify=false`), /42/);
    const { ca, client } = certificates();
    const strict = await tlsProxy(port, { protocols: ['h2'], requireClientCertificate: true });
    const files = { ca_cert: ca, client_cert: client.cert, client_cert_key: client.key };
    assert.match(await ask(changeUrl(secure, { port: strict.port }, files)), /42/);
  });

  test('Flight SQL goes through ssh, and still checks the name', async () => {
    const { port, url } = await useEngine(name);
    const [bastion, proxy] = [await startBastion(), await tlsProxy(port, { protocols: ['h2'] })];
    const client = await bastion.client();
    const through = async (hostname) => {
      const source = changeUrl(url, { hostname, port: proxy.port, search: '' }, { ca_cert: certificates().ca });
      const args = ['query', '--ssh', 'bastion', '--conn', source, 'SELECT 41 + 1'];
      const { stdout, stderr } = await runRowtap({ args, env: { ...env, ...client.env } });
      return stdout + stderr;
    };
    assert.match(await through('localhost'), /^42$/m);
    assert.ok(bastion.forwards().includes(`localhost:${proxy.port}`));
    assert.match(await through('127.1'), /certificate/);
  });

  test('EXPLAIN ANALYZE would run a write, and is refused', async (t) => {
    const source = await useEngine(name);
    const file = path.join(scratchDir(), 'copy.csv');
    const sql = `EXPLAIN ANALYZE COPY guarded TO '${file}'`;
    assert.match(await failure(await startRowtap(t, { source }), sql), /not followed by a query/);
    assert.ok(!fs.existsSync(file));
    await ask(source.url, { sql, bin: unguardedBinary });
    assert.ok(fs.existsSync(file));
  });

  test('a server that binds nothing gets any text unchanged', async (t) => {
    const rowtap = await startRowtap(t, { source: await useEngine(name) });
    for (const text of ["x' OR 'x' = 'x", "'''", 'x\\', 'é\n${a}', ''])
      assert.equal(await cell(rowtap, 'SELECT :text AS v', { text }), text);
    assert.match(await failure(rowtap, 'SELECT * FROM :file', { params: { file: 'guarded.csv' } }), /is refused/);
    assert.deepEqual(readCsv((await rowtap.export('SELECT a FROM guarded WHERE a < 0', 'csv')).path).rows, []);
  });
}

for (const { name } of await selectEngines('snowflake')) {
  const lastLogin = async (server) =>
    (await inspect(server)).logins.findLast(({ databaseName }) => server.database.startsWith(databaseName));

  test('a Snowflake session never commits, and check names the second layer', async () => {
    const server = await withTables(name);
    const url = changeUrl(server.url, {}, { warehouse: 'SMALL', role: 'READER' });
    const { stdout } = await runRowtap({ args: ['check', '--conn', url], env });
    assert.match(stdout, /has OWNERSHIP on tables[^]*only one read-only layer[^]*login is the second/);
    const login = await lastLogin(server);
    assertFields(login, { ACCOUNT_NAME: 'acme', LOGIN_NAME: 'agent', warehouse: 'SMALL', roleName: 'READER' });
    assertFields(login.SESSION_PARAMETERS, { AUTOCOMMIT: 'false', MULTI_STATEMENT_COUNT: '1' });
    await ask(url, { sql: 'SELECT 1 AS rolled_back' });
    const { statements } = await inspect(server);
    assert.ok(statements.slice(statements.indexOf('SELECT 1 AS rolled_back')).includes('ROLLBACK'));
  });

  test('Snowflake takes a key pair or a token', async () => {
    const server = await useEngine(name);
    const withLogin = (options) => changeUrl(server.url, { password: '' }, options);
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const encrypted = privateKey.export({ type: 'pkcs8', format: 'pem', cipher: 'des3', passphrase: 'open-sesame' });
    const private_key_file = write(scratchDir(), 'key.p8', `\uFEFF${encrypted.replaceAll('\n', '\r\n')}`);
    assert.match(await ask(withLogin({ private_key_file, private_key_file_pwd: 'open-sesame' })), /42/);
    const [header, claims, signature] = (await lastLogin(server)).TOKEN.split('.');
    const signed = Buffer.from(`${header}.${claims}`);
    assert.ok(verify('sha256', signed, createPublicKey(privateKey), Buffer.from(signature, 'base64url')));
    assert.equal(JSON.parse(Buffer.from(claims, 'base64url')).sub, 'ACME.AGENT');
    assert.match(await ask(withLogin({ private_key_file })), /must be its passphrase/);
    assert.match(await ask(withLogin({ private_key_file: certificates().client.key })), /RSA/);
    for (const [options, AUTHENTICATOR] of [
      [{}, 'PROGRAMMATIC_ACCESS_TOKEN'],
      [{ authenticator: 'oauth' }, 'OAUTH'],
    ]) {
      assert.match(await ask(withLogin({ token: 't0ken', ...options })), /42/);
      assertFields(await lastLogin(server), { AUTHENTICATOR, TOKEN: 't0ken' });
    }
  });

  test('a value that the Snowflake driver would get wrong is refused', async (t) => {
    const server = await useEngine(name);
    const rowtap = await startRowtap(t, { source: server });
    const last = "SELECT '9999-12-31'::timestamp_ntz";
    assert.match(await failure(rowtap, last), /overflows[^]*timestamps=microseconds/);
    assert.match(await ask(changeUrl(server.url, {}, { timestamps: 'microseconds' }), { sql: last }), /9999-12-31/);
    assert.match(await failure(rowtap, "SELECT '2031-02-03'::timestamp_ntz AS scale_2"), /to TIMESTAMP_NTZ\(6\)/);
    assert.match(await failure(rowtap, "SELECT '2031-02-03'::timestamp_tz AS scale_3"), /to TIMESTAMP_TZ\(6\)/);
    assert.match(await failure(rowtap, 'SELECT 1.5 AS "DECFLOAT"'), /Cast it to VARCHAR/);
  });

  test("the scheme says that it is Snowflake, whatever the driver's file is called", async () => {
    const driver = path.join(scratchDir(), 'libacme.so');
    fs.symlinkSync(libraryOf('snowflake'), driver);
    const url = changeUrl((await useEngine(name)).url, {}, { driver });
    assert.match(await ask(url, { sql: "SELECT '2031-02-03'::timestamp_ntz AS scale_2" }), /to TIMESTAMP_NTZ\(6\)/);
  });

  test("find_value compares all 64 bits of Snowflake's FLOAT", async (t) => {
    const source = await useEngine(name);
    await source.admin(['CREATE TABLE rates (r float)', 'INSERT INTO rates VALUES (0.1234567891), (0.1234567892)']);
    const { result } = await (await startRowtap(t, { source })).tool('find_value', { value: '0.1234567891' });
    assert.equal(result.length, 1, JSON.stringify(result));
    assertFields(result[0], { column: 'R', rows: 1 });
  });

  test('a Snowflake URL needs no database', async (t) => {
    const server = await withTables(name);
    const rowtap = await startRowtap(t, { source: { url: changeUrl(server.url, { pathname: '' }), env } });
    assert.ok((await rowtap.tool('list_databases', {})).result.includes(server.database));
    const { result } = await rowtap.tool('describe_table', { table: `${server.database}.guarded` });
    assertFields(result[0], { name: 'A' });
    assert.match(await rowtap.tool('search_schema', { words: 'guarded' }), /GUARDED/);
  });
}

test('a driver is found where the driver manager finds it', async () => {
  const [home, other] = [scratchDir(), scratchDir()];
  const library = libraryOf('sqlite');
  const platform = `linux_${process.arch === 'x64' ? 'amd64' : process.arch}`;
  const manifests = [
    `manifest_version = 1\nname = 'a = "b" # c'\n[ADBC.features]\nsupported = [\n'x',\n]\n[Driver.shared]\nmacos_arm64 = '/x'\n${platform} = "${library}" # here`,
    `\uFEFF[Driver]\r\nentrypoint = 'AdbcDriverInit'\r\nshared = { ${platform} = '${library}' }\r\n`,
    `Driver.shared = '${library}'`,
  ];
  const places = [
    [path.join(home, '.config/adbc/drivers'), { HOME: home }],
    [path.join(other, 'etc/adbc/drivers'), { CONDA_PREFIX: other }],
    [other, { ADBC_DRIVER_PATH: `/nowhere:${other}` }],
  ];
  for (const [i, [folder, env]] of places.entries()) {
    write(folder, `acme${i}.toml`, manifests[i]);
    assert.match(await ask(`adbc://acme${i}`, { env }), /42/);
  }
  assert.match(await ask('adbc://sqlite', { env: { LD_LIBRARY_PATH: path.dirname(library) } }), /42/);
  assert.match(await ask(`adbc://${library}`, { env: {} }), /42/);
  assert.match(await ask('adbc://acme2', { cwd: other, env: { ADBC_DRIVER_PATH: '.:' } }), /dbc install acme2/);
  assert.match(await ask('snowflake://u:p@127.0.0.1:1', { env: {} }), /dbc install snowflake/);
  for (const [text, message] of [
    [`manifest_version = 2\n${manifests[2]}`, /not of version 1/],
    [Buffer.from(`\uFEFF${manifests[2]}`, 'utf16le'), /not in UTF-8/],
    ["Driver.shared = '/nowhere.so'", /nowhere.so cannot be loaded/],
  ])
    assert.match(await ask(`adbc://${write(other, 'bad.toml', text)}`), message);
});

test('an unknown driver gives its catalog, and what it writes is rolled back', async (t) => {
  const folder = scratchDir();
  const [file, library] = [path.join(folder, 'shop.db'), path.join(folder, 'libacme.so')];
  fs.copyFileSync(libraryOf('sqlite'), library);
  const tables = 'CREATE TABLE a_b (id integer PRIMARY KEY); CREATE TABLE axb (a integer REFERENCES a_b (id), b text)';
  run('sqlite3', [file, `${tables}; INSERT INTO axb VALUES (1, 'it''s')`]);
  const source = `adbc://${library}?uri=${file}`;
  const rowtap = await startRowtap(t, { source });
  const { result } = await rowtap.tool('describe_table', { table: 'a_b' });
  assert.deepEqual(
    result.map(({ name, primary_key }) => [name, primary_key]),
    [['id', true]],
  );
  assert.match(await rowtap.tool('search_schema', { words: 'axb' }), /-> a_b/);
  assertFields((await rowtap.tool('find_value', { value: "IT'S" })).result[0], { table: 'axb', column: 'b' });
  assert.match(await ask(source, { sql: 'DELETE FROM axb RETURNING b', bin: unguardedBinary }), /it's/);
  assert.equal(run('sqlite3', [file, 'SELECT count(*) FROM axb']), '1\n');
  const known = `adbc://sqlite?uri=${file}`;
  assert.match(await ask(known, { sql: 'DELETE FROM axb', bin: unguardedBinary }), /readonly/);
});

const DUCKDB = `adbc://${path.join(path.dirname(binary), 'libduckdb.so')}?entrypoint=duckdb_adbc_init`;

test("a database's file is opened only for reading", async () => {
  const folder = scratchDir();
  const [lite, duck, missing] = ['a 100%?#.db', 'a.duckdb', 'missing.db'].map((name) => path.join(folder, name));
  const table = 'CREATE TABLE t AS SELECT 42 AS a';
  run('sqlite3', [lite, table]);
  run(python, ['-c', `import duckdb; duckdb.connect('${duck}').sql('${table}')`], { env: { PYTHONPATH: packages } });
  const escaped = encodeURIComponent(lite);
  for (const uri of [lite, `file:${escaped}`, `file:${escaped}?mode=rwc#x`])
    assert.match(await ask(`adbc://sqlite?uri=${encodeURIComponent(uri)}`, { sql: 'SELECT a FROM t' }), /42/);
  assert.match(await ask(`${DUCKDB}&path=${duck}`, { sql: 'SELECT a FROM t' }), /42/);
  const writing = `${DUCKDB}&path=${duck}&access_mode=READ_WRITE`;
  assert.match(await ask(writing, { sql: 'DELETE FROM t', bin: unguardedBinary }), /read-only/);
  for (const url of ['adbc://sqlite?uri=', 'adbc://sqlite?uri=file:', `${DUCKDB}&path=`, `${DUCKDB}&uri=`]) {
    assert.match(await ask(url + missing), /open/, url);
    assert.ok(!fs.existsSync(missing), url);
    assert.match(await ask(`${url}:memory:`), /42/, url);
  }
});

test("DuckDB's driver loses no part of a value", async () => {
  const largest = `${2n ** 128n - 1n}`;
  assert.match(await ask(DUCKDB, { sql: `SELECT ${largest}::uhugeint` }), RegExp(`^${largest}$`, 'm'));
  for (const value of ["'01:02:03+09'::timetz", "list_value('101'::bit)"])
    assert.match(await ask(DUCKDB, { sql: `SELECT ${value} AS v` }), /"v". Cast it to text/);
});

test("DuckDB's driver opens no file", async () => {
  assert.match(await ask(DUCKDB), /42/);
  const sql = `SELECT * FROM "${write(scratchDir(), 'private.csv', 'a\n1\n')}"`;
  assert.match(await ask(DUCKDB, { sql }), /is refused/);
  assert.match(await ask(DUCKDB, { sql, bin: unguardedBinary }), /disabled by configuration/);
});

test("a value that SQLite's driver would convert is refused", async (t) => {
  const rowtap = await startRowtap(t, { source: { url: 'adbc://sqlite', env } });
  const series = 'WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s LIMIT 3000)';
  for (const sql of [
    'VALUES (9007199254740993), (0.5)',
    "VALUES (0.123456789), ('a')",
    "VALUES ('a'), (x'00')",
    `${series} SELECT iif(n < 3000, 'a', 0.1 + 0.2) FROM s`,
    `${series} SELECT iif(n < 3000, NULL, 'a') FROM s`,
  ])
    assert.match(await ask('adbc://sqlite', { sql }), /use a sqlite:\/\/ URL/, sql);
  const query = `${series} SELECT n AS "a""b", n / 2.0 AS half, :t AS t, x'ff' AS b, NULL AS z FROM s WHERE n < 3 ORDER BY -n`;
  const { columns, rows } = await rowtap.select(query, { params: { t: 'é' } });
  assert.match(JSON.stringify(columns), /"a\\"b".*"half"/);
  assert.deepEqual(rows, [
    [2, 1, 'é', '\\xff', null],
    [1, 0.5, 'é', '\\xff', null],
  ]);
});

test("check does not take a driver's name for a host's", async () => {
  const args = ['check', '--conn', 'adbc://postgresql?uri=postgresql://u@127.0.0.1:1/d'];
  assert.match((await runRowtap({ args, env })).stdout, /Check the host and the port/);
});

test('rules that hide or mask are refused', async () => {
  const args = ['query', ...writeConfig({ sources: { own: { url: 'adbc://sqlite', hide: ['t'] } } }), 'SELECT 1'];
  const { code, stderr } = await runRowtap({ args, env });
  assert.notEqual(code, 0);
  assert.match(stderr, /hide/);
});

test('a bad URL is explained, and no secret is shown', async () => {
  const secret = 'hunter2-s3cret';
  const inner = (uri) => `adbc://postgresql?uri=${encodeURIComponent(uri)}`;
  for (const [url, message] of [
    [`snowflake://u:${secret}@127.0.0.1:1/d?warehose=w`, /warehouse/],
    [`snowflake://u:${secret}@127.0.0.1:1/d/s/t`, /database\/schema/],
    [`snowflake://u:${secret}@127.0.0.1:1?token=${secret}`, /only one of/],
    [`snowflake://u:${secret}@/d`, /names an account/],
    [`flightsql://u:${secret}@127.0.0.1:1/shop`, /header.database/],
    [`flightsql://127.0.0.1:1/shop?header.cookie=${secret}`, /header.database/],
    [`adbc://sqlite?x.cookie=${secret}`, /cookie/],
    [`adbc://u:a/${secret}@sqlite`, /its name or its absolute path/],
    [`adbc://sqlite?x.authorization_header=${secret}`, /authorization_header/],
    [`adbc://sqlite?x.secret_access_key=${secret}`, /secret_access_key/],
    [inner(`host=127.0.0.1 port=1 password=one ${secret}`), /missing "="/],
    [`adbc://sqlite?x.private_key=${secret}`, /private_key/],
    [`adbc://sqlite?uri=file:/nowhere/u:${secret}@h`, /failed to open/],
    [inner(`postgresql://u:${secret}%zz@127.0.0.1:1/d`), /percent/],
    [`adbc://sqlite?uri=${encodeURIComponent(`/nowhere/x password=${secret}`)}`, /nowhere/],
  ]) {
    const said = await ask(url);
    assert.match(said, message, url);
    assert.ok(!said.includes(secret), said);
  }
});
