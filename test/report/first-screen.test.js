/** What a report opens with: the verdict, the figures, the chart and the next command. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import fc from 'fast-check';
import { costOfEachJoin, findSlowPoint } from '../../lib/analysis/measure/growth.js';
import { searchCapacity } from '../../lib/analysis/search/search.js';
import { commandLine } from '../../lib/base/format.js';
import { parseArguments } from '../../lib/cli/arguments.js';
import { buildPlan } from '../../lib/plan/plan.js';
import { renderHtml } from '../../lib/report/formats/html.js';
import { renderMarkdown } from '../../lib/report/formats/markdown.js';
import { renderTerminal } from '../../lib/report/formats/terminal.js';
import { addTrial, analyse, plannedRun } from '../support/synthetic.js';

const wordsOf = (line) =>
  execFileSync('sh', ['-c', line.replace(/^(npx )?signalbench/, "printf '%s\\0'")], { encoding: 'utf8' })
    .split('\0')
    .slice(0, -1);

/** @param model gives each trial's figures from its params */
async function analysed(options, model, command = 'run') {
  const { run, plan } = await plannedRun(options, command);
  if (command === 'capacity')
    for (const { params } of searchCapacity(run, plan.variants)) addTrial(run, params, model(params));
  else
    for (let round = 0; round < plan.settings.repeat; round++)
      for (const params of plan.variants) addTrial(run, params, model(params, round));
  return analyse([run]);
}

const quick = () => ({ roundtripOf: () => 20 });
const slowAbove100 = () => ({ cpuSeconds: 9, roundtripOf: (index) => (index < 100 ? 20 : 900) });
const cheaperCoalesce = ({ tweak }, round) => ({
  ...quick(),
  cpuSeconds: (tweak === 'stock' ? 8 : 1) + round / 50,
});

const CASES = [
  ['a pass', [{ n: 200 }, quick], 'passed', 'roundtrip', 'capacity --no-of-connection=200'],
  ['a slow pass', [{ n: 200 }, slowAbove100], 'warned', 'roundtrip', 'diagnose --no-of-connection=200'],
  [
    'a broken threshold on a running server',
    [{ n: 200, url: 'localhost:1', threshold: 'roundtrip.p95<100ms' }, slowAbove100],
    'failed',
    'roundtrip',
    "diagnose --no-of-connection=200 --url=localhost:1 --threshold='roundtrip.p95<100ms'",
  ],
  [
    'a comparison',
    [{ n: 200, tweak: 'stock,coalesce' }, cheaperCoalesce],
    'passed',
    'variants',
    'capacity --no-of-connection=200 --tweak=stock,coalesce',
  ],
  [
    'a comparison of single trials',
    [{ n: 200, tweak: 'stock,coalesce', repeat: 1 }, cheaperCoalesce],
    'passed',
    'variants',
    '--no-of-connection=200 --repeat=5 --tweak=stock,coalesce',
  ],
  [
    'a search',
    [{ n: 100 }, slowAbove100, 'capacity'],
    'passed',
    'capacity',
    'diagnose --no-of-connection=103 --hold=0s',
  ],
  [
    'a search with no limit',
    [{ n: 100, maxConnections: 100 }, quick, 'capacity'],
    'passed',
    'capacity',
    'capacity --no-of-connection=100 --max-connections=400 --hold=0s',
  ],
];

for (const [name, given, mood, chart, next] of CASES) {
  test(`${name} opens with its mood, its figures, the chart that shows why and a command that runs`, async () => {
    const analysis = await analysed(...given);
    const outline = analysis.document;
    assert.deepEqual([outline.mood, outline.keyChart.id], [mood, chart]);
    assert.ok(outline.figures.length >= 3 && outline.figures.length <= 5);
    const words = wordsOf(outline.next.command);
    assert.deepEqual(words, wordsOf(`signalbench ${next}`));
    const { command, options } = await parseArguments(words);
    await buildPlan(command, options);
  });
}

test('every format leads with the verdict, and the pages explain a term once', async () => {
  const analysis = await analysed({ n: 200 }, slowAbove100);

  const verdict = '200 clients joined, but joining took over 500 ms from 101 clients on.';
  const page = renderHtml(analysis.document).split('<body>\n')[1].split('<script>')[0];
  const texts = [page, renderMarkdown(analysis.document), renderTerminal(analysis.document)];
  for (const text of texts)
    assert.ok(text.split('\n').filter(Boolean)[1].includes(verdict), text.slice(0, 300));
  assert.deepEqual(
    texts.map((text) => text.split('the time that 95 of 100 stayed under').length - 1),
    [1, 1, 0],
  );
});

