/** Brings a trial's shards to the starting line: their work, the way to the server, and what the probe found. */
import { Failure, withDeadline } from '../base/errors.js';
import { MIN_START_MS } from '../target/server-child.js';
import { specifyShards } from './shard-spec.js';

const SETUP_MS = 90_000;

/**
 * @param {import('./trial.js').Study} study
 * @param {import('../public.js').Params} params
 * @param {import('./shard-group.js').ShardGroup} shards
 * @param {Promise<import('../target/target.js').Address>} address
 * @param {Promise<never>} cutShort
 * @returns {Promise<{ firstGoesAlone: boolean }>}
 */
export async function setUpShards(
  { plan, record, notify, dealIdentities },
  params,
  shards,
  address,
  cutShort,
) {
  /** @type {(type: string, count?: number) => Promise<any[]>} */
  const replies = (type, count) =>
    withDeadline(Promise.race([cutShort, shards.replies(type, count)]), SETUP_MS, 'generator');
  const { identities, spare } = dealIdentities(params.connections);
  for (const spec of specifyShards(plan, params, shards.size, identities))
    shards.send(spec.shard, { type: 'init', spec });
  await replies('ready');
  const { origin, socketIo, echo } = await Promise.race([cutShort, address]);

  const endpoint = { ...plan.endpoint, origin };
  const { transport } = params;
  const isAnonymous = identities !== null && !spare;
  let dialect = echo ? null : { socketIo, transport, compresses: false, path: '/socket.io', namespace: '/' };
  if (dialect && !socketIo) {
    const { isTransportChosen, settings } = plan;
    const patienceMs = settings.serverCommand ? MIN_START_MS : 0;
    shards.send(0, {
      type: 'probe',
      endpoint,
      transport,
      isTransportChosen,
      isAnonymous,
      patienceMs,
      socketIo: settings.socketIo,
      identity: spare ?? {},
    });
    const [probed] = await replies('probed', 1);
    if (probed.failure) {
      const { stage, code, message } = probed.failure;
      throw new Failure(
        stage,
        code,
        `Cannot ${stage === 'connect' ? 'connect' : 'log in'} to ${origin}: ${message.replace(/\.$/, '')}.`,
      );
    }
    probed.notices.forEach(notify);
    dialect = probed.dialect;
  }
  record.write('target', {
    url: origin,
    socketIo: dialect?.socketIo ?? null,
    transport: dialect?.transport ?? null,
  });
  shards.broadcast({ type: 'prepare', endpoint, dialect: dialect ?? { namespace: '/' }, echo });
  await replies('prepared');
  // Otherwise the probe's login, or the bundled server itself, has already created the application.
  return { firstGoesAlone: isAnonymous && !socketIo && Number(dialect?.socketIo) < 3 };
}
