// HTTP in operation: limits, load, draining, and replicas behind nginx.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { Duplex } from 'node:stream';
import { test } from 'node:test';
import {
  freePort,
  root,
  sanitizer,
  scratchDir,
  selectEngines,
  startDaemon,
  usage,
  useEngine,
  waitFor,
} from '../harness/index.mjs';
import { caller, configFile, connectOfficial, ENDLESS, series, startHttp, TOKEN } from '../harness/serving.mjs';

async function openSocket(t, { base }) {
  const socket = net.connect(new URL(base).port, '127.0.0.1').on('error', () => {});
  t.after(() => socket.destroy());
  await once(socket, 'connect');
  return socket;
}

test('a body over 4 MiB gets 413, whether or not its length is declared', async (t) => {
  const rowtap = await startHttp(t);
  const padded = (bytes) => `SELECT 1 --${'x'.repeat(bytes)}`;
  for (const headers of [{}, { 'transfer-encoding': 'chunked' }]) {
    const { status, json } = await rowtap.select(padded(12 << 20), { headers });
    assert.equal(status, 413);
    assert.match(json.error.message, /4 MiB/);
    assert.deepEqual((await rowtap.select(padded(4_190_000), { headers })).json.result.structuredContent.rows, [[1]]);
  }
});

test('past its own limit a caller gets 429, and others are served', async (t) => {
  const config = configFile({ tokens: { other: 'other' }, max_caller_requests: 2 });
  const rowtap = await startHttp(t, { args: ['--config', config] });
  const controller = new AbortController();
  const calls = Promise.allSettled([1, 2].map(() => rowtap.select(ENDLESS, { signal: controller.signal })));
  await rowtap.running(2);
  const { status, headers } = await rowtap.select('SELECT 1');
  assert.deepEqual([status, headers['retry-after']], [429, '1']);
  assert.equal((await caller(rowtap.base, 'other').select('SELECT 1')).status, 200);
  controller.abort();
  await calls;
  await rowtap.running(0);
  assert.equal((await rowtap.select('SELECT 1')).status, 200);
  assert.equal(await rowtap.metric('rowtap_http_responses_total{code="429"}'), 1);
  assert.equal(await rowtap.metric('rowtap_tool_calls_total{outcome="cancelled"}'), 2);
  assert.equal(await rowtap.metric('rowtap_tool_call_seconds_bucket{le="+Inf"}'), 4);
});

test("each request of a batch counts towards the caller's limit, and no notification does", async (t) => {
  const rowtap = await startHttp(t, { args: ['--max-caller-requests', '2'] });
  const headers = await rowtap.session('2025-03-26');
  const batch = (ids, make) =>
    rowtap.post(JSON.stringify(ids.map((id) => ({ jsonrpc: '2.0', ...make(id) }))), { headers });
  const call = (id) => ({
    id,
    method: 'tools/call',
    params: { name: 'run_select_query', arguments: { query: ENDLESS } },
  });
  assert.equal((await batch([1, 2, 3], (id) => ({ id, method: 'ping' }))).status, 429);
  const running = batch([1, 2], call);
  await rowtap.running(1);
  assert.equal((await rowtap.select('SELECT 1')).status, 429);
  const cancelled = await batch([1, 2], (requestId) => ({ method: 'notifications/cancelled', params: { requestId } }));
  assert.deepEqual([cancelled.status, (await running).messages], [202, []]);
  assert.equal((await rowtap.select('SELECT 1')).status, 200);
});

test('calls that wait for a job do not hold up the call that cancels it', async (t) => {
  const rowtap = await startHttp(t);
  const { job } = await rowtap.tool('run_sql', { query: ENDLESS, output_path: 'a.csv', background: true });
  const waits = Promise.all(Array.from({ length: 40 }, () => rowtap.tool('export_status', { job, wait: 50 })));
  await rowtap.running(40);
  await rowtap.tool('export_status', { job, cancel: true });
  assert.deepEqual(new Set((await waits).map(({ state }) => state)), new Set(['cancelled']));
});

