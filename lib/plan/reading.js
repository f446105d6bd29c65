/** Whether a run's clients read promptly or in batches. It follows from the plan alone, so it is the same each time. */

/** No message waits longer than this to be read. */
export const BATCH_MS = 100;
/** In deliveries a second. With fewer in all the tester is idle, and with fewer for each client no batch gathers. */
const HEAVY = { inAll: 5000, each: 30 };
/** Every client gets a turn at being timed within this long. */
const SHORTEST_MS = 2500;
/** About this many deliveries a second are timed, and at least one in twenty. */
const TIMED_PER_SECOND = 500;
const MOST_GROUPS = 20;

/** @typedef {import('../public.js').Params} Params */

/** @param {Params} params */
function deliveriesPerSecond({ connections, roomSize, messageRate, senders }) {
  const each = (Math.min(roomSize ?? Infinity, connections) - 1) * (senders ?? 1) * (messageRate ?? 0);
  return { each, inAll: each * connections };
}

/** @param {Params} params */
const allowsBatches = (params) =>
  params.client === 'fast' &&
  params.transport !== 'polling' &&
  Number(params.durationMs) >= SHORTEST_MS &&
  !(params.latencyMs || params.jitterMs || params.loss || params.bandwidthBytesPerSecond || params.channel);

/**
 * @param {Params[]} variants
 * @param {number} ceiling the most clients that a search may come to, or 0
 * @returns {'prompt' | 'batched'}
 */
export function chooseReading(variants, ceiling) {
  const isHeavy = (/** @type {Params} */ params) => {
    const { each, inAll } = deliveriesPerSecond({ ...params, connections: ceiling || params.connections });
    return each >= HEAVY.each && inAll >= HEAVY.inAll;
  };
  return variants.every(allowsBatches) && variants.some(isHeavy) ? 'batched' : 'prompt';
}

/**
 * @param {string | undefined} reading the run's
 * @param {Params} params
 * @returns {number} the groups that take turns to be timed. With one, every client reads promptly
 */
export function groupsOf(reading, params) {
  if (reading !== 'batched' || params.stages) return 1;
  const groups = Math.floor(deliveriesPerSecond(params).inAll / TIMED_PER_SECOND);
  return Math.max(1, Math.min(groups, MOST_GROUPS, params.connections));
}

/** @param {Pick<import('./thresholds.js').Threshold, 'path' | 'timer' | 'statistic'>} threshold no sample can decide it */
export const needsEveryDelivery = ({ path, timer, statistic }) =>
  path?.join('.') === 'messages.late' ||
  (timer === 'delivery' && /^(min|max|count|p99\.\d+|p100)$/.test(String(statistic)));
