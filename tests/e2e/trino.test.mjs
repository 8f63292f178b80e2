// What is particular to Trino: against the real engine, and against a mock for what a lone server never does.
import assert from 'node:assert/strict';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { dial } from '../harness/dial.mjs';
import {
  assertExportsFail,
  assertFields,
  certificates,
  changeUrl,
  listen,
  runRowtap,
  sanitizer,
  scratchDir,
  selectEngines,
  startRowtap,
  tcpProxy,
  tlsOptions,
  unguardedBinary,
  useEngine,
  waitFor,
} from '../harness/index.mjs';

for (const { name } of await selectEngines('trino'))
  test(name, async (t) => {
    const server = await useEngine(name);
    const rowtap = await startRowtap(t, { source: server });

    await t.test('parameters of every kind', async () => {
      const params = { t: "it's \\ 한", z: 'a\0b', r: 0.1, i: -5, b: true, n: 1 };
      const { rows } = await rowtap.select("SELECT :t, :z, :r, :i, :b, '?''' LIMIT :n", { params });
      assert.deepEqual(rows, [[params.t, params.z, 0.1, -5, true, "?'"]]);
    });

    await t.test("a map's keys follow the value rules", async () => {
      const keys = {
        "TIMESTAMP '2031-02-03 04:05:06.50 Asia/Seoul'": '2031-02-03 04:05:06.5+09:00',
        "REAL '1e10'": '10000000000.0',
        "DECIMAL '0.00000001'": '0.00000001',
      };
      const { rows } = await rowtap.select(`SELECT ${Object.keys(keys).map((key) => `MAP(ARRAY[${key}], ARRAY[1])`)}`);
      assert.deepEqual(rows, [Object.values(keys).map((key) => ({ [key]: 1 }))]);
    });

    await t.test("times follow the server's zone rules, whatever this host's are", async (t) => {
      const rowtap = await startRowtap(t, { source: server, env: { TZDIR: scratchDir() } });
      const cases = [
        "(200000000, 'EET'), (200000000, 'WET'), (-1500000000, 'Europe/Amsterdam'), (-1500000000, 'UTC')",
        "(1743296399, 'EET'), (1743296400, 'EET'), (20000000000, 'EET'), (20016000000, 'EET')", // a change, and 2603
      ];
      // On a busy machine one call may not have time to learn every zone. The next goes on from there.
      const { rows } = await waitFor(
        'all the zones',
        async () => {
          const result = await rowtap.select(`SELECT from_unixtime(t, z), t FROM (VALUES ${cases}) v(t, z)`);
          return !result.notes && result;
        },
        90,
      );
      assert.equal(rows.length, 8);
      for (const [shown, seconds] of rows) {
        const [hours, minutes, rest = 0] = shown.slice(20).split(':').map(Number);
        assert.equal(
          Date.parse(`${shown.slice(0, 19)}Z`) / 1000 - (hours * 3600 + minutes * 60 + rest),
          seconds,
          shown,
        );
      }
    });

    await t.test('calls wait when the resource group has a full queue', async (t) => {
      const cramped = await startRowtap(t, { source: changeUrl(server.url, {}, { source: 'cramped' }) });
      const numbers = [1, 2, 3, 4, 5, 6];
      const results = await Promise.all(numbers.map((n) => cramped.select(`SELECT ${n}`)));
      assert.deepEqual(
        results.flatMap(({ rows }) => rows[0]),
        numbers,
      );
    });

    await t.test('types that have no rule of their own are text', async () => {
      const { rows } = await rowtap.select('SELECT approx_set(1), MAP(ARRAY[ROW(1)], ARRAY[2])');
      assert.equal(typeof rows[0][0], 'string');
      assert.deepEqual(Object.values(rows[0][1]), [2]);
    });

    await t.test('SHOW, DESCRIBE and EXPLAIN', async () => {
      for (const query of ['SHOW CATALOGS;', 'DESCRIBE system.runtime.nodes', 'EXPLAIN SELECT 1'])
        assert.ok((await rowtap.select(query)).row_count > 0);
    });

    await t.test('the engine alone refuses writes, and no transaction is left open', async (t) => {
      const open = async () =>
        (await server.admin('SELECT transaction_id FROM system.runtime.transactions WHERE read_only')).flat();
      const earlier = await open(); // a full queue refuses a ROLLBACK too
      await server.admin('CREATE TABLE kept AS SELECT 1 AS a');
      const unguarded = await startRowtap(t, { source: server, bin: unguardedBinary });
      for (const query of ['INSERT INTO kept VALUES (2)', 'DROP TABLE kept', 'CREATE TABLE made AS SELECT 1 AS a'])
        assert.match(await unguarded.error('run_select_query', { query }), /READ_ONLY_VIOLATION/);
      assert.deepEqual(await server.admin('SELECT a FROM kept'), [['1']]);
      await waitFor('the transactions to end', async () => (await open()).every((id) => earlier.includes(id)));
    });

    await t.test('a time zone and roles reach the server, also without transactions', async (t) => {
      const options = { timezone: 'Asia/Seoul', role: 'all', transactions: 'false' };
      const rowtap = await startRowtap(t, { source: changeUrl(server.url, {}, options) });
      assert.deepEqual((await rowtap.select('SELECT current_timezone()')).rows, [['Asia/Seoul']]);
    });

    await t.test('a URL with no schema, as ConnectorX has it', async (t) => {
      const bare = await startRowtap(t, { source: changeUrl(server.url, { pathname: server.database.split('.')[0] }) });
      assert.ok((await bare.tool('list_databases', {})).result.includes(server.database));
      assert.equal((await bare.tool('describe_table', { table: `${server.database}.kept` })).result.length, 1);
      assert.match(await bare.error('list_tables', {}), /database/);
    });
  });

