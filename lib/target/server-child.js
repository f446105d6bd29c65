/** What the servers that we start have in common. */
import { Failure } from '../base/errors.js';
import { libraryOf, parseTweak } from '../plan/tweak-specs.js';

export { keepLog } from './server-log.js';

/** A short `--timeout` is meant for the clients, not for a server's start. */
export const MIN_START_MS = 15_000;
/** A tweak that hangs should be named before its clients time out. */
const HANG_MS = { least: 1000, most: 10_000 };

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
 * The agent's settings for one trial's server.
 * @param {import('./target.js').TargetContext} context
 */
export function agentConfig({ plan, params }) {
  const partsOf = (/** @type {import('../public.js').Params} */ { tweak }) =>
    tweak ? parseTweak(tweak).filter(({ name }) => name !== 'stock') : [];
  // The thread that watches a user's tweak takes memory, so the variants that it is compared with get one too.
  const hasOwnTweak = [params, ...plan.variants].flatMap(partsOf).some(({ path }) => path);
  const hangMs = Math.min(Math.max(Math.round(plan.settings.timeoutMs / 2), HANG_MS.least), HANG_MS.most);
  const [tweaks, wsTweaks] = ['easyrtc', 'ws'].map((library) =>
    partsOf(params).filter((part) => libraryOf(part) === library),
  );
  if (wsTweaks.length > 0 && params.transport === 'polling') {
    const message = `The tweak ${wsTweaks[0].name} cannot serve long polling; use --transport=websocket or upgrade.`;
    throw new Failure('setup', 'SERVER_START', message);
  }
  return { tweaks, wsTweaks, hangMs: hasOwnTweak ? hangMs : null, mayInterrupt: true };
}
