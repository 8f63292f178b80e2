// Who gets in over HTTP, and what each caller can reach.
import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { ClientCredentialsProvider } from '@modelcontextprotocol/sdk/client/auth-extensions.js';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { certificates, listen, runRowtap, scratchDir, waitFor } from '../harness/index.mjs';
import { caller, configFile, connectOfficial, ENDLESS, series, startHttp, TOKEN } from '../harness/serving.mjs';

const statusOf = async (who, headers) => (await who.select('SELECT 1', { headers })).status;

test('with no options it binds loopback and demands a token of its own making', async (t) => {
  const rowtap = await startHttp(t, { env: {} });
  assert.match(rowtap.base, /^http:\/\/127\.0\.0\.1:/);
  const [, token] = rowtap.stderr.match(/token for this run is (\S{64})\n/);
  assert.equal(await statusOf(caller(rowtap.base, token)), 200);
  for (const wrong of [undefined, token.slice(1), `${token}x`])
    for (const target of [`/mcp?access_token=${token}`, '/metrics', '/files/default/a.csv']) {
      const { status, headers } = await caller(rowtap.base, wrong).fetch(target);
      assert.deepEqual([status, headers['www-authenticate'].split(' ')[0]], [401, 'Bearer']);
    }
  assert.equal((await rowtap.fetch('/healthz')).text, 'ok\n');
  assert.equal((await rowtap.fetch('/.well-known/oauth-protected-resource/mcp')).status, 404);
});

test('Host and Origin are checked, even with --no-auth', async (t) => {
  const args = ['--no-auth', '--allow-host', 'db.test', '--allow-origin', 'https://app.test:443'];
  const rowtap = await startHttp(t, { env: {}, args });
  for (const host of ['localhost:1', '[::1]:1', 'DB.test']) assert.equal(await statusOf(rowtap, { host }), 200, host);
  for (const host of ['other.test', 'localhost.other.test', 'localhost:1@other.test', '192.0.2.1'])
    assert.equal(await statusOf(rowtap, { host }), 403, host);
  for (const origin of ['null', 'https://other.test', 'http://app.test', 'http://127.0.0.1:1'])
    assert.equal(await statusOf(rowtap, { origin }), 403, origin);
  assert.equal(await statusOf(rowtap, { origin: rowtap.base }), 200);
  const headers = { origin: 'https://app.test', 'access-control-request-headers': 'authorization' };
  const preflight = (await rowtap.fetch('/mcp', { method: 'OPTIONS', headers })).headers;
  assert.equal(preflight['access-control-allow-headers'], 'authorization');
  assert.equal((await rowtap.select('SELECT 1', { headers })).headers['access-control-allow-origin'], headers.origin);
});

test('unsafe or broken settings stop the start', async (t) => {
  const { server, client } = certificates();
  const taken = new URL((await startHttp(t)).base).port;
  const tokens = (value) => ['0', '--config', configFile({ tokens: value })];
  for (const [args, message, env] of [
    [['0.0.0.0:0'], /--tls-cert.*--allow-plain-http/],
    [['0.0.0.0:0', '--allow-plain-http', '--no-auth'], /--no-auth.*loopback/],
    [['0.0.0.0:0', '--allow-plain-http'], /16 characters/, { ROWTAP_TOKEN: 'short' }],
    [['0.0.0.0:0', '--allow-plain-http', '--oauth-issuer', 'https://localhost'], /--public-url/],
    [['0', '--public-url', 'https://db.test'], /16 characters/, { ROWTAP_TOKEN: 'short' }],
    [['0', '--config', configFile({}), '--config', configFile({})], /--config.*once/],
    [['0'], /ROWTAP_TOKEN.*empty/, { ROWTAP_TOKEN: '' }],
    [['0', '--no-auth'], /--no-auth/, { ROWTAP_TOKEN: TOKEN }],
    [tokens({ ann: TOKEN, bob: TOKEN }), /"bob".*another/],
    [tokens({ ann: TOKEN, Ann: 'other' }), /"Ann".*another/],
    ...['65536', 'http://localhost:1', '::1:80', 'x'].map((address) => [[address], /--http must/]),
    [[taken], /--http.*in use/],
    [['0', '--tls-cert', server.cert], /--tls-key/],
    [['0', '--tls-cert', server.cert, '--tls-key', 'missing'], /--tls-key.*No such file/],
    [['0', '--tls-cert', server.cert, '--tls-key', client.key], /--tls-cert and --tls-key/],
    [['0', '--public-url', 'db.test'], /--public-url/],
    [['0', '--allow-origin', '*'], /--allow-origin/],
    [['0', '--oauth-issuer', 'http://issuer.test'], /--oauth-issuer.*https/],
    [['0', '--oauth-scope', 'read'], /--oauth-issuer/],
  ]) {
    const { code, stderr } = await runRowtap({ args: ['--demo', '--http', ...args], env });
    assert.match(stderr, message);
    assert.ok(code && !stderr.includes(TOKEN), stderr);
  }
});

