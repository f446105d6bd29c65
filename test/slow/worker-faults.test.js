import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import pidtree from 'pidtree';
import {
  ROOT,
  RUN,
  certificate,
  cli,
  everyOutput,
  isRunning,
  launch,
  needs,
  read,
  study,
  tempFile,
  tempPath,
  until,
} from '../support/harness.js';
import { PASSWORD, skip, startRedis, startWorker } from '../support/redis.js';

describe('when remote workers go wrong', { skip, concurrency: true }, () => {
  async function startHeldRun(t) {
    const redis = await startRedis(t);
    const workers = [await startWorker(t, redis.url), await startWorker(t, redis.url)];
    const running = launch([
      '-n',
      '8',
      '--duration=2m',
      '--workers=2',
      `--redis=${redis.url}`,
      '--json',
      `--out=${tempPath()}`,
      '--progress=json',
    ]);
    t.after(() => running.child.kill());
    await until(() => running.seen.stderr.includes('"acting"'), 60_000);
    return { redis, workers, ...running };
  }
  const ending = ({ code, stdout }) => {
    const [{ clients, errors }] = JSON.parse(stdout).trials;
    return [code, clients.joined, errors.map((error) => error.code)];
  };

  test('too few workers end the trial', async (t) => {
    const redis = await startRedis(t);
    await startWorker(t, redis.url);
    const { code, stderr } = await cli(['--workers=2', `--redis=${redis.url}`]);
    assert.equal(code, 1);
    assert.match(stderr, /Only 1 of 2 workers came.*lists 1 running worker command\./);
    await until(async () => (await redis.keys()).length === 0, 5000);
  });

  test('a lost worker ends the trial with its partial results, and the shard is not rerun', async (t) => {
    const { redis, workers, done } = await startHeldRun(t);
    const spare = await startWorker(t, redis.url);
    process.kill(workers[0].pid, 'SIGKILL');
    assert.deepEqual(ending(await done), [1, 8, ['WORKER_LOST']]);
    assert.doesNotMatch(spare.output(), /Running/);
    await until(async () => (await redis.keys()).length === 0, 5000);
  });

  test('a lost Redis ends the trial with its partial results', async (t) => {
    const { redis, workers, done } = await startHeldRun(t);
    process.kill(redis.pid, 'SIGKILL');
    assert.deepEqual(ending(await done), [1, 8, ['REDIS_LOST']]);
    await startRedis(t, () => ['--port', redis.port]);
    await until(() => workers.every((worker) => /lost[^]*Waiting for work/.test(worker.output())));
    assert.equal((await study({ n: 2, workers: 2, redis: redis.url })).trial.clients.joined, 2);
  });

  test('workers stop and tidy up when the coordinator vanishes', async (t) => {
    const { redis, workers, child } = await startHeldRun(t);
    const shards = await pidtree(workers[0].pid);
    assert.ok(shards.length > 0);
    child.kill('SIGKILL');
    await until(
      async () =>
        (await redis.keys()).length === 0 &&
        workers.every((worker) => /coordinator or Redis has gone/.test(worker.output())),
    );
    assert.ok(!shards.some(isRunning));
  });
});

describe('what a worker will run', { skip }, () => {
  test('another version, or a scenario that it does not have, is refused', async (t) => {
    const redis = await startRedis(t);
    const current = await startWorker(t, redis.url);
    assert.match(
      (
        await study({
          scenario: tempFile('gate.mjs', 'export default () => {};'),
          workers: 1,
          redis: redis.url,
        })
      ).trial.failure,
      /has no scenario "\d+-gate"/,
    );
    await current.child.stop();

    const older = tempPath('older');
    mkdirSync(older);
    for (const part of ['run.js', 'lib', 'scenarios', 'server'])
      cpSync(join(ROOT, part), join(older, part), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules'), join(older, 'node_modules'));
    writeFileSync(
      join(older, 'package.json'),
      JSON.stringify({ ...JSON.parse(read(ROOT, 'package.json')), version: '0.0.1' }),
    );
    await startWorker(t, redis.url, [], [process.execPath, join(older, 'run.js')]);
    assert.match((await study({ workers: 1, redis: redis.url })).trial.failure, /has signalbench 0\.0\.1/);
  });

  test('Redis works over TLS, and a wrong password is named but not shown', async (t) => {
    const { key, cert } = await certificate();
    const redis = await startRedis(t, (port) => [
      '--port',
      0,
      '--tls-port',
      port,
      '--tls-cert-file',
      cert,
      '--tls-key-file',
      key,
      '--tls-auth-clients',
      'no',
    ]);
    const url = redis.url.replace('redis:', 'rediss:');
    await startWorker(t, url, [`--ca=${cert}`]);
    assert.equal((await study({ n: 3, workers: 1, redis: url, ca: cert })).trial.clients.joined, 3);
    const wrong = await study({ workers: 1, redis: url.replace(PASSWORD, 'battery-staple'), ca: cert });
    assert.match(wrong.trial.failure, /Cannot use Redis.*WRONGPASS/);
    assert.doesNotMatch(everyOutput(wrong.out), /battery/);
  });
});

const canMakeNamespaces = process.getuid?.() === 0 && spawnSync('ip', ['netns', 'list']).status === 0;

test(
  'server, coordinator and workers each in a network namespace',
  { skip: skip || needs(canMakeNamespaces, 'root and iproute2') },
  async (t) => {
    const ip = (line) => execFileSync('ip', line.split(' '));
    const names = ['hub', 'server', 'coordinator', 'worker1', 'worker2'].map(
      (role) => `sb${process.pid}-${role}`,
    );
    const [hub, server, coordinator, ...workers] = names;
    for (const name of names) {
      ip(`netns add ${name}`);
      t.after(() => ip(`netns delete ${name}`));
    }
    ip(`-n ${hub} link add br0 up type bridge`);
    names.slice(1).forEach((name, at) => {
      ip(`-n ${hub} link add v${at} up master br0 type veth peer name eth0 netns ${name}`);
      for (const line of [`addr add 10.77.0.${at + 1}/24 dev eth0`, 'link set eth0 up', 'link set lo up'])
        ip(`-n ${name} ${line}`);
    });
    const inside = (name) => ['ip', 'netns', 'exec', name];

    const { port } = await startRedis(
      t,
      (free) => ['--port', free, '--bind', '10.77.0.2'],
      inside(coordinator),
    );
    const redis = `redis://:${PASSWORD}@10.77.0.2:${port}`;
    await Promise.all(
      workers.map((name) => startWorker(t, redis, [], [...inside(name), process.execPath, RUN])),
    );
    // `ip netns exec` stands where `ssh` would.
    const serverCmd = `${inside(server).join(' ')} ${process.execPath} ${RUN} serve --host=10.77.0.1`;
    const flags = [
      '-n',
      '30',
      '--url=10.77.0.1:8080',
      '--metrics-url=10.77.0.1:8080',
      `--server-cmd=${serverCmd}`,
      `--redis=${redis}`,
      '--workers=2',
    ];
    const { code, trial } = await cli(flags, {
      prefix: inside(coordinator),
      env: { SIGNALBENCH_METRICS_TOKEN: 'between-machines' },
    });
    assert.deepEqual([code, trial.roomUpdates.messages, trial.rosters.wrong], [0, 870, 0]);
    assert.ok(trial.server.cpuSeconds > 0 && trial.server.bytesWritten > trial.roomUpdates.bytes);
  },
);
