/** A heap snapshot, for finding what holds leaked memory. It has all of the server's secrets in it. */
import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { getHeapStatistics, writeHeapSnapshot } from 'node:v8';

/**
 * @param {string} path in the tester's private folder, from which the tester deletes it
 * @param {{ heapBytes: number, fileBytes: number }} most taking one stops the server, and can double its memory
 * @returns {boolean} false if the heap is too large
 */
export function writeSnapshot(path, most) {
  if (getHeapStatistics().used_heap_size > most.heapBytes) return false;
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
