// Counts the round trips to a server that a call waits for.
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { listen } from './network.mjs';

const HOLD = 15; // ms that an answer is kept, so that what is sent without waiting for it goes first
const TRIES = 10;

/**
 * A relay to a port. Returns { port, count(call, enough?) }. `count` runs `call` once to warm up, and then gives the
 * length of the longest chain of requests, each sent after the answer to the one before, whose answers came before
 * the call ended. A busy machine can only add to that, so it takes the least of a few runs, or the first that is
 * `enough` or less.
 */
export async function roundTripCounter(port) {
  let [answered, held] = [0, 0];
  const server = net.createServer({ noDelay: true }, (client) => {
    const upstream = net.connect({ port, host: '127.0.0.1', noDelay: true }).unref();
    let asked = 0;
    const later = (action) => {
      held++;
      setTimeout(() => (held--, action()), HOLD);
    };
    client.on('data', (chunk) => ((asked = answered + 1), upstream.write(chunk)));
    upstream.on('data', (chunk) => {
      const trip = asked;
      later(() => ((answered = Math.max(answered, trip)), client.write(chunk)));
    });
    client.on('error', () => {}).on('close', () => upstream.destroy());
    upstream.on('error', () => {}).on('close', () => later(() => client.end()));
  });
  const countOnce = async (call) => {
    do await sleep(HOLD);
    while (held);
    const before = answered;
    await call();
    return answered - before;
  };
  const count = async (call, enough = 1) => {
    await call();
    let least = Infinity;
    for (let tries = 0; tries < TRIES && least > enough; tries++) least = Math.min(least, await countOnce(call));
    return least;
  };
  return { port: await listen(server), count };
}