const PASSWORD = 'p@ss:wörd';
const TOKEN = 'eyJh.eyJz.c2ln';
const columns = [{ name: 'n', type: 'bigint', typeSignature: { rawType: 'bigint', arguments: [] } }];

/** Serves `steps` in turn after the query is posted: a status, a page, or a page's text. */
async function startMock(t, { password = PASSWORD, startsTransactions = true, wrapper, options } = {}) {
  const mock = { steps: [], zoneLookUps: 0, log: [] };
  const server = https.createServer(tlsOptions(), async (request, response) => {
    const sql = await text(request);
    mock.log.push({ sql, ...request.headers });
    const logins = [`Basic ${Buffer.from(`ann:${PASSWORD}`).toString('base64')}`, `Bearer ${TOKEN}`];
    if (!logins.includes(request.headers.authorization))
      return response.writeHead(401).end('Access Denied: Invalid credentials');
    if (sql.startsWith('START') && startsTransactions) response.setHeader('x-trino-started-transaction-id', 't1');
    if (/^(START|ROLLBACK)/.test(sql) || request.method === 'DELETE') return response.end('{}');
    if (sql.includes('from_unixtime')) {
      mock.zoneLookUps++;
      return mock.zone ? response.end(JSON.stringify({ data: [[mock.zone]] })) : response.writeHead(500).end();
    }
    const step = mock.steps.shift();
    if (typeof step === 'number') return response.writeHead(step).end('From the balancer');
    // Behind a proxy, the server's idea of its own address is of no use.
    const nextUri = mock.steps.length ? 'http://127.0.0.1:1/v1/statement/executing/1' : undefined;
    response.end(typeof step === 'string' ? step : JSON.stringify({ nextUri, ...step }));
  });
  const login = password ? `ann:${encodeURIComponent(password)}@` : '';
  mock.link = await tcpProxy(await listen(server));
  const source = changeUrl(
    `trino+https://${login}127.0.0.1:${mock.link.port}/c`,
    {},
    { ca_cert: certificates().ca, ...options },
  );
  return Object.assign(mock, { rowtap: await startRowtap(t, { source, wrapper }) });
}

test('Trino behind a balancer', async (t) => {
  const mock = await startMock(t);
  mock.steps = [
    503,
    {},
    { columns },
    502,
    { columns, data: [[1]] },
    429,
    { columns, data: [] },
    { columns, data: [[2]] },
  ];
  assert.deepEqual((await mock.rowtap.select('SELECT n FROM t')).rows, [[1], [2]]);
  for (const [last, message] of [
    [500, /status 500: From the balancer/],
    ['{"data":[[2],[3', /cut short/],
    [{ data: [[2, 3]] }, /not the JSON/],
    [{ columns: [{ ...columns[0], type: 'real' }], data: [[2]] }, /other columns/],
    [{ data: [[2]], error: { errorName: 'GENERIC_INTERNAL_ERROR', errorCode: 65536, message: 'Late' } }, /65536.*Late/],
  ]) {
    mock.steps = [{ columns, data: [[1]] }, last, { columns, data: [[1]] }, last];
    await assertExportsFail(mock.rowtap, 'SELECT n FROM t', message);
  }
});

test('Trino takes a JWT, roles and a routing group', async (t) => {
  for (const [login, headers] of [
    [
      { password: '', options: { access_token: TOKEN, role: 'analyst', routing_group: 'adhoc' } },
      { 'x-trino-user': undefined, 'x-trino-role': 'system=ROLE%7Banalyst%7D', 'x-trino-routing-group': 'adhoc' },
    ],
    [
      { password: TOKEN, options: { auth: 'jwt', role: 'hive:data;system:all' } },
      { 'x-trino-user': 'ann', 'x-trino-role': 'hive=ROLE%7Bdata%7D,system=ALL' },
    ],
  ]) {
    const mock = await startMock(t, login);
    mock.steps = [{ columns, data: [[1]] }];
    assert.deepEqual((await mock.rowtap.select('SELECT n FROM t')).rows, [[1]]);
    for (const request of mock.log) assertFields(request, { authorization: `Bearer ${TOKEN}`, ...headers });
  }
  for (const [source, message] of [
    [`trino+http://127.0.0.1:1?access_token=${TOKEN}`, /only over HTTPS/],
    [`trino+https://a:b@127.0.0.1:1?access_token=${TOKEN}`, /not both/],
    ['trino+http://127.0.0.1:1?role=hive:', /option role/],
    ['trino+http://127.0.0.1:1?role={"hive":1}', /option role/],
  ])
    assert.match((await runRowtap({ source })).stderr, message);
});

