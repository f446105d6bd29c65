/** A scenario's `rehearse`: before any load, two users go through it, and what comes back is held against `expects`. */
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../base/errors.js';
import { quoteMessage } from '../protocols/declared/quote.js';
import { ShardContext } from './context.js';
import { Metrics } from './metrics.js';
import { firstLoginMs } from './probe.js';
import { VirtualUser } from './virtual-user.js';

/** @typedef {import('../public.js').Expectation} Expectation */
/** @typedef {import('../public.js').WireMessage & { isAnswer?: boolean }} Heard */
/**
 * @typedef {object} Rehearsed
 * @property {string[]} unstamped the kinds of message that arrive only without a stamp
 * @property {string[]} oneWay those of the scenario's `oneWay` that passed from one user, and never from the other
 */

/** A server that loses some messages is one to measure, so a message has several chances to come. */
const ATTEMPTS = 3;
/** A server that loses a tenth of its messages by chance looks one-way this many times running in 1 run of 5,000. */
const ONE_WAY_ATTEMPTS = 4;
const PATIENCE_MS = 1500;
const PAUSE_MS = 100;
/** The second user starts this much later, so that the server gets their messages in a known order. */
const LEAD_MS = 20;
const MOST_HEARD = 5000;

/**
 * @param {object} parts
 * @param {import('./messages.js').ShardSpec} parts.spec
 * @param {import('../public.js').Scenario} parts.scenario
 * @param {any} parts.Client
 * @param {import('../protocols/client.js').ClientConfig} parts.config
 * @returns {Promise<Rehearsed>}
 * @throws {Failure} that names the first message which differs
 */
export async function rehearse({ spec, scenario, Client, config }) {
  /** @type {Heard[]} */
  const heard = [];
  /** @type {Map<unknown, { kind: string, sender: number, hasArrived: boolean }>} by their stamps */
  const sent = new Map();
  /** @type {string[]} */
  let unstamped = [];
  /** @type {unknown} the client that sends while no stamp can tell its own echo from a delivery */
  let speaker;

  class Listening extends Client {
    /** @param {Heard} message */
    receive(message) {
      if (heard.length < MOST_HEARD && this !== speaker) heard.push(message);
      return super.receive(message);
    }
  }
  if (Client.prototype.exchange) {
    /** @param {Heard} message */
    Listening.prototype.exchange = async function (message) {
      const answer = await Client.prototype.exchange.call(this, message);
      heard.push({ ...answer, isAnswer: true });
      return answer;
    };
  }

  const findMissing = () =>
    scenario.expects?.find((wanted) => !heard.some((message) => isExpected(message, wanted)));
  const sentAs = (/** @type {string} */ kind) => [...sent.values()].filter((each) => each.kind === kind);
  const listKinds = () => [...new Set([...sent.values()].map(({ kind }) => kind))];
  const listLost = () => listKinds().filter((kind) => !sentAs(kind).some(({ hasArrived }) => hasArrived));
  const isAsExpected = () => !findMissing() && listLost().every((kind) => unstamped.includes(kind));
  const listOneWay = () =>
    listKinds().filter((kind) => scenario.oneWay?.includes(kind) && isOneWay(sentAs(kind)));
  const isSettled = () => isAsExpected() && listOneWay().length === 0;

  /** @param {import('../public.js').User} user */
  const watch = (user) =>
    Object.assign(Object.create(user), {
      /** @type {typeof user.stamp} */
      stamp(plannedAt, receivers, kind) {
        if (unstamped.includes(String(kind))) return '';
        const stamp = user.stamp(plannedAt, receivers, kind);
        sent.set(stamp, { kind: kind ?? 'a message', sender: user.index, hasArrived: false });
        return stamp;
      },
      received(/** @type {unknown} */ stamp) {
        const message = sent.get(String(stamp));
        // A server may send a message back to its sender too, which is no delivery.
        if (message && message.sender !== user.index) message.hasArrived = true;
      },
      barrier: () => sleep(PAUSE_MS),
    });

  /** @param {number[]} actors which of the two users act, in order */
  async function attempt(actors) {
    // The indexes are past those of the trial, so a stamp that the server keeps and shows again is never counted.
    const first = 2 * spec.params.connections;
    const rows = Object.values(spec.identities ?? {});
    const timeoutMs = Math.min(spec.timeoutMs, firstLoginMs(spec.timeoutMs));
    const metrics = new Metrics();
    const clientConfig = { ...config, timeoutMs, traffic: metrics.traffic };
    const shard = new ShardContext({
      spec: {
        ...spec,
        timeoutMs,
        executor: 'together',
        actors: undefined,
        room: `trial${randomInt(1e4, 1e5)}`,
        identities: spec.identities && { [first]: rows[0], [first + 1]: rows[1] ?? rows[0] },
        params: { ...spec.params, connections: first + 2, roomSize: null, rooms: null, impaired: null },
      },
      scenario: {
        ...scenario,
        login: scenario.login && ((user) => scenario.login?.(watch(user))),
        default: (user) => scenario.rehearse?.(watch(user)),
      },
      metrics,
      Client: /** @type {any} */ (Listening),
      clientConfig,
      slowConfig: clientConfig,
      link: null,
      send() {},
    });
    const users = (shard.users = [first, first + 1].map((index) => new VirtualUser(shard, index)));
    try {
      for (const user of users) {
        const { error } = await user.join(performance.now());
        if (error) return Failure.from(error);
        await sleep(PAUSE_MS);
      }
      shard.members.replace(users.flatMap(({ member }) => (member ? [member] : [])));
      if (actors.length === 1) speaker = users[actors[0]].client;
      const acted = Promise.all(actors.map((at, turn) => sleep(turn * LEAD_MS).then(() => users[at].act())));
      await Promise.race([acted, sleep(timeoutMs + PAUSE_MS, null, { ref: false })]);
      await sleep(PAUSE_MS);
      await shard.until(performance.now() + PATIENCE_MS + spec.slackMs, isSettled, PAUSE_MS / 4);
      const [error] = metrics.tick().errors;
      return error && Failure.from(error);
    } finally {
      shard.stop();
      for (const user of users) user.close();
      await sleep(PAUSE_MS);
    }
  }

  /** @returns {Promise<Failure | undefined>} what ended the last attempt */
  async function persist() {
    for (let count = 1; ; count++) {
      const failure = await attempt(unstamped.length > 0 ? [0] : [0, 1]);
      if (failure || isAsExpected() || count === ATTEMPTS) return failure;
    }
  }

  /** The users take turns to go first, since a server that drops every second message would look one-way too. */
  async function confirmOneWay() {
    for (let count = 1; count < ONE_WAY_ATTEMPTS && listOneWay().length > 0; count++)
      if (await attempt(count % 2 ? [1, 0] : [0, 1])) return [];
    return listOneWay();
  }

  let failure = await persist();
  // Only `expects` can show that a message arrives when it has no stamp.
  if (scenario.expects && listLost().length > 0) {
    unstamped = listLost();
    heard.length = 0;
    failure = await persist();
  }
  if (!failure && isAsExpected()) return { unstamped, oneWay: await confirmOneWay() };
  // These say what is wrong better than the lack of a message does.
  if (failure && (['beforeConnect', 'connect', 'scenario'].includes(failure.stage) || isAsExpected()))
    throw failure;
  const missing = findMissing();
  const difference = missing
    ? describeMissing(missing, heard, scenario.expects ?? [])
    : `one sent ${listLost()[0]}, and the other did not receive it`;
  const ending = failure ? `; it ended with: ${failure.message}` : '';
  throw new Failure('rehearsal', 'NOT_AS_EXPECTED', `two clients went first, and ${difference}${ending}`);
}

