/** Records a visit with the signalbench that is installed in this folder, and runs the test that it writes. */
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { start } from '../test/support/apps/chat.js';

const signalbench = (...args) =>
  promisify(execFile)(process.execPath, ['node_modules/.bin/signalbench', ...args], { timeout: 90_000 });

const { server, books } = start();
await once(server.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${server.address().port}`;
const folder = mkdtempSync('visit-');
const headless = `#!/bin/sh\nexec chromium --headless --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' "$@"\n`;
writeFileSync(`${folder}/chrome`, headless, { mode: 0o755 });

const recording = signalbench(
  'record',
  `${url}/room/demo?auto`,
  `--browser=./${folder}/chrome`,
  `--out=${folder}/load`,
);
const isVisitOver = () => books.requests.filter((each) => each === 'GET /api/done').length === 2;
while (!isVisitOver()) await Promise.race([sleep(100), recording.then(() => assert.fail('It ended early'))]);
recording.child.kill('SIGINT');
await recording;

const flags = ['-n', '10', '--duration=1s', '--progress=none', '--json'];
const { stdout } = await signalbench(`--plan=${folder}/load/plan.yaml`, `--url=${url}`, ...flags);
const [{ clients, messages }] = JSON.parse(stdout).trials;
assert.deepEqual([clients.joined, messages.delivered > 0, messages.lost], [10, true, 0]);
console.log(`A recorded test passes on Node ${process.version}`);
server.close();
