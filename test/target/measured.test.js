import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { describe, test } from 'node:test';
import { buildPlan } from '../../lib/plan/plan.js';
import { watchMetrics } from '../../lib/target/metrics-client.js';
import { between, launch, listen, needs, tempFile } from '../support/harness.js';
import { ONE_PROCESS, SHAPED, measure } from '../support/shapes.js';

const onLinux = { skip: needs(process.platform === 'linux', 'Linux') };

describe('the figures are those of the server', { concurrency: 2 }, () => {
  test('with no ps, with the word docker, and beside a wrapper and a side job', onLinux, async () => {
    const job = `${process.execPath} -e 'setInterval(() => {}, 1000)'`;
    const { server, samples } = await measure(`echo docker up; ${job} & ${SHAPED}; true`, [], {
      PATH: '/none',
    });
    for (const { rssBytes } of samples) between(rssBytes, ...ONE_PROCESS);
    between(server.cpuSeconds, 0.01, 2);
  });

  test('an unsupported Node is refused by name', async () => {
    const pretend = tempFile(
      'node.cjs',
      "Object.defineProperty(process.versions, 'node', { value: '22.11.0' });",
    );
    const { code, stderr } = await launch(['--help'], { env: { NODE_OPTIONS: `--require ${pretend}` } }).done;
    assert.equal(code, 2);
    assert.match(stderr, /22\.11\.0.*22\.12/);
  });
});

describe('metrics', () => {
  async function metricsOf(t, answer, token = null) {
    const url = await listen(t, createServer(answer));
    const metrics = watchMetrics(url, token, (await buildPlan('run', { url })).endpoint);
    await metrics.open(0);
    return metrics;
  }
  const JVM =
    'jvm_memory_used_bytes{area="heap",id="a"} 3.0E6\njvm_memory_used_bytes{area="nonheap",id="b"} 5.0\n';

  test("are read under Micrometer's names", async (t) => {
    const text = `process_cpu_time_ns_total 2.5E9\nprocess_memory_rss_bytes 9.0E6\n${JVM}`;
    const { read } = await metricsOf(t, (_, response) => response.end(text));
    assert.deepEqual(await read(true), { cpuSeconds: 2.5, rssBytes: 9e6, heapBytes: 3e6 });
  });

  test('an older Micrometer gives CPU time by its share of the machine, and no resident memory', async (t) => {
    const { read } = await metricsOf(t, (_, response) =>
      response.end(`process_cpu_usage 0.5\nsystem_cpu_count 4.0\n${JVM}`),
    );
    const fromMs = performance.now();
    const [before, after] = [await read(true), await read(true)];
    between(after.cpuSeconds - before.cpuSeconds, 1e-6, (2 * (performance.now() - fromMs)) / 1000);
    assert.equal(after.rssBytes, undefined);
  });

  test('a redirect takes the token to no other origin, and is not followed to another host', async (t) => {
    const tokens = new Set();
    const other = await listen(
      t,
      createServer((request, response) => {
        tokens.add(request.headers.authorization);
        response.end('process_cpu_seconds_total 1\n');
      }),
    );
    const to = (location) => (_, response) => response.writeHead(307, { location }).end();
    await metricsOf(t, to(other), 'hushhush');
    assert.deepEqual([...tokens], [undefined]);
    await assert.rejects(metricsOf(t, to(other.replace('127.0.0.1', 'localhost'))), { code: 'NO_METRICS' });
    await assert.rejects(metricsOf(t, to('/metrics')), { code: 'NO_METRICS' });
  });
});
