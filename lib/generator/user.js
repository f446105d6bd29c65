/** The scenario API: what a module's functions are called with. lib/public.d.ts documents each member. */
import { seededRandom } from '../base/random.js';
import { shardOf, timetable } from '../plan/layout.js';
import { Arrivals } from './deliveries.js';

/** An open loop gives up on a message, and counts it as skipped, when this much of its timetable is unanswered. */
const MAX_BACKLOG_SECONDS = 5;
const MIN_BACKLOG = 16;
const DEFAULT_PAYLOAD_BYTES = 100;

/** @param {import('./virtual-user.js').Session} session */
export function createUser(session) {
  const { stage, index } = session;
  const { meter, spec } = stage;
  const { params } = spec;
  const random = seededRandom(spec.seed, index + 1);
  const controller = new AbortController();
  const { signal } = controller;
  /** @type {Set<() => void>} */
  const sleepers = new Set();
  const arrivals = new Arrivals();
  let stamps = 0;
  /** @type {Promise<import('../public.js').Channel> | undefined} */
  let channel;

  /** @type {(ms: number) => Promise<void>} */
  const sleep = (ms) =>
    new Promise((resolve) => {
      if (signal.aborted) return void setImmediate(resolve);
      const wake = () => {
        clearTimeout(timer);
        sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, Math.min(Math.ceil(ms), 2 ** 31 - 1));
      sleepers.add(wake);
    });

  /** @type {(action: (plannedAt: number) => unknown, plannedAt: number) => Promise<boolean>} whether it went well */
  const attempt = async (action, plannedAt) => {
    meter.count('sent');
    try {
      await action(plannedAt);
      return true;
    } catch (error) {
      session.fail(error);
      return false;
    }
  };

  /** @type {import('../public.js').User['pace']} */
  async function pace(action) {
    const calledAt = performance.now();
    const { startsAt, endsAt } = await stage.window();
    const rate = params.messageRate;
    if (!rate) {
      // Timers and sockets get their turn even when an action never has to wait.
      while (!signal.aborted && (await attempt(action, performance.now()))) await new Promise(setImmediate);
      return;
    }
    const from = Math.max(calledAt, startsAt);
    const own = seededRandom(random() * 2 ** 32, 0);
    /** @type {Set<Promise<unknown>>} */
    const unanswered = new Set();
    for (const offsetMs of timetable({
      arrival: spec.arrival,
      rate,
      rampMs: endsAt - from,
      random: own,
      phase: own(),
    })) {
      const plannedAt = from + offsetMs;
      if (plannedAt >= endsAt) break;
      if (plannedAt > performance.now()) await sleep(plannedAt - performance.now());
      if (session.lost || stage.isStopped) break;
      if (unanswered.size >= Math.max(MIN_BACKLOG, rate * MAX_BACKLOG_SECONDS)) {
        meter.count('skipped');
      } else {
        const call = attempt(action, plannedAt);
        unanswered.add(call);
        call.then(() => unanswered.delete(call));
      }
    }
    await Promise.all(unanswered);
  }

  /** @type {import('../public.js').User} */
  const user = {
    index,
    identity: session.identity,
    params,
    room: session.room,
    get client() {
      return session.client;
    },
    get members() {
      return stage.directory.membersOf(session.client.room);
    },
    signal,
    random,
    payload() {
      const [least, most = least] = [params.payloadBytes ?? DEFAULT_PAYLOAD_BYTES].flat();
      return stage.text(least + Math.floor(random() * (most - least + 1)), random());
    },
    time: (name, ms) => meter.time(name, ms),
    count: (name, amount) => meter.count(name, amount),
    fail: (error) => session.fail(error),
    sleep,
    barrier: () => stage.userBarrier(),
    pace,
    stamp(plannedAt, receivers) {
      meter.count('expected', receivers);
      return `${index} ${++stamps} ${plannedAt.toFixed(3)}`;
    },
    received(stamp) {
      const [sender, sequence, plannedAt] = String(stamp).split(' ').map(Number);
      if (!(sequence > 0 && plannedAt > 0) || sender === index) return;
      const kind = arrivals.note(sender, sequence);
      if (kind !== 'fresh') meter.count(kind);
      if (kind === 'duplicated') return;
      meter.count('delivered');
      // Another shard's clock cannot be held against ours.
      if (shardOf(sender, params, spec.shards) === spec.shard)
        meter.time('delivery', performance.now() - plannedAt);
    },
    rejoin: () => session.rejoin(),
    async rosterRightSince() {
      await stage.drain();
      return stage.directory.isRight(session.client) ? Number(session.client.roster?.changedAt) : null;
    },
    channel: () => (channel ??= stage.openChannel(session, signal)),
  };

  return {
    user,
    abort() {
      controller.abort();
      for (const wake of sleepers) wake();
    },
  };
}
