/**
 * Sorts each value that a browser sent, and gives the code that makes it for a simulated user, who is `me` there:
 * its room, its own id, a peer's id, something received earlier, something that it made up, or a secret.
 */
import { access, nameFor, quote } from './code.js';
import { SETTLED_MS } from './identity.js';
import { isTag } from './kinds.js';
import {
  groupBy,
  indexOfWord,
  isIdKey,
  isNameKey,
  isPeerKey,
  isSamePath,
  isScalar,
  isValue,
  looksRandom,
  maskOf,
  tokensIn,
  valueAt,
  wordsOf,
} from './leaves.js';
import { blank, findSecrets } from './secrets.js';

/** @typedef {import('./visit.js').Message} Message */
/** @typedef {import('./leaves.js').Leaf} Leaf */
/** @typedef {{ message: Message, leaf: Leaf }} Sighting */
/**
 * @typedef {object} Variable a field of `me`
 * @property {string} name
 * @property {'made' | 'secret' | 'read'} source
 * @property {string} code makes it, or reads it from `args` or from a request's `answer`
 * @property {Message} message where the browser first had it
 * @property {boolean} [isLate] it changes after the client has got in
 */
/** @typedef {{ side: number, message: Message, trigger?: Message, isBulk?: boolean }} Context */

const NEAR_MS = 600_000;

const RESERVED = ['room', 'socketId'];
const COUNTER_KEY = /id$|seq|ref$|^[ni]?$|count|nonce|serial|\bno$/;
const KEY_LIKE = /\b(key|code|invite|access|sig|signature)\b/;

export class Values {
  /** @type {Map<string, Variable>} by the place where it is first seen, which both browsers have in common */
  variables = new Map();
  /** @type {unknown[]} long values, which go into a file of their own */
  data = [];
  usesRoom = false;
  #sightings;

