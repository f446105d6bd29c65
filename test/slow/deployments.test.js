import assert from 'node:assert/strict';
import { createServer, request as forward } from 'node:http';
import { connect } from 'node:net';
import { describe, test } from 'node:test';
import {
  OWN_SERVER,
  certificate,
  cli,
  everyOutput,
  listen,
  ownServer,
  read,
  readCsv,
  study,
  tempFile,
} from '../support/harness.js';

const command = (behaviour) => `node ${OWN_SERVER} '${JSON.stringify(behaviour)}'`;
const quick = { n: 4, settle: '0' };
const outcomes = ({ trials }) => trials.map(({ clients, errors }) => errors[0]?.code ?? clients.joined);

describe('reaching a server', { concurrency: 2 }, () => {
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

describe('deployments that need more of the probe', { concurrency: 2 }, () => {
  test('--server-cmd waits for a server that answers 503 while it starts', async () => {
    assert.deepEqual(outcomes((await study({ serverCmd: command({ warmsUpMs: 1500 }), n: 2 })).summary), [2]);
  });
});
