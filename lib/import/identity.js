/** Finds the room that two browsers shared, and the id by which each was known to the other. */
import { BEATS, ENTERS, isCalled, isTag } from './kinds.js';
import {
  groupBy,
  indexOfWord,
  isAddressKey,
  isIdKey,
  isNameKey,
  isPeerKey,
  isScalar,
  isSecretKey,
  isValue,
  looksRandom,
  valueAt,
  wordsOf,
} from './leaves.js';
import { segmentsOf } from './visit.js';

/** @typedef {import('./visit.js').Visit} Visit */
/** @typedef {import('./visit.js').Message} Message */
/** @typedef {import('./leaves.js').Leaf} Leaf */
/**
 * @typedef {object} Ids
 * @property {string[]} values each browser's
 * @property {'socket' | 'told' | 'unknown'} from Socket.IO's own, one that is made or given, or one that only the others learn
 * @property {{ message: Message, leaf: Leaf }} [source] where the first browser made or got its own
 */

const ROOM_WORD =
  /room|channel|topic|board|lobby|meeting|\b(doc|document|group|game|match|table|space|session|call|conference|hash)/;
const COMMON_SEGMENT =
  /^(|ws|wss|websocket|socket|api|app|v\d|rooms?|chat|board|call|signal(ing)?|live|login|join|index|home|play)$|\.\w{2,4}$/i;
/** A client says who and where it is within its first few messages. */
const EARLY = 12;
/** This long after it has said so, the server has told it all that it needs. */
export const SETTLED_MS = 2000;

/** @type {(visit: Visit) => Message[]} all that the browser said to the server as it came in */
const openingOf = ({ exchanges, handshake, sent, origin }) => [
  ...exchanges.filter(({ at, request }) => at <= (sent[0] ?? handshake).at && request.url.origin === origin),
  handshake,
  ...sent.slice(0, EARLY),
];

/** @type {(visits: Visit[]) => Message[]} what the socket told the first browser before the second came */
const toldAlone = ([first, second]) =>
  first.received.slice(0, EARLY).filter(({ at }) => at < second.handshake.at);

/**
 * @param {Visit[]} visits
 * @param {string | undefined} room
 * @returns {{ message: Message, leaf: Leaf } | undefined} where the server gave the first browser the room's name, if it did
 */
export function findIssue(visits, room) {
  const [first] = visits;
  const leafIn = (/** @type {Message} */ { leaves }) =>
    leaves.find(
      (leaf) => !leaf.isKey && (isValue(leaf, room) || (leaf.key === 'code' && String(leaf.value) === room)),
    );
  const namedAt = Math.min(
    ...openingOf(first)
      .filter(leafIn)
      .map(({ at }) => at),
  );
  // What a GET lists is there for everyone, and was not made for this visit.
  const answers = first.exchanges
    .filter(({ request }) => request.url.origin === first.origin && request.method !== 'GET')
    .map(({ answer }) => answer);
  for (const message of [...answers, ...toldAlone(visits)]) {
    const leaf = leafIn(message);
    const isReadable = !message.request || leaf?.path[1] === 'json';
    if (leaf && isReadable && (message.question ?? message).at < namedAt) return { message, leaf };
  }
}

/**
 * @param {Visit[]} visits
 * @param {Visit[]} others those of further takes, in which a room may have another name
 * @returns {string | undefined}
 */
