/** The one cause of a problem: the first in this order whose own evidence is there. */
import { isGeneratorLimited } from './limits.js';

/** @typedef {import('./problems.js').Symptom} Symptom */
/** @typedef {import('./trial.js').ObservedTrial} ObservedTrial */
/** @typedef {{ id: string, side: import('../../base/error-codes.js').Side, evidence: any }} Cause */

/**
 * @typedef {Record<string, any> & { isYes: boolean, question: string, answer: () => string }} Reading what an
 *   experiment showed. Evidence lists those that it rests on as `shownBy`.
 */

/**
 * @typedef {object} Words
 * @property {string} name a phrase that can follow "because of"
 * @property {(string | false | null | undefined)[]} evidence whole sentences
 * @property {string} [advice] without it, the hint of the error's code is the advice
 */

/**
 * @typedef {object} CauseFile what each file in causes/ exports. Its name is the cause's id.
 * @property {Cause['side']} side
 * @property {Symptom['kind'][]} explains
 * @property {(symptom: Symptom, trial: ObservedTrial) => unknown} test gives the evidence, or nothing
 * @property {(evidence: any, trial: ObservedTrial) => import('./problems.js').Remedy | null} action null when
 *   there is more to find out first
 * @property {(evidence: any) => Words} words
 */

const ORDER = [
  // Facts, which need no inference.
  'died',
  'exhausted',
  'link',
  'suspended',
  // What the errors and the losses show.
  'wrong-protocol',
  'credentials',
  'frozen',
  'idle-timeout',
  'restart',
  'rate-limit',
  'cap',
  'split',
  'dropping',
  'backlog',
  // Slowness that the load does not cause.
  'warm-up',
  'background',
  // A flood brings the tester to its limit too.
  'fan-out',
  // Who was busy. A tester at its limit makes any server look slow, so no cause after it is tried then.
  'tester',
  'gc',
  'cpu',
  'blocking',
  'threads',
  'crowded',
  'waiting',
  'leak',
];

/** @type {Record<string, CauseFile>} */
export const CAUSES = {};
for (const id of ORDER) CAUSES[id] = (await import(`./causes/${id}.js`)).default;

/**
 * @param {Symptom} symptom
 * @param {ObservedTrial} whole
 * @returns {Cause | null}
 */
export function blame(symptom, whole) {
  const { name } = symptom.period;
  const trial =
    symptom.kind === 'delay' && name in whole.diagnoses
      ? { ...whole, diagnosis: whole.diagnoses[name] }
      : whole;
  for (const id of ORDER) {
    const { side, explains, test } = CAUSES[id];
    if (!explains.includes(symptom.kind)) continue;
    const evidence = test(symptom, trial);
    if (evidence) return { id, side, evidence };
    if (id === 'tester' && isGeneratorLimited(symptom.period)) break;
  }
  return null;
}

/**
 * @param {Cause} cause
 * @returns {Words & { evidence: string[] }}
 */
export function wordsOf({ id, evidence }) {
  const words = CAUSES[id].words(evidence);
  /** @type {(Reading | undefined)[]} */
  const shownBy = evidence.shownBy ?? [];
  const answers = shownBy.map((reading) => reading && `${reading.question} ${reading.answer()}`);
  return { ...words, evidence: [...words.evidence, ...answers].flatMap((sentence) => sentence || []) };
}
