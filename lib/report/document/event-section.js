/** The table of what the clients received under each event's name. */
import { formatBytes, formatNumber } from '../../base/format.js';

const MOST_ROWS = 8;

/**
 * @param {import('../../analysis/measure/trial.js').Figures} figures
 * @returns {import('./sections.js').Section[]}
 */
export function eventSections({ events }) {
  if (!events?.length) return [];
  const rows = events
    .slice(0, MOST_ROWS)
    .map(({ name, messages, bytes, exponent }) => [
      name,
      formatNumber(messages),
      formatBytes(bytes),
      exponent?.toFixed(1) ?? '',
    ]);
  const title =
    events.length > MOST_ROWS ? `Received, for the ${MOST_ROWS} largest events` : 'Received, by event';
  return [
    { id: 'received', topic: 'traffic', title, table: [['', 'messages', 'bytes', 'exponent'], ...rows] },
  ];
}
