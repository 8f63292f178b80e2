// redshift-iam:// against a stand-in for AWS that checks signatures. tests/release/moto.test.mjs runs it on moto.
import assert from 'node:assert/strict';
import { createHash, createHmac } from 'node:crypto';
import fs from 'node:fs';
import http from 'node:http';
import { text as readAll } from 'node:stream/consumers';
import { test } from 'node:test';
import { postgresGreeter } from '../../harness/greeters.mjs';
import { changeUrl, listen, runRowtap, scratchDir, selectEngines, startRaw, useEngine } from '../../harness/index.mjs';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const sign = (key, text) => createHmac('sha256', key).update(text).digest();

/** `KEY/REGION/SERVICE`, if the signature is that of the secret `KEY-secret`. */
function signer({ headers }, body) {
  const [, id, scope, names, given] = headers.authorization.match(/=(\w+)\/(\S+), \w+=(\S+), \w+=(\w+)/);
  const signed = names.split(';').map((name) => `${name}:${headers[name]}\n`);
  const request = ['POST', '/', '', signed.join(''), names, sha256(body)].join('\n');
  const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(request)].join('\n');
  const expected = [...scope.split('/'), text].reduce(sign, `AWS4${id}-secret`).toString('hex');
  return given === expected && [id, ...scope.split('/').slice(1, 3)].join('/');
}

const aws = { calls: [], password: 'Tmp&pass1' };
const xml = (values) =>
  Object.entries(values).map(([name, value]) => `<${name}>${value.replace('&', '&amp;')}</${name}>`);
const server = http.createServer(async (request, response) => {
  const body = await readAll(request);
  const target = request.headers['x-amz-target'];
  const { Version, ...values } = target ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
  const by = request.headers.authorization && signer(request, body);
  aws.calls.push({ by, token: request.headers['x-amz-security-token'], target, ...values });
  const answer = (status, parts) => response.writeHead(status).end(`<R><R>\n${xml(parts).join('\n')}</R></R>`);
  if (by === false) answer(403, { Code: 'SignatureDoesNotMatch', Message: 'It does not match.\nThe t0ken' });
  else if (target) response.end(JSON.stringify({ dbUser: 'IAM:ann', dbPassword: aws.password }));
  else if (Version === '2011-06-15')
    answer(200, { AccessKeyId: 'ROLE', SecretAccessKey: 'ROLE-secret', SessionToken: 'r' });
  else answer(200, { DbUser: 'IAM:ann', DbPassword: aws.password });
});
const AWS_ENDPOINT_URL = `http://127.0.0.1:${await listen(server)}`;
const KEYS = { AWS_ACCESS_KEY_ID: 'ENV', AWS_SECRET_ACCESS_KEY: 'ENV-secret' };

const HOME = scratchDir();
fs.mkdirSync(`${HOME}/.aws`);
const printing = (id) => `echo '{"Version": 1, "AccessKeyId": "${id}", "SecretAccessKey": "${id}-secret"}'`;
const stored = (id) => `aws_access_key_id = ${id}\r\naws_secret_access_key=${id}-secret\r\n`;
fs.writeFileSync(
  `${HOME}/.aws/credentials`,
  `\uFEFF; keys\r\n[default]\r\n${stored('USUAL')}[work]\r\n${stored('WORK')}`,
);
fs.writeFileSync(`${HOME}/token`, 'jwt\n');
fs.writeFileSync(`${HOME}/aws`, `#!/bin/sh\n${printing(`SSO'$AWS_EC2_METADATA_DISABLED'`)}`, { mode: 0o755 });
fs.writeFileSync(
  `${HOME}/.aws/config`,
  `[profile work]\nregion = eu-west-1\ns3 =\n  region = other\n[profile process]\ncredential_process = ${printing('RUN')}
[profile role]\nrole_arn = arn:r\nsource_profile = work\nexternal_id = x\n[profile sso]\nsso_account_id = 1
[profile circle]\nrole_arn = arn:r\nsource_profile = circle
[profile own]\nrole_arn = arn:o\nsource_profile = own\n${stored('OWN')}[profile next]\nrole_arn = arn:r\nsource_profile = own`,
);

const greeter = await postgresGreeter(3);
const local = (options, user = 'ann@') => `redshift-iam://${user}127.0.0.1:${greeter.port}/dev?${options}`;
async function ask(url, env) {
  [aws.calls, greeter.heard] = [[], ''];
  const variables = { HOME, AWS_ENDPOINT_URL, PATH: `${HOME}:${process.env.PATH}`, ...env };
  return (await runRowtap({ args: ['query', '--conn', url, 'SELECT 1'], env: variables })).stderr;
}
const calls = () => JSON.parse(JSON.stringify(aws.calls));

