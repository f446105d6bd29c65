import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { layOutFlame, renderFlameGraphs, shortenChains } from '../../lib/report/formats/flame-graph.js';
import { createFrameReader } from '../../lib/target/profile/frames.js';
import { chargeStack } from '../../lib/target/profile/owners.js';
import { weighTurns } from '../../lib/target/profile/time.js';
import { diagnoseProfile } from '../support/targets.js';

const SITES = [
  { name: 'scan', file: 'server.js', line: 41, owner: 'own' },
  { name: 'emitRoomDataDelta', file: 'easyrtc/lib/easyrtc_public_obj.js', line: 9, owner: 'fan-out' },
];
/** Slices of 250 ms, each with this CPU time of the two sites. */
const steady = (count, { own = 0, fanOut = 0, gc = 0, blocked = 0, starvedMs = 0 }) =>
  Array.from({ length: count }, () => ({
    lengthMs: 250,
    starvedMs,
    longestMs: 30,
    charges: [[0, own, gc, blocked], [1, fanOut, 0, 0]], // prettier-ignore
  }));
const login = (replyMs, idleMs, more) => [
  { name: 'easyrtcAuth', count: 10, cpuMs: 20, replies: 10, owed: 0, replyMs: 10 * replyMs, idleMs: 10 * idleMs, owedIdleMs: 5 * idleMs, ...more }, // prettier-ignore
];
const diagnose = (slices, events = [], ...rest) => diagnoseProfile({ sites: SITES, slices, events }, ...rest);
const verdict = (...args) => ((found) => `${found.cause} ${found.owner}`)(diagnose(...args));

test('the cause and its owner follow from where the time went', () => {
  assert.equal(verdict(steady(20, { own: 200, fanOut: 30 })), 'cpu own');
  assert.equal(verdict(steady(20, { own: 10, fanOut: 220 })), 'cpu fan-out');
  assert.equal(verdict(steady(20, { own: 120, gc: 80 })), 'gc own');
  assert.equal(verdict(steady(20, { fanOut: 80, blocked: 30 })), 'blocking own');
  assert.equal(verdict(steady(20, { fanOut: 130 })), 'none null');
  assert.equal(verdict(steady(3, { fanOut: 250 })), 'none null');
  assert.equal(diagnoseProfile({ cpu: [], heap: [] }), null);
});

test('the busy part of a trial decides, not the long quiet one', () => {
  assert.equal(verdict([...steady(10, { fanOut: 240 }), ...steady(200, { own: 20 })]), 'cpu fan-out');
});

test('a short burst of joins is held against the time that it took, and not against the idle time around it', () => {
  const burst = (work, max, joinsMs = max) =>
    verdict([...steady(2, { fanOut: 10 }), ...steady(1, work)], [], {
      joinsMs,
      latencyMs: { roundtrip: { count: 8, min: 30, p50: 0.8 * max, max } },
    });
  assert.equal(burst({ blocked: 120 }, 140), 'blocking own');
  assert.equal(burst({ blocked: 240 }, 350), 'blocking own');
  assert.equal(burst({ own: 240 }, 260), 'cpu own');
  assert.equal(burst({ own: 20 }, 350), 'waiting null');
  assert.equal(burst({ own: 140 }, 300, 1800), 'waiting null');
  assert.equal(burst({ blocked: 80 }, 90), 'none null');
  assert.equal(burst({ fanOut: 130 }, 140), 'none null');
});

test('other threads explain a short burst of joins if they worked for much of it', () => {
  const coresWith = (threadsMs) => {
    const slices = [...steady(2, {}), ...steady(2, { own: 5 }).map((slice) => ({ ...slice, threadsMs }))];
    const latencyMs = { roundtrip: { count: 3, min: 300, p50: 550, max: 600 } };
    return diagnose(slices, [], { joinsMs: 600, latencyMs }).threadCores;
  };
  assert.deepEqual([coresWith(400), coresWith(80)], [1.6, null]);
});

test('late replies are waiting only if the loop was idle meanwhile, and not if the machine made them late', () => {
  assert.equal(verdict(steady(20, { fanOut: 40 }), login(400, 330)), 'waiting null');
  assert.equal(verdict(steady(20, { fanOut: 40 }), login(20, 18)), 'none null');
  assert.equal(verdict(steady(4, { fanOut: 240 }), login(400, 10)), 'cpu fan-out');
  assert.equal(verdict(steady(20, { fanOut: 30, starvedMs: 150 }), login(300, 10)), 'none null');
  assert.equal(verdict(steady(40, { own: 245 }), login(150, 140)), 'cpu own');
  const unanswered = login(1, 0, { owed: 5, owedIdleMs: 4000 });
  assert.equal(verdict(steady(20, {}), unanswered, { errors: [{ code: 'TIMEOUT' }] }), 'waiting null');
  assert.equal(verdict(steady(20, {}), unanswered), 'none null');
});

test("without Socket.IO the clients' times count, unless the link or the generator explains them", () => {
  const late = { latencyMs: { roundtrip: { count: 50, min: 100, p50: 600 } } };
  const idle = steady(20, { own: 10 });
  assert.equal(verdict(idle, [], late), 'waiting null');
  assert.equal(verdict(idle, [], late, { latencyMs: 70 }), 'none null');
  assert.equal(verdict(idle, [], { ...late, isTesterLimited: true }), 'none null');
  assert.equal(verdict(steady(4, { fanOut: 240 }), [], late), 'cpu fan-out');
});

