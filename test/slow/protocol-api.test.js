import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { Server } from 'socket.io';
import { WebSocketServer } from 'ws';
import { ROOT, everyOutput, listen, read, study, tempFile } from '../support/harness.js';
import { startCommand } from '../support/real-servers.js';

const TALK = { scenario: 'broadcast', n: 3, duration: '500ms', messageRate: 4 };
const causeOf = ({ problems: [{ id, cause }] }) => [id, cause?.id, cause?.side];

/** Relays bytes among the clients that asked for the same path and room, and lists every request. */
async function documentServer(t) {
  const server = createServer();
  const [joined, knocked] = [[], []];
  server.on('upgrade', ({ url, headers }) =>
    (headers['sec-websocket-version'] === '255' ? knocked : joined).push(url),
  );
  const sockets = new WebSocketServer({ server }).on('connection', (socket, { url }) => {
    socket.document = url;
    socket.on('message', (bytes) => {
      for (const each of sockets.clients) if (each.document === url) each.send(bytes);
    });
  });
  return { url: `${await listen(t, server)}/base`, joined, knocked };
}

const documents = (address) =>
  tempFile(
    'documents.mjs',
    `export const transport = 'websocket', subprotocols = ['docs'], ${address};
    export const broadcast = (c, kind, data) => c.send(Buffer.concat([Buffer.of(255), c.packStamp(kind, data.stamp)]));
    export const receive = (c, bytes) => c.findStamps(bytes).forEach((found) => c.deliver(found));`,
  );
const BY_PATH = documents('path = (_, room) => `/é ${room}`');
const BY_QUERY = documents('query = (_, given, room) => ({ room })');

for (const [protocol, prefix, options] of [
  [BY_PATH, '/base/%C3%A9%20room-', { client: 'fast', join: 'login' }],
  [BY_PATH, '/base/%C3%A9%20room-', { client: 'plain', join: 'after' }],
  [BY_QUERY, '/base?room=room-', { client: 'fast', join: 'after' }],
])
  test(`each client asks for ${prefix}N under ${JSON.stringify(options)}`, async (t) => {
    const { url, joined, knocked } = await documentServer(t);
    const { trial } = await study({ protocol, url, ...TALK, n: 4, roomSize: 2, ...options });
    assert.deepEqual([trial.messages.expected, trial.messages.delivered, trial.errors], [8, 8, []]);
    assert.deepEqual(
      joined.sort(),
      [1, 1, 1, 2, 2].map((room) => prefix + room),
    );
    assert.deepEqual([...new Set(knocked)], [`${prefix}1`]);
  });

test('a client that rejoins asks for its path again', async (t) => {
  const { url, joined } = await documentServer(t);
  const scenario = tempFile('again.mjs', 'export default (user) => user.rejoin();');
  await study({ protocol: BY_PATH, url, scenario, n: 2, roomSize: 1, join: 'after', duration: '300ms' });
  assert.deepEqual(
    joined.sort(),
    [1, 1, 1, 2, 2].map((room) => `/base/%C3%A9%20room-${room}`),
  );
});

test('a bad path, or a join of another room than the path names, gets one clear message', async (t) => {
  const { url } = await documentServer(t);
  const bad = await study({ protocol: documents('path = (_, room) => room'), url, n: 1 });
  assert.match(bad.trial.failure, /path\(\) must return text that starts with a slash/);
  const scenario = tempFile('moves.mjs', "export default ({ client }) => client.join('other');");
  const { trial } = await study({ protocol: BY_PATH, url, scenario, n: 1, duration: '200ms' });
  assert.match(trial.errors[0].message, /path of the room default, so it cannot join other/);
});

test('the whiteboard example counts encrypted cursors and scenes that have no sender', async (t) => {
  const example = (name) => join(ROOT, 'docs/examples', `whiteboard-${name}.js`);
  const { url } = await startCommand(t, `node '${example('server')}'`);
  const { trial } = await study({ protocol: example('protocol'), url, ...TALK, n: 5, c: 1, timeout: '2s' });
  const cursors = trial.latencyMs.delivery.count;
  assert.ok(cursors > 20 && cursors <= 40, `${cursors} cursors`);
  // When the k-th client joins, each of the others sends its scene to at least k − 1.
  assert.ok(trial.relayed.messages - cursors >= 1 + 4 + 9 + 16);
  assert.deepEqual([trial.rosters.checked, trial.rosters.wrong, trial.errors], [5, 0, []]);
});

