// Makes PostgreSQL's split reads observable, and certain to use several readers.
import { tcpProxy } from './network.mjs';
import { changeUrl, sleep } from './system.mjs';

const PATIENCE = 3000; // a reader that cannot connect says nothing

/** How many of the server's processes ran a range, from a log of all statements. */
export function rangeReaders(log) {
  const entries = log.split(/\n(?!\t)/).filter((entry) => /LOG: +execute .*ctid >=/s.test(entry));
  return new Set(entries.map((entry) => entry.match(/\[(\d+)\]/)[1])).size;
}

/**
 * A URL through which the first reader cannot finish a small table by itself: after its first range it is held up
 * until another reader asks for one, or gives up.
 */
export async function waitingForReaders({ port, url }) {
  let [sender, first, firstRangesLeft, other] = [];
  function onSend(chunk) {
    sender = this;
    if (chunk.includes('pg_export_snapshot')) [first, firstRangesLeft, other] = [sender, 2, withResolver()];
    else if (sender !== first && (chunk.includes('ctid >=') || chunk.includes('ROLLBACK'))) other?.resolve();
  }
  function holdUntil(chunk) {
    if (sender !== first || !chunk.includes('ctid >=')) return;
    firstRangesLeft -= chunk.toString('latin1').split('S\0\0\0\x04').length - 1;
    return firstRangesLeft < 0 ? Promise.race([other.promise, sleep(PATIENCE)]) : undefined;
  }
  const proxy = await tcpProxy(port, { onSend, holdUntil });
  return changeUrl(url, { port: proxy.port }, { sslmode: 'disable' });
}

function withResolver() {
  let resolve;
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}

/** Has rowtap time enough round trips to know that the server is near. On a busy machine a single one may be slow. */
export async function measureDistance(rowtap, connections = 1) {
  for (let round = 0; round < 25; round++)
    await Promise.all(Array.from({ length: connections }, () => rowtap.select('SELECT 1')));
  return rowtap;
}