test('time goes to the code that asked for the work, and not to a listener that passed it on', () => {
  const readFrame = createFrameReader('/app');
  const charge = (...frames) => {
    const stack = frames.map((text) => text.split('@')).map(([functionName, url = '']) => readFrame({ functionName, url, lineNumber: 4 })); // prettier-ignore
    const { owner, name, file } = chargeStack(stack).site;
    return owner === 'own' ? `${name} ${file}` : owner;
  };
  const [api, listeners] = ['public_obj', 'default_event_listeners'].map(
    (name) => `/app/node_modules/easyrtc/lib/easyrtc_${name}.js`,
  );
  const mine = 'mine@file:///app/src/server.js';
  assert.equal(
    charge('stringify', 'cloneDeep@/app/node_modules/lodash/lodash.js', mine),
    'mine src/server.js',
  );
  assert.equal(charge('@/app/src/server.js', 'filter', mine), 'mine src/server.js');
  assert.equal(charge(`generateRoomClientList@${api}`, mine), 'mine src/server.js');
  assert.equal(
    charge('writev', `onEmitEasyrtcCmd@${listeners}`, `emitRoomDataDelta@${api}`, mine),
    'fan-out',
  );
  assert.equal(charge(`onEmitEasyrtcCmd@${listeners}`, `onEasyrtcCmd@${listeners}`), 'relay');
  assert.equal(charge(`onEasyrtcMsg@${listeners}`, mine), 'relay');
  assert.equal(charge(`onEasyrtcAuth@${listeners}`, mine), 'library');
});

test('however the thread spent a turn, waiting for a core or for a client is never blocking', () => {
  const nodes = ['(idle)', 'work', 'sleep'].map((functionName, id) => ({ id, callFrame: { functionName } }));
  const steps = fc.integer({ min: 0, max: 20 });
  fc.assert(
    fc.property(steps, steps, steps, steps, (idle, working, blocked, queued) => {
      const samples = [idle, working, blocked].flatMap((count, id) => Array(count).fill(id));
      const lengthMs = 2 * (samples.length + queued);
      const timeDeltas = samples.map(() => 1999);
      const cpu = { nodes, samples, timeDeltas, startTime: 0, endTime: 1000 * lengthMs };
      const turns = [{ endMs: lengthMs, lengthMs, cpuMs: 2 * working, queuedMs: 2 * queued, owed: [] }];
      const [slice] = weighTurns({ cpu, endMs: lengthMs, stolenShare: 0, turns }).slices;
      const sum = (field) => [...slice.nodes.values()].reduce((total, times) => total + times[field], 0);
      assert.ok(Math.abs(sum('cpuMs') - 2 * working) < 1e-6);
      assert.ok(sum('blockedMs') <= 2 * blocked + 1e-6 && sum('blockedMs') >= 2 * (blocked - 1) - 1e-6);
    }),
  );
});

test('the samples of a wait for a core do not make a send look dear', () => {
  const nodes = ['copy', 'send'].map((functionName, id) => ({ id, callFrame: { functionName } }));
  const samples = Array.from({ length: 100 }, (_, at) => Number(at % 4 > 0));
  const cpu = { nodes, samples, timeDeltas: samples.map(() => 1999), startTime: 0, endTime: 200_000 };
  const split = (sendsMs) => {
    const turns = [{ endMs: 200, lengthMs: 200, cpuMs: 60, queuedMs: 140, sendsMs, owed: [] }];
    const [slice] = weighTurns({ cpu, endMs: 200, stolenShare: 0, turns }, (node) => node === 1).slices;
    return nodes.map(({ id }) => Math.round(slice.nodes.get(id).cpuMs));
  };
  assert.deepEqual([split(10), split(50)], [[50, 10], [15, 45]]); // prettier-ignore
});

test('a collector that sleeps until its helper threads get a core is neither idle nor blocked', () => {
  const nodes = ['(program)', '(garbage collector)'].map((functionName, id) => ({
    id,
    callFrame: { functionName },
  }));
  const samples = [0, ...Array(99).fill(1)];
  const cpu = { nodes, samples, timeDeltas: samples.map(() => 1999), startTime: 0, endTime: 200_000 };
  const turns = [{ endMs: 200, lengthMs: 200, cpuMs: 50, queuedMs: 0, owed: [['chat', 3]] }];
  const { slices, owed } = weighTurns({ cpu, endMs: 200, stolenShare: 0, turns });
  assert.deepEqual([owed.get('chat').idleMs, slices[0].starvedMs], [2, 148]);
});

test('a flame graph shortens a chain of library calls, and keeps its branches and all own code', () => {
  const kinds = ['easyrtc', 'easyrtc', 'easyrtc', 'easyrtc', 'own', 'own', 'own'];
  const chain = kinds.map((kind, depth) => ({ name: `f${depth}`, kind, depth, ms: depth < 4 ? 100 : 60 }));
  const branch = { name: 'branch', kind: 'easyrtc', depth: 4, ms: 40 };
  assert.deepEqual(
    shortenChains([...chain, branch]).map(({ name, depth }) => `${depth} ${name}`),
    ['0 f0', '1 f3', '2 f4', '3 f5', '4 f6', '2 branch'],
  );
});

test("a flame graph keeps each frame under its caller, and a function's name stays text", () => {
  const frame = (depth, ms, name = 'f') => ({ depth, ms, name, file: null, line: null, kind: 'own' });
  const flame = [frame(0, 6), frame(1, 2), frame(1, 3), frame(2, 1), frame(0, 2, '"><script>')];
  assert.deepEqual(
    layOutFlame(flame).map(({ x }) => 8 * x),
    [0, 0, 2, 2, 6],
  );
  assert.equal(renderFlameGraphs([{ title: 'x', flame }]).match(/<script/g).length, 1);
  assert.equal(renderFlameGraphs([]), '');
});
