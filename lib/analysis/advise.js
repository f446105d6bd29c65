/** What to do after a run, as one sentence and one command. It reads the judgement, and never a finding's words. */
import { formatNumber } from '../base/format.js';
import { appliesTo, findOption } from '../plan/options.js';
import { SLOW_MS } from '../plan/thresholds.js';
import { diagnosedTrial } from './diagnosis-findings.js';
import { adviseOnWaiting, describeFunction } from '../report/text/profile.js';
import { QUADRATIC } from './measure/growth.js';
import { abortOf } from './judge/problems.js';
import { isAboutSpeed, namesIn, tweakFor } from './judge/remedy.js';
import { findTrouble } from './judge/onset.js';
import { latenciesOf, typicalTrial } from './compare/variants.js';

/** @typedef {import('./index.js').Analysis} Analysis */
/** @typedef {import('./compare/variants.js').Variant} Variant */
/** @typedef {import('../record/stored-run.js').StoredRun['header']} Header */
/** @typedef {{ text: string, words: string[] }} Step */
/** @typedef {Record<string, string | number | boolean | null>} Changes by flag; null drops it */

/**
 * A stored run's flags for another command, without those that it does not take.
 * @param {Header} header
 * @param {string} command
 * @param {Changes} [changes]
 */
function wordsFor({ flags, command: before }, command, changes = {}) {
  const kept = flags.filter((text) => {
    const option = findOption(text.split('=', 1)[0]);
    if (!option || option.flag === 'seed' || option.flag in changes || !appliesTo(option, command))
      return false;
    const isGate =
      ['baseline', 'abort-on-fail', 'repeat'].includes(option.flag) || /^--threshold=.*baseline/i.test(text);
    return command === before || !isGate;
  });
  const added = Object.entries(changes).flatMap(([flag, value]) =>
    value === null ? [] : value === true ? `--${flag}` : `--${flag}=${value}`,
  );
  return [...(command === 'run' ? [] : [command]), ...kept, ...added];
}

/** @type {(header: Header, text: string, changes?: Changes) => Step} */
const again = (header, text, changes) => ({ text, words: wordsFor(header, header.command, changes) });
/** @type {(header: Header, flag: string) => boolean} */
const has = ({ flags }, flag) => flags.some((text) => text.startsWith(`--${flag}=`));
/** @param {import('../public.js').Params} params */
const withTweak = ({ tweak }, /** @type {string} */ added) =>
  tweak && tweak !== 'stock' ? `${tweak}+${added}` : added;

/**
 * @param {Analysis} analysis
 * @returns {Step}
 */
export function proposeNextStep(analysis) {
  const { runs, variants, outcome } = analysis;
  const [{ header }] = runs;
  const step =
    runs.length > 1
      ? afterCompare(analysis)
      : outcome === 'interrupted' || !typicalTrial(variants[0])
        ? again(header, 'Run it to its end.')
        : variants[0].search
          ? afterSearch(analysis, header)
          : afterRun(analysis, header);
  const hasSecrets = step.words.some((word) => word.includes('***'));
  return { ...step, text: hasSecrets ? `${step.text} Put your secrets back where it has ***.` : step.text };
}

/**
 * @param {Analysis} analysis
 * @returns {Step}
 */
function afterCompare({ runs, summary }) {
  const { header } = runs[runs.length - 1];
  if (summary.thresholds.some(({ passed }) => !passed) && header.conditions.isFresh)
    return again(header, 'Profile the run that failed, to see where its time goes.', {
      profile: true,
      repeat: 1,
    });
  return summary.comparisons.some(({ interval }) => interval === null)
    ? again(header, 'One trial cannot tell a change from noise. Repeat each run, and compare again.', {
        repeat: 5,
      })
    : {
        text: 'To have such a comparison fail a build, give it a threshold.',
        words: ['compare', ...runs.map(({ folder }) => folder), '--threshold=server.cpuSeconds<baseline+20%'],
      };
}

