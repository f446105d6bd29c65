import assert from 'node:assert/strict';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { WebSocketServer } from 'ws';
import { serverCommand } from '../../bench/real-servers/index.js';
import {
  PROXY_PASSWORD,
  clientCertificates,
  skipWithout,
  startNginx,
  startProxy,
} from '../support/guards.js';
import {
  OWN_SERVER,
  ROOT,
  between,
  certificate,
  cli,
  everyOutput,
  freePort,
  launch,
  listen,
  ownServer,
  read,
  study,
  tempFile,
  tempPath,
  until,
} from '../support/harness.js';
import { realServer, startCommand } from '../support/real-servers.js';
import { startRedis, startWorker } from '../support/redis.js';

const quick = { n: 3, settle: '0' };
const outcomes = ({ summary }) =>
  summary.trials.map(({ clients, errors }) => errors[0]?.code ?? clients.joined);
const errorOf = async (options) => (await study({ ...quick, ...options })).trial.errors[0];
const blame = async (options) => errorOf(options).then(({ code, side }) => `${code} ${side}`);
const MSGPACK = 'socket.io-msgpack-parser';
const FORM_LOGIN = join(ROOT, 'docs/examples/form-login.js');
const PASSWORD = (process.env.LOGIN_PASSWORD = 'hunter2-hunter2');

