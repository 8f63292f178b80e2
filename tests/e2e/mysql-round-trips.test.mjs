// These tests count MySQL's and MariaDB's round trips, and check what sharing one must not change.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  changeUrl,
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
    packets.push({ code: chunk[start + 4], body: chunk.subarray(start + 4, end) });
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
        ['SELECT id / 0 FROM t', [null]],
        ["SHOW TABLES LIKE 't'", ['t']],
      ]) {
        const turns = await trips(async () => assert.deepEqual((await rowtap.select(query, { params })).rows, [row]));
        assert.equal(turns.length, 1, query);
      }
      assert.equal((await trips(() => rowtap.error('run_select_query', { query: 'SELECT FROM' }))).length, 1);
      assert.equal((await trips(() => rowtap.tool('list_databases', {}))).length, 1);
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

    if (name === 'mariadb')
      await t.test('a wrong guess at the form of the rows costs no value, and a slow run is stopped', async () => {
        const { rowtap, proxy, trips } = await overhear(t, server);
        await rowtap.select('SELECT 1');
        const read = async () => assert.deepEqual((await rowtap.select('SELECT * FROM computed')).rows, [[5e9]]);
        assert.equal((await trips(read)).filter((turn) => turn.length > 3).length, 2);
        const before = proxy.connections;
        const { path } = await rowtap.export('SELECT v, SLEEP(1) AS guessed FROM computed', 'csv');
        assert.deepEqual((await readCsv(path)).rows, [['5000000000', '0']]);
        assert.equal(proxy.connections, before + 2, 'one to end the session, and one in its place');
        await waitFor('its end', async () => !/guessed/.test((await server.running()).join()), 1);
      });
  });
