/** Planted truths, each with the problem, the cause and the next step that it must lead to. */
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { CAUSES } from '../../lib/analysis/judge/blame.js';
import { parseArguments } from '../../lib/cli/arguments.js';
import { buildPlan } from '../../lib/plan/plan.js';
import { renderJunit } from '../../lib/report/formats/junit.js';
import { tempPath } from '../support/harness.js';
import { idsOf, planted, plantedRun } from '../support/planting.js';
import { analyse } from '../support/synthetic.js';

const LIMIT = 'roundtrip.p95<500ms';
const GATE = 'server.cpuSeconds<baseline+10%';
const slowAbove =
  (clients, more) =>
  ({ connections }) =>
    connections > clients ? { ms: 900, ...more } : {};
const run = (...inputs) => planted('run', ...inputs);
const compare = async (sides, thresholds) => {
  const runs = await Promise.all(sides.map((side) => plantedRun(...side)));
  return analyse(
    runs.map((each, at) => ({ ...each, folder: `n${at + 1}` })),
    thresholds,
  );
};
const costing =
  (...seconds) =>
  (_, { number }) => ({ cpuSeconds: seconds[number - 1] });
const endedBy = (ceiling) => (header) => Object.assign(header.ceiling, ceiling);
const onCores = (cores) => (header) => Object.assign(header.machine, { cores });
const inShards = (shards) => (trial) => Object.assign(trial, { shards });
/** From 4 s to 8 s the event loop is held, while the clients get this many bytes each second. */
const stalling = (bytes) => (trial) => {
  const seconds = [...Array(11).keys()];
  trial.ticks = seconds.map((at) => ({ ...trial.ticks[0], atMs: 1000 * at, bytesRead: bytes * at }));
  trial.samples = seconds.map((at) => ({
    ...trial.samples[0],
    atMs: 1000 * at,
    cpuSeconds: Math.min(4, Math.max(0, at - 4)),
    loopDelayMs: at === 8 ? 4000 : 0,
  }));
};
/** The fan-out is the application's own sending to many, on a server with these libraries. */
const emitting =
  (libraries) =>
  ({ profile }) => {
    if (!profile) return;
    const site = { name: '(sending to many)', file: null, line: null, owner: 'fan-out' };
    Object.assign(profile, { libraries, sites: profile.sites.with(1, site) });
  };
const argsAre =
  (...args) =>
  ({ summary }) =>
    assert.deepEqual(summary.next.args, args.length > 0 ? args : null);
const holds =
  (clients) =>
  ({ summary }) =>
    assert.equal(summary.capacity.clients, clients);

