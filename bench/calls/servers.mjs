// The MCP servers under comparison, and the leanest client that will drive them.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { dbhubCommand, harness, toolboxProgram } from '../harness.mjs';

/**
 * @typedef {{ name: string, arguments: Record<string, unknown> }} Call
 * @typedef {{ engine?: string, line: (url: string, port?: number) => string[], select: (sql: string) => Call }} Kind
 */

export const TOKEN = 'a-token-for-the-benchmark';
export const HELLO = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'bench', version: '1' } };

/** These are compared on SQLite. With a port, the command line serves HTTP on loopback. @type {Record<string, Kind>} */
export const KINDS = {
  rowtap: {
    line: (url, port) => [harness.binary, '--conn', url, ...(port ? ['--http', `${port}`] : [])],
    select: (query) => ({ name: 'run_select_query', arguments: { query, max_rows: 10_000 } }),
  },
  Toolbox: {
    line: (url, port) => [
      ...['env', `SQLITE_DATABASE=${new URL(url).pathname}`],
      toolboxProgram,
      '--prebuilt=sqlite',
      '--disable-version-check',
      '--log-level=error',
      port ? `--port=${port}` : '--stdio',
    ],
    select: (sql) => ({ name: 'execute_sql', arguments: { sql } }),
  },
  DBHub: {
    line: (url, port) => [
      ...dbhubCommand(),
      `--dsn=${url}`,
      ...(port ? ['--transport=http', '--host=127.0.0.1', `--port=${port}`] : ['--transport=stdio']),
    ],
    select: (sql) => ({ name: 'execute_sql', arguments: { sql } }),
  },
};

const home = harness.scratchDir();

/** @param {string[]} line */
export function launch([command, ...args]) {
  const env = { PATH: process.env.PATH, HOME: home, ROWTAP_TOKEN: TOKEN };
  const child = spawn(command, args, { cwd: home, env, stdio: ['pipe', 'pipe', 'ignore'] });
  harness.track(child);
  return child;
}

/**
 * A server on stdio, once it has listed its tools. `call` resolves when the reply's last byte is in, with the
 * reply unparsed, so that the client's own work is not timed.
 * @param {string[]} line
 */
export async function connect(line) {
  const child = launch(line);
  /** @type {Buffer[]} */
  let parts = [];
  /** @type {(reply: Buffer[]) => void} */
  let deliver = () => {};
  child.stdout.on('data', (/** @type {Buffer} */ part) => {
    parts.push(part);
    if (part.at(-1) !== 10) return;
    deliver(parts);
    parts = [];
  });
  let id = 0;
  /** @type {(method: string, params: unknown) => Promise<Buffer[]>} */
  const request = (method, params) =>
    new Promise((resolve) => {
      deliver = resolve;
      child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params })}\n`);
    });
  await request('initialize', HELLO);
  child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  await request('tools/list', {});
  return { child, call: (/** @type {Call} */ call) => request('tools/call', call) };
}

/** The text of a reply that must be a success. @param {Buffer[]} parts @returns {string} */
export function textOf(parts) {
  const { result } = JSON.parse(String(Buffer.concat(parts)));
  assert.ok(result && !result.isError, String(parts[0]).slice(0, 300));
  return result.content.map((/** @type {{ text: string }} */ { text }) => text).join('\n');
}

/** The median milliseconds of `count` runs. @param {number} count @param {() => Promise<unknown>} action */
export async function median(count, action) {
  const times = [];
  while (times.length < count) {
    const start = performance.now();
    await action();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[count >> 1];
}
