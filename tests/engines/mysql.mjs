// This file starts a real MySQL server for the tests. Most of its cases are MariaDB's.
import path from 'node:path';
import { condaEnv, run } from '../harness/system.mjs';
import mariadb, { isOldMysql, overflowing, startServer } from './mariadb.mjs';

const version = process.env.ROWTAP_TEST_MYSQL_VERSION ?? '9.6.0';
// 5.7 came as one package, has no X protocol to turn off, and must be shown its messages.
const program = (part, name) =>
  path.join(condaEnv(`${isOldMysql ? 'mysql' : `mysql-${part}`}=${version}`), 'bin', name);

const digit =
  '(SELECT 0 AS d UNION ALL ' + [1, 2, 3, 4, 5, 6, 7, 8, 9].map((d) => `SELECT ${d}`).join(' UNION ALL ') + ')';

/** Counts by a cross join, which has no recursion limit to lift and streams. */
function series(count) {
  const places = Array.from(String(count - 1), (_, i) => i);
  const n = `1 + ${places.map((i) => `p${i}.d * ${10 ** i}`).join(' + ')}`;
  return `SELECT ${n} AS n FROM ${places.map((i) => `${digit} p${i}`).join(', ')} WHERE ${n} <= ${count}`;
}

export default {
  ...mariadb,
  tier: 'all',
  slow: true,
  client: () => program('client', 'mysql'),
  conformance: {
    ...mariadb.conformance,
    series,
    failsLate: overflowing(series),
    ...(isOldMysql && { lacks: { tls: "conda-forge's 5.7 is built with yaSSL, which cannot read the tests' keys" } }),
  },

  start(args = []) {
    const server = program('server', 'mysqld');
    const initialize = (storage) => run(server, [...storage, '--initialize-insecure']);
    const own = isOldMysql
      ? [`--lc-messages-dir=${path.join(server, '../../share/mysql')}`]
      : ['--mysqlx=OFF', '--skip-log-bin'];
    return startServer('mysql', server, initialize, [...own, ...args]);
  },
};
