/** What a report says of a limit, and of a profile, beyond the figures. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { analyse } from '../../lib/analysis/index.js';
import { diagnose, searchCapacity } from '../../lib/analysis/search/search.js';
import { outlineOf } from '../../lib/report/document/index.js';
import { addTrial, plannedRun } from '../support/synthetic.js';

const SITES = [
  { name: 'scan', file: 'server.js', line: 41, owner: 'own' },
  { name: 'emitRoomDataDelta', file: 'easyrtc/lib/easyrtc_public_obj.js', line: 9, owner: 'fan-out' },
];
/** Ten seconds, with this many milliseconds of each kind of work in every 250. */
const profileOf = ({ own = 0, fanOut = 0, threadsMs = 0, loginMs = 0 }) => ({
  cpu: [],
  heap: [],
  sites: SITES,
  slices: Array(40).fill({ lengthMs: 250, starvedMs: 0, threadsMs, longestMs: 30, charges: [[0, own, 0, 0], [1, fanOut, 0, 0]] }), // prettier-ignore
  events: [{ name: 'easyrtcAuth', count: 10, cpuMs: 20, replies: 10, owed: 0, replyMs: 10 * loginMs, idleMs: 9 * loginMs, owedIdleMs: 9 * loginMs }], // prettier-ignore
});

/** @param model gives each trial's figures, and its profile, from its params and its role */
async function outlined(command, options, model) {
  const { run, plan } = await plannedRun(options, command);
  const trials = {
    run: () => [{ params: plan.variants[0], role: 'profile' }],
    capacity: () => searchCapacity(run, plan.variants),
    diagnose: () => diagnose(run, plan.variants[0], true),
  }[command]();
  for (const { params, role } of trials) {
    const { profile, alter, ...figures } = model(params, role);
    addTrial(run, params, { ...figures, trial: command === 'run' ? {} : { role } });
    alter?.(run.trials.at(-1));
    if (role === 'profile') run.trials.at(-1).profile = profile;
  }
  const analysis = analyse([run]);
  const outline = outlineOf(analysis, []);
  const opening = [outline.verdict, ...outline.reasons].join(' ');
  return { ...outline, opening, findings: analysis.summary.findings };
}

test('a limit met on a crowded machine is only a lower bound', async () => {
  const crowded = () => ({
    cpuSeconds: 2,
    starvedSeconds: 7,
    roundtripOf: (index) => (index < 100 ? 20 : 900),
    profile: profileOf({ fanOut: 40 }),
  });
  const diagnosed = await outlined('diagnose', { n: 100 }, crowded);
  assert.equal(diagnosed.verdict, 'Passed: the server holds at least 100 clients.');
  assert.equal(diagnosed.figures[0].value, '≥ 100');
  assert.equal(diagnosed.opening.match(/quieter machine/g).length, 1);
  const { verdict } = await outlined('capacity', { n: 100 }, crowded);
  assert.match(verdict, /too busy to tell, so the server may hold more/);
});

test('a limit on logins at once is not given as the number of clients that a server holds', async () => {
  const pool = ({ concurrency }) => ({
    roundtripOf: (index) => 120 * Math.min(index + 1, concurrency),
    profile: profileOf({ loginMs: 600 }),
  });
  const { verdict, next } = await outlined('diagnose', { n: 20, c: 20 }, pool);
  assert.match(verdict, /takes 4 logins at once, and may hold more/);
  assert.match(next.text, /^Shorten what easyrtcAuth waits for/);
  assert.match((await outlined('capacity', { n: 20, c: 20 }, pool)).opening, /limit on logins at once/);
});

