// The SQL that rowtap writes must pass an independent parser, and may name only what each vendor has.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import names from '../cases/catalog-names.mjs';
import {
  binary,
  changeUrl,
  compile,
  fromPypi,
  root,
  run,
  scratchDir,
  secondTier,
  startEngine,
  startRowtap,
  tcpProxy,
  useEngine,
  viaPort,
} from '../harness/index.mjs';

const SQLGLOT_DIALECTS = { mssql: 'tsql', generic: '' };
const words = (text) => text.split(/\s+/);

function findFaults(dialect, statements) {
  const known = names[dialect] && Object.entries(names[dialect].views).map(([view, list]) => [view, words(list)]);
  const views = known ? { ...Object.fromEntries(known), 'sales.orders': ['id', 'a b'] } : null;
  const input = JSON.stringify(statements.map((sql) => [SQLGLOT_DIALECTS[dialect] ?? dialect, sql, views]));
  const { python, folder } = fromPypi('sqlglot==28.10.1', 'sqlfluff==4.5.0');
  const env = { PYTHONPATH: folder };
  const faults = JSON.parse(run(python, [path.join(root, 'tests/programs/parse_sql.py')], { input, env }));
  return statements.map((sql, i) => faults[i] ?? (known ? findWrongCall(names[dialect], sql) : null));
}

