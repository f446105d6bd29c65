/** What a trial records of its server: samples, the live heap, the profile, and the phases on the same clock. */
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { startSampler } from '../target/sampler.js';

const MEMORY_READINGS = 9;
/** A shard tells of an error with its next tick, and a server may log the cause before the client sees it. */
const FAILURE_LEAD_MS = 1000;

/**
 * Takes the first sample, which is the trial's time zero.
 * @param {import('./trial.js').TrialContext} context
 * @param {import('../target/target.js').Target} target
 * @param {{ number: number, durationMs: number | null, online: () => number }} trial
 */
export async function watchServer({ plan, publish, folder }, target, trial) {
  let elapsedMs = () => 0;
  let hasEnded = false;
  let isStopped = false;
  /** @type {NodeJS.Timeout | undefined} */
  let memoryTimer;

  async function readLiveMemory() {
    const bytes = plan.scenario.watchesMemory && (await target.readLiveBytes?.());
    if (bytes && !isStopped) publish('live', { atMs: elapsedMs(), bytes });
  }

  await readLiveMemory();
  const sampler = await startSampler(
    target,
    (sample) => publish('sample', sample),
    () => (hasEnded ? 0 : trial.online()),
  );
  elapsedMs = sampler.elapsedMs;
  /** @type {import('../target/log-digest.js').Moments} */
  const moments = { loadMs: performance.now() };

  function stop() {
    isStopped = true;
    clearInterval(memoryTimer);
    return sampler.stop();
  }

  return {
    elapsedMs,
    moments,

    /** @param {import('../record/schema.js').ShardEntry} entry */
    note(entry) {
      const errors =
        entry.type === 'tick'
          ? entry.errors
          : entry.type === 'connection' && entry.error
            ? [entry.error]
            : [];
      if (errors.length === 0) return;
      const waitedMs = errors.some(({ code }) => code === 'TIMEOUT') ? plan.settings.timeoutMs : 0;
      moments.failureMs ??= performance.now() - waitedMs - FAILURE_LEAD_MS;
    },

    /** @param {import('../record/schema.js').Entry<'phase'>['name']} name the phase that begins */
    async mark(name) {
      clearInterval(memoryTimer);
      const sampling = sampler.sampleNow();
      if (name === 'end') await sampling;
      if (name === 'act') await readLiveMemory();
      if (hasEnded || isStopped) return;
      publish('phase', { name, atMs: elapsedMs() });
      hasEnded = name === 'end';
      if (hasEnded) moments.endMs = performance.now();
      if (name === 'act')
        memoryTimer = setInterval(readLiveMemory, Math.max(250, (trial.durationMs ?? 0) / MEMORY_READINGS));
    },

    async saveProfile() {
      mkdirSync(join(folder, 'profiles'), { recursive: true });
      const profile = await target.saveProfile?.(resolve(folder, 'profiles', `trial-${trial.number}`));
      if (profile) publish('profile', profile);
    },

    /** Reads what the server holds for its clients, once a collection can no longer disturb the figures. */
    async readWhileOnline() {
      const bytes = await target.readLiveBytes?.();
      if (!bytes) return;
      publish('live', { atMs: elapsedMs(), bytes });
      await sampler.sampleNow();
    },

    markLeft: () => publish('phase', { name: 'left', atMs: elapsedMs() }),
    /** Reads what the server still holds once everyone has left. */
    async readAfterLeaving() {
      await sampler.sampleNow();
      await readLiveMemory();
      // A snapshot stops the server and swells it, which must not show in its samples.
      await stop();
      const holders = plan.settings.profile && (await target.findHolders?.());
      if (holders) publish('holders', holders);
    },

    stop,
  };
}
