// One table as people and programs save it, and values that a guess would change.
import zlib from 'node:zlib';

export const TABLE = {
  columns: ['id', 'zip', 'name', 'price', 'day'],
  types: ['BIGINT', 'VARCHAR', 'VARCHAR', 'DECIMAL(18,2)', 'DATE'],
  rows: [
    [1, '01234', 'Zoë, "Z"', '1234.50', '2024-02-13'],
    [2, '99999', null, '-0.25', '2024-01-02'],
  ],
};

const csv = 'id,zip,name,price,day\n1,01234,"Zoë, ""Z""",1234.50,2024-02-13\n2,99999,,-0.25,2024-01-02\n';
const german = 'id;zip;name;price;day\r\n1;01234;"Zoë, ""Z""";1.234,50;13.02.2024\r\n2;99999;;-0,25;02.01.2024\r\n';
const jsonl =
  '{"id":1,"zip":"01234","name":"Zoë, \\"Z\\"","price":1234.50,"day":"2024-02-13"}\n' +
  '{"id":2,"zip":"99999","price":-0.25,"day":"2024-01-02"}\n';
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');

export const FORMS = {
  'clean.csv': csv,
  'mark.csv': `\uFEFF${csv}`,
  'lone-cr.csv': csv.replaceAll('\n', '\r'),
  'german.csv': german,
  'hint.csv': `sep=;\r\n${german}`,
  'utf16.tsv': utf16(german.replaceAll(';', '\t')),
  'utf16-big.csv': utf16(csv).swap16(),
  'title.csv': `Prices\nExported, by hand\n\n${csv}`,
  'padded-title.csv': `Prices;;;;\r\n;;;;\r\n${german};;;;\r\n`,
  'empty-rows.csv': `\n${csv.replace('\n2', '\n\n,,,,\n2')}\n\n`,
  'excel-empty-rows.csv': csv.replace('\n2', '\n,,,,\n , ,,,\n2').replaceAll('\n', '\r\n'),
  'mixed-ends.csv': csv.replace('\n1', '\r\n1').replace('\n2', '\r2'),
  'space-lines.csv': ` \n${csv.replace('\n2', '\n  \n\t\n2')}  `,
  'space-lines-german.csv': german.replaceAll('\r\n', '\r\n \r\n \r\n'),
  'untidy-utf16.csv': utf16(`${german} \n`),
  'trailing-comma.csv': csv.replaceAll('\n', ',\n'),
  'spaces.csv': csv.replace(',zip,', ', zip ,').replace('1234.50', ' 1234.50 '),
  'american.csv': csv
    .replace('1234.50', '"1,234.50"')
    .replace('2024-02-13', '2/13/2024')
    .replace('2024-01-02', '1/2/2024'),
  'packed [1].CSV.GZ': zlib.gzipSync(german),
  'clean.jsonl': jsonl,
  'mark.ndjson': `\uFEFF${jsonl.replaceAll('\n', '\r\n\r\n')}`.trimEnd(),
  'utf16.jsonl.gz': zlib.gzipSync(utf16(jsonl)),
};

// [file, its text, the type of `v`, its values, a note]
export const VALUES = [
  ['long.csv', 'v\n12345678901234567.89\n1\n', 'DECIMAL(38,2)', ['12345678901234567.89', '1.00']],
  ['long.jsonl', '{"v":12345678901234567.89}\n{"v":1}\n', 'DECIMAL(38,2)', ['12345678901234567.89', '1.00']],
  ['nested.jsonl', '{"v":{"a":[0.12345678901234567891]}}', /^STRUCT/, [{ a: ['0.12345678901234567891'] }]],
  ['map.jsonl', '{"v":{"a":1}}\n{"v":{"b":2}}', 'MAP(VARCHAR, BIGINT)', [{ a: 1 }, { b: 2 }]],
  ['mixed.jsonl', '{"v":[1]}\n{"v":"x"}', 'JSON', ['[1]', '"x"']],
  ['strings.jsonl', '{"v":"1.10"}\n{"v":""}', 'VARCHAR', ['1.10', '']],
  ['exponent.jsonl', '{"v":1e5}\n{"v":"NaN"}', 'DOUBLE', [100000, 'NaN']],
  ['sizes.jsonl', '{"v":1.5}\n{"v":"2x100"}', 'VARCHAR', ['1.5', '2x100']],
  ['huge.csv', 'v\n9223372036854775808\n', 'HUGEINT', ['9223372036854775808']],
  ['dates.csv', 'v\n01/02/2024\n', 'VARCHAR', ['01/02/2024'], /day or the month first.*strptime/],
  ['marks.csv', 'k;v\na;1.234\n', 'VARCHAR', ['1.234'], /decimal_separator/],
  ['lists.csv', 'k,v\na,"1,5"\n', 'VARCHAR', ['1,5'], /decimal_separator/],
  ['missing.csv', 'v\n1\n20\nn/a\n', 'VARCHAR', ['1', '20', 'n/a'], /`n\/a`.*TRY_CAST/],
  ['empty.csv', 'k,v\na,""\nb,\nc,1\n', 'VARCHAR', ['', null, '1'], /`""`/],
  ['quoted.csv', '"k","v"\n"a",""\n"b","1"\n', 'BIGINT', [null, 1]],
  ['breaks.csv', 'k,v\r\n5" disk,"a""\r\n \nb"\nc,d\r\n', 'VARCHAR', ['a"\r\n \nb', 'd']],
  ['one-column.csv', 'v\n1\n  \n\n2\n', 'BIGINT', [1, 2]],
  ['null-rows.csv', 'k,v\r\na,1\r\n,\r\n', 'BIGINT', [1], /keep_empty_rows/],
  ['total.csv', 'k,v\na,1\nTotal,1\n', 'BIGINT', [1, 1], /last row looks like a total/],
  ['codes.csv', 'k,v\n#a,1E5\nb,+49\n', 'VARCHAR', ['1E5', '+49']],
  ['no-zone.csv', 'v\n2024-01-01T09:00:00+0599\n', 'VARCHAR', ['2024-01-01T09:00:00+0599']],
  ['zones.csv', 'v\n2024-01-01T09:00:00+09:00\n', /WITH TIME ZONE/, ['2024-01-01 00:00:00+00:00']],
  ['fine.csv', 'v\n2024-01-01 00:00:00.123456789\n', 'TIMESTAMP_NS', ['2024-01-01 00:00:00.123456789']],
];

// [file, its text, the message]
export const FAULTS = [
  ['headless.csv', '1,a\n2,b\n', /data or a header.*header = false/],
  ['years.csv', '2020,a\n2021,b\n', /data or a header/],
  ['amounts.csv', 'v\n1,50\n2,75\n', /one column.*delim = ';'/],
  ['surplus.csv', 'a,b\r\n1,2\n3,4\n5,6,7\n', /Line: 4/],
  ['ragged.csv', 'a,b\n1,2\n3,4\n5\n', /Line: 4[^]*null_padding/],
  ['latin.csv', Buffer.from('a,b\n1,Zoë\n', 'latin1'), /not UTF-8.*encoding/],
  ['either.csv', 'a;b,c\nx;y,z\n', /separated by.*delim/],
  ['cut.csv.gz', zlib.gzipSync(csv).subarray(0, -12), /cut short/],
  ['array.jsonl', '{"a":1}\n[1]\n', /Line 2: It is not an object/],
  ['text.xlsx', csv, /not an \.xlsx workbook/],
];
