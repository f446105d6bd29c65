/** What other programs read is read back here, and writes are made to fail. */
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { SaxesParser } from 'saxes';
import { parse as parseYaml } from 'yaml';
import { analyse } from '../support/synthetic.js';
import { printable } from '../../lib/base/format.js';
import { announceLength } from '../../lib/plan/estimate.js';
import { buildPlan } from '../../lib/plan/plan.js';
import { readRun } from '../../lib/record/reader.js';
import { writeReports } from '../../lib/report/files.js';
import { renderJunit } from '../../lib/report/formats/junit.js';
import { renderMarkdown } from '../../lib/report/formats/markdown.js';
import { renderYaml } from '../../lib/report/formats/yaml.js';
import { ROOT, launch, needs, read, tempFile, tempPath, until } from '../support/harness.js';

const STORED = join(ROOT, 'test/fixtures/run-v1');
const analysis = analyse([await readRun(STORED)], ['roundtrip.p95<1us', 'errorRate<1%']);
const awkward = fc.string({
  unit: fc.constantFrom(
    ...'a1 \n\t"\'\\<>&#*_`|[]()!$~=:+-.\0\x1b\x7f\x85\u2028\u2029\ufeff\uffffé🔑',
    ...['no', '1:30', '1e-7', '2026-01-01', ']]>', '```', '&amp;', '1. '],
  ),
  minLength: 1,
});
const documents = fc.sample(
  fc.dictionary(awkward, fc.oneof(awkward, fc.array(fc.constantFrom(1e-7, -2e21, 1.5e-9, 0, null, true)))),
  100,
);
const asJson = (value) => JSON.parse(JSON.stringify(value));

test('YAML is read back unchanged', () => {
  for (const value of documents) assert.deepEqual(parseYaml(renderYaml(value)), asJson(value));
});

const hasPyYaml = spawnSync('python3', ['-c', 'import yaml']).status === 0;
test('PyYAML reads the same', { skip: needs(hasPyYaml, 'python3 with PyYAML') }, () => {
  const all = asJson([analysis.summary, ...documents]);
  const script = 'import json, sys, yaml; print(json.dumps(yaml.safe_load(sys.stdin.buffer)))';
  assert.deepEqual(JSON.parse(execFileSync('python3', ['-c', script], { input: renderYaml(all) })), all);
});

test('JUnit is well formed, and each failure gives its reason in its body', () => {
  fc.assert(
    fc.property(awkward, (variant) => {
      const thresholds = analysis.thresholds.map((result) => ({ ...result, variant }));
      const [parser, tags, bodies] = [new SaxesParser(), [], []];
      parser.on('opentag', (tag) => tags.push(tag));
      parser.on('text', (text) => text.trim() && bodies.push(text));
      parser.write(renderJunit({ ...analysis, analysis: { ...analysis, thresholds } })).close();
      const cases = tags.filter(({ name }) => name === 'testcase');
      assert.deepEqual({ ...tags[0].attributes }, { tests: String(cases.length), failures: '2' });
      assert.equal(cases.at(-1).attributes.classname, `signalbench.${printable(variant)}`);
      assert.equal(bodies.length, 2);
      for (const body of bodies) assert.match(body, /^roundtrip.p95<1us; measured: [\d.]+ ms/);
    }),
  );
});

test('in Markdown, text is read back as the same text and adds no markup', () => {
  const parse = (text) => {
    const groups = [
      { topic: 'findings', question: 'Any?', charts: [], sections: [{ list: [text] }, { code: text }] },
    ];
    return new MarkdownIt({ html: true }).parse(renderMarkdown({ ...analysis.document, groups }), {});
  };
  const shapeOf = (tokens) => tokens.map(({ type }) => type);
  const shape = shapeOf(parse('plain'));
  assert.ok(shape.includes('table_open'));
  fc.assert(
    fc.property(awkward, (text) => {
      fc.pre(printable(text).trim() !== '');
      const tokens = parse(text);
      assert.deepEqual(shapeOf(tokens), shape);
      const { children } = tokens[shape.indexOf('list_item_open') + 2];
      assert.deepEqual(
        children.map(({ type, content }) => [type, content]),
        [['text', printable(text).trim()]],
      );
      assert.equal(
        tokens[shape.lastIndexOf('fence')].content,
        `${text.split('\n').map(printable).join('\n')}\n`,
      );
    }),
    { numRuns: 60 },
  );
});

/** Runs under a limit on the size of files, in blocks of 512 bytes, which stands in for a full disk. */
const limited = (blocks, redirect = '') => ({
  prefix: ['sh', '-c', `trap "" XFSZ; ulimit -f ${blocks}; exec "$@" ${redirect}`, 'sh'],
});

test('a result that stdout takes only in part, or not at all, exits 1', async () => {
  const nearlyFull = tempFile('log', 'x'.repeat(4000 * 512 - 100));
  const cases = [
    [['report', STORED, '--json', `--out=${tempPath()}`], `>> ${nearlyFull}`],
    ...(existsSync('/dev/full') ? [[['--version'], '> /dev/full']] : []),
  ];
  for (const [words, redirect] of cases) {
    const { code, stderr } = await launch(words, limited(4000, redirect)).done;
    assert.equal(code, 1);
    assert.match(stderr, /^signalbench: Cannot write to stdout: the (file has reached|disk is full)/);
  }
  const { child, done } = launch(['--version']);
  child.stdout.destroy();
  assert.equal((await done).code, 0, 'a reader that has left is no failure');
});

test('a report that cannot be written leaves the earlier one whole', async () => {
  const folder = tempPath();
  cpSync(STORED, folder, { recursive: true });
  await writeReports(analysis, folder, { skipsPictures: true });
  const state = () => [readdirSync(folder), read(folder, 'summary.json')];
  const before = state();
  const { code, stderr } = await launch(['report', folder], limited(4)).done;
  assert.equal(code, 1);
  assert.match(stderr, /Cannot write to .*make room/);
  assert.deepEqual(state(), before);
});

test('a plan of more than ten minutes says how long before it starts', async () => {
  const lengthOf = async (options, command = 'run') => announceLength(await buildPlan(command, options));
  assert.equal(await lengthOf({ duration: '9m' }), null);
  assert.match(
    await lengthOf({ duration: '1m', tweak: 'stock,dedupe,silent' }),
    /at least 15 minutes, for 15 trials/,
  );
  assert.match(await lengthOf({ n: 9000, rate: 1 }), /at least 2.5 hours, for 1 trial/);
  assert.match(await lengthOf({ n: 1000, c: 1, latency: '150ms' }), /at least 20 minutes/);
  assert.match(await lengthOf({ duration: '5m' }, 'capacity'), /about 31 minutes/);

  const { child, seen, done } = launch(['-n', '1', '--duration=1h', `--out=${tempPath()}`]);
  await until(() => seen.stderr.includes('\n'));
  child.kill('SIGKILL');
  await done;
  assert.match(seen.stderr, /^Note: This will take at least 60 minutes/);
});
