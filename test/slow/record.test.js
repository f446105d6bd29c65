/** Real apps are used in Chromium, recorded, and loaded. Their servers' own books are the truth. */
import assert from 'node:assert/strict';
import { chmodSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import * as board from '../support/apps/board.js';
import * as chat from '../support/apps/chat.js';
import * as easyrtcDemo from '../support/apps/easyrtc-demo.js';
import * as mesh from '../support/apps/mesh.js';
import { quiz } from '../support/apps/quiz.js';
import { skip } from '../support/chromium.js';
import {
  ROOT,
  between,
  everyOutput,
  findProgram,
  launch,
  read,
  study,
  tempFile,
  tempPath,
  until,
} from '../support/harness.js';
import { realServer } from '../support/real-servers.js';
import { record, saveVisit, serve } from '../support/recording.js';

const LOAD = { n: 200, roomSize: 10, duration: '3s' };
const credential = `password=${board.PASSWORD}`;

async function recordApp(t, app) {
  const served = await serve(t, app);
  const files = await saveVisit(t, served.url, app);
  served.books.requests.length = 0;
  return { ...served, ...(await record(files)), files };
}

/** The rooms of the load, without those of the recording and the rehearsal. */
const roomsOf = ({ rooms }) =>
  [...rooms].filter(([name]) => /^room-?\d+$/.test(name)).map(([, room]) => room);
const total = (books, field) => roomsOf(books).reduce((sum, room) => sum + room[field], 0);

function assertAgrees({ clients, messages, errors, latencyMs }, books) {
  assert.deepEqual([clients.joined, errors, books.invalid], [200, [], 0]);
  // The probe visits the first room too.
  assert.deepEqual(
    roomsOf(books).map(({ names }, at) => (at === 0 ? Math.min(10, names.size) : names.size)),
    Array(20).fill(10),
  );
  assert.ok(messages.delivered > 500 && latencyMs.delivery.p50 > 0);
  assert.deepEqual(
    [messages.delivered, messages.lost, messages.duplicated],
    [total(books, 'relayed'), total(books, 'dropped'), 0],
  );
}

test("EasyRTC's demo runs on the bundled protocol", { skip }, async (t) => {
  const { url, books, plan, out } = await recordApp(t, easyrtcDemo);
  assert.match(read(plan), /^protocol: easyrtc$/m);
  assert.ok(!existsSync(`${out}/protocol.mjs`));
  assertAgrees((await study({ plan, url, ...LOAD })).trial, books);
});

test('a Socket.IO board behind a login form', { skip }, async (t) => {
  const { url, books, plan, out, files } = await recordApp(t, board);

  await t.test('keeps no secret, and asks for the password', async () => {
    const secrets = [board.PASSWORD, ...read(files[1]).match(/(?<=board_sid=|csrf=)\w{24,}/g)];
    for (const secret of secrets) assert.ok(!everyOutput(out).includes(secret));
    await assert.rejects(study({ plan, url, n: 2 }), /--credential password=/);
  });

  await t.test('runs, and says what it did not count', async () => {
    const { trial, summary } = await study({ plan, url, credential, ...LOAD });
    assertAgrees(trial, books);
    between(total(books, 'uncounted') / total(books, 'relayed'), 0.8, 1.25);
    assert.match(JSON.stringify(summary), /not counted for cursor/);
    const asked = new Set(books.requests.filter((each) => !each.includes('socket.io')));
    assert.deepEqual([...asked], ['GET /login', 'POST /login']);
  });

  await t.test('stops before any load when the server has changed, and names the message', async (t) => {
    const changed = await serve(t, board, { strokeEvent: 'line' });
    const { trial } = await study({ plan, url: changed.url, credential, ...LOAD });
    assert.deepEqual(
      [trial.errors[0].code, trial.clients.joined, total(changed.books, 'relayed')],
      ['NOT_AS_EXPECTED', 0, 0],
    );
    assert.match(trial.failure, /stroke\(String, \{ seq: Number \}, Buffer\) did not come.* line\(/);
  });

  await t.test('goes without stamps when the server checks every byte', async (t) => {
    const strict = await serve(t, board, { checksSum: true });
    const { trial, summary } = await study({ plan, url: strict.url, credential, n: 10, duration: '1s' });
    assert.deepEqual([trial.messages, trial.errors], [null, []]);
    assert.ok(total(strict.books, 'relayed') > 50);
    assert.match(JSON.stringify(summary), /not counted for stroke/);
  });
});

test('a WebSocket chat with a one-time ticket and a subprotocol', { skip }, async (t) => {
  const { url, books, plan } = await recordApp(t, chat);
  assertAgrees((await study({ plan, url, ...LOAD })).trial, books);
  assert.deepEqual([...new Set(books.requests)], ['POST /api/ticket']);

  await t.test('reads 10% loss on a server that drops every tenth message', async (t) => {
    const lossy = await serve(t, chat, { dropEvery: 10 });
    const { trial } = await study({ plan, url: lossy.url, ...LOAD, timeout: '3s' });
    assertAgrees(trial, lossy.books);
    between(trial.messages.lossRate, 0.099, 0.101);
  });

  await t.test('does not take an echo for a delivery, on a server that drops them all', async (t) => {
    const deaf = await serve(t, chat, { dropEvery: 1 });
    assert.equal((await study({ plan, url: deaf.url, n: 10 })).trial.errors[0].code, 'NOT_AS_EXPECTED');
  });

  await t.test('is the next step after a run with no protocol', async () => {
    const { summary } = await study({ url, n: 2 });
    assert.deepEqual([summary.next.id, summary.next.args], ['record', ['record', url, '--out=load']]);
  });
});

test('a message that only some may send or get is timed, and not counted as lost', { skip }, async (t) => {
  const [toHost, fromHost] = [(from, to) => to === 0, (from) => from === 0];
  const onlySpeaker = (speaker) => ({
    ...chat,
    async enter(window, url, name) {
      await chat.enter(window, url, name);
      await window.waitForFunction('window.isIn');
      if (name !== speaker) await window.evaluate('window.act = () => {}, null');
    },
  });
  async function load(plan, behaviour) {
    const { url, books } = await serve(t, chat, behaviour);
    const { trial, summary } = await study({ plan, url, n: 20, duration: '2s', timeout: '2s' });
    const problems = summary.problems.map(({ id, cause }) => [id, cause?.id ?? null]);
    return { ...trial, problems, relayed: total(books, 'relayed') };
  }

  for (const [speaker, passes] of Object.entries({ bob: toHost, alice: fromHost })) {
    const { plan } = await recordApp(t, onlySpeaker(speaker));
    await t.test(`when only ${speaker} spoke, and the server has that rule`, async () => {
      const { messages, lossy, latencyMs, problems, relayed } = await load(plan, { passes });
      assert.deepEqual([messages, lossy, problems], [null, null, []]);
      between(latencyMs.delivery.count / relayed, 0.8, 1);
    });
    if (speaker === 'alice') continue;
    await t.test('and a loss in the rehearsal does not hide the rule', async () => {
      assert.equal((await load(plan, { passes, dropEvery: 2 })).messages, null);
    });
    await t.test('but loss counts on a server that passes it on both ways', async () => {
      for (const dropEvery of [2, 10]) {
        const { messages } = await load(plan, { dropEvery });
        between(messages.lossRate * dropEvery, 0.9, 1.1);
      }
    });
  }

  await t.test(
    'and it counts when the recording went both ways, where only groups are a split',
    async (t) => {
      const { plan } = await recordApp(t, chat);
      const star = await load(plan, { passes: (from, to) => from === 0 || to === 0 });
      between(star.messages.lossRate, 0.75, 0.85);
      assert.deepEqual(star.problems, [['lost', null]]);
      const halves = await load(plan, { passes: (from, to) => from < 5 === to < 5 });
      assert.deepEqual(halves.problems, [['lost', 'split']]);
    },
  );
});

test('a WebRTC mesh calls each real peer once', { skip }, async (t) => {
  const { url, books, plan } = await recordApp(t, mesh);
  assertAgrees((await study({ plan, url, ...LOAD, duration: '1s' })).trial, books);
  assert.deepEqual([books.calls.offer.size, books.calls.answer.size], [20 * 45, 20 * 45]);
});

for (const way of ['http', 'socket']) {
  test(`a room that the server names by ${way} is opened once, and filled`, { skip }, async (t) => {
    const { url, books, plan } = await recordApp(t, quiz(way));
    const { clients, messages, errors } = (await study({ plan, url, n: 50, duration: '1s' })).trial;
    const full = [...books.rooms.values()].filter(({ names }) => names.size > 2);
    assert.deepEqual([clients.joined, errors, messages.lost], [50, [], 0]);
    assert.deepEqual(
      full.map(({ names }) => names.size),
      Array(5).fill(10),
    );
    assert.equal(
      messages.delivered,
      full.reduce((sum, { relayed }) => sum + relayed, 0),
    );
  });
}

test('record URL opens two windows, and leaves no recording behind', { skip }, async (t) => {
  const { url, books } = await serve(t, chat);
  const chromium = process.env.CHROMIUM || findProgram('chromium');
  const browser = tempFile(
    'chrome',
    `#!/bin/sh\nexec ${chromium} --headless --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' "$@"\n`,
  );
  chmodSync(browser, 0o755);
  const [out, TMPDIR] = [tempPath('load'), mkdirSync(tempPath('tmp'), { recursive: true })];
  const { child, done } = launch(
    ['record', `${url}/room/demo?auto`, `--browser=${browser}`, `--out=${out}`],
    { env: { TMPDIR } },
  );
  t.after(() => child.kill());
  await until(
    () => books.requests.filter((each) => each === 'GET /api/done').length === 2 || child.exitCode !== null,
    60_000,
  );
  child.kill('SIGINT');
  const { code, stderr } = await done;
  assert.equal(code, 0, stderr);
  assert.deepEqual(
    readdirSync(TMPDIR).filter((name) => name.startsWith('signalbench')),
    [],
  );
  const { trial } = await study({ plan: `${out}/plan.yaml`, url, n: 20, duration: '1s' });
  assert.ok(trial.messages.delivered > 0);
  assert.equal(trial.messages.delivered, total(books, 'relayed'));
});

test('a PeerJS call runs on the bundled protocol, once for each pair', { skip }, async (t) => {
  const { url } = await realServer(t, 'peerjs');
  const { port } = new URL(url);
  const ids = [];
  async function enter(window) {
    await window.goto(url);
    await window.addScriptTag({ path: join(ROOT, 'node_modules/peerjs/dist/peerjs.min.js') });
    const script = `new Promise((resolve) => {
      const peer = new Peer({ host: '127.0.0.1', port: ${port}, config: { iceServers: [] } });
      peer.on('open', (id) => (${JSON.stringify(ids)}.forEach((other) => peer.connect(other)), resolve(id)));
      Object.assign(window, { isIn: true, act() {} });
    })`;
    ids.push(await window.evaluate(script));
  }
  const { plan, stdout } = await record(await saveVisit(t, url, { enter }, 3));
  assert.match(read(plan), /^protocol: peerjs$/m);
  const kinds = /Counted:(.*)/.exec(stdout)[1].split(',').length;
  const { messages, errors } = (await study({ plan, url, n: 20, duration: '1s' })).trial;
  assert.deepEqual([messages.expected % 90, messages.delivered, errors], [0, messages.expected, []]);
  assert.ok(kinds >= 2 && messages.expected >= 90 * kinds);
});

test('one file, a missing Chrome and a folder that is taken are each refused', async () => {
  const taken = mkdirSync(tempPath('taken'), { recursive: true });
  writeFileSync(join(taken, 'scenario.mjs'), 'mine');
  const cases = [
    [['only.har'], /in pairs/],
    [['localhost:3000', '--browser=/nowhere/chrome'], /no Chrome at.*--browser/],
    [['a.har', 'b.har', `--out=${taken}`], /already holds scenario.mjs/],
  ];
  for (const [words, message] of cases) {
    const { code, stderr } = await launch(['record', ...words]).done;
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
});
