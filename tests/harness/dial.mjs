// Runs the program `dial`, with a stand-in for ssh that leads every tunnel to the bastion's own address and port.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { binary } from './rowtap.mjs';
import { scratchDir } from './system.mjs';

const SSH = `#!${process.execPath}
const net = require('node:net');
const after = (flag) => process.argv[process.argv.indexOf(flag) + 1];
const relay = net.createServer((client) => {
  const upstream = net.connect(Number(after('-p')), after('--'));
  for (const [from, to] of [[client, upstream], [upstream, client]]) from.on('error', () => to.destroy()).pipe(to);
});
const [address, port] = after('-L').split(':');
relay.listen(Number(port), address, () => console.error('debug1: Entering interactive session.'));`;
let folder;

/**
 * Runs the SQL once for each of `passwords`, which come from a password_command; '-' keeps the URL's. With `port`,
 * whatever host the URL names is reached there, on loopback. Returns a line for each run: "ok", or "[CODE] message".
 */
export async function dial(url, sql, { port, passwords = ['-'], env, wrapper = [] } = {}) {
  if (!folder) fs.writeFileSync(path.join((folder = scratchDir()), 'ssh'), SSH, { mode: 0o755 });
  const bastion = port ? `127.0.0.1:${port}` : '-';
  const [program, ...args] = [...wrapper, path.join(path.dirname(binary), 'dial'), url, sql, bastion, ...passwords];
  return (await promisify(execFile)(program, args, { env: { ...env, PATH: `${folder}:${process.env.PATH}` } })).stdout;
}
