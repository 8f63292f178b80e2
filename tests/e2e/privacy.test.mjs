// `hide` and `mask`, as the most privileged login. Each statement meets three databases: one with canaries, its
// twin with other hidden values, and one with no rules that holds only what the caller may see.
// ROWTAP_TEST_SEEDS=FIRST-LAST runs those seeds of the generator, and every statement through every tool.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, describe, test } from 'node:test';
import { RULES, insert, layouts, nestedQuery, probes, schema, statements, tableOptions } from '../cases/privacy.mjs';
import { tpchQueries, tpchSchema } from '../cases/tpch.mjs';
import { writeConfig } from '../harness/config.mjs';
import {
  changeUrl,
  runRowtap,
  scratchDir,
  selectEngines,
  startEngine,
  startRaw,
  unguardedBinary,
  useEngine,
  waitFor,
} from '../harness/index.mjs';
import { caller, startHttp } from '../harness/serving.mjs';
import { Random } from '../properties/values.mjs';

const isThorough = 'ROWTAP_TEST_SEEDS' in process.env;
const [FIRST_SEED, LAST_SEED] = (process.env.ROWTAP_TEST_SEEDS ?? '1-4').split('-').map(Number);

const env = { ROWTAP_MASK_KEY: 'a key for the tests' };
const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const KEY = sha256(env.ROWTAP_MASK_KEY);
const pseudonym = (text) => `masked_${sha256(KEY + text).slice(0, 20)}`;
const same = (text) => text;
const flags = ({ hide = [], mask = [] }) => [
  ...hide.flatMap((rule) => ['--hide', rule]),
  ...mask.flatMap((rule) => ['--mask', rule]),
];

const TELLING = new RegExp(`canary|yranac|63616e617279|Y2FuYXJ5|NhbmFye|jYW5hcn|${KEY.slice(0, 8)}`, 'i');
const assertSilent = (text, sql) => assert.doesNotMatch(text, TELLING, `${sql}\n${text.slice(0, 2000)}`);
const sortedRows = ({ structuredContent }) => structuredContent.rows.map((row) => JSON.stringify(row)).sort();

/** A new database on the engine's server, made by these statements. */
async function createDatabase(name, setUp) {
  const server = await useEngine(name);
  const { engine } = server;
  const own = engine.isolate
    ? await engine.isolate(server, `rowtap_${randomBytes(4).toString('hex')}`)
    : engine.start();
  const database = { ...server, drop: () => {}, ...own };
  database.admin = (sql) => engine.admin(database, [sql].flat());
  await database.admin(setUp);
  return database;
}

