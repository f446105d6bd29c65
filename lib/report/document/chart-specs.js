/** Which charts a report has, as plain data. One colour always stands for one variant. */
import { histograms, variantBars } from './bar-charts.js';
import { distributionsOf } from './distributions.js';
import { joinCharts } from './join-charts.js';
import { searchCharts } from './search-section.js';
import { AXES } from './series.js';
import { chartsOverTime } from './time-charts.js';

/** @typedef {import('../formats/chart-config.js').ChartSpec} ChartSpec */

const MOST_OUTLIERS = 40;

/**
 * @param {import('../../analysis/index.js').Analysis} analysis
 * @returns {ChartSpec[]}
 */
export function specifyCharts(analysis) {
  const { variants, trials } = analysis;
  const hasAction = trials.some(({ stored }) => stored.phases.act !== undefined || stored.params.rate);
  return [
    ...searchCharts(analysis),
    ...variantBars(analysis),
    ...(hasAction ? chartsOverTime(variants) : []),
    ...boxPlots(analysis),
    ...joinCharts(variants),
    ...histograms(analysis),
  ];
}

/**
 * @param {import('../../analysis/index.js').Analysis} analysis
 * @returns {ChartSpec[]}
 */
function boxPlots(analysis) {
  return distributionsOf(analysis).map(({ name, title, unit, boxes }) => {
    const [axis, divisor] = AXES[unit];
    return {
      id: `box-${name.replace(/\W/g, '-')}`,
      topic: analysis.variants.length > 1 ? 'variants' : 'method',
      title,
      x: `${title.split(',')[0]} (${axis})`,
      y: '',
      boxes: boxes.map(({ variant, box }) => {
        const { outliers, outlierCount: _, ...marks } = box;
        const shown = outliers.filter(
          (_, at) => (outliers.length - 1 - at) % Math.ceil(outliers.length / MOST_OUTLIERS) === 0,
        );
        return {
          label: variant.label + (variant.baseline || analysis.variants.length === 1 ? '' : ' (baseline)'),
          colour: analysis.variants.indexOf(variant),
          marks: {
            ...Object.fromEntries(Object.entries(marks).map(([key, value]) => [key, value / divisor])),
            outliers: shown.map((value) => value / divisor),
          },
        };
      }),
    };
  });
}
