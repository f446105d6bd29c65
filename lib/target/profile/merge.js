import { digestProfile } from './digest.js';
import { chargeHeap, findKept } from './heap.js';

/** @typedef {{ entry: object, cpu: object, heap: object }} Profile the record's line, and V8's two profiles */

/**
 * One profile for a server of any number of processes. Time is that of the busiest, since its one thread is the limit.
 * Events and memory are those of all.
 * @param {{ raw: import('../../../server/agent/profiler.js').RawProfile, heaps: import('./heap.js').HeapReading[] }[]} processes
 * @returns {Profile}
 */
export function mergeProfiles(processes) {
  const digests = processes.map(({ raw }) => {
    const digest = digestProfile(raw);
    const charges = digest.slices.flatMap((slice) => slice.charges);
    return {
      raw,
      digest,
      workMs: charges.reduce((sum, [, cpu, gc, blocked]) => sum + cpu + gc + blocked, 0),
    };
  });
  const [busiest] = digests.toSorted((a, b) => b.workMs - a.workMs);

  /** @type {Map<string, (typeof busiest.digest.events)[number]>} */
  const events = new Map();
  for (const event of digests.flatMap(({ digest }) => digest.events)) {
    const total = events.get(event.name);
    if (!total) events.set(event.name, event);
    else {
      for (const field of /** @type {const} */ (['count', 'cpuMs', 'replies', 'replyMs', 'idleMs', 'owed']))
        total[field] += event[field];
      total.owedIdleMs = Math.max(total.owedIdleMs, event.owedIdleMs);
    }
  }
  // By a third of the way, the clients have joined and the server has warmed up.
  const kept = findKept(
    processes
      .filter(({ heaps }) => heaps.length > 0)
      .map(({ raw, heaps }) => [
        heaps[Math.floor(heaps.length / 3)],
        chargeHeap(raw.heap, raw.liveBytes, raw.cwd),
      ]),
  );
  return {
    entry: { ...busiest.digest, events: [...events.values()], kept, libraries: busiest.raw.libraries },
    cpu: busiest.raw.cpu,
    heap: busiest.raw.heap.profile,
  };
}
