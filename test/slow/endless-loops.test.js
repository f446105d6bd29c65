import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { OWN_SERVER, launch, ownServer, study, tempFile, tempPath } from '../support/harness.js';

/** It holds the event loop as an endless loop does, but spares the CPU. */
const LOOP = '\nfor (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);';

describe('an endless loop ends the run with its file and line', { concurrency: 2 }, () => {
  for (const [kind, when, source] of [
    ['scenario', 'as it acts', `export default () => {${LOOP}};`],
    ['protocol', 'in the probing login', `export const transport = 'socket.io', login = () => {${LOOP}};`],
  ]) {
    test(`of a ${kind}, ${when}`, async (t) => {
      const { url } = await ownServer(t);
      const flags = [`--${kind}=${tempFile(`${kind}.mjs`, source)}`, `--url=${url}`, `--out=${tempPath()}`];
      const { code, stderr } = await launch(['-n', '2', ...flags]).done;
      assert.equal(code, 1);
      assert.match(stderr, new RegExp(`The ${kind} held the event loop for 18 s \\(.*${kind}\\.mjs:2\\)`));
    });
  }
});

test('a server that never leaves a loop still gives the profile that names it', async () => {
  const fault = tempFile(
    'fault.cjs',
    `let sockets = 0;
    function findSeat() { for (;;); }
    require('diagnostics_channel').subscribe('net.server.socket', () => ++sockets > 12 && findSeat());`,
  );
  const serverCmd = `node -r ${fault} ${OWN_SERVER}`;
  const { trial } = await study({ serverCmd, profile: true, n: 16, timeout: '2s' });
  const [{ name, line }] = trial.diagnosis.functions;
  assert.deepEqual([trial.status, trial.diagnosis.cause, name, line], ['failed', 'cpu', 'findSeat', 2]);
});
