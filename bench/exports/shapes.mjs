// The tables and queries that the export benchmark covers.

/**
 * @typedef {[name: string, type: string, value?: string]} Column  The type and the value are DuckDB's SQL.
 * @typedef {{ rows: number, columns: Column[], nullable?: boolean, key?: string }} Table  `key` is MariaDB's.
 * @typedef {{ table: string, sql?: string, columns?: Column[], engines?: string[], alone?: boolean,
 *   splits?: boolean, link?: { milliseconds?: number, megabits?: number }, rounds?: number }} Shape
 */

/** @type {(type: string, names: string) => Column[]} */
const typed = (type, names) => names.split(' ').map((name) => [`l_${name}`, type]);
/** @type {(salt: number, bound: number) => string} */
const random = (salt, bound) => `(hash(i * 1009 + ${salt}) % ${bound})::BIGINT`;
/** @type {(salt: number) => string} */
const instant = (salt) => `make_timestamp(1700000000000000 + ${random(salt, 1e14)})`;

const WORDS = `order delivery refund, "urgent" späť Größe café доставка заказ παραγγελία 주문한 상품이 배송 도착했습니다
  ご注文の商品は 明日お届けします。 订单已经发货 谢谢您的支持 طلب توصيل ग्राहक 🚀 👍`.split(/\s+/);
const words = `[${WORDS.map((word) => `'${word}'`)}]`;

/** @type {(count: number, wrap: (value: string, salt: number) => string) => Column[]} */
const mixed = (count, wrap) =>
  Array.from({ length: count }, (_, salt) => {
    const [type, value] = [
      ['INTEGER', random(salt, 100_000)],
      ['DOUBLE', `${random(salt, 1e6)} / 100`],
      ['VARCHAR', `'k' || ${random(salt, 500)}`],
      ['DATE', `DATE '2020-01-01' + ${random(salt, 2000)}::INTEGER`],
    ][salt % 4];
    return [`c${salt}`, type, wrap(value, salt)];
  });

/** @type {Record<string, Table>} */
export const TABLES = {
  // Its rows come from lineitem.py.
  lineitem: {
    rows: 2_000_000,
    key: 'l_orderkey, l_linenumber',
    columns: [
      ...typed('BIGINT', 'orderkey'),
      ...typed('INTEGER', 'partkey suppkey linenumber'),
      ...typed('DECIMAL(15,2)', 'quantity extendedprice discount tax'),
      ...typed('CHAR(1)', 'returnflag linestatus'),
      ...typed('DATE', 'shipdate commitdate receiptdate'),
      ...typed('VARCHAR', 'shipinstruct shipmode comment'),
    ],
  },
  readings: {
    key: 'id',
    rows: 1_000_000,
    columns: [
      ['id', 'BIGINT', 'i'],
      ['taken', 'TIMESTAMPTZ', instant(1)],
      ['stored', 'TIMESTAMPTZ', instant(2)],
      ...[3, 4, 5, 6].map((salt) => /** @type {Column} */ ([`x${salt}`, 'DOUBLE', `${random(salt, 1e15)} / 7e11`])),
    ],
  },
  sparse: {
    rows: 1_000_000,
    nullable: true,
    columns: mixed(40, (value, salt) => `CASE WHEN ${random(salt + 500, 10)} = 0 THEN ${value} END`),
  },
  letters: {
    key: 'id',
    rows: 100_000,
    columns: [
      ['id', 'BIGINT', 'i'],
      [
        'body',
        'TEXT',
        `array_to_string([${words}[1 + (hash(i * 1009 + j) % ${WORDS.length})::INTEGER] for j in range(${random(0, 250)} + 1)], ' ')`,
      ],
    ],
  },
  wide: { rows: 40_000, columns: mixed(500, (value) => value) },
};

const YEARS = [1992, 1993, 1994, 1995, 1996, 1997, 1998];
const QUARTER = 'SELECT * FROM lineitem LIMIT 500000';

