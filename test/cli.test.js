import assert from 'node:assert/strict';
import { mkdirSync, readdirSync } from 'node:fs';
import { describe, test } from 'node:test';
import { parseArguments } from '../lib/cli/arguments.js';
import { COMMANDS } from '../lib/cli/command-table.js';
import { OPTIONS, appliesTo } from '../lib/plan/options.js';
import { buildPlan } from '../lib/plan/plan.js';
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

const outputOf = async (...words) => (await parseArguments(words)).output;

test('the main help fits two screens, and that of run is grouped and says what each tweak gives up', async () => {
  const { code, stdout } = await launch(['--help']).done;
  assert.equal(code, 0);
  assert.ok(stdout.split('\n').length <= 64);
  assert.match(stdout, /Commands:[^]*--no-of-connection[^]*Examples:/);
  assert.match(
    await outputOf('run', '--help'),
    /Load:[^]*Examples:[^]*Scenarios:[^]*silent .*Gives up: rosters go stale/,
  );
});

test("a command's help lists its flags and no others", async () => {
  for (const [name, { flagsOf = name }] of Object.entries(COMMANDS)) {
    const help = await outputOf('help', name);
    const listed = [...help.matchAll(/^ {2}(?:-\w,| {3}) --([\w-]+)/gm)].map(([, flag]) => flag);
    const own = OPTIONS.filter((option) => appliesTo(option, flagsOf)).map(({ flag }) => flag);
    assert.deepEqual(listed, [...own, 'version', 'help'], name);
  }
});

test('the shell can complete commands, and the flags of each', async () => {
  assert.match(await outputOf('completion'), /--get-yargs-completions/);
  const offered = (...words) => outputOf('--get-yargs-completions', 'signalbench', ...words);
  assert.match(await offered('cap'), /^capacity/m);
  assert.match(await offered('--ra'), /^--rate/m);
  assert.match(await offered('report', '--'), /^--threshold/m);
  assert.doesNotMatch(await offered('report', '--'), /^--rate/m);
  assert.match(await offered('--scenario', ''), /^avatars$/m);
  assert.match(await offered('capacity', '--tweak', '=', 'co'), /^coalesce$/m);
  assert.match(await offered('--protocol', 'p'), /^peerjs$/m);
  // With nothing on offer, the shell completes the names of files.
  for (const words of [
    ['--plan', 'c'],
    ['--users', ''],
    ['report', 'r'],
    ['compare', 'a', ''],
  ])
    assert.equal((await offered(...words)).trim(), '');
  assert.match(await offered('--json', 'cap'), /^capacity/m);
});

test('the words after -- reach monitor as they were typed', async () => {
  const words = ['node', 'my server.js', '--port=007', '--help', '-n', '1e3', '--', '--json=yes', 'help'];
  assert.deepEqual(await parseArguments(['monitor', '--port', '0', '--', ...words]), {
    command: 'monitor',
    options: { port: '0' },
    operands: words,
  });
  await assert.rejects(parseArguments(['serve', '--', 'node']), /takes nothing after/);
  await assert.rejects(parseArguments(['monitor', 'node']), /belongs to no flag/);
});

test('no mistake on the command line shows a secret', async () => {
  const mistakes = [
    [['--header', 'Authorization:', 'Bearer', 'hunter2'], /after --header belongs to no flag/],
    [['--header Authorization: Bearer hunter2'], /--header has run into its value/],
    [['--metrics-token:hunter2'], /--metrics-token has run into its value/],
    [['--metrics-token', '--hunter2'], /--metrics-token needs a value/],
    [['--auth', '-k=hunter2'], /--auth needs a value/],
    [['--credentail=token=hunter2'], /did you mean --credential/],
    [['http://ann:hunter2@127.0.0.1'], /a server goes in --url/],
    [['--redis=redis://:hunter2%@127.0.0.1'], /percent-encoded/],
    [['--metrics-url=ftp://127.0.0.1/?key=hunter2'], /expected a URL/],
  ];
  for (const [words, message] of mistakes) {
    const planning = parseArguments(words).then(({ options }) => buildPlan('run', options));
    await assert.rejects(planning, (error) => {
      assert.match(error.message, message);
      assert.doesNotMatch(error.message, /hunter/);
      return error.name === 'UsageError';
    });
  }
});

test('a command that starts and ends with a quoted word keeps its quotes', async () => {
  for (const command of ['"/my tools/node" "server.js"', `'node' 'my server.js'`, `"node" 'server.js'`]) {
    for (const words of [[`--server-cmd=${command}`], ['--server-cmd', command]])
      assert.equal((await parseArguments(words)).options['server-cmd'], command);
  }
  assert.equal((await parseArguments(['--server-cmd="npm start"'])).options['server-cmd'], 'npm start');
  const operands = ['node', '--title="a" "b"'];
  assert.deepEqual((await parseArguments(['monitor', '--', ...operands])).operands, operands);
});
