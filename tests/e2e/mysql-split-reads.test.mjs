// On MySQL and MariaDB, an export through several readers is the single reader's, byte for byte.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import mysql from 'mysql2/promise';
import { isOldMysql } from '../engines/mariadb.mjs';
import {
  changeUrl,
  duckdb,
  keepNear,
  listen,
  secondTier,
  selectEngines,
  startRaw,
  waitFor,
} from '../harness/index.mjs';

const ROWS = 6000; // of 2 kB each
const COM_STMT_EXECUTE = 23;
const LOGGING = {
  mariadb: ['--log-bin=log', '--server-id=1'],
  mysql: ['--log-bin=log', '--server-id=1', '--gtid-mode=ON', '--enforce-gtid-consistency=ON'],
};

/** [the key's columns, their values for a number n, the primary key] */
const KEYS = {
  sparse: ['k BIGINT', 'IF(n = 1, -9223372036854775808, IF(n = 2, 9223372036854775807, n))', 'k'],
  wide: ['k BIGINT', '(n - 3000) * 3000000000000000', 'k'],
  huge: ['k BIGINT UNSIGNED', '18446744073709551615 - n', 'k'],
  tenants: ['a TINYINT, d DATETIME(3), k DECIMAL(9,2)', "n > 99, '2031-01-01' + INTERVAL n % 3 DAY, n / -4", 'a, d, k'],
  words: ['k VARCHAR(80) CHARACTER SET latin1', "CONCAT(ELT(1 + n % 4, 'é', 'E', '''', 'z'), SHA2(n, 256))", 'k'],
  bytes: ["k VARBINARY(32), e ENUM('z', 'a')", 'UNHEX(SHA2(n DIV 2, 256)), 1 + n % 2', 'k, e'],
};

/** Keys whose order in the table may not be that of a comparison. */
const UNFIT_KEYS = {
  falling: ['k INT', 'n', 'k DESC'],
  thai: ['k CHAR(3) CHARACTER SET tis620, n INT', "ELT(1 + n % 4, 'เก', 'ก', 'ก่', 'ข'), n", 'k, n'],
  uuids: ['k UUID', 'UUID()', 'k'],
};

/**
 * A proxy that sees which connections take a snapshot and read ranges. It holds the first reader's ranges until
 * another has tried to join, and awaits `beforeFirst` and `beforeJoin` before it passes on those snapshots.
 */
async function watchReaders(port) {
  const watch = {
    start(hooks) {
      Object.assign(watch, { hooks, readers: new Set(), snapshots: 0 });
      watch.hasTried = new Promise((resolve) => (watch.tried = resolve));
    },
  };
  async function relay(client, upstream, chunk) {
    if (chunk.includes('START TRANSACTION')) {
      const isFirst = watch.snapshots++ === 0;
      await watch.hooks[isFirst ? 'beforeFirst' : 'beforeJoin']?.();
      client.role = isFirst ? 'first' : 'joining';
    } else if (client.role && chunk.includes('SET NAMES')) {
      if (client.role === 'joining') watch.tried();
      client.role = undefined;
    } else if (client.role && (chunk[4] === COM_STMT_EXECUTE || /LIMIT \d+, 1|TRUE AND/.test(chunk))) {
      watch.readers.add(client);
      if (client.role === 'joining') watch.tried();
      else await Promise.race([watch.hasTried, sleep(chunk[4] === COM_STMT_EXECUTE ? 5000 : 200, 0, { ref: false })]);
    }
    upstream.write((client.role === 'joining' && watch.hooks.editJoin?.(chunk)) || chunk);
  }
  const proxy = net.createServer({ noDelay: true }, (client) => {
    const upstream = net.connect({ port, host: '127.0.0.1', noDelay: true }).unref();
    let relayed = Promise.resolve();
    client.on('data', (chunk) => (relayed = relayed.then(() => relay(client, upstream, chunk))));
    client.on('error', () => {}).on('close', () => upstream.destroy());
    upstream.on('error', () => client.destroy()).pipe(client);
  });
  watch.start({});
  return Object.assign(watch, { port: await listen(proxy) });
}

