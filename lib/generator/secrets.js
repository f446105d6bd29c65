/** Secrets that turn up during a run, such as cookies. The coordinator learns each before any text that may hold it. */

/** @typedef {(message: import('./messages.js').FromShard) => void} Send */

/**
 * @param {Send} sendBare
 * @returns {{ send: Send, hide: NonNullable<import('../net/wire.js').Route['hide']> }}
 */
export function tellingSecretsFirst(sendBare) {
  /** @type {Set<string>} */
  const untold = new Set();
  const tell = () => {
    if (untold.size === 0) return;
    sendBare({ type: 'secrets', values: [...untold] });
    untold.clear();
  };
  return {
    send(message) {
      tell();
      sendBare(message);
    },
    hide(secrets, isUrgent) {
      for (const secret of secrets) untold.add(secret);
      if (isUrgent) tell();
    },
  };
}
