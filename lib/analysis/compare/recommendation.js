/** Which variant to ship. It must pass the user's thresholds, do the same work, and not be slow where the baseline is not. */
import { geometricMean } from 'simple-statistics';
import { SLOW_MS } from '../../plan/thresholds.js';
import { RESOLUTION } from '../search/capacity.js';
import { hasSameLoad, isChoice, valuesOf } from './comparison.js';
import { latenciesOf, typicalTrial } from './variants.js';

/** @typedef {import('./variants.js').Variant} Variant */
/** @typedef {{ timer: string, beforeMs: number, afterMs: number }} LatencyCost of the p95 */
/**
 * @typedef {object} Choice
 * @property {Variant} variant
 * @property {number | null} ratio of its cost, or of its capacity, to the baseline's
 * @property {boolean} isRepeated
 * @property {LatencyCost[]} costs
 */
/**
 * @typedef {object} Recommendation
 * @property {Variant} baseline
 * @property {import('./comparison.js').ComparedMetric | null} metric what was made small; null in a search
 * @property {Choice | null} best null when none can be recommended
 * @property {Choice | null} whole the best of those that keep the rooms whole, when `best` does not
 * @property {{ variant: Variant, reason: 'broken' | 'lessWork' | 'slow' }[]} passedOver cheaper ones that do not qualify
 */

/** A p95 that rises by less than both of these is within the noise of one trial. */
const NOTABLE = { ratio: 1.2, ms: 5 };
const SAME_WORK = 0.9;

/** @param {Variant} variant */
export const largestRoomOf = (variant) => typicalTrial(variant).summary.rosters?.largestRoom ?? 0;

/**
 * @param {Variant} variant
 * @param {Variant} baseline
 * @returns {LatencyCost[]}
 */
function latencyCosts(variant, baseline) {
  const before = latenciesOf(baseline);
  return Object.entries(latenciesOf(variant)).flatMap(([timer, { p95: afterMs, role }]) => {
    const beforeMs = before[timer]?.p95;
    return role !== 'part' && afterMs > Math.max(beforeMs * NOTABLE.ratio, beforeMs + NOTABLE.ms)
      ? [{ timer, beforeMs, afterMs }]
      : [];
  });
}

/** @param {Variant} variant */
const isSound = ({ trials }) =>
  trials.every(
    ({ judgement: { breaches, excused }, summary, racedRosters }) =>
      breaches.length === 0 &&
      excused.every(({ kind }) => kind === 'rosters' && summary.rosters?.wrong === racedRosters),
  );

/**
 * @param {Variant} variant
 * @param {Variant} baseline
 * @param {boolean} hasLatencyThreshold then the user has said what slow is
 * @returns {Recommendation['passedOver'][number]['reason'] | null}
 */
function objectionTo(variant, baseline, hasLatencyThreshold) {
  if (!isSound(variant)) return 'broken';
  if (typicalTrial(variant).sends < SAME_WORK * typicalTrial(baseline).sends) return 'lessWork';
  const isSlow = latencyCosts(variant, baseline).some(({ afterMs }) => afterMs > SLOW_MS);
  return isSlow && !hasLatencyThreshold ? 'slow' : null;
}

/**
 * The cheapest variant that qualifies, at the largest count that was tried.
 * @param {{ variants: Variant[], axis: string | null }} sweep
 * @param {import('./comparison.js').ComparedMetric[]} metrics
 * @param {import('../../public.js').Comparison[]} comparisons
 * @param {import('../../plan/thresholds.js').Threshold[]} thresholds
 * @param {string[]} unfit the variants that broke a threshold on the baseline
 * @returns {Recommendation | null}
 */