/** A server of the test's own, since a split needs one on which nothing else runs, and a login that can only read. */
async function setUp(t, engine, args) {
  const started = await engine.start(args);
  t.after(() => started.kill());
  const server = { ...started, ...(await engine.isolate(started, 'shop')) };
  const admin = (statements) => engine.admin(server, [statements].flat());
  const fill = (table, [columns, values, key], options = '') =>
    admin([
      `CREATE TABLE ${table} (${columns}, balance INT, pad VARCHAR(2000) CHARACTER SET latin1, PRIMARY KEY (${key}))
       ${options}`,
      `INSERT INTO ${table} SELECT ${values}, 0, REPEAT(SHA2(n, 256), 30) FROM (${engine.conformance.series(ROWS)}) s`,
      `ANALYZE TABLE ${table}`,
    ]);
  await fill('big', ['id INT, line INT', 'n DIV 3, n % 3', 'id, line']);
  await admin(["CREATE USER looker IDENTIFIED BY 'looker-s3cret'", 'GRANT SELECT ON shop.* TO looker']);
  const watch = await watchReaders(server.port);
  const url = changeUrl(server.url, { username: 'looker', password: 'looker-s3cret' }, { compress: false });
  const single = await startRaw(t, { source: url, args: ['--max-readers=1'] });
  const watchedUrl = changeUrl(url, { port: watch.port });
  const several = await startRaw(t, { source: watchedUrl, args: ['--max-readers=2'] }).then(keepNear);

  async function exportWith(query, { extension = 'csv', ...hooks } = {}) {
    watch.start(hooks);
    const { path } = await several.export(query, extension);
    return { path, readers: watch.readers.size, snapshots: watch.snapshots };
  }
  async function assertSameFile(query, path, extension = 'csv') {
    const one = await single.export(query, extension);
    assert.ok(fs.readFileSync(one.path).equals(fs.readFileSync(path)), query);
  }
  /** The server's own background work can spoil a proof, so this tries until it gets that far. */
  async function exportUntil(isFarEnough, query, options) {
    for (let tries = 1; ; tries++) {
      const outcome = await exportWith(query, options);
      if (isFarEnough(outcome)) return outcome;
      assert.ok(tries < 30, `${query}: ${JSON.stringify(outcome)}`);
      await sleep(100);
    }
  }
  async function assertSplit(query, options = {}) {
    const { path } = await exportUntil(({ readers }) => readers === 2, query, options);
    await assertSameFile(query, path, options.extension);
  }
  async function connect() {
    const ssl = isOldMysql ? undefined : { rejectUnauthorized: false };
    const connection = await mysql.createConnection({ uri: server.url, ssl, multipleStatements: true });
    t.after(() => connection.destroy());
    return connection.on('error', () => {});
  }
  const running = async (pattern) => pattern.test((await engine.running(server)).join());
  return { watch, watchedUrl, admin, fill, exportWith, exportUntil, assertSameFile, assertSplit, connect, running };
}

const MOVE = 'UPDATE big SET balance = balance + IF(id = 1, 1, -1) WHERE id IN (1, 1999) AND line = 0';
const MOVE_ALL = 'UPDATE big SET balance = balance + IF(line = 0, id - 1000, 0) WHERE id BETWEEN 1 AND 1999';

async function assertBalanced(path) {
  const sql = 'SELECT count(*)::INT, count(DISTINCT (id, line))::INT, sum(balance)::INT FROM read_csv(?)';
  assert.deepEqual((await duckdb(sql, path)).rows, [[ROWS, ROWS, 0]]);
}

async function testWriters(t, { exportWith, exportUntil, connect, assertSplit }) {
  const writer = await connect();
  await t.test('a reader does not join after a commit, however that is logged', async () => {
    for (const [before, between] of [
      ['DO 0', MOVE_ALL],
      [`BEGIN; ${MOVE_ALL}`, 'COMMIT'],
      [`XA START 'x'; ${MOVE_ALL}; XA END 'x'; XA PREPARE 'x'`, "XA COMMIT 'x'"],
      ['SET sql_log_bin = 0', MOVE_ALL],
    ]) {
      await writer.query(before);
      const hooks = { beforeJoin: () => writer.query(between) };
      const { path, readers } = await exportUntil(({ snapshots }) => snapshots === 2, 'SELECT * FROM big', hooks);
      assert.equal(readers, 1, before);
      await assertBalanced(path);
    }
    await assertSplit('SELECT * FROM big');
  });

  await t.test('beside a writer, an export is of one moment', async () => {
    let isDone = false;
    const writing = (async () => {
      while (!isDone) await writer.query(MOVE).then(() => sleep(Math.random() ** 3 * 150));
    })();
    try {
      for (let round = 0; round < 4; round++) await assertBalanced((await exportWith('SELECT * FROM big')).path);
      await assertBalanced((await exportUntil(({ readers }) => readers === 2, 'SELECT * FROM big')).path);
    } finally {
      isDone = true;
      await writing;
    }
  });
}

