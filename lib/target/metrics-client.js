/** Reads `--metrics-url`, and reaches the agent behind it when that is a monitor's. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, messageOf } from '../base/errors.js';
import { formatSeconds } from '../base/format.js';
import { httpGet } from '../net/http-get.js';
import { AGENTS_METRIC, REQUEST_HEADER } from './metrics-server.js';
import { parseMetrics, valuesOf } from './metrics.js';

/** @typedef {import('./process-tree.js').Reading} Reading */

const RETRY_MS = 250;
/** Metrics that take this long on a server at rest cannot mark the start and the end of a trial. */
const TOO_SLOW_MS = 2000;
/** Before a trial it is asked several times, to see whether one process gives every answer. */
const TRIES = { count: 6, forMs: 500 };
const AGENT_LIMITS = { method: 'POST', timeoutMs: 60_000, maxCharacters: 256e6 };

/**
 * @param {string} address
 * @param {string | null} token
 * @param {import('../plan/endpoint.js').Endpoint} trust
 * @param {(text: string) => void} [notify]
 */
export function watchMetrics(address, token, trust, notify) {
  const url = new URL(address);
  if (url.pathname === '/') url.pathname = '/metrics';
  const shown = url.origin + url.pathname;
  /** @type {Record<string, string>} */
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const countSwitches = watchIdentity();
  let isUsable = true;
  const giveUp = (/** @type {string} */ why) => {
    isUsable = false;
    notify?.(`The metrics at ${shown} are unusable, so the server's figures are left out. ${why}`);
  };

  /** @param {number} allowedSwitches */
  async function scrape(allowedSwitches) {
    const askedAtMs = performance.now();
    const { status, body } = await httpGet(url, trust, headers);
    if (status !== 200) throw new Error(`it answered ${status}`);
    const reading = parseMetrics(body);
    if (reading.cpuSeconds == null && reading.rssBytes == null)
      throw new Error('it has no process_cpu_seconds_total');
    const [startedAt] = valuesOf(body, 'process_start_time_seconds').sort((a, b) => a - b);
    if (countSwitches(askedAtMs, reading.cpuSeconds ?? 0, startedAt) > allowedSwitches && isUsable) {
      giveUp(
        'Several processes answer there in turn, each with its own counters. Publish their sum, as the AggregatorRegistry of prom-client does, or use "signalbench monitor".',
      );
    }
    return {
      reading,
      tookMs: performance.now() - askedAtMs,
      hasAgent: valuesOf(body, AGENTS_METRIC).length > 0,
    };
  }

  /** @param {string} request */
  async function ask(request) {
    const { status, body } = await httpGet(
      url,
      trust,
      { ...headers, [REQUEST_HEADER]: request },
      AGENT_LIMITS,
    );
    if (status !== 200) throw new Error(status === 500 ? body.slice(0, 500) : `it answered ${status}`);
    return JSON.parse(body);
  }

  /** @type {import('./target.js').Instruments} */
  const monitor = {
    readLiveBytes: () =>
      ask('live-bytes').then(
        (bytes) => Number(bytes) || null,
        () => null,
      ),
    startProfile: ({ watchesMemory }) =>
      ask(watchesMemory ? 'start-memory-profile' : 'start-profile').catch((error) => {
        throw new Failure('setup', 'NO_AGENT', `The monitor at ${shown} cannot profile: ${messageOf(error)}`);
      }),
    stopProfile: () =>
      ask('stop-profile').then(
        (profile) => (profile?.entry && profile.cpu && profile.heap ? profile : null),
        () => null,
      ),
  };

  return {
    /**
     * Rejects with a Failure if there are no metrics.
     * @param {number} patienceMs how long they may take to come up
     * @returns {Promise<import('./target.js').Instruments | null>} the agent behind them, if there is one
     */
    async open(patienceMs) {
      const deadline = performance.now() + patienceMs;
      let first;
      while (!first) {
        first = await scrape(0).catch((error) => {
          if (performance.now() < deadline) return sleep(RETRY_MS);
          throw new Failure('setup', 'NO_METRICS', `Cannot read ${shown}: ${messageOf(error)}`);
        });
      }
      if (first.tookMs > TOO_SLOW_MS && !first.hasAgent) {
        const took = formatSeconds(Math.floor(first.tookMs / 1000));
        giveUp(
          `They take over ${took} to answer with no load. Publish fewer there, or use "signalbench monitor".`,
        );
      }
      const untilMs = performance.now() + TRIES.forMs - first.tookMs;
      for (let tries = 1; isUsable && tries < TRIES.count && performance.now() < untilMs; tries++)
        await scrape(0).catch(() => {});
      return first.hasAgent ? monitor : null;
    },

    /** @returns {Promise<Reading | null>} */
    async read() {
      // One switch in a trial is a restart.
      const answer = isUsable ? await scrape(1).catch(() => null) : null;
      return isUsable && answer ? answer.reading : null;
    },
  };
}

/** Counts the answers that cannot have come from the process that gave the one before. */
function watchIdentity() {
  let switches = 0;
  /** @type {{ answeredAtMs: number, cpuSeconds: number, startedAt: number | undefined } | undefined} */
  let last;
  return (
    /** @type {number} */ askedAtMs,
    /** @type {number} */ cpuSeconds,
    /** @type {number | undefined} */ startedAt,
  ) => {
    // Of two requests that overlap, either may have been answered first.
    if (last && askedAtMs < last.answeredAtMs) return switches;
    if (last && (cpuSeconds < last.cpuSeconds || Math.abs(Number(startedAt) - Number(last.startedAt)) > 1))
      switches++;
    last = { answeredAtMs: performance.now(), cpuSeconds, startedAt };
    return switches;
  };
}
