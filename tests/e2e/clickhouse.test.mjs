// What is particular to ClickHouse, against the real engine. Its older releases are played by a proxy.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { test } from 'node:test';
import { login, variables } from '../engines/clickhouse.mjs';
import { httpProxy } from '../engines/clickhouse/proxy.mjs';
import { dial } from '../harness/dial.mjs';
import {
  assertExportsFail,
  assertFields,
  certificates,
  changeUrl,
  readParquet,
  runRowtap,
  sanitizer,
  secondTier,
  selectEngines,
  startEngine,
  startRaw,
  startRowtap,
  tlsProxy,
  usage,
  waitFor,
} from '../harness/index.mjs';

const point = [1, 2.5];
const integer = (family) => {
  const bits = BigInt(family.match(/\d+/)[0]);
  const value = family.startsWith('U') ? 2n ** bits - 1n : -(2n ** (bits - 1n));
  return [`to${family}('${value}')`, bits < 64 ? Number(value) : `${value}`];
};
const byPattern = [
  [/^U?Int\d+$/, integer],
  [/^Interval/, (family) => [`to${family}(-3)`, '-3']],
  [/^Decimal\d+$/, (family) => [`to${family}('-1.5', 3)`, '-1.500']],
  [/^Enum/, (family) => [`CAST('b\\'\\t' AS ${family}('a' = 1, 'b\\'\\t' = -2))`, "b'\t"]],
  [/Float\d+$/, (family) => [`to${family}(-1.5)`, -1.5]],
  [/^(Ring|LineString|MultiPoint)$/, (family) => [`CAST([(1, 2.5)] AS ${family})`, [point]]],
  [/^(Polygon|MultiLineString)$/, (family) => [`CAST([[(1, 2.5)]] AS ${family})`, [[point]]]],
  [/^DateTime(32)?$/, (family) => [`CAST('2106-02-07 06:28:15' AS ${family})`, '2106-02-07 06:28:15+00:00']],
];
// [SQL, JSON, whether only the server can show it]
const FAMILIES = {
  Bool: ['true', true],
  String: ["'a\\tb\\\\N\\r\\n\\0'", 'a\tb\\N\r\n\0'],
  FixedString: ["toFixedString('a', 2)", 'a\0'],
  Decimal: [`CAST('${'9'.repeat(36)}.1' AS Decimal(38, 2))`, `${'9'.repeat(36)}.10`],
  Date: ["toDate('2149-06-06')", '2149-06-06'],
  Date32: ["toDate32('1900-01-01')", '1900-01-01'],
  DateTime64: ["toDateTime64('2199-07-01 00:00:00.5', 4, 'America/St_Johns')", '2199-07-01 00:00:00.5-02:30'],
  Time: ["CAST('-100:00:01' AS Time)", '-100:00:01'],
  Time64: ["CAST('04:05:06.5' AS Time64(3))", '04:05:06.5'],
  UUID: ["toUUID('01234567-89ab-4def-8123-456789abcdef')", '01234567-89ab-4def-8123-456789abcdef'],
  IPv4: ["toIPv4('192.0.2.255')", '192.0.2.255'],
  IPv6: ["toIPv6('::ffff:192.0.2.1')", '::ffff:192.0.2.1'],
  Nothing: ['[]', []],
  Nullable: ["CAST(NULL AS Nullable(Enum8('a' = 1)))", null],
  LowCardinality: ["CAST(['a', NULL, '', 'NULL'] AS Array(LowCardinality(Nullable(String))))", ['a', null, '', 'NULL']],
  SimpleAggregateFunction: ['CAST(7 AS SimpleAggregateFunction(sum, UInt64))', 7],
  Array: ['[[1, NULL], []]', [[1, null], []]],
  Tuple: ["CAST((tuple(), '),') AS Tuple(`a ,` Tuple(), String String))", { 'a ,': '()', String: '),' }],
  Nested: ["CAST([(1, 'x')] AS Nested(a Int8, b String))", [{ a: 1, b: 'x' }]],
  Map: ["map(toDate('2031-02-03'), [toDecimal32(1, 1)])", { '2031-02-03': ['1.0'] }],
  Point: ['CAST((1, 2.5) AS Point)', point],
  MultiPolygon: ['CAST([[[(1, 2.5)]]] AS MultiPolygon)', [[[point]]]],
  AggregateFunction: ['countState() FROM numbers(200)', '\\xc801', true],
  Variant: ["CAST(['a\\'b'] AS Variant(Array(String), UInt8))", "['a\\'b']", true],
  Dynamic: ["CAST('it\\'s\\n' AS Dynamic)", "it's\n", true],
  JSON: [String.raw`CAST('{"a":"x\\"y"}' AS JSON)`, String.raw`{"a":"x\"y"}`, true],
  Geometry: ['CAST(CAST((1, 2.5) AS Point) AS Geometry)', '(1,2.5)', true],
  QBit: ['CAST([1, 2] AS QBit(Float32, 2))', '[1,2]', true],
};
// A column that makes the whole query come as text.
const OPAQUE = 'CAST(NULL AS Dynamic)';

