// What is particular to ODBC, against the real PostgreSQL and SQLite drivers.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { writeConfig } from '../harness/config.mjs';
import { native, withKeywords } from '../engines/odbc-postgres.mjs';
import { dial } from '../harness/dial.mjs';
import {
  assertFields,
  certificates,
  listen,
  readParquet,
  runRowtap,
  sanitizer,
  scratchDir,
  selectEngines,
  startRowtap,
  tcpProxy,
  unguardedBinary,
  usage,
  useEngine,
  waitFor,
} from '../harness/index.mjs';

const large = { skip: sanitizer ? 'too much memory' : false };
const failure = (rowtap, query) => rowtap.error('run_select_query', { query });

/** The environment in which unixODBC reads this text as the user's data sources. */
function dataSources(text) {
  const file = path.join(scratchDir(), 'odbc.ini');
  fs.writeFileSync(file, text);
  return { ODBCINI: file };
}

async function assertText(rowtap, repeat) {
  assertFields(await rowtap.select(`SELECT '한🚀' AS "é🚀", :p`, { params: { p: "é'🚀" } }), {
    rows: [['한🚀', "é'🚀"]],
    columns: /^é🚀,/,
  });
  // Around the size of the first piece, in bytes and in UTF-16 units.
  for (const count of [2046, 2047, 2048, 4092, 4093, 4096, 100_000])
    assert.deepEqual((await rowtap.select(`SELECT ${repeat(count)} || '🚀'`)).rows, [[`${'x'.repeat(count)}🚀`]]);
}

