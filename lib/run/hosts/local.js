import { Child } from '../../base/child.js';
import { Failure } from '../../base/errors.js';

/** A shard's garbage dies young, so V8's habit of keeping spare room would only add a third to its memory. */
const HEAP_FLAGS = ['--max-semi-space-size=4', '--heap-growing-percent=12'];

/**
 * Runs a shard in a generator on this machine.
 * @param {(text: string) => void} print gets what a scenario prints
 * @returns {import('../../generator/messages.js').ShardPort}
 */
export function forkShard(print) {
  const child = Child.fork(new URL('../../generator/process.js', import.meta.url), HEAP_FLAGS);
  child.process.stdout?.on('data', print);
  child.process.stderr?.on('data', print);
  let isClosing = false;
  return {
    send: (message) => child.send(message),
    listen(listener) {
      // A user's module may send messages of its own.
      child.process.on(
        'message',
        (/** @type {any} */ message) => typeof message?.type === 'string' && listener(message),
      );
      child.ended.then((how) => {
        const failure = new Failure(
          'generator',
          'WORKER_LOST',
          `A generator process ${how}.${child.lastWords}`,
        );
        if (!isClosing) listener({ type: 'fatal', isGone: true, failure: failure.toJSON() });
      });
    },
    close() {
      isClosing = true;
      return child.stop();
    },
  };
}