test('callers keep to their own sources, files, jobs, sessions and quota', async (t) => {
  const log = path.join(scratchDir(), 'audit.jsonl');
  const tokens = { ann: '${ANN}', bob: { token: 'token-of-bob', sources: ['scratch'] } };
  const config = configFile({
    sources: { scratch: 'sqlite://:memory:' },
    tokens,
    export_quota: '10kB',
    audit_log: log,
  });
  const rowtap = await startHttp(t, { args: ['--config', config], env: { ANN: 'token-of-ann' } });
  const [ann, bob] = ['ann', 'bob'].map((name) => caller(rowtap.base, `token-of-${name}`));
  const write = (query, output_path) => ['run_sql', { query, output_path }];

  assert.ok((await ann.tool('list_tables', { source: 'demo' })).result.length);
  assert.deepEqual((await bob.tool('list_tables')).result, []);
  await bob.error('list_tables', { source: 'demo' });
  for (const method of ['server/discover', 'tools/list', 'resources/list', 'prompts/list'])
    assert.doesNotMatch((await bob.request(method)).text, /\bdemo\b/, method);
  const { uri } = (await ann.request('resources/list')).json.result.resources[0];
  assert.equal(
    (await bob.request('resources/read', { uri }, { headers: { 'mcp-name': uri } })).json.error.code,
    -32602,
  );

  const own = await ann.tool(...write("SELECT 'ann' AS who", 'a.csv'));
  await bob.tool(...write("SELECT 'bob' AS who", 'a.csv'));
  for (const target of [own.path, '../ann/a.csv']) await bob.error(...write('SELECT 1', target));
  fs.writeFileSync(path.join(path.dirname(own.path), 'q.sql'), 'SELECT 1');
  await bob.error('run_sql', { sql_file: '../ann/q.sql', output_path: 'b.csv' });
  for (const target of [own.url, '/files/bob/..%2fann/a.csv'])
    for (const method of ['GET', 'DELETE']) assert.equal((await bob.fetch(target, { method })).status, 404);
  assert.equal((await ann.fetch(own.url)).text, 'who\r\nann\r\n');

  const { job } = await ann.tool('run_sql', { query: ENDLESS, output_path: 'job.csv', background: true });
  await bob.error('export_status', { job, cancel: true });
  assert.equal((await ann.tool('export_status', { job })).state, 'running');
  await ann.call('export_status', { job, cancel: true });
  assert.equal((await bob.post({ id: 1, method: 'ping' }, { headers: await ann.session() })).status, 404);

  const big = await bob.tool(...write(series(1200), 'big.csv'));
  assert.match(await bob.error(...write(series(1200), 'more.csv')), /quota/);
  await ann.tool(...write(series(1200), 'more.csv'));
  await bob.fetch(big.url, { method: 'DELETE' });
  await bob.tool(...write(series(1200), 'more.csv'));

  const trail = fs.readFileSync(log, 'utf8');
  assert.deepEqual(
    trail
      .split('\n', 2)
      .map(JSON.parse)
      .map((entry) => `${entry.caller} ${entry.source}`),
    ['ann demo', 'bob scratch'],
  );
  assert.doesNotMatch(trail + rowtap.stderr, /token-of/);
});