/** @param {{ sender: number, hasArrived: boolean }[]} messages */
function isOneWay(messages) {
  const countSenders = (/** @type {typeof messages} */ some) =>
    new Set(some.map(({ sender }) => sender)).size;
  return countSenders(messages) === 2 && countSenders(messages.filter(({ hasArrived }) => hasArrived)) === 1;
}

/** @type {(rehearsed: Rehearsed) => string[]} for the report */
export const noticesOf = ({ unstamped, oneWay }) => [
  ...(unstamped.length > 0
    ? [
        `Deliveries were not counted for ${unstamped.join(', ')}, which the server does not pass on with a stamp in it.`,
      ]
    : []),
  ...(oneWay.length > 0
    ? [
        `Deliveries were timed but not counted for ${oneWay.join(', ')}, so a loss of those does not show. The server passed them from one of two clients and never from the other, as in the recording, so their receivers in a larger room are not known.`,
      ]
    : []),
];

/** @type {(message: Heard, wanted: Expectation) => boolean} */
const isNamed = ({ event, isAnswer = false }, wanted) =>
  event === (wanted.answerTo ?? wanted.event ?? '') && isAnswer === 'answerTo' in wanted;

/** @type {typeof isNamed} */
const isExpected = (message, wanted) => isNamed(message, wanted) && fits(message.args, wanted.args);

/**
 * @param {any} value
 * @param {any} pattern a type such as String, a value, or some of the fields or items; undefined fits anything
 * @returns {boolean}
 */
function fits(value, pattern) {
  if (pattern === undefined) return true;
  if (typeof pattern === 'function')
    return value !== null && value !== undefined && Object(value) instanceof pattern;
  if (typeof pattern !== 'object' || pattern === null) return value === pattern;
  return (
    typeof value === 'object' &&
    value !== null &&
    Object.entries(pattern).every(([key, inner]) => fits(value[key], inner))
  );
}

/** @type {(missing: Expectation, heard: Heard[], expects: Expectation[]) => string} */
function describeMissing(missing, heard, expects) {
  const args = missing.args.map(show).join(', ');
  const name = missing.answerTo ? `the answer to ${missing.answerTo}` : missing.event;
  const strays = heard.filter((message) => !expects.some((wanted) => isExpected(message, wanted)));
  const instead = strays.findLast((message) => isNamed(message, missing)) ?? strays.at(-1);
  return `${name ? `${name}(${args})` : args} did not come${instead ? `; the server sent ${quoteMessage(instead)}` : ''}`;
}

/** @type {(pattern: any) => string} */
function show(pattern) {
  if (typeof pattern === 'function') return pattern.name;
  if (Array.isArray(pattern)) return `[${pattern.map(show).join(', ')}]`;
  if (typeof pattern !== 'object' || pattern === null) return JSON.stringify(pattern) ?? 'anything';
  return `{ ${Object.entries(pattern)
    .map(([key, inner]) => `${key}: ${show(inner)}`)
    .join(', ')} }`;
}
