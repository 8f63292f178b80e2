// Strings as other programs write them reach real servers, and --env-file. tests/cases/pasted.txt has the spellings.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { certificates, run, runRowtap, scratchDir, selectEngines, useEngine } from '../harness/index.mjs';
import { configFile } from '../harness/serving.mjs';

const query = (sql, args, options) => runRowtap({ args: ['query', ...args, sql], ...options });

async function answer(...what) {
  const { code, stdout, stderr } = await query(...what);
  assert.equal(code, 0, `${what[1]}\n${stderr}`);
  return stdout.split('\r\n')[1];
}

async function parts(name) {
  const server = await useEngine(name);
  const { username: user, password, hostname: host, port, pathname } = new URL(server.url);
  return { server, user, password, host, port, database: pathname.slice(1) };
}

if ((await selectEngines('postgres')).length) {
  test('PostgreSQL: each form connects, with its schema, time zone and TLS', async () => {
    const { server, user, password, host, port, database } = await parts('postgres');
    await server.admin(['CREATE SCHEMA "Sales"', 'CREATE TABLE "Sales".t AS SELECT 7 AS a']);
    const sql = `SELECT concat_ws(' ', a, current_setting('TimeZone'), ssl) FROM t, pg_stat_ssl WHERE pid = pg_backend_pid()`;
    const keywords = `host=${host} port=${port} dbname=${database} user=${user} password='${password}'`;
    for (const [text, expected] of [
      [`${server.url}?schema=Sales&pgbouncer=true&ssl=no-verify\r\n`, '7 UTC t'],
      [`${server.url}?schema=Sales&sslmode=require&sslaccept=strict&sslcert=${certificates().ca}`, '7 UTC t'],
      [
        `jdbc:postgresql://${host}:${port}/${database}?user=${user}&password=${password}&currentSchema=x,"Sales"`,
        '7 UTC t',
      ],
      [`export DATABASE_URL="${server.url}?schema=Sales"`, '7 UTC t'],
      [`db=${keywords} sslmode=disable search_path="Sales" TimeZone=Asia/Seoul`, '7 Asia/Seoul f'],
      [
        `Host=${host};Port=${port};Database=${database};Username=${user};Password=${password};Search Path='"Sales"'`,
        '7 UTC t',
      ],
    ])
      assert.equal(await answer(sql, ['--conn', text]), expected);
    const strict = await query('SELECT 1', ['--conn', `${server.url}?sslmode=require&sslaccept=strict`]);
    assert.match(strict.stderr, /certificate/);
    const slow = await query('SELECT pg_sleep(50)', ['--conn', `${server.url}?statement_timeout=500`]);
    assert.match(slow.stderr, /statement timeout/);
  });

  test("PostgreSQL: an application's variables give the login, TLS and the certificate's place", async () => {
    const { server, user, password, host, port, database } = await parts('postgres');
    const login = `DB_USERNAME=${user}\nDB_PASSWORD=${password}\n`;
    const files = {
      laravel: `${login}DB_CONNECTION=pgsql\nDB_HOST=${host}\nDB_PORT=${port}\nDB_SSLMODE=disable`,
      java: `${login}DB_URL=jdbc:postgresql://${host}:${port}/${database}?sslmode=disable`,
      shell: `${login}DATABASE_URL=postgres://$DB_USERNAME:$DB_PASSWORD@${host}:${port}/${database}`,
      prisma_env: `DATABASE_URL="${server.url}?sslaccept=strict&schema=public&sslcert=./ca.pem"`,
    };
    const dir = project({ ...files, 'prisma/ca.pem': fs.readFileSync(certificates().ca) });
    const sql = 'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()';
    const env = { PGDATABASE: database };
    const answers = Object.keys(files).map((name) => answer(sql, ['--env-file', `${dir}/${name}`], { env }));
    assert.deepEqual(await Promise.all(answers), ['false', 'false', 'true', 'true']);
    const command = `PGPASSWORD=${password} psql -h ${host} -p ${port} -U ${user} ${database}`;
    assert.equal(await answer('SELECT current_database()', ['--conn', command]), database);
  });

  test('the password of a string of keywords stays out of errors and arguments', async () => {
    const { server, host, port, database } = await parts('postgres');
    const user = `${database}_user`;
    await server.admin(`CREATE ROLE ${user} LOGIN PASSWORD 'hun ter;2'`);
    const text = `Host=${host};Port=${port};Database=${database};Username=${user};Password="hun ter;2"`;
    assert.match((await query("SELECT ('hun' || ' ter;2')::int", ['--conn', text])).stderr, /"\*\*\*"/);
    const { stdout } = await runRowtap({ args: ['config', 'cursor', '--conn', `a=${text}`, '--demo'] });
    const { args, env } = JSON.parse(stdout).mcpServers.rowtap;
    assert.doesNotMatch(args.join(' '), /hun/);
    assert.equal(await answer('SELECT current_user', args.slice(0, 2), { env }), user);
    const commands = ['mysql -h h -phunter2', 'PGPASSWORD=hunter2 psql -h h'];
    for (const stray of [
      text,
      ...commands,
      'u:hunter2@tcp(h)/d',
      "psql 'postgres://u:hunter2@h'",
      'jdbc:oracle:thin:u/hunter2@h/s',
    ])
      assert.match((await query(stray, ['--demo'])).stderr, /^rowtap: An argument.* looks like a connection URL[^h]*$/);
  });
}

