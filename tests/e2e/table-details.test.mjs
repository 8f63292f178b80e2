// describe_table, find_value and profile_table's counting, on every engine that has a real server.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { test } from 'node:test';
import general from '../cases/agent-tools.mjs';
import dialects from '../cases/table-details.mjs';
import { assertFields, changeUrl, selectEngines, startRowtap, useEngine } from '../harness/index.mjs';

const people = ({ create, text }) => [
  create('people', `id int, name ${text}, price decimal(6, 2), born date, api_key ${text}`),
  `INSERT INTO people VALUES (1, 'Smith', 4.99, NULL, 'smith'), (2, 'SMITH', 4.99, NULL, 'smith'),
     (3, 'Smithson', 42, NULL, 'k'), (42, 'Οδός МОСКВА', NULL, NULL, 'k'), (5, 'a_b [c]* (d)?', NULL, NULL, 'k'),
     (6, 'Smith', NULL, NULL, 'k')`,
];

const assertAdvice = async (rowtap, tool, args, advice) => assert.match(await rowtap.error(tool, args), advice);

async function described({ rowtap, cases }) {
  for (const [table, expected] of Object.entries(cases.described)) {
    const result = await rowtap.tool('describe_table', { table });
    assertFields(result, { notes: undefined, ...expected });
    if (table === 'parts') assertFields(result.result[0], { references: 'films.id' });
  }
}

async function labels({ rowtap, cases, isOdbc }) {
  const { result } = await rowtap.tool('describe_table', { table: 'films' });
  const hasLabels = cases.labels && !isOdbc;
  assertFields(
    result.find(({ name }) => name === 'rating'),
    { labels: hasLabels ? ['G', 'PG-13'] : undefined },
  );
  const query = `SELECT id FROM films WHERE rating = ${cases.wrongLabel}`;
  if (hasLabels && cases.wrongLabel)
    await assertAdvice(rowtap, 'run_select_query', { query }, /Labels of \w+: 'G', 'PG-13'\.$/);
}

async function found({ rowtap, server, cases, isOdbc }) {
  const find = (value, args) =>
    rowtap.tool('find_value', { value, database: server.database, tables: cases.billedTables, ...args });
  const lines = async (value, args) =>
    (await find(value, args)).result.map((hit) => Object.values(hit).join(' ')).sort();
  const rating = cases.labels && !isOdbc ? 'labels' : 1;
  for (const [value, ...expected] of [
    ['pg-13', `films rating PG-13 whole ${rating}`],
    [' smith ', 'people name SMITH whole 1', 'people name Smith whole 2', 'people name Smithson part 1'],
    ['éLAN 100%', 'films title Élan 100% whole 1'],
    ['москва', 'people name Οδός МОСКВА part 1'],
    ['A_B [C]* (D)?', 'people name a_b [c]* (d)? whole 1'],
    ['4.99', `people price ${cases.price ?? '4.99'} whole 2`],
    ['d%e'],
    ['du_e'],
    ['d*e'],
    ['d.ne'],
    ["x' OR '1'='1\\"],
    ...(cases.found ?? []),
  ])
    assert.deepEqual(await lines(value), expected, value);
  assertFields(await find('smith'), { result: /./, not_searched: /secrets: people\.api_key/ });
  assert.equal((await find('smith')).result.at(-1).match, 'part');
  assert.deepEqual(await lines('2', { tables: ['SHORT', 'short'] }), ['short id 2 whole 1']);
  const anywhere = await rowtap.tool('find_value', { value: 'dune' });
  if (cases.billedTables) assertFields(anywhere, { result: [], not_searched: /billed/ });
  else {
    assertFields(anywhere.result[0], { table: 'films', value: 'Dune' });
    assertFields(await find('2'), { not_searched: /Views .*: short/ });
  }
  await assertAdvice(rowtap, 'find_value', { value: 'x', tables: ['flims'] }, /Did you mean films\?/);
  assert.match(await rowtap.error('find_value', { value: ' ' }), /1 to 200 characters/);
}

