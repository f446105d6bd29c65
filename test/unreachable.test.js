import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { describe, test } from 'node:test';
import { cli, freePort, listen, study } from './support/harness.js';

const kinds = ({ errors }) => errors.map(({ stage, code, count }) => `${count} ${stage} ${code}`);

describe('failures', { concurrency: 2 }, () => {
  test('a closed port stops the study before any load', async () => {
    const { code, stderr, summary } = await cli([`--url=127.0.0.1:${await freePort()}`, '-c', '1,2,3']);
    assert.deepEqual(
      [code, summary.status, summary.trials.length, summary.trials[0].latencyMs.roundtrip],
      [1, 'failed', 1, null],
    );
    assert.match(stderr, /ECONNREFUSED.*Check that the server is running/);
  });

  for (const [status, hint] of [
    [404, /--path/],
    [403, /--header/],
    [301, /redirects/],
    [502, /proxy/],
    [200, /--path/],
  ]) {
    test(`an answer of ${status} is named`, async (t) => {
      const url = await listen(
        t,
        createServer((_, response) => response.writeHead(status).end('<html>')),
      );
      const { trial } = await study({ url });
      assert.deepEqual(kinds(trial), [`1 connect ${status === 200 ? 'NOT_SOCKET_IO' : `HTTP_${status}`}`]);
      assert.match(trial.errors[0].hint, hint);
    });
  }

  test('a port that accepts and says nothing times out', async (t) => {
    const { trial } = await study({ url: await listen(t, createTcpServer()), timeout: '500ms' });
    assert.deepEqual(kinds(trial), ['1 connect TIMEOUT']);
  });
});
