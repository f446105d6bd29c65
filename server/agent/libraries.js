/** Finds the server's own copies of EasyRTC, Socket.IO and ws, whatever their packages are called. */
import { EventEmitter } from 'node:events';
import Module from 'node:module';
import { isMainThread } from 'node:worker_threads';

const EASYRTC_FILE = /[\\/]easyrtc_server\.js$/;
const SOCKET_FILE = /[\\/](dist|lib)[\\/]socket\.js$/;
const WS_SERVER_FILE = /[\\/]lib[\\/]websocket-server\.js$/;

/** @type {((exports: any, file: string) => void)[]} */
const watchers = [];

/** @param {(typeof watchers)[number]} watcher */
function onModule(watcher) {
  // In a worker thread, the agent arrives after the server's libraries.
  for (const [file, module] of Object.entries(/** @type {any} */ (Module)._cache))
    if (module.loaded) watcher(module.exports, file);
  if (watchers.push(watcher) > 1) return;
  // Both are CommonJS, which passes through here also when an ES module imports it.
  const { prototype } = /** @type {any} */ (Module);
  const { load } = prototype;
  prototype.load = function (/** @type {string} */ file, /** @type {unknown[]} */ ...rest) {
    const result = load.call(this, file, ...rest);
    for (const each of watchers) each(this.exports, file);
    return result;
  };
}

/** @param {(easyrtc: any) => void} listener */
export function onEasyrtc(listener) {
  onModule((exports, file) => {
    if (EASYRTC_FILE.test(file) && exports?.listen && exports.events) listener(exports);
  });
}

/** @type {((prototype: any) => void)[]} */
const classWatchers = [];

/**
 * A library inside a bundle is never loaded as a module, but its classes show themselves as they are first used.
 * @param {(typeof classWatchers)[number]} watcher gets the prototype of each class of emitter, once
 */
function onEmitterClass(watcher) {
  if (classWatchers.push(watcher) > 1) return;
  const seen = new WeakSet();
  const emitter = /** @type {any} */ (EventEmitter);
  const { init } = emitter;
  emitter.init = function (/** @type {unknown[]} */ ...args) {
    const prototype = Object.getPrototypeOf(this);
    if (prototype && !seen.has(prototype)) {
      seen.add(prototype);
      for (const each of classWatchers) each(prototype);
    }
    return init.apply(this, args);
  };
}

/** @type {(prototype: any, methods: string[]) => boolean} */
const defines = (prototype, methods) => methods.every((name) => Object.hasOwn(prototype, name));

/** @param {(prototype: any) => void} listener gets the prototype of the server's sockets, in generations 1 to 4 */
export function onSocketIo(listener) {
  const found = new WeakSet();
  /** @param {any} prototype */
  const check = (prototype) => {
    // A client's socket has no `join`.
    if (!prototype || found.has(prototype) || !defines(prototype, ['onevent', 'ack', 'join'])) return;
    found.add(prototype);
    listener(prototype);
  };
  onModule((exports, file) => SOCKET_FILE.test(file) && check((exports?.Socket ?? exports)?.prototype));
  onEmitterClass(check);
}

/** @param {(prototype: any) => void} listener gets the prototype of ws's WebSocket */
export function onWs(listener) {
  onEmitterClass(
    (prototype) => defines(prototype, ['setSocket', 'send', 'terminate']) && listener(prototype),
  );
}

/** @param {() => void} listener is called when a copy of ws makes its first server, also one for Socket.IO */
export function onWsServer(listener) {
  onEmitterClass((prototype) => 'handleUpgrade' in prototype && 'shouldHandle' in prototype && listener());
  // In a worker thread, the agent arrives when that server has been made.
  if (
    !isMainThread &&
    Object.keys(/** @type {any} */ (Module)._cache).some((file) => WS_SERVER_FILE.test(file))
  )
    listener();
}
