/** Plays random scripts on a stock server and on a batched one. Both ends must see the same on each. */
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { WebSocket } from 'ws';
import { certificate } from '../../support/harness.js';

export const LIBRARIES = ['ws 8', 'ws 7', 'Socket.IO 4', 'Socket.IO 3', 'Socket.IO 2'];
const ENDINGS = ['server closes', 'server ends', 'server terminates', 'client closes', 'client terminates'];
const FLOOD_BYTES = 40_000;

/** The sizes lie around each form of a frame's header, and around a full batch. */
const steps = fc.array(
  fc.tuple(
    fc.constantFrom(...'text text binary silent ping parts settle look wait'.split(' ')),
    fc.oneof(
      { weight: 5, arbitrary: fc.constantFrom(0, 1, 7, 60, 125, 126, 700, 5000) },
      { weight: 1, arbitrary: fc.constantFrom(30_000, 65_532, 65_536) },
    ),
  ),
  { minLength: 8, maxLength: 20 },
);

/** Every ending over every kind of connection, `rounds` times. One script in `slowOneIn` has a slow reader. */
function scriptsFor(library, { seed, rounds, slowOneIn }) {
  const settings = [false, true].flatMap((isSecure) =>
    [false, true].flatMap((isCompressed) => ENDINGS.map((ending) => ({ isSecure, isCompressed, ending }))),
  );
  return fc.sample(steps, { seed, numRuns: rounds * settings.length }).map((each, at) => ({
    library,
    ...settings[at % settings.length],
    isSlow: (at + seed) % slowOneIn === 0,
    steps: each,
  }));
}

/** The client is a bare WebSocket on Socket.IO too, so that it sees every frame. */
async function playOn(child, script, tls) {
  child.send({ script, tls });
  const [{ port }] = await once(child, 'message');
  const { library, isSecure, ending } = script;
  const engine = library === 'Socket.IO 2' ? 3 : 4;
  const client = new WebSocket(
    `${isSecure ? 'wss' : 'ws'}://127.0.0.1:${port}/socket.io/?EIO=${engine}&transport=websocket`,
    // A pong that a terminating server has not read would reset the connection, and lose data by chance.
    { ca: readFileSync(tls.cert), autoPong: false },
  );
  const heard = [];
  client.on('ping', (data) => heard.push(`ping ${data}`));
  client.on('message', (data, isBinary) => {
    const start = isBinary ? '' : data.toString('utf8', 0, 30);
    if (library.startsWith('Socket.IO') && /^4?0/.test(start))
      return void (start[0] === '0' && engine === 4 && client.send('40'));
    const isFlood = isBinary && Math.abs(data.length - FLOOD_BYTES) <= 1;
    heard.push(`${start} ${data.length} ${isFlood ? '' : createHash('sha1').update(data).digest('hex')}`);
    if (!start.includes('last')) return;
    if (ending === 'client closes') client.close(4002);
    if (ending === 'client terminates') client.terminate();
  });
  const served = new Promise((resolve) => {
    child.on('message', function listen({ pause, resume, result }) {
      if (pause) child.send({ isPaused: client.pause() ?? true });
      if (resume) client.resume();
      if (!result) return;
      child.off('message', listen);
      resolve(result);
    });
  });
  const [[code, reason], { writes, ...server }] = await Promise.all([once(client, 'close'), served]);
  return { writes, seen: { heard, code, reason: String(reason), server } };
}

export async function holdBatchToStock(t, library, options) {
  const tls = await certificate();
  const children = ['stock', 'batch'].map((tweak) =>
    fork(new URL('scripted-server.js', import.meta.url), [tweak], { execArgv: [] }),
  );
  t.after(() => children.forEach((child) => child.kill()));
  const writes = { stock: 0, batch: 0 };
  for (const script of scriptsFor(library, options)) {
    const [stock, batch] = await Promise.all(children.map((child) => playOn(child, script, tls)));
    assert.deepEqual({ script, ...batch.seen }, { script, ...stock.seen });
    assert.ok(stock.seen.heard.some((text) => text.includes('last')));
    assert.equal(stock.seen.server.log.includes('behind true'), script.isSlow);
    if (script.isSlow) continue;
    writes.stock += stock.writes;
    writes.batch += batch.writes;
  }
  assert.ok(writes.batch < 0.9 * writes.stock, `${writes.batch} writes, against ${writes.stock} on stock`);
}
