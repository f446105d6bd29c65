/** Recognises a bundled protocol in a visit, and writes a scenario that sends the recorded messages through it. */
import { block, joinLines, list, moduleOf, quote } from './code.js';
import { valueAt } from './leaves.js';
import { maker } from './protocol-module.js';
import { acting, declarations } from './scenario-module.js';
import { template } from './template.js';
import { addressOf, neededRequests, writeBeforeConnect, writeNewcomer } from './way-in.js';

/** @typedef {import('./visit.js').Message} Message */
/** @typedef {import('./visit.js').Visit} Visit */
/**
 * @typedef {object} Bundled
 * @property {string} name
 * @property {(visit: Visit) => unknown} isSpokenIn
 * @property {(message: Message) => { kind: string, path: (string | number)[] } | undefined} read a message between peers
 * @property {boolean} [renamesCandidates] its `sendTo` takes a candidate in EasyRTC's form
 */

/** @type {Bundled[]} */
const BUNDLED = [
  {
    name: 'easyrtc',
    isSpokenIn: ({ sent }) => sent.some(({ event }) => event === 'easyrtcAuth'),
    read: ({ args: [first], question }) =>
      !question && (first?.targetEasyrtcid || first?.targetRoom || first?.senderEasyrtcid)
        ? { kind: first.msgType, path: [0, 'msgData'] }
        : undefined,
  },
  {
    name: 'peerjs',
    isSpokenIn: ({ handshake, received }) =>
      handshake.request.url.pathname.endsWith('/peerjs') && received[0]?.args[0]?.type === 'OPEN',
    read: ({ args: [first] }) =>
      first?.payload && first.dst
        ? { kind: first.type.toLowerCase(), path: [0, 'payload', first.payload.sdp ? 'sdp' : 'candidate'] }
        : undefined,
    renamesCandidates: true,
  },
  {
    name: 'y-webrtc',
    isSpokenIn: ({ sent }) =>
      sent.some(({ args: [first] }) => first?.type === 'publish' && first.data?.type === 'announce'),
    read: ({ args: [first] }) => {
      const kind = first?.data?.signal?.type;
      return kind && { kind, path: [0, 'data', 'signal', ...(kind === 'candidate' ? [kind] : [])] };
    },
    renamesCandidates: true,
  },
  {
    name: 'naf',
    isSpokenIn: ({ received }) =>
      ['connectSuccess', 'occupantsChanged'].every((name) => received.some(({ event }) => event === name)),
    read: ({ event, args: [first] }) =>
      ['send', 'broadcast'].includes(event) && first?.type
        ? { kind: first.type, path: [0, 'data'] }
        : undefined,
  },
];

/** @param {Visit} visit */
export const findBundled = (visit) => BUNDLED.find(({ isSpokenIn }) => isSpokenIn(visit));

/**
 * @param {Bundled} protocol
 * @param {import('./values.js').Values} values
 * @param {Map<import('./script.js').Send, string>} names of the messages between peers
 */
