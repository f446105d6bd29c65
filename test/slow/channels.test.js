import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CHANNELS } from '../../lib/channels/traits.js';
import { between, cli, read, study } from '../support/harness.js';

test('every channel echoes, in 100 ms over a link of 50 ms each way and in 200 ms on relay', async () => {
  const options = {
    scenario: 'echo',
    channel: CHANNELS,
    n: 1,
    streams: 2,
    payload: '1B..600B',
    chunkSize: '256B',
  };
  const { summary } = await study({ ...options, latency: '50ms', messageRate: 5, duration: '800ms' });
  assert.deepEqual(
    summary.trials.map(({ variant, errors, counters }) => [variant, errors, counters.operations.count >= 6]),
    CHANNELS.map((name) => [name, [], true]),
  );
  for (const { variant, latencyMs } of summary.trials)
    between(latencyMs.echo.min / (variant === 'relay' ? 200 : 100), 0.98, 1.2);
  assert.match(summary.warnings.join(), /WebTransport runs over HTTP\/2/);
});

test('every channel moves bulk data both ways, counted at the receiver', async () => {
  const fast = await study({
    scenario: 'throughput',
    channel: CHANNELS.filter((name) => name !== 'quic'),
    n: 1,
    bytes: '10MB',
  });
  const slow = await study({ scenario: 'throughput', channel: 'quic', n: 1, bytes: '300kB', payload: '7kB' });
  const trials = [...fast.summary.trials, ...slow.summary.trials];
  assert.equal(trials.length, 14);
  for (const { variant, errors, counters, params } of trials)
    assert.deepEqual([variant, errors, counters.bytes.count], [variant, [], params.transferBytes]);
});

test('a bandwidth cap is met within 10%, with progress as JSON lines', async () => {
  const flags = [
    '--scenario=throughput',
    '--channel=tcp',
    '-n',
    '1',
    '--duration=2s',
    '--bandwidth=8Mbit',
    '--progress=json',
  ];
  const { summary, stderr, out } = await cli(flags);
  for (const { throughput } of summary.trials) between(throughput.bytesPerSecond, 0.9e6, 1.1e6);
  assert.ok(
    stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .some(({ perSecond }) => perSecond.bytes > 0),
  );
  assert.ok(
    read(out, 'timeline.jsonl')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .some(({ perSecond }) => perSecond.bytes > 0.8e6),
  );
});