async function filtered({ rowtap, cases }) {
  const profile = (where) => ['profile_table', { table: 'people', where }];
  for (const where of ['id < 3', "WHERE id < 3 OR name = ');' -- (a note"]) {
    const { columns, ...table } = await rowtap.tool(...profile(where));
    assertFields(table, { total_rows: 2, sampled: false, note: /secrets: api_key/ });
    assertFields(columns[0], { min: 1, max: 2 });
    assert.deepEqual(columns[4], { name: 'api_key', type: columns[4].type, nulls: 0, distinct: 1 });
  }
  assertFields(await rowtap.tool(...profile('id < 0')), { total_rows: 0 });
  for (const where of [
    '1 = 1) OR (1 = 1',
    '(id < 3',
    '1 = 1; DELETE FROM people',
    "name = 'open",
    '-- nothing',
    cases.unsafe,
  ])
    assert.match(await rowtap.error(...profile(where)), /refused/, where);
  await assertAdvice(rowtap, ...profile("nmae = 'x'"), /Did you mean people\.name\?/);
}

async function denied({ server, cases }, t) {
  const username = `rowtap_${randomBytes(4).toString('hex')}`;
  await server.admin(cases.reader(username));
  const rowtap = await startRowtap(t, {
    source: { ...server, url: changeUrl(server.url, { username, password: 'x' }) },
  });
  const query = 'SELECT * FROM films JOIN parts ON film = id';
  await assertAdvice(rowtap, 'run_select_query', { query }, /\nReadable columns of films: id, title\.$/);
  assertFields(await rowtap.tool('describe_table', { table: 'parts' }), {
    constraints: /positive/,
    indexes: /PRIMARY/,
  });
  const { result, not_searched } = await rowtap.tool('find_value', { value: 'dune' });
  assert.deepEqual([result.length, not_searched], [1, undefined]);
}

const CHECKS = {
  'describe_table gives indexes, constraints, keys, partitions and SQL': described,
  'enum labels come with their column, and after a wrong one': labels,
  'find_value finds spellings': found,
  'profile_table takes one guarded condition, and shows no secrets': filtered,
};

const isPlain = ({ name, standIn, dialect }) => !standIn && dialect in dialects && !/redshift|pgbouncer/.test(name);

for (const { name, dialect } of (await selectEngines()).filter(isPlain))
  test(name, async (t) => {
    const [server, cases, isOdbc] = [await useEngine(name), dialects[dialect], name.startsWith('odbc')];
    await server.admin([...cases.setup, ...people(general[dialect])]);
    const context = { rowtap: await startRowtap(t, { source: server }), server, cases, isOdbc };
    for (const [title, check] of Object.entries(CHECKS)) await t.test(`${name}: ${title}`, () => check(context));
    if (cases.reader && !isOdbc) await t.test(`${name}: a login with few grants`, (t) => denied(context, t));
  });

// A type, and values that are equal or ordered otherwise than their spellings are.
const LONG = 'x'.repeat(90);
const TRICKY = {
  sqlite: [
    ['text COLLATE NOCASE', "'b'", "'B'", "'a'", "'Z'"],
    ['text COLLATE RTRIM', "'b'", "'b '", "'a'", "'a'"],
    ['', '1', '1.0', '2', '10'],
    ['', '1', "'1'", "'1'", '2.5'],
    ['numeric', '9', '10.5', '-3', '9'],
    ['real', '0.0', '-1.0', '9e999', '0.0'],
  ],
  postgres: [
    ['text COLLATE "en-x-icu"', "'b'", "'B'", "'a'", "'a'"],
    ['text', `'${LONG}a'`, `'${LONG}b'`, "'é'", "'é'"],
    ['text COLLATE by_number', "'01'", "'1'", "'10'", "'9'"],
    ['numeric', '1.0', '1.00', '10', '9'],
    ['numeric(5, 2)', "'NaN'", '-1', '-10', '-1'],
    ['float8', "'NaN'", '0', "'-0'", '-1'],
    ['date', "'infinity'", "'0044-03-15 BC'", "'12000-01-01'", "'2031-02-03'"],
    ['date', "'0999-01-01'", "'2031-02-03'", "'2031-02-03'", 'NULL'],
    ['timestamp', "'2031-02-03 04:05:06.5'", "'2031-02-03 04:05:06'", "'2031-02-03 04:05:06.25'", 'NULL'],
    ['char(3)', "'a'", "'a '", "'b'", 'NULL'],
    ['timestamptz', "'2031-02-03 04:05:06.5+09'", "'2031-02-03 04:05:06+09'", "'2031-02-03 01:00-02'", 'NULL'],
    ['interval', "'1 day'", "'24 hours'", "'2 hours'", "'10 hours'"],
    ['int[]', "'{10}'", "'{9}'", "'{9}'", 'NULL'],
    ['size', "'small'", "'large'", "'small'", 'NULL'],
  ],
  mariadb: [
    ['varchar(9)', "'b'", "'B'", "'a'", "'Z'"],
    ['text', "'e'", "'é'", "'f '", "'f'"],
    ['varchar(9)', "'b'", "'b '", "'a'", "'c'"],
    ['varchar(9) COLLATE utf8mb4_bin', "'b'", "'b '", "'B'", "'a'"],
    ['varchar(9) COLLATE utf8mb4_roman_ci', "'i'", "'j'", "'k'", "'a'"],
    ['time', "'100:00:00'", "'-01:00:00'", "'20:00:00'", "'20:00:00'"],
    ['bigint unsigned', '18446744073709551615', '9', '10', '9'],
    ['decimal(6, 2) zerofill', '9', '10', '100', '9'],
    ['float', '1.1', '1.1', '-2', '10'],
    ["enum('small', 'large')", "'small'", "'large'", "'small'", 'NULL'],
  ],
};
const TRICKY_SETUP = {
  postgres: [
    "CREATE TYPE size AS ENUM ('small', 'large')",
    "CREATE COLLATION by_number (provider = icu, locale = 'und@colNumeric=yes', deterministic = false)",
  ],
};

