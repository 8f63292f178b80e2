// The clouds' log-ins, gateways and balancers, as mocks on loopback.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { DATASET, failure, PROJECT, USER } from '../engines/bigquery/stand-in.mjs';
import { variables } from '../engines/clickhouse.mjs';
import { throughTedious } from '../engines/mssql.mjs';
import { writeConfig } from '../harness/config.mjs';
import { dial } from '../harness/dial.mjs';
import {
  assertFields,
  certificates,
  changeUrl,
  listen,
  runRowtap,
  scratchDir,
  selectEngines,
  startEngine,
  startRowtap,
  tlsProxy,
  useEngine,
  waitFor,
} from '../harness/index.mjs';

const GUARDED = 'SELECT a FROM guarded ORDER BY a';
const ROWS = [[1], [2], [3]];
const failureOf = (rowtap, query = GUARDED) => rowtap.error('run_select_query', { query });

function write(dir, name, content) {
  const file = path.join(dir, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content));
  return file;
}

for (const { name } of await selectEngines('bigquery'))
  test(name, async (t) => {
    const server = await startEngine(name);
    const { standIn } = server;
    const ADC = 'application_default_credentials.json';
    const SCOPES = ['bigquery', 'drive'].map((scope) => `https://www.googleapis.com/auth/${scope}`);
    const user = { ...USER, token_uri: `${standIn.origin}/token` };
    const exchange = `${standIn.origin}/v1/projects/-/serviceAccounts/robot@example.com:generateAccessToken`;
    const url = (options, file = '') =>
      `bigquery://${file}?${new URLSearchParams({ endpoint: standIn.origin, dataset: DATASET, ...options })}`;
    const request = (ending) => standIn.log.findLast(({ url }) => url.pathname.endsWith(ending));
    const signedScope = () =>
      JSON.parse(Buffer.from(new URLSearchParams(request('/token').body).get('assertion').split('.')[1], 'base64url'))
        .scope;
    const select = async (t, source, env) => {
      Object.assign(standIn, { log: [], alter: undefined });
      assert.deepEqual((await (await startRowtap(t, { source, env })).select(GUARDED)).rows, ROWS);
    };

    await t.test("gcloud's log-in and project are found where it keeps them", async (t) => {
      const HOME = scratchDir();
      const folder = path.join(HOME, '.config/gcloud');
      write(folder, ADC, `\ufeff${JSON.stringify({ ...user, quota_project_id: 'quota' })}\r\n`);
      write(folder, 'active_config', 'work');
      write(folder, 'configurations/config_work', `[core]\r\naccount = a@example.com\r\nproject = ${PROJECT}\r\n`);
      for (const env of [{ HOME }, { CLOUDSDK_CONFIG: folder }]) await select(t, url(), env);
      assert.equal(request('/jobs').headers['x-goog-user-project'], 'quota');
      await select(t, url(), { GOOGLE_APPLICATION_CREDENTIALS: `${folder}/${ADC}`, GOOGLE_CLOUD_PROJECT: PROJECT });
      await select(t, url({}, write(HOME, 'other.json', { ...user, quota_project_id: PROJECT })));
    });

    await t.test('a log-in that has expired can be renewed without a restart', async (t) => {
      const dir = scratchDir();
      const file = write(dir, ADC, { ...user, refresh_token: 'old' });
      const rowtap = await startRowtap(t, { source: url({ project: PROJECT }, file) });
      assert.match(await failureOf(rowtap), /invalid_grant.*\n.*gcloud auth application-default login/);
      write(dir, ADC, user);
      assert.deepEqual((await rowtap.select(GUARDED)).rows, ROWS);
    });

    await t.test("impersonation asks as Google's own client does, and only the second token is used", async (t) => {
      const delegates = ['projects/-/serviceAccounts/between@example.com'];
      const file = { service_account_impersonation_url: exchange, source_credentials: user, delegates };
      const saved = write(scratchDir(), ADC, { type: 'impersonated_service_account', ...file });
      await select(t, url({ project: PROJECT }, saved));
      const ours = { grant: request('/token'), exchange: request(':generateAccessToken') };
      assert.equal(request('/jobs').headers.authorization, `Bearer ${ours.exchange.result.accessToken}`);

      const { Impersonated, UserRefreshClient } = await import('google-auth-library');
      const sourceClient = new UserRefreshClient({ endpoints: { oauth2TokenUrl: user.token_uri } });
      sourceClient.fromJSON(user);
      const target = { targetPrincipal: 'robot@example.com', targetScopes: SCOPES, endpoint: standIn.origin };
      await new Impersonated({ sourceClient, delegates, ...target }).getAccessToken();
      const form = ({ body }) => Object.fromEntries(new URLSearchParams(body));
      assert.notEqual(request('/token'), ours.grant);
      assert.deepEqual(form(ours.grant), form(request('/token')));
      assert.deepEqual(JSON.parse(ours.exchange.body), JSON.parse(request(':generateAccessToken').body));

      await select(t, changeUrl(server.url, {}, { impersonate: exchange }));
      assert.equal(signedScope(), 'https://www.googleapis.com/auth/iam');
      const denial = { error: { code: 403, status: 'PERMISSION_DENIED', message: 'No getAccessToken' } };
      standIn.alter = (_, usual) => (usual.accessToken ? denial : usual);
      const denied = await startRowtap(t, { source: url({ project: PROJECT }, saved) });
      assert.match(await failureOf(denied), /impersonation.*PERMISSION_DENIED.*No getAccessToken/);
    });

    await t.test('tables on Sheets get the scope of Drive, and advice if that is not enough', async (t) => {
      await select(t, server);
      assert.equal(signedScope(), SCOPES.join(' '));
      const denial = failure(403, 'accessDenied', 'Permission denied while getting Drive credentials.');
      standIn.alter = (_, usual) => (usual.jobReference ? denial : usual);
      assert.match(await failureOf(await startRowtap(t, { source: server })), /Share the sheet/);
    });

    await t.test('the metadata server is asked only when the source says so, and no proxy sees a token', async (t) => {
      const env = { GCE_METADATA_HOST: `127.0.0.1:${standIn.port}` };
      standIn.log = [];
      assert.match((await runRowtap({ source: url({ project: PROJECT }), env })).stderr, /needs credentials/);
      assert.deepEqual(standIn.log, []);
      const proxied = { http_proxy: 'http://127.0.0.1:1', no_proxy: '' };
      const endpoint = `http://localhost:${standIn.port}`;
      await select(t, url({ project: PROJECT, auth: 'metadata', endpoint }), { ...env, ...proxied });
      assert.equal(request('/default/token').url.searchParams.get('scopes'), SCOPES.join());
    });

    await t.test('with auth=token, the password is the access token', async () => {
      standIn.tokens.set('printed', Infinity);
      const options = { port: standIn.port, passwords: ['printed', 'stale', '-'] };
      assert.match(
        await dial(url({ project: PROJECT, auth: 'token' }), GUARDED, options),
        /^ok\n\[authError\].*\n.*needs a password_command/,
      );
    });

    await t.test("a command's token that expires between two pages is fetched again", async (t) => {
      const dir = scratchDir();
      const source = {
        url: url({ project: PROJECT, auth: 'token' }),
        password_command: ['cat', write(dir, 'token', 'first')],
      };
      standIn.tokens.set('first', Infinity).set('second', Infinity);
      standIn.alter = (_, usual) => {
        if (usual.rows && standIn.tokens.delete('first')) write(dir, 'token', 'second');
        return usual;
      };
      const rowtap = await startRowtap(t, { args: writeConfig({ sources: { warehouse: source } }) });
      assert.equal((await rowtap.export(server.engine.conformance.series(30_000), 'csv')).rows, 30_000);
    });

    await t.test("the default dataset's project is listed too", async (t) => {
      const datasets = ['b', 'a'].map((datasetId) => ({ datasetReference: { projectId: 'data', datasetId } }));
      standIn.alter = ({ url }, usual) => (url.pathname.endsWith('/data/datasets') ? { datasets } : usual);
      for (const [dataset, expected] of [
        ['data.a', [DATASET, 'data.a', 'data.b']],
        [`${PROJECT}.${DATASET}`, [DATASET]],
      ]) {
        const rowtap = await startRowtap(t, { source: changeUrl(server.url, {}, { dataset }) });
        assert.deepEqual((await rowtap.tool('list_databases', {})).result, expected);
      }
    });

    await t.test('credentials that cannot work stop the start', async () => {
      const file = (content) => write(scratchDir(), ADC, content);
      const impersonating = (service_account_impersonation_url) =>
        file({ source_credentials: user, service_account_impersonation_url });
      for (const [source, message] of [
        [url({}, file(user)), /needs a project/],
        [url({}, file({ type: 'external_account' })), /auth=token/],
        [url({}, file({ ...user, token_uri: 'ftp://127.0.0.1/' })), /token_uri must be an https/],
        [url({}, impersonating(undefined)), /impersonation_url must be an https/],
        [url({ impersonate: exchange }, impersonating(exchange)), /already/],
        [url({ auth: 'token' }, file(user)), /not both/],
        [url({ auth: 'magic' }), /metadata or token/],
      ]) {
        const { code, stderr } = await runRowtap({ source });
        assert.notEqual(code, 0);
        assert.match(stderr, message);
        assert.doesNotMatch(stderr, /s3cret/);
      }
    });
  });

