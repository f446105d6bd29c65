import assert from 'node:assert/strict';
import { appendFileSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { createCanvas, loadImage } from '@napi-rs/canvas';
import pidtree from 'pidtree';
import { parse as parseYaml } from 'yaml';
import {
  OWN_SERVER,
  ROOT,
  cli,
  isRunning,
  launch,
  read,
  readCsv,
  tempFile,
  tempPath,
  until,
} from './support/harness.js';

describe('bad input gets one line and exit 2', { concurrency: 2 }, () => {
  const cases = [
    [['--no-of-conection=5'], /did you mean --no-of-connection\?/],
    [['-n', '0'], /-n: expected a whole number from 1/],
    [['-n', 'abc'], /not "abc"/],
    [['-n', '1', '5'], /belongs to no flag/],
    [['capcity'], /did you mean capacity/],
    [['--out=/proc/nowhere/run'], /Cannot write to/],
    [[`--out=${tempFile('file', '')}`], /a file is in the way/],
    [['--threshold=roundtrp.p95<1s'], /did you mean roundtrip.p95/],
    [['--url=127.0.0.1:9', '--pid=2147483647'], /no process/],
    [['report', tempPath()], /name the folder of a run/],
    [['monitor', `--pid=${process.pid}`, '--host=0.0.0.0'], /need a token/],
  ];
  for (const [args, message] of cases) {
    test(args.join(' '), async () => {
      const cwd = tempPath('cwd');
      mkdirSync(cwd);
      const { code, stdout, stderr } = await launch(args, { cwd }).done;
      assert.deepEqual([code, stdout, stderr.trim().split('\n').length, readdirSync(cwd)], [2, '', 1, []]);
      assert.match(stderr, message);
    });
  }
});

test('--help is grouped, and says what each tweak gives up', async () => {
  const { code, stdout } = await launch(['--help']).done;
  assert.equal(code, 0);
  assert.match(stdout, /Examples:[^]*Load:[^]*Scenarios:[^]*silent .*Gives up: rosters go stale/);
});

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

async function startLongRun(...flags) {
  const out = tempPath();
  const running = launch(['-n', '3000', '--rate=40', '--room-size=10', '--json', `--out=${out}`, ...flags], {
    detached: true,
  });
  await until(
    () =>
      existsSync(join(out, 'record.ndjson')) && read(out, 'record.ndjson').split('"connection"').length > 25,
  );
  return { ...running, out, family: await pidtree(running.child.pid) };
}

for (const [signal, exitCode] of [
  ['SIGINT', 130],
  ['SIGTERM', 143],
]) {
  test(`${signal} saves and reports what was measured`, async () => {
    const { child, done, out, family } = await startLongRun();
    process.kill(-child.pid, signal);
    const { code, stdout } = await done;
    const { status, trials } = JSON.parse(stdout);
    assert.deepEqual(
      [code, status, trials[0].clients.failed, trials[0].clients.dropped],
      [exitCode, 'interrupted', 0, 0],
    );
    assert.ok(trials[0].clients.joined >= 24);
    assert.equal(readCsv(out, 'connections.csv').length, trials[0].clients.joined);
    await until(() => !family.some(isRunning), 3000);
  });
}

test('after SIGKILL no child lives on, and report reads up to the last whole line', async () => {
  const { child, out, family } = await startLongRun(
    `--server-cmd=trap '' TERM; node ${OWN_SERVER}; sleep 100`,
    '--latency=1ms',
  );
  assert.ok(family.length >= 4);
  child.kill('SIGKILL');
  await until(() => !family.some(isRunning), 5000);

  appendFileSync(join(out, 'record.ndjson'), '{"type":"connection","ind');
  const { code, stdout } = await launch(['report', out, '--json']).done;
  const { status, trials, warnings } = JSON.parse(stdout);
  assert.deepEqual([code, status, warnings], [0, 'interrupted', []]);
  assert.ok(trials[0].latencyMs.roundtrip.count >= 24);

  writeFileSync(
    join(out, 'record.ndjson'),
    read(out, 'record.ndjson').replace('"formatVersion":1', '"formatVersion":7'),
  );
  const newer = await launch(['report', out]).done;
  assert.equal(newer.code, 2);
  assert.match(newer.stderr, /format version 7.*upgrade/);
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
