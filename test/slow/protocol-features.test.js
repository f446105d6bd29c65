import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { serverCommand } from '../../bench/real-servers/index.js';
import { read, study, tempFile } from '../support/harness.js';
import { realServer } from '../support/real-servers.js';
import { skip, startRedis, startWorker } from '../support/redis.js';

const TALK = { peerjs: 'call', 'y-webrtc': 'broadcast', naf: 'avatars' };
const SPLIT = /split a full room.*holds 50/;

describe('the rest of signalbench on the other protocols', { concurrency: 2 }, () => {
  for (const [protocol, scenario] of Object.entries(TALK)) {
    test(`stages with turnover run on ${protocol}, over two workers and a slow link`, async (t) => {
      const { url } = await realServer(t, protocol);
      const shape = { stage: '1s:8,2s:8,1s:0', stay: '2s', messageRate: 4, workers: 2, latency: '20ms' };
      const { summary, trial } = await study({ protocol, url, scenario, seed: 1, ...shape });
      assert.deepEqual([summary.verdict.passed, trial.errors], [true, []], summary.findings.join('\n'));
      assert.equal(trial.stages.length, 3);
      assert.ok(trial.latencyMs.roundtrip.count > 8, 'nobody was replaced');
      if (scenario === 'call') return assert.ok(trial.latencyMs.call.min >= 75);
      assert.ok(trial.messages.expected > 0 && trial.latencyMs.delivery.min >= 35);
      assert.equal(trial.messages.delivered, trial.messages.expected);
    });

    test(`diagnose searches and profiles ${protocol}, and says nothing of EasyRTC or tweaks`, async () => {
      const threshold = `${scenario === 'call' ? 'call' : 'delivery'}.max<0.001ms`;
      const load = { scenario, duration: '500ms', messageRate: 4, n: 2, maxConnections: 2, threshold };
      const serverCmd = serverCommand(protocol);
      const { summary, out } = await study({ protocol, serverCmd, ...load }, 'diagnose');
      const profiled = summary.trials.find(({ diagnosis }) => diagnosis);
      assert.ok(profiled?.diagnosis.time, summary.findings.join());
      assert.doesNotMatch(summary.findings.join(), /easyrtc|tweak/i);
      assert.doesNotMatch(read(out, 'report.md'), /EasyRTC/);
    });
  }

  test("capacity finds PeerJS's concurrent_limit, and names it", async (t) => {
    const { url } = await realServer(t, 'peerjs', '--concurrent_limit 5');
    const search = { n: 4, maxConnections: 8, settle: '200ms' };
    const { summary } = await study({ protocol: 'peerjs', url, ...search }, 'capacity');
    assert.match(summary.verdict.text, /5 clients met the thresholds; at 6/);
    assert.match(summary.findings.join('\n'), /CONCURRENT_LIMIT.*concurrent_limit allows/);
  });

  test('a refusal before a short last fall is not said to have lasted under a load that never fell', async (t) => {
    const { url } = await realServer(t, 'peerjs', '--concurrent_limit 5');
    const { summary, trial } = await study({ protocol: 'peerjs', url, stage: '1s:8,1s:8,1s:0' });
    assert.deepEqual([trial.errors[0].code, trial.errors[0].count], ['CONCURRENT_LIMIT', 3]);
    assert.match(summary.findings.join('\n'), /clients began to fail. Too little happened afterwards/);
  });

  test("PeerJS's alive_timeout and expire_timeout are named when they are hit", async (t) => {
    const strict = await realServer(t, 'peerjs', '--alive_timeout 1500');
    const { trial } = await study({ protocol: 'peerjs', url: strict.url, n: 2, duration: '3s' });
    assert.equal(trial.clients.dropped, 2);
    assert.match(trial.errors[0].hint, /alive_timeout/);

    const { url } = await realServer(t, 'peerjs', '--expire_timeout 100');
    const scenario = tempFile(
      'absent.mjs',
      `import { setTimeout } from 'node:timers/promises';
      export default ({ client }) => client.sendTo('nobody', 'offer', {}).then(() => setTimeout(2000));`,
    );
    const { out } = await study({ protocol: 'peerjs', url, scenario, n: 1, duration: '2s' });
    assert.match(read(out, 'report.md'), /dropped messages after its expire.+timeout/);
  });

  test('a worker over Redis has the bundled protocols', { skip }, async (t) => {
    const [{ url }, { url: redis }] = await Promise.all([realServer(t, 'y-webrtc'), startRedis(t)]);
    await startWorker(t, redis);
    const load = { scenario: 'broadcast', n: 4, duration: '500ms', messageRate: 4 };
    const { trial } = await study({ protocol: 'y-webrtc', url, redis, workers: 1, ...load });
    assert.equal(trial.messages.delivered, 4 * 2 * 3);
  });

  test("networked-aframe's split of a room is named at 51 clients and not at 50, and is no loss", async (t) => {
    const { url } = await realServer(t, 'naf');
    const load = { protocol: 'naf', url, scenario: 'broadcast', duration: '1s', messageRate: 1 };
    const whole = await study({ ...load, n: 50, room: 'whole' });
    assert.doesNotMatch(read(whole.out, 'report.md'), SPLIT);
    assert.equal(whole.trial.messages.delivered, 50 * 49);
    for (const [n, workers, deliveries] of [
      [51, 1, 50 * 49],
      [55, 2, 50 * 49 + 5 * 4],
    ]) {
      const { trial, out } = await study({ ...load, n, workers, room: `split${n}` });
      assert.match(read(out, 'report.md'), SPLIT);
      const { messages, rosters } = trial;
      assert.deepEqual([messages.expected, messages.delivered, rosters.wrong], [deliveries, deliveries, 0]);
    }
  });
});
