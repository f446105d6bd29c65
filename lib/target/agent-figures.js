/** Adds up what the agents say, for the processes and threads that serve the clients. */

/** @typedef {import('./process-tree.js').Reading} Reading */
/** @typedef {import('./serving.js').Serving} Serving */
/** @typedef {import('../../server/agent/traffic.js').TrafficByAddress} TrafficByAddress */
/** @typedef {Reading & { traffic?: TrafficByAddress, hasSocketIoClients?: boolean, engineBytes?: number }} AgentReading */
/** @typedef {{ pid?: number, reading: AgentReading }} Agent */

/** @type {(values: (number | null | undefined)[]) => number | null} */
function sum(values) {
  const known = values.flatMap((value) => value ?? []);
  return known.length > 0 ? known.reduce((total, value) => total + value) : null;
}

/**
 * @template {Agent} T
 * @param {T[]} agents
 * @param {Serving | null} serving null while nothing is known
 * @returns {T[]}
 */
export function chooseServing(agents, serving) {
  if (!serving) return agents;
  const { innermost, addresses } = serving;
  const own = agents.filter(({ pid }) => innermost.includes(Number(pid)));
  const hasClients = (/** @type {Agent} */ { reading }) => addresses?.some((at) => reading.traffic?.[at]);
  // The clients are then outside Node's own sockets, or in a thread that has no agent.
  if (addresses && !own.some(hasClients))
    return own.filter(({ reading }) => !reading.traffic || reading.traffic.own || reading.hasSocketIoClients);
  // Of a process's threads, those count that have the clients, if any of them can tell.
  return own.filter(
    (agent) => hasClients(agent) || !own.some((other) => other.pid === agent.pid && hasClients(other)),
  );
}

/**
 * @param {TrafficByAddress[]} counts
 * @param {string[] | null} addresses null for all of them
 * @returns {Reading} nulls if no connection there has passed through Node's own sockets
 */
export function sumTraffic(counts, addresses) {
  const wanted = counts
    .flatMap((count) => Object.entries(count))
    .filter(([address]) => !addresses || address === 'own' || addresses.includes(address));
  return {
    bytesRead: sum(wanted.map(([, { bytesRead }]) => bytesRead)),
    bytesWritten: sum(wanted.map(([, { bytesWritten }]) => bytesWritten)),
    queuedBytes: sum(wanted.map(([, { queuedBytes }]) => queuedBytes)),
  };
}

/**
 * @param {(Agent & { isOpen: boolean, isStale: boolean, loopDelayMs: number })[]} agents at one moment
 * @param {Serving | null} serving
 * @returns {Reading} empty if no agent is in the server
 */
export function sumAgents(agents, serving) {
  const own = chooseServing(
    agents.filter(({ isOpen }) => isOpen),
    serving,
  );
  if (own.length === 0) return {};
  const loopDelayMs = Math.max(...own.map((agent) => agent.loopDelayMs));
  // Old totals would read as a pause, and then as a burst.
  if (own.some(({ isStale }) => isStale)) return { loopDelayMs };
  const addresses = serving?.addresses ?? null;
  // The totals of a worker that has ended still count.
  const ended = agents.filter(
    ({ isOpen, reading }) => !isOpen && (!addresses || addresses.some((at) => reading.traffic?.[at])),
  );
  // A primary reads the start of a connection before it hands it on, so bytes go by their port alone.
  const carriers = addresses ? agents : [...own, ...ended];
  const trafficOf = (/** @type {Agent[]} */ some) =>
    sumTraffic(
      some.map(({ reading }) => reading.traffic ?? {}),
      addresses,
    );
  // What a worker had queued went with it.
  const { queuedBytes = null } = trafficOf(own);
  return {
    loopDelayMs,
    heapBytes: sum(own.map(({ reading }) => reading.heapBytes)),
    heapLimitBytes: sum(own.map(({ reading }) => reading.heapLimitBytes)),
    pendingAcks: sum(own.map(({ reading }) => reading.pendingAcks)),
    gcSeconds: sum([...own, ...ended].map(({ reading }) => reading.gcSeconds)),
    ...trafficOf(carriers),
    queuedBytes:
      queuedBytes === null ? null : sum([queuedBytes, ...own.map(({ reading }) => reading.engineBytes)]),
  };
}
