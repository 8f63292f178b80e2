// Makes PostgreSQL's split reads observable, and certain to use several readers.
import { tcpProxy } from './network.mjs';
import { changeUrl } from './system.mjs';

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
    return firstRangesLeft < 0 ? other.promise : undefined;
  }
  const proxy = await tcpProxy(port, { onSend, holdUntil });
  return changeUrl(url, { port: proxy.port }, { sslmode: 'disable' });
}

function withResolver() {
  let resolve;
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}
