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

  let turn = Promise.resolve();
  const sample = (/** @type {boolean} */ isBoundary) =>
    (turn = turn.then(async () => {
      const reading = await read?.(isBoundary);
      if (reading) onSample({ ...NOTHING, ...reading, atMs: elapsedMs() });
    }));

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
    sampleNow: () => sample(true),
    stop() {
      isStopped = true;
      return turn;
    },
  };
}
