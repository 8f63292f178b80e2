// The catalog tools on schemas as teams really have them: several databases, partitions, grants and notes.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { writeConfig } from '../harness/config.mjs';
import {
  assertFields,
  changeUrl,
  runRowtap,
  selectEngines,
  slowLink,
  startEngine,
  startRowtap,
  useEngine,
  viaPort,
} from '../harness/index.mjs';
import { tcpProxy } from '../harness/network.mjs';

const search = (rowtap, words, more) => rowtap.tool('search_schema', { words, ...more });
const names = async (rowtap, args = {}) => (await rowtap.tool('list_tables', args)).result.map(({ name }) => name);
const startWith = (t, server, settings) =>
  startRowtap(t, { args: writeConfig({ sources: { dw: { url: server.url, ...settings } } }), env: server.env });

const WAREHOUSES = {
  postgres: { labels: 'tier', setup: ["CREATE TYPE tier AS ENUM ('gold', 'it''s silver')"] },
  'odbc-postgres': {},
  redshift: {},
  mariadb: { labels: "ENUM('gold', 'it''s silver')" },
  mysql: { labels: "ENUM('gold', 'it''s silver')" },
  clickhouse: { labels: "Enum8('gold' = 1, 'it''s silver' = 2)", schema: 'DATABASE', engine: 'ENGINE = Memory' },
  trino: {},
};

