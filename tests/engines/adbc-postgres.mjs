// PostgreSQL through Apache's ADBC driver.
import { changeUrl } from '../harness/system.mjs';
import postgres from './postgres.mjs';

const native = ({ url }) => ({ url: new URL(url).searchParams.get('uri') });
const wrap = ({ url }) => ({ url: `adbc://postgresql?uri=${encodeURIComponent(url)}` });
const change = (server, parts) => ({ ...server, ...wrap({ url: changeUrl(native(server).url, parts) }) });

const { values, ...cases } = postgres.conformance;
// Arrow has no types for these. The driver sends a decimal as text, with no precision. Arrays are refused.
const RESPELLED = /numeric\(|BC|24:00|ARRAY|\[\]/;

export default {
  tier: 'sealed',
  dialect: 'postgres',
  admin: (server, statements) => postgres.admin(native(server), statements),
  running: (server) => postgres.running(native(server)),

  async start() {
    const { assertSealed, env } = await import('./adbc/packages.mjs');
    assertSealed();
    const server = await postgres.start();
    return { ...server, ...wrap(server), env };
  },

  async isolate(server, name) {
    const isolated = await postgres.isolate(native(server), name);
    return { ...isolated, ...wrap(isolated) };
  },

  withPassword: (server, password) => change(server, { password }),
  viaPort: (server, port) => change(server, { port }),
  secure: (server, ca) => ({ ...server, ...wrap(postgres.secure(native(server), ca)) }),

  conformance: {
    ...cases,
    tables: [
      { name: 'customers', engine: 'table' },
      { name: 'order_ids', engine: 'view' },
    ],
    columns: {
      customers: [
        { name: 'id', type: 'int4', primary_key: true },
        { name: 'name', type: 'text', comment: 'Full name' },
      ],
      orders: cases.columns.orders,
    },
    values: [
      ...values.filter(({ sql }) => !RESPELLED.test(sql)),
      { sql: '(-0.5)::numeric(9,3)', json: '-0.500' },
      ...['NaN', 'Infinity', '-Infinity'].map((json) => ({ sql: `'${json}'::numeric`, json, type: 'string' })),
      { sql: "time '24:00:00'", json: '24:00:00', type: 'string' },
      { sql: "date 'infinity'", json: 'infinity', type: 'string' },
      { sql: "timestamptz '-infinity'", json: '-infinity', type: 'string' },
      { sql: "timestamp 'infinity'", json: 'infinity', type: 'string' },
      { sql: "timestamp '294276-12-31 01:02:03.5'", json: '294276-12-31 01:02:03.5', type: 'string' },
      { sql: '4294967295::oid', json: 4294967295, type: 'uint32' },
    ],
  },
};
