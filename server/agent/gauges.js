/** The figures that cost next to nothing, and so are always taken. */
import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapStatistics } from 'node:v8';
import { watchEventLoop } from '../../lib/base/loop-watch.js';
import { onSocketIo } from './libraries.js';
import { queuedInEngine } from './queued.js';
import { watchTraffic } from './traffic.js';

/** Adding up takes longer with more clients, so it is done less often: 0.5% of the time at most. */
const REST_FACTOR = 200;

/**
 * Call it before the server's libraries load. Its timers wait for `start`.
 * @param {() => void} [onHanded] another process has handed this one a connection
 */
export function watchGauges(onHanded) {
  const readTraffic = watchTraffic(onHanded);

  /** @type {Set<any> | null} */
  let namespaces = null;
  onSocketIo((prototype) => {
    const seen = (namespaces ??= new Set());
    const name = prototype._onconnect ? '_onconnect' : 'onconnect';
    const original = prototype[name];
    prototype[name] = function (/** @type {unknown[]} */ ...args) {
      seen.add(this.nsp);
      return original.apply(this, args);
    };
  });

  const addUp = () => {
    const sockets = namespaces && listSockets(namespaces);
    return {
      traffic: readTraffic(),
      // Socket.IO 3 and 4 keep acks in a map, and earlier ones in a plain object.
      pendingAcks:
        sockets && sockets.reduce((sum, { acks }) => sum + (acks.size ?? Object.keys(acks).length), 0),
      engineBytes: queuedInEngine(sockets ?? []),
    };
  };
  let totals = addUp();
  let restsUntil = 0;
  let gcMs = 0;
  let carriedDelayMs = 0;
  /** @type {{ fromMs: number, toMs: number }} */
  let ownWork = { fromMs: 0, toMs: 0 };
  let readLoop = () => ({ loopDelayMs: 0 });

  return {
    start() {
      readLoop = watchEventLoop();
      new PerformanceObserver((list) => {
        for (const { startTime, duration } of list.getEntries())
          if (startTime < ownWork.fromMs || startTime > ownWork.toMs) gcMs += duration;
      }).observe({ entryTypes: ['gc'] });
    },

    /** @param {boolean} isExact whether the totals must be those of this moment */
    read(isExact) {
      const now = performance.now();
      if (isExact || now >= restsUntil) {
        totals = addUp();
        restsUntil = now + (performance.now() - now) * REST_FACTOR;
      }
      const hasSocketIoClients = Boolean(namespaces?.size);
      const loopDelayMs = Math.max(carriedDelayMs, readLoop().loopDelayMs);
      carriedDelayMs = 0;
      const heap = getHeapStatistics();
      return {
        ...totals,
        hasSocketIoClients,
        loopDelayMs,
        heapBytes: heap.used_heap_size,
        heapLimitBytes: heap.heap_size_limit,
        gcSeconds: gcMs / 1000,
      };
    },

    /**
     * Does long work of the agent's own without it counting as the server's loop delay or garbage collection.
     * @template T
     * @param {() => T} work
     */
    unwatched(work) {
      carriedDelayMs = Math.max(carriedDelayMs, readLoop().loopDelayMs);
      const fromMs = performance.now();
      try {
        return work();
      } finally {
        ownWork = { fromMs, toMs: performance.now() };
        readLoop();
      }
    },
  };
}

/**
 * @param {Set<any>} namespaces
 * @returns {any[]}
 */
function listSockets(namespaces) {
  return [...namespaces].flatMap((namespace) => {
    const { sockets } = namespace;
    const members = sockets instanceof Map ? [...sockets.values()] : Object.values(sockets);
    // A server may make a namespace for each room, and expect it to be freed.
    if (members.length === 0) namespaces.delete(namespace);
    return members;
  });
}
