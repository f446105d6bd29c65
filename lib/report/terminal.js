import { printable } from '../base/format.js';
import { sectionsOf, titleOf } from './sections.js';

const WIDEST = 110;

/**
 * @param {import('../analysis/analyse.js').Analysis} analysis
 * @param {number} [columns] of the terminal; without it, lines stay whole for a log's reader to search
 */
export function renderTerminal(analysis, columns) {
  const { findings, warnings, recommendation } = analysis.summary;
  const width = columns ? Math.min(columns, WIDEST) - 4 : Infinity;
  /** @type {import('./sections.js').Section[]} */
  const sections = [
    { title: titleOf(analysis), list: findings.filter((text) => text !== recommendation?.text) },
    ...sectionsOf(analysis).filter(({ isDetail }) => !isDetail),
    ...(warnings.length > 0 ? [{ title: 'Notes', list: warnings }] : []),
    ...(recommendation ? [{ title: 'Recommendation', list: [recommendation.text] }] : []),
  ];
  const blocks = sections.map(({ title, table, textColumns = 1, list = [], code }) => {
    const lines = [
      ...(table ? layOut(table, textColumns) : []),
      ...list.flatMap((text) => wrap(text, width).map((line, at) => (at === 0 ? '- ' : '  ') + line)),
      ...(code?.split('\n') ?? []),
    ];
    return [title, ...lines.map((line) => `  ${line}`)].map(printable).join('\n');
  });
  return `${blocks.join('\n\n')}\n`;
}

/**
 * @param {string[][]} table
 * @param {number} textColumns
 */
function layOut(table, textColumns) {
  const widths = table[0].map((_, column) =>
    table.reduce((widest, row) => Math.max(widest, row[column].length), 0),
  );
  return table
    .map((row) =>
      row
        .map((cell, column) =>
          column < textColumns ? cell.padEnd(widths[column]) : cell.padStart(widths[column]),
        )
        .join('  ')
        .trimEnd(),
    )
    .filter(Boolean);
}

/**
 * @param {string} text
 * @param {number} width
 */
function wrap(text, width) {
  if (width === Infinity) return [text];
  return text.match(new RegExp(`\\S.{0,${Math.max(20, width) - 1}}(?= |$)|\\S+`, 'g')) ?? [];
}
