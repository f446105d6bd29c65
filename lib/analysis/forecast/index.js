/** What a count that was never tried would need, or why that cannot be said. It decides no gate. */
import { FORECAST_COUNTS, FORECAST_REACH, hasRooms } from '../../plan/forecast.js';
import { EXPONENT, FORECAST, REACH } from '../rules.js';
import { checkModel } from './check.js';
import { modelCpu } from './cpu.js';
import { exponentAt, firstPast, sum } from './fit.js';
import { findLimit, gaugesOf } from './limits.js';
import { modelResident } from './memory.js';
import { gather, readTrial } from './readings.js';
import { fitCounted, fitTraffic, paceFor } from './traffic.js';

/** @typedef {import('../judge/trial.js').JudgedTrial} JudgedTrial */
/** @typedef {import('../search/capacity.js').Search} Search */
/** @typedef {import('./readings.js').Readings} Readings */
/** @typedef {import('../../public.js').Forecast} Figures */
/** @typedef {NonNullable<ReturnType<typeof concludeForecast>>} Forecast */
/** @typedef {ReturnType<typeof extrapolate>} Model */
/**
 * @typedef {{ id: 'too-few' | 'unpaced' } | { id: 'held-up', trial: JudgedTrial }
 *   | { id: 'mispredicted', checks: import('./check.js').Check[] }} Refusal
 */

/**
 * @param {JudgedTrial[]} tried
 * @param {Search} search
 * @param {import('../../record/stored-run.js').StoredRun} run
 * @returns {{ clients: number, readings: Readings, model: Model | null, refusal: Refusal | null } | null}
 *   `diagnose` has one only where it found no limit, and its own trials are enough
 */
export function concludeForecast(tried, search, { header, status }) {
  const isAsked = header.command === 'forecast';
  if (!isAsked && (header.command !== 'diagnose' || search.limit)) return null;
  const readings = gather(tried, search.steps);
  const clients = isAsked ? header.variants[0].connections : REACH * search.clients;
  const refusal = status === 'complete' ? refuse(readings, clients) : null;
  if (refusal || status !== 'complete') return isAsked ? { clients, readings, model: null, refusal } : null;
  return { clients, readings, model: extrapolate(readings, search, clients), refusal };
}

/** @type {(readings: Readings, clients: number) => Refusal | null} */
function refuse(readings, clients) {
  const { plain } = readings;
  if (plain.length < FORECAST_COUNTS) return { id: 'too-few' };
  const top = plain[plain.length - 1];
  const { params } = top.trial.stored;
  // Clients who send as fast as they can keep any server busy at any count.
  if ((top.steady?.sends && !params.messageRate) || params.channel || params.restartAtMs)
    return { id: 'unpaced' };
  const trial = readings.heldUp;
  if (trial && !hasCarried(readings, clients) && readTrial(trial).pace <= 1.01 * paceFor(plain, clients))
    return { id: 'held-up', trial };
  const checks = checkModel(readings).filter(({ passed }) => !passed);
  return checks.length > 0 ? { id: 'mispredicted', checks } : null;
}

/** @type {(readings: Readings, clients: number) => boolean} */
const hasCarried = (readings, clients) =>
  Number(readings.paced.at(-1)?.pace) >= 0.99 * paceFor(readings.plain, clients);

/**
 * @param {Readings} readings
 * @param {Search} search
 * @param {number} clients
 */