export function recommend({ variants, axis }, metrics, comparisons, thresholds, unfit) {
  const metric = metrics.find(({ name }) => name === 'server.cpuSeconds') ?? metrics[0];
  const compared = variants.filter(
    (variant) =>
      variant.baseline &&
      hasSameLoad(variant, variant.baseline) &&
      comparisons.some(({ candidate }) => candidate === variant.label),
  );
  if (!isChoice(axis) || compared.length === 0 || variants[0].params.channel) return null;
  const baseline = /** @type {Variant} */ (
    compared.toSorted((a, b) => b.params.connections - a.params.connections)[0].baseline
  );

  const cost = (/** @type {Variant} */ variant) =>
    geometricMean(valuesOf(variant, metric).map((value) => value + 1e-9));
  const gainOf = (/** @type {Variant} */ variant) =>
    comparisons.find((each) => each.candidate === variant.label && each.metric === metric.name);
  const field = [baseline, ...compared.filter((variant) => variant.baseline === baseline)]
    .filter((variant) => valuesOf(variant, metric).length > 0)
    .sort((a, b) => cost(a) - cost(b))
    .map((variant) => ({
      variant,
      reason: unfit.includes(variant.label)
        ? /** @type {const} */ ('broken')
        : objectionTo(
            variant,
            baseline,
            thresholds.some(({ timer }) => timer),
          ),
    }));
  const isBaselineFit = field.some(({ variant, reason }) => variant === baseline && !reason);
  // With repeats, a lead that the interval does not bear out is no reason to change.
  const ranked = field
    .filter(
      ({ variant, reason }) =>
        !reason && (!isBaselineFit || !gainOf(variant)?.interval || gainOf(variant)?.verdict === 'better'),
    )
    .map(({ variant }) => ({
      variant,
      ratio: gainOf(variant)?.ratio ?? null,
      isRepeated: Boolean(gainOf(variant)?.interval),
      costs: latencyCosts(variant, baseline),
    }));
  const [best = null] = ranked;
  const whole = ranked.find(({ variant }) => largestRoomOf(variant) >= largestRoomOf(baseline));
  const cheaper = best
    ? field.slice(
        0,
        field.findIndex(({ variant }) => variant === best.variant),
      )
    : [];
  return {
    baseline,
    metric,
    best,
    whole: whole && whole !== best && whole.variant !== baseline ? whole : null,
    passedOver: cheaper.flatMap(({ variant, reason }) =>
      reason && variant !== baseline ? [{ variant, reason }] : [],
    ),
  };
}

/**
 * The variant that held the most clients, of those that gave up neither rosters nor messages.
 * @param {Variant[]} variants
 * @returns {Recommendation | null}
 */
export function recommendByCapacity(variants) {
  const heldBy = (/** @type {Variant} */ { search }) => search?.clients ?? 0;
  const baseline = variants.find((variant) => variant.baseline)?.baseline;
  if (!baseline?.search || variants.some(({ search }) => search?.limitedBy === 'interrupted')) return null;
  const field = variants.filter(
    (variant) =>
      variant === baseline ||
      (variant.baseline === baseline && hasSameLoad(variant, baseline, ['connections'])),
  );
  if (field.length < 2) return null;
  const gains = field
    .filter((variant) => heldBy(variant) > heldBy(baseline) * (1 + RESOLUTION))
    .sort((a, b) => heldBy(b) - heldBy(a));
  const isFit = (/** @type {Variant} */ { trials }) =>
    trials.every(({ stored }) => stored.givenUp.length === 0);
  /** @type {(variant: Variant | undefined) => Choice | null} */
  const choose = (variant) =>
    variant && heldBy(variant) > 0
      ? {
          variant,
          ratio: heldBy(baseline) ? heldBy(variant) / heldBy(baseline) : null,
          isRepeated: true,
          costs: [],
        }
      : null;
  const fit = gains.filter(isFit);
  const whole = fit.find((variant) => !isSplit(variant));
  return {
    baseline,
    metric: null,
    best: choose(fit[0] ?? baseline),
    whole: whole === fit[0] ? null : choose(whole),
    passedOver: gains
      .filter((variant) => !isFit(variant) && heldBy(variant) > heldBy(fit[0] ?? baseline))
      .map((variant) => ({ variant, reason: 'broken' })),
  };
}

/** @param {Variant} variant whether its rooms were smaller than the plan asked */
export function isSplit(variant) {
  const { params, rosters } = typicalTrial(variant).summary;
  return rosters !== null && rosters.largestRoom < Math.min(params.connections, params.roomSize ?? Infinity);
}