for (const engine of await selectEngines('mariadb', 'mysql')) {
  if (engine.name === 'mysql' && isOldMysql) {
    test('MySQL 5.7 has no counter that would prove snapshots equal', async (t) => {
      const { exportWith, assertSameFile } = await setUp(t, engine, []);
      const { path, snapshots } = await exportWith('SELECT * FROM big');
      assert.equal(snapshots, 0);
      await assertSameFile('SELECT * FROM big', path);
    });
    continue;
  }

  if (secondTier)
    test(`${engine.name} with a binary log`, async (t) => testWriters(t, await setUp(t, engine, LOGGING[engine.name])));

  test(engine.name, async (t) => {
    const bench = await setUp(t, engine, []);
    const { watch, watchedUrl, admin, fill, exportWith, exportUntil, assertSameFile, assertSplit, connect, running } =
      bench;

    await t.test('plain scans are split', async () => {
      await assertSplit('SELECT * FROM big', { extension: 'parquet' });
      await assertSplit("SELECT b.pad AS id, line FROM shop.big b WHERE pad LIKE 'a%' OR balance < 0 -- end");
      await assertSplit("SELECT * FROM `big` WHERE pad = 'none'");
    });

    await t.test('keys that are sparse, skewed or no integers are split', async () => {
      for (const [table, key] of Object.entries(KEYS)) {
        await fill(table, key);
        await assertSplit(`SELECT * FROM ${table}`);
      }
    });

    await t.test('all else has one reader', async () => {
      await fill('parted', ['k INT', 'n', 'k'], 'PARTITION BY HASH (k) PARTITIONS 3');
      await fill('isam', ['k INT', '-n', 'k'], 'ENGINE = MyISAM');
      const unfit = Object.entries(UNFIT_KEYS).filter(([table]) => table !== 'uuids' || engine.name === 'mariadb');
      for (const [table, key] of unfit) await fill(table, key);
      await admin(['CREATE VIEW same AS SELECT * FROM big', 'CREATE INDEX by_balance ON sparse (balance)']);
      for (const query of [
        ...['parted', 'isam', 'same', ...unfit.map(([table]) => table)].map((table) => `SELECT * FROM ${table}`),
        'SELECT k FROM sparse',
        'SELECT DISTINCTROW balance FROM big',
        'SELECT id, utc_date FROM big',
        'SELECT * FROM big WHERE id < 50',
      ]) {
        const { path, snapshots } = await exportWith(query);
        assert.equal(snapshots, 0, query);
        await assertSameFile(query, path);
      }
    });

    await t.test('a session that is running might be about to commit, so there is one reader', async () => {
      const other = await connect();
      const sleeping = other.query('DO SLEEP(60)').catch(() => {});
      await waitFor('its start', () => running(/SLEEP/));
      const { path, readers, snapshots } = await exportWith('SELECT * FROM big');
      assert.deepEqual([readers, snapshots], [0, 1]);
      await assertSameFile('SELECT * FROM big', path);
      await admin(`KILL ${other.threadId}`);
      await sleeping;
    });

    await testWriters(t, bench);

    await t.test('a change of the table waits for the export, and no reader waits for it', async () => {
      const before = await exportWith('SELECT * FROM wide');
      let change;
      const beforeJoin = async () => {
        change = admin('ALTER TABLE wide ADD late INT');
        await waitFor('its wait', () => running(/ALTER/));
      };
      const { path } = await exportUntil(({ snapshots }) => snapshots === 2, 'SELECT * FROM wide', { beforeJoin });
      assert.ok(fs.readFileSync(path).equals(fs.readFileSync(before.path)));
      await change;
      await assertSplit('SELECT * FROM wide');
    });

    await t.test('a table that is swapped just before it is locked is read as it then is', async () => {
      for (const [table, other] of [
        ['wide', 'parted'],
        ['huge', 'words'],
      ]) {
        const beforeFirst = () => admin(`RENAME TABLE ${table} TO old_${table}, ${other} TO ${table}`);
        const { path, readers, snapshots } = await exportWith(`SELECT * FROM ${table}`, { beforeFirst });
        assert.deepEqual([readers, snapshots], [0, 1]);
        await assertSameFile(`SELECT * FROM ${table}`, path);
      }
    });

    await t.test("the login's time limit holds for the whole export", async (t) => {
      const limit = engine.name === 'mariadb' ? 'max_statement_time = 1' : 'max_execution_time = 1000';
      await admin(`SET GLOBAL ${limit}`);
      const limited = await startRaw(t, { source: watchedUrl, args: ['--max-readers=2'] });
      await waitFor('a split export', async () => {
        watch.start({ beforeJoin: () => sleep(1200) });
        const { content } = await limited.call('run_sql', { query: 'SELECT * FROM big', output_path: 'late.csv' });
        return /longer than the login's max_\w+ of 1 s/.test(content[0].text);
      });
      await admin(`SET GLOBAL ${limit.replace(/\d+/, 0)}`);
    });

    await t.test(
      "a reader that cannot see the first one's session may be on another server, and does not join",
      async () => {
        const hideFirst = (chunk) =>
          Buffer.from(
            chunk.toString('latin1').replace(/(?<=WHERE id = )\d+/, (id) => '0'.repeat(id.length)),
            'latin1',
          );
        const { path, readers } = await exportUntil(({ snapshots }) => snapshots === 2, 'SELECT * FROM big', {
          editJoin: hideFirst,
        });
        assert.equal(readers, 1);
        await assertSameFile('SELECT * FROM big', path);
      },
    );

    await t.test('a flush holds up no reader', async () => {
      await assertSplit('SELECT * FROM big', { beforeJoin: () => admin('FLUSH LOCAL TABLES') });
    });
  });
}
