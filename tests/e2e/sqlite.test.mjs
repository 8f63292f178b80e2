// What is particular to SQLite: files as they are found, and the sample.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { dial } from '../harness/dial.mjs';
import { assertFields, run, sanitizer, scratchDir, selectEngines, startRaw, track, usage } from '../harness/index.mjs';

function database(sql, name = 'test.db') {
  const file = path.join(scratchDir(), name);
  run('sqlite3', ['-bail', file], { input: sql });
  return file;
}

const open = (t, file, options) => startRaw(t, { source: `sqlite://${file}`, ...options });
const rows = async (rowtap, query) => (await rowtap.select(query)).rows;

/** Runs `sql` in a shell that stays open, and returns the function that ends it. */
async function hold(file, sql) {
  const shell = track(spawn('sqlite3', [file]));
  shell.stdin.write(`${sql};\nSELECT 'held';\n`);
  await once(shell.stdout, 'data');
  return () => {
    shell.stdin.end('COMMIT;\n');
    return once(shell, 'exit');
  };
}

if ((await selectEngines('sqlite')).length)
  test('sqlite', async (t) => {
    await t.test('forms of the URL', async () => {
      const file = database('CREATE TABLE t AS SELECT 7 a', 'a b?#é%.db');
      const name = encodeURIComponent(path.basename(file));
      const cwd = path.dirname(file);
      for (const location of [`${cwd}/${name}`, name, `./${name}?immutable=1`])
        assert.deepEqual(await rows(await open(t, location, { cwd }), 'SELECT a FROM t'), [[7]]);
      const memory = await open(t, ':memory:');
      assert.deepEqual(await rows(memory, 'SELECT 1'), [[1]]);
      assert.deepEqual(fs.readdirSync(memory.dir), []);
    });

    await t.test('a path that is no database', async () => {
      const dir = scratchDir();
      fs.writeFileSync(`${dir}/text.db`, 'words '.repeat(100));
      for (const [name, message] of [
        ['typo.db', /typo\.db.*no such file/],
        ['text.db', /not a database/],
      ])
        assert.match(await (await open(t, `${dir}/${name}`)).error('list_tables', {}), message);
      assert.deepEqual(fs.readdirSync(dir), ['text.db']);
    });

    await t.test('an empty file has no tables, and one that is cut short is an error', async () => {
      const cut = async (length) => {
        const file = database("CREATE TABLE t AS SELECT value a, printf('%050d', 1) FROM generate_series(1, 1000)");
        fs.truncateSync(file, length(fs.statSync(file).size));
        return open(t, file);
      };
      const [empty, ...short] = await Promise.all([() => 0, (size) => size - 1000, () => 8192].map(cut));
      const [tables, ...errors] = await Promise.all([
        empty.tool('list_tables', {}),
        ...short.map((rowtap) => rowtap.error('run_select_query', { query: 'SELECT sum(a) FROM t' })),
      ]);
      assert.deepEqual(tables.result, []);
      for (const error of errors) assert.match(error, /malformed.*unfinished copy/);
    });

    await t.test("errors keep SQLite's code, and a password or a tunnel is refused", async () => {
      const url = 'sqlite://:memory:';
      assert.match(await dial(url, 'SELECT 1', { passwords: ['-', 'secret'] }), /^ok\n\[\] .*takes no password/);
      assert.match(await dial(url, 'SELECT 1', { port: 1 }), /^\[\] .*takes no ssh/);
      assert.match(await dial(url, 'SELECT nope'), /^\[1\] no such column/);
      assert.match(await dial(url, 'SELECT zeroblob(2e9)'), /^\[18\] .*too big/);
    });

    await t.test('every storage class, in either encoding', async () => {
      const values = "(NULL), (-9223372036854775808), (1e999), (2.0), (''), ('é🚀'), (x''), (zeroblob(2))";
      for (const encoding of ['UTF-8', 'UTF-16be']) {
        const file = database(`PRAGMA encoding = '${encoding}'; CREATE TABLE t (v); INSERT INTO t VALUES ${values}`);
        const result = await rows(await open(t, file), 'SELECT v FROM t');
        assert.deepEqual(result.flat(), [null, '-9223372036854775808', 'Infinity', 2, '', 'é🚀', '\\x', '\\x0000']);
      }
    });

    await t.test('rows that come from different parts of a query', async () => {
      const query = `SELECT 1, 'a' UNION ALL SELECT value, key FROM json_each('[2.5, 3]')
        UNION ALL SELECT * FROM (SELECT 'z', NULL UNION SELECT 4, x'00' ORDER BY 1)`;
      assert.deepEqual(await rows(await open(t, ':memory:'), query), [
        [1, 'a'],
        [2.5, 0],
        [3, 1],
        [4, '\\x00'],
        ['z', null],
      ]);
    });

    await t.test('a changed or replaced file is seen', async () => {
      const file = database('CREATE TABLE t AS SELECT 1 a');
      const rowtap = await open(t, file);
      assert.deepEqual(await rows(rowtap, 'SELECT * FROM t'), [[1]]);
      run('sqlite3', [file, 'ALTER TABLE t ADD b DEFAULT 2']);
      assert.deepEqual(await rows(rowtap, 'SELECT * FROM t'), [[1, 2]]);
      fs.renameSync(database('CREATE TABLE t AS SELECT 3 c'), file);
      assert.deepEqual(await rows(rowtap, 'SELECT * FROM t'), [[3]]);
    });

    await t.test("a writer's lock is waited for, within the timeout", async () => {
      const file = database('CREATE TABLE t AS SELECT 1 a');
      const release = await hold(file, 'BEGIN EXCLUSIVE; UPDATE t SET a = 2');
      const hasty = await open(t, file, { args: ['--query-timeout=1'] });
      const patient = rows(await open(t, file), 'SELECT a FROM t');
      const message = await hasty.error('run_select_query', { query: 'SELECT a FROM t' }).finally(release);
      assert.match(message, /^(?!.*Narrow).*another program.*lock/);
      assert.deepEqual(await patient, [[2]]);
    });

    await t.test('in WAL mode, what is committed is read while a writer works', async () => {
      const file = database('PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT 1 a');
      const release = await hold(file, 'UPDATE t SET a = 2; BEGIN EXCLUSIVE; UPDATE t SET a = 3');
      const rowtap = await open(t, file);
      assert.deepEqual(await rows(rowtap, 'SELECT a FROM t'), [[2]]);
      await release();
      assert.deepEqual(await rows(rowtap, 'SELECT a FROM t'), [[3]]);
    });

    await t.test('virtual tables are read, and a broken view harms no other table', async () => {
      const file = database(`CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('red fox');
        CREATE VIRTUAL TABLE boxes USING rtree(id, low, high); INSERT INTO boxes VALUES (1, 2, 3);
        CREATE VIEW broken AS SELECT * FROM gone;
        CREATE TABLE parent (a TEXT, b TEXT, twice AS (a || a), PRIMARY KEY (b, a));
        CREATE TABLE child (x, y, FOREIGN KEY (x, y) REFERENCES parent)`);
      const rowtap = await open(t, file);
      const query = "SELECT body, high, value FROM notes('fox'), boxes, json_each('[4]')";
      assert.deepEqual(await rows(rowtap, query), [['red fox', 3, 4]]);
      assert.match(await rowtap.tool('search_schema', { words: 'parent' }), /twice/);
      const { result } = await rowtap.tool('describe_table', { table: 'CHILD' });
      assertFields(result[0], { name: 'x', references: /parent\W+b\W*$/ });
      assert.match(await rowtap.error('describe_table', { table: 'broken' }), /gone/);
    });

    await t.test('in a large file only small tables are counted', async () => {
      const file = database(`PRAGMA synchronous = OFF; CREATE TABLE ballast AS SELECT zeroblob(7e7);
        CREATE TABLE known AS SELECT * FROM generate_series(1, 200000); ANALYZE known;
        CREATE TABLE unknown AS SELECT * FROM known`);
      const { result } = await (await open(t, file)).tool('list_tables', {});
      assert.deepEqual(
        result.map((table) => [table.name, table.total_rows, table.estimated]),
        [
          ['ballast', 1, undefined],
          ['known', 200000, true],
          ['unknown', null, undefined],
        ],
      );
    });

    await t.test('a placeholder with no value is an error, not NULL', async () => {
      const rowtap = await open(t, ':memory:');
      assert.match(await rowtap.error('run_select_query', { query: 'SELECT :a' }), /no value/);
    });

    await t.test('a misspelled "column" is an error, while stored strings in double quotes work', async () => {
      const file = database(`.dbconfig dqs_ddl on
.dbconfig dqs_dml on
        PRAGMA journal_mode = WAL;
        CREATE TABLE t (amount, kind DEFAULT "old" CHECK (kind <> "bad"), "q""\`", tag AS (kind || "!"));
        CREATE INDEX i ON t (amount) WHERE kind = "old";
        CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT "fired"; END;
        CREATE VIEW v AS SELECT amount, "label" AS label FROM t WHERE kind = "old";
        INSERT INTO t (amount) VALUES (2), (3)`);
      const rowtap = await open(t, file);
      const error = (query) => rowtap.error('run_select_query', { query });
      for (const query of [
        'SELECT sum("amont") FROM t',
        'SELECT label FROM v WHERE "amont" > 1',
        'SELECT "q""`" FROM t ORDER BY "amont"',
        'WITH c AS (SELECT "amont" FROM v) SELECT * FROM c',
      ])
        assert.match(await error(query), /no such column: amont.*\nDid you mean \w\.amount/, query);
      assert.match(await error('SELECT 1 FROM t WHERE kind = "old"'), /column 30.*write text as 'text'/);
      assert.match(await rowtap.error('run_sql', { query: 'SELECT "amont" FROM t', output_path: 'a.csv' }), /amont/);
      assertFields(await rowtap.select('SELECT sum("amount"), "label" FROM "v"'), {
        columns: ['sum("amount")', 'label'],
        rows: [[5, 'label']],
      });
      assert.deepEqual(await rows(rowtap, 'SELECT "tag", "q""`" FROM t INDEXED BY i WHERE kind = \'old\' LIMIT 1'), [
        ['old!', null],
      ]);
      assert.equal((await rowtap.tool('describe_table', { table: 'v' })).result.length, 2);
      assert.match(JSON.stringify(await rowtap.tool('profile_table', { table: 'v' })), /label/);

      const release = await hold(file, 'SELECT 1 FROM t LIMIT 0; BEGIN');
      await rows(rowtap, 'SELECT "amount" FROM t');
      run('sqlite3', [file, 'PRAGMA writable_schema = ON; ALTER TABLE t RENAME amount TO total']);
      assert.match(await error('SELECT sum("amount") FROM t'), /no such column: amount/);
      await release();
    });

    const endless = 'WITH RECURSIVE g(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM g)';
    const wide = "printf('%0999d', n)";

    await t.test('a call past a limit on memory or temporary files fails alone', async () => {
      const rowtap = await open(t, ':memory:?max_memory_mib=20&max_temp_mib=30');
      const memory = /memory limit of 20 MiB.*max_memory_mib/;
      const temporary = /limit of 30 MiB of temporary files.*max_temp_mib/;
      for (const [query, message] of [
        [`${endless} SELECT group_concat(${wide}) FROM g`, memory],
        [`${endless} SELECT json_group_array(${wide}) FROM g`, memory],
        ["SELECT length(printf('%.*c', 30000000, 'x'))", memory],
        ['SELECT length(hex(zeroblob(15000000)))', memory],
        ["WITH RECURSIVE g(s) AS (SELECT 'x' UNION ALL SELECT s || s FROM g) SELECT max(length(s)) FROM g", /limit of/],
        [`${endless} SELECT ${wide} FROM g ORDER BY 1`, temporary],
        [`${endless} SELECT count(DISTINCT ${wide}) FROM g`, temporary],
        [`${endless}, m AS MATERIALIZED (SELECT ${wide} FROM g) SELECT count(*) FROM m`, temporary],
      ]) {
        const [inline, exported, beside] = await Promise.all([
          rowtap.error('run_select_query', { query }),
          rowtap.error('run_sql', { query, output_path: 'a.csv' }),
          rows(rowtap, `${endless} SELECT count(*) FROM (SELECT DISTINCT ${wide} FROM (SELECT n FROM g LIMIT 3000))`),
        ]);
        assert.match(inline, message);
        assert.match(exported, message);
        assert.deepEqual(beside, [[3000]]);
      }
      const sorted = `${endless} SELECT ${wide} FROM (SELECT DISTINCT n FROM g LIMIT 10000) ORDER BY 1 DESC`;
      for (let i = 0; i < 4; i++) assert.equal((await rowtap.export(sorted, 'csv')).rows, 10000);
    });

    await t.test('the default limits', async () => {
      const rowtap = await open(t, ':memory:');
      const lazy = `${endless} SELECT zeroblob(200000000 + n), zeroblob(200000000 + n) FROM g`;
      assertFields(await rowtap.select(lazy), { truncated: true });
      if (!sanitizer) assert.ok(usage(rowtap.pid).peak < 100);
      for (const query of [
        'SELECT zeroblob(200000000), zeroblob(200000000)',
        `${endless} SELECT group_concat(hex(zeroblob(500000))) FROM g`,
      ])
        assert.match(await rowtap.error('run_select_query', { query }), /memory limit of 256 MiB/);
      if (!sanitizer) assert.ok(usage(rowtap.pid).peak < 350);
    });

    await t.test("the sample's keys hold and its totals add up", async () => {
      const rowtap = await startRaw(t, { args: ['--demo'] });
      assert.deepEqual(await rows(rowtap, 'PRAGMA foreign_key_check'), []);
      const query = `SELECT count(*), round(sum(total) - (SELECT sum(quantity * unit_price) FROM order_items)) = 0
        FROM orders WHERE total > 0`;
      assert.deepEqual(await rows(rowtap, query), [[2000, 1]]);
    });
  });
