/** Whether replies were late, and whether the event loop was idle meanwhile. */
import { hostOf, isLoopback } from '../../base/addresses.js';
import { crossingsOf } from '../measure/metric.js';
import { collectorThreadsMsIn, stretchesOf, sumSlices } from '../measure/profile.js';
import { LATE, NOTICEABLE_MS, PROFILE, SERVER_CORES, THREADS } from '../rules.js';

/** @typedef {import('../measure/profile.js').Profile} Profile */
/** @typedef {Pick<import('../measure/trial.js').MeasuredTrial, 'stored' | 'header' | 'figures'>} Profiled */
/**
 * @typedef {object} Lateness
 * @property {string} name of the event, or of the clients' timer
 * @property {number | null} ms null when the replies never came
 * @property {boolean} isIdle the loop had nothing to do for much of that time, so a faster CPU would not help
 * @property {number} forMs how long that went on
 */

/**
 * @param {Profiled} trial
 * @param {boolean} isTesterLimited then the clients' own times say nothing of the server
 * @returns {Lateness | null}
 */
export function findLateness(trial, isTesterLimited) {
  const { events = [], slices = [] } = trial.stored.profile ?? {};
  const { workMs, starvedMs } = sumSlices(slices);
  const ownPart = workMs / (workMs + starvedMs || 1);
  const hadTimeouts = trial.figures.errors.some(({ code }) => code === 'TIMEOUT');

  const inServer = events.flatMap(({ name, replies, replyMs, idleMs, owed, owedIdleMs }) => {
    // What other programs on the machine added to a reply's time is not the server's.
    const ownMs = idleMs + Math.max(0, replyMs - idleMs) * ownPart;
    /** @type {Lateness[]} */
    const found = [];
    if (replies >= LATE.fewestReplies && ownMs / replies >= NOTICEABLE_MS)
      found.push({
        name,
        ms: replyMs / replies,
        isIdle: idleMs >= LATE.idleShare * ownMs,
        forMs: owedIdleMs,
      });
    else if (hadTimeouts && owed > 0 && owedIdleMs > workMs)
      found.push({ name, ms: null, isIdle: true, forMs: owedIdleMs });
    return found;
  });
  const [worst] = inServer.sort((a, b) => Number(b.isIdle) - Number(a.isIdle) || b.forMs - a.forMs);
  return worst ?? (isTesterLimited ? null : lateAtClients(slices, trial));
}

/** @type {(workMs: number, joinsMs: number) => boolean} the joins were over within a stretch, and this work filled them */
export const fillsBurst = (workMs, joinsMs) =>
  joinsMs < PROFILE.stretchMs && workMs >= PROFILE.burstShare * joinsMs;

/**
 * An idle event loop may be waiting for its own process, as when Node's thread pool hashes passwords.
 * @param {NonNullable<Profile['slices']>} slices
 * @param {Lateness | null} late
 * @param {number} joinsMs Infinity if the profile holds more than the joins
 * @returns {number | null} the cores that the other threads used, if they worked for much of the wait
 */
export function findThreadWork(slices, late, joinsMs) {
  const { lengthMs, threadsMs } = sumSlices(
    slices.filter((slice) => {
      const { threadsMs: ranMs, cpuMs, gcMs } = sumSlices([slice]);
      return (
        ranMs - collectorThreadsMsIn(slice) >=
        Math.max(SERVER_CORES.idle * slice.lengthMs, THREADS.timesTheLoop * (cpuMs + gcMs))
      );
    }),
  );
  const isLasting = lengthMs >= Math.max(THREADS.leastMs, THREADS.shareOfWait * (late?.forMs ?? 0));
  return isLasting || (late && fillsBurst(threadsMs, joinsMs)) ? threadsMs / lengthMs : null;
}

/**
 * For what the agent cannot time: a handshake, a message on its way to others, or a server without Socket.IO.
 * @param {NonNullable<Profile['slices']>} slices
 * @param {Profiled} trial
 * @returns {Lateness | null}
 */
function lateAtClients(slices, trial) {
  const [{ params, target }, { latencyMs, generator }] = [trial.stored, trial.figures];
  const isBehindLink = params.impaired == null;
  if (isBehindLink && (params.loss || params.bandwidthBytesPerSecond)) return null;
  const isNear = URL.canParse(target?.url ?? '') && isLoopback(hostOf(new URL(String(target?.url))));
  const crossingMs = isBehindLink ? (params.latencyMs ?? 0) + (params.jitterMs ?? 0) : 0;
  const generatorMs = generator.loopDelayMs?.max ?? 0;
  const { workMs, starvedMs } = sumSlices(slices);

  for (const name of ['roundtrip', 'delivery']) {
    const latency = latencyMs[name];
    if (!latency || latency.count < LATE.fewestReplies) continue;
    // The way to another machine takes an unknown time, which the quickest reply includes.
    const lateMs = latency.p50 - (isNear ? crossingsOf(trial, name) * crossingMs : latency.min) - generatorMs;
    if (lateMs < LATE.atClientsMs) continue;
    // Work explains a delay only if the loop was busy for at least that long.
    const isBusy = stretchesOf(slices, 2 * lateMs).some(
      ({ workShare }) => workShare >= SERVER_CORES.fullIfLate,
    );
    const wasStarved =
      starvedMs > workMs &&
      slices.some((slice) => slice.starvedMs > SERVER_CORES.fullIfLate * slice.lengthMs);
    if (isBusy || !wasStarved) return { name, ms: latency.p50, isIdle: !isBusy, forMs: lateMs };
  }
  return null;
}
