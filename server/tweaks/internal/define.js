import { hookServer } from './server.js';
import { checkSocketIo } from './versions.js';

/** @typedef {import('../tweak.js').TweakMeta} TweakMeta */
/** @typedef {import('../tweak.js').TweakContext} TweakContext */

/**
 * @param {TweakMeta} meta
 * @param {() => void} step
 */
function byName(meta, step) {
  try {
    step();
  } catch (/** @type {any} */ error) {
    throw new Error(`The tweak ${meta.name} cannot start: ${error.message}.`, { cause: error });
  }
}

/**
 * Makes a tweak out of what it declares and what it sets.
 * @param {TweakMeta} meta
 * @param {((context: TweakContext, options: Record<string, number>) => void) | null} install
 * @returns {import('../tweak.js').Tweak}
 */
export function defineTweak(meta, install) {
  /** @param {TweakContext} [context] */
  function tweak(context) {
    if (!install) return;
    warnOfIgnored(meta, context);
    byName(meta, () => install(context ?? {}, readOptions(meta, context?.options)));
  }
  // `require` returns the function itself, so it carries the module's exports.
  return /** @type {any} */ (Object.assign(tweak, { default: tweak, meta }));
}

/**
 * The same for a tweak of EasyRTC. It checks everything before it sets anything.
 * @param {TweakMeta} meta
 * @param {(server: import('./state.js').Server, options: Record<string, number>) => void} install
 */
export function defineEasyrtcTweak(meta, install) {
  return defineTweak(meta, (context, options) => {
    const server = hookServer(context.easyrtc);
    const io = context.io ?? server.pub.socketServer;
    if (io) checkSocketIo(server.pub, io);
    else {
      server.hooks.before('startup', (proceed, ...args) => {
        byName(meta, () => checkSocketIo(server.pub, server.pub.socketServer));
        proceed(...args);
      });
    }
    if (meta.ownsFanOut && server.fanOutOwner)
      throw new Error(`${server.fanOutOwner} and ${meta.name} both replace the room fan-out; use one`);
    if (meta.ownsFanOut) server.fanOutOwner = meta.name;
    install(server, options);
  });
}

/**
 * A server that passes its tweaks one object for them all must still start, so this does not throw.
 * @param {TweakMeta} meta
 * @param {TweakContext | undefined} context
 */
function warnOfIgnored({ name, parameters }, context) {
  const known = Object.keys(parameters);
  const unknown = Object.keys(context?.options ?? {}).filter((key) => !known.includes(key));
  const misplaced = known.filter((key) => Object.hasOwn(context ?? {}, key));
  const takes = known.map((key) => `options.${key}`).join(' and ') || 'no options';
  for (const key of [...unknown.map((key) => `options.${key}`), ...misplaced])
    process.emitWarning(`The tweak ${name} ignores ${key}. It takes ${takes}.`);
}

const UNITS = { duration: 'a number of milliseconds', size: 'a number of bytes', count: 'a number' };

/**
 * @param {TweakMeta} meta
 * @param {Record<string, unknown> | undefined} given
 */
function readOptions({ parameters }, given) {
  const options = Object.entries(parameters).map(([key, { kind, least, most, default: fallback }]) => {
    const value = Number(given?.[key] ?? fallback);
    if (value >= least && value <= most) return [key, value];
    throw new Error(`options.${key} must be ${UNITS[kind]} from ${least} to ${most}, not ${given?.[key]}`);
  });
  return Object.fromEntries(options);
}
