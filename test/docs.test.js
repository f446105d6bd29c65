import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { explain } from '../lib/report/text/hints.js';
import { parseArguments } from '../lib/cli/arguments.js';
import { COMMANDS } from '../lib/cli/command-table.js';
import { collectGiven, parseGiven } from '../lib/plan/given.js';
import { buildPlan } from '../lib/plan/plan.js';
import { traits as easyrtc } from '../lib/protocols/easyrtc/traits.js';
import * as peerjs from '../lib/protocols/peerjs/index.js';
import { referencePages } from '../tools/reference.js';
import { PAGES, anchorsOn, commandsOn } from './support/docs.js';
import { ROOT, read, tempPath } from './support/harness.js';

test('the commands in the docs have valid flags (test/slow runs them)', async () => {
  const lines = PAGES.flatMap(commandsOn);
  assert.ok(lines.length > 15);
  for (const line of lines) {
    const script = line.replace('node run.js', "printf '%s\\n'");
    const words = execFileSync('sh', ['-c', script], { encoding: 'utf8', cwd: dirname(tempPath()) })
      .trim()
      .split('\n');
    const { command, options, output } = await parseArguments(words);
    if (!output) parseGiven(collectGiven(COMMANDS[command].flagsOf ?? command, options));
  }
});

test('the flags and the glossary are what their declarations give (npm run docs writes them)', async () => {
  for (const [path, text] of await referencePages()) assert.equal(readFileSync(path, 'utf8'), text);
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
    'event.yaml': 1,
    'original-study.yaml': 3,
    'soak.yaml': 1,
    'spike.yaml': 1,
    'throughput.yaml': 14,
    'tweaks.yaml': 7,
  });
});

test('links lead somewhere, and every code in the table of errors has a hint on the same side', () => {
  for (const page of PAGES) {
    for (const [link, file, anchor] of read(ROOT, page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      assert.ok(existsSync(join(ROOT, target)), `${page}: ${link}`);
      if (anchor) assert.ok(anchorsOn(target).includes(anchor), `${page}: ${link}`);
    }
  }
  const rows = [...read(ROOT, 'docs/errors.md').matchAll(/^\| (`[A-Z].*?) +\| (\w+) +\|/gm)];
  assert.ok(rows.length > 25);
  const traits = { ...easyrtc, hints: [...easyrtc.hints, ...peerjs.hints] };
  for (const [, codes, side] of rows) {
    for (const code of codes.match(/\w+/g)) {
      assert.notEqual(
        explain({ stage: 'auth', code }, traits).hint,
        explain({ stage: 'auth', code: 'UNKNOWN' }, traits).hint,
        code,
      );
      assert.equal(explain({ stage: 'auth', code }, traits).side, side, code);
    }
  }
});
