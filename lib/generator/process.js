/** A generator: the process of one shard. Whatever goes wrong in it reaches the coordinator as a `fatal` message. */
import { realpathSync } from 'node:fs';
import { connectToParent } from '../base/child.js';
import { Failure, describeException, lineIn, messageOf } from '../base/errors.js';
import { watchForHangs } from '../base/hangs.js';
import { tellingSecretsFirst } from './secrets.js';
import { openShard } from './shard.js';

/** Just under the silence after which the coordinator gives a generator up without knowing why. */
const HANG_MS = 18_000;

/** @type {Awaited<ReturnType<typeof openShard>>} */
let handle;
/** @type {import('../plan/modules.js').ModuleFile[]} */
let modules = [];

const { send, hide } = tellingSecretsFirst(
  connectToParent(async (/** @type {import('./messages.js').ToShard} */ message) => {
    if (message.type !== 'init') return handle(message);
    modules = [message.spec.scenario, message.spec.protocol];
    handle = await openShard(message.spec, send, hide);
    blameHangs(modules.filter(({ bundled }) => !bundled));
    send({ type: 'ready' });
  }),
);

/** @param {import('../plan/modules.js').ModuleFile[]} own the user's */
function blameHangs(own) {
  if (own.length === 0) return;
  watchForHangs({ paths: own.map(({ path }) => realpathSync(path)), hangMs: HANG_MS }, (at, cause) => {
    const failure = new Failure('scenario', 'EXCEPTION', `The ${own[at].kind} ${cause}.`);
    send({ type: 'fatal', failure, isGone: true });
  });
}

/**
 * @param {unknown} error
 * @param {string} did such as `threw`
 * @returns {Failure | undefined} when a scenario or a protocol is on the error's stack
 */
function blameModule(error, did) {
  const module = modules.find(({ path }) => lineIn(error, path));
  return (
    module &&
    new Failure(
      'scenario',
      'EXCEPTION',
      `The ${module.kind} ${did}: ${describeException(error, module.path)}.`,
    )
  );
}

process.on('uncaughtException', (error) => {
  // What is not an Error has no stack, and none of our own code throws such a thing.
  const stackless = error instanceof Error ? undefined : modules.find(({ bundled }) => !bundled);
  const failure =
    (error instanceof Failure ? error : blameModule(error, 'threw')) ??
    (stackless
      ? new Failure(
          'scenario',
          'EXCEPTION',
          `The ${stackless.kind} threw: ${describeException(error, stackless.path)}.`,
        )
      : new Failure('generator', 'CRASH', `A generator process failed: ${messageOf(error)}.`));
  send({ type: 'fatal', failure });
});

process.on('exit', (code) => {
  const failure = blameModule(new Error(`process.exit(${code})`), 'ended its generator process');
  if (failure) send({ type: 'fatal', failure });
});
