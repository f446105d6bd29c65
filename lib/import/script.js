/** Sorts what the browsers sent: the steps that get a client in, reactions, a heartbeat, and what the user did. */
import { mean, median } from 'simple-statistics';
import { carriersOf, findDelivery } from './deliveries.js';
import { MS, findEntry, spanOf } from './entry.js';
import { BEATS, LEAVES, isCalled, isTag } from './kinds.js';
import { groupBy, isBranch, isPeerKey, isScalar, isValue, valueAt } from './leaves.js';

/** @typedef {import('./visit.js').Visit} Visit */
/** @typedef {import('./visit.js').Message} Message */
/**
 * @typedef {object} Send one form of message, which is replayed from one example
 * @property {Message} example
 * @property {Message[]} all
 * @property {boolean} isDirect it names the peer that it is for
 * @property {boolean} isOneWay it passed from only one of the browsers to the other
 * @property {Message} [trigger] what the example was a reaction to
 * @property {import('./deliveries.js').Delivery} [delivery]
 */
/**
 * @typedef {object} Reaction
 * @property {Message} trigger
 * @property {Send[]} sends
 * @property {'call' | 'once' | 'always'} repeats a pair of peers makes one call, whoever begins it
 * @property {import('./leaves.js').Leaf} [flag] the trigger counts only with this boolean there, or the user's own id
 * @property {boolean} isOneSided both peers get the trigger, and only one of them reacts
 */
/** @typedef {ReturnType<typeof sortMessages>} Script */

const MOST_FORMS = 100;
/** Two browsers that come and go cause no more updates of one kind than this. */
export const MOST_UPDATES = 4;

/**
 * @param {Visit[]} visits
 * @param {{ room?: string, ids?: import('./identity.js').Ids }} who
 */
