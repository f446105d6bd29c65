/**
 * Whether a trial under way can still meet a threshold. One is lost only when it would be broken even if all
 * the rest of the trial went perfectly, so a bad start to a long run does not condemn it.
 */
import { shapeOf } from '../../plan/stages.js';
import { JOIN_TIMERS, Tally } from '../measure/tally.js';
import { HEADROOM } from '../rules.js';
import { holds } from './thresholds.js';

/** @typedef {import('../../plan/thresholds.js').Threshold} Threshold */
/**
 * @typedef {object} Load what the plan says about a trial
 * @property {import('../../public.js').Params} params
 * @property {string} arrival
 * @property {number} timeoutMs
 * @property {number} [groups] one delivery in so many is timed
 * @property {{ acts: boolean, bundled: boolean }} scenario
 */

const SECOND_MS = 1000;
/** The pace of the action is taken as known after this long. */
const WATCHED_MS = 2000;
/** The figures that can fall again. The others that a tally gives only grow. */
const MAY_FALL = ['server.cpuPercent.mean'];

export class Forecast {
  tally = new Tally();
  #load;
  #legs;
  /** @type {Map<string, { pace: number, online: number }>} the fastest that each count has grown, and with up to how many clients */
  #paces = new Map();
  /** @type {{ atMs: number, online: number, counts: Map<string, number> } | null} */
  #mark = null;
  /** @type {{ atMs: number, expected: number }[]} as far back as a delivery may be late */
  #expected = [];
  /** @type {Map<string, number>} since when too many deliveries have been overdue */
  #overdueSince = new Map();

  /** @param {Load} load */
  constructor(load) {
    this.#load = load;
    this.#legs = shapeOf(load.params);
  }

