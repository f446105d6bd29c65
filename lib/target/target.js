/** The server under test, whoever starts it and wherever its figures come from. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../base/errors.js';
import { isBaseline } from '../plan/options.js';
import { startBundled } from './bundled.js';
import { startCommand } from './command.js';
import { httpGet } from '../net/http-get.js';
import { watchMetrics } from './metrics.js';
import { watchProcess } from './process-tree.js';

/** @typedef {{ plan: import('../plan/plan.js').Plan, params: import('../public.js').Params, logPath: string }} TargetContext */
/**
 * @typedef {object} Address
 * @property {string} origin
 * @property {number} [socketIo] known for the bundled server; the probe finds it for others
 * @property {import('../channels/load.js').EchoListeners | null} [echo]
 */
/**
 * @typedef {object} Target
 * @property {Promise<Address>} ready rejects with a Failure
 * @property {Promise<Failure>} died
 * @property {((isBoundary: boolean) => Promise<import('./process-tree.js').Reading | null>) | null} read
 * @property {() => Promise<number | null>} [readLiveBytes] after a full garbage collection
 * @property {(pathStem: string) => Promise<import('../record/schema.js').Entry<'profile'> | null>} [saveProfile]
 * @property {() => Promise<void>} stop
 */

export const ECHO_DIRECTORY_PATH = '/signalbench/echo';
const METRICS_START_ATTEMPTS = 20;

/**
 * @param {TargetContext} context
 * @returns {Promise<Target>}
 */
export async function openTarget(context) {
  const { settings, endpoint } = context.plan;
  if (!settings.url && !settings.serverCommand) return startBundled(context);

  const target = settings.serverCommand
    ? await startCommand(context)
    : attachTo(String(endpoint.origin), settings.pid);
  const { channel } = context.params;
  const readMetrics = settings.metricsUrl
    ? watchMetrics(settings.metricsUrl, settings.metricsToken, endpoint)
    : null;
  const ready = target.ready.then(async (address) => {
    // A fresh server's metrics may come up a moment after its port.
    for (let left = settings.serverCommand ? METRICS_START_ATTEMPTS : 0; readMetrics && left > 0; left--) {
      if (await readMetrics().catch(() => sleep(250))) break;
    }
    await readMetrics?.();
    return {
      ...address,
      echo: isBaseline(channel) ? await findEcho(address.origin, channel, endpoint) : null,
    };
  });
  return { ...target, ready, read: readMetrics ? () => readMetrics().catch(() => null) : target.read };
}

/**
 * @param {string} origin
 * @param {number | null} pid
 * @returns {Target}
 */
function attachTo(origin, pid) {
  const readProcess = pid ? watchProcess(pid) : null;
  /** @type {(failure: Failure) => void} */
  let reportDeath;
  return {
    ready: Promise.resolve({ origin }),
    died: new Promise((resolve) => (reportDeath = resolve)),
    read:
      readProcess &&
      (async () => {
        const reading = await readProcess();
        if (!reading) reportDeath(new Failure('server', 'SERVER_DIED', `The server's process ${pid} ended.`));
        return reading;
      }),
    stop: async () => {},
  };
}

/**
 * Asks `signalbench serve` for the port and certificate of a baseline channel.
 * @param {string} origin
 * @param {string} channel
 * @param {{ ca: string | null, insecure: boolean }} trust
 */
async function findEcho(origin, channel, trust) {
  const echo = await httpGet(origin + ECHO_DIRECTORY_PATH, trust)
    .then(({ body }) => JSON.parse(body))
    .catch(() => null);
  if (Number.isInteger(echo?.ports?.[channel])) return echo;
  throw new Failure('setup', 'NO_ECHO_LISTENER', `${origin} has no echo listener for ${channel}.`);
}
