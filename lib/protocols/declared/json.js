/** Decodes a message once for all the clients that get it. */

/** Copying a longer one costs as much as parsing it. */
const LONGEST_BYTES = 4096;
/** Enough for what a server can send within a batch, since each message comes to many clients. */
const MOST_KEPT_BYTES = 2 ** 19;

/** @typedef {{ bytes: Buffer, value: unknown, next: Known | null }} Known `next` is what last came after it */

/** @type {Map<string, Known>} */
const known = new Map();
/** @type {Known | null} */
let latest = null;
let keptBytes = 0;

/**
 * @param {Buffer} buffer
 * @param {number} start
 * @param {number} end
 * @returns {any} the client's own, since a module may keep it or change it
 * @throws {SyntaxError}
 */
export function parseOnce(buffer, start, end) {
  if (end - start > LONGEST_BYTES) return JSON.parse(buffer.toString('utf8', start, end));
  // A room's clients get its messages in the same order, and comparing bytes is quicker than making text to look up.
  const guess = latest?.next;
  const isRight = guess?.bytes.length === end - start && guess.bytes.compare(buffer, start, end) === 0;
  const message = isRight ? guess : lookUp(buffer, start, end);
  if (latest && latest !== message) latest.next = message;
  latest = message;
  return copyOf(message.value);
}

/** @type {(buffer: Buffer, start: number, end: number) => Known} */
function lookUp(buffer, start, end) {
  const text = buffer.toString('utf8', start, end);
  const found = known.get(text);
  if (found) return found;
  if ((keptBytes += end - start) > MOST_KEPT_BYTES) {
    known.clear();
    [latest, keptBytes] = [null, 0];
  }
  const message = { value: JSON.parse(text), bytes: Buffer.from(buffer.subarray(start, end)), next: null };
  known.set(text, message);
  return message;
}

/** @type {(value: any) => any} several times as fast as structuredClone, for what JSON can hold */
function copyOf(value) {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copyOf);
  const copy = { ...value };
  for (const key in copy) if (typeof copy[key] === 'object') copy[key] = copyOf(copy[key]);
  return copy;
}
