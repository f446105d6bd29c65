/** A search's answer and a recommendation, in words. */
import { formatCount, formatMs, formatNumber } from '../../base/format.js';
import { UNITS } from '../../plan/thresholds.js';
import { TWEAKS } from '../../plan/tweak-specs.js';
import { QUADRATIC } from '../../analysis/measure/growth.js';
import { linkShareOf } from '../../analysis/judge/problems.js';
import { isSplit, largestRoomOf } from '../../analysis/compare/recommendation.js';
import { isAboutSpeed } from '../../analysis/judge/remedy.js';
import { typicalTrial } from '../../analysis/compare/variants.js';
import { describeBreach, joinSentences } from './problems.js';
import { hasTweak } from '../../analysis/findings/causes.js';

/** @typedef {import('../../analysis/compare/variants.js').Variant} Variant */
/** @typedef {import('../../analysis/compare/recommendation.js').Choice} Choice */

const OBJECTIONS = {
  broken: 'it failed a check or gave up rosters or messages',
  lessWork: 'it did less of the work',
  slow: 'it is much slower',
};

/**
 * @param {import('../../analysis/search/capacity.js').Search} search
 * @param {import('../../record/stored-run.js').StoredRun['header']} header
 * @returns {{ headline: string, why: string }}
 */
export function describeSearch({ clients, limitedBy, limit, answer, hasMargin, highest }, { ceiling }) {
  const held =
    clients > 0
      ? `${formatCount(clients, 'client')} met the thresholds${hasMargin ? ' with a margin' : ''}`
      : 'No count of clients met the thresholds';
  const doubt =
    clients > 0 && answer?.isThin && (!limit || isAboutSpeed(limit))
      ? 'So few clients give too few readings to be sure of a percentile.'
      : '';
  if (!limit?.breach) {
    if (limitedBy === 'interrupted') return { headline: `${held}; the search was interrupted`, why: doubt };
    const reason =
      highest < Number(ceiling?.clients)
        ? `no count above ${formatNumber(highest)} was tried`
        : ceiling?.reason;
    return { headline: `${held}, and no limit was found: ${reason}`, why: doubt };
  }
  const { breach, trial, checks } = limit;
  const at = `at ${formatNumber(limit.clients)}`;
  const { headline, why } = describeBreach(breach, trial);
  if (limitedBy === 'generator' && limit.outcome === 'failed')
    return {
      headline: `${held}; ${at} the tester gave out, so the server may hold more`,
      why: joinSentences(why, doubt),
    };
  if (breach.cause?.id === 'crowded')
    return {
      headline: `${held}; ${at} the machine was too busy to tell, so the server may hold more`,
      why: joinSentences(`There, ${headline}.`, why),
    };
  if (
    breach.kind !== 'threshold' ||
    breach.value === null ||
    ['link', 'proxy'].includes(String(breach.cause?.side))
  )
    return { headline: `${held}; ${at}, ${headline}`, why: joinSentences(why, doubt) };

  const { threshold, value } = breach;
  const among = checks.find((check) => check.threshold === threshold)?.isOfLastJoins
    ? ' among the last joins'
    : '';
  const linkMs = threshold.unit === 'ms' ? linkShareOf(trial, String(threshold.timer)) : 0;
  const fault = [...trial.judgement.breaches, ...trial.judgement.excused].find(
    ({ kind }) => kind !== 'threshold',
  );
  const faulty = fault && describeBreach(fault, trial);
  return {
    headline: `${held}; ${at} the server broke ${threshold.expression}, with ${UNITS[threshold.unit].format(value)}${among}`,
    why: joinSentences(
      isOfLoginsTogether(limit) && describeLoginsTogether(limit),
      linkMs > 0 && `The link that was asked for takes ${formatMs(linkMs)} of that.`,
      threshold.timer || !faulty ? why : faulty.why,
      threshold.timer && faulty && `Besides, ${faulty.headline}.`,
      doubt,
    ),
  };
}

/**
 * Whether joins were too slow while the server was still all but empty, so that the count is not what matters.
 * @param {import('../../analysis/search/capacity.js').Step} limit
 */
export function isOfLoginsTogether({ breach, trial, clients }) {
  const { concurrency } = trial.summary.params;
  const isOfJoins = breach?.kind === 'threshold' && trial.joinTimers.has(String(breach.threshold.timer));
  return isOfJoins && breach.cause?.side === 'server' && clients <= Number(concurrency);
}

/** @param {import('../../analysis/search/capacity.js').Step} limit */
const describeLoginsTogether = ({ clients }) =>
  clients === 1
    ? 'A single login to an empty server is already too slow.'
    : `All ${formatNumber(clients)} logged in at the same moment, so this is a limit on logins at once, and not on clients online. A lower -c, or a --rate, shows how many can stay.`;

/**
 * @param {import('../../analysis/compare/recommendation.js').Recommendation} recommendation
 * @param {boolean} isOfTweaks
 * @returns {{ headline: string, why: string }}
 */
export function describeRecommendation({ baseline, metric, best, whole, passedOver }, isOfTweaks) {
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
  const verb = !best.isRepeated ? 'Try' : isOfTweaks ? 'Ship' : 'Choose';
  const headline = metric
    ? `${verb} ${variant.label}: ${gain(best)}${room > 0 && !typicalTrial(variant).summary.rosters?.wrong ? ', with every checked roster right' : ''}`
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
      !best.isRepeated && 'One trial cannot show that this is more than chance; add --repeat=5.',
    ),
  };
}

/** @param {Choice} choice */
export function describeCosts({ variant, costs }) {
  const rises = costs.map(
    ({ timer, beforeMs, afterMs }) =>
      `the p95 of ${timer} rises from ${formatMs(beforeMs)} to ${formatMs(afterMs)}`,
  );
  const givenUp = Object.entries(TWEAKS).flatMap(([name, { givesUp }]) =>
    hasTweak(variant.params, name) && givesUp !== 'nothing' ? givesUp : [],
  );
  return joinSentences(
    rises.length > 0 && `It costs latency: ${rises.join(', and ')}.`,
    givenUp.length > 0 && `What it gives up: ${givenUp.join('; ')}.`,
  );
}

/** @param {Variant} variant */
function describeGrowth(variant) {
  const {
    summary,
    strain,
    growth: { joinUpdates },
  } = typicalTrial(variant);
  const { growth, roomUpdates } = summary;
  if (joinUpdates === null || strain.act.work.messages > joinUpdates) return '';
  const steep = Object.entries({ messages: growth.messages, bytes: growth.bytes, CPU: growth.cpu }).filter(
    ([, k]) => Number(k) >= QUADRATIC,
  );
  if (steep.length === 0)
    return growth.bytes === null || (growth.messages === null && roomUpdates.messages)
      ? ''
      : `Nothing grew as n² under ${variant.label}.`;
  return `What still grows as n² under ${variant.label}: ${steep.map(([name, k]) => `${name} (exponent ${k?.toFixed(1)})`).join(', ')}.`;
}
