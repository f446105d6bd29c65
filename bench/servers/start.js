/** What the servers in this folder share: a stock EasyRTC server on $PORT, as a user might write it. */
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import express from 'express';
import { Server } from 'socket.io';

export const easyrtc = createRequire(import.meta.url)('open-easyrtc');

/** @returns {Promise<import('node:http').Server>} it does not listen yet */
export function create() {
  const app = express();
  const http = createServer(app);
  const options = { roomMaxConnection: 0, appIceServers: [], logLevel: 'error' };
  return new Promise((resolve) => easyrtc.listen(app, new Server(http), options, () => resolve(http)));
}

export async function start() {
  (await create()).listen(Number(process.env.PORT ?? 8080), '127.0.0.1');
}
