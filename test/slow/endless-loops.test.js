import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { launch, ownServer, tempFile, tempPath } from '../support/harness.js';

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
