import assert from 'node:assert/strict';
import { mkdirSync, readdirSync } from 'node:fs';
import { describe, test } from 'node:test';
import { launch, tempFile, tempPath } from './support/harness.js';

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
