import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { connect, createServer } from 'node:net';
import { test } from 'node:test';
import { openBrowser, skip } from '../support/chromium.js';
import { findProgram, launch, needs, ownServer, tempFile, tempPath, until } from '../support/harness.js';

const MARKUP = '<img src=x onerror=alert(1)>';

async function launchLive(t, args) {
  const run = launch([...args, `--out=${tempPath()}`]);
  t.after(() => run.child.kill());
  await until(() => /Live page: /.test(run.seen.stderr));
  return { ...run, url: /Live page: (\S+)/.exec(run.seen.stderr)[1] };
}

test(
  'in Chromium, the page changes during a run, shows foreign words as text, and ends at the report',
  { skip },
  async (t) => {
    const page = await (await openBrowser(t)).newPage({ viewport: { width: 375, height: 800 } });
    const scenario = tempFile(
      'chat.js',
      `export const timers = ['chat'];
     export default async function (user) {
       if (user.index === 0) user.fail(new Error(${JSON.stringify(MARKUP)}));
       while (!user.signal.aborted) await user.sleep(100).then(() => user.time('chat', 42));
     }`,
    );
    const { url, done } = await launchLive(t, [
      '--live',
      '-n',
      '5',
      `--scenario=${scenario}`,
      '--duration=6s',
      '--threshold=chat.p95<10ms',
    ]);
    const surprises = [];
    page
      .on('request', (each) => each.url().startsWith(url) || surprises.push(each.url()))
      .on('console', (message) => surprises.push(message.text()))
      .on('pageerror', (error) => surprises.push(error));
    await page.goto(url);
    const shows = (pattern) => until(async () => pattern.test(await page.innerText('body')));
    await shows(
      /Clients online\s+5\s+chat p95\s+42 ms\s+Errors\s+1\s+Server CPU\s+\d+%\s+Server memory\s+[\d.]+ MB/,
    );
    await shows(/does not hold\s+chat\.p95<10ms\s+42 ms/);
    assert.ok((await page.innerText('#errors')).includes(MARKUP));
    assert.equal(await page.locator('img').count(), 0);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    const picture = () => page.evaluate(() => document.querySelector('canvas').toDataURL());
    const first = await picture();
    await until(async () => (await picture()) !== first);

    await page.waitForURL(`${url}report`);
    await shows(/chat\.p95<10ms was broken/);
    const { code, stderr } = await done;
    assert.equal(code, 99);
    assert.match(stderr, /5 online, chat p95 42 ms, 1 error, server CPU \d+%/);
    assert.deepEqual(surprises, []);
  },
);

