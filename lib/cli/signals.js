import { EXIT } from './exit-codes.js';

/**
 * The first signal asks for an orderly end, and the second ends the process at once.
 * @param {() => void} [onFirst]
 * @returns {AbortSignal} with the exit code as its reason
 */
export function watchSignals(onFirst) {
  const controller = new AbortController();
  let firstAt = 0;
  for (const name of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
    process.on(name, () => {
      // npm and other wrappers pass on a signal that the terminal has already sent.
      if (controller.signal.aborted)
        return void (performance.now() - firstAt > 200 && process.exit(EXIT[name]));
      firstAt = performance.now();
      onFirst?.();
      controller.abort(EXIT[name]);
    });
  }
  return controller.signal;
}