export function sortMessages(visits, { room, ids }) {
  const sides = new Map(visits.flatMap(({ messages }, side) => messages.map((message) => [message, side])));
  const sideOf = (/** @type {Message} */ message) => Number(sides.get(message));
  /** @type {(leaf: import('./leaves.js').Leaf, message: Message) => boolean} a bare number may be a peer's id by chance */
  const isAddress = ({ key, path, value }, message) =>
    isPeerKey(key) &&
    (key !== '' ||
      typeof value !== 'number' ||
      visits[sideOf(message)].sent.every(
        ({ kind, args }) => kind !== message.kind || valueAt(args, path) === value,
      ));
  /** @param {Message} message @returns where it names the other browser */
  const peerIn = (message) =>
    message.leaves
      .filter(
        (leaf) =>
          isValue(leaf, ids?.values[1 - sideOf(message)]) && (!message.isSent || isAddress(leaf, message)),
      )
      .sort((a, b) => a.path.length - b.path.length)
      .at(0);
  /** @param {Message} message */
  const isCall = (message) =>
    message.leaves.some(
      ({ value }) => typeof value === 'string' && /^(v=0\r?\n|(a=)?candidate:)/.test(value),
    ) ||
    (Boolean(peerIn(message)) &&
      isCalled(message, /\b(offer|answer|candidate|ice|sdp|signal)\b/) &&
      !message.question);
  /** The first message of each kind that names the peer. */
  const introductions = visits.map(({ received }) =>
    [...groupBy(received.filter(peerIn), ({ kind }) => kind).values()].map(([first]) => first),
  );
  /** @type {(message: Message, withinMs: number) => Message | undefined} */
  const introductionBefore = (message, withinMs) =>
    introductions[sideOf(message)].findLast(({ at }) => at <= message.at && message.at - at <= withinMs);

  const sent = visits.flatMap((visit) => visit.sent).filter((message) => !isCalled(message, LEAVES));
  const kinds = [...groupBy(sent, ({ kind }) => kind).values()];
  const bySide = (/** @type {Message[]} */ all) =>
    [0, 1].map((side) => all.filter((each) => sideOf(each) === side));

  const echoes = findEchoes(visits, kinds.map(bySide), peerIn, [room, ...(ids?.values ?? [])]);
  const { entries, steps, hostSteps } = findEntry(visits, kinds.map(bySide), {
    peerIn,
    isCall,
    echoes,
    introductionBefore,
  });
  const entered = new Set(entries.flat());
  const togetherAt = Math.max(...entries.map((own, side) => (own.at(-1) ?? visits[side].handshake).at));
  const identities = new Set([
    ...(ids?.values ?? []),
    ...[...entered, ...visits.map(({ handshake }) => handshake)].flatMap(({ leaves }) =>
      leaves.filter(({ isKey }) => !isKey).map(({ value }) => String(value)),
    ),
  ]);

  /** @type {Map<Message, { trigger: Message, repeats: Reaction['repeats'] }>} */
  const causes = new Map();
  for (const [side, own] of bySide(sent.filter((each) => !entered.has(each))).entries()) {
    const calls = own.filter(isCall);
    const offer = visits[side].received.find((each) => each.at <= calls[0]?.at && isCall(each));
    const opening =
      calls[0] &&
      (offer ??
        introductionBefore(calls[0], MS.answer) ??
        introductions[side].find(({ at }) => at <= calls[0].at) ??
        visits[side].received.findLast(({ at }) => at <= calls[0].at));
    /** @param {Message} introduction it tells that the peer has come, and is not one of the things that the peer says */
    const isArrival = (introduction) =>
      introduction.at - introductions[side][0].at < MS.quick &&
      carriersOf(introduction).length === 0 &&
      visits[side].received.filter(({ kind }) => kind === introduction.kind).length <= MOST_UPDATES;
    const counts = groupBy(own, ({ kind }) => kind);
    for (const message of own) {
      const isRare = spanOf(counts.get(message.kind) ?? []) < MS.quick;
      const introduction = introductionBefore(message, isRare ? MS.quick : MS.atOnce);
      const isFirst = counts.get(message.kind)?.[0] === message || isRare;
      if (opening && isCall(message) && message.at - calls[0].at < MS.call)
        causes.set(message, { trigger: opening, repeats: 'call' });
      else if (echoes.has(message))
        causes.set(message, { trigger: /** @type {Message} */ (echoes.get(message)), repeats: 'always' });
      else if (introduction && isFirst && (peerIn(message) || isArrival(introduction)))
        causes.set(message, { trigger: introduction, repeats: 'once' });
    }
  }

  /** @type {(all: Message[], trigger?: Message) => Send} */
  const toSend = (all, trigger) => {
    const seen = all.filter(({ at }) => at >= togetherAt);
    const bytes = mean(all.map((each) => each.bytes));
    const example = (seen.length > 0 ? seen : all).reduce((a, b) =>
      Math.abs(b.bytes - bytes) < Math.abs(a.bytes - bytes) ? b : a,
    );
    const sends = seen.map((message) => ({ message, heard: visits[1 - sideOf(message)].received }));
    const delivery = findDelivery(sends, example, identities);
    const isOneWay = visits.some(
      (visit) =>
        !visit.sent.some(({ kind }) => kind === example.kind) ||
        !visit.received.some(({ kind }) => kind === delivery?.arrival.kind),
    );
    return { example, all, trigger, isDirect: Boolean(peerIn(example)), isOneWay, delivery };
  };

  /** @type {Reaction[]} */
  const reactions = [];
  for (const all of groupBy(
    [...causes],
    ([, { trigger, repeats }]) => `${repeats} ${trigger.kind}`,
  ).values()) {
    const byTrigger = groupBy(all, ([, { trigger }]) => trigger);
    const [[trigger, own]] = [...byTrigger].sort((a, b) => b[1].length - a[1].length);
    const { repeats } = own[0][1];
    const idle =
      repeats !== 'always' &&
      !isCall(trigger) &&
      introductions[1 - sideOf(trigger)].find((each) => each.kind === trigger.kind && !byTrigger.has(each));
    const peer = peerIn(trigger);
    const ownId = (/** @type {Message} */ message) => ids?.values[sideOf(message)];
    /** @type {(leaf: import('./leaves.js').Leaf) => unknown} what the browser that did not react had there */
    const twinOf = ({ path }) =>
      idle && !path.slice(1).some((step) => typeof step === 'number') ? valueAt(idle.args, path) : undefined;
    // The trigger may say who is to begin, with a boolean or with an id.
    const flag = trigger.leaves.find((leaf) =>
      typeof leaf.value === 'boolean'
        ? leaf.path.length < 3 && twinOf(leaf) === !leaf.value
        : ids?.from !== 'unknown' && isValue(leaf, ownId(trigger)) && twinOf(leaf) === leaf.value,
    );
    const namesOne = idle && peer && String(twinOf(peer)) === ownId(idle);
    // One of a call's many candidates stands for the others.
    const alike = groupBy(
      own.map(([message]) => message),
      (message) => (repeats === 'call' ? formOf(message, Boolean(peerIn(message))) : message),
    );
    const sendOf = new Map(
      [...alike.values()].flatMap((same) => {
        const send = toSend(same, trigger);
        return same.map((message) => [message, send]);
      }),
    );
    reactions.push({
      trigger,
      repeats,
      flag,
      isOneSided: Boolean(idle && !flag && !namesOne),
      sends: own.flatMap(([message]) => sendOf.get(message) ?? []),
    });
  }

  const rest = sent.filter((each) => !entered.has(each) && !causes.has(each));
  const [heartbeat] = [...groupBy(rest, ({ kind }) => kind).values()].flatMap((all) => {
    if (!isCalled(all[0], BEATS) || peerIn(all[0])) return [];
    const gaps = bySide(all).flatMap((own) => own.slice(1).map(({ at }, index) => at - own[index].at));
    const everyMs = gaps.length > 0 ? median(gaps) : all[0].at - visits[sideOf(all[0])].handshake.at;
    const send = toSend(all);
    return send.delivery?.carrier
      ? []
      : [{ send: { ...send, delivery: undefined }, everyMs: Math.max(100, Math.round(everyMs / 100) * 100) }];
  });
  const paced = rest.filter(({ kind }) => kind !== heartbeat?.send.example.kind);
  const forms = [...groupBy(paced, (each) => formOf(each, Boolean(peerIn(each)))).values()].sort(
    (a, b) => b.length - a.length,
  );
  const actionSends = forms.slice(0, MOST_FORMS).map((all) => toSend(all));
  const sendOf = new Map(actionSends.flatMap((send) => send.all.map((message) => [message, send])));
  const spanMs = spanOf(paced.toSorted((a, b) => a.at - b.at));

  return {
    sideOf,
    peerIn,
    introductions,
    steps,
    hostSteps,
    entered,
    reactions: reactions.filter(({ repeats }) => repeats !== 'always'),
    /** They need no stamp, so the protocol sends them by itself. */
    echoes: reactions
      .filter(({ repeats }) => repeats === 'always')
      .map(({ trigger, sends }) => ({
        trigger,
        sends: sends.map((send) => ({
          ...send,
          delivery: send.delivery && { arrival: send.delivery.arrival },
        })),
      })),
    heartbeat: /** @type {typeof heartbeat | undefined} */ (heartbeat),
    actions: actionSends,
    order: paced.flatMap((message) => sendOf.get(message) ?? []),
    /** Messages a second from each of the two. A few say little of their pace, so they are spread over the visit. */
    rate:
      paced.length > 2 && spanMs > MS.burst
        ? (500 * (paced.length - 1)) / spanMs
        : (500 * paced.length) / Math.max(MS.burst, visits[1].endedAt - togetherAt),
  };
}

