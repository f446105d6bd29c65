/** What one join, one send and one client cost the server. */

/** @typedef {import('./trial.js').MeasuredTrial} MeasuredTrial */

/** @param {import('./utilisation.js').Period} period */
const cpuMsIn = ({ serverCores, fromMs, toMs }) =>
  serverCores === null ? null : serverCores * (toMs - fromMs);

/** @param {MeasuredTrial} trial */
export function costsOf({ figures, periods, stored, sends }) {
  const { joined } = figures.clients;
  const [joinMs, actMs] = [periods.join, periods.act].map(cpuMsIn);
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
