import { printable } from '../base/format.js';
import { sectionsOf, titleOf } from './sections.js';

const WIDEST = 110;

/**
 * @param {import('../analysis/analyse.js').Analysis} analysis
 * @param {number} [columns] of the terminal; without it, lines stay whole for a log's reader to search
 */
export function renderTerminal(analysis, columns) {
  const { verdict, warnings } = analysis.summary;
  const width = columns ? Math.min(columns, WIDEST) - 4 : Infinity;
  /** @type {Omit<import('./sections.js').Section, 'id'>[]} */
  const sections = [
    {
      title: titleOf(analysis),
      list: [verdict.text, ...analysis.findings.map(({ text }) => text)],
    },
    ...sectionsOf(analysis).filter(({ isDetail }) => !isDetail),
    ...(warnings.length > 0 ? [{ title: 'Notes', list: warnings }] : []),
  ];
  const blocks = sections.map(({ title, table, textColumns = 1, list = [], code }) => {
    const lines = [
      ...(table ? layOut(table, textColumns, (columns || Infinity) - 2) : []),
      ...list.flatMap((text) => wrap(text, width).map((line, at) => (at === 0 ? '- ' : '  ') + line)),
      ...(code?.split('\n') ?? []),
    ];
    return [title, ...lines.map((line) => `  ${line}`)].map(printable).join('\n');
  });
  return `${blocks.join('\n\n')}\n`;
}

/**
 * Columns that do not fit go into a further block, which repeats the first.
 * @param {string[][]} table
 * @param {number} textColumns
 * @param {number} width
 */
function layOut(table, textColumns, width) {
  const widths = table[0].map((_, column) =>
    table.reduce((widest, row) => Math.max(widest, row[column].length), 0),
  );
  const blocks = [[0]];
  for (let column = 1; column < widths.length; column++) {
    const block = blocks[blocks.length - 1];
    const fits = [...block, column].reduce((sum, each) => sum + widths[each] + 2, -2) <= width;
    if (fits || block.length === 1) block.push(column);
    else blocks.push([0, column]);
  }
  /** @type {(row: string[], column: number) => string} */
  const cell = (row, column) =>
    column < textColumns ? row[column].padEnd(widths[column]) : row[column].padStart(widths[column]);
  return blocks.flatMap((block, at) => [
    ...(at > 0 ? [''] : []),
    ...table
      .map((row) =>
        block
          .map((column) => cell(row, column))
          .join('  ')
          .trimEnd(),
      )
      .filter(Boolean),
  ]);
}

/**
 * @param {string} text
 * @param {number} width
 */
function wrap(text, width) {
  if (width === Infinity) return [text];
  return text.match(new RegExp(`\\S.{0,${Math.max(20, width) - 1}}(?= |$)|\\S+`, 'g')) ?? [];
}