async function assertEnginesFigures(rowtap, table) {
  const cut = (value) => (value.length > 80 && typeof value === 'string' ? `${value.slice(0, 80)}…` : value);
  for (const { name: c, distinct, min, max, top } of (await rowtap.tool('profile_table', { table })).columns) {
    const { rows } = await rowtap.select(`SELECT count(DISTINCT ${c}), min(${c}), max(${c}) FROM ${table}`);
    assert.deepEqual([distinct, min, max], rows[0].map(cut), c);
    const groups = await rowtap.select(
      `SELECT count(*) FROM ${table} WHERE ${c} IS NOT NULL GROUP BY ${c} ORDER BY 1 DESC`,
    );
    const counts = groups.rows.flat();
    assert.deepEqual(
      top?.map(([, count]) => count),
      counts[0] > 1 ? counts : undefined,
      c,
    );
  }
}

for (const { name } of await selectEngines(...Object.keys(TRICKY))) {
  test(`${name}: profile_table's figures are the engine's own`, async (t) => {
    const [server, columns] = [await useEngine(name), TRICKY[name]];
    await server.admin([
      ...(TRICKY_SETUP[name] ?? []),
      `CREATE TABLE tricky (${columns.map(([type], i) => `c${i} ${type}`)})`,
      `INSERT INTO tricky VALUES ${[1, 2, 3, 4].map((row) => `(${columns.map((column) => column[row])})`)}`,
    ]);
    const rowtap = await startRowtap(t, { source: server });
    await assertEnginesFigures(rowtap, 'tricky');
    // Of over 10,000 rows, the engine is asked for fewer common values.
    await server.admin(Array(12).fill('INSERT INTO tricky SELECT * FROM tricky'));
    await assertEnginesFigures(rowtap, 'tricky');
  });

  test(`${name}: long values make a profile's sample smaller, and it says so`, async (t) => {
    const server = await useEngine(name);
    const body = name === 'sqlite' ? 'hex(zeroblob(5000))' : "repeat('0', 10000)";
    await server.admin([
      `CREATE TABLE essays AS SELECT n, ${body} AS body FROM (${server.engine.conformance.series(4000)}) s`,
    ]);
    const rowtap = await startRowtap(t, { source: server });
    const { sampled, sample_rows, note, columns } = await rowtap.tool('profile_table', { table: 'essays' });
    assert.ok(sampled && sample_rows > 100 && sample_rows < 2000, String(sample_rows));
    assert.match(note, /Long values/);
    assertFields(columns[0], { distinct: sample_rows });
    assertFields(columns[1], { distinct: 1, top: [[`${'0'.repeat(80)}…`, sample_rows]] });
    const short = await rowtap.tool('profile_table', { table: 'essays', columns: ['n'] });
    assertFields(short, { sampled: false, total_rows: 4000 });
  });
}

