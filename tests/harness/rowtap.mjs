// Starts the binary under test. A crash, a sanitizer report or a GLib warning fails the test that started it.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import readline from 'node:readline';
import { root, scratchDir, track } from './system.mjs';
import { isWindows, nativeSignal, wineEnvironment, withLocalPath } from './wine.mjs';

export const binary = path.resolve(process.env.ROWTAP_BIN ?? path.join(root, 'build/rowtap'));
export const unguardedBinary = path.join(path.dirname(binary), `rowtap-unguarded${isWindows ? '.exe' : ''}`);
/** The build's sanitizers ("address,undefined", "thread"), or "". They make it slow and its memory large. */
export const sanitizer = process.env.ROWTAP_SANITIZE ?? '';

const REPORT = /(Address|Leak|Thread|UndefinedBehavior)Sanitizer|runtime error:|-(CRITICAL|WARNING) \*\*/;
const clientInfo = { name: 'rowtap-tests', version: '1' };

/** An empty home, PATH, and what the sanitizers need. */
export function bareEnvironment() {
  const inherited = Object.entries(process.env).filter(([name]) => /^(PATH|\w+SAN_OPTIONS)$/.test(name));
  const base = { HOME: scratchDir(), G_SLICE: 'always-malloc', UBSAN_OPTIONS: 'print_stacktrace=1' };
  // Without atexit_sleep_ms, each process waits a second before it ends.
  base.TSAN_OPTIONS = `atexit_sleep_ms=0 suppressions='${path.join(root, 'tests/harness/thread-sanitizer.supp')}'`;
  return { ...base, ...Object.fromEntries(inherited) };
}

/** The options are { source, args, env, cwd, bin, wrapper }. A source is a URL or { url?, args?, env? }. */
function commandLine({ source = {}, args = [], env, cwd = scratchDir(), bin = binary, wrapper = [] }) {
  const { url, args: sourceArgs = [], env: sourceEnv } = typeof source === 'string' ? { url: source } : source;
  const wine = bin.endsWith('.exe') ? ['wine'] : [];
  const [command, ...rest] = [...wrapper, ...wine, bin, ...(url ? ['--conn', url] : []), ...sourceArgs, ...args];
  const variables = { ...bareEnvironment(), ...sourceEnv, ...env };
  return { command, args: rest, cwd, env: { ...variables, ...(wine.length && wineEnvironment(variables)) } };
}

/** Watches a started process: { child, pid, dir, stderr, exited, kill(signal), close() }. */
function supervise(child, stderr, dir) {
  let sent;
  const rowtap = {
    child: track(child),
    pid: child.pid,
    dir,
    stderr: '',
    exited: once(child, 'close').then(([code, signal]) => ({ code, signal })),
    kill(signal = 'SIGTERM') {
      child.kill((sent = nativeSignal(signal)));
      return rowtap.exited;
    },
    /** Ends the input, as a host does, and checks that the process ends well. */
    async close() {
      child.stdin.end();
      const timer = setTimeout(() => child.kill('SIGABRT'), 60_000);
      const { code, signal } = await rowtap.exited.finally(() => clearTimeout(timer));
      assert.doesNotMatch(rowtap.stderr, REPORT, rowtap.stderr);
      const expected = signal ? signal === sent : code === 0 || sent;
      assert.ok(expected, `rowtap ended with ${signal ?? code}\n${rowtap.stderr}`);
    },
  };
  child.stdin.on('error', () => {});
  stderr.setEncoding('utf8').on('data', (text) => (rowtap.stderr += text));
  return rowtap;
}

const startedBy = new WeakMap();

/** A hook that fails skips the test's later ones, whose servers would then keep the test file from ending. */
function closeAfter(t, rowtap) {
  startedBy.set(t, [...(startedBy.get(t) ?? []), rowtap]);
  t.after(() =>
    rowtap.close().catch((error) => {
      for (const other of startedBy.get(t)) other.kill('SIGKILL');
      throw error;
    }),
  );
}

/** Starts the process and nothing more. `t` closes it when that test ends; with null, call close(). */
export function spawnRowtap(t, options = {}) {
  const { command, args, cwd, env } = commandLine(options);
  const child = spawn(command, args, { cwd, env });
  const rowtap = supervise(child, child.stderr, cwd);
  if (t) closeAfter(t, rowtap);
  return rowtap;
}

/** Runs the binary to its end, with `input` on stdin: { code, stdout, stderr, dir }. Any exit code will do. */
export async function runRowtap({ input, ...options }) {
  const rowtap = spawnRowtap(null, options);
  let stdout = '';
  rowtap.child.stdout.setEncoding('utf8').on('data', (text) => (stdout += text));
  rowtap.child.stdin.end(input);
  const { code, signal } = await rowtap.exited;
  assert.doesNotMatch(rowtap.stderr, REPORT, rowtap.stderr);
  assert.equal(signal, null, rowtap.stderr);
  return { code, stdout, stderr: rowtap.stderr, dir: rowtap.dir };
}

