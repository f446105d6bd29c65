import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { describe, test } from 'node:test';
import { OWN_SERVER, cli, needs, ownServer, read, study } from '../support/harness.js';

const kinds = ({ errors }) => errors.map(({ stage, code, count }) => `${count} ${stage} ${code}`);

describe('failures', { concurrency: 2 }, () => {
  test("open-easyrtc's room limit refuses 20 of 120, and errorRate can allow that", async (t) => {
    const { url } = await ownServer(t, { tweak: 'coalesce' });
    const { code, trial } = await cli([`--url=${url}`, '-n', '120']);
    assert.deepEqual(
      [code, trial.clients.joined, kinds(trial), trial.rosters.wrong],
      [1, 100, ['20 auth LOGIN_GEN_FAIL'], 0],
    );
    assert.match(trial.errors[0].hint, /roomMaxConnection/);
    assert.equal((await cli([`--url=${url}`, '-n', '120', '--threshold=errorRate<20%'])).code, 0);
  });

  test('a server that exits at the 30th client is reported with its last words', async (t) => {
    const { code, stderr, trial, out } = await cli([
      `--server-cmd=node ${OWN_SERVER} '{"exitAt":30}'`,
      '-n',
      '100',
      '-c',
      '1',
    ]);
    assert.deepEqual([code, trial.status, trial.clients.joined], [1, 'failed', 29]);
    assert.match(stderr, /exited with code 3, .* into the trial, with 29 clients joined.*out of luck/);
    assert.match(read(out, 'report.html'), /out of luck/);

    const { url } = await ownServer(t, { exitAt: 30 });
    assert.match(
      (await study({ url, n: 5000, c: 1 })).trial.failure,
      /stopped accepting connections.*29 clients joined/,
    );
  });

  test("the tester's limit on open files is never put down to the server", async (t) => {
    const { url } = await ownServer(t);
    const limited = { prefix: ['sh', '-c', 'ulimit -n 128; exec "$@"', 'sh'] };
    const load = ['-n', '300', '--room-size=5'];
    const bundled = await cli(load, limited);
    assert.equal(bundled.code, 2);
    assert.match(bundled.stderr, /tester's limit of 128 open files.*ulimit -n 1024/);

    const single = await cli([...load, `--url=${url}`, '--workers=1'], limited);
    assert.deepEqual(
      [single.code, single.trial.errors[0].side, single.trial.generator.limited],
      [1, 'tester', true],
    );
    assert.match(single.trial.errors[0].hint, /ulimit -n/);

    const spread = await cli([...load, `--url=${url}`], limited);
    assert.deepEqual(
      [spread.code, spread.trial.clients.joined, spread.trial.generator.processes],
      [0, 300, 4],
    );
  });

  const canUnshare = spawnSync('unshare', ['--map-root-user', '--net', 'ip', 'link']).status === 0;
  test(
    "running out of local ports is the tester's limit",
    { skip: needs(canUnshare, 'unshare and iproute2') },
    async () => {
      const narrow =
        'ip link set lo up && echo 40000 40039 > /proc/sys/net/ipv4/ip_local_port_range && exec "$@"';
      const { code, trial } = await cli(['-n', '60', '--room-size=5'], {
        prefix: ['unshare', '--map-root-user', '--net', 'sh', '-c', narrow, 'sh'],
      });
      assert.deepEqual(
        [code, trial.errors[0].code, trial.errors[0].side, trial.generator.limited],
        [1, 'EADDRNOTAVAIL', 'tester', true],
      );
    },
  );
});
