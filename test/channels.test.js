import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Transform } from 'node:stream';
import { test } from 'node:test';
import { echoOn } from '../lib/channels/near-end.js';
import { read, study } from './support/harness.js';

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
  const bounce = echoOn({ stream, broken, traffic: { bytesWritten: 0 }, timeoutMs: 5000 }, 2);
  await bounce('hello');
  await assert.rejects(bounce('abcx'), { code: 'CORRUPT_ECHO' });
});
