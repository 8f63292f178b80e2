// What is particular to BigQuery, mostly against the stand-in. Nothing here reaches beyond loopback.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { accountUrl, DATASET, failure, googleClient, PROJECT, record } from '../engines/bigquery/stand-in.mjs';
import { dial } from '../harness/dial.mjs';
import {
  assertExportsFail,
  assertSeries,
  certificates,
  assertFields,
  changeUrl,
  readCsv,
  runRowtap,
  scratchDir,
  sanitizer,
  selectEngines,
  sleep,
  startEngine,
  startRowtap,
  tcpProxy,
  tlsProxy,
  useEngine,
} from '../harness/index.mjs';

const GUARDED = 'SELECT a FROM guarded ORDER BY a';
const ROWS = [[1], [2], [3]];
const isPage = ({ url }) => url.pathname.includes('/queries/');
const isInsert = ({ url, body }) => url.pathname.endsWith('/jobs') && !JSON.parse(body).configuration.dryRun;

/** The first request that matches gets this answer in place of its own. */
function once(standIn, matches, answer) {
  standIn.alter = (request, usual) => {
    if (!matches(request)) return usual;
    standIn.alter = undefined;
    return answer;
  };
}

async function assertGoogleReads(run, values) {
  const expected = {
    BOOLEAN: ({ json }, v) => assert.equal(v, json),
    STRING: ({ json }, v) => assert.equal(v, json),
    RECORD: ({ json }, v) => assert.deepEqual(v, json),
    FLOAT: ({ json }, v) => assert.equal(v, Number(json)),
    NUMERIC: ({ json }, v) => assert.ok(v.eq(json)),
    BYTES: ({ json }, v) => assert.equal(`\\x${v.toString('hex')}`, json),
    TIMESTAMP: ({ json }, v) => assert.equal(v.value.slice(0, 26), json.slice(0, 26).replace(' ', 'T')),
  };
  for (const value of values) {
    const [{ v }] = await run(`SELECT ${value.sql} AS v`);
    expected[value.field?.[0]]?.(value, v);
  }
}

async function assertExportedInOrder(rowtap, query, count) {
  const { rows } = readCsv((await rowtap.export(query, 'csv')).path);
  assert.equal(rows.length, count);
  assert.equal(
    rows.findIndex(([n], i) => Number(n) !== i + 1),
    -1,
  );
}

for (const { name, conformance: cases } of await selectEngines('bigquery-emulator'))
  test(`${name}: Google's client reads the same values, and ranges of rows come in order`, async (t) => {
    const server = await useEngine(name);
    const google = await googleClient(new URL(server.url).searchParams.get('endpoint'));
    await assertGoogleReads(async (query) => (await google.query(query))[0], cases.values);
    await assertExportedInOrder(
      await startRowtap(t, { source: server }),
      `${cases.series(350_000)} ORDER BY n`,
      350_000,
    );
  });

