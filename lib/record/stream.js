/** The one stream of a run's entries. The record, the progress line and the capacity search all listen to it. */

/** @typedef {import('./schema.js').Line} Line */
/** @typedef {<Type extends Line['type']>(type: Type, entry: import('./schema.js').Entry<Type>) => void} Publish */

/** The fields that can hold words from a server or a user's module. */
const FOREIGN_FIELDS = new Set(['message', 'text', 'room', 'unclaimedSample']);
/** A profile also names the server's functions, files and events, and a tick its events. */
const FOREIGN_WITH_NAMES = new Set([...FOREIGN_FIELDS, 'name', 'file', 'event']);

/**
 * No listener ever sees a secret, and each sees the same figures as the record.
 * @param {(text: string) => string} scrub
 * @param {((line: Line) => void)[]} listeners
 * @returns {Publish}
 */
export function createStream(scrub, listeners) {
  /** @type {(value: any, key: string, foreign: Set<string>) => any} */
  const clean = (value, key, foreign) => {
    if (typeof value === 'number') return key.endsWith('Ms') ? Math.round(value * 1000) / 1000 : value;
    if (typeof value === 'string') return foreign.has(key) ? scrub(value) : value;
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => clean(item, '', foreign));
    const { isForeignCode, ...copy } = value;
    for (const name of Object.keys(copy)) copy[name] = clean(copy[name], name, foreign);
    // Our own codes stay whole, even when a header's value happens to be part of one.
    if (isForeignCode === true) copy.code = scrub(copy.code);
    return copy;
  };
  return (type, entry) => {
    const hasNames = ['profile', 'holders', 'tick'].includes(type);
    const line = clean({ type, ...entry }, '', hasNames ? FOREIGN_WITH_NAMES : FOREIGN_FIELDS);
    for (const listener of listeners) listener(line);
  };
}
