/** How busy the generators and the server were in one period of a trial. */
import { mean } from 'simple-statistics';
import { byShard, intervalsOf } from './resources.js';
import { addTimers } from './tally.js';

/** @typedef {ReturnType<typeof measurePeriod>} Period */

const TICK_MS = 500;

/**
 * @param {import('../../record/stored-run.js').StoredTrial} trial
 * @param {'joining' | 'acting' | 'slowest' | 'stalled' | 'leaving' | 'returning'} name under stages, the one period is the slowest stretch
 * @param {[fromMs: number, toMs: number]} bounds
 * @param {number} slowestMs the highest p95 of the timers in that period
 */
export function measurePeriod({ ticks, samples, params }, name, [fromMs, toMs], slowestMs) {
  const isWithin = (/** @type {number} */ startMs, /** @type {number} */ endMs) =>
    startMs + endMs >= 2 * fromMs && startMs + endMs <= 2 * toMs;
  const generators = byShard(ticks).map((own) => {
    let [lengthMs, busyMs, blockedMs, pauseMs] = [0, 0, 0, 0];
    for (const [at, tick] of own.entries()) {
      if (at === 0 || !isWithin(own[at - 1].atMs, tick.atMs)) continue;
      lengthMs += tick.atMs - own[at - 1].atMs;
      busyMs += tick.busyMs;
      blockedMs += tick.blockedMs;
      pauseMs = Math.max(pauseMs, tick.loopDelayMs);
    }
    const [busyShare, blockedShare] = [busyMs, blockedMs].map((ms) => Math.min(1, ms / (lengthMs || 1)));
    return { lengthMs, busyShare, blockedShare, pauseMs };
  });
  const cpu = intervalsOf(samples, 'cpuSeconds').filter((each) => isWithin(each.fromMs, each.atMs));
  const lengthMs = cpu.reduce((sum, each) => sum + each.atMs - each.fromMs, 0);
  const serverCores =
    lengthMs > 0
      ? cpu.reduce((sum, each) => sum + each.rate * (each.atMs - each.fromMs), 0) / lengthMs
      : null;
  const [first, last] = [cpu[0]?.fromMs, cpu.at(-1)?.atMs].map((ms) =>
    samples.find(({ atMs }) => atMs === ms),
  );
  /** @param {'starvedSeconds' | 'busiestCpuSeconds'} field */
  const shareOf = (field) => (1000 * ((last?.[field] ?? NaN) - (first?.[field] ?? NaN))) / lengthMs;
  const delays = samples.flatMap(({ atMs, loopDelayMs }) =>
    isWithin(atMs, atMs) ? (loopDelayMs ?? []) : [],
  );
  /** @type {import('./tally.js').Tally['timers']} */
  const timers = new Map();
  let pingsWithin = 0;
  for (const { atMs, timers: own } of ticks) {
    if (!own.ping || atMs <= fromMs || atMs > toMs + TICK_MS) continue;
    addTimers(timers, { ping: own.ping });
    if (atMs <= toMs) pingsWithin = timers.get('ping')?.count ?? 0;
  }
  const quickestMs = ticks.reduce(
    (least, tick) => Math.min(least, tick.timers.ping?.minMs ?? least),
    Infinity,
  );
  // On a slow or uneven link, a ping waits for the link and not for the server.
  const ping =
    params.impaired == null && (params.bandwidthBytesPerSecond || params.loss || params.jitterMs)
      ? undefined
      : timers.get('ping');
  return {
    /** How much longer than its quickest the server took to answer a ping, which needs none of its own code. */
    pingMs: ping && { p50: ping.percentile(50) - quickestMs, p95: ping.percentile(95) - quickestMs },
    /** Those that were surely answered before the period ended. */
    pingsWithin,
    ...{ name, fromMs, toMs, slowestMs, generators, serverCores },
    busiestCores: (Number(last?.processes) > 1 && shareOf('busiestCpuSeconds')) || serverCores,
    /** The share of the time for which the server was ready to run and had no core. */
    starvedShare: shareOf('starvedSeconds') || 0,
    loopDelayMs: delays.length > 0 ? mean(delays) : null,
  };
}
