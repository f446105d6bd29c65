import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { analyse } from './support/synthetic.js';
import { UsageError } from '../lib/base/errors.js';
import { compare, report } from '../lib/index.js';
import { readRun } from '../lib/record/reader.js';
import { renderHtml } from '../lib/report/formats/html.js';
import { ROOT, read, readCsv, study, tempPath } from './support/harness.js';

const FIXTURE = join(ROOT, 'test/fixtures/run-v1');

test('a stored run of format version 1 opens whole', async () => {
  const out = tempPath();
  const { status, trials, warnings, comparisons } = await report(FIXTURE, { out });
  assert.deepEqual([status, warnings], ['complete', []]);
  const figures = trials.map(({ variant, roomUpdates, messages, latencyMs }) => [
    variant,
    roomUpdates.messages,
    messages.delivered,
    latencyMs.delivery.count,
  ]);
  const [stock, dedupe] = [
    ['stock', 132, 264, 264],
    ['dedupe', 66, 264, 264],
  ];
  assert.deepEqual(figures, [stock, dedupe, dedupe, stock]);
  assert.equal(comparisons.find(({ metric }) => metric === 'roomUpdates.messages').verdict, 'better');
  assert.equal(readCsv(out, 'connections.csv').length, 48);
});

test('compare holds a run against the stored one, and warns that their plans differ', async () => {
  const { out } = await study({ n: 12, tweak: 'broadcast' });
  const { comparisons, warnings } = await compare([FIXTURE, out], { out: tempPath() });
  const { baseline, ratio, verdict } = comparisons.find(
    ({ metric, candidate }) => metric === 'roomUpdates.messages' && candidate.startsWith('broadcast'),
  );
  assert.deepEqual([baseline.split(' ')[0], ratio.toFixed(3), verdict], ['stock', '0.500', 'unclear']);
  assert.match(warnings.join(), /The plans of .* differ: .*scenario broadcast against join/);
});

test('a truncated or corrupt record is reported on or refused, and nothing else', async () => {
  const original = Buffer.from(read(FIXTURE, 'record.ndjson'));
  const folder = tempPath();
  mkdirSync(folder);
  const anywhere = fc.noBias(fc.nat(original.length - 1));
  const flips = fc.array(
    fc.tuple(anywhere, fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('09-e"\n')))),
    { maxLength: 40, size: 'max' },
  );
  let opened = 0;
  const property = fc.asyncProperty(anywhere, flips, async (length, changes) => {
    const bytes = Buffer.from(original);
    for (const [at, byte] of changes) bytes[at] = byte;
    writeFileSync(join(folder, 'record.ndjson'), bytes.subarray(0, length));
    try {
      const analysis = analyse([await readRun(folder)]);
      assert.equal(analysis.summary.status, 'interrupted');
      assert.match(renderHtml(analysis.document), /was interrupted/);
      opened++;
    } catch (error) {
      assert.ok(error instanceof UsageError, error);
    }
  });
  await fc.assert(property, { numRuns: 150 });
  assert.ok(opened >= 60, `only ${opened} of 150 opened`);
});
