import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  ROOT,
  RUN,
  between,
  cli,
  findProgram,
  freePort,
  background,
  isRunning,
  needs,
  read,
  tempPath,
  until,
} from '../support/harness.js';
import { ONE_PROCESS, SHAPED, measure, npmStart } from '../support/shapes.js';

const isOneProcess = (samples) => samples.forEach(({ rssBytes }) => between(rssBytes, ...ONE_PROCESS));
const OWN_FILES = ['test/*', 'node_modules/*', 'package.json'].map((path) => ROOT + path);

/** The server's command under Node's permission model, with leave to read only these paths. */
function sandboxed(paths) {
  const has = (flag) => process.allowedNodeEnvironmentFlags.has(flag);
  const flags = [
    has('--permission') ? '--permission' : '--experimental-permission',
    ...['--allow-net'].filter(has),
    ...paths.map((path) => `--allow-fs-read='${path}'`),
  ];
  return SHAPED.replace(' ', ` ${flags.join(' ')} `);
}

describe('the server is measured, and only it', { concurrency: 3 }, () => {
  test('a server that ignores SIGTERM is killed, and that is said', async () => {
    const { code, notices } = await measure(`${SHAPED} deaf`);
    assert.deepEqual([code, notices.length], [0, 1]);
  });

  test("neither npm nor a side job counts, and the job's blocked loop is no freeze", async () => {
    const { code, server, samples } = await measure(npmStart(`${SHAPED} job`), ['--duration=5s']);
    assert.equal(code, 0);
    isOneProcess(samples);
    between(server.cpuSeconds, 0.01, 0.8);
    between(server.loopDelayMs.max, 0, 3500);
  });

  for (const policy of ['rr', 'none']) {
    test(`a cluster's primary does not count, and keeps its policy of ${policy}`, async () => {
      const { samples, notes } = await measure(`${SHAPED} cluster ${policy}`);
      isOneProcess(samples);
      assert.deepEqual(notes, [{ isRoundRobin: policy === 'rr' }]);
    });
  }

  test('--pid finds the worker under its primary', async (t) => {
    const PORT = await freePort();
    const command = `${SHAPED} cluster rr & until ${process.execPath} -e "net.connect(${PORT}, '127.0.0.1').end()"; do :; done; echo up; wait`;
    const { pid } = await background(t, ['sh', '-c', command], /up/, { env: { PORT } });
    const { trial } = await cli([`--url=127.0.0.1:${PORT}`, `--pid=${pid}`, '-n', '8']);
    between(trial.server.peakRssBytes, ...ONE_PROCESS);
  });

  test('sockets that a primary hands on are counted to the byte', async () => {
    const plain = (await measure(SHAPED)).server;
    const { server, samples } = await measure(`${SHAPED} sticky`);
    isOneProcess(samples);
    between(server.bytesRead / plain.bytesRead, 0.95, 1.05);
    between(server.bytesWritten / plain.bytesWritten, 0.95, 1.05);
  });

  test('a server in a worker thread gives its own loop delay and traffic', async () => {
    const { trial, server } = await measure(`${SHAPED} thread`, ['--duration=2s']);
    between(server.loopDelayMs.max, 600, Infinity);
    between(server.bytesWritten / trial.generator.bytesRead, 0.9, 1.1);
  });

  test("a thread that the agent cannot enter gives nulls, and not the idle main thread's figures", async () => {
    const { server, notices } = await measure(`${SHAPED} thread bare`);
    assert.deepEqual([server.loopDelayMs, server.peakHeapBytes, notices.length], [null, null, 1]);
  });

  test('a server behind a proxy of its own command counts, and its traffic once', async () => {
    const { trial, server, samples } = await measure(npmStart(`${SHAPED} proxied`), ['--duration=500ms']);
    for (const { rssBytes } of samples) between(rssBytes, 370e6, 470e6);
    between(server.bytesWritten / trial.generator.bytesRead, 0.9, 1.1);
  });

  test('a freeze is seen in the metrics of prom-client, behind a redirect', async () => {
    const port = await freePort();
    const flags = [`--port=${port}`, `--metrics-url=127.0.0.1:${port}`, '--duration=5s'];
    const { code, server } = await measure(`${SHAPED} metrics`, flags);
    between(server.loopDelayMs.max, 3500, Infinity);
    assert.equal(code, 1);
  });

  test("a script under Node's permission model runs without the agent, and that is said", async () => {
    for (const paths of [OWN_FILES, ['*']]) {
      const { code, server, notices } = await measure(npmStart(sandboxed(paths)));
      assert.deepEqual([code, server.loopDelayMs, server.bytesRead, notices.length], [0, null, null, 1]);
      between(server.peakRssBytes, ...ONE_PROCESS);
    }
  });

  test("monitor runs a server under Node's permission model too", async (t) => {
    const PORT = await freePort();
    const words = [process.execPath, RUN, 'monitor', '--port=0', '--', sandboxed(OWN_FILES)];
    const { match } = await background(t, words, /http:\S+/, { env: { PORT } });
    await until(() => fetch(`http://127.0.0.1:${PORT}`).catch(() => false));
    const { trial } = await cli([`--url=127.0.0.1:${PORT}`, `--metrics-url=${match}`, '-n', '8']);
    between(trial.server.peakRssBytes, ...ONE_PROCESS);
  });

  test('a server gets one SIGTERM, loses its clients, and has the time that it needs', async () => {
    const { notes, notices } = await measure(npmStart(`exec ${SHAPED} graceful`));
    assert.deepEqual([notes, notices], [[{ hasFinished: true }], []]);
  });

  test(
    'a Redis that the script daemonises is not the server, and does not outlive the run',
    { skip: needs(findProgram('redis-server') && process.platform === 'linux', 'redis-server on Linux') },
    async (t) => {
      const [socket, pidFile] = [tempPath('redis.sock'), tempPath('redis.pid')];
      const redis = `redis-server --port 0 --unixsocket ${socket} --save '' --daemonize yes --pidfile ${pidFile}`;
      const copy = `until [ -s ${pidFile} ]; do sleep 0.05; done; cp ${pidFile} ${pidFile}.kept`;
      const { server } = await measure(npmStart(`${redis}; ${copy}; ${SHAPED} subscribing ${socket}`), [
        '--duration=500ms',
      ]);
      const pid = Number(read(`${pidFile}.kept`));
      t.after(() => isRunning(pid) && process.kill(pid));
      assert.equal(isRunning(pid), false);
      assert.ok(server.peakHeapBytes > 0 && server.bytesRead > 0);
    },
  );

  for (const when of ['early', 'late']) {
    test(`a heap sampler that the server starts ${when} outlasts a profile`, async () => {
      const { code, notes } = await measure(`${SHAPED} sampling ${when}`, ['--profile', '--duration=1s']);
      assert.deepEqual([code, notes], [0, [{ hasOwnProfile: true }]]);
    });
  }
});
