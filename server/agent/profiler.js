/** CPU and heap sampling, through an inspector session inside the process. No port opens. */
import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { watchBuffers } from './buffers.js';
import { emitted, enterWs, listLibraries } from './event-sources.js';
import { watchEvents } from './events.js';
import { sampleHeap } from './heap-sampler.js';
import { readInlineMaps } from './inline-maps.js';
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
    if (!globalThis.gc) setFlagsFromString('--no-expose-gc');
  }
  // Buffers that one collection finds dead are freed by the next.
  collectGarbage();
  collectGarbage();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

/**
 * @param {(method: string) => any} call
 * @returns {{ cpu: import('node:inspector').Profiler.Profile, endMs: number }} with its end on the clock of the turns
 */
function stopCpuProfile(call) {
  const [askedMs, askedNs] = [performance.now(), process.hrtime.bigint()];
  const cpu = call('Profiler.stop').profile;
  // V8 and Node read the same clock on most systems, which places each sample to the microsecond.
  const lagMs = cpu.endTime / 1000 - Number(askedNs) / 1e6;
  return { cpu, endMs: askedMs + (lagMs >= 0 && lagMs <= performance.now() - askedMs ? lagMs : 0) };
}

/** @param {{ watchesMemory: boolean }} options */
export function startProfiler({ watchesMemory }) {
  // Loaded late, since a Node may be built without it.
  const { Session } = createRequire(import.meta.url)('node:inspector');
  const session = new Session();
  session.connect();
  /** @type {(method: string, params?: object) => any} a session with its own thread is answered at once */
  const call = (method, params) => {
    /** @type {[Error | null, unknown] | undefined} */
    let answer;
    session.post(method, params, (/** @type {[Error | null, unknown]} */ ...given) => (answer = given));
    if (!answer || answer[0]) throw answer?.[0] ?? new Error(`${method} was not answered`);
    return answer[1];
  };
  const maps = watchesMemory ? readInlineMaps(session, call) : {};
  call('Profiler.enable');
  call('Profiler.setSamplingInterval', { interval: CPU_SAMPLE_MICROSECONDS });
  call('Profiler.start');
  const sampleBytes = watchesMemory ? HEAP_SAMPLE_BYTES.forLeaks : HEAP_SAMPLE_BYTES.otherwise;
  const sampler = sampleHeap(Session.prototype, call, sampleBytes);
  const buffers = watchesMemory ? watchBuffers() : null;
  const eventWatch = watchEvents();
  enterWs();
  const turns = watchTurns(eventWatch.takeTurn);

  const readHeap = () => ({ profile: sampler.read(), buffers: buffers?.read() ?? [], maps });

  return {
    takeTurns: turns.take,
    unwatched: turns.unwatched,
    readHeap,
    stop() {
      const lastTurns = turns.take();
      const stolenShare = turns.stop();
      const { events: all, origins } = eventWatch.stop();
      const events = all.filter((event) => emitted.has(event));
      buffers?.stop();
      try {
        const { cpu, endMs } = stopCpuProfile(call);
        const liveBytes = readLiveBytes();
        const heap = readHeap();
        // The server may have loaded more since.
        Object.assign(maps, readInlineMaps(session, call));
        const cwd = process.cwd();
        const libraries = listLibraries();
        return {
          cpu,
          endMs,
          turns: lastTurns,
          stolenShare,
          events,
          origins,
          heap,
          liveBytes,
          cwd,
          libraries,
        };
      } finally {
        sampler.stop();
        session.disconnect();
      }
    },
  };
}
