import { stringify } from 'csv-stringify/sync';
import { intervalsOf } from '../../analysis/measure/resources.js';

/** @typedef {import('../../analysis/index.js').Analysis} Analysis */

const ROWS_PER_CHUNK = 500;

/** @param {unknown} value numbers and plain words, which are nearly all cells, need no quoting */
function toCell(value) {
  if (typeof value !== 'string' || /^\w[\w =:+./-]*$/.test(value)) return value;
  return stringify([[value]], { escape_formulas: true, eof: false });
}

/** @param {unknown[][]} rows a spreadsheet takes none of their text for a formula */
const toCsv = (rows) => rows.map((row) => `${row.map(toCell).join()}\n`).join('');

/** @param {Analysis} analysis */
export function* connectionsCsv({ trials }) {
  yield toCsv([
    [
      'trial',
      'variant',
      'index',
      'username',
      'room',
      'roomSize',
      'startMs',
      'connectMs',
      'authMs',
      'roomJoinMs',
      'roundtripMs',
      'outcome',
      'stage',
      'code',
      'message',
    ],
  ]);
  for (const { stored, variant, outcomes } of trials) {
    const connections = stored.connections.toSorted((a, b) => a.index - b.index);
    for (let at = 0; at < connections.length; at += ROWS_PER_CHUNK) {
      const rows = connections.slice(at, at + ROWS_PER_CHUNK).map((row) => {
        const fate = row.error ? { outcome: 'failed', ...row.error } : outcomes.get(row.index);
        const times = [row.startMs, row.connectMs, row.authMs, row.roomJoinMs, row.roundtripMs];
        return [
          stored.trial,
          variant,
          row.index,
          row.username,
          row.room,
          row.roomSize,
          ...times,
          fate?.outcome ?? 'joined',
          fate?.stage,
          fate?.code,
          fate?.message,
        ];
      });
      yield toCsv(rows);
    }
  }
}

/** @param {Analysis} analysis */
export function* resourcesCsv({ trials }) {
  const fields = [
    'atMs',
    'online',
    'cpuPercent',
    'rssBytes',
    'heapBytes',
    'loopDelayMs',
    'bytesRead',
    'bytesWritten',
    'pendingAcks',
    'queuedBytes',
  ];
  yield toCsv([['trial', 'variant', 'source', ...fields]]);
  for (const { stored, variant, generator } of trials) {
    for (const [source, samples] of Object.entries({ server: stored.samples, generator })) {
      const cpu = new Map(
        intervalsOf(samples, 'cpuSeconds').map(({ atMs, rate }) => [atMs, Math.round(1000 * rate) / 10]),
      );
      const rows = samples.map((sample) => {
        /** @type {Record<string, unknown>} */
        const values = { ...sample, cpuPercent: cpu.get(sample.atMs) };
        return [stored.trial, variant, source, ...fields.map((field) => values[field])];
      });
      yield toCsv(rows);
    }
  }
}
