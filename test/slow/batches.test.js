import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { problemsOf } from '../support/events.js';
import { ROOT, between, study } from '../support/harness.js';

const SENDS = 30 * 10 * 3;
const DELIVERIES = SENDS * 29;

const heavy = (faults, more) =>
  study({
    serverCmd: `${process.execPath} ${join(ROOT, 'bench/servers/uneven.js')} '${JSON.stringify(faults)}'`,
    protocol: join(ROOT, 'docs/examples/websocket-protocol.js'),
    ...{ scenario: 'broadcast', n: 30, messageRate: 10, duration: '3s', timeout: '2s', workers: 1 },
    ...more,
  });

test('under heavy traffic every delivery is counted, and no wait for a batch gets into the percentiles', async () => {
  const { summary, trial } = await heavy({ delayMs: 200 });
  assert.deepEqual(
    [problemsOf(summary), trial.reading, trial.messages.delivered],
    [[], 'batched', DELIVERIES],
  );
  between(trial.latencyMs.delivery.count, DELIVERIES / 25, DELIVERIES / 12);
  between(trial.latencyMs.delivery.p50, 199, 235);
});

test('loss and duplicates stay exact', async () => {
  const { trial } = await heavy({ dropEvery: 100, repeatEvery: 150 });
  const { lost, duplicated, reordered } = trial.messages;
  assert.deepEqual([lost, duplicated, reordered], [DELIVERIES / 100, DELIVERIES / 300, 0]);
});

test('one late delivery is caught, whichever client gets it', async () => {
  const { trial } = await heavy({ onceMs: 1300 });
  assert.deepEqual([trial.messages.late, trial.messages.reordered], [1, 1]);
  between(trial.latencyMs.delivery.max, 1199, 1700);
});

test('deliveries that are only just late are counted as late', async () => {
  const { trial } = await heavy({ delayMs: 520 });
  assert.equal(trial.reading, 'batched');
  between(trial.messages.late, 0.95 * DELIVERIES, DELIVERIES);
});

test('a client that gets everything in bursts has its share of the percentiles', async () => {
  const { trial } = await heavy({ flushMs: 1500 });
  between(trial.latencyMs.delivery.p99, 700, 1500);
  between(trial.latencyMs.delivery.p50, 0, 100);
});

test('answers to the server are not held up', async () => {
  const { summary, trial } = await heavy({ answerMs: 50 });
  assert.deepEqual([problemsOf(summary), trial.clients.dropped], [[], 0]);
});

test('a run reads as its baseline did', async () => {
  const prompt = await heavy({}, { reading: 'prompt' });
  assert.equal(prompt.trial.latencyMs.delivery.count, DELIVERIES);
  const gate = { threshold: 'server.memory<baseline+100%', repeat: 1 };
  assert.equal((await heavy({}, { ...gate, baseline: prompt.out })).trial.reading, 'prompt');
  const batched = await heavy({});
  await assert.rejects(heavy({}, { ...gate, baseline: batched.out, reading: 'prompt' }), {
    name: 'UsageError',
  });
});
