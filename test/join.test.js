import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { between, cli, ownServer, read, readCsv, study } from './support/harness.js';

test('the main job counts every update, fits n² and writes every file', async () => {
  const { code, summary, trial, out } = await cli([
    '--no-of-connection=80',
    '--no-of-concurrent-connections=5',
  ]);
  assert.equal(code, 0);
  assert.deepEqual(trial.clients, {
    asked: 80,
    joined: 80,
    failed: 0,
    dropped: 0,
    peakOnline: 80,
    peakInFlight: 5,
  });
  assert.equal(trial.roomUpdates.messages, 80 * 79);
  between(trial.roomUpdates.exponent, 1.85, 2.15);
  assert.deepEqual(trial.rosters, { checked: 32, wrong: 0, largestRoom: 80 });
  assert.ok(trial.server.bytesWritten > trial.roomUpdates.bytes);
  assert.match(
    summary.findings.join('\n'),
    /grow as n²[^]*announced twice: 6,320 updates where 3,160 would do/,
  );
  assert.deepEqual(JSON.parse(read(out, 'summary.json')), summary);

  const rows = readCsv(out, 'connections.csv');
  assert.deepEqual(
    rows.map((row) => Number(row.index)),
    [...Array(80).keys()],
  );
  assert.deepEqual(
    rows.map((row) => Number(row.roomSize)).sort((a, b) => a - b),
    Array.from({ length: 80 }, (_, at) => at + 1),
  );
  assert.equal(Math.max(...rows.map((row) => Number(row.roundtripMs))), trial.latencyMs.roundtrip.max);
  assert.equal(readCsv(out, 'resources.csv').findLast((row) => row.source === 'server').online, '80');
  for (const chart of ['roundtrip', 'cpu', 'memory', 'fanout'])
    assert.ok(readFileSync(join(out, 'charts', `${chart}.png`)).length > 10_000);
});

test("our figures match the server's own books, and fast and plain clients load it alike", async (t) => {
  const seen = {};
  for (const client of ['fast', 'plain']) {
    const server = await ownServer(t);
    const { trial } = await study({ url: server.url, n: 50, c: 5, client, duration: '300ms' });
    const books = await server.books();
    assert.equal(trial.roomUpdates.messages, books.updates);
    assert.equal(books.peakOnline, 50);
    assert.ok(books.peakInFlight <= 5);
    assert.ok(books.acks >= books.updates);
    assert.equal(books.online, 0);
    assert.ok(books.leftAt.at(-1) - books.leftAt.at(-50) > 50, 'they leave a few at a time');
    assert.equal(trial.server.cpuSeconds, null);
    seen[client] = [
      trial.roomUpdates.messages,
      trial.roomUpdates.bytes,
      trial.generator.bytesRead,
      trial.generator.bytesWritten,
    ];
  }
  assert.deepEqual(seen.fast, seen.plain);
});
