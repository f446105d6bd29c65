/** What the servers that we start have in common. */
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { Failure } from '../base/errors.js';

/** A short `--timeout` is meant for the clients, not for a server's start. */
export const MIN_START_MS = 15_000;
const MAX_LOG_CHARACTERS = 50e6;
const MAX_LINE_CHARACTERS = 1e6;

/** @param {import('../base/child.js').Child} child */
export async function deathOf(child) {
  const how = await child.ended;
  return new Failure('server', 'SERVER_DIED', `The server ${how}.${child.lastWords}`);
}

/**
 * Drains a server's output into a file, without its secrets. Past the size limit it is read and dropped.
 * @param {import('../base/child.js').Child} child
 * @param {string} path
 * @param {(text: string) => string} scrub
 */
export function keepLog(child, path, scrub) {
  let room = MAX_LOG_CHARACTERS;
  const append = (/** @type {string} */ text) => {
    if (!text || room <= 0) return;
    room -= text.length;
    const clean = scrub(text).replace(/[^\P{Cc}\t\r\n]/gu, '\ufffd');
    try {
      mkdirSync(dirname(path), { recursive: true });
      appendFileSync(
        path,
        room > 0 ? clean : `${clean}\n[The rest is left out: this log has reached 50 MB.]\n`,
      );
    } catch {
      // The record is on the same disk, and its writer tells the user.
      room = 0;
    }
  };
  for (const stream of [child.process.stdout, child.process.stderr]) {
    // Whole lines only, so that a secret is never cut in two.
    let partial = '';
    stream?.on('close', () => append(partial));
    stream?.on('data', (/** @type {string} */ chunk) => {
      const text = partial + chunk;
      const cut = text.length > MAX_LINE_CHARACTERS ? text.length : text.lastIndexOf('\n') + 1;
      partial = text.slice(cut);
      append(text.slice(0, cut));
    });
  }
}
