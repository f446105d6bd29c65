import assert from 'node:assert/strict';
import { createServer, request as forward } from 'node:http';
import { connect } from 'node:net';
import { describe, test } from 'node:test';
import {
  OWN_SERVER,
  RUN,
  background,
  between,
  certificate,
  cli,
  everyOutput,
  freePort,
  isRunning,
  listen,
  ownServer,
  read,
  readCsv,
  study,
  tempFile,
} from './support/harness.js';

const command = (behaviour) => `node ${OWN_SERVER} '${JSON.stringify(behaviour)}'`;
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
      const { trial } = await study({ url: `127.0.0.1:${server.port}`, n: 12, app: 'fresh' });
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

  test('compression and quick heartbeats are honoured', async (t) => {
    for (const perMessageDeflate of [true, false]) {
      const server = await ownServer(t, { io: { perMessageDeflate, pingInterval: 200, pingTimeout: 800 } });
      const { trial } = await study({ url: server.url, n: 10, duration: '1500ms' });
      assert.deepEqual([trial.roomUpdates.messages, trial.clients.dropped], [90, 0]);
      assert.equal((await server.books()).compressed, perMessageDeflate ? 11 : 0);
    }
  });

  test('a self-signed certificate is refused by name, and --ca and --insecure work on every transport', async (t) => {
    const tls = await certificate();
    const { url } = await ownServer(t, { tls });
    assert.match((await study({ url })).trial.errors[0].hint, /--ca.*--insecure/);
    for (const trust of [{ ca: tls.cert }, { insecure: true }]) {
      assert.deepEqual(
        outcomes((await study({ url, transport: 'websocket,polling,upgrade', ...quick, ...trust })).summary),
        [4, 4, 4],
      );
    }
    const classic = await ownServer(t, { tls, classic: true });
    assert.deepEqual(
      outcomes(
        (await study({ url: classic.url, ca: tls.cert, transport: 'upgrade', latency: '1ms', ...quick }))
          .summary,
      ),
      [4],
    );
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

  test("each client keeps its own load balancer's cookie", async (t) => {
    const backends = [await ownServer(t), await ownServer(t)];
    let turn = 0;
    const choose = ({ headers }) => Number(/node=(\d)/.exec(headers.cookie)?.[1] ?? turn++ % 2);
    const balancer = createServer((request, response) => {
      const node = choose(request);
      const { url, method, headers } = request;
      const onAnswer = (answer) =>
        answer.pipe(
          response.writeHead(answer.statusCode, { ...answer.headers, 'set-cookie': `node=${node}; Path=/` }),
        );
      request.pipe(forward(backends[node].url + url, { method, headers }, onAnswer).on('error', () => {}));
    }).on('upgrade', (request, socket) => {
      const upstream = connect(backends[choose(request)].port, '127.0.0.1').on('error', () => {});
      upstream.write(
        `GET ${request.url} HTTP/1.1\r\n${Object.entries(request.headers)
          .map((pair) => `${pair.join(': ')}\r\n`)
          .join('')}\r\n`,
      );
      socket.pipe(upstream).pipe(socket);
    });
    const { trial } = await study({ url: await listen(t, balancer), n: 10, transport: 'upgrade' });
    assert.deepEqual([trial.clients.joined, trial.errors], [10, []]);
    for (const backend of backends) {
      const { peakOnline, transports } = await backend.books();
      assert.deepEqual([peakOnline, transports.websocket], [5, true]);
    }
  });

  test('each identity is used once, a short file is refused, and no token is stored', async () => {
    const rows = Array.from({ length: 20 }, (_, index) => `user${index};tok-${index}-secret`);
    const file = (count) =>
      `--users=${tempFile('users.csv', `\ufeffUsername;credential.token\r\n${rows.slice(0, count).join('\r\n')}\r\n`)}`;
    const server = `--server-cmd=${command({ oneTimeTokens: true, logsLogins: true })}`;
    const { code, out, stdout, stderr } = await cli([server, '-n', '20', file(20)]);
    assert.equal(code, 0);
    assert.equal(new Set(readCsv(out, 'connections.csv').map((row) => row.username)).size, 20);
    assert.equal(read(out, 'logs/server-1.log').match(/^login /gm).length, 20);
    assert.doesNotMatch(everyOutput(out) + stdout + stderr, /tok-\d/);
    const short = await cli([server, '-n', '20', file(19)]);
    assert.equal(short.code, 2);
    assert.match(short.stderr, /runs short: it has 19 identities for 20 clients/);
  });
});