function extrapolate(readings, search, clients) {
  const { plain, paced } = readings;
  const top = plain[plain.length - 1];
  const { params } = top.trial.stored;
  const [joining, steady] = /** @type {const} */ (['joining', 'steady']).map((period) => {
    const traffic = fitTraffic(plain, period);
    const isTimed = plain.every((reading) => typeof reading[period]?.cpuSeconds === 'number');
    return { period, ...traffic, cpu: isTimed ? modelCpu(readings, period, traffic.traffic) : null };
  });
  const load = (/** @type {number} */ count) => steady.traffic(count) / steady.traffic(top.clients);
  const resident = modelResident(readings, load);
  const gauges = gaugesOf(plain, { cores: steady.cpu?.at, joinSeconds: joining.cpu?.at, resident });
  const { gauge, ...expected } = findLimit(gauges, top.clients);
  const seen = limitSeen(search, expected.mid);
  const { low, mid, high, by } = seen ?? { ...expected, by: gauge?.by ?? null };
  // A pool or a database shows only under the traffic itself, so what was not carried is never said to fit.
  const isTried = top.clients >= clients || !top.steady || hasCarried(readings, clients);
  const reach = FORECAST_REACH * top.clients;
  const isInReach = clients <= reach;
  const mayFit = low >= clients && isInReach && isTried && (joining.cpu || top.clients >= clients);
  const fits = high <= clients ? false : mayFit ? true : null;
  // Traffic that was held up beyond the target's shows that the CPU is not what gives out, but not what does.
  const isHidden = !seen && Boolean(readings.heldUp);

  /** @type {<T>(curve: ((clients: number) => T) | null | undefined | false) => T | null} */
  const there = (curve) => (isInReach && curve ? curve(clients) : null);
  /** @type {(curve: ((clients: number) => number) | null | false) => number | null} */
  const counted = (curve) => there(curve && ((count) => Math.round(curve(count))));
  const updates = (/** @type {typeof top} */ { trial }) => Number(trial.growth.joinUpdates);
  const farthest = Math.min(clients, reach);
  const superlinear = [steady, joining].flatMap((each) => findSuperlinear(each, top.clients, farthest));
  const limiting = (by === 'joins' ? joining : steady).cpu;
  const hasScan = Number(limiting?.steepShareAt(farthest)) >= FORECAST.notableShare;
  const isInRooms = hasRooms({ ...params, connections: clients });
  const divides =
    isInRooms && !hasScan && !superlinear.some(({ period }) => period === 'steady' || by === 'joins');
  const needed = (/** @type {number} */ limit) =>
    (top.trial.figures.server.processes?.length ?? 1) * Math.ceil(clients / (FORECAST.processShare * limit));

  /** @type {Figures} */
  const figures = {
    ...{ clients, testedUpTo: top.clients, fits },
    cpuCores: there(steady.cpu?.at),
    rssBytes: there(resident),
    limit: mid < Infinity && !isHidden ? { low, mid, high: high < Infinity ? high : null, by } : null,
    processes:
      divides && !fits && high < Infinity && (by === 'cpu' || gauge?.id === 'heap') && !isHidden
        ? { low: needed(high), mid: needed(mid), high: needed(low) }
        : null,
    messagesPerSecond: counted(top.steady && steady.messages),
    bytesPerSecond: counted(top.steady && steady.bytes),
    joining: {
      cpuSeconds: there(joining.cpu?.at),
      messages: counted(joining.messages),
      bytes: counted(joining.bytes),
      roomUpdates: counted(updates(top) > 0 && fitCounted(plain, updates)),
    },
    superlinear: superlinear.map(({ owner: _, ...each }) => each),
    checks: checkModel(readings),
  };
  const fastest = paced.at(-1)?.pace ?? 1;
  const carried = firstPast((count) => load(count) >= fastest, top.clients, reach);
  return {
    ...{ figures, gauges, superlinear, divides, isInRooms, hasScan, isTried, isHidden, reach, farthest },
    /** What gives out first. */
    gauge: seen ? gauges.find((each) => each.by === by) : gauge,
    isSeen: Boolean(seen),
    isProfiled: Boolean((steady.cpu ?? joining.cpu)?.isProfiled),
    /** The most clients whose traffic the server was seen to carry. */
    carried: Math.min(carried, reach),
  };
}

/**
 * A count that failed needs no model.
 * @param {Search} search
 * @param {number} expected
 */
function limitSeen({ limit, clients: low, isLowerBound }, expected) {
  if (!limit?.problem || isLowerBound) return null;
  const { cause, period, kind } = limit.problem;
  const high = limit.clients;
  const mid = expected > low && expected < high ? expected : Math.round(Math.sqrt(low * high));
  const isOfCpu = ['cpu', 'gc', 'fan-out'].includes(String(cause?.id));
  const ofCpu = period.name === 'joining' ? 'joins' : 'cpu';
  return { low, mid, high, by: kind === 'growth' ? 'memory' : isOfCpu ? ofCpu : (cause?.id ?? null) };
}

/**
 * @param {{ period: 'joining' | 'steady', cpu: ReturnType<typeof modelCpu> | null } & ReturnType<typeof fitTraffic>} model
 * @param {number} today
 * @param {number} target
 * @returns {(Figures['superlinear'][number] & { owner: import('../../public.js').Owner | null })[]} functions and then events, the largest first
 */
function findSuperlinear({ period, cpu, events }, today, target) {
  const functions = (cpu?.functions ?? []).map(({ site, ...curves }) => {
    // Sending to many has no line of its own, so it takes that of the code that asks for it.
    const { file, line } = site.file ? site : (site.callers?.[0] ?? site);
    const { name, owner, event = null } = site;
    return { kind: /** @type {const} */ ('function'), name, file, line, event, owner, ...curves };
  });
  const received = events.map(({ name, bytes: at }) => ({
    ...{ kind: /** @type {const} */ ('event'), name, file: null, line: null, event: name, owner: null, at },
    shareAt: (/** @type {number} */ count) => at(count) / sum(events.map(({ bytes }) => bytes(count))),
  }));
  return [functions, received].flatMap((all) =>
    all
      .map(({ at, shareAt, ...each }) => ({
        ...{ ...each, period, exponent: exponentAt(at, target) },
        ...{ shareToday: shareAt(today), shareAtTarget: shareAt(target) },
      }))
      .filter((each) => each.exponent > EXPONENT.linear && each.shareAtTarget >= FORECAST.notableShare)
      .sort((a, b) => b.shareAtTarget - a.shareAtTarget),
  );
}
