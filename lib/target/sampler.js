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
};
const SHORTEST_INTERVAL_MS = 200;
const LONGEST_INTERVAL_MS = 1000;
/** Samples grow further apart as a trial grows long. */
const SAMPLES_PER_ELAPSED = 300;

/**
 * Takes the first sample, which is the trial's time zero, and goes on until stopped.
 * @param {import('./target.js').Target} target
 * @param {(sample: Omit<import('../record/schema.js').Entry<'sample'>, 'online'>) => void} onSample
 */
export async function startSampler({ read }, onSample) {
  const first = await read?.(true);
  const startedAt = performance.now();
  const elapsedMs = () => performance.now() - startedAt;
  if (first) onSample({ ...NOTHING, ...first, loopDelayMs: null, atMs: 0 });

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
    // A loop delay is given out only once, so it moves on to the next sample.
    carriedDelayMs = Math.max(carriedDelayMs, reading.loopDelayMs ?? 0);
    if (number < lastTaken && !isBoundary) return;
    lastTaken = number;
    onSample({
      ...NOTHING,
      ...reading,
      loopDelayMs: carriedDelayMs || (reading.loopDelayMs ?? null),
      atMs: elapsedMs(),
    });
    carriedDelayMs = 0;
  };

  let isStopped = !read;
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
    },
  };
}
