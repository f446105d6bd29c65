import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { report } from '../lib/index.js';
import { openBrowser, skip } from './support/chromium.js';
import { ROOT, tempPath } from './support/harness.js';

test(
  'in Chromium, a report draws every chart offline, with no error, at both widths and in both themes',
  { skip },
  async (t) => {
    const out = tempPath();
    await report(join(ROOT, 'test/fixtures/run-v1'), { out });
    const browser = await openBrowser(t);
    for (const [width, colorScheme] of [
      [1280, 'light'],
      [375, 'dark'],
    ]) {
      const page = await browser.newPage({ viewport: { width, height: 800 }, colorScheme, offline: true });
      const events = [];
      page
        .on('request', (request) => events.push(request.url()))
        .on('console', (message) => events.push(message.text()))
        .on('pageerror', (error) => events.push(error));
      const url = pathToFileURL(join(out, 'report.html')).href;
      await page.goto(url);
      const { coloured, overflow } = await page.evaluate(() => ({
        overflow: document.documentElement.scrollWidth - innerWidth,
        coloured: [...document.querySelectorAll('canvas')].map((canvas) => {
          const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
          return data.filter((red, at) => at % 4 === 0 && Math.abs(red - data[at + 2]) > 100).length;
        }),
      }));
      assert.deepEqual(events, [url]);
      assert.ok(coloured.length >= 10 && coloured.every((pixels) => pixels > 30), String(coloured));
      assert.ok(overflow <= 0);
    }
  },
);
