/** What a protocol declares, held against what the scenario and the flags need. */
import { UsageError } from '../base/errors.js';
import { isBaseline } from '../channels/traits.js';
import { readExports } from './modules.js';

/** @typedef {import('../record/schema.js').ProtocolTraits} Traits */

const STEPS = ['query', 'login', 'join', 'broadcast', 'sendTo', 'receive', 'skim'];
const DECLARED = [
  ...STEPS,
  'title',
  'transport',
  'path',
  'subprotocols',
  'reconnect',
  'has',
  'lossy',
  'heartbeat',
  'hints',
  'advice',
];
/** What HTTP allows in a token. */
const SUBPROTOCOL = /^[\w!#$%&'*+.^`|~-]+$/;
const SIDES = ['server', 'tester', 'network', 'setup'];
const isPause = (/** @type {unknown} */ ms) => typeof ms === 'number' && ms >= 10 && ms <= 60_000;
/** @type {Record<string, (value: unknown) => boolean>} */
const RECONNECT = {
  firstMs: isPause,
  mostMs: isPause,
  jitter: (share) => typeof share === 'number' && share >= 0 && share <= 1,
  always: (value) => typeof value === 'boolean',
};
/** What a protocol has by exporting a function. */
const GIVEN_BY = {
  join: ['rooms'],
  path: ['rooms', 'roomInPath'],
  broadcast: ['broadcast'],
  sendTo: ['direct'],
};
/** @type {Record<string, string>} */
const NEEDS = {
  rooms: 'rooms',
  roster: 'a roster',
  broadcast: 'messages to a whole room',
  direct: 'messages to one peer',
  presence: 'presence',
  acks: 'acknowledgements',
};
const ONLY_EASYRTC = ['app'];
const ONLY_SOCKET_IO = ['namespace', 'socket-io', 'auth', 'ack', 'parser'];

/**
 * @param {import('./modules.js').ModuleFile} file
 * @param {{ name: string, needs: string[] }} scenario
 * @param {import('./given.js').Given} given what the user gave, without any defaults
 * @param {Record<string, any>} values
 */
export async function describeProtocol(file, scenario, given, values) {
  const exports = await readExports(file, DECLARED, values.timeoutMs);
  const { traits = traitsOf(file, exports), packages = [] } =
    /** @type {Partial<import('../protocols/protocol.js').Protocol>} */ (exports.values);
  const needs = [...scenario.needs, ...(values.channel.some(ridesOnSignaling) ? ['direct'] : [])];
  const lacking = needs.filter((need) => !traits.has.includes(need)).map((need) => NEEDS[need] ?? need);
  if (lacking.length > 0) {
    throw new UsageError(
      `The ${scenario.name} scenario needs ${lacking.join(' and ')}, which ${traits.title} does not have; choose another --scenario`,
    );
  }
  if (!exports.values.traits) refuseFlags(traits, file, given, values);
  /** @type {Record<string, string>} what a scenario's `beforeConnect` may not return, and why */
  const ungrantable = {};
  if (traits.transport === 'websocket')
    ungrantable.auth = `${traits.title} runs on a plain WebSocket, which has no auth`;
  if (file.bundled && !exports.values.traits) ungrantable.credential = `${traits.title} takes no credential`;
  return { file, traits, packages, ungrantable };
}

/** @param {string | null} channel */
const ridesOnSignaling = (channel) => channel !== null && !isBaseline(channel);

/**
 * @param {Traits} traits
 * @param {import('./modules.js').ModuleFile} file
 * @param {import('./given.js').Given} given
 * @param {Record<string, any>} values
 */
function refuseFlags({ title, transport }, { bundled }, given, values) {
  if (!given.has('url') && !given.has('server-cmd'))
    throw new UsageError(
      `The bundled server speaks only EasyRTC; name your ${title} server with --url or --server-cmd`,
    );
  const foreign = [...ONLY_EASYRTC, ...(bundled ? ['credential'] : [])].find((flag) => given.has(flag));
  if (foreign) throw new UsageError(`--${foreign} does not apply to ${title}; drop it`);
  const unfit = values.transport.some((/** @type {string} */ each) => each !== 'websocket')
    ? 'transport'
    : ONLY_SOCKET_IO.find((flag) => given.has(flag));
  if (transport === 'websocket' && unfit)
    throw new UsageError(`--${unfit} is for Socket.IO, and ${title} runs on a plain WebSocket; drop it`);
}

/**
 * @param {import('./modules.js').ModuleFile} file
 * @param {import('./modules.js').Exports} exports
 * @returns {Traits}
 */
function traitsOf({ name, path }, { functions, values }) {
  const {
    title = name,
    transport,
    has = [],
    hints = [],
    heartbeat,
    advice,
    lossy,
    subprotocols,
    reconnect,
  } = values;
  const isText = (/** @type {unknown} */ value) => typeof value === 'string' && value !== '';
  /** @type {(list: unknown, check: (each: any) => boolean) => boolean} */
  const isListOf = (list, check) => Array.isArray(list) && list.every(check);
  const notFunction = STEPS.find((step) => values[step] !== undefined);
  /** @type {[unknown, string][]} */
  const rules = [
    [!['websocket', 'socket.io'].includes(transport), "transport as 'websocket' or 'socket.io'"],
    [notFunction, `${notFunction} as a function`],
    [!isText(title) || !isText(advice ?? title), 'title and advice as text'],
    [
      !/^(\/[\w.~%/-]*)?$/.test(values.path ?? ''),
      "path as text that starts with a slash, such as '/ws', or as a function",
    ],
    [
      transport === 'socket.io' && (values.path || functions.includes('path') || functions.includes('query')),
      'path and query only for a plain WebSocket; on Socket.IO give --path and --query',
    ],
    [
      functions.includes('subprotocols') ||
        !isListOf(subprotocols ?? [], (each) => isText(each) && SUBPROTOCOL.test(each)),
      "subprotocols as a list of names with no spaces or commas, such as ['chat']",
    ],
    [transport === 'socket.io' && subprotocols, 'subprotocols only for a plain WebSocket'],
    [
      functions.includes('lossy') || !isListOf(lossy ?? [], isText),
      "lossy as a list of the kinds of message that the server may drop, such as ['broadcast']",
    ],
    [
      functions.includes('reconnect') ||
        (reconnect !== undefined &&
          !(
            reconnect?.constructor === Object &&
            Object.entries(reconnect).every(([key, value]) => RECONNECT[key]?.(value))
          )),
      'reconnect as { firstMs, mostMs, jitter, always }, with pauses from 10 to 60000 ms and a jitter from 0 to 1',
    ],
    [
      !isListOf(has, (each) => each === 'roster' || each === 'acks'),
      "has as a list with 'roster', 'acks' or both; the rest follows from the functions",
    ],
    [
      heartbeat !== undefined && !(heartbeat?.everyMs >= 1 && functions.includes('heartbeat.send')),
      'heartbeat as { everyMs, send }',
    ],
    [
      !isListOf(
        hints,
        (each) => isListOf(each?.codes, isText) && SIDES.includes(each.side) && isText(each.hint),
      ),
      `hints as a list of { codes, side, hint }, where the side is one of ${SIDES.join(', ')}`,
    ],
    [
      (functions.includes('broadcast') || functions.includes('sendTo')) && !functions.includes('receive'),
      'a function named receive, or every message would count as lost',
    ],
  ];
  const broken = rules.find(([isBroken]) => isBroken);
  if (broken) throw new UsageError(`${path} is not a valid protocol; export ${broken[1]}`);
  const steps = functions.filter((step) => step === 'login' || step === 'join');
  return {
    name,
    title,
    transport,
    has: [
      ...new Set(
        Object.entries(GIVEN_BY).flatMap(([step, gives]) => (functions.includes(step) ? gives : [])),
      ),
      ...has,
    ],
    // TCP and WebSocket take one each, and Socket.IO a third.
    joinRoundTrips: (transport === 'websocket' ? 2 : 3) + steps.length,
    tweaks: {},
    hints,
    advice,
    lossy,
    reconnect,
  };
}
