// What is particular to SQL Server, against the stand-in, which tedious must read as we do.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import { TYPES } from 'tedious';
import { result, throughTedious } from '../engines/mssql.mjs';
import { types } from '../engines/mssql/tokens.mjs';
import { dial } from '../harness/dial.mjs';
import {
  assertExportsFail,
  assertFields,
  certificates,
  changeUrl,
  listen,
  runRowtap,
  sanitizer,
  selectEngines,
  sleep,
  startRowtap,
  waitFor,
  isWindows,
} from '../harness/index.mjs';

const GUARDED = 'SELECT a FROM guarded ORDER BY a';
const one = result({ a: types.int(4) }, [[1]]);
const comparable = (value) => (Buffer.isBuffer(value) ? value.toString('hex') : (value?.toISOString?.() ?? value));
const failure = (rowtap, query = GUARDED, args = {}) => rowtap.error('run_select_query', { query, ...args });

function assertTediousReads(read, { sql, json, tedious = json }) {
  // tedious reads decimals as doubles, by a division that may be one step off.
  if (typeof tedious === 'number') assert.ok(Math.abs(read / tedious - 1) < 1e-15, sql);
  else assert.equal(comparable(read), tedious, sql);
}

/** A proxy that keeps all that passes in either direction. */
async function wiretap(port) {
  const chunks = [];
  const proxy = net.createServer((client) => {
    const pair = [client, net.connect(port, '127.0.0.1').unref()];
    for (const [from, to] of [pair, pair.toReversed()]) {
      from.setNoDelay(true).on('error', () => to.destroy());
      from.on('data', (chunk) => chunks.push(chunk)).pipe(to);
    }
  });
  return { chunks, port: await listen(proxy) };
}

