/** The scenario API: what a module's functions are called with. lib/public.d.ts documents each member. */
import { seededRandom } from '../base/random.js';
import { shardOf, timetable } from '../plan/layout.js';
import { awaitRosters } from './drain.js';

/** An open loop gives up on a message, and counts it as skipped, when this much of its timetable is unanswered. */
const MAX_BACKLOG_SECONDS = 5;
const MIN_BACKLOG = 16;
const DEFAULT_PAYLOAD_BYTES = 100;

/** @param {import('./virtual-user.js').VirtualUser} self */
export function createUser(self) {
  const { shard, index } = self;
  const { metrics, spec } = shard;
  const { params } = spec;
  const random = seededRandom(spec.seed, index + 1);
  const controller = new AbortController();
  const { signal } = controller;
  /** @type {Set<() => void>} */
  const sleepers = new Set();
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

  const currentAction = () => {
    if (shard.action) return shard.action;
    throw new TypeError('pace() and barrier() belong in the default function, not in login');
  };

  /** @type {(action: (plannedAt: number) => unknown, plannedAt: number) => Promise<boolean>} whether it went well */
  const attempt = async (action, plannedAt) => {
    metrics.note('sent');
    try {
      await action(plannedAt);
      return true;
    } catch (error) {
      self.fail(error);
      return false;
    }
  };

  /** @type {import('../public.js').User['pace']} */
  async function pace(action) {
    const calledAt = performance.now();
    const { startsAt, endsAt } = await currentAction().window();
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
      if (self.lost || shard.signal.aborted) break;
      if (unanswered.size >= Math.max(MIN_BACKLOG, rate * MAX_BACKLOG_SECONDS)) {
        metrics.note('skipped');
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
    identity: self.identity,
    params,
    room: self.room,
    get client() {
      return /** @type {any} */ (self.client);
    },
    get members() {
      return shard.members.of(self.member?.[2] ?? '');
    },
    signal,
    random,
    payload() {
      const [least, most = least] = [params.payloadBytes ?? DEFAULT_PAYLOAD_BYTES].flat();
      return shard.filler(least + Math.floor(random() * (most - least + 1)), random());
    },
    time: (name, ms) => metrics.time(name, ms),
    count: (name, amount) => metrics.count(name, amount),
    fail: (error) => self.fail(error),
    sleep,
    barrier: async () => currentAction().barrier(),
    pace,
    stamp(plannedAt, receivers) {
      metrics.count('expected', Math.max(0, receivers));
      return `${index} ${++stamps} ${plannedAt.toFixed(3)}`;
    },
    received(stamp) {
      const text = String(stamp);
      const [first, last] = [text.indexOf(' '), text.lastIndexOf(' ')];
      const sender = Number(text.slice(0, first));
      const sequence = Number(text.slice(first + 1, last));
      const plannedAt = Number(text.slice(last + 1));
      const isOurs =
        Number.isInteger(sender) && sender >= 0 && sender < params.connections && Number.isInteger(sequence);
      if (!isOurs || !(sequence > 0 && plannedAt > 0 && plannedAt < Infinity) || sender === index) return;
      const kind = self.arrivals.note(sender, sequence);
      if (kind !== 'fresh') metrics.note(kind);
      if (kind === 'duplicated') return;
      metrics.count('delivered');
      // Another shard's clock cannot be held against ours.
      if (shardOf(sender, params, spec.shards) === spec.shard)
        metrics.time('delivery', performance.now() - plannedAt);
    },
    rejoin: () => self.rejoin(),
    async rosterRightSince() {
      await awaitRosters(shard);
      return shard.members.isRight(self.client) ? Number(self.client.roster?.changedAt) : null;
    },
    async channel() {
      if (!shard.openChannel)
        throw new TypeError("channel() needs --channel, or 'channel' in the scenario's defaults");
      return (channel ??= shard.openChannel(self, signal));
    },
  };

  return {
    user,
    abort() {
      controller.abort();
      for (const wake of sleepers) wake();
    },
  };
}
