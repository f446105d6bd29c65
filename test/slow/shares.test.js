import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventServer, problemsOf } from '../support/events.js';
import { between, study } from '../support/harness.js';

const TALK = { scenario: 'broadcast', n: 20, duration: '2s', messageRate: 5, timeout: '5s' };
const STAGES = { n: undefined, duration: undefined, stage: ['1s:20', '2s:20', '1s:5'] };

test('a few talk and the rest watch, on one worker or two', async () => {
  for (const workers of [1, 2]) {
    const { summary, trial } = await study({ ...eventServer(), ...TALK, senders: '10%', workers });
    assert.deepEqual(
      [problemsOf(summary), trial.messages.expected, trial.messages.delivered],
      [[], 380, 380],
    );
  }
});

test('the loss of a lossy kind is reported and is no fault, and that of any other kind still is', async () => {
  const dropping = { dropKind: 'broadcast', dropEvery: 4 };
  const lossy = "export const lossy = ['broadcast'];";
  for (const shape of [{}, STAGES]) {
    const { summary, trial } = await study({ ...eventServer(dropping, lossy), ...TALK, ...shape });
    assert.deepEqual([problemsOf(summary), trial.messages], [[], null]);
    between(trial.lossy.lossRate, 0.23, 0.27);
  }
  const other = await study({
    ...eventServer(dropping, "export const lossy = ['cursor'];"),
    ...TALK,
    timeout: '2s',
  });
  assert.deepEqual([other.summary.problems[0].id, other.trial.lossy], ['lost', null]);
  const all = await study({ ...eventServer({ ...dropping, dropEvery: 1 }, lossy), ...TALK });
  assert.deepEqual([all.summary.problems[0].id, all.trial.messages.lossRate], ['lost', 1]);

  const { summary } = await study(
    { ...eventServer(dropping, lossy), ...TALK, n: 10, maxConnections: 20 },
    'capacity',
  );
  assert.deepEqual([summary.capacity.clients, summary.capacity.limitedBy], [20, 'ceiling']);
});

test('slow clients are reported apart, and leave the figures of the rest alone', async () => {
  for (const shape of [{}, { workers: 2 }, STAGES]) {
    const { summary, trial } = await study({
      ...eventServer(),
      ...TALK,
      impaired: '10%',
      latency: '600ms',
      ...shape,
    });
    const { impaired, messages, latencyMs } = trial;
    assert.deepEqual([problemsOf(summary), impaired.clients, messages.lost], [[], 2, 0]);
    between(latencyMs.delivery.p95, 0, 300);
    between(latencyMs.roundtrip.max, 0, 500);
    between(impaired.latencyMs.delivery.min, 595, 700);
    between(impaired.latencyMs.roundtrip.min, 2400, 4500);
    if (shape === STAGES) continue;
    assert.deepEqual(
      [messages.expected, impaired.messages],
      [18 * 17 * 10, { expected: 740, delivered: 740 }],
    );
  }
});

const FLOOD = {
  ...TALK,
  n: 10,
  senders: '10%',
  messageRate: 20,
  payload: '200KB',
  duration: '5s',
  impaired: '10%',
  bandwidth: '1Mbit',
};

test('a server that cuts its slow readers off passes', async () => {
  const { summary, trial } = await study({ ...eventServer({ cutsAtBytes: 1e6 }), ...FLOOD });
  assert.deepEqual([problemsOf(summary), trial.messages.delivered, trial.clients.dropped], [[], 800, 0]);
  between(trial.impaired.messages.delivered, 1, 20);
});

test('a server that keeps everything for them has a backlog', async () => {
  const { summary, trial } = await study({ ...eventServer(), ...FLOOD });
  assert.deepEqual([problemsOf(summary), trial.messages.delivered], [['climbing: backlog'], 800]);
});

test('diagnose shows that the slow ones hurt the others where the server waits for each', async () => {
  const options = {
    ...eventServer({ waitsForEach: true }),
    ...FLOOD,
    n: 3,
    maxConnections: 3,
    timeout: '2s',
  };
  const { summary } = await study(options, 'diagnose');
  assert.equal(summary.experiments.find(({ id }) => id === 'no-slow-clients').isYes, true);
  assert.equal(summary.capacity.clients < 3, true);
});

test('what a server keeps for each room shows when each visit has a new one', async () => {
  const options = {
    ...eventServer({ documentBytes: 40_000 }),
    scenario: 'churn',
    n: 30,
    stay: '300ms',
    duration: '8s',
  };
  const { summary } = await study({ ...options, rooms: 'same,new' });
  const [same, fresh] = summary.trials.map(({ retention }) => retention);
  assert.deepEqual([same.verdict, fresh.verdict], ['none', 'leak']);
  between(fresh.bytesPerVisit, 35_000, 50_000);
});