for (const { start, conformance: cases } of await selectEngines('mssql')) {
  const row = cases.values.map(({ sent }) => sent);
  const everyType = result(Object.fromEntries(cases.values.map(({ wire }, i) => [`v${i}`, wire])), [
    row,
    row.map((value, i) => (cases.values[i].wire.none ? null : value)),
  ]);

  test('tedious reads the same values from the stand-in, with and without TLS', async () => {
    const server = await start({ answers: { 'SELECT 1': everyType } });
    for (const encrypt of [true, false]) {
      const [[values]] = await throughTedious({ url: changeUrl(server.url, { hostname: 'localhost' }) }, ['SELECT 1'], {
        encrypt,
      });
      cases.values.forEach((value, i) => assertTediousReads(values[i], value));
    }
  });

  test('tedious sees the stand-in bind, fail mid-stream, cancel and refuse a password', async () => {
    const server = await start();
    const run = (sql, prepare, source = server) => throughTedious(source, [sql], { encrypt: false, prepare });
    const bind = (request) => request.addParameter('p1', TYPES.Int, 2);
    assert.deepEqual(await run('SELECT a FROM guarded WHERE a = @p1', bind), [[[2]]]);
    await assert.rejects(run(cases.failsLate.sql), { number: 8134 });
    await assert.rejects(
      run(cases.series(1e9), (request) => request.once('row', () => request.cancel())),
      { code: 'ECANCEL' },
    );
    await assert.rejects(run(GUARDED, null, { url: changeUrl(server.url, { password: 'no' }) }), { code: 'ELOGIN' });
  });

  test('every type in one row keeps its name, and NULL stays NULL', async (t) => {
    const rowtap = await startRowtap(t, { source: await start({ answers: { 'SELECT 1': everyType } }) });
    assertFields(await rowtap.select('SELECT 1'), {
      types: cases.values.map(({ declared }) => declared),
      rows: [cases.values.map(({ json }) => json), cases.values.map(({ wire, json }) => (wire.none ? null : json))],
    });
  });

  test('a value that FreeTDS cannot give exactly is an error that names the cast', async (t) => {
    const bad = [
      [types.variant, null, 7, /"v", is a sql_variant.*CAST/],
      [types.nvarchar(9), 'é', 'a\ud83db'],
      [types.nvarchar(9), 'é', 'a\ud83d'],
      [types.nvarchar('max'), 'é', `${'a'.repeat(9000)}\udc00`],
      [types.ntext, 'é', 'a\ud83d'],
      [types.xml, 'é', '\udc00a'],
      // Windows reads this byte as U+0081, as the server does.
      ...(isWindows
        ? []
        : [
            [types.varchar(9), 'e9', '6181'],
            [types.text, 'e9', '8161'],
          ]),
    ];
    const answers = Object.fromEntries(
      bad.map(([v, good, value], i) => [`SELECT ${i}`, result({ v }, [[good], [value]])]),
    );
    const rowtap = await startRowtap(t, { source: await start({ answers }) });
    for (const [i, [, , , message = /CAST the column AS varbinary/]] of bad.entries()) {
      assert.match(await failure(rowtap, `SELECT ${i}`), message);
      await assertExportsFail(rowtap, `SELECT ${i}`, message);
    }
  });

  test("a printed datetime finds its row in any language, and so does a date in the login's order", async (t) => {
    // As SQL Server reads a datetime: four digits are the year, and DATEFORMAT orders the other two parts.
    function read(text, { dateOrder }) {
      const [date, time = '00:00:00'] = text.split(' ');
      const parts = date.split(/[./-]/);
      const others = parts.filter((part) => part.length < 4);
      const [month, day] = /d.*m/.test(dateOrder) ? others.reverse() : others;
      assert.match(time, /^[\d:]{8}(\.\d{1,3})?$/);
      return `${parts.find((part) => part.length === 4)}-${month}-${day}`;
    }
    const printed = '2006-05-01 00:00:00.003';
    const find = (text, session) => result({ d: types.datetime }, [[[read(text, session), 1]]]);
    for (const [dateOrder, local] of [
      ['dmy', '01.05.2006'],
      ['mdy', '05/01/2006'],
    ]) {
      const answers = { 'SELECT @p1': (given, _, session) => find(given['@p1'], session) };
      for (const text of [printed, local]) answers[`SELECT N'${text}'`] = (given, _, session) => find(text, session);
      const rowtap = await startRowtap(t, { source: await start({ answers, dateOrder }) });
      for (const d of [printed, local, local, printed]) {
        assert.deepEqual((await rowtap.select(`SELECT N'${d}'`)).rows, [[printed]], `${dateOrder} ${d}`);
        assert.deepEqual((await rowtap.select('SELECT :d', { params: { d } })).rows, [[printed]], `${dateOrder} ${d}`);
      }
    }
  });

  test("only a year-first date changes the login's order, and a mix that would be misread is refused", async (t) => {
    // [the query's texts, the order in which it runs for a day-first login]
    const orders = [
      [['2006-05-01'], 'ymd'],
      [['stored text and views rely on the order'], 'dmy'],
      [[' 2006/5/1 04:05', '1.2.3', '10.1.20.30'], 'ymd'],
      [['2006-05-01T04:05:06', '20060501', '2006-05-01-A', '01.05.06'], 'dmy'],
      [['2006-05-01', '01.05.2006'], null],
      [['1/5/06 04:05', '2006-05-01 04:05'], null],
      [['01.05.2006'], 'dmy'],
    ];
    const sqlOf = (texts) => `SELECT '${texts.join("', '")}'`;
    const tell = (given, _, { dateOrder }) => result({ v: types.nvarchar(3) }, [[dateOrder]]);
    const answers = Object.fromEntries(orders.map(([texts]) => [sqlOf(texts), tell]));
    const german = await startRowtap(t, { source: await start({ answers, dateOrder: 'dmy' }) });
    const english = await startRowtap(t, { source: await start({ answers }) });
    for (const [texts, order] of orders) {
      if (order) assert.deepEqual((await german.select(sqlOf(texts))).rows, [[order]], sqlOf(texts));
      else assert.match(await failure(german, sqlOf(texts)), /year first and with the year last/);
      assert.deepEqual((await english.select(sqlOf(texts))).rows, [['mdy']]);
    }
  });

  test("a dial gives the password and the address, and errors keep the server's number", async () => {
    const { url, port, standIn } = await start();
    const far = (options) => changeUrl(url, { hostname: 'db.invalid', port: 1, password: 'old' }, options);
    const checked = { trust_server_certificate_ca: certificates().ca };
    const through = (source, sql, ...passwords) => dial(source, sql, { port, passwords });
    const { password } = standIn;
    assert.match(await through(far(), GUARDED, '-'), /^\[18456\] /);
    assert.equal(await through(far(), GUARDED, password), 'ok\n');
    assertFields(standIn.logins.at(-1), { server: 'db.invalid', encryption: 'all' });
    assert.match(await through(far(), cases.badSql.sql, password), /^\[207\] /);
    assert.equal(await through(changeUrl(url, { port: 1 }, checked), GUARDED, '-'), 'ok\n');
    // FreeTDS can check another name than the one that it dials only from 1.5 on.
    const named = await through(changeUrl(far(checked), { hostname: 'localhost' }), GUARDED, password);
    assert.match(named, /^ok\n$|certificate is for localhost. That needs FreeTDS 1.5/);
    const misnamed = await through(far(checked), GUARDED, password);
    assert.match(misnamed, named === 'ok\n' ? /TLS failed/ : /needs FreeTDS 1.5/);
  });

  test('a huge cell or row fails that call alone', { skip: sanitizer ? 'too much memory' : false }, async (t) => {
    const huge = Buffer.alloc(200e6, 'x');
    const answers = {
      'SELECT 1': (given, _, { textSize }) => result({ v: types.image }, [['78'], [huge.subarray(0, textSize)]]),
    };
    const source = await start({ answers, lacksTls: true }); // TLS would only slow it
    const rowtap = await startRowtap(t, { source, wrapper: ['prlimit', '--data=600000000'] });
    assertFields(await rowtap.select('SELECT 1'), { rows: [['\\x78']], truncated: true });
    assert.match(await rowtap.error('run_sql', { query: 'SELECT 1', output_path: 'big.csv' }), /memory|limit/);
    assert.equal((await rowtap.select(GUARDED)).row_count, 3);
  });

  test(
    'a cell that passes the limit only as UTF-8 is refused',
    { skip: sanitizer ? 'too much memory' : false },
    async (t) => {
      const euros = Buffer.alloc(Math.ceil(2 ** 28 / 3), 0x80);
      const answers = { 'SELECT 1': result({ v: types.text }, [[euros]]) };
      const rowtap = await startRowtap(t, { source: await start({ answers, lacksTls: true }) });
      assert.match(await rowtap.error('run_sql', { query: 'SELECT 1', output_path: 'big.csv' }), /256 MiB/);
      assert.equal((await rowtap.select(GUARDED)).row_count, 3);
    },
  );

  test('SQL and rows are encrypted wherever the options and the server allow', async (t) => {
    const { ca, wrongCa, client } = certificates();
    const otherName = { cert: fs.readFileSync(client.cert), key: fs.readFileSync(client.key) };
    const kinds = [{}, { forcesTls: true }, { tls: otherName }, { downgrades: true }, { lacksTls: true }];
    const [TRUST, CA] = ['trust_server_certificate', 'trust_server_certificate_ca'];
    // What is encrypted with each kind of server: all, the log-in or none. A dash is a refusal.
    const outcomes = [
      [{}, 'all all all - none'],
      [{ [TRUST]: true }, 'all all all - -'],
      [{ [TRUST]: true, encrypt: true }, 'all all all - -'],
      [{ [TRUST]: true, encrypt: false }, 'login all login login none'],
      [{ [TRUST]: false }, '- - - - -'],
      [{ [TRUST]: false, encrypt: true }, '- - - - -'],
      [{ [TRUST]: false, encrypt: false }, 'login all login login none'],
      [{ encrypt: true }, '- - - - -'],
      [{ encrypt: false }, 'login all login login none'],
      [{ [CA]: ca }, 'all all - - -'],
      [{ [CA]: ca, encrypt: true, [TRUST]: false }, 'all all - - -'],
      [{ [CA]: ca, encrypt: false }, 'all all - - -'],
      [{ [CA]: wrongCa }, '- - - - -'],
    ];
    const answers = { 'SELECT 1': result({ v: types.nvarchar(9) }, [['row']]) };
    for (const [kind, options] of kinds.entries()) {
      const { url, port, standIn } = await start({ answers, ...options });
      const wire = await wiretap(port);
      const args = outcomes.flatMap(([given], i) => ['--conn', `s${i}=${changeUrl(url, { port: wire.port }, given)}`]);
      // TDS 7.0 has no TLS.
      const rowtap = await startRowtap(t, { args, env: { TDSVER: '7.0' } });
      for (const [i, [given, all]] of outcomes.entries()) {
        const [expected, label] = [all.split(' ')[kind], JSON.stringify([Object.keys(options), given])];
        if (expected === '-') assert.match(await failure(rowtap, 'SELECT 1', { source: `s${i}` }), /TLS failed/, label);
        else assert.deepEqual((await rowtap.select('SELECT 1', { source: `s${i}` })).rows, [['row']], label);
        const bytes = Buffer.concat(wire.chunks.splice(0));
        const inClear = ['shop', 'SELECT 1', 'row'].map((text) => bytes.includes(Buffer.from(text, 'utf16le')));
        const isOpen = expected === 'login' || expected === 'none';
        assert.deepEqual(inClear.slice(1), [isOpen, isOpen], label);
        if (expected === 'all' || (expected === '-' && !options.downgrades)) assert.equal(inClear[0], false, label);
        if (expected !== '-') assert.equal(standIn.logins.at(-1).encryption, expected, label);
      }
    }
  });

  test('a handshake that fails is no reason to go without TLS', async (t) => {
    const server = await start({ tls: { ciphers: 'ECDHE-RSA-AES128-GCM-SHA256' } }); // which its key cannot serve
    assert.match(await failure(await startRowtap(t, { source: server })), /FreeTDS error|TLS failed/);
    assert.deepEqual(server.standIn.logins, []);
  });

  test('calls queue while the server has no connection left', async (t) => {
    for (const error of [
      [17809, 20, 'Could not connect because the maximum number of user connections has been reached.'],
      [10928, 16, 'Resource ID: 2. The session limit for the database has been reached.'],
    ]) {
      const refusals = [error, error];
      const rowtap = await startRowtap(t, { source: await start({ refuse: () => refusals.pop() }) });
      assert.equal((await rowtap.select(GUARDED)).row_count, 3);
      assert.deepEqual(refusals, []);
    }
  });

  test('a slow query on a reused connection is not taken for a dead link', async (t) => {
    async function* slowly() {
      await sleep(4500);
      yield* one;
    }
    const server = await start({ answers: { 'SELECT 1': slowly } });
    const rowtap = await startRowtap(t, { source: server });
    await rowtap.select(GUARDED);
    assert.deepEqual((await rowtap.select('SELECT 1')).rows, [[1]]);
    assert.equal(server.standIn.log.filter(({ sql }) => sql === 'SELECT 1').length, 1);
  });

  test('every call is rolled back, on one connection, however it ends', async (t) => {
    const server = await start();
    const rowtap = await startRowtap(t, { source: server, args: ['--query-timeout', '4'] });
    const { log, logins } = server.standIn;
    await rowtap.select(GUARDED);
    await failure(rowtap, 'SELECT 2');
    await rowtap.select(cases.series(1e9), { max_rows: 1 });
    await failure(rowtap, cases.slow('slow'));
    const steps = () => log.map(({ sql }) => sql?.match(/^SELECT|ROLLBACK/)?.[0] ?? (sql ? [] : 'attention')).flat();
    const stopped = 'SELECT attention ROLLBACK';
    await waitFor('the rollbacks', () => steps().join(' ') === `SELECT ROLLBACK SELECT ROLLBACK ${stopped} ${stopped}`);
    assert.match(log.find(({ sql }) => /IMPLICIT_TRANSACTIONS ON/.test(sql)).sql, /QUOTED_IDENTIFIER ON/);
    assert.equal(logins.length, 1);
  });

  test('parameters go to sp_executesql with their types', async (t) => {
    const sql = "DECLARE @p2 nvarchar(4000) = N''; SELECT @p1, @p2, @p3, @p4, @p5, @p6";
    const server = await start({ answers: { [sql]: one } });
    const rowtap = await startRowtap(t, { source: server });
    const params = { a: "한'🚀", b: '', c: '한'.repeat(5000), d: -(2 ** 40), e: 0.1, f: true };
    await rowtap.select('SELECT :a, :b, :c, :d, :e, :f', { params });
    assertFields(
      server.standIn.log.find((request) => request.sql === sql),
      {
        declarations: '@p1 nvarchar(4000), @p3 nvarchar(max), @p4 bigint, @p5 float, @p6 bit',
        parameters: { '@p1': params.a, '@p3': params.c, '@p4': params.d, '@p5': 0.1, '@p6': 1 },
      },
    );
  });

  test('an answer that cannot be given whole is an error', async (t) => {
    const bad = [
      [[...one, ...one], /more than one result set/],
      [[...one, { error: [1205, 13, 'deadlock victim'] }, { row: [2] }], /Msg 1205, Level 13.*deadlock/],
      [[...result({ a: types.int(4) }, Array(9000).fill([1])), { hangUp: true }], /FreeTDS error/],
    ];
    const answers = Object.fromEntries(bad.map(([steps], i) => [`SELECT ${i}`, steps]));
    answers['SELECT 99'] = [...one, { error: [8153, 10, 'Null value is eliminated by an aggregate.'] }];
    const rowtap = await startRowtap(t, { source: await start({ answers }) });
    for (const [i, [, message]] of bad.entries()) await assertExportsFail(rowtap, `SELECT ${i}`, message);
    assert.deepEqual((await rowtap.select('SELECT 99')).rows, [[1]]);
  });

  test('the URL decides the log-in, for each source of one host', async (t) => {
    const { url, standIn } = await start();
    const sources = [
      [{ appname: 'é' }, { application: 'é', server: '127.0.0.1', language: '' }],
      [{ encrypt: 'false' }, { application: 'rowtap', user: 'sa', database: 'shop' }],
    ];
    const args = sources.flatMap(([options], i) => ['--conn', `s${i}=${changeUrl(url, {}, options)}`]);
    const rowtap = await startRowtap(t, { args, env: { LC_ALL: 'de_DE.UTF-8' } });
    for (const [i, [, login]] of sources.entries()) {
      await rowtap.select(GUARDED, { source: `s${i}` });
      assertFields(standIn.logins.pop(), login);
    }
  });

  test('a server that stops answering does not hold a call', async (t) => {
    const silent = `mssql://sa:x@127.0.0.1:${await listen(net.createServer((socket) => socket.resume()))}`;
    const deaf = await start({ isDeaf: true });
    const args = ['--conn', `silent=${silent}`, '--conn', `deaf=${deaf.url}`, '--query-timeout', '1'];
    const rowtap = await startRowtap(t, { args });
    const calls = ['silent', 'deaf'].map((source) => failure(rowtap, cases.slow('slow'), { source }));
    for (const message of await Promise.all(calls)) assert.match(message, /--query-timeout/);
  });

  test('a bad URL stops the start', async () => {
    for (const [url, message, env] of [
      ['mssql://u:p@localhost/db?encrypt=maybe', /encrypt/],
      ['mssql://u:p@localhost/db?encript=true', /encript/],
      ['mssql://u:p@localhost/db?trust_server_certificate_ca=/no/such.pem', /trust_server_certificate_ca/],
      ['mssql://u:p@localhost%0Aport=1/db', /host/],
      ['mssql://localhost/db', /user name/],
      ['mssql://u:p@localhost/db?trusted_connection=true', /not both/],
      ['mssql://u:p@localhost/db', /TDSHOST/, { TDSHOST: '127.0.0.1' }],
      ['mssql://u:p@localhost/db', /TDSPORT/, { TDSPORT: '1' }],
    ])
      assertFields(await runRowtap({ source: url, env }), { code: /^[1-9]/, stderr: message });
  });
}