for (const { name, conformance: cases } of await selectEngines('odbc-postgres')) {
  const server = await useEngine(name);
  await server.admin(cases.setup);
  const { hostname, port, username, password, pathname } = new URL(native(server).url);

  test('the Unicode and ANSI drivers carry text whole', async (t) => {
    for (const Driver of ['PostgreSQL Unicode', 'PostgreSQL ANSI'])
      await assertText(await startRowtap(t, { source: withKeywords(server, { Driver }) }), (n) => `repeat('x', ${n})`);
  });

  test('a data source, a connection string and keywords all carry an awkward password', async (t) => {
    const [user, secret] = [`${pathname.slice(1)}_user`, 'a;b}c{ %41+=d'];
    await server.admin(`CREATE ROLE ${user} LOGIN PASSWORD '${secret}'`);
    t.after(() => server.admin(`DROP ROLE ${user}`));
    const keywords = [
      'Driver=PostgreSQL Unicode',
      `Servername=${hostname}`,
      `Port=${port}`,
      `Database=${pathname.slice(1)}`,
    ];
    const env = dataSources(['[shop]', ...keywords].join('\n'));
    for (const url of [
      `odbc://${user}:${encodeURIComponent(secret)}@shop`,
      `odbc://DSN=shop; UID=${user}; PWD={${secret.replace('}', '}}')}};`,
      withKeywords(server, { UID: user, PWD: secret }).url,
    ]) {
      const rowtap = await startRowtap(t, { source: url, env });
      assert.deepEqual((await rowtap.select('SELECT current_user')).rows, [[user]]);
      assert.match(await failure(rowtap, `SELECT ('${secret[0]}' || '${secret.slice(1)}')::int`), /"\*\*\*"/);
    }
  });

  test('a dial gives the password and the address, TLS checks the name, and errors keep the SQLSTATE', async () => {
    const tls = { SSLmode: 'verify-full', pqopt: `sslrootcert=${certificates().ca}` };
    const far = (Server) => withKeywords(server, { ...tls, Server, Port: 1, PWD: 'old' }).url;
    assert.match(
      await dial(far('localhost'), 'SELECT 1', { port, passwords: ['-', password] }),
      /^\[08.*password.*\nok\n$/,
    );
    assert.match(await dial(far('localhost'), 'SELECT 1 / 0', { port, passwords: [password] }), /^\[22012\] /);
    assert.match(await dial(far('db.invalid'), 'SELECT 1', { port, passwords: [password] }), /certificate.*db.invalid/);
  });

  test('rows stream in flat memory, whatever begins the query', async (t) => {
    const rowtap = await startRowtap(t, { source: server });
    const count = sanitizer ? 200 : 2000;
    const query = `-- 100 MB\nSELECT repeat('x', 50000) FROM generate_series(1, ${count}) -- the end`;
    assert.equal((await rowtap.export(query, 'csv')).rows, count);
    if (!sanitizer) assert.ok(usage(rowtap.pid).peak < 64, JSON.stringify(usage(rowtap.pid)));
  });

  test('a cell past the limit is refused', large, async (t) => {
    const rowtap = await startRowtap(t, { source: withKeywords(server, { Driver: 'PostgreSQL ANSI' }) });
    const query = `SELECT repeat(repeat('x', ${2 ** 14 + 1}), ${2 ** 14})`;
    assert.match(await rowtap.error('run_sql', { query, output_path: 'big.csv' }), /256 MiB/);
  });

  test('huge cells and rows fail that call alone', large, async (t) => {
    const rowtap = await startRowtap(t, { source: server, wrapper: ['prlimit', '--data=600000000'] });
    const cell = (megabytes) => `repeat(repeat('x', 1000), ${megabytes}000)`;
    assertFields(await rowtap.select(`SELECT 'a' UNION ALL SELECT ${cell(35)}`), { rows: [['a']], truncated: true });
    for (const query of [`SELECT ${cell(70)}`, `SELECT ${cell(200)}`])
      assert.match(
        await rowtap.error('run_sql', { query, output_path: 'big.csv' }),
        /too large for the memory|Memory ran out/,
      );
    assert.deepEqual((await rowtap.select('SELECT 1')).rows, [[1]]);
  });

  test("calls queue under a login's connection limit", async (t) => {
    const UID = `${pathname.slice(1)}_limited`;
    await server.admin(`CREATE ROLE ${UID} LOGIN PASSWORD 'limited' CONNECTION LIMIT 2`);
    t.after(() => server.admin(`DROP ROLE ${UID}`));
    const rowtap = await startRowtap(t, { source: withKeywords(server, { UID, PWD: 'limited' }) });
    const calls = Array.from({ length: 8 }, (_, i) => rowtap.select(`SELECT ${i} FROM pg_sleep(0.1)`));
    for (const [i, { rows }] of (await Promise.all(calls)).entries()) assert.deepEqual(rows, [[i]]);
  });

  test('a call that hangs on a dead link ends at its timeout', async (t) => {
    const proxy = await tcpProxy(port, { host: hostname });
    const source = withKeywords(server, { Server: '127.0.0.1', Port: proxy.port });
    const rowtap = await startRowtap(t, { source, args: ['--query-timeout', '4', '--max-connections', '1'] });
    await waitFor('the log-in', () => rowtap.select('SELECT 1'));
    const call = failure(rowtap, 'SELECT pg_sleep(9) AS stranded');
    await waitFor('the query', async () => (await server.running()).some((sql) => /^FETCH.*stranded/.test(sql)));
    proxy.drop();
    assert.match(await call, /--query-timeout/);
    await waitFor('the next call', () => rowtap.select('SELECT 1'));
  });

  test('a table that is replaced as the query starts gives an error, not mislabelled rows', async (t) => {
    for (const [i, other] of ["'x' AS a, now() AS b", '1.5::float8 AS c, now() AS b'].entries()) {
      await server.admin([
        `CREATE SCHEMA live${i} CREATE VIEW t AS SELECT 1.5::float8 AS a, now() AS b`,
        `CREATE SCHEMA next${i} CREATE VIEW t AS SELECT ${other}`,
      ]);
      // The proxy holds back the second DECLARE until the schemas have been swapped.
      const proxy = net.createServer((client) => {
        const upstream = net.connect(port, hostname).unref();
        for (const socket of [client, upstream]) socket.setNoDelay(true).on('error', () => {});
        upstream.pipe(client).on('close', () => upstream.end());
        client.on('data', async (chunk) => {
          if (chunk.includes('::text FROM'))
            await server.admin([`ALTER SCHEMA live${i} RENAME TO old${i}`, `ALTER SCHEMA next${i} RENAME TO live${i}`]);
          upstream.write(chunk);
        });
      });
      const source = withKeywords(server, { Server: '127.0.0.1', Port: await listen(proxy), SSLmode: 'disable' });
      assert.match(await failure(await startRowtap(t, { source }), `SELECT * FROM live${i}.t`), /columns changed/);
    }
  });

  test('an encoding that cannot be honoured is refused', async (t) => {
    const Database = `${pathname.slice(1)}_ascii`;
    await server.admin(`CREATE DATABASE ${Database} ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0`);
    t.after(() => server.admin(`DROP DATABASE ${Database} WITH (FORCE)`));
    const start = (more) => startRowtap(t, { source: withKeywords(server, { Database, ...more }) });
    assert.deepEqual((await (await start()).select("SELECT 'é'")).rows, [['é']]);
    assert.match(await failure(await start({ pqopt: 'client_encoding=LATIN1' }), 'SELECT 1'), /client_encoding/);
  });

  test('a printed time finds its row again', async (t) => {
    const ConnSettings = "SET DateStyle = 'ISO, DMY'; SET TIME ZONE 'America/St_Johns'";
    const rowtap = await startRowtap(t, { source: withKeywords(server, { ConnSettings }) });
    for (const type of ['date', 'time', 'timetz', 'timestamp', 'timestamptz']) {
      const table = `(SELECT '2006-05-01 04:05:06.000007'::${type} AS v) t`;
      const [[v]] = (await rowtap.select(`SELECT v FROM ${table}`)).rows;
      for (const given of [`'${v}'`, ':v'])
        assert.deepEqual(
          (await rowtap.select(`SELECT v FROM ${table} WHERE v = ${given} AND :v <> ''`, { params: { v } })).rows,
          [[v]],
        );
    }
  });

  test('keywords and settings that would change values are overridden', async (t) => {
    const ConnSettings = "SET DateStyle = 'German'; SET extra_float_digits = -3";
    const rowtap = await startRowtap(t, { source: withKeywords(server, { ConnSettings, Int8As: 8, NumericAs: 8 }) });
    const { rows } = await rowtap.select(
      "SELECT date '2006-05-01', 0.1::float8 + 0.2, 9007199254740993, 12345678901234567.89",
    );
    assert.deepEqual(rows, [['2006-05-01', 0.1 + 0.2, '9007199254740993', '12345678901234567.89']]);
  });

  test('times and other types that the driver parses keep their value', async (t) => {
    const rowtap = await startRowtap(t, { source: server });
    const texts = {
      time: ['24:00:00', '04:05:06.000001'],
      timetz: ['04:05:06.5+09'],
      interval: ['1 mon -00:00:00.000001'],
      numeric: ['NaN', `0.${'1'.repeat(3000)}`],
      'bit(3)': ['101'],
      oid: ['4294967295'],
      xid: ['4294967295'],
    };
    for (const [type, values] of Object.entries(texts))
      for (const text of values)
        assert.equal(String((await rowtap.select(`SELECT '${text}'::${type}`)).rows), text, type);
  });

  test('arrays of rows keep each row apart', async (t) => {
    const rowtap = await startRowtap(t, { source: server });
    const query =
      "SELECT n, NULLIF(n % 3, 0) / 2::float8, repeat('🚀', n % 4)::varchar(3) FROM generate_series(1, 5000) n";
    const rows = Array.from({ length: 5000 }, (_, i) => [i + 1, ((i + 1) % 3) / 2 || null, '🚀'.repeat((i + 1) % 4)]);
    assert.deepEqual((await readParquet((await rowtap.export(query, 'parquet')).path)).rows, rows);
  });

  test('parameters reach the server apart from the SQL', async (t) => {
    const rowtap = await startRowtap(t, { source: server });
    const params = { a: 2 ** 40, b: 0.1 + 0.2, c: true, d: '', e: '한'.repeat(5000) };
    const { rows } = await rowtap.select('SELECT :a, CAST(:b AS float8), :c, :d, :e', { params });
    assert.deepEqual(rows, [Object.values(params)]);
    const sent = await rowtap.select('SELECT statement FROM pg_cursors WHERE name <> :name', {
      params: { name: 'xyz' },
    });
    assert.match(sent.rows.join(), /<> \$1/);
  });

  test("instants keep the session's offset, and rows their order", async (t) => {
    const source = withKeywords(server, { ConnSettings: "SET TIME ZONE 'Europe/Berlin'" });
    const query = `SELECT timestamptz '2031-10-26 00:30Z' + n * interval '1 hour' AS a, n AS a
                   FROM generate_series(0, :last) n ORDER BY n DESC -- the hour that repeats`;
    assertFields(await (await startRowtap(t, { source })).select(query, { params: { last: 1 } }), {
      columns: ['a', 'a'],
      rows: [
        ['2031-10-26 02:30:00+01:00', 1],
        ['2031-10-26 02:30:00+02:00', 0],
      ],
    });
  });

  test('an unknown engine gets the strict dialect, the catalog and a rollback', async (t) => {
    await server.admin("CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM guarded RETURNING 1' LANGUAGE sql");
    const rowtap = await startRowtap(t, { source: withKeywords(server, { rowtap_generic: 'true' }) });
    await failure(rowtap, 'SELECT $$a$$');
    assert.deepEqual((await rowtap.select('SELECT wipe()')).rows, [[1]]);
    assert.equal((await rowtap.select('SELECT a FROM guarded')).row_count, 3);
    assertFields((await rowtap.tool('describe_table', { table: 'orders' })).result[1], { references: /customers/ });
    assertFields(await rowtap.tool('describe_table', { table: 'customers' }), {
      indexes: ['customers_pkey: UNIQUE (id)'],
      referenced_by: ['orders(customer_id) -> customers(id)'],
    });
    await server.admin(['CREATE TABLE towns (name text)', "INSERT INTO towns VALUES ('Oslo')"]);
    assertFields((await rowtap.tool('find_value', { value: 'OSLO', tables: ['towns'] })).result[0], { value: 'Oslo' });
    assert.match(await failure(await startRowtap(t, { source: server }), 'SELECT wipe()'), /25006.*read-only/);
  });

  // No Oracle server or driver is at hand. PostgreSQL stands in: its ODBC driver finds the server in libpq's
  // variables, a proxy turns ALTER SESSION into a comment, and views imitate Oracle's dictionary.
  test('oracle:// sets up the session, reads the dictionary and refuses writes', async (t) => {
    await server.admin(fs.readFileSync(new URL('../engines/oracle-dictionary.sql', import.meta.url), 'utf8'));
    const settings = [];
    const proxy = net.createServer((client) => {
      const upstream = net.connect(port, hostname).unref();
      for (const socket of [client, upstream]) socket.setNoDelay(true).on('error', () => {});
      upstream.pipe(client).on('end', () => upstream.end());
      client.on('data', (chunk) => {
        const [statement] = chunk.toString('latin1').match(/ALTER SESSION[^\0]*/) ?? [];
        if (statement) chunk.write('SELECT 1 --', chunk.indexOf(statement));
        if (statement) settings.push(statement);
        upstream.write(chunk);
      });
    });
    const env = { PGHOST: '127.0.0.1', PGPORT: String(await listen(proxy)), PGDATABASE: pathname.slice(1) };
    const url = `oracle://${username}:${password}@localhost/service?schema=hr`;
    assert.match(
      await failure(await startRowtap(t, { source: url, env: { ODBCSYSINI: scratchDir() } }), 'SELECT 1'),
      /Instant Client/,
    );

    const ODBCSYSINI = scratchDir();
    const library = fs
      .readdirSync('/usr/lib')
      .map((folder) => `/usr/lib/${folder}/odbc/psqlodbcw.so`)
      .find(fs.existsSync);
    fs.symlinkSync(library, `${ODBCSYSINI}/libsqora.so`);
    fs.writeFileSync(
      `${ODBCSYSINI}/odbcinst.ini`,
      `[ODBC]\nTrace=Yes\nTraceFile=${ODBCSYSINI}/trace\n[Other]\nDriver=none.so\n[Oracle 23]\nDriver=${ODBCSYSINI}/libsqora.so\n`,
    );
    // Here psqlodbc loses a block that it never hands out. The other tests would still show a lost handle.
    fs.writeFileSync(`${ODBCSYSINI}/leaks`, 'leak:libsqora.so\n');
    const LSAN_OPTIONS = `print_suppressions=0:suppressions=${ODBCSYSINI}/leaks`;
    const rowtap = await startRowtap(t, { source: url, env: { ...env, ODBCSYSINI, LSAN_OPTIONS } });

    // Oracle's FLOAT is decimal, and its DATE a timestamp; PostgreSQL's floats give such text as 1e+40.
    const { rows } = await rowtap.select('SELECT CAST(1e40 AS float8), CAST(-1.5e-7 AS float8), 2.50 FROM dual');
    assert.deepEqual(rows, [[`1${'0'.repeat(40)}`, '-0.00000015', '2.50']]);
    const bound = await rowtap.select('SELECT :n FROM dual', { params: { n: -(2 ** 40) } });
    assertFields(bound, { rows: [[String(-(2 ** 40))]], types: ['numeric'] }); // Oracle's driver has no 64-bit integers
    assert.match(settings.join('\n'), /NLS_NUMERIC_CHARACTERS = '\.,'.*SSXFFTZH:TZM.*\n.*CURRENT_SCHEMA = "HR"$/);
    assert.deepEqual((await rowtap.tool('list_databases', {})).result, ['HR']);
    assert.deepEqual((await rowtap.tool('list_tables', {})).result, [
      { name: 'NAMES', engine: 'view', total_rows: null },
      { name: 'STAFF', engine: 'table', total_rows: 7, estimated: true, comment: 'People' },
    ]);
    const [id, boss] = (await rowtap.tool('describe_table', { table: 'staff' })).result;
    assertFields(id, { name: 'ID', type: 'NUMBER(6,0)', primary_key: true, comment: 'Badge' });
    assertFields(boss, { type: 'NUMBER', nullable: true, default_expression: '1', references: /STAFF/ });
    const details = {
      indexes: ['PK: UNIQUE (ID)'],
      constraints: ['CK: CHECK (id > 0)', 'OFF: CHECK (id > 9) NOT ENFORCED'],
      referenced_by: ['STAFF(BOSS) -> STAFF(ID)'],
      partition_key: 'HASH (ID)',
    };
    const describe = () => rowtap.tool('describe_table', { table: 'STAFF' });
    assertFields(await describe(), { ...details, partitions: ['SOON', 'LATE'], notes: undefined });
    await server.admin('DROP VIEW all_tab_partitions'); // a missing view costs only its own detail
    assertFields(await describe(), { ...details, partitions: undefined, notes: /^The partitions could not be read/ });
    assert.match(await failure(rowtap, 'SELECT a FROM guarded WHERE a = wipe()'), /read-only transaction/);

    // unixODBC's trace shows what the driver was given.
    const traced = (pattern) =>
      [...fs.readFileSync(`${ODBCSYSINI}/trace`, 'latin1').matchAll(pattern)].map((m) => m[1]);
    assert.match(traced(/Str In = \[(.*)/g)[0], /^Driver=\{Oracle 23\};.*;BNF=F;NUM=NLS;FEN=F\]/);
    for (const [characterSet, expected] of [
      ['WE8MSWIN1252', ['SQL_VARCHAR', 'SQL_WVARCHAR']],
      ['AL32UTF8', ['SQL_VARCHAR', 'SQL_VARCHAR']],
    ]) {
      await server.admin(`UPDATE nls_database_parameters SET value = '${characterSet}'`);
      const fresh = await startRowtap(t, { source: url, env: { ...env, ODBCSYSINI, LSAN_OPTIONS } });
      const { rows } = await fresh.select('SELECT :a, :b FROM dual', { params: { a: 'plain', b: '한🚀' } });
      assert.deepEqual(rows, [['plain', '한🚀']]);
      assert.deepEqual(traced(/SQL Type = \S+ (\w+)/g).slice(-2), expected);
    }
  });

  test("Oracle's client is told the time zone UTC, whatever the host's is", async () => {
    // A password command sees the environment that a driver would.
    const seen = path.join(scratchDir(), 'zone');
    const password_command = ['sh', '-c', `echo "$ORA_SDTZ" >'${seen}'; exit 1`];
    const config = writeConfig({ sources: { hr: { url: 'oracle://u@127.0.0.1:1/x', password_command } } });
    await runRowtap({ args: ['query', ...config, 'SELECT 1'], env: { ORA_SDTZ: 'OS_TZ' } });
    assert.equal(fs.readFileSync(seen, 'utf8'), '+00:00\n');
  });
}

for (const { name } of await selectEngines('odbc-sqlite')) {
  const server = await useEngine(name);

  test('a driver without wide functions carries text whole, and mixed columns too', async (t) => {
    const rowtap = await startRowtap(t, { source: server });
    await assertText(rowtap, (count) => `printf('%.*c', ${count}, 'x')`);
    await server.admin([
      'CREATE TABLE mixed (a int, b varchar(1), c date)',
      "INSERT INTO mixed VALUES (1, '007', 'soon'), (1.5, 'long', NULL), ('x', '', 2)",
    ]);
    assert.deepEqual((await rowtap.select('SELECT * FROM mixed')).rows, [
      [1, '007', 'soon'],
      [1.5, 'long', null],
      ['x', '', 2],
    ]);
    const blurred = `SELECT '1', 'NULL', 'X''00''', 'a' || char(0), 1e-320 ORDER BY 1 -- the end`;
    assert.deepEqual((await rowtap.select(`-- ?\n${blurred}`)).rows, [['1', 'NULL', "X'00'", '\\x6100', 1e-320]]);
    assert.deepEqual((await rowtap.select('SELECT a FROM mixed ORDER BY rowid DESC')).rows, [['x'], [1.5], [1]]);
    assert.equal((await rowtap.select('PRAGMA table_info(mixed)')).rows[0][1], 'a');
  });

  test('the limit for a cell counts its bytes, not those of its literal', large, async (t) => {
    const rowtap = await startRowtap(t, { source: server });
    const query = `SELECT zeroblob(${2 ** 27 + 1})`;
    assert.equal((await rowtap.export(query, 'parquet')).rows, 1);
  });

  test("a column's name keeps its dots", async (t) => {
    await server.admin(['CREATE TABLE dotted (a, "b.c")']);
    const rowtap = await startRowtap(t, { source: server });
    const { columns } = await rowtap.select('SELECT d.a, a * 1.5, a AS "No. 1", * FROM dotted d');
    assert.deepEqual(columns, ['a', 'a * 1.5', 'No. 1', 'a', 'b.c']);
  });

  test('a misspelled name in double quotes is an error, but not in a stored view', async (t) => {
    await server.admin(['CREATE VIEW quoted AS SELECT 2 AS "a b", 3 AS "it\'s?", "text" AS c']);
    const rowtap = await startRowtap(t, { source: server });
    assert.match(await failure(rowtap, 'SELECT sum("ab") FROM quoted'), /no such column: ab/);
    assertFields(
      await rowtap.select(`SELECT sum("a b"), q."it's?", "q"."c", :p FROM "quoted" q`, { params: { p: 4 } }),
      { columns: /^sum\("a b"\),it's\?,c,/, rows: [[2, 3, 'text', 4]] },
    );
  });

  test('SQLite gets at most half of the memory, and a query that needs more fails alone', large, async (t) => {
    const rowtap = await startRowtap(t, { source: server, wrapper: ['prlimit', '--data=400000000'] });
    assert.match(await failure(rowtap, "SELECT length(zeroblob(110000000) || 'x')"), /Memory ran out/);
    assert.deepEqual((await rowtap.select('SELECT 1')).rows, [[1]]);
  });

  test("another program's changes to the schema and the file are seen", async (t) => {
    await server.admin(['CREATE TABLE renamed (a, b)', 'INSERT INTO renamed VALUES (1, 2)']);
    const rowtap = await startRowtap(t, { source: server });
    await rowtap.select('SELECT * FROM renamed');
    await server.admin(['DROP TABLE renamed', 'CREATE TABLE renamed (b, a)', 'INSERT INTO renamed VALUES (2, 1)']);
    assertFields(await rowtap.select('SELECT * FROM renamed'), { columns: ['b', 'a'], rows: [[2, 1]] });
    const descriptors = `/proc/${rowtap.pid}/fd`;
    const isOpen = () =>
      fs.readdirSync(descriptors).some((fd) => fs.readlinkSync(`${descriptors}/${fd}`) === server.file);
    await waitFor('the file to be closed', () => !isOpen());
  });

  test('the engine refuses writes without the lexer', async (t) => {
    const rowtap = await startRowtap(t, { source: server, bin: unguardedBinary });
    assert.match(await failure(rowtap, 'CREATE TABLE made (a)'), /readonly/);
  });

  test('a dial that the driver cannot honour is refused', async () => {
    assert.match(await dial(server.url, 'SELECT 1', { port: 1 }), /takes no ssh|cannot be dialled/);
    assert.match(await dial(server.url, 'SELECT 1', { passwords: ['s3cret', '-'] }), /takes no password.*\nok\n$/);
  });

  test('a mistyped path is no new file', async (t) => {
    const dir = scratchDir();
    const env = dataSources(`[typo]\nDriver=SQLite3\nDatabase=${dir}/b.db`);
    for (const source of [`odbc://?Driver=SQLite3&Database=${dir}/한.db`, 'odbc://typo'])
      await failure(await startRowtap(t, { source, env }), 'SELECT 1');
    assert.deepEqual(fs.readdirSync(dir), []);
  });

  test('a bad URL stops the start, and an unknown data source fails the call', async (t) => {
    for (const [source, message] of [
      ['odbc://', /data source/],
      ['odbc://shop:5432/db', /not a server/],
      ['odbc://DSN=shop;PWD={s3cret', /Attribute 2/],
      ['odbc://shop?a%3Bb=1', /keyword/],
      ['oracle://u:s3cret@localhost/x?shema=a', /shema/],
      ['oracle://u:s3cret@localhost/x?alias=true', /tnsnames/],
      ['odbc://u:s3cret@shop?uid=other', /UID is given two values/],
    ]) {
      const { code, stderr } = await runRowtap({ source });
      assert.ok(code > 0 && message.test(stderr) && !stderr.includes('s3cret'), stderr);
    }
    assert.match(await failure(await startRowtap(t, { source: 'odbc://nowhere' }), 'SELECT 1'), /IM002/);
  });
}
