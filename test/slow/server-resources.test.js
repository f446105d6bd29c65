import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  OWN_SERVER,
  RUN,
  background,
  between,
  isRunning,
  ownServer,
  read,
  readCsv,
  study,
  tempFile,
} from '../support/harness.js';

const command = (behaviour) => `node ${OWN_SERVER} '${JSON.stringify(behaviour)}'`;
const quick = { n: 4, settle: '0' };
const outcomes = ({ trials }) => trials.map(({ clients, errors }) => errors[0]?.code ?? clients.joined);

describe("a server's CPU and memory", () => {
  test('--server-cmd follows a wrapper shell to the real process, and stops the whole tree', async () => {
    const pids = tempFile('pids', '');
    const serverCmd = `sleep 100 & echo $! > ${pids}; sh -c "${command({ spin: { afterMs: 1500, ms: 1500 } }).replaceAll('"', '\\"')}; true"`;
    const { trial, out } = await study({ serverCmd, n: 2, duration: '3s' });
    const samples = readCsv(out, 'resources.csv').filter((row) => row.source === 'server' && row.cpuPercent);
    const meanBetween = (from, to) =>
      samples
        .filter(({ atMs }) => atMs > from && atMs < to)
        .reduce((sum, row, _, all) => sum + row.cpuPercent / all.length, 0);
    between(meanBetween(500, 1200), 0, 15);
    between(meanBetween(1900, 2700), 70, 115);
    between(trial.server.cpuSeconds, 1.1, 1.9);
    assert.ok(trial.server.peakRssBytes > 40e6);
    assert.equal(isRunning(read(pids).trim()), false);
  });

  test('--pid, prom-client and monitor agree', async (t) => {
    const server = await ownServer(t, { hasMetrics: true, loginCpuMs: 30 });
    const monitor = await background(
      t,
      [process.execPath, RUN, 'monitor', `--pid=${server.pid}`, '--port=0', '--metrics-token=hushhush'],
      /http:\S+/,
    );
    const sources = [
      { pid: server.pid },
      { metricsUrl: `${server.url}/metrics` },
      { metricsUrl: monitor.match, metricsToken: 'hushhush' },
    ];
    const shares = [];
    for (const source of sources) {
      const before = (await server.books()).cpu;
      const { trial } = await study({ url: server.url, n: 40, ...source });
      const after = (await server.books()).cpu;
      const trueSeconds = (after.user + after.system - before.user - before.system) / 1e6;
      // The server's own count also covers the probe and the leaving.
      between(trial.server.cpuSeconds, 0.75 * trueSeconds, trueSeconds + 0.02);
      between(trial.server.peakRssBytes, 40e6, 300e6);
      shares.push(trial.server.cpuSeconds / trueSeconds);
    }
    between(Math.max(...shares) - Math.min(...shares), 0, 0.15);
    assert.match((await study({ url: server.url, metricsUrl: monitor.match })).trial.failure, /answered 401/);
  });

  test('serve publishes its books and its echo listeners', async (t) => {
    const { match: url } = await background(
      t,
      [process.execPath, RUN, 'serve', '--port=0', '--channel=https'],
      /http:[^\s,]+/,
    );
    const { summary } = await study({
      url,
      metricsUrl: url,
      scenario: 'echo',
      channel: 'https,relay,tcp',
      duration: '300ms',
      messageRate: 20,
      ...quick,
    });
    assert.deepEqual(outcomes(summary), [4, 4, 'NO_ECHO_LISTENER']);
    assert.ok(summary.trials[0].server.bytesRead >= 24 * 1024);
  });
});
