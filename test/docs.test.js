import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { explain } from '../lib/analysis/hints.js';
import { buildPlan } from '../lib/plan/plan.js';
import { ROOT, RUN, ownServer, read, tempPath } from './support/harness.js';

const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

/** The same command at a small size: few clients, briefly, once. */
function shrink(command) {
  if (/ (report|compare) |--help/.test(command)) return command;
  const bare = command.replace(
    / (-n |--no-of-connection=|--duration=|--repeat=|--rate=|--streams=|--max-connections=)\S+/g,
    '',
  );
  const lasts =
    /--scenario=(?!reconnect)|--duration/.test(command) && !command.includes('--bytes')
      ? ' --duration=200ms'
      : '';
  const rate = command.includes('--rate=') ? ' --rate=50' : '';
  return `${bare} -n 4${lasts}${rate} ${command.includes(' capacity') ? '--max-connections=4' : '--repeat=1'}`;
}

describe('the commands in the docs run', { concurrency: 2 }, () => {
  for (const page of PAGES) {
    // A block marked `sh` runs anywhere. One marked `console` needs other machines or a server of the reader's.
    const blocks = [...read(ROOT, page).matchAll(/```sh\n([^]*?)```/g)].map(([, block]) =>
      block.replace(/ *\\\n\s*/g, ' '),
    );
    const commands = blocks
      .flatMap((block) => block.match(/node run\.js[^#\n]*/g) ?? [])
      .map((command) => command.trim());
    if (commands.length === 0) continue;
    test(page, async (t) => {
      const cwd = tempPath('reader');
      mkdirSync(cwd);
      symlinkSync(join(ROOT, 'docs'), join(cwd, 'docs'));
      writeFileSync(join(cwd, 'users.csv'), /```csv\n([^]*?)```/.exec(read(ROOT, 'docs/own-server.md'))[1]);
      const server = commands.some((command) => command.includes('localhost:8080'))
        ? await ownServer(t)
        : null;
      for (const command of commands) {
        const small = shrink(command)
          .replace('node run.js', `node ${RUN}`)
          .replace('localhost:8080', server?.url)
          .replace('--pid=1234', `--pid=${server?.pid}`);
        const { stdout } = await promisify(execFile)('sh', ['-c', small], { cwd });
        assert.match(stdout, /Report: |"formatVersion"|Usage:/, command);
      }
    });
  }
});

test('the example plans are valid', async () => {
  Object.assign(process.env, { SIGNALING_URL: 'localhost:8080', SIGNALING_TOKEN: 'token' });
  const counts = {};
  for (const name of readdirSync(join(ROOT, 'docs/plans')))
    counts[name] = (await buildPlan('run', { plan: join(ROOT, 'docs/plans', name) })).variants.length;
  assert.deepEqual(counts, {
    'bad-network.yaml': 12,
    'channels.yaml': 7,
    'ci-gate.yaml': 1,
    'original-study.yaml': 3,
    'throughput.yaml': 14,
    'tweaks.yaml': 7,
  });
});

test('links lead somewhere, and every code in the table of errors has a hint on the same side', () => {
  for (const page of PAGES) {
    for (const [, target] of read(ROOT, page).matchAll(/\]\((?!https?:|#)([^)#]+)/g))
      assert.ok(existsSync(join(ROOT, dirname(page), target)), `${page}: ${target}`);
  }
  const rows = [...read(ROOT, 'docs/errors.md').matchAll(/^\| (`[A-Z].*?) +\| (\w+) +\|/gm)];
  assert.ok(rows.length > 25);
  for (const [, codes, side] of rows) {
    for (const code of codes.match(/\w+/g)) {
      assert.notEqual(
        explain({ stage: 'auth', code }).hint,
        explain({ stage: 'auth', code: 'UNKNOWN' }).hint,
        code,
      );
      assert.equal(explain({ stage: 'auth', code }).side, side, code);
    }
  }
});