test('a full queue gives 503', async (t) => {
  const rowtap = await startHttp(t, { args: ['--max-connections', '1'] });
  const headers = await rowtap.session();
  const call = (query) =>
    rowtap.post(
      { id: 1, method: 'tools/call', params: { name: 'run_select_query', arguments: { query } } },
      { headers },
    );
  const holding = Array.from({ length: 20 }, () => call(ENDLESS));
  await rowtap.running(20);
  const large = Array.from({ length: 5 }, () => call(`SELECT 1 --${'x'.repeat(4_000_000)}`));
  const { status, json } = await Promise.race(large);
  assert.deepEqual([status, /queue/.test(json.error.message)], [503, true]);
  await rowtap.fetch('/mcp', { method: 'DELETE', headers });
  await Promise.all([...holding, ...large]);
});

test('a caller that does not read its replies holds a bounded amount, and harms no other', async (t) => {
  const rowtap = await startHttp(t, {
    args: ['--config', configFile({ tokens: { other: 'other' }, client_timeout: 300 })],
  });
  const large = 'SELECT hex(zeroblob(2000000))';
  const createConnection = ({ port, host }) => {
    const socket = net.connect(port, host).on('error', () => {});
    t.after(() => socket.destroy());
    return new Duplex({ read() {}, write: (chunk, _, done) => socket.write(chunk, done) });
  };
  const headers = { accept: 'application/json' };
  for (let n = 1; n <= 9; n++) {
    rowtap.select(large, { createConnection, headers });
    await waitFor('the reply', async () => (await rowtap.metric('rowtap_tool_calls_total{outcome="ok"}')) === n);
  }
  await rowtap.running(0);
  assert.equal((await rowtap.select(large, { headers })).status, 503);
  assert.equal((await rowtap.select('SELECT 1')).status, 200);
  assert.equal((await caller(rowtap.base, 'other').select(large)).json.result.structuredContent.row_count, 1);
});

test('past --max-clients comes 503, until the silent and the trickling ones time out', async (t) => {
  const rowtap = await startHttp(t, { args: ['--max-clients', '3', '--client-timeout', '4'] });
  const sockets = await Promise.all([1, 2, 3].map(() => openSocket(t, rowtap)));
  const start = `POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${TOKEN}\r\n`;
  sockets[1].write(`${start}X-Slow: `);
  sockets[2].write(`${start}Content-Length: 100000\r\n\r\n`);
  const trickle = setInterval(() => sockets.slice(1).forEach((socket) => socket.write('x')), 100);
  t.after(() => clearInterval(trickle));
  const { status, json } = await rowtap.select('SELECT 1');
  assert.deepEqual([status, /--max-clients/.test(json.error.message)], [503, true]);
  await waitFor('the slow clients to be dropped', () => sockets.every((socket) => socket.resume().closed));
  assert.equal((await rowtap.select('SELECT 1')).status, 200);
});

test('200 clients get their own answers, in flat memory', async (t) => {
  const rowtap = await startHttp(t);
  const agent = new http.Agent({ keepAlive: true });
  t.after(() => agent.destroy());
  async function client(id, count) {
    for (let n = 0; n < count; n++) {
      const { json, text } = await rowtap.select(`SELECT ${id}, ${n}`, { agent });
      assert.deepEqual(json.result?.structuredContent?.rows, [[id, n]], text);
    }
  }
  const round = (count) => Promise.all(Array.from({ length: 200 }, (_, id) => client(id, count)));
  await round(5);
  const before = usage(rowtap.pid).resident;
  await round(sanitizer ? 2 : 15);
  if (!sanitizer) assert.ok(usage(rowtap.pid).resident < before + 4);
});

