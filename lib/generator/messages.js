/**
 * The JSON messages between the coordinator and a shard, on any host. docs/architecture.md shows their order.
 */

/** @typedef {import('../plan/endpoint.js').Endpoint} Endpoint */
/** @typedef {import('../record/schema.js').ShardEntry} ShardEntry */
/** @typedef {ReturnType<import('../base/errors.js').Failure['toJSON']>} StoredFailure */
/**
 * @typedef {object} ShardSpec
 * @property {number} shard
 * @property {number} shards
 * @property {import('../public.js').Params} params
 * @property {string} executor a file in executors/
 * @property {number} [actors] only the clients below this index run the scenario's function
 * @property {number} groups so many take turns to read promptly, while the rest read in batches
 * @property {boolean} hasTurnover the executor ends each visit after about `--stay`
 * @property {import('../plan/modules.js').ModuleFile} scenario
 * @property {import('../plan/modules.js').ModuleFile} protocol
 * @property {import('../plan/modules.js').ModuleFile | null} parser
 * @property {Record<string, string>} ungrantable the parts that `beforeConnect` may not return, each with the reason
 * @property {Record<number, import('../public.js').Identity> | null} identities this shard's, by index
 * @property {string} app
 * @property {string | null} room
 * @property {string} join
 * @property {string} arrival
 * @property {number} seed
 * @property {number} timeoutMs
 * @property {number} slackMs how long the link or a tweak may hold a push back
 * @property {string[]} givenUp what a tweak says that it gives up, and nobody waits for: `rosters`, `messages`
 * @property {Required<import('../public.js').Reconnect>} reconnect how a client comes back after a restart
 * @property {string[]} lossy the kinds of message that the server may drop by design
 * @property {import('./rehearsal.js').Rehearsed} [rehearsed]
 * @property {boolean} allowsStrangers
 * @property {string[]} localAddresses
 * @property {string[]} iceServers
 */
/**
 * @typedef {object} Barrier a point at which every shard waits for the others
 * @property {string} name
 * @property {import('../record/schema.js').Entry<'phase'>['name']} [marks] the phase that the record gets as it is passed
 * @property {boolean} [gathers] each shard learns who is in which room on all of them
 * @property {boolean} [goesFirst] shards that wait at any other barrier count as having reached this one
 */
/** @typedef {{ members: import('./room-members.js').Change[], tally: Record<string, number> }} Gathered the tallies are added up */

/**
 * @typedef {{ type: 'init', spec: ShardSpec }
 *   | { type: 'probe', spec: import('../protocols/protocol.js').ProbeSpec }
 *   | { type: 'prepare', endpoint: Endpoint, dialect: object, rehearsed?: ShardSpec['rehearsed'], echo: import('../channels/load.js').EchoListeners | null }
 *   | { type: 'start' }
 *   | { type: 'admit', index: number }
 *   | { type: 'admitted' }
 *   | { type: 'release' } & Gathered
 *   | { type: 'restart', step: import('./restart.js').Step }
 *   | { type: 'stop', pings: boolean }
 *   | { type: 'leave', limitMs: number, mayStay: boolean, aftermathMs: number | null }
 * } ToShard `leave` with an aftermath asks whether the server is still there that long after it
 */
/**
 * @typedef {{ type: 'ready' }
 *   | { type: 'probed', probed?: import('../protocols/protocol.js').Probed, failure?: StoredFailure }
 *   | { type: 'prepared' }
 *   | { type: 'entry', entry: ShardEntry }
 *   | { type: 'notice', text: string }
 *   | { type: 'secrets', values: string[] }
 *   | { type: 'barrier', barrier: Barrier } & Gathered
 *   | { type: 'done' }
 *   | { type: 'left', failure?: StoredFailure }
 *   | { type: 'fatal', failure: StoredFailure, isGone?: boolean }
 * } FromShard
 */

/**
 * @typedef {object} ShardPort a host's way to one shard
 * @property {(message: ToShard) => void} send
 * @property {(listener: (message: FromShard) => void) => void} listen a host that loses the shard says `fatal` for it
 * @property {() => Promise<void>} close
 */

export {};