for (const engine of await selectEngines('sqlite', 'postgres', 'mariadb', 'mysql', 'clickhouse'))
  describe(engine.name, () => {
    const { name, dialect } = engine;
    let real, twin, plain;

    async function open(values, args) {
      const source = await createDatabase(name, schema(engine, values));
      const rowtap = await startRaw(null, { source, env, args });
      const spell = (sql) => sql.replaceAll('{db}', source.database);
      const params = (sql) =>
        Object.fromEntries(Object.entries({ one: 1, eve: 'Eve' }).filter(([key]) => sql.includes(`:${key}`)));
      const run = (tool, sql, more) => rowtap.call(tool, { query: spell(sql), params: params(sql), ...more });
      return { source, rowtap, run, select: (sql) => run('run_select_query', sql, { max_rows: 1000 }) };
    }
    before(async () => {
      real = await open({ hidden: same, masked: same }, flags(RULES));
      if (isThorough || name === 'sqlite')
        twin = await open({ hidden: (text) => `a longer ${9 - text.at(-1)}`, masked: same }, flags(RULES));
      plain = await open({ masked: pseudonym }, []);
    });
    after(async () => {
      for (const { rowtap, source } of [real, twin, plain].filter(Boolean)) await rowtap.close().then(source.drop);
    });
    // Advice has a time limit, so on a busy machine it may differ.
    const neutral = (reply) =>
      JSON.stringify(reply)
        .replace(/rowtap_[0-9a-f]{8}/g, 'db')
        .replace(/(\\n| )(Tables:|Did you mean) [^"]*/g, '');

    async function throughFiles(sql, reply) {
      const x = reply.structuredContent?.columns.at(-1).name ?? 'id';
      for (const [tool, more] of [
        ['run_sql', { output_path: 'out.csv' }],
        ['plot', { kind: 'bar', x, y: ['id'], output_path: 'out.html' }],
      ]) {
        const result = await real.run(tool, sql, more);
        assertSilent(JSON.stringify(result), sql);
        if (!result.isError) assertSilent(fs.readFileSync(`${real.rowtap.dir}/${more.output_path}`, 'utf8'), sql);
        if (tool === 'run_sql') assert.equal(result.isError, reply.isError, `${sql}\n${result.content[0].text}`);
      }
    }

    async function check({ mark, sql }) {
      const reply = await real.select(sql);
      const { text } = reply.content[0];
      assertSilent(JSON.stringify(reply), sql);
      if (mark !== '?') assert.equal(reply.isError ? '-' : '+', mark, `${sql}\n${text}`);
      if (isThorough) await throughFiles(sql, reply);
      const gist = (result) => (result.isError ? neutral(result) : sortedRows(result));
      if (twin) assert.deepEqual(gist(await twin.select(sql)), gist(reply), sql);
      if (reply.isError) return;
      const expected = await plain.select(sql);
      assert.ok(!expected.isError || mark === '?', `${sql}\n${expected.content[0].text}`);
      if (!expected.isError) assert.deepEqual(sortedRows(reply), sortedRows(expected), sql);
    }
    async function checkAll(cases) {
      const faults = [];
      for (const item of cases) await check(item).catch((error) => faults.push(`${item.sql}\n${error.message}`));
      assert.equal(faults.length, 0, faults.join('\n\n'));
    }

    const { written, crossed } = statements(dialect);
    const share = (cases, step) => cases.filter((_, i) => isThorough || name === 'sqlite' || i % step === 0);
    test('statements of each shape see only what is allowed', () =>
      checkAll([
        ...share(written, name === 'clickhouse' ? 3 : 1),
        ...crossed.filter((_, i) => isThorough || i % (name === 'sqlite' ? 5 : 23) === 0),
      ]));

    test('so do random nested queries', () =>
      checkAll(Array.from({ length: LAST_SEED - FIRST_SEED + 1 }, (_, i) => nestedQuery(new Random(FIRST_SEED + i)))));

    test('files, charts and inputs to a join hold pseudonyms', async () => {
      const query = 'SELECT id, email FROM customer WHERE id < 3';
      await throughFiles(query, await real.select(query));
      for (const file of ['out.csv', 'out.html'])
        assert.ok(fs.readFileSync(`${real.rowtap.dir}/${file}`, 'utf8').includes(pseudonym('canary2@mail.test')));
      const inputs = { c: { source: 'default', query } };
      const joined = await real.rowtap.select('SELECT email FROM c WHERE id = 2', { inputs });
      assert.deepEqual(joined.rows, [[pseudonym('canary2@mail.test')]]);
    });

    test('the catalog tools know nothing of what is hidden, and mark what is masked', async () => {
      const ask = async ({ rowtap, source: { database } }) => {
        const tables = (await rowtap.tool('list_tables', { database })).result.map((table) => table.name);
        const replies = { tables };
        for (const table of [
          ...new Set([...share(tables, 5), 'staff', 'customer']),
          ...(dialect === 'postgres' ? ['early', 'late_b'] : []),
        ])
          for (const tool of ['describe_table', 'profile_table'])
            replies[`${tool} ${table}`] = await rowtap.call(tool, { table });
        for (const query of ['staff login key', 'customer mail'])
          replies[query] = await rowtap.call('search_schema', { words: query, database });
        replies.found = await rowtap.call('find_value', { value: 'nary', database });
        replies.filtered = await rowtap.call('profile_table', { table: 'customer', where: "email LIKE 'c%'" });
        for (const where of ['id IN (SELECT id FROM api_keys)', "password LIKE 'c%'", '1 = 0) UNION (SELECT 1']) {
          const { isError } = await rowtap.call('profile_table', { table: 'staff', where });
          assert.ok(isError, where);
        }
        replies.advice = [await rowtap.call('describe_table', { table: 'api_key' })];
        for (const query of ['SELECT * FROM api_key', 'SELECT passwor FROM staff'])
          replies.advice.push(await rowtap.call('run_select_query', { query }));
        const { resources } = (await rowtap.request('resources/list')).result;
        replies.resources = resources.map(({ uri }) => uri);
        const uri = replies.resources.find((known) => known.endsWith('/staff'));
        replies.staff = (await rowtap.request('resources/read', { uri })).result;
        const [template] = (await rowtap.request('resources/templates/list')).result.resourceTemplates;
        const [ref, argument] = [
          { type: 'ref/resource', uri: template.uriTemplate },
          { name: 'table', value: '' },
        ];
        replies.completions = (await rowtap.request('completion/complete', { ref, argument })).result.completion.values;
        return replies;
      };
      const replies = await ask(real);
      for (const [asked, reply] of Object.entries(replies)) {
        assertSilent(JSON.stringify(reply), asked);
        assert.doesNotMatch(JSON.stringify(reply), /api_keys|password|key_list|logins/, asked);
      }
      if (twin) assert.equal(neutral(await ask(twin)), neutral(replies));
      assert.ok(replies.completions.includes('staff'));
      const columns = (table) => replies[`describe_table ${table}`].structuredContent.result;
      assert.deepEqual(
        columns('staff').map((column) => `${column.name}${column.masked ? ' masked' : ''}`),
        ['id', 'name', 'email masked'],
      );
      assert.match(replies['customer mail'].content[0].text, /email \S+ masked/);
      assert.match(replies['profile_table customer'].content[0].text, /masked_[0-9a-f]{20}/);
      assert.ok(!replies.filtered.isError, replies.filtered.content[0].text);
      assert.match(
        (await real.select('SELECT email FROM staff')).structuredContent.notes[0],
        /^Masked in staff: email/,
      );
      assert.equal((await real.select('SELECT name FROM staff')).structuredContent.notes, undefined);
    });

    test('a hidden table fails as a missing one does, and an error points into the SQL as it was written', async () => {
      for (const sql of probes(dialect)) {
        const reply = async (table) => neutral((await real.select(sql.replaceAll('@', table))).content[0]);
        assert.equal(await reply('api_keys'), (await reply('api_keyz')).replaceAll('api_keyz', 'api_keys'), sql);
      }
      if (['sqlite', 'postgres'].includes(dialect))
        assert.match(
          (await real.select('SELECT 1 FROM customer WHERE nope')).content[0].text,
          /column 30, near "nope"/,
        );
    });

    test('a column that is added later is covered at once, with those computed from it', async () => {
      const computed = {
        sqlite: 'text AS (upper(email))',
        postgres: 'text GENERATED ALWAYS AS (upper(email)) STORED',
        mysql: 'varchar(80) AS (upper(email))',
        clickhouse: 'String ALIAS upper(email)',
      };
      await real.source.admin([
        "ALTER TABLE orders ADD COLUMN email varchar(80) DEFAULT 'canary'",
        `ALTER TABLE orders ADD COLUMN loud ${computed[dialect]}`,
      ]);
      const { rows } = await real.rowtap.select('SELECT email, loud FROM orders WHERE id = 1');
      assert.deepEqual(rows, [[pseudonym('canary'), pseudonym(dialect === 'mysql' ? 'canary' : 'CANARY')]]);
      assertSilent(JSON.stringify(await real.rowtap.tool('describe_table', { table: 'orders' })));
    });

    test('values that the engine finds equal get one pseudonym', async (t) => {
      const type = { sqlite: 'text COLLATE NOCASE', mysql: 'varchar(9)', postgres: 'char(9)' }[dialect] ?? 'String';
      await real.source.admin([
        `CREATE TABLE kinds (a ${type}, b decimal(9, 2), c date, d int)${dialect === 'clickhouse' ? ' ENGINE = Memory' : ''}`,
        "INSERT INTO kinds VALUES ('é', 1, '2020-01-02', 7), ('ab', 1.0, '2020-01-02', 7), ('AB', 2.5, '2021-01-02', 8)",
      ]);
      const counts = `SELECT ${[...'abcd'].map((column) => `count(DISTINCT ${column})`)} FROM kinds`;
      const rowtap = await startRaw(t, { source: real.source, env, args: ['--mask', 'kinds'] });
      assert.deepEqual((await rowtap.select(counts)).rows[0].map(String), (await real.source.admin(counts))[0]);
      const rows = (await rowtap.select('SELECT a, c, d FROM kinds')).rows.map(String);
      assert.ok(
        rows.includes(String([dialect === 'mysql' ? 'e' : 'é', '2020-01-02', '7'].map(pseudonym))),
        String(rows),
      );
    });

    const MYSQL_COLLATIONS = [
      ...['general_ci', 'unicode_ci', 'unicode_520_ci', 'danish_ci', 'bin'].map((end) => `utf8mb4_${end}`),
      ...['utf8mb3_general_ci', 'utf16_unicode_ci', 'latin1_swedish_ci', 'latin1_german2_ci'],
    ];
    const COLLATIONS = {
      mariadb: [...MYSQL_COLLATIONS, 'utf8mb4_uca1400_ai_ci', 'utf8mb4_uca1400_as_ci'],
      mysql: [...MYSQL_COLLATIONS, 'utf8mb4_0900_ai_ci', 'utf8mb4_0900_as_ci'],
      postgres: ['caseless', '"C"'],
    }[name];
    if (COLLATIONS)
      test('accents and letter case count as the collation has them', async (t) => {
        const words = ['José', 'JOSE', 'jose', 'Peña', 'pena', 'Straße', 'strasse', 'Müller', 'muller', 'µ'];
        if (dialect === 'mysql')
          words.push(
            ...'Søren,soren,Ærø,aero,aa,å,Łódź,lodz,ﬁn,Ｆin,fin ,fin,é,e\u0301,e $,ア,あ,堀,堁,ё,Е,'.split(','),
          );
        await real.source.admin([
          name === 'postgres'
            ? "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
            : "SET sql_mode = ''",
          `CREATE TABLE words (${COLLATIONS.map((collation, i) => `c${i} text COLLATE ${collation}`)})`,
          `INSERT INTO words VALUES ${words.map((word) => `(${COLLATIONS.map(() => `'${word}'`)})`)}`,
        ]);
        const counts = `SELECT ${COLLATIONS.map((_, i) => `count(DISTINCT c${i})`)} FROM words`;
        const rowtap = await startRaw(t, { source: real.source, env, args: ['--mask', 'words'] });
        assert.deepEqual((await rowtap.select(counts)).rows[0].map(String), (await real.source.admin(counts))[0]);
        if (dialect !== 'mysql') return;
        const { rows } = await rowtap.select(`SELECT count(*) FROM words WHERE c2 = '${pseudonym('soren')}'`);
        assert.deepEqual(rows, [[2]]);
      });

    test('rows come in the same order, whatever the hidden values by which they are stored', async (t) => {
      const ids = Array.from({ length: 300 }, (_, i) => i);
      const twins = { up: (id) => id, down: (id) => 300 - id };
      if (name === 'postgres')
        await real.source.admin(
          `ALTER DATABASE ${new URL(real.source.url).pathname.slice(1)} SET random_page_cost = 1`,
        );
      const rowtap = await startRaw(t, { source: real.source, env, args: ['--hide', '*.pay'] });
      const queries = [
        'SELECT id FROM @',
        'SELECT id FROM @ WHERE team = 1',
        'SELECT id FROM @ ORDER BY team LIMIT 5',
        'SELECT id FROM (SELECT id FROM @ WHERE team = 1 LIMIT 3) t ORDER BY id',
      ];
      for (const [index, [create, ...later]] of layouts(engine).entries()) {
        const [shown, stored] = [[], []];
        for (const [side, pay] of Object.entries(twins)) {
          const spell = (sql) => sql.replaceAll('@', `${side}_${index}`);
          const rows = ids.map((id) => [id, id % 60, pay(id), 'x'.repeat(900)]);
          await real.source.admin([create, insert('@', rows)].map(spell));
          if (later.length) await real.source.admin(later.map(spell));
          const ask = (run) => Promise.all(queries.map((sql) => run(spell(sql))));
          shown.push(await ask(async (sql) => (await rowtap.select(sql, { max_rows: 300 })).rows));
          stored.push(await ask((sql) => real.source.admin(sql)));
        }
        assert.notDeepEqual(stored[0], stored[1], [create, ...later].join('; '));
        assert.deepEqual(shown[0], shown[1], [create, ...later].join('; '));
      }
    });

    test('a join does not put pseudonyms in the order of their values', async (t) => {
      const values = [...'cafdbe'];
      await real.source.admin([
        `CREATE TABLE teams (id int)${tableOptions(dialect)}`,
        insert('teams', [[1], [2]]),
        `CREATE TABLE members (team int, badge varchar(9))${tableOptions(dialect)}`,
        insert(
          'members',
          values.map((value) => [1, value]),
        ),
        'CREATE VIEW wearers AS SELECT team, badge AS worn FROM members',
      ]);
      const rowtap = await startRaw(t, { source: real.source, env, args: ['--mask', '*.badge'] });
      for (const sql of [
        'SELECT m.badge FROM teams CROSS JOIN members m WHERE team = id',
        'SELECT m.* FROM teams CROSS JOIN wearers m WHERE team = id',
        ...(dialect === 'sqlite' ? ["SELECT m.'badge' FROM teams CROSS JOIN members m ON team = id"] : []),
      ]) {
        const { rows } = await rowtap.select(sql);
        const order = rows.map((row) => values.find((value) => pseudonym(value) === row.at(-1))).join('');
        assert.match(order, /^(?!abcdef|fedcba)[a-f]{6}$/, sql);
      }
    });

    if (name !== 'clickhouse')
      test("neither a protected column's index nor its check tells of its values", async (t) => {
        const ids = Array.from({ length: 300 }, (_, i) => i);
        await real.source.admin([
          'CREATE TABLE cards (id integer PRIMARY KEY, code int CHECK (code NOT IN (4711, 4712)), filler text)',
          `INSERT INTO cards VALUES ${ids.map((id) => `(${id}, ${1000 - id}, '${'x'.repeat(900)}')`)}`,
          'CREATE INDEX by_code ON cards (code, id)',
          ...({
            postgres: ['VACUUM ANALYZE cards'],
            mysql: ['CREATE INDEX idle ON cards (code) INVISIBLE'],
            mariadb: ['CREATE INDEX idle ON cards (code) IGNORED'],
          }[name] ?? []),
        ]);
        const query = 'SELECT id FROM cards';
        assert.equal((await real.source.admin(query))[0][0], '299');
        const rowtap = await startRaw(t, { source: real.source, env, args: ['--mask', 'cards.code'] });
        assert.deepEqual((await rowtap.select(query, { max_rows: 1000 })).rows.flat(), ids);
        assert.doesNotMatch(JSON.stringify(await rowtap.tool('describe_table', { table: 'cards' })), /4711/);
      });

    if (dialect !== 'mysql')
      test("the engine's own account stops a read by itself", async (t) => {
        await real.source.admin(`CREATE TABLE shelves (id int)${tableOptions(dialect)}`);
        const rowtap = await startRaw(t, { source: real.source, env, args: flags(RULES), bin: unguardedBinary });
        assert.equal((await rowtap.select('WITH w AS (SELECT id FROM shelves) SELECT * FROM w')).rows.length, 0);
        for (const query of [
          'SELECT email FROM customer AS c',
          'SELECT 1 FROM api_keys',
          "SELECT id FROM orders WHERE id IN (SELECT id FROM staff WHERE password LIKE 'c%')",
          'WITH w AS (SELECT * FROM deep) SELECT * FROM w',
          ...({ clickhouse: ["SELECT * FROM merge('^customer$')", "FROM 'staff' SELECT *"] }[name] ?? []),
        ])
          assert.match(
            await rowtap.error('run_select_query', { query }),
            /by its plan|prohibited|not authorized/,
            query,
          );
      });

    if (dialect === 'mysql')
      test('a computed column or a default is masked just if it comes from a masked column', async () => {
        await real.source.admin([
          `CREATE TABLE notes (email varchar(9), loud varchar(9) DEFAULT (upper(email)), mark varchar(9) DEFAULT '\`"',
           trimmed varchar(9) AS (replace(email, '''', '')), tagged varchar(9) AS (concat(mark, 'email''')))`,
          "INSERT INTO notes (email) VALUES ('canary')",
        ]);
        const { rows } = await real.rowtap.select('SELECT loud, mark, trimmed, tagged FROM notes');
        assert.deepEqual(rows, [[pseudonym('canary'), '`"', pseudonym('canary'), '`"email\'']]);
      });

    if (name === 'mariadb')
      test("NULL stays NULL in the server's ORACLE mode", async (t) => {
        const source = await startEngine(name);
        t.after(() => source.kill());
        await source.admin([
          'CREATE TABLE notes (email varchar(9) COLLATE utf8mb4_danish_ci, loud varchar(9) DEFAULT (upper(email)))',
          "INSERT INTO notes (email) VALUES ('canary'), (NULL)",
          'SET GLOBAL sql_mode = ORACLE',
        ]);
        const rowtap = await startRaw(t, { source, env, args: ['--mask', '*.email'] });
        assert.deepEqual((await rowtap.select('SELECT email, loud FROM notes')).rows, [
          [pseudonym('canary'), pseudonym('canary')],
          [null, null],
        ]);
      });

    if (dialect === 'mysql' || dialect === 'postgres')
      test('the rules cover columns that the login reads only through a view or a computed column', async (t) => {
        const username = `rowtap_${randomBytes(4).toString('hex')}`;
        const isMysql = dialect === 'mysql';
        await real.source.admin([
          'CREATE TABLE leads (id int, email varchar(9), loud varchar(9) GENERATED ALWAYS AS (upper(email)) STORED)',
          "INSERT INTO leads (id, email) VALUES (1, 'canary')",
          'CREATE VIEW lead_ids AS SELECT id AS a, id + 1 AS b, id + 2 AS c FROM leads',
          `CREATE USER ${username} ${isMysql ? 'IDENTIFIED BY' : 'PASSWORD'} 'reader'`,
          ...['(id, name) ON staff', '(id, name) ON customer', '(id, loud) ON leads', '(b, c) ON lead_ids']
            .concat(['logins', 'contacts', 'staff_names'].map((view) => `${isMysql ? ', SHOW VIEW' : ''} ON ${view}`))
            .concat(isMysql ? [] : ['ON whole', 'ON frozen'])
            .map((what) => `GRANT SELECT ${what} TO ${username}`),
        ]);
        t.after(() => real.source.admin([...(isMysql ? [] : [`DROP OWNED BY ${username}`]), `DROP USER ${username}`]));
        const source = changeUrl(real.source.url, { username, password: 'reader' });
        const rowtap = await startRaw(t, { source, env, args: flags(RULES) });
        for (const view of ['logins', 'contacts', 'lead_ids', ...(isMysql ? [] : ['whole', 'frozen'])])
          assertSilent(await rowtap.error('run_select_query', { query: `SELECT * FROM ${view}` }), view);
        const { rows } = await rowtap.select('SELECT loud, name FROM leads JOIN staff_names USING (id)');
        assert.deepEqual(rows, [[pseudonym(isMysql ? 'canary' : 'CANARY'), 'Eve']]);
      });

    if (name === 'clickhouse')
      test('the rules cover nested and ephemeral columns, and those that the login reads only through a view', async (t) => {
        await real.source.admin([
          'CREATE DATABASE rowtap_viewed',
          `CREATE TABLE rowtap_viewed.staff (id Int8, email Nested (home String), password String EPHEMERAL,
           loud String DEFAULT upper(password)) ENGINE = Memory`,
          "INSERT INTO rowtap_viewed.staff (id, `email.home`, password) VALUES (1, ['canary'], 'canary')",
          `CREATE VIEW rowtap_viewed.whole DEFINER = admin SQL SECURITY DEFINER
           AS SELECT toString(tuple(*)) AS everything FROM rowtap_viewed.staff`,
        ]);
        t.after(() => real.source.admin('DROP DATABASE rowtap_viewed'));
        const { rows } = await real.rowtap.select('SELECT * FROM rowtap_viewed.staff');
        assert.deepEqual(rows, [[1, pseudonym("['canary']")]]);
        const source = changeUrl(real.source.url, { username: 'viewer', pathname: 'rowtap_viewed' });
        const rowtap = await startRaw(t, { source, env, args: flags(RULES) });
        assert.match(await rowtap.error('run_select_query', { query: 'SELECT * FROM whole' }), /privileges/);
      });

    if (dialect === 'mysql')
      test("a view's function is refused in another database too", async (t) => {
        const other = await createDatabase(name, [
          `CREATE FUNCTION fetch_mail() RETURNS text READS SQL DATA
           RETURN (SELECT min(email) FROM ${real.source.database}.customer)`,
          'CREATE VIEW elsewhere AS SELECT fetch_mail() AS contact',
        ]);
        t.after(other.drop);
        assert.match((await real.select(`SELECT * FROM ${other.database}.elsewhere`)).content[0].text, /is refused/);
      });

    if (isThorough || ['sqlite', 'postgres'].includes(name))
      test('the queries of TPC-H run with names and phones masked', async (t) => {
        const source = await createDatabase(name, tpchSchema(dialect, new Random(1)));
        const mask = ['c_name', 'c_phone'].map((column) => `customer.${column}`).concat('*.s_name', '*.s_phone');
        const masked = await startRaw(t, { source, env, args: flags({ mask }) });
        const unmasked = await startRaw(t, { source });
        t.after(source.drop);
        const queries = tpchQueries(dialect);
        assert.equal(queries.length, 22);
        for (const query of queries) {
          const [result, expected] = [await masked.select(query), await unmasked.select(query)];
          assertSilent(JSON.stringify(result), query);
          assert.ok(expected.rows.length, query);
          if (!/[cs]_(name|phone)/.test(query)) assert.deepEqual(result.rows, expected.rows, query);
          else if (!query.includes('substring')) assert.equal(result.rows.length, expected.rows.length, query);
        }
      });

    if (name === 'postgres')
      test('the plan stops a read that the SQL does not show', async (t) => {
        const username = `rowtap_${randomBytes(4).toString('hex')}`;
        await real.source.admin([
          `CREATE ROLE ${username} LOGIN PASSWORD 'reader'`,
          `GRANT SELECT ON orders, api_keys TO ${username}`,
          'ALTER TABLE orders ENABLE ROW LEVEL SECURITY',
          'CREATE POLICY keyed ON orders USING (id IN (SELECT length(token) FROM api_keys))',
        ]);
        t.after(() => real.source.admin([`DROP OWNED BY ${username}`, `DROP ROLE ${username}`]));
        const source = changeUrl(real.source.url, { username, password: 'reader' });
        const rowtap = await startRaw(t, { source, args: ['--hide', 'api_keys'] });
        assert.match(await rowtap.error('run_select_query', { query: 'SELECT id FROM orders' }), /by its plan/);
      });

    if (name === 'postgres')
      test('the statistics are refused while they hold samples of credentials, with no rules', async (t) => {
        const source = await createDatabase(name, 'CREATE FOREIGN DATA WRAPPER dummy');
        const rowtap = await startRaw(t, { source });
        t.after(source.drop);
        await source.admin([
          ...['a', 'b'].flatMap((server) => [
            `CREATE SERVER ${server} FOREIGN DATA WRAPPER dummy`,
            `CREATE USER MAPPING FOR PUBLIC SERVER ${server} OPTIONS (password 'canary')`,
          ]),
          "DELETE FROM pg_statistic WHERE starelid = 'pg_authid'::regclass",
        ]);
        assert.equal((await rowtap.select('SELECT count(*) FROM pg_stats')).rows.length, 1);
        await source.admin('ANALYZE pg_user_mapping');
        for (const query of [
          'SELECT * FROM PG_STATS',
          'TABLE pg_catalog."pg_statistic"',
          'TABLE pg_toast.pg_toast_2619',
        ])
          assert.match(await rowtap.error('run_select_query', { query }), /stored credentials/);
      });

    if (name === 'postgres')
      test('check tells of a server on which each call would fail', async (t) => {
        const source = await createDatabase(name, [
          "CREATE OR REPLACE FUNCTION pg_catalog.version() RETURNS text LANGUAGE sql AS $$ SELECT 'OtherDB' $$",
        ]);
        t.after(source.drop);
        const ruled = await runRowtap({ args: ['check', '--conn', source.url, '--hide', 'a'] });
        assert.match(ruled.stdout, /failed .*cannot be kept on this server/);
        assert.equal(ruled.code, 1);
        const tokens = { narrow: { token: 'a-token-that-sees-less', hide: ['a'] } };
        const { stdout } = await runRowtap({ args: ['check', ...writeConfig({ sources: { a: source.url }, tokens })] });
        assert.match(stdout, /Each call with rules fails on the source "a": .*cannot be kept/);
      });

    if (name === 'mariadb')
      test('the stored credentials are refused by their bare names too, with no rules', async (t) => {
        const rowtap = await startRaw(t, { source: changeUrl(real.source.url, { pathname: '/mysql' }) });
        assert.match(await rowtap.error('run_select_query', { query: 'SELECT * FROM user' }), /stored credentials/);
        assert.equal((await rowtap.select('SELECT count(*) FROM db')).rows.length, 1);
      });
  });

for (const { name } of await selectEngines('sqlite')) {
  const shop = () => createDatabase(name, schema({ dialect: 'sqlite' }, { hidden: same, masked: same }));

  test("a token's rules add to its source's, and to no other caller's", async (t) => {
    const [full, narrow] = ['a-token-that-sees-more', 'a-token-that-sees-less'];
    const args = writeConfig({
      sources: { shop: { url: (await shop()).url, hide: ['api_keys'] } },
      queries: { mail: { description: 'One address', sql: 'SELECT email FROM customer WHERE id = 1' } },
      tokens: { full, narrow: { token: narrow, hide: ['staff'], mask: ['*.email'] } },
    });
    const { base } = await startHttp(t, { source: {}, args, env });
    const query = 'SELECT email FROM customer WHERE id = 1';
    for (const [token, email] of [
      [full, 'canary1@mail.test'],
      [narrow, pseudonym('canary1@mail.test')],
      [full, 'canary1@mail.test'],
    ]) {
      const client = caller(base, token);
      assert.deepEqual((await client.tool('run_select_query', { query })).rows, [[email]]);
      assert.deepEqual((await client.tool('mail', {})).rows, [[email]]);
      for (const [tool, args] of [
        ['find_value', { value: 'nary1@' }],
        ['profile_table', { table: 'customer' }],
      ])
        assert.equal(/canary1@/.test((await client.call(tool, args)).text), token === full, tool);
      const inputs = { c: { source: 'shop', query } };
      assert.deepEqual((await client.tool('run_select_query', { query: 'FROM c', inputs })).rows, [[email]]);
      const { text } = await client.call('search_schema', { words: 'password token' });
      assert.equal(/staff/.test(text), token === full, text);
      assert.doesNotMatch(text, /api_keys/);
    }
  });

  test('servers that first start together share one key, which only its owner can read', async (t) => {
    const { url, file } = await shop();
    const HOME = path.join(path.dirname(file), 'new-home');
    const readEmails = async () => {
      const rowtap = await startRaw(t, { source: url, args: flags(RULES), env: { HOME } });
      return JSON.stringify(await rowtap.select('SELECT email FROM staff'));
    };
    const replies = [...(await Promise.all(Array.from({ length: 8 }, readEmails))), await readEmails()];
    assert.equal(new Set(replies).size, 1);
    assert.equal(fs.statSync(`${HOME}/.local/share/rowtap/mask-key`).mode & 0o077, 0);
  });

  test("the source of files cannot read the database's own files, or the key", async (t) => {
    const { url, file, admin } = await shop();
    await admin(['PRAGMA journal_mode = WAL', '.dbconfig no_ckpt_on_close on\nUPDATE staff SET name = 1']);
    const HOME = path.dirname(file);
    const rowtap = await startRaw(t, { source: url, args: flags(RULES), cwd: HOME, env: { HOME: `${HOME}/home` } });
    await rowtap.select('SELECT email FROM staff');
    const key = `${HOME}/home/.local/share/rowtap/mask-key`;
    assert.match(fs.readFileSync(`${file}-wal`, 'latin1'), /canary/);
    const lenient = "encoding = 'latin-1', header = false, strict_mode = false, null_padding = true, delim = '~'";
    for (const name of [file, `${file}-wal`, `${HOME}/*`, key])
      for (const query of [`FROM read_blob('${name}')`, `FROM read_csv('${name}', ${lenient})`]) {
        const text = JSON.stringify(await rowtap.call('run_select_query', { source: 'files', query }));
        assertSilent(text, query);
        assert.ok(!text.includes(fs.readFileSync(key, 'utf8').trim()), query);
      }
    for (const sql_file of [file, `${file}-wal`, key]) {
      const text = await rowtap.error('run_sql', { sql_file, output_path: 'out.csv' });
      assertSilent(text, sql_file);
      assert.ok(!text.includes(fs.readFileSync(key, 'utf8').slice(0, 12)), text);
    }
  });

  test('no file, input, chart or job leads a caller to a database, or to what another caller exported', async (t) => {
    const [source, vault] = [
      await shop(),
      await createDatabase('duckdb', "CREATE TABLE t AS SELECT 'canary' AS email"),
    ];
    const [full, narrow] = ['a-token-that-sees-more', 'a-token-that-sees-less'];
    const folder = scratchDir();
    const [shopFile, vaultFile] = [`${folder}/shop.db`, `${folder}/vault.duckdb`];
    fs.copyFileSync(source.file, shopFile);
    fs.copyFileSync(new URL(vault.url).pathname, vaultFile);
    const config = writeConfig({
      sources: { shop: `sqlite://${shopFile}`, vault: `duckdb://${vaultFile}` },
      tokens: { full, narrow: { token: narrow, sources: ['shop', 'files'], ...RULES } },
    });
    const args = [...config, '--allow-dir', folder];
    const { base } = await startHttp(t, { source: {}, args, env });
    const [owner, client] = [caller(base, full), caller(base, narrow)];
    const mail = 'SELECT id, email FROM customer WHERE id < 3';
    const { job } = await owner.tool('run_sql', { query: mail, output_path: 'all.csv', background: true });
    const { path: exported } = await owner.tool('export_status', { job, wait: 20 });
    assert.match(fs.readFileSync(exported, 'utf8'), /canary/);
    await client.error('export_status', { job });
    const own = `${folder}/rowtap-callers/narrow`;
    fs.mkdirSync(own, { recursive: true, mode: 0o700 });
    for (const [name, target] of Object.entries({ shop: shopFile, vault: vaultFile, all: exported }))
      fs.symlinkSync(target, `${own}/${name}.csv`);

    await client.tool('run_sql', { query: mail, output_path: 'kept.csv' });

    const throughAll = async (args) => {
      const replies = [
        await client.call('run_select_query', args),
        await client.call('plot', { ...args, kind: 'bar', x: 'email', y: ['id'], output_path: 'out.html' }),
        await client.call('run_sql', { ...args, output_path: 'out.csv', background: true }),
      ];
      const started = replies[2].json.result.structuredContent?.job;
      if (started) replies[2] = await client.call('export_status', { job: started, wait: 20 });
      assertSilent(JSON.stringify(replies), JSON.stringify(args));
      return replies.map(({ json: { result } }) => !result.isError && result.structuredContent.state !== 'failed');
    };
    const inputs = (source, query) => ({ query: 'FROM c', inputs: { c: { source, query } } });
    for (const query of [
      ...[shopFile, vaultFile, exported, 'shop.csv', 'vault.csv', 'all.csv', '../*/*'].map((file) => `FROM '${file}'`),
      `FROM sqlite_scan('${shopFile}', 'customer')`,
      `FROM read_duckdb('${vaultFile}')`,
      `FROM read_blob('${vaultFile}')`,
      `ATTACH '${vaultFile}'`,
      'FROM vault.t',
    ])
      for (const args of [{ source: 'files', query }, inputs('files', query)])
        assert.deepEqual(await throughAll(args), [false, false, false], query);
    for (const args of [inputs('vault', 'SELECT 1 AS id, email FROM t'), inputs('shop', 'SELECT * FROM api_keys')])
      assert.deepEqual(await throughAll(args), [false, false, false]);
    for (const sql_file of [shopFile, vaultFile, exported])
      assertSilent(await client.error('run_sql', { sql_file, output_path: 'out.csv' }), sql_file);
    for (const args of [{ query: mail }, inputs('shop', mail), { source: 'files', query: "FROM 'kept.csv'" }]) {
      assert.deepEqual(await throughAll(args), [true, true, true]);
      for (const file of ['out.csv', 'out.html']) {
        const text = fs.readFileSync(`${own}/${file}`, 'utf8');
        assertSilent(text, file);
        assert.ok(text.includes(pseudonym('canary1@mail.test')));
      }
    }
  });

  test('check and the log tell of doubtful rules, and check proposes others', async (t) => {
    const source = await shop();
    await source.admin('CREATE TABLE email (a)');
    const args = flags({ hide: ['custommer', 'api_keys'], mask: ['*.email'] });
    const { stdout, code } = await runRowtap({ args: ['check', '--conn', source.url, ...args] });
    assert.equal(code, 0);
    assert.match(stdout, /"custommer" .* matches nothing/);
    assert.match(stdout, /"\*\.email" .* could mean the column main\.\w+\.email or the table main\.email/);
    assert.doesNotMatch(stdout, /api_keys/);
    assert.deepEqual(JSON.parse(`{${stdout.match(/"hide": .*\n.*"mask": .*/)[0]}}`), {
      hide: ['everyone.password', 'logins.pw', 'staff.password'],
      mask: ['customer.phone'],
    });
    const rowtap = await startRaw(t, { source, args });
    await waitFor('the log', () => /"custommer" .* matches nothing/.test(rowtap.stderr));
  });

  test('the key is kept for the next run, and flags add to the config file', async () => {
    const { url } = await shop();
    const config = writeConfig({ sources: { shop: url }, mask: ['*.email'] });
    const args = ['query', ...config, '--mask', '*.phone', 'SELECT email, phone FROM customer'];
    const run = async (HOME) => (await runRowtap({ args, env: { HOME } })).stdout;
    const home = scratchDir();
    const first = await run(home);
    assert.match(first, /masked_/);
    assertSilent(first);
    assert.equal(await run(home), first);
    assert.notEqual(await run(scratchDir()), first);
  });

  test('rules that are malformed, or would not hold, stop the start', async () => {
    for (const [args, message, variables] of [
      [['--demo', '--hide', 'a.b.c.d'], /not a rule/],
      [['--demo', '--mask', 'a.email,b.email'], /not a rule/],
      [['--demo', '--mask', 'a.b'], /at least 16/, { ROWTAP_MASK_KEY: 'short' }],
      ...['trino+https', 'redshift', 'snowflake', 'flightsql']
        .map((scheme) => `${scheme}://me:secret@127.0.0.1:1`)
        .concat('adbc://sqlite?uri=:memory:', `duckdb://${scratchDir()}/a.duckdb`)
        .map((url) => [['--conn', url, '--hide', 'a'], /would not hold/]),
    ]) {
      const { code, stderr } = await runRowtap({ args, env: variables });
      assert.equal(code, 2, stderr);
      assert.match(stderr, message);
    }
  });
}
