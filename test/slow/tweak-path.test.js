import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parseTweak } from '../../lib/plan/tweak-specs.js';
import { read, study, tempPath } from '../support/harness.js';

test("a tweak's path may hold a plus", async () => {
  const folder = tempPath('c++');
  const path = join(folder, 'a+b.mjs');
  mkdirSync(folder);
  writeFileSync(path, 'export default ({ options }) => console.log(options.word);');
  const { trial, out } = await study({ tweak: `dedupe+${path}:word=here+relay`, n: 1 });
  assert.deepEqual([trial.failure, read(out, 'logs/server-1.log')], [null, 'here\n']);
  assert.deepEqual(
    parseTweak(`${path}+${path}`).map((part) => part.path),
    [path, path],
  );
});