async function families(t, { rowtap, server }) {
  for (const [family] of await server.admin("SELECT name FROM system.data_type_families WHERE alias_to = ''")) {
    const known = FAMILIES[family] ?? byPattern.find(([pattern]) => pattern.test(family))?.[1](family);
    assert.ok(known, `${family} has no case`);
    const [sql, json, isOpaque] = known;
    const [select, expected] = isOpaque ? [sql, [json]] : [`${sql} AS v, [v, v]`, [json, [json, json]]];
    assert.deepEqual((await rowtap.select(`SELECT ${select}`)).rows, [expected], family);
    assert.deepEqual((await rowtap.select(`SELECT ${OPAQUE}, ${select}`)).rows, [[null, ...expected]], family);
  }
}

async function bothFormatsAgree(t, { rowtap, server }) {
  const columns = `a Int128, b Nullable(Decimal(30, 4)), c Array(Array(Nullable(String))), d Map(String, Array(Int16)),
    e LowCardinality(Nullable(String)), f Array(Tuple(x LowCardinality(FixedString(2)), y Nullable(UUID))), g IPv6,
    h Nullable(Enum16('a' = -300, 'b' = 5, 'c' = 9)), i DateTime('Asia/Kolkata'), j Float32, k Array(Bool)`;
  await server.admin(`CREATE TABLE random ENGINE = Memory AS
    SELECT * FROM generateRandom($$${columns}$$, 1, 150, 3) LIMIT 9000 SETTINGS max_block_size = 4000`);
  const lines = async (more) => {
    const { path } = await rowtap.export(`SELECT *, ${more} AS z FROM random SETTINGS max_threads = 1`, 'csv');
    return fs.readFileSync(path, 'latin1').split('\r\n');
  };
  const [native, text] = [await lines('NULL'), await lines(OPAQUE)];
  assert.ok(native.length > 9000 && native.length === text.length);
  native.forEach((line, i) => assert.equal(line, text[i]));
}

