// Flags, the environment and --config.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { root, runRowtap, scratchDir, startRaw } from '../harness/index.mjs';
import { configFile, series } from '../harness/serving.mjs';

const SECRET = 'hunter2';
const URL = `postgres://u:${SECRET}@127.0.0.1/db`;
const MEMORY = 'sqlite://:memory:';
const config = (content) => ['--config', configFile(content)];

async function sourceNames(t, options) {
  const { tools } = (await (await startRaw(t, options)).request('tools/list')).result;
  return tools.find(({ name }) => name === 'run_select_query').inputSchema.properties.source?.enum;
}

test('--version and --help answer, and the manual has every flag', async () => {
  assert.match((await runRowtap({ args: ['--version'] })).stdout, /^rowtap \d+\.\d+\.\d+\n$/);
  const { code, stdout } = await runRowtap({ args: ['--help-all'] });
  assert.equal(code, 0);
  const manual = ['configuration', 'http'].map((page) => fs.readFileSync(path.join(root, `docs/${page}.md`))).join();
  const flags = [...stdout.matchAll(/^ {2}(--[a-z-]+)/gm)].map(([, flag]) => flag);
  assert.ok(flags.includes('--conn') && flags.includes('--tls-cert'));
  assert.deepEqual(
    flags.filter((flag) => !flag.startsWith('--help') && !manual.includes(`\`${flag}`)),
    [],
  );
});

