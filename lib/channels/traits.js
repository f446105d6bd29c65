/** What each channel says of itself in its traits.json, which can be read without loading its native package. */
import { readFileSync, readdirSync } from 'node:fs';

/**
 * @typedef {object} ChannelTraits
 * @property {boolean} [isBaseline] it runs to an echo listener, and not between two clients of the signaling server
 * @property {number} [clients] how many connections one user opens to the server; 1 without it
 * @property {number} [ownSockets] how many more sockets it takes in the generator
 * @property {boolean} [ridesOnClients] its bytes travel over those connections
 * @property {boolean} [usesIce] it takes `--ice-server`
 * @property {string} [caveat] what a reader of its figures must know
 */

/** @type {Record<string, ChannelTraits>} */
const CHANNEL_TRAITS = Object.fromEntries(
  readdirSync(new URL('.', import.meta.url), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => [
      name,
      JSON.parse(readFileSync(new URL(`${name}/traits.json`, import.meta.url), 'utf8')),
    ]),
);
export const CHANNELS = Object.keys(CHANNEL_TRAITS);

/**
 * @param {string | null} channel
 * @returns {ChannelTraits}
 */
export const traitsOf = (channel) =>
  CHANNELS.includes(String(channel)) ? CHANNEL_TRAITS[String(channel)] : {};

/**
 * @param {string | null} channel
 * @returns {channel is string}
 */
export const isBaseline = (channel) => Boolean(traitsOf(channel).isBaseline);
