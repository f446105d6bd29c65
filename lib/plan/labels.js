/** Names a variant by what sets it apart from the others. */
import { formatBytes, formatMs, formatNumber, formatShare } from '../base/format.js';

/** @typedef {import('../public.js').Params} Params */

/** @type {Record<keyof Params, (value: any) => string>} in the order that decides what a sweep compares */
const LABELS = {
  tweak: String,
  channel: String,
  server: String,
  transport: String,
  ack: (value) => `ack=${value}`,
  client: (value) => `client=${value}`,
  scenario: String,
  roomSize: (value) => `room-size=${value}`,
  concurrency: (value) => `c=${value}`,
  latencyMs: (value) => `latency=${formatMs(value)}`,
  jitterMs: (value) => `jitter=${formatMs(value)}`,
  loss: (value) => `loss=${formatShare(value)}`,
  bandwidthBytesPerSecond: (value) => `bandwidth=${formatNumber((8 * value) / 1e6)} Mbit`,
  rate: (value) => `rate=${value}`,
  messageRate: (value) => `message-rate=${value}`,
  payloadBytes: (value) =>
    `payload=${[value]
      .flat()
      .map((size) => `${size} B`)
      .join('..')}`,
  chunkBytes: (value) => `chunk-size=${value} B`,
  streams: (value) => `streams=${value}`,
  direction: String,
  transferBytes: (value) => `bytes=${formatBytes(value)}`,
  stayMs: (value) => `stay=${formatMs(value)}`,
  durationMs: (value) => `duration=${formatMs(value)}`,
  mesh: (value) => (value ? 'mesh' : 'pairs'),
  connections: (value) => `n=${value}`,
};
export const PARAM_KEYS = /** @type {(keyof Params)[]} */ (Object.keys(LABELS));

/**
 * The params that differ. A baseline channel has no server or tweak, which does not make those swept.
 * @param {Params[]} all
 */
export function differingKeys(all) {
  const valuesOf = (/** @type {keyof Params} */ key) =>
    all
      .filter((params) => !(params.channel && params[key] === null && ['server', 'tweak'].includes(key)))
      .map((params) => String(params[key]));
  return PARAM_KEYS.filter((key) => new Set(valuesOf(key)).size > 1);
}

/**
 * @param {Params} params
 * @param {(keyof Params)[]} keys
 */
export function labelOf(params, keys) {
  const parts = keys.filter((key) => params[key] !== null).map((key) => LABELS[key](params[key]));
  return parts.join(' ') || (params.channel ?? params.tweak ?? 'your server');
}
