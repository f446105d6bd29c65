import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseArguments } from '../lib/cli/arguments.js';
import { History } from '../lib/outputs/live/history.js';
import { collectGiven, parseGiven } from '../lib/plan/given.js';

test('--live takes nothing, a port, or an address and a port', async () => {
  const liveOf = async (...words) =>
    parseGiven(collectGiven('run', (await parseArguments(words)).options)).live;
  assert.deepEqual(await liveOf('--live', '-n', '5'), { host: '127.0.0.1', port: 0 });
  assert.deepEqual(await liveOf('--live=9465'), { host: '127.0.0.1', port: 9465 });
  assert.deepEqual(await liveOf('--live=[::1]:80'), { host: '::1', port: 80 });
  assert.equal(await liveOf('--live=false'), null);
  for (const bad of ['70000', 'example.com:80', '0.0.0.0', '::1'])
    await assert.rejects(liveOf(`--live=${bad}`), { name: 'UsageError' }, bad);
});

test('a day of seconds leaves a bounded chart that spans it all and still shows a spike', () => {
  const history = new History();
  for (let second = 1; second <= 86_400; second++) history.add('p95', second, second === 777 ? 900 : 5);
  const points = history.of('p95');
  assert.ok(points.length > 100 && points.length <= 300);
  assert.deepEqual(
    points.filter(([, value]) => value > 5),
    [[777, 900]],
  );
  assert.equal(points.at(-1)[0], 86_400);
});
