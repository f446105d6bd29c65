/** The server is busy, or stalls, whether or not it has clients. */
import { isServerBusy } from '../limits.js';
import { adviseOnWork, describeOwner, ownCulprit } from '../work.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['delay', 'cost'],
  test({ kind, period, limit }, { experiments: { 'no-clients': idle }, diagnosis }) {
    if (!idle?.isYes) return null;
    const [loaded, unloaded] = [diagnosis, idle.diagnosis].map((each) => each && ownCulprit(each));
    const isSameWork = loaded
      ? loaded.file === unloaded?.file && loaded.line === unloaded.line
      : isServerBusy(period) && 2 * idle.cores >= Number(period.serverCores);
    // It explains a delay only if its stalls are long enough, or if it is the largest part of the server's work.
    return (
      (kind === 'cost' || 2 * idle.stallMs >= (limit ?? period.slowestMs) || isSameWork) && {
        idle: idle.diagnosis,
        shownBy: [idle],
      }
    );
  },
  action: () => ({ id: 'change-server' }),
  words({ idle }) {
    const otherwise =
      'Find the periodic job that runs with no clients. Make it cheaper, or move it to another process.';
    return {
      name: 'a background job',
      evidence: idle?.owner
        ? ['With no load, the profile still shows work.', ...describeOwner(idle, 'went to')]
        : [],
      advice: idle
        ? adviseOnWork(idle, 'runs less often, in shorter pieces or in another process', otherwise)
        : otherwise,
    };
  },
};