for (const { name, conformance: cases } of await selectEngines('bigquery'))
  test(name, async (t) => {
    const server = await startEngine(name);
    const { standIn } = server;
    const rowtap = await startRowtap(t, { source: server });
    const check = (title, body) =>
      t.test(title, (t) => {
        Object.assign(standIn, { alter: undefined, tokenSeconds: 3600, log: [] }).jobs.clear();
        return body(t);
      });

    await check("Google's client reads the stand-in as we do", async () => {
      standIn.tokens.set('static', Infinity);
      const google = await googleClient(standIn.origin);
      const run = async (query, options) => {
        const [job] = await google.createQueryJob({ query, ...options });
        return (await job.getQueryResults())[0];
      };
      assert.deepEqual(await run(GUARDED), [{ a: 1 }, { a: 2 }, { a: 3 }]);
      assert.equal((await run(cases.series(15_000))).length, 15_000);
      assert.deepEqual(await run('SELECT a FROM guarded WHERE a = @p1', { params: { p1: 2 } }), [{ a: 2 }]);
      await assert.rejects(run(cases.badSql.sql), /Unrecognized name/);
      await assertGoogleReads(run, cases.values);
      const [[dataset]] = await google.getDatasets();
      assert.equal(dataset.id, DATASET);
      assert.equal((await dataset.getTables())[0].length, 4);
      assert.equal((await dataset.table('customers').getMetadata())[0].description, 'People who buy');
      assert.deepEqual((await dataset.table('guarded').getRows({ startIndex: '1' }))[0], [{ a: 2 }, { a: 3 }]);
      const [slow] = await google.createQueryJob(cases.slow('google'));
      await slow.cancel();
      assert.deepEqual(await server.running(), []);
    });

    await check('only what the dry run calls a SELECT becomes a job', async () => {
      assert.match(await rowtap.error('run_select_query', { query: "SELECT 'a script in disguise'" }), /SCRIPT/);
      assert.equal(standIn.jobs.size, 0);
    });

    await check('a token is renewed before it runs out, and when it is revoked', async (t) => {
      standIn.tokenSeconds = 2;
      const fresh = await startRowtap(t, { source: server });
      const count = (matches) => standIn.log.filter(matches).length;
      await fresh.select(GUARDED);
      standIn.tokenSeconds = 3600;
      await sleep(2000);
      await fresh.select(GUARDED);
      assert.equal(
        count(({ result }) => result.error),
        0,
      );
      const granted = count(({ result }) => result.access_token);
      await fresh.select(GUARDED);
      standIn.tokens.clear();
      assert.deepEqual((await fresh.select(GUARDED)).rows, ROWS);
      assert.equal(
        count(({ result }) => result.access_token),
        granted + 1,
      );
    });

    await check('transient errors are retried, and no others', async () => {
      once(standIn, ({ url }) => url.searchParams.has('startIndex'), failure(403, 'rateLimitExceeded', 'Slow down'));
      await assertSeries((await rowtap.export(cases.series(15_000), 'csv')).path, 15_000);
      for (const reason of ['quotaExceeded', 'jobBackendError']) {
        once(standIn, isPage, failure(403, reason, 'No'));
        assert.match(await rowtap.error('run_select_query', { query: GUARDED }), new RegExp(reason));
      }
    });

    await check('a job whose answer was lost is not run twice', async () => {
      once(standIn, isInsert, null);
      assert.deepEqual((await rowtap.select(GUARDED)).rows, ROWS);
      assert.equal(standIn.jobs.size, 1);
    });

    await check('missing rows and broken pages are errors', async () => {
      await assertExportsFail(rowtap, 'SELECT n FROM short', /announced 11 rows.* 10/);
      const breakages = [
        (page) => JSON.stringify(page).slice(0, -30),
        (page) => ({ ...page, rows: [{ f: [] }] }),
        (page) => ({ ...page, rows: page.rows.map(() => record([{ v: '1' }])) }),
        (page) => `{"schema":${'['.repeat(100_000)}${JSON.stringify(page)}`,
      ];
      for (const breakage of breakages) {
        standIn.alter = (request, usual) => (usual.rows ? breakage(usual) : usual);
        await assertExportsFail(rowtap, cases.series(5), /cut short|deeper than the limit/);
      }
    });

    await check("an export's pages come side by side, and stay in order", async () => {
      const held = [];
      standIn.alter = async ({ url }, usual) => {
        if (!url.searchParams.has('startIndex') || held.length === 8) return usual;
        await new Promise((resolve) => held.push(resolve) === 8 && held.toReversed().forEach((release) => release()));
        return usual;
      };
      const assertInOrder = (count) => assertExportedInOrder(rowtap, cases.series(count), count);
      await assertInOrder(70_001);
      assert.equal(standIn.jobs.size, 1);
      const cut = (page, start, length) => ({
        ...page,
        rows: page.rows.slice(0, length),
        pageToken: btoa(`${start + length}`),
      });
      for (const length of [0, 1000]) {
        standIn.alter = ({ url }, usual) => {
          const start = Number(url.searchParams.get('startIndex'));
          return start && usual.rows.length > length ? cut(usual, start, length) : usual;
        };
        await assertInOrder(30_000);
      }
    });

    await check('a range that holds other rows than were asked for is an error', async () => {
      const fromStart = (page) => ({
        ...page,
        rows: page.rows.map((_, i) => record(`${i + 1}`)),
        pageToken: btoa('1'),
      });
      const tooLong = (page) => ({ ...page, rows: [...page.rows, record('1')] });
      for (const change of [fromStart, tooLong]) {
        standIn.alter = ({ url }, usual) => (url.searchParams.has('startIndex') ? change(usual) : usual);
        await assertExportsFail(rowtap, cases.series(20_000), /other rows than were asked for/);
      }
    });

    await check('a failed range ends the export while others still wait', async () => {
      standIn.alter = ({ url }, usual) => {
        const start = url.searchParams.get('startIndex');
        return !start ? usual : start === '7000' ? failure(400, 'invalid', 'No range') : new Promise(() => {});
      };
      await assertExportsFail(rowtap, cases.series(50_000), /No range/);
    });

    await check('a later page with other columns is an error', async () => {
      const schema = { fields: [{ name: 'n', type: 'TIMESTAMP', mode: 'NULLABLE' }] };
      for (const change of [(page) => ({ ...page, schema }), (page) => ({ rows: page.rows, ...page, schema })]) {
        standIn.alter = ({ url }, usual) => (url.searchParams.has('pageToken') ? change(usual) : usual);
        await assertExportsFail(rowtap, cases.series(8000), /later page.*other columns/);
      }
    });

    await check('a refusal is not taken for a missing name', async () => {
      const calls = [
        ['list_tables', { database: 'secret' }],
        ['list_tables', { database: 'other.secret' }],
        ['search_schema', { database: 'secret' }],
        ['describe_table', { table: 'secret' }],
        ['describe_table', { table: 'secret.t' }],
        ['profile_table', { table: 'secret', database: DATASET }],
      ];
      for (const [status, reason] of [
        [403, 'accessDenied'],
        [403, 'quotaExceeded'],
        [403, 'billingNotEnabled'],
        [403, 'policyViolation'],
        [400, 'invalid'],
      ]) {
        standIn.alter = ({ url, body }, usual) => (/secret/.test(url + body) ? failure(status, reason, 'No') : usual);
        for (const call of calls) assert.match(await rowtap.error(...call), new RegExp(`^Error: ${reason}: No`));
      }
      const bare = { error: { code: 403, message: 'No', status: 'PERMISSION_DENIED' } };
      standIn.alter = ({ url, body }, usual) => (/secret/.test(url + body) ? bare : usual);
      for (const call of calls) assert.match(await rowtap.error(...call), /^Error: PERMISSION_DENIED: No/);
      standIn.alter = undefined;
      for (const call of calls) assert.match(await rowtap.error(...call), /does not exist/);
    });

    await check('a link that was dropped while idle is replaced', async (t) => {
      const calls = [
        (client) => client.select(GUARDED),
        (client) => client.tool('describe_table', { table: 'guarded' }),
        (client) => client.export(GUARDED, 'csv'),
      ];
      const callAcrossDrop = async (call) => {
        const proxy = await tcpProxy(server.port);
        const source = accountUrl(`http://127.0.0.1:${proxy.port}`, standIn.key.privateKey);
        const client = await startRowtap(t, { source });
        await client.select(GUARDED);
        await sleep(1500);
        proxy.drop();
        await call(client);
      };
      await Promise.all(calls.map(callAcrossDrop));
      assert.equal(standIn.jobs.size, calls.length + 2, 'no job runs twice');
    });

    await check('a huge cell or array fails its call alone', async (t) => {
      const page = (field, value) =>
        `{"schema":{"fields":[${JSON.stringify(field)}]},"totalRows":"2","jobComplete":true,` +
        `"rows":[{"f":[{"v":null}]},{"f":[{"v":${value}}]}]}`;
      const pages = [
        page({ name: 's', type: 'STRING' }, `"${'x'.repeat(100e6)}"`),
        page({ name: 'a', type: 'INTEGER', mode: 'REPEATED' }, `[${'{"v":"1"},'.repeat(9e6)}{"v":"1"}]`),
      ];
      const capped = await startRowtap(t, {
        source: server,
        wrapper: sanitizer ? [] : ['prlimit', '--data=600000000'],
      });
      for (const text of pages) {
        const compressed = gzipSync(text, { level: 1 });
        standIn.alter = (request, usual) => (isPage(request) && usual.rows ? compressed : usual);
        const { rows, truncated } = await capped.select(cases.series(2));
        assert.deepEqual([rows, truncated], [[[null]], true]);
        if (!sanitizer) await assertExportsFail(capped, cases.series(2), /too large for the memory/);
      }
      standIn.alter = undefined;
      assert.deepEqual((await capped.select(GUARDED)).rows, ROWS);
    });

    await check("a page's members may come in any order", async () => {
      standIn.alter = (request, usual) =>
        Object.fromEntries(Object.entries(usual).sort(([a], [b]) => (a < b ? -1 : 1)));
      await assertSeries((await rowtap.export(cases.series(15_000), 'csv')).path, 15_000);
    });

    await check('a list that skips a location is an error', async () => {
      standIn.alter = (request, usual) => (usual.datasets ? { ...usual, unreachable: ['europe-west5'] } : usual);
      assert.match(await rowtap.error('list_databases', {}), /incomplete.*europe-west5/);
    });

    await check('partitions, clusters and keys into another project', async () => {
      const referencedTable = { projectId: 'other', datasetId: DATASET, tableId: 'far' };
      const columnReferences = [{ referencingColumn: 'a', referencedColumn: 'id' }];
      const { guarded } = standIn.tables;
      Object.assign(standIn.tables, {
        daily: { ...guarded, timePartitioning: { type: 'DAY' }, clustering: { fields: ['a', 'b'] } },
        ranged: {
          ...guarded,
          rangePartitioning: { field: 'bucket' },
          tableConstraints: { foreignKeys: [{ referencedTable, columnReferences }] },
        },
      });
      const schema = await rowtap.tool('search_schema', {});
      for (const key of [/_PARTITIONTIME/, /a, b/, /bucket/]) assert.match(schema, key);
      assert.match((await rowtap.tool('describe_table', { table: 'ranged' })).result[0].references, /other\.shop/);
      assertFields(await rowtap.tool('describe_table', { table: 'daily' }), {
        partition_key: '_PARTITIONTIME BY DAY',
        sorting_key: 'a, b',
      });
      standIn.tables.seen = { ...guarded, type: 'VIEW', view: { query: 'SELECT 1\n  AS a' } };
      assertFields(await rowtap.tool('describe_table', { table: 'seen' }), { view_sql: 'SELECT 1 AS a' });
    });

    await check('partitions and the keys to a table cost nothing', async () => {
      const { guarded } = standIn.tables;
      const partitions = Array.from({ length: 1500 }, (_, i) => `${1500 - i}`);
      const keyTo = (datasetId) => ({
        referencedTable: { projectId: PROJECT, datasetId, tableId: 'hub' },
        columnReferences: ['b', 'a'].map((name) => ({ referencingColumn: `hub_${name}`, referencedColumn: name })),
      });
      Object.assign(standIn.tables, {
        hub: {
          ...guarded,
          rangePartitioning: { field: 'a' },
          tableConstraints: { primaryKey: { columns: ['b', 'a'] } },
          contents: { partitions },
        },
        spoke: { ...guarded, tableConstraints: { foreignKeys: [keyTo(DATASET)] } },
        stranger: { ...guarded, tableConstraints: { foreignKeys: [keyTo('elsewhere')] } },
      });
      const jobs = standIn.jobs.size;
      assertFields(await rowtap.tool('describe_table', { table: 'hub' }), {
        partition_count: 1500,
        partitions: /^1,2,.*1488 more.*,1500$/,
        referenced_by: ['spoke(hub_b, hub_a) -> hub(b, a)'],
        notes: undefined,
      });
      standIn.alter = ({ url }, usual) =>
        /spoke|SUMMARY/.test(url.pathname) ? failure(403, 'accessDenied', 'Access Denied') : usual;
      assertFields(await rowtap.tool('describe_table', { table: 'hub' }), {
        partition_key: 'a',
        notes: /partitions could not be listed.*Not all tables were searched/,
      });
      assert.equal(standIn.jobs.size, jobs);
    });

    await check('5,000 tables are listed and described without a job', async () => {
      for (let i = 0; i < 5000; i++) standIn.tables[`t${i}`] = standIn.tables.guarded;
      const { result } = await rowtap.tool('list_tables', { pattern: 't4999' });
      assert.deepEqual(
        result.map((table) => table.name),
        ['t4999'],
      );
      assert.equal((await rowtap.tool('describe_table', { table: 't4999' })).result.length, 1);
      assert.equal(standIn.jobs.size, 0);
    });

    await check("a Dial's address is taken and its password refused, and an error's reason is its code", async () => {
      const { port } = await tlsProxy(server.port);
      const at = (host) => changeUrl(server.url, {}, { endpoint: `https://${host}:1`, ca_cert: certificates().ca });
      assert.equal(await dial(at('localhost'), GUARDED, { port }), 'ok\n');
      assert.ok(
        standIn.log.some(({ url }) => url.pathname.includes('/jobs/')),
        'the bill is fetched in the same way',
      );
      assert.match(await dial(at('localhost'), cases.badSql.sql, { port }), /^\[invalidQuery\] /);
      assert.match(await dial(at('127.0.0.2'), GUARDED, { port }), /TLS with/);
      assert.match(await dial(at('localhost'), GUARDED, { port, passwords: ['secret'] }), /takes no password/);
    });

    await check('bad settings stop the start', async () => {
      const file = path.join(scratchDir(), 'key.json');
      fs.writeFileSync(file, '{"private_key": "s3cret');
      for (const [source, message] of [
        [`bigquery://${file}.missing`, /key\.json\.missing/],
        [`bigquery://${file}`, /not a service account's key/],
        [server.url.replace('endpoint=http', 'endpoint=ftp'), /endpoint must be an https/],
        [`${server.url}&maximum_bytes_billed=1TB`, /maximum_bytes_billed/],
      ]) {
        const { code, stderr } = await runRowtap({ source });
        assert.notEqual(code, 0);
        assert.match(stderr, message);
        assert.doesNotMatch(stderr, /s3cret/);
      }
    });
  });
