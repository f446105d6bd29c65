/** No fault. Its listeners do a little real work and pass the rest on, and each login waits briefly for a look-up. */
import { easyrtc, start } from './start.js';

const counts = new Map();

easyrtc.events.on('authenticate', (/** @type {any[]} */ ...args) => setTimeout(args.at(-1), 3, null));
easyrtc.events.on('easyrtcMsg', function countMessage(/** @type {any[]} */ ...args) {
  const { msgType } = args[1];
  counts.set(msgType, (counts.get(msgType) ?? 0) + 1);
  easyrtc.events.emitDefault('easyrtcMsg', ...args);
});
easyrtc.events.on('roomJoin', (/** @type {any[]} */ ...args) =>
  easyrtc.events.emitDefault('roomJoin', ...args),
);
start();
