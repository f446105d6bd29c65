import { pathToFileURL } from 'node:url';
import { describeException, messageOf } from '../lib/base/errors.js';

/**
 * Installs tweaks in order. Two that set a listener for the same event are refused, since EasyRTC would
 * silently keep only the second.
 * @param {import('../lib/plan/tweak-specs.js').TweakPart[]} tweaks
 * @param {{ easyrtc: any, io: any }} server
 */
export async function applyTweaks(tweaks, { easyrtc, io }) {
  const events = Object.keys(easyrtc.events.defaultListeners);
  const listenerOf = (/** @type {string} */ event) => easyrtc.events._eventListener.listeners(event)[0];
  /** @type {Map<string, string>} */
  const owners = new Map();
  for (const { name, path, options } of tweaks) {
    const before = events.map(listenerOf);
    try {
      const { default: install } = await import(path ? pathToFileURL(path).href : `./tweaks/${name}.js`);
      if (typeof install !== 'function') throw new Error('its default export is not a function');
      await install({ easyrtc, io, options });
    } catch (error) {
      const cause = path ? describeException(error, path) : messageOf(error);
      throw new Error(`The tweak ${name} failed: ${cause}`, { cause: error });
    }
    for (const event of events.filter((each, index) => listenerOf(each) !== before[index])) {
      if (owners.has(event)) {
        throw new Error(
          `The tweaks ${owners.get(event)} and ${name} both set EasyRTC's one "${event}" listener`,
        );
      }
      owners.set(event, name);
    }
  }
}
