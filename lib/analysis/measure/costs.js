/** What one join, one send and one client cost the server. */
import { intervalsOf } from './resources.js';

/** @typedef {import('./trial.js').MeasuredTrial} MeasuredTrial */

/**
 * A period's `serverCores` would not do, since around a short period it takes in idle time.
 * @param {import('./utilisation.js').Period} period
 * @param {import('./resources.js').Sample[]} samples
 */
function cpuMsIn({ fromMs, toMs }, samples) {
  let [cpuMs, coveredMs] = [0, 0];
  for (const interval of intervalsOf(samples, 'cpuSeconds', Number.EPSILON)) {
    const sharedMs = Math.max(0, Math.min(interval.atMs, toMs) - Math.max(interval.fromMs, fromMs));
    cpuMs += interval.rate * sharedMs;
    coveredMs += sharedMs;
  }
  return coveredMs > 0 ? (cpuMs * (toMs - fromMs)) / coveredMs : null;
}

/** @param {MeasuredTrial} trial */
export function costsOf({ figures, periods, stored, sends }) {
  const { joined } = figures.clients;
  const [joinMs, actMs] = [periods.join, periods.act].map((period) =>
    period.serverCores === null ? null : cpuMsIn(period, stored.samples),
  );
  const [empty, full] = [0, periods.join.toMs].map(
    (ms) => stored.samples.find(({ atMs }) => atMs >= ms)?.rssBytes,
  );
  return {
    joinsPerSecond: figures.rates.joins.achieved,
    cpuMsPerJoin: joinMs === null || joined === 0 ? null : joinMs / joined,
    cpuMsPerSend: actMs === null || sends === 0 ? null : actMs / sends,
    bytesPerClient: empty && full && joined > 0 ? Math.max(0, full - empty) / joined : null,
  };
}
