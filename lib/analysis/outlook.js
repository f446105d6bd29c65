/**
 * Whether a trial under way can still meet a threshold. One is lost only when it would be broken even if all
 * the rest of the trial went perfectly, so a bad start to a long run does not condemn it.
 */
import { Tally } from './tally.js';
import { holds } from './thresholds.js';

/** @typedef {import('../plan/thresholds.js').Threshold} Threshold */
/**
 * @typedef {object} Load what the plan says about a trial
 * @property {import('../public.js').Params} params
 * @property {{ durationMs: number, clients: number }[] | null} stages
 * @property {string} arrival
 * @property {number} timeoutMs
 * @property {{ acts: boolean, bundled: boolean }} scenario
 */

const SECOND_MS = 1000;
/** The pace of the action is taken as known after this long. */
const WATCHED_MS = 2000;
/** The rest may bring readings this much faster than the best second so far. Without a timetable, it depends on the server. */
const HEADROOM = { paced: 1.5, unpaced: 10 };
/** The figures that can fall again. The others that a tally gives only grow. */
const MAY_FALL = ['server.cpuPercent.mean'];

export class Outlook {
  tally = new Tally();
  #load;
  /** @type {Map<string, number>} the most that each count has grown in a second of the action */
  #paces = new Map();
  /** @type {{ atMs: number, counts: Map<string, number> } | null} */
  #mark = null;
  /** @type {{ atMs: number, expected: number }[]} as far back as a delivery may be late */
  #expected = [];
  /** @type {Map<string, number>} since when too many deliveries have been overdue */
  #overdueSince = new Map();

  /** @param {Load} load */
  constructor(load) {
    this.#load = load;
  }

  /** @param {import('../record/schema.js').Line} line */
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
      this.#paces.set(name, Math.max(pace, this.#paces.get(name) ?? 0));
    }
    this.#mark = { atMs, counts };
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
      return limit === 0 || isTooMuch(tally.failures / this.#visits()) ? value : null;
    const timer = tally.timers.get(name);
    if (!timer || ['max', 'count', 'p100'].includes(statistic)) return value;
    const readings = this.#readings(name, timer.count);
    if (statistic === 'mean') return isTooMuch(timer.sumMs / readings) ? value : null;
    const allowed = (readings * (100 - Number(statistic.slice(1)))) / 100;
    return timer.countAbove(limit) > allowed + 1e-6 ? value : null;
  }

  /** How long the clients have been acting, or less than 0 before they do. */
  #actedMs() {
    return this.tally.atMs - (this.#load.stages ? 0 : (this.tally.phases.act ?? Infinity));
  }

  /**
   * The most that a count can be expected to grow in the rest of the action.
   * @param {string} name
   */
  #toCome(name) {
    const { params, stages, arrival, scenario } = this.#load;
    if (!scenario.acts) return 0;
    const actedMs = this.#actedMs();
    const lengthMs = stages?.reduce((sum, stage) => sum + stage.durationMs, 0) ?? params.durationMs;
    if (actedMs < WATCHED_MS) return Infinity;
    const pace = this.#paces.get(name) ?? 0;
    if (pace === 0) return 0;
    if (lengthMs === null) return Infinity;
    // Messages in a room grow with the square of its size.
    const crowd = stages
      ? Math.max(...stages.map(({ clients }) => clients)) / Math.max(1, this.tally.online)
      : 1;
    const growth = Math.max(1, crowd) ** 2 * (arrival === 'ramp' ? Math.max(1, lengthMs / actedMs) : 1);
    const headroom = params.messageRate || params.stayMs ? HEADROOM.paced : HEADROOM.unpaced;
    return pace * growth * headroom * Math.max(SECOND_MS, lengthMs - actedMs);
  }

  /** The first joins of the whole trial. */
  #joins() {
    const { params, stages } = this.#load;
    const rises = (stages ?? []).map(({ clients }, at) =>
      Math.max(0, clients - (stages?.[at - 1]?.clients ?? 0)),
    );
    const { joined, failedJoins } = this.tally;
    return Math.max(
      params.connections,
      joined + failedJoins,
      rises.reduce((sum, rise) => sum + rise, 0),
    );
  }

  /** @param {string} name a count that grows when clients come back */
  #returnsToCome(name) {
    const { params, scenario } = this.#load;
    if (!scenario.acts) return 0;
    // A scenario of the user's own may yet have everyone come back at once.
    if (!scenario.bundled) return this.#toCome(name) + params.connections;
    if (params.stayMs) return this.#toCome(name);
    return name === 'rejoins' && this.#actedMs() < WATCHED_MS ? params.connections : 0;
  }

  #visits() {
    return this.#joins() + this.tally.count('rejoins') + this.#returnsToCome('rejoins');
  }

  /**
   * The most readings that a timer can be expected to end with.
   * @param {string} name
   * @param {number} count so far
   */
  #readings(name, count) {
    const { tally } = this;
    if (['roundtrip', 'connect', 'auth', 'roomJoin'].includes(name))
      return count + this.#joins() - tally.joined - tally.failedJoins + this.#returnsToCome(`timer ${name}`);
    if (name !== 'delivery') return count + this.#toCome(`timer ${name}`);
    // A slow server holds deliveries back, so their pace is that of those expected.
    const owed = Math.max(0, tally.count('expected') - tally.count('delivered'));
    return count + owed + Math.max(this.#toCome('expected'), this.#toCome('timer delivery'));
  }

  /**
   * A missing delivery may only be late. So too many must have been overdue for the whole of --timeout, where
   * overdue means older than the slowest that did arrive.
   * @param {Threshold} threshold
   */
  #lostMessages(threshold) {
    const { tally } = this;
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
