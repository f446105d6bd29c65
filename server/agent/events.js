/** The count, CPU time and time to reply of each Socket.IO event, while a profile is taken. */
import { createHook, executionAsyncResource } from 'node:async_hooks';
import { onSocketIo } from './libraries.js';

/**
 * @typedef {object} EventTotals
 * @property {string} name
 * @property {number} count
 * @property {number} cpuMs of its listeners, and of the callbacks and promises that they started
 * @property {number} replies
 * @property {number} replyMs
 * @property {number} owed replies not yet given
 */

/** @typedef {{ totals: EventTotals, weight: number }} Timed an event that stands for `weight` of its name */

/** Clients choose the names. */
const MAX_NAMES = 100;
const MAX_NAME_CHARACTERS = 80;
/** A connection outlives the event that opened it, and what arrives on it later is not that event's work. */
const LASTING = new Set(['TCPWRAP', 'TLSWRAP', 'PIPEWRAP', 'UDPWRAP', 'MESSAGEPORT', 'WORKER']);
/** Reading the CPU clock is a system call, so of a frequent event only some are timed, and each stands for several. */
const TIMED = { first: 200, thenOneIn: 8 };
const OWNER = Symbol('signalbench event');

/** @type {Map<string, EventTotals> | null} */
let events = null;
/** @type {Timed | undefined} the timed event whose work is running */
let current;
/** @type {EventTotals | undefined} the one that Socket.IO is taking in */
let arriving;
let switchedAtMs = 0;

/** @param {Timed | undefined} next */
function switchTo(next) {
  if (next === current) return;
  const { user, system } = process.cpuUsage();
  const atMs = (user + system) / 1000;
  if (current) current.totals.cpuMs += (atMs - switchedAtMs) * current.weight;
  switchedAtMs = atMs;
  current = next;
}

const hook = createHook({
  init(_id, type, _trigger, /** @type {any} */ resource) {
    if (current && !LASTING.has(type) && !(type === 'Timeout' && resource._repeat))
      Reflect.set(resource, OWNER, current);
  },
  before: () => switchTo(/** @type {any} */ (executionAsyncResource())[OWNER]),
});

/**
 * @param {Map<string, EventTotals>} all
 * @param {unknown} label
 */
function totalsOf(all, label) {
  const given = typeof label === 'object' ? '' : String(label).slice(0, MAX_NAME_CHARACTERS);
  const name = all.has(given) || all.size < MAX_NAMES ? given : '(other)';
  let totals = all.get(name);
  if (!totals) {
    totals = { name, count: 0, cpuMs: 0, replies: 0, replyMs: 0, owed: 0 };
    all.set(name, totals);
    hook.enable();
  }
  return totals;
}

onSocketIo((prototype) => {
  const { onevent, ack } = prototype;
  prototype.onevent = function (/** @type {any} */ packet) {
    if (events) {
      const totals = (arriving = totalsOf(events, packet.data?.[0]));
      const weight = ++totals.count <= TIMED.first ? 1 : TIMED.thenOneIn;
      switchTo(Math.random() * weight < 1 ? { totals, weight } : undefined);
    }
    return onevent.call(this, packet);
  };
  prototype.ack = function (/** @type {number} */ id) {
    const reply = ack.call(this, id);
    return events && arriving ? timeReply(arriving, reply) : reply;
  };
});

/**
 * @param {EventTotals} totals
 * @param {Function} reply
 */
function timeReply(totals, reply) {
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
  /** @type {Map<string, EventTotals>} */
  const all = (events = new Map());
  return {
    /** @returns {[string, number][]} */
    listOwed: () => [...all.values()].filter(({ owed }) => owed > 0).map(({ name, owed }) => [name, owed]),
    stop() {
      hook.disable();
      switchTo(undefined);
      events = null;
      arriving = undefined;
      return [...all.values()];
    },
  };
}
