/** @typedef {(proceed: (...args: any[]) => void, ...args: any[]) => void} Interceptor */

/** @type {WeakMap<object, Map<string, (...args: any[]) => void>>} */
const chainsByServer = new WeakMap();

/**
 * Runs `interceptor` ahead of an EasyRTC event's listener, which `proceed` reaches.
 *
 * EasyRTC keeps one listener per event, and the last one set wins. This hooks the emitter instead, so tweaks
 * stack on each other and on whatever listeners the application sets, before or after.
 * @param {any} easyrtc
 * @param {string} event
 * @param {Interceptor} interceptor
 */
export function intercept({ events }, event, interceptor) {
  const chains = chainsByServer.get(events) ?? takeOverEmit(events);
  /** @type {(...args: any[]) => void} */
  const proceed = chains.get(event) ?? ((...args) => events._eventListener.emit(event, ...args));
  chains.set(event, (/** @type {any[]} */ ...args) => interceptor(proceed, ...args));
}

/** @param {any} events */
function takeOverEmit(events) {
  const chains = new Map();
  const { emit } = events;
  events.emit = (/** @type {string} */ event, /** @type {any[]} */ ...args) => {
    const chain = chains.get(event);
    return chain ? chain(...args) : emit(event, ...args);
  };
  chainsByServer.set(events, chains);
  return chains;
}

/** The events that hand over a connection on the way to a roster or a room update. */
const CONNECTION_EVENTS = [
  'roomJoin',
  'roomLeave',
  'authenticated',
  'msgTypeRoomJoin',
  'msgTypeSetPresence',
  'msgTypeSetRoomApiField',
];

/**
 * Calls `patch` once on each connection object, before EasyRTC first uses it for a room.
 * @param {any} easyrtc
 * @param {(connection: any) => void} patch
 */
export function patchConnections(easyrtc, patch) {
  const patched = new WeakSet();
  for (const event of CONNECTION_EVENTS) {
    intercept(easyrtc, event, (proceed, connection, ...rest) => {
      if (!patched.has(connection)) {
        patched.add(connection);
        patch(connection);
      }
      proceed(connection, ...rest);
    });
  }
}
