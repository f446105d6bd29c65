import assert from 'node:assert/strict';
import { dirname } from 'node:path';
import { test } from 'node:test';
import { createFrameReader } from '../../lib/target/profile/frames.js';
import { chargeStack } from '../../lib/target/profile/owners.js';
import { scrubbedJson } from '../../lib/target/profile/scrubbed.js';
import { lineOfCall, nameAt } from '../../lib/target/profile/source-text.js';
import { tempFile } from '../support/harness.js';

/** The function at the start of a script's line. */
function frameIn(script, lineNumber) {
  const url = tempFile('main.js', script);
  const { name, file, line, kind } = createFrameReader(dirname(url))({ functionName: 'a', url, lineNumber });
  return `${kind} ${name} ${file.replace(/.*main\.js/, 'main.js')}:${line}`;
}

test('an inline map gives the source, and tells a library and a helper of the compiler from it', () => {
  const map = {
    version: 3,
    sources: ['webpack://app/./src/check.ts', 'node_modules/ws/lib/sender.js'],
    sourcesContent: ['\nexport function check(text: string) {}', null],
    names: [],
    mappings: 'AACA;ACAA;',
  };
  const script = `\n\n\n//# sourceMappingURL=data:application/json;base64,${btoa(JSON.stringify(map))}`;
  assert.deepEqual(
    [0, 1, 2].map((line) => frameIn(script, line)),
    ['own check src/check.ts:2', 'socket a ws/lib/sender.js:2', 'library a main.js:3'],
  );
});

test("without a usable map, plain code is the user's and a bundle is nobody's", () => {
  for (const url of ['gone.map', 'data:application/json;base64,e30=', 'data:,%', '.']) {
    assert.equal(frameIn(`function a() {}\n//# sourceMappingURL=${url}`, 0), 'own a main.js:1');
    assert.equal(frameIn(`var a = __commonJS({});\n//# sourceMappingURL=${url}`, 0), 'unmapped a main.js:1');
  }
  assert.equal(frameIn('a=()=>1;'.repeat(300), 0), 'unmapped a main.js:1');
  assert.equal(frameIn(`const icon = '${'x'.repeat(3000)}';`, 0), 'own a main.js:1');
});

test('a name is read wherever in its declaration the map points', () => {
  for (const marked of [
    'export async function check|(text: string) {',
    'export function |check<T>(text: T) {',
    '  private async check|(text) {',
    'const check: Rule = |async (text) => {',
    'const check = (|text) => {',
    '  check: |function (text) {',
  ])
    assert.equal(nameAt(marked.replace('|', ''), marked.indexOf('|'), true), 'check', marked);
  assert.equal(nameAt('const check = (text) => {', 14, false), 'check');
  for (const column of [0, 8]) assert.equal(nameAt("on('a', async (text) => {", column, false), undefined);
});

const SOURCE = `function dispatch(name) {
  // check runs first
  check(name);
  log(name);
  log(handlers[name].filter((each) => each()));
}
on('join', () => {
  check();
});`;

test("a calling line is the caller's only mention of the callee", () => {
  const lines = ['check', 'log', 'on'].map((callee) => lineOfCall(SOURCE.split('\n'), 1, callee));
  assert.deepEqual(lines, [3, undefined, undefined]);
});

test('a nameless function belongs to the one it is written in, and not to a dispatcher', () => {
  const url = tempFile('main.js', SOURCE);
  const readFrame = createFrameReader(dirname(url));
  const dispatcher = readFrame({ functionName: 'dispatch', url, lineNumber: 0 });
  const charged = (lineNumber) => chargeStack([readFrame({ functionName: '', url, lineNumber }), dispatcher]);
  assert.deepEqual([charged(4).site.line, charged(6).site.line], [1, 7]);
});

test("a function's event is scrubbed", () => {
  assert.equal(
    scrubbedJson({ event: 'secret' }, () => '*'),
    '{"event":"*"}',
  );
});