export function writeBundledScenario({ name: protocol, read, renamesCandidates }, values, names) {
  const { script, visits } = values;
  const messages = [...names].map(([{ example: message, isDirect, delivery }, name]) => {
    const { kind, path } = /** @type {NonNullable<ReturnType<Bundled['read']>>} */ (read(message));
    const given = valueAt(message.args, path);
    const data =
      renamesCandidates && kind === 'candidate'
        ? { candidate: given.candidate, id: given.sdpMid, label: given.sdpMLineIndex }
        : given;
    const code = template(values, data, path, {
      side: script.sideOf(message),
      message,
      carrier: delivery?.carrier,
    });
    const traits = [
      isDirect && 'isDirect: true',
      delivery?.carrier && 'isCounted: true',
      protocol === 'easyrtc' && 'hasAck: true',
    ];
    return `${name}: ${list('{}', [`kind: ${quote(kind)}`, ...traits.flatMap((each) => each || []), `make: ${maker(code)}`], true)}`;
  });

  const login = visits[1].sent.find(({ event }) => event === 'easyrtcAuth');
  const { applicationName: app, credential } = login?.args[0].msgData ?? {};
  // Whatever an app calls the parts of its credential, none is kept.
  const asked =
    login &&
    Object.keys(credential ?? {}).map((key) => {
      const code = template(values, credential[key], [0, 'msgData', 'credential', key], {
        side: 1,
        message: login,
      });
      return `${quote(key)}: ${code.startsWith('me.') ? code : values.demand(key, login)}`;
    });
  const { id: _id, token: _token, version: _version, ...query } = visits[1].handshake.args[0].query;
  if (protocol === 'peerjs') visits[1].handshake.args[0].query = query.key === 'peerjs' ? {} : query;
  const { headers, auth, ...address } = addressOf(values);
  const requests = neededRequests(values);
  const beforeConnect = writeBeforeConnect(values, requests, {
    headers,
    auth,
    query: address.query,
    credential: asked?.length ? list('{}', asked) : undefined,
  });

  const [answers, greetings] = [true, false].map((isAnswer) =>
    script.reactions.filter(({ trigger, sends }) => sends.length > 0 && Boolean(read(trigger)) === isAnswer),
  );
  const namesOf = (/** @type {typeof answers} */ reactions) =>
    list(
      '[]',
      reactions.flatMap(({ sends }) => sends.map((send) => quote(names.get(send)))),
    );
  const hasReactions = answers.length + greetings.length > 0;
  const hasAcks = protocol === 'easyrtc' && script.actions.length > 0;
  const listening = [names.size > 0 && `${hasReactions ? 'await ' : ''}begin(user);`];
  const text = moduleOf(`// What a user of the recorded app does, on the bundled protocol ${protocol}.`, [
    declarations(values, names, [
      [...names.keys()].some(({ delivery }) => delivery?.carrier) && "'delivery'",
      hasAcks && "'ack'",
    ]),
    (beforeConnect || names.size > 0) && writeNewcomer(values),
    beforeConnect,
    ...(names.size === 0
      ? []
      : [
          `/** What a user sends. \`mark\` is the stamp by which a delivery is timed. */\nconst MESSAGES = ${list('{}', messages, true)};`,
          'const known = new WeakMap();',
          block('function emit({ client }, name, peer, stamp)', [
            'const { kind, make } = MESSAGES[name];',
            'const data = make(known.get(client), { peer, mark: stamp && `[sb:${stamp}:]` });',
            'return peer ? client.sendTo(peer, kind, data) : client.broadcast(kind, data);',
          ]),
          block(`${hasReactions ? 'async ' : ''}function begin(user)`, [
            'const { client } = user;',
            'if (known.has(client)) return;',
            'known.set(client, { ...newcomer(client.room, user.identity), socketId: client.id });',
            block('for (const kind of new Set(Object.values(MESSAGES).map((message) => message.kind)))', [
              "client.onMessage(kind, (data) => user.received(between(JSON.stringify(data), '[sb:', ':]')));",
            ]),
            hasReactions &&
              joinLines([
                '// A page sends these by itself, once for each peer.',
                'const done = new Set();',
                'const canCount = !user.doOthersComeAndGo && !user.params.impaired;',
                block('const react = (names, peer) =>', [
                  'if (done.has(`${names} ${peer}`)) return;',
                  'done.add(`${names} ${peer}`);',
                  block('for (const name of names)', [
                    'const { isDirect, isCounted } = MESSAGES[name];',
                    'const stamp = isDirect && isCounted && canCount ? user.stamp(performance.now(), 1, name) : undefined;',
                    'emit(user, name, isDirect && peer, stamp).catch((error) => user.fail(error, peer));',
                  ]),
                ]) + ';',

                ...answers.map((reaction) => {
                  const kind = quote(read(reaction.trigger)?.kind);
                  return `client.onMessage(${kind}, (_, peer) => react(${namesOf([reaction])}, peer));`;
                }),
                'if (!user.doOthersComeAndGo) await user.barrier();',
                'const earlier = user.members.filter(({ id, index }) => (user.doOthersComeAndGo ? id !== client.id : index < user.index));',
                `for (const { id } of earlier) react(${namesOf(greetings)}, id);`,
              ]),
          ]),
          ...(script.actions.length > 0
            ? acting(values, listening, 'await emit(user, name, peer, stamp);', hasAcks)
            : ['export { begin as default, begin as rehearse };']),
        ]),
    names.size === 0 && !beforeConnect && 'export default () => {};',
  ]);
  const path = visits[1].socketIo ? undefined : visits[1].handshake.request.url.pathname;
  return { text, requests, flags: { protocol, app, path } };
}
