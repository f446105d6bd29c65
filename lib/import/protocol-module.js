/** Writes protocol.mjs: how a client gets in, the form of each message, and what it makes of those that come. */
import { access, block, joinLines, list, moduleOf, nameFor, pickAll, quote } from './code.js';
import { writeJoin } from './join.js';
import { groupBy, isValue, looksRandom } from './leaves.js';
import { MOST_UPDATES } from './script.js';
import { template } from './template.js';
import { addressOf, neededRequests, writeNewcomer } from './way-in.js';

/** @typedef {import('./visit.js').Message} Message */
/** @typedef {import('./script.js').Send} Send */
/** @typedef {import('./values.js').Values} Values */

/**
 * @param {Values} values
 * @param {Map<Send, string>} names
 */
export function writeProtocol(values, names) {
  const { visits, script } = values;
  const { socketIo } = visits[1];
  /** @type {(message: Message, more?: object) => string} */
  const write = (message, more) => {
    const args = template(values, message.args, [], { side: script.sideOf(message), message, ...more });
    return list('{}', [...(socketIo ? [`event: ${quote(message.event)}`] : []), `args: ${args}`]);
  };
  const address = addressOf(values);
  const entering = new Map(
    [...script.steps, ...script.hostSteps].map(({ message }) => [message, message && write(message)]),
  );
  const messages = [...names].map(([{ example, trigger, isDirect, delivery }, name]) => {
    const code = write(example, { trigger, carrier: delivery?.carrier });
    const traits = [
      isDirect && 'isDirect: true',
      delivery?.carrier && 'isCounted: true',
      example.answer && 'hasAck: true',
    ];
    return `${name}: ${list('{}', [...traits.flatMap((each) => each || []), `make: ${maker(code)}`], true)}`;
  });
  const replies = new Map(
    [
      ...groupBy(
        visits[1].received.filter(({ answer }) => answer?.args.length),
        ({ kind }) => kind,
      ),
    ].map(([kind, [trigger]]) => {
      const message = /** @type {Message} */ (trigger.answer);
      return [
        kind,
        template(values, message.args, [], { side: 1, message, trigger }).replace(/\bheard(?=\[|,)/g, 'args'),
      ];
    }),
  );
  const requests = neededRequests(values);

  const kinds = nameKinds(values);
  const readers = [...kinds].flatMap(([kind, { name, example }]) => {
    const lines = [
      replies.has(kind) && `reply?.(...${replies.get(kind)});`,
      ...readerOf(values, names, example, name),
    ];
    const used = ['args', 'reply'].filter((word) => joinLines(lines).includes(word));
    const parameters = used.length > 0 ? `connection, me, { ${used.join(', ')} }` : 'connection';
    return lines.some(Boolean) ? block(`${name}(${parameters})`, lines) : [];
  });
  const tests = [...kinds.values()]
    .filter(({ example }) => !example.question)
    .sort((a, b) => b.example.tags.length - a.example.tags.length)
    .map(({ name, example }) => `if (${testOf(example)}) return ${quote(name)};`);

  const kindName = (/** @type {Message} */ { kind }) => String(kinds.get(kind)?.name);
  const join = writeJoin(values, (message) => entering.get(message), kindName);
  const hasAcks = [...names.keys()].some(({ example }) => example.answer);
  const { heartbeat } = script;
  const isPathFixed = !address.path.includes('me.');

  const text = moduleOf(
    '// The messages of the recorded app. `me` is what one user knows, and scenario.mjs says when each is sent.',
    [
      joinLines([
        "export const title = 'the recorded app';",
        `export const transport = '${socketIo ? 'socket.io' : 'websocket'}';`,
        !socketIo && address.subprotocols && `export const subprotocols = ${address.subprotocols};`,
      ]),
      writeNewcomer(values),
      block('function meet({ state, identity }, room)', [
        'return state.room ? state : Object.assign(state, newcomer(room, identity), identity.credential);',
      ]),
      !socketIo &&
        (isPathFixed && /^'[\w.~%/-]*'$/.test(address.path)
          ? `export const path = ${address.path};`
          : block('export function path(connection, room)', [
              'const me = meet(connection, room);',
              `return ${address.path};`,
            ])),
      !socketIo &&
        address.query &&
        block('export function query(connection, given, room)', [
          'const me = meet(connection, room);',
          `return Object.assign(${address.query}, given);`,
        ]),
      join.code,
      `/** What a user sends. \`mark\` is the stamp by which a delivery is timed, and \`heard\` what the user reacts to. */
export const MESSAGES = ${list('{}', messages, true)};`,
      block('export function sendTo(connection, peer, name, { stamp, heard } = {})', [
        script.reactions.length > 0 &&
          joinLines([
            'if (stamp === undefined && MESSAGES[name].isCounted && MESSAGES[name].isDirect)',
            "  connection.note('Deliveries of reactions were not counted, since users come and go or are behind a slow link.');",
          ]),
        "const mark = stamp && connection.packStamp('', stamp);",
        'const message = MESSAGES[name].make(connection.state, { peer, mark, heard });',
        hasAcks &&
          'if (MESSAGES[name].hasAck) return ask(connection, `answerTo${name[0].toUpperCase()}${name.slice(1)}`, message);',
        'connection.emit(message);',
      ]),
      "export const broadcast = (connection, name, data) => sendTo(connection, '', name, data);",
      heartbeat &&
        `export const heartbeat = ${list('{}', [`everyMs: ${heartbeat.everyMs}`, `send: (connection) => connection.room && broadcast(connection, ${quote(names.get(heartbeat.send))})?.catch(() => {})`], true)};`,
      block(`function kindOf({ ${socketIo ? 'event, ' : ''}args })`, tests),
      `/** What a user makes of each kind of message. */\nconst READERS = ${list('{}', readers, true)};`,
      block('export function receive(connection, first, event, message)', [
        'const kind = kindOf(message);',
        'if (kind) READERS[kind]?.(connection, connection.state, message);',
        'else if (connection.room && isRefusal(message)) connection.note(`The server said: ${wordsIn(message)}`);',
      ]),
      (hasAcks || join.code.includes('await ask(')) &&
        block('async function ask(connection, kind, message)', [
          'const { args } = await connection.ask(message);',
          'READERS[kind]?.(connection, connection.state, { args });',
          'return { args };',
        ]),
    ],
  );

  const expected = [
    ...join.expected,
    ...script.introductions.flatMap((own, side) =>
      own
        .slice(0, 1)
        .filter(({ at }) => at < Math.min(...script.actions.map(({ all }) => all[0].at)) && side === 0),
    ),
    ...script.reactions.map(({ trigger }) => trigger),
    ...[...script.reactions.flatMap(({ sends }) => sends), ...script.actions].flatMap(
      ({ example, delivery }) => [example.answer ?? [], delivery?.arrival ?? []].flat(),
    ),
  ];
  const grant = { headers: address.headers, ...(socketIo && { query: address.query, auth: address.auth }) };
  return {
    text,
    requests,
    grant,
    expected,
    kindName,
  };
}

/** @param {string} code of a message @returns {string} a function that takes only what that code uses */
export function maker(code) {
  const used = ['peer', 'mark', 'heard'].filter((name) => new RegExp(`\\b${name}\\b(?!:)`).test(code));
  const parameters = used.length > 0 ? `me, { ${used.join(', ')} }` : code.includes('me.') ? 'me' : '';
  return `(${parameters}) => ${code.startsWith('{') ? `(${code})` : code}`;
}

/** @param {Values} values @returns {Map<string, { name: string, example: Message }>} of all that the browsers received */
function nameKinds({ visits }) {
  const kinds = new Map();
  const taken = new Set();
  const groups = [
    ...groupBy(
      visits.flatMap(({ received }) => received),
      ({ kind }) => kind,
    ).values(),
  ];
  for (const [example] of groups.slice(0, 1000)) {
    const name = nameFor(example.kind, taken);
    taken.add(name);
    kinds.set(example.kind, { name, example });
  }
  return kinds;
}

/** @param {Message} message @returns {string} the condition that tells its kind */
function testOf({ event, tags }) {
  const tests = tags.map(({ path, value, test }) => {
    if (test === 'bytes') return 'Buffer.isBuffer(args[0])';
    if (test === 'starts') return `String(args[0]).startsWith(${quote(value)})`;
    return test === 'has'
      ? `${access('args', [...path, value])} !== undefined`
      : `${access('args', path)} === ${quote(value)}`;
  });
  return [...(event ? [`event === ${quote(event)}`] : []), ...tests].join(' && ') || '!isRefusal({ args })';
}

/**
 * @param {Values} values
 * @param {Map<Send, string>} names
 * @param {Message} example
 * @param {string} name
 * @returns {unknown[]} the lines that read one kind of message
 */
function readerOf(values, names, { kind }, name) {
  const { visits, script, who, variables } = values;
  const lines = [...variables.values()]
    .filter(({ source, message }) => source === 'read' && message.kind === kind)
    .map(
      ({ name, code, isLate }) =>
        `${`me.${name}` === values.id ? 'connection.id = ' : ''}me.${name} ${isLate ? `= ${code} ?? me.${name}` : `??= ${code}`};`,
    );
  if (values.issue?.message.kind === kind)
    lines.push(`me.room = ${access('args', values.issue.leaf.path)} ?? me.room;`);
  const deliveries = [...script.actions, ...script.reactions.flatMap(({ sends }) => sends)].flatMap(
    ({ delivery, isDirect, all }) =>
      delivery?.arrival.kind === kind
        ? { ...delivery, isDirect, since: Math.min(...all.slice(0, 100).map(({ at }) => at)) }
        : [],
  );
  for (const { trigger, sends } of script.echoes.filter((each) => each.trigger.kind === kind)) {
    const peer = script.peerIn(trigger);
    for (const send of sends)
      lines.push(
        `sendTo(connection, ${peer ? access('args', peer.path) : "''"}, ${quote(names.get(send))}, { heard: args })${send.example.answer ? '.catch(() => {})' : ''};`,
      );
  }
  const reaction = script.reactions.find(({ trigger }) => trigger.kind === kind);
  // What a server sends by its own clock must not pass for work that it has yet to finish.
  const arrivals = visits.map(({ received }) => received.filter((each) => each.kind === kind));
  const isUnprompted = deliveries.every(
    ({ carrier, since }) => !carrier && arrivals.flat().filter(({ at }) => at < since).length > MOST_UPDATES,
  );
  if (!reaction && isUnprompted) {
    const isAboutPeers = script.introductions.flat().some((each) => each.kind === kind && !each.question);
    return [
      ...lines,
      isAboutPeers && arrivals.every(({ length }) => length <= MOST_UPDATES) && 'connection.updateRoom();',
    ];
  }

  /** @param {import('./leaves.js').Path} path any item of a list or a map may stand where the recorded one did */
  const anyItem = (path) =>
    path.map((step, at) => {
      const isTuple = at === 1 && reaction?.trigger.tags.some((tag) => typeof tag.path[1] === 'number');
      return (typeof step === 'number' && at > 0 && !isTuple && !String(path[at - 1]).startsWith('*split')) ||
        looksRandom(step) ||
        who.ids?.values.includes(/** @type {string} */ (step))
        ? '*'
        : step;
    });
  const payloads = new Set(
    deliveries.flatMap(({ carrier, path = [] }) => {
      const inText = path.findIndex((step) => String(step).startsWith('*'));
      if (carrier?.form === 'base64') return `${pickAll('args', anyItem(path))}.map(bytesOf)`;
      return carrier ? pickAll('args', anyItem(inText < 0 ? path : path.slice(0, inText))) : [];
    }),
  );
  const found =
    payloads.size === 1
      ? [...payloads][0]
      : list(
          '[]',
          [...payloads].map((code) => `...${code}`),
        );
  // A server may pass a message for one peer to the whole room, and leave it to each to ignore it.
  const direct = deliveries.every(({ isDirect }) => isDirect) ? deliveries[0]?.arrival : undefined;
  const addressed = direct?.leaves.find(
    (leaf) => !leaf.isKey && isValue(leaf, who.ids?.values[script.sideOf(direct)]),
  );
  const to = values.id && addressed && `to: ${access('args', addressed.path)}`;
  const stamps = payloads.size > 0 && `const stamps = stampsIn(connection, ${found});`;
  const deliver = (/** @type {unknown[]} */ ...fields) =>
    `connection.deliver({ ${joinLines([`kind: ${quote(name)}`, to, ...fields], ', ')} });`;
  if (!reaction)
    return [...lines, stamps, stamps ? `for (const stamp of stamps) ${deliver('stamp')}` : deliver()];
  const { trigger, flag } = reaction;
  const peer = script.peerIn(trigger);
  const handed = deliver(peer && 'from', 'data: args', stamps && 'stamp: stamps[0]');
  return [
    ...lines,
    stamps,
    flag &&
      `if (${access('args', flag.path)} !== ${typeof flag.value === 'boolean' ? flag.value : values.id}) return connection.updateRoom();`,
    peer ? `for (const from of ${pickAll('args', anyItem(peer.path))}) ${handed}` : handed,
  ];
}
