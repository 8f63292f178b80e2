// Exports by rowtap, its peers and the drain-only floor in turn, with a check that the files hold the same rows.
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { harness, printHead, printRow, startServer } from '../harness.mjs';
import { ENGINE_NAMES, load } from './load.mjs';
import { floor, peersOf, rowtap, throughAdbc } from './runners.mjs';
import { SHAPES, TABLES } from './shapes.mjs';

const { duckdb, scratchDir, slowLink, viaPort } = harness;

/** @typedef {import('./runners.mjs').Figures & { bytes?: number, digest?: string }} Outcome */

const { values: options } = parseArgs({
  options: {
    engines: { type: 'string', default: [...ENGINE_NAMES, 'adbc'].join() },
    shapes: { type: 'string', default: Object.keys(SHAPES).join() },
    rounds: { type: 'string' },
    peers: { type: 'string', default: '' }, // a pattern for their names
  },
});
const folder = scratchDir();
await duckdb("SET GLOBAL TimeZone = 'UTC'");
/** @type {Set<string>} */
const remarks = new Set();
const FAR_BEHIND = 1.25;
const ROUNDS = 2; // whoever runs first pays for the page cache's fresh memory

/** @type {import('./runners.mjs').Runner} */
const oneReader = (job) => rowtap(job, { args: ['--max-readers=1'] });
/** @param {string} name */
const isPeer = (name) => !['rowtap', 'one reader', 'floor'].includes(name);
/** @param {Record<string, Outcome>} outcomes */
const fastestPeer = (outcomes) =>
  Object.entries(outcomes)
    .filter(([name]) => isPeer(name))
    .sort(([, a], [, b]) => a.seconds - b.seconds)[0];
/** Splitting would lose the order of a query's rows. @param {import('./shapes.mjs').Shape} shape */
const keyOf = (shape) => (shape.sql ? undefined : (shape.columns ?? TABLES[shape.table].columns)[0][0]);

/** The count of rows and a sum of their hashes. @param {string} file @param {import('./shapes.mjs').Column[]} columns */
async function digest(file, columns) {
  const values = columns.map(([name, type]) => `${name}::${type}`);
  const reader = file.endsWith('.csv')
    ? `read_csv('${file}', all_varchar = true, header = true, delim = ',', quote = '"', escape = '"')`
    : `'${file}'`;
  const query = `SELECT count(*) || ':' || sum(hash(${values})) FROM ${reader}`;
  return (await duckdb(query)).rows[0][0];
}

/**
 * The best of each runner's rounds. A peer that cannot do the job, or writes other rows, is left out with a remark. One
 * that is far behind another runs only once.
 * @param {string} label @param {string} url @param {import('./shapes.mjs').Shape} shape @param {string} format
 * @param {Record<string, import('./runners.mjs').Runner>} runners
 */
async function race(label, url, shape, format, runners) {
  /** @type {Record<string, Outcome>} */
  const best = {};
  const output = path.join(folder, `out.${format}`);
  for (let round = 0; round < Number(options.rounds ?? shape.rounds ?? ROUNDS); round++)
    for (const [name, runner] of Object.entries(runners)) {
      if (round && isPeer(name) && best[name].seconds > FAR_BEHIND * fastestPeer(best)[1].seconds) continue;
      try {
        const figures = await runner({
          url,
          sql: shape.sql ?? `SELECT * FROM ${shape.table}`,
          output,
          key: keyOf(shape),
        });
        if (figures.version) remarks.add(`${name} ${figures.version}`);
        if (!best[name] || figures.seconds < best[name].seconds) best[name] = { ...best[name], ...figures };
        if (round === 0 && name !== 'floor') {
          best[name].bytes = fs.statSync(output).size;
          if (!shape.alone) best[name].digest = await digest(output, shape.columns ?? TABLES[shape.table].columns);
          if (best[name].digest !== best.rowtap.digest) throw new Error("its rows DIFFER from rowtap's");
        }
      } catch (error) {
        if (!isPeer(name)) throw error;
        remarks.add(`${label}: ${name} failed: ${String(error).trim().split('\n').at(-1)?.slice(0, 120)}`);
        delete runners[name];
        delete best[name];
      }
      fs.rmSync(output, { force: true });
    }
  return best;
}

/** @param {Record<string, Outcome>} outcomes */
function cells(outcomes) {
  const [{ rowtap: ours, floor: drained }, [name, peer] = []] = [outcomes, fastestPeer(outcomes)];
  /** @type {(other?: Outcome) => string} */
  const against = (other) =>
    other ? `${other.seconds.toPrecision(3)} (${(other.seconds / ours.seconds).toFixed(2)}×)` : '';
  /** @type {(pick: (outcome: Outcome) => string | undefined) => string} */
  const both = (pick) => `${pick(ours)} / ${(peer && pick(peer)) ?? '-'}`;
  return [
    ours.seconds.toPrecision(3),
    `${name ?? ''} ${against(peer)}`,
    against(drained),
    against(outcomes['one reader']),
    ours.busy?.toFixed(1) ?? '',
    both(({ cpu }) => cpu?.toFixed(2)),
    both(({ peak }) => peak?.toFixed(0)),
    both(({ bytes = 0 }) => (bytes / 1e6).toFixed(1)),
  ];
}

printHead([
  'Export',
  'rowtap, s',
  'Fastest peer',
  'Floor',
  'One reader',
  'Cores busy',
  'CPU, s',
  'Peak MiB',
  'File MB',
]);
for (const engine of String(options.engines).split(',')) {
  const server = await startServer(engine === 'adbc' ? 'postgres' : engine);
  for (const name of String(options.shapes).split(',')) {
    const shape = SHAPES[name];
    if ((shape.engines && !shape.engines.includes(engine)) || (engine === 'adbc' && (shape.alone || shape.link)))
      continue;
    await load(server, shape.table);
    const link = shape.link && (await slowLink(server.port, shape.link));
    const url = link ? viaPort(server, link.port).url : server.url;
    /** @type {Outcome | undefined} */
    let drained;
    for (const format of shape.link ? ['parquet'] : ['csv', 'parquet']) {
      const label = `${engine} ${name} ${format}`;
      const peers = Object.entries(peersOf(engine, format, keyOf(shape), Boolean(link)));
      const others = Object.fromEntries(peers.filter(([peer]) => !shape.alone && peer.match(String(options.peers))));
      const ours = { rowtap, ...(shape.splits && engine !== 'clickhouse' && { 'one reader': oneReader }) };
      const runners = engine === 'adbc' ? throughAdbc() : { ...ours, ...(!drained && !link && { floor }), ...others };
      const outcomes = await race(label, url, shape, format, runners);
      outcomes.floor = drained ??= outcomes.floor;
      printRow([label, ...cells(outcomes)]);
      const times = Object.entries(outcomes).filter(([peer]) => isPeer(peer));
      remarks.add(`${label}: ${times.map(([peer, { seconds }]) => `${peer} ${seconds.toPrecision(3)}`).join(', ')}`);
    }
  }
  await server.kill?.();
}
console.log(`\n${[...remarks].sort().join('\n')}`);