test('the URL chooses the call, and its answer is the log-in', async () => {
  const amazons = (host) => `redshift-iam://ann@${host}.amazonaws.com:${greeter.port}/dev?hostaddr=127.0.0.1`;
  const cluster = { Action: 'GetClusterCredentials', ClusterIdentifier: 'c', DbName: 'dev', DbUser: 'ann' };
  const serverless = { target: 'RedshiftServerless.GetCredentials', workgroupName: 'w', dbName: 'dev' };
  const groups = { AutoCreate: 'true', 'DbGroups.DbGroup.1': 'a', 'DbGroups.DbGroup.2': 'b&c' };
  for (const [url, by, call] of [
    [local('ClusterID=c'), 'us-east-1/redshift', cluster],
    [
      local('clusterid=c&REGION=eu-north-1&AutoCreate=true&DbGroups=a,b%26c'),
      'eu-north-1/redshift',
      { ...cluster, ...groups },
    ],
    [
      local('ClusterID=c', ''),
      'us-east-1/redshift',
      { ...cluster, Action: 'GetClusterCredentialsWithIAM', DbUser: undefined },
    ],
    [`${amazons('c.abc.eu-west-3.redshift')}&sslmode=disable`, 'eu-west-3/redshift', cluster],
    [`${amazons('w.123.eu-west-3.redshift-serverless')}&sslmode=disable`, 'eu-west-3/redshift-serverless', serverless],
  ]) {
    const stderr = await ask(url, KEYS);
    assert.deepEqual(calls(), [JSON.parse(JSON.stringify({ by: `ENV/${by}`, ...call }))], stderr);
    assert.match(greeter.heard, /user\0IAM:ann\0[^]*Tmp&pass1/);
  }
  assert.match(await ask(amazons('c.abc.eu-west-3.redshift'), KEYS), /does not support SSL/);
  assert.doesNotMatch(greeter.heard, /Tmp/);
});

test("keys and the region come from AWS's variables and profiles", async () => {
  const web = { AWS_ROLE_ARN: 'arn:r', AWS_WEB_IDENTITY_TOKEN_FILE: `${HOME}/token` };
  for (const [env, options, ...expected] of [
    [{ ...KEYS, AWS_SESSION_TOKEN: 't/+=', AWS_REGION: 'sa-east-1' }, '', 'ENV/sa-east-1/redshift t/+='],
    [{ AWS_DEFAULT_REGION: 'us-west-2', AWS_ACCESS_KEY_ID: '' }, '', 'USUAL/us-west-2/redshift'],
    [{ AWS_PROFILE: 'work' }, '', 'WORK/eu-west-1/redshift'],
    [KEYS, 'Profile=work', 'WORK/eu-west-1/redshift'],
    [{}, 'Profile=process', 'RUN/us-east-1/redshift'],
    [{}, 'Profile=role', 'WORK/us-east-1/sts arn:r x', 'ROLE/us-east-1/redshift r'],
    [{}, 'Profile=own', 'OWN/us-east-1/sts arn:o', 'ROLE/us-east-1/redshift r'],
    [{}, 'Profile=next', 'OWN/us-east-1/sts arn:r', 'ROLE/us-east-1/redshift r'],
    [web, '', 'arn:r jwt', 'ROLE/us-east-1/redshift r'],
    // The id shows whether AWS's program was kept from the metadata address.
    [{ AWS_PROFILE: 'sso' }, '', 'SSOtrue/us-east-1/redshift'],
    [{}, 'Profile=sso', 'SSO/us-east-1/redshift'],
  ]) {
    const stderr = await ask(local(`ClusterID=c&${options}`), env);
    const summary = (call) =>
      ['by', 'token', 'RoleArn', 'ExternalId', 'WebIdentityToken'].flatMap((key) => call[key] ?? []);
    assert.deepEqual(
      calls().map((call) => summary(call).join(' ')),
      expected,
      stderr,
    );
  }
});

test('what is missing or refused is named', async () => {
  for (const [options, env, message] of [
    ['', KEYS, /needs either ClusterID/],
    ['ClusterID=c&IdP_Host=idp.invalid', KEYS, /identity provider/],
    ['ClusterID=c&Clutser=c', KEYS, /unknown option "Clutser"/],
    ['ClusterID=c&Region=a.b/', KEYS, /region must be/],
    ['ClusterID=c', { HOME: scratchDir() }, /no AWS keys: the profile "default" does not exist/],
    ['ClusterID=c&Profile=circle', {}, /name each other/],
    ['ClusterID=c', { ...KEYS, AWS_SECRET_ACCESS_KEY: 'x' }, /403 \(SignatureDoesNotMatch\). It does not match.\n$/],
  ]) {
    assert.match(await ask(local(options), env), message);
    assert.equal(greeter.heard, '');
  }
  const { port } = await postgresGreeter(13);
  assert.match(await ask(`redshift://ann:pw@127.0.0.1:${port}/dev`), /method 13 .*'sha256\|.*redshift-iam/);
});

for (const { name } of await selectEngines('postgres'))
  test('a temporary password is kept, and replaced once it is refused', async (t) => {
    const database = await useEngine(name);
    await database.admin(`CREATE USER "IAM:ann" PASSWORD '${aws.password}'`);
    t.after(() => database.admin('DROP USER "IAM:ann"'));
    const url = changeUrl(database.url, { username: 'ann', password: '' }, { ClusterID: 'c' });
    const rowtap = await startRaw(t, {
      source: url.replace(/^\w+/, 'redshift-iam'),
      env: { AWS_ENDPOINT_URL, ...KEYS },
    });
    aws.calls = [];
    for (const [password, count] of [
      [aws.password, 1],
      [aws.password, 1],
      ['Tmp2', 2],
    ]) {
      await database.admin([
        `ALTER USER "IAM:ann" PASSWORD '${(aws.password = password)}'`,
        "SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE usename = 'IAM:ann'",
      ]);
      assert.deepEqual((await rowtap.select('SELECT current_user::text')).rows, [['IAM:ann']]);
      assert.equal(aws.calls.length, count);
    }
  });
