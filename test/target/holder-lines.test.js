import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { findAdditions } from '../../lib/target/holders/lines.js';
import '../support/harness.js';

const linesOf = (source, holder) => findAdditions(source, holder).map(({ lineNumber }) => lineNumber);
const noise = fc.array(
  fc.constantFrom(
    '',
    'other.set(a, b);',
    'my$all.push(a);',
    '// $all.add(a)',
    '$all.get(a);',
    'if ($all[a] === b) c();',
    "bus.on('x', other);",
    'setInterval(other, 5);',
  ),
);

test('of any lines, only the one that adds to a collection is found', () => {
  const adding = fc.constantFrom(
    '$all.set(a, b);',
    'this.$all.add(a);',
    '$all.get(f(a))?.push(b);',
    '$all[a.id] = b;',
    '$all[a] ??= [];',
  );
  fc.assert(
    fc.property(noise, adding, noise, (before, line, after) => {
      const source = [...before, line, ...after].join('\n');
      assert.deepEqual(linesOf(source, { kind: 'map', name: '$all', position: null }), [before.length]);
    }),
  );
});

test("a callback's call is found, whether the function is written in it or passed by name", () => {
  // V8 places a function at its parameters, which ^ marks.
  const cases = fc.constantFrom(
    ['listener', 0, "bus.on('news', ^(a) => b);"],
    ['listener', 0, "bus.once(\n'news',\nasync function named^(a) {});"],
    ['listener', 1, "const send = ^(a) => b;\nbus.on('news', send);\nbus.on('close', send);"],
    ['listener', 1, "function send^(a) {}\nbus.on('news', send.bind(c));"],
    ['timer', 0, 'setInterval(^() => b, 5);'],
    ['timer', 1, 'const beat = async ^() => b;\nsetInterval(beat, 5);'],
  );
  fc.assert(
    fc.property(noise, cases, noise, (before, [kind, line, code], after) => {
      const head = [...before, code.split('^')[0]].join('\n').split('\n');
      const position = { lineNumber: head.length - 1, columnNumber: head.at(-1).length };
      const source = [...before, code.replace('^', ''), ...after].join('\n');
      assert.deepEqual(linesOf(source, { kind, name: 'setInterval', event: 'news', position }), [
        before.length + line,
      ]);
    }),
  );
});
