// What is particular to PostgreSQL, to PgBouncer in front of it, and to Redshift's dialect.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import * as types from '../cases/postgres-types.mjs';
import { startPooler } from '../engines/pgbouncer.mjs';
import { dial } from '../harness/dial.mjs';
import {
  assertFields,
  assertOptionsRefused,
  assertSeries,
  certificates,
  changeUrl,
  freePort,
  listen,
  readParquet,
  runRowtap,
  selectEngines,
  startEngine,
  startRaw,
  startRowtap,
  tcpProxy,
  waitFor,
} from '../harness/index.mjs';

const first = async (rowtap, query, args) => (await rowtap.select(query, args)).rows[0];

if ((await selectEngines('postgres')).length)
  test('postgres', async (t) => {
    const server = await startEngine('postgres');
    const rowtap = await startRowtap(t, { source: server });
    const withOptions = (options, parts = {}) => changeUrl(server.url, parts, options);
    const failure = async (source, query = 'SELECT 1') =>
      (await startRaw(t, { source })).error('run_select_query', { query });

    async function assertValues(cases) {
      const query = `SELECT ${cases.map(([sql], i) => `${sql} AS c${i}`)}`;
      const row = await first(rowtap, query);
      const parquet = await readParquet((await rowtap.export(query, 'parquet')).path);
      cases.forEach(([sql, json, type], i) =>
        assertFields({ sql, json: row[i], type: parquet.types[i] }, { json, ...(type && { type }) }),
      );
    }

    await t.test('every type in pg_type, alone and in an array', async () => {
      const listed = await server.admin(`SELECT typname, typarray <> 0 FROM pg_type WHERE typtype IN ('b', 'r', 'm')
        AND typnamespace = 'pg_catalog'::regnamespace AND typname NOT LIKE '\\_%'`);
      assert.deepEqual(
        listed.filter(([name]) => !(name in types.converted || name in types.texts)),
        [],
      );
      const literal = (name) => {
        const input = types.converted[name]?.[0] ?? types.texts[name];
        return `${input === null ? 'NULL' : `$$${input}$$`}::pg_catalog."${name}"`;
      };
      const [texts] = await server.admin(`SELECT ${listed.map(([name]) => literal(name))}`);
      await assertValues(
        listed.flatMap(([name, hasArray], i) => {
          const [, json, type] = types.converted[name] ?? [null, texts[i], 'string'];
          const array = [`ARRAY[${literal(name)}, NULL, ${literal(name)}]`, [json, null, json], /^list/];
          return [[literal(name), json, type], ...(hasArray === 't' ? [array] : [])];
        }),
      );
    });

    await t.test('domains, enums, odd arrays and odd scales', async () => {
      await server.admin(types.setup);
      await assertValues(types.edges);
    });

    await t.test('a long query goes on after its new type has been looked up', async () => {
      await server.admin("CREATE TYPE late AS ENUM ('x')");
      await assertSeries((await rowtap.export("SELECT generate_series(1, 300000), 'x'::late", 'parquet')).path, 300000);
    });

    await t.test("the login's date order and zone count, and its output styles do not", async () => {
      const settings = ['datestyle=German', 'timezone=Asia/Kolkata', 'extra_float_digits=-5', 'bytea_output=escape'];
      settings.push('standard_conforming_strings=off');
      const options = encodeURIComponent(settings.map((setting) => `-c ${setting}`).join(' '));
      const odd = await startRaw(t, { source: `${server.url}?options=${options}`, env: { PGCLIENTENCODING: 'SJIS' } });
      const query = `SELECT date '03.02.2031', timestamptz '2031-02-03 00:00Z', timestamptz '1800-01-01 00:00Z',
        0.1::float8 + 0.2, decode('00ff', 'hex'), 'it\\'s; é'`;
      assert.deepEqual(await first(odd, query), [
        '2031-02-03',
        '2031-02-03 05:30:00+05:30',
        '1800-01-01 05:53:28+05:53:28',
        0.30000000000000004,
        '\\x00ff',
        "it's; é",
      ]);
    });

    await t.test('notices between rows are passed over', async () => {
      await server.admin(`CREATE FUNCTION noisy(n int) RETURNS int LANGUAGE plpgsql AS
        $$ BEGIN RAISE NOTICE '%', repeat('x', 300); RETURN n; END $$`);
      await assertSeries((await rowtap.export('SELECT noisy(generate_series(1, 20000))', 'csv')).path, 20000);
      assert.deepEqual(await first(rowtap, 'SELECT max(noisy(n)) FROM generate_series(1, 5000) n'), [5000]);
    });

    await t.test('a parameter takes the type that a literal would', async () => {
      const query = "SELECT concat(:a, :b), date '2031-02-03' = :day, substr('abc', :n), :x * 3";
      const params = { a: 'x', b: "'", day: '2031-02-03', n: 2, x: 0.1 };
      assert.deepEqual(await first(rowtap, query, { params }), ["x'", true, 'bc', '0.3']);
    });

    await t.test('an error has its code, position and hint', async () => {
      const text = await rowtap.error('run_select_query', { query: "SELECT '한글',\n '글', abs(true)" });
      assert.match(text, /SQLSTATE 42883\) at line 2, column 7\b.*\nHint: No function matches/s);
    });

    await t.test('a capped query is stopped, and its connection kept', async () => {
      const before = await first(rowtap, 'SELECT pg_backend_pid()');
      for (const filter of ['', 'WHERE true']) {
        const result = await rowtap.select(`SELECT generate_series(1, 2e9::int) AS endless ${filter}`, { max_rows: 2 });
        assertFields(result, { rows: [[1], [2]], truncated: true });
        assert.doesNotMatch((await server.running()).join(), /endless/);
      }
      assert.deepEqual(await first(rowtap, 'SELECT pg_backend_pid()'), before);
    });

    await t.test('the server stops a query whose rowtap was killed', async () => {
      const doomed = await startRaw(t, { source: server });
      doomed.export('SELECT pg_sleep(300) AS orphan', 'csv').catch(() => {});
      const isRunning = async () => /orphan/.test((await server.running()).join());
      await waitFor('the query', isRunning);
      await doomed.kill('SIGKILL');
      await waitFor('its end', async () => !(await isRunning()), 10);
    });

    await t.test("the login's own time limit is not lifted", async () => {
      const source = `${server.url}?options=-c%20statement_timeout%3D700`;
      assert.match(await failure(source, 'SELECT pg_sleep(20)'), /statement timeout.*57014/);
    });

    await t.test('forms of the URL', async () => {
      const { password, pathname, port } = new URL(server.url);
      await server.admin('CREATE ROLE "a@b" LOGIN PASSWORD \'p@/:#? é\'');
      const passwords = path.join(rowtap.dir, 'passwords');
      fs.writeFileSync(passwords, `*:*:*:postgres:${password}\n`, { mode: 0o600 });
      const sources = [
        `postgresql+psycopg2://postgres:${password}@127.0.0.1:${port}${pathname}?cxprotocol=binary`,
        `postgres://a%40b:${encodeURIComponent('p@/:#? é')}@127.0.0.1:${port}${pathname}`,
        `postgres://postgres:${password}@${encodeURIComponent(server.dir)}:${port}${pathname}`,
        `postgres://${pathname}?host=${server.dir}&port=${port}&user=postgres&password=${password}`,
        `postgres://postgres:${password}@127.0.0.1:${await freePort()},127.0.0.1:${port}${pathname}`,
        `postgres://postgres@127.0.0.1:${port}${pathname}?passfile=${passwords}&sslmode=disable`,
        {
          url: `postgres://${pathname}`,
          env: { PGHOST: '127.0.0.1', PGPORT: port, PGUSER: 'postgres', PGPASSWORD: password },
        },
      ];
      for (const source of sources)
        assert.deepEqual(await first(await startRaw(t, { source }), 'SELECT current_database()'), [pathname.slice(1)]);
      await assertOptionsRefused(server.url, {
        sslmood: 'x',
        sslmode: 'x',
        sslrootcert: '/missing',
        connect_timeout: 'x',
      });
    });

    await t.test('TLS is verified unless the URL names a weaker mode', async () => {
      const { ca, wrongCa } = certificates();
      const modes = [
        [{ sslrootcert: ca }, true],
        [{ sslmode: 'require' }, true],
        [{ sslmode: 'disable' }, false],
      ];
      for (const [options, expected] of modes) {
        const session = await startRaw(t, { source: withOptions(options) });
        assert.deepEqual(await first(session, 'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()'), [expected]);
        // More than the socket takes at once.
        const params = { text: 'x'.repeat(3e6) };
        assert.deepEqual(await first(session, 'SELECT length(:text)', { params }), [3e6]);
      }
      for (const options of [{ sslrootcert: wrongCa }, { ssl: 'true' }, { sslmode: 'verify-full' }])
        assert.match(await failure(withOptions(options)), /certificate verify failed/);
      const misnamed = withOptions({ sslrootcert: ca, hostaddr: '127.0.0.1' }, { hostname: 'other.invalid' });
      assert.match(await failure(misnamed), /does not match host name/);
    });

    await t.test('a server that stops answering times out, or the next host is tried', async () => {
      // One stops at once, and one after it has asked for the password.
      const stopAfter = (reply) =>
        listen(net.createServer((socket) => socket.on('error', () => {}).once('data', () => socket.write(reply))));
      const ports = [await stopAfter(''), await stopAfter(Buffer.from('520000000800000003', 'hex'))];
      const url = (port) => withOptions({ connect_timeout: 2, sslmode: 'disable' }, { port });
      const timesOut = async (port) => assert.match(await failure(url(port)), /timeout expired/);
      const failsOver = async (port) => {
        const source = url(server.port).replace('@', `@127.0.0.1:${port},`);
        assert.deepEqual(await first(await startRaw(t, { source }), 'SELECT 1'), [1]);
      };
      await Promise.all([...ports.map(timesOut), ...ports.map(failsOver)]);
    });

    await t.test('a dialled address and password replace those of the URL, and errors keep their code', async () => {
      const { port } = await tcpProxy(server.port);
      const { password } = new URL(server.url);
      const through = (hostname, sql, ...passwords) => {
        const url = withOptions({ sslrootcert: certificates().ca }, { hostname, port: 1, password: 'old-s3cret' });
        return dial(url, sql, { port, passwords });
      };
      assert.match(await through('localhost', 'SELECT 1', password, '-'), /^ok\n\[28P01\] .*\(SQLSTATE 28P01\)\n$/);
      assert.match(await through('localhost', 'SELECT nope', password), /^\[42703\]/);
      assert.match(await through('other.invalid', 'SELECT 1', password), /does not match host name "other.invalid"/);
      assert.match(await through('localhost,localhost', 'SELECT 1', password), /one host/);
    });

    await t.test('the catalog of keys, partitions and changes', async () => {
      await server.admin([
        'CREATE SCHEMA "Other"',
        'CREATE TABLE "Other".parts (a int, b int, PRIMARY KEY (b, a)) PARTITION BY RANGE (a)',
        'CREATE TABLE "Other".part_1 PARTITION OF "Other".parts DEFAULT',
        `CREATE TABLE uses (gone int, id int GENERATED ALWAYS AS IDENTITY, x int, y int,
           FOREIGN KEY (y, x) REFERENCES "Other".parts (b, a))`,
        'ALTER TABLE uses DROP gone',
      ]);
      const { result } = await rowtap.tool('describe_table', { table: 'uses' });
      assertFields(result[0], { name: 'id', default_expression: 'identity' });
      assertFields(result[1], { name: 'x', references: /Other.*parts\W+a\W*$/ });
      assertFields(result[2], { name: 'y', references: /Other.*parts\W+b\W*$/ });
      assert.doesNotMatch(await rowtap.tool('search_schema', { words: 'uses', database: 'public' }), /part_1/);
      for (const change of [
        'ALTER TABLE uses RENAME x TO renamed',
        "COMMENT ON COLUMN uses.y IS 'remarked'",
        'ALTER TABLE "Other".parts RENAME TO retitled',
        'ALTER SCHEMA "Other" RENAME TO relocated',
      ]) {
        await server.admin(change);
        assert.match(await rowtap.tool('search_schema', { words: 'uses' }), new RegExp(change.match(/re\w+ed/)[0]));
      }
    });

    await t.test('a row count follows growth since the last ANALYZE', async () => {
      await server.admin([
        'CREATE TABLE grown WITH (autovacuum_enabled = off) AS SELECT 1 AS n',
        'ANALYZE grown',
        'INSERT INTO grown SELECT generate_series(1, 5000)',
      ]);
      const count = async () => (await rowtap.tool('list_tables', { pattern: 'grown' })).result[0].total_rows;
      await waitFor('the statistics', async () => (await count()) > 5000);
    });

    await t.test('rows that are loaded and analyzed in one session count once', async () => {
      const load = (table, rows) => `INSERT INTO ${table} SELECT generate_series(1, ${rows})`;
      const create = (table) => `CREATE TABLE ${table} (n int) WITH (autovacuum_enabled = off)`;
      for (const [table, rows] of Object.entries({ loaded_again: 9000, loaded_anew: 50 }))
        await server.admin([create(table), load(table, rows), `TRUNCATE ${table}`]);
      const sizes = { loaded_again: 9000, loaded_anew: 50, loaded_large: 20000, loaded_small: 50 };
      const loads = Object.entries(sizes).map(([table, rows]) => load(table, rows));
      await server.admin([create('loaded_large'), create('loaded_small'), ...loads, `ANALYZE ${Object.keys(sizes)}`]);
      const reported = "SELECT 1 FROM pg_stat_user_tables WHERE relname = 'loaded_small' AND n_tup_ins > 0";
      await waitFor('the statistics', async () => (await server.admin(reported)).length);
      const { result } = await rowtap.tool('list_tables', { pattern: 'loaded%' });
      assert.deepEqual(Object.fromEntries(result.map(({ name, total_rows }) => [name, total_rows])), sizes);
    });

    await t.test('rowtap check names what a login can do beyond reading', async () => {
      await server.admin([
        "CREATE ROLE clerk LOGIN PASSWORD 'clerk-s3cret'",
        'REVOKE CREATE ON SCHEMA public FROM public',
      ]);
      const url = withOptions({}, { username: 'clerk', password: 'clerk-s3cret' });
      const check = async () => (await runRowtap({ args: ['check', '--conn', url] })).stdout;
      assert.doesNotMatch(await check(), /warning/);
      await server.admin('GRANT UPDATE (y) ON uses TO clerk');
      assert.match(await check(), /can change tables/);
    });

    await t.test("PgBouncer's one server connection is left as it was", async () => {
      const pooler = await startPooler(server, 1);
      const session = () =>
        server.engine.admin(pooler, [
          `SELECT pg_backend_pid(), (SELECT count(*) FROM pg_prepared_statements), now() = statement_timestamp(),
             string_agg(name || '=' || setting, ' ') FROM pg_settings`,
        ]);
      await server.admin("CREATE TABLE pooled AS SELECT generate_series(1, 20000) n, repeat('x', 500) t");
      const before = await session();
      const pooled = await startRaw(t, { source: pooler.url, args: ['--query-timeout=2', '--max-readers=2'] });
      assert.deepEqual(await first(pooled, "SELECT 'x'::late"), ['x']);
      await pooled.error('run_select_query', { query: 'SELECT 1 / 0' });
      await pooled.error('run_select_query', { query: 'SELECT pg_sleep(300)' });
      await pooled.select('SELECT generate_series(1, 2e9::int) WHERE true');
      assert.deepEqual(await session(), before);
      // No second reader can join, so one reads it all.
      await assertSeries((await pooled.export('TABLE pooled', 'parquet')).path, 20000);
      assert.doesNotMatch(fs.readFileSync(path.join(pooler.dir, 'server.log'), 'utf8'), /query_wait_timeout/);
    });
  });