  /**
   * @param {import('./visit.js').Visit[]} visits
   * @param {import('./script.js').Script} script
   * @param {{ room?: string, ids?: import('./identity.js').Ids, issue?: Sighting, isBundled: boolean }} who a bundled protocol reads the socket itself
   */
  constructor(visits, script, who) {
    this.visits = visits;
    this.script = script;
    this.who = who;
    /** Where the server names the room, if it does so in answer to something that can be sent again. */
    this.issue = who.issue?.message.request || script.hostSteps.length > 0 ? who.issue : undefined;
    this.secrets = findSecrets(visits, script.entered);
    this.#sightings = visits.map(({ exchanges, handshake, messages }) => {
      /** @type {Map<string, Sighting>} */
      const first = new Map();
      const all = [...exchanges.flatMap((each) => [each, each.answer]), handshake, ...messages];
      /** @type {Set<string>} */
      const sent = new Set();
      // Clocks differ between a request and a frame, but an answer is there before what is made of it.
      const timeOf = (/** @type {Message} */ { at, request, question }) =>
        request && question ? question.at : at;
      for (const message of all.sort((a, b) => timeOf(a) - timeOf(b))) {
        for (const leaf of message.leaves.filter((each) => !each.isKey && isScalar(each.value))) {
          if (!first.has(String(leaf.value)) && isValue(leaf, leaf.value))
            first.set(String(leaf.value), { message, leaf });
          if (message.isSent)
            for (const part of [leaf.value, ...tokensIn(leaf.value)]) sent.add(String(part));
        }
      }
      // What both browsers sent in one field, such as a 1, is no id of either.
      const leaves = all.flatMap((each) => (each.isSent ? each.leaves : []));
      const fields = new Set(
        leaves.flatMap(({ key, value }) =>
          /^\w{1,5}$/.test(isScalar(value) ? value : '') ? `${key} ${value}` : [],
        ),
      );
      return { first, sent, fields };
    });
    const { from, source } = who.ids ?? {};
    const text = String(source?.leaf.value);
    const origin = source?.message.isSent && this.#find(0, text, source.leaf, source.message);
    /** The code for this user's own id, if it has one. */
    this.id =
      from === 'socket' || who.isBundled
        ? 'me.socketId'
        : source && this.#variable(0, origin || source, text);
  }

  /**
   * @param {Leaf} leaf
   * @param {Context} context
   * @returns {string | undefined} nothing for a constant
   */
  codeFor(leaf, context) {
    const { value, key } = leaf;
    const { side, message, trigger } = context;
    const { room, ids, isBundled } = this.who;
    if (!isScalar(value) || isTag(message, leaf)) return;
    const typed = (/** @type {string} */ code) => (typeof value === 'number' ? `Number(${code})` : code);
    const counted =
      !trigger?.leaves.some((each) => each.key === key && each.value === value) &&
      !leaf.isKey &&
      this.#counter(leaf, context);
    if (counted) return typeof value === 'number' ? counted : `String(${counted})`;
    const isRoomKey = /room|channel|board/i.test(key) || (key === 'path' && message.request);
    if (isValue(leaf, room) || (isRoomKey && String(value) === room))
      return ((this.usesRoom = true), typed('me.room'));
    const mayBeId = isPeerKey(key) || !this.#sightings[1 - side].fields.has(`${key} ${value}`);
    if (mayBeId && !message.request && isValue(leaf, ids?.values[1 - side]) && this.script.peerIn(message))
      return typed('peer');
    if (
      mayBeId &&
      this.id &&
      isValue(leaf, ids?.values[side]) &&
      (key !== '' || typeof value !== 'number') &&
      !(message.request && ids?.from === 'socket')
    )
      return typed(this.id);
    if (leaf.isKey) return;
    const echoed =
      !isBundled &&
      trigger?.leaves.find(
        (each) => !each.isKey && each.value === value && (each.key === key || looksRandom(value)),
      );
    if (echoed) return access('heard', echoed.path);
    const now = timeCode(value, message.at);
    if (now) return now;

    const text = String(value);
    const isEntering = Boolean(message.request) || this.script.entered.has(message);
    const isOwn = !this.#sightings[1 - side].sent.has(text);
    const isSecret = this.secrets.has(text) && (text.length >= 4 || this.secrets.get(text) === key);
    // A password is typed, even if a page happens to hold the same word.
    const isTyped = isSecret && /pass|pwd/i.test(String(this.secrets.get(text)));
    const sighting = (!isTyped && this.#find(side, text, leaf, message)) || { message, leaf };
    const isReceived = !sighting.message.isSent;
    const wasEntered = Boolean(sighting.message.request) || this.script.entered.has(sighting.message);
    // Only one browser opened the room, so all of that request's path is its own.
    const isOpening = message === this.issue?.message.question;
    const isName =
      typeof value === 'string' &&
      (isOwn
        ? isNameKey(key) || isIdKey(key) || key === '' || (key === 'path' && !isOpening)
        : /user ?name|nick/.test(wordsOf(key)));
    const isParticular =
      isSecret ||
      (isReceived
        ? looksRandom(value) ||
          (isOwn && (isIdKey(key) || isNameKey(key) || isEntering) && isValue(leaf, value))
        : wasEntered
          ? isName || (isOwn ? looksRandom(text) : isGuarded(leaf))
          : isOwn && !context.isBulk && text.length <= 64 && isIdKey(key) && looksRandom(text));
    if (!isParticular) return;
    const code = this.#variable(side, sighting, text);
    const isFresh =
      sighting.message === message && isSamePath(sighting.leaf.path, leaf.path) && !wasEntered && !isSecret;
    return typed(isFresh ? `(${code} = ${this.#byCode(code).code})` : code);
  }

  /** @param {string} code */
  #byCode = (code) =>
    /** @type {Variable} */ ([...this.variables.values()].find(({ name }) => code === `me.${name}`));

  /**
   * Where a browser first had a value, which may be inside a page or another text.
   * @param {number} side
   * @param {string} text
   * @param {Leaf} leaf
   * @param {Message} message the one that sends it
   * @returns {Sighting | undefined}
   */
  #find(side, text, leaf, message) {
    const { exchanges, received } = this.visits[side];
    const whole =
      isValue(leaf, text) || this.secrets.has(text) ? this.#sightings[side].first.get(text) : undefined;
    const known = whole && whole.message.at <= message.at + SETTLED_MS ? whole : undefined;
    const isReadable = (/** @type {Message} */ { request }) =>
      request || !(this.who.isBundled || message.request);
    if (known && !known.message.isSent) return isReadable(known.message) ? known : undefined;
    if (
      text.length < 6 ||
      /^[\da-f]{6}$/.test(text) ||
      !(looksRandom(text) || this.secrets.has(text) || isIdKey(leaf.key))
    )
      return known;
    for (const source of [...exchanges.map(({ answer }) => answer), ...received.slice(0, 50)].filter(
      isReadable,
    )) {
      if ((source.request?.at ?? source.at) >= (known?.message ?? message).at) continue;
      const inside = source.leaves.find(
        ({ value, isKey }) => !isKey && typeof value === 'string' && indexOfWord(value, text) >= 0,
      );
      if (inside) return { message: source, leaf: inside };
    }
    return known;
  }

  /** @type {(side: number, sighting: Sighting, text: string) => string} */
  #variable(side, { message, leaf }, text) {
    const { origin, sent, handshake, received } = this.visits[side];
    const secret = this.secrets.get(text);
    const isForeign = message.request && message.request.url.origin !== origin;
    const [before, after] = message.isSent || String(leaf.value) === text ? [] : this.#around(leaf, text);
    const label =
      (/^(path|subprotocols|text|location|cookies|)$/.test(leaf.key) ? '' : leaf.key) ||
      (before?.match(/[a-z]{3,}/gi) ?? []).findLast(
        (word) => !/^(value|content|name|const|hidden)$/.test(word),
      );
    /** @type {(source: Variable['source'], name: string, code: string, isLate?: boolean) => string} */
    const keep = (source, name, code, isLate) =>
      this.#keep(source === 'secret' ? name : [message.kind, leaf.path, before].join(), {
        source,
        name,
        code,
        message,
        isLate,
      });

    if (!message.isSent && !isForeign) {
      const [, part, ...rest] = leaf.path;
      const root = {
        location: 'answer.headers.location',
        text: 'answer.text',
        cookies: "`${answer.headers['set-cookie']};`",
      }[String(part)];
      const place = message.request
        ? root
          ? rest.length > 0
            ? access(root, rest)
            : root
          : access('JSON.parse(answer.text)', rest)
        : access('args', leaf.path);
      const settledAt = (sent.findLast((each) => this.script.entered.has(each)) ?? handshake).at + SETTLED_MS;
      const isLate =
        !message.request &&
        (message.at > settledAt ||
          this.script.actions.some(({ delivery }) => delivery?.arrival.kind === message.kind) ||
          received.find(({ kind }) => kind === message.kind) !== message ||
          Boolean(message.question && !this.script.entered.has(message.question)));
      return keep(
        'read',
        label || secret || (this.who.ids?.values.includes(text) ? 'id' : 'value'),
        before === undefined ? place : `between(${place}, ${quote(before)}, ${quote(after)})`,
        isLate,
      );
    }
    const isShared = this.#sightings[1 - side].sent.has(text) && !this.who.ids?.values.includes(text);
    const isWord = !looksRandom(text) || /@/.test(text) || /name|nick/i.test(leaf.key);
    if (secret || !message.isSent || (isShared && isGuarded(leaf)))
      return keep('secret', secret ?? (label || 'token'), '');
    const isLate = !message.request && !this.script.entered.has(message);
    const mask =
      isWord && !/^\d+$/.test(text) ? `u*******${text.includes('@') ? '@example.com' : ''}` : maskOf(text);
    return keep('made', label || (isWord ? 'name' : 'id'), `like(${quote(mask)})`, isLate);
  }

  /** @type {(place: string, variable: Variable) => string} */
  #keep(place, variable) {
    const taken = [...RESERVED, ...[...this.variables.values()].map(({ name }) => name)];
    if (!this.variables.has(place))
      this.variables.set(place, { ...variable, name: nameFor(variable.name, taken) });
    return `me.${this.variables.get(place)?.name}`;
  }

  /** @type {(name: string, message: Message) => string} a value that the user has to give */
  demand = (name, message) => this.#keep(name, { source: 'secret', name, code: '', message });

  /** @type {(leaf: Leaf, text: string) => [before: string, after: string]} the fixed text on either side */
  #around({ value: whole, key }, text) {
    const at = indexOfWord(whole, text);
    const isTyped = (/** @type {string} */ word) =>
      this.#sightings.filter(({ sent }) => sent.has(word)).length === 1;
    const words = whole.slice(Math.max(0, at - 80), at).split(/([^\w.@-]+)/);
    // The server's own line has a cookie's attributes where this text has the cookie before it.
    if (key === 'cookies') return [words.join('').split(' ').at(-1) ?? '', ';'];
    const fixed = words
      .slice(
        words.findLastIndex(
          (/** @type {string} */ word) =>
            looksRandom(word) ||
            word === this.who.room ||
            isTyped(word) ||
            blank(word, this.secrets) !== word,
        ) + 1,
      )
      .join('');
    let length = /(\b[\w-]+\W*){1,4}$/.exec(fixed)?.[0].length ?? fixed.length;
    while (length < fixed.length && whole.indexOf(fixed.slice(-length)) !== at - length) length++;
    return [fixed.slice(fixed.length - length), whole[at + text.length] ?? ''];
  }

  /** @type {(leaf: Leaf, context: Context) => string | undefined} for a number that goes up by one each time */
  #counter({ value, key, path }, { side, message }) {
    if (
      message.request ||
      !/^\d{1,6}$/.test(String(value)) ||
      !COUNTER_KEY.test(wordsOf(key)) ||
      (key === '' && path.length === 1)
    )
      return;
    const holders = this.visits[side].sent.filter(({ args }) =>
      /^\d+$/.test(isScalar(valueAt(args, path)) ? valueAt(args, path) : ''),
    );
    for (const [scope, all] of /** @type {const} */ ([
      ['', holders],
      [message.kind, groupBy(holders, ({ kind }) => kind).get(message.kind) ?? []],
    ])) {
      const numbers = all.map(({ args }) => Number(valueAt(args, path)));
      if (numbers.length > 1 && numbers.every((number, at) => number === numbers[0] + at))
        return `++${this.#keep(`count ${scope} ${path}`, { source: 'made', name: `last ${key || 'number'}`, code: String(numbers[0] - 1), message })}`;
    }
  }
}

/** @param {Leaf} leaf both browsers sent it, and it may be what lets them in */
const isGuarded = ({ key, value }) =>
  KEY_LIKE.test(wordsOf(key)) || (String(value).length >= 20 && looksRandom(value) && !isIdKey(key));

/** @type {(value: string | number, at: number) => string | undefined} for the time at which a message was sent */
function timeCode(value, at) {
  const isNear = (/** @type {number} */ ms) => Math.abs(ms - at) < NEAR_MS;
  if (typeof value === 'number')
    return isNear(value) ? 'Date.now()' : isNear(1000 * value) ? 'Math.floor(Date.now() / 1000)' : undefined;
  if (/^\d{13}$/.test(value) && isNear(Number(value))) return 'String(Date.now())';
  return /^\d{4}-\d\d-\d\dT/.test(value) && isNear(Date.parse(value))
    ? 'new Date().toISOString()'
    : undefined;
}
