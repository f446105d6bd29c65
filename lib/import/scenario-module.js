/** Writes scenario.mjs: what a user does and when, and the rehearsal that checks it against the recording. */
import { block, joinLines, list, moduleOf, quote } from './code.js';
import { writeExpectations } from './expectations.js';
import { writeBeforeConnect } from './way-in.js';

/** @typedef {import('./script.js').Send} Send */
/** @typedef {import('./values.js').Values} Values */

const MOST_RUNS = 300;

/**
 * @param {Values} values
 * @param {Map<Send, string>} names
 * @param {ReturnType<typeof import('./protocol-module.js').writeProtocol>} protocol
 */
export function writeScenario(values, names, { requests, grant, expected, kindName }) {
  const { reactions, actions } = values.script;
  /** @param {Send[]} sends */
  const counted = (sends) => [
    ...new Set(sends.flatMap(({ delivery }) => (delivery?.carrier ? quote(kindName(delivery.arrival)) : []))),
  ];
  const early = counted(reactions.flatMap(({ sends }) => sends));
  const late = counted(actions).filter((kind) => !early.includes(kind));
  const listen = (/** @type {string[]} */ kinds) =>
    kinds.length > 0 && `for (const kind of ${list('[]', kinds)}) user.client.onStamp(kind, user.received);`;
  const rules = reactions.map(({ trigger, sends, repeats, isOneSided }) => {
    const once = `once: ${quote(repeats === 'call' ? 'call' : kindName(trigger))}`;
    const fields = [
      `on: ${quote(kindName(trigger))}`,
      `sends: ${list('[]', writeRuns(sends, names, true))}`,
      once,
      isOneSided && 'isOneSided: true',
    ];
    return list(
      '{}',
      fields.flatMap((field) => field || []),
    );
  });
  const beforeConnect = writeBeforeConnect(values, requests, grant);
  const hasAcks = actions.some(({ example }) => example.answer);

  return moduleOf(
    '// What a user of the recorded app does. protocol.mjs has the messages.',
    [
      declarations(values, names, [early.length + late.length > 0 && "'delivery'", hasAcks && "'ack'"]),
      rules.length > 0 &&
        `/** A page sends these by itself, once for each peer. With \`isOneSided\`, only one of a pair does. */
const REACTIONS = ${list('[]', rules, true)};`,
      beforeConnect,
      rules.length > 0 &&
        block('export async function login(user)', [
          'const { client } = user;',
          "const entering = client.login(user.room ?? 'default');",
          'const done = new Set();',
          '// A newcomer cannot tell which peers are about to leave, or are behind a slow link.',
          'const canCount = !user.doOthersComeAndGo && !user.params.impaired;',
          listen(early),
          block('for (const { on, sends, once, isOneSided } of REACTIONS)', [
            block('const react = async (heard, peer) =>', [
              'await entering;',
              'if (peer === client.id || (isOneSided && peer < client.id) || done.has(`${once} ${peer}`)) return;',
              'if (peer) done.add(`${once} ${peer}`);',
              block('const sent = sends.map((name) =>', [
                'const { isDirect, isCounted } = MESSAGES[name];',
                'const stamp = canCount && isDirect && isCounted ? user.stamp(performance.now(), 1, name) : undefined;',
                'return client.sendTo(peer, name, { stamp, heard });',
              ]) + ');',
              'await Promise.all(sent);',
            ]) + ';',
            'client.onMessage(on, (heard, peer) => react(heard, peer).catch((error) => client.room && user.fail(error, peer)));',
          ]),
          'await entering;',
        ]),
      ...(actions.length > 0
        ? acting(
            values,
            [listen(late)],
            'await (peer ? client.sendTo(peer, name, { stamp }) : client.broadcast(name, { stamp }));',
            hasAcks,
          )
        : ['export function rehearse() {}']),
      `/** What came back in the recording, and has to come back in the rehearsal. A type stands for any value of it. */
export const expects = ${list('[]', writeExpectations(values, expected), true)};`,
    ],
    [`import { ${joinLines(['MESSAGES', beforeConnect && 'newcomer'], ', ')} } from './protocol.mjs';`],
  );
}

/**
 * @param {Send[]} sends
 * @param {Map<Send, string>} names
 * @param {boolean} [isOnce] the list is not gone round, so even a lone name keeps its count
 * @returns {string[]} the items of a list of their names
 */
