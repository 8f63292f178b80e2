// The round trips of warm calls, and that saving them leaves the answers fresh.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFields, roundTripCounter, selectEngines, startRaw, useEngine, viaPort } from '../harness/index.mjs';

const LIMITS = { run_select_query: 1, list_tables: 2, describe_table: 2, search_schema: 2, profile_table: 4 };
const LIMIT_WITH_PARAMS = 2;

// A tool, its arguments, and what shows that it did the work.
const CALLS = [
  ['run_select_query', { query: 'SELECT * FROM buyers' }, /Zoë/],
  ['run_select_query', { query: 'SELECT * FROM buyers WHERE id = :id', params: { id: 1 } }, /Zoë/],
  ['list_tables', {}, /buyers/],
  ['describe_table', { table: 'sales' }, /buyer_id/],
  ['describe_table', { table: 'events' }, /partition_key/],
  ['describe_table', { table: 'buyer_names' }, /view_sql/],
  ['search_schema', { words: 'buyers' }, /buyers\(/],
  ['search_schema', { words: 'buyers goods' }, /goods\(/],
  ['search_schema', { words: 'ledger' }, /ledger\([^]*ledger\(/],
  ['search_schema', {}, /sales\(/],
  ['profile_table', { table: 'buyers' }, /"top"/],
  ['profile_table', { table: 'buyer_names' }, /"top"/],
  ['profile_table', { table: 'odd' }, /"top"/],
  ['profile_table', { table: 'big' }, /"sampled":true/],
];

const WITH_KEYS = {
  create: (table, columns, rest = '') => `CREATE TABLE ${table} (${columns}) ${rest}`,
  keys: ', FOREIGN KEY (buyer_id) REFERENCES buyers (id), FOREIGN KEY (good_id) REFERENCES goods (id)',
  id: 'id int PRIMARY KEY',
  partitions: 'PARTITION BY HASH (id)',
  scope: 'DATABASE',
};
const DIALECTS = {
  postgres: { ...WITH_KEYS, scope: 'SCHEMA', odd: ['interval', "'1 day'"], analyze: ['ANALYZE big'] },
  mysql: { ...WITH_KEYS, odd: ['time', "'01:02:03'"] },
  clickhouse: {
    create: (table, columns, rest = '') => `CREATE TABLE ${table} (${columns}) ENGINE = MergeTree ${rest} ORDER BY ()`,
    keys: '',
    id: 'id int',
    partitions: 'PARTITION BY id',
    scope: 'DATABASE',
    odd: ['Array(UInt8)', '[1]'],
  },
};

for (const { name, dialect, conformance } of await selectEngines('postgres', 'mariadb', 'mysql', 'clickhouse'))
  test(name, async (t) => {
    const { create, keys, id, partitions, scope, odd, analyze = [] } = DIALECTS[dialect];
    const server = await useEngine(name);
    const other = `rowtap_far_${process.pid}`;
    t.after(() => server.admin([`DROP TABLE ${other}.ledger`, `DROP ${scope} ${other}`]));
    const oddColumns = Array.from({ length: 25 }, (_, i) => `c${i} ${odd[0]}`);
    const oddRow = `(${oddColumns.map(() => odd[1])})`;
    await server.admin([
      create('buyers', `${id}, name varchar(20), city text`),
      "INSERT INTO buyers VALUES (1, 'Zoë', 'Oslo'), (2, 'Zoë', 'OSLO'), (3, 'zoe', 'Oslo')",
      create('goods', id),
      create('sales', `buyer_id int, good_id int ${keys}`),
      create('events', 'id int', partitions),
      'CREATE VIEW buyer_names AS SELECT name FROM buyers',
      create('odd', oddColumns),
      `INSERT INTO odd VALUES ${oddRow}, ${oddRow}`,
      create('big', 'n int, word varchar(20)'),
      `INSERT INTO big SELECT n, concat('w', n % 7) FROM (${conformance.series(130_000)}) s`,
      ...analyze,
      `CREATE ${scope} ${other}`,
      create('ledger', 'id int'),
      create(`${other}.ledger`, 'id int'),
    ]);
    const counter = await roundTripCounter(server.port ?? new URL(server.url).port);
    const rowtap = await startRaw(t, { source: viaPort(server, counter.port) });

    for (const [tool, args, sign] of CALLS)
      await t.test(`${name}: ${tool} ${JSON.stringify(args)}`, async () => {
        const limit = args.params ? LIMIT_WITH_PARAMS : LIMITS[tool];
        const call = async () => assert.match(JSON.stringify(await rowtap.tool(tool, args)), sign);
        const trips = await counter.count(call, limit);
        assert.ok(trips >= 1 && trips <= limit, `${trips} round trips`);
      });

    await t.test(`${name}: every column of a wide profile gets its common values`, async () => {
      const { columns } = await rowtap.tool('profile_table', { table: 'odd' });
      for (const column of columns) assertFields(column, { distinct: 1, top: [[column.min, 2]] });
    });

    await t.test(`${name}: a search shows new rows and new databases`, async () => {
      const search = (words) => rowtap.tool('search_schema', { words });
      await search('ledger');
      await server.admin(`INSERT INTO ${other}.ledger VALUES (1), (2), (3)`);
      if (dialect !== 'clickhouse') await server.admin(`ANALYZE ${dialect === 'mysql' ? 'TABLE' : ''} ${other}.ledger`);
      const ledgers = (await search('ledger')).split('\n').filter((line) => /\b3 rows/.test(line));
      assert.deepEqual(
        ledgers.map((line) => line.split('(')[0]),
        [`${other}.ledger`],
      );
      await server.admin([`CREATE ${scope} ${other}_new`, create(`${other}_new.zebras`, 'id int')]);
      const found = await search('zebras');
      await server.admin([`DROP TABLE ${other}_new.zebras`, `DROP ${scope} ${other}_new`]);
      assert.match(found, /zebras\(/);
    });

    if (keys)
      await t.test(`${name}: a join path shows a new unique index`, async () => {
        const search = () => rowtap.tool('search_schema', { words: 'buyers goods' });
        assert.match(await search(), /one to many/);
        await server.admin(['buyer_id', 'good_id'].map((key) => `CREATE UNIQUE INDEX one_${key} ON sales (${key})`));
        assert.doesNotMatch(await search(), /one to many/);
      });
  });
