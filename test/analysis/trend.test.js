import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { searchCapacity } from '../../lib/analysis/search/search.js';
import { addTrial, analyse, plannedRun } from '../support/synthetic.js';

const planned = await plannedRun({ n: 5 });

function night(day, { run }) {
  const startedAt = new Date(Date.UTC(2026, 0, day)).toISOString();
  return { ...run, folder: `night-${day}`, header: { ...run.header, startedAt }, trials: [] };
}

/** Each night has one figure of CPU time, or a list with one for each trial. */
const nights = (...figures) =>
  figures.map((each, at) => {
    const run = night(at + 1, planned);
    for (const cpuSeconds of [each].flat())
      addTrial(run, run.header.variants[0], { roundtripOf: () => 20, cpuSeconds });
    return run;
  });

const changesOf = ({ summary }) =>
  summary.trend.changes.map(({ run, isSure, isGradual, mendedAt }) =>
    [run, !isSure && 'unsure', isGradual && 'gradual', mendedAt].filter(Boolean).join(' '),
  );

const CASES = [
  ['level', [1, 1.05, 0.97, 1.02, 1], [], 'change-nothing'],
  ['better', [2, 2, 1, 1], [], 'change-nothing'],
  ['a step', [1, 1.03, 0.98, 1.4, 1.42, 1.39], ['night-4'], 'find-change'],
  ['a step after a gain', [2, 2, 1, 1, 1, 1.5, 1.5], ['night-6'], 'find-change'],
  ['two steps', [1, 1, 1.4, 1.4, 1.4, 3], ['night-6', 'night-3'], 'find-change'],
  ['a small step last night', [1, 1, 1.3], ['night-3 unsure'], 'repeat'],
  [
    'the same, with repeats',
    [
      [1, 1.01],
      [1, 0.99],
      [1.3, 1.31, 1.29],
    ],
    ['night-3'],
    'find-change',
  ],
  ['one odd night', [1, 1, 1.4, 1, 1], [], 'change-nothing'],
  ['a fault that was mended', [1, 1, 3, 3, 1], ['night-3 night-5'], 'change-nothing'],
  ['one lucky night', [1, 1, 0.6, 1, 1], [], 'change-nothing'],
  ['a noisy machine', [1, 1.3, 0.9, 1.25, 0.95, 1.35, 1.3], [], 'change-nothing'],
  ['a creep', [1, 1.05, 1.1, 1.16, 1.22, 1.28, 1.34, 1.41, 1.48], ['night-6 gradual'], 'find-change'],
];
for (const [name, figures, changes, next] of CASES)
  test(`a trend: ${name}`, () => {
    const analysis = analyse(nights(...figures));
    const { summary, document } = analysis;
    assert.deepEqual([changesOf(analysis), summary.next.id], [changes, next]);
    assert.equal(summary.problems.length > 0, next !== 'change-nothing');
    if (next !== 'change-nothing') {
      assert.ok(document.verdict.includes(changes[0].split(' ')[0]));
      assert.equal(document.keyChart.id, 'trend-server-cpuSeconds');
    }
  });

test('a step is found at its run, in whatever order the folders are given, and noise alone is none', () => {
  const noise = fc.array(fc.integer({ min: 96, max: 104 }), { minLength: 5, maxLength: 12 });
  fc.assert(
    fc.property(noise, fc.nat(), (percents, pick) => {
      const at = 2 + (pick % (percents.length - 3));
      const stepped = percents.map((percent, day) => (percent / 100) * (day < at ? 1 : 1.6));
      assert.deepEqual(changesOf(analyse(nights(...stepped).reverse())), [`night-${at + 1}`]);
      assert.deepEqual(changesOf(analyse(nights(...percents.map((percent) => percent / 100)))), []);
    }),
    { seed: 1, numRuns: 12 },
  );
});

test('two runs are no trend, and nor are three under different loads', async () => {
  const other = night(3, await plannedRun({ n: 6 }));
  addTrial(other, other.header.variants[0], { roundtripOf: () => 20 });
  for (const runs of [nights(1, 1), [...nights(1, 1), other]])
    assert.equal(analyse(runs).summary.trend, null);
});

test('the trend of a search is its capacity', async () => {
  const search = await plannedRun({ n: 20 }, 'capacity');
  const runs = [80, 82, 50, 51].map((limit, at) => {
    const run = night(at + 1, search);
    for (const { params } of searchCapacity(run, search.plan.variants))
      addTrial(run, params, { roundtripOf: () => (params.connections > limit ? 5000 : 20) });
    return run;
  });
  const analysis = analyse(runs);
  assert.deepEqual(
    [changesOf(analysis), analysis.summary.trend.changes[0].metric],
    [['night-3'], 'capacity'],
  );
  assert.ok(analysis.document.verdict.includes('night-3'), analysis.document.verdict);
});
