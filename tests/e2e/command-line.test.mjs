// The commands for people.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import * as markdown from 'prettier/plugins/markdown';
import * as harness from '../harness/index.mjs';
import { configFile } from '../harness/serving.mjs';

const { binary, changeUrl, readText, root, runRowtap, scratchDir, spawnRowtap, startRowtap, useEngine } = harness;
const ENDLESS = 'WITH RECURSIVE g(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM g) SELECT n FROM g';
const demo = (command, ...args) => runRowtap({ args: [command, '--demo', ...args] });
/** Runs a shell command in which $R is rowtap. */
const inShell = (command) => spawnSync('sh', ['-c', command], { env: { ...harness.bareEnvironment(), R: binary } });

/** How to run a shell command, in which $R is rowtap, on a terminal of 40 columns. */
const terminal = (command, env = { NO_COLOR: '1' }) => [
  'script',
  ['-qec', `stty cols 40 -echo; ${command}`, '/dev/null'],
  { env: { ...harness.bareEnvironment(), TERM: 'xterm', R: binary, ...env }, cwd: scratchDir(), encoding: 'utf8' },
];
const onTerminal = (...args) => spawnSync(...terminal(...args)).stdout.replaceAll('\r\n', '\n');

/** What the terminal shows if Ctrl-C is typed once it has shown `sign`. The shell itself goes on. */
async function interruptedAt(sign, command) {
  const child = harness.track(spawn(...terminal(`trap : INT; ${command}`)));
  const closed = once(child, 'close');
  let shown = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (shown += text));
  await harness.waitFor(sign, () => sign.test(shown)).finally(() => child.stdin.write('\x03'));
  await closed;
  return shown.replaceAll('\r\n', '\n');
}

test('query prints CSV into a pipe, or the format asked for', async () => {
  const sql = "SELECT :n AS n, 'a,b' AS t, NULL AS z";
  const printed = async (...args) => (await demo('query', sql, '--params', '{"n": 7}', ...args)).stdout;
  assert.equal(await printed(), 'n,t,z\r\n7,"a,b",\r\n');
  assert.equal(await printed('--format', 'jsonl'), '{"n":7,"t":"a,b","z":null}\n');
  const piped = inShell(`echo '-- why\nSELECT 1 AS a;' | "$R" query --demo -f -`);
  assert.equal(piped.status, 0, String(piped.stderr));
  assert.equal(String(piped.stdout), 'a\r\n1\r\n');
  assert.equal(
    (await runRowtap({ args: ['query', '--demo', '-f', '-'], input: 'SELECT 1 AS a' })).stdout,
    'a\r\n1\r\n',
  );
  assert.equal((await demo('query', '--', '-- why\nSELECT 1 AS a')).stdout, 'a\r\n1\r\n');
});

