/**
 * Makes a profile show whether a message was one of many. A reply and a broadcast run the same library code, so each
 * send passes through one of two functions, whose names lib/target/profile/owners.js looks for in a stack.
 */
import { executionAsyncId } from 'node:async_hooks';

/** One peer, and the sender, who is no longer known once a listener has waited for something. */
const FEW = 2;
/** Reading the CPU clock is a system call, so after a turn's first send only a few are timed. */
const TIMED_ONE_IN = 64;

/** @type {(() => void) | null} */
let onMany = null;
/** @type {WeakSet<object>} */
const marked = new WeakSet();
/** @type {object[]} the first of those that the running callback has sent to */
let receivers = [];
/** @type {object | undefined} whose event came last: what goes back to it is a reply */
let sender;
let callbackId = 0;
let isSending = false;
let tally = { sends: 0, timed: 0, cpuMs: 0 };

/** @typedef {(send: Function, socket: object, args: unknown[]) => unknown} Send */
/** @type {Send} */
const timeSend = (send, socket, args) => {
  if (tally.sends++ > 0 && Math.random() * TIMED_ONE_IN >= 1) return send.apply(socket, args);
  const before = process.cpuUsage();
  const result = send.apply(socket, args);
  const { user, system } = process.cpuUsage(before);
  tally.timed++;
  tally.cpuMs += (user + system) / 1000;
  return result;
};
/** @type {Send} */
const sendToFew = (send, socket, args) => timeSend(send, socket, args);
/** @type {Send} */
const sendToMany = (send, socket, args) => timeSend(send, socket, args);

export const isInSend = () => isSending;

/** The CPU time of the sends since the last call. */
export function takeSendsMs() {
  const { sends, timed, cpuMs } = tally;
  tally = { sends: 0, timed: 0, cpuMs: 0 };
  return timed > 0 ? (sends * cpuMs) / timed : 0;
}

/**
 * One read from a socket may hold several messages, and each has its own receivers.
 * @param {object} [from] the connection that the next one came on
 */
export function forgetReceivers(from) {
  receivers = [];
  sender = from;
}

/**
 * @param {any} prototype of a library's connections
 * @param {string} method that sends one message
 */
export function markSends(prototype, method) {
  if (marked.has(prototype) || !prototype[method]) return;
  marked.add(prototype);
  const send = prototype[method];
  prototype[method] = function (/** @type {unknown[]} */ ...args) {
    // Engine.IO sends through ws.
    if (!onMany || isSending) return send.apply(this, args);
    if (callbackId !== executionAsyncId()) receivers = [];
    callbackId = executionAsyncId();
    const isNew = this !== sender && receivers.length <= FEW && !receivers.includes(this);
    if (isNew && receivers.push(this) > FEW) onMany();
    isSending = true;
    try {
      return receivers.length > FEW && this !== sender
        ? sendToMany(send, this, args)
        : sendToFew(send, this, args);
    } finally {
      isSending = false;
    }
  };
}

/** @param {(() => void) | null} listener is called inside each call that turns out to have many receivers; null to stop */
export function watchSends(listener) {
  onMany = listener;
  forgetReceivers();
}
