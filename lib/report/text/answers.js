/** A search's answer and a recommendation, in words. */
import { isSplit, largestRoomOf } from '../../analysis/compare/recommendation.js';
import { namesIn } from '../../analysis/judge/remedy.js';
import { EXPONENT } from '../../analysis/rules.js';
import { isAboutSpeed } from '../../analysis/search/steps.js';
import { formatBytes, formatCount, formatMs, formatNumber, formatSeconds } from '../../base/format.js';
import { describeTweaks, parseTweak } from '../../plan/tweak-specs.js';
import { TWEAKS } from '../../plan/tweak-specs.js';
import { describeProblem } from './problems.js';
import { joinSentences } from './sentences.js';

/** @typedef {import('../../analysis/compare/variants.js').Variant} Variant */
/** @typedef {import('../../analysis/compare/recommendation.js').Choice} Choice */

const OBJECTIONS = {
  broken: 'it failed a check or gave up rosters or messages',
  lessWork: 'it did less of the work',
  slow: 'it is much slower',
};

const DOUBTS = {
  unrepeated: 'One trial of each cannot show that a difference is more than chance.',
  lowerBound: "A search ended before it reached the server's own limit.",
};

/**
 * @param {Variant} variant
 * @returns {{ headline: string, cost: string, observed: string, why: string, advice?: string }}
 */
export function describeSearch(variant) {
  const {
    clients,
    limitedBy,
    limit,
    answer,
    hasMargin,
    highest,
    isLowerBound,
    ceiling,
    heldMs,
    costs,
    isFatal,
  } = /** @type {NonNullable<Variant['search']>} */ (variant.search);
  const facts =
    costs &&
    [
      costs.joinsPerSecond && `they got in at ${formatNumber(costs.joinsPerSecond)} a second`,
      costs.cpuMsPerJoin && `each join cost the server ${formatMs(costs.cpuMsPerJoin)} of CPU`,
      costs.bytesPerClient && `each client took ${formatBytes(costs.bytesPerClient)} of its memory`,
    ].filter((fact) => typeof fact === 'string');
  const cost = facts?.length
    ? `At ${formatNumber(clients)}, ${new Intl.ListFormat('en').format(facts)}.`
    : '';
  const held =
    clients > 0
      ? `${formatCount(clients, 'client')} met the thresholds${heldMs ? ` for ${formatSeconds(heldMs / 1000)}` : ''}${hasMargin ? ', with a margin below the most that passed' : ''}`
      : 'no count of clients met the thresholds';
  const thin =
    clients > 0 &&
    answer?.checks.some(
      ({ isThin, threshold }) => isThin && (!limit || threshold.timer === limit.problem?.timer),
    ) &&
    'So few clients give too few readings to be sure of a percentile.';
  if (isFatal)
    return {
      headline: 'the search found no capacity',
      cost: '',
      observed: '',
      why: 'It ended on that failure.',
    };
  if (!limit?.problem) {
    const reason =
      highest < Number(ceiling.clients)
        ? `no count above ${formatNumber(highest)} was tried`
        : ceiling.reason;
    const end =
      limitedBy === 'interrupted' ? '; the search was interrupted' : `, and no limit was found: ${reason}`;
    return { headline: held + end, cost, observed: joinSentences(thin), why: '' };
  }
  const words = describeProblem({ ...limit.problem, variant, trial: limit.trial, step: limit });
  const together =
    limit.clients === 1
      ? 'A single login to an empty server is already too slow.'
      : `All ${formatNumber(limit.clients)} logged in at the same moment, so this is a limit on logins at once, and not on clients online. A lower -c, or a --rate, shows how many can stay.`;
  return {
    ...words,
    cost,
    headline: `${held}; at ${formatNumber(limit.clients)}${limit.trial.stored.role === 'hold' ? ' in a longer trial' : ''}, ${words.headline}${isLowerBound && clients > 0 ? ', so the server may hold more' : ''}`,
    observed: joinSentences(words.observed, isOfLoginsTogether(limit) && together, thin),
  };
}

/**
 * Whether joins were too slow while the server was still all but empty, so that the count is not what matters.
 * @param {import('../../analysis/search/steps.js').Step} limit
 */
export function isOfLoginsTogether(limit) {
  const { problem, trial, clients } = limit;
  return (
    isAboutSpeed(limit) &&
    trial.joinTimers.has(String(problem?.timer)) &&
    clients <= Number(trial.figures.params.concurrency) &&
    (problem?.cause?.side ?? 'server') === 'server'
  );
}