// [SQL, its rows or its error]
const STATEMENTS = [
  [
    'SELECT number % 2 AS k, count() FROM numbers(5) GROUP BY k WITH TOTALS ORDER BY k',
    [
      [0, 3],
      [1, 2],
      [0, 5],
    ],
  ],
  ["SELECT arrayJoin(['', 'a']) AS k GROUP BY k WITH TOTALS ORDER BY k DESC", [['a'], [''], ['']]],
  [
    'SELECT * FROM (SELECT 7 AS k, count() GROUP BY k WITH TOTALS)',
    [
      [7, 1],
      [7, 1],
    ],
  ],
  ['SELECT 1 FORMAT JSON SETTINGS max_threads = 1', [[1]]],
  ['SELECT 1 SETTINGS max_threads = 1 FORMAT CSV', [[1]]],
  ['SELECT 1 AS a ORDER BY a DESC FORMAT Null', [[1]]],
  ['SELECT format x FROM (SELECT arrayJoin([1, 2]) AS format) ORDER BY 0 + 1, format DESC', [[2], [1]]],
  ['EXISTS TABLE missing FORMAT Vertical', [[0]]],
  ["SELECT toDateTime(0) SETTINGS session_timezone = 'Asia/Seoul'", [['1970-01-01 09:00:00+09:00']]],
  ["SELECT toDateTime(0, 'Fixed/UTC-03:30:00')", [['1969-12-31 20:30:00-03:30']]],
  ["SELECT toDateTime(1635643800, 'Europe/Lisbon')", [['2021-10-31 01:30:00+00:00']]],
  // As text, the hour that comes twice is asked for in UTC, unless that could change what the query computes.
  [
    `SELECT [toDateTime64(1635640200.5, 3, 'Europe/Lisbon'), toDateTime64(1635643800, 3, 'Europe/Lisbon')], ${OPAQUE}`,
    [[['2021-10-31 01:30:00.5+01:00', '2021-10-31 01:30:00+00:00'], null]],
  ],
  [
    "SELECT max(toDateTime(1635640200)) GROUP BY 1 + 1 WITH TOTALS SETTINGS session_timezone = 'Europe/Lisbon'",
    [['2021-10-31 01:30:00+01:00'], ['2021-10-31 01:30:00+01:00']],
  ],
  [
    `SELECT toDateTime(1635643800, 'Europe/Lisbon') AS t, toString([t]), ${OPAQUE}`,
    [['2021-10-31 01:30:00', "['2021-10-31 01:30:00']", null]],
  ],
  ["SELECT getSetting('join_use_nulls') SETTINGS `join_use_nulls` = true, max_execution_time = 5", [[true]]],
  ['SELECT 1 SETTINGS max_threads = +1, final = 1', [[1]]],
  ["SELECT *, getSetting('final') FROM (SELECT getSetting('final') AS f SETTINGS final = 1)", [[true, false]]],
  ['SELECT * FROM (SELECT 1 SETTINGS readonly = 0)', /readonly/],
  ['SELECT 1 SETTINGS max_execution_time = DEFAULT UNION ALL SELECT 2', /max_execution_time/],
  ['SELECT 1 SETTINGS max_execution_time = 0', /max_execution_time/],
  ["SELECT 1 SETTINGS max_result_rows = 1, result_overflow_mode = 'break'", /result_overflow_mode/],
  ['SELECT 1 SETTINGS extremes = 1', /extremes/],
  ['SELECT * FROM (SELECT 1 SETTINGS final, extremes)', /extremes/],
  ['SELECT * FROM (SELECT 1 SETTINGS custom.a = 1, max_threads == 1, extremes = 1)', /extremes/],
  ["SELECT getSetting('final') FORMAT CSV SETTINGS final", [[true]]],
  ['SELECT settings s, final FROM (SELECT 1 AS settings, 2 AS final)', [[1, 2]]],
  ["SELECT 1 SETTINGS user = 'default'", /UNKNOWN_SETTING|SETTINGS/],
  ['SELECT 1 +', /SYNTAX_ERROR/],
  [`SELECT ${'['.repeat(65)}1${']'.repeat(65)}`, /limit of 64/],
];

async function statements(t, { rowtap }) {
  for (const [query, expected] of STATEMENTS)
    if (expected instanceof RegExp) assert.match(await rowtap.error('run_select_query', { query }), expected, query);
    else assert.deepEqual((await rowtap.select(query)).rows, expected, query);
  const text = 'a\\N\t\n\0\\x41 & 한';
  assert.deepEqual((await rowtap.select('SELECT :t, :r, :b', { params: { t: text, r: 0.1, b: true } })).rows, [
    [text, 0.1, true],
  ]);
}

async function emptyResults(t, { rowtap }) {
  const query = 'SELECT 1 AS a, a, CAST((1, 2) AS Tuple(x Int8, y Int8)) AS t WHERE :p -- none\nFORMAT CSV';
  const params = { p: false };
  const types = ['UInt8', 'UInt8', 'Tuple(x Int8, y Int8)'];
  assertFields(await rowtap.select(query, { params }), { columns: ['a', 'a', 't'], types, rows: [] });
  const parquet = await readParquet((await rowtap.export(query, 'parquet', { params })).path);
  assert.deepEqual(parquet.types, ['uint8', 'uint8', 'struct<x:int8,y:int8>']);
}

