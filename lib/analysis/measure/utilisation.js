/** Who was busy in a period of a trial, and what the server's work consisted of. */
import { mean } from 'simple-statistics';
import { byShard, intervalsOf } from './resources.js';

/** @typedef {import('../../record/stored-run.js').StoredTrial} StoredTrial */
/** @typedef {ReturnType<typeof strainOf>} Strain */

/** A server that uses this much of a core is at its limit: its JavaScript runs on one. */
const FULL_CORE = 0.85;
/** A server that has to share its core shows its limit by a late event loop, and not by a full core. */
const SHARED_CORE = { cores: 0.35, loopDelayMs: 100 };
const IDLE_CORE = 0.3;
/** A machine is crowded when the server waits this long for a core, and wants this much of one in all. */
const CROWDED = { starvedShare: 0.25, wantedCores: 0.5 };
const GENERATOR = { busyShare: 0.9, busyForMs: 1000, blockedShare: 0.3, blockedForMs: 150 };
/** Pauses of the generator explain a latency only if they are at least this share of it. */
const TELLING_PAUSE = 0.25;
/** On the bundled server a login costs about as much CPU as this many pushes. */
const PUSHES_PER_LOGIN = 25;

/**
 * @param {StoredTrial} trial
 * @param {number} fromMs
 * @param {number} toMs
 * @param {number} slowestMs the highest p95 of the timers in that period
 */
export function strainOf({ ticks, samples, connections }, fromMs, toMs, slowestMs) {
  const isWithin = (/** @type {number} */ startMs, /** @type {number} */ endMs) =>
    startMs + endMs >= 2 * fromMs && startMs + endMs <= 2 * toMs;
  const logins = connections.filter(({ endMs }) => endMs >= fromMs && endMs <= toMs).length;
  const work = { logins, roomUpdates: 0, messages: 0 };

  const shards = byShard(ticks).map((own) => {
    let [lengthMs, busyMs, blockedMs, pauseMs] = [0, 0, 0, 0];
    for (const [at, tick] of own.entries()) {
      const last = own[at - 1];
      if (!last || !isWithin(last.atMs, tick.atMs)) continue;
      lengthMs += tick.atMs - last.atMs;
      busyMs += tick.busyMs;
      blockedMs += tick.blockedMs;
      pauseMs = Math.max(pauseMs, tick.loopDelayMs);
      const updates = tick.updates - last.updates;
      work.logins += tick.bookkeeping?.rejoins ?? 0;
      work.roomUpdates += updates;
      work.messages +=
        Math.max((tick.pushes ?? 0) - (last.pushes ?? 0), tick.counters.delivered ?? 0, updates) - updates;
    }
    const [busyShare, blockedShare] = [busyMs, blockedMs].map((ms) => Math.min(1, ms / (lengthMs || 1)));
    const isBusy = busyShare > GENERATOR.busyShare && lengthMs > GENERATOR.busyForMs;
    // A flooded server sends in bursts, and each burst holds up a generator that has time to spare.
    const isBlocked =
      blockedShare > GENERATOR.blockedShare &&
      blockedMs > GENERATOR.blockedForMs &&
      pauseMs >= TELLING_PAUSE * slowestMs;
    return { busyShare, blockedShare, isLimited: isBusy || isBlocked };
  });

  const cpu = intervalsOf(samples, 'cpuSeconds').filter((each) => isWithin(each.fromMs, each.atMs));
  const lengthMs = cpu.reduce((sum, each) => sum + each.atMs - each.fromMs, 0);
  const serverCores =
    lengthMs > 0
      ? cpu.reduce((sum, each) => sum + each.rate * (each.atMs - each.fromMs), 0) / lengthMs
      : null;
  const starvedAt = (/** @type {number | undefined} */ atMs) =>
    samples.find((sample) => sample.atMs === atMs)?.starvedSeconds ?? NaN;
  const starvedShare = (1000 * (starvedAt(cpu.at(-1)?.atMs) - starvedAt(cpu[0]?.fromMs))) / lengthMs || 0;
  const delays = samples.flatMap(({ atMs, loopDelayMs }) =>
    isWithin(atMs, atMs) ? (loopDelayMs ?? []) : [],
  );
  const isBehind = delays.length > 0 && mean(delays) >= SHARED_CORE.loopDelayMs;
  /** @type {[keyof work, number][]} */
  const weights = [
    ['logins', work.logins * PUSHES_PER_LOGIN],
    ['roomUpdates', work.roomUpdates],
    ['messages', work.messages],
  ];
  return {
    isGeneratorLimited: shards.some((shard) => shard.isLimited),
    busyShare: Math.max(0, ...shards.map((shard) => shard.busyShare)),
    blockedShare: Math.max(0, ...shards.map((shard) => shard.blockedShare)),
    serverCores,
    isServerBusy: Number(serverCores) >= (isBehind ? SHARED_CORE.cores : FULL_CORE),
    isServerIdle: serverCores !== null && serverCores < IDLE_CORE,
    isServerBehind: isBehind,
    starvedShare,
    isCrowded:
      starvedShare >= CROWDED.starvedShare && starvedShare + Number(serverCores) >= CROWDED.wantedCores,
    work,
    mainWork: weights.sort((a, b) => b[1] - a[1])[0][0],
  };
}
