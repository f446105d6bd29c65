/** What holds a leak: the heap after the clients have left, against the heap before they came. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { within } from '../agent-link.js';

/** @typedef {import('../agent-link.js').AgentLink} AgentLink */
/** @typedef {import('./reader.js').Census} Census */
/** @typedef {import('../../record/schema.js').Entry<'holders'>} Holders */
/** @typedef {NonNullable<Holders['unknown']>} Unknown */

const MOST = { heapBytes: 150e6, fileBytes: 250e6 };
/** For all processes together, and less than a tester waits for a monitor. */
const LIMIT_MS = 45_000;
const READER_HEAP_MB = 2048;
const SMALLEST_SHARE = 0.1;

/**
 * @param {string} folder a private one, which is no part of the run's
 * @param {typeof MOST} [most]
 */
export function watchHolders(folder, most = MOST) {
  /** @type {Map<AgentLink, Census | Unknown>} */
  let baselines = new Map();

  /** @type {(link: AgentLink, before: Census | null, deadline: number) => Promise<Census | Unknown>} */
  async function count(link, before, deadline) {
    const leftMs = () => deadline - performance.now();
    if (leftMs() <= 0) return 'unread';
    const path = join(folder, `heap-${randomUUID()}`);
    /** @type {Worker | undefined} */
    let reader;
    try {
      const { result } = (await within(link.ask('snapshot', { path, most }), leftMs())) ?? {};
      if (!result?.isWritten) return result ? 'too-large' : 'unread';
      reader = new Worker(new URL('./reader.js', import.meta.url), {
        workerData: { path, cwd: result.cwd, before },
        execArgv: [],
        resourceLimits: { maxOldGenerationSizeMb: READER_HEAP_MB },
      });
      return (await within(once(reader, 'message'), leftMs()))?.[0] ?? 'unread';
    } catch {
      return 'unread';
    } finally {
      await reader?.terminate();
      rmSync(path, { force: true });
    }
  }

  return {
    /** @param {AgentLink[]} links */
    async begin(links) {
      baselines = new Map();
      const deadline = performance.now() + LIMIT_MS;
      // One at a time, which bounds the memory that it takes.
      for (const link of links) baselines.set(link, await count(link, null, deadline));
    },

    /**
     * @param {AgentLink[]} links
     * @returns {Promise<Holders | null>} null unless it has begun
     */
    async end(links) {
      const earlier = baselines;
      baselines = new Map();
      if (earlier.size === 0) return null;
      /** @type {Map<string, Census['grown'][number]>} */
      const totals = new Map();
      let grownBytes = 0;
      const deadline = performance.now() + LIMIT_MS;
      const sizeOf = (/** @type {Census | Unknown} */ each) =>
        typeof each === 'string' ? Infinity : each.bytes;
      // A worker that came up late began as the others did, which are larger than their primary.
      const [largest] = [...earlier.values()].sort((a, b) => sizeOf(b) - sizeOf(a));
      for (const link of links) {
        const before = earlier.get(link) ?? largest;
        if (typeof before === 'string') return { found: [], unknown: before };
        const after = await count(link, before, deadline);
        if (typeof after === 'string') return { found: [], unknown: after };
        grownBytes += after.bytes - before.bytes;
        for (const holder of after.grown) {
          const key = JSON.stringify([holder.kind, holder.name, holder.file, holder.line]);
          const { entries = 0, bytes = 0 } = totals.get(key) ?? {};
          totals.set(key, { ...holder, entries: entries + holder.entries, bytes: bytes + holder.bytes });
        }
      }
      const holders = [...totals.values()].sort((a, b) => b.bytes - a.bytes);
      const allBytes = Math.max(
        grownBytes,
        holders.reduce((sum, { bytes }) => sum + bytes, 0),
      );
      const found = holders.map((holder) => ({ ...holder, share: holder.bytes / allBytes }));
      return { found: found.filter(({ share }) => share >= SMALLEST_SHARE), unknown: null };
    },
  };
}