test('the verdict names every threshold that failed, and their rows stand out', async () => {
  const broken = ['roundtrip.p95<100ms', 'roundtrip.max<200ms', 'server.cpuSeconds<1s'];
  const { document } = await analysed({ n: 200, threshold: ['errorRate<1%', ...broken] }, slowAbove100);
  for (const expression of broken)
    assert.equal(document.verdict.split(expression).length, 2, document.verdict);
  assert.deepEqual(
    document.groups.find(({ topic }) => topic === 'thresholds').sections[0].failedRows,
    [2, 3, 4],
  );
});

test("the tester's health is folded away unless it set the result", async () => {
  const isFolded = async (busyMs) => {
    const { run, plan } = await plannedRun({ n: 200 });
    addTrial(run, plan.variants[0], slowAbove100());
    run.trials[0].ticks[1].busyMs = busyMs;
    return analyse([run]).document.groups.find(({ topic }) => topic === 'tester').isFolded;
  };
  assert.deepEqual([await isFolded(1000), await isFolded(9900)], [true, false]);
});

test('each figure of the first screen says which trials and which period it is of', async () => {
  const { document } = await analysed(
    { n: 200, repeat: 2, threshold: 'roundtrip.p95<200ms' },
    (_, round) => ({ roundtripOf: () => [127, 245][round] }),
  );
  const figures = Object.fromEntries(
    document.figures.map(({ label, value, trials, period }) => [label, [value, trials, period]]),
  );
  assert.deepEqual(figures['Time to join'], ['186 ms', [1, 2], null]);
  assert.deepEqual(figures['Server CPU'], ['10%', [2], 'joining']);
});

test('the Markdown of a large sweep still fits in a comment', async () => {
  const counts = Array.from({ length: 120 }, (_, at) => at + 2).join();
  const markdown = renderMarkdown((await analysed({ n: counts }, quick)).document);
  assert.ok(markdown.length < 65_536 && markdown.includes('too long for this file'), `${markdown.length}`);
});

test('a shell reads back the words of any command', () => {
  const word = fc
    .tuple(fc.constantFrom('', '--header='), fc.string({ minLength: 1 }))
    .map((parts) => parts.join(''));
  fc.assert(
    fc.property(fc.array(word, { minLength: 1 }), (words) => {
      fc.pre(!words.some((each) => each.includes('${')));
      assert.deepEqual(wordsOf(commandLine(words)), words);
    }),
    { numRuns: 30, seed: 1 },
  );
});

test('the CPU for each join is the slope of the CPU spent, however it was sampled', () => {
  fc.assert(
    fc.property(fc.uniqueArray(fc.integer({ min: 1, max: 700 }), { minLength: 20 }), (counts) => {
      const spent = [0, ...counts.sort((a, b) => a - b)].map((n) => [n, (n * n) / 2000]);
      const costs = costOfEachJoin(spent);
      assert.ok(costs.length > 0 && costs.every(([n, ms]) => Math.abs(ms - n) < 1e-6));
    }),
    { seed: 1 },
  );
});

test('a pause among the very last joins is no limit', () => {
  const slowFrom = (first) =>
    findSlowPoint(Array.from({ length: 400 }, (_, at) => [at + 1, at + 1 < first ? 20 : 900]));
  assert.deepEqual([slowFrom(396), slowFrom(380)], [null, 380]);
});

/** A search from each variant's own first count, on a server that slows above the count given for its tweak. */
function addSearches(run, variants, limits) {
  for (const { params } of searchCapacity(run, variants))
    addTrial(run, params, {
      cpuSeconds: 9,
      roundtripOf: () => (params.connections > limits[params.tweak] ? 5000 : 20),
    });
  return run;
}

for (const [what, coalesce, recommended] of [
  ['holds more', 300, 'coalesce'],
  ['finds no limit', Infinity, 'coalesce'],
  ['holds no more', 100, null],
])
  test(`diagnose judges a tweak that ${what}, though its search began at another count`, async () => {
    const { run, plan } = await plannedRun({ n: 20, maxConnections: 500 }, 'diagnose');
    const variants = [plan.variants[0], { ...plan.variants[0], tweak: 'coalesce', connections: 220 }];
    const { summary } = analyse([addSearches(run, variants, { stock: 100, coalesce })]);
    assert.deepEqual(
      summary.capacities.map(({ variant }) => variant),
      ['stock', 'coalesce'],
    );
    assert.equal(summary.recommendation.variant, recommended);
    assert.equal(summary.next.id === 'install-tweak', recommended !== null);
    assert.equal(summary.findings[2], summary.next.text);
  });

test('stored searches are compared tweak by tweak, whatever count each began at', async () => {
  const runs = [];
  for (const n of [20, 30]) {
    const { run, plan } = await plannedRun({ n, tweak: 'stock,coalesce' }, 'capacity');
    runs.push(addSearches(run, plan.variants, { stock: 100, coalesce: 300 }));
  }
  assert.deepEqual(
    analyse(runs).variants.map(({ baseline }) => baseline?.params.tweak),
    [undefined, undefined, 'stock', 'coalesce'],
  );
});