for (const { name } of await selectEngines('mariadb', 'mysql'))
  test(`${name}: each form connects, with its collation, time zone and TLS`, async () => {
    const { server, user, password, host, port, database } = await parts(name);
    const go = `${user}:${password}@tcp(${host}:${port})/${database}`;
    const version = "SHOW STATUS LIKE 'Ssl_version'";
    for (const [text, sql, expected] of [
      [`jdbc:${server.url}?useSSL=false&serverTimezone=UTC`, version, /,("")?$/],
      [`${server.url}?sslaccept=strict&sslcert=${certificates().ca}&tlsVersions=TLSv1.2`, version, /TLSv1.2/],
      [`${go}?tls=skip-verify&parseTime=true`, version, /TLS/],
      [`${go}?collation=utf8_bin&time_zone='%2B09:00'`, "SELECT 'a' = 'A', @@time_zone", /^0,\+09:00$/],
      [
        `Server=${host};Port=${port};Database=${database};Uid=${user};Pwd=${password};`,
        'SELECT DATABASE()',
        /^rowtap_/,
      ],
    ])
      assert.match(await answer(sql, ['--conn', text]), expected);
    const strict = await query('SELECT 1', ['--conn', `${server.url.replace(host, 'localhost')}?sslaccept=strict`]);
    assert.match(strict.stderr, /certificate/);
  });

for (const { name } of await selectEngines('mssql'))
  test('SQL Server: each form connects, and check tells of its one layer', async () => {
    const { user, password, host, port, database } = await parts(name);
    const ado = `Server=tcp:${host},${port};Database=${database};User ID=${user};Password=${password};TrustServerCertificate=True`;
    for (const text of [
      ado,
      `jdbc:sqlserver://${host}:${port};databaseName=${database};user=${user};password=${password};`,
      `mssql+pyodbc://${user}:${password}@${host}:${port}/${database}?driver=ODBC+Driver+18+for+SQL+Server&TrustServerCertificate=yes`,
    ])
      assert.equal(await answer('SELECT a FROM guarded ORDER BY a', ['--conn', text]), '1');
    assert.match((await runRowtap({ args: ['check', '--conn', ado] })).stdout, /only one read-only layer/);
  });

const OTHER_FORMS = {
  clickhouse: ({ user, password, host, port, database }) => [
    `jdbc:ch:http://${host}:${port}/${database}?user=${user}&password=${password}&compress=0`,
    `clickhousedb://${user}:${password}@${host}:${port}/${database}?secure=false&send_receive_timeout=9`,
    `Host=${host};Protocol=http;Port=${port};Database=${database};Username=${user};Password=${password}`,
  ],
  trino: ({ user, host, port, database }) => [`jdbc:trino://${host}:${port}/${database}?user=${user}&SSL=false`],
  'odbc-postgres': ({ server }) => [
    Array.from(new URL(server.url).searchParams, (pair) => pair.join('='))
      .join(';')
      .replace(/Driver=([^;]+)/, 'Driver={$1}'),
  ],
};

for (const { name } of await selectEngines(...Object.keys(OTHER_FORMS)))
  test(`${name}: each form connects`, async () => {
    const given = await parts(name);
    await given.server.admin(`CREATE VIEW pasted AS SELECT 7 AS a`);
    for (const text of OTHER_FORMS[name](given))
      assert.equal(await answer('SELECT a FROM pasted', ['--conn', text]), '7');
  });

/** A folder with these files: text, or for a number a database whose table `t` holds it. */
function project(files) {
  const dir = scratchDir();
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(dir, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (typeof content === 'number') run('sqlite3', [file, `CREATE TABLE t AS SELECT ${content} AS a`]);
    else fs.writeFileSync(file, content);
  }
  return dir;
}

