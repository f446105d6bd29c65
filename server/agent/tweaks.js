/** Installs tweaks at the moment that a server hands its Socket.IO to EasyRTC, or makes its ws server. */
import { createHook } from 'node:async_hooks';
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { describeException, messageOf } from '../../lib/base/errors.js';
import { onWsServer } from './libraries.js';
import { lineIn } from './tweak-faults.js';

/** @typedef {import('../../lib/plan/tweak-specs.js').TweakPart} TweakPart */

const require = createRequire(import.meta.url);
const INSTALL_MS = 10_000;

/**
 * @param {TweakPart[]} tweaks bundled ones that change ws
 * @param {{ onDone: () => void, onFault: (message: string) => void }} hooks
 */
export function tweakWs(tweaks, { onDone, onFault }) {
  onWsServer(() => {
    try {
      for (const { name, options } of tweaks) require(`../tweaks/${name}.js`).default({ options });
    } catch (error) {
      return onFault(messageOf(error));
    }
    onDone();
  });
}

/**
 * With bundled tweaks alone, `easyrtc.listen` goes on at once. A user's tweak may be asynchronous, and holds it back.
 * @param {any} easyrtc
 * @param {TweakPart[]} tweaks
 * @param {{ onStart?: () => void, onDone?: () => void, onFault: (message: string) => void }} hooks after a fault,
 *   EasyRTC never starts
 */
export function tweakAtListen(easyrtc, tweaks, { onStart, onDone, onFault }) {
  const { listen } = easyrtc;
  easyrtc.listen = (/** @type {any[]} */ ...[app, io, options, callback]) => {
    easyrtc.listen = listen;
    onStart?.();
    // The server's options come first, so that a tweak can read them or set them otherwise.
    for (const [name, value] of Object.entries(options ?? {})) easyrtc.setOption(name, value);
    const listeners = guardListeners(easyrtc, tweaks, onFault);

    /** @param {number} index */
    const installFrom = (index) => {
      if (index === tweaks.length) {
        listeners.keep();
        listen.call(easyrtc, app, io, null, callback);
        return void onDone?.();
      }
      const { name, path, options } = tweaks[index];
      const next = () => listeners.noteChanges(name) && installFrom(index + 1);
      const fail = (/** @type {string} */ cause) => onFault(`The tweak ${name} failed: ${cause}`);
      // Going on outside the promise leaves an exception of the server's own as it would have been.
      if (path) {
        return void installOwn(realpathSync(path), { easyrtc, io, options }).then(
          () => process.nextTick(next),
          (error) => fail(error.message),
        );
      }
      try {
        require(`../tweaks/${name}.js`).default({ easyrtc, io, options });
      } catch (error) {
        return fail(messageOf(error));
      }
      next();
    };
    installFrom(0);
  };
}

/**
 * @param {string} path
 * @param {object} context
 * @returns {Promise<void>} rejects with a message that names the file and line
 */
function installOwn(path, context) {
  /** @type {number | undefined} where it last made a promise, which is where it waits */
  let line;
  const hook = createHook({ init: () => void (line = lineIn(path) ?? line) }).enable();
  return new Promise((resolve, reject) => {
    const fail = (/** @type {string} */ message) => reject(new Error(message));
    const timer = setTimeout(() => {
      hook.disable();
      fail(`it was still waiting after ${INSTALL_MS / 1000} s (${path}${line ? `:${line}` : ''})`);
    }, INSTALL_MS);
    import(pathToFileURL(path).href)
      .then(({ default: install }) => {
        if (typeof install !== 'function') throw new Error('its default export is not a function');
        return install(context);
      })
      .finally(() => {
        hook.disable();
        clearTimeout(timer);
      })
      .then(resolve, (error) => fail(describeException(error, path)));
  });
}

/**
 * EasyRTC keeps one listener for an event, and silently drops it for the next. A tweak that lost its listener to another
 * tweak, or to the server, would be measured without being there.
 * @param {any} easyrtc
 * @param {TweakPart[]} tweaks
 * @param {(message: string) => void} onFault
 */
function guardListeners({ events }, tweaks, onFault) {
  const names = Object.keys(events.defaultListeners);
  const read = () => names.map((name) => events._eventListener.listeners(name)[0]);
  let known = read();
  /** @type {Map<string, string>} */
  const owners = new Map();
  const changed = () => read().flatMap((listener, at) => (listener === known[at] ? [] : names[at]));

  return {
    /** @param {string} tweak the one just installed */
    noteChanges(tweak) {
      for (const event of changed()) {
        if (owners.has(event)) {
          onFault(`The tweaks ${owners.get(event)} and ${tweak} both set EasyRTC's one "${event}" listener`);
          return false;
        }
        owners.set(event, tweak);
      }
      known = read();
      return true;
    },
    /** From now on, a listener that the server sets over a tweak's is a fault. */
    keep() {
      const { on } = events;
      events.on = (/** @type {string} */ event, /** @type {unknown[]} */ ...rest) => {
        const owner = owners.get(event);
        if (owner && !tweaks.some(({ path }) => path && lineIn(realpathSync(path))))
          onFault(`The server replaced the "${event}" listener that the tweak ${owner} had set`);
        return on.call(events, event, ...rest);
      };
    },
  };
}
