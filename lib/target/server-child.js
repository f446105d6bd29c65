/** What the servers that we start have in common. */
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { Failure } from '../base/errors.js';
import { parseTweak } from '../plan/tweak-specs.js';

/** A short `--timeout` is meant for the clients, not for a server's start. */
export const MIN_START_MS = 15_000;
/** A tweak that hangs should be named before its clients time out. */
const HANG_MS = { least: 1000, most: 10_000 };
const MAX_LOG_CHARACTERS = 50e6;
const MAX_LINE_CHARACTERS = 1e6;

/**
 * @param {import('../base/child.js').Child} child
 * @param {import('./agents.js').Agents | null} agents
 */
export async function deathOf(child, agents) {
  const how = await Promise.race([child.ended, ...(agents ? [agents.faulted] : [])]);
  return (
    agents?.findFault('server') ??
    new Failure('server', 'SERVER_DIED', `The server ${how}.`, { detail: child.lastWords })
  );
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

/**
 * Goes over a finished log again, for the secrets that were not known when it was written.
 * @param {string} path
 * @param {(text: string) => string} scrub
 */
export function scrubLog(path, scrub) {
  try {
    const pieces = readFileSync(path, 'utf8').match(/[^]{1,65536}.*/g) ?? [];
    writeFileSync(path, pieces.map((piece) => scrub(piece)).join(''));
  } catch {
    // There is no log, or one that cannot be made safe.
    rmSync(path, { force: true });
  }
}

/**
 * The agent's settings for one trial's server.
 * @param {import('./target.js').TargetContext} context
 */
export function agentConfig({ plan, params }) {
  const partsOf = (/** @type {import('../public.js').Params} */ { tweak }) =>
    tweak ? parseTweak(tweak).filter(({ name }) => name !== 'stock') : [];
  // The thread that watches a user's tweak takes memory, so the variants that it is compared with get one too.
  const hasOwnTweak = [params, ...plan.variants].flatMap(partsOf).some(({ path }) => path);
  const hangMs = Math.min(Math.max(Math.round(plan.settings.timeoutMs / 2), HANG_MS.least), HANG_MS.most);
  return { tweaks: partsOf(params), hangMs: hasOwnTweak ? hangMs : null, mayInterrupt: true };
}
