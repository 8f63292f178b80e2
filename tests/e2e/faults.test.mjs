// Whatever goes wrong, the outcome is a whole file, or an error and the earlier file.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  assertExportsFail,
  assertFields,
  assertSeries,
  changeUrl,
  compile,
  earlierFile,
  isWindows,
  loadEngine,
  notOnWine,
  selectEngines,
  sleep,
  startEngine,
  startRaw,
  startRowtap,
  tcpProxy,
  viaPort,
  waitFor,
} from '../harness/index.mjs';

const MEMORY = 'sqlite://:memory:';
const ENDLESS = 900_000_000;
// The cuts count bytes, and a proxy on a busy machine passes for a link that is worth compressing.
const PLAIN_TEXT = {
  postgres: { sslmode: 'disable' },
  mariadb: { 'ssl-mode': 'DISABLED', compress: 'false' },
  clickhouse: { compress: 'false' },
};
const { series, wide } = (await loadEngine('sqlite')).conformance;

/** Waits until rowtap has written to a file beside `target`, even one that has no name. */
function untilWriting({ pid }, target) {
  const isOutput = (link) => fs.readlinkSync(link).startsWith(path.dirname(target)) && fs.statSync(link).size > 4;
  return waitFor('the export to write', () =>
    fs.readdirSync(`/proc/${pid}/fd`).some((fd) => isOutput(`/proc/${pid}/fd/${fd}`)),
  );
}

/** Cuts the next export's connection where `position` says. Returns whether it came to that. */
async function exportWithCut(rowtap, proxy, query, count, position) {
  await rowtap.select('SELECT 1');
  let [bytes, chunks] = [0, 0];
  proxy.cutWhen = (chunk) => {
    const length = position({ before: bytes, index: chunks++, length: chunk.length });
    bytes += chunk.length;
    if (length > chunk.length) return undefined;
    proxy.cutWhen = undefined;
    return length;
  };
  const earlier = earlierFile(rowtap.dir, 'csv');
  const { isError } = await rowtap.call('run_sql', { query, output_path: earlier.path });
  const wasCut = !proxy.cutWhen;
  proxy.cutWhen = undefined;
  // A cut before the first row may pass for a stale connection, and the query be run again.
  if (isError) earlier.assertIntact();
  else await assertSeries(earlier.path, count);
  return wasCut;
}

for (const { name, conformance: cases } of await selectEngines(...Object.keys(PLAIN_TEXT)))
  test(name, async (t) => {
    const server = await startEngine(name);
    server.url = changeUrl(server.url, {}, PLAIN_TEXT[name]);

    await t.test('the connection closes between two rows', async (t) => {
      const proxy = await tcpProxy(server.port);
      const rowtap = await startRowtap(t, { source: viaPort(server, proxy.port) });
      const count = 200_000;
      const cut = (position) => exportWithCut(rowtap, proxy, cases.series(count), count, position);
      // No row here is longer than 18 bytes, so one of these offsets is a row's end.
      for (let offset = 1_200_000; offset < 1_200_018; offset++) assert.ok(await cut(({ before }) => offset - before));
      // In and around the answer's head.
      for (const offset of [0, 5, 17, 40, 200, 600]) await cut(({ before }) => offset - before);
      // The server's own writes end on whole messages, blocks or HTTP chunks.
      for (let last = 0; last < 8; last++) await cut(({ index, length }) => (index === last ? length : Infinity));
    });

    await t.test('the network stalls', async (t) => {
      const proxy = await tcpProxy(server.port);
      const rowtap = await startRowtap(t, { source: viaPort(server, proxy.port), args: ['--query-timeout', '1'] });
      const earlier = earlierFile(rowtap.dir, 'csv');
      const call = rowtap.call('run_sql', { query: cases.series(ENDLESS), output_path: earlier.path }).catch(() => {});
      await untilWriting(rowtap, earlier.path);
      proxy.stall();
      assert.match(await rowtap.error('run_select_query', { query: 'SELECT 1' }), /time/i);
      await rowtap.close();
      await call;
      earlier.assertIntact();
      proxy.cut();
    });

    await t.test('the server dies mid-export, and comes back', async (t) => {
      const rowtap = await startRowtap(t, { source: server });
      const outputs = ['csv', 'parquet'].map((extension) => earlierFile(rowtap.dir, extension));
      const calls = outputs.map((output) =>
        rowtap.error('run_sql', { query: cases.series(ENDLESS), output_path: output.path }),
      );
      for (const output of outputs) await untilWriting(rowtap, output.path);
      await Promise.all([server.kill(), ...calls]);
      for (const output of outputs) output.assertIntact();
      await server.restart();
      assertFields(await rowtap.select('SELECT 1'), { rows: [[1]] });
    });
    await server.kill();
  });

test('the file outgrows what the system allows', notOnWine('Windows has no such limit'), async (t) => {
  const rowtap = await startRowtap(t, { source: MEMORY, wrapper: ['prlimit', '--fsize=1000000'] });
  await assertExportsFail(rowtap, series(ENDLESS), /too large/i);
  await assertSeries((await rowtap.export(series(10), 'csv')).path, 10);
});

