/** What happened along the stages: at what load it first went wrong, and whether it came right again. */
import { formatCount, formatMs, formatNumber, formatShare } from '../../base/format.js';

/** Slices last about a second, so a shorter time between two of them says nothing. */
const AT_ONCE_MS = 1500;
/** Counts of clients that are within this share of each other are given as one. */
const NEAR = 0.1;

const seconds = (/** @type {number} */ ms) => `${Math.round(ms / 1000)} s`;

/** @param {import('../../analysis/judge/onset.js').Onset} onset */
function describeSign({ sign: { kind, timer = '' }, first }) {
  if (kind === 'errors') return 'clients began to fail';
  if (kind === 'loss')
    return `${formatShare(1 - first.delivered / first.expected)} of the deliveries were lost`;
  const { p95 } = first.latencyMs[timer];
  return `the p95 of ${timer} rose to ${formatMs(p95)}`;
}

/**
 * On a steep ramp, one slice spans many clients, and any of those counts may be the one.
 * @param {import('../../analysis/judge/onset.js').Onset} onset
 */
function describeLoad({ clients, between: [least, most] }) {
  if (most - least <= Math.max(2, NEAR * clients)) return `at about ${formatCount(clients, 'client')}`;
  return least === 0
    ? `at ${formatCount(most, 'client')} or fewer`
    : `between ${formatNumber(least)} and ${formatCount(most, 'client')}`;
}

/**
 * @param {import('../../analysis/judge/onset.js').Onset} onset
 * @param {import('../../analysis/measure/trial.js').Figures} figures
 * @returns {[short: string, long: string]}
 */
function describeOutcome(onset, { status, params }) {
  const { outcome, first, last, easedAtMs, onlyRecovered, lacksJoins, hasCalmEnd } = onset;
  const below = 'the load fell below that again';
  const lateMs = easedAtMs === null ? null : last.toMs - easedAtMs;
  const moreJoins = `${params.stayMs ? 'Shorten' : 'Add'} --stay, so that more clients join after the peak.`;
  if (outcome === 'recovered') {
    const when =
      lateMs === null
        ? `after ${seconds(last.toMs - first.fromMs)}, without a fall in the load`
        : lateMs < AT_ONCE_MS
          ? `as soon as ${below}`
          : `${seconds(lateMs)} after ${below}`;
    const course = `recovered ${when}, at ${seconds(last.toMs)} in stage ${last.stage + 1}.`;
    return onlyRecovered
      ? [
          `${onlyRecovered} recovered`,
          `The time for ${onlyRecovered} ${course} Too few clients joined afterwards to say the same of joins. ${moreJoins}`,
        ]
      : ['it recovered', `It ${course}`];
  }
  if (outcome !== 'unclear') {
    const when =
      outcome === 'constant'
        ? 'in nearly every second of the trial'
        : lateMs === null
          ? 'to the end, and the load never fell'
          : `${seconds(lateMs)} after ${below}`;
    return ['it did not come right', `It did not come right: it was so ${when}.`];
  }
  if (status !== 'complete')
    return ['', 'The trial ended before it could show whether it comes right again.'];
  const remedy = !hasCalmEnd
    ? `Add a last stage that holds fewer clients${lacksJoins && !params.stayMs ? ', and --stay so that some still join in it' : ''}.`
    : lacksJoins
      ? moreJoins
      : 'Make the calm stage after the peak longer.';
  return ['', `Too little happened afterwards to tell whether it comes right again. ${remedy}`];
}

/**
 * @param {import('../../analysis/judge/onset.js').Onset} onset
 * @param {import('../../analysis/measure/trial.js').Figures} figures
 */
export function describeOnset(onset, figures) {
  const { first, sign } = onset;
  const [outcome, course] = describeOutcome(onset, figures);
  return {
    headline: `${sign.timer === 'roundtrip' ? 'joining' : sign.timer} turned slow ${describeLoad(onset)}${outcome && `, and ${outcome}`}`,
    detail: `It first went wrong ${describeLoad(onset)}, ${seconds(first.fromMs)} into the trial in stage ${first.stage + 1}: ${describeSign(onset)}. ${course}`,
  };
}
