/** What happened along the stages: at what load it first went wrong, and whether it came right again. */
import { formatCount, formatMs, formatShare } from '../../base/format.js';
import { causeOfDelay } from '../causes.js';
import { findTrouble } from '../trouble.js';
import { typicalTrial } from '../variants.js';
import { joinSentences, toSentence } from './breaches.js';
import { describeCause } from './causes.js';

/** Slices last about a second, so a shorter time between two of them says nothing. */
const AT_ONCE_MS = 1500;

const seconds = (/** @type {number} */ ms) => `${Math.round(ms / 1000)} s`;

/** @param {import('../trouble.js').Trouble} trouble */
function describeSign({ sign: { kind, timer = '' }, first }) {
  if (kind === 'errors') return 'clients began to fail';
  if (kind === 'loss')
    return `${formatShare(1 - first.delivered / first.expected)} of the deliveries were lost`;
  const { p95 } = first.latencyMs[timer];
  return `the p95 of ${timer} rose to ${formatMs(p95)}`;
}

/**
 * @param {import('../trouble.js').Trouble} trouble
 * @returns {[short: string, long: string]}
 */
function describeOutcome({ outcome, first, last, clients, easedAtMs, sign }) {
  const below = `the load fell below ${formatCount(clients, 'client')} again`;
  const lateMs = easedAtMs === null ? null : last.toMs - easedAtMs;
  if (outcome === 'recovered') {
    const when =
      lateMs === null
        ? `after ${seconds(last.toMs - first.fromMs)}, without a fall in the load`
        : lateMs < AT_ONCE_MS
          ? `as soon as ${below}`
          : `${seconds(lateMs)} after ${below}`;
    return ['it recovered', `It recovered ${when}, at ${seconds(last.toMs)} in stage ${last.stage + 1}.`];
  }
  if (outcome === 'unrecovered') {
    const when =
      lateMs === null ? 'to the end, and the load never fell' : `${seconds(lateMs)} after ${below}`;
    return ['it did not come right', `It did not come right: it was still so ${when}.`];
  }
  const remedy =
    sign.timer === 'roundtrip'
      ? 'Add a last stage that holds fewer clients, and --stay so that some still join in it.'
      : 'Add a last stage that holds fewer clients.';
  return ['', `Too little happened afterwards to tell whether it comes right again. ${remedy}`];
}

/** @type {import('./index.js').Rule} */
export function alongStages(variant) {
  const trial = typicalTrial(variant);
  const { params, clients, status } = trial.summary;
  if (!params.stages) return [];
  const trouble = findTrouble(trial);
  if (!trouble) {
    const text = `Nothing went wrong in any stage, with up to ${formatCount(clients.peakOnline, 'client')} online.`;
    const isClean = status === 'complete' && trial.judgement.breaches.length === 0;
    return isClean ? [{ id: 'stages', severity: 'note', text }] : [];
  }
  const { first, sign } = trouble;
  const load = `at about ${formatCount(trouble.clients, 'client')}`;
  const onset = `it first went wrong ${load}`;
  const brief = sign.kind === 'slow' ? `the server turned slow ${load}` : onset;
  const [outcome, course] = describeOutcome(trouble);
  const cause = sign.kind === 'slow' ? causeOfDelay(trial.stored, trial.strain.act) : null;
  return [
    {
      id: 'stages',
      severity: 'warning',
      headline: outcome ? `${brief}, and ${outcome}` : brief,
      cause: cause?.id,
      text: joinSentences(
        toSentence(
          `${onset}, ${seconds(first.fromMs)} into the trial in stage ${first.stage + 1}: ${describeSign(trouble)}`,
        ),
        course,
        cause && describeCause(cause, trial.stored, trial.header),
      ),
    },
  ];
}
