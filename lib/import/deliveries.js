/** Finds where the other browser received what one sent, and where a stamp can travel without spoiling the message. */
import { isCalled, isTag } from './kinds.js';
import {
  groupBy,
  isIdKey,
  isNameKey,
  isScalar,
  isSecretKey,
  looksRandom,
  valueAt,
  wordsOf,
} from './leaves.js';

/** @typedef {import('./visit.js').Message} Message */
/** @typedef {import('./leaves.js').Leaf} Leaf */
/** @typedef {{ path: import('./leaves.js').Path, form: 'text' | 'sdp' | 'bytes' | 'base64' }} Carrier */
/**
 * @typedef {object} Delivery
 * @property {Message} arrival an example of what the other browser received
 * @property {Carrier} [carrier] where the stamp goes
 * @property {Carrier['path']} [path] where it arrives
 */

/** A stamp takes the place of the last bytes, and leaves a header alone. */
const LEAST_BYTES = 32;
const SAMPLES = 12;
/** A server that passed on less than this of a kind drops or merges it by design, so its loss would mean nothing. */
const LEAST_SHARE = 0.7;
const WITHIN_MS = { before: 500, after: 3000, unstamped: 500 };
/** Such a field vouches for the rest of its message, which a stamp would then spoil. */
const CHECK_WORD = /\b(sig|signature|h?mac|checksum|crc\d*|digest)\b/;
const TEXT_WORD =
  /\b(text|msg|message|body|content|comment|chat|say|line|note|caption|question|candidate|dm|whisper)\b/;

/**
 * @param {Message} message
 * @param {Message[]} [alike] of its kind, which show whether a field varies freely
 * @returns {Carrier[]} the best first
 */
export function carriersOf(message, alike = []) {
  if (message.leaves.some(({ key }) => CHECK_WORD.test(wordsOf(key)))) return [];
  /** @type {(leaf: Leaf) => [Carrier['form'], number] | undefined} */
  const rate = (leaf) => {
    const { value, key, path } = leaf;
    if (Buffer.isBuffer(value)) return value.length >= LEAST_BYTES ? ['bytes', 2] : undefined;
    if (typeof value !== 'string' || value === '' || leaf.isKey || isTag(message, leaf)) return;
    if (value.startsWith('v=0')) return ['sdp', 4];
    if (isIdKey(key) || isNameKey(key) || isSecretKey(key)) return;
    if (
      value.length >= 48 &&
      /^(data:[^,]{0,99};base64,)?[a-z\d+/]+=*$/i.test(value) &&
      !/^[a-f\d]+$/i.test(value)
    )
      return ['base64', 1];
    const whole = valueAt(message.args, path.slice(0, -1));
    if (isLastField(path)) return path.at(-1) === whole.length - 1 ? ['text', 1] : undefined;
    if (TEXT_WORD.test(wordsOf(key))) return ['text', 3];
    if (/\p{L}{2} [\p{L}\d]/u.test(value) && !/^\w+\(|\dpx/.test(value)) return ['text', key === '' ? 3 : 1];
    if (looksRandom(value) || !/^\p{L}/u.test(value)) return;
    const isFree =
      alike.length >= 3 && new Set(alike.map(({ args }) => valueAt(args, path))).size === alike.length;
    return isFree || (key === '' && isCalled(message, TEXT_WORD)) ? ['text', 0] : undefined;
  };
  return message.leaves
    .flatMap((leaf) => {
      const [form, rank = 0] = rate(leaf) ?? [];
      return form ? [{ path: leaf.path, form, rank: rank + 1 - 1 / (1 + leaf.value.length) }] : [];
    })
    .sort((a, b) => b.rank - a.rank);
}

/**
 * @param {{ message: Message, heard: Message[] }[]} sends of one form, each with all that the other browser received
 * @param {Message} example the one that is replayed
 * @param {Set<string>} identities values that say who and where a client is, and so carry nothing
 * @returns {Delivery | undefined}
 */
export function findDelivery(sends, example, identities) {
  const step = Math.ceil(sends.length / SAMPLES);
  const samples = sends
    .filter((_, at) => at % step === 0)
    .map(({ message, heard }) => ({
      message,
      near: heard
        .filter(
          ({ at, question }) =>
            !question && at > message.at - WITHIN_MS.before && at < message.at + WITHIN_MS.after,
        )
        .sort((a, b) => Math.abs(a.at - message.at) - Math.abs(b.at - message.at))
        .slice(0, 100),
    }));
  const alike = samples.map(({ message }) => message);
  for (const carrier of carriersOf(example, alike).slice(0, 3)) {
    if (identities.has(valueAt(example.args, carrier.path))) continue;
    const arrivals = samples.flatMap(({ message, near }) => {
      const value = isLastField(carrier.path)
        ? message.leaves.at(-1)?.value
        : valueAt(message.args, carrier.path);
      for (const arrival of near) {
        const leaf = arrival.leaves.findLast(
          (each) => !each.isKey && !isTag(arrival, each) && holds(each.value, value),
        );
        if (leaf) return [{ arrival, carrier, path: leaf.path }];
      }
      return [];
    });
    const found = commonest(arrivals);
    if (found.length > 0 && found.length >= LEAST_SHARE * samples.length) return found[0];
  }
  const arrivals = samples.flatMap(({ message, near }) => {
    const values = message.leaves
      .filter((leaf) => !leaf.isKey && !isTag(message, leaf) && !identities.has(String(leaf.value)))
      .map(({ value }) => value);
    const arrival = near.find(({ leaves, kind, at }) => {
      if (Math.abs(at - message.at) > WITHIN_MS.unstamped) return false;
      const kept = values
        .slice(0, 20)
        .filter((value) => leaves.some((leaf) => leaf.value === value || holds(leaf.value, value)));
      return kind === message.kind || (kept.length > 0 && 2 * kept.length >= Math.min(20, values.length));
    });
    return arrival ? [{ arrival }] : [];
  });
  const found = commonest(arrivals);
  return 2 * found.length >= samples.length ? found[0] : undefined;
}

/** @param {Carrier['path']} path in a text of fields, only the last may be free text */
const isLastField = (path) => String(path.at(-2)).startsWith('*split');

/** @type {(whole: unknown, part: unknown) => boolean} */
function holds(whole, part) {
  if (Buffer.isBuffer(part)) return Buffer.isBuffer(whole) && whole.includes(part.subarray(-LEAST_BYTES));
  if (typeof part !== 'string' || typeof whole !== 'string' || !isScalar(part)) return false;
  return part.length < 4 ? whole === part || whole.endsWith(` ${part}`) : whole.includes(part);
}

/** @type {<T extends Delivery>(arrivals: T[]) => T[]} those of the kind that came most often */
const commonest = (arrivals) =>
  [...groupBy(arrivals, ({ arrival }) => arrival.kind).values()].sort((a, b) => b.length - a.length)[0] ?? [];
