import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { Transform } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { echoOn } from '../lib/channels/near-end.js';
import { openLink } from '../lib/net/impaired/link.js';
import { CHANNELS } from '../lib/plan/options.js';
import { between, cli, listen, read, study, until } from './support/harness.js';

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

test('a payload that does not fit is a failed cell that says why', async () => {
  const { summary, out } = await study({
    scenario: 'echo',
    channel: 'tcp,relay,webrtc',
    n: 1,
    payload: '1MB',
    messageRate: 2,
    duration: '500ms',
  });
  assert.deepEqual(
    summary.trials.map(({ errors }) => errors[0]?.code),
    [undefined, 'PAYLOAD_TOO_LARGE', 'PAYLOAD_TOO_LARGE'],
  );
  assert.match(read(out, 'report.md'), /\| webrtc \| FAILED: PAYLOAD/);
});

test('a reply that differs from what was sent is caught', async () => {
  const stream = new Transform({
    transform: (chunk, _, done) => done(null, String(chunk).replace('x', 'y')),
  });
  const broken = once(stream, 'never');
  const bounce = echoOn({ stream, broken, tally: { bytesWritten: 0 }, timeoutMs: 5000 }, 2);
  await bounce('hello');
  await assert.rejects(bounce('abcx'), { code: 'CORRUPT_ECHO' });
});

test('1% loss drops about 1% of datagrams, and the same ones for the same seed', async (t) => {
  const losses = [];
  for (let round = 0; round < 2; round++) {
    const link = await openLink({ params: { loss: 0.01 }, seed: 5, localAddresses: [] });
    const [sender, receiver] = [createSocket('udp4'), createSocket('udp4')];
    t.after(() => [sender, receiver, link].forEach((each) => each.close()));
    await once(receiver.bind(0, '127.0.0.1'), 'listening');
    const missing = new Set(Array(5000).keys());
    receiver.on('message', (datagram) => missing.delete(Number(datagram)));
    const { host, port } = await link.entrance('udp', { host: '127.0.0.1', port: receiver.address().port });
    for (let number = 0; number < 5000; number++) {
      sender.send(String(number), port, host);
      if (number % 50 === 49) await until(async () => (await link.readCounts()).datagrams > number);
    }
    await sleep(100);
    between(missing.size, 30, 70);
    assert.equal((await link.readCounts()).dropped, missing.size);
    losses.push([...missing]);
  }
  assert.deepEqual(losses[0], losses[1]);
});

test('on TCP, loss and jitter stall the bytes but keep them whole and in order', async (t) => {
  const { port } = new URL(
    await listen(
      t,
      createServer({ allowHalfOpen: true }, (socket) => socket.pipe(socket)),
    ),
  );
  const link = await openLink({
    params: { loss: 0.05, latencyMs: 5, jitterMs: 5 },
    seed: 1,
    localAddresses: [],
  });
  t.after(() => link.close());
  const sent = Buffer.from(Uint32Array.from({ length: 200_000 }, (_, at) => at).buffer);
  const socket = connect(await link.entrance('tcp', { host: '127.0.0.1', port: Number(port) })).end(sent);
  assert.ok(sent.equals(await buffer(socket)));
  assert.ok((await link.readCounts()).simulatedStalls > 0);
});

test('the link applies to the join study, and its loss is labelled as simulated', async () => {
  const { trial, summary } = await study({ n: 10, latency: '25ms', loss: '1%' });
  assert.equal(trial.roomUpdates.messages, 90);
  between(trial.latencyMs.auth.min, 49, 75);
  assert.match(summary.warnings.join(), /Loss on TCP is simulated/);
});
