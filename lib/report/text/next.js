/** The next step in words. */
import { latenciesOf } from '../../analysis/compare/variants.js';
import { namesIn } from '../../analysis/judge/remedy.js';
import { formatMs, formatNumber } from '../../base/format.js';
import { HIDDEN } from '../../base/secrets.js';
import { describeTweaks, parseTweak } from '../../plan/tweak-specs.js';
import { describeCosts } from './answers.js';
import { FORECAST_STEPS } from './forecast.js';
import { describeProblem } from './problems.js';
import { joinSentences } from './sentences.js';

/** @typedef {import('../../analysis/index.js').Analysis} Analysis */
/** @typedef {import('../../analysis/compare/variants.js').Variant} Variant */

const UNCHANGED = 'Nothing needs to change for this load.';

/** @type {Record<string, string>} by the step's id. One that answers a cause takes its words from that cause. */
const STEPS = {
  ...FORECAST_STEPS,
  'run-again': 'Run it again, to its end.',
  'match-loads': 'Run both with the same flags, and compare them again.',
  'add-gate': 'To have such a comparison fail a build, give it a threshold.',
  'find-change':
    'Look at what changed in the server, its dependencies or the machine before that run. To be sure of a suspect, give the versions before and after it to one run, with a --server-cmd for each.',
  'change-nothing': UNCHANGED,
  capacity: `${UNCHANGED} To go on, find out how many clients the server holds.`,
  'search-higher': `${UNCHANGED} To find the limit, search higher.`,
  'add-users': `${UNCHANGED} To search higher, add rows to the file in --users.`,
  'raise-ulimit': `${UNCHANGED} To search higher, raise the limit of open files with "ulimit -n" first.`,
  repeat: 'These trials cannot tell a change from noise, so repeat each variant, and compare again.',
  'run-longer': 'A longer run would show whether the server leaks.',
  'add-workers': 'Give the tester more processes, so that it is not at its own limit.',
  'move-tester': 'Give the tester a machine of its own, so that it is not at its own limit.',
  record:
    'If the address is right, the server speaks none of the bundled protocols. Run "signalbench record" with the address of a page of your app, and use the two windows that it opens. It then writes the test for you.',
  diagnose: 'Find out how many clients the server holds, why no more, and what to change.',
  profile: 'Profile the server, to see where its time and its memory go.',
  'start-server':
    'To see inside the server, let signalbench start it with --server-cmd. Or start it with "signalbench monitor -- COMMAND", and give --metrics-url.',
  'profile-elsewhere':
    "Find the code behind this with a profiler for the server's own language, under the same load.",
  'find-memory':
    'Look for what the server keeps in memory, such as a cache, a buffer or a new dependency. If it grows with each visit, --scenario=churn with --profile names what holds it.',
  'cannot-tell':
    'Cannot tell what to change. Time the steps of the slow path inside the server, with its own logs or a profiler for its language.',
  mend: "Mend what is described above, and run it again. The server's log may say more.",
};

/** @param {Analysis} analysis */
export function describeNext({ action, recommendation, isDiagnosis, variants }) {
  const { id, problem, variant, tweak, args, isOfCause } = action;
  const name = namesIn(tweak ?? null).join(' and ');
  const batch = findBatch(variant.params.tweak);
  /** @type {Record<string, () => string>} */
  const ofTweaks = {
    'install-tweak': () =>
      joinSentences(
        `Install the ${variant.params.tweak} tweak as docs/tweaks.md says: with it, the same server held ${variant.search?.isLowerBound ? 'at least ' : ''}${formatNumber(variant.search?.clients)} clients.`,
        recommendation?.best && describeCosts(recommendation.best),
        batch && describeDelay(batch.windowMs, variant, recommendation?.baseline ?? variants[0]),
        'Confirm that in a separate run first.',
        batch &&
          `Then add this line where the server has been created: import('signalbench-tweaks').then(({ batch }) => batch({ options: { window: ${batch.windowMs} } }));`,
      ),
    'try-tweak': () =>
      args
        ? `See what the ${name} tweak saves under the same load.`
        : `Try the ${name} tweak, which makes that work cheaper. With --server-cmd, diagnose also measures its gain.`,
    'compare-tweak': () => `${UNCHANGED} To go on, see what the ${name} tweak saves of the room updates.`,
    'search-higher': () =>
      problem
        ? 'Cannot tell whether the tweak gains, since the search reached its ceiling. Search higher.'
        : STEPS[id],
  };
  const tried = isDiagnosis && isOfCause && variants[1];
  return joinSentences(
    tried &&
      `No tweak is recommended: with ${tried.params.tweak} the server held ${formatNumber(tried.search?.clients)}, which is no clear gain.`,
    isOfCause && problem ? describeProblem(problem).advice : (ofTweaks[id]?.() ?? STEPS[id]),
    args?.some((word) => word.includes(HIDDEN)) && `Put your secrets back where it has ${HIDDEN}.`,
  );
}

/** @param {string | null} label of a stored run, so the files of a user's own tweaks may be gone */
function findBatch(label) {
  const part = label?.split('+').find((each) => namesIn(each)[0] === 'batch');
  return part ? { windowMs: describeTweaks(parseTweak(part)).delayMs } : null;
}

/**
 * Each search ends at a count of its own, so each latency is given with its count.
 * @param {number} windowMs
 * @param {Variant} variant
 * @param {Variant} baseline
 */
function describeDelay(windowMs, variant, baseline) {
  const [after, before] = [variant, baseline].map(latenciesOf);
  const timer = ['delivery', 'roundtrip'].find((name) => after[name] && before[name]);
  const at = (/** @type {Variant} */ { trial }) => formatNumber(trial.figures.params.connections);
  return joinSentences(
    `It adds up to ${formatMs(windowMs)} to each message.`,
    timer &&
      `The p95 of ${timer} was ${formatMs(after[timer].p95)} with it at ${at(variant)} clients, and ${formatMs(before[timer].p95)} without it at ${at(baseline)}.`,
  );
}
