import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { createServer } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { describe, test } from 'node:test';
import { WebSocketServer } from 'ws';
import {
  OWN_SERVER,
  cli,
  everyOutput,
  freePort,
  launch,
  listen,
  needs,
  ownServer,
  read,
  readCsv,
  study,
  tempFile,
  tempPath,
} from './support/harness.js';

const kinds = ({ errors }) => errors.map(({ stage, code, count }) => `${count} ${stage} ${code}`);

describe('failures', { concurrency: 2 }, () => {
  test('a closed port stops the study before any load', async () => {
    const { code, stderr, summary } = await cli([`--url=127.0.0.1:${await freePort()}`, '-c', '1,2,3']);
    assert.deepEqual(
      [code, summary.status, summary.trials.length, summary.trials[0].latencyMs.roundtrip],
      [1, 'failed', 1, null],
    );
    assert.match(stderr, /ECONNREFUSED.*Check that the server is running/);
  });

  for (const [status, hint] of [
    [404, /--path/],
    [403, /--header/],
    [301, /redirects/],
    [502, /proxy/],
    [200, /--path/],
  ]) {
    test(`an answer of ${status} is named`, async (t) => {
      const url = await listen(
        t,
        createServer((_, response) => response.writeHead(status).end('<html>')),
      );
      const { trial } = await study({ url });
      assert.deepEqual(kinds(trial), [`1 connect ${status === 200 ? 'NOT_SOCKET_IO' : `HTTP_${status}`}`]);
      assert.match(trial.errors[0].hint, hint);
    });
  }

  test('a port that accepts and says nothing times out', async (t) => {
    const { trial } = await study({ url: await listen(t, createTcpServer()), timeout: '500ms' });
    assert.deepEqual(kinds(trial), ['1 connect TIMEOUT']);
  });

  test("open-easyrtc's room limit refuses 20 of 120, and errorRate can allow that", async (t) => {
    const { url } = await ownServer(t, { tweak: 'coalesce' });
    const { code, trial } = await cli([`--url=${url}`, '-n', '120']);
    assert.deepEqual(
      [code, trial.clients.joined, kinds(trial), trial.rosters.wrong],
      [1, 100, ['20 auth LOGIN_GEN_FAIL'], 0],
    );
    assert.match(trial.errors[0].hint, /roomMaxConnection/);
    assert.equal((await cli([`--url=${url}`, '-n', '120', '--threshold=errorRate<20%'])).code, 0);
  });

  test('a login that is never answered is a timeout at auth, shown beside the percentiles', async (t) => {
    const { url } = await ownServer(t, { neverAnswers: true });
    const { code, stdout } = await launch([
      `--url=${url}`,
      '-n',
      '6',
      '--timeout=500ms',
      `--out=${tempPath()}`,
    ]).done;
    assert.equal(code, 1);
    assert.match(stdout, /Latency in ms; 6 failed[^]*6 × TIMEOUT at auth/);
  });

  test('a server that exits at the 30th client is reported with its last words', async (t) => {
    const { code, stderr, trial, out } = await cli([
      `--server-cmd=node ${OWN_SERVER} '{"exitAt":30}'`,
      '-n',
      '100',
      '-c',
      '1',
    ]);
    assert.deepEqual([code, trial.status, trial.clients.joined], [1, 'failed', 29]);
    assert.match(stderr, /exited with code 3, .* into the trial, with 29 clients joined.*out of luck/);
    assert.match(read(out, 'report.html'), /out of luck/);

    const { url } = await ownServer(t, { exitAt: 30 });
    assert.match(
      (await study({ url, n: 5000, c: 1 })).trial.failure,
      /stopped accepting connections.*29 clients joined/,
    );
  });

  test('a dropped client is counted by its reason, and does not come back', async (t) => {
    const server = await ownServer(t, { kickAt: 8 });
    const { trial, out } = await study({ url: server.url, n: 8, c: 1, duration: '1500ms' });
    assert.deepEqual(
      [kinds(trial), trial.clients.dropped, trial.rosters.wrong],
      [['1 stay SERVER_DISCONNECT'], 1, 0],
    );
    assert.equal(readCsv(out, 'connections.csv')[7].outcome, 'dropped');
    assert.equal((await server.books()).logins, 9);
  });

  test("the tester's limit on open files is never put down to the server", async (t) => {
    const { url } = await ownServer(t);
    const limited = { prefix: ['sh', '-c', 'ulimit -n 128; exec "$@"', 'sh'] };
    const load = ['-n', '300', '--room-size=5'];
    const bundled = await cli(load, limited);
    assert.equal(bundled.code, 2);
    assert.match(bundled.stderr, /tester's limit of 128 open files.*ulimit -n 1024/);

    const single = await cli([...load, `--url=${url}`, '--workers=1'], limited);
    assert.deepEqual(
      [single.code, single.trial.errors[0].side, single.trial.generator.limited],
      [1, 'tester', true],
    );
    assert.match(single.trial.errors[0].hint, /ulimit -n/);

    const spread = await cli([...load, `--url=${url}`], limited);
    assert.deepEqual(
      [spread.code, spread.trial.clients.joined, spread.trial.generator.processes],
      [0, 300, 4],
    );
  });

  test('source addresses are used in turn, and a foreign one is the tester’s fault', async (t) => {
    const server = await ownServer(t);
    await study({ url: server.url, n: 4, localAddress: ['127.0.0.2', '127.0.0.3'] });
    assert.deepEqual(Object.keys((await server.books()).addresses).sort(), [
      '127.0.0.1',
      '127.0.0.2',
      '127.0.0.3',
    ]);
    assert.equal(
      (await study({ url: server.url, n: 2, localAddress: '192.0.2.1' })).trial.errors[0].side,
      'tester',
    );
  });

  const canUnshare = spawnSync('unshare', ['--map-root-user', '--net', 'ip', 'link']).status === 0;
  test(
    "running out of local ports is the tester's limit",
    { skip: needs(canUnshare, 'unshare and iproute2') },
    async () => {
      const narrow =
        'ip link set lo up && echo 40000 40039 > /proc/sys/net/ipv4/ip_local_port_range && exec "$@"';
      const { code, trial } = await cli(['-n', '60', '--room-size=5'], {
        prefix: ['unshare', '--map-root-user', '--net', 'sh', '-c', narrow, 'sh'],
      });
      assert.deepEqual(
        [code, trial.errors[0].code, trial.errors[0].side, trial.generator.limited],
        [1, 'EADDRNOTAVAIL', 'tester', true],
      );
    },
  );

  test("a message over the server's limit is not taken for the server's death", async () => {
    const { trial } = await study({ scenario: 'broadcast', n: 2, payload: '1MB', duration: '1s' });
    assert.deepEqual([trial.status, kinds(trial)], ['complete', ['2 stay PAYLOAD_TOO_LARGE']]);
  });

  const abuses = {
    MALFORMED: (socket) => socket.send('42["easyrtcCmd",{broken'),
    OVERSIZED: (_, raw) => raw.write(Buffer.from([0x81, 127, 0, 0, 0, 1, 0, 0, 0, 0])),
    TIMEOUT(socket) {
      const flood = setInterval(
        () =>
          socket.bufferedAmount < 1e5 &&
          Array(200)
            .fill('421["easyrtcMsg",{}]')
            .forEach((push) => socket.send(push)),
        5,
      );
      socket.on('close', () => clearInterval(flood));
    },
  };
  for (const [expected, abuse] of Object.entries(abuses)) {
    test(`a server that answers a login with bad data ends in ${expected}`, async (t) => {
      const server = createServer((_, response) => response.writeHead(400).end());
      let logins = 0;
      new WebSocketServer({ server }).on('connection', (socket, { socket: raw }) => {
        socket
          .on('error', () => {})
          .send('0{"sid":"a","upgrades":[],"pingInterval":25000,"pingTimeout":20000}');
        socket.on('message', (data) => {
          if (String(data) === '40') socket.send('40{"sid":"b"}');
          if (!String(data).includes('easyrtcAuth')) return;
          if (logins++ === 0) socket.send('430[{"msgType":"token","msgData":{"easyrtcid":"probe"}}]');
          else abuse(socket, raw);
        });
      });
      const { trial } = await study({ url: await listen(t, server), n: 3, timeout: '1s' });
      assert.deepEqual(kinds(trial), [`3 auth ${expected}`]);
    });
  }

  test('text from users and servers stays text in every output', async (t) => {
    const errorText = '\u001b[2J<script>alert(1)</script> [x](http://y) | =2+2';
    const { url } = await ownServer(t, { refusal: { errorCode: '=cmd|<b>', errorText } });
    const out = tempPath();
    const users = tempFile('users.csv', 'username\n=1+1\n<img src=x>\n');
    const { stdout, stderr } = await launch([`--url=${url}`, '-n', '2', `--users=${users}`, `--out=${out}`])
      .done;
    assert.match(stdout, /alert\(1\)/);
    assert.ok(!(stdout + stderr + everyOutput(out)).includes('\u001b'));
    assert.deepEqual(
      readCsv(out, 'connections.csv').map(({ username, code }) => [username, code]),
      [
        ["'=1+1", "'=cmd|<b>"],
        ['<img src=x>', "'=cmd|<b>"],
      ],
    );
    for (const file of ['report.html', 'report.md', 'junit.xml'])
      assert.doesNotMatch(read(out, file), /<script>alert|<b>|<img/);
    assert.doesNotMatch(read(out, 'report.md'), /\[x\]\(/);
  });
});
