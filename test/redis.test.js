import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createServer } from 'node:tls';
import { connectRedis } from '../lib/run/hosts/redis/redis.js';
import { listen } from './support/harness.js';

test('rediss:// sends the name of the host, and never an address', async (t) => {
  const names = [];
  const SNICallback = (name, done) => done(new Error(`no route, name ${names.push(name)}`));
  const { port } = new URL(await listen(t, createServer({ SNICallback })));
  for (const host of ['localhost', '127.0.0.1'])
    await assert.rejects(connectRedis({ redis: `rediss://${host}:${port}`, ca: null }), {
      code: 'REDIS_LOST',
    });
  assert.deepEqual(names, ['localhost']);
});
