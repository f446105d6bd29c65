/** One share of a trial's clients, as the coordinator sees it: what it does on each message. */
import { basename } from 'node:path';
import { hostOf } from '../base/addresses.js';
import { Failure, toFailure } from '../base/errors.js';
import { isImpaired, openLink } from '../net/impaired/link.js';
import { findObstacle } from '../net/obstacles.js';
import { createTraffic } from '../net/traffic.js';
import { createRoute, firstHop } from '../net/wire.js';
import { roomOf } from '../plan/layout.js';
import { importModule } from '../plan/modules.js';
import { loadProtocol } from '../protocols/declared/load.js';
import { loadParser } from '../protocols/socket-io/parser.js';
import { prepareProbe } from './before-connect.js';
import { ShardContext } from './context.js';
import { pingServer } from './drain.js';
import { leave } from './leave.js';
import { Metrics } from './metrics.js';
import { timePings } from './pings.js';
import { probeServer } from './probe.js';
import { logIn } from './log-in.js';

/** @typedef {import('./messages.js').ToShard} ToShard */
/** @typedef {{ [Type in ToShard['type']]?: (message: Extract<ToShard, { type: Type }>) => unknown }} Handlers */

const LAST_PING_MS = 2000;

/**
 * @param {import('./messages.js').ShardSpec} spec
 * @param {(message: import('./messages.js').FromShard) => void} send
 * @param {import('../net/wire.js').Route['hide']} [hide]
 * @returns {Promise<(message: ToShard) => unknown>}
 */
export async function openShard(spec, send, hide) {
  const { params } = spec;
  /** @type {import('../public.js').Scenario} */
  const scenario = await importModule(spec.scenario);
  const protocol = await loadProtocol(spec.protocol);
  /** @type {{ execute: (shard: ShardContext) => Promise<void> }} */
  const { execute } = await import(`./executors/${basename(spec.executor)}.js`);
  const parser = spec.parser && (await loadParser(spec.parser));
  const metrics = new Metrics();
  /** @type {ShardContext} */
  let shard;

  /**
   * @param {import('../plan/endpoint.js').Endpoint} endpoint
   * @param {object | null} dialect
   * @returns {import('../protocols/client.js').ClientConfig}
   */
  const configFor = (endpoint, dialect) => ({
    route: { ...createRoute(endpoint), hide },
    parser,
    dialect,
    credentials: endpoint,
    traffic: metrics.traffic,
    app: spec.app,
    timeoutMs: spec.timeoutMs,
    acknowledges: params.ack === 'always',
    isFast: params.client === 'fast',
    notify: (text) => send({ type: 'notice', text }),
  });

  /** @param {import('../net/wire.js').Route} route is led through the link */
  async function impair(route) {
    const link = await openLink({
      params,
      seed: spec.seed + spec.shard,
      localAddresses: spec.localAddresses,
    });
    link.ended.then((how) =>
      send({ type: 'fatal', failure: new Failure('generator', 'WORKER_LOST', `The impaired link ${how}.`) }),
    );
    route.via = await link.entrance('tcp', firstHop(route));
    return link;
  }

  /** @type {Handlers} */
  const handlers = {
    async probe({ spec: probeSpec }) {
      const room = roomOf(0, params.roomSize, spec.room);
      // A user's own login may be for a server that knows nothing of the protocol's.
      const isForeign = scenario.login && (!spec.scenario.bundled || params.channel);
      /** @type {Parameters<typeof protocol.probe>[2]} */
      const login = isForeign ? null : (client) => logIn(client, room, spec.join);
      const config = configFor(probeSpec.endpoint, null);
      try {
        const asked = await prepareProbe({ scenario, spec }, config, { ...probeSpec, room });
        const probed = await probeServer(protocol, spec.protocol, config, asked, login);
        if (scenario.rehearse && !probeSpec.hasLoggedIn) {
          const { noticesOf, rehearse } = await import('./rehearsal.js');
          const Client = await protocol.loadClient(probed.dialect);
          const parts = { spec, scenario, Client, config: configFor(probeSpec.endpoint, probed.dialect) };
          probed.rehearsed = await rehearse(parts);
          for (const notice of noticesOf(probed.rehearsed)) config.notify(notice);
        }
        for (const note of scenario.notes ?? []) config.notify(String(note));
        send({ type: 'probed', probed });
      } catch (error) {
        send({
          type: 'probed',
          failure: await findObstacle(toFailure('connect', error), probeSpec.endpoint),
        });
      }
    },

    async prepare({ endpoint, dialect, echo, rehearsed }) {
      spec.rehearsed = rehearsed;
      const clientConfig = configFor(endpoint, dialect);
      const Client = await protocol.loadClient(dialect);
      // What trickles in to a slow client must not pass for a server that is still at work.
      const slowConfig =
        params.impaired === null
          ? clientConfig
          : { ...configFor(endpoint, dialect), traffic: createTraffic() };
      const link = isImpaired(params) ? await impair(slowConfig.route) : null;
      shard = new ShardContext({ spec, scenario, metrics, Client, clientConfig, slowConfig, link, send });
      if (params.channel) {
        const { prepareChannel } = await import('../channels/near-end.js');
        const host = hostOf(clientConfig.route.url);
        shard.openChannel = await prepareChannel({ ...spec, host, echo, link, traffic: metrics.traffic });
      }
      send({ type: 'prepared' });
    },

    async start() {
      shard.start();
      const stopPings = timePings(shard);
      try {
        await execute(shard);
      } catch (error) {
        // The coordinator answers a failure with `stop`.
        if (!shard.signal.aborted) throw error;
      }
      stopPings();
      await shard.finish();
    },

    admit: ({ index }) => shard.startUser(index, performance.now()),
    admitted: (message) => shard.inbox.emit('admitted', message),
    release: (message) => shard.inbox.emit('release', message),

    restart: ({ step }) => shard.restart?.hear(step),

    async stop({ pings }) {
      // Whether those who got in are still served tells a cap on connections from a frozen server.
      if (pings && shard.online.length > 0) {
        const server = await pingServer(shard, LAST_PING_MS);
        shard.record({ type: 'drain', waitedMs: 0, server, isDelivering: false, pairs: 0, pairsHeard: 0 });
      }
      shard.stop();
      return shard.finish();
    },

    async leave(order) {
      shard.stop();
      send({ type: 'left', failure: await leave(shard, order) });
    },
  };
  return (message) => handlers[message.type]?.(/** @type {any} */ (message));
}
