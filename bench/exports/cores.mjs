// The share of an export's CPU time that more cores cannot divide.
import fs from 'node:fs';
import path from 'node:path';
import { harness, printHead, printRow, startServer } from '../harness.mjs';
import { ENGINE_NAMES, load } from './load.mjs';
import { run } from './runners.mjs';

const ROUNDS = 5;
const folder = harness.scratchDir();

printHead(['lineitem', 'CPU, s', 'Ordered commits and writing', 'Under locks', 'Ceiling']);
for (const engine of ENGINE_NAMES) {
  const server = await startServer(engine);
  await load(server, 'lineitem');
  for (const format of ['csv', 'parquet']) {
    const output = path.join(folder, `out.${format}`);
    const rounds = [];
    while (rounds.length < ROUNDS) {
      const program = path.join(path.dirname(harness.binary), 'serial');
      rounds.push((await run(program, [server.url, 'SELECT * FROM lineitem', output])).split(' ').map(Number));
      fs.rmSync(output);
    }
    const [all, commits, locks, awaited] = rounds.sort(([one], [other]) => one - other)[0];
    const shares = [commits, locks].map((seconds) => `${((100 * seconds) / all).toFixed(1)}%`);
    printRow([`${engine} ${format}`, all.toFixed(2), ...shares, `${(all / (commits + locks + awaited)).toFixed(1)}×`]);
  }
  await server.kill?.();
}
