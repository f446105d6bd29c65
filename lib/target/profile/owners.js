/** Whose work a stack is. "JSON.stringify" helps nobody, so its time goes to the code that asked for it. */
import { endOfFunction } from './source-text.js';

/** @typedef {import('../../public.js').Owner} Owner */
/** @typedef {import('./frames.js').Place} Place */
/** @typedef {import('./frames.js').Frame} Frame */
/** @typedef {Place & { owner: Owner, from?: string }} Site `from` tells apart the calls that share a name */
/**
 * @typedef {object} Charge
 * @property {Site} site
 * @property {boolean} isSending the site called into the sockets
 * @property {boolean} isTransport the sockets were at work in a callback of their own, with nobody's code on the stack
 * @property {'few' | 'many'} [receivers] of the message that was being sent
 */

/** @type {Record<string, Charge['receivers']>} the agent's marks around a send */
const RECEIVERS = { sendToFew: 'few', sendToMany: 'many' };
/** EasyRTC's functions that say whose work lies beneath them. */
const FAN_OUT = /^(emitRoomDataDelta|onMsgType(Room(Join|Leave)|SetPresence|SetRoomApiField))$/;
const RELAY = /^(onEasyrtcMsg|onEmitEasyrtcMsg|onEasyrtcCmd)$/;
/** The files in which the bundled tweaks do those same jobs. */
const FAN_OUT_TWEAK = /\/(changes|updates|lists|coalesce|broadcast|dedupe)\.js$/;
const RELAY_TWEAK = /\/(messages|relay)\.js$/;
/** These serve room updates, unless a caller says otherwise. */
const USUALLY_FAN_OUT = /^(generateRoom(ClientList|DataDelta)|onEmitEasyrtcCmd|onEmitReturnToken)$/;
/** Taking in a new connection is not the cost of any message. */
const HANDSHAKE =
  /^(onconnection|connectionListener\w*|parserOn\w+|onParserExecute\w*|\w*[uU]pgrade|handshake|onWebSocket)$/;

/** @param {Frame} frame */
export const isUsers = ({ kind }) => kind === 'own';
/** @param {Place} place */
export const placeKey = ({ file, line }) => `${file}:${line}`;
/** @param {Frame[]} stack */
export const pathOf = (stack) => stack.filter(isUsers).map(placeKey).join();

/** @type {(stack: Frame[], at: number) => Frame | undefined} what that frame was calling, other than a built-in */
export const calleeOf = (stack, at) =>
  stack.slice(0, Math.max(0, at)).findLast(({ kind }) => kind !== 'native');

/**
 * @param {Frame[]} stack innermost first
 * @returns {Charge}
 */
export function chargeStack(stack) {
  const mark = stack.findIndex(({ kind, name }) => kind === 'agent' && Object.hasOwn(RECEIVERS, name));
  // The user's code may run inside a send too, as a listener for outgoing packets.
  if (mark < 0 || stack.slice(0, mark).some(({ kind }) => kind === 'own')) return findSite(stack, false);
  return { ...findSite(stack.slice(mark), true), receivers: RECEIVERS[stack[mark].name] };
}

/**
 * @param {Frame[]} stack
 * @param {boolean} isSending
 * @returns {Charge}
 */
function findSite(stack, isSending) {
  /** Once EasyRTC's own listeners are running, a user's function further out has only passed the work on. */
  let isPassedOn = false;
  /** @type {Site | undefined} */
  let likely;
  /** @type {(frame: Frame, owner: Owner) => Site} */
  const siteOf = ({ name, within, file, line }, owner) => ({ name: within || name, file, line, owner });
  /** @param {Site} site */
  const found = (site) => ({ site, isSending, isTransport: false });

  for (const [at, frame] of stack.entries()) {
    const { kind, within } = frame;
    if ((kind === 'own' || kind === 'unmapped') && !isPassedOn)
      return found(siteOf(enclosing(stack, at), kind));
    // A tweak's hook may only have passed the work on, too.
    const tweakFile = kind === 'tweak' && !isPassedOn ? String(frame.file) : '';
    if (FAN_OUT.test(within) || FAN_OUT_TWEAK.test(tweakFile)) return found(siteOf(frame, 'fan-out'));
    if (RELAY.test(within) || RELAY_TWEAK.test(tweakFile)) return found(siteOf(frame, 'relay'));
    const isListener = kind === 'listener' && within !== 'onLog';
    if (USUALLY_FAN_OUT.test(within)) likely ??= siteOf(frame, 'fan-out');
    else if (isListener) return found(likely ?? siteOf(frame, 'library'));
    isPassedOn ||= isListener;
    isSending ||= kind === 'socket' || kind === 'tweak';
  }
  if (likely) return found(likely);

  const libraries = stack.filter(({ kind }) => kind === 'library' || kind === 'easyrtc');
  const library =
    libraries.findLast(({ name, within }) => within || name !== '(anonymous)') ?? libraries.at(-1);
  if (library) return { site: siteOf(library, 'library'), isSending: false, isTransport: false };
  const isHandshake = stack.some(({ name }) => HANDSHAKE.test(name));
  const name = isHandshake ? '(new connections)' : '(sockets and Node.js)';
  return {
    site: { name, file: null, line: null, owner: 'library' },
    isSending: false,
    isTransport: !isHandshake,
  };
}

/**
 * A nameless callback, as of `filter` or `sort`, is part of the function that it is written in and that ran it. One
 * that is written elsewhere stands alone: a dispatcher only passes the work on.
 * @param {Frame[]} stack
 * @param {number} at
 */
export function enclosing(stack, at) {
  let inner = stack[at];
  for (const outer of stack.slice(at + 1)) {
    if (inner.name !== '(anonymous)') break;
    if (outer.file !== inner.file || !outer.line || !inner.line) continue;
    if (outer.line <= inner.line && inner.line <= endOfFunction(outer.source(), outer.line)) inner = outer;
  }
  return inner;
}

/** @param {Site} site */
export const keyOf = ({ name, file, line, owner, from = '' }) =>
  // EasyRTC's function is one site, whichever of its callbacks ran.
  owner === 'own' || owner === 'unmapped' ? `${file}:${line}:${name}` : `${owner}:${file}:${name}:${from}`;
