import assert from 'node:assert/strict';
import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import pidtree from 'pidtree';
import { OWN_SERVER, isRunning, launch, read, readCsv, tempPath, until } from '../support/harness.js';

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
