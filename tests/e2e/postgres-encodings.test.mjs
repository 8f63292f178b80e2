// PostgreSQL databases that are not in UTF-8, and what client_encoding does to them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { startPooler } from '../engines/pgbouncer.mjs';
import { changeUrl, measureDistance, readParquet, selectEngines, startEngine, startRaw } from '../harness/index.mjs';

const numbered = (prefix, numbers) => numbers.map((number) => prefix + number);
const singleByte = [
  ...numbered('LATIN', [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]),
  ...numbered('ISO_8859_', [5, 6, 7, 8]),
  ...numbered('WIN', [866, 874, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 1258]),
  ...numbered('KOI8', ['R', 'U']),
];
const multiByte = { EUC_JP: '日本語 ｶﾅ ① ～ 丂', EUC_KR: '한국어', EUC_CN: '中文', EUC_TW: '臺灣 乂' };

if ((await selectEngines('postgres')).length)
  test('postgres', async (t) => {
    const server = await startEngine('postgres');
    for (const name of ['LATIN1', 'SQL_ASCII'])
      await server.admin(`CREATE DATABASE "${name}" ENCODING '${name}' LOCALE 'C' TEMPLATE template0`);
    const url = (pathname, options) => changeUrl(server.url, { pathname }, options);
    const open = (encoding, args) => startRaw(t, { source: url('SQL_ASCII', { client_encoding: encoding }), args });
    const rows = async (rowtap, query, params) => (await rowtap.select(query, { params })).rows;
    /** Runs SQL in the SQL_ASCII database, as a client that speaks LATIN1 would. */
    const runAsLatin1 = (sql) =>
      server.engine.admin({ url: url('SQL_ASCII') }, [
        `DO $$ BEGIN EXECUTE convert_from('\\x${Buffer.from(sql, 'latin1').toString('hex')}', 'SQL_ASCII'); END $$`,
      ]);
    await runAsLatin1(`CREATE TYPE état AS ENUM ('prêt');
      CREATE TABLE café WITH (fillfactor = 10) AS SELECT 'José' AS prénom, ARRAY[['é"', NULL]] AS a, 'prêt'::état AS e,
        repeat('é', 600) AS pad FROM generate_series(1, 1500);
      COMMENT ON TABLE café IS 'crème'`);

    await t.test('each way to name the encoding, in each kind of database', async () => {
      const service = path.join(server.dir, 'services');
      fs.writeFileSync(service, '[old]\nclient_encoding=LATIN1\n');
      const cases = [
        ['SQL_ASCII', {}, {}, '\\xe9'],
        ['SQL_ASCII', { client_encoding: 'auto' }, {}, '\\xe9'],
        ['SQL_ASCII', { client_encoding: 'iso-8859-1' }, {}, 'é'],
        ['SQL_ASCII', { options: '-cclient_encoding=WIN1251' }, {}, 'й'],
        ['SQL_ASCII', {}, { PGCLIENTENCODING: 'LATIN1' }, 'é'],
        ['SQL_ASCII', { service: 'old' }, { PGSERVICEFILE: service }, 'é'],
        ['LATIN1', {}, {}, 'é'],
        ['LATIN1', {}, { PGCLIENTENCODING: 'auto' }, 'é'],
        ['LATIN1', { client_encoding: 'SQL_ASCII' }, {}, '\\xe9'],
        ['postgres', { client_encoding: 'KOI8R' }, {}, 'é'],
      ];
      for (const [database, options, env, expected] of cases) {
        const rowtap = await startRaw(t, { source: url(database, options), env });
        assert.deepEqual(await rows(rowtap, 'SELECT chr(233)'), [[expected]], JSON.stringify([database, options, env]));
      }
    });

    await t.test('through PgBouncer, any spelling of an encoding will do', async () => {
      const { port } = await startPooler(server, 1);
      const spellings = { latin1: 'é', 'utf-8': '\\xe9', 'Windows-1251': 'й', sql_ascii: '\\xe9' };
      for (const [spelling, expected] of Object.entries(spellings)) {
        const source = changeUrl(url('SQL_ASCII', { client_encoding: spelling }), { port });
        assert.deepEqual(await rows(await startRaw(t, { source }), 'SELECT chr(233)'), [[expected]], spelling);
      }
    });

    await t.test('SQL, parameters, names, values and messages are converted', async () => {
      const rowtap = await open('LATIN1');
      const query = "SELECT prénom, a, e FROM café WHERE prénom = 'José' AND e = :e LIMIT 1";
      const result = await rowtap.select(query, { params: { e: 'prêt' } });
      assert.deepEqual([result.columns, result.rows], [['prénom', 'a', 'e'], [['José', [['é"', null]], 'prêt']]]);
      const { result: tables } = await rowtap.tool('list_tables', {});
      assert.deepEqual(
        tables.map(({ name, comment }) => [name, comment]),
        [['café', 'crème']],
      );
      assert.equal((await rowtap.tool('describe_table', { table: 'café' })).result[2].type, '"état"');
      for (const session of [rowtap, await open('UTF8')])
        assert.match(await session.error('run_select_query', { query: "SELECT 'ééé', où" }), /"où".*column 15\b/);
    });

    await t.test('a split export is converted too', async () => {
      await server.admin('ALTER DATABASE "SQL_ASCII" SET log_statement = \'all\'');
      const rowtap = await open('LATIN1', ['--max-readers=2']).then(measureDistance);
      const file = await readParquet((await rowtap.export("SELECT prénom FROM café WHERE e = 'prêt'", 'parquet')).path);
      assert.deepEqual(file.rows, Array(1500).fill(['José']));
      assert.match(fs.readFileSync(path.join(server.dir, 'server.log'), 'latin1'), /"café".*ctid >=/);
    });

    await t.test("characters are those of the server's own conversions", async () => {
      await server.admin(`CREATE FUNCTION letter(code int, encoding name) RETURNS text LANGUAGE plpgsql AS
        'BEGIN RETURN convert_from(decode(to_hex(code), ''hex''), encoding); EXCEPTION WHEN OTHERS THEN RETURN NULL; END'`);
      for (const encoding of [...singleByte, ...Object.keys(multiByte)]) {
        const letters = multiByte[encoding]
          ? `SELECT '${multiByte[encoding]}' s`
          : `SELECT string_agg('a' || letter(n, '${encoding}'), '') s FROM generate_series(128, 255) n`;
        const [[text, hex]] = await server.admin(
          `SELECT s, encode(convert_to(s, '${encoding}'), 'hex') FROM (${letters}) t`,
        );
        const query =
          "SELECT convert_from(decode(:hex, 'hex'), 'SQL_ASCII'), encode(convert_to(:text, 'SQL_ASCII'), 'hex')";
        const rowtap = await open(encoding);
        assert.deepEqual(await rows(rowtap, query, { hex, text }), [[text, hex]], encoding);
        await rowtap.close();
      }
    });

    await t.test('what an encoding lacks is never replaced', async () => {
      const failure = async (encoding, query) => (await open(encoding)).error('run_select_query', { query });
      assert.match(await failure('LATIN1', "SELECT '한'"), /"한" does not exist in LATIN1/);
      assert.match(await failure('EUC_JP', "SELECT E'¥'"), /"¥" does not exist in EUC_JP/);
      assert.match(await failure('SJIS', 'SELECT 1'), /client_encoding=SJIS is not supported/);
      assert.deepEqual(await rows(await open('WIN1252'), 'SELECT chr(128), chr(129)'), [['€', '\\x81']]);
    });
  });
