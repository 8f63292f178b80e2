// Sources behind a bastion, with the system's ssh and a real sshd.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import { makeKey, startBastion } from '../../harness/bastion.mjs';
import { writeConfig } from '../../harness/config.mjs';
import * as harness from '../../harness/index.mjs';

const { certificates, changeUrl, freePort, runRowtap, scratchDir, selectEngines, startRaw, untilEnded } = harness;
const { useEngine, waitFor } = harness;
const bastion = await startBastion();
const SSH = ['--ssh', 'bastion'];
const asArguments = (url) => ({ args: ['query', '--conn', url] });
const ask = (url, env, args = SSH) => runRowtap({ source: asArguments(url), env, args: [...args, 'SELECT 41 + 1'] });
const nowhere = 'postgres://reader@127.0.0.1:1/shop'; // a free port could go to another test

async function assertAnswers(rowtap) {
  const { rows } = await rowtap.select('SELECT a FROM guarded ORDER BY a');
  assert.deepEqual(rows.flat().map(Number), [1, 2, 3]);
}

for (const engine of await selectEngines('postgres', 'mariadb', 'clickhouse', 'mssql', 'odbc-postgres', 'trino'))
  test(`${engine.name} is read and stopped through one tunnel, which comes back after a drop`, async (t) => {
    const server = await useEngine(engine.name);
    await server.admin(engine.conformance.setup);
    const client = await bastion.client();
    const rowtap = await startRaw(t, { source: server, args: SSH, env: client.env });
    await Promise.all([1, 2, 3].map(() => assertAnswers(rowtap)));
    assert.equal(client.link.connections, 1);
    assert.ok(bastion.forwards().includes(`127.0.0.1:${server.port ?? new URL(server.url).port}`));

    client.link.cut();
    await untilEnded(client.pids()[0]);
    await assertAnswers(rowtap);
    process.kill(client.pids()[1], 'SIGKILL');
    await assertAnswers(rowtap);
    assert.equal(client.link.connections, 3);

    const isRunning = async () => (await server.running()).some((sql) => sql?.includes('tunnelled'));
    const params = { name: 'run_select_query', arguments: { query: engine.conformance.slow('tunnelled') } };
    rowtap.send({ id: 'slow', method: 'tools/call', params });
    await waitFor('the query to start', isRunning);
    rowtap.send({ method: 'notifications/cancelled', params: { requestId: 'slow' } });
    await waitFor('the query to stop', async () => !(await isRunning()));
    await rowtap.close();
    await untilEnded(client.pids()[2]);
  });

for (const engine of await selectEngines('postgres', 'mariadb'))
  test(`${engine.name}'s certificate is checked against its own name, not the tunnel's`, async () => {
    const server = await useEngine(engine.name);
    const { url } = await engine.secure(server, certificates().ca);
    const { env } = await bastion.client();
    assert.match((await ask(changeUrl(url, { hostname: 'localhost' }), env)).stdout, /^42$/m);
    // The certificate names the tunnel's end, 127.0.0.1, but neither of these.
    const [hostname, options] = engine.name === 'postgres' ? ['db.invalid', '&hostaddr=127.0.0.1'] : ['127.1', ''];
    const { stderr } = await ask(url.replace(/@[^:]+/, `@${hostname}`) + options, env);
    assert.match(stderr, /^rowtap: Through ssh to bastion, for [\d.]+:\d+: .*(certificate|TLS)/);
  });

