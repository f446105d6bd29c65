import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { launch, tempPath, until } from '../support/harness.js';

test('a tester that is suspended for 22 s says so, and blames neither its generator nor the server', async () => {
  const { child, seen, done } = launch([
    '-n',
    '5',
    '--duration=26s',
    '--progress=json',
    '--json',
    `--out=${tempPath()}`,
  ]);
  await until(() => seen.stderr.includes('"acting"'));
  child.kill('SIGSTOP');
  await sleep(22_000);
  child.kill('SIGCONT');
  const { code, stdout } = await done;
  assert.equal(code, 0);
  assert.match(JSON.parse(stdout).findings[0], /tester itself was suspended for 22/);
});
