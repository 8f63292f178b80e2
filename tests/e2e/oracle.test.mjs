// What only a real Oracle can show, beside the conformance suite. It runs with ROWTAP_TEST_ORACLE_URL.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SETTLE } from '../engines/oracle.mjs';
import { assertFields, ownServerUrl, runRowtap, selectEngines, startRowtap } from '../harness/index.mjs';

const SETUP = [
  `CREATE TABLE films (id NUMBER(9) PRIMARY KEY, title VARCHAR2(50) CONSTRAINT once UNIQUE, plot CLOB,
     native NVARCHAR2(9), made DATE, CONSTRAINT positive CHECK (id > 0))`,
  'CREATE INDEX lowered ON films (LOWER(title), id)',
  `CREATE TABLE parts (film REFERENCES films, day NUMBER(9)) PARTITION BY RANGE (day)
     (PARTITION young VALUES LESS THAN (5), PARTITION old VALUES LESS THAN (MAXVALUE))`,
  'CREATE VIEW short AS SELECT id FROM films WHERE id < 5',
  // Over 4,000 bytes, on many lines, since SQL*Plus ignores a line that is too long.
  `CREATE VIEW wordy AS SELECT id FROM films WHERE id IN (${Array.from({ length: 900 }, (_, i) => 600 + i).join('\n,')})`,
  "INSERT INTO films VALUES (42, 'Dune', 'Sand', UNISTR('\\D55C'), DATE '1984-12-14')",
  'COMMIT',
  SETTLE,
];
const DESCRIBED = {
  films: { indexes: /LOWERED: .*<expression>, ID/, constraints: /POSITIVE: CHECK \(id > 0\)/, referenced_by: /PARTS/ },
  parts: { partition_key: 'RANGE (DAY)', partitions: ['YOUNG: LESS THAN (5)', 'OLD: LESS THAN (MAXVALUE)'] },
  wordy: { view_sql: /,1499\)$/ },
  short: { view_sql: 'SELECT id FROM films WHERE id < 5' },
};
const FOUND = { dune: 'TITLE', sand: 'PLOT', 한: 'NATIVE', '1984-12-14': 'MADE', 42: 'ID' };

for (const { name, admin } of await selectEngines('oracle'))
  test(name, async (t) => {
    const source = { url: ownServerUrl(name) };
    admin(source, SETUP);
    t.after(() => admin(source, ['DROP VIEW short', 'DROP VIEW wordy', 'DROP TABLE parts', 'DROP TABLE films']));
    const rowtap = await startRowtap(t, { source, env: { TZ: 'Pacific/Chatham', ORA_SDTZ: 'OS_TZ' } });

    for (const [table, expected] of Object.entries(DESCRIBED))
      await t.test(`describe_table ${table}`, async () =>
        assertFields(await rowtap.tool('describe_table', { table }), { notes: undefined, ...expected }),
      );
    for (const [value, column] of Object.entries(FOUND))
      await t.test(`find_value ${value}`, async () =>
        assertFields((await rowtap.tool('find_value', { value, tables: ['films'] })).result[0], { column }),
      );
    await t.test('profile_table takes every column, and a condition', async () => {
      const { columns } = await rowtap.tool('profile_table', { table: 'films', where: 'id > 0' });
      for (const column of columns) assertFields(column, { nulls: 0, distinct: 1 });
    });
    await t.test("text is bound in the database's character set, which keeps indexes usable", async () => {
      const { rows } = await rowtap.select('SELECT DUMP(:text, 1010) FROM dual', { params: { text: 'é' } });
      assert.match(rows[0][0], /AL32UTF8/);
    });
    await t.test("a local time is in UTC, whatever the host's zone", async () => {
      const query = "SELECT CAST(TIMESTAMP '2031-02-03 09:00:00 +09:00' AS TIMESTAMP WITH LOCAL TIME ZONE) FROM dual";
      assert.deepEqual((await rowtap.select(query)).rows, [['2031-02-03 00:00:00']]);
    });
    await t.test('rowtap check sees that the login can write', async () => {
      assert.match((await runRowtap({ args: ['check', '--conn', source.url] })).stdout, /can change tables/);
    });
  });
