/** Whether replies were late, and whether the event loop was idle meanwhile. */
import { hostOf, isLoopback } from '../../base/addresses.js';
import { stretchesOf, sumSlices } from './profile.js';

/** @typedef {import('../judge/diagnosis.js').Profile} Profile */
/**
 * @typedef {object} Lateness
 * @property {string} name of the event, or of the clients' timer
 * @property {number | null} ms null when the replies never came
 * @property {boolean} isIdle the loop had nothing to do for much of that time, so a faster CPU would not help
 * @property {number} forMs how long that went on
 */

/** A reply is late from here. The clients' own times also hold the way there and back, so they must show more. */
const LATE_MS = { inServer: 100, atClients: 200 };
/** A loop that is the bottleneck is never idle while it owes a reply. */
const IDLE_SHARE = 1 / 3;
const BUSY_SHARE = 0.6;
/** A few slow replies are a cold start. */
const FEWEST_REPLIES = 3;
/** A join crosses an impaired link about this many times. */
const LINK_CROSSINGS = 10;
/** The compiler and the collector have threads too, but those work only as hard as the event loop does. */
const THREADS = { cores: 0.3, timesTheLoop: 2, shareOfWait: 0.5 };

/**
 * @param {NonNullable<Profile['events']>} events
 * @param {NonNullable<Profile['slices']>} slices
 * @param {Parameters<typeof import('../judge/diagnosis.js').diagnoseTrial>[0]} stored
 * @param {Parameters<typeof import('../judge/diagnosis.js').diagnoseTrial>[1]} summary
 * @returns {Lateness | null}
 */
export function findLateness(events, slices, stored, summary) {
  const { workMs, starvedMs } = sumSlices(slices);
  const ownPart = workMs / (workMs + starvedMs || 1);
  const hadTimeouts = summary.errors.some(({ code }) => code === 'TIMEOUT');

  const inServer = events.flatMap(({ name, replies, replyMs, idleMs, owed, owedIdleMs }) => {
    // What other programs on the machine added to a reply's time is not the server's.
    const ownMs = idleMs + Math.max(0, replyMs - idleMs) * ownPart;
    /** @type {Lateness[]} */
    const found = [];
    if (replies >= FEWEST_REPLIES && ownMs / replies >= LATE_MS.inServer)
      found.push({ name, ms: replyMs / replies, isIdle: idleMs >= IDLE_SHARE * ownMs, forMs: owedIdleMs });
    else if (hadTimeouts && owed > 0 && owedIdleMs > workMs)
      found.push({ name, ms: null, isIdle: true, forMs: owedIdleMs });
    return found;
  });
  const [worst] = inServer.sort((a, b) => Number(b.isIdle) - Number(a.isIdle) || b.forMs - a.forMs);
  return worst ?? lateAtClients(slices, stored, summary);
}

/**
 * An idle event loop may be waiting for its own process, as when Node's thread pool hashes passwords.
 * @param {NonNullable<Profile['slices']>} slices
 * @param {Lateness} late
 * @returns {number | null} the cores that the other threads used, if they worked for much of the wait
 */
export function findThreadWork(slices, late) {
  const { lengthMs, threadsMs } = sumSlices(
    slices.filter((slice) => {
      const { threadsMs: ranMs, cpuMs, gcMs } = sumSlices([slice]);
      return ranMs >= Math.max(THREADS.cores * slice.lengthMs, THREADS.timesTheLoop * (cpuMs + gcMs));
    }),
  );
  return lengthMs >= Math.max(1000, THREADS.shareOfWait * late.forMs) ? threadsMs / lengthMs : null;
}

/**
 * For what the agent cannot time: a handshake, a message on its way to others, or a server without Socket.IO.
 * @param {NonNullable<Profile['slices']>} slices
 * @param {Parameters<typeof findLateness>[2]} stored
 * @param {Parameters<typeof findLateness>[3]} summary
 * @returns {Lateness | null}
 */
function lateAtClients(slices, { params, target }, { latencyMs, generator }) {
  if (generator.limited || params.loss || params.bandwidthBytesPerSecond) return null;
  const isNear = URL.canParse(target?.url ?? '') && isLoopback(hostOf(new URL(String(target?.url))));
  const linkMs = LINK_CROSSINGS * ((params.latencyMs ?? 0) + (params.jitterMs ?? 0));
  const generatorMs = generator.loopDelayMs?.max ?? 0;
  const { workMs, starvedMs } = sumSlices(slices);

  for (const name of ['roundtrip', 'delivery']) {
    const latency = latencyMs[name];
    if (!latency || latency.count < FEWEST_REPLIES) continue;
    // The way to another machine takes an unknown time, which the quickest reply includes.
    const lateMs = latency.p50 - (isNear ? linkMs : latency.min) - generatorMs;
    if (lateMs < LATE_MS.atClients) continue;
    // Work explains a delay only if the loop was busy for at least that long.
    const isBusy = stretchesOf(slices, 2 * lateMs).some(({ workShare }) => workShare >= BUSY_SHARE);
    const wasStarved =
      starvedMs > workMs && slices.some((slice) => slice.starvedMs > BUSY_SHARE * slice.lengthMs);
    if (isBusy || !wasStarved) return { name, ms: latency.p50, isIdle: !isBusy, forMs: lateMs };
  }
  return null;
}
