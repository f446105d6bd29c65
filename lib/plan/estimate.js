/** How long a plan will take, as far as that follows from the plan and not from the server. */
import { formatCount, formatNumber } from '../base/format.js';

const LONG_MS = 10 * 60_000;
/** Starting the processes, and ending them. */
const TRIAL_OVERHEAD_MS = 1000;
/** TCP, the WebSocket upgrade, the Socket.IO handshake and the login. */
const TRIPS_PER_JOIN = 4;
/** A search that finds a limit needs about this many counts to come within 5% of it. */
const SEARCH_COUNTS = 6;
const FORECAST_TRIALS = 12;

/**
 * @param {import('./plan.js').Plan} plan
 * @returns {string | null} a sentence for a plan that takes more than ten minutes
 */
export function announceLength({ command, variants, settings }) {
  const counts = (/** @type {number} */ first) =>
    command === 'run'
      ? 1
      : Math.min(SEARCH_COUNTS, 1 + Math.max(0, Math.ceil(Math.log2(settings.maxConnections / first))));
  const restMs = settings.url && settings.serverCommands.length === 0 ? settings.settleMs : 0;
  let [trials, totalMs] = [0, -restMs];
  for (const params of variants) {
    const own = command === 'forecast' ? FORECAST_TRIALS : settings.repeat * counts(params.connections);
    const connections = command === 'forecast' ? settings.maxConnections / 2 : params.connections;
    trials += own;
    if (command !== 'run') totalMs += settings.holdMs;
    totalMs += own * (TRIAL_OVERHEAD_MS + trialMs({ ...params, connections }, settings.arrival) + restMs);
  }
  if (totalMs <= LONG_MS) return null;
  const minutes = Math.round(totalMs / 60_000);
  const length = minutes < 120 ? `${minutes} minutes` : `${formatNumber(Math.round(minutes / 6) / 10)} hours`;
  return command === 'run'
    ? `This will take at least ${length}, for ${formatCount(trials, 'trial')}.`
    : `This will take about ${length}, if the search needs ${formatCount(trials, 'trial')}.`;
}

/**
 * @param {import('../public.js').Params} params
 * @param {string} arrival
 */
function trialMs(params, arrival) {
  const { connections, concurrency, rate, latencyMs, durationMs, transferBytes, bandwidthBytesPerSecond } =
    params;
  const joinsMs = params.stages
    ? 0
    : rate
      ? ((arrival === 'ramp' ? 2000 : 1000) * connections) / rate
      : Math.ceil(connections / (concurrency ?? connections)) * TRIPS_PER_JOIN * 2 * (latencyMs ?? 0);
  return joinsMs + (durationMs ?? 0) + (1000 * (transferBytes ?? 0)) / (bandwidthBytesPerSecond ?? Infinity);
}