/** Tables made inside the engine, from lineitem. @type {Record<string, Record<string, string>>} */
export const DERIVED = {
  nested: {
    postgres: `CREATE TABLE nested AS SELECT l_orderkey, ARRAY[l_partkey, l_suppkey, l_linenumber] AS ids,
               string_to_array(l_comment, ' ') AS words FROM lineitem LIMIT 1000000`,
    clickhouse: `CREATE TABLE nested ENGINE = MergeTree ORDER BY tuple() AS SELECT l_orderkey,
                 [l_partkey, l_suppkey, l_linenumber] AS ids, splitByChar(' ', l_comment) AS words,
                 map(l_shipmode, l_partkey) AS modes FROM lineitem LIMIT 1000000`,
  },
  partitioned: {
    postgres: `CREATE TABLE partitioned (LIKE lineitem) PARTITION BY RANGE (l_shipdate);
      ${YEARS.map((year) => `CREATE TABLE y${year} PARTITION OF partitioned FOR VALUES FROM ('${year}-01-01') TO ('${year + 1}-01-01');`).join('')}
      INSERT INTO partitioned SELECT * FROM lineitem`,
  },
  shipped: { postgres: "CREATE VIEW shipped AS SELECT * FROM lineitem WHERE l_shipmode <> 'FOB'" },
  quarter: {
    postgres: `CREATE TABLE quarter AS ${QUARTER}`,
    mariadb: `CREATE TABLE quarter (PRIMARY KEY (${TABLES.lineitem.key})) ${QUARTER}`,
    clickhouse: `CREATE TABLE quarter ENGINE = MergeTree ORDER BY tuple() AS ${QUARTER}`,
  },
};

const lineitem = TABLES.lineitem.columns;

/** @type {(table: string) => Shape} */
const derived = (table) => ({ table, engines: Object.keys(DERIVED[table]), columns: lineitem, splits: true });

/**
 * `columns` are those that the outputs are compared by; `alone` runs no peer; `splits` also runs one reader.
 * @type {Record<string, Shape>}
 */
export const SHAPES = {
  lineitem: { table: 'lineitem', rounds: 3, splits: true },
  floats: { table: 'readings' },
  nulls: { table: 'sparse' },
  text: { table: 'letters' },
  wide: { table: 'wide' },
  nested: { table: 'nested', engines: Object.keys(DERIVED.nested), columns: lineitem.slice(0, 1) },
  join: {
    table: 'lineitem',
    rounds: 3,
    columns: [lineitem[0], lineitem[5], lineitem[15], ['other_mode', 'VARCHAR']],
    sql: `SELECT a.l_orderkey, a.l_extendedprice, a.l_comment, b.l_shipmode AS other_mode FROM lineitem a
          JOIN (SELECT DISTINCT l_shipmode FROM lineitem) b ON a.l_shipmode = b.l_shipmode
          WHERE a.l_linenumber <= 2 ORDER BY a.l_extendedprice`,
  },
  partitioned: derived('partitioned'),
  view: derived('shipped'),
  computed: {
    ...derived('shipped'),
    sql: `SELECT *, l_extendedprice * (1 - l_discount) AS net, upper(l_comment) AS loud FROM lineitem`,
    columns: [...lineitem, ['net', 'DECIMAL(19,4)'], ['loud', 'VARCHAR']],
  },
  '20-ms': { ...derived('quarter'), link: { milliseconds: 20 } },
  '150-ms': { ...derived('quarter'), link: { milliseconds: 150 } },
  '100-mbit': { ...derived('quarter'), link: { milliseconds: 2, megabits: 100 } },
  '10-rows': { table: 'lineitem', rounds: 3, sql: 'SELECT * FROM lineitem WHERE l_orderkey < 100 LIMIT 10' },
  '20m-rows': { table: 'lineitem', alone: true, sql: Array(10).fill('SELECT * FROM lineitem').join(' UNION ALL ') },
};
