/** What a profile adds to a report. */
import { nameHolder, placesOf } from '../../analysis/judge/causes/leak.js';
import { OWNER_NAMES, describeFunction } from '../../analysis/judge/work.js';
import { formatBytes, formatCount, formatMs, formatNumber, formatShare } from '../../base/format.js';

/** @typedef {import('../../analysis/index.js').Analysis} Analysis */
/** @typedef {import('./sections.js').Section} Section */

const TITLES = {
  cpu: 'Where the CPU time went',
  none: 'Where the CPU time went',
  gc: 'Whose allocations set off garbage collection',
  blocking: 'Where the event loop stood still',
  waiting: '',
};
const MOST_EVENTS = 12;
const MOST_FLAME_GRAPHS = 8;

/** @param {import('../../public.js').ChargedFunction} site */
const describeSite = ({ name, file, line, owner }) => [
  name,
  file ? `${file}:${line}` : '',
  OWNER_NAMES[owner],
];

/**
 * Each variant's profiled trial, with the words that tell it from the others.
 * @param {Analysis} analysis
 */
function profiled({ variants }) {
  return variants.flatMap((variant) => {
    const trial = variant.search?.profiled ?? variant.trial;
    const profile = trial?.stored.profile;
    if (!profile) return [];
    const { connections } = trial.figures.params;
    const which = [
      variants.length > 1 && variant.label,
      variant.search && formatCount(connections, 'client'),
    ];
    const suffix = which.some(Boolean) ? ` (${which.filter(Boolean).join(', ')})` : '';
    return { variant, trial, profile, suffix };
  });
}

/**
 * @param {Analysis} analysis
 * @returns {Section[]}
 */
export function diagnosisSections(analysis) {
  const sections = profiled(analysis).flatMap(({ variant, trial, profile, suffix }) => {
    const { diagnosis } = trial;
    const rankings = /** @type {const} */ ([
      ['cpu', 'CPU time, without what they call'],
      ['heap', 'live heap'],
    ]).map(([kind, what]) => ({
      id: `profile-${kind}`,
      title: `Top functions by ${what} (${variant.label}, profiles/trial-${trial.stored.trial}.${kind}profile)`,
      table: [['function', 'share'], ...profile[kind].map(({ name, share }) => [name, formatShare(share)])],
      isDetail: kind === 'heap' || Boolean(diagnosis),
    }));
    if (!diagnosis) return rankings;

    const { cause, functions, events, leak } = diagnosis;
    const isDetail = Boolean(variant.baseline);
    const head = ['function', 'where', 'whose work'];
    return [
      {
        id: 'diagnosis-functions',
        title: TITLES[cause] + suffix,
        table: [
          [...head, 'event', 'called from', 'share'],
          // With no other cause, `functions` are those of the leak, which has its own table.
          ...(functions === leak ? [] : functions).map((site) => [
            ...describeSite(site),
            site.event ?? '',
            site.callers.slice(0, 1).map(describeFunction).join(),
            formatShare(site.share),
          ]),
        ],
        textColumns: head.length + 2,
        isDetail,
      },
      {
        id: 'diagnosis-holders',
        title: `What holds the memory${suffix}`,
        table: [
          ['holder', 'added at', 'count', 'memory', 'share'],
          ...(diagnosis.holders ?? []).map((holder) => [
            nameHolder(holder),
            placesOf(holder),
            formatNumber(holder.entries),
            formatBytes(holder.bytes),
            formatShare(holder.share),
          ]),
        ],
        textColumns: 2,
        isDetail,
      },
      {
        id: 'diagnosis-leak',
        title: `Allocations that stay${suffix}`,
        table: [
          [...head, 'grew by', 'share'],
          ...leak.map((site) => [...describeSite(site), formatBytes(site.bytes), formatShare(site.share)]),
        ],
        textColumns: head.length,
        isDetail: isDetail || Boolean(diagnosis.holders?.length),
      },
      {
        id: 'diagnosis-events',
        title: `Socket.IO events${suffix}`,
        table: [
          ['event', 'count', 'mean CPU', 'mean time to reply, once read'],
          ...events
            .slice(0, MOST_EVENTS)
            .map(({ name, count, cpuMs, replyMs }) => [
              name,
              formatNumber(count),
              formatMs(cpuMs),
              formatMs(replyMs),
            ]),
        ],
        isDetail,
      },
      ...rankings,
    ];
  });
  return sections.map((section) => ({ ...section, topic: 'cause' }));
}

/** @param {Analysis} analysis */
export const flameGraphsOf = (analysis) =>
  profiled(analysis)
    .flatMap(({ profile: { flame }, suffix }) =>
      flame?.length ? { title: `Flame graph${suffix}`, flame } : [],
    )
    .slice(0, MOST_FLAME_GRAPHS);
