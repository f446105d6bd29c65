/** What each frame of a stack is: its name and place in the source, and the kind of code that it belongs to. */
import { isAbsolute, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { openScript, readText } from './source-maps.js';
import { nameAt } from './source-text.js';

/** @typedef {{ name: string, file: string | null, line: number | null }} Place */
/** @typedef {'own' | 'unmapped' | 'listener' | 'easyrtc' | 'tweak' | 'socket' | 'library' | 'node' | 'native' | 'agent'} Kind */
/**
 * @typedef {object} FrameFacts
 * @property {Kind} kind
 * @property {string} within the EasyRTC function that holds it
 * @property {() => string[]} source the lines of its file; none if that cannot be read
 * @property {number} [atLine] the line that it was running, in a stack that the agent read
 * @typedef {Place & FrameFacts} Frame
 */
/** @typedef {{ functionName: string, url: string, lineNumber: number, columnNumber?: number, atLine?: number, atColumn?: number }} RawFrame */

const PRODUCT = slashed(fileURLToPath(new URL('../../../', import.meta.url)));
const SOCKET_PACKAGE = /^(socket\.io|engine\.io|ws\/|@socket\.io\/|debug\/)/;
const EASYRTC_FUNCTION = /^\s*(?:eventListener|pub|\w+Obj)(?:\.\w+)*\.(\w+) = function/;

/** @param {string} path */
function slashed(path) {
  return path.replaceAll('\\', '/');
}

/** @param {string} path */
const packagePart = (path) =>
  path.includes('/node_modules/') ? path.split('/node_modules/').at(-1) : undefined;

/**
 * @template T
 * @param {(path: string, text?: string) => T} read
 * @returns {(path: string, text?: string) => T}
 */
function oncePerFile(read) {
  /** @type {Map<string, T>} */
  const known = new Map();
  return (path, text) => /** @type {T} */ (known.get(path) ?? known.set(path, read(path, text)).get(path));
}

/**
 * @param {string} cwd the server's; its own files are named from there
 * @param {Record<string, string>} [maps] of the scripts that were compiled in memory
 * @returns {(frame: RawFrame) => Frame}
 */
export function createFrameReader(cwd, maps = {}) {
  const scriptAt = oncePerFile((path) => openScript(path, cwd, maps[path]));
  const linesAt = oncePerFile((path, text = readText(path)) => (text ? text.split(/\r?\n/) : []));
  const holdersAt = oncePerFile((path, text) => holdersByLine(linesAt(path, text)));

  return ({ functionName, url, lineNumber, columnNumber = 0, atLine, atColumn = 1 }) => {
    const ran = url.startsWith('file:///') ? fileURLToPath(url) : url;
    const mayBeBuilt = isAbsolute(ran) && kindOf(slashed(ran), packagePart(slashed(ran))) === 'own';
    const { locate = null, isUnmapped = false } = mayBeBuilt ? scriptAt(ran) : {};
    const original = locate?.(lineNumber, columnNumber);
    const [path, start] = [slashed(original?.path ?? ran), original?.line ?? lineNumber];
    const source = () => linesAt(path, original?.text);
    const inPackage = packagePart(path);
    // What a map leaves out is the compiler's own.
    const kind = isUnmapped ? 'unmapped' : locate && !original ? 'library' : kindOf(path, inPackage);

    let name = functionName;
    if (original) {
      const written = source()[start];
      // A function's position is that of its parameters, and its name comes just before.
      const noted = name && !written ? locate?.(lineNumber, columnNumber - 1)?.name : undefined;
      name = nameAt(written ?? '', original.column, name !== '') ?? noted ?? name;
    }
    const isEasyrtc = kind === 'listener' || kind === 'easyrtc';
    const within = isEasyrtc ? (holdersAt(path, original?.text)[start] ?? name.replace(/.*\./, '')) : '';
    const fromCwd = isAbsolute(path) ? slashed(relative(cwd, path)) : path;
    const isOurs = !mayBeBuilt && path.startsWith(PRODUCT);
    const file =
      inPackage ??
      (isOurs ? `signalbench/${path.slice(PRODUCT.length)}` : fromCwd.startsWith('../') ? path : fromCwd);
    const running = atLine && locate ? locate(atLine - 1, atColumn - 1) : null;
    return {
      name: name || '(anonymous)',
      file: file || null,
      line: file && start >= 0 ? start + 1 : null,
      kind,
      within,
      source,
      atLine: locate ? (running ? running.line + 1 : undefined) : atLine,
    };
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
 * @param {string[]} lines
 */
function holdersByLine(lines) {
  let holder = '';
  return lines.map((line) => (holder = EASYRTC_FUNCTION.exec(line)?.[1] ?? holder));
}
