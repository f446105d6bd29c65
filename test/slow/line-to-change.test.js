import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { EVERY_EVENT, assertFindsEachLine, profile, project } from '../support/busy.js';
import { ROOT, study } from '../support/harness.js';

const run = (cwd, tool, ...args) =>
  execFileSync(process.execPath, [join(ROOT, 'node_modules', tool), ...args], { cwd, stdio: 'pipe' });

for (const library of ['socket.io', 'ws']) {
  test(`on ${library}, each cost has its owner, event and calling line`, async (t) => {
    const diagnosis = await profile(t, project('src/main.js'), 'node src/main.js', library, EVERY_EVENT);
    assertFindsEachLine(diagnosis, 'src/main.js', library);
  });
}

test('a minified bundle', async (t) => {
  const folder = project('src/main.ts');
  const flags = ['--bundle', '--platform=node', '--minify', '--sourcemap', '--outfile=dist/main.js'];
  run(folder, 'esbuild-wasm/bin/esbuild', 'src/main.ts', ...flags);

  await t.test('is read through its map', async (t) => {
    const diagnosis = await profile(t, folder, 'node dist/main.js', 'socket.io', EVERY_EVENT);
    assertFindsEachLine(diagnosis, 'src/main.ts', 'socket.io');
  });

  await t.test(
    'is read through an inline map, when a loader such as tsx compiles it in memory',
    async (t) => {
      const map = readFileSync(join(folder, 'dist/main.js.map'), 'base64');
      const code = readFileSync(join(folder, 'dist/main.js'), 'utf8').replace(
        'main.js.map',
        `data:application/json;base64,${map}`,
      );
      const loader = `require.extensions['.ts'] = (module, file) => module._compile(${JSON.stringify(code)}, file);`;
      writeFileSync(join(folder, 'loader.js'), `${loader}\nrequire('./src/main.ts');`);
      assertFindsEachLine(await profile(t, folder, 'node loader.js', 'ws', EVERY_EVENT), 'src/main.ts', 'ws');
    },
  );

  await t.test("has none of the user's own code without a map, and still has its fan-out", async (t) => {
    copyFileSync(join(folder, 'dist/main.js'), join(folder, 'dist/bare.js'));
    writeFileSync(join(folder, 'dist/main.js.map'), '{"damaged');
    const { owners, functions } = await profile(t, folder, 'node dist/bare.js', 'ws', {
      join: 30,
      shout: 400,
    });
    const ownerOf = (event) => functions.find((each) => each.event === event).owner;
    assert.deepEqual([owners.own, ownerOf('join'), ownerOf('shout')], [0, 'unmapped', 'fan-out']);
  });
});

for (const library of ['socket-io', 'websocket']) {
  test(`a plain broadcast on ${library} is fan-out under a real load`, async () => {
    const example = (name) => join(ROOT, `docs/examples/${library}-${name}.js`);
    const { trial } = await study({
      serverCmd: `node ${example('server')}`,
      protocol: example('protocol'),
      scenario: 'broadcast',
      n: 50,
      duration: '1s',
      profile: true,
    });
    const { owners, functions } = trial.diagnosis;
    const top = functions.find(({ owner }) => owner === 'fan-out');
    assert.ok(owners['fan-out'] > owners.own, JSON.stringify(trial.diagnosis));
    assert.equal(top.callers[0].file, `docs/examples/${library}-server.js`);
  });
}