/**
 * @param {Analysis} analysis
 * @param {Header} header
 * @returns {Step}
 */
function afterSearch({ variants, recommendation }, header) {
  const chosen = recommendation?.best?.variant ?? variants[0];
  const { clients, limit, limitedBy } = /** @type {NonNullable<Variant['search']>} */ (chosen.search);
  /** @type {Changes} */
  const count = clients > 0 ? { 'no-of-connection': clients } : {};
  if (chosen !== variants[0] && chosen.params.tweak !== variants[0].params.tweak) {
    return {
      text: `Confirm ${formatNumber(clients)} clients with ${chosen.params.tweak} in a separate run, and then install it as docs/tweaks.md says.`,
      words: [
        ...wordsFor(header, 'run', { ...count, tweak: chosen.params.tweak, threshold: null }),
        ...header.thresholds.map((expression) => `--threshold=${expression}`),
      ],
    };
  }
  if (limitedBy === 'generator')
    return again(header, 'Give the tester more processes, or a machine of its own.', {
      ...count,
      workers: 2 * Number(limit?.trial.stored.shards ?? 1),
    });
  if (!limit)
    return again(header, 'No limit was found, so search higher.', {
      ...count,
      'max-connections': 4 * clients,
    });
  if (limit.breach?.cause?.id === 'crowded')
    return again(header, 'Search again on a machine that has nothing else to do.', count);
  const mend = again(header, 'Mend the cause above, and search again.', count);
  if (!isAboutSpeed(limit)) return mend;
  return (
    afterDiagnosis(chosen, header, count) ??
    (header.command === 'diagnose' && limit.breach?.kind === 'stopped' ? mend : null) ??
    (header.command === 'diagnose' || variants.length > 1
      ? again(header, 'After a change to the server or to the size of its rooms, search again.', count)
      : toDiagnosis(header, count))
  );
}

/**
 * @param {Variant} variant
 * @param {Header} header
 * @param {Changes} [changes]
 * @returns {Step | null}
 */
function afterDiagnosis(variant, header, changes) {
  const { diagnosis } = diagnosedTrial(variant)?.summary ?? {};
  if (!diagnosis || (diagnosis.cause === 'none' && diagnosis.leak.length === 0)) return null;
  const keeper = diagnosis.leak.find(({ owner }) => owner === 'own');
  if (keeper)
    return again(
      header,
      `Free what ${describeFunction(keeper)} keeps for each visit, and measure again.`,
      changes,
    );
  const own = diagnosis.owner === 'own' && diagnosis.functions.find(({ owner }) => owner === 'own');
  if (own) return again(header, `Change ${describeFunction(own)}, and measure again.`, changes);
  if (diagnosis.cause === 'waiting')
    return again(header, `${adviseOnWaiting(diagnosis)}. Then measure again.`, changes);
  const tweak =
    header.conditions.isFresh &&
    header.command !== 'diagnose' &&
    tweakFor(diagnosis, variant.params, header.protocol);
  return tweak ? toComparison(variant, header, tweak) : null;
}

/** @type {(variant: Variant, header: Header, tweak: string) => Step} */
const toComparison = ({ params }, header, tweak) =>
  again(header, `See what the ${namesIn(tweak).join(' and ')} tweak saves under the same load.`, {
    tweak: `${params.tweak ?? 'stock'},${withTweak(params, tweak)}`,
    profile: null,
  });

/**
 * @param {Header} header
 * @param {Changes} changes
 * @returns {Step}
 */
function toDiagnosis(header, changes) {
  return header.conditions.isFresh || has(header, 'metrics-url')
    ? {
        text: 'Find out how many clients the server holds, why no more, and what to change.',
        words: wordsFor(header, 'diagnose', { ...changes, profile: null }),
      }
    : {
        text: 'To find out why, let signalbench start the server. Put its real start command in place of "npm start".',
        words: wordsFor(header, 'diagnose', {
          ...changes,
          url: null,
          pid: null,
          settle: null,
          'server-cmd': 'npm start',
        }),
      };
}