describe('getting in', { concurrency: 2 }, () => {
  const skip = skipWithout('openssl', 'nginx', 'tinyproxy', 'redis-server');
  const certificates = skip ? {} : clientCertificates();
  const { authority, good, stranger, both } = certificates;
  const guardedTls = async (more) => ({ ...(await certificate()), clients: authority, ...more });

  for (const front of ['TLSv1.2', 'TLSv1.3', 'nginx']) {
    test(`a missing or refused certificate is named under ${front}`, { skip }, async (t) => {
      const tls = await guardedTls({ maxVersion: front });
      const server = await ownServer(t, front === 'nginx' ? {} : { tls });
      const given = {
        url: front === 'nginx' ? await startNginx(t, server.url, tls) : server.url,
        ca: tls.cert,
      };
      const missing = await errorOf(given);
      assert.deepEqual([missing.code, missing.side], ['CLIENT_CERT_NEEDED', 'setup']);
      assert.match(missing.hint, /--cert/);
      assert.equal(await blame({ ...given, ...stranger }), 'CLIENT_CERT_REFUSED setup');
      // The upgrade uses both transports, and the probe uses the plain client.
      assert.deepEqual(outcomes(await study({ ...given, ...quick, ...good, transport: 'upgrade' })), [3]);
    });
  }

  test('a certificate, a proxy and the link work together on both generations', { skip }, async (t) => {
    for (const classic of [false, true]) {
      const tls = await guardedTls();
      const server = await ownServer(t, { tls, classic, hasMetrics: true });
      const proxy = await startProxy(t, server.port);
      const given = { url: server.url, ca: tls.cert, cert: both, proxy: proxy.url, ...quick };
      const result = await study({ ...given, transport: 'websocket,polling', latency: '20ms' });
      assert.deepEqual(outcomes(result), [3, 3]);
      // One round trip each for TCP, the tunnel, TLS and the upgrade.
      assert.ok(result.trial.latencyMs.connect.min > 4 * 40);
      assert.ok(proxy.tunnels() >= 3 + 2 * 3);
      const plain = await study({
        ...given,
        client: 'plain',
        transport: 'upgrade',
        metricsUrl: `${server.url}/metrics`,
      });
      assert.deepEqual([...outcomes(plain), plain.trial.upgrades.failed], [3, 0]);
      assert.ok(plain.trial.server.peakRssBytes > 0);
    }
  });

  test('what goes wrong at the proxy is not blamed on the server', { skip }, async (t) => {
    const { url, port } = await ownServer(t);
    const closed = await freePort();
    const proxy = await startProxy(t, port, closed);
    const through = await study({
      url,
      proxy: proxy.url,
      scenario: 'broadcast',
      payload: '300kB',
      messageRate: 4,
      duration: '500ms',
      ...quick,
    });
    assert.deepEqual([...outcomes(through), through.trial.messages.delivered], [3, 12]);
    assert.equal(await blame({ url, proxy: proxy.bare }), 'PROXY_AUTH setup');
    assert.equal(await blame({ url, proxy: `ann:wrong@${proxy.bare}` }), 'PROXY_AUTH setup');
    assert.equal(await blame({ url, proxy: `127.0.0.1:${closed}` }), 'PROXY_DOWN network');
    assert.equal(await blame({ url: `127.0.0.1:${closed}`, proxy: proxy.url }), 'PROXY_NO_SERVER network');
    assert.equal(
      await blame({ url: `127.0.0.1:${await freePort()}`, proxy: proxy.url }),
      'PROXY_REFUSED setup',
    );
    assert.equal(
      await blame({ url, proxy: await listen(t, createServer()), timeout: '300ms' }),
      'PROXY_SILENT network',
    );

    const { trial, stdout, stderr } = await cli([`--url=127.0.0.1:${closed}`], {
      env: { HTTP_PROXY: proxy.url },
    });
    assert.match(trial.errors[0].message, /HTTP_PROXY is set and was not used.*--proxy/);
    assert.ok(!(stdout + stderr).includes(PROXY_PASSWORD));
  });

  test('a parser is named when it differs, and counts as the default one does', async (t) => {
    for (const classic of [false, true]) {
      const server = await ownServer(t, { classic, parser: classic ? `${MSGPACK}-v2` : MSGPACK });
      const { code, message } = await errorOf({ url: server.url });
      assert.deepEqual([code, /give --parser=msgpack/.test(message)], ['PARSER_MISMATCH', true]);
      const { summary } = await study({
        url: server.url,
        parser: 'msgpack',
        transport: 'websocket,polling',
        c: 1,
        ...quick,
      });
      for (const { roomUpdates, rosters, errors } of summary.trials)
        assert.deepEqual([roomUpdates.messages, rosters.wrong, errors], [classic ? 3 : 6, 0, []]);
      const usual = await ownServer(t, { classic });
      assert.match(
        (await errorOf({ url: usual.url, parser: 'msgpack', transport: classic ? 'websocket' : 'polling' }))
          .message,
        /drop --parser/,
      );
    }
  });

  test('a client may read more binary packets than it may hold', async (t) => {
    const { url } = await ownServer(t, { parser: MSGPACK });
    const parser = join(ROOT, 'node_modules', MSGPACK, 'index.js');
    const scenario = tempFile(
      'much.mjs',
      `export default async ({ client, index, count }) => {
        client.onMessage('big', (text) => count('bytes', text.length));
        for (let sent = 0; index === 0 && sent < 45; sent++) await client.broadcast('big', 'x'.repeat(900_000));
      };`,
    );
    const { trial } = await study({ url, parser, scenario, ...quick, n: 2 });
    assert.deepEqual([trial.errors, trial.counters.bytes.count], [[], 45 * 900_000]);
  });

  test('the form login of the docs gets in, and is timed apart', async (t) => {
    const server = await ownServer(t, { formLogin: { password: PASSWORD, delayMs: 600 } });
    assert.match((await errorOf({ url: server.url })).hint, /beforeConnect/);
    const { summary } = await study({
      url: server.url,
      scenario: FORM_LOGIN,
      transport: 'websocket,polling',
      threshold: 'beforeConnect.p50<500ms',
      ...quick,
    });
    for (const { clients, latencyMs } of summary.trials) {
      assert.deepEqual([clients.joined, latencyMs.beforeConnect.count], [3, 3]);
      between(latencyMs.beforeConnect.min, 590, 5000);
      between(latencyMs.roundtrip.min, 0.1, 590);
    }
    assert.deepEqual(
      summary.thresholds.map(({ passed }) => passed),
      [false, false],
    );
    assert.equal((await server.books()).formLogins, 2 * (3 + 1));
  });

  test('a bundled scenario runs behind the login, and so do stages', async (t) => {
    const { url, books } = await ownServer(t, { formLogin: { password: PASSWORD } });
    const scenario = join(ROOT, 'docs/examples/form-login-broadcast.js');
    const { trial } = await study({ url, scenario, messageRate: 4, duration: '500ms', ...quick });
    assert.deepEqual([trial.errors, trial.messages.delivered], [[], 12]);
    const staged = await study({ url, scenario, stage: ['300ms:3', '500ms:3'], settle: '0' });
    assert.deepEqual([staged.trial.errors, staged.trial.latencyMs.beforeConnect.count], [[], 3]);
    assert.equal((await books()).formLogins, 2 * (3 + 1));
  });

  test('a hook that is refused, hangs or is wrong is named', async (t) => {
    const { url } = await ownServer(t, { formLogin: { password: 'another' } });
    const refused = await errorOf({ url, scenario: FORM_LOGIN });
    assert.deepEqual([refused.stage, refused.code, refused.side], ['beforeConnect', 'HTTP_401', 'setup']);
    const open = await ownServer(t);
    const scenario = tempFile(
      'faulty.mjs',
      `export const beforeConnect = ({ index }) => [new Promise(() => {}), { cookie: 'a=b' }, { headers: { a: 'b\\r\\nc: d' } }][index];`,
    );
    const { trial } = await study({ url: open.url, scenario, timeout: '1s', ...quick, n: 4 });
    assert.deepEqual(
      trial.errors.map(({ stage, code, count }) => `${stage} ${code} ${count}`),
      ['scenario EXCEPTION 2', 'beforeConnect TIMEOUT 1'],
    );
    assert.equal(trial.clients.joined, 1);
  });

  test('a login service on another port gets none of the headers that are for the server', async (t) => {
    const { url } = await ownServer(t, { wantsHandshake: 'from-the-service' });
    const seen = [];
    const service = await listen(
      t,
      createHttpServer(({ headers }, response) =>
        response.end(seen.push(headers['x-own']) && 'from-the-service'),
      ),
    );
    const scenario = tempFile(
      'service.mjs',
      `export async function beforeConnect({ request }) {
        const { text: key } = await request('${service}/token', { json: {} });
        return { headers: { 'X-Key': key }, query: { key }, auth: { key } };
      }`,
    );
    assert.deepEqual(outcomes(await study({ url, scenario, header: 'X-Own: private', ...quick })), [3]);
    assert.deepEqual(seen, Array(4).fill(undefined));
  });

  test('on a Redis worker, behind everything at once, no secret reaches an output', { skip }, async (t) => {
    const tls = await guardedTls();
    const port = await freePort();
    const [proxy, redis] = [await startProxy(t, port), await startRedis(t)];
    const scenario = tempFile(
      'ticket.mjs',
      `export async function beforeConnect({ request }) {
        await request('/login');
        const { headers } = await request('/login', { form: { password: '${PASSWORD}', csrf: 'c5rf' } });
        const ticket = headers['x-ticket'];
        return { headers: { 'X-Ticket': ticket }, query: { ticket }, auth: { ticket } };
      }`,
    );
    const parser = tempFile(
      'parser.cjs',
      `module.exports = require('${join(ROOT, 'node_modules', MSGPACK)}');`,
    );
    const worker = await startWorker(t, redis.url, [
      `--offer-scenario=${scenario}`,
      `--offer-parser=${parser}`,
    ]);
    const behaviour = tempFile(
      'behaviour.json',
      JSON.stringify({
        tls,
        parser: MSGPACK,
        formLogin: { password: PASSWORD, wantsTicket: true, refusesAt: 3 },
      }),
    );
    const flags = {
      url: `https://127.0.0.1:${port}`,
      'server-cmd': `node ${OWN_SERVER} "$(cat ${behaviour})"`,
      ca: tls.cert,
      cert: good.cert,
      key: certificates.locked,
      proxy: proxy.url,
      redis: redis.url,
      workers: 1,
      scenario,
      parser,
    };
    const out = tempPath();
    const run = launch(
      ['-n', '3', '-c', '1', '--duration=2s', '--live', `--out=${out}`].concat(
        Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
      ),
      { env: { SIGNALBENCH_KEY_PASSPHRASE: 'open-sesame' } },
    );
    t.after(() => run.child.kill());
    await until(() => /Live page: /.test(run.seen.stderr));
    const [, page] = /Live page: (\S+)/.exec(run.seen.stderr);
    const show = async (path) => (await fetch(new URL(path, page))).text();
    const frames = show('/events');
    let metrics;
    await until(async () => /errors_total{stage="connect"} 1/.test((metrics = await show('/metrics'))));
    const live = [metrics, await show('/'), await frames, await show('/report')].join('\n');
    assert.match(await frames, /not welcome: csrf=c5rf; session=\*\*\*/);
    const { stdout, stderr } = await run.done;
    const [trial] = JSON.parse(read(out, 'summary.json')).trials;
    assert.deepEqual([trial.clients.joined, trial.clients.failed], [2, 1]);
    assert.match(trial.errors[0].message, /not welcome: csrf=c5rf; session=\*\*\* \*\*\*,/);
    assert.equal(read(out, 'logs/server-1.log').match(/login \*\*\* \*\*\* \*\*\*\n/g).length, 4);
    const everything = stdout + stderr + everyOutput(out) + worker.output() + live;
    for (const secret of [
      'SESSION',
      'TICKET',
      PASSWORD,
      PROXY_PASSWORD,
      btoa(`ann:${PROXY_PASSWORD}`),
      'open-sesame',
      read(good.key).split('\n')[1],
    ])
      assert.ok(!everything.includes(secret), secret);
  });

  for (const name of ['peerjs', 'y-webrtc', 'naf', 'websocket', 'socket-io']) {
    test(`${name} gets through a proxy, a certificate check and a form login`, { skip }, async (t) => {
      const isOwn = name === 'websocket' || name === 'socket-io';
      const protocol = isOwn ? join(ROOT, `docs/examples/${name}-protocol.js`) : name;
      const [tls, login, redis, server] = await Promise.all([
        guardedTls(),
        ownServer(t, { formLogin: { password: PASSWORD } }),
        startRedis(t),
        isOwn
          ? startCommand(t, `node ${join(ROOT, `docs/examples/${name}-server.js`)}`)
          : realServer(t, name),
      ]);
      const url = await startNginx(t, server.url, tls, login.url);
      const proxy = await startProxy(t, new URL(url).port);
      const scenario = tempFile(
        'back.mjs',
        `export { beforeConnect } from '${FORM_LOGIN}';
        export default async (user) => {
          user.client.cut();
          await user.rejoin();
        };`,
      );
      const stranger = { url, protocol, ca: tls.cert, proxy: proxy.url, ...quick };
      assert.equal(await blame(stranger), 'CLIENT_CERT_NEEDED setup');
      const given = { ...stranger, ...good };
      assert.equal(await blame({ ...given, proxy: proxy.bare }), 'PROXY_AUTH setup');
      assert.match((await errorOf(given)).hint, /beforeConnect/);

      await startWorker(t, redis.url, [
        `--offer-scenario=${scenario}`,
        ...(isOwn ? [`--offer-protocol=${protocol}`] : []),
      ]);
      for (const hosts of [{}, { redis: redis.url, workers: 1 }]) {
        const before = proxy.tunnels();
        const result = await study({ ...given, ...hosts, scenario, client: 'fast,plain' });
        assert.deepEqual(outcomes(result), [3, 3]);
        // Each client has one tunnel for the form, and one for each of its two sockets.
        assert.ok(proxy.tunnels() - before >= 2 * 3 * 3);
      }
      assert.equal((await login.books()).formLogins, 4 * (3 + 1));

      // With identities, the probe spends none and so meets the redirect.
      const users = tempFile('users.csv', 'username\nann\nbob\ncy\n');
      assert.deepEqual(outcomes(await study({ ...given, scenario, users })), [3]);
    });
  }

  test('on a plain WebSocket, a ticket is used once, and what cannot be sent is refused', async (t) => {
    const [seen, spent] = [[], new Set()];
    const server = createHttpServer();
    new WebSocketServer({
      server,
      verifyClient({ req: { url, headers } }, answer) {
        const { pathname, searchParams } = new URL(url, 'http://host');
        if (spent.has(headers['x-ticket'])) return answer(false, 401);
        spent.add(headers['x-ticket']);
        seen.push(searchParams.get('id'));
        answer(pathname === '/ws', 404);
      },
    }).on('connection', (socket) => socket.send('{"type":"OPEN"}'));
    const given = { url: `${await listen(t, server)}/ws`, protocol: 'peerjs', ...quick };
    const hook = (grant) => tempFile('grant.mjs', `export const beforeConnect = ({ index }) => (${grant});`);
    const scenario = hook("{ headers: { 'X-Ticket': crypto.randomUUID() }, query: { id: `peer${index}` } }");
    assert.deepEqual(outcomes(await study({ ...given, scenario, c: 1 })), [3]);
    assert.deepEqual(seen, ['peer-1', 'peer-1', 'peer0', 'peer1', 'peer2']);

    for (const part of ['auth', 'credential']) {
      const { message } = await errorOf({ ...given, scenario: hook(`{ ${part}: { token: 'abcdef' } }`) });
      assert.match(message, new RegExp(`returned ${part}, but PeerJS`));
    }
    await assert.rejects(study({ ...given, parser: 'msgpack' }), /--parser is for Socket.IO/);
    assert.equal(seen.length, 5);
  });

  test('naf and the relay tweak deliver under msgpack', async (t) => {
    const preload = tempFile(
      'msgpack.cjs',
      `const { Server } = require('${join(ROOT, 'node_modules/socket.io')}');
      const { attach } = Server.prototype;
      const parser = require('${join(ROOT, 'node_modules', MSGPACK)}');
      Server.prototype.attach = function (...args) {
        Object.assign(this, { _parser: parser, encoder: new parser.Encoder() }).adapter(this.adapter());
        return attach.apply(this, args);
      };`,
    );
    const { url } = await startCommand(t, serverCommand('naf'), { NODE_OPTIONS: `-r ${preload}` });
    assert.match((await errorOf({ url, protocol: 'naf' })).message, /give --parser=msgpack/);
    const load = { parser: 'msgpack', scenario: 'broadcast', messageRate: 4, duration: '500ms', ...quick };
    const behaviour = tempFile('behaviour.json', JSON.stringify({ parser: MSGPACK }));
    for (const target of [
      { url, protocol: 'naf' },
      { serverCmd: `node ${OWN_SERVER} "$(cat ${behaviour})"`, tweak: 'relay' },
    ]) {
      const { summary } = await study({ ...target, ...load, repeat: 1 });
      for (const { errors, messages, rosters } of summary.trials)
        assert.deepEqual([errors, messages.delivered, rosters.wrong], [[], 12, 0]);
    }
  });

  test('reconnect cuts the transport, offers the session, and counts what was recovered', async (t) => {
    const io = { connectionStateRecovery: {} };
    const server = await ownServer(t, { io, greets: true });
    const given = { scenario: 'reconnect', ...quick };
    const { summary } = await study({
      url: server.url,
      transport: 'websocket,polling',
      client: 'fast,plain',
      ...given,
    });
    for (const { counters, errors, rosters } of summary.trials)
      assert.deepEqual(
        [counters.sessionsOffered.count, counters.sessionsRecovered.count, errors, rosters.wrong],
        [3, 3, [], 0],
      );
    assert.equal((await server.books()).recovered, 12);

    // EasyRTC's own pushes all ask for an ack, so they give a client no offset to recover from.
    const mute = await study({ url: (await ownServer(t, { io })).url, ...given });
    assert.match(mute.summary.findings.join(), /recovered 0 of the 3 sessions/);
  });

  test('a cut leaves no ghost in a roster, on any transport or generation', async () => {
    const { summary } = await study({
      scenario: 'reconnect',
      server: 'open-easyrtc,easyrtc',
      transport: 'polling,upgrade',
      ...quick,
    });
    assert.deepEqual(
      summary.trials.map(({ errors, rosters }) => [errors, rosters.wrong]),
      Array(4).fill([[], 0]),
    );
  });

  test('a client that was cut keeps its cookie, and a new visit logs in again', async (t) => {
    const server = await ownServer(t, { formLogin: { password: PASSWORD } });
    const scenario = tempFile(
      'back.mjs',
      `export { beforeConnect } from '${FORM_LOGIN}';
      export default async (user) => {
        if (user.index > 0) user.client.cut();
        await user.rejoin();
        user.count('unknown', Number(user.client.recovered === null));
      };`,
    );
    const { trial } = await study({ url: server.url, scenario, ...quick });
    assert.deepEqual(
      [trial.errors, trial.counters.unknown.count, (await server.books()).formLogins],
      [[], 3, 1 + 3 + 1],
    );
  });
});
