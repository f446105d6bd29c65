/** Samples the server while a trial runs. */
import { setTimeout as sleep } from 'node:timers/promises';

const NOTHING = {
  cpuSeconds: null,
  rssBytes: null,
  heapBytes: null,
  loopDelayMs: null,
  bytesRead: null,
  bytesWritten: null,
  pendingAcks: null,
  queuedBytes: null,
};
const SHORTEST_INTERVAL_MS = 200;
const LONGEST_INTERVAL_MS = 1000;
/** Samples grow further apart as a trial grows long. */
const SAMPLES_PER_ELAPSED = 300;

/**
 * Takes the first sample, which is the trial's time zero, and goes on until stopped.
 * @param {import('./target.js').Target} target
 * @param {(sample: import('../record/schema.js').Entry<'sample'>) => void} onSample
 * @param {() => number} [online] counts the clients
 */
export async function startSampler({ read }, onSample, online = () => 0) {
  const first = await read?.(true);
  const startedAt = performance.now();
  const elapsedMs = () => performance.now() - startedAt;

  /** @type {(() => void)[]} the samples that wait until it is clear which processes are the server */
  const held = [];
  const release = () => held.splice(0).forEach((publish) => publish());
  /** @type {(draft: import('./meter.js').Draft, atMs: number, carriedDelayMs: number | null) => void} */
  const take = ({ revise, ...reading }, atMs, carriedDelayMs) => {
    const known = { atMs, online: online() };
    held.push(() => {
      const figures = { ...NOTHING, ...(revise?.() ?? reading) };
      // The first reading's delay is that of the time before the trial.
      const loopDelayMs =
        carriedDelayMs === null
          ? null
          : Math.max(carriedDelayMs, figures.loopDelayMs ?? 0) || figures.loopDelayMs;
      onSample({ ...figures, loopDelayMs, ...known });
    });
    if (!revise || isStopped) release();
  };
  let isStopped = !read;
  if (first) take(first, 0, null);

  // Readings overlap, so that a slow one never holds up the next, and one that has been overtaken is dropped.
  let asked = 0;
  let lastTaken = 0;
  let carriedDelayMs = 0;
  /** @type {Promise<unknown>} */
  let boundaries = Promise.resolve();
  const sample = async (/** @type {boolean} */ isBoundary) => {
    const number = ++asked;
    const reading = await read?.(isBoundary);
    if (!reading || (!isBoundary && isStopped)) return;
    if (number < lastTaken && !isBoundary) {
      // A loop delay is given out only once, so it moves on to the next sample.
      carriedDelayMs = Math.max(carriedDelayMs, reading.loopDelayMs ?? 0);
      return;
    }
    lastTaken = number;
    take(reading, elapsedMs(), carriedDelayMs);
    carriedDelayMs = 0;
  };

  (async () => {
    while (!isStopped) {
      const intervalMs = Math.min(
        Math.max(elapsedMs() / SAMPLES_PER_ELAPSED, SHORTEST_INTERVAL_MS),
        LONGEST_INTERVAL_MS,
      );
      await sleep(intervalMs, null, { ref: false });
      if (!isStopped) await sample(false);
    }
  })();

  return {
    elapsedMs,
    sampleNow() {
      const taken = sample(true);
      boundaries = Promise.all([boundaries, taken]);
      return taken;
    },
    async stop() {
      isStopped = true;
      await boundaries;
      release();
    },
  };
}