test('a profile gives its cause on the first screen, in place of a guess', async () => {
  const slow = (work) => () => ({ roundtripOf: () => 900, profile: profileOf({ loginMs: 900, ...work }) });
  const waiting = await outlined('run', { n: 50 }, slow({ fanOut: 10, threadsMs: 15 }));
  assert.match(waiting.opening, /waiting, not working: easyrtcAuth took 900 ms/);
  assert.doesNotMatch(waiting.opening, /probably/);

  const hashing = await outlined('run', { n: 50 }, slow({ fanOut: 10, threadsMs: 450 }));
  assert.match(hashing.opening, /its other threads used 180% of a core/);
  assert.doesNotMatch(hashing.opening + hashing.next.text, /not working|side by side/);
});

/** Every client after the first `admitted` fails with this code. */
const refusing = (admitted, code, more) => () => ({
  roundtripOf: () => 20,
  alter(trial) {
    const refused = trial.connections.filter(({ index }) => index >= admitted);
    for (const connection of refused)
      Object.assign(connection, { roundtripMs: null, error: { stage: 'connect', code, message: code } });
    trial.drains.push({ waitedMs: 0, server: 'quiet', isDelivering: false, pairs: 0, pairsHeard: 0 });
    if (refused.length > 0) more?.(trial);
  },
});

test("a proxy's cap is named though only one client met it at the limit, and is not the server's", async () => {
  const { verdict, opening } = await outlined('diagnose', { n: 8 }, refusing(8, 'CLOSED'));
  assert.equal(verdict, 'Passed: the server holds at least 8 clients.');
  assert.match(opening, /at 9, errorRate<=0 was broken.*this is a connection cap and not overload/);
});

test('a 503 after a fixed count may be a rate limit', async () => {
  assert.match(
    (await outlined('run', { n: 20 }, refusing(8, 'HTTP_503'))).opening,
    /limit_conn and limit_req/,
  );
});

test('a server that freezes under the profiler too is not told to get a profile', async () => {
  const failure = { stage: 'server', code: 'SERVER_FROZEN', message: 'It went quiet.' };
  const freezing = refusing(8, 'TIMEOUT', ({ end }) => Object.assign(end, { status: 'failed', failure }));
  const { opening, next } = await outlined('diagnose', { n: 8 }, freezing);
  assert.equal(opening.match(/It went quiet/g).length, 1);
  assert.doesNotMatch(opening, /--server-cmd/);
  assert.match(next.text, /^Mend the cause/);
});

test('what the clients saw of a server that died is put down to its death', async () => {
  const failure = { stage: 'server', code: 'SERVER_DIED', message: 'It exited.' };
  const dying = refusing(8, 'ECONNREFUSED', ({ end }) => Object.assign(end, { status: 'failed', failure }));
  const text = JSON.stringify((await outlined('run', { n: 20 }, dying)).groups);
  assert.match(text, /ECONNREFUSED\. The server ended during this trial/);
});

test('a server with CPU to spare is not said to be limited by it', async () => {
  const light = () => ({ roundtripOf: () => 20, profile: profileOf({ own: 80 }) });
  const { opening } = await outlined('run', { n: 50 }, light);
  assert.match(opening, /has CPU to spare.*in scan \(server\.js:41\)/);
});

for (const [what, holds, promised] of [
  ['finds a limit', 300, /^coalesce: 24\d clients met the thresholds with a margin; at 3\d\d /],
  ['finds none', Infinity, /^coalesce: 360 clients met the thresholds with a margin, and no limit was found: no count above 424 was tried/], // prettier-ignore
])
  test(`diagnose leads to a tweak, and promises less than passed, when its search ${what}`, async () => {
    const { opening, findings } = await outlined('diagnose', { n: 100 }, ({ tweak, connections }) => ({
      cpuSeconds: 9,
      roundtripOf: () => (connections > (tweak === 'coalesce' ? holds : 100) ? 5000 : 20),
      profile: profileOf({ fanOut: 240 }),
    }));
    assert.match(opening, /Install the coalesce tweak/);
    assert.match(
      findings.find((text) => text.startsWith('coalesce: ')),
      promised,
    );
  });
