/**
 * A server's output. One whose pipe is not emptied at once stalls, or hoards what it has yet to write, so while it runs
 * its words are only collected. They are scrubbed and written when its trial has ended.
 */
import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { LogDigest } from './log-digest.js';

const RUN_BYTES = 20e6;
/** A search does not know how many trials it will take, so each gets this share of what is left. */
const TRIAL_SHARE = 1 / 20;
const MAX_LINE_CHARACTERS = 65_536;
/** At a cut, the rest of the line goes, up to this much, since it may hold a piece of a secret. */
const CUT_MARGIN_CHARACTERS = 8192;
const NOTE_BYTES = 100;

/** @type {Map<string, Ends>} the logs that are not written yet, by their paths */
const collected = new Map();

/**
 * Collects a child's output for `writeLog`.
 * @param {import('../base/child.js').Child} child
 * @param {string} path
 * @param {(text: string) => string} scrub
 */
export function keepLog(child, path, scrub) {
  child.scrub = scrub;
  const size = Math.floor(((RUN_BYTES - bytesOfLogs(dirname(path))) * TRIAL_SHARE - NOTE_BYTES) / 2);
  const ends = collected.get(path) ?? new Ends(size);
  collected.set(path, ends);
  for (const stream of [child.process.stdout, child.process.stderr]) if (stream) ends.follow(stream);
}

/**
 * Call it once the clients have gone too, since a server may log a session before its client has heard of it.
 * @param {string} path
 * @param {(text: string) => string} scrub
 * @param {import('./log-digest.js').Moments} [moments]
 * @returns the record's entry, if the server said anything worth quoting
 */
export function writeLog(path, scrub, moments = {}) {
  const ends = collected.get(path);
  collected.delete(path);
  const text = ends?.join(scrub);
  if (text) save(path, text);
  return ends?.digest.finish(scrub, moments);
}

/**
 * @param {string} path
 * @param {string} text
 */
function save(path, text) {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text.replace(/[^\P{Cc}\t\r\n]/gu, '\ufffd'));
  } catch {
    // The record is on the same disk, and its writer tells the user.
  }
}

/** @param {string} folder */
function bytesOfLogs(folder) {
  const names = existsSync(folder)
    ? readdirSync(folder).filter((name) => /^server-\d+\.log$/.test(name))
    : [];
  return names.reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
}

/** The head and the tail of a text of any length, and a digest of all of it. */
class Ends {
  digest = new LogDigest();
  /** @type {Set<object>} the streams whose last line was too long to wait for */
  #midLine = new Set();
  /** @type {Buffer[]} */
  #head = [];
  /** @type {Buffer[]} */
  #tail = [];
  /** @type {Map<object, string>} the line that each stream has begun */
  #partials = new Map();
  #tailBytes = 0;
  #bytes = 0;
  #size;

  /** @param {number} size of each, in bytes */
  constructor(size) {
    this.#size = size;
  }

  /**
   * Takes whole lines only, so that another stream never cuts a secret in two.
   * @param {import('node:stream').Readable} stream
   */
  follow(stream) {
    stream.on('data', (/** @type {string} */ chunk) => {
      const partial = this.#partials.get(stream) ?? '';
      const cut = partial.length > MAX_LINE_CHARACTERS ? chunk.length : chunk.lastIndexOf('\n') + 1;
      if (cut > 0) this.#add(partial + chunk.slice(0, cut), stream);
      this.#partials.set(stream, cut > 0 ? chunk.slice(cut) : partial + chunk);
    });
  }

  /**
   * @param {string} text
   * @param {object} stream
   */
  #add(text, stream) {
    // The rest of a line that was cut may begin with the rest of a secret.
    const from = this.#midLine.delete(stream) ? text.indexOf('\n') + 1 || text.length : 0;
    if (!text.endsWith('\n')) this.#midLine.add(stream);
    this.digest.add(text.slice(from));
    const chunk = Buffer.from(text);
    const isHead = this.#bytes < this.#size;
    (isHead ? this.#head : this.#tail).push(chunk);
    if (!isHead) this.#tailBytes += chunk.length;
    this.#bytes += chunk.length;
    if (this.#tailBytes <= 2 * this.#size) return;
    this.#tail = [Buffer.concat(this.#tail).subarray(-this.#size)];
    this.#tailBytes = this.#size;
  }

  /** @param {(text: string) => string} scrub */
  join(scrub) {
    for (const [stream, partial] of this.#partials) this.#add(partial, stream);
    if (this.#size <= 0) return '';
    const kept = Buffer.concat([...this.#head, ...this.#tail]);
    if (this.#bytes <= 2 * this.#size) return scrub(String(kept));
    const [head, tail] = [kept.subarray(0, this.#size), kept.subarray(-this.#size)].map((end) =>
      scrub(String(end)),
    );
    const headEnd = Math.max(head.lastIndexOf('\n'), head.length - CUT_MARGIN_CHARACTERS, 0);
    const tailStart = Math.min(tail.indexOf('\n') + 1 || Infinity, CUT_MARGIN_CHARACTERS);
    const note = `[The middle of this log is left out. The server wrote ${this.#bytes} bytes.]`;
    return `${head.slice(0, headEnd)}\n${note}\n${tail.slice(tailStart)}`;
  }
}
