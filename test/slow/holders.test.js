import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { io } from 'socket.io-client';
import { writeSnapshot } from '../../server/agent/snapshot.js';
import { watchHolders } from '../../lib/target/holders/index.js';
import { ROOT, between, everyOutput, read, study, tempPath } from '../support/harness.js';
import { target } from '../support/targets.js';

const SERVER = join(ROOT, 'test/support/holding-server.js');
const WAYS = ['listener', 'timer', 'timeout', 'map', 'set', 'nested', 'object'];
const VISITS = 40;
const lineOf = (way) =>
  read(SERVER)
    .split('\n')
    .findIndex((line) => line.endsWith(`// ${way}`)) + 1;
const profiled = (ways) => ({
  serverCmd: `${process.execPath} ${SERVER} ${ways.join(' ')}`,
  protocol: join(ROOT, 'docs/examples/socket-io-protocol.js'),
  scenario: 'churn',
  profile: true,
});

async function holdersAfterVisits(t, ways) {
  const server = await target(t, profiled(ways));
  const { origin } = await server.ready;
  for (let visit = 0; visit < VISITS; visit++) {
    const socket = io(origin.replace('localhost', '127.0.0.1'), {
      transports: ['websocket'],
      forceNew: true,
    });
    await once(socket, 'connect');
    socket.close();
  }
  await server.saveProfile(tempPath('profile'));
  return server.findHolders();
}

test('each kind of holder is named with the line that adds to it, and a large table that stays as it is, is not', async (t) => {
  const { found, unknown } = await holdersAfterVisits(t, WAYS);
  assert.equal(unknown, null);
  assert.deepEqual(
    found.toSorted((a, b) => a.line - b.line).map(({ kind, name, event, line }) => [kind, name, event, line]),
    [
      ['listener', 'feed', 'news', lineOf('listener')],
      ['timer', 'setInterval', null, lineOf('timer')],
      ['timer', 'setTimeout', null, lineOf('timeout')],
      ['map', 'sessions', null, lineOf('map')],
      ['set', 'seen', null, lineOf('set')],
      ['map', 'visits', null, lineOf('nested')],
      ['object', 'users', null, lineOf('object')],
    ],
  );
  for (const { entries, bytes } of found) {
    between(entries, VISITS, VISITS + 1);
    between(bytes / VISITS, 45e3, 70e3);
  }
});

test('a server that frees it all has no holder', async (t) => {
  assert.deepEqual(await holdersAfterVisits(t, [...WAYS, 'tidy']), { found: [], unknown: null });
});

test("a run's summary has the holder and the server's warning, and its folder has no snapshot", async () => {
  const { summary, trial, out } = await study({
    ...profiled(['listener']),
    n: 10,
    stay: '100ms',
    duration: '4s',
  });
  assert.equal(summary.problems.find(({ id }) => id === 'leak').cause.id, 'leak');
  assert.deepEqual(
    trial.diagnosis.holders.map(({ kind, line }) => [kind, line]),
    [['listener', lineOf('listener')]],
  );
  assert.match(trial.log.warnings[0].text, /MaxListenersExceededWarning/);
  assert.match(read(out, 'report.md'), new RegExp(`holding-server.js:${lineOf('listener')}\\b`));
  assert.doesNotMatch(everyOutput(out), /node_fields/);
});

test('past either bound it cannot tell, and leaves no file', async () => {
  const link = { ask: async (_, { path, most }) => ({ result: { isWritten: writeSnapshot(path, most) } }) };
  for (const most of [
    { heapBytes: 1e6, fileBytes: 1e9 },
    { heapBytes: 1e9, fileBytes: 1e6 },
  ]) {
    const folder = tempPath();
    mkdirSync(folder);
    const holders = watchHolders(folder, most);
    await holders.begin([link]);
    assert.deepEqual(await holders.end([link]), { found: [], unknown: 'too-large' });
    assert.deepEqual(readdirSync(folder), []);
  }
});
