// Runs the end-to-end tests, or the named files, with each slow server started once for all of them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { certificates, ownServerUrl, root, selectEngines, track } from './harness/index.mjs';

const folder = path.join(root, 'tests/e2e');
const named = process.argv.slice(2);
const all = fs.readdirSync(folder).filter((file) => file.endsWith('.test.mjs'));
const files = named.length ? named : all.map((file) => path.join(folder, file));

const slow = (await selectEngines()).filter((engine) => engine.slow && !ownServerUrl(engine.name));
const servers = await Promise.all(slow.map(async (engine) => [engine.name, await engine.start()]));
const env = {
  ...process.env,
  ROWTAP_TEST_SHARED: JSON.stringify(Object.fromEntries(servers)),
  ROWTAP_TEST_CERTIFICATES: certificates().dir,
};
const concurrency = Math.min(os.availableParallelism() + 1, 4); // many tests mostly wait
const options = ['--test', '--test-reporter=spec', `--test-concurrency=${concurrency}`];
const runner = track(spawn(process.execPath, [...options, ...files], { env, stdio: 'inherit' }), 'SIGTERM');
const [code] = await once(runner, 'exit');
process.exit(code ?? 1);