for (const { start } of await selectEngines('mssql')) {
  test('SQL Server gets read-only intent when the URL or a secondary asks for it', async (t) => {
    const secondary = ({ isReadOnly }) => !isReadOnly && [978, 14, 'Only with the intent set to read only.'];
    for (const [refuse, application_intent, intents] of [
      [undefined, '', [false]],
      [undefined, 'readonly', [true]],
      [secondary, '', [false, true]],
      [secondary, 'ReadWrite', [false]],
    ]) {
      const server = await start({ refuse });
      const rowtap = await startRowtap(t, { source: changeUrl(server.url, {}, { application_intent }) });
      if (application_intent === 'ReadWrite') assert.match(await failureOf(rowtap), /Msg 978/);
      else assert.deepEqual((await rowtap.select(GUARDED)).rows, ROWS);
      assert.deepEqual(
        server.standIn.logins.map(({ isReadOnly }) => isReadOnly),
        intents,
      );
    }
    assert.match((await runRowtap({ source: 'mssql://a@127.0.0.1:1?application_intent=x' })).stderr, /ReadOnly or/);
  });

  test("Azure SQL's redirection is followed, or else the release of FreeTDS is named", async (t) => {
    const node = await start();
    const url = changeUrl((await start({ redirectTo: node.port })).url, { hostname: 'localhost' });
    assert.deepEqual(await throughTedious({ url }, [GUARDED], { readOnlyIntent: true }), [ROWS]);
    assertFields(node.standIn.logins.pop(), { isReadOnly: true });
    const source = changeUrl(url, {}, { trust_server_certificate_ca: certificates().ca });
    const result = await (await startRowtap(t, { source })).call('run_select_query', { query: GUARDED });
    if (result.isError) return assert.match(result.content[0].text, /v1\.3\.1[67], which cannot follow/);
    assert.deepEqual(result.structuredContent.rows, ROWS);
    assertFields(node.standIn.logins.pop(), { encryption: 'all' });
  });
}

