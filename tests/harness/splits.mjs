// Makes PostgreSQL's split reads observable, and certain to use several readers.
import net from 'node:net';
import { listen } from './network.mjs';
import { changeUrl, sleep, waitFor } from './system.mjs';

export const SYNC = 'S\0\0\0\x04'; // ends each request that the server answers by itself

/** How many of the server's processes ran a range, from a log of all statements. */
export function rangeReaders(log) {
  const entries = log.split(/\n(?!\t)/).filter((entry) => /LOG: +execute .*ctid >=/s.test(entry));
  return new Set(entries.map((entry) => entry.match(/\[(\d+)\]/)[1])).size;
}

/**
 * A URL through which the first reader cannot finish a small table by itself: its requests after the first two
 * ranges are held up until another reader asks for one or gives up, but at most for `patience` milliseconds.
 */
export async function waitingForReaders({ port, url }, patience = 20_000) {
  let first, rangesLeft, otherHasCome, release;
  const relay = net.createServer({ noDelay: true }, async (client) => {
    const upstream = net.connect({ port, host: '127.0.0.1', noDelay: true }).unref();
    upstream.on('error', () => client.destroy()).pipe(client);
    let releaseFirst; // of the export that this client has joined
    try {
      for await (const chunk of client) {
        const isRange = chunk.includes('ctid >=');
        if (chunk.includes('pg_export_snapshot')) {
          [first, rangesLeft] = [client, 2];
          otherHasCome = new Promise((resolve) => (release = resolve));
        } else if (client !== first) {
          if (chunk.includes('SET TRANSACTION SNAPSHOT')) releaseFirst = release;
          if (isRange || chunk.includes('ROLLBACK')) releaseFirst?.();
        } else if (isRange) {
          if (rangesLeft <= 0) await Promise.race([otherHasCome, sleep(patience, null, { ref: false })]);
          rangesLeft -= chunk.toString('latin1').split(SYNC).length - 1;
        }
        upstream.write(chunk);
      }
      upstream.end();
    } catch {
      upstream.destroy();
    }
    releaseFirst?.();
  });
  return changeUrl(url, { port: await listen(relay) }, { sslmode: 'disable' });
}

/** Waits until no session holds a transaction open. */
export function transactionsEnd(server) {
  const open = "SELECT 1 FROM pg_stat_activity WHERE backend_type = 'client backend' AND xact_start IS NOT NULL";
  return waitFor('the transactions to end', async () => (await server.admin(open)).length === 1);
}
