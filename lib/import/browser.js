/** Opens two windows of the user's own Chrome on a page, and keeps what they did until both are closed. */
import { accessSync, constants, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { UsageError, messageOf } from '../base/errors.js';
import { readHar } from './har.js';

const PROGRAMS = ['google-chrome', 'google-chrome-stable', 'chromium', 'chromium-browser', 'microsoft-edge'];
const OTHER_WAY = 'or save a HAR file from each of two browsers, and run "signalbench record A.har B.har"';
/** The first window has this long alone in the room, which shows what a newcomer changes. */
const ALONE_MS = 1000;

/** @param {string} path */
function isProgram(path) {
  try {
    return (accessSync(path, constants.X_OK), true);
  } catch {
    return false;
  }
}

/** @param {string | null} given */
async function launch(given) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const executablePath =
    given ?? PROGRAMS.flatMap((name) => folders.map((folder) => join(folder, name))).find(isProgram);
  const remedy = `install Chrome, give its path in --browser, ${OTHER_WAY}`;
  if (given && !isProgram(given)) throw new UsageError(`There is no Chrome at ${given}; ${remedy}`);
  try {
    return await chromium.launch({
      ...(executablePath ? { executablePath } : { channel: 'chrome' }),
      headless: false,
      // Chrome's sandbox does not start as root.
      chromiumSandbox: process.getuid?.() !== 0,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
  } catch (error) {
    const message = messageOf(error);
    if (/is not found/.test(message)) throw new UsageError(`Cannot find Chrome; ${remedy}`);
    const cause = /X ?server|\$DISPLAY/i.test(message) ? 'there is no display' : message.split('\n')[0];
    throw new UsageError(`Chrome did not start: ${cause}. Record on a desktop, ${OTHER_WAY}`);
  }
}

/**
 * @param {URL} url
 * @param {{ browser: string | null, insecure: boolean, signal: AbortSignal, onOpen: () => void }} options the signal ends the visit as closing does
 * @returns {Promise<{ name: string, requests: import('./har.js').Request[] }[]>}
 */
export async function watchVisit(url, { browser: program, insecure, signal, onOpen }) {
  const browser = await launch(program);
  // The files hold passwords, so only this user can read them, and they do not outlive the command.
  const folder = mkdtempSync(join(tmpdir(), 'signalbench-visit-'));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  process.once('exit', remove);
  try {
    const windows = [];
    for (const name of ['The first window', 'The second window']) {
      if (windows.length > 0) await sleep(ALONE_MS);
      const path = join(folder, `${windows.length}.har`);
      const context = await browser.newContext({
        recordHar: { path, content: 'embed' },
        viewport: null,
        ignoreHTTPSErrors: insecure,
      });
      const page = await context.newPage();
      // With a listener, a prompt for a name is left for the user to answer.
      context.on('dialog', () => {});
      await page.goto(url.href, { waitUntil: 'commit' }).catch((error) => {
        const cause = /net::\w+|Timeout/.exec(messageOf(error))?.[0] ?? 'the window was closed';
        throw new UsageError(
          `Cannot open ${url.origin}${url.pathname}: ${cause}. Check the address, and that the app is running`,
        );
      });
      windows.push({ name, path, context });
    }
    onOpen();
    while (!signal.aborted && windows.some(({ context }) => context.pages().length > 0)) await sleep(100);
    if (!browser.isConnected())
      throw new UsageError(
        'Chrome was quit, and took the recording with it. Record again, and close only its two windows',
      );
    for (const { context } of windows) await context.close();
    return windows.map(({ name, path }) => ({ name, requests: readHar(path) }));
  } finally {
    await browser.close();
    remove();
  }
}
