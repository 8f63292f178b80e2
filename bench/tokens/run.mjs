// Token counting on one thread, beside Python's tiktoken, with a check that every count agrees.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { csvOf } from '../exports/load.mjs';
import { harness, printHead, printRow } from '../harness.mjs';
import { pythonWith } from '../packages.mjs';

const require = createRequire(import.meta.url);
const build = path.dirname(harness.binary);
const unpacked = fs.readdirSync(`${build}/token`).find((name) => /^gpt-tokenizer-[\d.]*\d$/.test(name));
const tiktoken = [
  ...['env', ...pythonWith('tiktoken')],
  `${harness.root}/bench/tokens/tiktoken_count.py`,
  `${build}/token/${unpacked}/package/data/o200k_base.tiktoken`,
  JSON.parse(fs.readFileSync(`${path.dirname(require.resolve('tiktoken'))}/encoders/o200k_base.json`, 'utf8')).pat_str,
];

/** @param {string} table */
const records = async (table) =>
  String(fs.readFileSync(await csvOf(table)).subarray(0, 2e7))
    .split('\n')
    .slice(0, -1)
    .map((line) => `${line}\r\n`);
/** Real text in many languages, from the TypeScript compiler's messages. @param {string[]} languages @returns {string[]} */
const messages = (...languages) =>
  languages.flatMap((name) => Object.values(require(`typescript/lib/${name}/diagnosticMessages.generated.json`)));
const licences = '/usr/share/common-licenses';

/** No corpus is repeated, which would flatter a cache. @type {Record<string, string[]>} */
const CORPORA = {
  'lineitem as CSV': await records('lineitem'),
  'floats and timestamps as CSV': await records('readings'),
  'English prose': fs
    .readdirSync(licences, { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .flatMap(({ name }) => harness.readText(`${licences}/${name}`).split('\n\n')),
  'European prose': messages('de', 'es', 'fr', 'it', 'pl', 'ru'),
  'Chinese, Japanese and Korean': messages('zh-cn', 'zh-tw', 'ja', 'ko'),
  '200,000 of one letter': ['a'.repeat(2e5)],
  '2,000,000 of one letter': ['a'.repeat(2e6)],
};

/** The best of the rounds. @param {string[]} line */
function time([command, ...args], rounds = 3) {
  const runs = Array.from({ length: rounds }, () =>
    spawnSync(command, args, { encoding: 'utf8', maxBuffer: Infinity, timeout: 60_000 }),
  );
  return {
    counts: runs[0].stdout,
    seconds: Math.min(...runs.map((run) => (run.status === 0 ? Number(run.stderr) : NaN))),
  };
}

printHead(['Text', 'MB', 'rowtap, MB/s', 'tiktoken, MB/s', 'Ratio']);
const file = path.join(harness.scratchDir(), 'records');
for (const [name, texts] of Object.entries(CORPORA)) {
  fs.writeFileSync(file, texts.map((text) => `${Buffer.byteLength(text)}\n${text}`).join(''));
  const megabytes = Buffer.byteLength(texts.join('')) / 1e6;
  const ours = time([`${build}/count_tokens`, file]);
  // tiktoken's time grows with the square of a run's length: the longer run would take it half an hour.
  const theirs = name.startsWith('2,000,000')
    ? undefined
    : time([...tiktoken, file], megabytes > 10 || texts.length === 1 ? 1 : 3);
  if (theirs?.seconds) assert.ok(ours.counts === theirs.counts, `${name}: the counts differ`);
  const rates = [ours, theirs].map((run) => (run?.seconds ? (megabytes / run.seconds).toPrecision(3) : ''));
  printRow([
    name,
    megabytes.toFixed(1),
    ...rates,
    theirs?.seconds ? `${(theirs.seconds / ours.seconds).toFixed(1)}×` : '',
  ]);
}
