/** The server under test, whoever starts it and wherever its figures come from. */
import { writeFile } from 'node:fs/promises';
import { portOf } from '../base/addresses.js';
import { Failure } from '../base/errors.js';
import { isBaseline } from '../channels/traits.js';
import { startBundled } from './bundled.js';
import { startCommand } from './command.js';
import { httpGet } from '../net/http-get.js';
import { meterFamily } from './meter.js';
import { watchMetrics } from './metrics-client.js';
import { watchFamily } from './process-tree.js';
import { scrubbedJson } from './profile/scrubbed.js';

/**
 * @typedef {object} TargetContext
 * @property {import('../plan/plan.js').Plan} plan
 * @property {import('../public.js').Params} params
 * @property {string} logPath
 * @property {(text: string) => void} [notify]
 */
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
 * @property {((isBoundary: boolean) => Promise<import('./meter.js').Draft | null>) | null} read
 * @property {() => Promise<number | null>} [readLiveBytes] after a full garbage collection
 * @property {(pathStem: string) => Promise<import('../record/schema.js').Entry<'profile'> | null>} [saveProfile]
 * @property {() => Promise<import('../record/schema.js').Entry<'holders'> | null>} [findHolders]
 * @property {(onGone: () => void, onUp: () => void) => Promise<void>} [restart] it is up when the new server takes connections
 * @property {() => Promise<void>} stop
 */
/**
 * @typedef {Pick<import('./agents.js').Agents, 'readLiveBytes' | 'startProfile' | 'stopProfile' | 'findHolders'>
 *   & Partial<Pick<import('./agents.js').Agents, 'confirm'>>} Instruments the agent, here or behind a monitor
 * @typedef {Pick<Target, 'ready' | 'died' | 'read' | 'stop'> & { instruments?: Instruments | null }} Server
 */

export const ECHO_DIRECTORY_PATH = '/signalbench/echo';
const METRICS_START_MS = 5000;
const NO_MONITOR =
  '--profile needs the agent inside the server, and --metrics-url has none behind it. Start the server with "signalbench monitor -- COMMAND".';

/**
 * @param {TargetContext} context
 * @returns {Promise<Target>}
 */
export async function openTarget(context) {
  const { plan, params, notify } = context;
  const { settings, endpoint } = plan;
  const isBundled = plan.target.kind === 'bundled';
  const server = isBundled
    ? await startBundled(context)
    : plan.target.kind === 'command'
      ? await startCommand(context)
      : attachTo(String(endpoint.origin), settings.pid, notify);
  const metrics = settings.metricsUrl
    ? watchMetrics(settings.metricsUrl, settings.metricsToken, endpoint, notify)
    : null;
  let instruments = server.instruments ?? null;

  const ready = server.ready.then(async (address) => {
    // A fresh server's metrics may come up a moment after its port.
    instruments = (await metrics?.open(plan.target.isFresh ? METRICS_START_MS : 0)) ?? instruments;
    if (settings.profile) {
      if (!instruments) throw new Failure('setup', 'NO_AGENT', NO_MONITOR);
      await instruments.confirm?.('--profile');
      await instruments.startProfile({ watchesMemory: plan.scenario.watchesMemory });
    }
    if (isBundled || !isBaseline(params.channel)) return address;
    return { ...address, echo: await findEcho(address.origin, params.channel, endpoint) };
  });

  return {
    ready,
    died: server.died,
    read: metrics?.read ?? server.read,
    readLiveBytes: async () => (await instruments?.readLiveBytes()) ?? null,
    findHolders: async () => (await instruments?.findHolders()) ?? null,
    async saveProfile(pathStem) {
      const profile = await instruments?.stopProfile();
      if (!profile) {
        notify?.(
          'The server did not hand over a profile, as it had ended or stood still, so there is no diagnosis.',
        );
        return null;
      }
      await writeFile(`${pathStem}.cpuprofile`, scrubbedJson(profile.cpu, plan.scrub));
      await writeFile(`${pathStem}.heapprofile`, scrubbedJson(profile.heap, plan.scrub));
      return /** @type {import('../record/schema.js').Entry<'profile'>} */ (profile.entry);
    },
    stop: server.stop,
  };
}

/**
 * @param {string} origin
 * @param {number | null} pid
 * @param {TargetContext['notify']} notify
 * @returns {Server}
 */
function attachTo(origin, pid, notify) {
  const meter = pid ? meterFamily(watchFamily(pid), { port: portOf(new URL(origin)) }) : null;
  /** @type {(failure: Failure) => void} */
  let reportDeath;
  return {
    ready: Promise.resolve({ origin }),
    died: new Promise((resolve) => (reportDeath = resolve)),
    read:
      meter &&
      (async (isBoundary) => {
        const reading = await meter.read(isBoundary);
        if (meter.isGone())
          reportDeath(new Failure('server', 'SERVER_DIED', `The server's process ${pid} ended.`));
        return reading;
      }),
    async stop() {
      const doubt = meter?.findDoubt();
      if (doubt) notify?.(doubt);
    },
  };
}

/**
 * Asks `signalbench serve` for the port and certificate of a baseline channel.
 * @param {string} origin
 * @param {string} channel
 * @param {import('../plan/endpoint.js').Endpoint} trust
 */
async function findEcho(origin, channel, trust) {
  const echo = await httpGet(origin + ECHO_DIRECTORY_PATH, trust)
    .then(({ body }) => JSON.parse(body))
    .catch(() => null);
  if (Number.isInteger(echo?.ports?.[channel])) return echo;
  throw new Failure('setup', 'NO_ECHO_LISTENER', `${origin} has no echo listener for ${channel}.`);
}