/** Each row is a truth, how to plant it, the three ids, and what else must hold. */
// prettier-ignore
const CASES = [
  ['a healthy server', () => run({ n: 50 }, {}), [null, null, 'capacity']],
  ['a healthy server whose own code is most of its small cost', () => run({ n: 50, profile: true }, { profile: { own: 80 } }), [null, null, 'capacity']],
  ['failed clients beside a broken threshold', () => run({ n: 10, threshold: 'roundtrip.p95<1ms' }, { refuse: [(at) => at % 2, 'HTTP_500'] }), ['refused', null, 'diagnose'], (report) => assert.match(renderJunit(report), /<testsuite [^>]*tests="2" failures="2"/)],
  ['a slow link under stages', () => run({ stage: '10s:60', latency: '100ms' }, { ms: 820 }), ['slow', 'link', 'allow-for-link']],
  ['a slow link under stages and a threshold', () => run({ stage: '10s:60', latency: '100ms', threshold: LIMIT }, { ms: 820 }),
    ['slow', 'link', 'allow-for-link'], ({ summary }) => assert.equal(summary.problems.length, 1)],
  ['a blocking call under a threshold', () => run({ n: 50, threshold: LIMIT, profile: true }, { ms: 900, profile: { blocked: 200 } }), ['slow', 'blocking', 'change-server']],
  ['a busy tester under stages', () => run({ stage: '10s:60' }, { ms: 900, busyMs: 9900 }), ['slow', 'tester', 'add-workers']],
  ['a busy tester in diagnose', () => planted('diagnose', { n: 30 }, slowAbove(60, { busyMs: 9900, profile: { own: 80 } })),
    ['slow', 'tester', 'add-workers'], ({ trials }) => assert.ok(trials.every(({ stored }) => !stored.profile))],
  ['a busy tester beside a busy server', () => run({ n: 50 }, { ms: 900, busyMs: 9900, cpuSeconds: 9 }), ['slow', null, 'add-workers']],
  ['a busy process with an idle event loop', () => run({ n: 50, threshold: 'roundtrip.p95<100ms', profile: true }, { ms: 150, cpuSeconds: 9, profile: { threadsMs: 450 } }), ['slow', 'threads', 'change-server']],
  ['a busy process whose profile shows no work anywhere', () => run({ n: 50, threshold: 'roundtrip.p95<100ms', profile: true }, { ms: 150, cpuSeconds: 9, profile: {} }), ['slow', null, 'cannot-tell']],
  ["the collector's own threads", () => run({ n: 50, threshold: 'roundtrip.p95<100ms', profile: true }, { ms: 150, cpuSeconds: 9, profile: { gc: 50, threadsMs: 300 } }), ['slow', 'gc', 'change-server']],
  ['every second login refused', () => run({ n: 10 }, { refuse: [(at) => at % 2, 'HANDSHAKE_REFUSED'] }), ['refused', null, 'diagnose']],
  ['every login refused', () => run({ n: 10 }, { refuse: [() => true, 'HANDSHAKE_REFUSED'] }), ['refused', 'credentials', 'change-setup']],
  ['a quick join over a tiny limit', () => run({ n: 50, threshold: 'roundtrip.p95<1ms' }, {}), ['slow', null, 'diagnose']],
  ['a gate whose interval holds its limit', () => run({ tweak: 'stock,dedupe', repeat: 3, threshold: 'server.cpuSeconds<baseline+25%' }, costing(1, 1.2, 1.3, 1.1, 1.2, 1.45)),
    ['unsettled', null, 'repeat'], ({ summary: { thresholds: [gate], comparisons } }) => {
      const { interval, verdict } = comparisons.find(({ metric }) => metric === 'server.cpuSeconds');
      assert.deepEqual([gate.verdict, verdict], ['unclear', 'unclear']);
      assert.deepEqual(gate.baseline.interval.map((each) => each / gate.baseline.value), interval);
    }],
  ['one suspension in a search', () => planted('capacity', { n: 100, maxConnections: 200 }, (_, { number }) => (number === 1 ? { ms: 900, suspendedMs: 5000 } : {})),
    [null, null, 'search-higher'], holds(200)],
  ['a suspension in a run', () => run({ n: 50 }, { ms: 900, suspendedMs: 5000 }), ['slow', 'suspended', 'run-again'], argsAre()],
  ['a crowded machine', () => run({ n: 50 }, { ms: 900, cpuSeconds: 2, starvedSeconds: 6 }), ['slow', 'crowded', 'quiet-machine']],
  ['a crowded machine in diagnose', () => planted('diagnose', { n: 100 }, slowAbove(100, { cpuSeconds: 2, starvedSeconds: 7, profile: { fanOut: 40, loginMs: 900 } })),
    ['slow', 'crowded', 'quiet-machine'], ({ document }) => assert.equal(document.figures[0].value, '≥ 100')],
  ['a search that the link ends', () => planted('capacity', { n: 50, latency: '100ms' }, { ms: 820 }), ['slow', 'link', 'allow-for-link']],
  ['two searches compared', () => compare([['capacity', { n: 50, maxConnections: 50 }, {}], ['capacity', { n: 50, maxConnections: 50 }, {}]]), [null, null, 'search-higher']],
  ['a slow server behind TLS', () => run({ n: 50, url: 'https://localhost:1', insecure: true }, { ms: 900 }),
    ['slow', null, 'diagnose'], argsAre('diagnose', '--no-of-connection=50', '--url=https://localhost:1', '--insecure')],
  ['200 busy workers', () => run({ n: 1000, workers: 200 }, { ms: 900, busyMs: 9900, alter: inShards(200) }, onCores(512)),
    ['slow', 'tester', 'add-workers'], argsAre('--no-of-connection=1000', '--workers=256')],
  ['as many busy workers as cores', () => run({ n: 50, workers: 2 }, { ms: 900, busyMs: 9900, alter: inShards(2) }, onCores(2)), ['slow', 'tester', 'move-tester'], argsAre()],
  ['a search that runs out of users', () => planted('capacity', { n: 10 }, {}, endedBy({ clients: 20 })), [null, null, 'add-users']],
  ['a search that runs out of files', () => planted('capacity', { n: 10 }, {}, endedBy({ clients: 20, limitedBy: 'generator' })), [null, null, 'raise-ulimit']],
  ['a regression with no profile', () => compare([['run', { repeat: 2 }, {}], ['run', { repeat: 2 }, { cpuSeconds: 3 }]], [GATE]), ['regression', null, 'profile']],
  ['a regression with a profile', () => compare([['run', { profile: true }, { profile: {} }], ['run', { profile: true }, { cpuSeconds: 8, profile: { own: 200 } }]], [GATE]),
    ['regression', 'cpu', 'change-server']],
  ['a regression in the last of three nights', () => compare([['run', { n: 200 }, {}], ['run', { n: 200 }, {}], ['run', { n: 200 }, { cpuSeconds: 3.2, ms: 400 }]]),
    ['regression', null, 'find-change'], ({ summary, document }) => assert.deepEqual([summary.problems[0].variant, document.mood], ['n3', 'warned'])],
  ['runs of unequal loads', () => compare([['run', { n: 10 }, {}], ['run', { n: 200 }, {}]]), [null, null, 'match-loads']],
  ['five repeats of a figure that is 0', () => compare([['run', { repeat: 5 }, {}], ['run', { repeat: 5 }, {}]]), [null, null, 'add-gate']],
  ['one trial of each variant', () => run({ transport: 'websocket,upgrade' }, costing(1, 0.8)),
    [null, null, 'repeat'], ({ summary }) => assert.equal(summary.recommendation.variant, null)],
  ['a typed seed', () => run({ n: 50, seed: 7 }, {}), [null, null, 'capacity'], argsAre('capacity', '--no-of-connection=50', '--seed=7')],
  ['a busy server', () => run({ n: 50 }, { ms: 900, cpuSeconds: 9 }), ['slow', 'cpu', 'diagnose'], ({ summary: { problems: [{ cause }] } }) => {
    assert.deepEqual([cause.side, cause.evidence.length], ['server', 1]);
  }],
  ['a plain value in --query', () => run({ url: 'localhost:1', query: 'debug=true' }, {}), [null, null, 'capacity'], async () => {
    assert.equal((await buildPlan('run', { url: 'localhost:1', query: 'debug=true' })).scrub('construed as true'), 'construed as true');
  }],
  ["a plus in a tweak's path", () => {
    const folder = tempPath('c++');
    mkdirSync(folder);
    writeFileSync(join(folder, 't.mjs'), 'export default () => {};');
    return run({ tweak: join(folder, 't.mjs') }, {});
  }, [null, null, 'capacity']],
  ['a pool for logins', () => planted('diagnose', { n: 20, c: 20 }, { ms: (at) => 120 * Math.min(at + 1, 20), profile: { loginMs: 600 } }), ['slow', 'waiting', 'change-server'], holds(4)],
  ['hashing in the thread pool', () => run({ n: 50, profile: true }, { ms: 900, profile: { loginMs: 900, threadsMs: 450 } }), ['slow', 'threads', 'change-server']],
  ['garbage', () => run({ n: 50, profile: true }, { ms: 900, profile: { own: 120, gc: 80 } }), ['slow', 'gc', 'change-server']],
  ['a cap that only one client meets at the limit', () => planted('capacity', { n: 8 }, { refuse: [(at) => at >= 8, 'CLOSED'] }), ['refused', 'cap', 'change-server'], holds(8)],
  ['a 503 after a fixed count, which a rate limit gives too', () => run({ n: 20 }, { refuse: [(at) => at >= 8, 'HTTP_503'] }), ['refused', null, 'diagnose']],
  ['a 429 after a fixed count', () => run({ n: 20 }, { refuse: [(at) => at >= 8, 'HTTP_429'] }), ['refused', null, 'diagnose']],
  ['a 429 now and then', () => run({ n: 20 }, { refuse: [(at) => at % 8 > 3, 'HTTP_429'] }), ['refused', 'rate-limit', 'diagnose']],
  ['a server that dies when one of two clients leaves', () => planted('diagnose', { n: 8 }, ({ connections }) => (connections > 1 ? { failure: 'SERVER_DIED' } : {})),
    ['stopped', 'died', 'change-server'], ({ outcome }) => assert.equal(outcome, 'failed')],
  ['too much memory', () => run({ threshold: 'server.memory<1MB' }, {}), ['threshold', null, 'find-memory']],
  ['no more files for the tester', () => run({ n: 20 }, { refuse: [(at) => at >= 8, 'EMFILE'] }), ['refused', 'exhausted', 'change-tester']],
  ['a server that dies', () => run({ n: 20 }, { refuse: [(at) => at >= 8, 'ECONNREFUSED'], failure: 'SERVER_DIED' }),
    ['stopped', 'died', 'change-server'], ({ summary }) => assert.equal(summary.problems[1].cause.id, 'died')],
  ['a server that spins for 4 s and sends nothing', () => run({}, { alter: stalling(0) }), ['frozen', 'cpu', 'diagnose']],
  ['a server that works through a backlog for 4 s', () => run({}, { alter: stalling(1000) }), [null, null, 'capacity']],
  ['a server that gives no profile', () => planted('diagnose', { n: 8 }, slowAbove(8)), ['slow', null, 'cannot-tell']],
  ['a server that cannot be profiled', () => planted('diagnose', { n: 8, url: 'localhost:1' }, slowAbove(8)), ['slow', null, 'start-server']],
  ...[['finds a limit', 300, 10_000, 'install-tweak', 247], ['finds none', Infinity, 10_000, 'install-tweak', 360],
    ['holds no more', 100, 10_000, 'change-server', 99], ['meets the ceiling', Infinity, 112, 'search-higher', 112]].map(([what, most, maxConnections, next, promised]) => [
    `a tweak whose search ${what}`,
    () => planted('diagnose', { n: 100, maxConnections }, ({ tweak, connections, roomSize }) => ({
      cpuSeconds: roomSize ? 5 : 9, ms: connections > (tweak === 'coalesce' ? most : 100) ? 5000 : 20, profile: { fanOut: 240 } })),
    ['slow', 'fan-out', next], ({ summary }) => assert.equal(summary.capacities[1].clients, promised)]),
  ...[[['ws'], 300, 'install-tweak'], [['socket.io', 'ws'], 100, 'change-server'], [['easyrtc', 'socket.io', 'ws'], 300, 'install-tweak'],
    [['easyrtc', 'socket.io'], 300, 'change-server']].map(([libraries, most, next]) => [
    `the application's own broadcasts on ${libraries.join(', ')}, of which batch would hold ${most}`,
    () => planted('diagnose', { n: 100 }, ({ tweak, connections, roomSize }) => ({
      cpuSeconds: roomSize ? 5 : 9, ms: connections > (tweak === 'stock' ? 100 : most) ? 5000 : 20, profile: { fanOut: 240 }, alter: emitting(libraries) })),
    ['slow', 'fan-out', next], ({ summary, variants }) => {
      assert.deepEqual(variants.map(({ params }) => params.tweak), ['stock', ...(libraries.includes('ws') ? ['batch:window=20ms'] : [])]);
      assert.equal(/adds up to 20 ms.*batch\(\{ options: \{ window: 20 \} \}\)/.test(summary.next.text), next === 'install-tweak');
    }]),
];

