/** Which event's work is running while a profile is taken, and each event's count, CPU time and time to reply. */
import { createHook, executionAsyncResource } from 'node:async_hooks';
import { createOrigins } from './origins.js';
import { forgetReceivers, isInSend, takeSendsMs, watchSends } from './sends.js';

/**
 * @typedef {object} EventTotals
 * @property {string} name
 * @property {number} count
 * @property {number} cpuMs of its listeners, and of the callbacks and promises that they started
 * @property {number} replies
 * @property {number} replyMs
 * @property {number} owed replies not yet given
 */

/**
 * @typedef {object} Timed the work of one event
 * @property {EventTotals} totals
 * @property {number} weight how many of its name it stands for
 * @property {number} origin
 * @property {{ left: number }} stacks how many more of its calls may be read
 */

/** @typedef {[fromMs: number, toMs: number, origin: number, weight: number]} Span when such work ran */

/** Clients choose the names. */
const MAX_NAMES = 100;
const MAX_NAME_CHARACTERS = 80;
/** A connection outlives the event that opened it, and what arrives on it later is not that event's work. */
const LASTING = new Set(['TCPWRAP', 'TLSWRAP', 'PIPEWRAP', 'UDPWRAP', 'MESSAGEPORT', 'WORKER']);
/** Reading the CPU clock is a system call, so of a frequent event only some are timed, and each stands for several. */
const TIMED = { first: 200, thenOneIn: 8 };
const STACKS = { firstEvents: 3, perEvent: 32 };
const OWNER = Symbol('signalbench event');

/** @type {{ events: Map<string, EventTotals>, origins: ReturnType<typeof createOrigins>, spans: Span[] } | null} */
let watch = null;
/** @type {Timed | undefined} the timed event whose work is running */
let current;
let switchedAt = { ms: 0, cpuMs: 0 };

function endSpan() {
  const { user, system } = process.cpuUsage();
  const now = { ms: Math.round(performance.now() * 1000) / 1000, cpuMs: (user + system) / 1000 };
  if (current) {
    current.totals.cpuMs += (now.cpuMs - switchedAt.cpuMs) * current.weight;
    watch?.spans.push([switchedAt.ms, now.ms, current.origin, current.weight]);
  }
  switchedAt = now;
}

/** @param {Timed | undefined} next */
function switchTo(next) {
  if (next === current) return;
  endSpan();
  current = next;
}

const hook = createHook({
  init(_id, type, _trigger, /** @type {any} */ resource) {
    if (!watch || !current || LASTING.has(type) || (type === 'Timeout' && resource._repeat)) return;
    const isRead = !isInSend() && current.stacks.left-- > 0;
    Reflect.set(
      resource,
      OWNER,
      isRead ? { ...current, origin: watch.origins.ofCall(current.origin) } : current,
    );
  },
  before: () => switchTo(/** @type {any} */ (executionAsyncResource())[OWNER]),
});

export const isWatching = () => watch !== null;

/**
 * What runs from now until the next callback is this event's work, and so is whatever it sets off.
 * @param {unknown} label
 * @param {object} [from] the connection that it came on
 * @returns {EventTotals | undefined} nothing unless a profile is being taken
 */
export function beginEvent(label, from) {
  if (!watch) return undefined;
  const { events, origins } = watch;
  const given = typeof label === 'object' ? '' : String(label).slice(0, MAX_NAME_CHARACTERS);
  const name = events.has(given) || events.size < MAX_NAMES ? given : '(other)';
  let totals = events.get(name);
  if (!totals) {
    totals = { name, count: 0, cpuMs: 0, replies: 0, replyMs: 0, owed: 0 };
    events.set(name, totals);
    hook.enable();
  }
  forgetReceivers(from);
  const weight = ++totals.count <= TIMED.first ? 1 : TIMED.thenOneIn;
  if (Math.random() * weight >= 1) switchTo(undefined);
  else {
    const stacks = {
      left: totals.count <= STACKS.firstEvents || origins.isRested(name) ? STACKS.perEvent : 0,
    };
    switchTo({ totals, weight, origin: origins.ofEvent(name), stacks });
  }
  return totals;
}

/**
 * For an event that may happen in the middle of another's work, as when a listener ends a connection.
 * @template T
 * @param {string} name
 * @param {() => T} work
 */
export function duringEvent(name, work) {
  const outer = current;
  beginEvent(name);
  try {
    return work();
  } finally {
    if (watch) switchTo(outer);
  }
}

/**
 * @param {EventTotals} totals
 * @param {Function} reply
 */
export function timeReply(totals, reply) {
  const askedAtMs = performance.now();
  totals.owed++;
  let isOwed = true;
  return (/** @type {unknown[]} */ ...args) => {
    if (isOwed) {
      isOwed = false;
      totals.owed--;
      totals.replies++;
      totals.replyMs += performance.now() - askedAtMs;
    }
    return reply(...args);
  };
}

export function watchEvents() {
  const { events, origins, spans } = (watch = {
    events: /** @type {Map<string, EventTotals>} */ (new Map()),
    origins: createOrigins(),
    spans: /** @type {Span[]} */ ([]),
  });
  // A profile has the line where each caller starts, and only a stack has the line of the call.
  watchSends(() => origins.isRested(null) && origins.ofCall(origins.ofEvent(null)));
  return {
    takeTurn() {
      if (current) endSpan();
      /** @type {[event: string, replies: number][]} */
      const owed = [...events.values()].filter((each) => each.owed > 0).map((each) => [each.name, each.owed]);
      return { owed, spans: spans.splice(0), sendsMs: takeSendsMs() };
    },
    stop() {
      hook.disable();
      watchSends(null);
      switchTo(undefined);
      watch = null;
      return { events: [...events.values()], origins: origins.list };
    },
  };
}
