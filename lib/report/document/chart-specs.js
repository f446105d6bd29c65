/** Which charts a report has, as plain data. One colour always stands for one variant. */
import { histograms, variantBars } from './bar-charts.js';
import { distributionsOf } from './distributions.js';
import { forecastCharts } from './forecast.js';
import { joinCharts } from './join-charts.js';
import { searchCharts } from './search-section.js';
import { AXES } from './series.js';
import { chartsOverTime } from './time-charts.js';
import { trendCharts } from './trend.js';

/**
 * @typedef {object} Series
 * @property {string} label
 * @property {[number, number][]} points
 * @property {number} [colour] the variant's number; a series without one is a reference line
 * @property {boolean} [isDashed]
 * @property {boolean} [showsPoints] however many series there are
 * @property {boolean} [isArea] its points are the outline of a shaded shape
 */
/**
 * @typedef {object} ChartSpec
 * @property {string} id
 * @property {import('./index.js').Topic} [topic]
 * @property {string} title
 * @property {string} x
 * @property {string} y
 * @property {Series[]} [series]
 * @property {{ label: string, colour: number, marks: object }[]} [boxes]
 * @property {{ label: string[], value: number, colour: number }[]} [bars] they lie along x if `y` is empty
 * @property {string[]} [xNames] what stands on the x axis for 0, 1 and so on
 * @property {string[]} [xTitles] what a tooltip calls those, if not the same
 * @property {number} [xMax] the end of a time axis that several charts share
 * @property {[number, number][]} [online] the clients online, drawn behind the lines
 * @property {number[]} [stageEnds] on the x axis
 * @property {number} [longestGap] on the x axis; no line is drawn between points that are further apart
 * @property {{ x: number, label: string }[]} [marks] moments that are drawn as upright lines
 * @property {boolean} [isLog] both axes go up in powers of ten
 * @property {string} [whenEmpty]
 */

const MOST_OUTLIERS = 40;

/**
 * @param {import('../../analysis/index.js').Analysis} analysis
 * @returns {ChartSpec[]}
 */
export function specifyCharts(analysis) {
  const { variants, trials, trend } = analysis;
  if (trend) return trendCharts(trend);
  const hasAction = trials.some(({ stored }) => stored.phases.act !== undefined || stored.params.rate);
  return [
    ...forecastCharts(analysis),
    ...searchCharts(analysis),
    ...variantBars(analysis),
    ...(hasAction ? chartsOverTime(variants) : []),
    ...boxPlots(analysis),
    // Under stages clients also leave, so a cost against the count of those who joined would mislead.
    ...(variants[0].params.stages ? [] : joinCharts(variants)),
    ...histograms(analysis),
  ];
}

/**
 * @param {import('../../analysis/index.js').Analysis} analysis
 * @returns {ChartSpec[]}
 */
function boxPlots(analysis) {
  return distributionsOf(analysis).map(({ name, subject, title, unit, boxes }) => {
    const [axis, divisor] = AXES[unit];
    return {
      id: `box-${name.replace(/\W/g, '-')}`,
      topic: analysis.variants.length > 1 ? 'variants' : 'method',
      title,
      x: `${subject} (${axis})`,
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
