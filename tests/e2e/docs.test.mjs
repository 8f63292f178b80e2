// The manual's examples run, its links lead somewhere, and it names every flag.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { bareEnvironment, binary, readText, root, runRowtap, scratchDir, startRaw } from '../harness/index.mjs';

const manual = fs.readdirSync(`${root}/docs`, { recursive: true }).filter((file) => file.endsWith('.md'));
const pages = ['README.md', 'NOTICE.md', 'CHANGELOG.md', ...manual.map((file) => `docs/${file}`)];
const textOf = (page) => readText(path.resolve(root, page));
const blocks = (page, language) =>
  Array.from(textOf(page).matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm')), ([, body]) => body);

// In a `console` block, `...` stands for any text on that line.
for (const page of pages)
  for (const example of blocks(page, 'console').flatMap((block) => block.split(/^\$ /m).slice(1))) {
    const [command, ...output] = example.split('\n');
    test(`${page}: ${command}`, () => {
      const cwd = scratchDir();
      fs.symlinkSync(path.dirname(binary), `${cwd}/build`);
      const env = { ...bareEnvironment(), PATH: `${path.dirname(binary)}:${process.env.PATH}` };
      const { status, stdout } = spawnSync('sh', ['-c', `${command} 2>&1`], { cwd, env, encoding: 'utf8' });
      const parts = output.join('\n').split('...');
      const pattern = parts.map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('.*');
      assert.match(stdout.replaceAll('\r', ''), new RegExp(`^${pattern}$`));
      assert.equal(status, 0);
    });
  }

for (const page of pages)
  for (const [index, block] of blocks(page, 'json').entries())
    test(`${page}: JSON example ${index + 1} works`, async (t) => {
      const example = JSON.parse(block);
      if (example.query) {
        await (
          await startRaw(t, { args: ['--demo'] })
        ).tool(example.kind ? 'plot' : example.output_path ? 'run_sql' : 'run_select_query', example);
      } else if (example.mcpServers) {
        const { args, env } = example.mcpServers.rowtap;
        assert.ok((await (await startRaw(t, { args, env })).request('tools/list')).result.tools.length);
      } else if (example.sources || example.queries) {
        const cwd = scratchDir();
        fs.writeFileSync(`${cwd}/config.json`, block);
        const variables = Array.from(block.matchAll(/\$\{(\w+)\}/g), ([, name]) => name);
        const env = Object.fromEntries(variables.map((name) => [name, name.endsWith('URL') ? 'demo://' : name]));
        const rowtap = await startRaw(t, { args: ['--config', 'config.json'], cwd, env });
        const tools = (await rowtap.request('tools/list')).result.tools.map(({ name }) => name);
        for (const name of ['run_sql', ...Object.keys(example.queries ?? {})]) assert.ok(tools.includes(name), name);
      }
    });

test('links lead to pages and headings that exist', () => {
  const anchor = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const isBroken = (page, link) => {
    const [file, fragment] = link.split('#');
    const target = path.resolve(root, file ? path.join(path.dirname(page), file) : page);
    if (!fs.existsSync(target)) return true;
    return fragment && !Array.from(textOf(target).matchAll(/^#+ (.*)/gm)).some(([, text]) => anchor(text) === fragment);
  };
  const links = (page) => Array.from(textOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g), ([, link]) => link);
  assert.deepEqual(
    pages.flatMap((page) =>
      links(page)
        .filter((link) => isBroken(page, link))
        .map((link) => `${page}: ${link}`),
    ),
    [],
  );
});

test('the manual names every flag', async () => {
  const text = pages.map(textOf).join('\n');
  for (const command of [[], ['query'], ['export'], ['plot'], ['profile'], ['find']]) {
    const flags = (await runRowtap({ args: [...command, '--help-all'] })).stdout.match(/--[a-z-]+/g);
    assert.deepEqual(
      flags.filter((flag) => !flag.startsWith('--help') && !text.includes(flag)),
      [],
    );
  }
});
