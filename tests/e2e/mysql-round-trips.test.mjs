// These tests count MySQL's and MariaDB's round trips, and check what sharing one must not change.
import assert from 'node:assert/strict';
import net from 'node:net';
import { test } from 'node:test';
import {
  changeUrl,
  listen,
  readCsv,
  selectEngines,
  startEngine,
  startRaw,
  tcpProxy,
  viaPort,
  waitFor,
} from '../harness/index.mjs';

const [COM_QUERY, COM_STMT_CLOSE] = [3, 25];

/** A command's code is the first byte of its body. */
function packetsOf(chunk) {
  const packets = [];
  for (let start = 0, end; start + 4 < chunk.length; start = end) {
    end = start + 4 + chunk.readUIntLE(start, 3);
    packets.push({ code: chunk[start + 4], body: chunk.subarray(start + 4, end), whole: chunk.subarray(start, end) });
  }
  return packets;
}

/** A rowtap behind a proxy. `trips(work)` gives the commands of each turn that rowtap took during the work. */
async function overhear(t, server, { options = {}, onAnswer } = {}) {
  let [turns, wasAnswered] = [[], true];
  const proxy = await tcpProxy(server.port, {
    onSend(chunk) {
      if (wasAnswered) turns.push([]);
      wasAnswered = false;
      turns.at(-1).push(...packetsOf(chunk));
    },
  });
  proxy.cutWhen = (chunk) => {
    wasAnswered = true;
    onAnswer?.(chunk);
  };
  const source = changeUrl(viaPort(server, proxy.port).url, {}, options);
  const rowtap = await startRaw(t, { source });
  async function trips(work) {
    [turns, wasAnswered] = [[], true];
    await work();
    return turns;
  }
  return { rowtap, proxy, trips };
}

/** A proxy that passes on the server's greeting, and calls `onEager` for a command that comes before its turn. */
async function oneAtATime(port, onEager) {
  const proxy = net.createServer((client) => {
    const upstream = net.connect(port, '127.0.0.1').unref();
    let isBusy = false;
    client.on('data', (chunk) => {
      for (const { code, whole } of packetsOf(chunk)) {
        if (isBusy) return onEager(client);
        isBusy = code !== COM_STMT_CLOSE;
        upstream.write(whole);
      }
    });
    upstream.on('data', () => (isBusy = false)).pipe(client);
    upstream.on('error', () => client.destroy());
    client.on('error', () => {}).on('close', () => upstream.destroy());
  });
  return listen(proxy);
}

