import { judgeStep, nextCount } from '../analysis/capacity.js';
import { analyseTrial } from '../analysis/trial.js';
import { parseThreshold } from '../plan/thresholds.js';
import { readRun } from '../record/reader.js';

/**
 * Yields one trial at a time, each chosen from what the record says of those before it.
 * @param {import('../plan/plan.js').Plan} plan
 * @param {import('../record/writer.js').RecordWriter} record
 */
export async function* searchCapacity({ variants, settings, scenario }, record) {
  const thresholds = settings.thresholds.map((expression) => parseThreshold(expression, scenario));
  const { ceiling } = (await readRun(record.folder)).header;
  for (const variant of variants) {
    /** @type {import('../analysis/capacity.js').Step[]} */
    const steps = [];
    for (let count; (count = nextCount(steps, variant.connections, Number(ceiling?.clients)));) {
      for (
        let round = 0;
        round < settings.repeat && (round === 0 || steps.at(-1)?.outcome === 'passed');
        round++
      ) {
        yield { ...variant, connections: count };
        record.flush();
        const { header, trials } = await readRun(record.folder);
        steps.push(judgeStep(analyseTrial(trials[trials.length - 1], header, ''), thresholds));
      }
    }
  }
}
