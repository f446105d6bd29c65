/** Whose work a stack is. "JSON.stringify" helps nobody, so its time goes to the code that asked for it. */
import { readFileSync } from 'node:fs';
import { isAbsolute, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

/** @typedef {'own' | 'fan-out' | 'relay' | 'library'} Owner */
/** @typedef {{ name: string, file: string | null, line: number | null }} Place */
/** @typedef {Place & { owner: Owner }} Site */
/**
 * @typedef {Place & { kind: Kind, within: string }} Frame `within` names the EasyRTC function that holds it
 * @typedef {'own' | 'listener' | 'easyrtc' | 'tweak' | 'socket' | 'library' | 'node' | 'native' | 'agent'} Kind
 */

const PRODUCT = slashed(fileURLToPath(new URL('../../../', import.meta.url)));
const SOCKET_PACKAGE = /^(socket\.io|engine\.io|ws\/|@socket\.io\/|debug\/)/;
const EASYRTC_FUNCTION = /^\s*(?:eventListener|pub|\w+Obj)(?:\.\w+)*\.(\w+) = function/;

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

/** @param {string} path */
function slashed(path) {
  return path.replaceAll('\\', '/');
}

/**
 * @param {string} cwd the server's; its own files are named from there
 * @returns {(frame: { functionName: string, url: string, lineNumber: number }) => Frame}
 */
export function createFrameReader(cwd) {
  /** @type {Map<string, string[]>} */
  const holders = new Map();
  return ({ functionName, url, lineNumber }) => {
    const path = slashed(url.startsWith('file:///') ? fileURLToPath(url) : url);
    const inPackage = path.includes('/node_modules/') ? path.split('/node_modules/').at(-1) : undefined;
    const kind = kindOf(path, inPackage);
    let within = '';
    if (kind === 'listener' || kind === 'easyrtc') {
      if (!holders.has(path)) holders.set(path, holdersByLine(path));
      within = holders.get(path)?.[lineNumber] ?? functionName.replace(/.*\./, '');
    }
    const fromCwd = isAbsolute(path) ? slashed(relative(cwd, path)) : path;
    const isOurs = kind !== 'own' && path.startsWith(PRODUCT);
    const file =
      inPackage ??
      (isOurs ? `signalbench/${path.slice(PRODUCT.length)}` : fromCwd.startsWith('../') ? path : fromCwd);
    const name = functionName || '(anonymous)';
    return { name, file: file || null, line: file && lineNumber >= 0 ? lineNumber + 1 : null, kind, within };
  };
}

/**
 * @param {string} path
 * @param {string | undefined} inPackage
 * @returns {Kind}
 */
function kindOf(path, inPackage) {
  if (!path) return 'native';
  if (path.startsWith('node:')) return 'node';
  if (path.endsWith('/easyrtc_default_event_listeners.js')) return 'listener';
  if (/\/easyrtc_(public_obj|server|util)\.js$/.test(path)) return 'easyrtc';
  const ours = path.startsWith(PRODUCT) ? path.slice(PRODUCT.length) : '';
  if (/^(server\/agent|lib\/base)\//.test(ours)) return 'agent';
  if (ours.startsWith('server/tweaks/') || /^signalbench(-tweaks|\/server)\//.test(inPackage ?? ''))
    return 'tweak';
  if (inPackage) return SOCKET_PACKAGE.test(inPackage) ? 'socket' : 'library';
  return /^(server\/app|lib\/channels)\//.test(ours) ? 'library' : 'own';
}

/**
 * Most of EasyRTC's work is done in nameless callbacks, so its source has to say which function each belongs to.
 * @param {string} path
 */
function holdersByLine(path) {
  let holder = '';
  try {
    return readFileSync(path, 'utf8')
      .split('\n')
      .map((line) => (holder = EASYRTC_FUNCTION.exec(line)?.[1] ?? holder));
  } catch {
    return [];
  }
}

/**
 * @param {Frame[]} stack innermost first
 * @returns {{ site: Site, isSending: boolean, isTransport: boolean }} `isSending`: the site called into the sockets.
 *   `isTransport`: the sockets were at work in a callback of their own, with nobody's code on the stack.
 */
export function chargeStack(stack) {
  let isSending = false;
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
    if (kind === 'own' && !isPassedOn) return found(siteOf(namedCaller(stack, at), 'own'));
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

  const library = stack.findLast(({ kind }) => kind === 'library' || kind === 'easyrtc');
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
 * A nameless callback, as of `filter` or `sort`, is part of the function in the same file that ran it.
 * @param {Frame[]} stack
 * @param {number} at
 */
function namedCaller(stack, at) {
  for (const frame of stack.slice(at).filter(({ kind }) => kind !== 'native')) {
    if (frame.file !== stack[at].file) break;
    if (frame.name !== '(anonymous)') return frame;
  }
  return stack[at];
}

/** @param {Site} site */
export const keyOf = ({ name, file, line, owner }) =>
  // EasyRTC's function is one site, whichever of its callbacks ran.
  owner === 'own' ? `${file}:${line}:${name}` : `${owner}:${file}:${name}`;
