/** The tester's end of the connection to the agent in one process, or in one of its threads. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { readJsonLines } from '../base/json-lines.js';

export class AgentLink {
  /** @type {'none' | 'installing' | 'installed'} */
  tweaks = 'none';
  isWsTweaked = false;
  /** Whether a client's connection has gone through `batch`. */
  hasBatched = false;
  isOpen = true;
  /** @type {number | undefined} */
  pid;
  /** @type {import('./agent-figures.js').AgentReading} its last answer */
  reading = {};
  /** @type {import('../../server/agent/turns.js').Turn[]} of the profile being taken */
  turns = [];
  /** @type {import('./profile/heap.js').HeapReading[]} */
  heaps = [];
  #socket;
  #requests = 0;
  /** @type {Map<number, (message: any) => void>} */
  #waiting = new Map();
  /** @type {{ sinceMs: number, answer: Promise<unknown> } | null} */
  #asking = null;
  #loopDelayMs = 0;

  /** @param {import('node:net').Socket} socket */
  constructor(socket) {
    this.#socket = socket;
    socket.on('error', () => {});
    socket.on('close', () => {
      this.isOpen = false;
      for (const settle of this.#waiting.values()) settle({});
    });
    readJsonLines(socket, (message) => {
      if (message.pid) this.pid = message.pid;
      if (message.tweaks) this.tweaks = message.tweaks;
      if (message.isWsTweaked) this.isWsTweaked = true;
      if (message.hasBatched) this.hasBatched = true;
      this.#waiting.get(message.id)?.(message);
      this.#waiting.delete(message.id);
    });
  }

  /**
   * @param {string} request
   * @param {unknown} [argument]
   * @returns {Promise<{ result?: any, error?: string }>} with neither once the process has gone
   */
  ask(request, argument) {
    if (!this.isOpen) return Promise.resolve({});
    const id = ++this.#requests;
    this.#socket.write(`${JSON.stringify({ id, request, argument })}\n`);
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  /** How long it has owed us its figures. */
  get silentMs() {
    return this.#asking && this.isOpen ? performance.now() - this.#asking.sinceMs : 0;
  }

  /**
   * Brings `reading` up to date, if the process answers in time.
   * @param {boolean} isExact
   * @param {number} limitMs
   * @returns {Promise<number>} the longest loop delay since the last call. A process that does not answer, whether
   *   busy or stopped, has stood still for as long as it has been silent.
   */
  async refresh(isExact, limitMs) {
    const leftMs = limitMs - this.silentMs;
    this.#asking ??= {
      sinceMs: performance.now(),
      answer: this.ask('stats', isExact).then(({ result }) => {
        this.#asking = null;
        if (!result) return;
        this.reading = result.reading;
        this.#loopDelayMs = Math.max(this.#loopDelayMs, result.reading.loopDelayMs);
        for (const turn of result.turns ?? []) this.turns.push(turn);
      }),
    };
    await within(this.#asking.answer, leftMs);
    // If it was the tester that stood still, the answer is waiting to be read.
    if (this.#asking) await nextTurn();
    const loopDelayMs = Math.max(this.#loopDelayMs, this.silentMs);
    this.#loopDelayMs = 0;
    return loopDelayMs;
  }

  close() {
    this.#socket.destroy();
  }
}

/**
 * @template T
 * @param {Promise<T>} promise
 * @param {number} limitMs
 * @returns {Promise<T | undefined>} nothing if it comes later
 */
export function within(promise, limitMs) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, Math.max(0, limitMs), undefined);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
