/** The report as Markdown that works as a pull request's comment: a short top, the rest folded, and not too long. */
import { printable } from '../../base/format.js';
import { TERMS } from '../document/terms.js';

/** GitHub refuses a comment of more than 65,536 characters. */
const LONGEST = 60_000;
const MARKS = { passed: '✅', warned: '⚠️', failed: '❌' };
const LEFT_OUT = 'Some tables are too long for this file. They are in report.html.';

/** @param {string} text */
const escape = (text) =>
  printable(text)
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replace(/[\\`*_[\]|~#$]/g, '\\$&')
    // In a comment, this would notify whoever has that name.
    .replace(/(?<!\w)@(?=\w)/g, '@&#8203;')
    .trim()
    // At the start of a line, these would open a quotation or a list.
    .replace(/^[>+-]|(?<=^\d+)[.)](?= |$)/, '\\$&');

/** @param {string} code */
function fenced(code) {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return [fence, ...code.split('\n').map(printable), fence].join('\n');
}

/** @type {(table: string[][], textColumns: number) => string} */
function tabulate(table, textColumns) {
  const rule = table[0].map((_, column) => (column < textColumns ? '---' : '--:'));
  const rows = table.map((row) => row.map(escape)).toSpliced(1, 0, rule);
  return rows.map((row) => `| ${row.join(' | ')} |`).join('\n');
}

/** @param {unknown[]} blocks */
const joined = (blocks) => blocks.filter(Boolean).join('\n\n');
/** @type {(summary: string, blocks: unknown[], isOpen?: boolean) => string} */
const folded = (summary, blocks, isOpen) =>
  joined([`<details${isOpen ? ' open' : ''}><summary>${summary}</summary>`, ...blocks, '</details>']);

/** @param {import('../document/index.js').Document} report */
export function renderMarkdown(report) {
  const { title, verdict, mood, reasons, figures, next, keyChart, groups } = report;
  const top = joined([
    `### ${escape(title)}`,
    `${MARKS[mood]} **${escape(verdict)}**`,
    ...reasons.map(({ text }) => escape(text)),
    figures.length > 0 &&
      tabulate(
        /** @type {const} */ (['label', 'value', 'note']).map((part) => figures.map((each) => each[part])),
        figures.length,
      ),
    `**Next:** ${escape(next.text)}`,
    next.command && fenced(next.command),
  ]);
  // A comment cannot show the files beside this one, so the pictures stay out of the way.
  const pictures = [keyChart ?? [], groups.flatMap((group) => group.charts)]
    .flat()
    .map(({ id, title: alt }) => `![${escape(alt)}](charts/${id}.png)`);
  const end = pictures.length > 0 ? folded('Charts, from the folder beside this file', pictures) : '';

  let room = LONGEST - top.length - end.length;
  const parts = groups.flatMap(({ topic, question, sections }) => {
    const blocks = sections.map((section) => {
      const { title: heading, table, textColumns = 1, list, code } = section;
      const block = joined([
        heading && `#### ${escape(heading)}`,
        table && tabulate(table, textColumns),
        list?.map((text) => `- ${escape(text)}`).join('\n'),
        code && fenced(code),
      ]);
      if (block.length > room) return LEFT_OUT;
      room -= block.length;
      return block;
    });
    return blocks.length > 0 ? folded(question, [...new Set(blocks)], topic === 'thresholds') : [];
  });
  const body = joined([top, ...parts]);
  const terms = TERMS.filter(([, pattern]) => pattern.test(body)).map(
    ([term, , meaning]) => `- **${term}**: ${meaning}.`,
  );
  return `${joined([body, terms.length > 0 && folded('What do the words mean?', [terms.join('\n')]), end])}\n`;
}
