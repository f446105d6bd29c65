import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Redis } from 'ioredis';
import { cli, freePort, launch, study, tempPath, until } from '../support/harness.js';
import { skip, startRedis, startWorker } from '../support/redis.js';
import { roomServer } from '../support/rooms.js';

const DOCUMENTED = ['~signalbench:*', '+@all', '-@dangerous', '+info'];

function connect(t, url) {
  const client = new Redis(url).on('error', () => {});
  t.after(() => client.disconnect());
  return client;
}

async function joinThrough(t, redis) {
  const { protocol, url } = await roomServer(t);
  await startWorker(t, redis, ['--workers=2', `--offer-protocol=${protocol}`]);
  const { trial } = await study({ protocol, url, redis, workers: 2, n: 10 });
  assert.deepEqual([trial.status, trial.clients.joined], ['complete', 10]);
}

async function userWith(t, rules) {
  const { url, port } = await startRedis(t);
  await connect(t, url).acl('SETUSER', 'tester', 'on', '>its-password', ...rules);
  return `redis://tester:its-password@127.0.0.1:${port}`;
}

describe('workers', { skip, concurrency: 3 }, () => {
  test('work through a cluster, from a node that holds none of their keys', async (t) => {
    const start = async () => {
      const bus = await freePort();
      const own = ['--cluster-port', bus, '--cluster-config-file', tempPath('nodes.conf')];
      const node = await startRedis(t, (port) => ['--port', port, '--cluster-enabled', 'yes', ...own]);
      return { ...node, bus, client: connect(t, node.url) };
    };
    const [near, far] = [await start(), await start()];
    await near.client.cluster('ADDSLOTS', 0);
    await far.client.cluster('ADDSLOTSRANGE', 1, 16383);
    await near.client.cluster('MEET', '127.0.0.1', far.port, far.bus);
    for (const { client } of [near, far])
      await until(async () => /state:ok/.test(await client.cluster('INFO')));
    await joinThrough(t, near.url);
  });

  test('need only the documented permissions', async (t) => joinThrough(t, await userWith(t, DOCUMENTED)));

  for (const lack of ['-info', '-@scripting', '-xadd', 'resetkeys']) {
    test(`a run whose Redis user has ${lack} says so once`, async (t) => {
      const redis = await userWith(t, [...DOCUMENTED, lack]);
      const { code, trial, stderr } = await cli([`--redis=${redis}`, '--workers=1', '--url=127.0.0.1:1']);
      assert.deepEqual([code, trial.errors.map((error) => error.code)], [1, ['REDIS_LOST']]);
      assert.match(trial.failure, /lacks a permission/);
      assert.equal(stderr.match(/NOPERM|can't run/g).length, 1, stderr);
    });
  }

  test('one whose Redis user may not wait for work says so, and ends', { timeout: 20_000 }, async (t) => {
    const { child, done } = launch(['worker', `--redis=${await userWith(t, [...DOCUMENTED, '-@blocking'])}`]);
    t.after(() => child.kill());
    const { code, stderr } = await done;
    assert.deepEqual([code, stderr.match(/lacks a permission/g).length], [1, 1], stderr);
  });
});
