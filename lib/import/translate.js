/** From what two browsers did to the files of a test, and a few lines on what was understood. */
import { readFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { UsageError } from '../base/errors.js';
import { formatCount, formatMs, formatNumber } from '../base/format.js';
import { findBundled, writeBundledScenario } from './bundled.js';
import { nameFor } from './code.js';
import { findIds, findIssue, findRoom } from './identity.js';
import { writeProtocol } from './protocol-module.js';
import { writeScenario } from './scenario-module.js';
import { sortMessages } from './script.js';
import { blank } from './secrets.js';
import { Values } from './values.js';
import { MOST_MESSAGES } from './visit.js';

/** @typedef {import('./script.js').Send} Send */

const ROOM_SIZE = 10;
const ONE_WORKER =
  '# Each worker opens rooms of its own, so give more only where there are at least as many rooms as workers.\nworkers: 1\n';

/**
 * @param {import('./visit.js').Visit[][]} takes the first is replayed, and the others show what changes
 * @returns {{ files: Record<string, string>, lines: string[], secrets: string[], origin: string }}
 */
export function translate([visits, ...others]) {
  const bundled = findBundled(visits[1]);
  const room = findRoom(visits, others.flat());
  const issue = bundled ? undefined : findIssue(visits, room);
  const who = { room, issue, ids: findIds(visits), isBundled: Boolean(bundled) };
  const script = sortMessages(visits, who);
  const values = new Values(visits, script, who);
  if (bundled) keepPeerMessages(script, bundled.read);

  /** @type {Map<Send, string>} */
  const names = new Map();
  for (const send of [
    ...script.actions,
    ...[...script.reactions, ...script.echoes].flatMap(({ sends }) => sends),
    ...(script.heartbeat ? [script.heartbeat.send] : []),
  ])
    if (!names.has(send))
      names.set(send, nameFor(bundled?.read(send.example)?.kind ?? send.example.kind, names.values()));

  const protocol = bundled ? undefined : writeProtocol(values, names);
  const onBundled = bundled && writeBundledScenario(bundled, values, names);
  const { socketIo, handshake, origin } = visits[1];
  const hasRooms = Boolean(bundled) || values.usesRoom;
  const pageOrigin = URL.canParse(handshake.request.headers.origin)
    ? new URL(handshake.request.headers.origin).origin
    : origin;
  const flags = {
    protocol: './protocol.mjs',
    scenario: './scenario.mjs',
    'room-size': hasRooms ? ROOM_SIZE : undefined,
    ...socketIo?.flags,
    ...(socketIo?.flags.namespace === '/' && { namespace: undefined }),
    // The protocol gives the whole path, so one in --url is not used.
    ...(!socketIo && { path: '/' }),
    ...(pageOrigin !== origin && { header: `Origin: ${pageOrigin}` }),
    ...Object.fromEntries(
      Object.entries(onBundled?.flags ?? {}).filter(([, value]) => typeof value === 'string'),
    ),
  };
  /** @type {Record<string, string>} */
  const files = {
    // A plan fills in ${NAME}, and takes $${NAME} as text.
    'plan.yaml': `# Run it with: signalbench --plan=plan.yaml --url=URL, or with --server-cmd. Any other flag can go here too.\n${stringify(flags).replaceAll('${', () => '$${')}${values.issue ? ONE_WORKER : ''}`,
    ...(protocol && { 'protocol.mjs': protocol.text }),
    'scenario.mjs': protocol ? writeScenario(values, names, protocol) : String(onBundled?.text),
    'helpers.mjs': readFileSync(new URL('helpers.js', import.meta.url), 'utf8'),
    ...(values.data.length > 0 && { 'data.json': `${JSON.stringify(values.data, null, 1)}\n` }),
  };
  const all = Object.values(files).join();
  for (const [secret, name] of values.secrets)
    if (/\d/.test(secret) && secret.length >= 12 && all.includes(secret))
      throw new UsageError(
        `The recording's ${blank(name, values.secrets)} is in a place where it cannot be replaced, so nothing was written. Write a protocol module for this app, as docs/protocols.md shows`,
      );

  const secrets = [...values.variables.values()].flatMap(({ source, name }) =>
    source === 'secret' ? name : [],
  );
  const requests = (protocol ?? onBundled)?.requests.map(({ name }) => name) ?? [];
  const lines = describe(values, names, { protocol: bundled?.name, requests, hasRooms, secrets });
  return {
    files,
    secrets,
    origin,
    lines: lines.map((line) =>
      blank(line, new Map([...values.secrets].filter(([secret]) => secret.length >= 12))),
    ),
  };
}

/**
 * A bundled protocol gets in and stays in by itself, and carries text but no bytes.
 * @param {import('./script.js').Script} script
 * @param {import('./bundled.js').Bundled['read']} read
 */
function keepPeerMessages(script, read) {
  const isKept = (/** @type {Send} */ { example }) => Boolean(read(example));
  script.heartbeat = undefined;
  script.echoes = [];
  script.actions = script.actions.filter(isKept);
  script.order = script.order.filter(isKept);
  for (const reaction of script.reactions) reaction.sends = reaction.sends.filter(isKept);
  for (const { delivery } of [...script.actions, ...script.reactions.flatMap(({ sends }) => sends)])
    if (delivery?.carrier && !['text', 'sdp'].includes(delivery.carrier.form)) delivery.carrier = undefined;
}

/**
 * @param {Values} values
 * @param {Map<Send, string>} names
 * @param {{ protocol?: string, requests: string[], hasRooms: boolean, secrets: string[] }} found
 */
function describe({ visits, script, variables, issue }, names, { protocol, requests, hasRooms, secrets }) {
  const { socketIo, origin } = visits[1];
  const named = (/** @type {Send[]} */ sends) =>
    [...new Set(sends)].map((send) => names.get(send)).join(', ');
  const all = [...names.keys()];
  const isCounted = (/** @type {Send} */ { delivery, trigger, isDirect }) =>
    Boolean(delivery?.carrier && (isDirect || !trigger));
  const oneWay = named(script.actions.filter((send) => isCounted(send) && send.isOneWay));
  const steps = [
    ...requests,
    ...(protocol ? [] : script.steps.flatMap(({ message }) => message?.kind ?? [])),
  ];
  const made = [...variables.values()].flatMap(({ source, name, code }) =>
    source === 'made' && code.startsWith('like') ? name : [],
  );
  const opening = protocol ? [] : script.hostSteps.map(({ message }) => message?.kind);
  return [
    [
      'Server',
      `${protocol ? `the bundled protocol ${protocol}` : socketIo ? 'Socket.IO' : 'a plain WebSocket'} at ${origin}`,
    ],
    ['Gets in by', steps.join(', then ')],
    [issue ? 'Opens it by' : 'Or else by', opening.join(', then ')],
    [
      'Rooms',
      hasRooms
        ? `${ROOM_SIZE} users in each, or --room-size${issue ? '; the first of them gets its name from the server' : ''}`
        : 'none was found, so all users are together',
    ],
    ['Makes up', made.join(', ')],
    ...script.reactions.map(({ trigger, sends }) => [
      'Reacts',
      sends.length > 0 && `to ${trigger.kind} with ${named(sends)}, once for each peer`,
    ]),
    ...script.echoes.map(({ trigger, sends }) => ['Answers', `each ${trigger.kind} with ${named(sends)}`]),
    [
      'Sends',
      script.actions.length > 0 &&
        `${named(script.actions)}; ${formatNumber(script.rate)} a second from each user`,
    ],
    [
      'Heartbeat',
      script.heartbeat && `${named([script.heartbeat.send])}, every ${formatMs(script.heartbeat.everyMs)}`,
    ],
    ['Counted', named(all.filter(isCounted)) || 'no deliveries'],
    ['Not counted', named(all.filter((send) => send.delivery && !isCounted(send)))],
    [
      'One way',
      oneWay && `${oneWay}; timed but not counted if the server passes them from only one of two users`,
    ],
    [
      'Left out',
      visits.some(({ isCut }) => isCut) && `all after the first ${formatCount(MOST_MESSAGES, 'message')}`,
    ],
    [
      'Not kept',
      secrets.length > 0 &&
        `${secrets.join(', ')}: give each with --credential, or as a column credential.NAME of --users`,
    ],
  ].flatMap(([label, text]) => (text ? `${`${label}:`.padEnd(13)}${text}` : []));
}
