// Start-up, idle memory and small calls on stdio, beside each other MCP server on an engine that it serves.
import assert from 'node:assert/strict';
import { csvOf, load } from '../exports/load.mjs';
import { harness, printHead, printRow, startServer } from '../harness.mjs';
import { PYTHON_KINDS } from './python_peers.mjs';
import { connect, KINDS, median, textOf } from './servers.mjs';

/** @param {import('./servers.mjs').Kind} kind @param {string} url */
async function measure({ line, select }, url) {
  const start = await median(7, async () => (await connect(line(url))).child.kill('SIGKILL'));
  const { child, call } = await connect(line(url));
  const idle = harness.usage(child.pid).resident;
  const [one, many] = ['SELECT 1', 'SELECT * FROM lineitem LIMIT 10000'].map(select);
  assert.match(textOf(await call(one)), /1/);
  assert.equal(textOf(await call(many)).match(/\d{4}(-\d\d-\d\d|, \d+, \d+\))/g)?.length, 30_000);
  const figures = [start, idle, await median(500, () => call(one)), await median(11, () => call(many))];
  child.kill('SIGKILL');
  return figures;
}

/** DuckDB's file is of a version that its peer can read. @param {string} name */
async function withLineitem(name) {
  if (name === 'duckdb') {
    const file = `${harness.scratchDir()}/bench.duckdb`;
    await harness.duckdb(`ATTACH '${file}' (STORAGE_VERSION 'v1.2.0');
      CREATE TABLE bench.lineitem AS FROM '${await csvOf('lineitem')}'; DETACH bench`);
    return { name, url: `duckdb://${file}` };
  }
  const server = await startServer(name);
  await load(server, 'lineitem');
  return server;
}

const { rowtap, ...peers } = { ...KINDS, ...PYTHON_KINDS };
printHead(['rowtap / peer', 'Start to tools/list, ms', 'Idle memory, MiB', 'SELECT 1, ms', '10,000 rows, ms']);
for (const [name, peer] of Object.entries(peers)) {
  const server = await withLineitem(peer.engine ?? 'sqlite');
  const [ours, theirs] = [await measure(rowtap, server.url), await measure(peer, server.url)];
  const cells = ours.map((value, at) => [value, theirs[at]].map((each) => Number(each.toPrecision(3))).join(' / '));
  printRow([`${name}, on ${server.name}`, ...cells]);
  await server.kill?.();
}
