// SQLite beside other programs: those that replace the file, write to it, or run as another user.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { run, scratchDir, selectEngines, startRaw, track, waitFor } from '../harness/index.mjs';

const OWNER = 61001;
const STRANGER = 61002;
const ROOT = 0;
const needsRoot = process.getuid() !== ROOT && 'only root can act as other users';
const as = (user) => (user === undefined ? [] : [`--reuid=${user}`, `--regid=${user}`, '--clear-groups']);
const shell = (file, user) => [...as(user), 'sqlite3', '-bail', '-cmd', '.timeout 20000', file];
const write = (file, sql, user) =>
  promisify(execFile)('setpriv', [...shell(file, user), `PRAGMA synchronous = OFF; ${sql}`]);

/** Files made with the same `journal` and `count` have the same size and the same counters. */
function make(file, journal, value, { count = 2000, column = 'v' } = {}) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  run('sqlite3', [
    file,
    `PRAGMA synchronous = OFF; PRAGMA journal_mode = ${journal}; CREATE TABLE t (${column}, ballast);
     INSERT INTO t SELECT ${value}, printf('%0200d', value) FROM generate_series(1, ${count})`,
  ]);
  return file;
}

/** An application that keeps the database open. Returns the function that ends it. */
async function application(file, sql, user) {
  const child = track(spawn('setpriv', shell(file, user)));
  child.stdin.write(`${sql};\nSELECT 'ready' FROM t LIMIT 1;\n`);
  await once(child.stdout, 'data');
  return () => once(child.stdin.end() && child, 'exit');
}

const open = (t, file, options) => startRaw(t, { source: `sqlite://${file}`, ...options });
const VALUES = 'SELECT min(v), max(v) FROM t';
const values = async (rowtap) => (await rowtap.select(VALUES)).rows[0];
const sideFiles = (file) => ['-wal', '-shm'].map((end) => file + end).filter((name) => fs.existsSync(name));

function descriptors(rowtap) {
  const folder = `/proc/${rowtap.pid}/fd`;
  return fs.readdirSync(folder).flatMap((name) => {
    try {
      return [fs.readlinkSync(`${folder}/${name}`)];
    } catch {
      return []; // closed meanwhile
    }
  });
}

function relink(target, link) {
  fs.symlinkSync(target, `${link}.new`);
  fs.renameSync(`${link}.new`, link);
}

/** Each puts `fresh` in the place of `live/link.db`, where `live` and `link.db` are both links. */
const replacements = {
  'a swapped link': (dir, fresh) => relink(fresh, `${dir}/live/link.db`),
  'a swapped folder': (dir, fresh) => {
    fs.symlinkSync(fresh, `${path.dirname(fresh)}/link.db`);
    relink(path.dirname(fresh), `${dir}/live`);
  },
  cp: (dir, fresh) => fs.copyFileSync(fresh, `${dir}/old/a.db`),
  'cp that keeps the time': (dir, fresh) => {
    run('touch', ['-r', `${dir}/old/a.db`, fresh]);
    run('cp', ['-p', fresh, `${dir}/old/a.db`]);
  },
  mv: (dir, fresh) => fs.renameSync(fresh, `${dir}/old/a.db`),
  'rm and cp': (dir, fresh) => {
    fs.rmSync(`${dir}/old/a.db`);
    fs.copyFileSync(fresh, `${dir}/old/a.db`);
  },
};

function arrange(journal, count) {
  const dir = scratchDir();
  fs.symlinkSync(make(`${dir}/old/a.db`, journal, 2, { count }), `${dir}/old/link.db`);
  fs.symlinkSync(`${dir}/old`, `${dir}/live`);
  return { dir, file: `${dir}/live/link.db`, fresh: make(`${dir}/new/a.db`, journal, 3, { count }) };
}

// Reads the table slowly, in one step.
const SLOW = 'SELECT min(v), max(v) FROM t WHERE length(hex(zeroblob(100000 + v)))';

/** Starts a call, stops rowtap once it has the file open and has worked on it, and runs `act` meanwhile. */
async function during(rowtap, call, act) {
  const reads = () => Number(/syscr: (\d+)/.exec(fs.readFileSync(`/proc/${rowtap.pid}/io`, 'utf8'))[1]);
  const before = reads();
  const reply = call();
  for (const deadline = Date.now() + 30000; reads() < before + 30 && Date.now() < deadline;) await sleep(1);
  process.kill(rowtap.pid, 'SIGSTOP');
  try {
    await act();
  } finally {
    process.kill(rowtap.pid, 'SIGCONT');
  }
  return reply;
}