test(
  'promtool accepts /metrics, and a viewer that never reads does not hold the run',
  { skip: needs(findProgram('promtool'), 'promtool') },
  async (t) => {
    const server = await ownServer(t, { deliveryDelayMs: 60 });
    const load = ['-n', '4', '--scenario=broadcast', '--duration=3s', '--threshold=errorRate<1%'];
    const { url, done } = await launchLive(t, ['--live', `--url=${server.url}`, ...load]);
    const stalled = connect(new URL(url).port, '127.0.0.1')
      .pause()
      .on('error', () => {});
    t.after(() => stalled.destroy());
    stalled.write('GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n');

    let text;
    await until(async () => /timer="delivery"/.test((text = await (await fetch(`${url}metrics`)).text())));
    const { status, stdout, stderr } = spawnSync('promtool', ['check', 'metrics'], {
      input: text,
      encoding: 'utf8',
    });
    assert.equal(status, 0, stdout + stderr);
    assert.match(text, /^signalbench_clients_online 4$/m);
    assert.match(text, /^signalbench_threshold_holding\{threshold="errorRate<1%"\} 1$/m);
    assert.match(text, /^signalbench_latency_seconds_bucket\{timer="delivery",le="0.05"\} 0$/m);
    assert.match(text, /^signalbench_latency_seconds_bucket\{timer="delivery",le="30"\} [1-9]/m);
    assert.doesNotMatch(text, /^signalbench_server_/m, 'what is not measured has no sample');
    assert.doesNotMatch(text, /^(?!signalbench_|#|$)/m);
    assert.equal((await done).code, 0);
  },
);

test('the page only reads, answers no foreign name, and needs the token beyond loopback', async (t) => {
  const statusOf = async (url, options) => {
    const [response] = await once(request(url, { agent: false, ...options }).end(), 'response');
    return response.destroy().statusCode;
  };
  const load = ['-n', '1', '--duration=30s'];
  const { url } = await launchLive(t, ['--live', ...load]);
  assert.equal(await statusOf(url), 200);
  assert.equal(await statusOf(url, { method: 'POST' }), 405);
  for (const path of ['', 'events', 'metrics', 'report'])
    assert.equal(await statusOf(url + path, { headers: { host: '127.0.0.1.example.com' } }), 403);

  for (const [live, message] of [
    ['0.0.0.0:0', /need a token/],
    [new URL(url).port, /cannot listen .*EADDRINUSE/],
  ]) {
    const { code, stderr } = await launch([`--live=${live}`, ...load]).done;
    assert.equal(code, 2);
    assert.match(stderr, message);
  }

  // This is loopback to the kernel, but not by name, so it needs the token and nothing leaves the machine.
  const guarded = await launchLive(t, ['--live=[::ffff:127.0.0.1]:0', '--metrics-token=sesame', ...load]);
  const at = `http://127.0.0.1:${new URL(guarded.url).port}/`;
  for (const [options, status] of [
    [{}, 401],
    [{ auth: 'sesame:wrong' }, 401],
    [{ auth: 'anyone:sesame' }, 200],
    [{ headers: { authorization: 'Bearer sesame' } }, 200],
  ]) {
    for (const path of ['', 'events', 'metrics']) assert.equal(await statusOf(at + path, options), status);
  }
  assert.doesNotMatch(guarded.seen.stderr, /sesame/);
});

test(
  'in Chromium, nothing holds while the server is stopped, and a hidden line stays hidden',
  { skip },
  async (t) => {
    const page = await (await openBrowser(t)).newPage();
    const server = await ownServer(t);
    const load = [
      '-n',
      '4',
      '--scenario=broadcast',
      '--message-rate=5',
      '--duration=60s',
      '--threshold=errorRate<1%',
    ];
    const { url } = await launchLive(t, ['--live', `--url=${server.url}`, ...load]);
    await page.goto(url);
    const isIn = (isSilent, standing) => async () =>
      (await page.locator('#status.failed').count()) === Number(isSilent) &&
      (await page.innerText('#thresholds')).startsWith(standing);
    await until(isIn(false, 'holds'));
    const latency = page.locator('canvas[aria-label="Latency of delivery"]');
    await latency.evaluate((canvas) => globalThis.Chart.getChart(canvas).hide(1));

    process.kill(server.pid, 'SIGSTOP');
    await until(isIn(true, 'not yet known')).finally(() => process.kill(server.pid, 'SIGCONT'));
    await until(isIn(false, 'holds'));
    assert.deepEqual(
      await latency.evaluate((canvas) =>
        [0, 1].map((line) => globalThis.Chart.getChart(canvas).isDatasetVisible(line)),
      ),
      [true, false],
    );
  },
);

test('in Chromium, the page says when its stream is cut, and recovers', { skip }, async (t) => {
  const page = await (await openBrowser(t)).newPage();
  const { url } = await launchLive(t, ['--live', '-n', '4', '--scenario=broadcast', '--duration=60s']);
  const { port } = new URL(url);
  const sockets = new Set();
  const relay = createServer((near) => {
    const far = connect(port, '127.0.0.1');
    for (const socket of [near, far]) sockets.add(socket.on('error', () => {}));
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const cut = () => sockets.forEach((socket) => socket.destroy());
  t.after(() => relay.close() && cut());
  await page.goto(`http://127.0.0.1:${relay.address().port}/`);
  const points = () =>
    page.evaluate(
      () => globalThis.Chart.getChart(document.querySelector('canvas'))?.data.datasets[0].data.length,
    );
  await until(async () => (await points()) > 0);

  cut();
  await page.locator('#status.failed').waitFor();
  const before = await points();
  await page.locator('#status:not(.failed)').waitFor();
  await until(async () => (await points()) > before);
});
