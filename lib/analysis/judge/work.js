/** What the causes that are about the server's own work have in common. */
import { formatShare } from '../../base/format.js';
import { PROFILE } from '../rules.js';

/** @typedef {import('../../public.js').Diagnosis} Diagnosis */

export const OWNER_NAMES = {
  own: 'your own code',
  'fan-out': 'sending each change to everyone in the room',
  relay: "EasyRTC's relaying of messages",
  library: 'library code',
  unmapped: 'a bundle with no source map',
};

const NAMED_CALLERS = 2;

/** @param {number | null} share */
export const percent = (share) => formatShare(share && Math.round(100 * share) / 100);

/** @param {Pick<Diagnosis['functions'][number], 'name' | 'file' | 'line'>} site */
export function describeFunction({ name, file, line }) {
  if (!file) return name;
  return name === '(anonymous)' ? `the function at ${file}:${line}` : `${name} (${file}:${line})`;
}

/**
 * @param {Diagnosis['functions'][number] | undefined} site
 * @returns {string[]} the user's line and the event that lead to it
 */
function describeOrigin(site) {
  if (!site) return [];
  const [first, ...rest] = site.callers.slice(0, NAMED_CALLERS).map(describeFunction);
  const verb = site.owner === 'own' ? 'is called from' : 'starts at';
  const event = site.event !== null && `the event '${site.event}'`;
  const sentences = [
    first && `It ${verb} ${[first, ...rest].join(', under ')}${event ? `, for ${event}` : ''}.`,
    !first && event && !site.name.includes(`'${site.event}'`) && `It runs for ${event}.`,
    site.call && `The largest part is its call of ${site.call.name}, at ${site.file}:${site.call.line}.`,
  ];
  return sentences.filter((each) => typeof each === 'string');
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
    return [
      owners.own - top.share >= PROFILE.notableShare
        ? `Of that, ${percent(owners.own)} ${verb} your own code. The largest part, ${percent(top.share)}, is ${describeFunction(top)}.`
        : `Of that, ${percent(top.share)} ${verb} your own code, in ${describeFunction(top)}.`,
      ...describeOrigin(top),
    ];
  const leader =
    top?.file && whose !== 'fan-out' && whose !== 'relay' ? `, led by ${describeFunction(top)}` : '';
  const name = whose === 'library' && !leader ? 'the sockets and Node.js itself' : OWNER_NAMES[whose];
  const aside = functions.find((each) => each.owner === 'own' && each.share >= PROFILE.notableShare);
  return [
    `Of that, ${percent(owners[whose])} ${verb} ${name}${leader}.`,
    ...describeOrigin(top),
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
  const { owner, functions } = diagnosis;
  if (owner === 'unmapped')
    return 'Build the server with a source map, and profile it again: without one, your code cannot be told from its libraries.';
  const own = ownCulprit(diagnosis);
  if (own) return `Change ${describeFunction(own)} so that it ${how}.`;
  const [top] = functions;
  const caller =
    owner === 'library' && top?.owner === owner && top.share >= PROFILE.notableShare && top.callers[0];
  return caller
    ? `Change the call of ${top.name} in ${describeFunction(caller)} so that it ${how}.`
    : otherwise;
}

/** Without a profile it is known that the server is at fault, and not yet what to change. */
export const changeIfProfiled = (/** @type {{ diagnosis: Diagnosis | null }} */ { diagnosis }) =>
  diagnosis && { id: 'change-server' };