/** Relays `signal(from, payload)`, or drops it and tells its sender so. Either way it has chatter of its own. */
async function signalServer(t, drops) {
  const server = createServer();
  const io = new Server(server);
  io.on('connection', (socket) =>
    socket.on('signal', (to, payload) => {
      io.emit('stats', { from: socket.id, load: '1 2 3' });
      if (drops) socket.emit('rejected', payload);
      else (to ? socket.to(to) : socket.broadcast).emit('signal', socket.id, payload);
    }),
  );
  t.after(() => io.close());
  return listen(t, server);
}

const signals = (receive, { pack = '({ kind, data })', more = '' } = {}) =>
  tempFile(
    'signals.mjs',
    `import { gzipSync } from 'node:zlib';
    export const transport = 'socket.io';
    export const sendTo = (c, to, kind, data) => c.send('signal', to, ${pack});
    export const broadcast = (c, kind, data) => sendTo(c, null, kind, data);
    export async function receive(c, first, event, { args }) { if (event === 'signal') ${receive}; }
    ${more}`,
  );
const RIGHT = 'c.deliver({ ...args[1], from: first })';
const HIDDEN = { pack: 'gzipSync(JSON.stringify({ kind, data }))' };
const CALL = { scenario: 'call', n: 2, timeout: '1s' };
const SKIMS = {
  more: `export const skim = (head) => head.startsWith('["signal"') ? { kind: 'other' } : undefined;`,
};

for (const [name, protocol, problem, options] of [
  ['delivers nothing', signals(''), 'lost'],
  ['reads only the first argument', signals('c.deliver(first)'), 'lost', { workers: 2, n: 4 }],
  ['gives the wrong kind', signals("c.deliver({ ...args[1], kind: 'signal' })"), 'lost'],
  ['gives no stamp', signals("c.deliver({ kind: 'broadcast', data: args[1] })"), 'lost'],
  ['skims wrongly', signals(RIGHT, SKIMS), 'lost'],
  ['does not unpack its bytes', signals('', HIDDEN), 'lost', { threshold: 'lossRate<1%' }],
  ["misreads a call's signals", signals('c.deliver(first)'), 'timeouts', CALL],
])
  test(`a module that ${name} is the cause`, async (t) => {
    const { summary } = await study({ protocol, url: await signalServer(t), ...TALK, ...options });
    assert.deepEqual(causeOf(summary), [problem, 'wrong-protocol', 'setup']);
    assert.match(summary.problems[0].cause.evidence[1], /as in this one: .{0,2}signal/);
    assert.deepEqual(
      [summary.next.id, summary.next.text.includes('Mend the protocol')],
      ['change-setup', true],
    );
  });

for (const command of ['capacity', 'diagnose'])
  test(`${command} stops at such a module after one trial, and shows no credential`, async (t) => {
    const protocol = signals('', { pack: '({ by: c.identity.credential.word, kind, data })' });
    const options = { protocol, url: await signalServer(t), ...TALK, credential: 'word=open-sesame' };
    const { summary, out } = await study(options, command);
    assert.deepEqual([summary.trials.length, ...causeOf(summary)], [1, 'lost', 'wrong-protocol', 'setup']);
    assert.match(summary.problems[0].cause.evidence.join(' '), /received 30 messages.*"by":"\*\*\*"/);
    assert.ok(summary.trials[0].durationMs < 10_000 && !summary.verdict.passed);
    assert.doesNotMatch(read(out, 'report.md'), /no count of clients/);
    assert.doesNotMatch(everyOutput(out), /open-sesame/);
  });

for (const [name, protocol, options] of [
  ['stamped messages', signals(RIGHT)],
  ['opaque bytes', signals('', HIDDEN)],
  ["a call's signals", signals(RIGHT), CALL],
])
  test(`a server that drops all ${name} amid chatter is not excused`, async (t) => {
    const url = await signalServer(t, true);
    const { summary, out } = await study({ protocol, url, ...TALK, timeout: '1s', ...options });
    const [id, , side = 'server'] = causeOf(summary);
    assert.deepEqual([id, side], [options ? 'timeouts' : 'lost', 'server']);
    assert.match(read(out, 'record.ndjson'), /"unclaimed":[1-9]/);
  });

test('a module that delivers a moment later leaves no sample', async (t) => {
  const protocol = signals(`await new Promise((resolve) => setTimeout(resolve, 20)), ${RIGHT}`);
  const { summary, trial, out } = await study({ protocol, url: await signalServer(t), ...TALK });
  assert.deepEqual([summary.problems, trial.messages.delivered], [[], 12]);
  assert.equal(
    read(out, 'record.ndjson')
      .match(/"unclaimedSample":[^,]*/g)
      .at(-1),
    '"unclaimedSample":null',
  );
});
