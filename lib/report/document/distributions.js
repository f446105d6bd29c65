import { valuesOf } from '../../analysis/compare/comparison.js';
import { boxOf, boxOfValues } from '../../analysis/measure/statistics.js';
import { completeTrials } from '../../analysis/compare/variants.js';
import { Timer } from '../../record/histogram.js';
import { capitalised } from '../text/sentences.js';

/**
 * The boxes that the box plots draw and their table lists: every reading of a timer when variants are compared,
 * and each figure across trials when they are repeated.
 * @param {import('../../analysis/index.js').Analysis} analysis
 */
export function distributionsOf({ variants, metrics }) {
  const isRepeated = variants.some((variant) => completeTrials(variant).length > 1);
  return metrics.flatMap((metric) => {
    const { timer: name } = metric;
    if (!isRepeated && !(name && variants.length > 1)) return [];
    const boxes = variants.flatMap((variant) => {
      if (valuesOf(variant, metric).length === 0) return [];
      if (!name) return [{ variant, box: boxOfValues(valuesOf(variant, metric)) }];
      const all = Timer.merged(completeTrials(variant).flatMap(({ timers }) => timers.get(name) ?? []));
      return [{ variant, box: boxOf((share) => all.percentile(100 * share), [...all.values()]) }];
    });
    const subject = capitalised(name ?? metric.title);
    return [
      {
        name: name ?? metric.name,
        subject,
        title: `${subject}, ${name ? 'all readings' : 'across trials'}`,
        unit: metric.unit,
        boxes,
      },
    ];
  });
}
