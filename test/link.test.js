import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { openLink } from '../lib/net/impaired/link.js';
import { between, listen, until } from './support/harness.js';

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
