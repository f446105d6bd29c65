/** Which tweak a limit calls for, if any. */
import { TWEAKS } from '../../plan/tweak-specs.js';

/** A kind of work is worth a tweak from this share of the server's time. */
const WORTH_A_TWEAK = 0.2;

/**
 * Whether a count failed because the server was too slow. A full room or a dropped message has nothing to profile.
 * @param {Pick<import('../search/capacity.js').Step, 'breach' | 'trial'>} step
 */
export function isAboutSpeed({ breach, trial }) {
  if (breach?.kind === 'backlog' || breach?.kind === 'frozen') return true;
  if (breach?.kind === 'threshold' && (breach.threshold.timer || breach.threshold.path?.[0] === 'server'))
    return true;
  const [commonest] = trial.errors;
  return Boolean(
    commonest &&
    /TIMEOUT$|NOT_READING|NO_PROGRESS|FROZEN/.test(commonest.error.code) &&
    commonest.cause?.side !== 'proxy',
  );
}

/** @param {string | null} label such as `rooms:size=10+dedupe` */
export const namesIn = (label) => (label ?? '').split('+').map((part) => part.split(':')[0].toLowerCase());

/**
 * @param {import('../../public.js').Diagnosis} diagnosis
 * @param {import('../../public.js').Params} params
 * @param {import('../../record/schema.js').ProtocolTraits} protocol
 * @returns {string | null} one tweak or a combination; none where the cost is the user's own code, or not CPU at all
 */
export function tweakFor({ cause, owner, owners }, params, { tweaks }) {
  if ((cause !== 'cpu' && cause !== 'gc') || owner === 'own') return null;
  const installed = namesIn(params.tweak);
  const fitsBeside = (/** @type {string} */ name) =>
    !installed.includes(name) &&
    !(TWEAKS[name]?.ownsFanOut && installed.some((other) => TWEAKS[other]?.ownsFanOut));
  const called = [
    owners['fan-out'] >= WORTH_A_TWEAK && tweaks.roomUpdates,
    owners.relay >= WORTH_A_TWEAK && tweaks.messages,
  ];
  return called.filter((tweak) => tweak && fitsBeside(namesIn(tweak)[0])).join('+') || null;
}