for (const { name } of await selectEngines('postgres')) {
  test('small calls are answered while more exports wait than there are connections', async (t) => {
    const database = await useEngine(name);
    const rowtap = await startHttp(t, { source: database, args: ['--max-connections', '4'] });
    const controller = new AbortController();
    const query = database.engine.conformance.slow('slow_export');
    const exports = Promise.allSettled(
      [1, 2, 3, 4, 5].map((n) =>
        rowtap.call('run_sql', { query, output_path: `${n}.csv` }, { signal: controller.signal }),
      ),
    );
    await rowtap.running(5);
    await waitFor('the exports', async () => (await database.running()).filter((sql) => sql === query).length >= 3);
    assert.deepEqual((await rowtap.tool('run_select_query', { query: 'SELECT 1' })).rows, [[1]]);
    controller.abort();
    await exports;
    await rowtap.running(0);
  });

  test('SIGTERM lets calls finish, with heartbeats, and stops those that outlast the drain', async (t) => {
    const database = await useEngine(name);
    const rowtap = await startHttp(t, { source: database, args: ['--drain-timeout', '8', '--client-timeout', '2'] });
    const finishing = rowtap.select('SELECT 7 FROM pg_sleep(2.5)');
    const outlasting = rowtap.call('run_sql', {
      query: database.engine.conformance.slow('outlasts'),
      output_path: 'a.csv',
    });
    await rowtap.running(2);
    const exited = rowtap.kill();
    await waitFor('the server to leave service', () =>
      rowtap.fetch('/healthz').then(({ status }) => status === 503, Boolean),
    );
    assert.deepEqual((await finishing).json.result.structuredContent.rows, [[7]]);
    const { text, json, headers } = await outlasting;
    assert.deepEqual([text.startsWith(': keep-alive\n\n'), headers['x-accel-buffering']], [true, 'no']);
    assert.match(json.result.content[0].text, /shutting down/);
    assert.equal((await exited).code, 0);
    await waitFor('the query to stop', async () => !(await database.running()).join().includes('outlasts'), 10);
    assert.deepEqual(
      fs.readdirSync(rowtap.dir, { recursive: true }).filter((file) => file.includes('csv')),
      [],
    );
  });
}

test("two replicas serve behind the manual's nginx configuration", async (t) => {
  const [dir, shared, port] = [scratchDir(), scratchDir(), await freePort()];
  const names = Array.from({ length: 16 }, (_, n) => `caller${n}`);
  const base = `http://127.0.0.1:${port}`;
  const config = configFile({
    tokens: Object.fromEntries(names.map((name) => [name, name])),
    allow_dir: shared,
    public_url: base,
  });
  const replicas = await Promise.all([1, 2].map(() => startHttp(t, { args: ['--config', config] })));

  const [, example] = fs.readFileSync(path.join(root, 'docs/http.md'), 'utf8').match(/```nginx\n(.*?)```/s);
  const site = example
    .replace(/10\.0\.0\.(\d):8080/g, (_, n) => new URL(replicas[n - 1].base).host)
    .replace(/listen .*;/, `listen 127.0.0.1:${port};`)
    .replace(/ssl_cert.*;/g, '');
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`);
  const main = 'daemon off; master_process off; pid pid; events {}';
  fs.writeFileSync(path.join(dir, 'nginx.conf'), `${main} http { access_log off; ${temporary.join(' ')} ${site} }`);
  const ready = () => caller(base).fetch('/healthz');
  const nginx = await startDaemon('/usr/sbin/nginx', ['-p', dir, '-c', 'nginx.conf', '-g', 'error_log stderr;'], {
    dir,
    ready,
  });
  t.after(() => nginx.kill());

  const urls = [];
  for (const [index, token] of names.entries()) {
    const { call } = await connectOfficial(t, index % 2 ? 'modern' : 'legacy', { base, token });
    const { job } = (await call('run_sql', { query: series(index + 1), output_path: 'n.csv', background: true }))
      .structuredContent;
    urls.push(await waitFor('the job', async () => (await call('export_status', { job })).structuredContent.url));
  }
  for (const replica of replicas) assert.ok(await replica.metric('rowtap_tool_calls_total{outcome="ok"}'));

  await replicas[0].kill();
  for (const [index, token] of names.entries()) {
    assert.equal((await caller(base, token).select('SELECT 1')).status, 200);
    assert.ok((await caller(base, token).fetch(urls[index])).text.endsWith(`\n${index + 1}\r\n`));
  }
});
