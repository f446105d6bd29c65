/** Counts the bytes on the connections that this thread has accepted or been handed. */
import { subscribe } from 'node:diagnostics_channel';
import { Socket } from 'node:net';
import { queuedInSocket } from './queued.js';

/** @typedef {{ bytesRead: number, bytesWritten: number, queuedBytes?: number }} Traffic */
/** @typedef {Record<string, Traffic>} TrafficByAddress by port or Unix path, and under `own` the app's own count */

/** On this diagnostics channel an app may publish `{ traffic, ports }`: its own count of the bytes on those ports. */
export const OWN_TRAFFIC = 'signalbench.traffic';

/**
 * @param {() => void} [onHanded]
 * @returns {() => TrafficByAddress}
 */
export function watchTraffic(onHanded) {
  /** @type {TrafficByAddress} */
  const closed = {};
  /** @type {Map<Traffic, string>} */
  const open = new Map();
  /** @type {WeakMap<object, object>} for each handle, the socket that the server writes to */
  const writers = new WeakMap();
  /** @type {WeakSet<object>} */
  const servers = new WeakSet();
  /** @type {number[]} */
  let countedPorts = [];

  /**
   * A socket that is handed to another process never says that it has closed, but its handle is closed all the same.
   * @this {any}
   * @param {unknown[]} args
   */
  function close(...args) {
    const address = open.get(this);
    if (address !== undefined) add(closed, address, this).queuedBytes = 0;
    open.delete(this);
    return Object.getPrototypeOf(this).close.apply(this, args);
  }

  /** @param {any} socket */
  function watch(socket) {
    const { _handle: handle, localPort, server } = socket;
    if (!handle || countedPorts.includes(localPort)) return;
    writers.set(handle, socket);
    if (server?.setSecureContext && !servers.has(server)) {
      servers.add(server);
      server.on('secureConnection', (/** @type {any} */ secure) => {
        if (secure._parent?._handle) writers.set(secure._parent._handle, secure);
      });
    }
    open.set(handle, String(localPort ?? server?.address()));
    handle.close = close;
  }

  subscribe('net.server.socket', (/** @type {any} */ { socket }) => watch(socket));
  subscribe(OWN_TRAFFIC, (/** @type {any} */ { traffic, ports }) => {
    open.set(traffic, 'own');
    countedPorts = ports;
  });
  if (process.send) {
    // A listener for 'message' would keep the process alive, and take the messages that wait for the server's own.
    const emit = /** @type {Function} */ (process.emit);
    process.emit = /** @type {any} */ (
      function (/** @type {unknown[]} */ ...args) {
        if (args[0] === 'message' && args[2] instanceof Socket) {
          watch(args[2]);
          onHanded?.();
        }
        return emit.apply(process, args);
      }
    );
  }

  return () => {
    const totals = structuredClone(closed);
    for (const [source, address] of open) {
      const total = add(totals, address, source);
      const socket = writers.get(source);
      if (socket) total.queuedBytes = (total.queuedBytes ?? 0) + queuedInSocket(socket);
    }
    return totals;
  };
}

/**
 * @param {TrafficByAddress} totals
 * @param {string} address
 * @param {Traffic} source
 */
function add(totals, address, source) {
  const total = (totals[address] ??= { bytesRead: 0, bytesWritten: 0 });
  total.bytesRead += source.bytesRead || 0;
  total.bytesWritten += source.bytesWritten || 0;
  return total;
}
