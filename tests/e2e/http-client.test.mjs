// The HTTP client under the drivers decompresses gzip and zstd itself, in steps, and tries a busy server again.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { binary, listen, runRowtap, sleep } from '../harness/index.mjs';

const STEP = 256 * 1024;
const text = Buffer.from('some rows, '.repeat(99));
const packed = gzipSync(text);
const whole = (plain) => ({ plain, pieces: [gzipSync(plain)] });
/** A zstd frame with a window of 128 KiB, and that many blocks which each repeat a zero as often. */
const zeros = (blocks) => Buffer.from(`28b52ffd0038${'02001000'.repeat(blocks - 1)}03001000`, 'hex');
const zstd = (pieces, blocks) => ({ coding: 'zstd', pieces, plain: blocks && Buffer.alloc((blocks * STEP) / 2) });
// Each has the `pieces` that are sent, and the `plain` body unless it must fail. One client takes all in turn.
const CASES = {
  'no bytes': whole(Buffer.alloc(0)),
  'exactly one step': whole(Buffer.alloc(STEP)),
  'a byte more than a step': whole(Buffer.alloc(STEP + 1)),
  'a thousand times its size': whole(Buffer.alloc(100 * STEP)),
  'more than is received at once': whole(randomBytes(20 * STEP)),
  'a byte at a time': { plain: text, pieces: Array.from(packed, (byte) => Buffer.of(byte)) },
  'cut in the middle': { pieces: [packed.subarray(0, 20)] },
  'three streams': { plain: Buffer.concat([text, text, text]), pieces: [Buffer.concat([packed, packed]), packed] },
  'cut in its trailer': { pieces: [packed.subarray(0, -1)] },
  'not compressed': { plain: text, pieces: [text], coding: 'identity' },
  'a wrong checksum': { pieces: [packed.subarray(0, -8), Buffer.alloc(4), packed.subarray(-4)] },
  'a cut second stream': { pieces: [packed, packed.subarray(0, 1)] },
  'no gzip at all': { pieces: [text] },
  'its name in capitals': { ...whole(text), coding: 'GZIP' },
  'zstd of exactly one step': zstd([zeros(2)], 2),
  'two zstd frames of many steps': zstd([zeros(101), zeros(3)], 104),
  'zstd that lacks its last block': zstd([zeros(5).subarray(0, -4)]),
  'a cut second zstd frame': zstd([zeros(2), zeros(1).subarray(0, 1)]),
  'no zstd at all': zstd([text]),
};

test('a compressed body comes whole and in bounded steps, or fails', async () => {
  const server = http.createServer(async (request, response) => {
    const { pieces, coding = 'gzip' } = Object.values(CASES)[request.url.slice(1)];
    response.writeHead(200, { 'content-encoding': coding });
    for (const piece of pieces) await sleep(1, response.write(piece));
    response.end();
  });
  const port = await listen(server);
  const urls = Object.keys(CASES).map((_, i) => `http://127.0.0.1:${port}/${i}`);
  const { stdout } = await promisify(execFile)(path.join(path.dirname(binary), 'http_get'), urls, { env: {} });
  const lines = stdout.split('\n');
  for (const [name, { plain }] of Object.entries(CASES)) {
    const line = lines.shift();
    assert.match(line, plain ? new RegExp(`^${createHash('md5').update(plain).digest('hex')} `) : /was lost/, name);
    if (plain) assert.ok(line.split(' ')[1] <= STEP, name);
  }
});

test('a timeout still names what the call waits for after a retry', async () => {
  let requests = 0;
  const port = await listen(http.createServer((_, response) => requests++ || response.writeHead(503).end()));
  const args = ['describe', '--conn', `clickhouse://127.0.0.1:${port}`, '--query-timeout', '2', 't'];
  assert.match((await runRowtap({ args })).stderr, /waiting for the server to accept a connection/);
  assert.ok(requests > 1);
});
