import { printable } from '../../base/format.js';

const WIDEST = 110;

/**
 * @param {import('../document/index.js').Document} report
 * @param {number} [columns] of the terminal; without it, lines stay whole for a log's reader to search
 */
export function renderTerminal(report, columns) {
  const { title, verdict, reasons, figures, next, groups } = report;
  const width = columns ? Math.min(columns, WIDEST) - 4 : Infinity;
  const indented = (/** @type {string[]} */ lines) => lines.map((line) => `  ${line}`);
  const tiles = figures.map(({ label, value, note }) => [label, value, note]);
  const sections = groups
    .filter(({ isFolded }) => !isFolded)
    .flatMap(({ question, sections: own }) =>
      own
        .filter(({ isDetail }) => !isDetail)
        .map((section) => ({ ...section, title: section.title || question })),
    );
  const blocks = [
    [title, ...[verdict, ...reasons.map(({ text }) => text)].flatMap((text) => wrap(text, width))],
    tiles.length > 0 ? indented(layOut(tiles, 3, Infinity)) : [],
    ...sections.map(({ title: heading, table, textColumns = 1, list = [] }) => [
      heading,
      ...indented(table ? layOut(table, textColumns, (columns || Infinity) - 2) : []),
      ...indented(
        list.flatMap((text) => wrap(text, width).map((line, at) => (at === 0 ? '- ' : '  ') + line)),
      ),
    ]),
    // The last lines are those that stay on the screen.
    [...wrap(`Next: ${next.text}`, width), ...(next.command ? [`  ${next.command}`] : [])],
  ];
  return `${blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(printable).join('\n'))
    .join('\n\n')}\n`;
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
