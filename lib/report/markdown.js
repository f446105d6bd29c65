import { printable } from '../base/format.js';
import { sectionsOf, titleOf } from './sections.js';

/** @param {string} text */
const escape = (text) =>
  printable(text)
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replace(/[\\`*_[\]|~#$]/g, '\\$&')
    .trim()
    // At the start of a line, these would open a quotation or a list.
    .replace(/^[>+-]|(?<=^\d+)[.)](?= |$)/, '\\$&');
/** @param {string} code */
function fenced(code) {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return [fence, ...code.split('\n').map(printable), fence].join('\n');
}
/** @param {string[]} list */
const bullets = (list) => list.map((text) => `- ${escape(text)}`).join('\n');

/**
 * @param {import('../analysis/analyse.js').Analysis} analysis
 * @param {import('./chart-config.js').ChartSpec[]} charts
 */
export function renderMarkdown(analysis, charts) {
  const { verdict, findings, warnings, command } = analysis.summary;
  const sections = sectionsOf(analysis).flatMap(({ title, table, textColumns = 1, list, code }) => {
    const rule = table?.[0].map((_, column) => (column < textColumns ? '---' : '--:')) ?? [];
    const rows = table?.map((row) => row.map(escape)).toSpliced(1, 0, rule);
    return [
      `## ${escape(title)}`,
      rows?.map((row) => `| ${row.join(' | ')} |`).join('\n'),
      list && bullets(list),
      code && fenced(code),
    ];
  });
  const blocks = [
    `# ${escape(titleOf(analysis))}`,
    `**${escape(verdict.text)}**`,
    bullets([...findings, ...warnings]),
    'To reproduce it:',
    fenced(command),
    ...charts.map(({ id, title }) => `![${escape(title)}](charts/${id}.png)`),
    ...sections,
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
