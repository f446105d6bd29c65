/** The timer `ping`: how long the server's transport takes to answer, with none of its listeners involved. */
import { declareMetrics } from '../record/metrics.js';

const EVERY_MS = 200;

/**
 * A ping would keep a connection from an idle timeout. So the newest client sends it, and only while there is traffic,
 * unless the trial is there to watch an idle server.
 * @param {import('./context.js').ShardContext} shard
 * @returns {() => void} stops it
 */
export function timePings({ spec, scenario, metrics, users, signal }) {
  const isScenarios = declareMetrics(scenario).some(({ kind, name }) => kind === 'timer' && name === 'ping');
  if (spec.shard !== 0 || isScenarios) return () => {};
  let before = 0;
  const timer = setInterval(() => {
    const activity = users.length + metrics.traffic.bytesRead + metrics.traffic.bytesWritten;
    const isDue = activity !== before || spec.actors === 0;
    const client =
      isDue && !signal.aborted && users.findLast((user) => user.isOnline && !user.isSlow)?.client;
    before = activity;
    if (!client || !client.config.dialect.answersPings) return;
    const sentAt = performance.now();
    const record = () => metrics.timeAside('ping', performance.now() - sentAt);
    client.pingWebSocket(spec.timeoutMs)?.then(record, ({ code }) => code === 'TIMEOUT' && record());
  }, EVERY_MS).unref();
  return () => clearInterval(timer);
}
