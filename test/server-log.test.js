import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { createScrubber } from '../lib/base/secrets.js';
import { keepLog, writeLog } from '../lib/target/server-log.js';
import { between, read, tempPath } from './support/harness.js';

function startLog(path, scrub) {
  const process = { stdout: new EventEmitter(), stderr: new EventEmitter() };
  keepLog({ process }, path, scrub);
  return (text, stream = 'stdout') => process[stream].emit('data', text);
}

test('nothing is scrubbed or written while the server runs', (t) => {
  const [path, scrub] = [join(tempPath(), 'server-1.log'), t.mock.fn(String)];
  startLog(path, scrub)('one\ntwo');
  assert.deepEqual([scrub.mock.callCount(), existsSync(path)], [0, false]);
  writeLog(path, scrub);
  assert.equal(read(path), 'one\ntwo');
});

test('the logs of a run take at most 20 MB, and a late trial still has one', () => {
  const folder = tempPath();
  const lines = `${'x'.repeat(99)}\n`.repeat(11_000);
  for (let trial = 1; trial <= 60; trial++) {
    const path = join(folder, `server-${trial}.log`);
    startLog(path, String)(`${lines}last\n`);
    writeLog(path, String);
  }
  const sizes = readdirSync(folder).map((name) => statSync(join(folder, name)).size);
  between(
    sizes.reduce((sum, size) => sum + size),
    15e6,
    20e6,
  );
  assert.match(read(folder, 'server-60.log'), /\nlast\n$/);
});

test('a secret is blanked however the two streams cut it, and however late it is learnt', () => {
  const line = 'got QQQQ-QQQQ-QQQQ\n';
  const writes = fc.array(fc.tuple(fc.constantFrom('stdout', 'stderr'), fc.integer({ min: 1, max: 30 })));
  fc.assert(
    fc.property(writes, (sizes) => {
      const [path, scrub] = [tempPath('server-1.log'), createScrubber([])];
      const print = startLog(path, scrub);
      const left = { stdout: line.repeat(3), stderr: line.repeat(3) };
      for (const [stream, size] of [...sizes, ['stdout', 99], ['stderr', 99]]) {
        print(left[stream].slice(0, size), stream);
        left[stream] = left[stream].slice(size);
      }
      scrub.learn(['QQQQ-QQQQ-QQQQ']);
      writeLog(path, scrub);
      assert.equal(read(path), 'got ***\n'.repeat(6));
    }),
  );
});
