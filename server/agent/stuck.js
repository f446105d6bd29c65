/** Hands over a profile from a server whose event loop never comes round, and so cannot answer on its socket. */
import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Worker, isMainThread, workerData } from 'node:worker_threads';

const EVENT = 'signalbench:stuck';
const CHECK_MS = 250;

/**
 * Once the tester has made the file `PATH.wanted`, a second thread has the main one write its profile to `PATH`.
 * @param {string} path
 * @param {() => object | undefined} takeProfile it runs in the middle of the server's own code
 */
export function offerProfileAt(path, takeProfile) {
  process.once(EVENT, () => {
    const profile = takeProfile();
    if (!profile) return;
    writeFileSync(`${path}.part`, JSON.stringify(profile));
    renameSync(`${path}.part`, path);
  });
  new Worker(new URL(import.meta.url), { workerData: { [EVENT]: path }, execArgv: [], env: {} })
    .on('error', () => {})
    .unref();
}

if (!isMainThread && workerData?.[EVENT]) {
  const timer = setInterval(() => {
    if (!existsSync(`${workerData[EVENT]}.wanted`)) return;
    clearInterval(timer);
    // An open session does not keep a thread alive.
    const alive = setInterval(() => {}, CHECK_MS);
    const session = new (createRequire(import.meta.url)('node:inspector').Session)();
    session.connectToMainThread();
    // A message would wait for the event loop, but the inspector interrupts running code.
    session.post('Runtime.evaluate', { expression: `process.emit('${EVENT}')` }, () => {
      session.disconnect();
      clearInterval(alive);
    });
  }, CHECK_MS);
}
