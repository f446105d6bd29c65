/**
 * The JSON messages between the coordinator and a shard, on any host.
 *
 *     init -> ready        probe -> probed (first shard, the user's own server)        prepare -> prepared
 *     start, admit*, admitted, release*, stop  ->  connection*, tick*, barrier*, notice*, done
 *     leave -> left        and `fatal` from a shard at any time
 */

/**
 * @typedef {object} ShardSpec
 * @property {number} shard
 * @property {number} shards
 * @property {import('../public.js').Params} params
 * @property {import('../plan/scenario.js').ScenarioFile} scenario
 * @property {Record<number, import('../public.js').Identity> | null} identities this shard's, by index
 * @property {string} app
 * @property {string | null} room
 * @property {string} join
 * @property {string} arrival
 * @property {number} seed
 * @property {number} timeoutMs
 * @property {number} slackMs how long the link or a tweak may hold a push back
 * @property {boolean} allowsStrangers
 * @property {string[]} localAddresses
 * @property {string[]} iceServers
 */

/**
 * @typedef {object} ShardLink a host's way to one shard
 * @property {(message: { type: string } & Record<string, unknown>) => void} send
 * @property {(listener: (message: any) => void) => void} listen a host that loses the shard says `fatal` for it
 * @property {() => Promise<void>} close
 */

export {};