function findWrongCall({ functions, leaderOnly }, sql) {
  const code = sql.replace(/'[^']*'/g, "''").toLowerCase();
  const unknown = code.match(/\w+(?=\()/g)?.find((name) => !words(functions).includes(name));
  const misplaced = leaderOnly && /svv_|"orders"/.test(code) && code.match(leaderOnly)?.[0];
  return unknown ? `No such function: ${unknown}` : misplaced ? `Only on the leader node: ${misplaced}` : null;
}

/** BigQuery's driver has no templates, so the stand-in notes what it is sent. */
async function askBigquery(t) {
  const { standIn, ...server } = await startEngine('bigquery');
  const schema = { fields: ['id', 'a b'].map((name) => ({ name, type: 'STRING' })) };
  const rowtap = await startRowtap(t, { source: server });
  await rowtap.tool('search_schema', {});
  const contents = { count: 1, row: () => ['1', 'x'], hasMaskedColumn: true };
  for (const type of ['VIEW', 'TABLE']) {
    standIn.tables.orders = { type, schema, contents, numRows: '8000000', numBytes: `${2 ** 35}` };
    await rowtap.tool('profile_table', { table: 'orders' });
  }
  const sent = [...standIn.jobs.values()].map(({ query }) => query.replace(`${server.database}\`.\`o`, 'sales`.`o'));
  for (const part of ['COLUMN_FIELD_PATHS', 'CONSTRAINT_COLUMN_USAGE', 'TABLESAMPLE'])
    assert.match(sent.join(), RegExp(part));
  return sent;
}

// Some drivers build SQL as they go: to set up a session, and MySQL's also to browse.
const OVERHEARD = {
  mysql: { engine: 'mariadb', expected: /SET NAMES[^]*column_key/, split: splitPackets },
  redshift: {
    engine: 'redshift',
    options: { sslmode: 'disable' },
    expected: /BEGIN READ ONLY[^]*datestyle/,
    split: (bytes) => bytes.toString().match(/(BEGIN|SET|SELECT|ROLLBACK)[^\0]*/g),
  },
  clickhouse: {
    engine: 'clickhouse',
    table: 'guarded (a int) ENGINE = Memory',
    expected: /system\.settings/,
    split: splitPosts,
  },
  trino: {
    engine: 'trino',
    expected: /START TRANSACTION[^]*ROLLBACK/,
    // Neither parser knows this wrapper. What it holds is among the templates.
    split: (bytes) => splitPosts(bytes).filter((sql) => !sql.startsWith('EXECUTE IMMEDIATE')),
  },
};

function splitPosts(bytes) {
  const heads = bytes.toString('latin1').matchAll(/POST [^]*?Content-Length: (\d+)[^]*?\r\n\r\n/g);
  return [...heads].map(({ 0: head, 1: length, index }) =>
    bytes.toString('utf8', index + head.length, index + head.length + Number(length)),
  );
}

/** The SQL of each COM_QUERY and COM_STMT_PREPARE. */
function splitPackets(bytes) {
  const statements = [];
  for (let start = 0, end; start < bytes.length; start = end) {
    end = start + 4 + bytes.readUIntLE(start, 3);
    if (bytes[start + 3] === 0 && [3, 22].includes(bytes[start + 4]))
      statements.push(bytes.toString('utf8', start + 5, end));
  }
  return statements;
}

async function browse(t, source) {
  const rowtap = await startRowtap(t, { source, args: ['--max-connections', '1'] });
  await rowtap.tool('search_schema', {});
  await rowtap.tool('describe_table', { table: 'guarded' });
  await rowtap.close();
}

async function overhear(t, { engine, table = 'guarded (a int)', options, expected, split }) {
  const server = await useEngine(engine);
  await server.admin(`CREATE TABLE ${table}`);
  const chunks = [];
  const proxy = await tcpProxy(server.port ?? new URL(server.url).port, { onSend: (chunk) => chunks.push(chunk) });
  await browse(t, { url: changeUrl((await viaPort(server, proxy.port)).url, {}, options) });
  const sent = split(Buffer.concat(chunks));
  assert.match(sent.join(), expected);
  return sent;
}

async function askMssql(t) {
  const { standIn, ...server } = await startEngine('mssql');
  await browse(t, server);
  const sent = standIn.log.flatMap(({ sql }) => sql ?? []);
  assert.match(sent.join(), /IMPLICIT_TRANSACTIONS[^]*TEXTSIZE[^]*ROLLBACK/);
  return sent;
}

async function askDuckdb(t) {
  const server = await useEngine('duckdb');
  await server.admin('CREATE TABLE guarded (a int)');
  const env = {
    ROWTAP_DUCKDB_LIBRARY: compile('tests/programs/duckdb_spy.c', ['-shared', '-fPIC', `-I${root}/src`]),
    SPY_LIBRARY: path.join(path.dirname(binary), 'libduckdb.so'),
    SPY_LOG: path.join(scratchDir(), 'sent'),
  };
  await browse(t, { url: server.url, env });
  const sent = fs.readFileSync(env.SPY_LOG, 'utf8').match(/[^\0]+/g);
  assert.match(sent.join(), /SET TimeZone[^]*ATTACH[^]*lock_configuration/);
  return sent;
}

test("every dialect's SQL", { skip: !secondTier && 'the parsers come with the second tier' }, async (t) => {
  const byDialect = { bigquery: await askBigquery(t), mssql: await askMssql(t), duckdb: await askDuckdb(t) };
  for (const [dialect, how] of Object.entries(OVERHEARD)) byDialect[dialect] = await overhear(t, how);
  const sqlite = await useEngine('sqlite');
  await sqlite.admin('CREATE TABLE t (a int REFERENCES t)');
  const printed = run(path.join(path.dirname(binary), 'generated_sql'), [sqlite.url]);
  assert.match(printed, /pragma_foreign_key_list/);
  for (const [, dialect, sql] of printed.matchAll(/(\w+) ([^\0]*)\0/g)) (byDialect[dialect] ??= []).push(sql);
  for (const dialect of Object.keys(names)) assert.ok(byDialect[dialect].length > 5, dialect);

  for (const [dialect, all] of Object.entries(byDialect))
    await t.test(dialect, () => {
      const statements = [...new Set(all)];
      const faults = findFaults(dialect, statements).flatMap((fault, i) => (fault ? `${fault}\n${statements[i]}` : []));
      assert.deepEqual(faults, []);
    });

  await t.test('the check finds each kind of fault', () => {
    const cases = [
      ['SELECT (1 FROM svv_tables', /Expecting \)/],
      ['BEGIN READ', /known statement/],
      ['SELECT 1 FROM svv_tabels', /No such table/],
      ['SELECT remark FROM svv_tables', /remark/],
      ['SELECT (SELECT v.relname FROM svv_tables v) FROM pg_catalog.pg_class', /relname/],
      ["SELECT format('x')", /No such function/],
      ["SELECT 1 FROM svv_tables WHERE has_table_privilege(table_name, 'SELECT')", /leader node/],
    ];
    const faults = findFaults(
      'redshift',
      cases.map(([sql]) => sql),
    );
    cases.forEach(([sql, fault], i) => assert.match(faults[i] ?? '', fault, sql));
  });
});