test('Trino Gateway, which loses transactions, is named, and passed without them', async (t) => {
  const lost = await startMock(t);
  lost.steps = [{ error: { errorName: 'UNKNOWN_TRANSACTION', message: 'Unknown transaction ID' } }];
  assert.match(await lost.rowtap.error('run_select_query', { query: 'SELECT 1' }), /transactions=false/);
  const mock = await startMock(t, { options: { transactions: 'false' } });
  mock.steps = [{ columns, data: [[1]] }];
  assert.deepEqual((await mock.rowtap.select('SELECT n FROM t')).rows, [[1]]);
  assert.match(await mock.rowtap.error('run_select_query', { query: 'DROP TABLE t' }), /read-only/);
  assert.deepEqual(
    mock.log.map(({ sql }) => sql),
    ['SELECT n FROM t'],
  );
});

test('Trino replaces a link that was dropped while idle', async (t) => {
  const mock = await startMock(t);
  for (const n of [1, 2]) {
    mock.steps = [{ columns, data: [[n]] }];
    assert.deepEqual((await mock.rowtap.select('SELECT n FROM t')).rows, [[n]]);
    mock.link.drop();
  }
  assert.equal(mock.link.connections, 2);
});

const instants = (...texts) => ({
  columns: [{ name: 'at', type: 'timestamp', typeSignature: { rawType: 'timestamp with time zone', arguments: [] } }],
  data: texts.map((text) => [text]),
});

test("Trino's zone rules come from this host only if the server does not give them", async (t) => {
  const mock = await startMock(t);
  const select = () => {
    mock.steps = [instants('2020-01-01 00:00:00 Asia/Seoul', '1980-01-01 00:00:00 Asia/Seoul')];
    return mock.rowtap.select('SELECT at FROM t');
  };
  const guessed = await select();
  assert.deepEqual(guessed.rows.flat(), ['2020-01-01 00:00:00+09:00', '1980-01-01 00:00:00 Asia/Seoul']);
  assert.match(guessed.notes[0], /could not be asked/);
  for (mock.zone of ['0 3600', undefined]) {
    const { rows, notes } = await select();
    assert.deepEqual([rows.flat(), notes], [['2020-01-01 00:00:00+01:00', '1980-01-01 00:00:00+01:00'], undefined]);
  }
});

test(
  'a huge Trino cell or array fails its call alone',
  { skip: sanitizer ? 'a sanitizer needs more memory' : false },
  async (t) => {
    const mock = await startMock(t, { wrapper: ['prlimit', '--data=300000000'] });
    const array = { rawType: 'array', arguments: [{ value: { rawType: 'bigint' } }] };
    for (const [typeSignature, value] of [
      [{ rawType: 'varchar' }, `"${'x'.repeat(50e6)}"`],
      [array, `[${'1,'.repeat(10e6)}1]`],
    ]) {
      const page = `{"columns":${JSON.stringify([{ name: 'v', typeSignature }])},"data":[[null],[${value}]]}`;
      mock.steps = [page];
      assert.match(
        await mock.rowtap.error('run_sql', { query: 'SELECT v FROM t', output_path: 'v.parquet' }),
        /too large for the memory/,
      );
    }
    mock.steps = [{ columns, data: [[1]] }];
    assert.deepEqual((await mock.rowtap.select('SELECT n FROM t')).rows, [[1]]);
  },
);

test("Trino takes a Dial's address and password, and gives its error's name as the code", async (t) => {
  const mock = await startMock(t);
  const through = (origin, ...passwords) => dial(`trino+${origin}`, 'SELECT 1', { port: mock.link.port, passwords });
  const rest = `:1/c?ca_cert=${certificates().ca}`;
  mock.steps = [instants('2020-01-01 00:00:00 Asia/Seoul')];
  assert.match(await through(`https://ann:old@localhost${rest}`, '-', PASSWORD), /^\[\] .*401.*\nok\n$/);
  assert.equal(mock.zoneLookUps, 1, 'the second connection is dialled in the same way');
  mock.steps = [{ error: { errorName: 'TABLE_NOT_FOUND', errorCode: 46, message: 'No' } }];
  assert.match(await through(`https://ann@localhost${rest}`, PASSWORD), /^\[TABLE_NOT_FOUND\] /);
  assert.match(await through(`https://ann@127.0.0.2${rest}`, PASSWORD), /TLS with/);
  assert.match(await through('http://ann@localhost:1/c', PASSWORD), /only over HTTPS/);
});

test('Trino runs nothing without a password that is right, HTTPS and a read-only transaction', async (t) => {
  const refusal = async (options) =>
    (await startMock(t, options)).rowtap.error('run_select_query', { query: 'SELECT 1' });
  assert.match(await refusal({ password: 'wrong' }), /401.*Invalid credentials/);
  assert.match(await refusal({ startsTransactions: false }), /read-only transaction/);
  assert.match((await runRowtap({ source: 'trino+http://ann:secret@127.0.0.1:1/c' })).stderr, /only over HTTPS/);
});
