import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { between, cli, ownServer, read, readCsv, study, tempFile } from './support/harness.js';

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

test('the original easyrtc announces once, and unanswered acks are blamed for memory', async () => {
  const { summary } = await study({ n: 200, server: 'easyrtc', ack: 'always,never' });
  const [always, never] = summary.trials;
  assert.deepEqual([always.roomUpdates.messages, never.roomUpdates.messages], [19_900, 19_900]);
  assert.equal(never.server.peakPendingAcks, 19_900);
  assert.ok(always.server.peakPendingAcks < 5000);
  assert.ok(never.server.peakHeapBytes > always.server.peakHeapBytes + 10e6);
  assert.equal(always.rosters.wrong, 0);
  assert.match(summary.findings.join('\n'), /19,900 unanswered acks/);
  assert.doesNotMatch(summary.findings.join('\n'), /announced twice/);
});

test('every transport works on both servers, in rooms', async () => {
  const { summary } = await study({
    n: 12,
    roomSize: 5,
    transport: 'polling,upgrade',
    server: 'open-easyrtc,easyrtc',
  });
  const counts = summary.trials.map(({ params, roomUpdates, rosters }) => [
    params.server,
    roomUpdates.messages,
    rosters.wrong,
  ]);
  const expected = [
    ['open-easyrtc', 42, 0],
    ['easyrtc', 21, 0],
  ];
  assert.deepEqual(counts, [...expected, ...expected]);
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

test('a login of 200 ms reads as 200 ms, with exactly -c in flight', async (t) => {
  const server = await ownServer(t, { loginDelayMs: 200 });
  const { trial } = await study({ url: server.url, n: 20, c: 4 });
  between(trial.latencyMs.roundtrip.min, 199, 240);
  between(trial.latencyMs.auth.p50, 199, 240);
  assert.equal((await server.books()).peakInFlight, 4);
});

test("CPU time is within 10% of the server's own count", async () => {
  const ledger = tempFile('ledger.json', '');
  const tweak = tempFile(
    'ledger.mjs',
    `import { appendFileSync } from 'node:fs';
    export default ({ io }) => io.once('connection', () => {
      const start = process.cpuUsage();
      setInterval(() => appendFileSync(${JSON.stringify(ledger)}, ' ' + JSON.stringify(process.cpuUsage(start))), 50);
    });`,
  );
  const { trial } = await study({ n: 130, tweak });
  const { user, system } = JSON.parse(read(ledger).split(' ').at(-1));
  between(trial.server.cpuSeconds / ((user + system) / 1e6), 0.9, 1.1);
});

test('a 2 s stall under --rate=50 shows in every join that it delayed', async (t) => {
  const server = await ownServer(t, { stall: { at: 20, ms: 2000 } });
  const { trial, out } = await study({ url: server.url, n: 150, rate: 50, roomSize: 10 });
  assert.equal(trial.clients.joined, 150);
  assert.equal(trial.rates.joins.asked, 50);
  const rows = readCsv(out, 'connections.csv');
  assert.deepEqual(
    rows.map((row) => Math.round(row.startMs)),
    rows.map((_, index) => 20 * index),
  );
  between(rows.filter((row) => row.roundtripMs > 1000).length, 48, 110);
  between(trial.latencyMs.roundtrip.p95, 1800, 3000);
});

test('a tester whose event loop is blocked half the time says so', async () => {
  const scenario = tempFile(
    'blocking.mjs',
    `export async function login({ index, client }) {
      if (index === 0) setInterval(() => { for (const end = Date.now() + 100; Date.now() < end; ); }, 200);
      await client.login(null);
    }`,
  );
  const { summary, trial } = await study({ n: 40, rate: 30, scenario });
  assert.equal(trial.generator.limited, true);
  assert.match(summary.findings[0], /generator gave out/);
  assert.equal((await study({ n: 20, rate: 20 })).trial.generator.limited, false);
});
