/** A server's CPU and memory in the Prometheus text format, under the names that prom-client uses. */
import { createHash, timingSafeEqual } from 'node:crypto';
import { Failure, messageOf } from '../base/errors.js';
import { httpGet } from '../net/http-get.js';

/** @typedef {import('./process-tree.js').Reading} Reading */

/** @type {{ field: keyof Reading, name: string, scale?: number }[]} */
const METRICS = [
  { field: 'cpuSeconds', name: 'process_cpu_seconds_total' },
  { field: 'rssBytes', name: 'process_resident_memory_bytes' },
  { field: 'heapBytes', name: 'nodejs_heap_size_used_bytes' },
  { field: 'loopDelayMs', name: 'nodejs_eventloop_lag_seconds', scale: 1000 },
  { field: 'bytesRead', name: 'signalbench_read_bytes_total' },
  { field: 'bytesWritten', name: 'signalbench_written_bytes_total' },
  { field: 'pendingAcks', name: 'signalbench_pending_acks' },
];

/**
 * A name may carry a prefix, and series with different labels, such as a cluster's workers, are added up.
 * @param {string} text
 * @returns {Reading}
 */
export function parseMetrics(text) {
  /** @type {Reading} */
  const reading = {};
  for (const line of text.split('\n')) {
    const [, name, number] = /^([\w:]+)(?:\{.*\})?[ \t]+(\S+)/.exec(line) ?? [];
    const metric = name && METRICS.find((known) => name.endsWith(known.name));
    const value = Number(number);
    if (!metric || !(value >= 0 && value < 1e15)) continue;
    reading[metric.field] = (reading[metric.field] ?? 0) + value * (metric.scale ?? 1);
  }
  return reading;
}

/** @param {Reading} reading */
export function formatMetrics(reading) {
  return METRICS.map(({ field, name, scale = 1 }) => {
    const value = reading[field];
    const type = name.endsWith('_total') ? 'counter' : 'gauge';
    return value == null ? '' : `# TYPE ${name} ${type}\n${name} ${value / scale}\n`;
  }).join('');
}

/**
 * @param {string} address
 * @param {string | null} token
 * @param {{ ca: string | null, insecure: boolean }} trust
 * @returns {() => Promise<Reading>} rejects with a Failure
 */
export function watchMetrics(address, token, trust) {
  const url = new URL(address);
  if (url.pathname === '/') url.pathname = '/metrics';
  return async () => {
    try {
      const { status, body } = await httpGet(url, trust, token ? { authorization: `Bearer ${token}` } : {});
      if (status !== 200) throw new Error(`it answered ${status}`);
      const reading = parseMetrics(body);
      if (reading.cpuSeconds == null && reading.rssBytes == null)
        throw new Error(`it has no ${METRICS[0].name}`);
      return reading;
    } catch (error) {
      throw new Failure(
        'setup',
        'NO_METRICS',
        `Cannot read ${url.origin}${url.pathname}: ${messageOf(error)}`,
      );
    }
  };
}

/**
 * @param {() => Promise<Reading | null>} read
 * @param {string | null} token
 * @returns {import('node:http').RequestListener}
 */
export function publishMetrics(read, token) {
  const digest = (/** @type {string} */ text) => createHash('sha256').update(text).digest();
  return async (request, response) => {
    if (token && !timingSafeEqual(digest(request.headers.authorization ?? ''), digest(`Bearer ${token}`))) {
      return void response
        .writeHead(401, { 'www-authenticate': 'Bearer' })
        .end('A bearer token is needed.\n');
    }
    const reading = await read();
    if (!reading) return void response.writeHead(503).end('The process has ended.\n');
    response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4' }).end(formatMetrics(reading));
  };
}
