/** Reads the server's processes as one: what the kernel knows of them, and what their agents know. */
import { readUsages } from './process-tree.js';
import { watchServing } from './serving.js';

/** @typedef {import('./process-tree.js').Reading} Reading */
/** @typedef {Awaited<ReturnType<ReturnType<typeof watchServing>>>} Survey */
/**
 * @typedef {Reading & { revise?: () => Reading }} Draft While it is not yet clear which processes serve the clients,
 *   `revise` gives the same moment's figures as they are known later.
 */

/** A survey takes longer with more clients, so it is made less often: 2% of the time at most. */
const REST_FACTOR = 50;
/** How long the clients take to reach every worker, after the first of them and at the most. */
const UNCLEAR_MS = { afterFirst: 1000, most: 5000 };

/**
 * Meters the processes of a family that serve the clients.
 * @param {Parameters<typeof watchServing>[0]} family
 * @param {Parameters<typeof watchServing>[1]} where
 * @param {import('./agents.js').Agents | null} [agents]
 */
export const meterFamily = (family, where, agents) => createMeter(watchServing(family, where), agents);

/**
 * Meters a server that is known to be one process.
 * @param {number} pid
 * @param {import('./agents.js').Agents} agents
 */
export function meterProcess(pid, agents) {
  const known = {
    pids: [pid],
    innermost: [pid],
    atPort: [pid],
    upstream: [],
    processes: [{ pid }],
    isNode: true,
    poolSize: 1,
  };
  return createMeter(async () => ({ ...known, addresses: null, evidence: 'connections' }), agents);
}

/**
 * @param {() => Promise<Survey>} look
 * @param {import('./agents.js').Agents | null} [agents]
 */
function createMeter(look, agents) {
  /** @type {Survey | null} */
  let survey = null;
  let restsUntil = 0;
  let clearAt = Infinity;
  let hasServed = false;
  let isGone = false;
  const addUp = watchTotals();
  const isUnclear = () => performance.now() < clearAt && !(survey && isPlain(survey));

  async function resurvey() {
    const fromMs = performance.now();
    const found = (survey = await look());
    const now = performance.now();
    restsUntil = now + (now - fromMs) * REST_FACTOR;
    const hasClients = found.evidence === 'connections';
    clearAt = Math.min(clearAt, now + (hasClients ? UNCLEAR_MS.afterFirst : UNCLEAR_MS.most));
    hasServed ||= found.pids.length > 0 && found.evidence !== 'names';
    agents?.focusOn(found);
    return found;
  }

  /** @type {Promise<unknown>} */
  let turn = Promise.resolve();
  /** @type {<T>(work: () => Promise<T>) => Promise<T>} */
  const inTurn = (work) => /** @type {Promise<any>} */ (turn = turn.then(work, work));

  async function readKernel() {
    const readAll = (/** @type {Survey} */ { processes }) => readUsages(processes.map(({ pid }) => pid));
    let found = survey;
    let usages = found && (await readAll(found));
    const hasLost = !found?.pids.length || found.pids.some((pid) => !usages?.has(pid));
    const isDue = hasLost || isUnclear() || performance.now() >= restsUntil;
    if (!found || !usages || isDue) usages = await readAll((found = await resurvey()));
    const { totals, accounts } = addUp(usages, found, isDue);
    const isRunning = found.pids.some((pid) => usages.has(pid));
    isGone = !isRunning && (hasServed || usages.size === 0);
    return isRunning ? { accounts, totals } : null;
  }

  return {
    /**
     * @param {boolean} isBoundary
     * @returns {Promise<Draft | null>} null while no process of the server can be read
     */
    async read(isBoundary) {
      if (!survey) await inTurn(resurvey);
      const inside = await agents?.read(isBoundary);
      const kernel = await inTurn(readKernel);
      if (!kernel) return null;
      const revise = () => {
        const { pids, poolSize } = /** @type {Survey} */ (survey);
        const byProcess = pids.flatMap((pid) => {
          const account = kernel.accounts.get(pid);
          return account ? { pid, cpuSeconds: account.workedMs / 1000, rssBytes: account.rssBytes } : [];
        });
        const rssBytes =
          byProcess.length > 0 ? byProcess.reduce((sum, each) => sum + each.rssBytes, 0) : null;
        return { ...inside?.(), ...kernel.totals, rssBytes, processes: poolSize, byProcess };
      };
      return isUnclear() ? { ...revise(), revise } : revise();
    },
    /** Whether the last reading found that the server has ended, though a wrapper may live on. */
    isGone: () => isGone,
    /** @returns {string | null} what to tell the user, if the figures may hold more than the server */
    findDoubt: () =>
      survey?.evidence === 'names' && survey.pids.length > 1
        ? `The system does not show which of the server's ${survey.pids.length} processes hold the clients' connections, so its CPU and memory are those of all of them. Run signalbench as the server's user.`
        : null,
    survey: () => inTurn(resurvey),
  };
}

/**
 * Whether the family is one server under its wrappers, so that no other process can turn out to serve.
 * @param {Survey} survey
 */
function isPlain({ pids, upstream, processes }) {
  const parents = new Set(processes.map(({ ppid }) => ppid));
  const leaves = processes.filter(({ pid }) => !parents.has(pid));
  return upstream.length === 0 && pids.length === 1 && leaves.every(({ pid }) => pid === pids[0]);
}

/** Keeps the running totals, which never fall when a process ends or turns out not to be the server. */
function watchTotals() {
  /** @type {Map<number, import('./process-tree.js').Usage & { owedMs: number, workedMs: number }>} */
  let last = new Map();
  let isFirst = true;
  let [cpuMs, busiestMs, starvedMs] = [0, 0, 0];

  /**
   * @param {Map<number, import('./process-tree.js').Usage>} usages
   * @param {Survey} survey
   * @param {boolean} isFresh whether the survey is of this moment
   * @returns {{ totals: Reading, accounts: typeof last }}
   */
  return (usages, { pids, upstream }, isFresh) => {
    const before = last;
    last = new Map();
    let busiest = { workedMs: -1, starvedMs: NaN };
    for (const [pid, usage] of usages) {
      const then = before.get(pid) ?? { ...usage, cpuMs: isFirst ? usage.cpuMs : 0, owedMs: 0, workedMs: 0 };
      // What a process did since it was last ruled out counts, once it is found to serve.
      const owedMs = then.owedMs + Math.max(0, usage.cpuMs - then.cpuMs);
      const isServer = pids.includes(pid);
      const isSettled = isServer || (isFresh && !upstream.includes(pid));
      const workedMs = then.workedMs + (isServer ? owedMs : 0);
      last.set(pid, { ...usage, owedMs: isSettled ? 0 : owedMs, workedMs });
      if (!isServer) continue;
      cpuMs += owedMs;
      if (workedMs > busiest.workedMs)
        busiest = { workedMs, starvedMs: Number(usage.starvedMs) - Number(then.starvedMs) };
    }
    isFirst = false;
    busiestMs = Math.max(busiestMs, busiest.workedMs);
    starvedMs += Math.max(0, busiest.starvedMs) || 0;
    const totals = {
      cpuSeconds: cpuMs / 1000,
      busiestCpuSeconds: busiestMs / 1000,
      starvedSeconds: Number.isNaN(busiest.starvedMs) ? null : starvedMs / 1000,
    };
    return { totals, accounts: last };
  };
}
