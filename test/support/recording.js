import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { openBrowser } from './chromium.js';
import { launch, listen, tempPath } from './harness.js';

export async function serve(t, app, behaviour) {
  const { server, books } = await app.start(behaviour);
  return { url: await listen(t, server), books };
}

/** Two people use an app in Chromium. Its page sets `isIn`, and has a function `act`. */
export async function saveVisit(t, url, { enter }, rounds = 6) {
  const browser = await openBrowser(t);
  const windows = [];
  for (const name of ['alice', 'bob']) {
    const path = tempPath(`${name}.har`);
    const page = await (await browser.newContext({ recordHar: { path } })).newPage();
    await enter(page, url, name);
    await page.waitForFunction('window.isIn');
    await sleep(400);
    windows.push({ path, page });
  }
  for (let round = 0; round < rounds; round++) {
    for (const { page } of windows) await Promise.all([page.evaluate('act()'), sleep(200)]);
  }
  for (const { page } of windows) await page.context().close();
  await browser.close();
  return windows.map(({ path }) => path);
}

export async function record(operands) {
  const out = tempPath('load');
  const result = await launch(['record', ...operands, `--out=${out}`]).done;
  assert.equal(result.code, 0, result.stderr);
  return { ...result, out, plan: `${out}/plan.yaml` };
}
