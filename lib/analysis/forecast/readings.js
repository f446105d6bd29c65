/** What a forecast takes from one trial. Joining, steady traffic and memory are kept apart. */
import { median } from 'simple-statistics';
import { FORECAST_COUNTS } from '../../plan/forecast.js';
import { isGeneratorLimited, wantsCore } from '../judge/limits.js';
import { lastTenthOf } from '../judge/repeats.js';
import { measureEvents } from '../measure/events.js';
import { byShard } from '../measure/resources.js';
import { measurePeriod } from '../measure/utilisation.js';
import { FORECAST } from '../rules.js';
import { sum } from './fit.js';

/** @typedef {import('../judge/trial.js').JudgedTrial} JudgedTrial */
/** @typedef {NonNullable<NonNullable<JudgedTrial['stored']['profile']>['sites']>[number]} Site */
/** @typedef {ReturnType<typeof readTrial>} Reading */
/** @typedef {Reading['joining']} Costs */

/**
 * @typedef {object} Readings each list rises
 * @property {Reading[]} plain at the pace that was asked for
 * @property {Reading[]} paced the highest count again, on a warm server and ever faster
 * @property {Reading[]} growth the same counts as `plain`, on a warm and busy server, and profiled where it can be
 * @property {JudgedTrial} [heldUp] a faster trial that fell behind with CPU to spare
 * @property {Reading} [today] the highest count, profiled at the pace that was asked for
 */

/** @type {(tried: JudgedTrial[], steps: import('../search/steps.js').Step[]) => Readings} */
export function gather(tried, steps) {
  const own = steps.filter(({ trial }) => !trial.stored.role);
  const broke = Math.min(...own.flatMap(({ outcome, clients }) => (outcome === 'passed' ? [] : clients)));
  const plain = own
    .filter(({ clients }) => clients < broke)
    .sort((a, b) => a.clients - b.clients)
    .slice(-FORECAST_COUNTS)
    .map(({ trial }) => readTrial(trial));
  const carried = (/** @type {string} */ role) =>
    tried.filter((trial) => trial.stored.role === role && isCarried(trial)).map(readTrial);
  const all = carried('growth');
  const growth = plain.flatMap(({ clients }) => all.findLast((each) => each.clients === clients) ?? []);
  const isWhole = growth.length === plain.length;
  return {
    plain,
    paced: carried('pace').sort((a, b) => a.pace - b.pace),
    growth: isWhole ? growth : plain,
    heldUp: tried.findLast((trial) => trial.stored.role === 'pace' && isHeldUp(trial)),
    today: isWhole ? carried('profile')[0] : undefined,
  };
}

/** @param {JudgedTrial} trial */
export function readTrial(trial) {
  const { stored, figures, header, periods } = trial;
  const { phases, params, samples } = stored;
  const actMs = phases.act ?? Number(phases.end);
  const seconds = (params.durationMs ?? periods.act.toMs - actMs) / 1000;
  // The first part of the action is left to the compiler.
  const steadyMs = actMs + FORECAST.warmShare * 1000 * seconds;
  const steady = measurePeriod(stored, 'acting', [steadyMs, actMs + 1000 * seconds], 0);

  const joined = countsUntil(stored, phases.act ?? Infinity);
  const all = countsUntil(stored, Infinity);
  const perSecond = (/** @type {(counts: typeof all) => number} */ read) =>
    (read(all) - read(joined)) / seconds;
  const [first, last] = [samples[0], samples.find(({ atMs }) => atMs >= actMs) ?? samples.at(-1)];
  const afterCollection = stored.live.length > 0 && !header.scenario.watchesMemory && !stored.role;
  const lastJoins = stored.connections
    .slice(-lastTenthOf(trial))
    .flatMap(({ roundtripMs }) => roundtripMs ?? []);
  return {
    trial,
    clients: params.connections,
    /** How many times as fast as was asked the clients sent. */
    pace: Number(params.messageRate) / Number(header.variants[0].messageRate) || 1,
    /** In all, until everyone was in and had heard of the others. */
    joining: {
      ...joined,
      cpuSeconds:
        figures.server.cpuSeconds === null ? null : Number(last?.cpuSeconds) - Number(first.cpuSeconds),
      functions: functionsIn(trial, [0, phases.act ?? Infinity], false),
    },
    /** For each second, so its CPU time is in cores. */
    steady: header.conditions.acts
      ? {
          sends: trial.sends / seconds,
          messages: perSecond(({ messages }) => messages),
          bytes: perSecond(({ bytes }) => bytes),
          events: new Map(
            [...all.events.keys()].map((name) => [name, perSecond(({ events }) => events.get(name) ?? 0)]),
          ),
          cpuSeconds: steady.serverCores,
          functions: functionsIn(trial, [steady.fromMs, steady.toMs], true),
        }
      : null,
    steadySeconds: (steady.toMs - steady.fromMs) / 1000,
    /** Of the busiest process, which is the one that gives out. */
    busiestCores: steady.busiestCores,
    lastJoinsMs: lastJoins.length > 0 ? median(lastJoins) : 0,
    rssBytes: figures.server.peakRssBytes,
    /** What outlived a garbage collection, with Buffers and without. */
    liveBytes: afterCollection ? Number(stored.live.at(-1)?.bytes) : null,
    heapBytes: (afterCollection && samples.at(-1)?.heapBytes) || null,
    heapLimitBytes: samples.at(-1)?.heapLimitBytes ?? null,
  };
}

