import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { applyTweaks } from './apply-tweaks.js';

const require = createRequire(import.meta.url);

/** Each works with one generation of Socket.IO only. */
const FLAVOURS = {
  'open-easyrtc': { socketIo: 'socket.io', options: { roomMaxConnection: 0 } },
  easyrtc: { socketIo: 'socket.io-v2', options: { updateCheckEnable: false } },
};

/**
 * Sets up a real EasyRTC server, not yet listening. Its state is global, so a process can have only one.
 * @param {{ server: string, tweaks: import('../lib/plan/tweak-specs.js').TweakPart[], app: string, hasDefaultRoom: boolean }} config
 */
export async function createEasyrtcServer({ server, tweaks, app, hasDefaultRoom }) {
  const { socketIo, options } = FLAVOURS[/** @type {keyof FLAVOURS} */ (server)];
  const easyrtc = require(server);
  /** @type {import('express').Express} */
  const routes = require('express')();
  const http = createServer(routes);
  const io = require(socketIo)(http);
  // Socket.IO 2 looks for its browser client beside itself, where ours is version 4.
  if (server === 'easyrtc')
    io.serve = (/** @type {unknown} */ _, /** @type {any} */ response) => sendOldClient(response);

  // Set before the tweaks, so that a tweak can set them otherwise.
  const quiet = { appIceServers: [], demosEnable: false, logLevel: 'error', logColorEnable: false };
  for (const [name, value] of Object.entries({ ...quiet, ...options })) easyrtc.setOption(name, value);
  easyrtc.setOption('roomDefaultEnable', hasDefaultRoom);
  await applyTweaks(tweaks, { easyrtc, io });

  const rtc = await promisify(easyrtc.listen)(routes, io, null);
  // On easyrtc, logins that race to create an application fail.
  if (!(await promisify(rtc.isApp)(app))) await promisify(rtc.createApp)(app, null);
  return { http, routes, countPendingAcks: () => countPendingAcks(io) };
}

/** @param {import('node:http').ServerResponse} response */
function sendOldClient(response) {
  const script = readFileSync(require.resolve('socket.io-client-v2/dist/socket.io.js'));
  response.writeHead(200, { 'content-type': 'text/javascript' }).end(script);
}

/** @param {any} io */
function countPendingAcks({ sockets: { sockets } }) {
  let pending = 0;
  // Socket.IO 4 keeps both in maps, and 2 in plain objects.
  if (sockets instanceof Map) for (const { acks } of sockets.values()) pending += acks.size;
  else for (const { acks } of Object.values(sockets)) pending += Object.keys(acks).length;
  return pending;
}
