import assert from 'node:assert/strict';
import { test } from 'node:test';
import { between, ownServer, read, readCsv, study, tempFile } from '../support/harness.js';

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
      const timer = setInterval(() => appendFileSync(${JSON.stringify(ledger)}, ' ' + JSON.stringify(process.cpuUsage(start))), 50);
      // The figures end before the clients leave.
      io.on('connection', (socket) => socket.on('disconnect', () => io.engine.clientsCount > 100 && clearInterval(timer)));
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
