/** A server that signalbench starts, ends in the middle of a trial, and starts again at the same address. */
import { openTarget } from './target.js';

/** @typedef {import('./target.js').Target} Target */

/**
 * @param {import('./target.js').TargetContext} context
 * @returns {Promise<Target>}
 */
export async function openRestartable(context) {
  let opening = openTarget(context);
  let current = await opening;
  let [isDown, isStopped, wasMeasured] = [false, false, false];
  /** @type {(failure: import('../base/errors.js').Failure) => void} */
  let reportDeath;
  const watch = (/** @type {Target} */ target) =>
    target.died.then(
      (failure) => target === current && !isDown && reportDeath(failure),
      () => {},
    );
  watch(current);

  return {
    ready: current.ready,
    died: new Promise((resolve) => (reportDeath = resolve)),
    async read(isBoundary) {
      // A total that falls to nothing counts on from there, so the new server's start is counted whole.
      if (isDown) return wasMeasured ? { cpuSeconds: 0 } : null;
      const reading = (await current.read?.(isBoundary)) ?? null;
      wasMeasured ||= reading?.cpuSeconds != null;
      return isDown ? null : reading;
    },
    readLiveBytes: async () => (isDown ? null : ((await current.readLiveBytes?.()) ?? null)),
    saveProfile: async (pathStem) => (isDown ? null : ((await current.saveProfile?.(pathStem)) ?? null)),
    findHolders: async () => (await current.findHolders?.()) ?? null,

    async restart(onGone, onUp) {
      const { origin } = await current.ready;
      isDown = true;
      await current.stop();
      onGone();
      if (isStopped) return;
      const { plan } = context;
      opening = openTarget({ ...context, plan: { ...plan, endpoint: { ...plan.endpoint, origin } } });
      current = await opening;
      watch(current);
      await current.ready;
      // A reading has to wait for a server that the returning clients keep busy, and that time is theirs.
      onUp();
      // The delay of an event loop that was loading its modules is no stall.
      await current.read?.(true);
      isDown = false;
    },
    async stop() {
      isStopped = true;
      await (await opening.catch(() => current)).stop();
    },
  };
}