test('the disk is full at each write, sync and rename in turn', async (t) => {
  const env = {
    LD_PRELOAD: compile('tests/harness/failing-disk.c', ['-shared', '-fPIC'], process.env.ROWTAP_TEST_CC),
    ASAN_OPTIONS: 'verify_asan_link_order=0',
    SSL_CERT_FILE: 'unused', // else the first write on Windows is that of the system's roots
  };
  const count = 30_000;
  for (const extension of ['csv', 'parquet']) {
    let failed = '';
    for (let call = 1; ; call++) {
      const rowtap = await startRaw(t, { source: MEMORY, env: { ...env, FAIL_DISK_CALL: `${call}` } });
      const earlier = earlierFile(rowtap.dir, extension);
      const { isError, content } = await rowtap.call('run_sql', {
        query: series(count),
        output_path: earlier.path,
        batch_size: 20_000,
      });
      await rowtap.close();
      assert.equal(Boolean(isError), rowtap.stderr.includes('failing '), `${content[0].text} after ${rowtap.stderr}`);
      if (!isError) {
        await assertSeries(earlier.path, count);
        break;
      }
      assert.match(content[0].text, /No space left/);
      earlier.assertIntact();
      failed += rowtap.stderr;
    }
    // Wine syncs and renames in its server.
    assert.match(failed, isWindows ? /write/ : /write[^]*sync[^]*rename/);
  }
});

/** Sends a signal to a new rowtap in the middle of an export. */
async function interrupt(t, cwd, target, signal) {
  const rowtap = await startRaw(t, { source: MEMORY, cwd });
  rowtap.call('run_sql', { query: series(ENDLESS), output_path: target }).catch(() => {});
  await untilWriting(rowtap, target);
  await rowtap.kill(signal);
}

for (const extension of ['csv', 'parquet']) {
  test(`signals during an export to ${extension}`, async (t) => {
    const rowtap = await startRaw(t, { source: MEMORY });
    const earlier = earlierFile(rowtap.dir, extension);
    for (const signal of ['SIGTERM', 'SIGINT']) {
      await interrupt(t, rowtap.dir, earlier.path, signal);
      earlier.assertIntact();
    }
    for (let i = 0; i < 3; i++) await interrupt(t, rowtap.dir, earlier.path, 'SIGKILL');
    assert.equal(fs.readFileSync(earlier.path, 'utf8'), 'earlier');
    await rowtap.tool('run_sql', { query: series(10), output_path: earlier.path });
    assert.deepEqual(
      fs.readdirSync(path.dirname(earlier.path)),
      [path.basename(earlier.path)],
      'temporary files pile up',
    );
  });

  test(`exports to one ${extension} path, from one process and from two`, async (t) => {
    const first = await startRaw(t, { source: MEMORY });
    const second = await startRaw(t, { source: MEMORY, cwd: first.dir });
    const output_path = earlierFile(first.dir, extension).path;
    const counts = [100_000, 100_001, 100_002];
    const results = await Promise.all(
      [first, first, second].map((rowtap, i) => rowtap.tool('run_sql', { query: series(counts[i]), output_path })),
    );
    assert.deepEqual(
      results.map(({ rows }) => rows),
      counts,
    );
    await Promise.any(counts.map((count) => assertSeries(output_path, count)));
    assert.equal(fs.readdirSync(path.dirname(output_path)).length, 1);
  });
}

test('the client stops reading for a while', async (t) => {
  const rowtap = await startRaw(t, { source: MEMORY });
  rowtap.child.stdout.pause();
  const replies = Array.from({ length: 20 }, () => rowtap.select(wide(500_000)));
  const params = {
    name: 'run_sql',
    arguments: { query: series(200_000), output_path: 'out.csv' },
    _meta: { progressToken: 1 },
  };
  const exported = rowtap.request('tools/call', params);
  await sleep(1000);
  rowtap.child.stdout.resume();
  for (const { rows } of await Promise.all(replies)) assert.equal(rows[0][0].length, 500_000);
  await assertSeries((await exported).result.structuredContent.path, 200_000);
});

test('SIGTERM ends a server whose client never reads', async (t) => {
  const rowtap = await startRaw(t, { source: MEMORY });
  const earlier = earlierFile(rowtap.dir, 'csv');
  rowtap.child.stdout.pause();
  rowtap.call('run_sql', { query: series(ENDLESS), output_path: earlier.path }).catch(() => {});
  for (let id = 0; id < 3; id++)
    rowtap.send({
      id,
      method: 'tools/call',
      params: { name: 'run_select_query', arguments: { query: wide(1_000_000), max_rows: 1 } },
    });
  await untilWriting(rowtap, earlier.path);
  rowtap.child.stdout.removeAllListeners('data').removeAllListeners('end');
  rowtap.kill('SIGTERM');
  await waitFor('rowtap to exit', () => rowtap.child.exitCode !== null || rowtap.child.signalCode);
  earlier.assertIntact();
});
