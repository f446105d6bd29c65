import { shardOf } from '../plan/layout.js';
import { parseTweak } from '../plan/tweak-specs.js';
import { chooseLocalAddresses } from './limits.js';

/** A lost TCP segment holds up what follows for about this long, beyond the round trip. */
const LOSS_SLACK_MS = 500;

/**
 * Everything that each shard needs to know before the server is up.
 * @param {import('../plan/plan.js').Plan} plan
 * @param {import('../public.js').Params} params
 * @param {number} shards
 * @param {import('../public.js').Identity[] | null} identities one for each client
 * @returns {import('../generator/messages.js').ShardSpec[]}
 */
export function specifyShards(plan, params, shards, identities) {
  const { app, room, join, arrival, seed, timeoutMs, iceServers, url, serverCommand } = plan.settings;
  const { name, path, hash, bundled } = plan.scenario;
  const windowMs = (params.tweak ? parseTweak(params.tweak) : []).reduce(
    (sum, { options }) => sum + (Number(options.window) || 0),
    0,
  );
  const common = {
    ...{ shards, params, app, room, join, arrival, seed, timeoutMs, iceServers },
    scenario: { name, path, hash, bundled },
    slackMs:
      windowMs + 2 * ((params.latencyMs ?? 0) + (params.jitterMs ?? 0)) + (params.loss ? LOSS_SLACK_MS : 0),
    allowsStrangers: Boolean(url || serverCommand),
    localAddresses: chooseLocalAddresses(plan, params),
  };
  /** @type {import('../generator/messages.js').ShardSpec[]} */
  const specs = Array.from({ length: shards }, (_, shard) => ({
    ...common,
    shard,
    identities: identities && {},
  }));
  identities?.forEach((identity, index) => {
    Object.assign(specs[shardOf(index, params, shards)].identities ?? {}, { [index]: identity });
  });
  return specs;
}
