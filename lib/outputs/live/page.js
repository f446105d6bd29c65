/** The live page. It holds no data of its own, and puts what it is sent into the page only as text. */
import { readFileSync } from 'node:fs';
import { chartConfig } from '../../report/formats/chart-config.js';
import { browserBuild, pageHead } from '../../report/formats/html.js';

/**
 * Runs in the browser.
 * @param {any} Chart
 * @param {typeof chartConfig} configure
 */
function follow(Chart, configure) {
  const dark = matchMedia('(prefers-color-scheme: dark)');
  Chart.defaults.font.family = 'system-ui, sans-serif';
  const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
  /** @type {(tag: string, children: (string | Node)[], className?: string) => HTMLElement} */
  const make = (tag, children, className = '') => {
    const element = Object.assign(document.createElement(tag), { className });
    element.append(...children);
    return element;
  };
  /** @type {(id: string, rows: HTMLElement[]) => void} */
  const fill = (id, rows) => {
    part(id).replaceChildren(...rows);
    /** @type {HTMLElement} */ (part(id).closest('section')).hidden = rows.length === 0;
  };
  /** @type {any[]} */
  const charts = [];

  /** @param {import('./view.js').Frame} frame */
  function show({ title, status, isSilent, figures, thresholds, errors, charts: specs }) {
    part('title').textContent = title;
    part('status').textContent = status;
    part('status').classList.toggle('failed', isSilent);
    fill(
      'figures',
      figures.map(([name, value]) => make('div', [make('dt', [name]), make('dd', [value])])),
    );
    fill(
      'thresholds',
      thresholds.map(({ cells, isBroken }) =>
        make(
          'tr',
          cells.map((cell) => make('td', [cell])),
          isBroken ? 'broken' : '',
        ),
      ),
    );
    fill(
      'errors',
      errors.map((text) => make('li', [text])),
    );
    for (const chart of charts.splice(specs.length)) {
      chart.canvas.parentElement.remove();
      chart.destroy();
    }
    specs.forEach((spec, at) => {
      const config = configure(spec, { isDark: dark.matches, fontSize: innerWidth < 600 ? 11 : 13 });
      if (charts[at]) {
        // A line that the reader has switched off stays off.
        for (const [line, dataset] of config.data.datasets.entries())
          dataset.hidden = charts[at].canvas.ariaLabel === spec.title && !charts[at].isDatasetVisible(line);
        Object.assign(charts[at], { data: config.data, options: config.options }).update();
      } else {
        const canvas = Object.assign(document.createElement('canvas'), { role: 'img' });
        part('charts').append(make('figure', [canvas]));
        charts[at] = new Chart(canvas, config);
      }
      charts[at].canvas.ariaLabel = spec.title;
    });
  }

  const source = new EventSource('events');
  source.addEventListener('message', ({ data }) => show(JSON.parse(data)));
  source.addEventListener('report', () => {
    source.close();
    location.replace('report');
  });
  source.addEventListener('error', () => {
    part('status').classList.add('failed');
    part('status').textContent =
      'The connection to signalbench is lost. If the run has ended, its terminal names the report.';
  });
}

export function renderPage() {
  return `${pageHead('Live', "; connect-src 'self'")}
<style>${readFileSync(new URL('./live.css', import.meta.url), 'utf8')}</style>
</head>
<body>
<h1 id="title">Live</h1>
<p id="status" class="verdict">Connecting.</p>
<section hidden><dl id="figures"></dl></section>
<section hidden><h2>Thresholds so far in this trial</h2><div class="scroll"><table><tbody id="thresholds"></tbody></table></div></section>
<section hidden><h2>Errors</h2><ul id="errors"></ul></section>
<div id="charts" class="charts"></div>
<script>${browserBuild('chart.js', 'chart.umd.min.js')}</script>
<script>(${follow})(Chart, ${chartConfig});</script>
</body>
</html>
`;
}
