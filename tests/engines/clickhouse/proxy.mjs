// A proxy that speaks HTTP to the ClickHouse server, for playing older releases, profiles and chproxy.
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { listen } from '../../harness/network.mjs';

/**
 * An HTTP proxy before the server. `change(url)` may alter a request, and `respond` replace the answer.
 * `onExpect` replaces the usual `100 Continue`, `hides` names a header to drop from answers, and `headers` are set in them.
 */
export async function httpProxy(server, { change, respond, onExpect, hides, headers: given } = {}) {
  const seen = [];
  const forward = async (request, response) => {
    const url = new URL(request.url, 'http://relative');
    seen.push({ url: new URL(url), headers: request.headers });
    change?.(url);
    const { authorization } = request.headers;
    const body = await buffer(request);
    const headers = { connection: 'close', ...(authorization && { authorization }) };
    const answer = await fetch(`http://127.0.0.1:${server.port}/${url.search}`, { method: 'POST', body, headers });
    const bytes = Buffer.from(await answer.arrayBuffer());
    const kept = [...answer.headers].filter(
      ([name]) => /^x-clickhouse-(format|timezone|summary|exception-code)/.test(name) && name !== hides,
    );
    response.writeHead(answer.status, { ...Object.fromEntries(kept), ...given });
    if (respond && body.includes('numbers')) respond(response, bytes);
    else response.end(bytes);
  };
  const proxy = http.createServer({ keepAliveTimeout: 60_000 }, forward);
  if (onExpect) proxy.on('checkContinue', (request, response) => onExpect(response, () => forward(request, response)));
  return { port: await listen(proxy), seen };
}
