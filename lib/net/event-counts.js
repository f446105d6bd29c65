/** What a shard's clients received under each event's name, read from the first bytes of a message. */

/** @typedef {{ name: string, messages: number, bytes: number, atJoins: [number, number][], first: string }} Count */

/** Messages that have no name of their own. */
export const UNNAMED = { reply: '(replies)', binary: '(binary)', other: '(other)' };
const MOST_NAMES = 32;
const MOST_OPENINGS = 64;
const HEAD_BYTES = 128;
/** A list that opens with the name, or an object with the name in a field that comes before anything nested. */
const NAME =
  /^\s*(?:\[|\{(?:[^{[]*?,)??\s*"(?:type|event|op|action|kind|cmd|command|method|msgType|messageType|t|e)"\s*:)\s*(?:"([^"\\]{1,60})"|(\d{1,4})[,}])/;
/** The bytes are noted each time that the joins have grown by this much. */
const JOINS_STEP = 1.1;

export class EventCounts {
  /** @type {Map<string, Count>} */
  #counts = new Map();
  /** @type {{ bytes: Buffer, count: Count }[]} how messages have begun, up to the end of the name; the latest first */
  #openings = [];
  #joins = 0;
  #joinsNoted = 0;

  /**
   * Makes no string for a message that begins as an earlier one did, since this runs for every message.
   * @param {Buffer} buffer
   * @param {number} start where the JSON starts
   * @param {number} end
   * @param {number} bytes
   */
  read(buffer, start, end, bytes) {
    const openings = this.#openings;
    for (let at = 0; at < openings.length; at++) {
      const opening = openings[at];
      let left = opening.bytes.length;
      if (left > end - start) continue;
      while (left > 0 && buffer[start + left - 1] === opening.bytes[left - 1]) left--;
      if (left > 0) continue;
      openings[at] = openings[0];
      openings[0] = opening;
      opening.count.messages++;
      opening.count.bytes += bytes;
      return;
    }
    const head = buffer.toString('utf8', start, Math.min(end, start + HEAD_BYTES));
    const [opening, text, number] = NAME.exec(head) ?? [];
    const count = this.add(text ?? number ?? UNNAMED.other, bytes, 1, head);
    // What has other fields before the name will not begin like that again.
    if (opening && openings.length < MOST_OPENINGS && !opening.slice(0, -1).includes(','))
      openings.push({ bytes: Buffer.from(opening), count });
  }

  /**
   * @param {string} json
   * @param {number} bytes
   */
  readText(json, bytes) {
    const [, text, number] = NAME.exec(json.slice(0, HEAD_BYTES)) ?? [];
    this.add(text ?? number ?? UNNAMED.other, bytes);
  }

  /**
   * @param {string} name
   * @param {number} bytes
   * @param {number} [messages]
   * @param {string} [first] how the message begins
   * @returns {Count}
   */
  add(name, bytes, messages = 1, first = '') {
    let count = this.#counts.get(name);
    if (!count && this.#counts.size >= MOST_NAMES && !Object.values(UNNAMED).includes(name))
      return this.add(UNNAMED.other, bytes, messages);
    if (!count) this.#counts.set(name, (count = { name, messages: 0, bytes: 0, atJoins: [], first }));
    count.messages += messages;
    count.bytes += bytes;
    return count;
  }

  noteJoin() {
    if (++this.#joins < JOINS_STEP * this.#joinsNoted) return;
    this.#joinsNoted = this.#joins;
    for (const { atJoins, bytes } of this.#counts.values()) atJoins.push([this.#joins, bytes]);
  }

  /** In the order in which they first came. */
  get all() {
    return [...this.#counts.values()];
  }

  /** The running totals, with the bytes at each count of joins that was noted since the last tick. */
  tick() {
    return this.all.map(({ name, messages, bytes, atJoins }) => ({
      ...{ name, messages, bytes },
      ...(atJoins.length > 0 && { atJoins: atJoins.splice(0) }),
    }));
  }
}
