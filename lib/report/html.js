/** One page that needs nothing else: its styles, scripts and data are inside it. */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { chartConfig } from './chart-config.js';
import { flameGraphs } from './diagnosis-sections.js';
import { escapeMarkup as escape } from './markup.js';
import { sectionsOf, titleOf } from './sections.js';

/** @typedef {import('./chart-config.js').ChartSpec} ChartSpec */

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
  const draw = () =>
    document.querySelectorAll('canvas').forEach((canvas, index) => {
      Chart.getChart(canvas)?.destroy();
      new Chart(
        canvas,
        configure(specs[index], { isDark: dark.matches, fontSize: innerWidth < 600 ? 11 : 13 }),
      );
    });
  dark.addEventListener('change', draw);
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

/** @type {(items: string[], style?: string) => string} */
const list = (items, style = '') =>
  items.length > 0
    ? `<ul class="${style}">${items.map((text) => `<li>${escape(text)}</li>`).join('')}</ul>`
    : '';

/** @param {import('./sections.js').Section} section */
function renderSection({ title, table, textColumns = 1, list: items = [], code }) {
  const rows = table?.map((row, at) => {
    const tag = at === 0 ? 'th' : 'td';
    const cells = row.map(
      (cell, column) => `<${tag}${column < textColumns ? '' : ' class="figure"'}>${escape(cell)}</${tag}>`,
    );
    return row.some(Boolean) ? `<tr>${cells.join('')}</tr>` : '';
  });
  const body = [
    rows && `<div class="scroll"><table>${rows.join('\n')}</table></div>`,
    list(items),
    code && `<pre>${code.split('\n').map(escape).join('\n')}</pre>`,
  ];
  return `<h2>${escape(title)}</h2>\n${body.filter(Boolean).join('\n')}`;
}

/**
 * @param {import('../analysis/analyse.js').Analysis} analysis
 * @param {ChartSpec[]} charts
 */
export function renderHtml(analysis, charts) {
  const { verdict, findings, warnings, command } = analysis.summary;
  const sections = sectionsOf(analysis);
  const figures = charts.map(({ title, series, boxes }) => {
    const height = 21 + 0.8 * Math.max(0, (series ?? boxes ?? []).length - 3);
    return `<figure style="height:${height.toFixed(1)}rem"><canvas role="img" aria-label="${escape(title)}"></canvas></figure>`;
  });
  const leading = sections.filter(({ leads }) => leads);
  const rest = (/** @type {boolean} */ areDetails) =>
    sections
      .filter((section) => !leading.includes(section) && Boolean(section.isDetail) === areDetails)
      .map(renderSection)
      .join('\n');
  return `${pageHead(titleOf(analysis))}
</head>
<body>
<h1>${escape(titleOf(analysis))}</h1>
${list([verdict.text, ...findings], verdict.passed ? 'verdict' : 'verdict bad')}
${list(warnings, 'notes')}
<p class="caption">To reproduce it:</p>
<pre class="command">${escape(command)}</pre>
${leading.map(renderSection).join('\n')}
<div class="charts">${figures.join('\n')}</div>
${rest(false)}
${flameGraphs(analysis)}
<details${analysis.variants.length > 1 ? '' : ' open'}><summary>Details</summary>${rest(true)}</details>
<script>${browserBuild('chart.js', 'chart.umd.min.js')}</script>
${charts.some(({ boxes }) => boxes) ? `<script>${browserBuild('@sgratzl/chartjs-chart-boxplot', 'index.umd.min.js')}</script>` : ''}
<script>(${drawCharts})(Chart, ${chartConfig}, ${JSON.stringify(charts).replaceAll('<', '\\u003c')});</script>
</body>
</html>
`;
}
