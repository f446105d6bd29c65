import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { report } from '../../lib/index.js';
import { openBrowser, skip } from '../support/chromium.js';
import { ROOT, tempPath } from '../support/harness.js';

test(
  'in Chromium, a term is explained on a click, and a tooltip gives the figure of what is under the pointer, with its unit',
  { skip },
  async (t) => {
    const out = tempPath();
    await report(join(ROOT, 'test/fixtures/run-v1'), { out });
    const page = await (await openBrowser(t)).newPage({ viewport: { width: 375, height: 800 } });
    await page.goto(pathToFileURL(join(out, 'report.html')).href);
    const meaning = page.locator('[popover]').first();
    assert.equal(await meaning.isVisible(), false);
    await page.locator('.term').first().click();
    assert.equal(await meaning.isVisible(), true);
    await page.keyboard.press('Escape');
    const kinds = new Set();

    for (const canvas of await page.locator('canvas:visible').all()) {
      const { type, spots } = await canvas.evaluate((element) => {
        const chart = globalThis.Chart.getChart(element);
        const { left, right } = chart.chartArea;
        const marks = chart.getDatasetMeta(0).data;
        const isAcross = chart.options.indexAxis === 'y';
        // A bar that lies is tried at both ends of its row, where a neighbour's middle may be nearer than its own.
        const spots = isAcross
          ? marks.flatMap(({ y }, index) => [left + 2, right - 2].map((x) => ({ x, y, index })))
          : marks.slice(1, 2).map(({ x, y }) => ({ x, y }));
        return { type: chart.config.type, spots };
      });
      if (kinds.has(type) || spots.length === 0) continue;
      kinds.add(type);
      for (const { index, ...position } of spots) {
        await canvas.hover({ position });
        const shown = await canvas.evaluate(async (element) => {
          for (let frame = 0; frame < 2; frame++) await new Promise(globalThis.requestAnimationFrame);
          const { tooltip, width } = globalThis.Chart.getChart(element);
          const lines = tooltip.body.flatMap((part) => part.lines);
          return { lines, index: tooltip.dataPoints[0].dataIndex, fits: tooltip.width < width };
        });
        assert.deepEqual([type, shown.fits, shown.index], [type, true, index ?? shown.index]);
        for (const line of shown.lines) assert.match(line, /\d ?[a-z%]/i);
      }
    }
    assert.deepEqual([...kinds].sort(), ['bar', 'boxplot', 'line']);
  },
);