/** Passes requests on to ClickHouse as they stream. `intercept(sql, response, forward)` may answer in its place. */
async function balancer(server, intercept) {
  const proxy = http.createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const { method, url: path, headers } = request;
    const forward = (take = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))) =>
      http.request({ host: '127.0.0.1', port: server.port, method, path, headers, agent: false }, take).end(body);
    delete headers.expect;
    intercept(`${body}`, response, forward);
  });
  return changeUrl(server.url, { port: await listen(proxy) });
}

for (const { name } of await selectEngines('clickhouse'))
  test(name, { concurrency: true }, async (t) => {
    const server = await useEngine(name);
    server.port ??= new URL(server.url).port;

    const choosesTls = t.test('TLS is chosen by the port, the host or a certificate', async (t) => {
      // The proxy stands for every host, and refuses. A tunnel is what a client asks for to speak TLS.
      let asked;
      const proxy = http.createServer((request, response) => response.writeHead(403).end((asked = request.url)));
      proxy.on('connect', (request, socket) => {
        asked = `https://${request.url}`;
        socket.end('HTTP/1.1 403 No\r\n\r\n');
      });
      const origin = `http://127.0.0.1:${await listen(proxy)}`;
      const own = { HOST: 'db.invalid', PASSWORD: 'x' };
      for (const [source, expected, message = /403/] of [
        ['clickhouse://localhost:8443', 'https://localhost:8443'],
        ['clickhouse://localhost:443', 'https://localhost:443'],
        ['clickhouse://localhost:8443?protocol=http', 'http://localhost:8443'],
        ['clickhouse+http://localhost:443', 'http://localhost:443'],
        ['clickhouse://u:x@db.invalid', 'http://db.invalid:8123'],
        [{ PASSWORD: 'x', HOST: 'localhost' }, 'http://localhost:8123'],
        [{ HOST: 'localhost', CA_CERT: certificates().ca }, 'https://localhost:8443'],
        ['clickhouse+http://localhost:1?protocol=https', 'https://localhost:1'],
        [{ ...own, PORT: '8443' }, 'https://db.invalid:8443'],
        [{ ...own, PORT: '8123' }, 'http://db.invalid:8123'],
        [{ ...own, SECURE: 'false' }, 'http://db.invalid:8123'],
        [{ ...own, PASSWORD: '' }, 'http://db.invalid:8123'],
      ]) {
        const given = typeof source === 'string' ? [] : Object.entries(source);
        const env = Object.fromEntries(given.map(([name, value]) => [`CLICKHOUSE_${name}`, value]));
        const rowtap = await startRowtap(t, {
          source: given.length ? { env } : source,
          env: { http_proxy: origin, https_proxy: origin },
        });
        assert.match(await failureOf(rowtap), message);
        assert.ok(asked.startsWith(expected), `${asked} for ${JSON.stringify(source)}`);
      }
      const { port } = new URL(origin);
      assert.match(await dial('clickhouse://a.clickhouse.cloud', 'SELECT 1', { port }), /TLS with .*:8443/);
    });

    const asks = t.test('variables that leave TLS open get it if the server has it', async () => {
      const secure = await tlsProxy(server.port);
      // The proxy stands for db.invalid, which has a port with TLS, one without, or both.
      let [tlsPort, plainPort, sentInClear] = [];
      const proxy = http.createServer((request, response) => {
        const { port, pathname, search } = new URL(request.url);
        sentInClear ||= Boolean(request.headers.authorization);
        if (Number(port) !== plainPort) return response.writeHead(503).end();
        const { method, headers } = request;
        const pass = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
        request.pipe(
          http.request({ host: '127.0.0.1', port: server.port, path: pathname + search, method, headers }, pass),
        );
      });
      proxy.on('connect', (request, socket) => {
        const port = { [tlsPort]: secure.port, [plainPort]: server.port }[request.url.split(':')[1]];
        if (!port) return socket.end('HTTP/1.1 503 No\r\n\r\n');
        socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
        socket.pipe(net.connect(port, '127.0.0.1').on('error', () => socket.destroy())).pipe(socket);
      });
      const origin = `http://127.0.0.1:${await listen(proxy)}`;
      const env = { ...variables(server), CLICKHOUSE_HOST: 'db.invalid', http_proxy: origin, https_proxy: origin };
      for (const [CLICKHOUSE_PORT, ports, CLICKHOUSE_VERIFY, outcome, isInClear] of [
        ['', [8443, 8123], 'false', /^42/m, false],
        ['', [8443, 8123], '', /certificate[^]*CLICKHOUSE_SECURE=false/, false],
        ['', [0, 8123], '', /^42/m, true],
        ['', [0, 0], '', /Cannot connect/, false],
        ['7', [7, 0], 'false', /^42/m, false],
        ['7', [0, 7], '', /^42/m, true],
      ]) {
        [tlsPort, plainPort, sentInClear] = [...ports, false];
        const options = { args: ['query', 'SELECT 41 + 1'], env: { ...env, CLICKHOUSE_PORT, CLICKHOUSE_VERIFY } };
        const { stdout, stderr } = await runRowtap(options);
        assert.match(stdout + stderr, outcome);
        assert.equal(sentInClear, isInClear, `${ports}`);
      }
    });

    const waits = t.test('a waking service is waited for, and one that stays away is named', async (t) => {
      const refusals = [503, 504, 429];
      const source = await balancer(server, (sql, response, forward) =>
        refusals.length ? response.writeHead(refusals.shift()).end() : forward(),
      );
      const rowtap = await startRowtap(t, { source });
      for (const n of [1, 2]) {
        assert.deepEqual((await rowtap.select(`SELECT ${n}`)).rows, [[n]]);
        refusals.push(503);
      }
      const away = await balancer(server, (sql, response) => response.writeHead(503).end());
      const impatient = await startRowtap(t, { source: away, args: ['--query-timeout', '1'] });
      await waitFor('the reason', async () => /HTTP status 503/.test(await failureOf(impatient)));
    });

    const stops = t.test('a query that outlasts a gateway is tried again, and not left running', async (t) => {
      const isRunning = async () => (await server.running()).some((sql) => sql.includes('outlasting'));
      let [tries, timeouts] = [0, 1];
      const source = await balancer(server, async (sql, response, forward) => {
        if (!sql.includes('outlasting') || !sql.startsWith('SELECT')) return forward();
        tries++;
        if (timeouts-- <= 0) return forward();
        let hasEnded = false; // on a busy machine, a short query may end between two looks
        if (tries === 1) forward((answer) => answer.resume().on('end', () => (hasEnded = true))).on('error', () => {});
        await waitFor('the first try', () => hasEnded || isRunning());
        response.writeHead(504).end();
      });
      const rowtap = await startRowtap(t, { source });
      const slow = (rows) =>
        `SELECT sum(sleepEachRow(0.1)) AS outlasting FROM numbers(${rows}) SETTINGS max_block_size = 1`;
      assert.deepEqual((await rowtap.select(slow(15))).rows, [[0]]);
      [tries, timeouts] = [0, Infinity];
      assert.match(await failureOf(rowtap, slow(10_000)), /504/);
      assert.equal(tries, 3);
      await waitFor('the query to stop', async () => !(await isRunning()));
    });

    const staysAlive = t.test('a slow query sends signs of life, and its values and errors stay right', async (t) => {
      const signs = [];
      const source = await balancer(server, (sql, response, forward) =>
        forward((answer) => {
          signs.push(answer.rawHeaders.filter((name) => name === 'X-ClickHouse-Progress').length);
          answer.pipe(response.writeHead(answer.statusCode, answer.rawHeaders));
        }),
      );
      const rowtap = await startRowtap(t, { source, args: ['--query-timeout', '16'] });
      const from =
        "FROM numbers(25) WHERE NOT sleepEachRow(0.1) SETTINGS max_block_size = 1, session_timezone = 'Asia/Seoul'";
      const [{ rows }, message] = await Promise.all([
        rowtap.select(`SELECT toDateTime(max(number)) ${from}`),
        failureOf(rowtap, `SELECT sum(throwIf(number = 24, 'late')) ${from}`),
      ]);
      assert.deepEqual(rows, [['1970-01-01 09:00:24+09:00']]);
      assert.match(message, /^Error: Code: 395.*late/);
      assert.equal(signs.filter(Boolean).length, 2);
    });
    await Promise.all([choosesTls, asks, waits, stops, staysAlive]);
  });
