import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { replaceFile } from '../record/folder.js';
import { connectionsCsv, resourcesCsv } from './formats/csv.js';
import { renderHtml } from './formats/html.js';
import { renderJunit } from './formats/junit.js';
import { renderMarkdown } from './formats/markdown.js';
import { renderYaml } from './formats/yaml.js';

/**
 * Writes every report. The small ones that programs read go first, in case the disk is nearly full.
 * @param {import('./index.js').Report} report
 * @param {string} folder
 * @param {{ skipsPictures?: boolean }} [choice]
 */
export async function writeReports({ analysis, summary, document }, folder, { skipsPictures } = {}) {
  /** @type {Record<string, () => string | Iterable<string>>} */
  const files = {
    'summary.json': () => `${JSON.stringify(summary, null, 2)}\n`,
    'summary.yaml': () => renderYaml(summary),
    'junit.xml': () => renderJunit({ analysis, summary }),
    'report.md': () => renderMarkdown(document),
    'report.html': () => renderHtml(document),
    'timeline.jsonl': () =>
      analysis.trials.map(({ moments, variant, stored: { trial } }) =>
        moments.map((moment) => `${JSON.stringify({ trial, variant, ...moment })}\n`).join(''),
      ),
    'resources.csv': () => resourcesCsv(analysis),
    'connections.csv': () => connectionsCsv(analysis),
  };
  for (const [name, render] of Object.entries(files)) await replaceFile(join(folder, name), render());
  if (skipsPictures) return;
  const { drawPng } = await import('./formats/png.js');
  await mkdir(join(folder, 'charts'), { recursive: true });
  // All are awaited, so that the process does not end on one failure while another is half written.
  const results = await Promise.allSettled(
    document.charts.map(async (chart) =>
      replaceFile(join(folder, 'charts', `${chart.id}.png`), await drawPng(chart)),
    ),
  );
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}
