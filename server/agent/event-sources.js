/** Where events begin and messages leave, in Socket.IO and in ws. */
import { findWs } from '../tweaks/internal/versions.js';
import { beginEvent, duringEvent, isWatching, timeReply } from './events.js';
import { onEasyrtc, onSocketIo, onWs } from './libraries.js';
import { markSends } from './sends.js';

/** A WebSocket message has no name, but most protocols give its kind in one of these fields, near its start. */
const KIND = /"(?:type|event|op|action|method|cmd|command)"\s*:\s*"([\w:./-]{1,40})"/;
const KIND_WITHIN_BYTES = 120;

/** The totals of what clients emitted through Socket.IO. Connections and plain messages only label a profile. */
export const emitted = new WeakSet();
/** Then ws is only its transport. */
let hasSocketIoClients = false;
let hasEasyrtc = false;
/** @type {Set<object>} the prototype of each copy of ws that has served a client during a profile */
const servingWs = new Set();

onEasyrtc(() => (hasEasyrtc = true));

/** The libraries that serve the clients. A ws counts only if its tweak can serve it, since a remedy is chosen by these. */
export function listLibraries() {
  let hasWs = false;
  try {
    hasWs = findWs().served.some((prototype) => servingWs.has(prototype));
  } catch {
    // The tweak would refuse this server.
  }
  const found = { easyrtc: hasEasyrtc && hasSocketIoClients, 'socket.io': hasSocketIoClients, ws: hasWs };
  return Object.entries(found).flatMap(([name, isFound]) => (isFound ? name : []));
}

onSocketIo((prototype) => {
  const { onevent, ack, buildHandshake } = prototype;
  /** @type {ReturnType<typeof beginEvent>} the one that Socket.IO is taking in */
  let arriving;
  /** @type {(socket: any, label: unknown) => typeof arriving} */
  const begin = ({ client }, label) => {
    hasSocketIoClients = true;
    if (isWatching() && client?.conn) markSends(Object.getPrototypeOf(client.conn), 'sendPacket');
    return beginEvent(label, client?.conn);
  };
  // A new socket calls this before any middleware runs.
  prototype.buildHandshake = function (/** @type {unknown[]} */ ...args) {
    begin(this, 'connection');
    return buildHandshake.apply(this, args);
  };
  prototype.onevent = function (/** @type {any} */ packet) {
    arriving = begin(this, packet.data?.[0]);
    if (arriving) emitted.add(arriving);
    return onevent.call(this, packet);
  };
  prototype.ack = function (/** @type {number} */ id) {
    const reply = ack.call(this, id);
    return arriving ? timeReply(arriving, reply) : reply;
  };
  const closing = prototype._onclose ? '_onclose' : 'onclose';
  const onclose = prototype[closing];
  prototype[closing] = function (/** @type {unknown[]} */ ...args) {
    return duringEvent('disconnect', () => onclose.apply(this, args));
  };
});

/** @type {any[]} ws is left as it is until a profile is taken */
const untouched = [];
onWs((prototype) => {
  untouched.push(prototype);
  if (isWatching()) enterWs();
});

export function enterWs() {
  for (const prototype of untouched.splice(0)) {
    markSends(prototype, 'send');
    const { emit } = prototype;
    prototype.emit = function (/** @type {any[]} */ ...args) {
      if (this._isServer) servingWs.add(prototype);
      if (this._isServer && !hasSocketIoClients && isWatching()) {
        if (args[0] === 'message') beginEvent(kindOf(args[1]), this);
        else if (args[0] === 'open') beginEvent('connection', this);
        else if (args[0] === 'close') beginEvent('close');
      }
      return emit.apply(this, args);
    };
  }
}

/** @param {unknown} data */
function kindOf(data) {
  const start = Buffer.isBuffer(data)
    ? data.toString('latin1', 0, KIND_WITHIN_BYTES)
    : typeof data === 'string' && data.slice(0, KIND_WITHIN_BYTES);
  return KIND.exec(start || '')?.[1] ?? 'message';
}
