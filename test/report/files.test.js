import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createCanvas, loadImage } from '@napi-rs/canvas';
import { parse as parseYaml } from 'yaml';
import { ROOT, cli, launch, read } from '../support/harness.js';

test('thresholds gate a run, report rebuilds it, and it is never overwritten', async () => {
  const thresholds = ['roundtrip.p(95)<1m', 'server.memory<1MB', 'delivery.p95<1s'].map(
    (each) => `--threshold=${each}`,
  );
  const { code, summary, out } = await cli([
    '-n',
    '6',
    '--no-of-concurrent-connections=[1,3]',
    ...thresholds,
  ]);
  assert.equal(code, 99);
  assert.deepEqual(
    summary.thresholds.map(({ passed }) => passed),
    [true, false, false, true, false, false],
  );
  assert.deepEqual(parseYaml(read(out, 'summary.yaml')), summary);
  assert.match(read(out, 'junit.xml'), /tests="7" failures="4"[^]*measured: no data/);

  const files = [
    'summary.json',
    'report.html',
    'report.md',
    'connections.csv',
    'resources.csv',
    'charts/fanout.png',
  ];
  const before = files.map((name) => read(out, name));
  for (const name of files) rmSync(join(out, name));
  const again = await launch(['report', out]).done;
  assert.equal(again.code, 99);
  assert.match(again.stdout, /FAIL +delivery.p95<1s +c=1 +no data/);
  assert.deepEqual(
    files.map((name) => read(out, name)),
    before,
  );

  const second = await launch(['-n', '2', `--out=${out}`]).done;
  assert.equal(second.code, 2);
  assert.match(second.stderr, /never overwritten/);
});

test('a disk that takes no more gets a clear message, and the figures still reach stdout', async () => {
  const { code, stderr, trial } = await cli(['-n', '2000', '--room-size=10'], {
    prefix: ['sh', '-c', 'trap "" XFSZ; ulimit -f 40; exec "$@"', 'sh'],
  });
  assert.equal(code, 1);
  assert.match(stderr, /Cannot write to .*make room/);
  assert.ok(trial.clients.joined > 0 && trial.clients.joined < 2000);
});

test('charts have text on a machine with no fonts', async () => {
  const { out } = await cli(['report', join(ROOT, 'test/fixtures/run-v1')], {
    env: { DISABLE_SYSTEM_FONTS_LOAD: '1' },
  });
  const title = createCanvas(400, 50).getContext('2d');
  title.drawImage(await loadImage(join(out, 'charts/fanout.png')), 0, 0);
  assert.ok(title.getImageData(0, 0, 400, 50).data.filter((level) => level < 100).length > 3000);
});