async function hugeBlocks(t, { server }) {
  // This login cannot ask for smaller blocks, and the weight lies in a few of the rows.
  const rowtap = await startRowtap(t, { source: login(server, 'ro1') });
  const heavy = sanitizer ? 400 : 2000;
  const query = `SELECT number, repeat('x', if(number < ${heavy}, 50000, 1)) AS w, [number] AS l FROM numbers(70000)`;
  const { path, rows } = await rowtap.export(query, 'csv');
  assert.equal(rows, 70_000);
  const expected = (n) => `${n},${'x'.repeat(n < heavy ? 50_000 : 1)},[${n}]`;
  const lines = fs.readFileSync(path, 'latin1').split('\r\n').slice(1, -1);
  assert.ok(lines.length === rows && lines.every((line, n) => line === expected(n)));
  if (!sanitizer) assert.ok(usage(rowtap.pid).peak < 64, `${usage(rowtap.pid).peak} MiB`);
  const cramped = await startRowtap(t, { source: server, env: { TMPDIR: `${rowtap.dir}/missing` } });
  await assertExportsFail(cramped, query, /TMPDIR/);
}

async function stopsForEveryLogin(t, { server }) {
  for (const user of ['ro1', 'ro2', 'reader']) {
    const rowtap = await startRowtap(t, { source: login(server, user) });
    const controller = new AbortController();
    const query = `SELECT sum(cityHash64(number)) AS endless_${user} FROM system.numbers`;
    const isRunning = async () => (await server.running()).includes(query);
    const call = rowtap.call('run_select_query', { query }, { signal: controller.signal }).catch(() => {});
    await waitFor('the query to start', isRunning);
    controller.abort();
    await waitFor('the query to stop', async () => !(await isRunning()), 10);
    await call;
  }
}

async function olderFramings(t, { server }) {
  const message =
    'Code: 241. DB::Exception: Memory limit exceeded.\nMore. (MEMORY_LIMIT_EXCEEDED) (version 23.8.1.1)\n';
  const abort = (response, ...parts) => response.write(Buffer.concat(parts), () => response.socket.destroy());
  const framings = [
    [/241.*\nMore/, (response, rows) => response.end(Buffer.concat([rows, Buffer.from(message)]))],
    [/241.*\nMore/, (response) => response.end(message)],
    [/241.*\nMore/, (response, rows) => abort(response, rows, Buffer.from(`__exception__\r\n${message}`))],
    [/was lost/, abort],
    [/was lost/, ({ socket }) => socket.end('HTTP/1.1 200 OK\r\n')],
    [/neither chunked/, ({ socket }) => socket.end('HTTP/1.1 200 OK\r\n\r\n')],
    [/ends within/, (response, rows) => response.end(rows.subarray(0, -1))],
  ];
  let framing;
  const { port } = await httpProxy(server, { respond: (...args) => framing(...args) });
  const rowtap = await startRowtap(t, { source: changeUrl(server.url, { port }) });
  for (const [expected, respond] of framings)
    for (const column of ['toString(number)', 'CAST(number AS Dynamic)']) {
      framing = respond;
      await assertExportsFail(rowtap, `SELECT ${column} FROM numbers(1000)`, expected);
    }
  framing = (response, rows) => response.end(rows);
  assert.deepEqual((await rowtap.select('SELECT :m FROM numbers(1)', { params: { m: message } })).rows, [[message]]);
}

async function totalsOfViews(t, { rowtap, server }) {
  assert.match(await rowtap.error('run_select_query', { query: 'SELECT * FROM summed' }), /UNKNOWN_TABLE/);
  const grouped = (count) =>
    `SELECT number % 2 AS k, count() AS n FROM numbers(${count}) GROUP BY k WITH TOTALS ORDER BY k`;
  await server.admin(`CREATE VIEW summed AS ${grouped(5)}`);
  await server.admin("CREATE VIEW `over'it` AS SELECT * FROM summed");
  await server.admin(`CREATE VIEW sized AS ${grouped('{size:UInt8}')}`);
  for (const from of [
    'summed',
    `${server.database}."over'it"`,
    '(SELECT * FROM summed)',
    'sized(size = 5)',
    'system.one, summed',
  ])
    assert.equal((await rowtap.select(`SELECT k, n FROM ${from}`)).rows.join(' '), '0,3 1,2 0,5', from);
  assert.deepEqual((await rowtap.select('SELECT count() FROM summed')).rows, [[2]]);
  const query = 'SELECT CAST(n AS Dynamic) FROM summed';
  assert.match(await rowtap.error('run_select_query', { query }), /second column/);
}

