/** What programs written against 0.1.0 rely on. The fixture was taken from that release, and is never edited. */
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import * as signalbench from 'signalbench';
import { parseArguments } from '../lib/cli/arguments.js';
import { collectGiven, parseGiven } from '../lib/plan/given.js';
import { ROOT, cli, freePort, launch, read, tempFile, tempPath } from './support/harness.js';

const RELEASE = JSON.parse(read(ROOT, 'test/fixtures/release-0.1.0.json'));
const STORED = join(ROOT, 'test/fixtures/run-v1');

async function valuesOf(...words) {
  const { command, options } = await parseArguments(words);
  return parseGiven(collectGiven(command, options));
}

test('every flag is taken by its commands, in every spelling', async () => {
  const spellings = [
    ...[0, 1, 2, 3].map((at) => (names) => names[at] ?? names[0]),
    ([name]) => name.replaceAll('-', '_'),
    ([name]) => name.replace(/-(.)/g, (_, letter) => letter.toUpperCase()),
  ];
  const styles = [
    (flag, value) => (value === null ? [flag] : [flag, value]),
    (flag, value) => [`${flag}=${value ?? 'yes'}`],
  ];
  for (const command of new Set(RELEASE.flags.flatMap(({ commands }) => commands))) {
    const flags = RELEASE.flags.filter(({ commands }) => commands.includes(command));
    const given = collectGiven(
      command,
      Object.fromEntries(flags.map(({ names, value }) => [names[0], value ?? true])),
    );
    assert.equal(given.size, flags.length);
    for (const spell of spellings) {
      for (const style of styles) {
        const words = flags.flatMap(({ names, value }) =>
          style(`${spell(names).length > 1 ? '--' : '-'}${spell(names)}`, value),
        );
        assert.deepEqual(await valuesOf(command, ...words), parseGiven(given), words.join(' '));
      }
    }
  }
  assert.equal((await valuesOf('--json', 'report', '--out', '007')).out, '007');
  assert.equal((await valuesOf('--insecure=no', '-n5')).insecure, false);
});

test('the summary has every field, and its type', async () => {
  const summary = await signalbench.report(STORED, { out: tempPath(), threshold: 'errorRate<1%' });
  for (const [path, type] of Object.entries(RELEASE.fields)) {
    const value = path.split('.').reduce((parent, key) => parent?.[key], summary);
    assert.notEqual(value, undefined, path);
    // Null means "not measured", which any figure may be.
    if (type !== 'null' && value !== null)
      assert.equal(Array.isArray(value) ? 'array' : typeof value, type, path);
  }
});

test('the library and the tweaks are exported by the same names', async () => {
  for (const name of ['run', 'capacity', 'report', 'compare'])
    assert.equal(typeof signalbench[name], 'function', name);
  for (const name of ['stock', 'dedupe', 'broadcast', 'coalesce', 'rooms', 'no-roster', 'silent'])
    assert.equal(typeof (await import(`signalbench/tweaks/${name}`)).default, 'function', name);
  await assert.rejects(signalbench.run({ n: 0 }), { name: 'UsageError' });
});

test('the exit codes are 0, 1, 2 and 99', async () => {
  const results = await Promise.all([
    launch(['--version']).done,
    cli(['report', STORED, '--threshold=errorRate<1%']),
    cli([`--url=127.0.0.1:${await freePort()}`]),
    cli(['report']),
    cli(['compare', STORED, STORED, '--threshold=roomUpdates.messages<1']),
  ]);
  assert.deepEqual(
    results.map(({ code }) => code),
    [0, 0, 1, 2, 99],
  );
  assert.equal(results[0].stdout, `${JSON.parse(read(ROOT, 'package.json')).version}\n`);
});

test("a scenario and a tweak of the user's own run, and the library's signal ends the run", async () => {
  const tweak = tempFile(
    'adder.mjs',
    `export default ({ easyrtc, io }) => io.on('connection', (socket) =>
      socket.on('add', (a, b, reply) => reply(easyrtc.events && a + b)));`,
  );
  const acted = tempFile('acted', '');
  const scenario = tempFile(
    'adding.mjs',
    `import { appendFileSync } from 'node:fs';
    export const timers = ['adding'], counters = ['sum'], defaults = { duration: '2m' };
    export default async (user) => {
      user.count('sum', await user.client.request('add', user.index, user.members.length));
      user.time('adding', 7);
      appendFileSync(${JSON.stringify(acted)}, '.');
      await user.sleep(120_000);
    };`,
  );
  const stop = new AbortController();
  const watch = setInterval(() => read(acted) === '..' && stop.abort(), 20).unref();
  const { status, trials } = await signalbench.run(
    { noOfConnection: 2, scenario, tweak, out: tempPath() },
    { signal: stop.signal },
  );
  clearInterval(watch);
  const [{ clients, counters, latencyMs }] = trials;
  assert.deepEqual(
    [status, clients.joined, counters.sum.count, latencyMs.adding.max],
    ['interrupted', 2, 5, 7],
  );
});

test('a stored run gives the figures that its own release gave', async () => {
  const folder = join(ROOT, 'test/fixtures/run-v1-stages');
  const summary = await signalbench.report(folder, { out: tempPath() });
  const assertSame = (then, now, path) => {
    if (then && typeof then === 'object')
      for (const key in then) assertSame(then[key], now?.[key], `${path}.${key}`);
    else assert.ok(then === now || Math.abs(then - now) < 1e-9 * then, path);
  };
  assertSame(JSON.parse(read(folder, 'figures.json')), summary, 'summary');
});
