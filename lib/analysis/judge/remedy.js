/** The remedies that take some working out: a tweak for the server, and more processes for the tester. */
import { MAX_WORKERS } from '../../plan/options.js';
import { TWEAKS } from '../../plan/tweak-specs.js';
import { PROFILE } from '../rules.js';

const BATCH = 'batch:window=20ms';

/**
 * @param {import('../measure/trial.js').MeasuredTrial} trial
 * @param {import('../measure/utilisation.js').Period} period
 * @returns {import('./problems.js').Remedy} never more workers than there are cores beside the server's
 */
export function relieveTester({ stored: { shards, params }, header }, { serverCores }) {
  const isElsewhere = header.flags.some((flag) => flag.startsWith('--redis='));
  const cores = isElsewhere ? MAX_WORKERS : header.machine.cores - Math.round(Number(serverCores));
  const workers = Math.min(2 * shards, cores, params.connections, MAX_WORKERS);
  return workers > shards ? { id: 'add-workers', changes: { workers } } : { id: 'move-tester' };
}

/** @param {import('../measure/trial.js').MeasuredTrial} trial only the agent gives a heap, or metrics that may be a monitor's */
export const canProfile = ({ figures }) => figures.server.peakHeapBytes !== null;

/** @param {string | null} label such as `rooms:size=10+dedupe` */
export const namesIn = (label) => (label ?? '').split('+').map((part) => part.split(':')[0].toLowerCase());

/**
 * EasyRTC's tweaks are for the work that the profile found in EasyRTC's own functions. Any other sending to many, such
 * as the application's `io.emit`, can only be made cheaper beneath it, in ws.
 * @param {import('../../public.js').Diagnosis} diagnosis
 * @param {import('../../public.js').Params} params
 * @param {import('../../record/schema.js').ProtocolTraits} protocol it names EasyRTC's tweaks, where `--tweak` takes them
 * @param {{ causeId?: string, trials?: import('../../record/stored-run.js').StoredTrial[] }} [found] the last profile
 *   among the trials lists the server's libraries
 * @returns {string | null} one tweak or a combination; none where the cost is the user's own code, or not CPU at all
 */
export function tweakFor({ cause, owner, owners, functions }, params, { tweaks }, { causeId, trials } = {}) {
  if ((cause !== 'cpu' && cause !== 'gc') || owner === 'own') return null;
  // An older record lists no libraries.
  const libraries = trials?.findLast(({ profile }) => profile)?.profile?.libraries ?? ['easyrtc'];
  const updates = functions.reduce(
    (sum, site) => sum + (site.owner === 'fan-out' && site.file ? site.share : 0),
    0,
  );
  const isNotable = (/** @type {number} */ share) => share >= PROFILE.notableShare;
  const installed = namesIn(params.tweak);
  const fitsBeside = (/** @type {string} */ name) =>
    !installed.includes(name) &&
    !(TWEAKS[name]?.ownsFanOut && installed.some((other) => TWEAKS[other]?.ownsFanOut));
  const choose = (/** @type {(string | false | undefined)[]} */ ...called) =>
    called.filter((tweak) => tweak && fitsBeside(namesIn(tweak)[0]));

  const forEasyrtc = libraries.includes('easyrtc')
    ? choose(isNotable(updates) && tweaks.roomUpdates, isNotable(owners.relay) && tweaks.messages)
    : [];
  const isLeft = isNotable(owners['fan-out'] - updates) || (causeId === 'fan-out' && forEasyrtc.length === 0);
  return [...forEasyrtc, ...choose(libraries.includes('ws') && isLeft && BATCH)].join('+') || null;
}
