/** Finds the server's own copies of EasyRTC and Socket.IO as Node loads them, whatever their packages are called. */
import Module from 'node:module';

const EASYRTC_FILE = /[\\/]easyrtc_server\.js$/;
const SOCKET_FILE = /[\\/](dist|lib)[\\/]socket\.js$/;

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

/** @param {(prototype: any) => void} listener gets the prototype of the server's sockets, in generations 1 to 4 */
export function onSocketIo(listener) {
  onModule((exports, file) => {
    const prototype = SOCKET_FILE.test(file) && (exports?.Socket ?? exports)?.prototype;
    // A client's socket has no `join`.
    if (prototype?.onevent && prototype.ack && prototype.join) listener(prototype);
  });
}