export function findRoom(visits, others) {
  const [first, second, ...later] = [...visits, ...others].map((visit) =>
    [...openingOf(visit), ...(visit === visits[0] ? toldAlone(visits) : [])].flatMap((message) =>
      message.leaves
        .filter(
          (leaf) => isScalar(leaf.value) && !leaf.isKey && !isTag(message, leaf) && !isSecretKey(leaf.key),
        )
        .map((leaf) => ({ ...leaf, message, text: String(leaf.value) })),
    ),
  );
  const { page } = visits[1];
  const inPage = page
    ? [...segmentsOf(page).slice(-2), ...page.searchParams.values(), page.hash.slice(1)]
    : [];
  /** @type {(leaves: typeof first, text: string) => boolean} */
  const has = (leaves, text) => leaves.some((leaf) => indexOfWord(leaf.text, text) >= 0);
  /** @type {Map<string, number>} */
  const scores = new Map();
  for (const { key, path, message, text: whole } of second) {
    const isPage = message.request?.url === page;
    // A topic such as room:demo holds the room.
    const text =
      inPage.findLast(
        (part) => !COMMON_SEGMENT.test(part) && /:/.test(whole) && indexOfWord(whole, part) > 0,
      ) ?? whole;
    if (text.length > 200 || !has(first, text)) continue;
    const isNamed =
      key === 'path'
        ? ROOM_WORD.test(valueAt(message.args, [0, 'path', Number(path[2]) - 1]) ?? '')
        : ROOM_WORD.test(wordsOf(key));
    if (COMMON_SEGMENT.test(text) && (key === 'path' || !isNamed)) continue;
    const isJoined =
      (key === '' || /^(id|name|data|payload)$/.test(key)) &&
      (isCalled(message, ROOM_WORD) || isCalled(message, /join|subscribe|enter/));
    const hasChanged = later.length > 0 && !has(later[0], text);
    const score =
      (isNamed ? (/room/i.test(key) ? 3 : 2) : 0) +
      (isJoined && (typeof valueAt(message.args, path) === 'string' || isCalled(message, ENTERS)) ? 2 : 0) +
      (inPage.includes(text) && !isPage && (text.length > 2 || isNamed) ? 3 : 0) +
      (hasChanged ? 4 : 0);
    if (score > (scores.get(text) ?? 0)) scores.set(text, score);
  }
  return [...scores].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/**
 * An id is a value that the two browsers had in the same place, but not alike, and that the other one learnt.
 * @param {Visit[]} visits
 * @returns {Ids | undefined}
 */
export function findIds(visits) {
  const [own, twins] = visits.map((visit) => {
    const early = [
      ...openingOf(visit).flatMap((each) => [each, ...(each.request && each.answer ? [each.answer] : [])]),
      ...visit.received.slice(0, EARLY),
    ];
    // What comes of the user's own doing, such as the id of a new card, is not the user's.
    const repeated = [...groupBy(visit.sent, ({ kind }) => kind).values()].filter(
      (all) => all.length > 1 && !isCalled(all[0], ENTERS) && !isCalled(all[0], BEATS),
    );
    const enteredAt = (
      visit.sent.slice(0, EARLY).findLast((each) => isCalled(each, ENTERS)) ??
      visit.sent[0] ??
      visit.handshake
    ).at;
    const until = Math.min(enteredAt + SETTLED_MS, ...repeated.map(([{ at }]) => at));

    return groupBy(
      early.filter(({ at }) => at < until).sort((a, b) => a.at - b.at),
      ({ isSent, kind }) => `${isSent} ${kind}`,
    );
  });
  /** @type {(Ids & { isName?: boolean })[]} */
  const candidates = visits[0].socketIo
    ? [{ from: 'socket', values: visits.map(({ socketIo }) => String(socketIo?.id)) }]
    : [];
  for (const [kind, [message]] of own) {
    for (const leaf of message.leaves) {
      const { path, key, value, isKey } = leaf;
      const twin = valueAt(twins.get(kind)?.[0].args, path);
      const mayBeId = isIdKey(key) || isNameKey(key) || key === '' || looksRandom(value);
      if (
        isKey ||
        !mayBeId ||
        isSecretKey(key) ||
        !isScalar(value) ||
        !isScalar(twin) ||
        twin === value ||
        String(value).length > 100
      )
        continue;
      candidates.push({
        from: 'told',
        source: { message, leaf },
        values: [String(value), String(twin)],
        isName: !isIdKey(key) || isNameKey(key),
      });
    }
  }
  const [sent, received] = /** @type {const} */ (['sent', 'received']).map((part) =>
    visits.map((visit) =>
      groupBy(
        visit[part]
          .slice(0, 500)
          .flatMap(({ leaves }) => leaves)
          .filter(({ value }) => isScalar(value)),
        ({ value }) => String(value),
      ),
    ),
  );
  /** @type {(leaves: typeof sent[0], value: string, isWanted?: (leaf: Leaf) => boolean) => boolean} */
  const has = (leaves, value, isWanted = () => true) =>
    Boolean(leaves.get(value)?.some((leaf) => isValue(leaf, value) && isWanted(leaf)));
  /** @type {(leaf: Leaf) => boolean} */
  const isAddress = ({ key }) => isAddressKey(key);
  const learnt = candidates.filter(
    ({ values }) =>
      [0, 1].some((at) => has(received[at], values[1 - at])) &&
      ![0, 1].some((at) => has(sent[at], values[at], isAddress) && !has(sent[at], values[1 - at], isAddress)),
  );
  /** @type {(isWanted: (leaf: Leaf) => boolean) => Ids | undefined} */
  const addressed = (isWanted) =>
    learnt.find(({ values }) => [0, 1].some((at) => has(sent[at], values[1 - at], isWanted)));
  const found = addressed(isAddress) ?? addressed(({ key }) => isPeerKey(key));
  if (found) return found;
  const [toSecond, toFirst] = sent.map(
    (leaves, at) =>
      [...leaves].find(
        ([value, all]) => all.some(isAddress) && has(received[at], value) && !has(sent[1 - at], value),
      )?.[0],
  );
  if (toFirst && toSecond) return { from: 'unknown', values: [toFirst, toSecond] };
  return learnt.find(({ isName }) => !isName) ?? learnt[0];
}
