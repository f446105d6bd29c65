/** Who was at their limit in a period. */
import { CROWDED, GENERATOR, NOTICEABLE_MS, SERVER_CORES } from '../rules.js';

/** @typedef {import('../measure/utilisation.js').Period} Period */

/** @param {Period} period */
export const isGeneratorLimited = ({ generators, slowestMs }) =>
  generators.some(
    ({ lengthMs, busyShare, blockedShare, pauseMs }) =>
      (busyShare > GENERATOR.busyShare && lengthMs > GENERATOR.busyForMs) ||
      (blockedShare > GENERATOR.blockedShare &&
        blockedShare * lengthMs > GENERATOR.blockedForMs &&
        pauseMs >= GENERATOR.ofLatency * slowestMs),
  );

/** @param {Period} period */
export const isCrowded = ({ starvedShare, serverCores }) =>
  starvedShare >= CROWDED.starvedShare && starvedShare + Number(serverCores) >= CROWDED.wantedCores;

/** @param {Period} period other programs can make an event loop late too, and then that shows nothing */
export const isLoopLate = (period) => Number(period.loopDelayMs) >= NOTICEABLE_MS && !isCrowded(period);

/** @param {Period} period they show the same as a late event loop, on a server that does not report one */
export const arePingsLate = (period) =>
  period.loopDelayMs === null && Number(period.pingMs?.p50) >= NOTICEABLE_MS && !isCrowded(period);

/** @param {Period} period */
export const isServerBusy = (period) =>
  Number(period.busiestCores) >= (isLoopLate(period) ? SERVER_CORES.fullIfLate : SERVER_CORES.full);

/** @param {Period} period it works for most of the time, or would if other programs let it */
export const wantsCore = ({ busiestCores, starvedShare }) =>
  Number(busiestCores) + starvedShare >= SERVER_CORES.fullIfLate;

/** @param {Period} period */
export const isServerIdle = ({ serverCores }) => serverCores !== null && serverCores < SERVER_CORES.idle;
