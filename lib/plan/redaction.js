/** The ways in which an option's value can hold a secret. Each option that can hold one names its way. */
import { unescape } from 'node:querystring';
import { HIDDEN } from '../base/secrets.js';
import { readCommand, secretsOfCommand } from './command-secrets.js';

/**
 * @typedef {object} Redaction
 * @property {(text: string) => string} hide the text as it may be stored and shown, even if it is malformed
 * @property {(value: any) => string[]} find the secrets in one parsed value, in case a server repeats them
 */

/** @type {Redaction} */
export const WHOLE_VALUE = { hide: () => HIDDEN, find: (text) => [text] };

/** @type {Redaction} */
export const VALUE_OF_PAIR = {
  hide: (text) => (/^[\w.-]+ *[:=] ?(?!=*$)/.exec(text)?.[0] ?? '') + HIDDEN,
  find: ([, value]) => [value],
};

/** @type {Redaction} */
export const URL_CREDENTIALS = {
  hide: (text) =>
    text
      .replace(/^(\w+:\/\/)?(?:[^?]*|[^/]*:.*)@/, `$1${HIDDEN}@`)
      .replace(/([?&][^=&]*=)[^&]*/g, `$1${HIDDEN}`),
  find(text) {
    const { username, password, searchParams } = new URL(text);
    // A URL copied from a browser carries Engine.IO's own `transport=websocket`, which is no secret.
    searchParams.delete('transport');
    return [unescape(password || username), ...searchParams.values()];
  },
};

/** @type {Redaction} */
export const COMMAND_CREDENTIALS = { hide: (text) => readCommand(text).shown, find: secretsOfCommand };
