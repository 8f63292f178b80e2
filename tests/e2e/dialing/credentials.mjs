// Passwords that are kept outside the URL: password_command, MySQL's option files and MYSQL_PWD.
import assert from 'node:assert/strict';
import { createCipheriv, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import http from 'node:http';
import { test } from 'node:test';
import { writeConfig } from '../../harness/config.mjs';
import { mysqlGreeter } from '../../harness/greeters.mjs';
import * as harness from '../../harness/index.mjs';

const { certificates, changeUrl, readText, runRowtap, scratchDir, selectEngines, startRaw } = harness;
const { untilEnded, useEngine, waitFor } = harness;
const SELECT = { query: 'SELECT 1' };
const nowhere = 'postgres://reader@127.0.0.1:1/shop'; // a free port could go to another test
const withCommand = (url, command) => writeConfig({ sources: { shop: { url, password_command: command } } });
const eachAtOnce = (cases, check) => Promise.all(cases.map(check));
const ask = async (args, env) => {
  const { stdout, stderr } = await runRowtap({ args: ['query', ...args, 'SELECT 41 + 1'], env });
  return stdout + stderr;
};

/** A password manager: { command, set(output), runs() }. */
function keeper(output) {
  const dir = scratchDir();
  const set = (text) => fs.writeFileSync(`${dir}/secret`, text);
  set(output);
  const command = ['sh', '-c', 'printf x >>"$0/runs"; cat "$0/secret"; cat "$0/secret" >&2', dir];
  return { command, set, runs: () => readText(`${dir}/runs`).length };
}

/** A login of the test's own: { server, user, url, setPassword(text), hangUp() }. */
async function newLogin(t, name) {
  const server = await useEngine(name);
  const user = `rowtap_${randomBytes(4).toString('hex')}`;
  const isPostgres = name === 'postgres';
  await server.admin([`CREATE USER ${user}`, ...(isPostgres ? [] : [`GRANT SELECT ON *.* TO ${user}`])]);
  t.after(() => server.admin(`DROP USER ${user}`));
  const ending = `SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE usename = '${user}'`;
  return {
    server,
    user,
    url: changeUrl(server.url, { username: user, password: '' }),
    setPassword: (text) => server.admin(`ALTER USER ${user} ${isPostgres ? 'PASSWORD' : 'IDENTIFIED BY'} '${text}'`),
    hangUp: () => server.admin(isPostgres ? ending : `KILL USER ${user}`),
  };
}

for (const { name, conformance } of await selectEngines('postgres', 'mariadb'))
  test(`${name}: password_command runs once, and again when its password has expired`, async (t) => {
    const [login, secret] = [await newLogin(t, name), keeper('first päss \r\na note\r\n')];
    await login.setPassword('first päss ');
    const rowtap = await startRaw(t, { args: withCommand(login.url, secret.command) });
    await Promise.all([1, 2, 3].map(() => rowtap.select(SELECT.query)));
    await login.hangUp();
    await rowtap.select(SELECT.query);
    assert.equal(secret.runs(), 1);

    await login.setPassword('second');
    secret.set(Buffer.from('\uFEFFsecond\r\n', 'utf16le'));
    await login.hangUp();
    await Promise.all([1, 2, 3].map(() => rowtap.select(SELECT.query)));
    assert.equal(secret.runs(), 2);

    // To stop a query, MySQL logs in again, by which time the password may be another.
    const isRunning = async () => (await login.server.running()).some((sql) => sql?.includes(login.user));
    const params = { name: 'run_select_query', arguments: { query: conformance.slow(login.user) } };
    rowtap.send({ id: 'slow', method: 'tools/call', params });
    await waitFor('the query to start', isRunning);
    await login.setPassword('third');
    secret.set('third');
    rowtap.send({ method: 'notifications/cancelled', params: { requestId: 'slow' } });
    await waitFor('the query to stop', async () => !(await isRunning()));
    assert.equal(secret.runs(), name === 'mariadb' ? 3 : 2);

    await login.setPassword('fourth');
    await login.hangUp();
    assert.match(await rowtap.error('run_select_query', SELECT), /authentication failed|Access denied/);
    assert.doesNotMatch(rowtap.stderr, /first|second|third/);
  });

for (const { name } of await selectEngines('clickhouse'))
  test(`${name}: a password that expires on an open connection is replaced, and hidden`, async (t) => {
    const { url } = await useEngine(name);
    const { host, username, password } = new URL(url);
    let token = 'token-one';
    const gate = http.createServer((request, response) => {
      const given = Buffer.from(request.headers.authorization.slice(6), 'base64').toString();
      if (given !== `${username}:${token}`) return response.writeHead(401).end(`${given} has expired`);
      const headers = { ...request.headers, authorization: `Basic ${btoa(`${username}:${password}`)}` };
      const pass = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      request.pipe(http.request(`http://${host}${request.url}`, { method: 'POST', headers }, pass));
    });
    const secret = keeper(token);
    const gated = changeUrl(url, { port: await harness.listen(gate), password: '' });
    const rowtap = await startRaw(t, { args: withCommand(gated, secret.command) });
    await rowtap.select(SELECT.query);
    secret.set((token = 'token-two'));
    await rowtap.select(SELECT.query);
    assert.equal(secret.runs(), 2);
    token = 'token-three';
    assert.match(await rowtap.error('run_select_query', SELECT), /:\*\*\* has expired/);
  });

test('password_command gets its arguments as they are, and a relative path starts at the file', async () => {
  const args = withCommand(nowhere, `./show 'a b' "" $HOME ; * \${WORDS}`);
  const dir = args[1].replace(/\/[^/]+$/, '');
  fs.writeFileSync(`${dir}/show`, `#!/bin/sh\nprintf '[%s]' "$@" >${dir}/seen; cat >>${dir}/seen`, { mode: 0o755 });
  await runRowtap({ args: ['query', ...args, 'SELECT 1'], env: { WORDS: "c 'd" }, input: 'not for the command' });
  assert.equal(readText(`${dir}/seen`), "[a b][][$HOME][;][*][c 'd]");
});

test('a password_command that fails is explained without its output or its arguments', async () => {
  for (const [command, message] of [
    [['sh', '-c', 'echo s3cret; echo s3cret >&2; exit 3'], /password_command ended with code 3/],
    [['sh', '-c', 'echo s3cret; kill -9 $$'], /was killed/],
    [['sh', '-c', 'echo; echo s3cret'], /no password/],
    [['sh', '-c', 'read -r answer </dev/tty'], /no terminal/],
    [['printf', 's3cret\\377'], /not UTF-8/],
    [['yes', 's3cret'], /limit of 64 KiB/],
    [['s3cret'], /not found/],
    ...[[], [''], "'s3cret", '', 7].map((command) => [command, /must be a program and its arguments/]),
  ]) {
    const text = await ask(withCommand(nowhere, command));
    assert.match(text, message);
    assert.doesNotMatch(text, /s3cret/);
  }
  assert.match(await ask(withCommand('demo://', ['true'])), /local file/);
});

test('password_command and its children end with its own end, a timeout and a killed rowtap', async (t) => {
  for (const way of ['exit', 'timeout', 'kill']) {
    const file = `${scratchDir()}/pids`;
    const script = `sleep 600 & echo $$ $! >${file}; echo password; ${way === 'exit' ? '' : 'wait'}`;
    const args = [...withCommand(nowhere, ['sh', '-c', script]), `--query-timeout=${way === 'timeout' ? 3 : 50}`];
    const rowtap = await startRaw(t, { args });
    const call = rowtap.error('run_select_query', SELECT).catch(() => {});
    const pids = await waitFor('the command to start', () => readText(file).match(/\d+/g));
    if (way === 'kill') await rowtap.kill('SIGKILL');
    else assert.match(await call, way === 'exit' ? /Connection refused/ : /for password_command to end/);
    await Promise.all(pids.map(untilEnded));
  }
});

test('MySQL gives a password from outside the URL in clear only over verified TLS', async () => {
  const token = `t0ken${'x'.repeat(2000)}`;
  const verified = ['VERIFY_IDENTITY', 'VERIFY_CA'].map((mode) => `ssl-mode=${mode}&ssl-ca=${certificates().ca}`);
  const unverified = ['', 'ssl-mode=PREFERRED', 'ssl-mode=REQUIRED'];
  await eachAtOnce([...unverified, ...verified, `ssl-ca=${certificates().wrongCa}`], async (options) => {
    const greeter = await mysqlGreeter('mysql_clear_password');
    const url = `mysql://reader@localhost:${greeter.port}/?${options}`;
    for (const text of [await ask(withCommand(url, ['echo', token])), await ask(['--conn', url], { MYSQL_PWD: token })])
      assert.match(
        text,
        verified.includes(options) ? /Access denied/ : unverified.includes(options) ? /only over verified TLS/ : /TLS/,
      );
    assert.equal(greeter.heard.split(token).length - 1, verified.includes(options) ? 2 : 0, options);
  });
  const greeter = await mysqlGreeter('dialog');
  assert.match(await ask(withCommand(`mysql://reader@localhost:${greeter.port}`, ['echo', token])), /verified TLS/);
  assert.ok(!greeter.heard.includes('t0ken'));
});

test("MySQL 8's usual method never gets a password in clear, nor a fetched one from a stranger", async () => {
  const REFUSED = /only over verified TLS/;
  // 127.1 is this machine by a name that rowtap takes for another's.
  const cases = [
    ['127.1:PORT', true, true, REFUSED, false],
    ['127.1:PORT', false, true, REFUSED, false],
    ['localhost:PORT?ssl-mode=REQUIRED', true, true, REFUSED, false],
    [`localhost:PORT?ssl-ca=${certificates().ca}`, true, true, /Access denied/, true],
    ['localhost:PORT', true, true, /RSA/, false],
    ['127.1:PORT', false, false, /RSA/, false],
  ];
  await eachAtOnce(cases, async ([address, offersTls, isFetched, outcome, isHeard]) => {
    const greeter = await mysqlGreeter('caching_sha2_password', { offersTls });
    const url = `mysql://reader${isFetched ? '' : ':t0ken'}@${address.replace('PORT', greeter.port)}`;
    assert.match(await ask(isFetched ? withCommand(url, ['echo', 't0ken']) : ['--conn', url]), outcome, url);
    assert.equal(greeter.heard.includes('t0ken'), isHeard, url);
  });
});

/** The form of mysql_config_editor's file. */
function obfuscate(text) {
  const [seed, key] = [randomBytes(20), Buffer.alloc(16)];
  seed.forEach((byte, index) => (key[index % 16] ^= byte));
  const lines = text.split(/^/m).flatMap((line) => {
    const cipher = createCipheriv('aes-128-ecb', key, null);
    const bytes = Buffer.concat([cipher.update(line), cipher.final()]);
    return [Buffer.from(Uint32Array.of(bytes.length).buffer), bytes];
  });
  return Buffer.concat([Buffer.alloc(4), seed, ...lines]);
}

for (const { name } of await selectEngines('mariadb'))
  test('option files and MYSQL_PWD complete a URL that has no password', async (t) => {
    const { user, url, setPassword } = await newLogin(t, name);
    await setPassword('p#ä "s=');
    const { hostname, port } = new URL(url);
    const [HOME, PASSWORD] = [scratchDir(), String.raw`password = "p#ä \"s=" # a comment`];
    const own = `[client]\nuser=${user}\n${PASSWORD}\n`;
    const [OK, UNSENT] = [/^42$/m, /Access denied.*using password: NO/];
    const nameless = changeUrl(url, { username: '' });
    for (const [outcome, files, source = url, env] of [
      [OK, { '.my.cnf': `; a note\n${own}init-command=nonsense\nskip-pager\n[mysqldump]\npassword=other` }],
      [OK, { '.my.cnf': `\uFEFF${own.replaceAll('\n', ' \r\n')}` }, nameless],
      [OK, { '.my.cnf': Buffer.from(`\uFEFF${own}`, 'utf16le') }],
      [OK, { '.my.cnf': Buffer.concat([Buffer.from('# caf\xe9\n', 'latin1'), Buffer.from(own)]) }],
      [OK, { '.my.cnf': `${own}host=${hostname}\nport=${port}` }, 'mysql://'],
      [
        OK,
        { '.my.cnf': `!include ${HOME}/.my.cnf\n!includedir ${HOME}`, 'a.cnf': '[client]\npassword=x', 'b.cnf': own },
      ],
      [OK, { '.my.cnf': '[client]\npassword=x', '.mylogin.cnf': obfuscate(own) }],
      [OK, { '.mylogin.cnf': obfuscate(own.replace('client', 'shop')) }, `${nameless}?read_default_group=shop`],
      [OK, { other: `${own}host=db.invalid` }, `${url}?read_default_file=${HOME}/other`],
      [OK, { '.my.cnf': own }, url, { MYSQL_PWD: 'other' }],
      [OK, {}, url, { MYSQL_PWD: 'p#ä "s=' }],
      [OK, { '.my.cnf': `${own}ssl-ca=${certificates().ca}` }],
      [/TLS/, { '.my.cnf': `${own}ssl_ca=${certificates().wrongCa}` }],
      [/using password: YES/, { '.my.cnf': own }, changeUrl(url, { password: 'wrong' })],
      [UNSENT, { '.my.cnf': own }, url.replace('@', ':@'), { MYSQL_PWD: 'other' }],
      [UNSENT, { '.my.cnf': `${own}host=db.invalid` }],
      [UNSENT, { '.my.cnf': `${own}user=another` }],
      [UNSENT, { '.mylogin.cnf': obfuscate(own).subarray(0, 70) }],
      [/no option file has that group/, { '.my.cnf': own }, `${url}?read_default_group=absent`],
      [/read_default_file: cannot read/, {}, `${url}?read_default_file=${HOME}/absent`],
    ]) {
      for (const [file, text] of Object.entries(files)) fs.writeFileSync(`${HOME}/${file}`, text, { mode: 0o600 });
      const text = await ask(['--conn', source], { HOME, ...env });
      assert.match(text.replaceAll(user, ''), outcome, `${text} from ${JSON.stringify(files)}`);
      for (const file of Object.keys(files)) fs.rmSync(`${HOME}/${file}`);
    }
    fs.writeFileSync(`${HOME}/.my.cnf`, own);
    fs.chmodSync(`${HOME}/.my.cnf`, 0o666);
    assert.match(await ask(['--conn', url], { HOME }), UNSENT);
  });
