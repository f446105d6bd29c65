import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Child } from '../../lib/base/child.js';
import { tempFile } from '../support/harness.js';

async function lastWordsOf(source) {
  const child = new Child(process.execPath, [tempFile('crash.cjs', source)], {});
  await child.ended;
  await child.stop();
  return child.lastWords;
}

test("a crash names the program's own functions in its stack, and none of an earlier error's", async () => {
  const thrower = "function query() { throw new Error('full'); }\nfunction save() { query(); }\n";
  const crash = await lastWordsOf(`${thrower}save();`);
  assert.deepEqual(
    crash
      .match(/\w+ at \d+-crash\.cjs:\d/g)
      .map((frame) => frame.replace(/ .*:/, ':'))
      .slice(0, 2),
    ['query:1', 'save:2'],
  );
  const later = `${thrower}try { save(); } catch (error) { console.error(error); } console.error('a\\nb\\nc\\nd\\ne');`;
  assert.doesNotMatch(await lastWordsOf(later), /query/);
});
