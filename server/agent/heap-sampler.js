/** V8 has one heap sampler for each thread. The server's own use of it comes first, and the agent then only reads it. */

/** @typedef {import('node:inspector').HeapProfiler.SamplingHeapProfile} HeapProfile */

const ROOT = { functionName: '(root)', scriptId: '0', url: '', lineNumber: -1, columnNumber: -1 };

/**
 * @param {any} sessions the prototype of the inspector's sessions, through which a server starts a sampler
 * @param {(method: string, params?: object) => any} call on the agent's own session
 * @param {number} samplingInterval in bytes
 */
export function sampleHeap(sessions, call, samplingInterval) {
  /** @returns {HeapProfile | null} null while nobody samples */
  const take = () => {
    try {
      return call('HeapProfiler.getSamplingProfile').profile;
    } catch {
      return null;
    }
  };
  let isOurs = !take();
  if (isOurs) call('HeapProfiler.startSampling', { samplingInterval });
  const giveUp = () => {
    if (isOurs && take()) call('HeapProfiler.stopSampling');
    isOurs = false;
  };

  const { post } = sessions;
  sessions.post = function (/** @type {unknown[]} */ ...args) {
    if (args[0] === 'HeapProfiler.startSampling') giveUp();
    return post.apply(this, args);
  };

  return {
    /** @returns {HeapProfile} */
    read: () =>
      take() ??
      /** @type {any} */ ({ head: { callFrame: ROOT, selfSize: 0, id: 1, children: [] }, samples: [] }),
    stop() {
      sessions.post = post;
      giveUp();
    },
  };
}