test('query prints an aligned table on a terminal', () => {
  const sql = `SELECT 5 AS n, '한글' AS text, NULL AS z UNION ALL SELECT 1200, 'e' || char(769, 27), '${'x'.repeat(50)}'`;
  const lines = [
    '   n  text     z',
    `────  ───────  ${'─'.repeat(25)}`,
    '   5  한글     NULL',
    `1200  e\u0301\\u001b  ${'x'.repeat(24)}…`,
    '(2 rows; … marks a cut value, which --format csv shows whole)\n',
  ];
  assert.equal(onTerminal(`$R query --demo "${sql}"`), lines.join('\n'));
  assert.ok(onTerminal('$R query --demo "SELECT 1 AS a"', {}).startsWith('\x1b[1ma\x1b[0m\n'));
  assert.match(onTerminal(`$R query --demo "${ENDLESS}" --max-rows 2`), /^n\n─\n1\n2\n\(the first 2 rows; /);
});

test('a row that is too wide for the terminal gets a line for each column', () => {
  const sql = `SELECT 1234567890123 AS n, '${'한글 '.repeat(9)}끝' AS words, NULL AS missing, 0.5 AS ratio`;
  const lines = [
    `── 1 ${'─'.repeat(35)}`,
    'n        1234567890123',
    'words    한글 한글 한글 한글 한글 한글',
    '         한글 한글 한글 끝',
    'missing  NULL',
    'ratio    0.5',
    '(1 row)\n',
  ];
  assert.equal(onTerminal(`$R query --demo "${sql}"`), lines.join('\n'));
  const profile = onTerminal('$R profile --demo products');
  assert.match(profile, /^name +price\ntype +REAL$/m);
  assert.ok(profile.split('\n').every((line) => line.length <= 40));
});

test('Markdown shows every row, and any text as it is', async () => {
  const texts = ['a|b', '\\|', '*a* _b_ a_b `c`', '[a](b) ![c](d)', '<b>&amp;', '~~a~~ $b$', ' a ', 'x'.repeat(2000)];
  const params = JSON.stringify(Object.fromEntries(texts.map((text, i) => [`p${i}`, text])));
  const sql = `SELECT ${texts.map((_, i) => `:p${i}`)}, 'a' || char(10) || 'b', NULL, 1 FROM orders`;
  const { stdout } = await demo('query', sql, '--params', params, '--format', 'markdown');
  const [table, ...others] = (await markdown.parsers.markdown.parse(stdout, {})).children;
  const cells = table.children[1].children.map(({ children }) =>
    children.map(({ type, value }) => (type === 'text' ? value : `(${type})`)).join(''),
  );
  assert.deepEqual(cells, [...texts, 'a(html)b', '(emphasis)', '1']);
  assert.deepEqual([table.children.length, table.align.at(-1), others], [2001, 'right', []]);
});

for (const [args, expected] of [
  [['schema'], /^customers\(id INTEGER PK[^]*^products\(/m],
  [['schema', 'product', 'category', '--format=markdown'], /^```\n[^]*products\([^]*\n```\n$/],
  [
    ['describe', 'orders', '-d', 'main'],
    /^name +type .*\n[─ ]+\nid +INTEGER +primary_key\ncustomer_id +INTEGER +customers\.id\n/,
  ],
  [['describe', 'orders', '--format=markdown'], /^\| name \| type \|.*\n\|---\|.*\n\| id \| INTEGER \|/],
  [['profile', 'orders', '-c', 'status', '--max-reply-tokens=9'], /^status +TEXT +0 .*cancelled \(87\)/m],
  [['profile', 'orders', '-c', 'id', '--where', "status = 'cancelled'"], /^id +INTEGER +0 +87 /m],
  [['find', 'kettle,', 'SMALL', '-t', 'products'], /products.*name.*Kettle, small/],
])
  test(`rowtap ${args.join(' ')}`, async () => {
    const { code, stdout, stderr } = await demo(...args);
    assert.equal(code, 0, stderr);
    assert.match(stdout, expected);
  });

test('schema shows a person more than a model would get', async () => {
  const file = path.join(scratchDir(), 'a.db');
  const tables = Array.from({ length: 600 }, (_, i) => `CREATE TABLE sales_${i} (id int, amount_${i} real);`);
  execFileSync('sqlite3', [file], { input: `BEGIN; ${tables.join('')} COMMIT;` });
  const { stdout } = await runRowtap({ args: ['schema', '--conn', `sqlite://${file}`] });
  assert.equal(stdout.match(/^sales_\d+\(id/gm).length, 600);
});

test('query ends quietly when its reader leaves', () => {
  const { stdout, stderr } = inShell(`"$R" query --demo "${ENDLESS}" | head -n 2`);
  assert.deepEqual([String(stdout), String(stderr)], ['n\r\n1\r\n', '']);
});

test("export takes a person's own paths, and never becomes a job", async () => {
  const dir = scratchDir();
  fs.writeFileSync(`${dir}/q.sql`, `${ENDLESS} LIMIT 50000;`);
  const { code, stderr } = await demo(
    'export',
    '-f',
    `${dir}/q.sql`,
    '-o',
    `${dir}/a/b.pq`,
    '--background-after=0.001',
  );
  assert.equal(code, 0, stderr);
  assert.match(stderr, /^50000 rows, .*\/a\/b\.pq\n$/);
  assert.equal((await harness.readParquet(`${dir}/a/b.pq`)).rows.length, 50000);
});

test('a flag whose value is not UTF-8 is refused', () => {
  for (const command of ["export 'SELECT 1' -o a.parquet --compression", 'profile products -c', "plot 'SELECT 1' -x"])
    assert.match(onTerminal(`$R ${command} "$(printf '\\377')" --demo; echo $?`), /is not UTF-8\.\n2\n$/, command);
});

test('export shows progress on a terminal', async () => {
  const shown = await interruptedAt(/rows,/, `$R export --demo "${ENDLESS}" -o x.csv; ls`);
  assert.match(shown.replaceAll('\r\x1b[K', '|'), /^(\|\d+ rows, [^|]+ s)+\|rowtap: Interrupted\.\n$/);
});

test('Ctrl-C stops the query on the server and keeps the earlier file', async () => {
  const server = await useEngine('postgres');
  const file = path.join(scratchDir(), 'kept.csv');
  fs.writeFileSync(file, 'earlier');
  const rowtap = spawnRowtap(null, { args: ['export', '--conn', server.url, 'SELECT pg_sleep(99)', '-o', file] });
  const isRunning = async () => (await server.running()).some((sql) => sql.includes('pg_sleep(99)'));
  await harness.waitFor('the query to start', isRunning);
  assert.equal((await rowtap.kill('SIGINT')).signal, 'SIGINT');
  await harness.waitFor('the query to stop', async () => !(await isRunning()));
  assert.deepEqual([readText(file), fs.readdirSync(path.dirname(file))], ['earlier', ['kept.csv']]);
});

for (const [args, code, message] of [
  [['query', '--demo', 'SELECT * FROM prodcts'], 1, /no such table[^]*products/],
  [['query', '--demo', 'DELETE FROM products'], 1, /DELETE/],
  [['query', '--demo'], 2, /Give the SQL/],
  [['query', '--demo', 'SELECT', '1'], 2, /in quotes/],
  [['query', '--demo', 'SELECT 1', '--source', 'other'], 2, /other/],
  [['query', '--demo', 'SELECT 1', '--params', '[1]'], 2, /--params/],
  [['query', '--demo', 'SELECT 1', '--max-rows', '1'], 2, /--format table/],
  [['export', '--demo', 'SELECT 1', '-o', 'x.xlsx', '--compression', 'zstd'], 2, /compression of its own/],
  [
    ['export', '--demo', 'SELECT hex(randomblob(4000)) FROM orders', '-o', 'x.xlsx', '--max-export-size=1M'],
    1,
    /limit/,
  ],
  [['export', '--demo', 'SELECT 1'], 2, /-o FILE/],
  [['export', '--demo', 'SELECT 1', '-o', 'x.txt'], 1, /extension/],
  [['describe', '--demo'], 2, /Name the table/],
  [['describe', '--demo', 'ordrs'], 1, /Did you mean orders/],
  [['schema', '--demo', '-s', 'other'], 2, /other/],
  [['--demo', 'query'], 2, /comes before the flags/],
  [['config', 'emacs'], 2, /claude-code, claude-desktop/],
])
  test(`rowtap ${args.join(' ')} exits with ${code}`, async () => {
    const result = await runRowtap({ args });
    assert.deepEqual([result.code, result.stdout], [code, '']);
    assert.match(result.stderr, message);
  });

test('a signal ends a command that is stuck on a pipe', async () => {
  const rowtap = spawnRowtap(null, { args: ['query', '--demo', ENDLESS] });
  await once(rowtap.child.stdout, 'readable');
  await harness.sleep(300);
  rowtap.child.kill('SIGTERM');
  assert.deepEqual(await once(rowtap.child, 'exit'), [null, 'SIGTERM']);
});

test("an error does not mark the password among the caller's own words", async () => {
  const { url } = await useEngine('postgres');
  const word = new URL(url).password;
  const { stderr } = await runRowtap({ args: ['query', '--conn', url, `SELECT * FROM "my ${word}"`] });
  assert.ok(stderr.includes(`"my ${word}" does not exist`), stderr);
});

test('check says what is wrong with each source, and how to mend it', async () => {
  const server = await useEngine('postgres');
  await server.admin([
    'CREATE TABLE t (a int)',
    "CREATE USER rowtap_check PASSWORD 'reads'",
    'GRANT SELECT ON t TO rowtap_check',
  ]);
  const sources = {
    admin: [server.url, /ok +Connected[^]*warning The login is a superuser/],
    reader: [changeUrl(server.url, { username: 'rowtap_check', password: 'reads' }), /Tables in "public": 1\.\n$/],
    password: [changeUrl(server.url, { password: 'wr0ng' }), /failed[^]*user name and the password/],
    port: [changeUrl(server.url, { port: await harness.freePort() }), /failed[^]*host and the port/],
    tls: [server.engine.secure(server, harness.certificates().wrongCa).url, /failed[^]*authority/],
    file: [`sqlite://${root}/LICENSE`, /failed[^]*database file/],
  };
  const args = Object.entries(sources).flatMap(([name, [url]]) => ['--conn', `${name}=${url}`]);
  const { code, stdout, stderr } = await runRowtap({ args: ['check', ...args] });
  await server.admin(['DROP TABLE t', 'DROP USER rowtap_check']);
  assert.deepEqual([code, stderr], [1, 'rowtap: 4 of 6 sources failed.\n']);
  assert.doesNotMatch(stdout, /wr0ng/);
  const reports = stdout.split(/^(?=\S)/m);
  Object.values(sources).forEach(([, expected], index) => assert.match(reports[index], expected));
});

const inFile = (key) => (text) => JSON.parse(text)[key].rowtap;
const REGISTRATIONS = {
  'claude-code': (text) => JSON.parse(execFileSync('sh', ['-c', `claude() { printf %s "$4"; }; ${text}`])),
  'claude-desktop': inFile('mcpServers'),
  cursor: inFile('mcpServers'),
  vscode: inFile('servers'),
  'gemini-cli': inFile('mcpServers'),
  codex(text) {
    const [server, env] = text.split(/^\[mcp_servers\.rowtap(?:\.env)?\]\n/m).slice(1);
    const table = (lines) =>
      JSON.parse(
        `{${lines
          .trim()
          .replace(/^(\w+) =/gm, '"$1":')
          .split('\n')}}`,
      );
    return { ...table(server), env: table(env) };
  },
};

for (const [host, parse] of Object.entries(REGISTRATIONS))
  test(`config ${host} prints a registration that works from another folder`, async (t) => {
    const [home, cwd] = [scratchDir(), path.join(scratchDir(), `it's "100%" $HOME 한`)];
    fs.mkdirSync(cwd);
    execFileSync('sqlite3', [`${cwd}/a.db`, 'CREATE TABLE t AS SELECT 7 AS a']);
    const printed = await runRowtap({ args: ['config', host, '--conn', 'sqlite://a.db'], cwd, env: { HOME: home } });
    const { command, args, env } = parse(printed.stdout);
    assert.equal(command, binary);
    const rowtap = await startRowtap(t, { bin: command, args, env, cwd: '/' });
    const exported = await rowtap.export('SELECT a FROM t', 'csv');
    assert.deepEqual([path.dirname(exported.path), readText(exported.path)], [`${home}/rowtap-exports`, 'a\r\n7\r\n']);
  });

/** What each host takes for a variable. Here all are unset, and vanish. */
const EXPANDED = {
  'gemini-cli': /\$\w+|\${.*?}|%\w+%/g,
  'claude-code': /\${.*?}/g,
  cursor: /\${.*?}/g,
  vscode: /\${.*?}/g,
};

for (const [host, parse] of Object.entries(REGISTRATIONS))
  test(`config ${host} keeps passwords out of args, and safe from the host's variables`, async (t) => {
    const { url, admin } = await useEngine('postgres');
    const user = `rowtap_${host.replace('-', '_')}`;
    const password = 'pa$word${HOME}\\$x$$';
    await admin([`CREATE USER ${user} PASSWORD '${password}'`]);
    t.after(() => admin([`DROP USER ${user}`]));
    const place = url.split('@')[1];
    const urls = [`postgres://${user}:${password}@${place}`, `postgres://${place}?user=${user}&password=${password}`];
    const folder = path.join(scratchDir(), '${a}$b');
    const expand = (text) => text.replace(EXPANDED[host] ?? /^/, '');

    for (const sources of [[urls[0]], [`a=${urls[0].replace('$', '%24')}`, `b=${urls[1]}`]]) {
      const flags = [...sources.flatMap((source) => ['--conn', source]), '--allow-dir', folder];
      const { args, env } = parse((await runRowtap({ args: ['config', host, ...flags] })).stdout);
      assert.doesNotMatch(args.join(' '), /word/);
      const expanded = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, expand(value)]));
      const rowtap = await startRowtap(t, { args: args.map(expand), env: expanded });
      for (const source of sources.length > 1 ? ['a', 'b'] : [undefined]) {
        const exported = await rowtap.export('SELECT current_user AS u', 'csv', { source });
        assert.deepEqual([path.dirname(exported.path), readText(exported.path)], [folder, `u\r\n${user}\r\n`]);
      }
    }
  });

for (const [cache, mark] of [
  ['_npx', 'package.json'],
  ['uv', 'CACHEDIR.TAG'],
])
  test(`config prints a command that outlives a cleaned ${cache} folder`, async () => {
    const [home, folder] = [scratchDir(), path.join(scratchDir(), cache)];
    const bin = path.join(folder, 'a1/bin', path.basename(binary));
    fs.cpSync(binary, bin);
    fs.writeFileSync(path.join(folder, mark), '');
    const config = (HOME) => runRowtap({ bin, args: ['config', 'cursor', '--demo'], env: { HOME } });
    const refused = await config(path.join(folder, mark));
    assert.deepEqual([refused.code, refused.stdout], [1, '']);
    assert.match(refused.stderr, /cannot be copied/);

    const { command } = inFile('mcpServers')((await config(home)).stdout);
    assert.ok(command.startsWith(`${home}/.local/share/rowtap/`), command);
    fs.writeFileSync(command, 'another build of this version');
    await config(home);
    fs.rmSync(folder, { recursive: true });
    assert.equal((await runRowtap({ bin: command, args: ['query', '--demo', 'SELECT 1 AS a'] })).stdout, 'a\r\n1\r\n');
  });

test('a mistyped URL never shows its password', async () => {
  const place = (await useEngine('postgres')).url.split('@')[1];
  const [host] = place.split('/');
  const mistakes = [
    ...['?user=u?password=', '?user=u;password=', '?user=u password=', '?user=upassword=', '?user=u%3Fpassword%3D'],
    ...[';password=', '&password=', '#pwd=', ';token=', '?password:', '?password', '?user=u?password:'],
    ...['?password=a&', '?sslrootcert=a?password='],
  ].map((mistake) => `${place}${mistake}hunter2`);
  /* However these are split, the host is the test's own server. */
  mistakes.push(
    ...['/hunter2', '?hunter2', '?hunter2=1', '/a#hunter2', `@${host}?hunter2=1`].map(
      (tail) => `${host}${tail}@${place}`,
    ),
    ...[`${place}?password=a&hunter2=1`, `${host};user=u;password=a@${host}/hunter2`],
    `${host}?dbname=postgres://u:hunter2@${place}`,
  );
  const schemes = ['postgres', 'mysql', 'clickhouse', 'mssql', 'trino+http', 'oracle', 'sqlite', 'bigquery'];
  const urls = schemes.flatMap((scheme) => mistakes.map((mistake) => `${scheme}://${mistake}`));
  urls.push(`postgres://u;hunter2@${place}`, `postgres://${place}?user=u:hunter2`);
  urls.push('bigquery://{"private_key": "-----BEGIN PRIVATE KEY-----hunter2"}');
  urls.push(`postgres://u%3Ahunter2@${place}`, 'odbc://Driver=none,PWD=hunter2', 'odbc://?Driver=none?PWD=hunter2');
  const url = `postgres://u:hunter2@${place}`;
  const commands = [
    ...urls.map((url) => ['check', '--conn', url]),
    ...['-f', '-s', '--format', '--max-rows', '--config', '--audit-log'].map((flag) => ['query', '--demo', flag, url]),
    ...[
      url,
      `jdbc:${url}`,
      `u:hunter2@${place}`,
      `postgres://${place}?password=hunter2`,
      'host=h password=hunter2',
    ].map((operand) => ['query', '--demo', operand]),
    ['export', '--demo', 'SELECT 1', `--output=${url}`],
    ['config', 'cursor', '--demo', '--allow-dir', url],
    ['check', '--demo', '-phunter2'],
  ];
  const leaks = [];
  for (const args of commands) {
    const { code, stdout, stderr } = await runRowtap({ args });
    if (!code || `${stdout}${stderr}`.includes('hunter2')) leaks.push(`${args.join(' ')}\n${stdout}${stderr}`);
  }
  assert.deepEqual(leaks, []);
  const sql = `SELECT '${url}' AS u WHERE :p = 'password=1'`;
  assert.equal((await demo('query', sql, '--params={"p":"password=1"}')).stdout, `u\r\n${url}\r\n`);
});

test('arguments that only resemble a login are accepted', async () => {
  const paths = ['2031-02-03T04:05@utc.csv', 'C:/me@corp/a.csv', 'year=2031/pwd=x/a.csv', 'kind=reset-password=1.csv'];
  const flags = [
    '--oauth-scope=read:db@prod',
    '--oauth-audience=api://app@tenant',
    '--oauth-jwks-url=https://idp.invalid/jwk/svc@project?api_key=1',
  ];
  const commands = [
    ...paths.map((file) => ['export', 'SELECT 1', '-o', file]),
    ...['--owner:ann@example.com', '--see:https://h/a?token=1'].map((note) => ['query', '--', `${note}\nSELECT 1`]),
    ['query', '--config', configFile({ http: '127.0.0.1:0' }), ...flags, 'SELECT 1'],
  ];
  for (const args of commands) {
    const { code, stderr } = await demo(...args);
    assert.equal(code, 0, `${args.join(' ')}: ${stderr}`);
  }
});

test('config refuses a file that would serve HTTP to a host that expects stdio', async () => {
  const { code, stdout, stderr } = await demo('config', 'cursor', '--config', configFile({ http: '127.0.0.1:0' }));
  assert.deepEqual([code, stdout], [2, '']);
  assert.match(stderr, /sets "http"/);
});

test('the terminal banner prints once', () => {
  assert.equal(onTerminal('timeout --foreground 5 $R --demo').match(/waiting for an MCP client/gi).length, 1);
});

test('config keeps the flags and variables that it was given', async () => {
  const flags = ['--demo', '--conn=b=sqlite://:memory:', '--allow-dir', 'out', '--max-reply-tokens=9'];
  const { stdout, dir } = await runRowtap({ args: ['config', ...flags, 'cursor'] });
  const expected = `--demo --conn b=sqlite://:memory: --allow-dir ${dir}/out --max-reply-tokens 9`;
  assert.equal(inFile('mcpServers')(stdout).args.join(' '), expected);
  const env = { CLICKHOUSE_HOST: '127.0.0.1', CLICKHOUSE_PASSWORD: 'x' };
  assert.deepEqual(inFile('mcpServers')((await runRowtap({ args: ['config', 'cursor'], env })).stdout).env, env);
});

test('bash completes commands, hosts and flags', () => {
  const script = `source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                  _rowtap "$1" "\${@: -1}" "\${@: -2:1}"; echo "\${COMPREPLY[@]}"`;
  const complete = (...words) =>
    String(execFileSync('bash', ['-c', script, `${root}/packaging/completions/rowtap.bash`, binary, ...words])).trim();
  assert.equal(complete(''), 'schema describe profile find query export plot check config');
  assert.equal(complete('config', 'cl'), 'claude-code claude-desktop');
  assert.equal(complete('export', '--co'), '--compression --conn --config');
});
