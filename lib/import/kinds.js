/** Sorts messages into kinds, by their event and by the fields that say what they mean, such as `type`. */
import {
  Nested,
  groupBy,
  isBranch,
  isIdKey,
  isNameKey,
  isSamePath,
  isSecretKey,
  looksRandom,
  wordsOf,
} from './leaves.js';

/** @typedef {import('./visit.js').Message} Message */
/** @typedef {{ path: import('./leaves.js').Path, value: string | number, test?: 'starts' | 'has' | 'bytes' }} Tag */

const TAG_KEY =
  /^_?((msg|message|event|packet)_?)?(type|op|opcode|event|evt|action|cmd|command|kind|method|request|t|e)$/i;
const ENVELOPE = /^(data|payload|msg|message|body|signal|params|detail|content)$/i;
const SIGNAL = /^(offer|answer|candidate)$/i;

/** @param {unknown} value */
const isWord = (value) =>
  typeof value === 'string' && /^[a-z/$@][\w:./$ -]{0,47}$/i.test(value) && !looksRandom(value);

/** @param {import('./visit.js').Visit[]} visits their messages get `tags` and `kind` */
export function tagMessages(visits) {
  const messages = visits.flatMap((visit) => visit.messages).filter(({ question }) => !question);
  const ownKey = findOwnKey(messages.filter(({ event }) => event === ''));
  for (const message of messages) {
    const { event, args, answer } = message;
    const named = args.flatMap((arg, at) => namedTags(arg, [at], ownKey));
    message.tags = event === '' && named.length === 0 ? otherTags(args[0]) : named;
    message.kind =
      [event, ...message.tags.map(({ value }) => value)].filter((part) => part !== '').join(' ') || 'message';
    if (answer) answer.kind = `answer to ${message.kind}`;
  }
  // The numbers of requests are as small as the ids that some servers give their users.
  const numbers = visits[1].sent.map(({ args }) => args[0]?.id).filter(Number.isInteger);
  if (numbers.length > 1 && numbers.every((number, at) => number === numbers[0] + at))
    for (const leaf of messages.flatMap(({ leaves }) => leaves))
      leaf.isSerial = isSamePath(leaf.path, [0, 'id']);
}

/** @param {Message[]} messages @returns {string | undefined} the key that most of them start with, if it holds a word */
function findOwnKey(messages) {
  const objects = messages.map(({ args }) => args[0]).filter((first) => first?.constructor === Object);
  if (objects.some((object) => Object.keys(object).some((key) => TAG_KEY.test(key)))) return;
  const byKey = groupBy(objects, (object) => Object.keys(object)[0] ?? '');
  for (const [key, own] of byKey) {
    const isData = isIdKey(key) || isNameKey(key) || isSecretKey(key) || /text|room|msg|message/i.test(key);
    if (!isData && own.length > 0.8 * objects.length && own.every((object) => isWord(object[key])))
      return key;
  }
}

/** @type {(value: any, path: Tag['path'], ownKey?: string, isInside?: boolean) => Tag[]} */
function namedTags(value, path, ownKey, isInside = false) {
  if (value instanceof Nested) return namedTags(value.value, [...path, value.step], ownKey, isInside);
  if (!isBranch(value) || Array.isArray(value) || path.length > 5) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    if (isBranch(inner)) return namedTags(inner, [...path, key], undefined, isInside || !ENVELOPE.test(key));
    const isCode = Number.isInteger(inner) && inner < 256 && /type|op|cmd/i.test(key);
    const isTag =
      (TAG_KEY.test(key) || key === ownKey) && (isInside ? SIGNAL.test(inner) : isWord(inner) || isCode);
    return isTag ? [{ path: [...path, key], value: inner }] : [];
  });
}

/** @type {(first: any) => Tag[]} for a plain WebSocket's message that has no such field */
function otherTags(first) {
  if (Buffer.isBuffer(first)) return [{ path: [0], value: 'bytes', test: 'bytes' }];
  if (typeof first === 'string')
    return /^(ping|pong|[A-Z_]{3,20})$/.test(first) ? [{ path: [0], value: first }] : [];
  const isNested = first instanceof Nested;
  const word = isNested && /^\w{2,20}\W/.exec(first.before)?.[0];
  if (word) return [{ path: [0], value: word, test: 'starts' }];
  const [value, path] = isNested ? [first.value, [0, first.step]] : [first, [0]];
  if (!isBranch(value)) return [];
  if (!Array.isArray(value)) {
    // The answers of JSON-RPC and its like differ only in what their result holds.
    const key = Object.keys(value).find(
      (each) => isWord(each) && !/^(jsonrpc|id|ok|response|seq|ref)$/.test(each),
    );
    const inner =
      key &&
      /^(result|data)$/.test(key) &&
      value[key]?.constructor === Object &&
      Object.keys(value[key]).find(isWord);
    return key ? [{ path: inner ? [...path, key] : path, value: inner || key, test: 'has' }] : [];
  }
  // As in Phoenix, where a topic such as room:demo comes before the event.
  const at =
    Number.isInteger(value[0]) && value[0] < 256 && !isWord(value[1])
      ? 0
      : value.slice(0, 4).findIndex((each, index) => isWord(each) && (index === 0 || !each.includes(':')));
  return at < 0 ? [] : [{ path: [...path, at], value: value[at] }];
}

/** @type {(message: Message, leaf: import('./leaves.js').Leaf) => boolean} */
export const isTag = ({ tags }, { path }) => tags.some((tag) => !tag.test && isSamePath(tag.path, path));

/** @type {(message: Message, words: RegExp) => boolean} whether the name of its kind has such a word */
export const isCalled = ({ kind }, words) => words.test(wordsOf(kind));

export const LEAVES = /\b(leave|bye|goodbye|log ?out|disconnect|quit|unsubscribe|exit|hang ?up)\b/;
export const BEATS = /\b(ping|pong|heartbeat|keep ?alive|hb)\b/;
export const ENTERS =
  /\b(join|enter|subscribe|hello|hi|login|log in|auth|authenticate|register|identify|init|connect|add ?user|new ?user|(user|nick) ?name|nick|ready)\b|^((room|game|lobby) )?(open|create|host)( (room|game|lobby|session|meeting))?$/;
