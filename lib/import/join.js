/** Writes the part of protocol.mjs that takes a client from an open socket into its room. */
import { block, joinLines, quote } from './code.js';
import { isRefusal } from './helpers.js';

/** @typedef {import('./visit.js').Message} Message */
/** @typedef {import('./values.js').Values} Values */

/**
 * @param {Values} values
 * @param {(message: Message) => string | undefined} codeOf each message that a browser sent on its way in
 * @param {(message: Message) => string} nameOf the name of its kind
 * @returns {{ code: string, expected: Message[] }} and what the server has to send on the way
 */
export function writeJoin(values, codeOf, nameOf) {
  const { steps, hostSteps } = values.script;
  /** @type {Message[]} */
  const expected = [];

  /** @type {(name: string, own: typeof steps, side: number, from?: number, to?: number) => string} */
  function writeSteps(name, own, side, from = 0, to = Infinity) {
    const lines = own.flatMap(({ message }, at) => {
      if (at < from || at >= to) return [];
      const answer = message?.answer;
      const waits = waitsAfter(values, own, at, side);
      // One that only stands in for another need not come.
      expected.push(...(answer ? [answer] : []), ...waits.flatMap((any) => (any.length === 1 ? any : [])));
      return [
        answer
          ? `answer = await ask(connection, ${quote(nameOf(answer))}, ${codeOf(message)});`
          : message && `connection.emit(${codeOf(message)});`,
        answer &&
          !isRefusal({ args: answer.args }) &&
          `if (${answer.args[0] === null ? 'answer.args[0]' : 'isRefusal(answer)'}) return answer;`,
        ...waits.flatMap((any) => [
          `answer = await connection.next(is(${any.map((each) => quote(nameOf(each))).join(', ')}));`,
          `if (${any.some(isRefusal) ? '!kindOf(answer)' : 'isRefusal(answer)'}) return answer;`,
        ]),
      ];
    });
    const body = joinLines(lines);
    return (
      body &&
      block(`async function ${name}(connection, me)`, [/^answer =/m.test(body) && 'let answer;', body])
    );
  }

  const isIssued = Boolean(values.issue && !values.issue.message.request);
  const greet = isIssued ? writeSteps('greet', steps, 1, 0, 1) : '';
  const [enter, open] = [writeSteps('enter', steps, 1, Number(isIssued)), writeSteps('open', hostSteps, 0)];
  const entering = isIssued
    ? [
        greet && 'await greet(connection, me);',
        '// The server names each room. Whoever comes first opens it, and so does whoever finds it gone.',
        'let refusal, isHost;',
        block('const host = async () =>', [
          'isHost = true;',
          'refusal = await open(connection, me);',
          'return !refusal && me.room;',
        ]) + ';',
        block('for (let tries = 0; tries < 3 && !isHost && (tries === 0 || refusal); tries++)', [
          'me.room = await nameOfRoom(room, host, refusal && me.room);',
          'if (!isHost) refusal = await enter(connection, me);',
        ]),
      ]
    : open
      ? [
          '// Whoever finds no room opens it, and of two who try that at once, one has to enter after all.',
          'const refusal = (await enter(connection, me)) && (await open(connection, me)) && (await enter(connection, me));',
        ]
      : ['const refusal = await enter(connection, me);'];
  const code = joinLines(
    [
      block('export async function join(connection, room)', [
        'const me = meet(connection, room);',
        values.id === 'me.socketId' && 'me.socketId = connection.id;',
        enter && joinLines(entering),
        enter && "if (refusal) return connection.fail('REFUSED', `the server said ${wordsIn(refusal)}`);",
        values.id && values.id !== 'me.socketId' && `connection.id = ${values.id};`,
        !values.usesRoom &&
          "// The recording names no room, so all users are together.\nreturn { room: 'everyone' };",
      ]),
      enter && `/** Resolves to the server's refusal, if there is one. */\n${enter}`,
      enter && open,
      greet,
      /next\(is\(/.test(greet + enter + open) &&
        'const is = (...kinds) => (message) => (kindOf(message) ? kinds.includes(kindOf(message)) : isRefusal(message));',
    ],
    '\n\n',
  );
  return { code, expected };
}

/**
 * @param {Values} values
 * @param {Values['script']['steps']} steps
 * @param {number} at
 * @param {number} side
 * @returns {Message[][]} what a client waits for after that step: its confirmation, and whatever tells it a value
 */
function waitsAfter({ visits, variables }, steps, at, side) {
  const { messages, received } = visits[side];
  const [from, to] = [steps[at], steps[at + 1]].map(
    (step) => step?.message && messages.indexOf(step.message),
  );
  const between = messages.slice(from ?? 0, to);
  const telling = [...variables.values()].flatMap(
    ({ source, isLate, message: { kind, question, request } }) => {
      const own = received.find((each) => each.kind === kind);
      const isOfBoth = visits[1 - side].received.some((each) => each.kind === kind);
      return source === 'read' && !isLate && !question && !request && isOfBoth && own && between.includes(own)
        ? own
        : [];
    },
  );
  const { wait } = steps[at];
  const more = [...new Set(telling)].filter(({ kind }) => !wait.some((each) => each.kind === kind));
  return [wait, ...more.map((message) => [message])].filter((any) => any.length > 0);
}
