// What the benchmarks share.
import fs from 'node:fs';
import path from 'node:path';

/** The tests' modules have no types, so they are loaded out of the type checker's sight. @param {string} file */
export const importTests = (file) => import(new URL(`../tests/${file}`, import.meta.url).href);
export const harness = await importTests('harness/index.mjs');

const peers = path.join(harness.root, 'bench/node_modules');

export const toolboxProgram = path.join(peers, `@toolbox-sdk/server-${process.platform}-${process.arch}/bin/toolbox`);

/** DBHub needs a newer Node.js than rowtap's tests do. */
export const dbhubCommand = () => [
  path.join(harness.condaEnv('nodejs=24.16.0'), 'bin/node'),
  path.join(peers, '@bytebase/dbhub/dist/index.js'),
];

/** A row of a Markdown table. @param {string[]} cells */
export const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);

/** @param {string[]} cells */
export function printHead(cells) {
  console.log();
  printRow(cells);
  printRow(cells.map((_, index) => (index ? '--:' : '---')));
}

/** User and system time of all of a process's threads, or of its ended children. @type {(pid?: number, of?: 'children') => number} */
export function cpuSeconds(pid, of) {
  const TICKS_A_SECOND = 100; // USER_HZ
  const fields = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').map(Number);
  const [user, system] = fields.slice(of ? 13 : 11);
  return (user + system) / TICKS_A_SECOND;
}

/** A server for the benchmarks: on loopback without TLS, for all alike. @param {string} engine */
export async function startServer(engine) {
  const server = await harness.startEngine(engine);
  return engine === 'postgres' ? { ...server, url: harness.changeUrl(server.url, {}, { sslmode: 'disable' }) } : server;
}
