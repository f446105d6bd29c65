import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { report } from '../lib/index.js';
import { ROOT, RUN, background, findProgram, needs, tempPath } from './support/harness.js';

const executablePath = process.env.CHROMIUM || findProgram('chromium');

async function openBrowser(t) {
  const args = [
    '--disable-quic',
    '--disable-background-networking',
    '--disable-component-update',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  ];
  const browser = await chromium.launch({ executablePath, args });
  t.after(() => browser.close());
  return browser;
}

describe(
  'in Chromium',
  { skip: needs(executablePath, 'chromium on the PATH, or its path in CHROMIUM') },
  () => {
    test('a report draws every chart offline, with no error, at both widths and in both themes', async (t) => {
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
    });

    for (const server of ['open-easyrtc', 'easyrtc']) {
      test(`${server}'s own browser client keeps its roster under each tweak`, async (t) => {
        const browser = await openBrowser(t);
        const pages = await Promise.all([0, 1, 2].map(() => browser.newPage()));
        for (const tweak of ['dedupe', 'broadcast', 'coalesce', 'rooms']) {
          const { match: url, child } = await background(
            t,
            [process.execPath, RUN, 'serve', '--port=0', `--server=${server}`, `--tweak=${tweak}`],
            /http:[^\s,]+/,
          );
          for (const [number, page] of pages.entries()) {
            await page.goto(`${url}/metrics`);
            for (const script of ['socket.io/socket.io.js', 'easyrtc/easyrtc.js'])
              await page.addScriptTag({ url: `${url}/${script}` });
            await page.evaluate((name) => {
              const { easyrtc } = window;
              easyrtc.setUsername(name);
              easyrtc.setRoomOccupantListener((room, others) => {
                window.room = room;
                window.seen = Object.values(others)
                  .map(({ username, presence, apiField }) =>
                    [username, presence.status, apiField?.mood?.fieldValue].join(),
                  )
                  .sort()
                  .join(' ');
              });
              return new Promise((resolve, reject) => {
                setTimeout(reject, 10_000, 'no login');
                easyrtc.connect('default', resolve, reject);
              });
            }, `user${number}`);
          }
          const sees = (page, text) =>
            page.waitForFunction((expected) => window.seen === expected, text, {
              timeout: 10_000,
              polling: 20,
            });
          await pages[1].evaluate(() => {
            window.easyrtc.updatePresence('away', 'lunch');
            window.easyrtc.setRoomApiField(window.room, 'mood', 'calm');
          });
          await sees(pages[0], 'user1,lunch,calm user2,,');
          await sees(pages[2], 'user0,, user1,lunch,calm');
          await pages[0].evaluate(() => window.easyrtc.disconnect());
          await sees(pages[1], 'user2,,');
          await child.stop();
        }
      });
    }
  },
);
