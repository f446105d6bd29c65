import { channel } from 'node:diagnostics_channel';
import { defineTweak } from './internal/define.js';
import { findWs } from './internal/versions.js';
import { Window } from './internal/window.js';
import { Writer } from './internal/writer.js';

/** @type {import('./tweak.js').TweakMeta} */
export const meta = {
  name: 'batch',
  library: 'ws',
  does: "writes each client's messages together over window=20ms, on any ws or Socket.IO server",
  givesUp: 'messages come up to a window late, and a server that is killed loses its last window of them',
  parameters: {
    window: {
      kind: 'duration',
      means: "how long a client's messages are collected",
      default: 20,
      least: 1,
      most: 1000,
    },
  },
  delayMs: ({ window }) => window,
  rosters: 'right',
  reduces: [],
  ownsFanOut: false,
};

/** Global, so that a second call, even from another copy of this package, only sets the window. */
const WINDOW = Symbol.for('signalbench-tweaks.batch');
/** Gets each connection that is batched. */
const batched = channel('signalbench-tweaks.batch');

const tweak = defineTweak(meta, (_, { window: ms }) => {
  const { served, others } = findWs();
  const window = new Window(ms);
  // On stock, what was sent before process.exit() or a crash is with the kernel by then.
  process.on('exit', () => window.close());
  for (const prototype of served) {
    if (!prototype[WINDOW]) batchConnections(prototype);
    prototype[WINDOW] = window;
  }
  for (const other of others) warnIfServing(other);
});

/** @param {any} prototype of a WebSocket */
function batchConnections(prototype) {
  const { setSocket } = prototype;
  prototype.setSocket = function (/** @type {unknown[]} */ ...args) {
    setSocket.apply(this, args);
    // The server's own connections to other services are left alone.
    if (!this._isServer) return;
    new Writer(this, prototype[WINDOW]);
    batched.publish(this);
  };
}

/**
 * A dependency may bring an older copy of `ws` only to be a client with, which is no reason to refuse.
 * @param {import('./internal/versions.js').WsCopy} copy
 */
function warnIfServing({ version, WebSocket: { prototype } }) {
  const { send } = prototype;
  prototype.send = function (/** @type {unknown[]} */ ...args) {
    if (this._isServer) {
      prototype.send = send;
      process.emitWarning(
        `The tweak batch cannot serve ws ${version}, whose clients are served as on stock.`,
      );
    }
    return send.apply(this, args);
  };
}

export { tweak as default, tweak as 'module.exports' };
