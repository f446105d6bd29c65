/** A heap snapshot, for finding what holds leaked memory. It has all of the server's secrets in it. */
import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { freemem } from 'node:os';
import { getHeapStatistics, writeHeapSnapshot } from 'node:v8';

/** V8 was seen to take twelve times the size of a heap of small objects. */
const MEMORY_PER_HEAP = 15;

/**
 * @param {string} path in the tester's private folder, from which the tester deletes it
 * @param {{ heapBytes: number, fileBytes: number }} most taking one stops the server and swells it
 * @returns {boolean} false if the heap is too large for those bounds, or for the memory that is free
 */
export function writeSnapshot(path, most) {
  const freeBytes = process.availableMemory?.() ?? freemem();
  if (getHeapStatistics().used_heap_size > Math.min(most.heapBytes, freeBytes / MEMORY_PER_HEAP))
    return false;
  const session = new (createRequire(import.meta.url)('node:inspector').Session)();
  try {
    session.connect();
    writeHeapSnapshot(path);
    // V8 would go on tracking every object, which slows each later collection.
    session.post('HeapProfiler.disable');
  } finally {
    session.disconnect();
  }
  return statSync(path).size <= most.fileBytes;
}