async function newKey(alg, kid = alg) {
  const { privateKey, publicKey } = await generateKeyPair(alg);
  return { alg, kid, privateKey, jwk: { ...(await exportJWK(publicKey)), kid } };
}

/** A local issuer, and rowtap as its resource server. */
async function startOAuth(t, keys, args = []) {
  const issuer = { keys, fetches: 0, isDown: false };
  const server = http.createServer(async (request, response) => {
    const endpoints = {
      jwks_uri: `${issuer.url}/keys`,
      token_endpoint: `${issuer.url}/token`,
      authorization_endpoint: issuer.url,
    };
    const document = await {
      '/.well-known/oauth-authorization-server/tenant': () => ({
        issuer: issuer.url,
        response_types_supported: ['code'],
        ...endpoints,
      }),
      '/tenant/keys': () => ({ fetch: ++issuer.fetches, keys: issuer.keys.map(({ jwk }) => jwk) }),
      '/tenant/token': async () => ({ token_type: 'Bearer', access_token: await issuer.sign() }),
    }[request.url]?.();
    response.writeHead(document && !issuer.isDown ? 200 : 404, { 'content-type': 'application/json' });
    response.end(JSON.stringify(document ?? {}));
  });
  issuer.url = `http://127.0.0.1:${await listen(server)}/tenant`;
  const rowtap = await startHttp(t, { args: ['--oauth-issuer', issuer.url, ...args] });
  issuer.claims = {
    iss: issuer.url,
    aud: `${rowtap.base}/mcp`,
    sub: 'ann',
    scope: 'other read',
    exp: Date.now() / 1000 + 600,
  };
  issuer.sign = (changes, { alg, kid, privateKey } = issuer.keys[0]) =>
    new SignJWT({ ...issuer.claims, ...changes }).setProtectedHeader({ alg, kid }).sign(privateKey);
  const status = async (token) => statusOf(caller(rowtap.base, await token));
  return { issuer, rowtap, status };
}

test("OAuth admits the issuer's valid tokens and no others", async (t) => {
  const keys = await Promise.all(['RS256', 'PS384', 'ES256', 'ES512'].map((alg) => newKey(alg)));
  const { issuer, rowtap, status } = await startOAuth(t, keys, ['--oauth-scope', 'read']);
  const now = Date.now() / 1000;
  assert.deepEqual(await Promise.all(keys.map((key) => status(issuer.sign({}, key)))), [200, 200, 200, 200]);
  assert.equal(await status(issuer.sign({}, { ...keys[3], kid: undefined })), 200);
  assert.equal(await status(issuer.sign({ aud: ['other', issuer.claims.aud], scope: undefined, scp: ['read'] })), 200);
  assert.equal(await status(TOKEN), 200);

  const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const symmetric = `${encode({ alg: 'HS256', kid: 'RS256' })}.${encode(issuer.claims)}`;
  const refused = [
    ...[{ exp: now - 1 }, { exp: undefined }, { nbf: now + 300 }, { sub: undefined }].map((claims) =>
      issuer.sign(claims),
    ),
    ...['iss', 'aud'].flatMap((name) =>
      [`${issuer.claims[name]}x`, undefined].map((value) => issuer.sign({ [name]: value })),
    ),
    issuer.sign({}, await newKey('ES256')),
    (await issuer.sign()).replace(/\..*\./, `.${encode({ ...issuer.claims, sub: 'bob' })}.`),
    (await issuer.sign({}, keys[2])).replace(/[^.]*$/, ''),
    new UnsecuredJWT(issuer.claims).encode(),
    `${symmetric}.${createHmac('sha256', keys[0].jwk.n).update(symmetric).digest('base64url')}`,
    ...[{}, [], { alg: 1 }].map((header) => `${encode(header)}.e30.e30`),
    'a.b.c',
    '..',
  ];
  for (const [index, token] of refused.entries()) assert.equal(await status(token), 401, `token ${index}`);
  assert.equal(issuer.fetches, 1);

  const weak = await caller(rowtap.base, await issuer.sign({ scope: 'reader' })).select('SELECT 1');
  assert.equal(weak.status, 403);
  assert.match(weak.headers['www-authenticate'], /error="insufficient_scope".*scope="read"/);
  const brief = await issuer.sign({ exp: Date.now() / 1000 + 4 });
  assert.equal(await status(brief), 200);
  await waitFor('the token to expire', async () => (await status(brief)) === 401, 20);
});

