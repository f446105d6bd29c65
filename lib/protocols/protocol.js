/**
 * What the engine and the analysis know of a protocol. EasyRTC's module exports this itself. Every other module only
 * declares its messages, as `Protocol` in public.d.ts describes, and declared/load.js makes this of it.
 */

/** @typedef {import('./client.js').Client} Client */
/** @typedef {import('./client.js').ClientConfig} ClientConfig */
/**
 * @typedef {object} ProbeSpec
 * @property {import('../plan/endpoint.js').Endpoint} endpoint
 * @property {number | null} bundledSocketIo the generation of the bundled server, which needs no probe
 * @property {string} transport
 * @property {boolean} isTransportChosen
 * @property {number | null} socketIo the generation that the user named
 * @property {number} patienceMs how long a server that we started may take to answer once its port is open
 * @property {boolean} [hasLoggedIn] an earlier trial's probe has, so a login with no answer is the load's doing
 * @property {string | null} [room] the one that the probe's login will ask for
 * @property {boolean} isAnonymous the clients have identities, none of which the probe may spend
 * @property {import('../public.js').Identity} identity
 * @property {() => Promise<import('../public.js').Identity>} [renewIdentity] runs the scenario's `beforeConnect` again,
 *   for a probe that connects twice and may have spent a one-time ticket
 */
/**
 * @typedef {object} Manners what no protocol promises, as the probe found it. What it could not try is left out
 * @property {string | null} [compression] the WebSocket extensions that the server agreed to
 * @property {boolean} [answersPings]
 * @property {string} [knocked] what came of a client's `knock` before any load
 */
/**
 * @typedef {object} Probed
 * @property {{ socketIo?: number, transport?: string } & Manners} dialect JSON, which every client finds in its config
 * @property {string[]} notices
 * @property {{ unstamped: string[], oneWay: string[] }} [rehearsed] what a rehearsal found of the kinds of message
 * @property {boolean} firstGoesAlone the first login must end before another may start
 */
/**
 * @typedef {object} Protocol
 * @property {import('../record/schema.js').ProtocolTraits} traits stored with each run, for the analysis
 * @property {string[]} packages those whose versions a run records
 * @property {(config: ClientConfig, spec: ProbeSpec, login: ((client: Client) => Promise<unknown>) | null) => Promise<Probed>} probe
 *   finds out how to talk to the server, and whether one client can; rejects with a Failure
 * @property {(dialect: any) => Promise<typeof import('./client.js').Client>} loadClient
 *   loads all that the clients need, before anything is timed
 */

export {};
