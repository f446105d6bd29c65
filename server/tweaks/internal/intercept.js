/**
 * EasyRTC keeps one listener per event, and the last one set wins. These hook its emitter instead, so they work
 * beside whatever listeners the application sets, before or after.
 */

/** @typedef {(...args: any[]) => void} Listener */
/** @typedef {(proceed: Listener, ...args: any[]) => void} Interceptor */
/** @typedef {ReturnType<typeof hookEvents>} Hooks */

/** @param {any} events EasyRTC's */
export function hookEvents(events) {
  const { emit, _eventListener: emitter, defaultListeners } = events;
  const shipped = { ...defaultListeners };
  /** @type {Map<string, Listener>} */
  const chains = new Map();
  events.emit = (/** @type {string} */ event, /** @type {any[]} */ ...args) => {
    const chain = chains.get(event);
    return chain ? chain(...args) : emit(event, ...args);
  };

  /**
   * Whether the application has left an event to EasyRTC.
   * @param {string} event
   */
  function isDefault(event) {
    const listeners = emitter.listeners(event);
    return listeners.length === 1 && listeners[0] === shipped[event];
  }

  /** @type {(event: string) => Listener} */
  const chainOf = (event) =>
    chains.get(event) ??
    ((...args) => (isDefault(event) ? defaultListeners[event](...args) : emit(event, ...args)));

  return {
    isDefault,

    /**
     * Runs ahead of the event's listener, whoever set it.
     * @param {string} event
     * @param {Interceptor} interceptor
     */
    before(event, interceptor) {
      const proceed = chainOf(event);
      chains.set(event, (...args) => interceptor(proceed, ...args));
    },

    /**
     * Runs ahead of EasyRTC's own listener, and so only once the application's has passed the event on.
     * @param {string} event
     * @param {Interceptor} interceptor
     */
    beforeDefault(event, interceptor) {
      const proceed = defaultListeners[event];
      defaultListeners[event] = (/** @type {any[]} */ ...args) => interceptor(proceed, ...args);
      chains.set(event, chainOf(event));
    },
  };
}

/**
 * Shows `see` the result that a method passes to its callback, before the caller gets it. A failure is not shown.
 * @param {any} subject
 * @param {string} method one that takes an argument and a callback
 * @param {(result: any) => void} see
 */
export function watchResult(subject, method, see) {
  const original = subject[method];
  subject[method] = (/** @type {unknown} */ argument, /** @type {Function} */ callback) =>
    original(argument, (/** @type {any[]} */ ...outcome) => {
      if (!outcome[0] && outcome[1]) see(outcome[1]);
      if (typeof callback === 'function') callback(...outcome);
    });
}
