import { CLEARING_BYTES_PER_VISIT, SLOW_LEAK_TIMES } from '../rules.js';

/**
 * A leak grows at the same pace late in a run as earlier, where a heap that is warming up levels off or jumps.
 * @param {ReturnType<typeof import('../measure/retention.js').measureGrowth>} growth
 * @param {{ bytesPerVisit: number, bytesInAll: number }} floor
 * @returns {{ verdict: 'leak' | 'none' | 'unclear', smallestBytesPerVisit: number | null }}
 */
export function judgeRetention(growth, floor) {
  if (!growth) return { verdict: 'unclear', smallestBytesPerVisit: null };
  const { visits, bytesPerVisit, typical, late } = growth;
  const steady = Math.min(typical, late);
  const grown = steady > bytesPerVisit / 2 ? bytesPerVisit * visits : 0;
  const isLeak = grown > floor.bytesInAll * (steady > floor.bytesPerVisit ? 1 : SLOW_LEAK_TIMES);
  const smallestBytesPerVisit = Math.max(
    floor.bytesInAll / visits,
    Math.min(floor.bytesPerVisit, (SLOW_LEAK_TIMES * floor.bytesInAll) / visits),
  );
  const isClear =
    smallestBytesPerVisit <= CLEARING_BYTES_PER_VISIT.visible &&
    Math.min(bytesPerVisit, Math.max(late, bytesPerVisit / 2)) < CLEARING_BYTES_PER_VISIT.seen &&
    grown <= floor.bytesInAll;
  return { verdict: isLeak ? 'leak' : isClear ? 'none' : 'unclear', smallestBytesPerVisit };
}