if ((await selectEngines('postgres')).length) {
  test("libpq's variables, service file and password file name the far end", async () => {
    const { port, username, password } = new URL((await useEngine('postgres')).url);
    const { env, dir } = await bastion.client();
    fs.writeFileSync(`${dir}/.pgpass`, `localhost:${port}:*:${username}:${password}\n`, { mode: 0o600 });
    fs.writeFileSync(`${dir}/.pg_service.conf`, `[shop]\nhost=localhost\nport=${port}\n`);
    for (const [options, variables] of [['?service=shop'], ['', { PGHOST: 'localhost', PGPORT: port }]]) {
      const { stdout, stderr } = await ask(`postgres://${username}@/postgres${options}`, {
        ...env,
        ...variables,
        HOME: dir,
      });
      assert.match(stdout, /^42$/m, stderr);
    }
  });

  test("the user's jump host applies, and nothing in the config lets ssh outlive a killed rowtap", async (t) => {
    const taken = await harness.listen(net.createServer());
    const config = `Host inner\nHostName 127.0.0.1\nProxyJump bastion\nLocalForward ${taken} 127.0.0.1:${taken}
      ExitOnForwardFailure yes\nForkAfterAuthentication yes\nLogLevel QUIET\nRequestTTY force
      ControlMaster auto\nControlPersist 60\nControlPath ${scratchDir()}/control`;
    const client = await bastion.client({ config });
    const shop = { url: (await useEngine('postgres')).url, ssh: `${bastion.user}@inner:${bastion.port}` };
    const args = [...SSH, ...writeConfig({ sources: { shop, demo: 'demo://' } })];
    const rowtap = await startRaw(t, { args, env: client.env });
    for (const source of ['shop', 'demo']) assert.deepEqual((await rowtap.select('SELECT 1', { source })).rows, [[1]]);
    const [ssh] = client.pids();
    const jump = Number(fs.readFileSync(`/proc/${ssh}/task/${ssh}/children`, 'utf8'));
    assert.ok(jump && client.link.connections === 1);
    await rowtap.kill('SIGKILL');
    await Promise.all([ssh, jump].map(untilEnded));
  });

  test('a port that another has taken is given up, and so is an option that an old ssh lacks', async (t) => {
    const prelude = `case "$*" in *ForkAfter*)
      echo 'command-line: line 0: Bad configuration option: forkafterauthentication' >&2; exit 255; esac`;
    const client = await bastion.client({ prelude });
    const rowtap = await startRaw(t, { source: await useEngine('postgres'), args: SSH, env: client.env });
    await rowtap.select('SELECT 1');
    const [ssh] = client.pids();
    const [, port] = fs.readFileSync(`/proc/${ssh}/cmdline`, 'utf8').match(/-L.127\.0\.0\.1:(\d+)/);
    process.kill(ssh, 'SIGKILL');
    await untilEnded(ssh);
    const other = net.createServer(() => assert.fail("another program's port was dialled"));
    t.after(() => other.close());
    await new Promise((resolve) => other.listen(Number(port), '127.0.0.1', resolve));
    assert.deepEqual((await rowtap.select('SELECT 1')).rows, [[1]]);
  });
}

test('ssh accepts no unknown or changed key, and never prompts', async () => {
  const asked = `${scratchDir()}/asked`;
  fs.writeFileSync(`${asked}.sh`, `#!/bin/sh\ntouch ${asked}\necho yes\n`, { mode: 0o755 });
  const prompting = { SSH_ASKPASS: `${asked}.sh`, SSH_ASKPASS_REQUIRE: 'force' };
  const jump = `Host inner\nHostName 127.0.0.1\nPort ${bastion.port}\nProxyJump bastion`;
  for (const [options, host, message] of [
    [{ knownKey: '', config: 'StrictHostKeyChecking no' }, 'bastion', /only a known host key/],
    [{ knownKey: makeKey().line }, 'bastion', /only a known host key/],
    [{ knownKey: '', config: jump }, 'inner', /only a known host key/],
    [{ config: `IdentityFile ${makeKey('phrase').file}` }, 'stranger@bastion', /Permission denied[^]*cannot prompt/],
    [{}, `127.0.0.1:${await freePort()}`, /ssh to 127.0.0.1 failed: .*Connection refused/],
    [{}, 'bastion', /Through ssh to bastion, for 127.0.0.1:\d+ \(.*connect failed: Connection refused\)/],
  ]) {
    const { env, dir } = await bastion.client(options);
    const known = fs.readFileSync(`${dir}/known`, 'utf8');
    assert.match((await ask(nowhere, { ...env, ...prompting }, ['--ssh', host])).stderr, message);
    assert.equal(fs.readFileSync(`${dir}/known`, 'utf8'), known);
  }
  assert.ok(!fs.existsSync(asked));
  assert.match((await ask(nowhere, { PATH: scratchDir() })).stderr, /ssh could not be started: it was not found/);
});

test('a timeout names ssh, and ends it', async (t) => {
  const client = await bastion.client();
  client.link.stall();
  const rowtap = await startRaw(t, { source: nowhere, args: [...SSH, '--query-timeout=3'], env: client.env });
  assert.match(await rowtap.error('run_select_query', { query: 'SELECT 1' }), /for ssh to log in/);
  await untilEnded(await waitFor('ssh to start', () => client.pids()[0]));
});

test('what cannot be tunnelled stops the start', async () => {
  const refusal = async (url, ssh = 'bastion') => {
    const { code, stderr } = await runRowtap({ args: writeConfig({ sources: { shop: { url, ssh } } }) });
    assert.equal(code, 2, stderr);
    return stderr;
  };
  for (const ssh of ['-v', 'a b', 'ann:s3cret@host', 'host:0', 'host:65536', '-l@host', 'a;b', 'host\n'])
    assert.match(
      await refusal(nowhere, ssh),
      /^rowtap: ssh must be \[USER@\]HOST\[:PORT\], with no password\.(?!.*s3cret)/,
    );
  for (const url of ['postgres://a:1,b:2/shop', 'postgres:///shop?host=/run', 'mysql://localhost/shop?socket=/s'])
    assert.match(await refusal(url), /one host/);
  assert.match(await refusal('mssql://ann@db%5Csales/shop'), /instance's port/);
  assert.match(await refusal('demo://'), /local file/);
});
