/** Which variant to ship. It must pass the user's thresholds, do the same work, and not be slow where the baseline is not. */
import { isFailure } from '../judge/problems.js';
import { CLOSE, MOST_OF_THE_LOAD, REGRESSION, RESOLUTION, SLOW_MS } from '../rules.js';
import { figureOf, hasSameLoad, isChoice } from './comparison.js';
import { completeTrials, latenciesOf } from './variants.js';

/** @typedef {import('./variants.js').Variant} Variant */
/** @typedef {{ timer: string, beforeMs: number, afterMs: number }} LatencyCost of the p95 */
/**
 * @typedef {object} Choice
 * @property {Variant} variant
 * @property {number | null} ratio of its cost, or of its capacity, to the baseline's
 * @property {LatencyCost[]} costs
 */
/**
 * @typedef {object} Recommendation
 * @property {Variant} baseline
 * @property {import('./comparison.js').ComparedMetric | null} metric what was made small; null in a search
 * @property {Choice | null} best null when none can be recommended
 * @property {'unrepeated' | 'lowerBound' | null} doubt why the run cannot tell which is best
 * @property {Choice | null} whole the best of those that keep the rooms whole, when `best` does not
 * @property {{ variant: Variant, reason: 'broken' | 'lessWork' | 'slow' }[]} passedOver cheaper ones that do not qualify
 */

/** @param {Variant} variant */
export const largestRoomOf = (variant) => variant.trial.figures.rosters?.largestRoom ?? 0;

/**
 * @param {Variant} variant
 * @param {Variant} baseline
 * @returns {LatencyCost[]}
 */
function latencyCosts(variant, baseline) {
  const before = latenciesOf(baseline);
  return Object.entries(latenciesOf(variant)).flatMap(([timer, { p95: afterMs, role }]) => {
    const beforeMs = before[timer]?.p95;
    return role !== 'part' && afterMs > Math.max(beforeMs * REGRESSION.repeated, beforeMs + REGRESSION.ms)
      ? [{ timer, beforeMs, afterMs }]
      : [];
  });
}

/** @param {Variant} variant */
const isSound = ({ trials }) =>
  trials.every(({ problems, racedRosters }) =>
    problems.every((problem) =>
      problem.isExcused ? problem.id === 'rosters' && problem.value === racedRosters : !isFailure(problem),
    ),
  );

/**
 * @param {Variant} variant
 * @param {Variant} baseline
 * @param {boolean} hasLatencyThreshold then the user has said what slow is
 * @returns {Recommendation['passedOver'][number]['reason'] | null}
 */
function objectionTo(variant, baseline, hasLatencyThreshold) {
  if (!isSound(variant)) return 'broken';
  if (variant.trial.sends < MOST_OF_THE_LOAD * baseline.trial.sends) return 'lessWork';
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

  const cost = (/** @type {Variant} */ variant) => figureOf(variant, metric) ?? NaN;
  const gainOf = (/** @type {Variant} */ variant) =>
    comparisons.find((each) => each.candidate === variant.label && each.metric === metric.name);
  const field = [baseline, ...compared.filter((variant) => variant.baseline === baseline)]
    .filter((variant) => cost(variant) >= 0)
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
  if (isBaselineFit && field.some(({ variant, reason }) => !reason && completeTrials(variant).length < 2))
    return { baseline, metric, best: null, doubt: 'unrepeated', whole: null, passedOver: [] };
  // A lead that the interval does not bear out is no reason to change.
  const ranked = field
    .filter(
      ({ variant, reason }) =>
        !reason && (!isBaselineFit || variant === baseline || gainOf(variant)?.verdict === 'better'),
    )
    .map(({ variant }) => ({
      variant,
      ratio: gainOf(variant)?.ratio ?? null,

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
    doubt: null,
    whole: whole && whole !== best && whole.variant !== baseline ? whole : null,
    passedOver: cheaper.flatMap(({ variant, reason }) =>
      reason && gainOf(variant)?.verdict === 'better' ? [{ variant, reason }] : [],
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
  // What `diagnose` promises of a tweak must hold with a margin.
  const gains = field
    .filter(
      ({ run, search }) =>
        run.header.command !== 'diagnose' ||
        search?.hasMargin ||
        Number(search?.clients) * (1 - CLOSE) > heldBy(baseline) * (1 + RESOLUTION.diagnose),
    )
    .filter((variant) => heldBy(variant) > heldBy(baseline) * (1 + RESOLUTION.capacity))
    .sort((a, b) => heldBy(b) - heldBy(a));
  const isFit = (/** @type {Variant} */ { trials }) =>
    trials.every(({ stored }) => stored.givenUp.length === 0);
  /** @type {(variant: Variant | undefined) => Choice | null} */
  const choose = (variant) =>
    variant && heldBy(variant) > 0
      ? {
          variant,
          ratio: heldBy(baseline) ? heldBy(variant) / heldBy(baseline) : null,

          costs: [],
        }
      : null;
  const fit = gains.filter(isFit);
  const whole = fit.find((variant) => !isSplit(variant));
  // Where a search did not reach a variant's own limit, that variant may yet be the better one.
  const isOpen =
    baseline.search.isLowerBound || (fit.length === 0 && field.some(({ search }) => search?.isLowerBound));
  return {
    baseline,
    metric: null,
    best: isOpen ? null : choose(fit[0] ?? baseline),
    doubt: isOpen ? 'lowerBound' : null,
    whole: whole === fit[0] ? null : choose(whole),
    passedOver: gains
      .filter((variant) => !isFit(variant) && heldBy(variant) > heldBy(fit[0] ?? baseline))
      .map((variant) => ({ variant, reason: 'broken' })),
  };
}

/** @param {Variant} variant whether its rooms were smaller than the plan asked */
export function isSplit(variant) {
  const { params, rosters } = variant.trial.figures;
  return rosters !== null && rosters.largestRoom < Math.min(params.connections, params.roomSize ?? Infinity);
}
