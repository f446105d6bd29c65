/** The process of one shard. Whatever goes wrong in it reaches the coordinator as a `fatal` message. */
import { connectToParent } from '../base/child.js';
import { Failure, describeException, messageOf } from '../base/errors.js';
import { runShard } from './shard.js';

/** @type {Awaited<ReturnType<typeof runShard>>} */
let handlers;
let scenarioPath = '';

const send = connectToParent(async (message) => {
  if (message.type !== 'init') return handlers[message.type](message);
  scenarioPath = message.spec.scenario.path;
  handlers = await runShard(message.spec, send);
  send({ type: 'ready' });
});

process.on('uncaughtException', (error) => {
  const described = describeException(error, scenarioPath);
  let failure = new Failure('generator', 'CRASH', `A generator process failed: ${messageOf(error)}.`);
  if (/:\d+\)$/.test(described))
    failure = new Failure('scenario', 'EXCEPTION', `The scenario threw: ${described}.`);
  send({ type: 'fatal', failure: error instanceof Failure ? error : failure });
});
