// ClickHouse's answers are compressed where that pays, and are as trustworthy then. Against the real engine.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { login } from '../engines/clickhouse.mjs';
import { httpProxy } from '../engines/clickhouse/proxy.mjs';
import { assertExportsFail, changeUrl, selectEngines, startEngine, startRowtap, tcpProxy } from '../harness/index.mjs';
import { measureDistance, slowLink } from '../harness/link.mjs';

const USERS = ['admin', 'ro1', 'old', 'old_ro1'];
const ROWS = "SELECT number, repeat('ab', number % 40) AS runs, hex(sipHash64(number)) AS noise FROM numbers(60000)";
const AS_TEXT = ROWS.replace('number,', 'CAST(number AS Dynamic),');
const PLAIN_BYTES = 3.9e6;

const start = (t, server, user, port, options) =>
  startRowtap(t, { source: changeUrl(login(server, user).url, { port }, options) });
const exported = async (rowtap, query) => fs.readFileSync((await rowtap.export(query, 'csv')).path, 'utf8');

/** Whether an export of ROWS comes compressed. */
async function isCompressed(rowtap, link) {
  const before = link.received;
  assert.equal((await rowtap.export(ROWS, 'csv')).rows, 60000);
  return link.received - before < PLAIN_BYTES * 0.8;
}

async function slowLinks(t, server) {
  const check = async (user, shape, options) => {
    const link = await slowLink(server.port, shape);
    const rowtap = await start(t, server, user, link.port, options);
    if (shape.megabits) await measureDistance(rowtap); // so that only the width speaks for compression
    return isCompressed(rowtap, link);
  };
  // What piles up while a process waits for a core comes at once, as over a wide link. Here little can pile up.
  const [narrow, far] = [{ megabits: 4, window: 16_384 }, { milliseconds: 20 }];
  const each = (shape) => Promise.all(USERS.map((user) => check(user, shape)));
  for (const shape of [narrow, far]) assert.deepEqual(await each(shape), [true, true, true, true]);
  assert.ok(!(await check('admin', far, { compress: 'false' })));
}

async function fastLinks(t, server) {
  // Each answer comes in one write, and lays all its delay on the query. So no load makes the link narrow or long.
  const { port } = await httpProxy(server, { headers: { 'x-clickhouse-summary': '{"elapsed_ns":"999000000000"}' } });
  const rowtap = await start(t, server, 'admin', port);
  await rowtap.export(ROWS, 'csv');
  assert.match(await exported(rowtap, "SELECT getSetting('http_zlib_compression_level') AS level"), /^level\r?\n3\b/);
}

async function sameRows(t, server) {
  const plain = await start(t, server, 'admin', server.port, { compress: 'false' });
  const expected = [await exported(plain, ROWS), await exported(plain, AS_TEXT)];
  for (const user of USERS) {
    const link = await slowLink(server.port);
    const rowtap = await start(t, server, user, link.port, { compress: 'true' });
    assert.ok(await isCompressed(rowtap, link), user);
    assert.ok(
      expected[0] === (await exported(rowtap, ROWS)) && expected[1] === (await exported(rowtap, AS_TEXT)),
      user,
    );
    assert.deepEqual((await rowtap.select('SELECT 1 WHERE 0')).rows, []);
    assert.equal((await rowtap.select('SELECT * FROM system.numbers', { max_rows: 3 })).rows.length, 3);
    assert.ok((await rowtap.tool('list_databases', {})).result.includes('system'));
  }
  const rowtap = await start(t, server, 'old', server.port, { compress: 'true' });
  assert.deepEqual((await rowtap.select('SELECT 1 SETTINGS enable_http_compression = 0')).rows, [[1]]);
}

// These never end, and compress so well that the server's buffer would not fill in time.
async function firstRows(t, server) {
  for (const user of USERS) {
    const rowtap = await start(t, server, user, server.port, { compress: 'true' });
    for (const column of ["repeat('x', 30)", "CAST(repeat('x', 30) AS Dynamic)"]) {
      const endless = `SELECT ${column} FROM system.numbers WHERE number < 200000 OR sleep(0.01)`;
      assert.equal((await rowtap.select(endless, { max_rows: 3 })).rows.length, 3);
    }
  }
}

async function failures(t, server) {
  for (const user of ['admin', 'old_ro1']) {
    const link = await tcpProxy(server.port);
    const rowtap = await start(t, server, user, link.port, { compress: 'true' });
    assert.match(await rowtap.error('run_select_query', { query: 'SELECT nope' }), /UNKNOWN_IDENTIFIER/);
    for (const column of ['number', 'CAST(number AS Dynamic)']) {
      const late = `SELECT ${column}, throwIf(number = 600000, 'too far') FROM numbers(700000)`;
      await assertExportsFail(rowtap, late, /too far/);
    }
    let seen = 0;
    link.cutWhen = (chunk) => ((seen += chunk.length) > 300_000 ? (seen = 0) : undefined);
    await assertExportsFail(rowtap, ROWS.replace('60000', '600000'), /was lost/);
  }
}

async function framesThroughProxies(t, server) {
  const through = async (options) =>
    start(t, server, 'old_ro1', (await httpProxy(server, options)).port, { compress: 'true' });
  const dropping = await through({ change: (url) => url.searchParams.delete('compress') });
  assert.equal((await dropping.export(ROWS, 'csv')).rows, 60000);
  // Each ends in good order, as HTTP sees it.
  for (const spoil of [
    (bytes) => bytes.subarray(0, -1),
    (bytes) => Buffer.concat([bytes, bytes.subarray(0, 20)]),
    (bytes) => bytes.fill(0xff, 100, 5000),
    (bytes) => bytes.fill(0x7f, 16, 17),
  ])
    await assertExportsFail(await through({ respond: (to, bytes) => to.end(spoil(bytes)) }), ROWS, /was lost/);
}

const CHECKS = {
  'the first export over a narrow or long link is compressed for every login, unless that is turned off': slowLinks,
  'a fast link is not': fastLinks,
  'compress=true gives the same rows': sameRows,
  'the first rows of a slow query are not held back': firstRows,
  'early errors, late errors and cut connections are noticed': failures,
  'frames that are not sent, cut or spoilt': framesThroughProxies,
};

for (const { name } of await selectEngines('clickhouse'))
  test(name, async (t) => {
    const server = await startEngine(name);
    for (const [title, check] of Object.entries(CHECKS)) await t.test(title, (t) => check(t, server));
  });
