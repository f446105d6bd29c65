/** Short trials that differ from a failed one in one thing, and what they showed. Each is a file in experiments/. */
import { QUESTIONS } from './questions.js';

/** @typedef {import('../judge/trial.js').JudgedTrial} JudgedTrial */
/** @typedef {import('../judge/blame.js').Reading} Reading */

/**
 * @typedef {object} Change how a trial differs from the plan
 * @property {Partial<import('../../public.js').Params>} [params]
 * @property {number} [warmUp]
 * @property {number} [actors]
 * @property {boolean} [isProfiled]
 */

/**
 * @typedef {object} Subject the failed trial that raises a question
 * @property {JudgedTrial} trial
 * @property {'join' | 'act'} period
 * @property {Record<string, Reading | undefined>} known the answers so far
 */

/**
 * @typedef {object} Experiment
 * @property {boolean} [isEarly] it is asked at a search's first failure, which it may show to be no limit
 * @property {(subject: Subject, problem: import('../judge/problems.js').Problem) => unknown} applies
 * @property {(subject: Subject, most: number) => Generator<Change, unknown, JudgedTrial>} run changes to the subject,
 *   with at most that many clients
 * @property {(trials: JudgedTrial[], subject: Subject) => { isYes: boolean, resume?: Change & { most?: number }, [more: string]: any } | null} read
 *   null when it cannot tell. With `resume`, the search starts again with that change
 * @property {(reading: any) => string} answer
 */

/** @type {Record<string, Experiment>} */
export const EXPERIMENTS = {};
for (const id in QUESTIONS) EXPERIMENTS[id] = (await import(`./experiments/${id}.js`)).default;

/** @param {JudgedTrial[]} tried one variant's trials, in order */
export function readExperiments(tried) {
  /** @type {Subject['known']} */
  const known = {};
  const ids = new Set(tried.flatMap(({ stored }) => stored.experiment?.id ?? []));
  const all = [...ids].flatMap((id) => {
    const trials = tried.filter(({ stored }) => stored.experiment?.id === id);
    const { of, period } = /** @type {NonNullable<JudgedTrial['stored']['experiment']>} */ (
      trials[0].stored.experiment
    );
    const trial = tried.find(({ stored }) => stored.trial === of);
    if (!trial || !Object.hasOwn(EXPERIMENTS, id)) return [];
    const isSound = trials.every(
      ({ stored, figures }) => figures.status !== 'interrupted' && !stored.end?.suspendedMs,
    );
    const found = isSound ? EXPERIMENTS[id].read(trials, { trial, period, known }) : null;
    const question = QUESTIONS[id];
    const answer = () => (found ? EXPERIMENTS[id].answer(found) : 'Cannot tell.');
    if (found) known[id] = { ...found, question, answer, periodName: trial.periods[period].name };
    return {
      id,
      question,
      answer,
      isYes: found?.isYes ?? null,
      trials,
      subject: trial,
      resume: found?.resume,
    };
  });
  return { all, known };
}