/**
 * @param {import('../../analysis/compare/recommendation.js').Recommendation} recommendation
 * @param {boolean} isOfTweaks
 * @returns {{ headline: string, why: string }}
 */
export function describeRecommendation({ baseline, metric, best, doubt, whole, passedOver }, isOfTweaks) {
  if (doubt) return { headline: 'Cannot tell which variant is best', why: DOUBTS[doubt] };
  if (!best)
    return {
      headline: 'No variant can be recommended',
      why: 'Each had errors, lost messages, wrong rosters or a broken threshold.',
    };
  const { variant } = best;
  const rejected = passedOver.map(
    (each) =>
      `${each.variant.label} ${metric ? 'is cheaper' : 'holds more'}, but ${OBJECTIONS[each.reason]}.`,
  );
  if (variant === baseline) {
    const lead = metric ? `was clearly lower in ${metric.title}` : 'held clearly more clients';
    return {
      headline: `Keep ${variant.label}: nothing that did the same work as well ${lead}`,
      why: joinSentences(...rejected, metric && describeGrowth(variant)),
    };
  }

  const gain = (/** @type {Choice} */ { variant: own, ratio }) => {
    if (metric)
      return `${Number(ratio) < 1 && Number(ratio) > 0 ? `${formatNumber(1 / Number(ratio))} times less ${metric.title} than` : `${formatNumber(ratio)} times the ${metric.title} of`} ${baseline.label}`;
    const atLeast = own.search?.isLowerBound ? 'at least ' : '';
    return ratio
      ? `${atLeast}${formatNumber(ratio)} times as many as ${baseline.label}`
      : `${atLeast}${formatNumber(own.search?.clients)}`;
  };
  const room = largestRoomOf(variant);
  const verb = isOfTweaks ? 'Ship' : 'Choose';
  const headline = metric
    ? `${verb} ${variant.label}: ${gain(best)}${room > 0 && !variant.trial.figures.rosters?.wrong ? ', with every checked roster right' : ''}`
    : `${variant.label} holds the most, ${gain(best)}${isSplit(variant) ? `, but in rooms of ${formatNumber(room)}` : ''}`;
  const isSmaller = metric && room > 0 && room < largestRoomOf(baseline);
  return {
    headline,
    why: joinSentences(
      describeCosts(best),
      isSmaller &&
        `It is cheap because a client sees ${formatCount(room - 1, 'peer')}, not ${formatNumber(largestRoomOf(baseline) - 1)}.`,
      whole && `If all must see each other, take ${whole.variant.label}: ${gain(whole)}.`,
      whole && describeCosts(whole),
      ...rejected,
      metric && describeGrowth((whole ?? best).variant),
    ),
  };
}

/** @param {Choice} choice */
export function describeCosts({ variant, costs }) {
  const rises = costs.map(
    ({ timer, beforeMs, afterMs }) =>
      `the p95 of ${timer} rises from ${formatMs(beforeMs)} to ${formatMs(afterMs)}`,
  );
  const givenUp = (variant.params.tweak?.split('+') ?? []).flatMap((part) => {
    const [name] = namesIn(part);
    if (!Object.hasOwn(TWEAKS, name) || TWEAKS[name].givesUp === 'nothing') return [];
    const { delayMs } = describeTweaks(parseTweak(part));
    return TWEAKS[name].givesUp.replace('a window late', `${formatMs(delayMs)} late`);
  });
  return joinSentences(
    rises.length > 0 && `It costs latency: ${rises.join(', and ')}.`,
    givenUp.length > 0 && `What it gives up: ${givenUp.join('; ')}.`,
  );
}

/** @param {Variant} variant */
function describeGrowth(variant) {
  const { growth, roomUpdates } = variant.trial.figures;
  if (!variant.trial.isMostlyJoins) return '';
  const steep = Object.entries({ messages: growth.messages, bytes: growth.bytes, CPU: growth.cpu }).filter(
    ([, k]) => Number(k) >= EXPONENT.quadratic,
  );
  if (steep.length === 0)
    return growth.bytes === null || (growth.messages === null && roomUpdates.messages)
      ? ''
      : `Nothing grew as n² under ${variant.label}.`;
  return `What still grows as n² under ${variant.label}: ${steep.map(([name, k]) => `${name} (exponent ${k?.toFixed(1)})`).join(', ')}.`;
}
