/** Brings a trial's shards to the starting line: their work, the way to the server, and what the probe found. */
import { Failure, unlessAborted, withDeadline } from '../base/errors.js';
import { MIN_START_MS } from '../target/server-child.js';
import { specifyShards } from './shard-spec.js';

const SETUP_MS = 90_000;

/** @type {WeakMap<object, import('../generator/messages.js').ShardSpec['rehearsed']>} the endpoints at which a probe has succeeded */
const proven = new WeakMap();

/**
 * @param {import('./trial.js').TrialContext} context
 * @param {import('../public.js').Params} params
 * @param {import('./shard-group.js').ShardGroup} shards
 * @param {Promise<import('../target/target.js').Address>} address
 * @param {AbortSignal} signal
 * @returns {Promise<{ firstGoesAlone: boolean }>}
 */
export async function setUpShards(
  { plan, publish, notify, dealIdentities },
  params,
  shards,
  address,
  signal,
) {
  /** @type {typeof shards.replies} */
  const replies = (type, count) =>
    withDeadline(
      unlessAborted(shards.replies(type, count), signal),
      SETUP_MS + plan.settings.timeoutMs,
      'generator',
    );
  const { identities, spare } = dealIdentities(params.connections);
  for (const spec of specifyShards(plan, params, shards.size, identities))
    shards.send(spec.shard, { type: 'init', spec });
  await replies('ready');
  const { origin, socketIo, echo = null } = await unlessAborted(address, signal);
  const endpoint = { ...plan.endpoint, origin };

  async function probe() {
    const spec = {
      endpoint,
      bundledSocketIo: socketIo ?? null,
      transport: params.transport,
      isTransportChosen: plan.isTransportChosen,
      socketIo: plan.settings.socketIo,
      patienceMs: plan.target.isFresh ? MIN_START_MS : 0,
      hasLoggedIn: proven.has(plan.endpoint),
      isAnonymous: identities !== null && !spare,
      identity: spare ?? {},
    };
    shards.send(0, { type: 'probe', spec });
    const [{ probed, failure }] = await replies('probed', 1);
    if (probed) {
      if (!proven.has(plan.endpoint)) proven.set(plan.endpoint, probed.rehearsed);
      return probed;
    }
    const { stage, code, message, more } = Failure.from(/** @type {NonNullable<typeof failure>} */ (failure));
    const what = { connect: 'connect to', rehearsal: 'run the scenario on' }[stage] ?? 'log in to';
    throw new Failure(stage, code, `Cannot ${what} ${origin}: ${message.replace(/\.$/, '')}.`, more);
  }

  // An echo listener speaks no signaling protocol.
  const probed = echo ? null : await probe();
  const dialect = probed?.dialect ?? {};
  probed?.notices.forEach(notify);
  publish('target', {
    url: origin,
    socketIo: dialect.socketIo ?? null,
    transport: dialect.transport ?? null,
    compression: dialect.compression,
  });
  shards.broadcast({ type: 'prepare', endpoint, dialect, echo, rehearsed: proven.get(plan.endpoint) });
  await replies('prepared');
  return { firstGoesAlone: probed?.firstGoesAlone ?? false };
}