async function totalsAreMarked(t, { rowtap }) {
  const query = 'SELECT number % 2 AS k, count() FROM numbers(5) GROUP BY k WITH TOTALS ORDER BY k';
  const marked = ({ notes }) => notes?.map((note) => Number(note.match(/^Row (\d+),.* totals row/)[1]));
  for (const [sql, options, expected] of [
    [query, {}, [3]],
    [query, { max_rows: 3 }, [3]],
    [query, { max_rows: 2 }, undefined],
    [query, { max_rows: 1 }, undefined],
    [`${query} LIMIT 0`, {}, [1]],
    [`SELECT * FROM (${query})`, {}, [3]],
    [`SELECT count() FROM (${query})`, {}, undefined],
    [`EXPLAIN ${query}`, {}, undefined],
  ])
    assert.deepEqual(marked(await rowtap.select(sql, options)), expected, sql);
  for (const format of ['csv', 'jsonl', 'parquet', 'xlsx'])
    assert.deepEqual(marked(await rowtap.export(query, format)), [3], format);
}

// Zones whose history differs between builds of the zone database, or is odd. The second tier takes all.
const ZONES = `Asia/Tehran Iran EET WET Europe/Amsterdam Europe/Dublin Africa/Casablanca Africa/Monrovia Asia/Manila
  Pacific/Apia America/Asuncion Australia/Lord_Howe`.split(/\s+/);

async function zonesOfTheServer(t, { server }) {
  const rowtap = await startRowtap(t, { source: server, env: { TZDIR: '/nonexistent' } });
  const all = secondTier && !sanitizer ? (await server.admin('SELECT * FROM system.time_zones')).flat() : ZONES;
  // From 1800 to 2137 in steps of about a month, and then far apart up to the year 9900.
  const seconds = 'if(number < 4000, toInt64(number) * 2660003 - 5364662400, (toInt64(number) - 3990) * 490000001)';
  for (const zone of all) {
    const instant = `fromUnixTimestamp64Milli(t * 1000, '${zone}')`;
    const result = await rowtap.export(
      `SELECT ${seconds} AS t, ${instant} AS i, toString(i) FROM numbers(4500)`,
      'csv',
    );
    assert.equal(result.notes, undefined);
    for (const line of fs.readFileSync(result.path, 'latin1').split('\r\n').slice(1, -1)) {
      const [t, shown, wall] = line.split(',');
      const [hours, minutes, rest = 0] = shown.slice(20).split(':').map(Number);
      const offset = (shown[19] === '-' ? -1 : 1) * (hours * 3600 + minutes * 60 + rest);
      assert.equal(shown.slice(0, 19), wall.slice(0, 19), `${zone} at ${t}`);
      assert.equal(Date.parse(`${wall}Z`) / 1000 - offset, Number(t), `${zone} at ${t}`);
    }
  }
  const around = `SELECT toDateTime(1635642000 - number, 'Europe/Lisbon') FROM numbers(2)`;
  assert.deepEqual((await rowtap.select(around)).rows, [['2021-10-31 01:00:00+00:00'], ['2021-10-31 01:59:59+01:00']]);
}

async function manyParameters(t, { server }) {
  const rowtap = await startRowtap(t, { source: login(server, 'ro1') });
  const list = (length, item) => Array.from({ length }, (_, i) => item(i));
  const odd = "'\\N\r\n--한,]";
  for (const [condition, values, expected] of [
    ['number IN (:values)', list(995, (i) => i * 2), 995],
    ['number NOT IN (:values)', list(65_535, (i) => i - 5), 4470],
    ['number / 2 IN (:values)', list(2000, (i) => (i ? i / 2 : null)), 1999],
    ['toString(number) IN (:values)', list(65_535, String), 65_535],
    ['has([:values], number)', list(2000, (i) => i), 2000],
    [
      `concat(toString(number), unhex('${Buffer.from(odd).toString('hex')}')) IN (SELECT arrayJoin([:values]))`,
      list(65_535, (i) => i + odd),
      65_535,
    ],
    ["toDate('2031-02-03') + number % 2 IN (:values)", list(1000, () => '2031-02-03'), 35_000],
  ]) {
    const query = `SELECT count() FROM numbers(70000) WHERE ${condition} -- end\r\n`;
    assert.deepEqual((await rowtap.select(query, { params: { values } })).rows, [[expected]], condition);
  }
  const text = odd.repeat(100_000);
  const digest = createHash('md5').update(text).digest('hex').toUpperCase();
  assert.deepEqual((await rowtap.select('SELECT hex(MD5(:text)) AS h', { params: { text } })).rows, [[digest]]);
  assertFields(await rowtap.select("SELECT 1 AS a WHERE :text = ''", { params: { text } }), {
    columns: ['a'],
    rows: [],
  });
  const heavy = { query: "SELECT '' IN (:values)", params: { values: list(65_535, (i) => i + odd) } };
  assert.match(await rowtap.error('run_select_query', heavy), /about 1 MB/);
  const query = 'SELECT greatest(:values)';
  assert.match(
    await rowtap.error('run_select_query', { query, params: { values: list(1000, Number) } }),
    /950 separate/,
  );
}

