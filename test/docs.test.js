import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { explain } from '../lib/analysis/hints.js';
import { buildPlan } from '../lib/plan/plan.js';
import { PAGES } from './support/docs.js';
import { ROOT, read } from './support/harness.js';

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
