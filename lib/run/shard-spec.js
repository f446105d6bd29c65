import { shardOf } from '../plan/layout.js';
import { groupsOf } from '../plan/reading.js';
import { describeTweaks, parseTweak } from '../plan/tweak-specs.js';
import { chooseLocalAddresses } from './limits.js';

/** A lost TCP segment holds up what follows for about this long, beyond the round trip. */
const LOSS_SLACK_MS = 500;
/** The pauses of socket.io-client. A browser's bare WebSocket has none, so those clients borrow them. */
const RECONNECT = { firstMs: 1000, mostMs: 5000, jitter: 0.5 };

/** @param {import('../public.js').Params} params */
const tweaksOf = ({ tweak }) => describeTweaks(tweak ? parseTweak(tweak) : []);

/**
 * What the user has asked to do without, so that its lack is no failure. A presence travels in room updates.
 * @param {import('../plan/plan.js').Plan} plan
 * @param {import('../public.js').Params} params
 */
export function givenUpUnder({ scenario }, params) {
  if (tweaksOf(params).keepsRosters) return [];
  return scenario.needs.includes('presence') ? ['rosters', 'messages'] : ['rosters'];
}

/**
 * Everything that each shard needs to know before the server is up.
 * @param {import('../plan/plan.js').Plan} plan
 * @param {import('../public.js').Params} params
 * @param {number} shards
 * @param {import('../public.js').Identity[] | null} identities one for each client
 * @returns {import('../generator/messages.js').ShardSpec[]}
 */
export function specifyShards(plan, params, shards, identities) {
  const { app, room, join, arrival, seed, timeoutMs, iceServers } = plan.settings;
  const { kind, name, path, hash, bundled } = plan.scenario;
  const linkMs = 2 * ((params.latencyMs ?? 0) + (params.jitterMs ?? 0)) + (params.loss ? LOSS_SLACK_MS : 0);
  const common = {
    shards,
    params,
    app,
    room,
    join,
    arrival,
    seed,
    timeoutMs,
    iceServers,
    executor: plan.shape.executor,
    groups: groupsOf(plan.reading, params),
    hasTurnover: plan.shape.hasTurnover,
    actors: plan.shape.actors,
    scenario: { kind, name, path, hash, bundled },
    protocol: plan.protocol.file,
    parser: plan.parser,
    ungrantable: plan.protocol.ungrantable,
    slackMs: tweaksOf(params).delayMs + linkMs,
    givenUp: givenUpUnder(plan, params),
    reconnect: {
      ...RECONNECT,
      always: plan.protocol.traits.transport === 'websocket',
      ...plan.protocol.traits.reconnect,
    },
    lossy: plan.protocol.traits.lossy ?? [],
    allowsStrangers: plan.target.kind !== 'bundled',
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
