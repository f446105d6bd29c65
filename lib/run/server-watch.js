/** What a trial records of its server: samples, the live heap, the profile, and the phases on the same clock. */
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { startSampler } from '../target/sampler.js';

const MEMORY_READINGS = 9;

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

  return {
    elapsedMs,

    /** @param {import('../record/schema.js').Entry<'phase'>['name']} name the phase that begins */
    async mark(name) {
      clearInterval(memoryTimer);
      const sampling = sampler.sampleNow();
      if (name === 'end') await sampling;
      if (name === 'act') await readLiveMemory();
      if (hasEnded || isStopped) return;
      publish('phase', { name, atMs: elapsedMs() });
      hasEnded = name === 'end';
      if (name === 'act')
        memoryTimer = setInterval(readLiveMemory, Math.max(250, (trial.durationMs ?? 0) / MEMORY_READINGS));
    },

    async saveProfile() {
      mkdirSync(join(folder, 'profiles'), { recursive: true });
      const profile = await target.saveProfile?.(resolve(folder, 'profiles', `trial-${trial.number}`));
      if (profile) publish('profile', profile);
    },

    markLeft: () => publish('phase', { name: 'left', atMs: elapsedMs() }),
    /** Reads what the server still holds once everyone has left. */
    async readAfterLeaving() {
      await sampler.sampleNow();
      await readLiveMemory();
    },

    stop() {
      isStopped = true;
      clearInterval(memoryTimer);
      return sampler.stop();
    },
  };
}
