import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { describe, test } from 'node:test';
import { cli, everyOutput, listen, ownServer, study, tempFile } from '../support/harness.js';
const quick = { n: 4, settle: '0' };
const outcomes = ({ trials }) => trials.map(({ clients, errors }) => errors[0]?.code ?? clients.joined);

describe('reaching a server', { concurrency: 2 }, () => {
  for (const [generation, behaviour] of [
    [1, { classic: true, socketIo: 'socket.io-v1' }],
    [2, { classic: true }],
    [3, { socketIo: 'socket.io-v3' }],
  ]) {
    test(`Socket.IO ${generation} is found and recorded`, async (t) => {
      const server = await ownServer(t, behaviour);
      const { trial } = await study({ url: `127.0.0.1:${server.port}`, n: 12, c: 1, app: 'fresh' });
      assert.deepEqual(
        [trial.target.socketIo, trial.clients.joined, trial.rosters.wrong],
        [generation, 12, 0],
      );
      assert.equal((await server.books()).peakOnline, 12);
    });
  }

  test('a server with one transport works, or names it', async (t) => {
    const polling = await ownServer(t, { io: { transports: ['polling'] } });
    const fallen = await study({ url: polling.url, ...quick });
    assert.deepEqual([fallen.trial.target.transport, fallen.trial.clients.joined], ['polling', 4]);
    assert.match(fallen.summary.warnings.join(), /WebSocket does not get through/);
    assert.deepEqual(outcomes((await study({ url: polling.url, transport: 'websocket' })).summary), [
      'TRANSPORT_REFUSED',
    ]);

    const websocket = await ownServer(t, { classic: true, io: { transports: ['websocket'] } });
    const { summary } = await study({ url: websocket.url, transport: 'websocket,polling', ...quick });
    assert.deepEqual(outcomes(summary), [4, 'TRANSPORT_REFUSED']);
    assert.equal(summary.trials[0].target.socketIo, 2);
  });

  test('a path is found in the URL, over IPv6', async (t) => {
    const { url } = await ownServer(t, { host: '::1', io: { path: '/signal' } });
    assert.deepEqual(
      outcomes((await study({ url: `${url.replace('http', 'ws')}/signal/`, ...quick })).summary),
      [4],
    );
    assert.match((await study({ url })).trial.errors[0].hint, /--path/);
  });

  test("a page's address works, with a note that its path is not used", async (t) => {
    const { url } = await ownServer(t);
    const { summary } = await study({ url: `${url}/meeting/index.html`, ...quick });
    assert.deepEqual(outcomes(summary), [4]);
    assert.match(summary.warnings.join(), /\/meeting in the URL is neither/);
  });

  test('headers, query and auth reach the handshake, and never the output', async (t) => {
    const { url } = await ownServer(t, { wantsHandshake: 'opensesame' });
    const keys = (key) => [
      `--url=${url}/?key=${key}`,
      `--header=X-Key: ${key}`,
      `--auth=key=${key}`,
      '-n',
      '3',
    ];
    const right = await cli(keys('opensesame'));
    const wrong = await cli(keys('wrongword'));
    assert.deepEqual([right.code, wrong.code, wrong.trial.errors[0].code], [0, 1, 'HANDSHAKE_REFUSED']);
    assert.match(wrong.stderr, /not welcome: \*\*\*/);
    for (const { out, stdout, stderr } of [right, wrong])
      assert.doesNotMatch(everyOutput(out) + stdout + stderr, /opensesame|wrongword/);
  });

  test('a room is joined in the login or after it, and the two are timed apart', async (t) => {
    const { url } = await ownServer(t, { rtc: { roomDefaultEnable: false } });
    const [login, after] = [
      await study({ url, n: 6, room: 'lobby' }),
      await study({ url, n: 6, room: 'lobby', join: 'after' }),
    ];
    assert.deepEqual([login.trial.roomUpdates.messages, after.trial.roomUpdates.messages], [30, 15]);
    assert.deepEqual(
      [login.trial.latencyMs.roomJoin, after.trial.latencyMs.roomJoin.count, after.trial.rosters.wrong],
      [undefined, 6, 0],
    );
    assert.match((await study({ url, n: 3 })).summary.findings.join(), /no room.*--room/);
  });
});

describe('deployments that need more of the probe', { concurrency: 2 }, () => {
  test('a header that lets each user in once is never spent on the probe, or on an earlier trial', async (t) => {
    const { url } = await ownServer(t, { oneTimeHeader: true });
    const users = tempFile(
      'users.csv',
      `header.x-pass\n${Array.from({ length: 6 }, (_, index) => `pass-${index}`).join('\n')}`,
    );
    assert.deepEqual(outcomes((await study({ url, users, n: 3, repeat: 2, settle: '0' })).summary), [3, 3]);
  });

  test('metrics that stop during a trial give no figure, rather than a low one', async (t) => {
    const { url, books } = await ownServer(t);
    let scrapes = 0;
    const metrics = createServer(async (_, response) => {
      const { online } = await books();
      response.writeHead(online === 2 ? 500 : 200).end(`process_cpu_seconds_total ${++scrapes}\n`);
    });
    const { summary, trial } = await study({
      url,
      metricsUrl: await listen(t, metrics),
      n: 2,
      duration: '1s',
    });
    assert.equal(trial.server.cpuSeconds, null);
    assert.match(summary.warnings.join(), /stopped answering/);
  });
});
