// MCP over stdio: every revision as raw lines, and both official clients.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import {
  sanitizer,
  scratchDir,
  sleep,
  spawnRowtap,
  startRaw,
  startRowtap,
  usage,
  waitFor,
  isWindows,
  WINE_MIB,
} from '../harness/index.mjs';
import { clientInfo, ENDLESS, MODERN, modernMeta, series } from '../harness/serving.mjs';

const demo = { source: { args: ['--demo'] } };
const select = (query) => ({ name: 'run_select_query', arguments: { query, max_rows: 1000 } });
const line = (message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;
const hello = (protocolVersion, capabilities = {}) => ({ protocolVersion, capabilities, clientInfo });
const modernCall = (id, query) => ({ id, method: 'tools/call', params: { ...select(query), _meta: modernMeta } });
const cancel = (requestId) => ({ method: 'notifications/cancelled', params: { requestId } });
const auditOf = (file) => fs.readFileSync(file, 'utf8').split('\n').filter(Boolean).map(JSON.parse);

for (const revision of ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'])
  test(`revision ${revision} gets its own features and no later ones`, async (t) => {
    const rowtap = await startRaw(t, { ...demo, revision: null });
    const { result } = await rowtap.request('initialize', hello(revision));
    assert.equal(result.protocolVersion, revision);
    assert.equal(result.serverInfo.name, 'rowtap');
    assert.match(result.instructions, /run_sql/);
    assert.equal('completions' in result.capabilities, revision >= '2025-03-26');
    assert.deepEqual(await rowtap.request('ping', undefined, 0), { jsonrpc: '2.0', id: 0, result: {} });

    const listed = (await rowtap.request('tools/list')).result;
    assert.deepEqual(Object.keys(listed), ['tools']);
    const tool = listed.tools.find(({ name }) => name === 'run_select_query');
    assert.equal('annotations' in tool, revision >= '2025-03-26');
    assert.equal('outputSchema' in tool, revision >= '2025-06-18');

    const reply = await rowtap.call('run_select_query', { query: `SELECT 'a"é' || char(10) AS v` });
    const text = JSON.parse(reply.content[0].text);
    assert.deepEqual(text.rows, [['a"é\n']]);
    assert.deepEqual(reply.structuredContent, revision >= '2025-06-18' ? text : undefined);
    assert.equal(reply.resultType, undefined);

    const { resources } = (await rowtap.request('resources/list')).result;
    const uri = `${resources[0].uri}_missing`;
    const { error } = await rowtap.request('resources/read', { uri });
    assert.deepEqual([error.code, error.data], [-32002, { uri }]);
    assert.equal((await rowtap.request('server/discover')).error.code, -32601);

    rowtap.send('{"jsonrpc":');
    const unparsed = await rowtap.next();
    assert.deepEqual([unparsed.error.code, unparsed.id], [-32700, revision < '2025-11-25' ? null : undefined]);
    rowtap.send(`[${line({ id: 1, method: 'ping' }).trim()}]`);
    const batch = await rowtap.next();
    if (revision === '2025-03-26') assert.deepEqual(batch, [{ jsonrpc: '2.0', id: 1, result: {} }]);
    else assert.equal(batch.error.code, -32600);
  });

test('before initialize only ping is answered, and an unknown version gets the newest legacy one', async (t) => {
  const rowtap = await startRaw(t, { ...demo, revision: null });
  assert.deepEqual((await rowtap.request('ping')).result, {});
  assert.equal((await rowtap.request('tools/list')).error.code, -32602);
  assert.equal((await rowtap.request('initialize', {})).error.code, -32602);
  for (const version of ['1999-01-01', MODERN])
    assert.equal((await rowtap.request('initialize', hello(version))).result.protocolVersion, '2025-11-25');
});

test('the modern era needs no handshake, and is served beside a legacy one', async (t) => {
  const rowtap = await startRaw(t, { ...demo, revision: null });
  const request = (method, params, _meta = modernMeta) => rowtap.request(method, { ...params, _meta });
  assert.deepEqual((await request('server/discover')).result.supportedVersions, [MODERN]);
  const { uri } = (await request('resources/list')).result.resources[0];
  const lists = ['tools', 'resources', 'resources/templates', 'prompts'].map((kind) => `${kind}/list`);
  for (const method of ['server/discover', 'resources/read', ...lists]) {
    const { resultType, ttlMs, cacheScope, _meta } = (await request(method, { uri })).result;
    assert.deepEqual([resultType, ttlMs, cacheScope], ['complete', 0, 'private'], method);
    assert.equal(_meta['io.modelcontextprotocol/serverInfo'].name, 'rowtap');
  }
  for (const method of lists) assert.equal((await request(method, { cursor: '?' })).error.code, -32602, method);
  for (const method of ['initialize', 'ping', 'logging/setLevel', 'resources/subscribe'])
    assert.equal((await request(method)).error.code, -32601, method);
  assert.equal((await request('resources/read', { uri: `${uri}_missing` })).error.code, -32602);

  const version = 'io.modelcontextprotocol/protocolVersion';
  assert.equal((await request('tools/list', {}, { [version]: MODERN })).error.code, -32602);
  const { error } = await request('tools/list', {}, { ...modernMeta, [version]: '2025-11-25' });
  assert.deepEqual([error.code, error.data], [-32022, { supported: [MODERN], requested: '2025-11-25' }]);

  const listening = await request('subscriptions/listen', { notifications: { toolsListChanged: true } });
  const _meta = { 'io.modelcontextprotocol/subscriptionId': listening.id };
  assert.deepEqual((await rowtap.next()).params, { notifications: {}, _meta });
  assert.equal(listening.result._meta['io.modelcontextprotocol/subscriptionId'], listening.id);

  await rowtap.request('initialize', hello('2024-11-05'));
  const { result } = await request('tools/call', select('SELECT 1'));
  assert.deepEqual([result.resultType, result.structuredContent.rows], ['complete', [[1]]]);
  assert.deepEqual(Object.keys(await rowtap.call('list_databases')), ['content']);
});

test('malformed messages get the right error, with their id where it can be read', async (t) => {
  const rowtap = await startRaw(t, demo);
  const call = (params) => `{"jsonrpc":"2.0","method":"tools/call","params":${params},"id":7}`;
  const cases = [
    ['not json', -32700],
    ['{"jsonrpc":"2.0","id":7,"method":"ping"} {}', -32700],
    ['42', -32600],
    ['{"id":7,"method":"ping"}', -32600, 7],
    ['{"jsonrpc":"2.0","id":7}', -32600, 7],
    ['{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600],
    ['{"jsonrpc":"2.0","id":1.5,"method":"ping"}', -32600],
    ['{"jsonrpc":"2.0","id":"é","method":"nothing"}', -32601, 'é'],
    [String.raw`{"jsonrpc":"2.0","id":7,"method":"ping\u0000x"}`, -32600, 7],
    [call('[]'), -32602, 7],
    [call('{}'), -32602, 7],
    [call('{"name":"nothing"}'), -32602, 7],
    [call(`{"name":"${'é'.repeat(9000)}"}`), -32602, 7],
    [call('{"name":"list_databases","arguments":"x"}'), -32602, 7],
    [call('{"id":8,"n":18446744073709551616}'), -32602, 7],
    [call(String.raw`{"name":"\"id\":8,\ud800"}`), -32700, 7],
    [Buffer.from(call('{"name":"\xff"}'), 'latin1'), -32700, 7],
    [call('['.repeat(64) + ']'.repeat(64)), -32600, 7],
    [call('['.repeat(9000) + ']'.repeat(9000)), -32600, 7],
  ];
  for (const [text, code, id] of cases) {
    rowtap.send(text);
    const reply = await rowtap.next();
    assert.deepEqual([reply.error.code, reply.id], [code, id], String(text).slice(0, 80));
  }
  for (const silent of ['', ' \r', { method: 'nothing' }, { id: 9, result: {} }, cancel(9), cancel()])
    rowtap.send(silent);
  rowtap.send('\uFEFF{"jsonrpc":"2.0","id":"last","method":"ping"}\r');
  assert.equal((await rowtap.next()).id, 'last');
});

test('an overlong line is refused to its caller without being kept', async (t) => {
  const rowtap = await startRaw(t, demo);
  rowtap.send(`{"jsonrpc":"2.0","method":"ping","params":{"id":1,"pad":"${'x'.repeat(48 << 20)}"},"id":2}`);
  const { id, error } = await rowtap.next();
  assert.equal(id, 2);
  assert.match(error.message, /4 MiB/);
  if (!sanitizer) assert.ok(usage(rowtap.pid).peak < 32 + WINE_MIB);
  assert.deepEqual((await rowtap.request('ping', { pad: 'x'.repeat((4 << 20) - 100) })).result, {});
});

test('a batch is answered as one array, within the limit of a reply', async (t) => {
  const rowtap = await startRaw(t, { ...demo, revision: '2025-03-26' });
  const batch = (...messages) => rowtap.send(JSON.stringify(messages.map((m) => ({ jsonrpc: '2.0', ...m }))));
  const call = (id, query) => ({ id, method: 'tools/call', params: select(query) });
  batch(cancel(5), cancel(6));
  batch(call(1, 'SELECT 1'), call(2, ENDLESS), cancel(2), { id: 3, method: 'initialize' }, { id: 4 });
  const outcomes = (await rowtap.next()).map(({ id, error }) => `${id} ${error?.code ?? 'ok'}`);
  assert.deepEqual(outcomes.sort(), ['1 ok', '3 -32600', '4 -32600']);
  batch();
  assert.equal((await rowtap.next()).error.code, -32600);
  batch(...[1, 2, 3].map((id) => call(id, 'SELECT hex(zeroblob(1500000))')));
  const refused = (await rowtap.next()).filter(({ error }) => error);
  assert.equal(refused.length, 1);
  assert.match(refused[0].error.message, /8 MiB/);
});

test('calls run side by side, and a cancelled one stops and stays silent', async (t) => {
  const log = path.join(scratchDir(), 'audit.jsonl');
  const rowtap = await startRaw(t, { ...demo, args: ['--audit-log', log] });
  rowtap.send({ id: 1, method: 'tools/call', params: select(ENDLESS) });
  rowtap.send(cancel('1'));
  assert.deepEqual((await rowtap.request('ping')).result, {});
  assert.deepEqual((await rowtap.select('SELECT 2')).rows, [[2]]);
  assert.equal(auditOf(log).length, 1);
  rowtap.send(cancel(1));
  await waitFor('the call to stop', () => auditOf(log)[1].outcome === 'cancelled');
  await rowtap.select('SELECT 3');
  rowtap.send({ id: 2, method: 'ping' });
  assert.equal((await rowtap.next()).id, 2);
});

test('calls that pile up on one source hold up no other', async (t) => {
  const rowtap = await startRaw(t, { ...demo, args: ['--conn', 'stuck=sqlite://:memory:', '--max-connections', '1'] });
  for (let id = 0; id < 100; id++) rowtap.send({ id, method: 'tools/call', params: select(ENDLESS) });
  await rowtap.select('SELECT 1', { source: 'demo' }); // by now the first call holds the other's one connection
  for (let id = 100; id < 200; id++) rowtap.send({ id, method: 'resources/list' });
  assert.deepEqual((await rowtap.select('SELECT 1', { source: 'demo' })).rows, [[1]]);
  assert.match(await rowtap.error('export_status', { job: 'none' }), /no job/);
  assert.ok((await rowtap.request('tools/list')).result.tools.length);
  rowtap.send({ id: 'first', method: 'ping' });
  assert.equal((await rowtap.next()).id, 'first');
  await rowtap.kill();
});

test('the audit log has a line a call, and no bound value', async (t) => {
  const log = path.join(scratchDir(), 'audit.jsonl');
  const rowtap = await startRaw(t, { ...demo, args: ['--audit-log', log] });
  await rowtap.select('SELECT :key\nUNION ALL SELECT 2', { params: { key: 'hunter2' } });
  for (const query of ['DROP TABLE t', 'SELECT nope']) await rowtap.error('run_select_query', { query });
  const hasty = await startRaw(t, { ...demo, args: ['--audit-log', log, '--query-timeout', '0.3'] });
  await hasty.error('run_select_query', { query: ENDLESS });
  const [{ time, ms, ...first }, ...rest] = auditOf(log);
  const sql = 'SELECT :key\nUNION ALL SELECT 2';
  assert.deepEqual(first, { caller: null, tool: 'run_select_query', source: 'demo', sql, rows: 2, outcome: 'ok' });
  assert.ok(ms >= 0 && Math.abs(Date.parse(time) - Date.now()) < 60_000);
  assert.deepEqual(
    rest.map(({ outcome }) => outcome),
    ['refused', 'error', 'timeout'],
  );
  // Wine lends a user's permissions to the group too.
  assert.equal(fs.statSync(log).mode & (isWindows ? 0o707 : 0o777), 0o600);
});

test('the audit log tells how each background export ended, and of calls to unknown tools', async (t) => {
  const log = path.join(scratchDir(), 'audit.jsonl');
  const rowtap = await startRaw(t, { ...demo, args: ['--audit-log', log, '--background-after', '60'] });
  const start = async (query) =>
    (await rowtap.call('run_sql', { query, output_path: 'a.csv', background: true })).structuredContent.job;
  const [done, failed, stopped] = [await start(series(3)), await start('SELECT nope'), await start(ENDLESS)];
  for (const job of [done, failed]) await rowtap.call('export_status', { job, wait: 50 });
  await rowtap.call('run_sql', { query: 'SELECT 1', output_path: 'b.csv' });
  await rowtap.request('tools/call', { name: 'x'.repeat(9000) });
  await rowtap.kill();
  const story = (job) =>
    auditOf(log)
      .filter((entry) => entry.tool === 'run_sql' && entry.job === job)
      .map(({ outcome, rows, source, sql }) => `${outcome} ${rows} ${source} ${sql}`)
      .sort();
  assert.deepEqual(story(done), [`ok 3 demo ${series(3)}`, `started 0 demo ${series(3)}`]);
  assert.deepEqual(story(failed), ['error 0 demo SELECT nope', 'started 0 demo SELECT nope']);
  assert.deepEqual(story(stopped), [`cancelled 0 demo ${ENDLESS}`, `started 0 demo ${ENDLESS}`]);
  assert.deepEqual(story(undefined), ['ok 1 demo SELECT 1']);
  assert.equal(auditOf(log).find(({ tool }) => tool === 'x'.repeat(128)).outcome, 'refused');
});

test('long audit lines stay whole on standard error', async (t) => {
  const rowtap = await startRaw(t, { ...demo, args: ['--audit-log', '-'] });
  const queries = [...'abcdefgh'].map((letter) => `SELECT 1 --${letter.repeat(600_000)}`);
  rowtap.child.stderr.pause();
  const calls = Promise.all(queries.map((query) => rowtap.select(query)));
  await sleep(300);
  rowtap.child.stderr.resume();
  await calls;
  await waitFor('the lines', () => rowtap.stderr.split('\n').length > queries.length);
  const logged = rowtap.stderr.split('\n', queries.length).map((text) => JSON.parse(text).sql);
  assert.ok(logged.sort().every((sql, index) => sql === queries[index]));
});

test('time in the queue counts towards the query timeout', async (t) => {
  const rowtap = await startRaw(t, { ...demo, args: ['--max-connections', '1', '--query-timeout', '1'] });
  const calls = Array.from({ length: 600 }, () => rowtap.error('run_select_query', { query: ENDLESS }));
  /* Timed from the end of their wait, seventeen at a time, they would need 36 seconds. */
  const texts = await Promise.race([Promise.all(calls), once(AbortSignal.timeout(20_000), 'abort')]);
  assert.equal(texts.filter((text) => /--query-timeout/.test(text)).length, calls.length);
  /* Only the first runs, but for one that is read half a second after the one before it. */
  const ran = texts.filter((text) => /Narrow it/.test(text)).length;
  assert.ok(ran >= 1 && ran < 10, `${ran} of them ran`);
});

test('a request of very many values is refused before it is built in memory', async (t) => {
  const rowtap = await startRaw(t, demo);
  const { error } = await rowtap.request('ping', { pad: Array(1_300_000).fill({}) });
  assert.match(error.message, /values than the limit of 100000/);
  if (!sanitizer) assert.ok(usage(rowtap.pid).peak < 32 + WINE_MIB);
  assert.deepEqual((await rowtap.request('ping', { pad: Array(99_000).fill('[,{') })).result, {});
});

for (const era of ['legacy', 'modern'])
  test(`the official ${era} client follows progress, cancels, and uses resources and prompts`, async (t) => {
    const rowtap = await startRowtap(t, { ...demo, era });
    const reports = [];
    const controller = new AbortController();
    const onprogress = ({ progress }) => reports.push(progress) === 3 && controller.abort();
    const args = { query: series(1e15), output_path: 'endless.csv' };
    await assert.rejects(rowtap.call('run_sql', args, { signal: controller.signal, onprogress }));
    assert.ok(reports[0] > 0 && reports[0] < reports[1] && reports[1] < reports[2], String(reports));
    await waitFor('the export to go', () => fs.readdirSync(rowtap.dir).length === 0);

    const { resources } = await rowtap.client.listResources();
    assert.ok((await rowtap.client.readResource({ uri: resources[0].uri })).contents[0].text);
    const { prompts } = await rowtap.client.listPrompts();
    assert.equal((await rowtap.client.getPrompt({ name: prompts[0].name })).messages[0].role, 'user');
  });

test("a legacy client's roots are allowed folders, for as long as it offers them", async (t) => {
  const [first, second] = ['with space', 'other'].map((name) => fs.mkdtempSync(path.join(scratchDir(), name)));
  const rowtap = await startRaw(t, { ...demo, revision: null });
  const exportTo = (file) => rowtap.call('run_sql', { query: 'SELECT 1', output_path: file });
  const offer = (id, folder) =>
    rowtap.send({ id, result: { roots: [{ uri: 'https://localhost/' }, { uri: pathToFileURL(folder).href }] } });
  await rowtap.request('initialize', hello('2025-11-25', { roots: { listChanged: true } }));
  rowtap.send({ method: 'notifications/initialized' });
  const early = exportTo(path.join(first, 'a.csv'));
  const question = await rowtap.next();
  assert.equal(question.method, 'roots/list');
  offer(question.id, first);
  assert.equal((await early).structuredContent.path, path.join(first, 'a.csv'));

  rowtap.send({ method: 'notifications/roots/list_changed' });
  const { id } = await rowtap.next();
  assert.equal((await exportTo(path.join(first, 'unanswered.csv'))).isError, true);
  offer(id, second);
  assert.equal((await exportTo(path.join(second, 'b.csv'))).structuredContent.path, path.join(second, 'b.csv'));
  assert.deepEqual(fs.readdirSync(first), ['a.csv']);
});

test('requests piped in before the end of input are all answered', async (t) => {
  const rowtap = spawnRowtap(t, { source: 'sqlite://:memory:' });
  let stdout = '';
  rowtap.child.stdout.setEncoding('utf8').on('data', (text) => (stdout += text));
  // The first are more than the queue holds. The last have only a second, so they are few.
  const [first, count] = sanitizer ? [1, 20] : [1500, 1520];
  const lines = Array.from({ length: count }, (_, id) => line(modernCall(id, `SELECT ${id}`)));
  rowtap.child.stdin.write(lines.slice(0, first).join(''));
  await waitFor('the first replies', () => stdout.split('\n').length > first);
  rowtap.child.stdin.end(lines.slice(first).join('') + line(modernCall('endless', ENDLESS)).trim());
  const { code } = await rowtap.exited;
  const replies = new Map(
    stdout
      .trim()
      .split('\n')
      .map(JSON.parse)
      .map(({ id, result }) => [id, result]),
  );
  assert.equal(code, 0);
  for (let id = 0; id < count; id++) assert.deepEqual(replies.get(id)?.structuredContent.rows, [[id]]);
  assert.match(replies.get('endless').content[0].text, /input ended/);
});

for (const ending of ['the end of input', 'SIGINT', 'a closed output'])
  test(`${ending} ends a server whose client has stopped reading`, async (t) => {
    const rowtap = spawnRowtap(t, demo);
    const { stdin, stdout } = rowtap.child;
    for (let id = 0; id < 400; id++) stdin.write(line(modernCall(id, 'SELECT hex(zeroblob(100000))')));
    await waitFor('the first reply', () => stdout.readableLength);
    stdin.write(line({ id: 'ping', method: 'ping' }));
    await sleep(200);
    if (!sanitizer) assert.ok(usage(rowtap.pid).peak < 80 + WINE_MIB);
    if (ending === 'SIGINT') rowtap.kill(ending);
    else if (ending === 'a closed output') stdout.destroy();
    else stdin.end();
    await waitFor('rowtap to exit', () => rowtap.child.exitCode === 0);
    stdout.destroy();
  });