describe("a server's CPU and memory", () => {
  test('--server-cmd follows a wrapper shell to the real process, and stops the whole tree', async () => {
    const pids = tempFile('pids', '');
    const serverCmd = `sleep 100 & echo $! > ${pids}; sh -c "${command({ spin: { afterMs: 1500, ms: 1500 } }).replaceAll('"', '\\"')}; true"`;
    const { trial, out } = await study({ serverCmd, n: 2, duration: '3s' });
    const samples = readCsv(out, 'resources.csv').filter((row) => row.source === 'server' && row.cpuPercent);
    const meanBetween = (from, to) =>
      samples
        .filter(({ atMs }) => atMs > from && atMs < to)
        .reduce((sum, row, _, all) => sum + row.cpuPercent / all.length, 0);
    between(meanBetween(500, 1200), 0, 15);
    between(meanBetween(1900, 2700), 70, 115);
    between(trial.server.cpuSeconds, 1.1, 1.9);
    assert.ok(trial.server.peakRssBytes > 40e6);
    assert.equal(isRunning(read(pids).trim()), false);
  });

  test('--pid, prom-client and monitor agree', async (t) => {
    const server = await ownServer(t, { hasMetrics: true });
    const monitor = await background(
      t,
      [process.execPath, RUN, 'monitor', `--pid=${server.pid}`, '--port=0', '--metrics-token=hushhush'],
      /http:\S+/,
    );
    const sources = [
      { pid: server.pid },
      { metricsUrl: `${server.url}/metrics` },
      { metricsUrl: monitor.match, metricsToken: 'hushhush' },
    ];
    for (const source of sources) {
      const before = (await server.books()).cpu;
      const { trial } = await study({ url: server.url, n: 40, ...source });
      const after = (await server.books()).cpu;
      between(
        trial.server.cpuSeconds,
        0.05,
        (after.user + after.system - before.user - before.system) / 1e6 + 0.02,
      );
      between(trial.server.peakRssBytes, 40e6, 300e6);
    }
    assert.match((await study({ url: server.url, metricsUrl: monitor.match })).trial.failure, /answered 401/);
  });

  test('serve publishes its books and its echo listeners', async (t) => {
    const { match: url } = await background(
      t,
      [process.execPath, RUN, 'serve', '--port=0', '--channel=https'],
      /http:[^\s,]+/,
    );
    const { summary } = await study({
      url,
      metricsUrl: url,
      scenario: 'echo',
      channel: 'https,relay,tcp',
      duration: '300ms',
      messageRate: 20,
      ...quick,
    });
    assert.deepEqual(outcomes(summary), [4, 4, 'NO_ECHO_LISTENER']);
    assert.ok(summary.trials[0].server.bytesRead >= 24 * 1024);
  });

  test('a command that fails, or a port that is taken, is explained', async (t) => {
    assert.match(
      (await study({ serverCmd: 'echo no licence >&2; exit 4' })).trial.failure,
      /exited with code 4 before it listened.*no licence/,
    );
    const taken = await listen(t, createServer());
    assert.deepEqual(outcomes((await study({ serverCmd: command({}), url: taken })).summary), ['PORT_TAKEN']);
    assert.deepEqual(
      outcomes(
        (await study({ serverCmd: command({}), url: `127.0.0.1:${await freePort()}`, ...quick })).summary,
      ),
      [4],
    );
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

  test('--server-cmd waits for a server that answers 503 while it starts', async () => {
    assert.deepEqual(outcomes((await study({ serverCmd: command({ warmsUpMs: 1500 }), n: 2 })).summary), [2]);
  });

  test('metrics that stop during a trial give no figure, rather than a low one', async (t) => {
    const { url } = await ownServer(t);
    let scrapes = 0;
    const metrics = createServer((_, response) =>
      response.writeHead(++scrapes > 3 ? 500 : 200).end(`process_cpu_seconds_total ${scrapes}\n`),
    );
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
