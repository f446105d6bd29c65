import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { promisify } from 'node:util';

const require = createRequire(import.meta.url);

/** Each works with one generation of Socket.IO only. */
const FLAVOURS = {
  'open-easyrtc': { socketIo: 'socket.io', options: { roomMaxConnection: 0 } },
  easyrtc: { socketIo: 'socket.io-v2', options: { updateCheckEnable: false } },
};

/**
 * Sets up a real EasyRTC server, not yet listening. Its state is global, so a process can have only one.
 * @param {{ server: string, app: string, hasDefaultRoom: boolean }} config
 */
export async function createEasyrtcServer({ server, app, hasDefaultRoom }) {
  const { socketIo, options } = FLAVOURS[/** @type {keyof FLAVOURS} */ (server)];
  const easyrtc = require(server);
  /** @type {import('express').Express} */
  const routes = require('express')();
  const http = createServer(routes);
  const io = require(socketIo)(http);
  // Socket.IO 2 looks for its browser client beside itself, where ours is version 4.
  if (server === 'easyrtc')
    io.serve = (/** @type {unknown} */ _, /** @type {any} */ response) => sendOldClient(response);

  const quiet = { appIceServers: [], demosEnable: false, logLevel: 'error', logColorEnable: false };
  const settings = { ...quiet, ...options, roomDefaultEnable: hasDefaultRoom };
  for (const [name, value] of Object.entries(settings)) easyrtc.setOption(name, value);

  const rtc = await promisify(easyrtc.listen)(routes, io, null);
  // On easyrtc, logins that race to create an application fail.
  if (!(await promisify(rtc.isApp)(app))) await promisify(rtc.createApp)(app, null);
  return { http, routes };
}

/** @param {import('node:http').ServerResponse} response */
function sendOldClient(response) {
  const script = readFileSync(require.resolve('socket.io-client-v2/dist/socket.io.js'));
  response.writeHead(200, { 'content-type': 'text/javascript' }).end(script);
}
