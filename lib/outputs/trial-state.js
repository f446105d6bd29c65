/** Where the trial under way has got to, and what its last second was like, kept up from the stream of entries. */
import { Tally, addReadings } from '../analysis/measure/tally.js';
import { differingKeys, labelOf } from '../plan/labels.js';

/** @typedef {import('../record/schema.js').Line} Line */
/**
 * @typedef {object} Pulse
 * @property {Record<string, Record<'p50' | 'p95' | 'p99', number>>} latencyMs of the timers that had readings
 * @property {Record<string, number>} perSecond by counter
 * @property {number} errorsPerSecond
 */

const PHASE_AFTER = /** @type {const} */ ({
  joined: 'draining',
  act: 'acting',
  acted: 'draining',
  end: 'leaving',
  left: 'leaving',
});
const PULSE_MS = 900;

export class TrialState {
  /** @type {'starting' | 'joining' | 'draining' | 'acting' | 'leaving'} */
  phase = 'starting';
  startedAt = performance.now();
  phaseStartedAt = this.startedAt;
  tally = new Tally();
  /** For how long the server has sent nothing although the clients wait for something, or its event loop has stood still. */
  silentMs = 0;
  #heard = { atMs: 0, bytesRead: 0, asked: 0 };
  #stallMs = 0;
  /** @type {Pulse} */
  #pulse = { latencyMs: {}, perSecond: {}, errorsPerSecond: 0 };
  /** @type {Map<string, import('../record/histogram.js').Timer>} */
  #recent = new Map();
  #mark = { at: this.startedAt, tickMs: 0, errors: 0, counters: new Map() };

  /**
   * @param {import('../record/schema.js').Entry<'trial'>} entry
   * @param {import('../plan/plan.js').Plan} plan
   */
  constructor({ trial, params, role, variant }, { variants }) {
    this.number = trial;
    this.params = params;
    // A search may add a tweak to the plan's variants.
    const own =
      variant === undefined ? params : { ...(variants[variant] ?? variants[0]), tweak: params.tweak };
    this.label = labelOf(own, differingKeys([...variants, own])) + (role === 'profile' ? ', profiling' : '');
  }

  /** @param {Line} line */
  add(line) {
    this.tally.add(line);
    addReadings(this.#recent, line);
    if (line.type === 'phase')
      [this.phase, this.phaseStartedAt] = [PHASE_AFTER[line.name], performance.now()];
    if (line.type === 'tick' && this.phase === 'starting') this.phase = 'joining';
    if (line.type === 'sample') this.#stallMs = line.loopDelayMs ?? 0;
    if (line.type === 'tick') this.#listen();
  }

  #listen() {
    const { tally, params } = this;
    const bytesRead = Number(tally.measure({ unit: 'bytes', path: ['generator', 'bytesRead'] }));
    const asked = tally.count('expected') || tally.count('sent');
    if (bytesRead !== this.#heard.bytesRead) this.#heard = { atMs: tally.atMs, bytesRead, asked };
    const isWaiting = asked > this.#heard.asked || (this.phase === 'joining' && params.concurrency !== null);
    this.silentMs = Math.max(this.#stallMs, isWaiting ? tally.atMs - this.#heard.atMs : 0);
  }

  /** What happened since the last pulse, which is given again until about a second has passed. */
  pulse() {
    const [now, mark, { atMs, counters, errors }] = [performance.now(), this.#mark, this.tally];
    if (now - mark.at < PULSE_MS) return this.#pulse;
    // Counts come with the ticks, so the ticks' clock gives their rate.
    const seconds = (atMs - mark.tickMs || now - mark.at) / 1000;
    this.#pulse = {
      latencyMs: Object.fromEntries(
        [...this.#recent].map(([name, timer]) => [
          name,
          { p50: timer.percentile(50), p95: timer.percentile(95), p99: timer.percentile(99) },
        ]),
      ),
      perSecond: Object.fromEntries(
        [...counters].map(([name, count]) => [name, (count - (mark.counters.get(name) ?? 0)) / seconds]),
      ),
      errorsPerSecond: (errors - mark.errors) / seconds,
    };
    this.#recent = new Map();
    this.#mark = { at: now, tickMs: atMs, errors, counters: new Map(counters) };
    return this.#pulse;
  }
}
