import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { parseMetrics } from '../lib/target/metrics.js';
import { startSampler } from '../lib/target/sampler.js';
import { RUN, background, freePort, listen, until } from './support/harness.js';
import { WS_SERVER, diagnose, talkTo, target } from './support/targets.js';

const cpuLine = (seconds) => `process_cpu_seconds_total ${seconds}\nprocess_resident_memory_bytes 7\n`;

test('neither a label nor an exemplar is read as the value', () => {
  fc.assert(
    fc.property(fc.string(), fc.string(), fc.nat(), (label, trace, value) => {
      const exemplar = `# {trace_id=${JSON.stringify(trace)}} 0.5 1700000000`;
      for (const labels of ['', `{app=${JSON.stringify(`} 7 ${label}`)}}`]) {
        assert.deepEqual(parseMetrics(`process_cpu_seconds_total${labels} ${value} ${exemplar}\n# EOF\n`), {
          cpuSeconds: value,
        });
      }
    }),
  );
});

test("workers' CPU time adds up, and their loop lag does not", () => {
  const worker = (id, lag) =>
    `process_cpu_seconds_total{w="${id}"} 2\nnodejs_eventloop_lag_seconds{w="${id}"} ${lag}\n`;
  assert.deepEqual(parseMetrics(worker(1, 0.25) + worker(2, 0.5)), { cpuSeconds: 4, loopDelayMs: 500 });
});

test('a slow reading holds up neither the next nor the end', async () => {
  const samples = [];
  const never = new Promise(() => {});
  const read = async (isBoundary) => (isBoundary ? { cpuSeconds: samples.length } : never);
  const sampler = await startSampler({ read }, (sample) => samples.push(sample.cpuSeconds));
  await sleep(300);
  await sampler.sampleNow();
  await sampler.stop();
  assert.deepEqual(samples, [0, 1]);
});

describe('--metrics-url', { concurrency: 3 }, () => {
  const attach = async (t, answer, options) => {
    let scrapes = 0;
    const url = await listen(
      t,
      createServer(async (_, response) => response.end(await answer(scrapes++))),
    );
    return target(t, { url, metricsUrl: url, ...options });
  };

  test('processes that answer in turn are unusable, and a restart is not', async (t) => {
    const inTurn = await attach(t, (scrape) => cpuLine(scrape % 2 ? 1 : 3));
    await inTurn.ready;
    for (let count = 0; count < 4; count++) await inTurn.read(false);
    assert.equal(await inTurn.read(true), null);
    assert.match(inTurn.notices.join(), /unusable.*Several processes answer there in turn/);

    let cpuSeconds = 9;
    const restarting = await attach(t, () => cpuLine(cpuSeconds));
    await restarting.ready;
    cpuSeconds = 1;
    assert.deepEqual([await restarting.read(true), restarting.notices], [{ cpuSeconds: 1, rssBytes: 7 }, []]);
  });

  test('metrics that are slow with no load are not waited for again', async (t) => {
    let scrapes = 0;
    const server = await attach(t, () => sleep(2100, cpuLine(++scrapes)));
    await server.ready;
    assert.deepEqual([await server.read(true), scrapes], [null, 1]);
    assert.match(server.notices.join(), /take over \d s to answer/);
  });

  test('--profile says what it needs of them', async (t) => {
    const { ready } = await attach(t, () => cpuLine(1), { profile: true });
    await assert.rejects(ready, { code: 'NO_AGENT', message: /monitor -- COMMAND/ });
  });

  test('monitor starts a server, and profiles it behind the token', async (t) => {
    const PORT = await freePort();
    const words = [process.execPath, RUN, 'monitor', '--port=0', '--metrics-token=hushhush', '--'];
    const monitor = await background(t, [...words, 'node', WS_SERVER, 'doze'], /http:\S+/, { env: { PORT } });
    const options = { url: `127.0.0.1:${PORT}`, metricsUrl: monitor.match, profile: true };
    const request = { method: 'POST', headers: { 'signalbench-request': 'start-profile' } };
    assert.equal((await fetch(monitor.match, request)).status, 401);

    const headers = { authorization: 'Bearer hushhush' };
    await until(async () =>
      /signalbench_agents 1/.test(await (await fetch(monitor.match, { headers })).text()),
    );
    const server = await target(t, { ...options, metricsToken: 'hushhush' });
    await (
      await talkTo(t, server)
    )(30);
    assert.ok((await server.read(true)).loopDelayMs > 10 && (await server.readLiveBytes()) > 1e6);
    const { cause, functions } = await diagnose(server);
    assert.deepEqual([cause, functions[0].name], ['blocking', 'doze']);
    monitor.child.process.kill('SIGTERM');
    assert.equal(await monitor.child.ended, 'exited with code 143');
    await assert.rejects(talkTo(t, server), /ECONNREFUSED/);
  });
});