if ((await selectEngines('redshift')).length)
  test('redshift', async (t) => {
    const server = await startEngine('redshift');
    await server.admin([
      'CREATE TYPE varbyte',
      "CREATE FUNCTION varbyte_in(cstring) RETURNS varbyte LANGUAGE internal STRICT AS 'textin'",
      "CREATE FUNCTION varbyte_out(varbyte) RETURNS cstring LANGUAGE internal STRICT AS 'textout'",
      'CREATE TYPE varbyte (INPUT = varbyte_in, OUTPUT = varbyte_out, LIKE = text)',
      "CREATE TABLE big AS SELECT generate_series(1, 20000) n, repeat('x', 500)::varchar(500) t, 1::numeric(5,2) d",
      `ALTER DATABASE ${new URL(server.url).pathname.slice(1)} SET log_statement = 'all'`,
    ]);
    const rowtap = await startRowtap(t, { source: server, args: ['--max-readers=2'] });
    assert.deepEqual(await first(rowtap, "SELECT '00ff'::varbyte"), ['\\x00ff']);
    const { result } = await rowtap.tool('describe_table', { table: 'big' });
    assert.deepEqual(
      result.map(({ type }) => type),
      ['integer', 'character varying(500)', 'numeric(5,2)'],
    );
    assert.equal((await rowtap.export('SELECT * FROM big', 'csv')).rows, 20000);
    await rowtap.tool('search_schema', {});
    assert.match((await runRowtap({ args: ['check', '--conn', server.url] })).stdout, /is a superuser/);

    const log = fs.readFileSync(path.join(server.dir, 'server.log'), 'utf8');
    const settings = new Set(Array.from(log.matchAll(/SET LOCAL (\w+)/g), (match) => match[1]));
    assert.deepEqual([...settings], ['datestyle', 'extra_float_digits']);
    assert.match(log, /extra_float_digits = 2\b/);
    assert.doesNotMatch(log, /LATERAL|regclass|ctid|_agg\(|_description|concat_ws|pg_roles|pg_stat_get|_size\(/);
  });