async function numbersInLists(t, { server }) {
  await server.admin([
    `CREATE TABLE prices (cents Decimal(9, 2), fine Decimal(38, 18), real Float64, whole Int32, text String)
     ENGINE = MergeTree ORDER BY cents SETTINGS index_granularity = 4`,
    'INSERT INTO prices SELECT toDecimal64(number, 2) / 100 AS x, x, toString(x), number, x FROM numbers(2000)',
  ]);
  const rowtap = await startRaw(t, { source: server });
  // The parameters are JSON text, since JavaScript would round some of them.
  const count = async (from, params) => {
    const query = JSON.stringify(`SELECT count() FROM ${from}`);
    const call = `{"name":"run_select_query","arguments":{"query":${query},"params":${params}}}`;
    rowtap.send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${call}}`);
    const { result } = await rowtap.next();
    return result.structuredContent?.rows[0][0] ?? result.content[0].text;
  };
  const list = (item) => `[${Array.from({ length: 2000 }, (_, i) => item(i))}]`;
  const all = list((i) => i / 100);
  for (const [condition, values, expected] of [
    ...['cents', 'fine', 'real', 'text', 'toNullable(cents)'].flatMap((column) => [
      [`${column} IN (:n)`, '1.15', 1],
      [`${column} NOT IN (:n)`, '[1.15, 0.29, 1.169, 3, 1e-7]', 1997],
    ]),
    ['cents IN [:n]', '[1.15, null]', 1],
    ['cents IN (:n)', all, 2000],
    ['real IN (:n)', all, 2000],
    ['whole IN (:n)', '[1.15, 2]', 1],
    ['real IN (:n) AND cents IN (:n) AND whole NOT IN (:n) AND fine IN (:n)', '[1.15, 0.29]', 2],
  ])
    assert.equal(await count(`prices WHERE ${condition}`, `{"n":${values}}`), expected, `${condition} ${values}`);
  for (const column of ['cents', 'real', 'text']) {
    const groups = `SELECT ${column} IN (:n) FROM prices GROUP BY ${column} IN (:n)`;
    assert.equal(await count(`(${groups})`, '{"n":[1.15]}'), 2, column);
  }
  // In a long list, integers past 63 bits stay exact beside smaller ones.
  for (const first of [7n, -7n, 2n ** 62n + 1n]) {
    const ids = list((i) => (i ? 2n ** 63n + BigInt(2 * i + 1) : first));
    assert.equal(await count(`numbers(${2n ** 63n}, 4000) WHERE number + 0 IN (:n)`, `{"n":${ids}}`), 1999);
  }
}

async function dialling(t, { server }) {
  const plain = await httpProxy(server);
  const { port } = await tlsProxy(plain.port);
  const { password } = new URL(server.url);
  const options = { protocol: 'https', ca_cert: certificates().ca };
  const stale = (hostname) => changeUrl(server.url, { hostname, port: 1, password: 'stale' }, options);
  const through = (hostname, sql, ...passwords) => dial(stale(hostname), sql, { port, passwords });
  assert.match(await through('localhost', "SELECT now('Asia/Seoul')", password, '-'), /^ok\n\[516\] /);
  // The zone's rules are asked for on a second connection, which is dialled likewise.
  const logins = plain.seen.map(({ headers }) => atob(headers.authorization.slice('Basic '.length)));
  assert.equal(logins.pop(), 'admin:stale');
  assert.ok(logins.length >= 4 && logins.every((login) => login === `admin:${password}`));
  assert.match(await through('localhost', 'SELECT * FROM missing', password), /^\[60\] /);
  assert.match(await through('127.0.0.2', 'SELECT 1', password), /^\[\] .*TLS with .*127\.0\.0\.2/);
}

async function hugeRows(t, { rowtap }) {
  for (const huge of ["repeat(repeat('x', 1000), 40000 * number)", 'range(5000000 * number)'])
    for (const other of ['NULL', OPAQUE]) {
      const result = await rowtap.select(`SELECT ${huge}, ${other} FROM numbers(2)`);
      assertFields(result, { row_count: 1, truncated: true });
    }
}

async function clientCertificates(t, { server }) {
  const { ca, wrongCa, client } = certificates();
  const plain = await httpProxy(server);
  const { port } = await tlsProxy(plain.port, { requireClientCertificate: true });
  const secure = { CLICKHOUSE_PORT: `${port}`, CLICKHOUSE_SECURE: 'true', CLICKHOUSE_CA_CERT: ca };
  const proof = { CLICKHOUSE_CLIENT_CERT: client.cert, CLICKHOUSE_CLIENT_CERT_KEY: client.key };
  const start = (env) => startRowtap(t, { env: { ...variables(server), ...secure, ...env } });
  const options = {
    protocol: 'https',
    ca_cert: wrongCa,
    verify: false,
    client_cert: client.cert,
    client_cert_key: client.key,
  };
  for (const rowtap of [await start(proof), await startRowtap(t, { source: changeUrl(server.url, { port }, options) })])
    assert.deepEqual((await rowtap.select('SELECT currentUser()')).rows, [['admin']]);
  assert.match(await (await start({})).error('list_databases', {}), /TLS|connect/);
  await (await start({ ...proof, CLICKHOUSE_PASSWORD: '' })).select('SELECT 1');
  assertFields(plain.seen.at(-1).headers, { 'x-clickhouse-ssl-certificate-auth': 'on', 'x-clickhouse-user': 'admin' });
}

async function badSettings() {
  for (const [name, value] of [
    ['HOST', 'http://127.0.0.1'],
    ['PORT', '65536'],
    ['SECURE', 'perhaps'],
    ['VERIFY', 'perhaps'],
    ['CONNECT_TIMEOUT', 'soon'],
    ['CLIENT_CERT', 'missing.pem'],
    ['CA_CERT', certificates().ca],
  ]) {
    const { code, stderr } = await runRowtap({ env: { CLICKHOUSE_SECURE: 'false', [`CLICKHOUSE_${name}`]: value } });
    assert.notEqual(code, 0, name);
    assert.match(stderr, new RegExp(`CLICKHOUSE_${name}`));
  }
  assert.match((await runRowtap({ source: 'clickhouse+https://127.0.0.1:1?protocol=http' })).stderr, /contradicts/);
}

async function freshCatalog(t, { rowtap, server }) {
  await server.admin('CREATE TABLE growing (a Int8) ENGINE = MergeTree PARTITION BY a % 2 ORDER BY a');
  assert.match(await rowtap.tool('search_schema', { words: 'growing' }), /a % 2/);
  await server.admin('ALTER TABLE growing ADD COLUMN sprout Int8');
  assert.match(await rowtap.tool('search_schema', { words: 'growing' }), /sprout/);
}

const CHECKS = {
  'every family of types, in both formats': families,
  'random nested rows come out the same in both formats': bothFormatsAgree,
  'clauses, settings, zones and parameters': statements,
  'an empty result keeps its columns': emptyResults,
  'a block larger than memory': hugeBlocks,
  'a cancelled query stops for each kind of login': stopsForEveryLogin,
  'errors after status 200, as older releases send them': olderFramings,
  "a view's totals": totalsOfViews,
  'the row of totals is named': totalsAreMarked,
  "times follow the server's zone rules, not the host's": zonesOfTheServer,
  'long lists and long texts as parameters': manyParameters,
  'numbers in a list find exactly their rows': numbersInLists,
  'a dialled address and password, and the codes of errors': dialling,
  'a huge row cuts an inline result': hugeRows,
  'client certificates': clientCertificates,
  'bad settings stop the start': badSettings,
  'the catalog is never stale': freshCatalog,
};

for (const { name } of await selectEngines('clickhouse'))
  test(name, async (t) => {
    const server = await startEngine(name);
    const rowtap = await startRowtap(t, { source: server });
    for (const [title, check] of Object.entries(CHECKS)) await t.test(title, (t) => check(t, { rowtap, server }));
  });
