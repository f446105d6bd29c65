/** Waiting until the server has nothing more to send. */
import { setTimeout as sleep } from 'node:timers/promises';

/** @typedef {import('./context.js').ShardContext} ShardContext */
/** @typedef {import('../record/schema.js').Entry<'drain'>['server']} ServerState */

const POLL_MS = 25;
const QUIET_MS = 200;
/** How long to wait for what is known to be missing, where a later wait will have the last word. */
export const PATIENCE_MS = 1500;
/** A short `--timeout` does not make a server with a backlog a frozen one. */
const LEAST_LIMIT_MS = 5000;

/** @param {import('./messages.js').ShardSpec} spec */
export const answerLimitMs = ({ timeoutMs, slackMs }) => Math.max(timeoutMs, LEAST_LIMIT_MS) + slackMs;

/** @type {WeakMap<ShardContext, Promise<void>>} */
const rosterWaits = new WeakMap();

/**
 * Ends when nothing more comes and nothing is missing on any shard, or when patience runs out.
 * @param {ShardContext} shard
 * @param {number} patienceMs how long to wait for deliveries and room updates that are known to be missing
 * @returns {Promise<{ waitedMs: number, server: ServerState, isDelivering: boolean }>}
 */
export async function drain(shard, patienceMs) {
  const { metrics, spec } = shard;
  const startedAt = performance.now();
  // Clients that drop meanwhile would make the others' rosters look wrong, so then the members are gathered anew.
  for (let gathers = false; ;) {
    const server = await settle(shard, startedAt);
    const waitedMs = performance.now() - startedAt;
    // What the protocol module cannot read will not be delivered by waiting.
    const limitMs = metrics.traffic.unclaimedSample ? Math.min(patienceMs, PATIENCE_MS) : patienceMs;
    const all = await shard.barrier(
      { name: 'draining', gathers },
      {
        missing: spec.givenUp.includes('messages') ? 0 : metrics.missing,
        wrong: wrongRosters(shard),
        online: shard.online.length,
        over: Number(server !== 'quiet' || waitedMs > limitMs + spec.slackMs),
      },
    );
    if ((all.missing <= 0 && all.wrong === 0) || all.over > 0 || all.online === 0) {
      // Deliveries that still came in the last third of the wait show a queue that had not run dry.
      const isDelivering = all.missing > 0 && metrics.deliveredAt > startedAt + (2 * waitedMs) / 3;
      return { waitedMs, server, isDelivering };
    }
    gathers = all.wrong > 0;
  }
}

/**
 * Waits for this shard's rosters alone, since a scenario asks for this while the other shards are at work.
 * @param {ShardContext} shard
 */
export function awaitRosters(shard) {
  const wait = async () => {
    const startedAt = performance.now();
    const isPatient = () => !shard.signal.aborted && performance.now() - startedAt < shard.spec.timeoutMs;
    while ((await settle(shard, startedAt)) === 'quiet' && wrongRosters(shard) > 0 && isPatient());
    rosterWaits.delete(shard);
  };
  if (!rosterWaits.has(shard)) rosterWaits.set(shard, wait());
  return rosterWaits.get(shard);
}

/** @param {ShardContext} shard */
export function checkRosters({ online, members }) {
  const observers = online.filter(({ client }) => client.roster && client.room);
  const wrong = observers.filter(({ client }) => !members.isRight(client));
  const raced = wrong.filter(({ client: { roster, room } }) => roster?.isRaced?.(room, members.of(room)));
  return {
    checked: observers.length,
    wrong: wrong.length,
    raced: raced.length,
    largestRoom: members.largestRoom,
  };
}

/** @param {ShardContext} shard those that waiting may put right */
export function wrongRosters(shard) {
  if (shard.spec.givenUp.includes('rosters')) return 0;
  const { wrong, raced } = checkRosters(shard);
  return wrong - raced;
}

/**
 * Silence alone may be a stall, so the server must also answer a ping.
 * @param {ShardContext} shard
 * @param {number} startedAt
 * @returns {Promise<ServerState>}
 */
async function settle(shard, startedAt) {
  const { metrics, spec, signal } = shard;
  const limitMs = answerLimitMs(spec);
  const activity = () => metrics.traffic.pushes + metrics.total('delivered');
  /** @type {(ms: number, since: number) => Promise<boolean>} */
  const staysQuiet = async (ms, since) =>
    !(await shard.until(performance.now() + ms, () => activity() !== since, POLL_MS));

  while (!signal.aborted) {
    const before = activity();
    if (await staysQuiet(QUIET_MS + spec.slackMs, before)) {
      const server = await pingServer(shard, limitMs);
      if (await staysQuiet(POLL_MS, before)) return server;
    }
    if (performance.now() - startedAt > limitMs) return 'flowing';
  }
  return 'quiet';
}

/**
 * A pong waits behind all that was sent before it, so only a silence of the whole time shows a server that has stopped.
 * @param {Pick<ShardContext, 'users'>} shard
 * @param {number} timeoutMs
 * @returns {Promise<ServerState>} `quiet` also when there was nobody to ask
 */
export async function pingServer({ users }, timeoutMs) {
  const client = users.find((user) => user.isOnline && !user.isSlow)?.client;
  const isLate = await client?.ping(timeoutMs).then(
    () => false,
    ({ code }) => code.endsWith('TIMEOUT'),
  );
  if (!client || !isLate) return 'quiet';
  for (const { heardAt } = client.wire; client.wire.heardAt === heardAt; await sleep(POLL_MS))
    if (performance.now() - heardAt >= timeoutMs) return 'unanswered';
  return 'flowing';
}