/** @param {string[] | null} args */
async function assertBuilds(args) {
  if (!args || args[0] === 'compare') return;
  const { command, options } = await parseArguments(args);
  await buildPlan(command, options);
}

for (const [truth, plant, ids, check] of CASES)
  test(`${truth}: ${ids.map(String).join(', ')}`, async () => {
    const report = await plant();
    assert.deepEqual(idsOf(report), ids);
    await check?.(report);
    await assertBuilds(report.summary.next.args);
  });

test('whatever happens, a problem has one cause, the advice fits it, and the next command is a new plan', async () => {
  const maybe = (...values) => fc.constantFrom(undefined, ...values);
  const options = fc.record({
    command: fc.constantFrom('run', 'run', 'capacity', 'diagnose'),
    server: fc.constantFrom({}, { profile: true }, { url: 'localhost:1' }, { serverCmd: 'node server.js' }),
    shape: fc.constantFrom(
      {},
      {},
      { stage: '10s:40' },
      { n: '20,40' },
      { c: '1,5' },
      { repeat: 2, abortOnFail: true, threshold: LIMIT },
    ),
    latency: maybe('100ms'),
    threshold: maybe('roundtrip.p95<100ms', 'errorRate<1%', 'server.cpuSeconds<2', 'server.memory<1MB'),
  });
  const truths = fc.record({
    ms: maybe(150, 900),
    cpuSeconds: maybe(5, 9),
    starvedSeconds: maybe(0, 6),
    busyMs: maybe(0, 9900),
    suspendedMs: maybe(0, 0, 5000),
    refuse: fc.option(
      fc.tuple(
        fc.constantFrom(
          () => true,
          (at) => at >= 8,
          (at) => at % 2,
        ),
        fc.constantFrom('CLOSED', 'TIMEOUT', 'HANDSHAKE_REFUSED', 'EMFILE', 'HTTP_429'),
      ),
      { freq: 2, nil: undefined },
    ),
    profile: fc.constantFrom({}, { own: 200 }, { fanOut: 240 }, { blocked: 200 }, { loginMs: 900 }),
  });
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(options, truths, async ({ command, server, shape, ...more }, truth) => {
      const given =
        command === 'run'
          ? { ...(shape.stage ? {} : { n: 30 }), ...more, ...shape }
          : { n: 30, maxConnections: 60, ...more };
      const { summary, runs } = await planted(command, { ...given, ...server }, ({ connections }) =>
        connections > 15 ? truth : {},
      );
      const { problems, next, findings } = summary;
      for (const { cause, text } of problems) {
        seen.add(cause?.id);
        // One problem never shows the evidence of a second cause.
        const others = problems
          .filter((other) => other.cause && other.cause.id !== cause?.id)
          .flatMap((other) => other.cause.evidence);
        assert.ok(others.every((sentence) => !text.includes(sentence)));
        assert.equal(cause?.side, cause ? CAUSES[cause.id].side : undefined);
      }
      const keys = problems.map(({ variant, text }) => `${variant} ${text}`);
      assert.equal(new Set(keys).size, keys.length);
      const changesServer = ['change-server', 'try-tweak', 'install-tweak'].includes(next.id);
      assert.ok(
        !changesServer || problems[0].cause.side === 'server',
        `${next.id} for ${problems[0]?.cause?.id}`,
      );
      assert.doesNotMatch([next.text, ...findings].join(), /undefined|NaN|\[object|probably/);
      const same = [
        ...(command === 'run' ? [] : [command]),
        ...runs[0].header.flags.filter((flag) => !flag.startsWith('--seed')),
      ];
      assert.notDeepEqual(next.args?.toSorted(), same.toSorted());
      await assertBuilds(next.args);
    }),
    { seed: 1, numRuns: 120 },
  );
  assert.ok(seen.size >= 12, [...seen].join());
});
