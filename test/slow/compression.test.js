import assert from 'node:assert/strict';
import { test } from 'node:test';
import { read, study } from '../support/harness.js';
import { roomCommand } from '../support/rooms.js';

test('what compression costs a server shows, and the record says what was agreed', async () => {
  const measure = async (perMessageDeflate) => {
    const load = { scenario: 'broadcast', n: 200, roomSize: 10, duration: '1s', messageRate: 2 };
    const { trial, out } = await study({ ...roomCommand({ perMessageDeflate }), ...load });
    assert.equal(trial.messages.delivered, 3600);
    const lines = read(out, 'record.ndjson').trim().split('\n').map(JSON.parse);
    const { rssBytes, cpuSeconds } = lines.findLast(({ type }) => type === 'sample');
    return { rssBytes, cpuSeconds, agreed: lines.find(({ type }) => type === 'target').compression };
  };
  const [off, on] = [await measure(false), await measure(true)];
  assert.ok(on.rssBytes > off.rssBytes + 20e6, `${on.rssBytes} against ${off.rssBytes}`);
  assert.ok(on.cpuSeconds > off.cpuSeconds);
  assert.deepEqual([off.agreed, on.agreed], [null, 'permessage-deflate']);
});
