// 200 clients on loopback, each with its own connection and session, asking SELECT 1 for a few seconds.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { load } from '../exports/load.mjs';
import { cpuSeconds, harness, printHead, printRow } from '../harness.mjs';
import { HELLO, KINDS, launch, median, TOKEN } from './servers.mjs';

const CLIENTS = 200;
const SECONDS = 4;
const FIRST_ID = 100_000_000; // so that all ids have the same width
const inbox = Buffer.alloc(65_536);

/** @typedef {import('./servers.mjs').Call} Call */

/** @param {string} reply */
function isWhole(reply) {
  const [bodyStart, length] = [reply.indexOf('\r\n\r\n') + 4, /content-length: (\d+)/i.exec(reply)?.[1]];
  return bodyStart > 3 && (length ? reply.length >= bodyStart + Number(length) : reply.endsWith('0\r\n\r\n'));
}

/** @param {string} reply @param {number} id */
const isSuccess = (reply, id) =>
  reply.startsWith('HTTP/1.1 200') &&
  reply.includes(`"id":${id}`) &&
  reply.includes('"content"') &&
  !reply.includes('"isError":true');

/** Bare sockets and callbacks, since the clients share the cores with the server. @param {number} port */
async function openClient(port) {
  let [reply, id] = ['', FIRST_ID];
  /** @type {(reply: string) => void} */
  let deliver = () => {};
  /** @param {number} length */
  function callback(length) {
    reply += inbox.toString('latin1', 0, length);
    if (isWhole(reply)) deliver(reply);
    return true;
  }
  const socket = net.connect({ port, host: '127.0.0.1', noDelay: true, onread: { buffer: inbox, callback } });
  await once(socket, 'connect');
  socket.on('error', () => {}).on('close', () => deliver('closed'));
  let head = `POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:${port}\r\nAuthorization: Bearer ${TOKEN}\r\n`;
  head += 'Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n';
  /** @param {object} message */
  function encode(message) {
    const body = JSON.stringify({ jsonrpc: '2.0', ...message });
    return Buffer.from(`${head}Content-Length: ${body.length}\r\n\r\n${body}`);
  }
  /** @param {Buffer} request @param {(reply: string) => void} onReply */
  function send(request, onReply) {
    reply = '';
    deliver = onReply;
    if (socket.closed) setImmediate(onReply, 'closed');
    else socket.write(request);
  }
  /** @type {(message: object) => Promise<string>} */
  const post = (message) => new Promise((resolve) => send(encode(message), resolve));
  const welcome = await post({ id: 0, method: 'initialize', params: HELLO });
  head += `MCP-Protocol-Version: ${HELLO.protocolVersion}\r\n${/mcp-session-id: .*\r\n/i.exec(welcome)?.[0] ?? ''}`;
  await post({ method: 'notifications/initialized' });

  /** Whether the call succeeded. @param {Call} params */
  const call = async (params) => isSuccess(await post({ id: ++id, method: 'tools/call', params }), id);
  /** @type {(params: Call, goesOn: (succeeded: boolean) => boolean) => Promise<void>} */
  const repeat = (params, goesOn) =>
    new Promise((resolve) => {
      const request = encode({ id: ++id, method: 'tools/call', params });
      const idStart = request.lastIndexOf(`${id}`);
      send(request, function onReply(text) {
        if (!goesOn(isSuccess(text, id))) return resolve();
        request.write(`${++id}`, idStart, 'latin1');
        send(request, onReply);
      });
    });
  return { socket, call, repeat };
}

/** @param {Awaited<ReturnType<typeof openClient>>[]} clients @param {Call} params @param {number | undefined} pid */
async function press(clients, params, pid) {
  const pids = [pid, process.pid];
  const [before, start] = [pids.map((each) => cpuSeconds(each)), performance.now()];
  let [calls, errors, isOver] = [0, 0, false];
  setTimeout(() => (isOver = true), SECONDS * 1000);
  /** @param {boolean} succeeded */
  function goesOn(succeeded) {
    if (succeeded) calls++;
    else errors++;
    return !isOver && errors < 1000;
  }
  await Promise.all(clients.map(({ repeat }) => repeat(params, goesOn)));
  const rate = (calls * 1000) / (performance.now() - start);
  const costs = pids.map((pid, index) => ((cpuSeconds(pid) - before[index]) * 1e6) / calls);
  return { rate, errors, costs, ...harness.usage(pid) };
}

const server = await harness.startEngine('sqlite');
await load(server, 'lineitem');
printHead([
  `${CLIENTS} HTTP clients`,
  'Calls a second',
  'Server CPU µs a call',
  'Client CPU µs a call',
  'Errors',
  'MiB after each third',
]);
let remark = '';
for (const [name, { line, select }] of Object.entries(KINDS)) {
  const port = await harness.freePort();
  const child = launch(line(server.url, port));
  child.stdout.resume();
  const clients = [await harness.waitFor(name, () => openClient(port))];
  while (clients.length < CLIENTS) clients.push(await openClient(port));
  const rounds = [];
  while (rounds.length < 3) rounds.push(await press(clients, select('SELECT 1'), child.pid));
  const errors = rounds.reduce((sum, round) => sum + round.errors, 0);
  const { rate, costs } = rounds.reduce((best, round) => (round.rate > best.rate ? round : best));
  const figures = [rate, ...costs, errors].map((figure) => figure.toFixed(0));
  printRow([name, ...figures, rounds.map(({ resident }) => resident.toFixed(0)).join(', ')]);

  if (name === 'rowtap') {
    const [small, large] = clients;
    const ask = async () => assert.ok(await small.call(select('SELECT 1')));
    const alone = await median(1000, ask);
    const times = [];
    let isDone = false;
    const exported = large.call({
      name: 'run_sql',
      arguments: { query: 'SELECT * FROM lineitem', output_path: 'a.csv' },
    });
    exported.finally(() => (isDone = true));
    while (!isDone) times.push(await median(1, ask));
    assert.ok(await exported);
    const [middle, slowest] = [times.sort((a, b) => a - b)[times.length >> 1], times[times.length - 1]];
    remark = `One client's SELECT 1 on rowtap: ${alone.toFixed(2)} ms alone; during an export of lineitem, ${middle.toFixed(2)} ms, and ${slowest.toFixed(0)} ms at worst.`;
  }
  for (const { socket } of clients) socket.destroy();
  child.kill('SIGKILL');
}
console.log(`\n${remark}`);