for (const { name } of await selectEngines('postgres'))
  test('find_value takes a large table from its statistics, and says which rows it did not read', async (t) => {
    const server = await useEngine(name);
    await server.admin([
      'CREATE SCHEMA marts',
      `CREATE UNLOGGED TABLE marts.big AS
         SELECT CASE WHEN n > 260000 THEN 'Late' WHEN n = 255000 THEN 'Rare' ELSE '' END AS state
         FROM generate_series(1, 300000) n`,
      'ANALYZE marts.big',
    ]);
    const rowtap = await startRowtap(t, { source: server });
    const hit = { table: 'marts.big', column: 'state', match: 'whole' };
    assertFields(await rowtap.tool('find_value', { value: 'late' }), {
      result: [{ ...hit, value: 'Late', from: 'statistics' }],
      not_searched: /large tables.*marts\.big/,
    });
    assertFields(await rowtap.tool('find_value', { value: 'zebra' }), { not_searched: /first 250000.*marts\.big/ });
    assert.deepEqual(await rowtap.tool('find_value', { value: 'rare', tables: ['marts.big'] }), {
      result: [{ ...hit, value: 'Rare', rows: 1 }],
    });
  });

for (const { name } of await selectEngines('mysql'))
  test('find_value reads MySQL’s histograms, but for the texts that they cut', async (t) => {
    const server = await useEngine(name);
    const late = (text) => `IF(n > 260000, '${text}', '')`;
    await server.admin([
      'CREATE TABLE big (state varchar(9), west varchar(9) CHARSET latin1, story varchar(60)) ENGINE = MyISAM',
      `INSERT INTO big SELECT ${['Laté 한', 'Émile', `saga${'x'.repeat(50)}`].map(late)}
         FROM (${server.engine.conformance.series(270_000)}) s ORDER BY n`,
      'ANALYZE TABLE big UPDATE HISTOGRAM ON state, west, story',
      'ANALYZE TABLE big',
    ]);
    const rowtap = await startRowtap(t, { source: server });
    const find = async (value) => (await rowtap.tool('find_value', { value, database: server.database })).result;
    const hit = { table: 'big', match: 'whole', from: 'statistics' };
    assert.deepEqual(await find('laté 한'), [{ ...hit, column: 'state', value: 'Laté 한' }]);
    assert.deepEqual(await find('émile'), [{ ...hit, column: 'west', value: 'Émile' }]);
    assert.deepEqual(await find('sagax'), []);
  });

for (const { name } of await selectEngines('sqlite'))
  test('find_value is bounded in time, and describe_table drops whole details to fit', async (t) => {
    const server = await useEngine(name);
    await server.admin([
      `CREATE VIEW stuck AS ${server.engine.conformance.slow('n')}`,
      `CREATE VIEW wordy AS SELECT 1 AS one WHERE 1 IN (${Array.from({ length: 500 }, (_, i) => i)})`,
    ]);
    const rowtap = await startRowtap(t, { source: server, args: ['--query-timeout', '2', '--max-reply-tokens', '99'] });
    assertFields(await rowtap.tool('find_value', { value: 'x', tables: ['stuck'] }), { not_searched: /time: stuck/ });
    assertFields(await rowtap.tool('describe_table', { table: 'wordy' }), {
      result: /./,
      hint: /For view_sql, export/,
    });
  });

for (const { name } of await selectEngines('clickhouse'))
  test('clickhouse: a login with few grants', async (t) => {
    const server = await useEngine(name);
    if (server.external) return t.skip('it needs the logins of our own server');
    await server.admin([
      `CREATE OR REPLACE TABLE default.partly (id Int8, pay Int8, INDEX by_pay pay TYPE minmax,
         CONSTRAINT paid CHECK pay > 0) ENGINE = MergeTree ORDER BY id`,
      'CREATE OR REPLACE TABLE default.payroll (id Int8) ENGINE = Memory',
    ]);
    const rowtap = await startRowtap(t, {
      source: changeUrl(server.url, { username: 'partial', pathname: 'default' }),
    });
    await assertAdvice(rowtap, 'run_select_query', { query: 'SELECT * FROM partly' }, /columns of partly: id\.$/);
    const description = await rowtap.tool('describe_table', { table: 'partly' });
    assertFields(description, { sorting_key: 'id' });
    const seen = [description, await rowtap.tool('list_tables', {}), await rowtap.tool('search_schema', {})];
    assert.doesNotMatch(JSON.stringify(seen), /pay/);
  });