/**
 * @param {Analysis} analysis
 * @param {Header} header
 * @returns {Step}
 */
function afterRun({ variants, thresholds, recommendation, summary }, header) {
  const trials = variants.flatMap((variant) => variant.trials);
  const trial = trials.find(({ judgement }) => judgement.breaches.length > 0) ?? typicalTrial(variants[0]);
  const breach = abortOf(trial) ?? trial.judgement.breaches.at(0) ?? null;
  const { params, generator, retention, slowFromClients, roomUpdates } = trial.summary;
  const isOne = variants.length === 1;
  const trouble = params.stages && findTrouble(trial);
  const isSlow = breach
    ? isAboutSpeed({ breach, trial })
    : Boolean(trouble || slowFromClients) ||
      Object.values(latenciesOf(variants[0])).some(({ role, p95 }) => role === 'main' && p95 > SLOW_MS);

  if (generator.limited && (isSlow || !breach))
    return again(header, 'The tester set these figures, so give it more processes or a machine of its own.', {
      workers: 2 * generator.processes,
    });
  if (breach && (!isSlow || breach.cause?.side === 'link'))
    return again(header, 'Mend the cause above, and run it again.');
  const diagnosed = afterDiagnosis(
    variants.find((variant) => variant.trials.includes(trial)) ?? variants[0],
    header,
  );
  if (diagnosed && isOne) return diagnosed;
  if (thresholds.some(({ passed }) => !passed) && !(isOne && isSlow)) {
    return header.conditions.isFresh && !trial.stored.profile
      ? {
          text: 'Profile it, to see where the time goes.',
          words: wordsFor({ ...header, command: 'capacity' }, 'run', { profile: true, repeat: 1 }),
        }
      : again(header, 'Mend the cause above, and run it again.');
  }
  if (thresholds.some(({ verdict }) => verdict === 'unclear'))
    return again(header, 'More repeats would settle it.', { repeat: 2 * header.conditions.repeat });
  if (
    !isOne &&
    summary.comparisons.some(({ interval }) => interval === null) &&
    header.conditions.repeat === 1
  )
    return again(header, 'One trial cannot tell a difference from noise, so repeat them.', { repeat: 5 });
  if (retention?.verdict === 'leak' && header.conditions.isFresh)
    return again(header, 'Profile it, to see whose allocations stay.', { profile: true });
  if (retention?.verdict === 'unclear' && retention.basis && !params.stages)
    return again(header, 'A longer run would show whether it leaks.', {
      duration: `${Math.ceil(Number(params.durationMs) / 200)}s`,
    });

  // A search moves the count itself, so it takes one -n and no stages.
  const count = {
    'no-of-connection': Math.max(2, trouble ? trouble.clients : params.connections),
    stage: null,
    stay:
      header.scenario.watchesMemory && !params.stages && has(header, 'stay') ? `${params.stayMs}ms` : null,
  };
  if (isOne && isSlow) return toDiagnosis(header, count);
  const remedy = header.protocol.tweaks.roomUpdates;
  const isFanOut = Number(roomUpdates.exponent) >= QUADRATIC && trial.stored.phases.act === undefined;
  if (isOne && remedy && isFanOut && params.tweak === 'stock')
    return toComparison(variants[0], header, remedy);
  const best = recommendation?.best?.variant;
  const pair = best &&
    best.params.tweak !== recommendation.baseline.params.tweak && {
      tweak: `${recommendation.baseline.params.tweak},${best.params.tweak}`,
    };
  return {
    text: pair
      ? `See how many more clients the server holds with ${best?.label}.`
      : 'Find out how many clients the server holds.',
    words: wordsFor(header, 'capacity', { ...count, ...pair, profile: null }),
  };
}
