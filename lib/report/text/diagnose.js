/** The three sentences that `diagnose` opens with: how many, why no more, and what to change. */
import { formatCount, formatNumber } from '../../base/format.js';
import { adviseOnWaiting, describeDiagnosis, describeFunction } from './profile.js';
import { isAboutSpeed, tweakFor } from '../../analysis/judge/remedy.js';
import { describeCosts, describeSearch, isOfLoginsTogether } from './answers.js';
import { joinSentences, toSentence } from './problems.js';

/** @typedef {import('../../analysis/compare/variants.js').Variant} Variant */

/**
 * @param {Variant[]} variants the server as it is, and then under a tweak if one was tried
 * @param {import('../../analysis/compare/recommendation.js').Recommendation | null} recommendation
 * @returns {import('./findings.js').Finding[]}
 */
export function diagnoseFindings([own, tweaked], recommendation) {
  const { search, run } = own;
  if (!search) return [];
  const { headline, why } = describeSearch(search, run.header);
  const profiled = own.tried.findLast(({ stored }) => stored.role === 'profile')?.summary;
  const best = recommendation?.best?.variant === tweaked ? recommendation?.best : null;
  const isOfLogins = search.limit && isOfLoginsTogether(search.limit);
  const holds = isOfLogins
    ? `the server takes ${formatCount(search.clients, 'login')} at once, and may hold more clients who come in turn`
    : `the server holds ${search.isLowerBound ? 'at least ' : ''}${formatCount(search.clients, 'client')}`;
  const gain =
    best?.variant.search &&
    `${best.variant.search.isLowerBound ? 'at least ' : ''}${formatNumber(best.variant.search.clients)}`;

  const whyNoMore = () => {
    if (!search.limit) return 'No count failed, so there was no limit to explain.';
    if (profiled?.diagnosis && profiled.diagnosis.cause !== 'none')
      return describeDiagnosis(profiled.diagnosis);
    if (search.limit.breach?.cause?.id === 'crowded') return why;
    return joinSentences(
      why || 'The run does not show why.',
      profiled?.diagnosis && describeDiagnosis(profiled.diagnosis),
      // A server that froze without the profiler has only done so again.
      !profiled?.diagnosis && search.limit.breach?.kind !== 'stopped' && profiled?.failure,
    );
  };
  const change = best
    ? joinSentences(
        `Install the ${tweaked.params.tweak} tweak: with it, the same server held ${gain} clients.`,
        describeCosts(best),
      )
    : withoutTweak(own, tweaked, profiled?.diagnosis ?? null);
  return [
    {
      id: 'howMany',
      severity: 'answer',
      headline:
        search.clients > 0 ? holds + (best ? `, and ${gain} with ${tweaked.params.tweak}` : '') : headline,
      text: toSentence(headline),
    },
    { id: 'why', severity: 'answer', text: whyNoMore() },
    { id: 'recommendation', severity: 'answer', text: change },
  ];
}

/**
 * @param {Variant} own
 * @param {Variant | undefined} tweaked
 * @param {import('../../public.js').Diagnosis | null} diagnosis
 */
function withoutTweak({ search, params, tried, run: { header } }, tweaked, diagnosis) {
  if (search?.limitedBy === 'interrupted' || tweaked?.search?.limitedBy === 'interrupted')
    return 'The run was interrupted before it could say what to change.';
  if (!search?.limit) return 'Nothing needs to change for this load.';
  if (search.limit.breach?.cause?.id === 'crowded' && (diagnosis?.cause ?? 'none') === 'none')
    return 'Cannot tell what to change until the server has a core to itself.';
  if (tweaked)
    return `No tweak is recommended: with ${tweaked.params.tweak} the server held ${formatNumber(tweaked.search?.clients)}, which is no clear gain.`;
  const { protocol } = header;
  const hasTweaks = Object.keys(protocol.tweaks).length > 0;
  const noTweak = hasTweaks ? ', so no tweak is recommended' : '';
  if (search.limit.outcome !== 'failed' || !isAboutSpeed(search.limit))
    return hasTweaks
      ? "No tweak is recommended, since the limit is not the server's speed; mend that cause first."
      : "The limit is not the server's speed, so mend that cause first.";
  if (!diagnosis && tried.some(({ stored }) => stored.role === 'profile'))
    return 'Cannot tell what to change, since the server gave no profile; mend that cause first.';
  if (!diagnosis)
    return 'Cannot tell what to change without a profile: start the server with --server-cmd, or with "signalbench monitor -- COMMAND" and give --metrics-url.';
  const tweak = tweakFor(diagnosis, params, protocol);
  if (tweak)
    return `Try the ${tweak} tweak, which makes that work cheaper; with --server-cmd, diagnose also measures how many clients the server then holds.`;
  const top = diagnosis.functions.find(({ owner }) => owner === 'own');
  if (diagnosis.owner === 'own' && top)
    return `Change ${describeFunction(top)}: the cost is in your own code${noTweak}.`;
  if (diagnosis.cause === 'waiting')
    return `${adviseOnWaiting(diagnosis)}: the event loop has time to spare${noTweak}.`;
  if (diagnosis.cause === 'none') return `Cannot tell what to change${noTweak}.`;
  if (hasTweaks)
    return 'No tweak makes that work cheaper; use smaller rooms, or spread the rooms over more processes.';
  const { rates } = search.limit.trial.summary;
  const isRelaying = diagnosis.cause !== 'blocking' && rates.messages.achieved !== null;
  return (
    (isRelaying && protocol.advice) || 'Give that code less to do, or spread the clients over more processes.'
  );
}
