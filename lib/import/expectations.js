/** What came back in the recording, as the patterns that the rehearsal holds a server's messages against. */
import { keyOf, list, quote } from './code.js';
import { Nested, isBranch, isSamePath, looksRandom } from './leaves.js';
import { blank } from './secrets.js';

/** @typedef {import('./visit.js').Message} Message */

const DEEPEST = 3;
const MOST_KEYS = 12;
const VERDICT_KEY = /^(ok|success|accepted)$/;

/**
 * @param {import('./values.js').Values} values
 * @param {Message[]} examples of what a replay has to bring about
 * @returns {string[]} the code of a pattern for each kind, with only what all messages of that kind had in common
 */
export function writeExpectations({ visits, secrets, who }, examples) {
  const kinds = new Map(examples.map((example) => [example.kind, example]));
  const typed = new Set(
    visits
      .flatMap(({ sent, exchanges }) => [...exchanges, ...sent.slice(0, 50)])
      .flatMap(({ leaves }) => leaves.flatMap(({ value, isKey }) => (isKey ? [] : value))),
  );
  const isField = (/** @type {string} */ key) =>
    /^[a-z_]\w*$/i.test(key) &&
    !looksRandom(key) &&
    !typed.has(key) &&
    key !== who.room &&
    !who.ids?.values.includes(key) &&
    blank(key, secrets) === key;

  return [...kinds.values()].map(({ kind, event, tags, question }) => {
    /** @type {(all: any[], path: (string | number)[]) => string | undefined} */
    function patternOf(all, path) {
      const [first] = all;
      const isVerdict =
        (typeof first === 'boolean' && (path.length === 1 || VERDICT_KEY.test(String(path.at(-1))))) ||
        (first === null && question && path.length === 1);
      const isTag = tags.some((tag) => !tag.test && isSamePath(tag.path, path));
      if ((isTag || isVerdict) && all.every((each) => each === first)) return quote(first);
      if (all.some((each) => each === null || each === undefined || each.constructor !== first.constructor))
        return;
      if (first instanceof Nested) return 'String';
      if (Buffer.isBuffer(first)) return 'Buffer';
      if (!isBranch(first)) return first.constructor.name;
      const leadsToTag = tags.some((tag) => isSamePath(tag.path.slice(0, path.length), path));
      if (Array.isArray(first))
        return path.length === 0 || leadsToTag
          ? list(
              '[]',
              first.map(
                (_, at) =>
                  patternOf(
                    all.map((each) => each[at]),
                    [...path, at],
                  ) ?? 'undefined',
              ),
            )
          : 'Array';
      const keys = path.length < DEEPEST || leadsToTag ? Object.keys(first).slice(0, MOST_KEYS) : [];
      const fields = keys.flatMap((key) => {
        const isWanted = isField(key) || tags.some((tag) => tag.path[path.length] === key);
        const code =
          isWanted &&
          patternOf(
            all.map((each) => each[key]),
            [...path, key],
          );
        return code ? `${keyOf(key)}: ${code}` : [];
      });
      return fields.length > 0 ? list('{}', fields) : 'Object';
    }
    const all = visits.flatMap(({ received }) => received.filter((each) => each.kind === kind).slice(0, 200));
    const args = patternOf(
      all.map((each) => each.args),
      [],
    );
    return list('{}', [
      ...(event ? [`${question ? 'answerTo' : 'event'}: ${quote(event)}`] : []),
      `args: ${args}`,
    ]);
  });
}
