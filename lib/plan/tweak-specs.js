/** The `--tweak` language: `name`, `name:key=value`, `a+b`, paths, and lists of parameter values. */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { UsageError } from '../base/errors.js';
import { findSyntaxError } from './syntax.js';
import { didYouMean, parsePositiveDuration, splitList, wholeNumber } from './values.js';

/** @typedef {{ name: string, path: string | null, options: Record<string, unknown> }} TweakPart */
/**
 * @typedef {object} BundledTweak
 * @property {string} does
 * @property {string} givesUp
 * @property {Record<string, (text: string) => number>} [parameters]
 * @property {boolean} [ownsFanOut] two such tweaks cannot be combined
 */

/** @type {Record<string, BundledTweak>} */
export const TWEAKS = {
  stock: { does: 'the server as shipped', givesUp: 'nothing' },
  dedupe: { does: 'announces a join once (easyrtc already does)', givesUp: 'nothing' },
  broadcast: {
    does: 'announces a change once, encoded once per room',
    givesUp: 'acks, and the emitEasyrtcCmd event, for room updates',
    ownsFanOut: true,
  },
  coalesce: {
    does: "batches a room's changes over window=100ms, encoded once",
    givesUp: 'as broadcast, and peers learn of a change up to a window late',
    parameters: { window: parsePositiveDuration },
    ownsFanOut: true,
  },
  rooms: {
    does: 'spreads each room over rooms of size=10',
    givesUp: 'clients see only the peers in their own part',
    parameters: { size: wholeNumber(1, 1e6) },
  },
  silent: { does: 'sends no room updates', givesUp: 'rosters go stale', ownsFanOut: true },
  'no-roster': { does: 'sends a newcomer no roster', givesUp: 'clients never learn who was there first' },
};

/** @param {string} text */
export function isModulePath(text) {
  return !text.includes('=') && /[/\\]|\.[cm]?js$/.test(text);
}

/**
 * One label per variant. `rooms:size=10,20` and `rooms:size=[10,20]` both give two.
 * @param {string[]} items what was typed, split at its commas
 */
export function expandTweaks(items) {
  /** @type {string[]} */
  const specs = [];
  for (const item of items) {
    const last = specs.at(-1) ?? '';
    const open = /^(.*=)\[?([^=[\]+]*)\]?$/.exec(last);
    if (open && /^\d/.test(item) && !isModulePath(item))
      specs[specs.length - 1] = `${open[1]}[${open[2]},${item}]`;
    else if (open && /^\w+=/.test(item)) specs[specs.length - 1] = `${last}:${item}`;
    else specs.push(item);
  }
  const labels = specs.flatMap(expandBrackets);
  for (const path of new Set(labels.flatMap(parseTweak).flatMap((part) => part.path ?? []))) {
    const fault = findSyntaxError(path);
    if (fault) throw new UsageError(`--tweak: ${fault}`);
  }
  return labels;
}

/**
 * @param {string} spec
 * @returns {string[]}
 */
function expandBrackets(spec) {
  const match = /^(.*?=)(\[[^[\]]*\])(.*)$/.exec(spec);
  return match ? splitList(match[2]).flatMap((value) => expandBrackets(match[1] + value + match[3])) : [spec];
}

/**
 * @param {string} label
 * @returns {TweakPart[]}
 */
export function parseTweak(label) {
  const parts = label.split('+').map(parsePart);
  const owners = parts.filter(({ name, path }) => !path && TWEAKS[name].ownsFanOut).map(({ name }) => name);
  if (owners.length > 1) {
    throw new UsageError(
      `--tweak: ${owners.join(' and ')} both replace the room fan-out; compare them with a comma`,
    );
  }
  return parts;
}

/**
 * @param {string} text
 * @returns {TweakPart}
 */
function parsePart(text) {
  const [typed, ...settings] = text.trim().split(/:(?![\\/])/);
  const pairs = settings.map((setting) => {
    const match = /^(\w+)=(.+)$/.exec(setting);
    if (!match) throw new UsageError(`--tweak: expected name:key=value, not "${text}"`);
    return [match[1], match[2]];
  });
  if (isModulePath(typed)) {
    if (!existsSync(typed))
      throw new UsageError(`--tweak: there is no file ${resolve(typed)}; check the path`);
    // Numbers become numbers, unless that would change how they read, as with 007.
    const options = pairs.map(([key, value]) => [
      key,
      String(Number(value)) === value ? Number(value) : value,
    ]);
    return { name: typed, path: resolve(typed), options: Object.fromEntries(options) };
  }
  const name = typed.toLowerCase();
  if (!Object.hasOwn(TWEAKS, name)) {
    throw new UsageError(`--tweak: there is no tweak "${typed}"; ${didYouMean(name, Object.keys(TWEAKS))}`);
  }
  const { parameters = {} } = TWEAKS[name];
  const options = pairs.map(([key, value]) => {
    if (!Object.hasOwn(parameters, key)) {
      const known = Object.keys(parameters).join(', ') || 'none';
      throw new UsageError(`--tweak: ${name} has no parameter "${key}"; it takes ${known}`);
    }
    try {
      return [key, parameters[key](value)];
    } catch (/** @type {any} */ error) {
      throw new UsageError(`--tweak: ${name}:${key}: ${error.message}, not "${value}"`);
    }
  });
  return { name, path: null, options: Object.fromEntries(options) };
}
