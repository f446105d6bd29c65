import { listeningUrl } from '../base/addresses.js';
import { Child } from '../base/child.js';
import { Failure, messageOf, withDeadline } from '../base/errors.js';
import { parseTweak } from '../plan/tweak-specs.js';
import { watchProcess } from './process-tree.js';
import { MIN_START_MS, deathOf, keepLog } from './server-child.js';

const ANSWER_MS = 2000;
const PROFILE_MS = 60_000;

/**
 * Starts the bundled server, or the echo listener of a baseline channel, in a process of its own.
 * @param {import('./target.js').TargetContext} context
 * @returns {import('./target.js').Target}
 */
export function startBundled({ plan, params, logPath }) {
  const { host, app, join, profile, timeoutMs } = plan.settings;
  const child = Child.fork(new URL('../../server/process.js', import.meta.url), ['--expose-gc']);
  keepLog(child, logPath, plan.scrub);
  const readProcess = watchProcess(Number(child.process.pid), { withDescendants: false });
  /** @type {import('./process-tree.js').Reading} */
  let books = {};
  const note = (/** @type {any} */ stats) => {
    books = { ...stats, loopDelayMs: Math.max(stats.loopDelayMs, books.loopDelayMs ?? 0) };
  };
  child.process.on('message', (/** @type {any} */ { stats }) => stats && note(stats));
  /** @type {(request: string, argument?: unknown, limitMs?: number) => Promise<any>} null when it is too busy, or gone */
  const ask = (request, argument, limitMs = ANSWER_MS) =>
    withDeadline(child.request(request, argument), limitMs, 'server').catch(() => null);

  const tweaks = params.tweak ? parseTweak(params.tweak) : [];
  const channels = params.server ? [] : [params.channel];
  const config = {
    server: params.server,
    tweaks,
    app,
    hasDefaultRoom: join === 'login',
    channels,
    host,
    port: 0,
    profile,
  };
  const ready = withDeadline(child.request('start', config), Math.max(timeoutMs, MIN_START_MS), 'setup').then(
    ({ port, echo }) => ({
      origin: listeningUrl(host, port || Object.values(echo.ports)[0]),
      socketIo: params.server === 'easyrtc' ? 2 : 4,
      echo,
    }),
    (error) => {
      throw new Failure('setup', 'SERVER_START', `The bundled server did not start: ${messageOf(error)}`);
    },
  );

  return {
    ready,
    died: ready.then(() => deathOf(child)),
    async read(isBoundary) {
      const stats = isBoundary && (await ask('stats'));
      if (stats) note(stats);
      const usage = await readProcess();
      const reading = usage && { ...books, ...usage };
      books = { ...books, loopDelayMs: null };
      return reading;
    },
    readLiveBytes: () => ask('liveBytes'),
    saveProfile: (pathStem) => ask('profile', pathStem, PROFILE_MS),
    stop: () => child.stop(),
  };
}
