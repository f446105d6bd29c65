/** A heap snapshot, for finding what holds leaked memory. It has all of the server's secrets in it. */
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { getHeapStatistics } from 'node:v8';

/**
 * @param {string} path in the tester's private folder
 * @param {{ heapBytes: number, fileBytes: number }} most taking one stops the server, and can double its memory
 * @returns {boolean} false if the heap is too large
 */
export function writeSnapshot(path, most) {
  if (getHeapStatistics().used_heap_size > most.heapBytes) return false;
  // When a session of its own ends, V8 stops tracking every object, which would slow each later collection.
  const session = new (createRequire(import.meta.url)('node:inspector').Session)();
  const file = openSync(path, 'wx', 0o600);
  let bytes = 0;
  /** @type {unknown} */
  let failure;
  try {
    session.connect();
    session.on('HeapProfiler.addHeapSnapshotChunk', (/** @type {any} */ { params: { chunk } }) => {
      try {
        if (!failure && (bytes += chunk.length) <= most.fileBytes) writeFileSync(file, chunk);
      } catch (error) {
        failure = error;
      }
    });
    session.post('HeapProfiler.takeHeapSnapshot');
  } finally {
    session.disconnect();
    closeSync(file);
  }
  if (failure) throw failure;
  return bytes <= most.fileBytes;
}