test('a bad setting stops the start by name, and no secret is shown', async () => {
  const cases = [
    [[`--con=${URL}`], /Unknown option --con\./],
    [[URL], /--conn/],
    [['--conn'], /--conn/],
    [['--conn', `a b=${URL}`], /name/],
    [['--conn', URL, '--conn', URL], /--conn NAME=URL/],
    [['--conn', `host=x password=a ${SECRET}`], /keyword=value/],
    [['--conn', 'shop=env:UNSET'], /variable .* "shop" is not set/],
    [config({ [URL]: 1 }), /"sources"/],
    [config({ audit_log: URL }), /"audit_log" must be a path/],
    [['--demo', ...config({ queries: { q: { description: 'd', sql: 'SELECT 1', source: URL } } })], /`source`/],
    [['--query-timeout', URL], /--query-timeout/],
    ...['0', '-1', 'nan', '1e3', '5s', ''].map((value) => [[`--query-timeout=${value}`], /--query-timeout/]),
    ...['0', '1.5', '1,000', '99999999999'].map((value) => [['--max-connections', value], /--max-connections/]),
    ...['0', '10 parsecs', '9999999999TB'].map((value) => [['--max-export-size', value], /--max-export-size/]),
    [['--csv-token-threshold', '-1'], /--csv-token-threshold/],
    [['--allow-dir='], /--allow-dir/],
    [['--hide', 'postgres://ann:s3cret@db/shop'], /--hide must be a rule, not a connection URL\.\n$/],
    [['--audit-log', 'missing/log'], /--audit-log/],
    [['--no-auth'], /--no-auth needs --http/],
    [['--config', 'missing.json'], /--config.*No such file/],
    [['--config', '.'], /--config.*directory/],
    [config(''), /one JSON object/],
    [config('[]'), /one JSON object/],
    [config(`{\n"sources": {"a": ${SECRET}}}`), /Line 2/],
    [config('{"query_timeout": 1,}'), /trailing commas/],
    [config('{"query_timeout": 1, "query_timeout": 2}'), /duplicate/],
    [config('{"query_timeout": 1, "query-timeout": 2}'), /twice/],
    [config(Buffer.from('{"audit_log": "é"}', 'latin1')), /not valid UTF-8/],
    [config(Buffer.from('{}', 'utf16le')), /UTF-16/],
    [config(' '.repeat(5 << 20)), /4 MiB/],
    [config(`{"queries": ${'['.repeat(70)}${']'.repeat(70)}}`), /64/],
    [config({ audit_log: 'a\0' }), /\\u0000 is not allowed\./],
    [config({ query_timout: 5 }), /"query_timout"/],
    [config({ max_connections: [1] }), /"max_connections"/],
    [config({ saved_queries_only: 'maybe' }), /"saved_queries_only"/],
    [config({ allow_dir: [] }), /"allow_dir"/],
    [config({ sources: [URL] }), /"sources"/],
    ...[{}, { url: 1 }, { uri: URL }, { url: URL, password: SECRET }].map((a) => [config({ sources: { a } }), /"url"/]),
    [config({ sources: { [URL]: 'a' } }), /name/],
    [config({ sources: { a: `${URL}\${UNSET}` } }), /\$\{UNSET\}/],
    [config({ sources: { a: `postgres://u:\${${SECRET}@h` } }), /\$\$\{/],
    [config({ tokens: { ann: { token: SECRET, source: ['default'] } } }), /"ann"/],
    [config({ tokens: { ann: { token: SECRET, sources: ['nope'] } } }), /"nope"/],
    [config({ tokens: { '../ann': SECRET } }), /"tokens"/],
  ];
  for (const [args, message] of cases) {
    const { code, stdout, stderr } = await runRowtap({ args });
    assert.match(stderr, message, args.join(' '));
    assert.ok(code && !stdout && !stderr.includes(SECRET), stderr);
  }
});

test("the flags' sources come first, and ROWTAP_CONN counts only alone", async (t) => {
  const env = { ROWTAP_CONN: 'nonsense' };
  const args = [...config({ sources: { z: MEMORY, y: MEMORY } }), '--demo', '--conn', `a=${MEMORY}`, '--conn', MEMORY];
  assert.deepEqual(await sourceNames(t, { args, env }), ['a', 'default', 'demo', 'z', 'y', 'files']);
  assert.equal(await sourceNames(t, { args: ['--conn', `${URL}?application_name=a`, '--no-files'], env }), undefined);
  assert.equal((await runRowtap({ env })).code, 2);
});

test('a source in the file is a URL, or an object that has one', async () => {
  const sources = { a: 'demo://', b: { url: 'demo://' }, c: { url: '${DEMO}' }, d: { url: 'env:DEMO' } };
  for (const name of Object.keys(sources)) {
    const args = ['query', ...config({ sources }), '-s', name, 'SELECT count(*) AS n FROM products'];
    assert.equal((await runRowtap({ args, env: { DEMO: 'demo://' } })).stdout, 'n\r\n36\r\n');
  }
});

test('a flag overrides the file, whose paths start at its own folder', async (t) => {
  const file = configFile({
    'allow-dir': ['${OUT}'],
    csv_token_threshold: '${N}',
    max_export_size: '1 kB',
    audit_log: '$${log}',
  });
  const [folder, home] = [path.dirname(file), scratchDir()];
  const options = { env: { OUT: 'out', N: '1', HOME: home } };
  for (const parent of [folder, home]) fs.mkdirSync(path.join(parent, 'out'));

  const fromFile = await startRaw(t, { ...options, args: ['--demo', '--config', file] });
  const result = await fromFile.export('SELECT 1', 'csv');
  assert.equal(path.dirname(result.path), path.join(folder, 'out'));
  assert.match(result.message, /Too many tokens/);
  assert.match(await fromFile.error('run_sql', { query: series(1000), output_path: 'a.csv' }), /--max-export-size/);
  assert.ok(fs.existsSync(path.join(folder, '${log}')));

  const flags = ['--allow-dir', '~/out', '--max-export-size', '1M'];
  const fromFlags = await startRaw(t, { ...options, args: ['--demo', ...flags, '--config', file] });
  assert.equal(path.dirname((await fromFlags.export(series(1000), 'csv')).path), path.join(home, 'out'));
  await fromFlags.error('run_sql', { query: 'SELECT 1', output_path: path.join(folder, 'out/b.csv') });
});

test('a config file reads the same however it was saved', async (t) => {
  const text = JSON.stringify({ sources: { a: MEMORY, b: MEMORY }, audit_log: '감사.log' }, null, '\t');
  const windows = `\uFEFF${text.replaceAll('\n', '\r\n')}\r\n`;
  const utf16 = () => Buffer.from(windows, 'utf16le');
  for (const content of [text, windows, utf16(), utf16().swap16()]) {
    const file = configFile(content);
    assert.deepEqual(await sourceNames(t, { args: ['--config', file] }), ['a', 'b', 'files']);
    assert.ok(fs.existsSync(path.join(path.dirname(file), '감사.log')));
  }
});
