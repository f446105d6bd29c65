import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import { test } from 'node:test';
import fc from 'fast-check';
import { createScrubber } from '../../lib/base/secrets.js';
import { quoteLog } from '../../lib/report/text/log.js';
import { LogDigest } from '../../lib/target/log-digest.js';
import { keepLog, writeLog } from '../../lib/target/server-log.js';
import { between, tempPath } from '../support/harness.js';

const countsOf = (lines) => lines.map(({ text, count }) => [text, count]);

function digestOf(pieces, moments = {}, scrub = String) {
  const digest = new LogDigest();
  for (const [at, text] of pieces.entries()) digest.add(text, at);
  return digest.finish(scrub, moments);
}

test('lines that differ only in numbers and ids are one, and a number that never varies stays', () => {
  const id = fc.oneof(fc.uuid({ version: 4 }), fc.stringMatching(/^[a-z][A-Za-z_-]{14}AAAAB$/));
  fc.assert(
    fc.property(
      fc.uniqueArray(fc.tuple(id, fc.nat()), { minLength: 2, selector: ([, ms]) => ms }),
      (visits) => {
        const lines = visits.map(
          ([who, ms]) => `\x1b[31m${who} got 429 after ${ms}.5 ms\x1b[0m\n    at f (a.js:1)\n`,
        );
        assert.deepEqual(countsOf(digestOf([...lines, 'onIceCandidateFailed\n']).lines), [
          ['# got 429 after # ms', visits.length],
          ['onIceCandidateFailed', 1],
        ]);
      },
    ),
  );
});

test('any text gives a small digest', () => {
  fc.assert(
    fc.property(
      fc.array(fc.string({ unit: fc.constantFrom('\n', 'Warning:', 'é', '1', ' ', 'x'.repeat(150)) })),
      (pieces) => {
        const { warnings = [], lines = [] } = digestOf(pieces) ?? {};
        assert.ok(warnings.length <= 5 && lines.length <= 5);
        for (const { text } of [...warnings, ...lines]) between(text.length, 1, 200);
      },
    ),
  );
});

test('lines count from the first failure, or else from the load, and never from the start or the leaving', () => {
  const pieces = ['up\nDeprecationWarning: old\n', 'came\n'.repeat(9), 'full\nfull\n', 'left\n'.repeat(20)];
  const log = (failureMs) => digestOf(pieces, { loadMs: 1, failureMs, endMs: 2.5 });
  assert.deepEqual([countsOf(log(2).lines), log(2).isSinceFailures], [[['full', 2]], true]);
  for (const whole of [log(undefined), log(2.4)])
    assert.deepEqual([whole.lines.map(({ count }) => count), whole.isSinceFailures], [[9, 2], false]);
  assert.equal(quoteLog(digestOf(pieces.slice(0, 1), { loadMs: 1 })), '');
});

test('in a log of 30 MB the counts are near the truth, and its one warning is not lost', () => {
  const piece = `${'debug '.repeat(160)}\n`.repeat(3) + 'sent\n';
  const pieces = Array(10_000).fill(piece).with(7000, `${piece}(node:1) SomeWarning: once\n${piece}`);
  const { warnings, lines } = digestOf(pieces);
  assert.deepEqual(
    warnings.map(({ count, isEstimate }) => [count, isEstimate]),
    [[1, false]],
  );
  assert.ok(lines[0].isEstimate);
  between(lines[0].count, 25_000, 35_000);
});

test('no piece of a secret is quoted, wherever a line is cut', () => {
  const secret = 'qqqq qqqq qqqq';
  for (const length of [190, 595, 70_000]) {
    const [path, scrub, stdout] = [tempPath('server-1.log'), createScrubber([secret]), new EventEmitter()];
    keepLog({ process: { stdout } }, path, scrub);
    for (const chunk of ['a '.repeat(length / 2), secret.slice(0, 3), `${secret.slice(3)} end\n`])
      stdout.emit('data', chunk);
    assert.doesNotMatch(JSON.stringify(writeLog(path, scrub).lines), /qq/);
  }
});
