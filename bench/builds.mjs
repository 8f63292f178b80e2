// Another build of rowtap, such as a release's, in turn with this one; and its start beside MCP Toolbox's.
import fs from 'node:fs';
import path from 'node:path';
import { connect, KINDS, median } from './calls/servers.mjs';
import { ENGINE_NAMES, load } from './exports/load.mjs';
import { rowtap } from './exports/runners.mjs';
import { harness, printHead, printRow } from './harness.mjs';

const ROUNDS = 5;
const programs = [path.resolve(process.argv[2]), harness.binary];
const folder = harness.scratchDir();

/** Prints the best round of each of two contenders. @type {<T>(job: string, pair: T[], time: (one: T) => Promise<number>) => Promise<void>} */
async function race(job, pair, time) {
  const best = [Infinity, Infinity];
  for (let round = 0; round < ROUNDS; round++)
    for (const [index, one] of pair.entries()) best[index] = Math.min(best[index], await time(one));
  printRow([job, ...best.map((value) => value.toPrecision(3)), `${(best[1] / best[0]).toFixed(2)}×`]);
}

/** @param {string} url */
async function raceCalls(url) {
  const lines = programs.map((program) => [program, ...KINDS.rowtap.line(url).slice(1)]);
  /** @param {string[]} line */
  const start = (line) => median(15, async () => (await connect(line)).child.kill('SIGKILL'));
  await race('Start to tools/list, against Toolbox, ms', [lines[0], KINDS.Toolbox.line(url)], start);
  await race('Start to tools/list, ms', lines, start);
  await race('SELECT 1, ms', lines, async (line) => {
    const { child, call } = await connect(line);
    return median(5000, () => call(KINDS.rowtap.select('SELECT 1'))).finally(() => child.kill());
  });
}

printHead(['Job', process.argv[2], 'This build', 'Gain']);
for (const engine of ENGINE_NAMES) {
  const server = await harness.startEngine(engine);
  await load(server, 'lineitem');
  if (engine === 'sqlite') await raceCalls(server.url);
  for (const output of ['csv', 'parquet'].map((format) => path.join(folder, `lineitem.${format}`)))
    await race(`${engine} to ${path.basename(output)}, s`, programs, async (program) => {
      fs.rmSync(output, { force: true });
      return (await rowtap({ url: server.url, sql: 'SELECT * FROM lineitem', output }, { bin: program })).seconds;
    });
  await server.kill?.();
}
