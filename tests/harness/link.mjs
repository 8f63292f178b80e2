// A loopback relay that behaves like a long or narrow link, and ways to have rowtap judge a distance rightly.
import net from 'node:net';
import { listen } from './network.mjs';

const FIRST_WINDOW = 14_600; // ten segments, as Linux starts with
const LARGEST_WINDOW = 4 * 2 ** 20; // Linux's default for tcp_wmem
const NEAR = 8; // ms; rowtap takes a server whose quickest round trip is shorter for near

/** Runs actions in the order given, none before its time. */
function timeline() {
  const waiting = [];
  const runDue = () => {
    while (waiting.length && waiting[0].time <= performance.now()) waiting.shift().action();
    if (waiting.length) setTimeout(runDue, waiting[0].time - performance.now());
  };
  return (time, action) => waiting.push({ time, action }) === 1 && setTimeout(runDue, time - performance.now());
}

/** One direction of one connection. `wire` is that direction of the link, which all connections share. */
function carry(from, to, wire, { milliseconds, megabits, window }, opensAt) {
  const [deliver, acknowledge] = [timeline(), timeline()];
  let [unacknowledged, allowed] = [0, window === Infinity ? window : FIRST_WINDOW];
  const send = () => {
    while (unacknowledged < allowed) {
      const chunk = from.read(Math.min(from.readableLength, allowed - unacknowledged, 65536) || undefined);
      if (!chunk) return;
      unacknowledged += chunk.length;
      wire.bytes += chunk.length;
      wire.freeAt = Math.max(performance.now(), wire.freeAt) + (chunk.length * 8) / (megabits * 1000);
      const taken = () => {
        unacknowledged -= chunk.length;
        allowed = Math.min(allowed + chunk.length, window);
        send();
      };
      const arrive = () => to.write(chunk, () => acknowledge(performance.now() + milliseconds / 2, taken));
      deliver(Math.max(wire.freeAt, opensAt) + milliseconds / 2, arrive);
    }
  };
  const last = (action) => () => deliver(Math.max(performance.now(), wire.freeAt) + milliseconds / 2, action);
  const [end, cut] = [() => to.end(), () => to.destroy()].map(last);
  from.on('readable', send).on('end', end).on('error', cut);
}

/**
 * Relays to a port with a round trip of `milliseconds`, at `megabits` a second. As in TCP, connecting takes a round
 * trip, and what may be unacknowledged starts small and grows to `window` bytes; Infinity lifts both limits on data.
 * Returns { port, received }: the bytes that clients were sent.
 */
export async function slowLink(port, { milliseconds = 0, megabits = Infinity, window = LARGEST_WINDOW } = {}) {
  const [up, down] = [0, 1].map(() => ({ freeAt: 0, bytes: 0 }));
  const options = { noDelay: true, allowHalfOpen: true };
  const server = net.createServer(options, (client) => {
    const upstream = net.connect({ port, host: '127.0.0.1', ...options }).unref();
    const [link, now] = [{ milliseconds, megabits, window }, performance.now()];
    carry(client, upstream, up, link, now + milliseconds);
    carry(upstream, client, down, link, now + milliseconds * 1.5);
  });
  return {
    port: await listen(server),
    get received() {
      return down.bytes;
    },
  };
}

/**
 * Has the connection that rowtap will use next time round trips, since on a busy machine many are slow. It stops at
 * a call that took less than `enough` milliseconds: the round trip within that call was quicker still.
 */
export async function measureDistance(rowtap, enough = NEAR) {
  for (let round = 0; round < 100; round++) {
    const start = performance.now();
    await rowtap.select('SELECT 1');
    if (performance.now() - start < enough) break;
  }
  return rowtap;
}

/** Measures before each export, which may get a further reader's connection that has timed few round trips. */
export function keepNear(rowtap, enough) {
  const { call } = rowtap;
  rowtap.call = async (name, ...rest) => {
    if (name === 'run_sql') await measureDistance(rowtap, enough);
    return call(name, ...rest);
  };
  return rowtap;
}
