/**
 * Reading each message with a system call of its own costs nearly what writing it does. So under heavy traffic a
 * client lets its messages gather in the kernel, and reads them together. The clients take turns, in groups, to read
 * promptly, and those are the deliveries that are timed.
 */
import { BATCH_MS } from '../plan/reading.js';

/** The batches are read at this many moments apart, so that none holds up a prompt client for long. */
const SLOTS = 10;
const TURN_MS = 125;
/** A group reads promptly this long before its turn, so that nothing from its last batch is timed. */
const LEAD_MS = 30;
/** A client that has answered the server, or has had too much for a batch, reads promptly for this long. */
const PROMPT_MS = 1000;
/** The kernel's smallest usual window. With more waiting, the server could find the client slow. */
const MOST_BATCH_BYTES = 64 * 1024;

/** @typedef {Pick<import('../protocols/client.js').Client, 'wire' | 'isWaiting'>} Client */

/** The timetable of one shard's readers. It lasts as long as the generator does. */
export class Batches {
  /** The group whose deliveries are timed now. */
  timed = 0;
  /** The group that is getting ready for its turn, or else the same. */
  ready = 0;
  /** @type {BatchReader | null} whose messages this turn of the event loop has read last */
  current = null;
  /** @type {BatchReader[][]} */
  #slots = Array.from({ length: SLOTS }, () => []);
  #startedAt = performance.now();
  #steps = 0;

  /**
   * @param {Client[]} clients those of one room next to each other, so that each group is spread over all rooms
   * @param {number} groups
   */
  constructor(clients, groups) {
    this.groups = groups;
    setInterval(() => this.#step(), BATCH_MS / SLOTS).unref();
    for (const [at, client] of clients.entries()) {
      client.wire.batch = new BatchReader(this, client, at % groups);
      this.#slots[(at + Math.floor(at / groups)) % SLOTS].push(client.wire.batch);
    }
  }

  #step() {
    const elapsedMs = performance.now() - this.#startedAt;
    const ready = Math.floor((elapsedMs + LEAD_MS) / TURN_MS) % this.groups;
    if (ready !== this.ready) for (const each of this.#slots.flat()) if (each.group === ready) each.wake();
    this.ready = ready;
    this.timed = Math.floor(elapsedMs / TURN_MS) % this.groups;
    // Timers run late, so the slots follow the clock.
    const due = Math.floor((SLOTS * elapsedMs) / BATCH_MS) + 1;
    for (this.#steps = Math.max(this.#steps, due - SLOTS); this.#steps < due; this.#steps++)
      for (const reader of this.#slots[this.#steps % SLOTS]) reader.wake();
  }

  /** @param {BatchReader} reader */
  noteRead(reader) {
    if (!this.current) setImmediate(() => (this.current = null));
    this.current = reader;
  }

  /** Everyone reads promptly again. The turns go on, or what comes late would weigh more in the percentiles. */
  stop() {
    for (const slot of this.#slots) for (const reader of slot.splice(0)) reader.release();
  }
}

/** When one client reads, and which of its deliveries are timed. */
export class BatchReader {
  /** @type {import('node:net').Socket | null} set while it is not being read */
  #paused = null;
  #readAt = -Infinity;
  #wokeAt = -Infinity;
  /** What has come since `#countedFrom`. */
  #bytes = 0;
  #countedFrom = 0;
  #promptUntil = 0;
  #burstUntil = 0;
  #batches;
  #client;
  #countdown;

  /**
   * @param {Batches} batches
   * @param {Client} client
   * @param {number} group
   */
  constructor(batches, client, group) {
    this.#batches = batches;
    this.#client = client;
    this.group = this.#countdown = group;
  }

  /** The longest that what is being read may have waited for that. */
  get waitedMs() {
    return this.#paused || this.#readAt - this.#wokeAt < BATCH_MS ? BATCH_MS : 0;
  }

  /**
   * @param {number} now
   * @param {number} bytes
   */
  beginRead(now, bytes) {
    const silenceMs = now - this.#readAt;
    this.#readAt = now;
    if (!this.waitedMs && silenceMs > 2 * BATCH_MS) this.#burstUntil = now + BATCH_MS;
    if (now - this.#countedFrom > BATCH_MS / 2) [this.#bytes, this.#countedFrom] = [0, now];
    this.#bytes += bytes;
    if (this.#bytes > (this.waitedMs ? MOST_BATCH_BYTES : MOST_BATCH_BYTES / 2)) this.readPromptly();
    this.#batches.noteRead(this);
  }

  /**
   * @param {import('node:net').Socket} socket
   * @returns {boolean} whether to go on reading it
   */
  endRead(socket) {
    const { timed, ready } = this.#batches;
    const isDue = this.#readAt < Math.max(this.#promptUntil, this.#burstUntil);
    if (isDue || this.group === timed || this.group === ready || this.#client.isWaiting) return true;
    this.#paused = socket;
    return false;
  }

  /**
   * Whether the delivery that is being read is among those that are timed, which has nothing to do with how late it
   * is. What comes after a silence may be all that a starved client gets for seconds, and could fall between its
   * turns. So every client reads that promptly, and times the same share of it.
   */
  isTimed() {
    const { timed, groups } = this.#batches;
    return this.#readAt < this.#burstUntil ? ++this.#countdown % groups === 0 : this.group === timed;
  }

  wake() {
    if (!this.#paused) return;
    this.#paused.resume();
    this.#paused = null;
    this.#wokeAt = performance.now();
  }

  /** Takes what is written straight after a read for an answer to it. */
  noteWrite() {
    if (this.#batches.current === this) this.readPromptly();
  }

  /** For a while after the latest read. */
  readPromptly() {
    this.#promptUntil = Math.max(this.#promptUntil, this.#readAt + PROMPT_MS);
    this.wake();
  }

  /** It reads promptly from now on. */
  release() {
    this.#promptUntil = Infinity;
    this.wake();
  }
}