if ((await selectEngines('sqlite')).length) {
  for (const journal of ['DELETE', 'WAL']) {
    test(`${journal}: a replaced file is read afresh`, async (t) => {
      for (const [way, replace] of Object.entries(replacements))
        for (const hasSideFiles of journal === 'WAL' ? [false, true] : [false]) {
          const { dir, file, fresh } = arrange(journal);
          if (hasSideFiles) run('sqlite3', ['-readonly', file, VALUES]);
          const rowtap = await open(t, file);
          await sleep(30); // a file that has only just changed is never trusted
          assert.deepEqual(await values(rowtap), [2, 2]);
          replace(dir, fresh);
          assert.deepEqual(await values(rowtap), [3, 3], way);
        }
    });

    test(`${journal}: copies in quick succession, and their schemas`, async (t) => {
      const dir = scratchDir();
      const columns = ['apple', 'mango'];
      const files = columns.map((column, i) => make(`${dir}/${i}.db`, journal, i + 2, { column, count: 1 }));
      fs.copyFileSync(files[1], `${dir}/a.db`);
      const rowtap = await open(t, `${dir}/a.db`);
      for (let i = 0; i < 40; i++) {
        fs.copyFileSync(files[i % 2], `${dir}/a.db`);
        if (i < 4) await sleep(30);
        const { columns: names, rows } = await rowtap.select('SELECT * FROM t');
        assert.deepEqual([names[0], rows[0][0]], [columns[i % 2], (i % 2) + 2]);
        assert.match(await rowtap.tool('search_schema', { words: 'ballast' }), new RegExp(columns[i % 2]));
      }
    });

    test(`${journal}: a file replaced during a query or an export gives no mixed rows`, async (t) => {
      for (const way of ['cp', 'mv', 'a swapped link']) {
        let { dir, file, fresh } = arrange(journal);
        let rowtap = await open(t, file);
        const replace = () => replacements[way](dir, fresh);
        const isOldFileKept = journal === 'DELETE' && way !== 'cp';
        const { rows } = await during(rowtap, () => rowtap.select(SLOW), replace);
        assert.deepEqual(rows, [isOldFileKept ? [2, 2] : [3, 3]], way);
        assert.deepEqual(await values(rowtap), [3, 3], way);

        ({ dir, file, fresh } = arrange(journal, 100000));
        rowtap = await open(t, file);
        const call = () => rowtap.call('run_sql', { query: 'SELECT v, ballast FROM t', output_path: 'a.csv' });
        const reply = await during(rowtap, call, replace);
        if (reply.isError && !isOldFileKept) assert.match(reply.content[0].text, /replaced/);
        else {
          const lines = fs.readFileSync(reply.structuredContent.path, 'utf8').trim().split('\n').slice(1);
          assert.deepEqual([lines.length, new Set(lines.map((line) => line[0])).size], [100000, 1], way);
        }
      }
    });

    test(`${journal}: a file that is half copied is waited for`, async (t) => {
      const { file, fresh } = arrange(journal);
      const content = fs.readFileSync(fresh);
      const rowtap = await open(t, file);
      for (const length of [0, 8192]) {
        fs.truncateSync(file, length);
        const start = Date.now();
        const replies = [rowtap.call('list_tables', {}), rowtap.call('run_select_query', { query: VALUES })];
        await sleep(100);
        fs.writeFileSync(file, content);
        const isLate = Date.now() - start > 900;
        const [tables, result] = (await Promise.all(replies)).map((reply) => reply.structuredContent);
        if (isLate) return t.skip('the machine held up the copy for longer than rowtap waits');
        assert.deepEqual([tables.result[0].name, result.rows], ['t', [[3, 3]]]);
      }
    });

    for (const user of [undefined, OWNER, STRANGER])
      test(
        `${journal}: a reader${{ [OWNER]: ' as the owner', [STRANGER]: ' as another user' }[user] ?? ''} beside writers that come and go`,
        { skip: user !== undefined && needsRoot },
        async (t) => {
          const owner = needsRoot ? undefined : OWNER;
          const file = shared(journal, owner);
          const rowtap = await openAs(t, file, user);
          let committed = 2;
          const writing = (async () => {
            while (committed < 40) {
              const checkpoint = committed % 3 ? '' : 'PRAGMA wal_checkpoint(TRUNCATE)';
              await write(file, `UPDATE t SET v = v + 1; ${checkpoint}`, owner);
              committed++;
            }
          })();
          let isWriting = true;
          const reading = async () => {
            while (isWriting) {
              const least = committed;
              const [low, high] = await values(rowtap);
              assert.ok(low === high && low >= least, `${low} to ${high}, after ${least} was committed`);
              await sleep(2);
            }
          };
          await Promise.all([writing.finally(() => (isWriting = false)), reading()]);
        },
      );
  }

  /** A database of `owner`, in a folder that everyone can write to. */
  function shared(journal, owner, options) {
    const dir = scratchDir();
    fs.chmodSync(dir, 0o777);
    const file = make(`${dir}/a.db`, journal, 2, options);
    fs.chmodSync(file, 0o644);
    if (owner !== undefined) fs.chownSync(file, owner, owner);
    return file;
  }

  /** The one capability lets that user start a binary in root's folders. It allows no writing. */
  async function openAs(t, file, user) {
    const capability = ['--inh-caps=+dac_read_search', '--ambient-caps=+dac_read_search'];
    const cwd = scratchDir();
    fs.chmodSync(cwd, 0o777);
    return open(t, file, { cwd, wrapper: user === undefined ? [] : ['setpriv', ...as(user), ...capability] });
  }

  for (const [name, user] of Object.entries({ 'another user': STRANGER, root: ROOT }))
    test(`as ${name}, no file is made that the owner cannot write`, { skip: needsRoot }, async (t) => {
      const file = shared('WAL', OWNER, { count: 60000 });
      const rowtap = await openAs(t, file, user);
      assert.deepEqual(await values(rowtap), [2, 2]);
      assert.equal((await rowtap.export('SELECT * FROM t', 'csv')).rows, 60000);
      const owners = sideFiles(file).map((name) => [fs.statSync(name).uid, fs.statSync(name).mode & 0o777]);
      assert.deepEqual(owners, Array(user === ROOT ? 2 : 0).fill([OWNER, 0o644]));
      await write(file, 'UPDATE t SET v = 3', OWNER);
      assert.deepEqual(await values(rowtap), [3, 3]);
    });

  test('as another user, a writer that starts during a query does not disturb it', { skip: needsRoot }, async (t) => {
    for (const checkpoint of ['', 'PRAGMA wal_checkpoint']) {
      const file = shared('WAL', OWNER);
      const rowtap = await openAs(t, file, STRANGER);
      const update = () => write(file, `UPDATE t SET v = 3; ${checkpoint}`, OWNER);
      const { rows } = await during(rowtap, () => rowtap.select(SLOW), update);
      assert.deepEqual(rows, [checkpoint ? [3, 3] : [2, 2]]);
    }
  });

  test('a log with no -shm file is read, in a folder that cannot be written to', { skip: needsRoot }, async (t) => {
    const file = shared('WAL', OWNER);
    const end = await application(file, 'UPDATE t SET v = 3', OWNER);
    const copy = `${scratchDir()}/copy.db`;
    for (const suffix of ['', '-wal']) fs.copyFileSync(file + suffix, copy + suffix);
    await end();
    for (const options of ['', '?immutable=1'])
      assert.deepEqual(await values(await openAs(t, copy + options, STRANGER)), [3, 3]);
    assert.deepEqual(sideFiles(copy), [`${copy}-wal`]);
  });

  test("a log that was left behind is not laid over the file's successor", async (t) => {
    for (const way of ['mv', 'cp']) {
      const { dir, file, fresh } = arrange('WAL');
      const end = await application(file, 'UPDATE t SET v = 4 WHERE rowid < 900');
      const rowtap = await open(t, file);
      assert.deepEqual(await values(rowtap), [2, 4]);
      await sleep(30);
      replacements[way](dir, fresh);
      for (let i = 0; i < 2; i++)
        assert.match(await rowtap.error('run_select_query', { query: VALUES }), /earlier file's -wal/, way);
      for (const name of sideFiles(`${dir}/old/a.db`)) fs.rmSync(name);
      assert.deepEqual(await values(rowtap), [3, 3]);
      await end();
    }
  });

  test('calls that meet a moved file together all start again', async (t) => {
    const { dir, file, fresh } = arrange('WAL');
    run('sqlite3', ['-readonly', file, VALUES]);
    const rowtap = await open(t, file);
    const calls = () => Promise.all([rowtap.select(SLOW), rowtap.select(SLOW)]);
    for (const { rows } of await during(rowtap, calls, () => replacements.mv(dir, fresh)))
      assert.deepEqual(rows, [[3, 3]]);
  });

  test('an application that checkpoints and closes during an export harms neither', async (t) => {
    const file = make(`${scratchDir()}/a.db`, 'WAL', 2, { count: 100000 });
    const end = await application(file, 'UPDATE t SET v = 3 WHERE rowid < 1000');
    const rowtap = await open(t, file);
    const call = () => rowtap.export('SELECT v FROM t WHERE length(hex(zeroblob(1000 + v)))', 'csv');
    const { path: exported } = await during(rowtap, call, async () => {
      await write(file, 'PRAGMA wal_checkpoint; UPDATE t SET v = 4 WHERE rowid > 99000');
      await end();
    });
    assert.equal(fs.readFileSync(exported, 'utf8').replace(/\s/g, ''), `v${'3'.repeat(999)}${'2'.repeat(99001)}`);
    assert.deepEqual(await values(rowtap), [2, 4]);
  });

  test('an idle rowtap lets go of the file, so the application tidies up as it closes', async (t) => {
    const file = make(`${scratchDir()}/a.db`, 'WAL', 2, { count: 60000 });
    const end = await application(file, 'UPDATE t SET v = 3');
    const rowtap = await open(t, file);
    const others = await Promise.all([open(t, ':memory:'), startRaw(t, { args: ['--demo'] })]);
    for (const other of others) await other.select('SELECT 1');
    await rowtap.export('SELECT * FROM t', 'csv');
    await rowtap.tool('search_schema', { words: 'ballast' });
    await waitFor('the file to be closed', () => !descriptors(rowtap).some((name) => name.startsWith(file)), 15);
    await end();
    assert.deepEqual(sideFiles(file), []);
    assert.deepEqual(await values(rowtap), [3, 3]);
    assert.deepEqual((await others[0].select('SELECT 1')).rows, [[1]]);
    assert.deepEqual((await others[1].select('SELECT count(*) FROM orders')).rows, [[2000]]);
  });
}
