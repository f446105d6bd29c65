/** Reads `--metrics-url`, and reaches the agent behind it when that is a monitor's. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, messageOf } from '../base/errors.js';
import { formatSeconds } from '../base/format.js';
import { httpGet } from '../net/http-get.js';
import { within } from './agent-link.js';
import { AGENTS_METRIC, REQUEST_HEADER } from './metrics-server.js';
import { followMetrics, valuesOf } from './metrics.js';

/** @typedef {import('./process-tree.js').Reading} Reading */

const RETRY_MS = 250;
/** Metrics that take this long on a server at rest cannot mark the start and the end of a trial. */
const TOO_SLOW_MS = 2000;
/** Before a trial it is asked several times, to see whether one process gives every answer. */
const TRIES = { count: 6, forMs: 500 };
/** A scrape has to outlast a freeze to tell of it, but the start and the end of a trial cannot wait so long. */
const SCRAPE_MS = { boundary: 5000, sample: 30_000 };
const LATE_MS = 250;
const NO_SUCH_PATH = '/signalbench-ping';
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

  const parse = followMetrics();
  /** Whether the server's own event loop gives the answers. A monitor's do not wait for it. */
  let isInLoop = false;

  /**
   * prom-client forgets a freeze that ends with a scrape waiting, so a late scrape has to tell of it. Its lateness may
   * be a slow collector's, though, and so a request that needs no work is timed beside it.
   * @param {Promise<unknown>} answer
   * @param {number} timeoutMs
   * @returns {Promise<number>} how long the event loop was seen to stand still
   */
  async function timeStall(answer, timeoutMs) {
    const askedAtMs = performance.now();
    const answered = answer.then(() => performance.now());
    if (await within(answered, LATE_MS)) return 0;
    const pingedAtMs = performance.now();
    const ping = httpGet(new URL(NO_SUCH_PATH, url), trust, {}, { method: 'HEAD', timeoutMs }).catch(
      () => {},
    );
    const endMs = await Promise.race([ping.then(() => performance.now()), answered]);
    return endMs - pingedAtMs > LATE_MS ? endMs - askedAtMs : 0;
  }

  /**
   * @param {number} allowedSwitches
   * @param {number} [timeoutMs]
   */
  async function scrape(allowedSwitches, timeoutMs = SCRAPE_MS.boundary) {
    const askedAtMs = performance.now();
    const answer = httpGet(url, trust, headers, { timeoutMs });
    const [{ status, body }, stallMs] = await Promise.all([
      answer,
      isInLoop ? timeStall(answer, timeoutMs) : 0,
    ]);
    if (status !== 200) throw new Error(`it answered ${status}`);
    const reading = parse(body);
    if (stallMs) reading.loopDelayMs = Math.max(reading.loopDelayMs ?? 0, stallMs);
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
    findHolders: () =>
      ask('holders').then(
        (holders) => (Array.isArray(holders?.found) ? holders : null),
        () => null,
      ),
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
      isInLoop = first.reading.loopDelayMs != null && !first.hasAgent;
      if (isUsable && first.reading.rssBytes == null)
        notify?.(
          `The metrics at ${shown} have neither process_resident_memory_bytes nor process_memory_rss_bytes, so the server's memory was not measured.`,
        );
      return first.hasAgent ? monitor : null;
    },

    /**
     * @param {boolean} isBoundary
     * @returns {Promise<Reading | null>}
     */
    async read(isBoundary) {
      const timeoutMs = isBoundary ? SCRAPE_MS.boundary : SCRAPE_MS.sample;
      // One switch in a trial is a restart.
      const answer = isUsable ? await scrape(1, timeoutMs).catch(() => null) : null;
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
