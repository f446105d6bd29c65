/** The server keeps memory for each visit. */
import { formatBytes, formatCount } from '../../../base/format.js';
import { PROFILE } from '../../rules.js';
import { changeIfProfiled, describeFunction, percent } from '../work.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['growth'],
  test: (_, { leak, figures, diagnosis, climbs: { memory } }) =>
    leak?.verdict === 'leak'
      ? { ...figures.retention, diagnosis }
      : memory?.figure === 'live heap' && { memory, diagnosis },
  action: changeIfProfiled,
  words({ basis, bytesPerVisit, visits, diagnosis, memory }) {
    if (memory)
      return {
        name: 'a leak',
        evidence: ['That memory survived each full garbage collection, so the server holds on to it.'],
        advice: 'Free what the server keeps for each message, or for each turn of a timer.',
      };
    /** @type {import('../../../public.js').Diagnosis['leak']} */
    const sites = diagnosis?.leak ?? [];
    const named = sites.filter(({ file, share }) => file && share >= PROFILE.notableShare);
    const places = named.map((site) => `${describeFunction(site)} for ${percent(site.share)}`);
    const own = sites.find(({ owner }) => owner === 'own');
    return {
      name: 'a leak',
      evidence: [
        `Its ${basis} grew steadily by ${formatBytes(bytesPerVisit)} a visit over ${formatCount(visits, 'visit')}.`,
        named.length > 0
          ? `The allocations that stay come from ${places.join(', and from ')} of the growth.`
          : own &&
            `Most of that is where the profiler cannot see, as in typed arrays. Of your functions, ${describeFunction(own)} keeps the most objects that could hold it.`,
      ],
      advice: diagnosis && `Free what ${own ? describeFunction(own) : 'the server'} keeps for each visit.`,
    };
  },
};