test('the official client finds the issuer from the challenge, and subjects are kept apart', async (t) => {
  const args = ['--conn', 'private=sqlite://:memory:', '--oauth-source', 'demo'];
  const { issuer, rowtap } = await startOAuth(t, [await newKey('ES256')], args);
  const stranger = caller(rowtap.base);
  const [, where] = (await stranger.select('SELECT 1')).headers['www-authenticate'].match(/resource_metadata="(.*?)"/);
  const { resource, authorization_servers } = (await stranger.fetch(where)).json;
  assert.deepEqual([resource, authorization_servers], [`${rowtap.base}/mcp`, [issuer.url]]);

  const authProvider = new ClientCredentialsProvider({
    clientId: 'id',
    clientSecret: 'secret',
    expectedIssuer: issuer.url,
  });
  const { call } = await connectOfficial(t, 'legacy', rowtap, { authProvider });
  const { url } = (await call('run_sql', { query: 'SELECT 1 AS n', output_path: 'a.csv' })).structuredContent;
  const as = async (sub) => caller(rowtap.base, await issuer.sign({ sub }));
  assert.equal((await (await as('ann')).fetch(url)).text, 'n\r\n1\r\n');
  for (const sub of ['Ann', '../ann', 'default']) assert.equal((await (await as(sub)).fetch(url)).status, 404);
  await (await as('ann')).error('list_tables', { source: 'private' });
});

test('a failed fetch of the keys is logged without the query of their URL', async (t) => {
  const server = http.createServer((request, response) => response.writeHead(500).end());
  const args = ['--oauth-jwks-url', `http://127.0.0.1:${await listen(server)}/keys?key=hunter2`];
  const { issuer, rowtap, status } = await startOAuth(t, [await newKey('ES256')], args);
  assert.equal(await status(issuer.sign()), 503);
  await waitFor('the message', () => /keys answers with status 500/.test(rowtap.stderr));
  assert.doesNotMatch(rowtap.stderr, /hunter2/);
});

test("the issuer's keys can rotate, and its being down is not the caller's fault", async (t) => {
  const [old, fresh] = [await newKey('ES256', 'old'), await newKey('ES256', 'fresh')];
  const { issuer, status } = await startOAuth(t, [old]);
  const oldToken = await issuer.sign();
  assert.equal(await status(oldToken), 200);
  issuer.isDown = true;
  assert.equal(await status(issuer.sign({}, fresh)), 503);
  assert.equal(await status(oldToken), 200);

  Object.assign(issuer, { isDown: false, keys: [fresh] });
  const crowd = await Promise.all(Array.from({ length: 10 }, (_, jti) => status(issuer.sign({ jti: `${jti}` }))));
  assert.deepEqual([new Set(crowd), issuer.fetches], [new Set([200]), 2]);
  assert.equal(await status(oldToken), 401);
});