test('a SQLite file is found as each program names it', async () => {
  const cwd = project({ 'app.db': 1, 'prisma/dev.db': 2, 'a=b/no extension?': 3, 'space.db ': 4 });
  for (const [expected, ...texts] of [
    [
      '1',
      'app.db',
      'shop=./app.db\n',
      '~/app.db',
      'sqlite:///./app.db',
      'sqlite+aiosqlite:///app.db',
      'sqlite3:app.db',
    ],
    ['1', `sqlite:///${cwd}/app.db`, `file://${cwd}/app.db?mode=ro`, 'Data Source=app.db;Cache=Shared'],
    ['2', 'file:./dev.db'],
    ['3', 'a=b/no extension?'],
    ['4', 'sqlite://space.db '],
  ])
    for (const text of texts)
      assert.equal(await answer('SELECT a FROM t', ['--conn', text], { cwd, env: { HOME: cwd } }), expected);
  const { stdout } = await runRowtap({ args: ['check', '--conn', 'app.db'], cwd });
  assert.match(stdout, /Tables in "main": 1/);
  assert.doesNotMatch(stdout, /layer/);
});

test('--env-file reads a .env file however it was saved, and its paths start at its folder', async () => {
  const text =
    `# a comment\n\nexport NAME = app # another\nKEY="two\nlines, \\"quoted\\""\nEMPTY=\nJSON="{"a":1}"\nBARE\nHASH=a#b.db\n`.concat(
      `LITERAL='\${NAME}.db'\nDATABASE_URL="sqlite:///./\${NAME}\${UNSET:-.db}"  \n`,
    );
  const windows = `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  const files = {
    'app.db': 1,
    'a#b.db': 2,
    '${NAME}.db': 3,
    'other.db': 4,
    '.env': text,
    local: 'DATABASE_URL=other.db',
  };
  const laravel = 'DB_CONNECTION=sqlite\nDB_HOST=unused\nDB_DATABASE=other.db';
  const usual = { usual: 'DB_CONNECTION=sqlite', 'database/database.sqlite': 5 };
  const dir = project({
    ...files,
    ...usual,
    windows,
    mac: text.replaceAll('\n', '\r'),
    wide: Buffer.from(windows, 'utf16le'),
    laravel,
  });
  const file = (name) => ['--env-file', path.join(dir, name)];
  fs.writeFileSync(`${dir}/same`, `DATABASE_URL=${dir}/app.db`);
  const config = configFile({ sources: { a: `${dir}/\${NAME}.db` }, env_file: `${dir}/.env` });
  for (const [expected, args, env] of [
    ...['.env', 'windows', 'mac', 'wide'].map((name) => ['1', file(name)]),
    ['1', ['--config', config]],
    ['2', [...file('windows'), '--conn', 'env:HASH']],
    ['3', [...file('.env'), '--conn', 'a=env:LITERAL']],
    ['4', [...file('.env'), ...file('local')]],
    ['4', file('.env'), { NAME: 'other' }],
    ['4', file('laravel')],
    ['5', file('usual')],
    ['4', file('local'), { DATABASE_URL: 'other.db' }],
    ['1', file('local'), { DATABASE_URL: `${dir}/app.db` }],
    ['1', [...file('same'), ...file('local')], { DATABASE_URL: `${dir}/app.db` }],
  ])
    assert.equal(await answer('SELECT a FROM t', args, { env }), expected);
});

test('config leaves a URL in its .env file, and a bad file is refused unquoted', async () => {
  const cwd = project({
    '.env': 'DATABASE_URL=postgres://u:hunter2@127.0.0.1:1/d',
    bad: 'A=1\nB="hunter2\n',
    none: 'A=1',
  });
  for (const source of [[], ['--conn', 'a=env:DATABASE_URL']]) {
    const { stdout } = await runRowtap({ args: ['config', 'cursor', '--env-file', '.env', ...source], cwd });
    assert.deepEqual(JSON.parse(stdout).mcpServers.rowtap.args.slice(0, -2), ['--env-file', `${cwd}/.env`, ...source]);
    assert.doesNotMatch(stdout, /hunter2/);
  }
  for (const [name, message] of Object.entries({ bad: /Line 2/, none: /env:NAME/, missing: /No such file/ })) {
    const { code, stderr } = await runRowtap({ args: ['--env-file', name], cwd });
    assert.match(stderr, message);
    assert.ok(code === 2 && !stderr.includes('hunter2'), stderr);
  }
});
