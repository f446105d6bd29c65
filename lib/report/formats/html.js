/** One page that needs nothing else: its styles, scripts and data are inside it. */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { chartConfig } from './chart-config.js';
import { renderFlameGraphs } from './flame-graph.js';
import { escapeMarkup as escape } from './markup.js';
import { TERMS } from '../document/terms.js';

/** @typedef {import('../document/chart-specs.js').ChartSpec} ChartSpec */

const require = createRequire(import.meta.url);
const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

/**
 * Runs in the browser.
 * @param {any} Chart
 * @param {typeof chartConfig} configure
 * @param {ChartSpec[]} specs
 */
function drawCharts(Chart, configure, specs) {
  const dark = matchMedia('(prefers-color-scheme: dark)');
  Chart.defaults.font.family = 'system-ui, sans-serif';
  const draw = (isDark = dark.matches) =>
    document.querySelectorAll('canvas').forEach((canvas) => {
      const look = { isDark, fontSize: innerWidth < 600 ? 11 : 13 };
      Chart.getChart(canvas)?.destroy();
      new Chart(canvas, configure(specs[Number(canvas.dataset.chart)], look));
    });
  dark.addEventListener('change', () => draw());
  // Paper is white, and cannot be unfolded.
  addEventListener('beforeprint', () => {
    for (const part of document.querySelectorAll('details')) part.open = true;
    draw(false);
  });
  addEventListener('afterprint', () => draw());
  draw();
}

/**
 * @param {string} module
 * @param {string} file its browser build, beside its main file
 */
export function browserBuild(module, file) {
  return readFileSync(join(dirname(require.resolve(module)), file), 'utf8').replace(
    /^\/\/# sourceMappingURL=.*$/m,
    '',
  );
}

/**
 * A page's start, up to the end of its styles.
 * @param {string} title
 * @param {string} [allowed] what its security policy allows besides
 */
export function pageHead(title, allowed = '') {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}${allowed}">
<link rel="icon" href="data:,">
<title>${escape(title)} · signalbench</title>
<style>${readFileSync(new URL('./page.css', import.meta.url), 'utf8')}</style>`;
}

/** @type {(tag: string, texts: string[], write?: (text: string) => string) => string} */
const each = (tag, texts, write = escape) => texts.map((text) => `<${tag}>${write(text)}</${tag}>`).join('');

/** @param {string} command its lines may break only between words, and not at a flag's dashes */
const unbroken = (command) =>
  command
    .split(' ')
    .map((word) => each('span', [word]))
    .join(' ');

/** @returns {(text: string) => string} escapes a text, and makes a button of each term that no earlier text had */
function createExplainer() {
  const unexplained = new Set(TERMS);
  return /** @returns {string} */ function explain(text) {
    for (const entry of unexplained) {
      const [term, pattern, meaning] = entry;
      const match = new RegExp(`(?<![\\w.-])(${pattern.source})s?\\b`, pattern.flags).exec(text);
      if (!match) continue;
      unexplained.delete(entry);
      const id = `term-${TERMS.indexOf(entry)}`;
      const button = `<button class="term" popovertarget="${id}">${escape(match[0])}</button>`;
      const popover = `<span id="${id}" popover><b>${term}</b>: ${meaning}.</span>`;
      return (
        explain(text.slice(0, match.index)) +
        button +
        popover +
        explain(text.slice(match.index + match[0].length))
      );
    }
    return escape(text);
  };
}

/**
 * @param {import('../document/sections.js').Section} section
 * @param {(text: string) => string} explain
 */
function renderSection({ title, table, textColumns = 1, failedRows = [], list: items = [], code }, explain) {
  const heading = title && `<h3>${explain(title)}</h3>`;
  const rows = table?.map((row, at) => {
    const tag = at === 0 ? 'th' : 'td';
    const cells = row.map(
      (cell, column) =>
        `<${tag}${column < textColumns ? '' : ' class="figure"'}>${(at === 0 ? explain : escape)(cell)}</${tag}>`,
    );
    return row.some(Boolean)
      ? `<tr${failedRows.includes(at) ? ' class="failed"' : ''}>${cells.join('')}</tr>`
      : '';
  });
  const body = [
    rows && `<div class="scroll"><table>${rows.join('\n')}</table></div>`,
    items.length > 0 && `<ul>${each('li', items, explain)}</ul>`,
    code && `<pre>${unbroken(code)}</pre>`,
  ];
  return `${heading}\n${body.filter(Boolean).join('\n')}`;
}

/** @param {import('../document/index.js').Document} report */
export function renderHtml(report) {
  const { title, verdict, mood, reasons, figures, next, keyChart, groups, charts } = report;
  const explain = createExplainer();
  /** @param {ChartSpec} chart */
  const renderChart = (chart) => {
    const rows = (chart.series ?? chart.boxes ?? (chart.y ? [] : chart.bars) ?? []).length;
    const height = (20 + 0.8 * Math.max(0, rows - 3)).toFixed(1);
    return `<figure style="height:${height}rem"><canvas data-chart="${charts.indexOf(chart)}" role="img" aria-label="${escape(chart.title)}"></canvas><noscript>${escape(chart.title)}. This chart needs scripts; charts/ beside this page has it as a picture.</noscript></figure>`;
  };
  /** @param {import('../document/sections.js').Section[]} sections */
  const renderAll = (sections) => sections.map((section) => renderSection(section, explain)).join('\n');
  const reasoning = `<p><strong>${explain(verdict)}</strong></p>${each(
    'p',
    reasons.map(({ text }) => text),
    explain,
  )}`;
  const tiles = figures.map(
    ({ label, value, note }) =>
      `<div><dt>${explain(label)}</dt><dd>${escape(value)}<small>${explain(note)}</small></dd></div>`,
  );
  const firstScreen = `<h1>${escape(title)}</h1>
<div class="verdict ${mood}">${reasoning}</div>
<dl>${tiles.join('')}</dl>
<div class="lead">
<div><h2>What to do next</h2><p>${explain(next.text)}</p>${next.command ? `<pre>${unbroken(next.command)}</pre>` : ''}</div>
${keyChart ? renderChart(keyChart) : ''}
</div>`;
  const questions = groups.map(({ topic, question, isFolded, sections, charts: own }) => {
    // A question with nothing else to show does not fold its details a second time.
    const isBare = own.length === 0 && sections.every(({ isDetail }) => isDetail);
    const details = isBare || topic === 'method' ? [] : sections.filter(({ isDetail }) => isDetail);
    return [
      `<details class="question"${isFolded ? '' : ' open'}><summary><h2>${question}</h2></summary>`,
      renderAll(sections.filter((section) => !details.includes(section))),
      own.length > 0 ? `<div class="charts">${own.map(renderChart).join('\n')}</div>` : '',
      topic === 'cause' ? renderFlameGraphs(report.flameGraphs) : '',
      details.length > 0 ? `<details><summary>More tables</summary>${renderAll(details)}</details>` : '',
      '</details>',
    ].join('\n');
  });
  return `${pageHead(title)}
</head>
<body>
${firstScreen}
${questions.join('\n')}
<script>${browserBuild('chart.js', 'chart.umd.min.js')}</script>
${charts.some(({ boxes }) => boxes) ? `<script>${browserBuild('@sgratzl/chartjs-chart-boxplot', 'index.umd.min.js')}</script>` : ''}
<script>(${drawCharts})(Chart, ${chartConfig}, ${JSON.stringify(charts).replaceAll('<', '\\u003c')});</script>
</body>
</html>
`;
}
