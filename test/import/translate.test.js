import assert from 'node:assert/strict';
import { truncateSync } from 'node:fs';
import { test } from 'node:test';
import fc from 'fast-check';
import { parse } from 'yaml';
import { concat, keyOf, quote } from '../../lib/import/code.js';
import { MAX_HAR_BYTES, readHar } from '../../lib/import/har.js';
import { readSessions } from '../../lib/import/socket-io.js';
import { buildPlan } from '../../lib/plan/plan.js';
import { read, tempFile } from '../support/harness.js';
import { chat, har, load, request, socket, translateFiles } from './visits.js';

test('any text stays data in the code that is written', () => {
  const hostile = fc.string({
    unit: fc.constantFrom(...'\'"`\\${}/*\n\r\u2028\0a', '\ud800', '😀', '__proto__'),
  });
  fc.assert(
    fc.property(hostile, hostile, (a, b) => {
      const made = new Function(
        'x',
        `return [${quote(a)}, ${concat([a, { code: 'x' }, b])}, { ${keyOf(a)}: 1 }]`,
      )('-');
      assert.deepEqual([made[0], made[1], Object.keys(made[2])], [a, `${a}-${b}`, [a]]);
    }),
  );
});

test('a message is sent as it was recorded, at its pace, whatever the unit of time', async () => {
  const text = "`${process.exit()}` */ '); \\";
  const [seconds, milliseconds] = [1000, 1].map((unitMs) => translateFiles(chat({ text, unitMs })));
  assert.deepEqual(seconds.files, milliseconds.files);
  const { protocol, scenario } = await load(seconds);
  assert.deepEqual(protocol.MESSAGES.say.make({}, {}), { args: [{ type: 'say', text }] });
  assert.equal(scenario.defaults['message-rate'], 1);
});

test('secrets are not written, and no request goes to another host', async () => {
  const [password, foreign, ticket] = [
    'password',
    ['fT0ken9a8b7c6d', 'fT0ken1z2y3x4w'],
    ['t1ck3tAAAA1111', 't1ck3tBBBB2222'],
  ];
  const result = translateFiles(
    chat({
      text: `my token is ${foreign[0]}`,
      hello: (side) => ({ k: foreign[side], t1: ticket[side] }),
      before: (side, at) => [
        request(at - 20, 'https://login.other.test/oauth', {
          json: {},
          answer: { access_token: foreign[side] },
        }),
        request(at - 10, 'http://app.test/news', { answer: { hint: password } }),
        request(at, 'http://app.test/ticket', {
          json: { user: ['ann', 'ben'][side], pass: password },
          answer: { ticket: ticket[side] },
        }),
      ],
    }),
  );
  assert.deepEqual(result.secrets.toSorted(), ['accessToken', 'pass']);
  const { 'helpers.mjs': _, ...written } = result.files;
  for (const secret of [password, ...foreign, ...ticket, 'other.test'])
    assert.ok(!JSON.stringify([written, result.lines]).includes(secret), secret);

  const asked = [];
  const { credential } = await (
    await load(result)
  ).scenario.beforeConnect({
    room: 'room-1',
    identity: { username: 'zoe', credential: { pass: 'given', accessToken: 'x' } },
    request: async (...call) => (asked.push(call), { text: '{"ticket":"new"}' }),
  });
  assert.deepEqual(
    [asked, credential.ticket],
    [[['/ticket', { json: { user: 'zoe', pass: 'given' } }]], 'new'],
  );
});

test('a second take shows a room that nothing else gives away', () => {
  const takes = ['alpha', 'beta'].map((room) => chat({ room, roomKey: 'where' }));
  const roomSize = (...given) => parse(translateFiles(...given).files['plan.yaml'])['room-size'];
  assert.deepEqual([roomSize(takes[0]), roomSize(...takes)], [undefined, 10]);
});

test('a file with a byte-order mark, or with entries that are no requests, gives the same test', () => {
  const [first, second] = chat();
  const { entries } = JSON.parse(read(first)).log;
  const odd = [null, {}, request(0, 'data:text/plain,x'), ...entries];
  const saved = tempFile(
    'saved.har',
    `\ufeff${JSON.stringify({ log: { entries: odd } }, null, 2).replaceAll('\n', '\r\n')}`,
  );
  assert.deepEqual(translateFiles([second, saved]).files, translateFiles([first, second]).files);
});

test('what cannot be replayed is refused with its cause', () => {
  const [first, second] = chat();
  const only = (at, ...values) =>
    har([
      socket(
        at,
        'ws://app.test/ws',
        values.map((value) => [at + 1, '>', value]),
      ),
    ]);
  const huge = tempFile('huge.har', '');
  truncateSync(huge, MAX_HAR_BYTES + 1);
  const cases = [
    [[first, first], /from one browser/],
    [[first, only(60_000, 'late')], /one browser at a time/],
    [[only(0), second], /no WebSocket frames.*Firefox/],
    [[only(0, Buffer.of(0, 0, 1, 0)), second], /speaks Yjs/],
    [[only(0, Buffer.from('\x03doc\0\0\x01\0')), second], /speaks Yjs/],
    [[only(0, { a: 'hs' }), second], /speaks ShareDB/],
    [[only(0, `${'['.repeat(200)}${']'.repeat(200)}`), second], /deeper than the limit of 100/],
    [[tempFile('cut.har', '{"log":{"entries":[{"password'), second], /cut short/],
    [[tempFile('other.json', '[]'), second], /not a HAR file/],
    [[huge, second], /limit of 400 MB/],
  ];
  for (const [pair, message] of cases)
    assert.throws(() => translateFiles(pair), { name: 'UsageError', message });
});

