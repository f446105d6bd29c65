import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { OWN_SERVER, between, isRunning, needs, read, tempFile, tempPath, until } from './support/harness.js';
import { WS_SERVER, diagnose, talkTo, target } from './support/targets.js';

const onLinux = { skip: needs(process.platform === 'linux', 'Linux') };
const placeOf = ({ name, file, line }) => `${name} ${file.split('/').at(-1)}:${line}`;

describe('the agent', { concurrency: 2 }, () => {
  test("is found under npm start, beside the user's NODE_OPTIONS, and a stopped server shows as loop delay", async (t) => {
    const folder = tempPath('app');
    mkdirSync(folder);
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ scripts: { start: `node ${WS_SERVER}` } }));
    process.env.NODE_OPTIONS = '--title=mine';
    const opening = target(t, { serverCmd: `cd ${folder} && npm start` });
    const server = await opening.finally(() => delete process.env.NODE_OPTIONS);
    const { pid, title } = await (await talkTo(t, server))();
    assert.equal(title, 'mine');
    const before = await server.read(true);
    assert.ok(before.heapBytes > 1e6 && before.bytesRead > 100 && (await server.readLiveBytes()) > 1e6);
    assert.deepEqual([before.processes, before.pendingAcks], [1, null]);

    process.kill(pid, 'SIGSTOP');
    await server.read(false);
    await sleep(600);
    const { loopDelayMs } = await server.read(false);
    process.kill(pid, 'SIGCONT');
    between(loopDelayMs, 600, 30_000);
  });

  test('tells a call that blocks on a plain ws server, by its line', async (t) => {
    const server = await target(t, { serverCmd: `node ${WS_SERVER} doze`, profile: true });
    const ask = await talkTo(t, server);
    await ask(30);
    const { cause, owner, functions, events } = await diagnose(server);
    assert.deepEqual(
      [cause, owner, placeOf(functions[0]), events],
      ['blocking', 'own', 'doze ws-server.cjs:12', []],
    );
  });

  test('names who keeps Buffers, which lie outside the heap', async (t) => {
    const server = await target(t, {
      serverCmd: `node ${WS_SERVER} hoard`,
      profile: true,
      scenario: 'churn',
    });
    const ask = await talkTo(t, server);
    await server.readLiveBytes();
    await ask(100);
    const { leak } = await diagnose(server, { isLeak: true });
    assert.equal(placeOf(leak[0]), 'hoard ws-server.cjs:16');
    between(leak[0].bytes, 9e6, 11e6);
  });

  test('a server that it cannot enter runs as before, unless a profile or a tweak is asked for', async (t) => {
    const serverCmd = `NODE_OPTIONS= node ${WS_SERVER}`;
    const [plain, profiled, tweaked] = await Promise.all(
      [{}, { profile: true }, { tweak: 'coalesce' }].map((options) => target(t, { serverCmd, ...options })),
    );
    await Promise.all([
      assert.rejects(profiled.ready, { code: 'NO_AGENT', message: /^--profile needs.*NODE_OPTIONS/ }),
      assert.rejects(tweaked.ready, { code: 'NO_AGENT', message: /^--tweak needs/ }),
      plain.ready,
    ]);
    const { rssBytes, heapBytes } = await plain.read(true);
    assert.deepEqual([rssBytes > 1e7, heapBytes], [true, undefined]);
  });

  test('a tweak that finds no EasyRTC fails', async (t) => {
    const { ready } = await target(t, { serverCmd: `node ${WS_SERVER}`, tweak: 'coalesce' });
    await assert.rejects(ready, { code: 'NO_EASYRTC' });
  });

  test(
    'a child in a session of its own goes too, when the command dies before it listens',
    onLinux,
    async (t) => {
      const pids = tempFile('pids', '');
      const serverCmd = `setsid sh -c 'echo $$ > ${pids}; exec sleep 60' & until [ -s ${pids} ]; do :; done; exit 3`;
      const server = await target(t, { serverCmd });
      await assert.rejects(server.ready, /exited with code 3/);
      const stray = read(pids).trim();
      assert.ok(isRunning(stray));
      await server.stop();
      await until(() => !isRunning(stray), 5000);
    },
  );
});

describe('a tweak that goes wrong is named, with its line', { concurrency: 2 }, () => {
  const later = (code) => `export default () => {\n  setTimeout(() => { ${code} }, 100);\n};`;
  for (const [what, source, cause] of [
    [
      'sends to a parent',
      'export default () => {\n  process.send(null);\n};',
      /process\.send is not a function/,
    ],
    ['exits at its top level', '\nprocess.exit(0);', /process\.exit\(0\)/],
    ['throws later', later('throw new Error("no luck");'), /no luck/],
    ['spins later', later('for (;;);'), /held the event loop/],
  ]) {
    test(`one that ${what}`, async (t) => {
      const tweak = tempFile('tweak.mjs', source);
      const server = await target(t, { serverCmd: `node ${OWN_SERVER}`, tweak, timeout: '2s' });
      const { message } = await server.died.catch((failure) => failure);
      assert.match(message, cause);
      assert.match(message, /^The tweak .*tweak\.mjs:2\)\.$/);
    });
  }
});
