import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { WebSocketServer } from 'ws';
import { PROTOCOLS } from '../../bench/real-servers/index.js';
import { between, everyOutput, study, tempFile } from '../support/harness.js';
import { realServer } from '../support/real-servers.js';

const SCENARIOS = {
  peerjs: ['call', 'churn', 'reconnect'],
  'y-webrtc': ['call', 'broadcast', 'avatars', 'churn', 'reconnect'],
  naf: ['call', 'broadcast', 'avatars', 'churn', 'reconnect'],
};
const PACED = { duration: '500ms', messageRate: 4 };
const FLAGS = { call: PACED, broadcast: PACED, avatars: PACED, churn: { duration: '500ms', stay: '100ms' } };
/** Two sends for each of six clients: an offer, an answer and eight candidates in a call, and on naf a hangup. */
const RELAYED = {
  call: { peerjs: 3 * 2 * 10, 'y-webrtc': 3 * 2 * 10 * 6, naf: 3 * 2 * 11 },
  broadcast: { 'y-webrtc': 6 * 2 * 6, naf: 6 * 2 * 5 },
};

describe('the real servers', { concurrency: 3 }, () => {
  for (const [protocol, scenarios] of Object.entries(SCENARIOS)) {
    test(`the scenarios run unchanged on ${protocol}`, async (t) => {
      const { url } = await realServer(t, protocol);
      // The second call goes through the stock client, two generators and the impaired link.
      const again = { scenario: 'call', client: 'plain', workers: 2, latency: '20ms' };
      for (const options of [...scenarios.map((scenario) => ({ scenario })), again]) {
        const { scenario } = options;
        const { summary, trial } = await study({ protocol, url, n: 6, ...FLAGS[scenario], ...options });
        assert.deepEqual([summary.verdict.passed, trial.errors], [true, []], summary.findings.join('\n'));
        assert.equal(trial.latencyMs.ack, undefined);
        if (RELAYED[scenario]) assert.equal(trial.relayed.messages, RELAYED[scenario][protocol]);
        if (scenario === 'call') assert.equal(trial.counters.calls.count, 6);
        const swaps = scenario === 'avatars' && protocol === 'naf' ? 30 : 0;
        if (scenario === 'broadcast' || scenario === 'avatars')
          assert.equal(trial.messages.delivered, 60 + swaps);
        if (scenario === 'churn') assert.ok(trial.counters.visits.count > 0);
        if (scenario === 'reconnect') assert.equal(trial.latencyMs.rejoin.count, 6);
        if (options.latency) assert.ok(trial.latencyMs.call.min >= 75);
      }
    });
  }

  test('on y-webrtc, an offer and an answer with each newcomer add 2(n³−n)/3 messages', async (t) => {
    const scenario = tempFile(
      'meet.mjs',
      `const earlier = [];
      export async function login({ client }) {
        client.onMessage('offer', (_, from) => client.sendTo(from, 'answer', { sdp: 'v=0' }));
        await client.login('room');
        await Promise.all(earlier.map((member) => Promise.all([
          member.waitForMessage('answer'),
          member.sendTo(client.id, 'offer', { sdp: 'v=0' }),
        ])));
        earlier.push(client);
      }`,
    );
    const { url } = await realServer(t, 'y-webrtc');
    const { trial } = await study({ protocol: 'y-webrtc', url, scenario, n: 20, c: 1 });
    assert.deepEqual([trial.roomUpdates.messages, trial.relayed.messages], [210, 5320]);
    between(trial.growth.bytes, 2.8, 3.1);
  });

  test('calls in a mesh grow as n³ on y-webrtc, and as n² on PeerJS', async (t) => {
    const load = {
      scenario: 'call',
      mesh: true,
      duration: '250ms',
      messageRate: 4,
      payload: '50B',
      settle: 0,
    };
    for (const [protocol, law] of [
      ['y-webrtc', /grow as n³: from 240 at 4 clients to 7,920 at 12 clients.*\n.*12 copies each/],
      ['peerjs', /grow as n²: from 60 at 4 clients to 660 at 12 clients/],
    ]) {
      const { url } = await realServer(t, protocol);
      const { summary } = await study({ protocol, url, n: [4, 8, 12], ...load });
      assert.match(summary.findings.join('\n'), law);
      assert.equal(/copies each/.test(summary.findings), protocol === 'y-webrtc');
    }
  });

  test('the probe names the right --protocol, whichever was asked for', async (t) => {
    for (const spoken of PROTOCOLS) {
      const { url } = await realServer(t, spoken);
      const tries = PROTOCOLS.filter((asked) => asked !== spoken).map(async (protocol) => {
        const scenario = spoken === 'naf' && protocol === 'easyrtc' ? 'avatars' : 'join';
        const { trial } = await study({ protocol, url, scenario, n: 1, timeout: '1s' });
        assert.equal(trial.errors[0]?.code, 'WRONG_PROTOCOL', `${protocol} on ${spoken}: ${trial.failure}`);
        assert.ok(trial.failure.endsWith(`give --protocol=${spoken}.`), trial.failure);
      });
      await Promise.all(tries);
    }
  });

  test("PeerJS's key and path are found or named, and its heartbeat keeps a client in", async (t) => {
    const { url } = await realServer(t, 'peerjs', '--key sesame --path /app --alive_timeout 6500');
    const refused = await study({ protocol: 'peerjs', url: `${url}/app`, n: 1 });
    assert.equal(refused.trial.errors[0].code, 'INVALID_KEY');
    assert.match(refused.summary.findings[0], /Invalid key.*--query key=/);
    const { trial, out } = await study({
      protocol: 'peerjs',
      url: `${url}/app/peerjs?key=sesame&id=copied`,
      n: 2,
      duration: '7500ms',
    });
    assert.deepEqual([trial.clients.joined, trial.errors], [2, []]);
    assert.doesNotMatch(everyOutput(out), /sesame/);
  });

  test('a server that is no known one is not named, and its own reason is given', async (t) => {
    const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
    await once(server, 'listening');
    t.after(() => server.close());
    server.on('connection', (socket) => socket.close(4001, 'members only'));
    const { trial } = await study({ protocol: 'y-webrtc', url: `127.0.0.1:${server.address().port}`, n: 1 });
    assert.equal(trial.errors[0].code, 'SERVER_DISCONNECT');
    assert.match(trial.failure, /code 4001 \(members only\)/);
  });
});