/** @type {(message: Message, isDirect: boolean) => string} alike for those that one example can stand for */
function formOf({ kind, args, bytes, answer }, isDirect) {
  const keys = args.map((arg) =>
    isBranch(arg) && !Array.isArray(arg) ? Object.keys(arg).sort() : typeof arg,
  );
  return JSON.stringify([kind, isDirect, Boolean(answer), keys, Math.floor(Math.log2(Math.max(bytes, 128)))]);
}

/**
 * Finds the kinds that a page sends each time that it gets another, such as a pong or a receipt.
 * @param {Visit[]} visits
 * @param {Message[][][]} kinds for each, what each browser sent
 * @param {(message: Message) => unknown} peerIn
 * @param {unknown[]} identities
 * @returns {Map<Message, Message>} the trigger of each
 */
function findEchoes(visits, kinds, peerIn, identities) {
  /** @type {Map<Message, Message>} */
  const before = new Map();
  for (const { messages } of visits) {
    /** @type {Message | undefined} */
    let last;
    for (const message of messages) {
      if (!message.isSent) last = message;
      else if (last && message.at - last.at < MS.quick) before.set(message, last);
    }
  }
  /** @type {(message: Message, trigger: Message) => boolean} */
  const answers = (message, trigger) =>
    Boolean(peerIn(message) && peerIn(trigger)) ||
    isCalled(message, /\b(pong|ack)\b/) ||
    message.leaves.some(
      (leaf) =>
        !leaf.isKey &&
        isScalar(leaf.value) &&
        !isTag(message, leaf) &&
        !identities.includes(String(leaf.value)) &&
        trigger.leaves.some((each) => !each.isKey && isValue(each, leaf.value)),
    );
  return new Map(
    kinds.flatMap((sides) => {
      const all = sides.flat();
      const kind = before.get(all[0])?.kind;
      const isEcho =
        kind !== all[0].kind &&
        (sides.some((own) => own.length > 1) || isCalled(all[0], /\bpong\b/)) &&
        all.every(
          (each) =>
            before.has(each) &&
            before.get(each)?.kind === kind &&
            answers(each, /** @type {Message} */ (before.get(each))),
        ) &&
        sides.every((own, side) =>
          [0, 1].includes(visits[side].received.filter((each) => each.kind === kind).length - own.length),
        );
      return isEcho
        ? all.map((each) => /** @type {const} */ ([each, /** @type {Message} */ (before.get(each))]))
        : [];
    }),
  );
}
