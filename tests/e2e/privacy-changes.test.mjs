// `hide` and `mask` beside a migration that lands after rowtap has looked a name up, and before its query runs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import { tableOptions } from '../cases/privacy.mjs';
import { changeUrl, listen, selectEngines, startRaw, useEngine, viaPort } from '../harness/index.mjs';

const MARK = '424242';
const env = { ROWTAP_MASK_KEY: 'a key for the tests' };
// On a busy machine the relay passes for a narrow link, and MySQL's compression would hide the mark.
const IN_THE_CLEAR = { postgres: { sslmode: 'disable' }, mysql: { ssl: 'false', compress: 'false' }, clickhouse: {} };

/** Runs `change` just before it passes on the first query, and not plan, that has the mark. */
async function interceptor(port) {
  const relay = { change: undefined };
  const server = net.createServer(async (client) => {
    const upstream = net.connect({ port, host: '127.0.0.1' }).unref();
    upstream.on('error', () => {}).pipe(client);
    try {
      for await (const chunk of client) {
        const change = chunk.includes(MARK) && !chunk.includes('EXPLAIN') ? relay.change : undefined;
        if (change) relay.change = undefined;
        await change?.();
        upstream.write(chunk);
      }
    } finally {
      upstream.destroy();
    }
  });
  return Object.assign(relay, { port: await listen(server) });
}

for (const engine of await selectEngines('postgres', 'mariadb', 'mysql', 'clickhouse'))
  test(engine.name, async (t) => {
    const server = await useEngine(engine.name);
    const table = (name, columns, values) => [
      `CREATE TABLE ${name} (id int, ${columns}) ${tableOptions(engine.dialect)}`,
      `INSERT INTO ${name} VALUES (1, ${values}), (2, ${values})`,
    ];
    const view = (query) => ['DROP VIEW IF EXISTS guests', `CREATE VIEW guests AS ${query}`];
    const openView = view('SELECT id, note AS contact FROM notes');
    const telling = view('SELECT id, email AS contact FROM people');
    await server.admin([...table('people', 'email text', "'canary'"), ...table('notes', 'note text', "'x'")]);
    const relay = await interceptor(server.port ?? new URL(server.url).port);
    const source = changeUrl(viaPort(server, relay.port).url, {}, IN_THE_CLEAR[engine.dialect]);
    const rowtap = await startRaw(t, { source, args: ['--mask=*.email', '--max-readers=1'], env });

    async function beside(migration, tool, args) {
      relay.change = () => server.admin(migration);
      const reply = await rowtap.call(tool, args);
      assert.equal(relay.change, undefined, 'the query was not seen');
      assert.doesNotMatch(JSON.stringify(reply), /canary/);
      return reply;
    }
    const where = `id <> ${MARK}`;
    const query = `SELECT * FROM guests WHERE ${where}`;
    const failing = `SELECT CAST(contact AS ${engine.dialect === 'mysql' ? 'SIGNED' : 'int'}) FROM guests WHERE ${where}`;

    for (const [tool, args] of [
      ['run_select_query', { query }],
      ['run_select_query', { query, max_rows: 1 }],
      ['run_select_query', { query: failing }],
      ['run_sql', { query, output_path: 'out.csv' }],
      ['plot', { query, kind: 'bar', x: 'contact', y: ['id'], output_path: 'out.html' }],
    ])
      await t.test(`a view is replaced beside ${tool} ${JSON.stringify(args)}`, async () => {
        await server.admin(openView);
        assert.match((await beside(telling, tool, args)).content[0].text, /schema changed/);
        assert.ok(!fs.readdirSync(rowtap.dir).includes(args.output_path));
      });

    await t.test('a view is replaced beside a profile', async () => {
      await server.admin(openView);
      await beside(telling, 'profile_table', { table: 'guests', where });
    });

    if (engine.dialect === 'postgres')
      await t.test("a function that only a view's schema has is no change", async () => {
        await server.admin([
          'CREATE SCHEMA auth CREATE TABLE users (email text)',
          "CREATE FUNCTION auth.email() RETURNS text LANGUAGE sql STABLE AS $$ SELECT 'x' $$",
          'CREATE VIEW members AS SELECT email FROM auth.users',
        ]);
        assert.deepEqual((await rowtap.select('SELECT m.email FROM members m')).rows, []);
      });

    await t.test('a result that is cut short is checked on the only connection', async (t) => {
      const alone = await startRaw(t, { source: server, env, args: ['--mask=*.email', '--max-connections=1'] });
      const endless = `SELECT email, n FROM people, (${engine.conformance.series(1_000_000)}) s`;
      for (const max_tokens of [300, 400])
        assert.ok((await alone.tool('run_select_query', { query: endless, max_rows: 10_000, max_tokens })).truncated);
    });

    await t.test('a new column fails the query only if that may have shown it', async () => {
      const add = (name, column) => `ALTER TABLE ${name} ADD COLUMN ${column} varchar(9) DEFAULT 'canary'`;
      const select = (name) => ({ query: `SELECT * FROM ${name} WHERE ${where}` });
      assert.ok(!(await beside(add('people', 'city'), 'run_select_query', select('people'))).isError);
      assert.ok((await beside(add('notes', 'email'), 'run_select_query', select('notes'))).isError);
      assert.match((await rowtap.select('SELECT email FROM notes')).rows[0][0], /^masked_/);
    });
  });
