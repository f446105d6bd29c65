/** One share of a trial's clients. Local and remote workers both run this, and it knows neither. */
import { setTimeout as sleep } from 'node:timers/promises';
import { hostOf, portOf } from '../base/addresses.js';
import { Failure, toFailure } from '../base/errors.js';
import { seededRandom } from '../base/random.js';
import { clientFor } from '../protocols/socket-io/socket.js';
import { createRoute } from '../net/wire.js';
import { isImpaired, openLink } from '../net/impaired/link.js';
import { roomOf, shardOf, timetable } from '../plan/layout.js';
import { importScenario } from '../plan/scenario.js';
import { leaveGently } from './leave.js';
import { Meter } from './metrics.js';
import { Session, logIn } from './virtual-user.js';
import { Stage } from './context.js';

/** @typedef {import('../plan/endpoint.js').Endpoint} Endpoint */

const TICK_MS = 500;

/**
 * @param {import('./messages.js').ShardSpec} spec
 * @param {(message: object) => void} send
 * @returns {Promise<Record<string, (message: any) => unknown>>} what to do on each message from the coordinator
 */
export async function runShard(spec, send) {
  const { params, shard } = spec;
  const scenario = await importScenario(spec.scenario);
  const meter = new Meter();
  /** @type {Stage} */
  let stage;
  /** @type {import('../net/impaired/link.js').ImpairedLink | null} */
  let link = null;
  /** @type {import('../net/impaired/proxies.js').LinkCounts | null} */
  let linkCounts = null;
  /** @type {(members: any) => void} */
  let release = () => {};
  /** @type {NodeJS.Timeout | undefined} */
  let ticker;
  let isDone = false;

  /** @param {Endpoint} endpoint */
  const configFor = (endpoint) => ({
    route: createRoute(endpoint),
    credentials: endpoint,
    tally: meter.tally,
    app: spec.app,
    timeoutMs: spec.timeoutMs,
    acknowledges: params.ack === 'always',
    isFast: params.client === 'fast',
  });
  const readLink = async () => (linkCounts = (await link?.readCounts().catch(() => linkCounts)) ?? null);

  function tick() {
    if (isDone) return;
    const online = stage.sessions.reduce((count, session) => count + Number(session.isOnline), 0);
    send({ type: 'tick', tick: { shard, online, link: linkCounts, ...meter.tick() } });
  }

  /**
   * @param {number} index
   * @param {number} plannedAt
   */
  async function join(index, plannedAt) {
    if (stage.isStopped) return;
    const session = new Session(stage, index);
    stage.sessions.push(session);
    const connection = await session.join(plannedAt);
    if (!isDone) send({ type: 'connection', connection: { shard, ...connection } });
  }

  /** Every shard walks the one timetable, and starts its own stripe of it. */
  async function joinOnTime() {
    const rate = Number(params.rate);
    const rampMs = (2000 * params.connections) / rate;
    const times = timetable({ arrival: spec.arrival, rate, rampMs, random: seededRandom(spec.seed, 0) });
    for (let index = 0; index < params.connections && !stage.isStopped; index++) {
      const plannedAt = meter.startedAt + times.next().value;
      if (shardOf(index, params, spec.shards) !== shard) continue;
      while (plannedAt > performance.now()) await sleep(plannedAt - performance.now());
      join(index, plannedAt);
    }
  }

  /** @param {object | null} rosters */
  async function finish(rosters) {
    await readLink();
    tick();
    if (!isDone) send({ type: 'done', rosters });
    isDone = true;
    clearInterval(ticker);
  }

  return {
    async probe({ endpoint, ...rest }) {
      const { probe } = await import('../protocols/socket-io/probe.js');
      const room = roomOf(0, params.roomSize, spec.room);
      const login = scenario.login ? null : (/** @type {any} */ client) => logIn(client, room, spec.join);
      try {
        send({ type: 'probed', ...(await probe(configFor(endpoint), { endpoint, login, ...rest })) });
      } catch (error) {
        send({ type: 'probed', failure: toFailure('connect', error).toJSON() });
      }
    },

    async prepare({ endpoint, dialect, echo }) {
      const clientConfig = { ...configFor(endpoint), dialect };
      const { route } = clientConfig;
      if (dialect.socketIo) clientFor(dialect.socketIo);
      if (isImpaired(params)) {
        link = await openLink({ params, seed: spec.seed + shard, localAddresses: spec.localAddresses });
        link.ended.then((how) =>
          send({
            type: 'fatal',
            failure: new Failure('generator', 'WORKER_LOST', `The impaired link ${how}.`),
          }),
        );
        route.via = await link.entrance('tcp', { host: hostOf(route.url), port: portOf(route.url) });
      }
      stage = new Stage({
        ...{ spec, scenario, meter, clientConfig },
        notify: (text) => send({ type: 'notice', text }),
        meet(name, members) {
          if (name !== 'user' && name !== 'returned') tick();
          send({ type: 'barrier', name, members: name === 'act' ? [] : members });
          return new Promise((resolve) => (release = resolve));
        },
      });
      if (params.channel) {
        const { prepareChannel } = await import('../channels/near-end.js');
        stage.openChannel = await prepareChannel({
          ...spec,
          host: hostOf(route.url),
          echo,
          link,
          tally: meter.tally,
        });
      }
      send({ type: 'prepared' });
    },

    start() {
      meter.start();
      tick();
      ticker = setInterval(() => {
        tick();
        readLink();
      }, TICK_MS);
      if (params.rate) return joinOnTime();
    },

    admit: ({ index }) => join(index, performance.now()),

    async admitted() {
      await stage.barrier('joined');
      await stage.drain();
      if (scenario.default || params.durationMs) {
        await stage.barrier('drained');
        const late = new Failure(
          'scenario',
          'TIMEOUT',
          'its function had not returned long after the signal aborted',
        );
        for (const session of await stage.act()) session.fail(late);
        await stage.barrier('acted');
        await stage.drain();
      }
      if (!stage.isStopped) await finish(stage.checkRosters());
    },

    release({ name, members }) {
      // Ticks then fall on the whole seconds of the action.
      if (name === 'act') ticker?.refresh();
      release(members);
    },

    stop() {
      stage.isStopped = true;
      if (scenario.default) for (const session of stage.sessions) session.actor.abort();
      return finish(null);
    },

    async leave({ limitMs }) {
      stage.isStopped = true;
      await leaveGently(stage, limitMs);
      send({ type: 'left' });
    },
  };
}
