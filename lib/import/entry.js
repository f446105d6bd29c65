/** Finds the messages by which each browser got in, and what the server confirmed each of them with. */
import { carriersOf } from './deliveries.js';
import { BEATS, ENTERS, LEAVES, isCalled } from './kinds.js';

/** @typedef {import('./visit.js').Visit} Visit */
/** @typedef {import('./visit.js').Message} Message */

/** A page reacts within `quick`, and a person does not. A call's signals may take `call` to come. */
export const MS = { atOnce: 30, quick: 150, burst: 1000, answer: 2000, call: 5000 };
const MOST_ALIKE = 3;
const MOST_STEPS = 12;

/** @param {Message[]} messages in order */
export const spanOf = (messages) => (messages.at(-1)?.at ?? 0) - (messages[0]?.at ?? 0);

/**
 * @param {Visit[]} visits
 * @param {Message[][][]} kinds for each, what each browser sent
 * @param {object} known
 * @param {(message: Message) => unknown} known.peerIn
 * @param {(message: Message) => boolean} known.isCall
 * @param {Map<Message, Message>} known.echoes
 * @param {(message: Message, withinMs: number) => unknown} known.introductionBefore
 */
export function findEntry(visits, kinds, { peerIn, isCall, echoes, introductionBefore }) {
  const isForPeer = (/** @type {Message} */ message) => Boolean(peerIn(message)) || isCall(message);
  /** @param {Message[][]} sides */
  function isAction(sides) {
    const [first] = sides.flat();
    if (sides.some((own) => own.length > MOST_ALIKE || spanOf(own) > MS.burst || own.some(isForPeer)))
      return true;
    const greets =
      first === sides[0][0] && first !== visits[0].sent[0] && introductionBefore(first, MS.quick);
    return !isCalled(first, ENTERS) && (carriersOf(first).length > 0 || isCalled(first, BEATS) || greets);
  }
  const actions = new Set(kinds.filter(isAction).flat(2));
  const isAutomatic = (/** @type {Message} */ message) => echoes.has(message) || isCalled(message, BEATS);

  const entries = visits.map(({ sent, received, handshake }) => {
    const actedAt = sent.find((each) => actions.has(each) && !isAutomatic(each))?.at ?? Infinity;
    const own = sent.filter((each, at) => {
      if (actions.has(each) || isCalled(each, LEAVES)) return false;
      const isOfBoth = visits.every((visit) => visit.sent.some(({ kind }) => kind === each.kind));
      const isPrompt = at === 0 || each.at - (sent[at - 1] ?? handshake).at < MS.burst;
      return isCalled(each, ENTERS)
        ? isOfBoth || each.at <= actedAt
        : isOfBoth && each.at <= actedAt && isPrompt;
    });
    // A page may go straight on from the server's last answer, as when it announces itself to the room.
    for (const next of own.length > 0 ? sent.slice(sent.indexOf(own[own.length - 1]) + 1, MOST_STEPS) : []) {
      const { at, answer, kind } = own[own.length - 1];
      const answeredAt = Math.min(
        (answer ?? received.find((each) => each.at >= at))?.at ?? at,
        at + MS.answer,
      );
      const isPlain =
        !isForPeer(next) && !isAutomatic(next) && !isCalled(next, LEAVES) && carriersOf(next).length === 0;
      if (!isPlain || next.kind === kind || next.at - answeredAt >= MS.atOnce) break;
      own.push(next);
    }
    return own;
  });

  const hasHost = entries[0].some(
    (each) => isCalled(each, ENTERS) && !entries[1].some(({ kind }) => kind === each.kind),
  );
  const stepsOf = (/** @type {number} */ side) =>
    [undefined, ...entries[side]].map((message) => ({
      message,
      wait: findWait(visits, entries, side, message, peerIn),
    }));
  return {
    entries,
    /** The second browser's, which found somebody in the room. */
    steps: stepsOf(1),
    /** The first browser's, if it opened the room in another way. The greeting has come by then. */
    hostSteps: hasHost ? stepsOf(0).slice(1) : [],
  };
}

/**
 * @param {Visit[]} visits
 * @param {Message[][]} entries
 * @param {number} own the browser whose step it is
 * @param {Message | undefined} step none stands for the opening of the socket
 * @param {(message: Message) => unknown} peerIn
 * @returns {Message[]} what confirmed that step, for the first browser or the second; any one of them will do
 */
function findWait(visits, entries, own, step, peerIn) {
  if (step?.answer) return [];
  const [first, second] = visits.map(({ messages, handshake }, side) => {
    const twin = side === own ? step : entries[side].find(({ kind }) => kind === step?.kind);
    if (step && !twin) return [];
    const next = entries[side][twin ? entries[side].indexOf(twin) + 1 : 0];
    const between = messages.slice(twin ? messages.indexOf(twin) + 1 : 0, next && messages.indexOf(next));
    return between.filter(
      ({ isSent, question, at }) => !isSent && !question && at - (twin ?? handshake).at < MS.answer,
    );
  });
  // The first browser was alone, so what it heard of the second confirms nothing.
  const alone = first.filter(
    (each) => !peerIn(each) && (each === first[0] || each.at < visits[1].handshake.at),
  );
  // A step that only one of them took, such as the opening of the room.
  if (step && !entries[1 - own].some(({ kind }) => kind === step.kind))
    return isCalled(step, ENTERS) ? [alone, second][own].slice(0, 1) : [];
  const common = second.find(({ kind }) => alone.some((each) => each.kind === kind));
  return common ? [common] : alone[0] && second[0] && step ? [alone[0], second[0]] : [];
}
