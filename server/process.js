/** The bundled server as a child of the tester: it starts when told, reports its books and answers requests. */
import { answerRequests } from '../lib/base/child.js';
import { startServer } from './start.js';

const STATS_INTERVAL_MS = 200;
/** Adding up the books takes longer with more clients, so they are read less often: 1% of the time at most. */
const STATS_REST_FACTOR = 100;

/** @type {Awaited<ReturnType<typeof startServer>>} */
let server;
/** @type {Awaited<ReturnType<typeof import('./profiler.js').startProfiler>>} */
let stopProfiler;

const send = answerRequests({
  async start(config) {
    server = await startServer(config);
    if (config.profile) stopProfiler = await (await import('./profiler.js')).startProfiler();
    reportStats();
    return { port: server.port, echo: server.echo };
  },
  stats: () => server.readStats(),
  liveBytes() {
    // Buffers that one collection finds dead are freed by the next.
    globalThis.gc?.();
    globalThis.gc?.();
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  },
  profile: (pathStem) => stopProfiler(pathStem),
});

function reportStats() {
  const before = performance.now();
  const stats = server.readStats();
  setTimeout(reportStats, Math.max(STATS_INTERVAL_MS, (performance.now() - before) * STATS_REST_FACTOR));
  send({ stats });
}