function writeRuns(sends, names, isOnce = false) {
  /** @type {[Send, number][]} */
  const runs = [];
  for (const send of sends) {
    if (runs.at(-1)?.[0] === send) runs[runs.length - 1][1]++;
    else runs.push([send, 1]);
  }
  return runs
    .slice(0, MOST_RUNS)
    .map(([send, count]) =>
      count > 1 && (isOnce || runs.length > 1)
        ? `...Array(${count}).fill(${quote(names.get(send))})`
        : quote(names.get(send)),
    );
}

/**
 * @param {Values} values
 * @param {Map<Send, string>} names
 * @param {unknown[]} timers
 */
export function declarations({ script: { order, rate, reactions } }, names, timers) {
  const written = writeRuns(order, names);
  const rows = written.flatMap((_, at) => (at % 5 === 0 ? written.slice(at, at + 5).join(', ') : []));
  const uncounted = [...names].flatMap(([{ delivery, trigger, isDirect }, name]) =>
    delivery && (!delivery.carrier || (trigger && !isDirect)) ? name : [],
  );
  const oneWay = [...names].flatMap(([{ delivery, trigger, isOneWay }, name]) =>
    delivery?.carrier && !trigger && isOneWay ? quote(name) : [],
  );
  return joinLines([
    "export const description = 'do what two recorded browsers did';",
    `export const defaults = { duration: '10s'${order.length > 0 ? `, 'message-rate': ${Number(rate.toPrecision(3))}` : ''} };`,
    `export const timers = [${joinLines(timers, ', ')}];`,
    order.length > 0 && reactions.length === 0 && 'export const mayBatch = true;',
    uncounted.length > 0
      ? `export const notes = [${quote(`Deliveries were not counted for ${uncounted.join(', ')}, since a stamp has no safe place there or the receivers are not known.`)}];`
      : !timers.includes("'delivery'") &&
        "export const notes = ['Deliveries were not counted: nothing that one recorded browser sent reached the other.'];",
    oneWay.length > 0 &&
      `\n/** These passed from only one browser to the other. If the rehearsal finds the same, they are timed but not counted. */
export const oneWay = ${list('[]', oneWay)};`,
    order.length > 0 &&
      `\n/** What the recorded users sent, in order. Each simulated user goes round it at --message-rate. */
const VISIT = ${list('[]', rows)};`,
  ]);
}

/**
 * @param {Values} values
 * @param {unknown[]} listening the lines that count what arrives
 * @param {string} sending the line that sends `name`, with `stamp`, to `peer` or the room
 * @param {boolean} hasAcks
 * @returns {string[]} the scenario's function, its rehearsal, and what they share
 */
export function acting({ variables, id }, listening, sending, hasAcks) {
  const isInOrder = [...variables.values()].some(({ isLate }) => isLate);
  return [
    block('async function send(user, name, plannedAt)', [
      'const { client } = user;',
      'const { isDirect, isCounted, hasAck } = MESSAGES[name];'.replace(hasAcks ? /$/ : ', hasAck', ''),
      'const others = user.members.filter(({ index }) => index !== user.index);',
      id
        ? 'if (isDirect && others.length === 0) return;'
        : '// A client is not told its own id, so the scenario knows no peer to send to.\nif (isDirect) return;',
      'const peer = isDirect && others[Math.floor(user.random() * others.length)].id;',
      'const stamp = isCounted ? user.stamp(plannedAt, peer ? 1 : others.length, name) : undefined;',
      sending,
      hasAcks && "if (hasAck) user.time('ack', performance.now() - plannedAt);",
    ]),
    block('export default async function (user)', [
      ...listening,
      isInOrder &&
        '// Later messages use the values of earlier ones, so each is first sent once, in order.\nconst first = [...new Set(VISIT)];',
      'let at = Math.floor(user.random() * VISIT.length);',
      `await user.pace((plannedAt) => send(user, ${isInOrder ? 'first.shift() ?? ' : ''}VISIT[at++ % VISIT.length], plannedAt));`,
    ]),
    `/** Before any load, two users in one room send each message once. */
${block('export async function rehearse(user)', [
  ...listening,
  block('for (const name of new Set(VISIT))', [
    'await user.sleep(50);',
    'await send(user, name, performance.now());',
  ]),
])}`,
  ];
}
