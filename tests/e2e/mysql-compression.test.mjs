// MySQL's and MariaDB's traffic is compressed where the link is narrow, unless the URL says otherwise.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import {
  changeUrl,
  measureDistance,
  selectEngines,
  slowLink,
  startRaw,
  useEngine,
  viaPort,
  waitFor,
} from '../harness/index.mjs';

const [ROWS, WIDTH] = [40_000, 250];
const BYTES = ROWS * WIDTH;

for (const { name } of await selectEngines('mariadb', 'mysql'))
  test(name, async (t) => {
    const server = await useEngine(name);
    await server.admin([
      `CREATE TABLE plain (n INT PRIMARY KEY, t VARCHAR(${WIDTH}))`,
      `INSERT INTO plain SELECT n, RPAD(n, ${WIDTH}, 'x') FROM (${server.engine.conformance.series(ROWS)}) s`,
      'ANALYZE TABLE plain',
    ]);
    const direct = await startRaw(t, { source: changeUrl(server.url, {}, { compress: false }) });
    const expected = fs.readFileSync((await direct.export('SELECT * FROM plain', 'csv')).path);

    async function over(t, shape, options = {}, args = []) {
      const link = await slowLink(Number(new URL(server.url).port), shape);
      const source = changeUrl(viaPort(server, link.port).url, {}, options);
      return { link, rowtap: await startRaw(t, { source, args }) };
    }
    async function isCompressed({ link, rowtap }, query = 'SELECT * FROM plain', params = undefined) {
      const { path } = await rowtap.export(query, 'csv', { params });
      assert.ok(fs.readFileSync(path).equals(expected), query);
      return link.received < BYTES / 2;
    }

    await t.test('the first large export over a narrow link is compressed', async (t) => {
      // If the server seemed far, the table would be too small to be worth a new session.
      const narrow = async (milliseconds, args) => {
        const both = await over(t, { megabits: 20, milliseconds }, {}, args);
        await measureDistance(both.rowtap, milliseconds + 8);
        return both;
      };
      assert.ok(await isCompressed(await narrow(0)));
      assert.ok(await isCompressed(await narrow(0, ['--max-readers=1'])));
      const far = await narrow(10);
      assert.ok(await isCompressed(far, 'SELECT * FROM plain WHERE t > :least ORDER BY n', { least: '' }));
    });

    await t.test('a small export from afar takes no sample', async (t) => {
      const { link, rowtap } = await over(t, { megabits: 40, milliseconds: 10 });
      await rowtap.export('SELECT * FROM plain WHERE n < 9', 'csv');
      await rowtap.export('SELECT n FROM plain ORDER BY t LIMIT 9', 'csv');
      assert.ok(link.received < 50_000);
    });

    await t.test('a wide link is not compressed', async (t) => {
      // A busy machine can make any link narrow for a moment.
      await waitFor('a plain export', async () => !(await isCompressed(await over(t, { window: Infinity }))));
    });

    await t.test('a compressed row that exactly fills a packet does not spoil the next', async (t) => {
      const rowtap = await startRaw(t, { source: changeUrl(server.url, {}, { compress: true }) });
      const lengths = [0xffffff - 6, 300]; // the row has six bytes before its value
      const { path } = await rowtap.export(
        lengths.map((n) => `SELECT REPEAT('x', ${n}) AS w`).join(' UNION ALL '),
        'csv',
      );
      const lines = fs.readFileSync(path, 'latin1').match(/x+/g);
      assert.deepEqual(
        lines.map(({ length }) => length),
        lengths,
      );
    });

    await t.test('the URL has the last word', async (t) => {
      assert.ok(await isCompressed(await over(t, {}, { compress: true })));
      assert.equal(await isCompressed(await over(t, { megabits: 100 }, { compress: false })), false);
    });
  });
