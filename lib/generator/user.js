/** The scenario API: what a module's functions are called with. lib/public.d.ts documents each member. */
import { seededRandom } from '../base/random.js';
import { isSender, timetable } from '../plan/layout.js';
import { makeStamp, takeStamp } from './deliveries.js';
import { awaitRosters } from './drain.js';
import { watchMembers } from './room-members.js';

/** @typedef {import('../public.js').User} User */

/** An open loop gives up on a message, and counts it as skipped, when this much of its timetable is unanswered. */
const MAX_BACKLOG_SECONDS = 5;
const MIN_BACKLOG = 16;
const DEFAULT_PAYLOAD_BYTES = 100;

/** @param {import('./virtual-user.js').VirtualUser} self */
export function createUser(self) {
  const { shard, index } = self;
  const { metrics, spec } = shard;
  const { params } = spec;
  const random = seededRandom(spec.seed, index + 1 + self.visit * params.connections);
  const controller = new AbortController();
  const { signal } = controller;
  /** @type {Set<() => void>} */
  const sleepers = new Set();
  /** @type {Set<Promise<unknown>>} */
  const underWay = new Set();
  /** @type {User['members'] | undefined} */
  let present;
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

  /** @param {'sent' | 'skipped'} name whether the load was reached is asked of the clients on a good link alone */
  const note = (name) => self.isSlow || metrics.note(name);

  /** @type {(action: (plannedAt: number) => unknown, plannedAt: number) => Promise<boolean>} whether it went well */
  const attempt = async (action, plannedAt) => {
    note('sent');
    try {
      await action(plannedAt);
      return true;
    } catch (error) {
      self.fail(error);
      return false;
    }
  };

  /** @type {typeof attempt} */
  const begin = (action, plannedAt) => {
    const call = attempt(action, plannedAt);
    if (!shard.attendance) return call;
    underWay.add(call);
    call.then(() => underWay.delete(call));
    return call;
  };

  /** @type {User['pace']} */
  async function pace(action) {
    const calledAt = performance.now();
    const { startsAt, endsAt } = await currentAction().window();
    const lastsUntil = () => shard.restart?.endOfAction(endsAt) ?? endsAt;
    if (!user.isSender) return sleep(lastsUntil() - performance.now());
    const rate = params.messageRate;
    if (!rate) {
      // Timers and sockets get their turn even when an action never has to wait.
      while (!signal.aborted && (await begin(action, performance.now()))) await new Promise(setImmediate);
      return;
    }
    const from = Math.max(calledAt, startsAt);
    const own = seededRandom(random() * 2 ** 32, 0);
    /** @type {Set<Promise<unknown>>} */
    const unanswered = new Set();
    for (const offsetMs of timetable({
      arrival: spec.arrival,
      rate,
      rampMs: Math.max(0, endsAt - from),
      random: own,
      phase: own(),
    })) {
      const plannedAt = from + offsetMs;
      if (plannedAt >= lastsUntil()) break;
      if (plannedAt > performance.now()) await sleep(plannedAt - performance.now());
      if (self.lost || self.leftAt !== null || shard.signal.aborted || plannedAt >= lastsUntil()) break;
      if (unanswered.size >= Math.max(MIN_BACKLOG, rate * MAX_BACKLOG_SECONDS)) {
        note('skipped');
      } else {
        const call = begin(action, plannedAt);
        unanswered.add(call);
        call.then(() => unanswered.delete(call));
      }
    }
    await Promise.all(unanswered);
  }

  /** @type {User} */
  const user = {
    index,
    identity: self.identity,
    params,
    get room() {
      return self.room;
    },
    isSender: isSender(index, params),
    isImpaired: self.isSlow,
    doOthersComeAndGo: spec.executor === 'staged',
    get client() {
      return /** @type {any} */ (self.client);
    },
    get members() {
      return shard.attendance ? (present ??= watchMembers(self)) : shard.members.of(self.member?.[2] ?? '');
    },
    signal,
    random,
    payload() {
      const [least, most = least] = [params.payloadBytes ?? DEFAULT_PAYLOAD_BYTES].flat();
      return shard.filler(least + Math.floor(random() * (most - least + 1)), random());
    },
    time: (name, ms, peer) => self.ledger(performance.now() - ms, peer).time(name, ms),
    count: (name, amount) => self.ledger(-Infinity).count(name, amount),
    fail: (error, peer) => self.fail(error, peer),
    reached: (peer) => self.peers.note(peer, 'reached'),
    sleep,
    barrier: async () => currentAction().barrier(),
    pace,
    stamp: (plannedAt, receivers, kind) => makeStamp(self, plannedAt, Math.max(0, receivers), kind),
    received: (stamp) => takeStamp(self, String(stamp)),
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
    settled: () => Promise.all(underWay),
    abort() {
      controller.abort();
      for (const wake of sleepers) wake();
    },
  };
}