test('Socket.IO is read across polling and frames, with its attachments, in either framing', () => {
  const event = fc.tuple(fc.string({ unit: 'grapheme' }), fc.uint8Array({ maxLength: 8 }).map(Buffer.from));
  fc.assert(
    fc.property(
      fc.array(event, { minLength: 1, maxLength: 4 }),
      fc.boolean(),
      fc.nat(4),
      (events, isOld, polled) => {
        const url = `://app.test/socket.io/?EIO=${isOld ? 3 : 4}`;
        const packets = (some) =>
          some.flatMap(([text, bytes]) => [
            `451-/app,${JSON.stringify(['e', text, { _placeholder: true, num: 0 }])}`,
            bytes,
          ]);
        const texts = ['0{"sid":"s"}', ...packets(events.slice(0, polled))].map((each) =>
          typeof each === 'string' ? each : `b${isOld ? 4 : ''}${each.toString('base64')}`,
        );
        const poll = request(0, `http${url}`);
        poll.response.content.text = isOld
          ? texts.map((each) => `${each.length}:${each}`).join('')
          : texts.join('\x1e');
        const frames = packets(events.slice(polled)).map((each) => [
          20,
          '<',
          isOld && Buffer.isBuffer(each) ? Buffer.concat([Buffer.of(4), each]) : each,
        ]);
        const [session] = readSessions(
          readHar(har([poll, socket(10, `ws${url}&sid=s`, [[11, '>', '2probe'], ...frames])])),
        );
        assert.deepEqual(
          [session.socketIo.flags.namespace, session.messages.map(({ args }) => args)],
          ['/app', events],
        );
      },
    ),
    { numRuns: 40 },
  );
});

test('a greeting is a reaction to a newcomer, and a line that crosses a first line is not', () => {
  const [ids, url] = [['a1b2c3d4', 'e5f6a7b8'], 'ws://app.test/ws'];
  const reactionsTo = (heard) => {
    const pair = ids.map((id, side) => {
      const frames = [
        [100 + 900 * side, '<', { type: 'welcome', id }],
        ...(side === 0
          ? [
              [2000, '<', { ...heard, from: ids[1] }],
              [2005, '>', { type: 'say', text: 'hi all' }],
            ]
          : []),
        ...[4000, 6000].map((ms) => [ms + side, '>', { type: 'say', text: 'and so on' }]),
      ];
      return har([socket(90 + 900 * side, url, frames)]);
    });
    return translateFiles(pair).files['scenario.mjs'].includes('REACTIONS');
  };
  assert.deepEqual(
    [reactionsTo({ type: 'came' }), reactionsTo({ type: 'said', text: 'good day' })],
    [true, false],
  );
});

test('a user who finds no room opens it, and one who is refused both ways fails', async () => {
  const pair = ['create', 'join'].map((type, side) =>
    har([
      socket(900 * side, 'ws://app.test/ws', [
        [10 + 900 * side, '>', { type, room: 'demo' }],
        [20 + 900 * side, '<', { type: `${type}-done` }],
        [3000, '<', { type: 'tick' }],
      ]),
    ]),
  );
  const { protocol } = await load(translateFiles(pair));
  async function visit(...answers) {
    const said = [];
    const connection = {
      state: {},
      identity: {},
      emit: ({ args: [{ type, room }] }) => said.push(`${type} ${room}`),
      next: async (matches) => [{ event: '', args: [{ type: answers.shift() }] }].find(matches),
      fail: (code) => said.push(code),
    };
    await protocol.join(connection, 'room-2');
    return said;
  }
  assert.deepEqual(await visit('join-done'), ['join room2']);
  assert.deepEqual(await visit('error', 'create-done'), ['join room2', 'create room2']);
  assert.equal((await visit('error', 'error', 'error')).at(-1), 'REFUSED');
});

test("a number that both browsers sent is no peer's id, and a call keeps no address", async () => {
  const line = 'candidate:1 1 udp 2113937151 203.0.113.77 5000 typ srflx raddr 10.1.2.3 rport 5000';
  const files = [1, 2].map((id) => {
    const ice = { type: 'candidate', candidate: { candidate: line, sdpMid: '1' } };
    const [at, other] = [1000 * id, 3 - id];
    const frames = [
      [at + 10, '<', { type: 'welcome', id }],
      [2020, '<', { type: 'peer', id: other }],
      ...[0, 1, 2].flatMap((step) => [
        [2030 + step, '>', { ...ice, target: other }],
        [2050 + step, '<', { ...ice, from: other }],
      ]),
    ];
    return har([socket(at, 'ws://app.test/ws', frames)]);
  });
  const result = translateFiles(files);
  const messages = Object.values((await load(result)).protocol.MESSAGES);
  const [{ target, candidate }] = messages[0].make({ id: 9 }, { peer: '137' }).args;
  assert.deepEqual([messages.length, target, candidate.sdpMid], [1, 137, '1']);
  assert.doesNotMatch(JSON.stringify(result.files), /203\.0\.113\.77|10\.1\.2\.3/);
});

test('a test that lacks its password is refused before it starts', async () => {
  const { folder } = await load(translateFiles(chat({ hello: () => ({ password: 'open sesame' }) })));
  const options = { plan: `${folder}/plan.yaml`, url: 'localhost:1' };
  await assert.rejects(buildPlan('run', options), { name: 'UsageError', message: /--credential password=/ });
  await buildPlan('run', { ...options, credential: 'password=x' });
});
