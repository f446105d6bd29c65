/** CPU and heap sampling, through an inspector session inside the process. No port opens. */
import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { watchBuffers } from './buffers.js';
import { watchEvents } from './events.js';
import { watchTurns } from './turns.js';

/** @typedef {ReturnType<ReturnType<typeof startProfiler>['stop']>} RawProfile */
/** @typedef {RawProfile['heap']} RawHeap */

const CPU_SAMPLE_MICROSECONDS = 2000;
const HEAP_SAMPLE_BYTES = { forLeaks: 8192, otherwise: 262_144 };

/** @type {(() => void) | undefined} */
let collectGarbage;

/** The heap and the Buffers that survive a full garbage collection. */
export function readLiveBytes() {
  if (!collectGarbage) {
    // Only contexts made after the flag is set get `gc`, so the server's own globals stay as they are.
    setFlagsFromString('--expose-gc');
    collectGarbage = /** @type {() => void} */ (runInNewContext('gc'));
  }
  // Buffers that one collection finds dead are freed by the next.
  collectGarbage();
  collectGarbage();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

/** @param {{ watchesMemory: boolean }} options */
export function startProfiler({ watchesMemory }) {
  // Loaded late, since a Node may be built without it.
  const session = new (createRequire(import.meta.url)('node:inspector').Session)();
  session.connect();
  /** @type {(method: string, params?: object) => any} a session with its own thread is answered at once */
  const call = (method, params) => {
    /** @type {[Error | null, unknown] | undefined} */
    let answer;
    session.post(method, params, (/** @type {[Error | null, unknown]} */ ...given) => (answer = given));
    if (!answer || answer[0]) throw answer?.[0] ?? new Error(`${method} was not answered`);
    return answer[1];
  };
  call('Profiler.enable');
  call('Profiler.setSamplingInterval', { interval: CPU_SAMPLE_MICROSECONDS });
  call('Profiler.start');
  call('HeapProfiler.startSampling', {
    samplingInterval: watchesMemory ? HEAP_SAMPLE_BYTES.forLeaks : HEAP_SAMPLE_BYTES.otherwise,
  });
  const buffers = watchesMemory ? watchBuffers() : null;
  const eventWatch = watchEvents();
  const turns = watchTurns(eventWatch.listOwed);

  const readHeap = () => ({
    /** @type {import('node:inspector').HeapProfiler.SamplingHeapProfile} */
    profile: call('HeapProfiler.getSamplingProfile').profile,
    buffers: buffers?.read() ?? [],
  });

  return {
    takeTurns: turns.take,
    unwatched: turns.unwatched,
    readHeap,
    stop() {
      const lastTurns = turns.take();
      const stolenShare = turns.stop();
      const events = eventWatch.stop();
      buffers?.stop();
      try {
        const endMs = performance.now();
        /** @type {import('node:inspector').Profiler.Profile} */
        const cpu = call('Profiler.stop').profile;
        const liveBytes = readLiveBytes();
        const heap = readHeap();
        call('HeapProfiler.stopSampling');
        return { cpu, endMs, turns: lastTurns, stolenShare, events, heap, liveBytes, cwd: process.cwd() };
      } finally {
        session.disconnect();
      }
    },
  };
}