/**
 * @param {JudgedTrial['stored']} stored
 * @param {number} untilMs
 */
function countsUntil(stored, untilMs) {
  const events = measureEvents(stored, untilMs) ?? [];
  const ticks = byShard(stored.ticks).map((own) => own.findLast(({ atMs }) => atMs <= untilMs));
  return {
    sends: 0,
    messages: sum(events.map(({ messages }) => messages)),
    bytes: sum(ticks.map((tick) => tick?.bytesRead ?? 0)),
    /** The bytes under each event's name. */
    events: new Map(events.map(({ name, bytes }) => [name, bytes])),
  };
}

/**
 * A profile ends with its trial, which places its slices in time. One that reaches past the period is left out, since
 * a moment of traffic would outweigh all the joins.
 * @param {JudgedTrial} trial
 * @param {[fromMs: number, toMs: number]} bounds
 * @param {boolean} isRate
 * @returns {Map<string, { site: Site, seconds: number }> | null} the time for which each held the event loop
 */
function functionsIn({ stored, periods }, [fromMs, toMs], isRate) {
  const { profile, phases } = stored;
  const { sites, slices } = profile ?? {};
  if (!sites || !slices) return null;
  let endMs = Number(phases.end) - sum(slices.map(({ lengthMs }) => lengthMs));
  const within = slices.filter(({ lengthMs }) => (endMs += lengthMs) > fromMs && endMs <= toMs);
  // The profile is that of the busiest process, and the others run the same code.
  const { serverCores, busiestCores } = periods[isRate ? 'act' : 'join'];
  const processes = Number(serverCores) / Number(busiestCores) || 1;
  const divisor = (isRate ? sum(within.map(({ lengthMs }) => lengthMs)) : 1000) / processes;
  const functions = new Map();
  for (const [index, ...times] of within.flatMap(({ charges }) => charges)) {
    const site = sites[index];
    if (!site) continue;
    // A handler with no name of its own is named after its event only where the profile saw enough of it.
    const key = site.owner === 'own' ? `${site.file}:${site.line}` : `${site.file} ${site.name}`;
    const { seconds = 0, site: first = site } = functions.get(key) ?? {};
    functions.set(key, { site: first, seconds: seconds + sum(times) / divisor });
  }
  return functions;
}

/** @param {Pick<Costs, 'sends' | 'messages' | 'bytes'>} costs as one figure, in messages sent by the server */
export const trafficOf = ({ sends, messages, bytes }) =>
  FORECAST.traffic.send * sends + messages + bytes / FORECAST.traffic.bytes;

/**
 * Whether the server kept up with a trial's traffic. A threshold on what that costs is for the pace that was asked.
 * @param {JudgedTrial} trial
 */
export const isCarried = ({ figures, problems, stored }) =>
  figures.status === 'complete' && !stored.end?.suspendedMs && !problems.some(isFallingBehind);

/** @param {JudgedTrial['problems'][number]} problem */
const isFallingBehind = ({ id, kind, severity, period }) =>
  kind === 'delay'
    ? period.name !== 'joining' && id !== 'tester-limited'
    : severity === 'failure' && ['error', 'missing'].includes(kind) && id !== 'no-data';

/** @param {JudgedTrial} trial it fell behind, although neither the server nor the tester was short of CPU */
export const isHeldUp = (trial) =>
  trial.problems.some(isFallingBehind) &&
  !isGeneratorLimited(trial.periods.act) &&
  !trial.stored.end?.suspendedMs &&
  !wantsCore(trial.periods.act);
