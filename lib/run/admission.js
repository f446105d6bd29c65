/** The coordinator's count of joins: who may start next, who is online, and when to give up. */
import { Failure } from '../base/errors.js';

/** With none in after this many refusals and this long, the rest would fare no better. */
const HOPELESS_FAILURES = 50;
const HOPELESS_MS = 5000;
const MIN_STALL_MS = 10_000;

const refused = () => new Failure('server', 'SERVER_DIED', 'The server stopped accepting connections.');

export class Admission {
  started = 0;
  joined = 0;
  failed = 0;
  peakInFlight = 0;
  peakOnline = 0;
  #firstGoesAlone = false;
  #lastSuccessAt = 0;
  /** @type {number[]} by shard */
  #online = [];

  /**
   * @param {object} rules
   * @param {number} rules.connections
   * @param {number | null} rules.concurrency null in an open loop, where the shards keep the timetable
   * @param {number} rules.timeoutMs
   * @param {(index: number) => void} rules.admit
   */
  constructor(rules) {
    this.rules = rules;
  }

  get online() {
    return this.#online.reduce((sum, count) => sum + count, 0);
  }

  get isOver() {
    return this.joined + this.failed === this.rules.connections;
  }

  /** @param {boolean} firstGoesAlone the first join must end before another may start */
  begin(firstGoesAlone) {
    this.#firstGoesAlone = firstGoesAlone;
    this.#lastSuccessAt = performance.now();
    this.fill();
  }

  /** Hands out every free permit. */
  fill() {
    const { connections, concurrency, admit } = this.rules;
    if (concurrency === null) return;
    const ended = this.joined + this.failed;
    const permits = this.#firstGoesAlone && ended === 0 ? 1 : concurrency;
    while (this.started < connections && this.started - ended < permits) admit(this.started++);
    this.peakInFlight = Math.max(this.peakInFlight, this.started - ended);
  }

  /**
   * @param {import('../record/schema.js').Entry<'connection'>} connection
   * @returns {Failure | undefined} a reason to end the trial
   */
  noteJoin({ shard, error }) {
    if (!error) {
      this.joined++;
      this.#lastSuccessAt = performance.now();
      return this.#setOnline(shard, (this.#online[shard] ?? 0) + 1);
    }
    this.failed++;
    if (error.code === 'ECONNREFUSED' && this.joined > 0) return refused();
    if (this.isOver) return;
    const silentMs = performance.now() - this.#lastSuccessAt;
    if (this.joined === 0 && this.failed >= HOPELESS_FAILURES && silentMs > HOPELESS_MS) {
      return new Failure(
        'server',
        'NO_PROGRESS',
        `The first ${this.failed} joins all failed, so the rest were not tried.`,
      );
    }
    if (error.code === 'TIMEOUT' && silentMs > Math.max(1.5 * this.rules.timeoutMs, MIN_STALL_MS)) {
      return new Failure(
        'server',
        'NO_PROGRESS',
        `No join succeeded for ${Math.round(silentMs / 1000)} s, so the rest were not tried.`,
      );
    }
  }

  /**
   * @param {import('../record/schema.js').Entry<'tick'>} tick
   * @returns {Failure | undefined} a reason to end the trial
   */
  noteTick({ shard, online, errors }) {
    this.#setOnline(shard, online);
    if (errors.some(({ code }) => code === 'ECONNREFUSED')) return refused();
  }

  /**
   * @param {number} shard
   * @param {number} online
   * @returns {undefined}
   */
  #setOnline(shard, online) {
    this.#online[shard] = online;
    this.peakOnline = Math.max(this.peakOnline, this.online);
  }
}