for (const { name } of await selectEngines(...Object.keys(WAREHOUSES)))
  test(`${name}: a warehouse of several databases`, async (t) => {
    const server = await useEngine(name);
    const { labels, setup = [], schema = 'SCHEMA', engine = '' } = WAREHOUSES[name];
    // Other test files may share the server, so these names are this file's own.
    const [raw, staging, marts] = ['raw', 'staging', 'marts'].map((layer) => `${server.database}_${layer}`);
    await server.admin([
      ...setup,
      ...[raw, staging, marts].map((layer) => `CREATE ${schema} ${layer}`),
      `CREATE TABLE ${raw}.parcels (id int) ${engine}`,
      `CREATE TABLE ${staging}.stg_parcels (id int) ${engine}`,
      `CREATE TABLE ${marts}.fct_parcels (id int, postage int, grade ${labels ?? 'int'}) ${engine}`,
    ]);
    t.after(async () => {
      const cascade = /^(m|clickhouse)/.test(name) ? '' : 'CASCADE';
      await server.admin([raw, staging, marts].map((layer) => `DROP ${schema} ${layer} ${cascade}`));
    });
    const rowtap = await startRowtap(t, { source: server });

    await t.test('an empty listing says where the tables are', async () => {
      assertFields(await rowtap.tool('list_tables', { pattern: 'fct_' }), { hint: new RegExp(`${marts} \\(1\\)`) });
    });

    await t.test('every database is searched, but not the system’s', async () => {
      assert.match(await search(rowtap, 'postage'), new RegExp(`^${marts}.fct_parcels\\(id `));
      await server.admin(`CREATE TABLE parcels_tmp (id int) ${engine}`);
      const found = await search(rowtap, 'parcels');
      for (const table of [`${raw}.parcels(`, `${marts}.fct_parcels(`, `${server.database}.parcels_tmp(`])
        assert.ok(`\n${found}`.includes(`\n${table}`), found);
      assert.doesNotMatch(await search(rowtap, 'columns'), /information_schema|pg_catalog|system\./i);
      assert.match(await search(rowtap, 'parcels', { database: marts }), /^fct_parcels\([^\n]*\n$/);
      // The look beyond `database` is given up after a few seconds, as it can be on a busy machine.
      const beyond = await search(rowtap, 'postage', { database: raw });
      assert.match(beyond, /^None[^]*(Matching: \S+fct_parcels|Not searched)/);
    });

    if (labels)
      await t.test('enum labels are shown and searched', async () => {
        assert.match(await search(rowtap, 'gold'), /fct_parcels\(.*grade .*num8?\('gold'.*,\s?'it['\\]'s silver'/);
      });

    await t.test('`description`, `databases` and `notes`', async (t) => {
      const notes = { 'FCT_parcels.postage': 'in farthings', [`${staging}.stg_parcels`]: 'rebuilt nightly' };
      const own = await startWith(t, server, { description: 'The {folder} post', databases: [marts, staging], notes });
      assert.match(own.client.getInstructions(), /Source `dw`: The \{folder\} post$/);
      assert.match(own.tools.find((tool) => tool.name === 'search_schema').description, /The \{folder\} post/);
      assert.deepEqual((await own.tool('list_databases', {})).result, [marts, staging]);
      assert.match(await search(own, 'farthing'), new RegExp(`^${marts}.fct_parcels.* /\\* in farthings \\*/`));
      assert.match(await search(own, 'nightly'), /stg_parcels.* -- rebuilt nightly/);
      assert.equal((await own.tool('describe_table', { table: 'fct_parcels' })).result[1].comment, 'in farthings');
      assert.deepEqual(await names(own), ['fct_parcels']);
      const ref = { type: 'ref/resource', uri: 'rowtap://{source}/{database}/{table}' };
      const seen = [
        await search(own, 'parcels'),
        await search(own, null),
        await own.error('describe_table', { table: 'parcel' }),
        await own.client.listResources(),
        await own.client.complete({ ref, argument: { name: 'database', value: '' } }),
      ];
      assert.doesNotMatch(JSON.stringify(seen), /_raw|parcels_tmp/);
      for (const [tool, args] of [
        ['list_tables', { database: raw }],
        ['search_schema', { database: raw }],
        ['describe_table', { table: `${raw}.parcels` }],
        ['profile_table', { table: 'parcels', database: raw }],
      ])
        assert.match(await own.error(tool, args), /does not exist among this source's `databases`/);
    });
  });

const keyed = (table, ...columns) => {
  const keys = columns.flatMap((column) => column.match(/^(\w+)_id/)?.[1] ?? []);
  const references = keys.map((target) => `FOREIGN KEY (${target}_id) REFERENCES ${target} (id)`);
  return `CREATE TABLE ${table} (${['id int PRIMARY KEY', ...columns, ...references]})`;
};
const RENTALS = [
  ...['film', 'category', 'store'].map((table) => keyed(table)),
  keyed('patron', 'store_id int'),
  keyed('film_category', 'film_id int', 'category_id int'),
  keyed('inventory', 'film_id int', 'store_id int'),
  keyed('rental', 'inventory_id int', 'patron_id int'),
  keyed('payment', 'rental_id int', 'amount int'),
  keyed('passport', 'patron_id int UNIQUE'),
];
const [PAYMENT_PATH, MANY] = ['payment → rental → inventory → film_category → category', ['film_category']];
const PATHS = [
  ['payment category', PAYMENT_PATH, MANY],
  ['category amount', PAYMENT_PATH, MANY],
  ['revenue by category', PAYMENT_PATH, MANY],
  ['patron film', 'patron → rental → inventory → film', ['rental']],
  ['payment passport', 'payment → rental → passport', []],
  ['payment rental', undefined, []],
];

for (const { name } of await selectEngines('sqlite', 'postgres', 'mariadb', 'mysql'))
  test(`${name}: join paths, and the hops that multiply rows`, async (t) => {
    const server = await useEngine(name);
    await server.admin(RENTALS);
    const rowtap = await startRowtap(t, { source: server });
    for (const [words, path, multiplying] of PATHS) {
      const reply = await search(rowtap, words, { database: server.database });
      assert.equal(reply.match(/^Join path: (.*)/m)?.[1], path, reply);
      const marked = Array.from(reply.matchAll(/^ {2}JOIN (\w+) .*multiplies rows/gm), (match) => match[1]);
      assert.deepEqual(marked, multiplying, reply);
      for (const table of path?.split(' → ') ?? []) assert.match(reply, new RegExp(`^${table}\\(`, 'm'));
      if (path) await rowtap.select(`SELECT 1 FROM ${path.split(' ')[0]}\n${reply.match(/^ {2}JOIN.*/gm).join('\n')}`);
    }
  });

// An index on a table whose key (a, b) points at another, and whether the join to it then multiplies rows.
const INDEXES = [
  ['UNIQUE INDEX # (b DESC, a)', false],
  ['UNIQUE INDEX # (b)', false],
  ['UNIQUE INDEX # (a, b, c)', true],
  ['UNIQUE INDEX # (a, c)', true],
  ['INDEX # (a, b)', true],
  ['UNIQUE INDEX # (a, b, (c + 1))', true, /sqlite|postgres|mysql/],
  ['UNIQUE INDEX # ((a + c), b)', true, /sqlite|postgres|mysql/],
  ['UNIQUE INDEX # (a, b) WHERE c > 0', true, /sqlite|postgres/],
  ['UNIQUE INDEX # (a, b) WHERE c IS NOT NULL', true, /sqlite|postgres/],
  ['UNIQUE INDEX # (a, b) WHERE a IS NOT NULL AND b IS NOT NULL', false, /sqlite|postgres/],
  ['UNIQUE INDEX # (a, b) INCLUDE (c)', false, /postgres/],
  [', UNIQUE (a, b)', false],
];

for (const { name } of await selectEngines('sqlite', 'postgres', 'mariadb', 'mysql'))
  test(`${name}: a hop multiplies rows unless its columns hold a unique key`, async (t) => {
    const server = await useEngine(name);
    const rowtap = await startRowtap(t, { source: server });
    const marks = async (words) => {
      const reply = await search(rowtap, words, { database: server.database });
      assert.match(reply, /^Join path/m);
      return reply.match(/multiplies rows/g)?.length ?? 0;
    };
    const pointer = (table, more = '') =>
      `CREATE TABLE ${table} (a int, b int, c int, FOREIGN KEY (a, b) REFERENCES voyage (a, b)${more})`;
    await server.admin(['CREATE TABLE voyage (a int, b int, PRIMARY KEY (a, b))', pointer('cargo')]);
    for (const [index, multiplies, engines = /./] of INDEXES) {
      if (!engines.test(name)) continue;
      const apart = index.includes('#') ? [`CREATE ${index.replace('#', 'pair ON berth')}`] : [];
      const constraint = apart.length ? '' : index;
      await server.admin([pointer('berth', constraint), ...apart]);
      const reply = await search(rowtap, 'cargo berth', { database: server.database });
      assert.equal(/^ {2}JOIN berth ON .*multiplies rows/m.test(reply), multiplies, `${index}\n${reply}`);
      assert.match(reply, /^Join path: cargo → berth$/m);
      await server.admin('DROP TABLE berth');
    }
    if (name !== 'mariadb' && name !== 'sqlite') return;
    await server.admin([
      'CREATE TABLE tariff (zone int, year int, PRIMARY KEY (zone, year))',
      'CREATE TABLE quay (id int PRIMARY KEY, zone int, FOREIGN KEY (zone) REFERENCES tariff (zone))',
      keyed('crane', 'quay_id int'),
    ]);
    assert.equal(await marks('crane tariff'), 1, 'a key to columns that repeat');
  });

for (const { name } of await selectEngines('mariadb'))
  test('mariadb: while thousands of tables are read, a search gives matches by name', async (t) => {
    const server = await startEngine(name);
    await server.admin([
      'CREATE DATABASE fleet',
      'USE fleet',
      'CREATE TABLE anchor (fluke int)',
      'CREATE TABLE gone (id int)',
      'CREATE VIEW anchor_log AS SELECT id FROM gone',
      'DROP TABLE gone',
      'CREATE VIEW v AS SELECT 1 AS n',
      'CREATE DATABASE vault',
      'CREATE TABLE vault.anchor_secrets (id int)',
      "CREATE USER crew IDENTIFIED BY 'x'",
      'GRANT SELECT ON fleet.* TO crew',
      'GRANT INSERT ON vault.* TO crew',
    ]);
    // A view is one file, which is much quicker to copy than to create.
    const file = (view) => `${server.dir}/data/fleet/${view}.frm`;
    for (let i = 0; i < 2000; i++) fs.copyFileSync(file('v'), file(`v${i}`));
    // The question for the version comes first in the background, and its answer is held back.
    let rowtap, release, released;
    const gate = await tcpProxy(server.port, { holdUntil: (chunk) => chunk.includes('CRC32') && released });
    const source = changeUrl(server.url, { username: 'crew', password: 'x', port: gate.port, pathname: '/fleet' });
    for (const database of [undefined, 'fleet']) {
      released = new Promise((resolve) => (release = resolve));
      rowtap = await startRowtap(t, { source });
      const early = await search(rowtap, 'anchor fluke', { database });
      assert.match(early, /^anchor\(fluke .*\nanchor_log -- cannot be read.*\nOnly the tables' names were searched/);
      assert.doesNotMatch(early, /secrets|Nothing matches|billed/);
      const next = search(rowtap, 'fluke', { database });
      release();
      assert.match(await next, /^anchor\(fluke [^\n]*\n$/);
    }
    // With no names left to reply from, a search waits for the reading.
    await server.admin(['REVOKE SELECT ON fleet.* FROM crew', 'GRANT SELECT ON fleet.anchor TO crew']);
    released = new Promise((resolve) => setTimeout(resolve, 1500));
    assert.match(await search(rowtap, 'fluke', { database: 'fleet' }), /^anchor\(fluke /);
  });

for (const { name } of await selectEngines('mariadb', 'mysql'))
  test(`${name}: many databases are read at once, and the keys of those that match`, async (t) => {
    const server = await useEngine(name);
    const tenants = Array.from({ length: 23 }, (_, i) => `${server.database}_t${i}`);
    const last = tenants.at(-1);
    t.after(() => server.admin([...tenants.map((tenant) => `DROP DATABASE ${tenant}`), 'DROP USER tenant']));
    await server.admin(
      [
        ...tenants.flatMap((tenant) => [
          `CREATE DATABASE ${tenant}`,
          `CREATE VIEW ${tenant}.lease AS SELECT 1 AS rent`,
        ]),
        `USE ${last}`,
        ...[keyed('keel'), keyed('hull', 'keel_id int'), keyed('mast', 'hull_id int', 'spar int'), keyed('hold')],
        "CREATE USER tenant IDENTIFIED BY 'x'",
        ...tenants.map((tenant) => `GRANT SELECT ON ${tenant}.lease TO tenant`),
        'GRANT SELECT (id), UPDATE (spar) ON mast TO tenant; GRANT INSERT ON hold TO tenant'.split('; '),
      ].flat(),
    );
    const rowtap = await startRowtap(t, { source: server });
    assert.match(await search(rowtap, 'spar'), new RegExp(`^${last}.mast\\(id \\S+ PK, hull_id \\S+ -> ${last}.hull`));
    assert.doesNotMatch(await search(rowtap, 'lease'), /Not searched/);
    assert.match(await search(rowtap, 'keel mast'), /^Join path: \S+mast → \S+hull → \S+keel$/m);
    const tenant = await startRowtap(t, {
      source: changeUrl(server.url, { username: 'tenant', password: 'x', pathname: '' }),
    });
    assert.match(await search(tenant, 'spar hold'), /^None of the 24 tables/);
  });

const LOGINS = {
  postgres: { create: "CREATE ROLE analyst LOGIN PASSWORD 'an-s3cret'", drop: 'DROP OWNED BY analyst' },
  mariadb: { create: "CREATE USER analyst IDENTIFIED BY 'an-s3cret'" },
  mysql: { create: "CREATE USER analyst IDENTIFIED BY 'an-s3cret'" },
};

for (const { name } of await selectEngines(...Object.keys(LOGINS)))
  test(`${name}: what the login cannot read is left out`, async (t) => {
    const server = await useEngine(name);
    const { create, drop = [] } = LOGINS[name];
    await server.admin([
      keyed('vault'),
      keyed('clerk', 'vault_id int', 'wage int'),
      'CREATE UNIQUE INDEX pair ON clerk (vault_id, wage)',
      'ALTER TABLE clerk ADD CONSTRAINT fair CHECK (wage > id)',
      keyed('desk', 'clerk_id int'),
      create,
      'GRANT SELECT (id) ON desk TO analyst',
      'GRANT INSERT ON vault TO analyst',
      'GRANT SELECT (id, vault_id), UPDATE (wage) ON clerk TO analyst',
    ]);
    t.after(() => server.admin([drop, 'DROP USER analyst'].flat()));
    const source = changeUrl(server.url, { username: 'analyst', password: 'an-s3cret' });
    const rowtap = await startRowtap(t, { source });
    assert.deepEqual(await names(rowtap), ['clerk', 'desk']);
    const clerk = await rowtap.tool('describe_table', { table: 'clerk' });
    assert.doesNotMatch(JSON.stringify({ ...clerk, notes: null }), /wage|pair|clerk_id/);
    assert.match(await search(rowtap, null), /^clerk\(id \S+ PK, vault_id \S+\)[^\n]*\ndesk\(id \S+ PK\)[^\n]*\n$/);
    assert.match(await search(rowtap, 'wage'), /^None/);
    const { columns } = await rowtap.tool('profile_table', { table: 'clerk' });
    assert.equal(columns.map((column) => column.name).join(), 'id,vault_id');
    assert.match(await rowtap.error('describe_table', { table: 'vault' }), /may not read `vault`/);
    assert.doesNotMatch(await rowtap.error('describe_table', { table: 'vaults' }), /mean/);
    await server.admin('GRANT SELECT ON vault TO analyst');
    assert.match(await search(rowtap, 'vault'), /^vault\(/);
  });

for (const { name } of await selectEngines('postgres')) {
  test('postgres: partitions, extensions’ tables and materialized views', async (t) => {
    const server = await useEngine(name);
    await server.admin([
      'CREATE SCHEMA log; CREATE SCHEMA pieces; SET search_path = log',
      keyed('sensor'),
      'CREATE TABLE reading (sensor_id int, day int) PARTITION BY RANGE (day)',
      'CREATE TABLE reading_1 PARTITION OF reading FOR VALUES FROM (0) TO (10)',
      'CREATE TABLE reading_2 PARTITION OF reading DEFAULT PARTITION BY LIST (sensor_id)',
      'CREATE TABLE reading_2a PARTITION OF reading_2 FOR VALUES IN (1)',
      'CREATE TABLE pieces.reading_2b PARTITION OF reading_2 DEFAULT',
      ...['reading_1', 'reading_2a'].map((part) => `ALTER TABLE ${part} ADD FOREIGN KEY (sensor_id) REFERENCES sensor`),
      'INSERT INTO sensor VALUES (1), (2); INSERT INTO reading VALUES (1, 1), (1, 20), (2, 20); ANALYZE reading',
      'CREATE TABLE alarm (day int); CREATE TABLE alarm_1 (CHECK (day = 1)) INHERITS (alarm)',
      'CREATE TABLE fire_alarm (heat int CHECK (heat > 0)) INHERITS (alarm)',
      'CREATE TABLE units (id int); ALTER EXTENSION plpgsql ADD TABLE units',
      'CREATE MATERIALIZED VIEW daily AS SELECT day FROM reading WITH NO DATA',
    ]);
    const rowtap = await startRowtap(t, { source: server });
    const { result } = await rowtap.tool('list_tables', { database: 'log' });
    assert.equal(result.map((table) => table.name).join(), 'alarm,daily,fire_alarm,reading,sensor');
    assertFields(result[0], { partitions: 1 });
    assertFields(result[1], { engine: 'materialized view', populated: false, total_rows: null });
    assertFields(result[3], { partitions: 3, partition_key: 'RANGE (day)', total_rows: 3 });
    assert.equal(
      await search(rowtap, 'reading'),
      'log.reading(sensor_id integer? -> log.sensor, day integer?) PARTITION BY RANGE (day) 3 partitions ~3 rows\n',
    );
    assertFields(await rowtap.tool('describe_table', { table: 'log.reading' }), {
      partitions: /log.reading_2: DEFAULT PARTITION BY LIST \(sensor_id\)$/,
    });
    assert.match(await search(rowtap, 'daily'), /^log.daily\(.*\) materialized view, not populated/);
    await server.admin('REFRESH MATERIALIZED VIEW log.daily');
    assert.doesNotMatch(await search(rowtap, 'daily'), /not populated/);

    assert.match(await search(rowtap, 'reading_2b'), /^pieces.reading_2b\(.*\) part of reading_2/);
    assert.deepEqual(await names(rowtap, { database: 'log', pattern: 'reading_1%' }), ['reading_1']);
    assert.deepEqual(await names(rowtap, { database: 'log', pattern: 'read' }), ['reading']);
    for (const table of ['log.READING_1', 'log.units'])
      assert.ok((await rowtap.tool('describe_table', { table })).result.length);
  });

  test('postgres: bare names follow the search path', async (t) => {
    const server = await useEngine(name);
    await server.admin([
      'CREATE SCHEMA near; CREATE SCHEMA far',
      'CREATE TABLE near.twin (a int); CREATE TABLE far.twin (b int); CREATE TABLE far.lone (c int)',
    ]);
    const rowtap = await startRowtap(t, { source: `${server.url}?options=-csearch_path%3Dabsent,near,far` });
    for (const [table, column] of Object.entries({ twin: 'a', lone: 'c', LONE: 'c', '"lone"': 'c' }))
      assert.equal((await rowtap.tool('describe_table', { table })).result[0].name, column);
    assert.match(await rowtap.error('describe_table', { table: 'loan' }), /in `near` or `far`\./);
    assert.match(await rowtap.error('run_select_query', { query: 'SELECT cc FROM lone' }), /Columns of lone: c/);
    assertFields(await rowtap.tool('list_tables', {}), { hint: /Search path: near, far/ });
    await server.admin(`CREATE TABLE far."a.b" AS SELECT 'needle' AS d`);
    assertFields((await rowtap.tool('find_value', { value: 'needle' })).result[0], { table: 'far."a.b"' });
  });

  test('postgres: labels follow a change of the enum, through domains and arrays', async (t) => {
    const server = await useEngine(name);
    await server.admin([
      "CREATE TYPE mood AS ENUM ('sad', 'a\\b'); CREATE DOMAIN temper AS mood",
      'CREATE TABLE diary (moods temper[] NOT NULL)',
    ]);
    const rowtap = await startRowtap(t, { source: server });
    assert.match(await search(rowtap, 'diary'), /^diary\(moods temper\[\] enum\('sad','a\\b'\)\)/);
    await server.admin("ALTER TYPE mood ADD VALUE 'glum' BEFORE 'sad'");
    assert.match(await search(rowtap, 'glum'), /enum\('glum','sad'/);
  });
}

for (const { name } of await selectEngines('clickhouse'))
  test('clickhouse: a materialized view’s inner table is folded', async (t) => {
    const server = await useEngine(name);
    await server.admin([
      'CREATE TABLE hits (n int) ENGINE = Memory',
      'CREATE MATERIALIZED VIEW hit_copies ENGINE = Memory AS SELECT n FROM hits',
    ]);
    const rowtap = await startRowtap(t, { source: server });
    assert.doesNotMatch((await names(rowtap)).join(), /inner/);
    assert.match(await search(rowtap, 'copies'), /^hit_copies\(.*\) MaterializedView/);
  });

for (const { name } of await selectEngines('sqlite')) {
  test('sqlite: shadow tables are folded, and a key may spell its target in any case', async (t) => {
    const server = await startEngine(name);
    await server.admin([
      'CREATE VIRTUAL TABLE my_notes USING fts5(body)',
      'CREATE TABLE my_notes_archive (id int PRIMARY KEY)',
      'CREATE TABLE pin (note int REFERENCES MY_NOTES_ARCHIVE)',
    ]);
    const rowtap = await startRowtap(t, { source: server });
    assert.deepEqual(await names(rowtap), ['my_notes', 'my_notes_archive', 'pin']);
    assert.match(await search(rowtap, null), /^my_notes\(.*\) virtual table\n[^]*-> my_notes_archive\)/);
    assertFields((await rowtap.tool('list_tables', { pattern: 'idx' })).result[0], { part_of: 'my_notes' });
    assert.ok((await rowtap.tool('describe_table', { table: 'my_notes_idx' })).result.length);
  });

  test('matches in other sources are mentioned, and so is a source that fails', async (t) => {
    const other = await startEngine(name);
    await other.admin('CREATE TABLE ledger (postage int)');
    const sources = { first: 'sqlite://:memory:', books: other.url, down: 'postgres://nobody@127.0.0.1:1/none' };
    const rowtap = await startRowtap(t, { args: writeConfig({ sources }) });
    assert.match(
      await search(rowtap, 'postage'),
      /^None.*\nSource `books`: Matching: main.ledger.\nSource `down`: Not searched: .*\n$/,
    );
    assert.doesNotMatch(await search(rowtap, 'postage', { source: 'books', database: 'main' }), /Source/);
  });
}

for (const { name } of await selectEngines('odbc-postgres'))
  test('a slow source that cannot show changes holds up one search of another, and not the next', async (t) => {
    const server = await useEngine(name);
    await server.admin('CREATE TABLE tariffs (postage int)');
    const link = await slowLink(server.port, { milliseconds: 25 });
    const sources = { first: 'sqlite://:memory:', far: viaPort(server, link.port).url };
    const rowtap = await startRowtap(t, { args: writeConfig({ sources }) });
    await rowtap.select('SELECT 1', { source: 'far' }); // the log-in would use up much of the search's three seconds
    assert.match(await search(rowtap, 'postage'), /Source `far`: Matching: .*tariffs/);
    const { received } = link;
    assert.match(await search(rowtap, 'tariff'), /Source `far`: Matching: .*tariffs/);
    assert.equal(link.received, received);
    await server.admin('ALTER TABLE tariffs ADD surcharge int');
    assert.match(await search(rowtap, 'surcharge', { source: 'far' }), /surcharge/);
  });

test('a source’s own settings are checked', async () => {
  for (const [settings, message] of [
    [{ notes: ['a'] }, /"notes" must be an object/],
    [{ notes: { orders: { total: 'cents' } } }, /"notes" must hold only texts/],
    [{ notes: { a: 'x', A: 'y' } }, /differ only in letter case/],
    [{ databases: [] }, /"databases" is an empty list/],
    [{ description: {} }, /"description" must be a single value/],
  ]) {
    const args = writeConfig({ sources: { one: { url: 'sqlite://:memory:', ...settings } } });
    assert.match((await runRowtap({ args })).stderr, message);
  }
});

for (const { name } of await selectEngines('bigquery'))
  test('bigquery: date shards are one table, and other datasets cost nothing', async (t) => {
    const { standIn, url } = await startEngine(name);
    const { guarded, customers } = standIn.tables;
    Object.assign(standIn.tables, { events_20310101: guarded, events_20310102: customers, events_20319999: guarded });
    const rowtap = await startRowtap(t, { source: url });
    const { result } = await rowtap.tool('list_tables', { pattern: 'events' });
    assert.equal(result.map((table) => table.name).join(), 'events_*,events_20319999');
    assertFields(result[0], { partitions: 2, partition_key: '_TABLE_SUFFIX', comment: /20310101 to events_20310102/ });
    for (const [table, column] of Object.entries({ 'events_*': 'id', events_20310101: 'a' }))
      assert.equal((await rowtap.tool('describe_table', { table })).result[0].name, column);

    standIn.tables.events_20310102 = { ...customers, contents: { count: 2, row: (id) => [`${id}`, 'Ann', []] } };
    const profile = await rowtap.tool('profile_table', { table: 'events_*' });
    assertFields(profile, { total_rows: null, sampled: true, notes: /newest shard, `events_20310102`/ });

    const elsewhere = await startRowtap(t, { source: url.replace(/&dataset=\w+/, '') });
    const reply = await search(elsewhere, 'events');
    assert.match(reply, /^shop.`events_\*`\(id .* 2 partitions/m);
    assert.match(reply, /Not searched, since that is billed: the columns of shop\./);
    assert.equal(standIn.jobs.size, 0);
  });

for (const { name } of await selectEngines('bigquery'))
  test('bigquery: a dataset that fails is named, and the search goes on', async (t) => {
    const { standIn, url } = await startEngine(name);
    const gone = { datasetReference: { datasetId: 'gone' } };
    standIn.alter = (request, usual) => (usual.datasets ? { datasets: [...usual.datasets, gone] } : usual);
    const reply = await search(await startRowtap(t, { source: url }), 'orders');
    assert.match(reply, /^orders\([^]*\nNot searched: gone \(notFound/);
  });
