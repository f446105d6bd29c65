import assert from 'node:assert/strict';
import { test } from 'node:test';
import { measurePeriod } from '../../lib/analysis/measure/utilisation.js';
import halfRate from '../../lib/analysis/search/experiments/half-rate.js';
import { Timer } from '../../lib/record/histogram.js';

/** A trial whose joins take 300 ms each on an idle CPU and end at `toMs`, with one ping of this length at each time. */
function isWaiting(toMs, pings) {
  const ticks = Object.entries(pings).map(([atMs, ms]) => {
    const ping = new Timer();
    ping.record(ms);
    return { atMs: Number(atMs), shard: 0, timers: { ping: ping.toJSON() } };
  });
  const samples = [0, toMs].map((atMs) => ({ atMs, cpuSeconds: atMs / 20_000 }));
  const stored = { ticks, samples, params: {} };
  const trial = {
    stored,
    header: { metrics: [] },
    periods: { join: measurePeriod(stored, 'joining', [0, toMs], 300) },
    joinTimers: new Set(['roundtrip']),
    figures: { latencyMs: { roundtrip: { p95: 300 } }, rates: { joins: {}, messages: {} } },
  };
  return halfRate.read([trial], { trial, period: 'join' }).isWaiting;
}

test('quick pings show a wait only if several were answered while the replies were late', () => {
  assert.equal(isWaiting(1600, { 500: 1, 1000: 2, 1500: 1 }), true);
  assert.equal(isWaiting(1600, { 500: 1, 1000: 200, 1500: 1 }), false);
  assert.equal(isWaiting(1600, { 1500: 1 }), false);
  assert.equal(isWaiting(300, { 400: 1, 600: 2, 800: 1 }), false);
});
