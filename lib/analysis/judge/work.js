/** What the causes that are about the server's own work have in common. */
import { formatShare } from '../../base/format.js';
import { PROFILE } from '../rules.js';

/** @typedef {import('../../public.js').Diagnosis} Diagnosis */

export const OWNER_NAMES = {
  own: 'your own code',
  'fan-out': 'sending each change to everyone in the room',
  relay: "EasyRTC's relaying of messages",
  library: 'library code',
};

/** @param {number | null} share */
export const percent = (share) => formatShare(share && Math.round(100 * share) / 100);

/** @param {Pick<Diagnosis['functions'][number], 'name' | 'file' | 'line'>} site */
export function describeFunction({ name, file, line }) {
  if (!file) return name;
  return name === '(anonymous)' ? `the function at ${file}:${line}` : `${name} (${file}:${line})`;
}

/** @param {Diagnosis} diagnosis the user's function to change, if the cost is their own */
export const ownCulprit = ({ owner, functions }) =>
  owner === 'own' ? functions.find((each) => each.owner === 'own') : undefined;

/**
 * @param {Diagnosis} diagnosis
 * @param {string} verb
 * @returns {string[]} whose work it was
 */
export function describeOwner({ owner, owners, functions }, verb) {
  const whose = owner ?? 'library';
  const top = functions.find((each) => each.owner === whose);
  if (whose === 'own' && top && top.share >= owners.own / 2)
    return [`Of that, ${percent(top.share)} ${verb} your own code, in ${describeFunction(top)}.`];
  const leader = top?.file && ['own', 'library'].includes(whose) ? `, led by ${describeFunction(top)}` : '';
  const name = whose === 'library' && !leader ? 'the sockets and Node.js itself' : OWNER_NAMES[whose];
  const aside = functions.find((each) => each.owner === 'own' && each.share >= PROFILE.notableShare);
  return [
    `Of that, ${percent(owners[whose])} ${verb} ${name}${leader}.`,
    ...(aside && whose !== 'own'
      ? [`Another ${percent(aside.share)} ${verb} your own code, in ${describeFunction(aside)}.`]
      : []),
  ];
}

/**
 * @param {Diagnosis} diagnosis
 * @param {string} how what the function should do instead
 * @param {string} otherwise the advice where the cost is not in the user's own code
 */
export function adviseOnWork(diagnosis, how, otherwise) {
  const own = ownCulprit(diagnosis);
  return own ? `Change ${describeFunction(own)} so that it ${how}.` : otherwise;
}

/** Without a profile it is known that the server is at fault, and not yet what to change. */
export const changeIfProfiled = (/** @type {{ diagnosis: Diagnosis | null }} */ { diagnosis }) =>
  diagnosis && { id: 'change-server' };