/** Adds the helpers that most tests need to something that has call(name, arguments, options). */
function withHelpers(rowtap) {
  let exports = 0;
  return Object.assign(rowtap, {
    /** A call that must succeed: its structured result, or else its text. */
    async tool(name, args, options) {
      const result = await rowtap.call(name, args, options);
      assert.ok(!result.isError, `${result.content[0]?.text}\nfrom ${JSON.stringify(args)?.slice(0, 500)}`);
      return result.structuredContent ?? result.content[0].text;
    },
    /** A call that must fail in the contract's form: its text. */
    async error(name, args, options) {
      let result = await rowtap.call(name, args, options);
      // Advice has a few seconds, which a busy machine can miss.
      for (let tries = 0; tries < 5 && /too slow to look through/.test(result.content[0]?.text); tries++)
        result = await rowtap.call(name, args, options);
      assert.equal(result.isError, true, `no error from ${JSON.stringify(args)?.slice(0, 500)}`);
      assert.equal(result.content.length, 1);
      assert.match(result.content[0].text, /^Error: \S/);
      return result.content[0].text;
    },
    /** Gives `max_rows`, as a program does that wants whole values and no default limit of tokens. */
    select: (query, args) => rowtap.tool('run_select_query', { query, max_rows: 1000, ...args }),
    /** Exports to a new file with that extension: the structured result, which has `path`. */
    export: (query, extension, args) =>
      rowtap.tool('run_sql', { query, output_path: `export-${++exports}.${extension}`, ...args }),
  });
}

async function officialClient(era, capabilities) {
  if (era === 'modern') {
    const { Client } = await import('@modelcontextprotocol/client');
    const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
    const client = new Client(clientInfo, { capabilities, versionNegotiation: { mode: { pin: '2026-07-28' } } });
    return { client, StdioClientTransport, callTool: (params, options) => client.callTool(params, options) };
  }
  const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
  const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js');
  const client = new Client(clientInfo, { capabilities });
  return { client, StdioClientTransport, callTool: (params, options) => client.callTool(params, undefined, options) };
}

/**
 * rowtap behind an official client, of `era` "legacy" (the default) or "modern". Adds `client`, `tools` and
 * call(name, arguments, { signal, onprogress }), with the helpers above.
 */
export async function startRowtap(t, { era = 'legacy', capabilities, ...options } = {}) {
  const { client, StdioClientTransport, callTool } = await officialClient(era, capabilities);
  const line = commandLine(options);
  const transport = new StdioClientTransport({ ...line, stderr: 'pipe' });
  const explain = (error, stderr) => Object.assign(error, { message: `${error.message}\n${stderr}` });
  await client.connect(transport).catch((error) => Promise.reject(explain(error, transport.stderr.read() ?? '')));
  // The transports do not tell how their process ended, so watch it directly.
  const rowtap = supervise(transport._process, transport.stderr, line.cwd);
  if (t) closeAfter(t, rowtap);
  rowtap.client = client;
  // Listing the tools makes the client check each result against its output schema.
  rowtap.tools = (await client.listTools()).tools;
  rowtap.call = (name, args, callOptions) =>
    callTool({ name, arguments: args }, { timeout: 300_000, ...callOptions }).then(withLocalPath, (error) =>
      Promise.reject(callOptions?.signal?.aborted ? error : explain(error, rowtap.stderr)),
    );
  return withHelpers(rowtap);
}

/**
 * rowtap as JSON-RPC lines, initialised unless `revision` is null. Adds send(message, text or bytes),
 * request(method, params) for the whole response, next() for each message that answers no request(), and
 * call() with the helpers above.
 */
export async function startRaw(t, { revision = '2025-11-25', ...options } = {}) {
  const rowtap = spawnRowtap(t, options);
  const pending = new Map();
  const inbox = [];
  const readers = [];
  let requests = 0;
  const ended = () => new Error(`rowtap ended without answering\n${rowtap.stderr}`);
  readline.createInterface({ input: rowtap.child.stdout }).on('line', (line) => {
    const message = JSON.parse(line);
    withLocalPath(message.result);
    const waiter = pending.get(message.id) ?? readers.shift();
    pending.delete(message.id);
    if (waiter) waiter.resolve(message);
    else inbox.push(message);
  });
  rowtap.exited.then(() => [...pending.values(), ...readers].forEach(({ reject }) => reject(ended())));
  const wait = (register) =>
    new Promise((resolve, reject) => (rowtap.child.stdout.closed ? reject(ended()) : register({ resolve, reject })));

  rowtap.send = (message) => {
    const verbatim = typeof message === 'string' || Buffer.isBuffer(message);
    rowtap.child.stdin.write(verbatim ? message : JSON.stringify({ jsonrpc: '2.0', ...message }));
    rowtap.child.stdin.write('\n');
  };
  rowtap.next = async () => inbox.shift() ?? wait((waiter) => readers.push(waiter));
  rowtap.request = (method, params, id = `request-${++requests}`) => {
    rowtap.send({ id, method, params });
    return wait((waiter) => pending.set(id, waiter));
  };
  rowtap.call = async (name, args) => {
    const { result, error } = await rowtap.request('tools/call', { name, arguments: args });
    assert.ifError(error);
    return result;
  };
  if (revision) {
    await rowtap.request('initialize', { protocolVersion: revision, capabilities: {}, clientInfo });
    rowtap.send({ method: 'notifications/initialized' });
  }
  return withHelpers(rowtap);
}