for (const { name } of await selectEngines('mariadb', 'mysql'))
  test(name, async (t) => {
    const server = await startEngine(name);
    await server.admin([
      'CREATE TABLE t (id INT PRIMARY KEY, s SMALLINT, f FLOAT, word VARCHAR(9))',
      "INSERT INTO t VALUES (1, 7, 1234567, '5e9')",
      'CREATE VIEW computed AS SELECT word DIV 1 AS v FROM t',
    ]);

    await t.test('a warm query takes one trip', async () => {
      const { rowtap, trips } = await overhear(t, server);
      await rowtap.select('SELECT 1');
      for (const [query, row, params] of [
        ['SELECT 1', [1]],
        ['SELECT * FROM t', [1, 7, 1234567, '5e9']],
        ['SELECT s + 1, word DIV 1 FROM t', [8, 5e9]],
        ["SELECT COUNT(*), MIN(s), MAX(f), SUM(s) / 7, 'why?' FROM t", [1, 7, 1234567, '1.0000', 'why?']],
        ['SELECT word FROM t WHERE id = :id AND word <> :text', ['5e9'], { id: 1, text: 'x'.repeat(300) }],
        ['SELECT s + 1 FROM t WHERE id = :id', [8], { id: 1 }],
        ['SELECT COUNT(*), MIN(s), MAX(f) FROM (SELECT s, f FROM t LIMIT 5) d', [1, 7, 1234567]],
        ['SELECT v FROM (SELECT word DIV 1 AS v FROM t) d', [5e9]],
        ['SELECT * FROM (SELECT 1) d', [1]],
        ['SELECT id / 0 FROM t', [null]],
        ["SHOW TABLES LIKE 't'", ['t']],
      ]) {
        const turns = await trips(async () => assert.deepEqual((await rowtap.select(query, { params })).rows, [row]));
        assert.equal(turns.length, 1, query);
      }
      assert.equal((await trips(() => rowtap.tool('list_databases', {}))).length, 1);
      // On a busy machine, rowtap may end the session rather than wait for the rest of the answers.
      const fail = () => rowtap.error('run_select_query', { query: 'SELECT FROM' });
      await waitFor('an error in one trip', async () => (await trips(fail)).length === 1);
    });

    await t.test('the export of a small table takes one trip', async () => {
      const { rowtap, trips } = await overhear(t, server, { options: { compress: false } });
      await rowtap.select('SELECT 1');
      const turns = await trips(async () => assert.equal((await rowtap.export('SELECT * FROM t', 'csv')).rows, 1));
      assert.equal(turns.length, 1);
    });

    await t.test('a parameter of any length arrives whole', async () => {
      const { rowtap } = await overhear(t, server, { options: { compress: true } });
      for (const length of [0, 250, 251, 65535, 65536, 300_000]) {
        const params = { text: 'x'.repeat(length), n: -5e9, x: 1e300 };
        const { rows } = await rowtap.select('SELECT LENGTH(:text), :n, :x', { params });
        assert.deepEqual(rows, [[length, -5e9, 1e300]]);
      }
    });

    await t.test('no statement is sent to a session that has not confirmed that it is read-only', async () => {
      let isSpoiling = false;
      const onAnswer = (chunk) => {
        // The answer to the settings reports the character set. This makes an error of it.
        for (const { body } of isSpoiling ? packetsOf(chunk) : [])
          if (body[0] === 0 && body.includes('character_set_results')) body.set([0xff, 0x51, 4]);
      };
      const { rowtap, proxy } = await overhear(t, server, { onAnswer });
      const [[first]] = (await rowtap.select('SELECT CONNECTION_ID()')).rows;
      isSpoiling = true;
      await rowtap.call('run_select_query', { query: 'SELECT 1' });
      isSpoiling = false;
      assert.notEqual((await rowtap.select('SELECT CONNECTION_ID()')).rows[0][0], first);
      assert.ok(proxy.connections > 1);
    });

    await t.test('a proxy that reads the protocol gets one command at a time, as does pipeline=false', async () => {
      // Such a proxy greets with a session id of its own, which follows the version.
      const renumber = (chunk) => chunk[3] === 0 && chunk[4] === 10 && (chunk[chunk.indexOf(0, 5) + 3] ^= 0x40);
      for (const [setting, isPipelined] of [
        [{ onAnswer: renumber }, false],
        [{ options: { pipeline: false } }, false],
        [{ onAnswer: renumber, options: { pipeline: true } }, true],
      ]) {
        const { rowtap, trips } = await overhear(t, server, setting);
        await rowtap.select('SELECT 1');
        const turns = await trips(async () => {
          const { rows } = await rowtap.select('SELECT word DIV 1, f FROM t WHERE id = :id', { params: { id: 1 } });
          assert.deepEqual(rows, [[5e9, 1234567]]);
        });
        const answered = turns.map((turn) => turn.filter(({ code }) => code !== COM_STMT_CLOSE).length);
        assert.equal(Math.max(...answered) > 1, isPipelined);
        assert.ok(turns.flat().some(({ code, body }) => code === COM_QUERY && body.includes('read_only = 1')));
      }
    });

    await t.test('a proxy that hides, and cannot take commands together, is found out once', async () => {
      for (const [fault, onEager] of Object.entries({ loses: () => {}, 'hangs up': (client) => client.destroy() })) {
        const spoilt = new Set();
        const port = await oneAtATime(server.port, (client) => spoilt.add(client) && onEager(client));
        const rowtap = await startRaw(t, { source: viaPort(server, port) });
        const [[session]] = (await rowtap.select('SELECT CONNECTION_ID()')).rows;
        await server.admin([`KILL ${session}`]);
        assert.deepEqual((await rowtap.select('SELECT * FROM t')).rows, [[1, 7, 1234567, '5e9']], fault);
        assert.equal(spoilt.size, 1, fault);
      }
    });

    await t.test('no older statement runs in the place of one that the server has no room for', async (t) => {
      const rowtap = await startRaw(t, { source: server });
      await rowtap.select('SELECT 1');
      const log = ["SET GLOBAL log_output = 'TABLE'", 'SET GLOBAL general_log = 1'];
      await server.admin([...log, 'SET GLOBAL max_prepared_stmt_count = 1']);
      t.after(() => server.admin(['SET GLOBAL general_log = 0', 'SET GLOBAL max_prepared_stmt_count = DEFAULT']));
      // rowtap also prepares this without MAX, to learn the column's type.
      await rowtap.call('run_select_query', { query: 'SELECT MAX(s) FROM t WHERE id = :id', params: { id: 1 } });
      const logged = (kind) =>
        server.admin([
          `SELECT argument FROM mysql.general_log WHERE command_type = '${kind}' AND argument NOT LIKE '%MAX%'`,
        ]);
      assert.match((await logged('Prepare')).join(), /FROM t/);
      assert.doesNotMatch((await logged('Execute')).join(), /FROM t/);
    });

    if (name === 'mariadb')
      await t.test('a wrong guess at the form of the rows costs no value, and a slow run is stopped', async () => {
        const warm = async () => {
          const overheard = await overhear(t, server, { options: { compress: false } });
          await overheard.rowtap.select('SELECT 1');
          return overheard;
        };
        await waitFor('a second run in the same session', async () => {
          const { rowtap, trips } = await warm();
          const read = async () => assert.deepEqual((await rowtap.select('SELECT * FROM computed')).rows, [[5e9]]);
          return (await trips(read)).filter((turn) => turn.length > 3).length === 2;
        });
        const { rowtap, proxy } = await warm();
        const before = proxy.connections;
        const { path } = await rowtap.export('SELECT v, SLEEP(1) AS guessed FROM computed', 'csv');
        assert.deepEqual((await readCsv(path)).rows, [['5000000000', '0']]);
        assert.equal(proxy.connections, before + 2, 'one to end the session, and one in its place');
        await waitFor('its end', async () => !/guessed/.test((await server.running()).join()));
      });
  });
