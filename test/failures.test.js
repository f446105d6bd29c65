import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { describe, test } from 'node:test';
import { WebSocketServer } from 'ws';
import {
  everyOutput,
  launch,
  listen,
  ownServer,
  read,
  readCsv,
  study,
  tempFile,
  tempPath,
} from './support/harness.js';

const kinds = ({ errors }) => errors.map(({ stage, code, count }) => `${count} ${stage} ${code}`);

describe('failures', { concurrency: 2 }, () => {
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
    assert.match(stdout, /6 × TIMEOUT at auth[^]*Latency in ms; 6 failed/);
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
      assert.doesNotMatch(read(out, file), /<script>alert|\|<b>|<img/);
    assert.doesNotMatch(read(out, 'report.md'), /\[x\]\(/);
  });
});
