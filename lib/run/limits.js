/** What this machine can carry, and how many generator processes that calls for. */
import { availableParallelism } from 'node:os';
import { hostOf } from '../base/addresses.js';
import { traitsOf } from '../channels/traits.js';
import { isImpaired } from '../net/impaired/link.js';

/** @typedef {import('../public.js').Params} Params */
/** @typedef {import('../plan/plan.js').Plan} Plan */

/** Node's own descriptors, and a margin. */
const RESERVED_DESCRIPTORS = 48;
const CLIENTS_WORTH_A_PROCESS = { joining: 1000, acting: 100 };
const MAX_AUTOMATIC_WORKERS = 64;
/**
 * Linux has 28,232 local ports, but takes milliseconds to find a free one once half are in use, or a quarter on a
 * chosen source address. That time would read as the server's. The margins are for the ports of the trial before.
 */
const MOST_CONNECTIONS = { onDefaultAddress: 10_000, onChosenAddress: 3000 };
const ADDRESSES_PER_SUBNET = 250;

/** @type {number | undefined} */
let knownLimit;

/** How many files a process started from here may open. */
export function descriptorLimit() {
  if (knownLimit === undefined) {
    // Without this, the report looks up a name for every open socket.
    Object.assign(process.report, { excludeNetwork: true });
    knownLimit =
      Number(/** @type {any} */ (process.report.getReport()).userLimits?.open_files.soft) || Infinity;
  }
  return knownLimit;
}

/** @param {Params} params */
function socketsPerClient({ transport, channel }) {
  const perConnection = transport === 'websocket' ? 1 : 2;
  const { clients = 1, ownSockets = 0 } = traitsOf(channel);
  return clients * perConnection + ownSockets;
}

/**
 * The most clients that one process here, such as the bundled server, has descriptors for.
 * @param {Params} params
 */
export function clientsPerProcess(params) {
  return Math.max(1, Math.floor((descriptorLimit() - RESERVED_DESCRIPTORS) / socketsPerClient(params)));
}

/** @param {Params} params */
export function ulimitRemedy(params) {
  const wanted =
    2 ** Math.ceil(Math.log2(2 * params.connections * socketsPerClient(params) + RESERVED_DESCRIPTORS));
  return `run "ulimit -n ${wanted}" first`;
}

/** @param {Plan} plan */
function targetHost({ endpoint, settings }) {
  return endpoint.origin ? hostOf(new URL(endpoint.origin)) : settings.host;
}

/**
 * @param {Plan} plan
 * @param {Params} params
 * @returns {{ workers: number, notice?: string }}
 */
export function chooseWorkers(plan, params) {
  if (plan.settings.workers) return { workers: plan.settings.workers };
  const cores = Math.max(1, availableParallelism() - Number(plan.target.isLocal));
  const useful = Math.ceil(
    params.connections / CLIENTS_WORTH_A_PROCESS[plan.scenario.acts ? 'acting' : 'joining'],
  );
  const forSpeed = Math.min(cores, useful);
  // The link holds both ends of each connection.
  const needed = Math.ceil((params.connections * (isImpaired(params) ? 2 : 1)) / clientsPerProcess(params));
  if (needed <= forSpeed) return { workers: forSpeed };
  const workers = Math.min(needed, MAX_AUTOMATIC_WORKERS);
  const cause = `The tester's limit of ${descriptorLimit()} open files calls for ${workers} generator processes`;
  return { workers, notice: `${cause}; to use fewer, ${ulimitRemedy(params)}.` };
}

/**
 * The user's source addresses or, for a crowd on Linux's loopback, as many as it takes.
 * @param {Plan} plan
 * @param {Params} params
 */
export function chooseLocalAddresses(plan, params) {
  const connections = params.connections * socketsPerClient(params);
  const canChoose = process.platform === 'linux' && /^127\./.test(targetHost(plan));
  const isCrowd = connections > MOST_CONNECTIONS.onDefaultAddress;
  const given = plan.settings.localAddresses;
  return given.length === 0 && isCrowd && canChoose ? loopbackAddressesFor(connections) : given;
}

/** @param {number} connections */
export function loopbackAddressesFor(connections) {
  return Array.from(
    { length: Math.ceil(connections / MOST_CONNECTIONS.onChosenAddress) },
    (_, at) => `127.0.${Math.floor(at / ADDRESSES_PER_SUBNET)}.${(at % ADDRESSES_PER_SUBNET) + 1}`,
  );
}
