/** A diagnosis in plain words. */
import { formatMs } from '../../base/format.js';
import { STALLS } from '../../analysis/measure/profile.js';

/** @typedef {import('../../public.js').Diagnosis} Diagnosis */

export const OWNER_NAMES = {
  own: 'your own code',
  'fan-out': "EasyRTC's fan-out of room updates",
  relay: "EasyRTC's relaying of messages",
  library: 'library code',
};
/** A thread that wants a core for less of the time is held up now and then, and not limited. */
const FLAT_OUT_SHARE = 0.7;
/** Worth a word beside the cause. */
const NOTABLE_SHARE = 0.2;
/** Worth a word where the server's own work is not the cause. */
const STARVED_SHARE = 0.5;

/** @param {number} share */
const percent = (share) => `${Math.round(100 * share)}%`;

/** @param {Pick<Diagnosis['functions'][number], 'name' | 'file' | 'line'>} site */
export function describeFunction({ name, file, line }) {
  if (!file) return name;
  return name === '(anonymous)' ? `the function at ${file}:${line}` : `${name} (${file}:${line})`;
}

/**
 * @param {Diagnosis} diagnosis
 * @returns {string} the cause in one sentence, and at most one more
 */
export function describeDiagnosis(diagnosis) {
  return [describeCause(diagnosis), describeLeak(diagnosis) ?? describeAside(diagnosis)]
    .filter(Boolean)
    .join(' ');
}

/**
 * @param {Diagnosis} diagnosis whose cause is `waiting`
 * @returns {string} what to do about it, as a clause
 */
export const adviseOnWaiting = ({ late, threadCores }) =>
  threadCores
    ? `Make the work that ${late?.name} gives to other threads cheaper, or give it more cores and a larger UV_THREADPOOL_SIZE`
    : `Shorten what ${late?.name} waits for, or let more of them wait side by side`;

/** @param {Diagnosis} diagnosis */
function describeCause(diagnosis) {
  const { cause, time, late, threadCores } = diagnosis;
  const span = `of ${formatMs(time.durationMs)}`;
  switch (cause) {
    case 'cpu': {
      const lead =
        time.cpu + time.gc + time.blocked + time.starved >= FLAT_OUT_SHARE
          ? 'The server is limited by its CPU'
          : time.longestMs >= STALLS.longMs
            ? `The server has CPU to spare, but works for up to ${formatMs(time.longestMs)} without a break`
            : 'The server still has CPU to spare, but that is what will limit it';
      return `${lead}: its one thread ran for ${percent(time.cpu + time.gc)} ${span}, and ${describeOwner(diagnosis, 'of that went to')}.`;
    }
    case 'gc':
      return `The server is limited by garbage collection, which took ${percent(time.gc / (time.cpu + time.gc))} of its CPU time, and ${describeOwner(diagnosis, 'of that was set off by allocations in')}.`;
    case 'blocking':
      return `The server's event loop stood still in synchronous calls, using no CPU, for ${percent(time.blocked)} ${span}, and ${describeOwner(diagnosis, 'of that was in')}.`;
    case 'waiting': {
      const what =
        late?.ms == null ? `${late?.name} went unanswered` : `${late.name} took ${formatMs(late.ms)}`;
      if (threadCores)
        return `The server is limited by work outside its event loop: ${what} while its other threads used ${percent(threadCores)} of a core, so look for password hashing, compression or a worker thread on that path.`;
      return `The server is waiting, not working: ${what} while its event loop had time to spare, so look for a pool, a queue, a timer or a slow service on that path.`;
    }
    default:
      return 'The profile shows no bottleneck in the server: its event loop was never busy for long, and it kept no reply waiting.';
  }
}

/**
 * @param {Diagnosis} diagnosis
 * @param {string} verb
 */
function describeOwner({ owner, owners, functions }, verb) {
  const whose = owner ?? 'library';
  const top = functions.find((each) => each.owner === whose);
  if (whose === 'own' && top && top.share >= owners.own / 2)
    return `${percent(top.share)} ${verb} your own code, in ${describeFunction(top)}`;
  const leader =
    top?.file && (whose === 'own' || whose === 'library') ? `, led by ${describeFunction(top)}` : '';
  const name = whose === 'library' && !leader ? 'the sockets and Node.js itself' : OWNER_NAMES[whose];
  return `${percent(owners[whose])} ${verb} ${name}${leader}`;
}

/** @param {Diagnosis} diagnosis */
function describeLeak({ leak }) {
  const named = leak.filter(({ file, share }) => file && share >= NOTABLE_SHARE);
  const own = leak.find(({ owner }) => owner === 'own');
  if (named.length === 0) {
    return (
      own &&
      `Its memory grows with each visit, mostly where the profiler cannot see, as in typed arrays; of your functions, ${describeFunction(own)} keeps the most objects that could hold it.`
    );
  }
  const places = named.map((site) => `${describeFunction(site)} for ${percent(site.share)}`);
  return `Its memory grows with each visit: the allocations that stay come from ${places.join(', and from ')} of the growth.`;
}

/** @param {Diagnosis} diagnosis */
function describeAside({ owner, functions, time }) {
  const own = functions.find((each) => each.owner === 'own' && each.share >= NOTABLE_SHARE);
  if (owner && owner !== 'own' && own)
    return `Your own ${describeFunction(own).replace(/^the /, '')} accounts for another ${percent(own.share)}.`;
  if (time.starved >= (owner ? NOTABLE_SHARE : STARVED_SHARE))
    return `For ${percent(time.starved)} of the time other programs kept the server from running, so it would do better on a quieter machine.`;
  return null;
}
