import { chromium } from 'playwright-core';
import { findProgram, needs } from './harness.js';

const executablePath = process.env.CHROMIUM || findProgram('chromium');

export const skip = needs(executablePath, 'chromium on the PATH, or its path in CHROMIUM');

export async function openBrowser(t, flags = []) {
  const args = [
    '--disable-quic',
    '--disable-background-networking',
    '--disable-component-update',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ...flags,
  ];
  const browser = await chromium.launch({ executablePath, args });
  t.after(() => browser.close());
  return browser;
}