  /** @param {import('../../record/schema.js').Line} line */
  add(line) {
    const { tally } = this;
    tally.add(line);
    const { atMs } = tally;
    if (line.type !== 'tick' || this.#actedMs() < 0) return;
    this.#expected.push({ atMs, expected: tally.count('expected') });
    while (this.#expected[0].atMs < atMs - this.#load.timeoutMs - 3 * SECOND_MS) this.#expected.shift();

    const mark = this.#mark;
    if (mark && atMs - mark.atMs < 0.9 * SECOND_MS) return;
    const counts = new Map([...tally.timers].map(([name, { count }]) => [`timer ${name}`, count]));
    for (const name of ['expected', 'rejoins']) counts.set(name, tally.count(name));
    for (const [name, count] of mark ? counts : []) {
      const pace = (count - (mark?.counts.get(name) ?? 0)) / (atMs - Number(mark?.atMs));
      const online = Math.min(Number(mark?.online), tally.online);
      const best = this.#paces.get(name) ?? { pace: 0, online: 0 };
      if (pace > 0)
        this.#paces.set(name, { pace: Math.max(pace, best.pace), online: Math.max(online, best.online) });
    }
    this.#mark = { atMs, online: tally.online, counts };
  }

  /**
   * @param {Threshold} given
   * @param {number} [limit] in place of its own
   * @returns {number | null} the figure so far, if the threshold can no longer hold
   */
  lost(given, limit = given.limit) {
    const threshold = { ...given, limit };
    const { tally } = this;
    // The finished trial is about to be judged on all its figures.
    if (tally.phases.acted !== undefined || tally.phases.end !== undefined) return null;
    const { operator, path, timer: name = '', statistic = '' } = threshold;
    const figure = path?.join('.') ?? '';
    if (figure === 'messages.lossRate')
      return operator.startsWith('>') ? null : this.#lostMessages(threshold);
    const value = tally.measure(threshold);
    if (value === null || holds(value, threshold)) return null;
    if (operator.startsWith('>')) return statistic === 'min' ? value : null;
    if (value < limit || statistic === 'min' || MAY_FALL.includes(figure)) return null;

    const isTooMuch = (/** @type {number} */ least) => least >= limit && !holds(least, threshold);
    // With no error allowed, the number of visits to come does not matter.
    if (figure === 'errorRate')
      return limit === 0 || isTooMuch(tally.failures / (tally.visits + this.#joinsToCome('rejoins')))
        ? value
        : null;
    const timer = tally.timers.get(name);
    if (!timer || ['max', 'count', 'p100'].includes(statistic)) return value;
    const readings = this.#readings(name, timer.count);
    if (statistic === 'mean') return isTooMuch(timer.sumMs / readings) ? value : null;
    const allowed = (readings * (100 - Number(statistic.slice(1)))) / 100;
    return timer.countAbove(limit) > allowed + 1e-6 ? value : null;
  }

  /** How long the clients have been acting, or less than 0 before they do. */
  #actedMs() {
    return this.tally.atMs - (this.tally.phases.act ?? Infinity);
  }

  /**
   * The time that the action still has, with each part weighed by the most clients that it brings.
   * @param {(clients: number) => number} weigh
   */
  #restMs(weigh) {
    const fromMs = Math.max(0, this.#actedMs() - SECOND_MS);
    return this.#legs
      .filter(({ toMs }) => toMs > fromMs)
      .reduce(
        (sum, leg) =>
          sum + (leg.toMs - Math.max(leg.fromMs, fromMs)) * weigh(Math.max(leg.fromClients, leg.toClients)),
        0,
      );
  }

  /**
   * The most that a count can be expected to grow in the rest of the action.
   * @param {string} name
   */
  #toCome(name) {
    const { params, arrival, scenario } = this.#load;
    if (!scenario.acts) return 0;
    const actedMs = this.#actedMs();
    if (actedMs < WATCHED_MS) return Infinity;
    const best = this.#paces.get(name);
    if (!best) return 0;
    if (params.durationMs === null) return Infinity;
    const ramp = arrival === 'ramp' ? Math.max(1, params.durationMs / actedMs) : 1;
    const headroom = params.messageRate ? HEADROOM.paced : HEADROOM.unpaced;
    // Messages in a room grow with the square of its size.
    const growthAt = (/** @type {number} */ clients) =>
      params.stages ? Math.max(1, clients / Math.max(1, best.online)) ** 2 : 1;
    return best.pace * ramp * headroom * this.#restMs(growthAt);
  }

  /**
   * The most joins that are still to come, first ones and returns.
   * @param {string} name a count that grows when the scenario makes clients come back
   */
  #joinsToCome(name) {
    const { params, scenario } = this.#load;
    const { tally } = this;
    const rises = this.#legs.reduce((sum, leg) => sum + Math.max(0, leg.toClients - leg.fromClients), 0);
    const planned = Math.max(0, rises - tally.joined - tally.failedJoins);
    // Stays are random, so a few more may end than their mean says.
    const turnover = params.stayMs ? (HEADROOM.paced * this.#restMs(Number)) / params.stayMs + 10 : 0;
    // A scenario of the user's own may yet have everyone come back at once, as `reconnect` does when it begins.
    const mayAllReturn =
      scenario.acts && (!scenario.bundled || (name === 'rejoins' && this.#actedMs() < WATCHED_MS));
    const own = scenario.bundled ? 0 : this.#toCome(name);
    return planned + turnover + own + (mayAllReturn ? params.connections : 0);
  }

  /**
   * The most readings that a timer can be expected to end with.
   * @param {string} name
   * @param {number} count so far
   */
  #readings(name, count) {
    const { tally } = this;
    if (JOIN_TIMERS.some((each) => each === name)) return count + this.#joinsToCome(`timer ${name}`);
    // Each newcomer may bring a reading, whatever the pace so far.
    const newcomers = this.#load.params.stages ? this.#joinsToCome('rejoins') : 0;
    if (name !== 'delivery') return count + newcomers + this.#toCome(`timer ${name}`);
    // A slow server holds deliveries back, so their pace is that of those expected.
    const owed = Math.max(0, tally.count('expected') - tally.count('delivered'));
    const { groups = 1 } = this.#load;
    return (
      count + owed / groups + Math.max(this.#toCome('expected') / groups, this.#toCome('timer delivery'))
    );
  }

  /**
   * A missing delivery may only be late. So too many must have been overdue for the whole of --timeout, where
   * overdue means older than the slowest that did arrive.
   * @param {Threshold} threshold
   */
  #lostMessages(threshold) {
    const { tally } = this;
    // What was on its way to a client that left is not lost, and only the finished trial tells how much that was.
    const isFalling = this.#legs.some(
      (leg) => leg.toClients < leg.fromClients && leg.fromMs <= this.#actedMs(),
    );
    if (isFalling || this.#load.params.stayMs) return null;
    const slowestMs = tally.timers.get('delivery')?.maxMs ?? 0;
    const due =
      this.#expected.findLast(({ atMs }) => atMs <= tally.atMs - slowestMs - SECOND_MS)?.expected ?? 0;
    const overdue = due - tally.count('delivered');
    if (overdue <= 0 || holds(overdue / (tally.count('expected') + this.#toCome('expected')), threshold)) {
      this.#overdueSince.delete(threshold.expression);
      return null;
    }
    const since = this.#overdueSince.get(threshold.expression) ?? tally.atMs;
    this.#overdueSince.set(threshold.expression, since);
    return tally.atMs - since >= this.#load.timeoutMs ? overdue / due : null;
  }
}
